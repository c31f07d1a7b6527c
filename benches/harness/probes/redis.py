"""A key-value server under redis-benchmark, checked afterwards by what it has stored."""

import itertools
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .. import counters, metrics, process
from ..model import Contestant, Round, RunError, Sample, Sampler
from .servers import Server, serve

KEYS = 1000
VALUE_SIZE = 16


@contextmanager
def _serve_redis(contestant: Contestant, workers: int) -> Iterator[Server]:
    """redis-server has its own flags and start line, and cannot pick a port."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [*contestant.command("kv"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    server_cpus, client_cpus = process.divide_cpus(workers)
    with process.start(command, cpus=server_cpus) as child:
        while "Ready to accept connections" not in child.read_line(timeout=10):
            pass
        yield Server(child.pid, port, client_cpus)


def _call(server: Server, tool: str, *arguments: str) -> list[str]:
    cpus = ",".join(map(str, server.client_cpus))
    command = ["taskset", "-c", cpus, tool, "-h", "127.0.0.1", "-p", str(server.port), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, encoding="latin-1", timeout=60)
    except subprocess.TimeoutExpired:
        raise RunError(f"{tool} did not finish") from None
    if done.returncode:
        raise RunError(f"{tool} failed: {done.stderr.strip()}")
    return done.stdout.splitlines()


@dataclass(frozen=True)
class Redis:
    command: str
    pipeline: int
    requests: int
    workers: int = 1
    turns: int = 6

    service = "kv"
    tools = ("redis-benchmark", "redis-cli", "taskset")

    @contextmanager
    def start(self, contestant: Contestant, this_round: Round) -> Iterator[Sampler]:
        with (
            _serve_redis(contestant, self.workers)
            if contestant.program(self.service) == "redis-server"
            else serve(contestant, self.service, self.workers)
        ) as server:
            # So many draws leave no key unset, and GET then always has a value to send.
            self._benchmark(server, "set", requests=32 * KEYS, pipeline=16)
            totals = itertools.count(self.requests, self.requests)
            yield lambda: self._sample(server, next(totals))

    def _sample(self, server: Server, requests_so_far: int) -> Sample:
        cpu_before = counters.cpu_ns(server.pid)
        rate = self._benchmark(server, self.command, self.requests, self.pipeline)
        cpu_ns = counters.cpu_ns(server.pid) - cpu_before
        self._verify(server, requests_so_far)
        return {
            metrics.RATE.key: rate,
            metrics.CPU.key: cpu_ns / self.requests / 1000,
            metrics.CORES.key: cpu_ns / 1e9 * rate / self.requests,
        }

    def _benchmark(self, server: Server, command: str, requests: int, pipeline: int) -> float:
        options = f"--csv -t {command} -n {requests} -P {pipeline} -r {KEYS} -d {VALUE_SIZE}"
        for line in _call(server, "redis-benchmark", *options.split()):
            if line.startswith(f'"{command.upper()}",'):
                return float(line.split(",")[1].strip('"'))
        raise RunError("redis-benchmark printed no rate")

    def _verify(self, server: Server, requests: int) -> None:
        def stored(prefix: str) -> list[str]:
            keys = (f"{prefix}:{number:012}" for number in range(KEYS))
            return _call(server, "redis-cli", "--raw", "MGET", *keys)

        if [len(value) for value in stored("key")] != [VALUE_SIZE] * KEYS:
            raise RunError("values that were set are missing or damaged")
        if self.command == "incr":
            total = sum(int(value) for value in stored("counter") if value.isdigit())
            if total != requests:
                raise RunError(f"the counters add up to {total}, not {requests}")
