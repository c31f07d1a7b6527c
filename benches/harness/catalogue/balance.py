"""Two workers under load that is not even, where the scheduler is what differs."""

from ..metrics import CORES, CPU, P50, P99, RATE, SLOWEST_HEAVY, WORST_DELAY
from ..model import Case
from ..probes.load import Load
from ..targets import AtMost, Beats
from ..workload import Workload
from .contestants import (
    GO,
    LIBUV,
    MONOIO,
    PER_CORE,
    SERVERS,
    STEALING,
    TOKIO,
    TOKIO_OWN_TIMER,
    TOKIO_PER_THREAD,
    WEFT,
    WEFT_EPOLL,
    WEFT_NO_RESCUE,
    WEFT_POLICIES,
)

WORKERS = 2
OVERHEAD_US = 35
"""What any server spends on a lone request, besides its handler."""
H2_PEERS = [TOKIO, TOKIO_PER_THREAD, MONOIO]
STALLED = [WEFT, WEFT_EPOLL, WEFT_NO_RESCUE, TOKIO, GO, MONOIO]

# Each route of the HTTP/2 service, after the microseconds that it must at least take.
ORDER_ROUTES = ("2:/", "1000:/read_order", "12000:/create_order")
ORDER_MIXES = ((100, 0, 0), (80, 15, 5), (50, 40, 10), (10, 80, 10), (10, 30, 60))


def _cpu(weight: int, us: int) -> str:
    return f"--route {weight}:{us}:/cpu?us={us}"


def _heavy_tail(light_us: int, heavy_us: int) -> str:
    """One request in a hundred is heavy, at the rate that keeps the workers 70% busy."""
    rate = round(0.7 * WORKERS * 1e6 / (0.99 * light_us + 0.01 * heavy_us + OVERHEAD_US))
    return f"{_cpu(99, light_us)} {_cpu(1, heavy_us)} --rate {rate}"


def _mix(heavy_us: int) -> str:
    return f"{_cpu(99, 200)} {_cpu(1, heavy_us)}"


def _overtaking(heavy_ms: int, rate: int) -> Case:
    """With so many connections, no request waits for its own connection to be free."""
    options = f"--connections 2048 {_mix(1000 * heavy_ms)} --rate {rate}"
    load = Load("http", options, WORKERS, seconds=2, turns=2)
    return Case(f"one in 100 takes {heavy_ms} ms, {rate:,} a second", load, [WEFT, *STEALING])


def _h2(label: str, streams: int, spread: str, routes: str) -> Case:
    options = f"--protocol h2 --connections 8 --streams {streams} {routes}"
    options += " --skew" if spread == "uneven" else ""
    load = Load("h2", options, WORKERS, seconds=0.1, turns=3)
    # Only here can the policies differ, and only here does a coarse timer cost nothing.
    keeps_workers_busy = streams == 512 or label == "heavy tail"
    field = [*WEFT_POLICIES, TOKIO_OWN_TIMER] if keeps_workers_busy else [WEFT]
    return Case(f"{label}, {streams} streams, {spread}", load, [*field, *H2_PEERS])


def _orders(mix: tuple[int, int, int]) -> str:
    shares = zip(mix, ORDER_ROUTES, strict=True)
    return " ".join(f"--route {share}:{route}" for share, route in shares if share)


def _stall(route: str) -> Load:
    options = f"--connections 32 --rate 2000 --route {route} --aside 1:300000:/cpu?us=300000"
    return Load("http", options, WORKERS, seconds=0.1, turns=2)


WORKLOADS = [
    Workload(
        "uneven",
        "Uneven CPU-bound load: 500 µs a request",
        [RATE, P99, CORES],
        [
            Case(
                "8 busy connections on one worker",
                Load("http-extra", f"--connections 32 --hot 8 {_cpu(1, 500)}", WORKERS, 0.1, 4),
                [*WEFT_POLICIES, *SERVERS],
            ),
            Case(
                "4 busy connections, wherever they land",
                Load("http", f"--connections 4 {_cpu(1, 500)}", WORKERS, 0.1, 4),
                [WEFT, *SERVERS],
            ),
        ],
        [Beats("No less than Tokio or Go", RATE, 1, [TOKIO, GO])],
        [Beats("1.7 times the best thread-per-core", RATE, 1.7, [*PER_CORE, LIBUV], "on one")],
        rounds=3,
    ),
    Workload(
        "heavy-tail",
        "Latency of light requests when one in a hundred is heavy, at 70% utilisation",
        [P99, P50, SLOWEST_HEAVY, CORES],
        [
            Case(
                "200 µs and 5 ms",
                Load("http", f"--connections 256 {_heavy_tail(200, 5000)}", WORKERS, 0.5, 4),
                [WEFT, *SERVERS],
            )
        ],
        [Beats("The lowest 99th percentile", P99, 1, SERVERS)],
        rounds=3,
    ),
    Workload(
        "overtaking",
        "Latency of 200 µs requests among long ones, on 2,048 connections",
        [P99, P50, SLOWEST_HEAVY, CORES],
        [_overtaking(heavy_ms=20, rate=2300), _overtaking(heavy_ms=5, rate=3500)],
        [
            Beats("A quarter of the best peer's", P99, 4, STEALING, only="20 ms"),
            Beats("Two thirds of the best peer's", P99, 1.5, STEALING, only="5 ms"),
        ],
        rounds=3,
    ),
    Workload(
        "overtaking-cost",
        "Throughput of the same mixes, in a closed loop",
        [RATE, SLOWEST_HEAVY, CORES],
        [
            Case(
                f"one in 100 takes {heavy_ms} ms",
                Load("http", f"--connections 64 {_mix(1000 * heavy_ms)}", WORKERS, 0.4, 2),
                [WEFT, WEFT_NO_RESCUE, TOKIO],
            )
            for heavy_ms in (20, 5)
        ],
        [Beats("Rescue costs at most 3% of throughput", RATE, 0.97, [WEFT_NO_RESCUE])],
        rounds=3,
    ),
    Workload(
        "stall",
        "Delay to others while a handler spins for 300 ms",
        [WORST_DELAY, P50, CORES],
        [
            Case("other connections", _stall("1:0:/"), STALLED),
            Case("timers", _stall("1:1000:/sleep?ms=1"), STALLED),
        ],
        [AtMost("At most 2 ms", WORST_DELAY, 2)],
        rounds=3,
    ),
    Workload(
        "h2",
        "HTTP/2, by percentage of /, /read_order and /create_order",
        [RATE, CPU, CORES],
        [
            *(
                _h2("/".join(map(str, mix)), streams, spread, _orders(mix))
                for mix in ORDER_MIXES
                for streams in (16, 128, 512)
                for spread in ("even", "uneven")
            ),
            *(
                _h2("heavy tail", 128, spread, f"--route 99:2:/ {_cpu(1, 5000)}")
                for spread in ("even", "uneven")
            ),
        ],
        further_targets=[
            Beats(
                "First, or within noise of first",
                RATE,
                1,
                [*H2_PEERS, TOKIO_OWN_TIMER],
                within_noise=True,
            )
        ],
        rounds=3,
    ),
    Workload(
        "h2-wait",
        "A lone HTTP/2 request that waits 1 ms, which shows that waits are equally precise",
        [P50],
        [
            Case(
                "/read_order",
                Load("h2", f"--protocol h2 --route 1:{ORDER_ROUTES[1]}", WORKERS),
                [WEFT, *H2_PEERS, TOKIO_OWN_TIMER],
            )
        ],
        rounds=1,
    ),
]
