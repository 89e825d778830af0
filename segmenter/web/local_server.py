"""Servers on loopback: one for the user's own browser, and one that plays a saved site for the demo."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from segmenter.settings import Limits
from segmenter.web.http import messages
from segmenter.web.store.saved import SavedSite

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


def _started(respond: Callable[[Request], Response]) -> BaseWSGIServer:
    application = Request.application(respond)  # type: ignore[arg-type,unused-ignore]
    server = make_server(_HOST, 0, application, threaded=True, request_handler=_Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server


@contextmanager
def serving(folder: Path, url: str) -> Iterator[str]:
    """Serve a saved site's pages of `url`'s host, and give the address at which `url` is now to be had."""
    saved, origin = SavedSite(folder, Limits()), "{}://{}".format(*urlsplit(url)[:2])

    def respond(request: Request) -> Response:
        page = saved.get(messages.Request(origin + request.environ["RAW_URI"]))
        return Response(page.body, content_type=page.content_type) if page else Response(status=404)

    server = _started(respond)
    try:
        yield f"http://{_HOST}:{server.port}{url.removeprefix(origin)}"
    finally:
        server.shutdown()  # which closes its socket too


class LocalServer:
    """It answers only those who have its token, and only from its own pages or those of `trusted_origin`.

    The token is the first step of every path, and no cookie: those go to every port of a host.
    """

    def __init__(self, answer: Callable[[Call], Reply], trusted_origin: str | None = None) -> None:
        self._answer = answer
        self._trusted_origin = trusted_origin
        self._token = secrets.token_urlsafe(24)
        self._tickets: set[str] = set()
        self._server = _started(self._respond)
        self.address = self._server.socket.getsockname()
        self.origin = f"http://{_HOST}:{self._server.port}"
        self.url = f"{self.origin}/{self._token}/"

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
