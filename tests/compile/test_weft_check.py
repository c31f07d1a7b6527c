"""weft-check finds each mistake on its line, raises no false alarm, and explains bad input."""

import json
import re
import unittest
from functools import cache

from tests.support.programs import INCLUDE, ROOT, WEFT_CHECK, attempt, cases, scratch

REJECTS = ROOT / "tests/compile/check_rejects.c"
ACCEPTS = ROOT / "tests/compile/check_accepts.c"


@cache
def findings() -> dict[tuple[str, int], str]:
    status, output = attempt(WEFT_CHECK, REJECTS, ACCEPTS, "--", INCLUDE)
    assert status == 1, output
    found = re.findall(r"^tests/compile/(\S+):(\d+):\d+: error: (.*)", output, re.MULTILINE)
    assert len(found) == len(output.splitlines()), output
    return {(file, int(line)): message for file, line, message in found}


def samples() -> dict[str, dict[tuple[str, int], str]]:
    """Gives what each line of each sample function should be told, if anything."""
    functions: dict[str, dict[tuple[str, int], str]] = {}
    for file in (REJECTS, ACCEPTS):
        lines: dict[tuple[str, int], str] = {}
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if name := re.match(r"(?:ASYNC\(|int )(\w+)", line):
                lines = functions[f"{file.stem} {name[1]}"] = {}
            lines[file.name, number] = line.partition("// error: ")[2]
    return functions


def is_judged_as_marked(lines: dict[tuple[str, int], str]) -> None:
    for place, expected in lines.items():
        found = findings().get(place, "")
        assert expected in found and bool(expected) == bool(found), f"{place}: {found or 'missed'}"


Samples = cases(is_judged_as_marked, samples().items())


class CommandLine(unittest.TestCase):
    def test_a_database_supplies_files_and_flags_from_any_compiler(self) -> None:
        build = scratch()
        flags = ["-I", "include", "-fipa-pta", "-Werror=maybe-uninitialized", "-MD", "-c"]
        entries = [
            {"directory": str(ROOT), "file": str(ACCEPTS), "arguments": ["gcc", *flags]},
            {"directory": str(ROOT), "file": str(REJECTS), "command": f"cc {' '.join(flags)}"},
            {"directory": str(ROOT), "file": "other.cpp", "command": "c++ other.cpp"},
        ]
        (build / "compile_commands.json").write_text(json.dumps(entries))
        self.assertEqual(attempt(WEFT_CHECK, "-p", build, ACCEPTS), (0, ""))
        status, output = attempt(WEFT_CHECK, "-p", build)
        self.assertEqual((status, len(output.splitlines())), (1, len(findings())))

    def test_what_cannot_be_checked_is_never_passed(self) -> None:
        folder = scratch()
        (folder / "empty.json").write_text("[]")
        (folder / "broken.json").write_text("{")
        for arguments, explanation in [
            ([], "name some files"),
            (["missing.c"], "no such file"),
            (["-p", str(folder)], "cannot read"),
            (["-p", str(folder / "broken.json")], "cannot read"),
            (["-p", str(folder / "empty.json")], "has no C file"),
            (["-p", str(folder / "empty.json"), "a.c"], "is not a C file in"),
            (["--clang", "no-such-clang", "a.c"], "is not installed"),
        ]:
            status, output = attempt(WEFT_CHECK, *arguments)
            self.assertEqual(status, 2, output)
            self.assertIn(explanation, output)
