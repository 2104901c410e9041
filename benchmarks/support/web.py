"""A web on loopback that records what it is asked."""

import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str | None = "text/html; charset=utf-8"
    seconds: float = 0.0


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


class Hit(NamedTuple):
    target: str
    """A path; or a whole URL, when the server is asked as a proxy."""
    time: float
    headers: dict
    body: bytes = b""


class Web(ThreadingHTTPServer):
    """`pages` maps a target to HTML, an `Answer`, or a list of them to give in turn.

    Other targets go to `fallback`, and get a 404 if that returns None. As `http_proxy`, one server
    stands for any number of hosts, and forwards nothing.
    """

    request_queue_size = 256

    def __init__(self, pages=None, fallback=None, address="127.0.0.1", latency=0.0, tls=None):
        super().__init__((address, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages = dict(pages or {})
        self.fallback = fallback or (lambda target: None)
        self.latency = latency
        self.url = f"{'https' if tls else 'http'}://{address}:{self.server_port}"
        self.hits = []
        self.connections, self.most_connections = set(), 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def fetched(self):
        """The targets that count against a budget, in order."""
        return [hit.target for hit in self.hits if not hit.target.endswith("/robots.txt")]

    def gaps(self, prefix=""):
        """Seconds between successive requests whose targets start so."""
        times = [hit.time for hit in self.hits if hit.target.startswith(prefix)]
        return [later - earlier for earlier, later in zip(times, times[1:], strict=False)]  # noqa: RUF007

    def answer(self, target):
        answer = self.pages[target] if target in self.pages else self.fallback(target)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if answer is None:
            return Answer("Not found", 404)
        return answer if isinstance(answer, Answer) else Answer(answer)

    def process_request(self, request, client_address):
        self.connections.add(request)
        self.most_connections = max(self.most_connections, len(self.connections))
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self.connections.discard(request)
        super().shutdown_request(request)

    def close(self):
        self.shutdown()
        self.socket.close()

    def handle_error(self, request, client_address):
        """A crawler that hangs up is normal here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        if not self.rfile.peek(1).startswith(b"\x16"):  # hang up on TLS sent to a plain port
            super().handle()

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.hits.append(Hit(self.path, time.monotonic(), dict(self.headers), sent))
        answer = self.server.answer(self.path)
        time.sleep(answer.seconds + self.server.latency)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        self.send_response(answer.status)
        headers = {"Content-Type": answer.content_type, "Content-Length": len(body)}
        for name, value in (headers | answer.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_GET  # noqa: N815

    def log_message(self, *args):
        pass
