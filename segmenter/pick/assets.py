"""The site's style sheets, pictures and fonts, which come through the run's own client."""

from __future__ import annotations

import mimetypes
import re
import threading
from collections.abc import Callable
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from segmenter.errors import SegmenterError
from segmenter.page.urls import resolve
from segmenter.web.local_server import Call, LocalServer, Reply
from segmenter.web.recording import RecordingSite

Kind = Literal["style", "picture", "other"]

NO_PICTURE = """<svg xmlns="http://www.w3.org/2000/svg" width="48" height="36">
<rect width="100%" height="100%" fill="#d9dde4"/></svg>"""
_STRING = r"""\s*(?:"([^"]*)"|'([^']*)'|([^\s"');]+))\s*"""
_ADDRESS = re.compile(rf"(@import)\s*(?:url\()?{_STRING}\)?|url\({_STRING}\)", re.IGNORECASE)
_PASSIVE = re.compile(r"(?:image|font)/[\w.+-]+|application/(?:x-)?font-\w+")
_KEPT = {"Cache-Control": "private, max-age=86400"}


class _Offer(NamedTuple):
    url: str
    kind: Kind


class Assets:
    """They have a server of their own: they wait their turn at the site, and would take all of a browser's connections.

    It is asked by number, so it fetches nothing but what a page or a sheet has named and the scope allows.
    """

    def __init__(self, site: Callable[[], RecordingSite], trusted_origin: str) -> None:
        self._site = site
        self._numbers: dict[_Offer, int] = {}
        self._offers: dict[str, _Offer] = {}
        self._lock = threading.Lock()
        self.server = LocalServer(self._answer, trusted_origin)

    @property
    def are_offline(self) -> bool:
        return self._site().is_offline

    def address(self, url: str | None, kind: Kind) -> str | None:
        """Where the browser can have it, or None if the run may not fetch it."""
        url, mark, fragment = (url or "").partition("#")
        if not self._site().may_fetch_asset(url):
            return None
        offer = _Offer(url, kind)
        with self._lock:
            number = self._numbers.setdefault(offer, len(self._numbers))
            self._offers[str(number)] = offer
        return f"{self.server.url}{number}{mark}{re.sub(r'[^A-Za-z0-9_.-]', '', fragment)}"

    def rewritten(self, css: str, base: str) -> str:
        """The sheet with our addresses. One that is missed here is refused by the page's security policy."""

        def ours(match: re.Match[str]) -> str:
            written = next(filter(None, match.groups()[1:]), "")
            if written.startswith(("data:", "#")):
                return match[0]
            address = self.address(resolve(written, base), "style" if match[1] else "other") or "data:,"
            return f'{"@import " if match[1] else ""}url("{address}") '

        return _ADDRESS.sub(ours, css)

    def _answer(self, call: Call) -> Reply:
        offer = self._offers.get(call.path)
        if offer is None or call.method != "GET":
            return Reply("Not found.", status=404)
        try:
            response = self._site().asset(offer.url)
        except SegmenterError:
            return _missing(offer)
        kind = response.content_type.partition(";")[0].strip().lower()
        if kind in ("", "application/octet-stream"):
            kind = mimetypes.guess_type(urlsplit(response.url).path)[0] or ""
        if offer.kind == "style" and kind != "text/html":
            css = self.rewritten(response.body.decode("utf-8-sig", "replace"), response.url)
            return Reply(css, "text/css; charset=utf-8", headers=_KEPT)
        return Reply(response.body, kind, headers=_KEPT) if _PASSIVE.fullmatch(kind) else _missing(offer)


def _missing(offer: _Offer) -> Reply:
    return Reply(NO_PICTURE, "image/svg+xml") if offer.kind == "picture" else Reply("Not found.", status=404)
