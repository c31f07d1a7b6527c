"""A named group of cases, with what to show of them and what they should reach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .metrics import Metric
from .model import Case
from .results import Results
from .targets import Target, Verdict


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    metrics: Sequence[Metric]
    """The first is ranked, compared with weft and charted."""
    cases: Sequence[Case]
    targets: Sequence[Target] = ()
    further_targets: Sequence[Target] = ()
    """Those that a quick run leaves out, unless the workload has no others."""
    rounds: int = 9

    def verdicts(self, results: Results) -> list[Verdict]:
        targets = (*self.targets, *self.further_targets)
        return [verdict for target in targets for verdict in target.judge(self.cases, results)]

    def quickened(self) -> "Workload":
        """Half the rounds, and only the cases and contestants that the main targets need."""
        targets = self.targets or self.further_targets
        cases = []
        for case in self.cases:
            needed = {name for target in targets for name in target.needs(case)}
            field = [each for each in case.contestants if each.name in needed or not targets]
            if field:
                cases.append(replace(case, contestants=field))
        rounds = math.ceil(self.rounds / 2)
        return replace(self, cases=cases, targets=targets, further_targets=(), rounds=rounds)
