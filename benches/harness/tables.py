"""Results as Markdown, with the columns padded so that it also reads well in a terminal."""

from collections import Counter
from collections.abc import Container, Sequence

from .metrics import figure
from .results import SUBJECT, Results, Summary, ratio
from .targets import Verdict
from .workload import Workload


def table(
    rows: Sequence[Sequence[str]], numeric: Container[int] = (), is_padded: bool = True
) -> str:
    widths = [max(3, *map(len, column)) if is_padded else 0 for column in zip(*rows, strict=True)]
    rule = [
        "-" * max(2, width - 1) + (":" if i in numeric else "-") for i, width in enumerate(widths)
    ]

    def line(row: Sequence[str]) -> str:
        cells = (
            cell.rjust(widths[i]) if i in numeric else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        )
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, [rows[0], rule, *rows[1:]]))


def _median(summary: Summary | None) -> str:
    return figure(summary.median) if summary else "-"


def _figures(workload: Workload, results: Results) -> str:
    main, *others = workload.metrics
    header = ["Case", "Contestant", main.title, "spread", "weft's lead"]
    rows = [header + [metric.title for metric in others]]
    for case in workload.cases:
        for place, (name, summary) in enumerate(results.ranking(case.label, main)):
            lead = None if name == SUBJECT else results.lead(case.label, name, main)
            rows.append(
                [
                    "" if place else case.label,
                    name,
                    _median(summary),
                    "-" if summary.spread is None else f"±{summary.spread:.0%}",
                    ratio(lead) if lead else "-",
                    *(_median(results.summary(case.label, name, metric)) for metric in others),
                ]
            )
    return table(rows, range(2, len(rows[0]))) if rows[1:] else "Nothing was measured."


def _verdicts(verdicts: Sequence[Verdict]) -> str:
    rows = [["Target", "Case", "Result", "Detail"]]
    for target in dict.fromkeys(verdict.target for verdict in verdicts):
        group = [verdict for verdict in verdicts if verdict.target == target]
        outcomes = {(verdict.status, verdict.detail) for verdict in group}
        if len(group) > 1 and len(outcomes) == 1:
            rows.append([target, f"all {len(group)}", *outcomes.pop()])
        else:
            rows += [
                ["" if i else target, verdict.case, verdict.status, verdict.detail]
                for i, verdict in enumerate(group)
            ]
    return table(rows)


def section(workload: Workload, results: Results) -> str:
    parts = [f"### {workload.title} (`{workload.name}`)", _figures(workload, results)]
    if verdicts := workload.verdicts(results):
        parts.append(_verdicts(verdicts))
    notes = [f"- Skipped {name}: {reason}" for name, reason in results.skipped.items()]
    notes += [f"- FAILED {name}, {case}: {why}" for (case, name), why in results.failures.items()]
    if notes:
        parts.append("\n".join(notes))
    return "\n\n".join(parts) + "\n"


def shortfalls(finished: Sequence[tuple[Workload, Results]]) -> str:
    """A table of every target that was not met, and every run that failed."""
    rows = [["Workload", "Target", "Case", "Measured"]]
    for workload, results in finished:
        for verdict in workload.verdicts(results):
            if verdict.status != "met":
                rows.append([f"`{workload.name}`", verdict.target, verdict.case, verdict.detail])
        for case, name in results.failures:
            rows.append([f"`{workload.name}`", "A right answer", case, f"{name} failed"])
    return table(rows, is_padded=False) if rows[1:] else "Every target was met."


def tally(finished: Sequence[tuple[Workload, Results]]) -> str:
    count = Counter(
        verdict.status for workload, results in finished for verdict in workload.verdicts(results)
    )
    failures = sum(len(results.failures) for _, results in finished)
    return (
        f"Targets: {count['met']} met, {count['missed']} missed, "
        f"{count['not measured']} not measured. Failed runs: {failures}.\n\n{shortfalls(finished)}"
    )
