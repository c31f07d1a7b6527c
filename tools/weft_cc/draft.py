"""A function's text while it is being rewritten, from its innermost parts outwards."""

import re
from bisect import bisect_left
from collections.abc import Callable

from ..weft_check.source import Edit, Source

# The source is Latin-1, so it cannot hold these characters.
BLANK = re.compile("\ue000(\\d+)\ue001")


class Draft:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.edits: list[Edit] = []  # in order, and never overlapping
        self.blanks: list[Callable[[], str]] = []

    def replace(self, begin: int, end: int, text: str) -> None:
        """Replaces a range, and with it all earlier edits inside the range."""
        first, last = bisect_left(self.edits, (begin,)), bisect_left(self.edits, (end,))
        self.edits[first:last] = [Edit(begin, end, text)]

    def rewrite(self, begin: int, end: int, text: str) -> None:
        """Like replace(), for text with lines of its own."""
        self.replace(begin, end, self.source.mark(begin) + text + self.source.mark(end))

    def read(self, begin: int, end: int) -> str:
        pieces = []
        for edit in self.edits[bisect_left(self.edits, (begin,)) : bisect_left(self.edits, (end,))]:
            pieces += [self.source.text[begin : edit.begin], edit.text]
            begin = edit.end
        return "".join(pieces) + self.source.text[begin:end]

    def quote(self, begin: int, end: int) -> str:
        """Like read(), for text that will stand somewhere else."""
        return self.source.mark(begin) + self.read(begin, end)

    def later(self, decide: Callable[[], str]) -> str:
        """Gives a blank for text that depends on the rest of the function."""
        self.blanks.append(decide)
        return f"\ue000{len(self.blanks) - 1}\ue001"

    def fill(self, text: str) -> str:
        return BLANK.sub(lambda blank: self.fill(self.blanks[int(blank[1])]()), text)
