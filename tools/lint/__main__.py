"""Runs the checks in parallel, on the whole tree or on the files named."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.lint.checks import CHECKS, Command


def list_files(paths: list[str]) -> list[Path]:
    """Gives the files at or under `paths` that git tracks or would track."""
    listing = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *paths], text=True
    )
    return sorted({path for path in map(Path, listing.splitlines()) if path.is_file()})


def run(name: str, command: Command) -> tuple[str, bool, float]:
    """Gives the check's name, whether the command passed, and its CPU time."""
    with subprocess.Popen(
        command.words, cwd=command.directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        output = process.stdout.read() if process.stdout else b""
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        print(f"---- {name}\n{output.decode(errors='replace')}", flush=True)
    return name, process.returncode == 0, usage.ru_utime + usage.ru_stime


def check_names(text: str) -> list[str]:
    names = text.split(",")
    if not set(names) <= CHECKS.keys():
        raise argparse.ArgumentTypeError(f"the checks are {', '.join(CHECKS)}")
    return names


def main() -> int:
    parser = argparse.ArgumentParser("./dev lint", epilog=f"checks: {', '.join(CHECKS)}")
    parser.add_argument("--only", type=check_names, default=list(CHECKS), metavar="CHECK,...")
    parser.add_argument("--skip", type=check_names, default=[], metavar="CHECK,...")
    parser.add_argument("paths", nargs="*", metavar="FILE", help="files or folders; default: all")
    options = parser.parse_args()
    for path in options.paths:
        if not Path(path).exists():
            parser.error(f"no {path} under the repository's root")

    files = list_files(options.paths)
    names = [name for name in options.only if name not in options.skip]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(run, name, each) for name in names for each in CHECKS[name](files)]
        results = [job.result() for job in jobs]

    failures = Counter(name for name, passed, _ in results if not passed)
    for check in dict.fromkeys(name for name, _, _ in results):
        seconds = sum(taken for name, _, taken in results if name == check)
        print(f"{check:<18}{'FAILED' if failures[check] else 'ok':<8}{seconds:6.1f} s of CPU")
    return 1 if failures else 0


sys.exit(main())
