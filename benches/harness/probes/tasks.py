"""Runs a task workload in a process of its own, by the clock or under callgrind."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import metrics, process
from ..model import Contestant, OneShot, Round, RunError, Sample
from .answers import answer, numbered_file, operations

OPTIONAL_FIGURES = {
    "peak_bytes": (metrics.PEAK_MEMORY, 1e6),
    "p50_ns": (metrics.P50, 1e3),
    "p99_ns": (metrics.P99, 1e3),
    "share_error_ppm": (metrics.SHARE_ERROR, 1e4),
}
"""Keys that a program may print, each with its metric and what to divide it by."""


@dataclass(frozen=True)
class Task(OneShot):
    workload: str
    count: int
    workers: int = 1
    cpus: int | None = None
    """Holds the process to this many CPUs."""

    service = "tasks"
    tools = ()

    def run(self, contestant: Contestant, wrapper: Sequence[str] = ()) -> dict[str, int]:
        command = [*wrapper, *contestant.command(self.service)]
        command += [self.workload, str(self.workers), str(self.count)]
        if self.workload == "file-read":
            command.append(str(numbered_file()))
        required = ["answer", "ns", "cpu_ns", *(["bytes"] if self.workload == "live" else [])]
        cpus = sorted(os.sched_getaffinity(0))[: self.cpus]
        with process.start(command, contestant.environment, cpus) as child:
            fields = child.read_fields(*required)
            child.finish()
        if fields["answer"] != (right := answer(self.workload, self.count)):
            raise RunError(f"answered {fields['answer']}, not {right}")
        return fields

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        fields = self.run(contestant)
        count = operations(self.workload, self.count)
        sample = {
            metrics.TIME.key: fields["ns"] / count,
            metrics.TASK_CPU.key: fields["cpu_ns"] / count,
            metrics.CORES.key: fields["cpu_ns"] / fields["ns"],
        }
        for key, (metric, unit) in OPTIONAL_FIGURES.items():
            if key in fields:
                sample[metric.key] = fields[key] / unit
        if self.workload == "live":
            sample[metrics.MEMORY.key] = fields["bytes"] / count
        if self.workload == "sleep":
            sample[metrics.LATENESS.key] = late_us = fields["ns"] / count / 1000 - 1000
            if late_us < 0:
                raise RunError(f"woke {-late_us:.0f} µs early on average")
        return sample


@dataclass(frozen=True)
class Instructions(OneShot):
    """Counts two sizes and takes the difference, which cancels start-up and shutdown."""

    workload: str
    small: int
    large: int

    service = "tasks"
    tools = ("valgrind",)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        extra = self._count(contestant, self.large) - self._count(contestant, self.small)
        work = operations(self.workload, self.large) - operations(self.workload, self.small)
        return {metrics.INSTRUCTIONS.key: extra / work}

    def _count(self, contestant: Contestant, count: int) -> int:
        with tempfile.TemporaryDirectory() as directory:
            profile = Path(directory, "profile")
            # Older Valgrinds hold their global lock through a blocking io_uring_enter.
            wrapper = ["env", "WEFT_BACKEND=epoll", "valgrind", "--quiet", "--tool=callgrind"]
            wrapper.append(f"--callgrind-out-file={profile}")
            Task(self.workload, count).run(contestant, wrapper)
            total = re.search(r"^(?:summary|totals): (\d+)", profile.read_text(), re.MULTILINE)
        if not total:
            raise RunError("callgrind wrote no total")
        return int(total[1])
