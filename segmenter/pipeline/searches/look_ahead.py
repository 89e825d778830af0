"""Sending searches until one has a page full enough to teach the layout. The pages before it wait on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from segmenter.cues.status.verdict import Kind, Role
from segmenter.errors import LoginError, SegmenterError, UsageError
from segmenter.page.segmentation import CREDIBLE, SURE
from segmenter.pipeline.reading.inferred import FULL
from segmenter.pipeline.reading.layout import Located
from segmenter.pipeline.searches.first_pages import FirstPages, Pending
from segmenter.pipeline.searches.seeds import Seed
from segmenter.settings import SOLVERS
from segmenter.spool import Spool
from segmenter.web.http.messages import Request

_FOR_A_SURE_ONE = 10  # searches; then the best full page is taken, whatever the doubt
_FOR_A_FULL_ONE = 100  # then a page with one or two hits is taken
_AMPLE = 8  # records; more teach little more


class _Sample:
    """A search's first page, read alone."""

    def __init__(self, search: Pending, located: Located) -> None:
        self.search = search
        self.located = located
        page = located.page
        self._records = [{leaf.text for leaf in page.region.leaves[start:stop]} for start, stop in page.spans]
        self._texts = {leaf.text for one in (page.document, page.region) for leaf in one.leaves}
        self.is_by_template = page.segmentation.method == "template"
        self._confidence = page.segmentation.confidence
        self.examples = page.examples_shown

    def compare_with(self, other: _Sample) -> None:
        """Drop the records that the other page shows too: where hits are few, a menu or a notice may pass for them."""
        self._records = [texts for texts in self._records if not texts <= other._texts]

    @property
    def size(self) -> int:
        """The records that no other search is known to show."""
        return len(self._records)

    @property
    def rank(self) -> tuple[float, ...]:
        """Examples that no list shows are on detail pages, and most likely on those of the first search with hits."""
        if self.located.page.query.examples and not self.examples:
            return (self.is_by_template,)
        is_credible, size = self._confidence >= CREDIBLE, min(self.size, _AMPLE)
        return self.is_by_template, self.examples, size > 0, is_credible, size, self._confidence

    @property
    def is_beyond_doubt(self) -> bool:
        is_clean = self.size == len(self.located.page.spans) >= FULL and self._confidence >= SURE
        return is_clean or (self.size >= _AMPLE and self._confidence >= CREDIBLE)


class LookAhead:
    """After `teach`, it iterates over the searches that were sent."""

    def __init__(self, first_pages: FirstPages, advance: Callable[[int], None]) -> None:
        self._seeds = first_pages.seeds
        self._site = first_pages.seeds.site
        self._first_pages = first_pages
        self._advance = advance
        self._waiting: Spool[Pending] = Spool()
        self._usage_error: UsageError | None = None  # such as a selector that matches nothing, as on a page with no hit

    def close(self) -> None:
        self._waiting.close()

    def teach(self, seeds: Iterator[Seed]) -> None:
        best: _Sample | None = None
        previous: _Sample | None = None
        try:
            for seed in seeds:
                if sample := self._sample(seed):
                    for other in filter(None, {best, previous}):
                        other.compare_with(sample)
                        sample.compare_with(other)
                    is_better = sample.located.page.spans and (best is None or sample.rank > best.rank)
                    best, previous = sample if is_better else best, sample
                if self._first_pages.is_refused or self._can_stop_sampling(best):
                    break
        except KeyboardInterrupt:
            self._site.halt()
        if best is not None:
            if self._seeds.query.details and best.search.seed != seed and not self._site.is_halted:
                self._go_back_to(best.search)  # its detail pages are to come
            self._first_pages.teach(best.search.seed, best.located)
        elif self._usage_error is not None and not self._first_pages.has_hits:
            raise self._usage_error

    def __iter__(self) -> Iterator[Pending]:
        is_latest = len(self._waiting) == 1  # the server has seen no other search since
        for search in self._waiting:
            if search.needs_session and not is_latest and not self._site.is_halted:
                yield Pending(search.seed)
                continue
            if search.page is not None and not is_latest:
                self._seeds.resume(search.seed)
            yield search

    def _go_back_to(self, search: Pending) -> None:
        self._seeds.resume(search.seed)
        if search.needs_session:
            with suppress(SegmenterError):
                self._site.page(self._seeds.request(search.seed)[0])

    def _can_stop_sampling(self, best: _Sample | None) -> bool:
        """Whether `best` is good enough to learn the layout from. It takes two searches to tell a list from a menu."""
        query = self._seeds.query
        if best is not None and query.examples:
            wanted = 1 if query.details else sum(map(len, query.read_examples.values()))
            return best.examples >= wanted or len(self._waiting) >= _FOR_A_SURE_ONE
        if best is not None and best.is_by_template:
            return True
        if best is None or best.size < FULL:
            return self._first_pages.has_hits and len(self._waiting) >= _FOR_A_FULL_ONE
        return len(self._waiting) >= (2 if best.is_beyond_doubt else _FOR_A_SURE_ONE)

    def _sample(self, seed: Seed) -> _Sample | None:
        search, sample = Pending(seed), None
        try:
            answered, located = self._first_pages.fetch(search, Role.SAMPLE)
            if located.verdict.is_failure:
                raise located.verdict.error(located.page.request.url)
            search = answered._replace(needs_session=_needs_session(answered, located))
            sample = _Sample(search, located)
        except UsageError as error:
            self._usage_error = self._usage_error or error
        except SegmenterError as error:
            if isinstance(error, LoginError) and not self._waiting:
                raise
            search = Pending(seed, error=error)
        self._waiting.add(search)
        self._advance(len(self._waiting) - 1)
        return sample


def _needs_session(search: Pending, located: Located) -> bool:
    """Whether its later requests may mean other pages after another search, as the addresses do not carry it."""
    page, request, values = located.page, search.request, search.seed.values
    if located.verdict.kind is not Kind.RECORDS or request is None or search.page is None:
        return False
    onward = located.layout.next_request(page) if page.query.pages != 1 else None
    if request.method != "GET" or search.page.url != request.url:
        return onward is not None or page.query.details or page.query.method in SOLVERS
    searched = {(name, value) for name, value in _pairs(request) if name in values or value in values.values()}
    return onward is not None and not (searched or _pairs(request)) <= _pairs(onward)


def _pairs(request: Request) -> set[tuple[str, str]]:
    return set(parse_qsl(urlsplit(request.url).query))
