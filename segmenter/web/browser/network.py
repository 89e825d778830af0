"""The browser's requests.

The browser has no network of its own: no name or address resolves in it. Each request that it makes, and each hop of
a redirect, is handed to the client, so the scope, robots.txt, the rate, the size cap and the binding of credentials
all hold.
"""

from __future__ import annotations

import re
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.cookiejar import Cookie
from typing import Any

from segmenter.cues.paging.extent import says_the_end
from segmenter.cues.status.obstacles import is_notice_in_place_of_data
from segmenter.errors import FetchError, ResultWarning, SegmenterError
from segmenter.page.decoding import decode
from segmenter.passwords import without_password
from segmenter.settings import Settings
from segmenter.web.forms.submission import charset_label
from segmenter.web.http.client import Client
from segmenter.web.http.credentials import make_cookie
from segmenter.web.http.messages import Request, Response, kept_headers
from segmenter.web.http.scope import Scope, origin_of
from segmenter.web.http.transport import LOCATION, RawResponse

_DATA = frozenset({"Fetch", "XHR"})
_STATIC = frozenset({"Script", "Stylesheet"})
_NEEDED = _DATA | _STATIC | {"Other", "Preflight"}  # preloads and workers are "other"; images and beacons add no text
_METHODS = ("GET", "POST", "OPTIONS")
_OWN_HEADERS = re.compile(r"cookie|host|user-agent|accept-encoding|content-length|connection|sec-.*|:.*", re.I)
_DROPPED_HEADERS = frozenset(
    {"content-encoding", "content-length", "set-cookie", "transfer-encoding", LOCATION.lower()}
)
_MOST_REQUESTS = 300  # for one page or one step; a script that polls must not keep a run going for ever
_STATIC_BYTES = 50_000_000  # of scripts and styles, which are fetched once for all pages
_FIRST_TAG = re.compile(rb"<[\w-]+")
_SHORT_ANSWER = 2_000
_MOST_WARNINGS = 10


def encoded(html: str, encoding: str) -> tuple[str, bytes]:
    """In the page's own encoding, which is also that of its forms, its links' queries and its scripts."""
    codec = "utf-8" if encoding.startswith("utf") else encoding
    return f"text/html; charset={charset_label(codec)}", html.encode(codec, "xmlcharrefreplace")


class Visit:
    """What one tab has asked for."""

    def __init__(self, response: Response, frame: str) -> None:
        self.response = response
        self.frame = frame
        self.encoding = "utf-8"
        self.requests = self.earlier_requests = 0
        self.waited = 0.0
        self.is_step = self.is_press = False
        self.failure: str | None = None  # in this step, of a route that has given data before
        self.doubt: str | None = None  # of any other, which may have nothing to do with the rows
        self._rowless: str | None = None  # JSON with no array, from a route that has given one
        self._shapes: dict[str, tuple[bytes, bool]] = {}  # by route: how its data starts, and whether it has an array

    def clock(self) -> float:
        return time.monotonic() - self.waited

    def begin_step(self, *, is_press: bool) -> None:
        self.earlier_requests, self.is_step, self.is_press = self.requests, True, is_press
        self.failure = self.doubt = self._rowless = None

    def failure_of_step(self, *, has_moved: bool) -> str | None:
        return self.failure or (None if has_moved else self.doubt or self._rowless)

    def note_data(self, url: str, answer: RawResponse | SegmenterError) -> None:
        """A script's request for data has ended. A 404 may just be the page after the last."""
        route = re.sub(r"\d+", "", url.partition("?")[0])
        if isinstance(answer, SegmenterError):
            fault = str(answer)
        elif answer.status >= 300:
            fault = f"{url} answers {answer.status}" if answer.status >= 400 and answer.status != 404 else ""
        else:
            fault = self._wrong_shape(url, route, answer.body.strip())
        if fault and route in self._shapes:
            self.failure = fault
        elif fault:
            self.doubt = fault

    def _wrong_shape(self, url: str, route: str, body: bytes) -> str:
        """A route's answers start alike: with a row's tag, or as JSON with an array."""
        start = _FIRST_TAG.match(body)
        shape = (start[0], True) if start else (body[:1], b"[" in body)
        usual, text = self._shapes.get(route, shape), body[:_SHORT_ANSWER].decode(errors="replace")
        is_other = len(body) in range(1, _SHORT_ANSWER) and usual[1] and shape != usual and not says_the_end(text)
        if is_other and not usual[0].startswith(b"<"):  # one route may serve many kinds of JSON
            self._rowless = f"{url} answers with no rows"
        if (is_other and usual[0].startswith(b"<")) or (len(body) < _SHORT_ANSWER and is_notice_in_place_of_data(text)):
            return f"{url} answers with a notice in place of its data"
        self._shapes[route] = usual
        return ""


