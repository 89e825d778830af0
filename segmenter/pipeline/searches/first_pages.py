"""The first page of each seed, read by one layout, and held to what the site shows when it has no hit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol

from segmenter.cues.paging.letters import index_of
from segmenter.cues.paging.words import counted_on
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.obstacles import leads_home
from segmenter.cues.status.verdict import Answer, Expected, Kind, Role, Verdict
from segmenter.errors import FetchError, InputError, LoginError, ResultWarning, SegmenterError, UsageError
from segmenter.page import Page
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.json_lists import request_for
from segmenter.pipeline.reading.layout import Layout, Located, expecting
from segmenter.pipeline.reading.locating import Locator, judged_alone
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Record
from segmenter.pipeline.searches.seeds import Seed, Seeds
from segmenter.web.http.messages import Request
from segmenter.web.paging import follow
from segmenter.web.site import Site

_MOST_REFUSED = 10  # searches in a row that got an error page; then the site is left alone
_REFUSALS = (Kind.SOFT_ERROR, Kind.BLOCKED)
_MOST_EMPTY = 12  # requests for the page after an empty one; some services give a new cursor for ever
_UNREACHED = ResultWarning(
    "unworked-control", "the data has no records but says that there is more, and no later page brought any: check it"
)


class Pending(NamedTuple):
    """A seed that is still to be read, with its answer if it has been sent."""

    seed: Seed
    request: Request | None = None
    page: Page | None = None
    error: SegmenterError | None = None
    needs_session: bool = False


class Tracker(Protocol):
    """A run that has stored rows chooses its own layout, and needs only some detail pages."""

    def locate(self, site: Site, request: Request, page: Page, expected: Expected) -> Located:
        """Read a first page, while the run has no layout."""

    def adopt(self, site: Site, located: Located, searched: Sequence[str]) -> Located:
        """The first such page with records, as the run's layout reads it."""

    def adopt_pages(self, pages: Sequence[Page], searched: Sequence[str]) -> Layout:
        """The layout for a run of pages that are each one record's own, from the first of them."""

    def needs_details(self, record: Record) -> bool: ...


class Answered(NamedTuple):
    """A search with its answer, and what was found on that."""

    search: Pending
    located: Located

    @property
    def verdict(self) -> Verdict:
        return self.located.verdict


