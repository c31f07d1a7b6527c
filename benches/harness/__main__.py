"""The command line."""

import argparse
import os
import platform
import re
import resource
import signal
import sys
from pathlib import Path

from . import charts, export, runner, tables
from .catalogue import GROUPS, WORKLOADS
from .results import Results
from .workload import Workload

QUICK_TIME_SCALE = 0.3


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Runs weft beside its peers, and checks every answer."
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="workloads or groups; the default is all")
    add("--list", action="store_true", help="name the workloads and their contestants")
    add("--quick", action="store_true", help="fewer and shorter runs")
    add("--rounds", type=int, metavar="N", help="run each contestant N times")
    add("--only", metavar="CONTESTANT,...", help="leave the other contestants out")
    add("--json", action="store_true", help="print JSON in place of tables")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables to FILE")
    add("--charts", type=Path, metavar="DIR", help="draw DIR/NAME.svg for each workload")
    options = parser.parse_args()

    options.only = options.only.split(",") if options.only else []
    contestants = {name for workload in WORKLOADS.values() for name in _contestants(workload)}
    unknown = [name for name in options.names if name not in WORKLOADS and name not in GROUPS]
    unknown += [name for name in options.only if name not in contestants]
    if unknown:
        parser.error(f"unknown: {', '.join(unknown)}; see --list")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.markdown and not options.markdown.parent.is_dir():
        parser.error(f"{options.markdown.parent} is not a directory")
    return options


def _contestants(workload: Workload) -> list[str]:
    return list(dict.fromkeys(each.name for case in workload.cases for each in case.contestants))


def _list() -> None:
    for group, workloads in GROUPS.items():
        print(group)
        for workload in workloads:
            print(f"  {workload.name:<17} {workload.title}")
            print(f"  {'':<17}   {' '.join(_contestants(workload))}")


def _chosen(names: list[str]) -> list[Workload]:
    chosen = [each for name in names or GROUPS for each in GROUPS.get(name) or [WORKLOADS[name]]]
    return list({workload.name: workload for workload in chosen}.values())


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = model[1] if model else platform.machine()
    return f"{cpu}, {len(os.sched_getaffinity(0))} CPUs, Linux {platform.release()}"


def main() -> int:
    options = _parse()
    if options.list:
        _list()
        return 0
    if options.charts:
        options.charts.mkdir(parents=True, exist_ok=True)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    report: list[str] = []

    def show(text: str) -> None:
        report.append(text)
        if not options.json:
            print(text, flush=True)

    show(f"{_machine()}.\nFigures are medians. A lead above 1 is a win for weft.\n")
    finished: list[tuple[Workload, Results]] = []
    for workload in _chosen(options.names):
        rounds = options.rounds or (max(1, workload.rounds // (2 if options.quick else 1)))
        time_scale = QUICK_TIME_SCALE if options.quick else 1
        results = runner.run(workload, rounds, time_scale, options.only)
        finished.append((workload, results))
        show(tables.section(workload, results))
        if options.charts and (chart := charts.draw(workload, results)):
            (options.charts / f"{workload.name}.svg").write_text(chart, encoding="utf-8")
    show(tables.tally(finished))

    if options.json:
        print(export.as_json(_machine(), finished))
    if options.markdown:
        options.markdown.write_text("\n".join(report) + "\n", encoding="utf-8")
    return int(any(results.failures for _, results in finished))


if __name__ == "__main__":
    # As an exception, SIGTERM unwinds the `with` blocks that stop the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
