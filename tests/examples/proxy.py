"""The proxy, in front of a listener of the test's own.

usage: python3 -m tests.examples.proxy PROGRAM
"""

import socket
import subprocess
import unittest

from tests.examples.running_server import PATIENCE, PROGRAM


class Proxy(unittest.TestCase):
    def start(self, *flags):
        self.listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.listener.settimeout(PATIENCE)
        upstream = f"127.0.0.1:{self.listener.getsockname()[1]}"
        command = [PROGRAM, "--port", "0", "--workers", "2", "--upstream", upstream, *flags]
        self.proxy = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.addCleanup(self.proxy.kill)
        assert self.proxy.stdout
        self.port = int(self.proxy.stdout.readline().split()[2].split(":")[1])

    def connect(self):
        return self.enterContext(socket.create_connection(("127.0.0.1", self.port), PATIENCE))

    def test_a_half_closed_connection_is_drained_after_a_signal(self):
        self.start()
        client = self.connect()
        server = self.enterContext(self.listener.accept()[0])
        client.sendall(b"question")
        client.shutdown(socket.SHUT_WR)
        self.assertEqual(server.recv(99, socket.MSG_WAITALL), b"question")
        self.proxy.terminate()
        server.sendall(b"answer")
        server.close()
        self.assertEqual(client.makefile("rb").read(), b"answer")
        self.assertEqual(self.proxy.wait(PATIENCE), 0)

    def test_the_grace_period_ends(self):
        self.start("--grace-ms", "10", "--idle-ms", "0")
        client = self.connect()
        self.enterContext(self.listener.accept()[0])
        self.proxy.terminate()
        self.assertRaises(ConnectionResetError, client.recv, 1)
        self.assertEqual(self.proxy.wait(PATIENCE), 0)

    def test_an_idle_connection_is_reset(self):
        self.start("--idle-ms", "10")
        self.assertRaises(ConnectionResetError, lambda: self.connect().recv(1))

    def test_a_refusing_upstream_resets_the_client(self):
        self.start()
        self.listener.shutdown(socket.SHUT_RD)
        self.assertRaises(ConnectionResetError, lambda: self.connect().recv(1))


if __name__ == "__main__":
    unittest.main()
