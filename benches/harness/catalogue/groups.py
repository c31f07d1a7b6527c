"""Scheduling groups, which none of the work-stealing peers has."""

from ..metrics import CORES, P50, P99, SHARE_ERROR
from ..model import Case
from ..probes.tasks import Task
from ..targets import AtMost
from ..workload import Workload
from .contestants import WEFT

WAKE_UPS = 200
WORK_US = 200_000

WORKLOADS = [
    Workload(
        "background",
        "Delay of a wake-up beside four busy tasks",
        [P50, P99, CORES],
        [
            Case("background, a timer, 1 worker", Task("background", WAKE_UPS), [WEFT]),
            Case("background, a timer, 2 workers", Task("background", WAKE_UPS, 2), [WEFT]),
            Case("background, a thread, 1 worker", Task("background-remote", WAKE_UPS), [WEFT]),
            Case("no group, a timer, 1 worker", Task("background-ungrouped", WAKE_UPS), [WEFT]),
        ],
        [AtMost("At most 100 µs", P50, 100, only="background")],
        [AtMost("At most 100 µs for 99 in 100", P99, 100, only="background")],
        rounds=5,
    ),
    Workload(
        "shares",
        "The worst error in the shares of three groups, of weights 1, 2 and 5",
        [SHARE_ERROR, CORES],
        [
            Case("stealable, 1 worker", Task("shares", WORK_US), [WEFT]),
            Case("pinned, 1 worker", Task("shares-pinned", WORK_US), [WEFT]),
            Case("pinned, 2 workers", Task("shares-pinned", 2 * WORK_US, 2), [WEFT]),
        ],
        [AtMost("Within 10%", SHARE_ERROR, 10)],
        rounds=5,
    ),
]
