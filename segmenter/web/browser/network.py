"""The browser's requests.

The browser has no network of its own: no name or address resolves in it. Each request that it makes, and each hop of
a redirect, is handed to the client, so the scope, robots.txt, the rate, the size cap and the binding of credentials
all hold.
"""

from __future__ import annotations

import re
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from http.cookiejar import Cookie
from typing import Any
from urllib.parse import urlsplit

from segmenter.errors import FetchError, ResultWarning, SegmenterError
from segmenter.lazy import regex
from segmenter.page.data.json_text import is_json
from segmenter.page.decoding import decode
from segmenter.passwords import without_password
from segmenter.settings import Settings
from segmenter.web.browser.visit import OpenRequest, Visit, route_of
from segmenter.web.forms.submission import charset_label
from segmenter.web.http.client import Client
from segmenter.web.http.credentials import Credentials, make_cookie
from segmenter.web.http.messages import DataCall, Request, Response, kept_headers
from segmenter.web.http.scope import Origin, Scope, origin_of
from segmenter.web.http.transport import RawResponse, in_background

_DATA = frozenset({"Fetch", "XHR"})
_STATIC = frozenset({"Script", "Stylesheet"})
_NEEDED = _DATA | _STATIC | {"Other", "Preflight"}  # preloads and workers are "other"; images and beacons add no text
_NOT_NEEDED = ("image/", "text/event-stream")
_METHODS = ("GET", "POST", "OPTIONS")
_OWN_HEADERS = regex(r"cookie|host|user-agent|accept-encoding|content-length|connection|sec-.*|:.*", re.I)
_DROPPED_HEADERS = frozenset({"content-encoding", "content-length", "set-cookie", "transfer-encoding"})
_MOST_REQUESTS = 300  # for one page or one step; a script that polls must not keep a run going for ever
_STATIC_BYTES = 50_000_000  # of scripts and styles, which are fetched once for all pages
_MOST_WARNINGS = 10
_NO_NEWS = 16  # bytes; an answer that is late and shorter is a long poll's
_PROMPT = 0.3  # seconds after its turn for which a request for data is awaited, before the page goes on without it
_STAYS_OPEN = regex(r"(?<![a-z])(?:long_?-?poll\w*|poll|sse|subscribe|comet|socket\.io|sockjs|signalr)(?![a-z])", re.I)

_Place = tuple[str, str]  # a cookie's name and path


def as_rendered(response: Response, html: str, encoding: str) -> Response:
    """The response with this document, in the encoding of the page's own forms, links' queries and scripts."""
    codec = "utf-8" if encoding.startswith("utf") else encoding
    body = html.encode(codec, "xmlcharrefreplace")
    return replace(response, content_type=f"text/html; charset={charset_label(codec)}", body=body, rendered=True)


class _LeftOpenError(Exception):
    """The answer is not there yet. `Network.deliver` hands it over."""


