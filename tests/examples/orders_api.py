"""orders_api against curl, on a PostgreSQL server of the test's own.

usage: python3 -m tests.examples.orders_api PROGRAM
"""

import contextlib
import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from tests.examples.example import PATIENCE, ServerTest, run

UNPACKED = Path("build/postgresql/usr")  # by need_postgresql, in tools/dev/packages.sh
VERSIONS = ["1.1", "2"]
ENDLESS = "/slow?ms=600000"
SESSIONS = "FROM pg_stat_activity WHERE application_name = 'orders_api'"
SLEEPERS = SESSIONS + " AND wait_event = 'PgSleep'"
DATABASE_ERRORS = r"\A(orders_api: database: .*\n)+\Z"


def output_of(*command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, check=True, **options
    ).stdout


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


@contextlib.contextmanager
def paused(process):
    os.kill(process, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process, signal.SIGCONT)


class Postgres:
    """A cluster that listens only on a Unix socket, in a folder that only its user can enter."""

    def start(self, folder):
        self.socket_folder = folder
        self.address = f"host={folder} user=test dbname=postgres"
        user: dict[str, Any] = {}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        if UNPACKED.exists():  # That user may be unable to reach the checkout.
            shutil.copytree(UNPACKED, folder / "usr", symlinks=True)
            self.programs = next(folder.glob("usr/lib/postgresql/*/bin"))
        else:
            self.programs = Path(shutil.which("initdb") or "initdb").parent

        flags = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=trust", "--username=test"]
        output_of(self.programs / "initdb", *flags, "data", cwd=folder, **user)
        flags = ["-Ddata", "-F", "--listen_addresses=", f"-k{folder}", "--log_min_messages=panic"]
        self.process = subprocess.Popen([self.programs / "postgres", *flags], cwd=folder, **user)
        unittest.addModuleCleanup(self.process.wait, PATIENCE)
        unittest.addModuleCleanup(self.process.send_signal, signal.SIGQUIT)
        wait_until(self.is_ready)

    def is_ready(self):
        assert self.process.poll() is None, "PostgreSQL has ended"
        return subprocess.call([self.programs / "pg_isready", "-q", "-d", self.address]) == 0

    def ask(self, sql):
        return output_of(self.programs / "psql", "-XAtqc", sql, self.address).split()

    def await_count(self, rows, count):
        wait_until(lambda: self.ask(f"SELECT count(*) {rows}") == [str(count)])

    def end_sessions(self):
        self.ask(f"SELECT pg_terminate_backend(pid) {SESSIONS}")
        self.await_count(SESSIONS, 0)


postgres = Postgres()
pem: dict[str, str] = {}


def setUpModule():
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]  # Settings such as PGHOSTADDR would lead to another server.
    folder = Path(tempfile.mkdtemp(prefix="orders-"))
    unittest.addModuleCleanup(shutil.rmtree, folder)
    pem.update(certificate=f"{folder}/certificate.pem", key=f"{folder}/key.pem")
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=orders"
    files = ["-out", pem["certificate"], "-keyout", pem["key"]]
    host = ["-addext", "subjectAltName=IP:127.0.0.1"]
    output_of("openssl", *request.split(), *host, *files, stderr=subprocess.DEVNULL)
    postgres.start(folder)


def usual_flags():
    files = ["--certificate", pem["certificate"], "--key", pem["key"]]
    return [*files, "--database", postgres.address]


class OrdersTest(ServerTest):
    pool_size = 2
    deadline_ms = 3600000

    def setUp(self):
        postgres.await_count(SESSIONS, 0)
        postgres.ask("SET client_min_messages = error; DROP TABLE IF EXISTS orders, orders_format")
        self.start_service()

    def start_service(self):
        limits = ["--pool-size", str(self.pool_size), "--deadline", str(self.deadline_ms)]
        self.start(*usual_flags(), *limits)

    def begin(self, path, *options, version="2"):
        report = r"\n%{http_code} %{http_version} %{content_type} %header{location}%header{allow}"
        command = ["curl", "-sS", "--noproxy", "*", "--cacert", pem["certificate"], "-w", report]
        command += [f"--http{version}", *options, f"https://127.0.0.1:{self.port}{path}"]
        client = subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8")
        self.addCleanup(client.__exit__, None, None, None)
        self.addCleanup(client.kill)
        return client

    def finish(self, client):
        """Gives the status and the JSON, and keeps the Location or Allow in `header`."""
        body, _, report = client.communicate(timeout=PATIENCE)[0].rpartition("\n")
        status, version, content_type, self.header = report.split(" ", 3)
        self.assertIn(f"--http{version}", client.args)
        self.assertEqual(content_type, "application/json" if body else "")
        return int(status), json.loads(body) if body else None

    def call(self, path, *options, version="2"):
        return self.finish(self.begin(path, *options, version=version))

    def create(self, item, quantity=1, version="2"):
        body = json.dumps({"item": item, "quantity": quantity})
        return self.call("/orders", "-d", body, version=version)

    def assert_error(self, reply, status, words):
        self.assertEqual(reply[0], status, reply)
        self.assertIn(words, reply[1]["error"])

    def assert_every_connection_works(self):
        for _ in range(self.pool_size):
            self.assertEqual(self.call("/orders"), (200, {"orders": []}))


