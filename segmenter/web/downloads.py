"""Many detail pages at once, each for the link that led to it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count, starmap
from typing import NamedTuple, Protocol

from segmenter.cues.status.verdict import PASSED, Kind, Verdict
from segmenter.errors import SegmenterError
from segmenter.page import Page
from segmenter.page.urls import canonical
from segmenter.web.http.messages import Request, Response

_MOST_WAITING = 24  # pages held back until others show what a detail page is like

Hops = Sequence[tuple[Request, Response]]


class Fetched(NamedTuple):
    request: Request
    page: Page | None
    hops: Hops = ()  # what there is to save
    error: SegmenterError | None = None


Download = Callable[[], Fetched]  # waits for the page


class PeerCheck(Protocol):
    def judge(self, url: str, page: Page) -> Verdict:
        """The verdict on a page that has just come. It is unsure where only its peers can tell."""

    def settle(self, url: str, page: Page) -> Verdict:
        """The verdict on such a page, by the peers so far."""

    @property
    def has_peers(self) -> bool: ...


@dataclass
class Downloads:
    """Those of one call of `Site.fetch_many`, whose methods it is given."""

    begin: Callable[[str], Download]
    settle: Callable[[Fetched, Verdict, int], bool]
    discard: Callable[[Fetched], None]
    check: PeerCheck | None
    room: int  # for downloads ahead of the caller; none once they must be made one at a time
    _ahead: deque[tuple[str, Download]] = field(default_factory=deque)
    _links_by_end: dict[str, str] = field(default_factory=dict)  # of the links that a session has redirected

    def pages(self, urls: Iterable[str], at_hand: Mapping[str, Page]) -> Iterator[tuple[str, Page | SegmenterError]]:
        waiting: list[tuple[str, Fetched, Verdict]] = []
        for url, fetched in self._arrivals(urls, at_hand):
            waiting.append((url, fetched, self._judge(url, fetched)))
            needs_peers = self.check and waiting[0][2].kind is Kind.UNSURE and not self.check.has_peers
            if not needs_peers or len(waiting) >= _MOST_WAITING:
                yield from starmap(self._settled, waiting)
                waiting = []
        yield from starmap(self._settled, waiting)

    def _judge(self, url: str, fetched: Fetched) -> Verdict:
        return self.check.judge(url, fetched.page) if self.check and fetched.page else PASSED

    def _settled(self, url: str, fetched: Fetched, verdict: Verdict) -> tuple[str, Page | SegmenterError]:
        tries = count(1)
        while fetched.page is not None:
            if self.check and verdict.kind is Kind.UNSURE:
                verdict = self.check.settle(url, fetched.page)
            if not self.settle(fetched, verdict, next(tries)):
                return url, verdict.error(url) if verdict.is_failure else fetched.page
            self._wait_for_all()  # another record's link may have changed what the session shows
            fetched = self.begin(url)()
            verdict = self._judge(url, fetched)
        assert fetched.error is not None
        return url, fetched.error

    def _arrivals(self, urls: Iterable[str], at_hand: Mapping[str, Page]) -> Iterator[tuple[str, Fetched]]:
        for url in urls:
            download = partial(Fetched, Request(url), at_hand[url]) if url in at_hand else cache(self.begin(url))
            self._ahead.append((url, download))
            while len(self._ahead) > self.room:
                yield self._next()
        while self._ahead:
            yield self._next()

    def _next(self) -> tuple[str, Fetched]:
        if self.room and self._links_end_alike():
            self._wait_for_all()
            self.room = 0
            self._ahead = deque((url, self._alone(url, download)) for url, download in self._ahead)
        url, download = self._ahead.popleft()
        return url, download()

    def _links_end_alike(self) -> bool:
        """Whether two links lead to one address, which shows the record that the session chose last."""
        for url, download in self._ahead:
            if (end := _end_in_session(download())) and self._links_by_end.setdefault(end, url) != url:
                return True
            if len(self._links_by_end) != 1:  # the first that is redirected waits for a second
                break
        return False

    def _alone(self, url: str, download: Download) -> Download:
        if _end_in_session(fetched := download()) is None:
            return download
        self.discard(fetched)
        return lambda: self.begin(url)()

    def _wait_for_all(self) -> None:
        for _, download in self._ahead if self.room else ():
            download()


def _end_in_session(fetched: Fetched) -> str | None:
    """The address to which the server has just redirected a link, if cookies may say what it shows there."""
    response = fetched.hops[-1][1] if fetched.hops else None
    if response is None or not response.in_session or response.saved_at is not None:
        return None
    return end if (end := canonical(response.url)) != canonical(fetched.request.url) else None
