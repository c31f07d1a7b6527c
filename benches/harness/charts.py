"""A workload's main metric as an SVG: a panel of bars for each case, each scaled from zero."""

from collections.abc import Iterator, Sequence
from html import escape

from .metrics import figure
from .results import SUBJECT, Results, Summary
from .workload import Workload

MARGIN, HEADING, ROW = 16, 56, 20
PANEL_WIDTH, NAME_WIDTH, BAR_WIDTH = 420, 140, 200


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def _colour(name: str) -> str:
    if name == SUBJECT:
        return "#d9480f"
    return "#f5b08a" if name.startswith(SUBJECT) else "#9fb3c8"


def _panel(x: int, y: int, label: str, ranking: Sequence[tuple[str, Summary]]) -> Iterator[str]:
    yield _text(x, y + 14, label, 'font-weight="bold"')
    scale = BAR_WIDTH / (max(summary.interval[1] for _, summary in ranking) or 1)
    left = x + NAME_WIDTH
    for row, (name, summary) in enumerate(ranking, start=1):
        top = y + row * ROW + 2
        low, high = (left + end * scale for end in summary.interval)
        yield _text(left - 8, top + 11, name, 'text-anchor="end"')
        yield (
            f'<rect x="{left}" y="{top}" width="{max(1, summary.median * scale):.1f}" '
            f'height="14" fill="{_colour(name)}"/>'
        )
        yield f'<path d="M{low:.1f} {top + 7}H{high:.1f}" stroke="#243b53"/>'
        yield _text(high + 6, top + 11, figure(summary.median))


def draw(workload: Workload, results: Results) -> str | None:
    """None if nothing was measured."""
    metric = workload.metrics[0]
    panels = [(case.label, results.ranking(case.label, metric)) for case in workload.cases]
    panels = [(label, ranking) for label, ranking in panels if ranking]
    if not panels:
        return None

    better = "Higher" if metric.higher_is_better else "Lower"
    legend = f"{metric.title}. {better} is better. Bars are medians; lines are their 95% intervals."
    body = [
        _text(MARGIN, 24, workload.title, 'font-size="16" font-weight="bold"'),
        _text(MARGIN, 42, legend, 'fill="#627d98"'),
    ]
    y = HEADING
    for first in range(0, len(panels), 2):
        pair = panels[first : first + 2]
        for column, (label, ranking) in enumerate(pair):
            body += _panel(MARGIN + column * PANEL_WIDTH, y, label, ranking)
        y += (max(len(ranking) for _, ranking in pair) + 1) * ROW + MARGIN

    width = 2 * (MARGIN + PANEL_WIDTH)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" '
            f'viewBox="0 0 {width} {y}" font-family="sans-serif" font-size="12" fill="#102a43">',
            f'<rect width="{width}" height="{y}" fill="white"/>',
            *body,
            "</svg>\n",
        ]
    )
