"""What a server holds, and what it does when it should do nothing."""

from ..metrics import ALLOCATIONS, DESCRIPTOR_GROWTH, MEMORY, MEMORY_GROWTH, STALLS, WAKE_UPS
from ..model import Case
from ..probes.footprint import Allocations, FalseStalls, Growth, IdleConnections, WakeUps
from ..targets import AtMost
from ..workload import Workload
from .contestants import LIBUV, PER_CORE, SERVERS, SMOL, TOKIO, WEFT, WEFT_EPOLL

# Go's allocator is its own, so no preloaded library can count its calls.
ON_MALLOC = [WEFT, TOKIO, SMOL, *PER_CORE, LIBUV]
EVERYONE = [WEFT, WEFT_EPOLL, *SERVERS]
RESIZING = Growth("http-extra", "--connections 64 --rate 10000 --aside 1000:0:/resize")

WORKLOADS = [
    Workload(
        "idle-memory",
        "User memory per idle connection",
        [MEMORY],
        [Case("10,000 connections", IdleConnections(10_000), EVERYONE)],
        further_targets=[AtMost("At most 1 KiB", MEMORY, 1024)],
        rounds=1,
    ),
    Workload(
        "idle-wake-ups",
        "Wake-ups of an idle server",
        [WAKE_UPS],
        [Case("2 workers", WakeUps(), EVERYONE)],
        further_targets=[AtMost("None", WAKE_UPS, 0)],
        rounds=1,
    ),
    Workload(
        "false-stalls",
        "Workers taken for stuck while the kernel has merely preempted them",
        [STALLS],
        [Case("2 workers that share CPUs with the client", FalseStalls(), [WEFT])],
        [AtMost("None", STALLS, 0)],
        rounds=5,
    ),
    Workload(
        "allocations",
        "Allocator calls in the steady state",
        [ALLOCATIONS],
        [
            Case(service, Allocations(service, f"--protocol {service}"), ON_MALLOC)
            for service in ("echo", "http")
        ],
        further_targets=[AtMost("None", ALLOCATIONS, 0)],
        rounds=1,
    ),
    Workload(
        "resize",
        "Adding and retiring workers under load, with no request lost",
        [MEMORY_GROWTH, DESCRIPTOR_GROWTH],
        [Case("1,000 resizes", RESIZING, [WEFT])],
        further_targets=[
            # Resident size moves by a few pages by itself; a leak of 256 bytes a resize shows.
            AtMost("No growth in memory, to within 250 KiB", MEMORY_GROWTH, 250),
            AtMost("No growth in descriptors", DESCRIPTOR_GROWTH, 0),
        ],
        rounds=1,
    ),
]
