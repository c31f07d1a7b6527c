"""Totals the individual cases in a Meson test log, where a whole program counts as one test."""

import json
import re
import sys
from pathlib import Path

CRITERION = re.compile(r"Synthesis: Tested: \d+ \| Passing: (\d+) \| Failing: (\d+)")
UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)", re.MULTILINE)
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def count(result: str, output: str) -> tuple[int, int]:
    """Gives how many of one program's cases passed and failed."""
    if result == "SKIP":
        return 0, 0
    succeeded = result in ("OK", "EXPECTEDFAIL")
    passed, failed = int(succeeded), 0
    if summaries := CRITERION.findall(output):
        passed, failed = map(int, summaries[-1])
    elif summary := UNITTEST.search(output):
        others = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", summary[2])}
        failed = others.get("failures", 0) + others.get("errors", 0)
        passed = max(int(summary[1]) - failed - others.get("skipped", 0), 0)
    # A program can fail after its last case, with a leak report for one.
    return passed, 0 if succeeded else max(failed, 1)


def main() -> None:
    log = Path(sys.argv[1])
    if not log.exists():
        sys.exit("no test ran")
    counts = [
        count(test["result"], COLOUR.sub("", test.get("stdout", "") + test.get("stderr", "")))
        for test in map(json.loads, log.read_text().splitlines())
    ]
    print(f"{sum(c[0] for c in counts)} passed, {sum(c[1] for c in counts)} failed")


if __name__ == "__main__":
    main()