class RoutesTest(OrdersTest):
    def test_an_order_is_created_read_listed_and_deleted(self):
        item = 'thé "vert" \\ \'); DROP TABLE orders; --'
        for number, version in enumerate(VERSIONS, 1):
            order, path = {"id": number, "item": item, "quantity": 3}, f"/orders/{number}"
            self.assertEqual(self.create(item, 3, version), (201, order))
            self.assertEqual(self.header, path)
            self.assertEqual(postgres.ask("SELECT quantity FROM orders"), ["3"])
            self.assertEqual(self.call(path, version=version), (200, order))
            self.assertEqual(self.call("/orders", version=version), (200, {"orders": [order]}))
            self.assertEqual(self.call(path, "-XDELETE", version=version), (200, order))
            for method in ["-XGET", "-XDELETE"]:
                self.assert_error(self.call(path, method, version=version), 404, "no such order")

    def test_a_list_comes_in_pages(self):
        postgres.ask("INSERT INTO orders (item, quantity) SELECT 'x', generate_series(1, 1500)")
        for query, ids in {
            "": range(1, 101),
            "?limit=1000": range(1, 1001),
            "?after=1000&limit=1000": range(1001, 1501),
            "?after=1500": [],
        }.items():
            orders = self.call("/orders" + query)[1]["orders"]
            self.assertEqual([order["id"] for order in orders], list(ids))

    def test_bad_bodies_are_explained_and_not_stored(self):
        for body, words in {
            "": "JSON object",
            "{": "JSON object",
            "[]": "JSON object",
            b'{"item": "\xff", "quantity": 1}': "UTF-8",
            r'{"item": "a\u0000", "quantity": 1}': "zero character",
            '{"item": "a", "item": "b", "quantity": 1}': "repeated key",
            '{"quantity": 1}': "item must",
            '{"item": "a", "quantity": 1, "id": 7}': "only an item",
        }.items():
            self.assert_error(self.call("/orders", "-d", body), 400, words)
        for item in ["", "x" * 201, 7]:
            self.assert_error(self.create(item), 400, "item must")
        for quantity in [0, 1000001, 1.5, "1"]:
            self.assert_error(self.create("a", quantity), 400, "quantity must")
        for version in VERSIONS:
            self.assert_error(self.create("x" * 5000, version=version), 413, "too large")
        self.assertEqual(postgres.ask("SELECT count(*) FROM orders"), ["0"])
        self.assertEqual(self.create("x" * 200, 1000000)[0], 201)

    def test_bad_paths_are_explained(self):
        for path, words in {
            "/orders/1%20OR%20true": "id is",
            "/orders/9223372036854775808": "id is",
            "/orders?after=-1": "after must",
            "/orders?limit=0": "limit must",
            "/orders?limit=1001": "limit must",
            "/slow": "ms must",
        }.items():
            self.assert_error(self.call(path), 400, words)
        self.assert_error(self.call("/nothing"), 404, "no such path")
        self.assert_error(self.call("/orders/1", "-XPUT"), 405, "method")
        self.assertEqual(set(self.header.split(", ")), {"GET", "HEAD", "DELETE"})


