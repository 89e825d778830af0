"""A loopback server that does whatever a test tells it to, and remembers what it was asked."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    """`body` is text, bytes, or an iterator of bytes that is sent piece by piece. With no status it is all there is."""

    body: object = ""
    status: int | None = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    method: str
    target: str
    headers: object
    body: bytes
    time: float

    @property
    def fields(self):
        return dict(parse_qsl(self.body.decode() or urlsplit(self.target).query, keep_blank_values=True))


def redirect(location, status=302, **headers):
    return Reply("moved", status, {"Location": location, **headers})


def in_turn(*replies):
    """A route that gives these replies one after another, and then the last for ever."""
    waiting = list(replies)
    return lambda asked: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Server(ThreadingHTTPServer):
    """`routes` maps a path, with or without its query, to a reply, a page, or a function that gives one."""

    request_queue_size = 64
    block_on_close = False

    def __init__(self, routes):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes = dict(routes)
        self.log = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def targets(self):
        """What was asked for, without robots.txt."""
        return [asked.target for asked in self.log if asked.target != "/robots.txt"]

    def last(self, target):
        return [asked for asked in self.log if asked.target == target][-1]

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.command, self.path, self.headers, body, time.monotonic())
        self.server.log.append(asked)
        routes = self.server.routes
        reply = routes.get(self.path, routes.get(self.path.partition("?")[0], Reply("missing", 404)))
        reply = reply(asked) if callable(reply) else reply
        self._send(reply if isinstance(reply, Reply) else Reply(reply))

    do_POST = do_DELETE = do_GET

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(body, bytes)
        if reply.status is not None:
            self.send_response(reply.status)
            length = {"Content-Length": len(body)} if whole else {}
            for name, value in {"Content-Type": "text/html", **length, **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
        for piece in [body] if whole else body:
            self.wfile.write(piece)
        if not whole or reply.status is None or "Content-Length" in reply.headers:
            self.close_connection = True
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_WR)

    def log_message(self, format, *args):
        """The log is kept in memory."""
