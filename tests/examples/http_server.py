"""http_server, through curl and through sockets of our own.

usage: python3 -m tests.examples.http_server PROGRAM
"""

import http.client
import select
import shutil
import subprocess
import time
import unittest

from tests.examples.example import PATIENCE, ServerTest, reset

HELLO = (200, b"Hello, world!\n")


def get(target, headers=""):
    return f"GET {target} HTTP/1.1\r\nHost: test\r\n{headers}\r\n".encode()


def read_reply(replies, *, has_body=True):
    status = int(replies.readline().split()[1])
    length = int(http.client.parse_headers(replies)["Content-Length"])
    return status, replies.read(length if has_body else 0)


class HttpServer(ServerTest):
    def send(self, data):
        connection = self.connect()
        connection.sendall(data)
        replies = connection.makefile("rb")
        self.addCleanup(replies.close)
        return connection, replies

    @unittest.skipUnless(shutil.which("curl"), "curl is missing")
    def test_curl_reuses_its_connection(self):
        url = f"http://127.0.0.1:{self.port}"
        shown = subprocess.check_output(
            ["curl", "-sSf", "--noproxy", "*", "-w", "%{num_connects}\n", url, url + "/count"],
            timeout=PATIENCE,
        )
        self.assertEqual(shown, b"Hello, world!\n1\n1\n0\n")

    def test_pipelined_replies_keep_their_order(self):
        targets = ["/count", "/sleep?ms=1", "/cpu?x=1&us=10", "/block?ms=1"] + ["/"] * 300
        _, replies = self.send(b"".join(get(target) for target in targets * 3))
        for count in range(1, 4):
            self.assertEqual(read_reply(replies), (200, b"%d\n" % count))
            for _ in range(3):
                self.assertEqual(read_reply(replies)[0], 200)
            for _ in range(300):
                self.assertEqual(read_reply(replies), HELLO)

    def test_each_count_is_given_once(self):
        clients = [self.send(get("/count") * 20) for _ in range(10)]
        counts = [int(read_reply(replies)[1]) for _, replies in clients for _ in range(20)]
        self.assertEqual(sorted(counts), list(range(1, 201)))

    def test_a_request_may_come_a_byte_at_a_time(self):
        connection, replies = self.send(b"")
        for byte in get("/?q=1"):
            connection.sendall(bytes([byte]))
            time.sleep(0.001)
        self.assertEqual(read_reply(replies), HELLO)

    def test_waits_are_not_cut_short(self):
        for target in ("/sleep?ms=30", "/block?ms=30", "/cpu?us=30000"):
            began = time.monotonic()
            self.assertEqual(read_reply(self.send(get(target))[1])[0], 200)
            self.assertGreaterEqual(time.monotonic() - began, 0.03)

    def test_long_waits_hold_up_neither_other_clients_nor_shutdown(self):
        waiting = [self.send(get("/") + get(f"/{route}?ms=60000")) for route in ("sleep", "block")]
        for _, replies in waiting:
            self.assertEqual(read_reply(replies), HELLO)
        self.assertEqual(read_reply(self.send(get("/"))[1]), HELLO)
        self.assertEqual(select.select([connection for connection, _ in waiting], [], [], 0)[0], [])

    def test_a_signal_lets_a_request_end_but_not_for_long(self):
        short, long = (self.send(get("/") + get(f"/sleep?ms={ms}"))[1] for ms in (100, 20000))
        for replies in (short, long):
            self.assertEqual(read_reply(replies), HELLO)
        self.server.terminate()
        self.assertEqual(read_reply(short)[0], 200)
        self.assertEqual(long.read(), b"")

    def test_a_request_that_cannot_be_served_keeps_the_connection(self):
        connection, replies = self.send(b"HEAD / HTTP/1.1\r\nHost: test\r\n\r\n")
        self.assertEqual(read_reply(replies, has_body=False)[0], 200)
        for request, status in (
            (get("/" + "x" * 4094), 404),
            (get("/sleep"), 400),
            (get("/sleep?ms="), 400),
            (get("/sleep?ms=-1"), 400),
            (get("/cpu?us=99999999999999999999"), 400),
            (b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 100000\r\n\r\n" + bytes(100000), 405),
            (get("/", "Connection: Upgrade\r\nUpgrade: h2c\r\n"), 200),
            (get("/"), 200),
        ):
            connection.sendall(request)
            self.assertEqual(read_reply(replies)[0], status, request[:40])

    def test_a_bad_or_last_request_is_answered_before_the_close(self):
        for request, status in (
            (b"nonsense\r\n\r\n", 400),
            (get("/", "Content-Length: x\r\n"), 400),
            (get("/", f"Filler: {'x' * 1_000_000}\r\n"), 431),
            (get("/", "Filler: x\r\n" * 2000), 431),
            (get("/" + "x" * 4095), 414),
            (get("/", "Connection: close\r\n") + get("/"), 200),
            (b"GET / HTTP/1.0\r\n\r\n", 200),
        ):
            _, replies = self.send(get("/") + request)
            self.assertEqual(read_reply(replies), HELLO)
            self.assertEqual(read_reply(replies)[0], status, request[:40])
            self.assertEqual(replies.read(), b"")

    def test_clients_that_vanish_cost_only_themselves(self):
        for request in (b"", b"GET / HT", get("/sleep?ms=1"), get("/") * 100):
            connection = self.connect()
            connection.sendall(request)
            reset(connection)
        self.assertEqual(read_reply(self.send(get("/"))[1]), HELLO)


if __name__ == "__main__":
    unittest.main()
