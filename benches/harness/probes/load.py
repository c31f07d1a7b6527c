"""A server under load: its rate, latency, CPU time and system calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .. import counters, metrics
from ..model import Contestant, Round, Sample, Sampler
from .servers import LOADGEN, Client, Server, connect, serve


@dataclass(frozen=True)
class Load:
    service: str
    options: str
    """For the load generator."""
    workers: int = 1
    seconds: float = 0.04
    """Of one turn. The shorter it is, the less the machine drifts between contestants."""
    turns: int = 6
    warm_up_seconds: float = 0.05
    tls: bool = False

    tools = (LOADGEN,)

    @contextmanager
    def start(self, contestant: Contestant, this_round: Round) -> Iterator[Sampler]:
        with (
            serve(contestant, self.service, self.workers, tls=self.tls) as server,
            connect(server, f"{self.options} --seed {this_round.number}") as client,
        ):
            client.run(self.warm_up_seconds)
            extras: Sample = {}
            # Tracing slows each call, so it gets a pass of its own.
            if this_round.count_system_calls:
                calls = counters.system_calls_per_request(
                    server.pids, lambda: client.run(self.seconds)["requests"]
                )
                extras = {} if calls is None else {metrics.SYSTEM_CALLS.key: calls}
            yield lambda: _sample(server, client, self.seconds) | extras


def _sample(server: Server, client: Client, seconds: float) -> Sample:
    client.run(min(seconds / 4, 0.03))  # The others have had the caches.
    cpu_before = server.cpu_ns()
    run = client.run(seconds)
    cpu_ns = server.cpu_ns() - cpu_before
    return {
        metrics.RATE.key: run["requests"] * 1e9 / run["ns"],
        metrics.CPU.key: cpu_ns / run["requests"] / 1000,
        metrics.CORES.key: cpu_ns / run["ns"],
        metrics.SLOWEST_HEAVY.key: run["others_max_ns"] / 1e6,
        metrics.P50.key: run["p50_ns"] / 1000,
        metrics.P99.key: run["p99_ns"] / 1000,
        metrics.WORST_DELAY.key: (run["max_ns"] - run["min_ns"]) / 1e6,
    }
