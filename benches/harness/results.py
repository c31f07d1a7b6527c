"""Collects the samples of one workload and summarises them."""

import math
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
    def interval(self) -> tuple[float, float]:
        """Holds the true median with 95% confidence, by the sign test. With fewer than nine values
        it is their whole range, and with fewer than six that is less sure."""
        values, count = sorted(self.values), len(self.values)
        outside = 0
        while sum(math.comb(count, k) for k in range(outside + 2)) <= 0.025 * 2**count:
            outside += 1
        return values[outside], values[-1 - outside]

    @property
    def spread(self) -> float | None:
        """Half the interquartile range, as a fraction of the median."""
        if len(self.values) < 2 or self.median == 0:
            return None
        low, _, high = statistics.quantiles(self.values, method="inclusive")
        return (high - low) / 2 / abs(self.median)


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

    def lead(self, case: str, rival: str, metric: Metric, subject: str = SUBJECT) -> Summary | None:
        """How many times better than the rival weft was, in each turn."""
        ours, theirs = self.summary(case, subject, metric), self.summary(case, rival, metric)
        if not ours or not theirs:
            return None
        pairs = zip(ours.values, theirs.values, strict=True)
        return Summary([metric.advantage(*pair) for pair in pairs])


def ratio(lead: Summary) -> str:
    low, high = lead.interval
    interval = f" ({low:.2f} to {high:.2f})" if len(lead.values) > 1 else ""
    return f"{lead.median:.2f}×{interval}".replace("inf", "∞")
