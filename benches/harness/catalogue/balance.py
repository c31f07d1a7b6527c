"""Two workers under load that is not even, where the scheduler is what differs."""

from ..metrics import CPU, P50, P99, RATE, WORST_DELAY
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
    TOKIO,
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
H2_FIELD = [*WEFT_POLICIES, *H2_PEERS]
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


def _h2(label: str, streams: int, spread: str, routes: str) -> Case:
    options = f"--protocol h2 --connections 8 --streams {streams} {routes}"
    options += " --skew" if spread == "uneven" else ""
    load = Load("h2", options, WORKERS, seconds=0.1, turns=3)
    return Case(f"{label}, {streams} streams, {spread}", load, H2_FIELD)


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
        [RATE, P99],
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
        [
            Beats("1.7 times the best thread-per-core", RATE, 1.7, [*PER_CORE, LIBUV], "on one"),
            Beats("No less than Tokio or Go", RATE, 1, [TOKIO, GO]),
        ],
        rounds=3,
    ),
    Workload(
        "heavy-tail",
        "Latency of light requests when one in a hundred is heavy, at 70% utilisation",
        [P99, P50],
        [
            Case(
                "200 µs and 5 ms",
                Load("http", f"--connections 256 {_heavy_tail(200, 5000)}", WORKERS, 0.5, 4),
                [*WEFT_POLICIES, *SERVERS],
            )
        ],
        [Beats("The lowest 99th percentile", P99, 1, SERVERS)],
        rounds=3,
    ),
    Workload(
        "stall",
        "Delay to others while a handler spins for 300 ms",
        [WORST_DELAY, P50],
        [
            Case("other connections", _stall("1:0:/"), STALLED),
            Case("timers", _stall("1:1000:/sleep?ms=1"), STALLED),
        ],
        [AtMost("At most 5 ms", WORST_DELAY, 5)],
        rounds=3,
    ),
    Workload(
        "h2",
        "HTTP/2, by percentage of /, /read_order and /create_order",
        [RATE, CPU],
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
        [Beats("First, or within noise of first", RATE, 1, H2_PEERS, within_noise=True)],
        rounds=3,
    ),
]
