"""Fails when a file includes a header from a folder that it must not depend on."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself and those of a lower rank.
RANKS = {
    "base": 0,
    "task": 1,
    "time": 2,
    "sync": 2,
    "blocking": 2,
    "executor": 3,
    "io": 4,
    "runtime": 5,
}
# The simulation exists to run the shipped policy code.
MAY_SEE_INSIDE = ("tests/", "benches/simulation/")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def source_folder(path: Path) -> str | None:
    parts = Path(os.path.normpath(path)).parts
    return parts[1] if parts[0] == "src" and len(parts) > 2 else None


def findings(file: Path) -> Iterator[str]:
    own = source_folder(file)
    if own and own not in RANKS:
        yield f"{file}:1: src/{own} has no rank in tools/lint/layers.py"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        candidates = (file.parent / include[1], Path("src", include[1]))
        other = next((source_folder(path) for path in candidates if path.is_file()), None)
        if other is None or other == own:
            continue
        if own is None:
            yield f"{file}:{number}: only the public headers may be included here"
        elif RANKS.get(other, len(RANKS)) >= RANKS[own]:
            yield f"{file}:{number}: {own}/ must not depend on {other}/"


def main() -> int:
    names = [name for name in sys.argv[1:] if not name.startswith(MAY_SEE_INSIDE)]
    found = [finding for name in names for finding in findings(Path(name))]
    for finding in found:
        print(finding)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
