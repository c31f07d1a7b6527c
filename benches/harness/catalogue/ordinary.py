"""Shapes of work that services have, whose tasks compute. benches/README.md defines each."""

from ..metrics import TASK_CPU, TIME
from ..model import Case
from ..probes.tasks import Task
from ..targets import Beats, Target
from ..workload import Workload
from .contestants import GO, LIBUV, SMOL, TOKIO, TOKIO_OWN_MUTEX, TOKIO_PER_THREAD, WEFT
from .tasks import NO_SLOWER, ONE, TIMED, TWO, one_and_two

ONE_CPU = "2 workers on one CPU"


def _lead(factor: float) -> Target:
    return Beats(f"{factor} times Tokio", TIME, factor, [TOKIO], only=TWO)


def _shape(name: str, title: str, count: int, *targets: Target) -> Workload:
    cases = one_and_two(name, count, [TOKIO, GO])
    return Workload(name, title, TIMED, cases, [NO_SLOWER, *targets])


def _offloading(name: str, title: str, count: int, *targets: Target) -> Workload:
    """Go has no blocking pool."""
    return Workload(name, title, TIMED, one_and_two(name, count, [TOKIO]), [NO_SLOWER, *targets])


def _shards(name: str, title: str, count: int) -> Workload:
    """Go cannot say where a goroutine runs, and Tokio only with a runtime for each thread."""
    field = [WEFT, TOKIO_PER_THREAD]
    return Workload(
        name,
        title,
        [*TIMED, TASK_CPU],
        [
            Case(TWO, Task(name, count, 2), field),
            Case(ONE_CPU, Task(name, count, 2, cpus=1), field),
        ],
        [
            Beats("No slower than Tokio", TIME, 1, [TOKIO_PER_THREAD], within_noise=True),
            Beats("At most Tokio's CPU", TASK_CPU, 1, [TOKIO_PER_THREAD], only=ONE_CPU),
        ],
    )


WORKLOADS = [
    Workload(
        "serial",
        "Computing alone, which shows that the languages do so at one speed",
        TIMED,
        [Case(ONE, Task("serial", 3000), [WEFT, TOKIO, GO])],
    ),
    _shape("pipeline", "Four stages of 2 to 18 µs, per item", 2000, _lead(1.05)),
    _shape("pipeline-light", "Four stages of 2 or 3 µs, per item", 8000, _lead(1.1)),
    _shape("fanout", "Eight children for each request", 350, _lead(1.05)),
    _shape("fanout-mixed", "100 cheap round trips, then four long children", 140, _lead(1.1)),
    _shape("overlap", "Computing while an actor does, per job", 84),
    _shape("broadcast", "A message to 1,000 subscribers", 60, _lead(1.05)),
    _shape("lopsided", "An unbalanced tree of 1 µs tasks, per task", 40_000),
    _shape("bursts", "Bursts of jobs for a pool of consumers, per burst", 200),
    _shape("map-reduce", "Uneven mappers that feed reducers by key, per record", 20_000),
    _shape("fan-in", "64 clients of one actor, per request", 12_000),
    _shape("stencil", "A ring of tasks that wait for their neighbours, per step", 500),
    _shape("crawl", "Short and long tasks, 16 in flight, per task", 3500),
    _shape("ticks", "500 tasks that sleep and compute by turns, per turn", 4000),
    _shape("cache", "A read-write lock that is mostly read, per use", 16_000),
    Workload(
        "accounts",
        "32 clients of four mutexes, per deposit",
        TIMED,
        one_and_two("accounts", 14_000, [TOKIO, TOKIO_OWN_MUTEX, GO]),
        [Beats(NO_SLOWER.text, TIME, 1, [TOKIO, TOKIO_OWN_MUTEX, GO], within_noise=True)],
    ),
    _shards("shards", "A request to another worker, and its reply", 4000),
    _shards("shards-40us", "A request to another worker that takes it 40 µs", 1000),
    Workload(
        "blocking",
        "Jobs of 10 µs for the blocking pool, 64 at a time",
        TIMED,
        one_and_two("blocking", 6400, [TOKIO, SMOL], [TOKIO_PER_THREAD, LIBUV]),
        [NO_SLOWER],
    ),
    _offloading("offload", "One empty blocking job at a time", 4000),
    _offloading("offload-60us", "One blocking job at a time, 60 µs on each side", 500, _lead(1.1)),
    _offloading("offload-sleep", "64 blocking jobs at once that sleep 200 µs", 6400, _lead(1.1)),
]
