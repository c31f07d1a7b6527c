"""An example server is restarted again and again under load, and no request is lost."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

from tests.examples.example import PATIENCE, PROGRAM

# A sanitizer makes each start several times as slow.
RESTARTS = 50 if os.environ.get("WEFT_TEST_SANITIZER", "none") == "none" else 8
CLIENTS = 3
PR_SET_CHILD_SUBREAPER = 36

# ThreadSanitizer would otherwise sleep for a second in each exit.
os.environ["TSAN_OPTIONS"] = os.environ.get("TSAN_OPTIONS", "") + " atexit_sleep_ms=0"


def connect(address):
    connection = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
    connection.settimeout(PATIENCE)
    connection.connect(address)
    return connection


def finish(connection, text):
    """Sends the rest of a request, and gives all of the reply."""
    with connection, connection.makefile("rb") as reply:
        connection.sendall(text)
        connection.shutdown(socket.SHUT_WR)
        return reply.read()


class Load:
    """Clients that make one connection after another, and never try a request again."""

    def __init__(self, address):
        self.address = address
        self.changed = threading.Condition()
        self.served = 0
        self.failures = []
        self.is_stopping = False
        self.threads = [threading.Thread(target=self.run) for _ in range(CLIENTS)]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self.is_stopping = True
        for thread in self.threads:
            thread.join()

    def run(self):
        while not self.is_stopping and not self.failures:
            request = os.urandom(64)
            try:
                if finish(connect(self.address), request) != request:
                    self.failures.append("a reply was cut short")
            except OSError as error:
                self.failures.append(error)
            with self.changed:
                self.served += 1
                self.changed.notify()

    def await_progress(self):
        with self.changed:
            goal = self.served + 2 * CLIENTS
            assert self.changed.wait_for(lambda: self.served >= goal or self.failures, PATIENCE)
        assert not self.failures, self.failures


class Restarts(unittest.TestCase):
    def start(self, command, **options):
        server = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
        )
        self.addCleanup(server.__exit__, None, None, None)
        self.addCleanup(server.kill)
        return server

    def activate(self, *listeners):
        """Starts the server as a service manager would. The shell gives it its own process id."""
        moves = ["3<&0 0</dev/null", "4<&2 2>&1"][: len(listeners)]
        script = f'LISTEN_PID=$$ LISTEN_FDS={len(listeners)} exec "$0" --workers 2'
        server = subprocess.Popen(
            ["sh", "-c", " ".join([script, *moves]), PROGRAM],
            stdin=listeners[0],
            stdout=subprocess.PIPE,
            stderr=listeners[1] if len(listeners) > 1 else subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(server.__exit__, None, None, None)
        self.addCleanup(server.kill)
        return server

    def listen(self, address=("127.0.0.1", 0)):
        family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
        listener = socket.create_server(address, family=family)
        self.addCleanup(listener.close)
        return listener

    def begin_request(self, address):
        """Gives a connection that the server has accepted, and is in the middle of serving."""
        connection = connect(address)
        connection.sendall(b"<")
        self.assertEqual(connection.recv(1), b"<")
        return connection

    def start_own(self, program):
        server = self.start([program, "--port", "0", "--workers", "2"])
        return server, ("127.0.0.1", int(server.stdout.readline().split()[2].split(":")[1]))

    def test_handing_over_loses_no_request(self):
        # Each successor becomes this process's child, so that its exit status can be checked.
        self.assertEqual(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)), 0)
        first, address = self.start_own(PROGRAM)
        running = [first.pid]

        @self.addCleanup
        def kill_the_rest():
            for process in running:
                os.kill(process, signal.SIGKILL)

        def reap():
            process = running.pop(0)
            self.assertEqual(first.wait() if process == first.pid else os.waitpid(process, 0)[1], 0)

        with Load(address) as load:
            for _ in range(RESTARTS):
                load.await_progress()
                unfinished = self.begin_request(address)
                os.kill(running[0], signal.SIGUSR2)
                handed, listening = sorted(first.stdout.readline() for _ in range(2))
                running.append(int(handed.removeprefix("handed over to process ")))
                self.assertIn(f"listening on 127.0.0.1:{address[1]} ", listening)
                load.await_progress()
                self.assertEqual(finish(unfinished, b">"), b">")
                reap()
            load.await_progress()
        self.assertEqual(load.failures, [])
        os.kill(running[0], signal.SIGTERM)
        reap()
        self.assertEqual(first.stderr.read(), "")
        self.assertRaises(ConnectionRefusedError, socket.create_connection, address)
        print(f"{RESTARTS} hand-overs, {load.served} requests", file=sys.stderr)

    def test_a_manager_s_restarts_lose_no_request(self):
        listener = self.listen()
        address = listener.getsockname()
        with Load(address) as load:
            for number in range(RESTARTS + 1):
                server = self.activate(listener)
                self.assertIn(f"listening on 127.0.0.1:{address[1]} ", server.stdout.readline())
                load.await_progress()
                unfinished = self.begin_request(address)
                if number == RESTARTS:
                    load.__exit__()
                server.terminate()
                self.assertEqual(finish(unfinished, b">"), b">")
                self.assertEqual(server.communicate(timeout=PATIENCE), ("", None))
                self.assertEqual(server.returncode, 0)
        self.assertEqual(load.failures, [])
        print(f"{RESTARTS} restarts, {load.served} requests", file=sys.stderr)

    def test_it_serves_each_socket_that_it_is_given(self):
        with tempfile.TemporaryDirectory() as folder:
            listeners = self.listen(), self.listen(f"{folder}/socket")
            self.activate(*listeners)
            for listener in listeners:
                self.assertEqual(finish(connect(listener.getsockname()), b"hi"), b"hi")

    def test_a_socket_that_does_not_listen_is_refused(self):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as datagrams:
            server = self.activate(datagrams)
        self.assertIn("descriptor 3 of LISTEN_FDS is not a listener", server.communicate()[0])
        self.assertEqual(server.returncode, 1)

    def test_a_successor_that_fails_leaves_the_old_server_serving(self):
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "server")
            program.symlink_to(Path(PROGRAM).resolve())
            server, address = self.start_own(program)
            program.unlink()
            for reason in ("No such file", "the new process has ended"):
                server.send_signal(signal.SIGUSR2)
                self.assertIn(f"cannot restart: {reason}", server.stderr.readline())
                self.assertEqual(finish(connect(address), b"hi"), b"hi")
                program.unlink(missing_ok=True)
                program.write_text("#!/bin/sh\nexit 1\n")
                program.chmod(0o700)
        server.terminate()
        self.assertEqual(server.wait(PATIENCE), 0)


if __name__ == "__main__":
    unittest.main()
