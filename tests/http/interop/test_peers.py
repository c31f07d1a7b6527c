"""weft-http against other implementations. ./dev test-interop runs this."""

import asyncio
import http.client
import os
import re
import socket
import ssl
import subprocess
import unittest

import httpx
import websockets

from tests.http.driver import Client
from tests.http.support import ServerTest, certificate, pattern, until, with_tls
from tests.support.programs import attempt, run, scratch

# nghttp2 ignores these frames, where h2spec wants an error.
LEFT_TO_NGHTTP2 = {"Sends stream identifier that is numerically smaller than previous"}

NGINX = """
daemon off; master_process off; pid pid; error_log stderr;
events {{}}
http {{
    access_log off; root .; keepalive_requests 100;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    ssl_certificate {certificate}; ssl_certificate_key {certificate};
    server {{ listen 127.0.0.1:{0}; listen 127.0.0.1:{1} http2; listen 127.0.0.1:{2} ssl http2; }}
}}
"""


def trusting():
    return ssl.create_default_context(cafile=certificate())


class Clients(ServerTest):
    def test_h2spec(self):
        self.start(http2_only=1)
        secure = ["--tls", "--insecure"] if self.server.is_secure else []
        _, report = attempt(
            "h2spec", "--strict", "-h", "127.0.0.1", "-p", str(self.server.port), *secure
        )
        self.assertIn("146 tests", report)
        self.assertLessEqual(set(re.findall(r"\u00d7 \d+: (.*)", report)), LEFT_TO_NGHTTP2)

    def test_wrk(self):
        report = run("wrk", "-t", "1", "-c", "64", "-d", "1s", self.server.url)
        self.assertRegex(report, r"[1-9]\d+ requests in")
        self.assertNotRegex(report, "errors|Non-2xx")

    def test_http_client(self):
        if self.server.is_secure:
            connection = http.client.HTTPSConnection(
                "127.0.0.1", self.server.port, context=trusting()
            )
        else:
            connection = http.client.HTTPConnection("127.0.0.1", self.server.port)
        self.addCleanup(connection.close)
        for _ in range(2):
            connection.request("PUT", "/measure", iter([b"ab", b"cde"]))
            self.assertEqual(connection.getresponse().read(), b"5")

    def test_httpx_over_http2(self):
        with httpx.Client(
            http1=False, http2=True, verify=str(certificate()), trust_env=False
        ) as client:
            response = client.get(f"{self.server.url}/bytes?n=3000000")
            self.assertEqual(
                (response.http_version, response.content), ("HTTP/2", pattern(3000000))
            )
            self.assertEqual(
                client.put(f"{self.server.url}/measure", content=bytes(10**6)).text, "1000000"
            )

    def test_websockets(self):
        async def talk():
            url = f"ws{self.server.url.removeprefix('http')}/chat"
            secure = {"ssl": trusting()} if self.server.is_secure else {}
            async with websockets.connect(url, subprotocols=["first"], **secure) as peer:
                self.assertEqual(peer.subprotocol, "first")
                data = os.urandom(100000)
                await peer.send(["é", "€"])
                await peer.send(data)
                await (await peer.ping())
                self.assertEqual([await peer.recv(), await peer.recv()], ["é€", data])
            self.assertEqual(peer.close_code, 1000)

        asyncio.run(talk())


class ClientsOverTls(Clients):
    settings = staticmethod(with_tls)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Servers(unittest.TestCase):
    def launch(self, *words):
        process = subprocess.Popen(words, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def each_way(self, clear, clear_http2, secure):
        for version, url, settings in (
            ("HTTP/1.1", f"http://127.0.0.1:{clear}", {}),
            ("HTTP/2", f"http://127.0.0.1:{clear_http2}", {"http2": 1}),
            ("HTTP/1.1", f"https://localhost:{secure}", {"protocols": "http/1.1"}),
            ("HTTP/2", f"https://localhost:{secure}", {}),
        ):
            client = Client(**settings)
            self.addCleanup(client.stop)
            yield client, url, version

    def test_go(self):
        server = self.launch("go_server", certificate())
        clear, secure = (int(server.stdout.readline()) for _ in range(2))
        for client, url, version in self.each_way(clear, clear, secure):
            echoed = client.fetch(f"{url}/echo", method="PUT", size=5000000, stream=1)
            self.assertEqual(echoed, (200, version, f"{url}/echo", "34", pattern(5000000)))
            answers = client.fetch_copies(f"{url}/moved", 500, method="POST", size=100)
            self.assertEqual({answer.body for answer in answers}, {pattern(100)})

    def test_nginx(self):
        root, ports = scratch(), [free_port() for _ in range(3)]
        (root / "large").write_bytes(pattern(5000000))
        (root / "small").write_text("small")
        (root / "nginx.conf").write_text(NGINX.format(*ports, certificate=certificate()))
        self.launch("nginx", "-p", root, "-c", "nginx.conf", "-e", "stderr")
        until(lambda: all(map(listens, ports)))
        for client, url, version in self.each_way(*ports):
            self.assertEqual(client.fetch(f"{url}/large")[1::3], (version, pattern(5000000)))
            self.assertEqual(client.fetch(f"{url}/large", "Range: bytes=1-2")[::4], (206, b"bc"))
            self.assertEqual(client.fetch(f"{url}/small", method="PUT", size=5000000).status, 413)
            # nginx ends each connection after 100 requests, with others on their way.
            answers = client.fetch_copies(f"{url}/small", 1000)
            self.assertEqual({answer[::4] for answer in answers}, {(200, b"small")})
