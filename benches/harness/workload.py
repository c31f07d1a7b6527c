"""A named group of cases, with what to show of them and what they should reach."""

from collections.abc import Sequence
from dataclasses import dataclass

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
    rounds: int = 9

    def verdicts(self, results: Results) -> list[Verdict]:
        return [verdict for target in self.targets for verdict in target.judge(self.cases, results)]
