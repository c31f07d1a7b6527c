"""The command line: which files to check, with which flags, and printing what is found."""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from . import plain
from .database import read_entries
from .findings import findings_in, format_findings
from .flags import meaningful, of_language
from .flow import MacroWalker
from .source import ENCODING, Mistake
from .syntax import ParseError, async_bodies, place_of

HELP = """\
Finds mistakes in weft's async functions that compilers accept:
  - a C local that is used across an await;
  - a pointer to a C local or a temporary that is used after the function suspends;
  - a pointer into the frame that is given to a detached task, or to the caller;
  - a local that is read before it is set;
  - a thread's lock that is held across an await;
  - a call that is built and dropped.

  weft-check -p build                  every C file in build/compile_commands.json
  weft-check -p build server.c         one of them
  weft-check server.c -- $(pkg-config --cflags weft)

A comment with "weft-check: ignore" silences its own line, or the next if it stands alone.
The exit status is 0 if all is well, 1 after a finding, and 2 if a file could not be checked.
"""


class Unit(NamedTuple):
    file: Path
    directory: Path
    flags: tuple[str, ...]


def read_database(path: Path) -> list[Unit]:
    units = [Unit(file, folder, meaningful(words)) for file, folder, words in read_entries(path)]
    return list(dict.fromkeys(unit for unit in units if unit.file.suffix == ".c"))


def check_unit(clang: str, unit: Unit) -> tuple[int, list[str]]:
    """Gives the exit status that the unit earns, and the lines to print."""
    try:
        lines = check_macro_style(clang, unit)
    except ParseError as error:
        return 2, [f"{error}weft-check: {unit.file} does not compile with clang"]
    except Mistake as mistake:
        return 2, [str(mistake)]
    return int(bool(lines)), lines


def check_macro_style(clang: str, unit: Unit) -> list[str]:
    """Reading the file as it is written gives exact places, even inside a macro's arguments."""
    try:
        bodies = async_bodies(clang, unit.file, unit.directory, [*unit.flags, plain.PROBE])
    except ParseError as error:
        if plain.PROBE_ANSWER not in str(error):
            raise
        return check_both_styles(clang, unit)
    found = [each for body in bodies for each in MacroWalker(place_of).check(body)]
    return format_findings(found, unit.directory)


def check_both_styles(clang: str, unit: Unit) -> list[str]:
    command = [clang, *unit.flags, "-w", *plain.PREPROCESS, str(unit.file)]
    done = subprocess.run(command, cwd=unit.directory, capture_output=True)
    if done.returncode != 0:
        raise ParseError(done.stderr.decode(errors="replace"))
    parsed = plain.parse(done.stdout.decode(ENCODING), plain.Clang(clang, of_language(unit.flags)))
    return findings_in(parsed, unit.directory)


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
