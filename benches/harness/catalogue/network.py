"""Servers under even load, where the cost of a request is what differs."""

from ..metrics import (
    CORES,
    CPU,
    LOCKED_INSTRUCTIONS,
    P50,
    P99,
    RATE,
    STEPPED_CALLS,
    SYSTEM_CALLS,
    TIME,
    UNCOUNTED_CPU,
    USER_INSTRUCTIONS,
)
from ..model import Case
from ..probes.load import Load
from ..probes.redis import Redis
from ..probes.stepped import Stepped
from ..probes.tasks import Task
from ..targets import AtMost, Beats, Scales, Target
from ..workload import Workload
from .contestants import (
    BARE,
    LIBUV,
    MONOIO,
    REDIS,
    SERVERS,
    TOKIO,
    WEFT,
    WEFT_EPOLL,
    WEFT_NO_RESCUE,
)

EVERYONE = [WEFT, BARE, *SERVERS]
COSTS = [CPU, RATE, CORES, SYSTEM_CALLS]
LEAN: list[Target] = [
    Beats("CPU per request within 5% of the bare loop", CPU, 1 / 1.05, [BARE]),
    Beats("CPU per request below Tokio's", CPU, 1, [TOKIO]),
]
AHEAD_OF_ALL: list[Target] = [
    Beats("CPU per request below every peer", CPU, 1, SERVERS),
    Scales(
        "Ten times the connections cost at most 1.5 times as much a request",
        CPU,
        1 / 1.5,
        "10,000 connections",
        baseline="1,000 connections",
    ),
]


def _sweep(protocol: str, large: Load) -> list[Case]:
    def load(connections: int, workers: int = 1) -> Load:
        options = f"--protocol {protocol} --connections {connections}"
        if connections < 10_000:
            return Load(protocol, options, workers)
        # Each connection has about ten requests first, and then two in each turn.
        return Load(protocol, options, workers, seconds=0.2, turns=3, warm_up_seconds=1)

    waves = f"--protocol {protocol} --connections 256 --waves"
    return [
        *(Case(f"{n:,} connections", load(n), EVERYONE) for n in (16, 256, 1000, 10_000)),
        Case("256 connections in waves", Load(protocol, waves), EVERYONE),
        Case("256 connections, 16 KiB", large, EVERYONE),
        Case("256 connections, 2 workers", load(256, workers=2), EVERYONE),
    ]


ECHO_256 = "--protocol echo --connections 256"
RESCUE_OR_NOT = [WEFT, WEFT_NO_RESCUE]

WORKLOADS = [
    Workload(
        "echo",
        "Echo, with 64 bytes and one worker unless stated",
        COSTS,
        _sweep("echo", large=Load("echo", f"{ECHO_256} --size 16384")),
        LEAN,
        [*AHEAD_OF_ALL, Beats("CPU per request at most libuv's", CPU, 1, [LIBUV], only="256")],
        rounds=3,
    ),
    Workload(
        "echo-instructions",
        "Instructions for an echo of 64 bytes, on one worker",
        [USER_INSTRUCTIONS, LOCKED_INSTRUCTIONS, STEPPED_CALLS, UNCOUNTED_CPU],
        [
            Case(
                "256 connections in waves",
                Stepped("echo", ECHO_256),
                [WEFT, WEFT_EPOLL, TOKIO, MONOIO, BARE],
            )
        ],
        [
            AtMost("At most 900 user instructions", USER_INSTRUCTIONS, 900),
            AtMost("At most 8 locked instructions", LOCKED_INSTRUCTIONS, 8),
        ],
        rounds=1,
    ),
    Workload(
        "http",
        "HTTP/1.1, with a 14-byte body and one worker unless stated",
        COSTS,
        _sweep("http", large=Load("http-extra", "--connections 256 --route 1:0:/bytes?n=16384")),
        LEAN,
        AHEAD_OF_ALL,
        rounds=3,
    ),
    Workload(
        "epoll",
        "Echo where io_uring is forbidden",
        COSTS,
        [Case("256 connections", Load("echo", ECHO_256), [WEFT, WEFT_EPOLL, LIBUV, TOKIO])],
        further_targets=[
            Beats("CPU per request at most libuv's", CPU, 1, [LIBUV], subject=WEFT_EPOLL.name)
        ],
        rounds=5,
    ),
    Workload(
        "churn",
        "A new connection for each request",
        COSTS,
        [Case("echo", Load("echo", "--protocol echo --connections 16 --churn"), EVERYONE)],
        rounds=3,
    ),
    Workload(
        "latency",
        "Open-loop HTTP/1.1 latency",
        [P99, P50, CPU, CORES],
        [
            Case(
                "20,000 requests/s", Load("http", "--connections 64 --rate 20000", 1, 0.1), EVERYONE
            )
        ],
        rounds=3,
    ),
    Workload(
        "low-rate",
        "CPU used at 1,000 requests a second",
        [CPU, P50, CORES, SYSTEM_CALLS],
        [Case("2 workers", Load("http", "--connections 16 --rate 1000", 2, 0.1), EVERYONE)],
        [Beats("At most Tokio's", CPU, 1, [TOKIO])],
        rounds=3,
    ),
    Workload(
        "rescue-cost",
        "What rescue costs a server while nothing is stuck",
        [RATE, CPU, CORES],
        [
            Case("echo, 1 worker", Load("echo", ECHO_256), RESCUE_OR_NOT),
            Case("echo, 2 workers", Load("echo", ECHO_256, workers=2), RESCUE_OR_NOT),
        ],
        [Beats("At most 3% of throughput", RATE, 0.97, [WEFT_NO_RESCUE])],
    ),
    Workload(
        "rescue-tasks",
        "What rescue costs tasks while nothing is stuck",
        [TIME, CORES],
        [
            Case("spawn", Task("spawn", 3_000_000, workers=2), RESCUE_OR_NOT),
            Case("yield", Task("yield", 10_000_000, workers=2), RESCUE_OR_NOT),
        ],
        [Beats("At most 3% of throughput", TIME, 0.97, [WEFT_NO_RESCUE])],
    ),
    Workload(
        "kv",
        "kv_server under redis-benchmark, on one worker",
        [RATE, CPU, CORES],
        [
            Case(f"{name.upper()}, pipeline {depth}", Redis(name, depth, count), [WEFT, REDIS])
            for name in ("set", "get", "incr")
            for depth, count in ((1, 16_000), (16, 160_000))
        ],
        further_targets=[Beats("At least redis-server's rate", RATE, 1, [REDIS])],
        rounds=3,
    ),
]
