"""Running a page's scripts in Chromium.

The browser has no network of its own: no name or address resolves in it. Each request that it makes is handed to
the client, so the scope, robots.txt, the rate, the size cap and the binding of credentials all hold.
"""

from __future__ import annotations

import os
import re
import shutil
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from http.cookiejar import Cookie
from importlib.util import find_spec
from typing import Any

from segmenter.errors import FetchError, MissingExtraError, ResultWarning, SegmenterError
from segmenter.page.decoding import decode, require_html
from segmenter.page.urls import canonical
from segmenter.settings import Settings
from segmenter.web.client import Client
from segmenter.web.credentials import make_cookie
from segmenter.web.messages import Request, Response, without_password
from segmenter.web.scope import Scope, origin_of
from segmenter.web.submission import charset_label
from segmenter.web.transport import Answer

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
)
_NEEDED = frozenset({"fetch", "script", "stylesheet", "xhr"})  # images, fonts and beacons add no text
_STATIC = frozenset({"script", "stylesheet"})
_OWN_HEADERS = re.compile(r"cookie|host|user-agent|accept-encoding|content-length|connection|sec-.*|:.*")
_TRANSFER_HEADERS = frozenset({"content-encoding", "content-length", "set-cookie", "transfer-encoding"})
_QUIET = 0.5  # seconds with no request and no change, after which the page counts as built
_LONGEST_BUSY = 10.0  # a page with a ticker never comes to rest, and is taken as it stands
_POLL_MILLISECONDS = 50
_MOST_REQUESTS = 300  # for one page; a script that polls must not keep a run going for ever
_STATIC_BYTES = 50_000_000  # of scripts and styles, which are fetched once for all pages
_MEASURE = "document.readyState === 'complete' ? document.documentElement.outerHTML.length : -Math.random()"
_NO_PEERS = "for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport']) delete window[name];"


class Browser:
    """One Chromium for a run. Playwright belongs to the thread that started it, so pages are rendered in turn."""

    def __init__(self, client: Client, scope: Scope, settings: Settings, warnings: list[ResultWarning]) -> None:
        if find_spec("playwright") is None:
            raise MissingExtraError.of("`Settings(render=True)`", "browser")
        self._program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
        if self._program is None:
            raise MissingExtraError("`Settings(render=True)` needs Chromium: install it, so that chromium is on PATH")
        assert scope.start is not None  # a site that is rendered has a URL
        self._home = scope.start
        self._client = client
        self._scope = scope
        self._settings = settings
        self._warnings = warnings
        self._static: dict[str, Answer] = {}
        self._thread = ThreadPoolExecutor(1, "segmenter-browser")
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._playwright: Any = None
        self._context: Any = None

    def render(self, response: Response) -> Response:
        """The document that the page's scripts make of it."""
        require_html(response.body, response.content_type, response.url)
        with self._turn:
            if self._closed.is_set():
                raise FetchError("the run has ended")
            visit = _Visit(response, self._settings, self._closed)
            return self._await(self._thread.submit(self._render, visit), visit)

    def close(self) -> None:
        self._closed.set()
        self._thread.submit(self._stop)
        self._thread.shutdown()

    def _await(self, outcome: Future[Response], visit: _Visit) -> Response:
        from playwright.sync_api import Error

        try:
            return outcome.result()
        except Error as error:
            cause = str(error).strip().partition("\n")[0]
            raise FetchError(
                f"Chromium failed on {visit.response.url} ({cause}): try without `Settings(render=True)`"
            ) from error

    def _start(self) -> Any:
        from playwright.sync_api import sync_playwright

        if self._context is None:
            self._playwright = self._playwright or sync_playwright().start()
            # Playwright turns the sandbox off unless it is told otherwise, and only root has to do without.
            sandbox = not (hasattr(os, "geteuid") and os.geteuid() == 0)
            chromium = self._playwright.chromium.launch(
                executable_path=self._program, args=_FLAGS, chromium_sandbox=sandbox, handle_sigint=False
            )
            self._context = chromium.new_context(service_workers="block", accept_downloads=False)
            self._context.add_init_script(_NO_PEERS)
        return self._context

    def _stop(self) -> None:
        if self._playwright is not None:
            with suppress(Exception):  # Ctrl-C reaches Playwright's own process too
                self._playwright.stop()

    def _render(self, visit: _Visit) -> Response:
        context = self._start()
        self._lend_cookies(context)
        tab = context.new_page()
        try:
            tab.route("**/*", lambda route: self._serve(route, tab, visit))
            tab.goto(visit.response.url, wait_until="commit", timeout=self._settings.timeout * 1000)
            html = visit.settled(tab)
            url = without_password(tab.url) if origin_of(tab.url) else visit.response.url
        finally:
            for opened in context.pages:
                opened.close()
        self._take_cookies(context)
        content_type, body = visit.encoded(html)
        return replace(visit.response, url=url, content_type=content_type, body=body, rendered=True)

    def _serve(self, route: Any, tab: Any, visit: _Visit) -> None:
        asked = route.request
        began = time.monotonic()
        main = asked.is_navigation_request() and asked.frame == tab.main_frame
        try:
            answer = self._document(asked, visit) if main else self._resource(asked, visit)
        except SegmenterError as error:
            answer = None
            self._warn(f"the browser went without a part of the page: {error}")
        visit.waited(time.monotonic() - began)
        with suppress(Exception):  # the tab has moved on, or is closed
            if answer is None:
                route.abort("aborted")
            else:
                headers = {
                    name: value for name, value in answer.headers.items() if name.lower() not in _TRANSFER_HEADERS
                }
                route.fulfill(status=answer.status, headers=headers, body=answer.body)

    def _document(self, asked: Any, visit: _Visit) -> Answer | None:
        """The page itself, which is at hand, or the page that one of its scripts moves on to."""
        response = visit.response
        if visit.requests:
            if asked.method != "GET":
                raise FetchError(f"a script sends a form to {asked.url}, and only the search form is sent")
            self._require_allowed(asked.url, visit)
            visit.requests += 1
            self._take_cookies(self._context)
            response = self._client.fetch(Request(without_password(asked.url), referer=response.url))
            if canonical(response.url) != canonical(asked.url):  # Chromium would follow a real redirect by itself
                refresh = {"Content-Type": "text/html", "Refresh": f"0; url={response.url}"}
                return Answer(200, refresh, b"<html></html>")
            self._lend_cookies(self._context)
        visit.requests = visit.requests or 1
        html, visit.encoding = decode(response.body, response.content_type, self._settings.encoding)
        content_type, body = visit.encoded(html)
        return Answer(200, {"Content-Type": content_type}, body)

    def _resource(self, asked: Any, visit: _Visit) -> Answer | None:
        if asked.resource_type not in _NEEDED or asked.method not in ("GET", "POST"):
            return None
        if asked.url in self._static:
            return self._static[asked.url]
        self._require_allowed(asked.url, visit)
        visit.requests += 1
        self._take_cookies(self._context)
        headers = {name: value for name, value in asked.headers.items() if not _OWN_HEADERS.fullmatch(name)}
        request = Request(without_password(asked.url), asked.method, asked.post_data_buffer or b"")
        _, answer, _ = self._client.follow(request, headers)
        self._lend_cookies(self._context)
        if answer.status >= 500 or answer.status in (401, 403, 429):
            self._warn(f"the browser went without a part of the page: {request.url} answers {answer.status}")
        held = sum(len(kept.body) for kept in self._static.values())
        if asked.resource_type in _STATIC and answer.status == 200 and held < _STATIC_BYTES:
            self._static[asked.url] = answer
        return None if 300 <= answer.status < 400 else answer

    def _require_allowed(self, url: str, visit: _Visit) -> None:
        if refusal := self._scope.refusal(url):
            origin = origin_of(url)
            elsewhere = origin is not None and not self._scope.includes(origin)
            raise FetchError(f"{origin.place if origin and elsewhere else without_password(url)} {refusal}")
        if visit.requests >= _MOST_REQUESTS:
            raise FetchError(f"{visit.response.url} makes more than {_MOST_REQUESTS} requests")

    def _lend_cookies(self, context: Any) -> None:
        """Scripts read tokens from cookies. What the browser itself would send is never used."""
        for cookie in self._home_cookies():
            if not any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly"))):
                with suppress(Exception):  # Chromium is stricter about names and values than servers are
                    context.add_cookies([{"name": cookie.name, "value": cookie.value or "", "url": self._home.url}])

    def _take_cookies(self, context: Any) -> None:
        """Keep the cookies that scripts have set or changed."""
        known = self._home_cookies()
        for found in context.cookies(self._home.url):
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

    def _warn(self, warning: str) -> None:
        if warning not in self._warnings and len(self._warnings) < 10:
            self._warnings.append(ResultWarning("render-incomplete", warning))


