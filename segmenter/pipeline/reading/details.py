"""The detail pages of one result page, fetched only when a step asks for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Protocol

from segmenter.cues.status.detail_pages import ENOUGH_EXAMPLES, DetailCheck
from segmenter.errors import FetchError, InputError, SegmenterError
from segmenter.page import Page, Span
from segmenter.page.urls import canonical
from segmenter.settings import Settings
from segmenter.web.http.messages import Request

_KEPT_NODES = 300_000  # about 100 MB of parsed pages; past it, pages are parsed again when asked for again
_KEPT_PAGES = 24  # if their fields are not wanted: the probes, and the first few, which may name the columns
_MOST_WAITING = 24  # pages held back until others show what a detail page is like


class Fetcher(Protocol):
    def may_follow(self, url: str) -> bool: ...

    def fetch_many(self, urls: Iterable[str]) -> Iterator[tuple[str, Page | SegmenterError]]: ...

    def discard(self, request: Request) -> None: ...

    def may_retry(self, request: Request, tries: int) -> bool: ...


class DetailPages:
    """Fetches each page once, and remembers which failed. Digest pages as they come: do not keep them all.

    With no site, none may be fetched.
    """

    def __init__(self, site: Fetcher | None, settings: Settings, *, read_twice: bool = True) -> None:
        self._site = site
        self._read_twice = read_twice
        self._settings = settings
        self._kept: dict[str, Page] = {}
        self._kept_nodes = 0
        self._failures: dict[str, SegmenterError] = {}
        self._check: DetailCheck | None = None
        self._passed: set[str] = set()
        self.requested: set[str] = set()
        self.takes_json = False

    def expect(self, page: Page, spans: Sequence[Span]) -> None:
        """From now on, a page that is plainly not its record's is asked for again, and then fails."""
        self._check = DetailCheck(page, spans) if spans else None

    def may_fetch(self, url: str) -> bool:
        """Whether the URL is on the site and does not look like an action. Makes no request."""
        return self._site is not None and self._site.may_follow(url)

    def fetch(self, urls: Iterable[str]) -> Iterator[tuple[str, Page]]:
        """Each distinct URL with its page, in the order given. Those that fail are left out: see `failure`."""
        return self._arrivals(urls) if self._check is None else self._checked(self._arrivals(urls), self._check)

    def _checked(self, arrivals: Iterable[tuple[str, Page]], check: DetailCheck) -> Iterator[tuple[str, Page]]:
        waiting: list[tuple[str, Page]] = []
        for url, page in arrivals:
            if url in self._passed or check.is_its_own(url, page):
                self._passed.add(url)
            waiting.append((url, page))
            if waiting[0][0] in self._passed or check.examples >= ENOUGH_EXAMPLES or len(waiting) >= _MOST_WAITING:
                yield from self._judged(waiting, check)
                waiting = []
        yield from self._judged(waiting, check)

    def _judged(self, pages: Iterable[tuple[str, Page]], check: DetailCheck) -> Iterator[tuple[str, Page]]:
        for url, arrived in pages:
            page: Page | None = arrived
            for tries in count(1):
                fault = page and url not in self._passed and check.fault(url, page)
                if not fault:
                    break
                self.reject(url, FetchError(f"{url}: {fault}", url=url))
                page = self._again(url, tries)
                if page is not None and check.is_its_own(url, page):
                    self._passed.add(url)
            if page is not None:
                yield url, page

    def _again(self, url: str, tries: int) -> Page | None:
        if self._site is None or not self._site.may_retry(Request(url), tries):
            return None
        del self._failures[canonical(url)]
        return self._keep(canonical(url), next(self._site.fetch_many([url]))[1])

    def _arrivals(self, urls: Iterable[str]) -> Iterator[tuple[str, Page]]:
        keys = {url: canonical(url) for url in urls}
        if (size := len(self.requested.union(keys.values()))) > self._settings.limits.detail_pages:
            raise self._settings.limits.refusal("detail_pages", f"the list has at least {size:,} detail pages")
        self.requested.update(keys.values())
        missing = dict.fromkeys(url for url, key in keys.items() if key not in self._kept and key not in self._failures)
        arriving = self._site.fetch_many(missing) if self._site else iter(())
        done = 0
        for url, key in keys.items():
            page = self._kept.get(key)
            if url in missing:
                page = self._keep(key, next(arriving)[1])
                done += 1
                if self._settings.progress:
                    self._settings.progress("detail pages", done, len(missing))
            if page is not None:
                yield url, page

    def at_hand(self, url: str) -> Page | None:
        """The page, if an earlier step fetched it and it is still in memory. Makes no request."""
        return self._kept.get(canonical(url)) if self._kept else None

    def failure(self, url: str) -> SegmenterError | None:
        return self._failures.get(canonical(url))

    def reject(self, url: str, error: SegmenterError) -> None:
        """Count a page that arrived as failed: it turned out to be an error or login page."""
        self._kept.pop(canonical(url), None)
        self._failures[canonical(url)] = error
        if self._site is not None:
            self._site.discard(Request(url))

    def _keep(self, key: str, answer: Page | SegmenterError) -> Page | None:
        if isinstance(answer, Page) and answer.data is not None and not self.takes_json:
            answer = InputError(f"{answer.url} is JSON, not HTML", url=answer.url)
        if isinstance(answer, SegmenterError):
            self._failures[key] = answer
            return None
        wanted = self._read_twice or len(self._kept) < _KEPT_PAGES
        if wanted and self._kept_nodes + len(answer.nodes) <= _KEPT_NODES:
            self._kept[key] = answer
            self._kept_nodes += len(answer.nodes)
        return answer
