"""How fast a simulation runs, whether it replays, and which programs contain it."""

import re
import subprocess
import time
from dataclasses import dataclass

from .. import metrics, process
from ..model import Contestant, OneShot, Round, RunError, Sample

ACTIVITIES = ("restarts", "writes", "replies", "echoes", "failures")
"""What the replayed scenario counts in each run."""

SIMULATION_SOURCE = re.compile(r"DW_AT_name .*: (?:\.\./)+(?:simulation|io/drivers/simulated)/")


@dataclass(frozen=True)
class Exchange(OneShot):
    protocol: str
    callers: int
    most_delay_ms: int
    requests: int

    service = "exchange"
    tools = ()

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        command = [*contestant.command(self.service), self.protocol]
        command += map(str, (self.callers, self.most_delay_ms, self.requests))
        with process.start(command, contestant.environment) as child:
            fields = child.read_fields("answer", "ns", "cpu_ns")
            child.finish()
        if fields["answer"] != (right := self.requests * (self.requests + 1) // 2):
            raise RunError(f"answered {fields['answer']}, not {right}")
        return {
            metrics.MESSAGE_RATE.key: 2 * self.requests / fields["ns"] * 1e9,
            metrics.CORES.key: fields["cpu_ns"] / fields["ns"],
        }


@dataclass(frozen=True)
class Replay(OneShot):
    """Runs the seeds upwards in one process, and downwards in another. So a seed's two runs have
    different addresses, and follow different runs."""

    seeds: int

    service = "replay"
    tools = ()

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        seeds, began = range(1, self.seeds + 1), time.monotonic()
        first, second = self._run(contestant, seeds), self._run(contestant, seeds[::-1])
        elapsed = time.monotonic() - began
        if absent := [key for key in ACTIVITIES if not any(run[key] for run in first.values())]:
            raise RunError(f"no seed had any {', '.join(absent)}")
        digests = {run["digest"] for run in first.values()}
        return {
            metrics.UNEQUAL_RUNS.key: sum(first[seed] != second[seed] for seed in seeds),
            metrics.REPEATED_DIGESTS.key: self.seeds - len(digests),
            metrics.SEED_RATE.key: 2 * self.seeds / elapsed,
        }

    def _run(self, contestant: Contestant, seeds: range) -> dict[int, dict[str, int]]:
        command = [*contestant.command(self.service), str(seeds[0]), str(seeds[-1])]
        with process.start(command, contestant.environment) as child:
            runs = [child.read_fields("seed", "digest", *ACTIVITIES) for _ in seeds]
            child.finish()
        if [run["seed"] for run in runs] != list(seeds):
            raise RunError("ran other seeds than it was given")
        return dict(zip(seeds, runs, strict=True))


@dataclass(frozen=True)
class LinkedSimulation(OneShot):
    """Counts the simulation's source files in a program that links weft statically."""

    service: str

    tools = ("readelf",)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        if not _simulation_files(contestant.command(Replay.service)[0]):
            raise RunError("none was found in a program that simulates, so 0 would mean nothing")
        program = contestant.command(self.service)[0]
        return {metrics.SIMULATION_FILES.key: _simulation_files(program)}


def _simulation_files(program: str) -> int:
    command = ["readelf", "--debug-dump=info", "--dwarf-depth=1", program]
    listing = subprocess.run(command, capture_output=True, text=True)
    if listing.returncode or "DW_TAG_compile_unit" not in listing.stdout:
        raise RunError(f"{program} has no debugging information")
    return len(SIMULATION_SOURCE.findall(listing.stdout))
