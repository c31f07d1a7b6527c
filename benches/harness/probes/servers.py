"""Starts a contestant's server, and the load generator against it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from .. import process
from ..model import Contestant, RunError
from ..paths import BUILD

LOADGEN = "peers/loadgen"


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    client_cpus: Sequence[int]


@contextmanager
def serve(
    contestant: Contestant, service: str, workers: int, extra: Mapping[str, str] | None = None
) -> Iterator[Server]:
    command = contestant.command(service)
    command += ["--host", "127.0.0.1", "--port", "0", "--workers", str(workers)]
    server_cpus, client_cpus = process.divide_cpus(workers)
    with process.start(command, {**contestant.environment, **(extra or {})}, server_cpus) as child:
        line = child.read_line(timeout=10)
        port = re.match(r"listening on 127\.0\.0\.1:(\d+) ", line)
        if not port:
            raise RunError(f"{child.name} started with {line!r}")
        try:
            yield Server(child.pid, int(port[1]), client_cpus)
        except (RunError, OSError):
            child.check_running()  # A crash explains more than the client's complaint about it.
            raise


@dataclass(frozen=True)
class Client:
    child: process.Child

    def run(self, seconds: float) -> dict[str, int]:
        """Loads the server, and returns once every request has had a correct reply."""
        self.child.write_line(f"{seconds:.3f}")
        return self.child.read_fields("requests", "ns", "min_ns", "p50_ns", "p99_ns", "max_ns")


@contextmanager
def connect(server: Server, options: str) -> Iterator[Client]:
    """Yields once every connection is open and has had one reply."""
    command = [str(BUILD / LOADGEN), "--port", str(server.port), *options.split()]
    with process.start(command, cpus=server.client_cpus) as child:
        child.read_line()
        yield Client(child)
