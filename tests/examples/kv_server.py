"""kv_server, through sockets of our own and through Debian's Redis tools.

usage: python3 -m tests.examples.kv_server PROGRAM
"""

import shutil
import subprocess
import unittest

from tests.examples.example import PATIENCE, ServerTest, reset


def encode(*words):
    strings = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(strings) + b"".join(b"$%d\r\n%s\r\n" % (len(s), s) for s in strings)


class Client:
    def __init__(self, connection):
        self.socket = connection
        self.input = self.socket.makefile("rb")

    def close(self):
        self.input.close()
        self.socket.close()

    def read(self):
        """Gives a status or an error as text with its sign, and EOFError at the end."""
        line = self.input.readline()
        if not line:
            return EOFError
        if line[:1] in b"+-":
            return line.decode().strip()
        number = int(line[1:])
        if line[:1] == b":":
            return number
        if number < 0:
            return None
        if line[:1] == b"$":
            return self.input.read(number + 2)[:-2]
        return [self.read() for _ in range(number)]

    def __call__(self, *words):
        self.socket.sendall(encode(*words))
        return self.read()

    def start(self, *words):
        """Returns once the server has read the command, without waiting for its reply."""
        self.socket.sendall(encode("PING") + encode(*words))
        assert self.read() == "+PONG"


