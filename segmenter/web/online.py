"""The network as a source of responses: concurrent, saved on request, and downloading nothing twice."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import SpooledTemporaryFile

from segmenter.cues.status.obstacles import obstacle, says_no_hit
from segmenter.errors import FetchError, ResultWarning, SegmenterError
from segmenter.page.data import feeds
from segmenter.page.data.json_text import is_json
from segmenter.settings import Settings
from segmenter.web.browser.chromium import Browser
from segmenter.web.forms.login import Login
from segmenter.web.http.client import Client
from segmenter.web.http.messages import Request, Response, StatusError, Typing
from segmenter.web.http.pacing import back_off
from segmenter.web.http.scope import Scope
from segmenter.web.store.resume import TokenRenewal
from segmenter.web.store.saved import SavingSite

_MOST_FAILED_PAGES = 3  # then the site is taken to be in no passing trouble
_BYTES_IN_MEMORY = 16_000_000  # of one result page's detail pages; the rest wait in a temporary file


class Online:
    """Only one thread calls it; the downloads run in others."""

    def __init__(
        self, start_url: str, scope: Scope, settings: Settings, save: Path | None, warnings: list[ResultWarning]
    ) -> None:
        self._settings = settings
        self.client = Client(start_url, scope, settings)
        self._login = Login(self.client, start_url, scope, settings) if settings.login else None
        self._browser = Browser(self.client, scope, settings, warnings) if settings.render else None
        self.store = None if save is None else SavingSite(save, settings.limits, warnings)
        self._pool = ThreadPoolExecutor(max(int(settings.concurrency), 1), "segmenter-fetch")
        self._in_flight: dict[str, Future[Response]] = {}
        self._cache, self._older_cache = _Cache(), _Cache()
        self._unsaved: set[str] = set()  # the keys of what was downloaded, until its verdict is in
        self._trail = TokenRenewal(lambda step: self._saved(step) or self._download(step), self._download, settings)
        self._tab_at: str | None = None  # the request whose page the browser has open
        self._resumed = False  # the server has seen the saved steps again
        self._steps_taken: set[str] = set()  # in this search
        self._failed_pages = 0  # pages of the present result page that were wrong at every try

    def get(self, request: Request) -> Response:
        """A step of the walk through the site: the form, the search, a result page."""
        key = request.key
        if (known := self._cache.get(key) or self._older_cache.get(key)) is not None:
            return known
        is_new = key not in self._steps_taken
        self._steps_taken.add(key)
        if (saved := self._saved(request)) is not None:
            if is_new and request.action is None:
                self._trail.add(request, in_session=saved.in_session)
            return saved
        response = self._keep(key, lambda: self.take_step(request))
        self._tab_at = key
        return response

    def start(self, request: Request) -> Callable[[], Response]:
        """Begin to fetch a detail page. Calling the result waits for it."""
        key = request.key
        with suppress(SegmenterError):  # its record may stand on two result pages; what failed there is tried again
            if key not in self._cache and (earlier := self._older_cache.get(key)) is not None:
                self._cache.put(key, earlier)
        if key not in self._in_flight and key not in self._cache:
            if (saved := self._saved(request)) is not None:
                return lambda: saved
            live = self._trail.renewed_link(request) if self._needs_session else request
            self._in_flight[key] = self._pool.submit(self._download_detail, live)

        def finish() -> Response:
            download = self._in_flight.pop(key, None)
            return self._keep(key, download.result) if download else self._cache.get(key) or self.start(request)()

        return finish

    def save(self, request: Request, response: Response) -> None:
        if self.store is not None and request.key in self._unsaved:
            self.store.put(request, response)
            self._unsaved.discard(request.key)

    def discard(self, request: Request) -> None:
        self._tab_at = None if self._tab_at == request.key else self._tab_at
        self._cache.drop(request.key)
        self._older_cache.drop(request.key)
        if self.store is not None:
            self.store.remove(request)
            self._trail.remove(request)

    def may_retry(self, request: Request, tries: int) -> bool:
        """Whether there is a point in asking again after so many tries. If so, the wait before that is over."""
        if tries > self._settings.retries or self._failed_pages >= _MOST_FAILED_PAGES:
            self._failed_pages += 1
            return False
        self.client.pace(request.url).sleep(back_off(tries))
        return True

    def forget(self) -> None:
        """The last generation stays for `get`: the next result page may have been read early, for its template."""
        self._older_cache.close()
        self._cache, self._older_cache = _Cache(), self._cache
        for download in self._in_flight.values():
            download.cancel()
        self._in_flight.clear()
        self._failed_pages = 0

    def begin_search(self) -> None:
        self.forget()
        self.forget()  # the older generation too
        self._steps_taken.clear()
        self._trail.begin_search()
        if self._login is not None:
            self._login.begin_search()

    def close(self) -> None:
        self.client.close()
        self._pool.shutdown(cancel_futures=True)
        self._cache.close()
        self._older_cache.close()
        try:
            if self.store is not None:
                self.store.close()
        finally:
            if self._browser is not None:
                self._browser.close()

    def take_step(self, request: Request) -> Response:
        """The page as the server gives it now. Nothing is kept."""
        if request.action is not None:
            return self._act(request)
        if self._needs_session:
            return self._download(self._trail.renewed(request))
        if not self._trail:
            return self._download(request)
        # No cookie was ever set, so the saved tokens may still hold. They are renewed only if the server objects.
        with suppress(StatusError):
            response = self._download(request)
            if not obstacle(response.page(self._settings), request.url):
                return response
        self._resumed = True
        return self._download(self._trail.renewed(request))

    def _act(self, request: Request) -> Response:
        """A step in the browser. If the tab is elsewhere, as after a failure or a resume, it walks there again."""
        if self._browser is None:
            raise FetchError(f"the next rows of {request.url} are not saved: fetch them with `Settings(render=True)`")
        steps = [request]
        while (before := steps[-1].after) is not None and before.key != self._tab_at:
            steps.append(before)
        self._tab_at = None
        if steps[1:] and isinstance(steps[-2].action, Typing):
            self._browser.open(self._fetch(steps.pop()), is_form=True)
        for step in reversed(steps):
            response = self._browser.act(step.action) if step.action else self.take_step(step)
        return response

    @property
    def _needs_session(self) -> bool:
        return self._resumed or self._trail.has_session

    def _saved(self, request: Request) -> Response | None:
        response = self.store.get(request) if self.store else None
        if response is None or (self._browser is not None and not response.rendered and not _is_data(response)):
            return None
        return response

    def _fetch(self, request: Request) -> Response:
        return self._login.step(request) if self._login else self.client.fetch(request)

    def _download(self, request: Request) -> Response:
        try:
            response = self._fetch(request)
        except StatusError as error:
            is_search = request.is_search or (not request.referer and "?" in request.url)
            with suppress(SegmenterError):  # some sites send their ordinary page for "no results" with the status 404
                if is_search and error.response is not None and says_no_hit(error.response.page(self._settings)):
                    return replace(error.response, rendered=self._browser is not None)
            raise
        if self._browser is None or _is_data(response):
            return response
        self._tab_at = None
        return self._browser.open(response)

    def _download_detail(self, request: Request) -> Response:
        response = (self._login or self.client).fetch(request)
        return response if self._browser is None or _is_data(response) else self._browser.render_detail(response)

    def _keep(self, key: str, download: Callable[[], Response]) -> Response:
        try:
            response = download()
        except SegmenterError as error:
            self._cache.put(key, error)
            raise
        self._cache.put(key, response)
        if self.store is not None:
            self._unsaved.add(key)
        return response


def _is_data(response: Response) -> bool:
    start = response.body[: feeds.START].decode("latin-1")
    return is_json(start[:200], response.content_type) or feeds.is_feed(start) or start.startswith("\x1f\x8b")


class _Cache:
    """Answers by request. A failure is kept too, and raised again."""

    def __init__(self) -> None:
        self._bodies = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (closed by `close`)
        self._answers: dict[str, tuple[Response, int, int] | SegmenterError] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._answers

    def put(self, key: str, answer: Response | SegmenterError) -> None:
        if isinstance(answer, SegmenterError):
            self._answers[key] = answer
            return
        try:
            self._answers[key] = replace(answer, body=b""), self._bodies.seek(0, 2), self._bodies.write(answer.body)
            self._bodies.flush()
        except OSError:  # the disk is full, so what is wanted again is downloaded again
            self.close()
            self._bodies, self._answers = SpooledTemporaryFile(_BYTES_IN_MEMORY), {}  # noqa: SIM115

    def drop(self, key: str) -> None:
        self._answers.pop(key, None)

    def get(self, key: str) -> Response | None:
        answer = self._answers.get(key)
        if isinstance(answer, SegmenterError):
            raise answer
        if answer is None:
            return None
        response, start, size = answer
        self._bodies.seek(start)
        return replace(response, body=self._bodies.read(size))

    def close(self) -> None:
        with suppress(OSError):
            self._bodies.close()
