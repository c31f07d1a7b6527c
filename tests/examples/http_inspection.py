"""What http_server shows of its runtime.

usage: python3 -m tests.examples.http_inspection PROGRAM
"""

import http.client
import re
import subprocess
import time
import unittest

from tests.examples.example import PATIENCE, ServerTest


class InspectionTest(ServerTest):
    def ask(self, path: str) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request("GET", path)
        return connection

    def get(self, path: str, content_type: str = "text/plain") -> str:
        reply = self.ask(path).getresponse()
        self.assertEqual(reply.status, 200)
        self.assertIn(content_type, reply.headers["Content-Type"])
        return reply.read().decode("utf-8")

    def stop(self) -> None:
        self.server.terminate()
        self.assertEqual(self.server.wait(PATIENCE), 0)

    def test_metrics_pass_promtool(self) -> None:
        text = self.get("/metrics", "version=0.0.4")
        self.assertIn("\nweft_workers 2\n", text)
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)

    def test_the_dump_shows_every_sleeping_request(self) -> None:
        for _ in range(200):
            self.ask("/sleep?ms=60000")
        deadline = time.monotonic() + PATIENCE
        while (text := self.get("/debug/tasks", "utf-8")).count("weft_sleep for 60.000 s") < 200:
            self.assertLess(time.monotonic(), deadline, text)
        self.assertRegex(
            text,
            r'"serve_connection": waiting for weft_sleep, .*\n(.*\n){3}'
            r"    wait_on_timer at .*\.c:\d+\n",
        )

    def test_it_ends_with_a_table_of_what_each_worker_did(self) -> None:
        for _ in range(10):
            self.get("/")
        self.stop()
        assert self.server.stdout
        table = self.server.stdout.read()
        self.assertRegex(table, r"^ +polls +tasks ")
        self.assertEqual(re.findall(r"^worker (\d+)(?: +\d+){6}$", table, re.M), ["0", "1"])
        # Beside the connections, one task serves and one awaits the signal.
        self.assertEqual(sum(int(row.split()[3]) for row in table.splitlines()[1:]), 12)

    def test_it_ends_well_if_nobody_reads_the_table(self) -> None:
        assert self.server.stdout
        self.server.stdout.close()
        self.stop()


if __name__ == "__main__":
    unittest.main()
