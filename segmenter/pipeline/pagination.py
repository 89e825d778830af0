"""Following a list over its result pages, and knowing when to stop."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from segmenter.cues.notices import says_no_results, stated_total
from segmenter.cues.obstacles import obstacle, single_hit, why_no_list
from segmenter.cues.pager_words import is_paged
from segmenter.errors import DriftError, FetchError, SegmenterError
from segmenter.page import Page, Segmentation
from segmenter.page.urls import canonical
from segmenter.pipeline.query import Query
from segmenter.pipeline.readers import Reader
from segmenter.pipeline.result_page import ResultPage
from segmenter.pipeline.tables import Row
from segmenter.web.messages import Request
from segmenter.web.paging import next_page
from segmenter.web.site import Site

_Key = tuple[str, str | None]  # a record's text and its detail link


@dataclass(frozen=True)
class Step:
    """One result page, with the text and the cells of its new records."""

    current: ResultPage
    segmentation: Segmentation
    rows: list[tuple[str, Row]]


class Pagination:
    """Iterates over the result pages. Of earlier pages it keeps a digest each, and the last one's records."""

    def __init__(self, site: Site, first: Page, reader: Reader, query: Query) -> None:
        self._site = site
        self._first = first
        self._reader = reader
        self._query = query
        self._requests = {site.request_for(first).key}
        self._digests: set[bytes] = set()
        self._last_keys: list[_Key] = []
        self.pages_read = 0
        self.repeats = 0  # records dropped because the page before had them
        self.stop_reason = ""
        self.more = False  # the pager goes on past the pages asked for
        self.scripted = False  # it goes on, but not by a link or a form
        self.failure: tuple[str, SegmenterError] | None = None

    def __iter__(self) -> Iterator[Step]:
        first = ResultPage(self._first, self._site, self._query)
        cause = self._why_not_the_list()
        step = Step(first, Segmentation((), self._query.method, warnings=(cause,)), []) if cause else self._read(first)
        while step is not None:
            self.pages_read += 1
            yield step
            request = self._next_request(step)
            step = self._fetch_and_read(request, step.current.page) if request else None

    def _why_not_the_list(self) -> str | None:
        """A login page has its menus, and a single hit its related items: any list there would be the wrong one."""
        page, query = self._first, self._query
        request = self._site.request_for(page)
        if query.within or query.list_number:
            return None
        if (cause := obstacle(page, request.url)) and not says_no_results(page):
            if query.template is not None:  # a nightly run must not take it for an empty result
                raise FetchError(f"{request.url}: {cause}")
            return cause
        cause = single_hit(page, request.url, request.body, is_search=request.is_search)
        return cause if cause and not stated_total(page) and not _has_numbered_pages(page) else None

    def _next_request(self, step: Step) -> Request | None:
        request = self._reader.next_request(step.current, step.segmentation) if step.segmentation.spans else None
        limits = self._query.settings.limits
        if not step.segmentation.spans:
            self.stop_reason = "the page has no list"
        elif request is None:
            self.scripted = step.current.pager(step.segmentation.spans).has_scripted_next()
            self.stop_reason = "only a script can fetch the next page" if self.scripted else "there is no next page"
        elif request.key in self._requests:
            self.stop_reason = "the pager leads back to a page already read"
        elif self.pages_read == self._query.pages:
            self.stop_reason, self.more = "the pages asked for were read", True
        elif self.pages_read >= limits.result_pages:
            self._fail(request.url, limits.refusal("result_pages", "the list has more result pages"))
        else:
            self._requests.add(request.key)
            return request
        return None

    def _fetch_and_read(self, request: Request, previous: Page) -> Step | None:
        try:
            page = self._site.page(request)
            self._site.forget()
            if (cause := obstacle(page, request.url)) and not says_no_results(page):
                raise FetchError(f"{request.url}: {cause}")
            step = self._read(ResultPage(page, self._site, self._query, previous))
        except SegmenterError as error:
            if isinstance(error, DriftError) and self._query.template is not None:
                raise
            self._fail(request.url, error)
            return None
        if step is not None and not step.segmentation.spans:
            self._end_without_records(step)
            return None
        return step

    def _end_without_records(self, step: Step) -> None:
        """An empty last page ends a list; a login page or a bot check in its place cuts it short."""
        page = step.current.whole
        self.stop_reason = "the next page has no records"
        if cause := why_no_list(page):
            self._fail(page.url, FetchError(f"{page.url}: {cause}"))
        elif not says_no_results(page) and self._reader.next_request(step.current, step.segmentation):
            self._fail(page.url, FetchError(f"{page.url} shows no records, though its pager goes on"))

    def _read(self, current: ResultPage) -> Step | None:
        segmentation, rows = self._reader.read(current)
        texts = [current.page.text(*span) for span in segmentation.spans]
        found = list(zip(texts, rows, strict=True))
        if self._query.pages == 1 or not found:
            return Step(current, segmentation, found)
        keys = [(text, row.detail_url and canonical(row.detail_url)) for text, row in found]
        digest = hashlib.sha256(repr(sorted(keys, key=repr)).encode()).digest()
        if digest in self._digests:
            self.stop_reason = "the next page repeats the records of an earlier one"
            return None
        self._digests.add(digest)
        repeated = _repeated(self._last_keys, keys)
        self._last_keys = keys
        self.repeats += len(repeated)
        return Step(current, segmentation, [entry for index, entry in enumerate(found) if index not in repeated])

    def _fail(self, url: str, error: SegmenterError) -> None:
        self.stop_reason, self.failure = f"result page {self.pages_read + 1} failed", (url, error)


def _has_numbered_pages(page: Page) -> bool:
    """A result list that goes on. A detail page's "next" leads to another record, not to a page number."""
    following = next_page(page)
    return following is not None and is_paged(following.request.url)


def _repeated(before: Sequence[_Key], keys: Sequence[_Key]) -> set[int]:
    """The records that the page before already gave.

    A record with a link is the same record wherever it stands. Rows without one can be equal by chance, as in a
    ledger, so they count only where the end of one page is the start of the next.
    """
    linked = {key for key in before if key[1]}
    sizes = range(min(len(before), len(keys)), 0, -1)
    overlap = next((size for size in sizes if before[-size] == keys[0] and before[-size:] == keys[:size]), 0)
    return {index for index, key in enumerate(keys) if index < overlap or key in linked}
