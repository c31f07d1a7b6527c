"""Results as JSON, with every sample, for other programs or a later report to read."""

import json
import math
from dataclasses import asdict, dataclass, field

from .catalogue import WORKLOADS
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


@dataclass
class Run:
    machine: str
    is_quick: bool
    finished: list[tuple[Workload, Results]] = field(default_factory=list)
    command: str = "./dev bench"


def as_json(run: Run) -> str:
    workloads = {workload.name: _workload(workload, results) for workload, results in run.finished}
    document = {
        "machine": run.machine,
        "quick": run.is_quick,
        "command": run.command,
        "workloads": workloads,
    }
    return json.dumps(document, indent=2)


def from_json(text: str) -> Run:
    """Reads back the samples. Everything else is worked out again, by today's catalogue."""
    document = json.loads(text)
    run = Run(document["machine"], document["quick"], command=document["command"])
    for name, saved in document["workloads"].items():
        results = Results(skipped=saved["skipped"])
        for case, by_metric in saved["cases"].items():
            for key, entries in by_metric.items():
                for contestant, entry in entries.items():
                    for value in entry["samples"]:
                        results.add(case, contestant, {key: value})
        for failure in saved["failures"]:
            results.fail(failure["case"], failure["contestant"], failure["reason"])
        workload = WORKLOADS[name]
        run.finished.append((workload.quickened() if run.is_quick else workload, results))
    return run
