"""Who competes, and the program that each runs for each service."""

from ..model import Contestant


def _peer(name: str, tasks: str, server: str, **environment: str) -> Contestant:
    services = {"echo": "echo", "http": "http", "http-extra": "http", "h2": "h2", "web": "http"}
    programs = {service: f"peers/{server} {mode}" for service, mode in services.items()}
    return Contestant(name, {"tasks": f"peers/{tasks}", **programs}, environment)


def _weft(name: str, **environment: str) -> Contestant:
    programs = {
        "tasks": "benches/weft_tasks",
        "echo": "examples/echo_server",
        "http": "examples/http_server",
        "http-extra": "benches/weft_server http",
        "h2": "examples/h2_server",
        "web": "benches/weft_server_jemalloc",
        "web-h2": "benches/weft_server_jemalloc",
        "kv": "examples/kv_server",
        "exchange": "benches/simulation/weft_exchange",
        "replay": "benches/simulation/weft_replay",
    }
    return Contestant(name, programs, environment)


def _web(name: str, http1: str, http2: str) -> Contestant:
    return Contestant(name, {"web": http1, "web-h2": http2})


WEFT = _weft("weft")
WEFT_EPOLL = _weft("weft-epoll", WEFT_BACKEND="epoll")
WEFT_NO_RESCUE = _weft("weft-no-rescue", WEFT_RESCUE="0")
WEFT_POLICIES = [
    WEFT,
    _weft("weft-stealing", WEFT_POLICY="stealing"),
    _weft("weft-placement", WEFT_POLICY="placement"),
    _weft("weft-thread-per-core", WEFT_POLICY="thread-per-core"),
]

TOKIO = _peer("tokio", "tokio-peer", "tokio-peer")
TOKIO_PER_THREAD = _peer("tokio-per-thread", "tokio-peer", "tokio-peer", PEER_MODE="per-thread")
TOKIO_PREAD = Contestant("tokio-pread", {"tasks": "peers/tokio-peer"}, {"PEER_MODE": "pread"})
TOKIO_OWN_TIMER = _peer("tokio-own-timer", "tokio-peer", "tokio-peer", PEER_MODE="own-timer")
TOKIO_OWN_MUTEX = _peer("tokio-own-mutex", "tokio-peer", "tokio-peer", PEER_MODE="own-mutex")
SMOL = _peer("smol", "smol-peer", "smol-peer")
GLOMMIO = _peer("glommio", "glommio-peer", "glommio-peer")
MONOIO = _peer("monoio", "monoio-peer", "monoio-peer")
COMPIO = _peer("compio", "compio-peer", "compio-peer")
GO = _peer("go", "go-peer", "go-peer")
LIBUV = _peer("libuv", "libuv_tasks", "libuv_server")
BARE = _peer("bare-io_uring", "uring_tasks", "uring_server")
RAYON = Contestant("rayon", {"tasks": "peers/rayon-peer"})
TBB = Contestant("onetbb", {"tasks": "peers/tbb_tasks"})
TURMOIL = Contestant("turmoil", {"exchange": "peers/turmoil-peer"})
REDIS = Contestant("redis", {"kv": "redis-server"})
HYPER = _web("hyper", "peers/hyper-peer http", "peers/hyper-peer h2")
HYPER_PER_THREAD = Contestant("hyper-per-thread", HYPER.programs, {"PEER_MODE": "per-thread"})
GO_NET_HTTP = _web("go-net-http", "peers/go-peer net-http", "peers/go-peer net-http")
NGINX = _web("nginx", "nginx", "nginx")

STEALING = [TOKIO, SMOL, GO]
PER_CORE = [TOKIO_PER_THREAD, GLOMMIO, MONOIO, COMPIO]
FORK_JOIN = [RAYON, TBB]
SERVERS = [*STEALING, *PER_CORE, LIBUV]