class _Visit:
    """One page in the browser, and its clock, which stands still while the client fetches for it."""

    def __init__(self, response: Response, settings: Settings, closed: threading.Event) -> None:
        self.response = response
        self.requests = 0
        self.encoding = "utf-8"
        self._settings = settings
        self._closed = closed
        self._began = self._changed = time.monotonic()

    def encoded(self, html: str) -> tuple[str, bytes]:
        """In the page's own encoding, which is also that of its forms, its links' queries and its scripts."""
        codec = "utf-8" if self.encoding.startswith("utf") else self.encoding
        return f"text/html; charset={charset_label(codec)}", html.encode(codec, "xmlcharrefreplace")

    def waited(self, seconds: float) -> None:
        self._began += seconds
        self._changed = time.monotonic()

    def settled(self, tab: Any) -> str:
        """The document, once it has stopped changing.

        Every question to the page has a timeout, as a script in an endless loop would never let it answer.
        """
        self._began = time.monotonic()
        size = None
        while time.monotonic() - self._began < min(_LONGEST_BUSY, self._settings.timeout):
            if self._closed.is_set():
                raise FetchError("the run has ended")
            tab.wait_for_timeout(_POLL_MILLISECONDS)
            if (now := self._ask(tab, _MEASURE)) != size:
                size, self._changed = now, time.monotonic()
            elif time.monotonic() - self._changed >= _QUIET:
                break
        limits = self._settings.limits
        if int(float(size or 0)) > limits.page_bytes:
            raise limits.refusal("page_bytes", f"the scripts of {self.response.url} make it too large")
        return self._ask(tab, "(document.doctype ? '<!doctype html>' : '') + document.documentElement.outerHTML")

    def _ask(self, tab: Any, expression: str) -> str:
        from playwright.sync_api import TimeoutError as Timeout

        while True:
            requests = self.requests
            try:
                handle = tab.wait_for_function(f"() => String({expression})", timeout=self._settings.timeout * 1000)
                return str(handle.json_value())
            except Timeout:
                if requests == self.requests:
                    cause = f"the scripts of {self.response.url} did not end in {self._settings.timeout:g} s"
                    raise FetchError(
                        f"{cause}: raise `Settings.timeout`, or try without `Settings(render=True)`"
                    ) from None
