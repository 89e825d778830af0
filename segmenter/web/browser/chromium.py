"""Running a page's scripts in Chromium, and pressing or scrolling for more rows."""

from __future__ import annotations

import json
import os
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

from segmenter.errors import FetchError, MissingExtraError, ResultWarning
from segmenter.page.decoding import require_html
from segmenter.passwords import without_password
from segmenter.settings import Settings
from segmenter.web.browser.network import Network, Visit, encoded
from segmenter.web.http.client import Client
from segmenter.web.http.messages import Action, Response, WrongPageError
from segmenter.web.http.scope import Scope, origin_of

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
_WINDOW = {"width": 1920, "height": 1080}  # a grid draws only the columns that fit
# Seconds with no request, no timer and no change, after which a page is at rest:
_QUIET = 0.5
_QUIET_AFTER_ROWS = 0.15  # if new rows have come
_QUIET_WITH_WORKER = 2.0  # if it has a worker, whose work does not show
_LONGEST_BUSY = 10.0  # a page with a ticker never comes to rest, and is taken as it stands
_POLL_MILLISECONDS = 30
_MOST_SCROLLS = 30  # in one step, past what follows the list


class Browser:
    """One Chromium for a run. Playwright belongs to the thread that started it, so pages are rendered in turn."""

    def __init__(self, client: Client, scope: Scope, settings: Settings, warnings: list[ResultWarning]) -> None:
        if find_spec("playwright") is None:
            raise MissingExtraError.of("`Settings(render=True)`", "browser")
        self._program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
        if self._program is None:
            raise MissingExtraError("`Settings(render=True)` needs Chromium: install it, so that chromium is on PATH")
        self._settings = settings
        self._network = Network(client, scope, settings, warnings)
        self._thread = ThreadPoolExecutor(1, "segmenter-browser")
        self._closed = threading.Event()
        self._playwright: Any = None
        self._context: Any = None
        self._list: _Tab | None = None

    def render(self, response: Response) -> Response:
        """The document that the page's scripts make of it."""
        return self._in_turn(response.url, lambda: self._load(response, keep=False))

    def open(self, response: Response) -> Response:
        """The same, but the page stays open for `act`."""
        return self._in_turn(response.url, lambda: self._load(response, keep=True))

    def act(self, action: Action) -> Response:
        """The open page after a press or a scroll."""
        tab = self._list
        assert tab is not None
        return self._in_turn(tab.visit.response.url, lambda: self._act(tab, action))

    def close(self) -> None:
        self._closed.set()
        self._thread.submit(self._stop)
        self._thread.shutdown()

    def _in_turn(self, url: str, work: Callable[[], Response]) -> Response:
        from playwright.sync_api import Error

        if self._closed.is_set():
            raise FetchError("the run has ended")
        try:
            return self._thread.submit(work).result()
        except Error as error:
            cause = str(error).strip().partition("\n")[0]
            raise FetchError(f"Chromium failed on {url} ({cause}): try without the browser") from error

    def _start(self) -> Any:
        from playwright.sync_api import sync_playwright

        if self._context is None:
            self._playwright = self._playwright or sync_playwright().start()
            # Playwright turns the sandbox off unless it is told otherwise, and only root has to do without.
            sandbox = not (hasattr(os, "geteuid") and os.geteuid() == 0)
            chromium = self._playwright.chromium.launch(
                executable_path=self._program, args=_FLAGS, chromium_sandbox=sandbox, handle_sigint=False
            )
            self._context = chromium.new_context(service_workers="block", accept_downloads=False, viewport=_WINDOW)
            self._context.add_init_script(
                files("segmenter.web.browser").joinpath("page.js").read_text(encoding="utf-8")
            )
            self._network.attach(chromium, self._context)
        return self._context

    def _stop(self) -> None:
        if self._playwright is not None:
            with suppress(Exception):  # Ctrl-C reaches Playwright's own process too
                self._playwright.stop()

    def _load(self, response: Response, *, keep: bool) -> Response:
        require_html(response.body, response.content_type, response.url)
        if self._closed.is_set():
            raise FetchError("the run has ended")
        context = self._start()
        if keep:
            self._list = None
        tab = _Tab(context, response, self._settings, self._closed)
        try:
            with self._network.serving(tab.visit):
                rendered = tab.load()
            self._list = tab if keep else self._list
            return rendered
        finally:
            self._close_others()

    def _act(self, tab: _Tab, action: Action) -> Response:
        try:
            with self._network.serving(tab.visit):
                return tab.act(action)
        finally:
            self._close_others()

    def _close_others(self) -> None:
        for page in self._context.pages:
            if self._list is None or page is not self._list.page:
                page.close()


