"""What a server holds and does besides answering: memory, wake-ups and allocator calls."""

import sys
import tempfile
import time
from dataclasses import dataclass

from .. import counters, metrics
from ..model import Contestant, Effort, OneShot, RunError, Sample
from ..paths import BUILD
from .servers import LOADGEN, connect, serve

ALLOCATION_COUNTER = "peers/allocations.so"
SETTLE_SECONDS = 0.3


@dataclass(frozen=True)
class IdleConnections(OneShot):
    """Resident memory gained for each connection that has had one echo and gone quiet."""

    connections: int

    service = "echo"
    tools = (LOADGEN,)

    def measure(self, contestant: Contestant, effort: Effort) -> Sample:
        # Huge pages would charge the Rust peers for buffer space that they never touch.
        small_pages = {"MIMALLOC_ALLOW_THP": "0"}
        # The first connection pays for whatever the server sets up lazily.
        with (
            serve(contestant, self.service, 1, small_pages) as server,
            connect(server, "--protocol echo"),
        ):
            before = counters.resident_bytes(server.pid)
            with connect(server, f"--protocol echo --connections {self.connections}"):
                gained = counters.resident_bytes(server.pid) - before
        return {metrics.MEMORY.key: gained / self.connections}


@dataclass(frozen=True)
class WakeUps(OneShot):
    """How often a server's threads run while its connections are silent."""

    service = "echo"
    tools = (LOADGEN,)

    def measure(self, contestant: Contestant, effort: Effort) -> Sample:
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

    tools = (LOADGEN, ALLOCATION_COUNTER)

    def measure(self, contestant: Contestant, effort: Effort) -> Sample:
        with tempfile.NamedTemporaryFile(buffering=0) as counter:

            def calls() -> int:
                counter.seek(0)
                return int.from_bytes(counter.read(8), sys.byteorder)

            counter.write(bytes(8))
            extra = {"LD_PRELOAD": str(BUILD / ALLOCATION_COUNTER)}
            extra["BENCH_ALLOCATIONS"] = counter.name
            with (
                serve(contestant, self.service, 2, extra) as server,
                connect(server, f"--protocol {self.service} --connections 256") as client,
            ):
                client.run(SETTLE_SECONDS)
                if not (before := calls()):
                    raise RunError("no call was counted at start-up, so a zero would mean nothing")
                requests = client.run(0.3 * effort.time_scale)["requests"]
                return {metrics.ALLOCATIONS.key: (calls() - before) / requests}


@dataclass(frozen=True)
class Growth(OneShot):
    """Memory and descriptors gained when the same load is run a second time."""

    service: str
    options: str

    tools = (LOADGEN,)

    def measure(self, contestant: Contestant, effort: Effort) -> Sample:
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
