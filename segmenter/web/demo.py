"""Serve a saved site on loopback, so that the demo makes real requests without leaving the machine."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from segmenter.settings import Limits
from segmenter.web.http.messages import Request
from segmenter.web.store.saved import SavedSite


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # the default of 5 drops connections when detail pages are fetched together


@contextmanager
def serving(folder: Path, url: str) -> Iterator[str]:
    """Serve the pages of `url`'s host, and give the address at which `url` is now to be had."""
    saved = SavedSite(folder, Limits())
    origin = "{}://{}".format(*urlsplit(url)[:2])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            response = saved.get(Request(origin + self.path))
            if response is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", response.content_type)
            self.send_header("Content-Length", str(len(response.body)))
            self.end_headers()
            self.wfile.write(response.body)

        def log_message(self, format: str, *args: object) -> None:
            """Requests are no news here."""

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{url.removeprefix(origin)}"
        finally:
            server.shutdown()
