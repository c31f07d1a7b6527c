"""Compares `weft tasks` with the library's dump. Usage: gdb_command.py SCRIPT DEBUGGED_PROGRAM"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT, PROGRAM = sys.argv.pop(1), sys.argv.pop(1)
# A sanitizer's shadow memory would make a core of terabytes.
IS_SANITIZED = re.search(rb"__[at]san_init", Path(PROGRAM).read_bytes()) is not None


def gdb(commands: list[str], *files: str) -> str:
    arguments = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", SCRIPT]
    arguments += ["-iex", "set print thread-events off"]
    for command in commands:
        arguments += ["-ex", command]
    return subprocess.run(
        [*arguments, *files],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "LC_ALL": "C.UTF-8"},
        timeout=120,
        check=False,
    ).stdout


def dumps_in(output: str) -> list[str]:
    """Leaves out what may differ: ages, and the chains that only gdb shows."""
    output = re.sub(
        r"(: (?:queued|running).*\n)(    .*\n)+", r"\1", re.sub(r", age [\d.]+ s", "", output)
    )
    return re.findall(r"^task 0x.*?^\d+ tasks?$", output, re.MULTILINE | re.DOTALL)


class GdbTest(unittest.TestCase):
    def test_a_live_process_gives_the_librarys_dump(self) -> None:
        output = gdb(["break look", "run", "weft tasks", "weft tasks test_runtime"], PROGRAM)
        self.assertEqual(len(dumps_in(output)), 3, output)
        library, live, _ = dumps_in(output)
        self.assertEqual(live, library)
        self.assertIn('"\\"\\n\\u001b[2J\\xff\u00e9\\\\": waiting for weft_select', live)
        self.assertRegex(output, r'"give": queued, pinned to worker 1, age .*\n    give at ')
        self.assertRegex(output, r'"spin_until": running, .*\n    spin_until at ')
        self.assertIn('"elder": waiting for weft_sleep, on worker 0, age 3600.0 s', output)

    @unittest.skipIf(IS_SANITIZED, "the core would be too large")
    def test_a_core_file_gives_the_same(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            core = f"{directory}/core"
            library = dumps_in(gdb(["break look", "run", f"gcore {core}"], PROGRAM))
            output = gdb(["weft tasks"], PROGRAM, core)
        self.assertIn("\n6 tasks", output)
        self.assertEqual(dumps_in(output), library)

    def test_the_task_that_crashed_shows_its_whole_chain(self) -> None:
        output = gdb(["run crash", "weft backtrace", "thread 1", "weft backtrace"], PROGRAM)
        lines = Path(__file__).with_name("debugged.c").read_text().splitlines()
        found = re.findall(r"^    (\w+) at .*debugged.c:(\d+)$", output, re.MULTILINE)
        chain = ["serve", "weft_timeout", "weft_select", "handle", "weft_shield", "parse"]
        self.assertEqual([name for name, _ in found], chain, output)
        for (_, line), text in zip(
            found, ["timeout", "timeout", "select", "shield", "shield", "trap"], strict=True
        ):
            self.assertIn(text, lines[int(line) - 1], output)
        self.assertIn("this thread is not running a task", output)

    def test_says_what_is_missing(self) -> None:
        self.assertIn("debug information is not loaded", gdb(["weft tasks"]))
        stop_early = ["break weft__runtime_build", "run"]
        output = gdb(["weft tasks", *stop_early, "weft tasks", "weft tasks 0"], PROGRAM)
        self.assertIn("needs a stopped process or a core file", output)
        self.assertIn("no thread is in a runtime", output)
        self.assertIn("weft tasks: Cannot access memory", output)


if __name__ == "__main__":
    unittest.main()