def _request(asked: Any) -> Request:
    headers = tuple((name, value) for name, value in asked["headers"].items() if not _OWN_HEADERS.fullmatch(name))
    body = b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ()))
    return Request(without_password(asked["url"]), asked["method"], body, headers=headers)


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
        self._long_polls: set[str] = set()  # the keys of requests that a page was whole without
        self._session: Any = None
        self._cookies: _SharedCookies

    def attach(self, chromium: Any, context: Any) -> None:
        """Playwright's own routes see neither the hops of a redirect nor all workers, so Chromium is asked directly."""
        self._cookies = _SharedCookies(self._client.credentials, self._home, context)
        self._session = chromium.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._serve)
        self._session.send("Fetch.enable")

    @contextmanager
    def serving(self, visit: Visit) -> Iterator[None]:
        self._visit = visit
        self._cookies.to_browser()
        yield
        self._cookies.from_browser()
        if visit.is_step and visit.doubt:
            self._warn_of_gap(visit.doubt)

    def deliver(self, visit: Visit) -> None:
        """Give the page the answers that have come since it went on without them."""
        for late in [one for one in visit.open if one.answer.done()]:
            visit.open.remove(late)
            has_no_news = not late.answer.exception() and len(late.answer.result().body) < _NO_NEWS
            if has_no_news or not late.is_awaited:
                visit.polled.add(late.route)
            if late.is_awaited or late.answer.exception() is None:
                self._reply(late.asked, partial(self._arrived, late.asked, visit, late.answer, late.is_awaited))

    def stop_awaiting(self, visit: Visit) -> None:
        """The page is whole without its open requests, so they are long polls."""
        for late in visit.open:
            late.is_awaited = False
            self._long_polls.add(_request(late.asked["request"]).key)

    def _serve(self, asked: Any) -> None:
        visit, began = self._visit, time.monotonic()
        is_document = asked["resourceType"] == "Document"
        if visit is None or (is_document and asked["frameId"] != visit.frame):
            self._reply(asked, lambda: None)
            return
        serve = self._document if is_document else self._resource
        with suppress(_LeftOpenError):
            self._reply(asked, partial(serve, asked, visit))
        visit.waited += time.monotonic() - began

    def _reply(self, asked: Any, fetch: Callable[[], RawResponse | None]) -> None:
        try:
            answer = fetch()
        except SegmenterError as error:
            answer = None
            self._warn_of_gap(str(error))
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
            answer = self._finished(self._start(asked["request"], visit))
            if answer.status >= 400:
                visit.failure = f"{url} answers {answer.status}"
                raise FetchError(visit.failure)
            if answer.status >= 300:
                return answer
            content_type, body = answer.headers.get("Content-Type", ""), answer.body
            headers = kept_headers(answer.headers)
        visit.requests = visit.requests or 1
        html, visit.encoding = decode(body, content_type, self._settings.encoding, url)
        document = as_rendered(visit.response, html, visit.encoding)
        return RawResponse(200, {"Content-Type": document.content_type, **headers}, document.body)

    def _resource(self, asked: Any, visit: Visit) -> RawResponse | None:
        kind, request = asked["resourceType"], asked["request"]
        url = request["url"]
        accepted = request["headers"].get("Accept") or request["headers"].get("accept", "")
        if kind not in _NEEDED or request["method"] not in _METHODS or accepted.startswith(_NOT_NEEDED):
            return None
        if url in self._static:
            return self._static[url]
        answer = self._start(request, visit)
        if kind in _DATA and not wait([answer], self._client.pace(url).delay + _PROMPT).done:
            is_known = route_of(url) in visit.polled or _request(request).key in self._long_polls
            is_long_poll = is_known or _STAYS_OPEN.search(urlsplit(url).path)
            visit.open.append(OpenRequest(asked, route_of(url), answer, time.monotonic(), not is_long_poll))
            raise _LeftOpenError
        return self._arrived(asked, visit, answer, is_awaited=True)

    def _arrived(self, asked: Any, visit: Visit, coming: Future[RawResponse], is_awaited: bool) -> RawResponse | None:
        kind, url = asked["resourceType"], asked["request"]["url"]
        is_rows = kind in _DATA and is_awaited
        is_of_step = is_rows and visit.is_step  # then the step itself tells of a failure
        try:
            answer = self._finished(coming)
        except SegmenterError as error:
            if not is_of_step:
                raise
            visit.note_data(url, error)
            return None
        if is_rows:
            visit.note_data(url, answer)
        if is_rows and answer.status == 200 and is_json(answer.body[:200].decode("latin-1"), ""):
            visit.calls.append(DataCall(_request(asked["request"]), answer.body))
        if (answer.status >= 500 or answer.status in (401, 403, 429)) and is_awaited and not is_of_step:
            self._warn_of_gap(f"{url} answers {answer.status}")
        held = sum(len(kept.body) for kept in self._static.values())
        if kind in _STATIC and answer.status == 200 and held < _STATIC_BYTES:
            self._static[url] = answer
        return answer

    def _start(self, asked: Any, visit: Visit) -> Future[RawResponse]:
        """Send a request from a thread of its own. A redirect goes back to the browser, which asks for its target."""
        if refusal := self._scope.refusal(url := asked["url"]):
            origin = origin_of(url)
            raise FetchError(f"{origin.place if origin and not self._scope.includes(origin) else url} {refusal}")
        if visit.requests - visit.earlier_requests >= _MOST_REQUESTS:
            raise FetchError(f"{visit.response.url} makes more than {_MOST_REQUESTS} requests")
        visit.requests += 1
        self._cookies.from_browser()
        request = _request(asked)
        return in_background(partial(self._client.hop, request, dict(request.headers)))

    def _finished(self, coming: Future[RawResponse]) -> RawResponse:
        answer = coming.result()
        self._cookies.to_browser()
        if answer.location:
            return RawResponse(answer.status, {**answer.headers, "Location": answer.location}, b"")
        return answer

    def _warn_of_gap(self, cause: str) -> None:
        warning = f"the browser went without a part of the page: {cause}"
        if warning not in self._warnings and len(self._warnings) < _MOST_WARNINGS:
            self._warnings.append(ResultWarning("render-incomplete", warning))


class _SharedCookies:
    """Keeps the run's cookies of the start origin and the browser's in step. Only the client sends any.

    Each side takes over what the other has since set, changed or deleted.
    """

    def __init__(self, credentials: Credentials, home: Origin, context: Any) -> None:
        self._credentials = credentials
        self._home = home
        self._context = context
        self._agreed: dict[_Place, str] = {}

    def to_browser(self) -> None:
        ours = {place: cookie.value or "" for place, cookie in self._ours().items() if not _is_http_only(cookie)}
        for name, path in self._agreed.keys() - ours.keys():
            self._context.clear_cookies(name=name, path=path)
            del self._agreed[name, path]
        for (name, path), value in ours.items() - self._agreed.items():
            with suppress(Exception):  # Chromium is stricter about names and values than servers are
                cookie = {"name": name, "value": value, "domain": self._home.host, "path": path}
                self._context.add_cookies([cookie | {"secure": self._home.scheme == "https"}])
                self._agreed[name, path] = value

    def from_browser(self) -> None:
        found = (one for one in self._context.cookies() if self._is_home(one["domain"]))
        theirs, ours = {(one["name"], one["path"]): one["value"] for one in found}, self._ours()
        for place in (self._agreed.keys() - theirs.keys()) & ours.keys():
            self._credentials.remove(ours[place])
        for (name, path), value in theirs.items() - self._agreed.items():
            earlier = ours.get((name, path))
            if earlier is None or not _is_http_only(earlier):
                self._credentials.add(make_cookie(name, value, (earlier and earlier.domain) or self._home.host, path))
        self._agreed = theirs

    def _ours(self) -> dict[_Place, Cookie]:
        return {(one.name, one.path or "/"): one for one in self._credentials.cookies() if self._is_home(one.domain)}

    def _is_home(self, domain: str) -> bool:
        names = (f".{self._home.host}", f".{self._home.host}.local")
        return not domain or any(name.endswith(f".{domain.lstrip('.')}") for name in names)


def _is_http_only(cookie: Cookie) -> bool:
    return any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly")))
