"""Collects the samples of one workload and summarises them."""

import statistics
from dataclasses import dataclass, field

from .metrics import Metric
from .model import Sample

SUBJECT = "weft"
"""The contestant that ratios and targets are about."""


@dataclass(frozen=True)
class Summary:
    values: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def spread(self) -> float | None:
        """Half the range, as a fraction of the median."""
        if len(self.values) < 2 or self.median == 0:
            return None
        return (max(self.values) - min(self.values)) / 2 / abs(self.median)


@dataclass
class Results:
    samples: dict[str, dict[str, list[Sample]]] = field(default_factory=dict)
    """By case label, then by contestant."""
    failures: dict[tuple[str, str], str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def add(self, case: str, contestant: str, sample: Sample) -> None:
        self.samples.setdefault(case, {}).setdefault(contestant, []).append(sample)

    def fail(self, case: str, contestant: str, reason: str) -> None:
        """One wrong answer discredits the contestant's other runs of the case."""
        self.samples.get(case, {}).pop(contestant, None)
        self.failures[case, contestant] = reason

    def summary(self, case: str, contestant: str, metric: Metric) -> Summary | None:
        samples = self.samples.get(case, {}).get(contestant, [])
        values = [sample[metric.key] for sample in samples if metric.key in sample]
        return Summary(values) if values else None

    def ranking(self, case: str, metric: Metric) -> list[tuple[str, Summary]]:
        """The contestants that were measured, best first."""
        rows = [
            (name, summary)
            for name in self.samples.get(case, {})
            if (summary := self.summary(case, name, metric))
        ]
        return sorted(rows, key=lambda row: row[1].median, reverse=metric.higher_is_better)

    def advantage(self, case: str, rival: str, metric: Metric) -> float | None:
        """How many times better weft's median is than the rival's."""
        ours, theirs = self.summary(case, SUBJECT, metric), self.summary(case, rival, metric)
        return metric.advantage(ours.median, theirs.median) if ours and theirs else None
