"""h2_server against curl, h2load and clients that misbehave.

usage: python3 -m tests.examples.h2_server PROGRAM
"""

import struct
import subprocess
import unittest

from tests.examples.example import PATIENCE, ServerTest, reset

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
HEADERS, RST_STREAM, SETTINGS = 1, 3, 4
WHOLE_REQUEST = 5


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def request(stream, path):
    block = b"\x82\x86\x01\x01x\x04" + bytes([len(path)]) + path
    return frame(HEADERS, WHOLE_REQUEST, stream, block)


class H2Test(ServerTest):
    def run_client(self, *command):
        return subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE, check=True
        ).stdout

    def curl(self, path, *options):
        url = f"http://127.0.0.1:{self.port}{path}"
        flags = ["-s", "--noproxy", "*", "--http2-prior-knowledge", "-w", "%{http_code}"]
        return self.run_client("curl", *flags, *options, url)

    def test_each_route_answers_curl(self):
        for path in ["/", "/read_order", "/create_order", "/cpu?us=100"]:
            self.assertEqual(self.curl(path), "Hello, world!\n200")
        self.assertEqual(self.curl("/" + "x" * 100), "404")
        self.assertEqual(self.curl("/cpu?us=-1"), "400")
        self.assertEqual(self.curl("/", "-X", "DELETE"), "405")

    def test_h2load_gets_every_reply_with_many_streams(self):
        urls = [f"http://127.0.0.1:{self.port}{path}" for path in ["/", "/create_order"]]
        report = self.run_client("h2load", "-n", "4000", "-c", "4", "-m", "512", *urls)
        self.assertIn("4000 succeeded, 0 failed", report)
        self.assertIn("4000 2xx", report)

    def test_a_bad_client_costs_only_its_own_connection(self):
        garbage = self.connect()
        garbage.sendall(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
        while garbage.recv(4096):
            pass

        quitter = self.connect()
        streams = range(1, 400, 2)
        quitter.sendall(
            PREFACE
            + frame(SETTINGS, 0, 0)
            + b"".join(request(stream, b"/create_order") for stream in streams)
            + b"".join(frame(RST_STREAM, 0, stream, bytes(4)) for stream in streams[::2])
        )
        self.assertTrue(quitter.recv(9))
        reset(quitter)
        self.assertEqual(self.curl("/create_order"), "Hello, world!\n200")


if __name__ == "__main__":
    unittest.main()
