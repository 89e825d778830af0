"""One site as a run sees it: requests go in and pages come out, from the network, a saved site or files."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol, Self
from weakref import WeakKeyDictionary

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.status.obstacles import leads_home, obstacle, refresh_target
from segmenter.errors import FetchError, ResultWarning, SegmenterError, UsageError
from segmenter.page import Page
from segmenter.page.urls import is_web, resolve
from segmenter.passwords import without_password
from segmenter.settings import Settings, StrPath
from segmenter.web.http.messages import Request, Response, StatusError
from segmenter.web.http.scope import Scope
from segmenter.web.store.archives import Archive
from segmenter.web.store.local import LocalFiles
from segmenter.web.store.saved import SavedSite

_MOST_REFRESHES = 5
_FULL_PAGE = 50  # leaves; a page that only redirects has a line or two
_IGNORED = ResultWarning(
    "search-ignored", "the form came back as it was, so the search may not have run: name its button in `form`"
)


class Source(Protocol):
    """Where responses come from. Only one thread calls it."""

    def get(self, request: Request) -> Response:
        """A step of the walk through the site: the form, the search, a result page."""

    def start(self, request: Request) -> Callable[[], Response]:
        """Begin to fetch a detail page. Calling the result waits for it."""

    def accept(self, request: Request, response: Response) -> None:
        """The response turned out to be the page that was asked for, so it is worth saving."""

    def discard(self, request: Request) -> None:
        """It turned out not to be. Keep nothing of it."""

    def may_retry(self, request: Request, tries: int) -> bool:
        """Whether there is a point in asking again after so many tries. If so, it has discarded and waited."""

    def refetch(self, request: Request) -> Response | None:
        """What the server answers now, if there is one to ask. Nothing is kept."""

    def forget(self) -> None: ...

    def begin_search(self) -> None:
        """Keep nothing of the search before: in a session, its addresses now mean other pages."""

    def halt(self) -> None:
        """Download no more."""

    def close(self) -> None: ...


class Site:
    """`start_url` is http(s), a file whose neighbours may be read, or empty.

    With `saved`, pages come from that saved site or archive and no socket is opened. With `save`, pages that the
    folder lacks are fetched and added to it.
    """

    def __init__(
        self, start_url: str, settings: Settings, *, saved: StrPath | None = None, save: StrPath | None = None
    ) -> None:
        if saved is not None and save is not None:
            raise UsageError("`saved` reads a site offline and `save` downloads one: give only one of them")
        self.warnings: list[ResultWarning] = []  # what the user should know of pages that did arrive
        self.is_halted = False
        self.is_needless: Callable[[str], bool] | None = None  # for a detail page whose record the run has
        self._settings = settings
        self._start_url = (is_web(start_url) and resolve(start_url, "")) or start_url
        self._scope = Scope(without_password(self._start_url), settings.allow_hosts)
        self._files = LocalFiles(start_url, settings.limits) if start_url.startswith("file:") else None
        self._save = None if save is None else Path(save)
        if settings.render and saved is None and self._scope.start is None:
            raise UsageError(
                "`Settings(render=True)` runs the scripts of pages that it downloads: give the page's URL, not a file"
            )
        self._requests: WeakKeyDictionary[Page, Request] = WeakKeyDictionary()
        self._saved = saved is not None
        self._folder = saved or save
        self._reused: dict[str, datetime] = {}  # when each page that came from the folder was saved
        self._opened: Source | None = None if saved is None else _Offline(Path(saved), settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._opened is not None:
            self._opened.close()

    def may_follow(self, url: str) -> bool:
        """Whether the URL is on the site and does not look like an action. Makes no request."""
        return self._refusal(url) is None and not (self.is_needless and self.is_needless(url))

    def page(self, request: Request | str) -> Page:
        """The page at the end of any redirects and refreshes."""
        request = Request(request) if isinstance(request, str) else request
        with _about(request.url):
            request = self._permitted(request)
            page = self._arrive(request, self._get(request), detail=False)
        self._requests[page] = request
        if request.form_text is not None and request.form_text == page.text() and _IGNORED not in self.warnings:
            self.warnings.append(_IGNORED)
        return page

    def begin_search(self) -> None:
        """Call it before each of several searches, and before its form is loaded."""
        if self._opened is not None:
            self._opened.begin_search()

    def search(self, request: Request) -> Page:
        """The first page of one of several searches, which need not come from a form."""
        page = self.page(replace(request, is_search=True))
        self.adopt(page, request)
        return page

    def adopt(self, page: Page, request: Request) -> None:
        """Take the page for the answer to this request."""
        self._requests[page] = request

    def halt(self) -> None:
        """After an interrupt: from now on, only the pages that have arrived are to be had."""
        self.is_halted = True
        if self._opened is not None:
            self._opened.halt()

    def request_for(self, page: Page) -> Request:
        """The request that `page` answered, before any redirect."""
        return self._requests.get(page) or Request(page.url)

    def fetch_many(self, urls: Iterable[str]) -> Iterator[tuple[str, Page | SegmenterError]]:
        """One answer for each URL, in order. A login page or an error page with the status 200 is an error."""
        # Twice the number of threads keeps them busy while the caller digests a page.
        ahead: deque[tuple[str, Callable[[], Page]]] = deque()
        for url in urls:
            ahead.append((url, self._begin(url)))
            if len(ahead) > 2 * self._settings.concurrency:
                yield _outcome(*ahead.popleft())
        while ahead:
            yield _outcome(*ahead.popleft())

    def discard(self, request: Request) -> None:
        """Keep nothing of an answer that was not the page, in memory or in the saved site."""
        if self._opened is not None and is_web(request.url):
            self._opened.discard(request)

    def may_retry(self, request: Request, tries: int) -> bool:
        """Whether the request may be sent again after so many tries. If so, the wait before that is over."""
        if self._opened is None or not is_web(request.url) or not self._opened.may_retry(request, tries):
            return False
        self._reused.pop(request.key, None)
        return True

    def refetch(self, request: Request) -> Page | None:
        """The page as the server gives it now. None if there is no server to ask."""
        response = self._opened.refetch(request) if self._opened is not None and is_web(request.url) else None
        return response.page(self._settings) if response else None

    def was_saved(self, page: Page) -> bool:
        return self.request_for(page).key in self._reused

    @property
    def notes(self) -> list[str]:
        """How much of the run is old."""
        if not self._reused:
            return []
        first, last = (f"{pick(self._reused.values()):%Y-%m-%d %H:%M}" for pick in (min, max))
        when = f"on {first}" if first == last else f"between {first} and {last}"
        return [f"{len(self._reused):,} page(s) came from {self._folder} and not from the site: saved {when} UTC"]

    def forget(self) -> None:
        """Drop the bodies that were kept so that nothing is downloaded twice."""
        if self._opened is not None:
            self._opened.forget()

    @property
    def _source(self) -> Source:
        if self._opened is None:
            from segmenter.web.online import Online

            self._opened = Online(self._start_url, self._scope, self._settings, self._save, self.warnings)
        return self._opened

    def _refusal(self, url: str) -> str | None:
        if self._files is not None and url.startswith("file:"):
            return None if self._files.includes(url) else "is not a page in the folder of the file that links to it"
        if self._saved and self._scope.start is None and is_web(url) and not changes_state(url):
            return None  # a page with no URL of its own has no site to stay on, and the saved site is all there is
        return self._scope.refusal(url)

    def _permitted(self, request: Request) -> Request:
        url = without_password(request.url)
        if url != request.url or not url.isascii() or " " in url:
            request = replace(request, url=(is_web(url) and resolve(url, "")) or url)
        if refusal := self._refusal(request.url):
            raise FetchError(f"{url} {refusal}")
        return request

    def _get(self, request: Request) -> Response:
        if self._files is not None and request.url.startswith("file:"):
            return self._files.get(request)
        return self._source.get(request)

    def _begin(self, url: str) -> Callable[[], Page]:
        try:
            request = self._permitted(Request(url))
            wait = self._source.start(request) if is_web(url) else partial(self._get, request)
        except SegmenterError as error:
            return partial(_raise, error)
        return lambda: self._arrive(request, wait(), detail=True)

    def _arrive(self, request: Request, response: Response, *, detail: bool) -> Page:
        asked_for = request.url
        for _ in range(_MOST_REFRESHES):
            page = response.page(self._settings)
            if response.saved_at is not None:
                self._reused[request.key] = response.saved_at
            target = refresh_target(page)
            if target is not None and len(page.leaves) > _FULL_PAGE and not self.may_follow(target):
                target = None  # a full page is of more use than the refusal
            problem: str | None = None if target else obstacle(page, asked_for)
            if detail and not problem and leads_home(page, asked_for):
                problem = "the site answered with its front page, so the page is gone"
            if problem and detail:
                raise FetchError(f"{asked_for}: {problem}")
            if not problem and is_web(request.url):
                self._source.accept(request, response)
            if target is None:
                return page
            if refusal := self._refusal(target):
                raise FetchError(f"{page.url} redirects to {target}, which {refusal}")
            request = Request(without_password(target), referer=page.url)
            response = self._source.start(request)() if detail and is_web(target) else self._get(request)
        raise FetchError(f"{asked_for} refreshes again and again: open it in a browser and give the URL where it ends")


class _Offline:
    """A saved site or an archive as a `Source`. Whatever it lacks is a 404."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self._archive = (Archive if os.path.isfile(path) else SavedSite)(path, settings.limits)  # noqa: PTH113

    def get(self, request: Request) -> Response:
        response = self._archive.get(request)
        if response is None:
            what = request.url if request.method == "GET" else f"the answer to this form at {request.url}"
            raise StatusError(f"{what} is not in the saved site (404): fetch it with `save`", status=404)
        return response

    def start(self, request: Request) -> Callable[[], Response]:
        return partial(self.get, request)

    def accept(self, request: Request, response: Response) -> None:
        """Nothing is saved."""

    def discard(self, request: Request) -> None:
        """An archive is only read."""

    def may_retry(self, request: Request, tries: int) -> bool:
        return False

    def refetch(self, request: Request) -> Response | None:
        return None

    def forget(self) -> None:
        """Nothing is kept."""

    def begin_search(self) -> None:
        """The archive tells searches apart by itself."""

    def halt(self) -> None:
        """Nothing is downloaded."""

    def close(self) -> None:
        """Nothing is open."""


@contextmanager
def _about(url: str) -> Iterator[None]:
    """Give any failure the address of the page that it befell."""
    try:
        yield
    except SegmenterError as error:
        error.url = error.url or without_password(url)
        raise


def _outcome(url: str, finish: Callable[[], Page]) -> tuple[str, Page | SegmenterError]:
    try:
        with _about(url):
            return url, finish()
    except SegmenterError as error:
        return url, error


def _raise(error: SegmenterError) -> Page:
    raise error
