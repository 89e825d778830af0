"""Sending searches until one has a page full enough to teach the layout. The pages before it wait on disk."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlsplit

from segmenter.cues.obstacles import FAILURES
from segmenter.errors import LoginError, SegmenterError, UsageError
from segmenter.page import Page
from segmenter.pipeline.layout import Layout, Sample
from segmenter.pipeline.query import SOLVERS, Query
from segmenter.pipeline.search_form import SearchForm
from segmenter.pipeline.warnings import LOW_CONFIDENCE
from segmenter.web.messages import Request
from segmenter.web.site import Site

_FOR_A_SECOND = 5  # searches after the model's, for one more that has hits
_FOR_A_SURE_ONE = 10  # then a full page is taken, however low the confidence
_FOR_A_FULL_ONE = 100  # then a page with one or two hits is taken
_MOST_REFUSED = 10
_BYTES_IN_MEMORY = 1_000_000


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

    def __init__(self, site: Site, form: SearchForm, query: Query, total: int) -> None:
        self._site = site
        self._form = form
        self._query = query
        self._total = total
        self._waiting = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (closed by `close`)
        self._count = 0
        self._refused = 0
        self._misuse: UsageError | None = None  # such as a selector that matches nothing, as on a page with no hit

    def close(self) -> None:
        self._waiting.close()

    def teach(self, layout: Layout, searches: Iterator[dict[str, str]]) -> None:
        best: list[Sample] = []  # the model and the runner-up
        previous, since = None, 0
        try:
            for values in searches:
                if sample := self._sample(values):
                    for other in filter(None, {*best, previous}):
                        other.compare_with(sample)
                        sample.compare_with(other)
                    best = sorted([*best, sample], key=lambda one: one.merit, reverse=True)[:2]
                    if sample in best and sample.needs_session and self._query.details:
                        sample.fetch_details()  # while the server still has this search
                    previous = sample
                since = 0 if best[:1] == [sample] else since + 1
                if self._refused >= _MOST_REFUSED or (best and self._is_enough(best, since)):
                    break
        except KeyboardInterrupt:
            self._site.halt()
        if best and best[0].step.rows:
            layout.learn(best[0], best[1] if best[1:] else None)
        elif self._misuse is not None:
            raise self._misuse

    def __iter__(self) -> Iterator[Pending]:
        self._waiting.seek(0)
        is_latest = self._count == 1  # the server has seen no other search since
        for _ in range(self._count):
            search: Pending = pickle.load(self._waiting)
            if search.needs_session and not is_latest and not self._site.is_halted:
                search = Pending(search.values)
            elif search.request is not None and search.page is not None:
                if not is_latest:
                    self._site.begin_search()
                self._site.adopt(search.page, search.request)
            yield search

    def _is_enough(self, best: list[Sample], since: int) -> bool:
        model = best[0]
        if not model.is_full:
            return bool(model.step.rows) and self._count >= _FOR_A_FULL_ONE
        is_sure = model.step.segmentation.confidence >= LOW_CONFIDENCE or self._count >= _FOR_A_SURE_ONE
        has_second = len(best) > 1 and best[1].merit[:2] == (True, True)
        return is_sure and (has_second or since >= _FOR_A_SECOND)

    def _sample(self, values: dict[str, str]) -> Sample | None:
        search, sample = Pending(values), None
        try:
            request = self._form.request(values)
            page = self._site.search(request)
            search = Pending(values, request, page)
            sample = Sample(page, self._site, self._query)
            sample.needs_session = self._needs_session(request, sample)
            search = replace(search, needs_session=sample.needs_session)
            cause = sample.step.why_empty
            self._refused = self._refused + 1 if cause and cause.code in FAILURES else 0
        except LoginError:
            raise
        except UsageError as error:
            self._misuse = self._misuse or error
        except SegmenterError as error:
            search = search if search.page else replace(search, error=error)
        pickle.dump(search, self._waiting)
        self._count += 1
        if self._query.settings.progress:
            self._query.settings.progress("searches", self._count, self._total)
        return sample

    def _needs_session(self, request: Request, sample: Sample) -> bool:
        """A site may keep the search in its session, unless the addresses carry it."""
        step = sample.step
        if not step.rows:
            return False
        onward = sample.start.reader.next_request(step.current, step.segmentation) if self._query.pages != 1 else None
        if not is_in_address(request, sample.page):
            return onward is not None or self._query.details or self._query.method in SOLVERS
        return onward is not None and not _pairs(request) <= _pairs(onward)


def is_in_address(request: Request, page: Page) -> bool:
    """Whether the address of the results holds the search."""
    return request.method == "GET" and page.url == request.url


def _pairs(request: Request) -> set[tuple[str, str]]:
    return set(parse_qsl(urlsplit(request.url).query))
