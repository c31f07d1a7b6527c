"""Workloads that run inside one process. benches/README.md defines each."""

from collections.abc import Sequence

from ..metrics import INSTRUCTIONS, LATENESS, MEMORY, TASK_CPU, TIME
from ..model import Case, Contestant
from ..probes.tasks import Instructions, Task
from ..targets import AtMost, Beats, Scales
from ..workload import Workload
from .contestants import (
    BARE,
    FORK_JOIN,
    GO,
    LIBUV,
    PER_CORE,
    SMOL,
    STEALING,
    TBB,
    TOKIO,
    TOKIO_PER_THREAD,
    TOKIO_PREAD,
    WEFT,
)

ONE, TWO = "1 worker", "2 workers"
TENFOLD = "Ten times as many cost at most 1.5 times as much each"

ASYNC = [*STEALING, *PER_CORE]
COUNTED = [WEFT, TOKIO, TOKIO_PER_THREAD, SMOL]


def _one_and_two(
    workload: str, count: int, peers: Sequence[Contestant], single: Sequence[Contestant] = ()
) -> list[Case]:
    """`single` are the peers whose tasks cannot spread over a second worker."""
    return [
        Case(ONE, Task(workload, count, workers=1), [WEFT, *peers, *single]),
        Case(TWO, Task(workload, count, workers=2), [WEFT, *peers]),
    ]


FIVE_TIMES = [
    Beats("5 times as fast as Tokio and Go", TIME, 5, [TOKIO, GO]),
    Beats("3 times as fast as Tokio's multi-thread runtime", TIME, 3, [TOKIO]),
]
FORK_JOIN_TARGETS = (
    Beats("3 times as fast as oneTBB", TIME, 3, [TBB]),
    Scales("Two workers 1.8 times as fast as one", TIME, 1.8, TWO, baseline=ONE),
)
BETTER_OF_TWO = Beats("1.5 times the better of Tokio and Go", TIME, 1.5, [TOKIO, GO])

WORKLOADS = [
    Workload(
        "spawn",
        "Spawn and join",
        [TIME],
        _one_and_two("spawn", 300_000, [*STEALING, *FORK_JOIN], PER_CORE),
        FIVE_TIMES,
    ),
    Workload(
        "yield", "Yield", [TIME], _one_and_two("yield", 1_000_000, STEALING, PER_CORE), FIVE_TIMES
    ),
    Workload(
        "live",
        "A million sleeping tasks",
        [MEMORY, TIME],
        [
            Case("100,000 tasks", Task("live", 100_000), [WEFT, *ASYNC]),
            Case("1,000,000 tasks", Task("live", 1_000_000), [WEFT, *ASYNC]),
        ],
        [
            AtMost("At most 256 bytes a task", MEMORY, 256, only="1,000,000"),
            Scales(TENFOLD, TIME, 1 / 1.5, "1,000,000 tasks", baseline="100,000 tasks"),
        ],
    ),
    Workload(
        "fib",
        "fib(35), per fork",
        [TIME],
        _one_and_two("fib", 35, FORK_JOIN),
        FORK_JOIN_TARGETS,
    ),
    Workload(
        "skynet",
        "Skynet with a million leaves, per task",
        [TIME],
        _one_and_two("skynet", 1_000_000, [*FORK_JOIN, *STEALING]),
        FORK_JOIN_TARGETS,
    ),
    Workload(
        "spawn-outside",
        "Spawn from a plain thread",
        [TIME],
        _one_and_two("spawn-outside", 200_000, [TOKIO, SMOL]),
        [Beats("1.5 times Tokio", TIME, 1.5, [TOKIO])],
    ),
    Workload(
        "spawn-to",
        "Spawn to a given worker",
        [TIME],
        [Case(TWO, Task("spawn-to", 300_000, workers=2), [WEFT, TOKIO_PER_THREAD])],
        [Beats("1.5 times Tokio", TIME, 1.5, [TOKIO_PER_THREAD])],
    ),
    Workload(
        "blocking",
        "Offload to the blocking pool",
        [TIME],
        _one_and_two("blocking", 64_000, [TOKIO, SMOL], [TOKIO_PER_THREAD, LIBUV]),
        [Beats("1.5 times Tokio", TIME, 1.5, [TOKIO])],
    ),
    Workload(
        "ping-pong",
        "Channel ping-pong, per round trip",
        [TIME],
        _one_and_two("ping-pong", 300_000, STEALING, [TOKIO_PER_THREAD]),
        [Beats("3 times as fast as Tokio and Go", TIME, 3, [TOKIO, GO])],
    ),
    Workload(
        "mpsc",
        "Four producers to one consumer",
        [TIME],
        _one_and_two("mpsc", 1_000_000, STEALING, [TOKIO_PER_THREAD]),
        [BETTER_OF_TWO],
    ),
    Workload(
        "mutex",
        "A contended mutex",
        [TIME],
        _one_and_two("mutex", 800_000, STEALING, [TOKIO_PER_THREAD]),
        [BETTER_OF_TWO],
    ),
    Workload(
        "timeout",
        "Set and cancel a time-out",
        [TIME],
        _one_and_two("timeout", 300_000, STEALING, PER_CORE),
        [Beats("3 times as fast as Tokio", TIME, 3, [TOKIO])],
    ),
    Workload(
        "timers",
        "Timers that fire",
        [TASK_CPU],
        [
            Case("20,000 timers", Task("timers", 20_000), [WEFT, *ASYNC, LIBUV]),
            Case("200,000 timers", Task("timers", 200_000), [WEFT, *ASYNC, LIBUV]),
        ],
        [Scales(TENFOLD, TASK_CPU, 1 / 1.5, "200,000 timers", baseline="20,000 timers")],
    ),
    Workload(
        "sleep",
        "Lateness of a 1 ms sleep",
        [LATENESS],
        _one_and_two("sleep", 100, STEALING, [*PER_CORE, LIBUV]),
        [Beats("No later than Go", LATENESS, 1, [GO])],
    ),
    Workload(
        "file-read",
        "Random 4 KiB reads of a cached file, 64 in flight",
        [TIME, TASK_CPU],
        [Case(ONE, Task("file-read", 64_000), [WEFT, *ASYNC, TOKIO_PREAD, LIBUV, BARE])],
        [Beats("3 times tokio::fs and libuv", TIME, 3, [TOKIO, LIBUV])],
    ),
    Workload(
        "instructions",
        "Instructions counted by callgrind, on one worker",
        [INSTRUCTIONS],
        [
            Case("spawn", Instructions("spawn", 10_000, 30_000), [*COUNTED, *FORK_JOIN]),
            Case("fib", Instructions("fib", 20, 24), [WEFT, *FORK_JOIN]),
            Case("skynet", Instructions("skynet", 10_000, 100_000), [WEFT, *FORK_JOIN]),
            *(
                Case(name, Instructions(name, 10_000, 30_000), COUNTED)
                for name in ("yield", "ping-pong", "mpsc", "mutex", "timeout")
            ),
        ],
        rounds=1,
    ),
]
