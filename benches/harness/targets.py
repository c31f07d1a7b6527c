"""The kinds of target, and how each is judged. What was not measured is never met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from .metrics import Metric, figure
from .model import Case, Contestant
from .results import SUBJECT, Results, ratio


@dataclass(frozen=True)
class Verdict:
    target: str
    case: str
    status: Literal["met", "missed", "not measured"]
    detail: str


class Target(Protocol):
    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]: ...

    def needs(self, case: Case) -> list[str]:
        """The contestants that must run the case for this target to be judged."""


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
    """Also met when the interval of each lead reaches the factor."""
    subject: str = SUBJECT

    def needs(self, case: Case) -> list[str]:
        rivals = [rival.name for rival in self.rivals if rival in case.contestants]
        return [self.subject, *rivals] if rivals and self.only in case.label else []

    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]:
        for case in cases:
            if rivals := self.needs(case)[1:]:
                yield self._judge_case(case.label, rivals, results)

    def _judge_case(self, case: str, rivals: list[str], results: Results) -> Verdict:
        measured = dict(results.ranking(case, self.metric))
        absent = [name for name in (self.subject, *rivals) if name not in measured]
        unmeasured = Verdict(self.text, case, "not measured", "needs " + ", ".join(absent))
        leads = {
            name: lead
            for name in rivals
            if (lead := results.lead(case, name, self.metric, self.subject))
        }
        if not leads:
            return unmeasured

        best = min(leads, key=lambda name: leads[name].median)
        detail = f"{ratio(leads[best])} {best}"
        if leads[best].median < self.factor:
            if not self.within_noise or any(
                lead.interval[1] < self.factor for lead in leads.values()
            ):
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

    def needs(self, case: Case) -> list[str]:
        return [SUBJECT] if self.only in case.label else []

    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]:
        for label in (case.label for case in cases if self.needs(case)):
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

    def needs(self, case: Case) -> list[str]:
        return [SUBJECT] if case.label in (self.case, self.baseline) else []

    def judge(self, cases: Sequence[Case], results: Results) -> Iterator[Verdict]:
        ours = results.summary(self.case, SUBJECT, self.metric)
        base = results.summary(self.baseline, SUBJECT, self.metric)
        if not ours or not base:
            yield Verdict(self.text, self.case, "not measured", f"needs {SUBJECT}")
            return
        gain = self.metric.advantage(ours.median, base.median)
        detail = f"{gain:.2f}× as good as with {self.baseline}"
        yield Verdict(self.text, self.case, "met" if gain >= self.factor else "missed", detail)