class FirstPages:
    def __init__(self, seeds: Seeds, template: Layout | None = None, tracker: Tracker | None = None) -> None:
        self.seeds = seeds
        self.tracker = tracker
        self._site = seeds.site
        self._query = seeds.query
        self._locator = Locator(seeds.site, seeds.query)
        self._nonsense: tuple[Request, Answer] | None = None
        self._taught: tuple[Seed, ResultPage] | None = None
        self._refused = 0
        self._refusing_source = 0
        self.layout = template
        self.has_hits = False

    @property
    def is_refused(self) -> bool:
        return self._refused >= _MOST_REFUSED

    def search_for_nonsense(self, like: Seed) -> None:
        """See the page for no hit first of all: once a site's allowance is used up, it answers every search alike."""
        try:
            if (seed := self.seeds.nonsense(like)) is not None:
                request, _ = self.seeds.request(seed)
                page, verdict = self._site.fetch(request, judged_alone, is_final=lambda error: True)
                # Some sites send every search that has no hit to their front page.
                if not verdict.is_failure or leads_home(page, request.url):
                    self._nonsense = request, Answer(page, (), seed.values.values())
        except LoginError:
            raise
        except SegmenterError:
            return

    def teach(self, seed: Seed, located: Located) -> None:
        """Learn the layout ahead of the seed's turn. Read twice, its values would pass for captions that repeat."""
        page = self.learn(located := self.adopted(located))
        if self._query.details and not self.tracker and (self._query.template is None or self._query.examples):
            page = self.uninterrupted(located.layout.add_details, page)
        self._taught = seed, page

    def read(self, search: Pending, role: Role) -> Located:
        """The seed's first page with the verdict on it."""
        if search.error is not None:
            raise search.error
        if self.layout is not None and self._taught and self._taught[0] == search.seed:
            if search.page is None:  # the server must see the search again
                self._site.page(self.seeds.request(search.seed)[0])
            return Located(self.layout, self._taught[1])
        return self.fetch(search, role).located

    def fetch(self, search: Pending, role: Role) -> Answered:
        """Send the search unless it has its answer, and read that."""
        seed, request, page = search.seed, search.request, search.page
        if seed.source != self._refusing_source:
            self._refused, self._refusing_source = 0, seed.source
        if request is None:
            if self.is_refused:
                raise FetchError(f"it was not sent, as the site refused {_MOST_REFUSED} searches in a row: try later")
            request, page = self.seeds.request(seed)
        # A page that the caller brought cannot be asked for again.
        renew = None if self.seeds.is_given(seed) else lambda: self.seeds.request(seed)[0]
        fetched = self._site.fetch(request, self._check(seed, role), at_hand=page, renew=renew)
        fetched = self._past_empty_pages(fetched, role)
        if fetched.search.page is not search.page:
            self._refused = self._refused + 1 if fetched.verdict.kind in _REFUSALS else 0
        self.has_hits = self.has_hits or fetched.verdict.kind in (Kind.RECORDS, Kind.SINGLE_HIT)
        return fetched

    def _past_empty_pages(self, first: Answered, role: Role) -> Answered:
        """Follow the cursor of an empty answer. A service that filters each page after reading it may give such."""
        page = first.located.page
        if not _is_empty_with_more(page):
            return first
        waiting, tried = _requests_after(page), {page.request.key}
        while waiting and len(tried) <= _MOST_EMPTY:
            if (request := waiting.pop(0)).key in tried:
                continue
            tried.add(request.key)
            with suppress(FetchError, InputError):  # the name of the cursor's parameter may be a guess
                later = self._site.fetch(request, self._check(first.search.seed, role))
                if _is_empty_with_more(later.located.page):
                    waiting[:0] = _requests_after(later.located.page)
                elif later.verdict.kind in (Kind.RECORDS, Kind.NO_RESULTS):
                    return later
        failed = page.with_verdict(Verdict(Kind.UNEXPLAINED, _UNREACHED))
        return first._replace(located=first.located._replace(page=failed))

    def enter_index(self, located: Located) -> tuple[Located, list[Request] | None]:
        """From a page that only has an A to Z index, go to its first letter with records. Gives the other letters."""
        page, spans = located.page.document, located.page.spans
        is_open = located.verdict.kind in (Kind.RECORDS, Kind.NO_LIST) and not says_no_results(page)
        links = index_of(page) if is_open and self._query.pages != 1 and not self._query.next else []
        starts = {link.start for link in links}
        if not links or not all(span.start in starts or len(page.text(*span)) <= 3 for span in spans):
            return located, None
        letters = list(filter(None, (follow(page, link) for link in links)))
        while letters:
            located = self._site.fetch(letters.pop(0), self._check(Seed(), Role.ALONE)).located
            if located.verdict.kind not in (Kind.NO_RESULTS, Kind.NO_LIST):
                break
        return located, letters

    def adopted(self, located: Located) -> Located:
        """The page as a tracked run reads it, if it is that run's first with records."""
        if self.tracker is None or self.layout is not None:
            return located
        return self.tracker.adopt(self._site, located, self.seeds.names)

    def learn(self, located: Located) -> ResultPage:
        """The accepted page with its rows. The first such page's layout is the run's."""
        self.layout = located.layout
        if self._taught and located.page is self._taught[1]:
            return located.page
        return self.uninterrupted(located.layout.learn, located.page)

    def uninterrupted(self, step: Callable[[ResultPage], ResultPage], page: ResultPage) -> ResultPage:
        """An interrupt among the detail pages halts the site, and the page is read with those that have arrived."""
        try:
            return step(page)
        except KeyboardInterrupt:
            if self._site.is_halted or not self._query.details:
                raise
            self._site.halt()
        return step(page)

    def _check(self, seed: Seed, role: Role) -> Callable[[Request, Page], Answered]:
        def check(request: Request, page: Page) -> Answered:
            expected = expecting(request, self._query, role, self.layout, seed.values.values())
            if role is Role.ONE_OF_MANY:
                is_replayed = self._site.is_offline and self._nonsense is None
                expected = replace(expected, no_hit=self._no_hit, is_replayed=is_replayed)
            if self.tracker is not None and self.layout is None:
                located = self.tracker.locate(self._site, request, page, expected)
            else:
                located = self._locator.locate(request, page, self.layout, expected)
            return Answered(Pending(seed, request, page), located)

        return check

    @property
    def _no_hit(self) -> Answer | None:
        if self._nonsense is None or not self.has_hits:
            return None
        return self._no_hit_as_read if self.layout and self.layout.model else self._nonsense[1]

    @cached_property
    def _no_hit_as_read(self) -> Answer | None:
        assert self._nonsense and self.layout
        request, answer = self._nonsense
        with suppress(SegmenterError):
            page = self._locator.find(request, answer.page, self.layout)
            return Answer(page.region, page.spans, answer.searched)
        return None


def _is_empty_with_more(page: ResultPage) -> bool:
    """A total of 0 beats a cursor, and some services link to the next page number whatever they have."""
    paging = page.paging
    if page.spans or paging is None or not paging.goes_on or paging.total == 0 or page.verdict.is_failure:
        return False
    return paging.is_certain or not any(counted_on(call.url, 1) for call in paging.calls)


def _requests_after(page: ResultPage) -> list[Request]:
    return [request for call in page.paging.calls if (request := request_for(page, call))] if page.paging else []


@contextmanager
def first_page_of(query: Query) -> Iterator[Located]:
    """The first page of a run with one source, as `extract` reads it. Its site stays open meanwhile."""
    if isinstance(query.source, tuple):
        raise UsageError("only `extract` takes several sources: give one page")
    with Seeds(query) as seeds:
        yield FirstPages(seeds).read(Pending(next(iter(seeds))), Role.ALONE)
