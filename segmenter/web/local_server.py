"""A server for the user's own browser. It listens on loopback, and answers only those who have its token."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

_HOST = "127.0.0.1"
_LONGEST_BODY = 2_000_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Call(NamedTuple):
    method: str
    path: str  # after the token
    query: Mapping[str, str]
    body: bytes


class Reply(NamedTuple):
    body: bytes | str
    content_type: str = "text/plain; charset=utf-8"
    status: int = 200
    headers: Mapping[str, str] = {}


class _Handler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """The token is in every address, so no request is logged."""


class LocalServer:
    """The token is the first step of every path, and no cookie: those go to every port of a host.

    Only its own pages may call it, and those of `trusted_origin`.
    """

    def __init__(self, answer: Callable[[Call], Reply], trusted_origin: str | None = None) -> None:
        self._answer = answer
        self._trusted_origin = trusted_origin
        self._token = secrets.token_urlsafe(24)
        self._tickets: set[str] = set()
        application = Request.application(self._respond)  # type: ignore[arg-type,unused-ignore]
        self._server = make_server(_HOST, 0, application, threaded=True, request_handler=_Handler)
        self.address = self._server.socket.getsockname()
        self.origin = f"http://{_HOST}:{self._server.port}"
        self.url = f"{self.origin}/{self._token}/"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def ticket(self) -> str:
        """An address that leads to `url` once. It is for a browser's command line, which other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self.origin}/{ticket}"

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, request: Request) -> Response:
        reply = self._reply(request)
        headers = {**_HEADERS, **reply.headers}
        if self._trusted_origin and reply.status == 200:  # a browser asks before it uses a font of another origin
            headers["Access-Control-Allow-Origin"] = self._trusted_origin
        body = reply.body.encode("utf-8", "replace") if isinstance(reply.body, str) else reply.body
        return Response(body, reply.status, headers, content_type=reply.content_type)

    def _reply(self, request: Request) -> Reply:
        token, slash, path = request.path[1:].partition("/")
        if not self._is_from_own_page(request):
            return Reply("This server answers only its own page, at its own address.", status=403)
        if token in self._tickets:
            self._tickets.discard(token)
            return Reply("", status=303, headers={"Location": self.url})
        if not secrets.compare_digest(token.encode("utf-8", "replace"), self._token.encode()):
            return Reply("Open the whole address that the command printed.", status=403)
        if not slash:
            return Reply("", status=303, headers={"Location": self.url})
        if (request.content_length or 0) > _LONGEST_BODY:
            return Reply(f"A request may have {_LONGEST_BODY:,} bytes.", status=413)
        request.max_content_length = _LONGEST_BODY
        return self._answer(Call(request.method, path, request.args.to_dict(), request.get_data()))

    def _is_from_own_page(self, request: Request) -> bool:
        """Another host name that leads here is a site's own, whose scripts could then read the answers."""
        headers = request.headers
        sites = ("none", "same-origin", *(["same-site"] if self._trusted_origin else []))
        return (
            f"http://{headers.get('Host')}" == self.origin
            and headers.get("Origin", self.origin) in (self.origin, self._trusted_origin)
            and headers.get("Sec-Fetch-Site", "none") in sites
        )
