"""Reads a compiler's command line, and derives from it the commands that the launcher runs."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
TAKES_A_VALUE = re.compile(
    r"-([oxIDULlBTuze]|M[FTQJ]|i(nclude|macros|system|quote|dirafter|sysroot|prefix)"
    r"|iwithprefix(before)?|include-pch|X(linker|assembler|preprocessor|clang)|target|arch|mllvm"
    r"|-param|-sysroot|aux-info|dump(base|dir|base-ext)|wrapper)"
)
# These would disturb preprocessing, or mean nothing to it.
NOT_FOR_PREPROCESSING = re.compile(
    r"-([cSPC]|CC|[ox].*|[lL].*|Wl,.*|Xlinker|fsyntax-only|save-temps.*|fdirectives-only)"
)


class Argument(NamedTuple):
    words: tuple[str, ...]
    language: str = "none"  # for an input: what the last -x said

    @property
    def first(self) -> str:
        return self.words[0]

    @property
    def is_input(self) -> bool:
        return not self.first.startswith("-")

    @property
    def is_c_source(self) -> bool:
        is_c = self.language == "c" or (self.language == "none" and self.first.endswith(".c"))
        return self.is_input and is_c

    @property
    def is_about_dependencies(self) -> bool:
        return self.first.startswith(("-M", "-Wp,-M"))


def expand_response_files(words: Sequence[str]) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and Path(word[1:]).is_file():
            yield from expand_response_files(shlex.split(Path(word[1:]).read_text()))
        else:
            yield word


def read_arguments(words: Iterator[str]) -> Iterator[Argument]:
    language = "none"
    for word in words:
        group = (word, next(words, "")) if TAKES_A_VALUE.fullmatch(word) else (word,)
        if word.startswith("-x"):
            language = "".join(group)[2:]
        yield Argument(group, language)


class Invocation:
    def __init__(self, words: Sequence[str]) -> None:
        count = 0
        while count + 1 < len(words) and Path(words[count]).name in LAUNCHERS:
            count += 1
        self.launchers, self.compiler = list(words[:count]), words[count]
        self.arguments = list(read_arguments(expand_response_files(words[count + 1 :])))
        self.sources = [each for each in self.arguments if each.is_c_source]

    @property
    def flags(self) -> list[str]:
        return [word for each in self.arguments if not each.is_input for word in each.words]

    @property
    def is_for_debugging(self) -> bool:
        """Says whether variables should be mirrored. ThreadSanitizer would take the copies for the
        program's own reads, and a coverage report would count them."""
        levels = [flag for flag in self.flags if re.fullmatch(r"-g(gdb|dwarf(-\d)?)?\d?", flag)]
        is_observed = re.compile(r"-fsanitize=.*thread|--coverage|-f(profile|test-coverage)")
        return (
            levels[-1:] not in ([], ["-g0"])
            and self.value("-O") in (None, "0")
            and not any(map(is_observed.match, self.flags))
        )

    def has(self, *flags: str) -> bool:
        return any(each.first in flags for each in self.arguments)

    def value(self, flag: str) -> str | None:
        """Gives the last value of a flag, whether or not it is joined to it."""
        given = ["".join(each.words) for each in self.arguments if each.first.startswith(flag)]
        return given[-1][len(flag) :] if given else None

    def dependency_defaults(self, source: Argument) -> list[str]:
        """The compiler would derive these from the output, which preprocessing does not name."""
        output = Path(self.value("-o") or Path(source.first).with_suffix(".o").name)
        defaults = []
        if self.has("-MD", "-MMD") and not self.value("-MF"):
            defaults += ["-MF", str(output.with_suffix(".d"))]
        if self.has("-MD", "-MMD") and not (self.value("-MT") or self.value("-MQ")):
            defaults += ["-MQ", self.value("-o") or str(output)]
        return defaults

    def preprocessing(self, source: Argument, with_dependencies: bool = True) -> list[str]:
        flags = [
            word
            for each in self.arguments
            if not each.is_input and not NOT_FOR_PREPROCESSING.fullmatch(each.first)
            if with_dependencies or not each.is_about_dependencies
            for word in each.words
        ]
        flags += self.dependency_defaults(source) if with_dependencies else []
        return [self.compiler, *flags, "-x", "c", source.first]

    def compiling(self, translated: Mapping[Argument, Path]) -> list[str]:
        """Gives the original command, with translations in place of their sources."""
        words = [*self.launchers, self.compiler]
        for each in self.arguments:
            if each in translated and each.language == "c":
                words += ["-x", "cpp-output", str(translated[each]), "-x", "c"]
            elif each in translated:
                words.append(str(translated[each]))
            elif not each.is_about_dependencies or len(translated) < len(self.sources):
                words += each.words
        return words
