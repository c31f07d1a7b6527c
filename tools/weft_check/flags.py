"""Chooses the flags that decide what a source means, so that clang can read any compiler's."""

import re
from collections.abc import Sequence
from itertools import pairwise

PREPROCESSOR = r"[IDU]|isystem|iquote|idirafter|include|imacros|-sysroot"
WITH_VALUE = re.compile(rf"-({PREPROCESSOR}|target)")
LANGUAGE = re.compile(
    r"-(std=|-target=|m32|m64|mx32|march=|mavx|msse|m(no-)?ms-bitfields|fms-extensions"
    r"|f(un)?signed-char|fshort-enums|fshort-wchar|fpack-struct)"
)
ALONE = re.compile(r"-(pthread|O|nostdinc)")


def meaningful(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        word
        for before, word in pairwise(["", *words])
        if WITH_VALUE.fullmatch(before)
        or any(kind.match(word) for kind in (WITH_VALUE, LANGUAGE, ALONE))
    )


def of_language(words: Sequence[str]) -> list[str]:
    """Gives those that still matter once the source is preprocessed."""
    return [
        word
        for before, word in pairwise(["", *words])
        if "-target" in (before, word) or LANGUAGE.match(word)
    ]
