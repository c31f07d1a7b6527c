"""nginx takes a file in place of flags, cannot pick a port, and has processes for workers."""

import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template

from .. import process
from .identity import Identity

PROGRAM = "nginx"

# Every path is named, since the built-in ones lie outside the prefix. nginx touches all its
# `worker_connections` at the start, so `web-memory` does not see their part of a connection.
CONFIGURATION = Template(r"""
daemon off;
pid nginx.pid;
error_log /dev/stdout notice;
worker_processes $workers;

events {
    worker_connections 16384;
}

http {
    client_body_temp_path temporary;
    fastcgi_temp_path temporary;
    proxy_temp_path temporary;
    scgi_temp_path temporary;
    uwsgi_temp_path temporary;

    access_log off;
    error_log stderr crit;
    server_tokens off;
    keepalive_requests 1000000000;
    default_type text/plain;

    server {
        listen 127.0.0.1:$port reuseport backlog=4096 $protocols;
        $tls
        location = / {
            return 200 "Hello, world!\n";
        }
    }
}
""")
TLS = Template('ssl_protocols TLSv1.3; ssl_certificate "$certificate"; ssl_certificate_key "$key";')


@contextmanager
def configure(
    service: str, workers: int, identity: Identity | None
) -> Iterator[tuple[list[str], int]]:
    """Yields the flags that run nginx from a temporary prefix, and the port that it will have."""
    with tempfile.TemporaryDirectory() as prefix, socket.socket() as reservation:
        # This holds the port for nginx. It never listens, so it is given no connection.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        text = CONFIGURATION.substitute(
            workers=workers,
            port=port,
            protocols=("ssl " if identity else "") + ("http2" if service == "web-h2" else ""),
            tls=TLS.substitute(vars(identity)) if identity else "",
        )
        Path(prefix, "nginx.conf").write_text(text, encoding="utf-8")
        yield ["-p", prefix, "-c", "nginx.conf", "-e", "stderr"], port


def read_workers(master: process.Child, count: int) -> list[int]:
    """Waits until the log has named every worker. The listeners are open by then."""
    workers: list[int] = []
    while len(workers) < count:
        if started := re.search(r"start worker process (\d+)", master.read_line(timeout=10)):
            workers.append(int(started[1]))
    return workers
