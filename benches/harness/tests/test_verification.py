"""A contestant that cheats or stalls is caught."""

import socket
import threading
import time
import unittest
from collections.abc import Callable

from ..model import Contestant, Effort, RunError
from ..probes.servers import Server, connect
from ..probes.tasks import Task

HELLO = b"HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\nHello, world!\n"


def load(options: str, reply: Callable[[bytes], bytes]) -> dict[str, int]:
    """Runs the load generator against a one-connection server that answers with `reply`."""

    def serve() -> None:
        with listener.accept()[0] as connection:
            try:
                while request := connection.recv(65536):
                    connection.sendall(reply(request))
            except ConnectionError:
                pass  # The load generator closes with a reset.

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with connect(Server(0, listener.getsockname()[1], []), options) as client:
            return client.run(0.3)


class VerificationTests(unittest.TestCase):
    def test_a_wrong_answer_fails(self) -> None:
        liar = Contestant("liar", {"tasks": "printf answer=44\\040ns=1\\n%.0s"})
        with self.assertRaisesRegex(RunError, "answered 44, not 45"):
            Task("spawn", 10).measure(liar, Effort())

    def test_a_damaged_echo_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "differs"):
            load("--protocol echo", lambda request: request[::-1])

    def test_a_wrong_body_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "wrong body"):
            load("", lambda _: HELLO.replace(b"world", b"there"))

    def test_an_error_status_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "status 500"):
            load("", lambda _: HELLO.replace(b"200", b"500"))

    def test_skipping_the_work_fails(self) -> None:
        with self.assertRaisesRegex(RunError, "too soon"):
            load("--route 1:1000000:/sleep?ms=1000", lambda _: HELLO)

    def test_an_open_loop_charges_a_stall_to_every_request_it_held_back(self) -> None:
        pauses = [0.25, 0]  # Taken from the end: the greeting is prompt, and the next is not.

        def reply(_: bytes) -> bytes:
            time.sleep(pauses.pop() if pauses else 0)
            return HELLO

        self.assertGreater(load("--rate 1000", reply)["p50_ns"], 50_000_000)
