"""Starts a contestant's server, and the load generator against it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from .. import counters, process
from ..model import Contestant, RunError
from ..paths import BUILD
from . import nginx
from .identity import Identity, self_signed

LOADGEN = "peers/loadgen"


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    client_cpus: Sequence[int]
    children: Sequence[int] = ()
    """Its workers, if they are processes."""
    identity: Identity | None = None
    """What it shows, if it serves TLS."""

    @property
    def pids(self) -> list[int]:
        return [self.pid, *self.children]

    def cpu_ns(self) -> int:
        return sum(map(counters.cpu_ns, self.pids))

    def resident_bytes(self) -> int:
        return sum(map(counters.resident_bytes, self.pids))


def _flags(workers: int, identity: Identity | None) -> list[str]:
    flags = ["--host", "127.0.0.1", "--port", "0", "--workers", str(workers)]
    if identity:
        flags += ["--certificate", str(identity.certificate), "--key", str(identity.key)]
    return flags


def _read_port(child: process.Child) -> int:
    line = child.read_line(timeout=10)
    port = re.match(r"listening on 127\.0\.0\.1:(\d+) ", line)
    if not port:
        raise RunError(f"{child.name} started with {line!r}")
    return int(port[1])


@contextmanager
def serve(
    contestant: Contestant,
    service: str,
    workers: int,
    extra: Mapping[str, str] | None = None,
    share_cpus: bool = False,
    tls: bool = False,
) -> Iterator[Server]:
    command = contestant.command(service)
    environment = {**contestant.environment, **(extra or {})}
    server_cpus, client_cpus = process.divide_cpus(workers)
    if share_cpus:
        client_cpus = server_cpus
    with ExitStack() as stack:
        identity = stack.enter_context(self_signed()) if tls else None
        if command[0] == nginx.PROGRAM:
            flags, port = stack.enter_context(nginx.configure(service, workers, identity))
            child = stack.enter_context(process.start(command + flags, environment, server_cpus))
            children = nginx.read_workers(child, workers)
        else:
            flags = _flags(workers, identity)
            child = stack.enter_context(process.start(command + flags, environment, server_cpus))
            port, children = _read_port(child), []
        try:
            yield Server(child.pid, port, client_cpus, children, identity)
        except (RunError, OSError):
            child.check_running()  # A crash explains more than the client's complaint about it.
            raise


@dataclass(frozen=True)
class Client:
    child: process.Child

    def run(self, seconds: float, timeout: float = 60) -> dict[str, int]:
        """Loads the server, and returns once every request has had a correct reply."""
        self.child.write_line(f"{seconds:.3f}")
        required = ("requests", "ns", "min_ns", "p50_ns", "p99_ns", "max_ns", "others_max_ns")
        return self.child.read_fields(*required, timeout=timeout)


@contextmanager
def connect(server: Server, options: str) -> Iterator[Client]:
    """Yields once every connection is open and has had one reply."""
    command = [str(BUILD / LOADGEN), "--port", str(server.port), *options.split()]
    if server.identity:
        command += ["--tls", str(server.identity.certificate)]
    with process.start(command, cpus=server.client_cpus) as child:
        child.read_line()
        yield Client(child)