class Network:
    """Only the browser's thread calls it."""

    def __init__(self, client: Client, scope: Scope, settings: Settings, warnings: list[ResultWarning]) -> None:
        assert scope.start is not None  # a site that is rendered has a URL
        self._home = scope.start
        self._client = client
        self._scope = scope
        self._settings = settings
        self._warnings = warnings
        self._static: dict[str, RawResponse] = {}
        self._visit: Visit | None = None
        self._session: Any = None
        self._context: Any = None

    def attach(self, chromium: Any, context: Any) -> None:
        """Playwright's own routes see neither the hops of a redirect nor all workers, so Chromium is asked directly."""
        self._context = context
        self._session = chromium.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._serve)
        self._session.send("Fetch.enable")

    @contextmanager
    def serving(self, visit: Visit) -> Iterator[None]:
        self._visit = visit
        self._cookies_to_browser()
        yield
        self._cookies_from_browser()
        if visit.is_step and visit.doubt:
            self._warn_of_gap(visit.doubt)

    def _serve(self, asked: Any) -> None:
        visit, began, answer = self._visit, time.monotonic(), None
        try:
            if visit is not None and asked["resourceType"] != "Document":
                answer = self._resource(asked, visit)
            elif visit is not None and asked["frameId"] == visit.frame:
                answer = self._document(asked, visit)
        except SegmenterError as error:
            self._warn_of_gap(str(error))
        if visit is not None:
            visit.waited += time.monotonic() - began
        reply: dict[str, Any] = {"requestId": asked["requestId"]}
        with suppress(Exception):  # the tab has moved on, or is closed
            if answer is None:
                self._session.send("Fetch.failRequest", {**reply, "errorReason": "Aborted"})
                return
            kept = [{"name": name, "value": value} for name, value in answer.headers.items()]
            reply["responseHeaders"] = [header for header in kept if header["name"].lower() not in _DROPPED_HEADERS]
            reply.update(responseCode=answer.status, responsePhrase="-", body=b64encode(answer.body).decode())
            self._session.send("Fetch.fulfillRequest", reply)

    def _document(self, asked: Any, visit: Visit) -> RawResponse | None:
        """The page itself, which is at hand, or the page that one of its scripts moves on to."""
        content_type, body, url = visit.response.content_type, visit.response.body, asked["request"]["url"]
        headers = visit.response.headers
        if visit.requests:
            if asked["request"]["method"] != "GET" and not visit.is_press:
                raise FetchError(f"a script sends a form to {url}, and only the search form and the pager are sent")
            answer = self._hop(asked["request"], visit)
            if answer.status >= 400:
                visit.failure = f"{url} answers {answer.status}"
                raise FetchError(visit.failure)
            if answer.status >= 300:
                return answer
            content_type, body = answer.headers.get("Content-Type", ""), answer.body
            headers = kept_headers(answer.headers)
        visit.requests = visit.requests or 1
        html, visit.encoding = decode(body, content_type, self._settings.encoding, url)
        content_type, body = encoded(html, visit.encoding)
        return RawResponse(200, {"Content-Type": content_type, **headers}, body)

    def _resource(self, asked: Any, visit: Visit) -> RawResponse | None:
        kind, request = asked["resourceType"], asked["request"]
        url = request["url"]
        is_picture = request["headers"].get("Accept", "").startswith("image/")
        if kind not in _NEEDED or request["method"] not in _METHODS or is_picture:
            return None
        if url in self._static:
            return self._static[url]
        is_rows = kind in _DATA and not self._scope.refusal(url)
        try:
            answer = self._hop(request, visit)
        except SegmenterError as error:
            if not (is_rows and visit.is_step):
                raise
            visit.note_data(url, error)
            return None
        if is_rows:
            visit.note_data(url, answer)
        if (answer.status >= 500 or answer.status in (401, 403, 429)) and not (is_rows and visit.is_step):
            self._warn_of_gap(f"{url} answers {answer.status}")
        held = sum(len(kept.body) for kept in self._static.values())
        if kind in _STATIC and answer.status == 200 and held < _STATIC_BYTES:
            self._static[url] = answer
        return answer

    def _hop(self, asked: Any, visit: Visit) -> RawResponse:
        """A redirect goes back to the browser, which then asks for its target."""
        self._require_allowed(asked["url"], visit)
        visit.requests += 1
        self._cookies_from_browser()
        headers = {name: value for name, value in asked["headers"].items() if not _OWN_HEADERS.fullmatch(name)}
        body = b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ()))
        answer, target = self._client.hop(Request(without_password(asked["url"]), asked["method"], body), headers)
        self._cookies_to_browser()
        return RawResponse(answer.status, {**answer.headers, "Location": target}, b"") if target else answer

    def _require_allowed(self, url: str, visit: Visit) -> None:
        if refusal := self._scope.refusal(url):
            origin = origin_of(url)
            elsewhere = origin is not None and not self._scope.includes(origin)
            raise FetchError(f"{origin.place if origin and elsewhere else url} {refusal}")
        if visit.requests - visit.earlier_requests >= _MOST_REQUESTS:
            raise FetchError(f"{visit.response.url} makes more than {_MOST_REQUESTS} requests")

    def _cookies_to_browser(self) -> None:
        """Scripts read tokens from cookies. What the browser itself would send is never used."""
        for cookie in self._home_cookies():
            if not any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly"))):
                with suppress(Exception):  # Chromium is stricter about names and values than servers are
                    self._context.add_cookies(
                        [{"name": cookie.name, "value": cookie.value or "", "url": self._home.url}]
                    )

    def _cookies_from_browser(self) -> None:
        """Keep the cookies that scripts have set or changed."""
        known = self._home_cookies()
        for found in self._context.cookies(self._home.url):
            namesakes = [cookie for cookie in known if cookie.name == found["name"]]
            if all((cookie.value or "") != found["value"] for cookie in namesakes):
                domain, path = (namesakes[0].domain, namesakes[0].path) if namesakes else ("", found["path"])
                self._client.credentials.add(
                    make_cookie(found["name"], found["value"], domain or self._home.host, path)
                )

    def _home_cookies(self) -> list[Cookie]:
        names = (f".{self._home.host}", f".{self._home.host}.local")
        jar = self._client.credentials.cookies()
        return [
            one for one in jar if not one.domain or any(name.endswith(f".{one.domain.lstrip('.')}") for name in names)
        ]

    def _warn_of_gap(self, cause: str) -> None:
        warning = f"the browser went without a part of the page: {cause}"
        if warning not in self._warnings and len(self._warnings) < _MOST_WARNINGS:
            self._warnings.append(ResultWarning("render-incomplete", warning))
