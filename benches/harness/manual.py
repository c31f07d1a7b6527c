"""Rewrites the figures of docs/performance.md, and its charts, from one run.

The page marks each generated part with `<!-- KIND: NAME... -->` and `<!-- end -->`. A name is a
workload or a group. The text around the parts is left alone.

Each group in `SEPARATE_GROUPS` has a section with its own machine and targets, and so can be
published by itself. All the other groups are published together.
"""

import re
import statistics
from collections.abc import Callable, Sequence

from . import charts, tables
from .catalogue import GROUPS, WORKLOADS
from .catalogue.contestants import BARE, GO, TOKIO
from .export import Run
from .metrics import CORES, Metric, figure
from .paths import DOCS
from .results import SUBJECT, Results, Summary
from .workload import Workload

Finished = Sequence[tuple[Workload, Results]]

PART = re.compile(r"(<!-- (\w+):([\w -]*) -->\n).*?(<!-- end -->)", re.DOTALL)
NAMED_RIVALS = {TOKIO.name: "Lead over Tokio", GO.name: "Over Go", BARE.name: "Over the bare loop"}
NOTHING = "-"
SEPARATE_GROUPS = ("simulation",)


class IncompleteRunError(Exception):
    """The run lacks something that the page would seem to show."""


def _with_spread(summary: Summary) -> str:
    spread = "" if summary.spread is None else f" ±{summary.spread:.0%}"
    return figure(summary.median) + spread


def _lead(lead: Summary | None) -> str:
    if not lead:
        return NOTHING
    low, high = lead.interval
    interval = f" ({low:.2f}–{high:.2f})" if len(lead.values) > 1 else ""
    return f"{lead.median:.2f}×{interval}".replace("inf", "∞")


def _compact(rows: Sequence[Sequence[str]]) -> str:
    """Leaves out the columns that have no figure."""
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) - {NOTHING}]
    if not columns:
        return "This run did not measure these."
    return tables.table(list(zip(*columns, strict=True)), is_padded=False)


def _cores(results: Results, case: str) -> str:
    used = (results.summary(case, name, CORES) for name in (SUBJECT, TOKIO.name))
    return " / ".join(f"{summary.median:.2f}" for summary in used if summary) or NOTHING


def _best_other(results: Results, case: str, metric: Metric) -> str:
    leads = {
        name: lead
        for name, _ in results.ranking(case, metric)
        if name not in NAMED_RIVALS and not name.startswith(SUBJECT)
        if (lead := results.lead(case, name, metric))
    }
    if not leads:
        return NOTHING
    best = min(leads, key=lambda name: leads[name].median)
    return f"{_lead(leads[best])} {best}"


def _leads(finished: Finished) -> str:
    """A row for each case, with weft's figure and its leads."""
    header = ["Workload", "Case", "Unit", "weft", "Cores, weft / Tokio", *NAMED_RIVALS.values()]
    rows = [[*header, "Over the best other peer"]]
    for workload, results in finished:
        metric = workload.metrics[0]
        name, unit = f"`{workload.name}`", metric.title
        for case in (case.label for case in workload.cases):
            if ours := results.summary(case, SUBJECT, metric):
                row = [name, case, unit, _with_spread(ours), _cores(results, case)]
                row += [_lead(results.lead(case, rival, metric)) for rival in NAMED_RIVALS]
                rows.append([*row, _best_other(results, case, metric)])
                name = unit = ""
    return _compact(rows)


def _figures(finished: Finished) -> str:
    """A row for each metric of each case, and a column for each contestant."""
    names = dict.fromkeys(
        each.name
        for workload, _ in finished
        for case in workload.cases
        for each in case.contestants
    )
    rows = [["Workload", "Case", "Unit", *names]]
    for workload, results in finished:
        title = f"`{workload.name}`"
        for case in workload.cases:
            label = case.label
            for metric in workload.metrics:
                if measured := dict(results.ranking(case.label, metric)):
                    cells = (_with_spread(measured[n]) if n in measured else NOTHING for n in names)
                    rows.append([title, label, metric.title, *cells])
                    title = label = ""
    return _compact(rows)


def _means(finished: Finished) -> str:
    """A row for each rival, with the geometric mean of weft's leads over all cases."""
    leads: dict[str, list[float]] = {}
    for workload, results in finished:
        for case in workload.cases:
            for rival in case.contestants:
                lead = results.lead(case.label, rival.name, workload.metrics[0])
                if lead and rival.name != SUBJECT:
                    leads.setdefault(rival.name, []).append(lead.median)
    rows = [["Against", "Cases", "weft's lead, geometric mean", "Range"]]
    for name, each in leads.items():
        mean = statistics.geometric_mean(each)
        rows.append([name, str(len(each)), f"{mean:.2f}×", f"{min(each):.2f} to {max(each):.2f}"])
    return _compact(rows)


KINDS: dict[str, Callable[[Finished], str]] = {
    "leads": _leads,
    "figures": _figures,
    "means": _means,
    "targets": tables.tally,
}


def workloads_named(names: str) -> list[str]:
    """With no name, all that are published together."""
    chosen = names.split() or [group for group in GROUPS if group not in SEPARATE_GROUPS]
    return [each.name for name in chosen for each in GROUPS.get(name) or [WORKLOADS[name]]]


def _published_by(run: Run) -> list[str]:
    """The workloads whose figures the run replaces."""
    done = {workload.name for workload, _ in run.finished}
    sets = (workloads_named(names) for names in ("", *SEPARATE_GROUPS))
    return [name for together in sets if done.intersection(together) for name in together]


def rewrite(page: str, run: Run) -> str:
    measured = {workload.name: (workload, results) for workload, results in run.finished}
    published = set(_published_by(run))

    def part(match: re.Match[str]) -> str:
        opening, kind, names, closing = match.groups()
        if published.isdisjoint(workloads_named(names)):
            return match[0]
        if kind == "machine":
            figures = (
                "These figures"
                if names.strip()
                else "Except where a section names its own, figures"
            )
            body = f"{figures} come from one run of `{run.command}`, on {run.machine}."
        else:
            body = KINDS[kind]([measured[n] for n in workloads_named(names) if n in measured])
        return f"{opening}\n{body}\n\n{closing}"

    return PART.sub(part, page)


def check_complete(run: Run) -> None:
    done = {workload.name for workload, _ in run.finished}
    expected = _published_by(run) or WORKLOADS
    due = [name for name in expected if WORKLOADS[name].targets or not run.is_quick]
    if missing := [name for name in due if name not in done]:
        raise IncompleteRunError(f"the run lacks {', '.join(missing)}")


def publish(run: Run) -> None:
    check_complete(run)
    path = DOCS / "performance.md"
    page = rewrite(path.read_text(encoding="utf-8"), run)
    path.write_text(page, encoding="utf-8")
    for workload, results in run.finished:
        chart = f"charts/{workload.name}.svg"
        if f"({chart})" in page and (drawing := charts.draw(workload, results)):
            (DOCS / chart).write_text(drawing, encoding="utf-8")
