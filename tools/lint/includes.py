"""Reads which headers a C file includes. Paths are relative to the repository's root."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


class Include(NamedTuple):
    line: int
    name: str  # as it is written
    path: Path | None  # None for a header from outside the repository


def includes_of(file: Path) -> Iterator[Include]:
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if include := INCLUDE.match(line):
            places = (file.parent, Path(), Path("include"))
            candidates = (Path(os.path.normpath(place / include[1])) for place in places)
            found = (path for path in candidates if path.is_file() and path != file)
            yield Include(number, include[1], next(found, None))
