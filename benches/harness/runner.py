"""Runs a workload's contestants in turn, so that drift in the machine falls on all alike."""

from collections.abc import Collection

from . import programs, progress
from .metrics import SYSTEM_CALLS
from .model import Case, Contestant, Effort, RunError
from .results import Results
from .workload import Workload


def _entrants(case: Case, only: Collection[str], results: Results) -> list[Contestant]:
    entrants = []
    for contestant in case.contestants:
        if only and contestant.name not in only:
            continue
        needs = (contestant.program(case.probe.service), *case.probe.tools)
        if reason := next(filter(None, map(programs.why_missing, needs)), None):
            results.skipped[contestant.name] = reason
        else:
            entrants.append(contestant)
    return entrants


def run(workload: Workload, rounds: int, time_scale: float, only: Collection[str]) -> Results:
    results = Results()
    fields = [(case, _entrants(case, only, results)) for case in workload.cases]
    total, done = rounds * sum(len(entrants) for _, entrants in fields), 0

    # Rounds are outermost because some targets compare one case with another.
    for number in range(rounds):
        progress.note(f"{workload.name}: round {number + 1} of {rounds}")
        effort = Effort(time_scale, number == 0 and SYSTEM_CALLS in workload.metrics)
        for case, entrants in fields:
            first = number * len(entrants) // rounds
            for contestant in entrants[first:] + entrants[:first]:
                done += 1
                if (case.label, contestant.name) in results.failures:
                    continue
                progress.step(f"{workload.name} [{done}/{total}] {case.label}: {contestant.name}")
                try:
                    results.add(case.label, contestant.name, case.probe.measure(contestant, effort))
                except (RunError, OSError) as error:
                    results.fail(case.label, contestant.name, str(error))
    progress.step("")
    return results
