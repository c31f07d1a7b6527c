"""fetch, against a web server of the test's own.

usage: python3 -m tests.examples.fetch PROGRAM
"""

import os
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.examples.example import PATIENCE, run

SIZES = (0, 10, 3_000_000)
everyone = threading.Barrier(len(SIZES) + 1, timeout=PATIENCE)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        everyone.wait()
        if self.path != "/hang-up":
            self.send_response(200)
            self.end_headers()
            self.wfile.write(bytes(int(self.path[1:])))


class Fetch(unittest.TestCase):
    def test_transfers_overlap_and_fail_apart(self):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        base = f"http://127.0.0.1:{server.server_port}"
        direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        result = run(*(f"{base}/{path}" for path in (*SIZES, "hang-up")), env=direct)
        self.assertCountEqual(result.stdout.splitlines(), [f"200 {n} {base}/{n}" for n in SIZES])
        self.assertRegex(result.stderr, r"\Afetch: \S+/hang-up: .*\n\Z")
        self.assertEqual(result.returncode, 1)


if __name__ == "__main__":
    unittest.main()
