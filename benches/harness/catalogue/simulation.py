"""The deterministic simulation of a cluster."""

from ..metrics import (
    CORES,
    MESSAGE_RATE,
    REPEATED_DIGESTS,
    SEED_RATE,
    SIMULATION_FILES,
    UNEQUAL_RUNS,
)
from ..model import Case
from ..probes.simulation import Exchange, LinkedSimulation, Replay
from ..targets import AtMost, Beats
from ..workload import Workload
from .contestants import TURMOIL, WEFT

REQUESTS = 100_000
TRAFFIC = [(16, 1), (16, 10), (256, 1), (256, 10)]
"""Callers, and the most delay in milliseconds."""


def _exchange(protocol: str, callers: int, most_delay_ms: int) -> Case:
    delay = "1 ms" if most_delay_ms == 1 else f"1 to {most_delay_ms} ms"
    return Case(
        f"{protocol.upper()}, {callers} callers, {delay}",
        Exchange(protocol, callers, most_delay_ms, REQUESTS),
        [WEFT, TURMOIL],
    )


WORKLOADS = [
    Workload(
        "exchange",
        "Simulated requests and replies among eight hosts",
        [MESSAGE_RATE, CORES],
        [_exchange(protocol, *traffic) for protocol in ("tcp", "udp") for traffic in TRAFFIC],
        [Beats("5 times turmoil", MESSAGE_RATE, 5, [TURMOIL])],
        rounds=15,
    ),
    Workload(
        "replay",
        "Digests of a cluster under faults",
        [UNEQUAL_RUNS, REPEATED_DIGESTS, SEED_RATE],
        [Case("10,000 seeds, each twice", Replay(10_000), [WEFT])],
        [
            AtMost("Both runs of each seed are equal", UNEQUAL_RUNS, 0),
            AtMost("No two seeds are equal", REPEATED_DIGESTS, 0),
        ],
        rounds=1,
    ),
    Workload(
        "unsimulated",
        "What a program that does not simulate contains of the simulation",
        [SIMULATION_FILES],
        [Case(service, LinkedSimulation(service), [WEFT]) for service in ("tasks", "echo", "web")],
        [AtMost("None", SIMULATION_FILES, 0)],
        rounds=1,
    ),
]