class KvServer(ServerTest):
    workers = 3

    def setUp(self):
        super().setUp()
        self.call = self.connect()

    def connect(self):
        client = Client(super().connect())
        self.addCleanup(client.close)
        return client

    def run_tool(self, tool, *arguments):
        if not shutil.which(tool):
            self.skipTest(f"{tool} is not installed")
        command = [tool, "-h", "127.0.0.1", "-p", str(self.port), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)
        return done.stdout

    def test_strings_are_binary_safe(self):
        key, value = b"\r\n\0", bytes(range(256)) * 8192
        self.assertEqual(self.call("SET", key, value), "+OK")
        self.assertEqual(self.call("MGET", key, "none", key), [value, None, value])
        self.assertEqual(self.call("ECHO", b""), b"")
        self.assertEqual(self.call("DEL", key, "none", key), 1)
        self.assertIsNone(self.call("GET", key))

    def test_a_pipeline_is_answered_in_order_across_shards(self):
        self.call.socket.sendall(b"".join(encode("INCR", i % 10) for i in range(2000)))
        self.assertEqual(
            [self.call.read() for _ in range(2000)], [i // 10 + 1 for i in range(2000)]
        )

    def test_requests_may_come_a_byte_at_a_time_or_inline(self):
        for byte in encode("SET", "a", "b") + b"\r\n*0\r\n get  a\nQUIT\r\n":
            self.call.socket.sendall(bytes([byte]))
        self.assertEqual([self.call.read() for _ in range(4)], ["+OK", b"b", "+OK", EOFError])

    def test_only_keys_that_are_due_expire(self):
        self.call("SET", "cleared", 1, "PX", 1)
        self.call("SET", "cleared", 1)
        self.call("SET", "long", 1, "EX", 2**63 - 1)
        self.call("SET", "short", 1, "PX", 1)
        self.assertIsNone(self.call("BLPOP", "nothing", 0.01))
        self.assertEqual(self.call("MGET", "cleared", "long", "short"), [b"1", b"1", None])

    def test_a_bad_command_is_refused_and_the_connection_goes_on(self):
        self.call("SET", "largest", 2**63 - 1)
        self.call("RPUSH", "list", "a")
        for command, error in [
            ("NOPE", "-ERR unknown"),
            ("GET", "-ERR wrong number"),
            ("SET a b EX", "-ERR syntax"),
            ("SET a b EX 0", "-ERR invalid expire"),
            ("INCR largest", "-ERR value is not"),
            ("BLPOP list -1", "-ERR timeout"),
            ("BLPOP list nan", "-ERR timeout"),
            ("GET list", "-WRONGTYPE"),
            ("LPUSH largest a", "-WRONGTYPE"),
            ("BLPOP largest 0", "-WRONGTYPE"),
        ]:
            self.assertRegex(self.call(*command.split()), "^" + error)

    def test_a_malformed_or_oversized_request_gets_a_protocol_error(self):
        half = b"x" * (9 << 20)
        for request in [
            b"*x\r\n",
            b"*\n",
            b"*-2\r\n",
            b"*4097\r\n",
            b"*" + b"9" * 40,
            b"*1\r\n:1\r\n",
            b"*1\r\n$-1\r\n",
            b"*1\r\n$1\r\nabc\r\n",
            b"*1\r\n$99999999999999999999\r\n",
            b'SET "a b" c\r\n',
            b"a " * 5000 + b"\n",
            b"x" * 70000,
            encode("SET", half, half)[: 10 << 20],
        ]:
            client = self.connect()
            client.socket.sendall(encode("PING") + request)
            self.assertEqual(client.read(), "+PONG")
            self.assertRegex(client.read(), "^-ERR Protocol error")
            self.assertIs(client.read(), EOFError)

    def test_blpop_takes_from_the_first_list_that_has_an_element(self):
        self.assertEqual(self.call("RPUSH", "b", 2, 3), 2)
        self.assertEqual(self.call("LPUSH", "b", 1, 0), 4)
        self.call("RPUSH", "c", 4)
        popped = [self.call("BLPOP", "a", "b", "c", 0) for _ in range(5)]
        self.assertEqual(popped, [[b"b", b"%d" % i] for i in range(4)] + [[b"c", b"4"]])
        self.call.start("BLPOP", "a", 0)

    def test_blpop_on_many_shards_takes_one_element(self):
        keys, waiter = range(12), self.connect()
        waiter.start("BLPOP", *keys, 0)
        waiter.socket.sendall(encode("PING"))
        self.call.socket.sendall(b"".join(encode("RPUSH", key, key) for key in keys))
        self.assertEqual([self.call.read() for _ in keys], [1] * 12)
        popped = [waiter.read()] + [self.call("BLPOP", *keys, 0) for _ in range(11)]
        self.assertEqual(sorted(int(value) for _, value in popped), list(keys))
        self.assertEqual(waiter.read(), "+PONG")

    def test_blpop_whose_client_has_gone_loses_nothing(self):
        for turn in range(200):
            waiter = self.connect()
            waiter.start("BLPOP", turn, 0)
            if turn % 2:
                reset(waiter.socket)
            waiter.close()
            self.call("RPUSH", turn, "element")
            self.assertEqual(self.call("BLPOP", turn, 10), [b"%d" % turn, b"element"])

    def test_subscribers_get_messages_until_they_leave(self):
        first, second = self.connect(), self.connect()
        self.assertEqual(first("SUBSCRIBE", "a", "b"), [b"subscribe", b"a", 1])
        self.assertEqual(first.read(), [b"subscribe", b"b", 2])
        second("SUBSCRIBE", "a")
        self.assertEqual(self.call("PUBLISH", "a", "news"), 2)
        self.assertEqual([first.read(), second.read()], [[b"message", b"a", b"news"]] * 2)
        self.assertEqual(second("PING"), [b"pong", b""])
        self.assertRegex(second("GET", "a"), "^-ERR a subscriber")
        self.assertEqual(second("UNSUBSCRIBE"), [b"unsubscribe", b"a", 0])
        self.assertEqual(second("PUBLISH", "a", "more"), 1)

    def test_a_subscriber_that_does_not_read_is_cut_off(self):
        self.connect()("SUBSCRIBE", "a")
        for _ in range(1000):
            self.call.socket.sendall(encode("PUBLISH", "a", b"x" * 1000) * 100)
            if 0 in [self.call.read() for _ in range(100)]:
                return
        self.fail("the server queued 100 MB for it")

    def test_redis_tools_work(self):
        tests = "ping_inline,ping_mbulk,set,get,incr,lpush,rpush"
        for depth in "1", "16":
            rates = self.run_tool(
                "redis-benchmark", "--csv", "-n", "800", "-c", "5", "-P", depth, "-t", tests
            )
            self.assertEqual(len(rates.splitlines()), 8)
        self.assertEqual(self.run_tool("redis-cli", "SET", "a b", "c d"), "OK\n")
        self.assertEqual(self.run_tool("redis-cli", "GET", "a b"), "c d\n")
        self.assertGreaterEqual(
            int(self.run_tool("redis-cli", "GET", "counter:__rand_int__")), 1600
        )


if __name__ == "__main__":
    unittest.main()
