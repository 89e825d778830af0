"""The detail pages of one result page. The solvers, the naming of columns and `details` share them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from segmenter.cues.status.detail_pages import DetailCheck
from segmenter.errors import InputError, SegmenterError
from segmenter.page import Page, Span
from segmenter.page.urls import canonical
from segmenter.settings import Settings
from segmenter.web.downloads import PeerCheck
from segmenter.web.site import Site

_KEPT_NODES = 300_000  # about 100 MB of parsed pages; past it, pages are parsed again when asked for again
_KEPT_PAGES = 24  # if their fields are not wanted: the probes, and the first few, which may name the columns


class DetailPages:
    """Fetches each page once, when a step asks for it, and remembers which failed.

    Digest pages as they come: do not keep them all.
    """

    def __init__(self, site: Site, settings: Settings, *, read_twice: bool = True) -> None:
        self._site = site
        self._read_twice = read_twice
        self._settings = settings
        self._kept: dict[str, Page] = {}
        self._kept_nodes = 0
        self._failures: dict[str, SegmenterError] = {}
        self._passed: set[str] = set()
        self._requested: set[str] = set()
        self.check: PeerCheck | None = None
        self.takes_json = False
        self._watch: Callable[[str, Page], None] | None = None

    def expect(self, page: Page, spans: Sequence[Span]) -> None:
        """From now on, a page that is plainly not its record's is asked for again, and then fails."""
        self.check = self.check or DetailCheck(page, spans)

    @contextmanager
    def watched(self, watch: Callable[[str, Page], None]) -> Iterator[None]:
        """Meanwhile, `watch` sees each page that is given out. So two steps can read a page that is not kept."""
        self._watch = watch
        try:
            yield
        finally:
            self._watch = None

    def may_fetch(self, url: str) -> bool:
        """Whether the URL is on the site and does not look like an action. Makes no request."""
        return self._site.may_follow(url)

    def fetch(self, urls: Iterable[str], check: PeerCheck | None = None) -> Iterator[tuple[str, Page]]:
        """Each distinct URL with its page, in the order given. Those that fail are left out: see `failure`.

        Every page must pass `check`, if one is given, whatever it has passed before.
        """
        keys = {url: canonical(url) for url in urls}
        if (size := len(self._requested.union(keys.values()))) > self._settings.limits.detail_pages:
            raise self._settings.limits.refusal("detail_pages", f"the list has at least {size:,} detail pages")
        self._requested.update(keys.values())
        keys = {url: key for url, key in keys.items() if key not in self._failures}
        at_hand = {url: self._kept[key] for url, key in keys.items() if key in self._kept}
        ready = {url for url in at_hand if not check and (not self.check or keys[url] in self._passed)}
        check = check or self.check
        arriving = self._site.fetch_many([url for url in keys if url not in ready], check, at_hand)
        done = count(1)
        for url, key in keys.items():
            page = at_hand[url] if url in ready else self._keep(key, next(arriving)[1])
            if url not in at_hand and self._settings.progress:
                self._settings.progress("detail pages", next(done), len(keys) - len(at_hand))
            if page is None:
                continue
            if check is not None:
                self._passed.add(key)
            if self._watch is not None:
                self._watch(url, page)
            yield url, page

    def at_hand(self, url: str) -> Page | None:
        """The page, if an earlier step fetched it and it is still in memory. Makes no request."""
        return self._kept.get(canonical(url)) if self._kept else None

    def failure(self, url: str) -> SegmenterError | None:
        return self._failures.get(canonical(url))

    def _keep(self, key: str, answer: Page | SegmenterError) -> Page | None:
        if (earlier := self._kept.pop(key, None)) is not None:
            self._kept_nodes -= len(earlier.nodes)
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
