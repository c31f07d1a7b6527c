"""The kinds of target, and how each is judged. What was not measured is never met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from .metrics import Metric, figure
from .model import Case, Contestant
from .results import SUBJECT, Results


@dataclass(frozen=True)
class Verdict:
    target: str
    case: str
    status: Literal["met", "missed", "not measured"]
    detail: str


class Target(Protocol):
    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]: ...


@dataclass(frozen=True)
class Beats:
    """weft is `factor` times as good as the best of `rivals`, in each case that has one."""

    text: str
    metric: Metric
    factor: float
    rivals: Sequence[Contestant]
    only: str = ""
    """Limits the target to cases whose label contains this."""
    within_noise: bool = False
    """Also met when weft's best run reaches the rival's median."""
    subject: str = SUBJECT

    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]:
        for case in cases:
            rivals = [rival.name for rival in self.rivals if rival in case.contestants]
            if rivals and self.only in case.label:
                yield self._judge_case(case.label, rivals, results)

    def _judge_case(self, case: str, rivals: list[str], results: Results) -> Verdict:
        ranking = dict(results.ranking(case, self.metric))
        absent = [name for name in (self.subject, *rivals) if name not in ranking]
        unmeasured = Verdict(self.text, case, "not measured", "needs " + ", ".join(absent))
        best = next((name for name in ranking if name in rivals), None)
        if self.subject not in ranking or best is None:
            return unmeasured

        ours, theirs = ranking[self.subject], ranking[best].median
        ratio = self.metric.advantage(ours.median, theirs)
        detail = f"{ratio:.2f}× {best}"
        if ratio < self.factor:
            luckiest = max(self.metric.advantage(value, theirs) for value in ours.values)
            if not self.within_noise or luckiest < self.factor:
                return Verdict(self.text, case, "missed", detail)
            detail += ", within noise"
        return unmeasured if absent else Verdict(self.text, case, "met", detail)


@dataclass(frozen=True)
class AtMost:
    """weft's median stays within a fixed limit."""

    text: str
    metric: Metric
    limit: float
    only: str = ""

    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]:
        for label in (case.label for case in cases if self.only in case.label):
            if ours := results.summary(label, SUBJECT, self.metric):
                met = ours.median <= self.limit
                detail = f"{figure(ours.median)} {self.metric.title}"
                yield Verdict(self.text, label, "met" if met else "missed", detail)
            else:
                yield Verdict(self.text, label, "not measured", f"needs {SUBJECT}")


@dataclass(frozen=True)
class Scales:
    """weft in `case` is `factor` times as good as weft in `baseline`."""

    text: str
    metric: Metric
    factor: float
    case: str
    baseline: str

    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]:
        ours = results.summary(self.case, SUBJECT, self.metric)
        base = results.summary(self.baseline, SUBJECT, self.metric)
        if not ours or not base:
            yield Verdict(self.text, self.case, "not measured", f"needs {SUBJECT}")
            return
        ratio = self.metric.advantage(ours.median, base.median)
        detail = f"{ratio:.2f}× as good as with {self.baseline}"
        yield Verdict(self.text, self.case, "met" if ratio >= self.factor else "missed", detail)