class PoolTest(OrdersTest):
    def test_many_requests_share_the_same_few_connections(self):
        url = f"https://127.0.0.1:{self.port}/slow?ms=1"
        self.assert_every_connection_works()
        sessions = postgres.ask(f"SELECT pid {SESSIONS} ORDER BY pid")
        self.assertIn("200 2xx", output_of("h2load", "-n200", "-c4", "-m10", url))
        self.assertEqual(postgres.ask(f"SELECT pid {SESSIONS} ORDER BY pid"), sessions)
        self.assertEqual(len(sessions), self.pool_size)

    def test_a_client_that_leaves_stops_its_query_and_makes_room(self):
        stayer = self.begin(ENDLESS)
        postgres.await_count(SLEEPERS, 1)
        bystander = postgres.ask(f"SELECT pid {SLEEPERS}")
        for version in VERSIONS:
            quitter = self.begin(ENDLESS, version=version)
            postgres.await_count(SLEEPERS, 2)
            (session,) = set(postgres.ask(f"SELECT pid {SLEEPERS}")) - set(bystander)
            waiter = self.begin("/slow?ms=20")
            quitter.kill()
            self.assertEqual(self.finish(waiter), (204, None))
            # The session ends, so a late cancel has nothing to hit.
            postgres.await_count(f"{SESSIONS} AND pid = {session}", 0)
            self.assertEqual(postgres.ask(f"SELECT pid {SLEEPERS}"), bystander)
        stayer.kill()

    def test_stopping_the_service_stops_its_queries(self):
        self.begin(ENDLESS, "--no-show-error")
        postgres.await_count(SLEEPERS, 1)
        self.server.terminate()
        postgres.await_count(SESSIONS, 0)
        self.server.wait(PATIENCE)

    def test_connections_that_ended_while_idle_are_replaced_unnoticed(self):
        self.assert_every_connection_works()
        postgres.end_sessions()
        self.assert_every_connection_works()

    def test_a_terminated_backend_fails_only_its_own_request(self):
        self.expected_errors = DATABASE_ERRORS
        client = self.begin(ENDLESS)
        postgres.await_count(SLEEPERS, 1)
        postgres.ask(f"SELECT pg_terminate_backend(pid) {SLEEPERS}")
        self.assert_error(self.finish(client), 503, "unavailable")
        self.assert_every_connection_works()

    def test_it_recovers_once_the_database_can_be_reached_again(self):
        self.expected_errors = DATABASE_ERRORS
        postgres.end_sessions()
        socket = postgres.socket_folder / ".s.PGSQL.5432"
        hidden = socket.rename(socket.with_name("hidden"))
        try:
            for _ in range(self.pool_size + 1):
                self.assert_error(self.call("/orders"), 503, "unavailable")
        finally:
            hidden.rename(socket)
        self.assert_every_connection_works()

    def test_a_failed_statement_is_logged_but_not_shown(self):
        self.expected_errors = r'relation "orders" does not exist'
        postgres.ask("DROP TABLE orders")
        self.assertEqual(self.call("/orders"), (500, {"error": "the request failed"}))


class DeadlineTest(OrdersTest):
    """A busy machine could miss this deadline by itself, so no request here has to meet it."""

    workers = 1
    pool_size = 1
    deadline_ms = 300

    def test_the_deadline_stops_the_query(self):
        self.assert_error(self.call(ENDLESS, version="1.1"), 504, "deadline")
        postgres.await_count(SLEEPERS, 0)

    def test_a_stuck_backend_delays_no_reply_and_keeps_its_place_in_the_pool(self):
        (backend,) = postgres.ask(f"SELECT pid {SESSIONS}")
        # It wakes to cancels that have overtaken the query, so it must be sent another.
        with paused(int(backend)):
            self.assert_error(self.call(ENDLESS), 504, "deadline")
            self.assert_error(self.call("/orders"), 503, "busy")
        postgres.await_count(SESSIONS, 0)

    def test_connecting_leaves_the_only_worker_free(self):
        postgres.end_sessions()
        with paused(postgres.process.pid):
            self.assert_error(self.call("/orders"), 504, "deadline")


class StartTest(OrdersTest):
    def assert_refused(self, words, *flags):
        result = run("--port", "0", *usual_flags(), *flags)
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertIn(words, result.stderr)

    def test_orders_outlast_the_service(self):
        _, order = self.create("tea")
        self.tearDown()
        self.start_service()
        self.assertEqual(self.call("/orders/1"), (200, order))

    def test_an_unknown_format_is_refused_and_left_alone(self):
        self.assertEqual(postgres.ask("SELECT version FROM orders_format"), ["1"])
        postgres.ask("UPDATE orders_format SET version = 2")
        self.assert_refused("format version 2, but this program knows only 1")
        self.assertEqual(postgres.ask("DELETE FROM orders_format RETURNING version"), ["2"])
        self.assert_refused("format version none")
        postgres.ask("DROP TABLE orders_format")
        self.assert_refused('"orders" already exists')

    def test_a_missing_database_or_key_is_named(self):
        absent = postgres.address + " dbname=absent"
        self.assert_refused('"absent" does not exist', "--database", absent)
        self.assert_refused("absent.pem", "--key", postgres.socket_folder / "absent.pem")


if __name__ == "__main__":
    unittest.main()
