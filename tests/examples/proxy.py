"""The proxy, in front of a listener of the test's own.

usage: python3 -m tests.examples.proxy PROGRAM
"""

import socket
import unittest

from tests.examples.example import PATIENCE, ServerTest


class Proxy(ServerTest):
    def setUp(self):
        self.listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.listener.settimeout(PATIENCE)

    def start(self, *flags):
        super().start("--upstream", f"127.0.0.1:{self.listener.getsockname()[1]}", *flags)

    def test_a_half_closed_connection_is_drained_after_a_signal(self):
        self.start()
        client = self.connect()
        server = self.enterContext(self.listener.accept()[0])
        client.sendall(b"question")
        client.shutdown(socket.SHUT_WR)
        self.assertEqual(server.recv(99, socket.MSG_WAITALL), b"question")
        self.server.terminate()
        server.sendall(b"answer")
        server.close()
        self.assertEqual(client.makefile("rb").read(), b"answer")
        self.assertEqual(self.server.wait(PATIENCE), 0)

    def test_the_grace_period_ends(self):
        self.start("--grace-ms", "10", "--idle-ms", "0")
        client = self.connect()
        self.enterContext(self.listener.accept()[0])
        self.server.terminate()
        self.assertRaises(ConnectionResetError, client.recv, 1)
        self.assertEqual(self.server.wait(PATIENCE), 0)

    def test_an_idle_connection_is_reset(self):
        self.start("--idle-ms", "10")
        self.assertRaises(ConnectionResetError, lambda: self.connect().recv(1))

    def test_a_refusing_upstream_resets_the_client(self):
        self.expected_errors = r"\Aproxy: cannot reach the upstream: Connection refused\n\Z"
        self.start()
        self.listener.shutdown(socket.SHUT_RD)
        self.assertRaises(ConnectionResetError, lambda: self.connect().recv(1))


if __name__ == "__main__":
    unittest.main()
