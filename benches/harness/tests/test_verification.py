"""A contestant that cheats or stalls is caught."""

import socket
import ssl
import threading
import time
import unittest
from collections.abc import Callable
from contextlib import suppress

from ..model import Contestant, Round, RunError
from ..probes.identity import Identity, self_signed
from ..probes.servers import Server, connect
from ..probes.tasks import Task

HELLO = b"HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\nHello, world!\n"


def load(
    options: str,
    reply: Callable[[bytes], bytes],
    secure: Callable[[socket.socket], socket.socket] = lambda connection: connection,
    identity: Identity | None = None,
) -> dict[str, int]:
    """Runs the load generator against a one-connection server that answers with `reply`."""

    def serve() -> None:
        # The load generator closes with a reset, and may refuse the handshake.
        with suppress(ConnectionError, ssl.SSLError), secure(listener.accept()[0]) as connection:
            while request := connection.recv(65536):
                connection.sendall(reply(request))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        server = Server(0, listener.getsockname()[1], [], identity=identity)
        with connect(server, options) as client:
            return client.run(0.3)


class VerificationTests(unittest.TestCase):
    def test_a_wrong_answer_fails(self) -> None:
        liar = Contestant("liar", {"tasks": "printf answer=44\\040ns=1\\040cpu_ns=1\\n%.0s"})
        with self.assertRaisesRegex(RunError, "answered 44, not 45"):
            Task("spawn", 10).measure(liar, Round())

    def test_a_damaged_echo_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "differs"):
            load("--protocol echo", lambda request: request[::-1])

    def test_a_wrong_body_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "wrong body"):
            load("", lambda _: HELLO.replace(b"world", b"there"))

    def test_an_error_status_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "status 500"):
            load("", lambda _: HELLO.replace(b"200", b"500"))

    def test_a_missing_header_fails_where_headers_are_demanded(self) -> None:
        def with_headers(lines: bytes) -> Callable[[bytes], bytes]:
            return lambda _: HELLO.replace(b"OK\r\n", b"OK\r\n" + lines)

        with self.assertRaisesRegex(RunError, "no Date"):
            load("--demand-headers", with_headers(b"Content-Type: a\r\nDated: b\r\n"))
        with self.assertRaisesRegex(RunError, "no Content-Type"):
            load("--demand-headers", with_headers(b"Date: b\r\n"))
        both = with_headers(b"content-type: a\r\nDATE: b\r\n")
        self.assertGreater(load("--demand-headers", both)["requests"], 0)

    def test_skipping_the_work_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "too soon"):
            load("--route 1:1000000:/sleep?ms=1000", lambda _: HELLO)

    def test_an_open_loop_charges_a_stall_to_every_request_it_held_back(self) -> None:
        pauses = [0.25, 0]  # Taken from the end: the greeting is prompt, and the next is not.

        def reply(_: bytes) -> bytes:
            time.sleep(pauses.pop() if pauses else 0)
            return HELLO

        self.assertGreater(load("--rate 1000", reply)["p50_ns"], 50_000_000)


class TlsTests(unittest.TestCase):
    def setUp(self) -> None:
        self.identity = self.enterContext(self_signed())
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(self.identity.certificate, self.identity.key)
        self.context.set_alpn_protocols(["http/1.1"])
        self.ciphers: list[tuple[str, str, int] | None] = []

    def secure(self, connection: socket.socket) -> socket.socket:
        secured = self.context.wrap_socket(connection, server_side=True)
        self.ciphers.append(secured.cipher())
        return secured

    def load(self, options: str = "", reply: bytes = HELLO) -> dict[str, int]:
        return load(options, lambda _: reply, self.secure, self.identity)

    def test_a_server_that_prefers_another_cipher_gets_the_common_one(self) -> None:
        self.assertGreater(self.load()["requests"], 0)
        self.assertEqual(self.ciphers, [("TLS_AES_128_GCM_SHA256", "TLSv1.3", 128)])

    def test_a_reply_may_span_records_and_reads(self) -> None:
        reply = b"HTTP/1.1 200 OK\r\nContent-Length: 200000\r\n\r\n" + b"x" * 200_000
        replies = iter([HELLO])  # The first request on a connection is for "/".
        options = "--route 1:0:/bytes?n=200000"
        run = load(options, lambda _: next(replies, reply), self.secure, self.identity)
        self.assertGreater(run["requests"], 0)

    def test_a_wrong_body_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "wrong body"):
            self.load(reply=HELLO.replace(b"world", b"there"))

    def test_an_older_version_fails(self) -> None:
        self.context.maximum_version = ssl.TLSVersion.TLSv1_2
        with self.assertRaisesRegex(RunError, "TLS handshake"):
            self.load()

    def test_another_application_protocol_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "did not agree to h2"):
            self.load("--protocol h2")
