"""The network as a source of responses: concurrent, saved on request, and downloading nothing twice."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from segmenter.cues.obstacles import obstacle
from segmenter.errors import ResultWarning, SegmenterError
from segmenter.page import Page
from segmenter.settings import Settings
from segmenter.web.browser import Browser
from segmenter.web.client import Client
from segmenter.web.messages import Request, Response, StatusError
from segmenter.web.resume import Trail
from segmenter.web.saved import SavingSite
from segmenter.web.scope import Scope

_BYTES_IN_MEMORY = 16_000_000  # of one result page's detail pages; the rest wait in a temporary file


class Online:
    """Only one thread calls it; the downloads run in others."""

    def __init__(
        self, start_url: str, scope: Scope, settings: Settings, save: Path | None, warnings: list[ResultWarning]
    ) -> None:
        self._settings = settings
        self._client = Client(start_url, scope, settings)
        self._browser = Browser(self._client, scope, settings, warnings) if settings.render else None
        self._store = None if save is None else SavingSite(save, settings.limits)
        self._pool = ThreadPoolExecutor(max(int(settings.concurrency), 1), "segmenter-fetch")
        self._under_way: dict[str, Future[Response]] = {}
        self._kept, self._older = _Kept(), _Kept()
        self._unsaved: set[str] = set()
        self._trail = Trail(lambda step: self._parse(self._saved(step) or self._download(step)), self._live_page)
        self._resumed = False  # the server has seen the saved steps again
        self._has_steps: set[str] = set()

    def get(self, request: Request) -> Response:
        key = request.key
        if (known := self._kept.get(key) or self._older.get(key)) is not None:
            return known
        if (saved := self._saved(request)) is not None:
            if key not in self._has_steps:
                self._has_steps.add(key)
                self._trail.add(request, in_session=saved.in_session)
            return saved
        self._has_steps.add(key)
        return self._keep(key, lambda: self._step(request))

    def start(self, request: Request) -> Callable[[], Response]:
        key = request.key
        if key not in self._under_way and key not in self._kept:
            if (saved := self._saved(request)) is not None:
                return lambda: saved
            live = self._trail.renewed_link(request) if self._needs_session else request
            self._under_way[key] = self._pool.submit(self._download, live)

        def finish() -> Response:
            download = self._under_way.pop(key, None)
            return self._keep(key, download.result) if download else self._kept.get(key) or self.start(request)()

        return finish

    def accept(self, request: Request, response: Response) -> None:
        if self._store is not None and request.key in self._unsaved:
            self._store.put(request, response)
            self._unsaved.discard(request.key)

    def forget(self) -> None:
        """The last generation stays for `get`: the next result page may have been read early, for its template."""
        self._older.close()
        self._kept, self._older = _Kept(), self._kept
        for download in self._under_way.values():
            download.cancel()
        self._under_way.clear()

    def close(self) -> None:
        self._client.close()
        self._pool.shutdown(cancel_futures=True)
        self._kept.close()
        self._older.close()
        try:
            if self._store is not None:
                self._store.close()
        finally:
            if self._browser is not None:
                self._browser.close()

    def _step(self, request: Request) -> Response:
        if self._needs_session:
            return self._download(self._trail.renewed(request))
        if not self._trail:
            return self._download(request)
        # No cookie was ever set, so the saved tokens may still hold. They are renewed only if the server objects.
        try:
            response = self._download(request)
            if not obstacle(self._parse(response), request.url):
                return response
        except StatusError:
            pass
        self._resumed = True
        return self._download(self._trail.renewed(request))

    @property
    def _needs_session(self) -> bool:
        return self._resumed or self._trail.has_session

    def _saved(self, request: Request) -> Response | None:
        response = self._store.get(request) if self._store else None
        return response if response and (response.rendered or self._browser is None) else None

    def _download(self, request: Request) -> Response:
        response = self._client.fetch(request)
        return self._browser.render(response) if self._browser else response

    def _live_page(self, request: Request) -> Page:
        return self._parse(self._download(request))

    def _parse(self, response: Response) -> Page:
        return response.page(self._settings)

    def _keep(self, key: str, download: Callable[[], Response]) -> Response:
        try:
            response = download()
        except SegmenterError as error:
            self._kept.put(key, error)
            raise
        self._kept.put(key, response)
        if self._store is not None:
            self._unsaved.add(key)
        return response


class _Kept:
    """Answers by request. A failure is kept too, and raised again."""

    def __init__(self) -> None:
        self._bodies = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (closed by `close`)
        self._answers: dict[str, tuple[Response, int, int] | SegmenterError] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._answers

    def put(self, key: str, answer: Response | SegmenterError) -> None:
        if isinstance(answer, SegmenterError):
            self._answers[key] = answer
        else:
            self._answers[key] = replace(answer, body=b""), self._bodies.seek(0, 2), self._bodies.write(answer.body)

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
        self._bodies.close()
