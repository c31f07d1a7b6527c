"""A server under load: its rate, latency, CPU time and system calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .. import counters, metrics
from ..model import Contestant, Effort, Sample, Sampler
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

    tools = (LOADGEN,)

    @contextmanager
    def start(self, contestant: Contestant, effort: Effort) -> Iterator[Sampler]:
        seconds = self.seconds * effort.time_scale
        with (
            serve(contestant, self.service, self.workers) as server,
            connect(server, self.options) as client,
        ):
            client.run(self.warm_up_seconds * effort.time_scale)
            extras: Sample = {}
            # Tracing slows each call, so it gets a pass of its own.
            if effort.count_system_calls:
                calls = counters.system_calls_per_request(
                    server.pid, lambda: client.run(seconds)["requests"]
                )
                extras = {} if calls is None else {metrics.SYSTEM_CALLS.key: calls}
            yield lambda: _sample(server, client, seconds) | extras


def _sample(server: Server, client: Client, seconds: float) -> Sample:
    client.run(min(seconds / 4, 0.03))  # The others have had the caches.
    cpu_before = counters.cpu_ns(server.pid)
    run = client.run(seconds)
    cpu_ns = counters.cpu_ns(server.pid) - cpu_before
    return {
        metrics.RATE.key: run["requests"] * 1e9 / run["ns"],
        metrics.CPU.key: cpu_ns / run["requests"] / 1000,
        metrics.P50.key: run["p50_ns"] / 1000,
        metrics.P99.key: run["p99_ns"] / 1000,
        metrics.WORST_DELAY.key: (run["max_ns"] - run["min_ns"]) / 1e6,
    }
