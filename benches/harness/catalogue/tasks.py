"""Workloads whose tasks do nothing, which show what the runtime itself costs.

benches/README.md defines each.
"""

from collections.abc import Sequence

from ..metrics import CORES, INSTRUCTIONS, LATENESS, MEMORY, PEAK_MEMORY, TASK_CPU, TIME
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
DEPTH_NOT_SIZE = "A tree 24 times as large takes at most twice the memory"

ASYNC = [*STEALING, *PER_CORE]
COUNTED = [WEFT, TOKIO, TOKIO_PER_THREAD, SMOL]


def one_and_two(
    workload: str, count: int, peers: Sequence[Contestant], single: Sequence[Contestant] = ()
) -> list[Case]:
    """`single` are the peers whose tasks cannot spread over a second worker."""
    return [
        Case(ONE, Task(workload, count, workers=1), [WEFT, *peers, *single]),
        Case(TWO, Task(workload, count, workers=2), [WEFT, *peers]),
    ]


TIMED = [TIME, CORES]
NO_SLOWER = Beats("No slower than Tokio or Go", TIME, 1, [TOKIO, GO], within_noise=True)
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
        TIMED,
        one_and_two("spawn", 300_000, [*STEALING, *FORK_JOIN], PER_CORE),
        [NO_SLOWER],
        FIVE_TIMES,
    ),
    Workload(
        "yield",
        "Yield",
        TIMED,
        one_and_two("yield", 1_000_000, STEALING, PER_CORE),
        [NO_SLOWER],
        FIVE_TIMES,
    ),
    Workload(
        "live",
        "A million sleeping tasks",
        [MEMORY, TIME, CORES],
        [
            Case("100,000 tasks", Task("live", 100_000), [WEFT, *ASYNC]),
            Case("1,000,000 tasks", Task("live", 1_000_000), [WEFT, *ASYNC]),
        ],
        [NO_SLOWER],
        [
            AtMost("At most 256 bytes a task", MEMORY, 256, only="1,000,000"),
            Scales(TENFOLD, TIME, 1 / 1.5, "1,000,000 tasks", baseline="100,000 tasks"),
        ],
        rounds=5,
    ),
    Workload(
        "fib",
        "fib(35), per fork",
        TIMED,
        one_and_two("fib", 35, FORK_JOIN),
        further_targets=FORK_JOIN_TARGETS,
    ),
    Workload(
        "skynet",
        "Skynet with a million leaves, per fork",
        TIMED,
        one_and_two("skynet", 1_000_000, FORK_JOIN),
        further_targets=FORK_JOIN_TARGETS,
    ),
    Workload(
        "skynet-spawn",
        "Skynet with a million leaves, per spawned task",
        [*TIMED, PEAK_MEMORY],
        one_and_two("skynet-spawn", 1_000_000, [*STEALING, *FORK_JOIN]),
        [NO_SLOWER],
        rounds=5,
    ),
    Workload(
        "nqueens",
        "Eleven queens, per spawned task",
        TIMED,
        one_and_two("nqueens", 11, [TOKIO, GO]),
        [NO_SLOWER, Beats("3 times Tokio", TIME, 3, [TOKIO], only=ONE)],
    ),
    Workload(
        "nqueens-memory",
        "Peak memory of a tree of spawned tasks",
        [PEAK_MEMORY],
        [
            Case(f"{size} queens, {label}", Task("nqueens", size, workers), [WEFT, TOKIO, GO])
            for workers, label in ((1, ONE), (2, TWO))
            for size in (10, 12)
        ],
        [
            AtMost("At most 16 MB", PEAK_MEMORY, 16, only="12 queens"),
            *(
                Scales(DEPTH_NOT_SIZE, PEAK_MEMORY, 1 / 2, f"12 queens, {on}", f"10 queens, {on}")
                for on in (ONE, TWO)
            ),
        ],
        rounds=3,
    ),
    Workload(
        "spawn-outside",
        "Spawn from a plain thread",
        TIMED,
        one_and_two("spawn-outside", 200_000, [TOKIO, SMOL]),
        [Beats("2 times Tokio", TIME, 2, [TOKIO])],
    ),
    Workload(
        "spawn-to",
        "Spawn to a given worker",
        TIMED,
        [Case(TWO, Task("spawn-to", 300_000, workers=2), [WEFT, TOKIO_PER_THREAD])],
        [Beats("1.5 times Tokio", TIME, 1.5, [TOKIO_PER_THREAD])],
    ),
    Workload(
        "blocking-empty",
        "Empty jobs for the blocking pool, 64 at a time",
        TIMED,
        one_and_two("blocking-empty", 32_000, [TOKIO, SMOL], [TOKIO_PER_THREAD, LIBUV]),
        [Beats("1.5 times Tokio", TIME, 1.5, [TOKIO])],
    ),
    Workload(
        "ping-pong",
        "Channel ping-pong, per round trip",
        TIMED,
        one_and_two("ping-pong", 300_000, STEALING, [TOKIO_PER_THREAD]),
        [NO_SLOWER],
        [Beats("3 times as fast as Tokio and Go", TIME, 3, [TOKIO, GO])],
    ),
    Workload(
        "mpsc",
        "Four producers to one consumer",
        TIMED,
        one_and_two("mpsc", 1_000_000, STEALING, [TOKIO_PER_THREAD]),
        [NO_SLOWER],
        [BETTER_OF_TWO],
    ),
    Workload(
        "mutex",
        "A contended mutex that running tasks may take out of turn",
        TIMED,
        one_and_two("mutex", 800_000, STEALING, [TOKIO_PER_THREAD]),
        [NO_SLOWER],
        [BETTER_OF_TWO],
    ),
    Workload(
        "mutex-fair",
        "A contended lock that serves in order of arrival",
        TIMED,
        one_and_two("mutex-fair", 400_000, [TOKIO, GO], [TOKIO_PER_THREAD]),
        [NO_SLOWER],
    ),
    Workload(
        "select",
        "A select over three channels and a timer",
        TIMED,
        one_and_two("select", 150_000, [TOKIO, GO], [TOKIO_PER_THREAD]),
        [NO_SLOWER, Beats("1.5 times Tokio", TIME, 1.5, [TOKIO], only=ONE)],
    ),
    Workload(
        "timeout",
        "Set and cancel a time-out",
        TIMED,
        one_and_two("timeout", 300_000, STEALING, PER_CORE),
        [NO_SLOWER],
        [Beats("3 times as fast as Tokio", TIME, 3, [TOKIO])],
    ),
    Workload(
        "timers",
        "Timers that fire",
        [TASK_CPU, CORES],
        [
            Case("20,000 timers", Task("timers", 20_000), [WEFT, *ASYNC, LIBUV]),
            Case("200,000 timers", Task("timers", 200_000), [WEFT, *ASYNC, LIBUV]),
        ],
        [Beats("No more CPU than Tokio or Go", TASK_CPU, 1, [TOKIO, GO], within_noise=True)],
        [Scales(TENFOLD, TASK_CPU, 1 / 1.5, "200,000 timers", baseline="20,000 timers")],
    ),
    Workload(
        "sleep",
        "Lateness of a 1 ms sleep",
        [LATENESS, CORES],
        one_and_two("sleep", 100, STEALING, [*PER_CORE, LIBUV]),
        [Beats("No later than Go", LATENESS, 1, [GO])],
    ),
    Workload(
        "file-read",
        "Random 4 KiB reads of a cached file, 64 in flight",
        [TIME, TASK_CPU, CORES],
        [Case(ONE, Task("file-read", 64_000), [WEFT, *ASYNC, TOKIO_PREAD, LIBUV, BARE])],
        [NO_SLOWER],
        [Beats("3 times tokio::fs and libuv", TIME, 3, [TOKIO, LIBUV])],
    ),
    Workload(
        "instructions",
        "Instructions counted by callgrind, on one worker",
        [INSTRUCTIONS],
        [
            Case("spawn and join", Instructions("spawn", 10_000, 30_000), [*COUNTED, *FORK_JOIN]),
            Case("fib", Instructions("fib", 20, 24), [WEFT, *FORK_JOIN]),
            Case("skynet", Instructions("skynet", 10_000, 100_000), [WEFT, *FORK_JOIN]),
            Case(
                "skynet-spawn",
                Instructions("skynet-spawn", 10_000, 100_000),
                [*COUNTED, *FORK_JOIN],
            ),
            *(
                Case(name, Instructions(name, 10_000, 30_000), COUNTED)
                for name in ("yield", "ping-pong", "mpsc", "mutex", "timeout")
            ),
            Case("select", Instructions("select", 10_000, 30_000), [WEFT, TOKIO]),
        ],
        [
            AtMost("At most 200", INSTRUCTIONS, 200, only="spawn and join"),
            AtMost("At most 95", INSTRUCTIONS, 95, only="yield"),
            AtMost("At most 500", INSTRUCTIONS, 500, only="ping-pong"),
            AtMost("At most 250", INSTRUCTIONS, 250, only="skynet-spawn"),
        ],
        rounds=1,
    ),
]
