"""Runs a task workload in a process of its own, by the clock or under callgrind."""

import re
import resource
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import metrics, process
from ..model import Contestant, Effort, OneShot, RunError, Sample
from .answers import answer, numbered_file, operations


def _children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


@dataclass(frozen=True)
class Task(OneShot):
    workload: str
    count: int
    workers: int = 1

    service = "tasks"
    tools = ()

    def run(self, contestant: Contestant, wrapper: Sequence[str] = ()) -> dict[str, int]:
        command = [*wrapper, *contestant.command(self.service)]
        command += [self.workload, str(self.workers), str(self.count)]
        if self.workload == "file-read":
            command.append(str(numbered_file()))
        required = ["answer", "ns", *(["bytes"] if self.workload == "live" else [])]
        with process.start(command, contestant.environment) as child:
            fields = child.read_fields(*required)
            child.finish()
        if fields["answer"] != (right := answer(self.workload, self.count)):
            raise RunError(f"answered {fields['answer']}, not {right}")
        return fields

    def measure(self, contestant: Contestant, effort: Effort) -> Sample:
        cpu_before = _children_cpu_ns()
        fields = self.run(contestant)
        count = operations(self.workload, self.count)
        sample = {
            metrics.TIME.key: fields["ns"] / count,
            metrics.TASK_CPU.key: (_children_cpu_ns() - cpu_before) / count,
        }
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

    def measure(self, contestant: Contestant, effort: Effort) -> Sample:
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
