"""Sending searches until one has a page full enough to teach the layout. The pages before it wait on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlsplit

from segmenter.cues.status.obstacles import FAILURES
from segmenter.errors import LoginError, SegmenterError, UsageError
from segmenter.page import Page
from segmenter.pipeline.layout import FULL, Layout, Sample
from segmenter.pipeline.query import Query
from segmenter.pipeline.search_form import SearchForm
from segmenter.settings import SOLVERS
from segmenter.spool import Spool
from segmenter.web.http.messages import Request
from segmenter.web.site import Site

_FOR_A_SURE_ONE = 10  # searches; then the best full page is taken, whatever the doubt
_FOR_A_FULL_ONE = 100  # then a page with one or two hits is taken
MOST_REFUSED = 10  # searches in a row that got a notice; then the site is left alone


@dataclass(frozen=True)
class Pending:
    """A search that is still to be read, with its answer if it has been sent."""

    values: dict[str, str]
    request: Request | None = None
    page: Page | None = None
    error: SegmenterError | None = None
    needs_session: bool = False  # its later requests may mean other pages after another search


class LookAhead:
    """After `teach`, it iterates over the searches that were sent."""

    def __init__(self, site: Site, form: SearchForm, query: Query, advance: Callable[[int], None]) -> None:
        self._site = site
        self._form = form
        self._query = query
        self._advance = advance
        self._waiting: Spool[Pending] = Spool()
        self._refused = 0
        self._usage_error: UsageError | None = None  # such as a selector that matches nothing, as on a page with no hit

    def close(self) -> None:
        self._waiting.close()

    def teach(self, layout: Layout, searches: Iterator[dict[str, str]]) -> None:
        best: Sample | None = None
        previous: Sample | None = None
        try:
            for values in searches:
                if sample := self._sample(values):
                    for other in filter(None, {best, previous}):
                        other.compare_with(sample)
                        sample.compare_with(other)
                    best, previous = best if best and best.rank >= sample.rank else sample, sample
                if self._refused >= MOST_REFUSED or (best and self._is_enough(best)):
                    break
        except KeyboardInterrupt:
            self._site.halt()
        if best and best.step.rows:
            if self._query.details and best.needs_session and best.values != values and not self._site.is_halted:
                self._site.search(self._form.request(best.values))  # its detail pages are to come
            layout.learn(best)
        elif self._usage_error is not None:
            raise self._usage_error

    def __iter__(self) -> Iterator[Pending]:
        is_latest = len(self._waiting) == 1  # the server has seen no other search since
        for search in self._waiting:
            if search.needs_session and not is_latest and not self._site.is_halted:
                yield Pending(search.values)
                continue
            if search.request is not None and search.page is not None:
                if not is_latest:
                    self._site.begin_search()
                self._site.adopt(search.page, search.request)
            yield search

    def _is_enough(self, model: Sample) -> bool:
        """One page alone does not show that its list is no menu."""
        if model.size < FULL:
            return bool(model.step.rows) and len(self._waiting) >= _FOR_A_FULL_ONE
        return len(self._waiting) >= (2 if model.is_beyond_doubt else _FOR_A_SURE_ONE)

    def _sample(self, values: dict[str, str]) -> Sample | None:
        search, sample = Pending(values), None
        try:
            request = self._form.request(values)
            page = self._site.search(request)
            search = Pending(values, request, page)
            sample = Sample(values, page, self._site, self._query)
            sample.needs_session = self._needs_session(request, sample)
            search = replace(search, needs_session=sample.needs_session)
            cause = sample.step.why_empty
            self._refused = self._refused + 1 if cause and cause.code in FAILURES else 0
        except UsageError as error:
            self._usage_error = self._usage_error or error
        except SegmenterError as error:
            if isinstance(error, LoginError) and not self._waiting:
                raise
            search = search if search.page else replace(search, error=error)
        self._waiting.add(search)
        self._advance(len(self._waiting) - 1)
        return sample

    def _needs_session(self, request: Request, sample: Sample) -> bool:
        """A site may keep the search in its session, unless the addresses carry it."""
        step = sample.step
        if not step.rows:
            return False
        onward = sample.start.reader.next_request(step.current, step.segmentation) if self._query.pages != 1 else None
        if not is_in_address(request, sample.page):
            return onward is not None or self._query.details or self._query.method in SOLVERS
        searched = {
            (name, value) for name, value in _pairs(request) if name in sample.values or value in sample.values.values()
        }
        return onward is not None and not (searched or _pairs(request)) <= _pairs(onward)


def is_in_address(request: Request, page: Page) -> bool:
    """Whether the address of the results holds the search."""
    return request.method == "GET" and page.url == request.url


def _pairs(request: Request) -> set[tuple[str, str]]:
    return set(parse_qsl(urlsplit(request.url).query))
