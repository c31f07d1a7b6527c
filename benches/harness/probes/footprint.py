"""What a server holds and does besides answering: memory, wake-ups, allocations and stalls."""

import http.client
import re
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass

from .. import counters, metrics
from ..model import Contestant, OneShot, Round, RunError, Sample
from ..paths import BUILD
from .servers import LOADGEN, Server, connect, serve

ALLOCATION_COUNTER = "peers/allocations.so"
SETTLE_SECONDS = 0.3


@dataclass(frozen=True)
class IdleConnections(OneShot):
    """Resident memory gained for each connection that has had one reply and gone quiet."""

    connections: int
    service: str = "echo"
    options: str = "--protocol echo"
    """For the load generator."""

    tools = (LOADGEN,)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        # Huge pages would charge the Rust peers for buffer space that they never touch.
        small_pages = {"MIMALLOC_ALLOW_THP": "0"}
        # The first connection pays for whatever the server sets up lazily.
        with (
            serve(contestant, self.service, 1, small_pages) as server,
            connect(server, self.options),
        ):
            before = server.resident_bytes()
            with connect(server, f"{self.options} --connections {self.connections}"):
                gained = server.resident_bytes() - before
        return {metrics.MEMORY.key: gained / self.connections}


@dataclass(frozen=True)
class WakeUps(OneShot):
    """How often a server's threads run while its connections are silent."""

    service = "echo"
    tools = (LOADGEN,)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        with (
            serve(contestant, self.service, 2) as server,
            connect(server, "--protocol echo --connections 16") as client,
        ):
            client.run(0.05)
            time.sleep(SETTLE_SECONDS)
            before = counters.context_switches(server.pid)
            time.sleep(1)
            after = counters.context_switches(server.pid)
            client.run(0.01)  # A dead server does not wake up either.
        return {metrics.WAKE_UPS.key: sum(n - before.get(tid, 0) for tid, n in after.items())}


@dataclass(frozen=True)
class Allocations(OneShot):
    """Allocator calls for each request, once the server has warmed up."""

    service: str
    options: str
    """For the load generator."""

    tools = (LOADGEN, ALLOCATION_COUNTER)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        with tempfile.NamedTemporaryFile(buffering=0) as counter:

            def calls() -> int:
                counter.seek(0)
                return int.from_bytes(counter.read(8), sys.byteorder)

            counter.write(bytes(8))
            extra = {"LD_PRELOAD": str(BUILD / ALLOCATION_COUNTER)}
            extra["BENCH_ALLOCATIONS"] = counter.name
            with (
                serve(contestant, self.service, 2, extra) as server,
                connect(server, f"{self.options} --connections 256") as client,
            ):
                client.run(SETTLE_SECONDS)
                if not (before := calls()):
                    raise RunError("no call was counted at start-up, so a zero would mean nothing")
                requests = client.run(0.3)["requests"]
                return {metrics.ALLOCATIONS.key: (calls() - before) / requests}


@dataclass(frozen=True)
class Growth(OneShot):
    """Memory and descriptors gained when the same load is run a second time."""

    service: str
    options: str

    tools = (LOADGEN,)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        with serve(contestant, self.service, 2) as server, connect(server, self.options) as client:

            def held_after_load() -> tuple[int, int]:
                client.run(0.2)
                time.sleep(SETTLE_SECONDS)
                return counters.resident_bytes(server.pid), counters.descriptors(server.pid)

            first, second = held_after_load(), held_after_load()
        return {
            metrics.MEMORY_GROWTH.key: max(0, second[0] - first[0]) / 1024,
            metrics.DESCRIPTOR_GROWTH.key: max(0, second[1] - first[1]),
        }


@dataclass(frozen=True)
class FalseStalls(OneShot):
    """How often weft takes a worker for stuck, when no poll is long but the client preempts it."""

    service = "http"
    tools = (LOADGEN,)

    def measure(self, contestant: Contestant, this_round: Round) -> Sample:
        with (
            serve(contestant, self.service, 2, share_cpus=True) as server,
            connect(server, "--connections 1000") as client,
        ):
            client.run(SETTLE_SECONDS)
            before = _stalls(server)
            seconds = client.run(1)["ns"] / 1e9
            return {metrics.STALLS.key: (_stalls(server) - before) / seconds}


def _stalls(server: Server) -> int:
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=10)) as connection:
        connection.request("GET", "/metrics")
        page = connection.getresponse().read().decode()
    counts = re.findall(r"^weft_worker_stalls_total\S* (\d+)$", page, re.MULTILINE)
    if not counts:
        raise RunError("/metrics has no count of stalls")
    return sum(map(int, counts))
