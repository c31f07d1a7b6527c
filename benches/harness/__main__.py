"""The command line."""

import argparse
import math
import os
import platform
import re
import resource
import shlex
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import charts, export, manual, progress, runner, tables
from .catalogue import GROUPS, WORKLOADS
from .paths import BUILD
from .results import Results
from .workload import Workload

LAST_RUN = BUILD / "bench.json"


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Runs weft beside its peers, and checks every answer."
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="workloads or groups; the default is all")
    add("--list", action="store_true", help="name the workloads and their contestants")
    add("--quick", action="store_true", help="judge the main targets, with the peers they name")
    add("--rounds", type=int, metavar="N", help="run each contestant N times")
    add("--samples", type=int, metavar="N", help="run just enough rounds for N samples of each")
    add("--only", metavar="CONTESTANT,...", help="leave the other contestants out")
    add("--functions", action="store_true", help="break stepped counts down by function")
    add("--json", action="store_true", help="print JSON in place of tables")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables to FILE")
    add("--charts", type=Path, metavar="DIR", help="draw DIR/NAME.svg for each workload")
    add("--from", type=Path, metavar="FILE", dest="saved", help="report on a saved run instead")
    add("--publish", action="store_true", help="rewrite the figures in docs/performance.md")
    options = parser.parse_args()

    options.only = options.only.split(",") if options.only else []
    contestants = {name for workload in WORKLOADS.values() for name in _contestants(workload)}
    unknown = [name for name in options.names if name not in WORKLOADS and name not in GROUPS]
    unknown += [name for name in options.only if name not in contestants]
    if unknown:
        parser.error(f"unknown: {', '.join(unknown)}; see --list")
    if any(count is not None and count < 1 for count in (options.rounds, options.samples)):
        parser.error("--rounds and --samples must be at least 1")
    if options.markdown and not options.markdown.parent.is_dir():
        parser.error(f"{options.markdown.parent} is not a directory")
    if options.saved and (options.names or options.only or options.quick or options.rounds):
        parser.error("--from reports on the whole of a saved run")
    if options.saved and not options.saved.is_file():
        parser.error(f"{options.saved} is not a file")
    if options.publish and (options.only or set(options.names) - set(manual.SEPARATE_GROUPS)):
        separate = ", ".join(manual.SEPARATE_GROUPS)
        parser.error(f"--publish needs every workload, or a group that stands alone: {separate}")
    return options


def _contestants(workload: Workload) -> list[str]:
    return list(dict.fromkeys(each.name for case in workload.cases for each in case.contestants))


def _list() -> None:
    for group, workloads in GROUPS.items():
        print(group)
        for workload in workloads:
            print(f"  {workload.name:<17} {workload.title}")
            print(f"  {'':<17}   {' '.join(_contestants(workload))}")


def _rounds(workload: Workload, options: argparse.Namespace) -> int:
    if options.rounds or not options.samples:
        return int(options.rounds or workload.rounds)
    turns = min(case.probe.turns for case in workload.cases)
    return min(workload.rounds, math.ceil(options.samples / turns))


def _chosen(options: argparse.Namespace) -> list[Workload]:
    names = options.names or GROUPS
    named = [each for name in names for each in GROUPS.get(name) or [WORKLOADS[name]]]
    chosen = list({workload.name: workload for workload in named}.values())
    if options.quick:
        chosen = [each.quickened() for each in chosen if each.targets or each.name in names]
    return [replace(each, rounds=_rounds(each, options)) for each in chosen]


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = model[1] if model else platform.machine()
    return f"{cpu}, {len(os.sched_getaffinity(0))} CPUs, Linux {platform.release()}"


def _measure(options: argparse.Namespace, run: export.Run) -> Iterator[tuple[Workload, Results]]:
    """Saves the run after each workload, so that an interruption loses little."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    BUILD.mkdir(exist_ok=True)
    for workload in _chosen(options):
        began = time.monotonic()
        results = runner.run(workload, options.only, options.functions)
        progress.note(f"{workload.name}: took {time.monotonic() - began:.0f} s")
        progress.step("")
        run.finished.append((workload, results))
        LAST_RUN.write_text(export.as_json(run), encoding="utf-8")
        yield workload, results


def main() -> int:
    options = _parse()
    if options.list:
        _list()
        return 0
    if options.saved:
        run = export.from_json(options.saved.read_text(encoding="utf-8"))
        outcomes = iter(run.finished)
    else:
        run = export.Run(
            _machine(), options.quick, command=shlex.join(["./dev", "bench", *sys.argv[1:]])
        )
        outcomes = _measure(options, run)
    if options.charts:
        options.charts.mkdir(parents=True, exist_ok=True)

    report: list[str] = []

    def show(text: str) -> None:
        report.append(text)
        if not options.json:
            print(text, flush=True)

    show(f"{run.machine}.\nFigures are medians. A lead above 1 is a win for weft.\n")
    for workload, results in outcomes:
        show(tables.section(workload, results))
        if options.charts and (chart := charts.draw(workload, results)):
            (options.charts / f"{workload.name}.svg").write_text(chart, encoding="utf-8")
    show(tables.tally(run.finished))

    if options.json:
        print(export.as_json(run))
    if options.markdown:
        options.markdown.write_text("\n".join(report) + "\n", encoding="utf-8")
    if options.publish:
        try:
            manual.publish(run)
        except manual.IncompleteRunError as error:
            print(f"Nothing was published: {error}", file=sys.stderr)
            return 1
    return int(any(results.failures for _, results in run.finished))


if __name__ == "__main__":
    # As an exception, SIGTERM unwinds the `with` blocks that stop the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
