"""Results as JSON, with every sample, for other programs to read."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict

from .metrics import Metric
from .results import Results
from .workload import Workload


def _finite(value: float) -> float | None:
    """JSON has no infinity."""
    return value if math.isfinite(value) else None


def _metric(results: Results, case: str, metric: Metric) -> dict[str, object]:
    entries: dict[str, object] = {}
    for name, summary in results.ranking(case, metric):
        lead = results.lead(case, name, metric)
        entries[name] = {
            "median": summary.median,
            "spread": summary.spread,
            "weft_lead": _finite(lead.median) if lead else None,
            "weft_lead_interval": [_finite(end) for end in lead.interval] if lead else None,
            "samples": summary.values,
        }
    return entries


def _workload(workload: Workload, results: Results) -> dict[str, object]:
    return {
        "title": workload.title,
        "cases": {
            case: {metric.key: _metric(results, case, metric) for metric in workload.metrics}
            for case in results.samples
        },
        "targets": [asdict(verdict) for verdict in workload.verdicts(results)],
        "skipped": results.skipped,
        "failures": [
            {"case": case, "contestant": name, "reason": reason}
            for (case, name), reason in results.failures.items()
        ],
    }


def as_json(machine: str, finished: Sequence[tuple[Workload, Results]]) -> str:
    workloads = {workload.name: _workload(workload, results) for workload, results in finished}
    return json.dumps({"machine": machine, "workloads": workloads}, indent=2)
