"""Runs a workload's contestants in turn, so that drift in the machine falls on all alike."""

import random
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager

from . import programs, progress
from .metrics import SYSTEM_CALLS
from .model import Case, Contestant, Round, RunError
from .results import Results
from .workload import Workload

_ORDER = random.Random(1)
"""Shuffles each turn, so that nobody always follows the same contestant."""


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


@contextmanager
def _blaming(case: Case, contestant: Contestant, results: Results) -> Iterator[None]:
    try:
        yield
    except (RunError, OSError) as error:
        results.fail(case.label, contestant.name, str(error))


def _take_turns(
    case: Case, entrants: list[Contestant], this_round: Round, results: Results
) -> None:
    """All stay up while they take short turns, so that each turn's samples can be paired."""

    def samples(contestant: Contestant) -> Generator[None, None, None]:
        with (
            _blaming(case, contestant, results),
            case.probe.start(contestant, this_round) as sample,
        ):
            while True:
                yield
                results.add(case.label, contestant.name, sample())

    with ExitStack() as running:
        players = [running.enter_context(closing(samples(each))) for each in entrants]
        for _ in range(1 + case.probe.turns):  # The first pass only starts them.
            for player in players:
                next(player, None)
            _ORDER.shuffle(players)


def run(workload: Workload, only: Collection[str], show_functions: bool = False) -> Results:
    results = Results()
    fields = [(case, _entrants(case, only, results)) for case in workload.cases]

    # Rounds are outermost because some targets compare one case with another.
    for number in range(1, workload.rounds + 1):
        progress.note(f"{workload.name}: round {number} of {workload.rounds}")
        count_system_calls = number == 1 and SYSTEM_CALLS in workload.metrics
        this_round = Round(number, count_system_calls, number == 1 and show_functions)
        for case, entrants in fields:
            progress.step(f"{workload.name} [{number}/{workload.rounds}] {case.label}")
            sound = [each for each in entrants if (case.label, each.name) not in results.failures]
            _take_turns(case, sound, this_round, results)
    progress.step("")
    return results
