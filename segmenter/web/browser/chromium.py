"""Running a page's scripts in Chromium."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from segmenter.cues.markup.scripts import adds_text, script_profile
from segmenter.errors import FetchError, MissingExtraError, ResultWarning, UsageError
from segmenter.page.decoding import require_html
from segmenter.settings import Settings, StrPath
from segmenter.web.browser.network import Network, as_rendered
from segmenter.web.browser.searching import type_search
from segmenter.web.browser.tab import Tab
from segmenter.web.http.client import Client
from segmenter.web.http.messages import Action, Response, Typing
from segmenter.web.http.scope import Scope

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
_ON_MACOS = [
    f"{folder}/{name}.app/Contents/MacOS/{name}"
    for name in ("Chromium", "Google Chrome", "Microsoft Edge")
    for folder in ("/Applications", "~/Applications")
]
_ON_WINDOWS = [
    f"${{{folder}}}/{maker}/Application/{name}.exe"
    for maker, name in (("Chromium", "chrome"), ("Google/Chrome", "chrome"), ("Microsoft/Edge", "msedge"))
    for folder in ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")
]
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
_SCRIPTS = ("dom", "activity", "snapshot", "grids", "fields", "steps")


def _program(chosen: StrPath | None) -> str:
    """The user's browser, or else one on PATH, or where macOS or Windows installs it."""
    places = [*_PROGRAMS, *_ON_MACOS, *_ON_WINDOWS] if chosen is None else [str(chosen)]
    if found := next(filter(None, (shutil.which(os.path.expandvars(Path(one).expanduser())) for one in places)), None):
        return found
    if chosen is not None:
        raise UsageError(f"there is no program {str(chosen)!r}: give `Settings.browser` the path of Chromium or Chrome")
    raise MissingExtraError(
        "`Settings(render=True)` needs Chromium or Chrome: install it, or name it in `Settings.browser`"
    )


class Browser:
    """One Chromium for a run. Playwright belongs to the thread that started it, so pages are rendered in turn."""

    def __init__(self, client: Client, scope: Scope, settings: Settings, warnings: list[ResultWarning]) -> None:
        if find_spec("playwright") is None:
            raise MissingExtraError.of("`Settings(render=True)`", "browser")
        self._program = _program(settings.browser)
        self._settings = settings
        self._network = Network(client, scope, settings, warnings)
        self._thread = ThreadPoolExecutor(1, "segmenter-browser")
        self._closed = threading.Event()
        self._playwright: Any = None
        self._context: Any = None
        self._list: Tab | None = None
        self._adds_text: dict[Hashable, bool] = {}  # for each set of scripts that detail pages have
        self._detail_lock = threading.Lock()

    def open(self, response: Response, *, is_form: bool = False) -> Response:
        """The document that the page's scripts make of it. The page stays open for `act`.

        A form that is loaded again for a search comes back as it is.
        """
        return self._in_turn(response.url, lambda: self._load(response, keep=True, is_form=is_form))

    def act(self, action: Action | Typing) -> Response:
        """The open page after a press, a scroll or a search."""
        tab = self._list
        assert tab is not None
        return self._in_turn(tab.visit.response.url, lambda: self._act(tab, action))

    def render_detail(self, response: Response) -> Response:
        """The first page with each set of scripts is rendered. If they add no text, its like are taken as they come."""
        page = response.page(self._settings)
        profile = script_profile(page)
        with self._detail_lock:
            if profile is not None and self._adds_text.get(profile, True):
                rendered = self._in_turn(response.url, lambda: self._load(response, keep=False))
                self._adds_text[profile] = profile in self._adds_text or adds_text(page, rendered.page(self._settings))
                if self._adds_text[profile]:
                    return rendered
        return as_rendered(response, page.html, page.encoding)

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
            folder = files("segmenter.web.browser") / "scripts"
            code = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
            self._context.add_init_script(f"(() => {{\n{code}\n}})();")
            self._network.attach(chromium, self._context)
        return self._context

    def _stop(self) -> None:
        if self._playwright is not None:
            with suppress(Exception):  # Ctrl-C reaches Playwright's own process too
                self._playwright.stop()

    def _load(self, response: Response, *, keep: bool, is_form: bool = False) -> Response:
        require_html(response.body, response.content_type, response.url)
        if self._closed.is_set():
            raise FetchError("the run has ended")
        if keep:
            self._list = None
        tab = Tab(self._start(), self._network, response, self._settings, self._closed)
        with self._serving(tab):
            rendered = tab.load(is_form=is_form)
            self._list = tab if keep else self._list
        return rendered

    def _act(self, tab: Tab, action: Action | Typing) -> Response:
        with self._serving(tab):
            return tab.act(action) if isinstance(action, Action) else type_search(tab, action)

    @contextmanager
    def _serving(self, tab: Tab) -> Iterator[None]:
        """Answer the tab's requests. Afterwards, no page stays open but the list's."""
        try:
            with self._network.serving(tab.visit):
                yield
        finally:
            for page in self._context.pages:
                if self._list is None or page is not self._list.page:
                    page.close()
