"""The command line: which files to check, with which flags, and printing what is found."""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from .flow import check_function
from .syntax import ParseError, async_bodies

HELP = """\
Finds mistakes in weft's async functions that compilers accept:
  - a C local that is used across an await;
  - a pointer to a C local or a temporary that is used after the function suspends;
  - a pointer into the frame that is given to a detached task;
  - a call that is built and dropped.

  weft-check -p build                  every C file in build/compile_commands.json
  weft-check -p build server.c         one of them
  weft-check server.c -- $(pkg-config --cflags weft)

A comment with "weft-check: ignore" silences its own line, or the next if it stands alone.
The exit status is 0 if all is well, 1 after a finding, and 2 if a file could not be checked.
"""
IGNORE = "weft-check: ignore"
# Only flags that decide what the source means are kept, so that any compiler's will do.
WITH_VALUE = re.compile(r"-([IDU]|isystem|iquote|idirafter|include|imacros|-sysroot|target)")
ALONE = re.compile(
    r"-(std=|-target=|pthread|O|m32|m64|march=|mavx|msse|fms-extensions|f(un)?signed-char|nostdinc)"
)


class Unit(NamedTuple):
    file: Path
    directory: Path
    flags: tuple[str, ...]


def meaningful(words: list[str]) -> tuple[str, ...]:
    return tuple(
        word
        for before, word in pairwise(["", *words])
        if WITH_VALUE.fullmatch(before) or WITH_VALUE.match(word) or ALONE.match(word)
    )


def read_database(path: Path) -> list[Unit]:
    units = []
    for entry in json.loads(path.read_text()):
        directory = Path(entry["directory"])
        words = entry.get("arguments") or shlex.split(entry["command"])
        units.append(Unit((directory / entry["file"]).resolve(), directory, meaningful(words)))
    return list(dict.fromkeys(unit for unit in units if unit.file.suffix == ".c"))


def is_silenced(file: Path, line: int) -> bool:
    lines = ["", *file.read_text(errors="replace").split("\n")]
    above = lines[line - 1].lstrip()
    return IGNORE in lines[line] or (IGNORE in above and above.startswith(("/*", "//")))


def check_unit(clang: str, unit: Unit) -> tuple[int, list[str]]:
    """Gives the exit status that the unit earns, and the lines to print."""
    try:
        bodies = async_bodies(clang, unit.file, unit.directory, unit.flags)
    except ParseError as error:
        return 2, [f"{error}weft-check: {unit.file} does not compile with clang"]
    lines = []
    for place, message in sorted(found for body in bodies for found in check_function(body)):
        file = (unit.directory / place.file).resolve()
        if not is_silenced(file, place.line):
            shown = file.relative_to(Path.cwd()) if Path.cwd() in file.parents else file
            lines.append(f"{shown}:{place.line}:{place.column}: error: {message}")
    return int(bool(lines)), lines


def choose_units(parser: argparse.ArgumentParser, database: Path, files: list[Path]) -> list[Unit]:
    if database.is_dir():
        database /= "compile_commands.json"
    try:
        units = read_database(database)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        parser.error(f"cannot read {database} as a compilation database: {error}")
    for file in set(files) - {unit.file for unit in units}:
        parser.error(f"{file} is not a C file in {database}")
    if not units:
        parser.error(f"{database} has no C file")
    return [unit for unit in units if not files or unit.file in files]


def main() -> int:
    parser = argparse.ArgumentParser(
        "weft-check",
        usage="%(prog)s [-p BUILD] [FILE...] [-- FLAG...]",
        description=HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="C files to check")
    parser.add_argument(
        "-p", type=Path, metavar="BUILD", help="compile_commands.json, or the folder that holds it"
    )
    parser.add_argument("--clang", default="clang", help="the clang to parse with, 14 or later")
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options, flags = parser.parse_args(arguments[:split]), tuple(arguments[split + 1 :])

    if not shutil.which(options.clang):
        parser.error(f"{options.clang} is not installed; --clang names another")
    files = [file.resolve() for file in options.files]
    if options.p:
        units = [u._replace(flags=u.flags + flags) for u in choose_units(parser, options.p, files)]
    elif files:
        units = [Unit(file, Path.cwd(), flags) for file in files]
    else:
        parser.error("name some files, or a build folder with -p")

    if len(units) == 1:
        results = [check_unit(options.clang, units[0])]
    else:
        with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = list(pool.map(check_unit, [options.clang] * len(units), units))
    for line in dict.fromkeys(line for _, lines in results for line in lines):
        print(line)
    return max(status for status, _ in results)