class _Tab:
    """One page in the browser. Every question to it has a timeout, as a script in an endless loop never answers."""

    def __init__(self, context: Any, response: Response, settings: Settings, closed: threading.Event) -> None:
        self.page = context.new_page()
        session = context.new_cdp_session(self.page)
        self.visit = Visit(response, session.send("Target.getTargetInfo")["targetInfo"]["targetId"])
        session.detach()
        self._settings = settings
        self._closed = closed

    def load(self) -> Response:
        self.page.goto(self.visit.response.url, wait_until="commit", timeout=self._settings.timeout * 1000)
        self._settle(is_step=False)
        return self._snapshot()

    def act(self, action: Action) -> Response:
        visit = self.visit
        visit.begin_step(is_press=action.control is not None)
        went = self._ask("begin", action)
        if action.control is not None and not went:
            raise WrongPageError(f"the pager of {visit.response.url} changed before it could be pressed")
        for _ in range(_MOST_SCROLLS):
            self._settle(is_step=True)
            if action.control is not None or visit.failure or self._ask("hasMoved") or not self._ask("scroll", False):
                break
        if failure := visit.failure_of_step(has_moved=self._ask("hasMoved")):
            raise WrongPageError(f"the rows that {visit.response.url} asked for did not come: {failure}")
        return self._snapshot()

    def _settle(self, *, is_step: bool) -> None:
        """Wait until the page is at rest. The clock stands still while the client fetches for it."""
        visit, last = self.visit, None
        changed = began = visit.clock()
        while visit.clock() - began < min(_LONGEST_BUSY, self._settings.timeout):
            if self._closed.is_set():
                raise FetchError("the run has ended")
            self.page.wait_for_timeout(_POLL_MILLISECONDS)
            state = self._ask("state")
            if (now := (state["changes"], visit.requests)) != last or state["busy"]:
                last, changed = now, visit.clock()
                continue
            quiet = visit.clock() - changed
            if quiet >= (_QUIET_WITH_WORKER if state["workers"] else _QUIET):
                return
            if is_step and quiet >= _QUIET_AFTER_ROWS and not state["workers"] and self._ask("hasMoved"):
                return

    def _snapshot(self) -> Response:
        response, limits = self.visit.response, self._settings.limits
        html = self._ask("snapshot", most=int(limits.page_bytes))
        if html is None:
            raise limits.refusal("page_bytes", f"the scripts of {response.url} make it too large")
        url = without_password(self.page.url) if origin_of(self.page.url) else response.url
        content_type, body = encoded(html, self.visit.encoding)
        return replace(response, url=url, content_type=content_type, body=body, rendered=True)

    def _ask(self, function: str, argument: Any = None, most: int = 0) -> Any:
        """Call a function of page.js. An answer of more than `most` characters gives None."""
        from playwright.sync_api import Error
        from playwright.sync_api import TimeoutError as Timeout

        call = f"window.__segmenter.{function}({json.dumps(argument)})"
        call = f"(text => text.length > {most} ? null : text)({call})" if most else call
        while True:
            requests = self.visit.requests
            try:
                handle = self.page.wait_for_function(
                    f"() => window.__segmenter && [{call}]", timeout=self._settings.timeout * 1000
                )
            except Timeout:
                if requests == self.visit.requests:
                    cause = f"the scripts of {self.visit.response.url} did not end in {self._settings.timeout:g} s"
                    raise FetchError(f"{cause}: raise `Settings.timeout`, or try without the browser") from None
                continue
            with suppress(Error):  # the page has moved on since it answered
                answer = handle.json_value()[0]
                handle.dispose()
                return answer
            if function == "begin":
                return True
