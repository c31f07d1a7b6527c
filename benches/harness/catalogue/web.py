"""weft-http beside other whole HTTP servers, on a request whose handler does no work."""

from ..metrics import (
    ALLOCATIONS,
    CORES,
    CPU,
    LOCKED_INSTRUCTIONS,
    MEMORY,
    RATE,
    STEPPED_CALLS,
    SYSTEM_CALLS,
    UNCOUNTED_CPU,
    USER_INSTRUCTIONS,
)
from ..model import Case
from ..probes.footprint import Allocations, IdleConnections
from ..probes.load import Load
from ..probes.stepped import Stepped
from ..targets import AtMost, Beats
from ..workload import Workload
from .contestants import BARE, GO_NET_HTTP, HYPER, HYPER_PER_THREAD, NGINX, WEFT

RIVALS = [HYPER, HYPER_PER_THREAD, GO_NET_HTTP, NGINX]
HTTP1 = "--protocol http --demand-headers"
HTTP2 = "--protocol h2 --demand-headers"


def _cases(version: str, service: str, options: str) -> list[Case]:
    return [
        Case(label, Load(service, options, seconds=0.06, tls=tls), [WEFT, *RIVALS])
        for label, tls in ((version, False), (f"{version} with TLS", True))
    ]


WORKLOADS = [
    Workload(
        "web",
        "Whole HTTP servers, with a 14-byte body, 256 requests in flight and one worker",
        [CPU, RATE, CORES, SYSTEM_CALLS],
        [
            *_cases("HTTP/1.1", "web", f"{HTTP1} --connections 256"),
            *_cases("HTTP/2", "web-h2", f"{HTTP2} --connections 16 --streams 256"),
        ],
        [Beats("CPU per request below hyper, Go and nginx", CPU, 1, RIVALS)],
        rounds=3,
    ),
    Workload(
        "web-instructions",
        "Instructions for a small HTTP/1.1 request, on one worker",
        [USER_INSTRUCTIONS, LOCKED_INSTRUCTIONS, STEPPED_CALLS, UNCOUNTED_CPU],
        [
            Case(
                "64 connections in waves",
                # The bare loop sends no Date, so headers are not demanded.
                Stepped("web", "--protocol http --connections 64", waves=1),
                [WEFT, HYPER, BARE],
            )
        ],
        [AtMost("At most 2,500 user instructions", USER_INSTRUCTIONS, 2500)],
        rounds=1,
    ),
    Workload(
        "web-memory",
        "User memory per idle HTTP/1.1 connection in the clear, after one request",
        [MEMORY],
        [
            Case(
                "10,000 connections",
                IdleConnections(10_000, "web", HTTP1),
                [WEFT, HYPER, GO_NET_HTTP, NGINX],
            )
        ],
        [AtMost("At most 1 KiB", MEMORY, 1024)],
        rounds=1,
    ),
    Workload(
        "web-allocations",
        "Allocator calls for an HTTP/1.1 request in the steady state",
        [ALLOCATIONS],
        [Case("256 connections", Allocations("web", HTTP1), [WEFT, HYPER, NGINX])],
        [AtMost("None", ALLOCATIONS, 0)],
        rounds=1,
    ),
]
