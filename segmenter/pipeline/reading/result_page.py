"""One result page as a run has it: the request, the page, its records and the verdict on it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from segmenter.cues.json.lists import DataList
from segmenter.cues.json.paging import Paging
from segmenter.cues.paging.extent import Position
from segmenter.cues.paging.pager import Pager
from segmenter.cues.status.verdict import PASSED, Kind, Verdict
from segmenter.errors import ResultWarning, SegmenterError
from segmenter.page import Page, Segmentation, Span
from segmenter.page.unseen import Revealer
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.details import DetailPages
from segmenter.pipeline.reading.tabulating import Row
from segmenter.settings import SOLVERS
from segmenter.solvers.methods import find_lists
from segmenter.solvers.problem import Problem
from segmenter.solvers.tables.kinds import apart
from segmenter.web.http.messages import Request
from segmenter.web.paging import other_page, pager_of
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.solvers.clusters import ClusterBatch
    from segmenter.templates.evidence.observing import Evidence

_UNJUDGED = Verdict(Kind.UNSURE)


class View(NamedTuple):
    """Where a site's first pages have their list, if they do not just show it."""

    reveal_hidden: Revealer | None = None
    is_elsewhere: bool = False  # in a frame, or in the JSON that the page shows to browsers

    def of(self, fetched: Page) -> Page:
        return self.reveal_hidden(fetched) if self.reveal_hidden else fetched


@dataclass(frozen=True, eq=False, repr=False)
class ResultPage:
    """`fetched` is the page as it came. `document` is that with what its view brings to light, and has the pager.

    `region` has the records: it is the part of `document` that `within` leaves, a table of its data, or a page round
    its rows.
    """

    request: Request
    query: Query
    fetched: Page
    document: Page
    region: Page
    view: View
    details: DetailPages
    site: Site
    segmentation: Segmentation
    previous: Page | None  # another list page of the site
    verdict: Verdict = _UNJUDGED
    shift: int | None = None  # if `document` is a fragment: by how many leaves `region` has moved it
    lists: Sequence[Segmentation] = ()  # all that the page has, best first
    evidence: Evidence | None = None
    parted: Sequence[Segmentation] = ()  # other lists, which the method had joined with the best
    ranked: ClusterBatch | None = None  # the candidates that the method had
    array: DataList | None = None  # if the records are JSON
    paging: Paging | None = None  # what the JSON says of the rest
    rows: Sequence[Row] = ()  # one for each record, once the layout has learned from the page
    new: Sequence[int] = ()  # the places of the records that the table lacks
    has_details: bool = False
    goes_on: bool = False  # it continues the page that was read before it
    searched: Collection[str] = ()  # the values of its search
    examples_shown: int = 0  # how many of the run's examples the records have, if it was located by them
    _pagers: dict[Sequence[Span], Pager[Request]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, request: Request, fetched: Page, site: Site, query: Query, view: View, previous: Page | None = None
    ) -> ResultPage:
        """The page before its records are looked for."""
        document = view.of(fetched)
        parts = document.elements.select(query.within) if query.within else None
        region = document.within(parts) if parts else document
        details = DetailPages(site, query.settings, read_twice=query.details)
        return cls(
            request, query, fetched, document, region, view, details, site, Segmentation((), query.method), previous
        )

    @property
    def spans(self) -> Sequence[Span]:
        return self.segmentation.spans

    @property
    def new_rows(self) -> list[Row]:
        return [self.rows[place] for place in self.new]

    @property
    def is_missed(self) -> bool:
        """Whether `within` matches nothing here."""
        return bool(self.query.within) and self.region is self.document

    @property
    def pager(self) -> Pager[Request]:
        """The page's pager, which lies outside its records."""
        # As published, the solvers' last record takes the rest of the slot, where the pager may be.
        is_open = self.query.literal and self.query.method in SOLVERS
        spans = tuple(self.spans_in_document[:-1] if is_open else self.spans_in_document)
        if spans not in self._pagers:
            self._pagers[spans] = pager_of(self.document, spans)
        return self._pagers[spans]

    @property
    def position(self) -> Position:
        """Where in the list it says that it stands."""
        return self.paging.position if self.paging else self.pager.position()

    @property
    def spans_in_document(self) -> Sequence[Span]:
        """The records' places among the leaves of `document`, if it shows them."""
        spans = self.spans
        if self.region is self.document or not spans:
            return spans
        if self.shift is not None:
            moved = [Span(start - self.shift, stop - self.shift) for start, stop in spans]
            return moved if moved[0].start >= 0 and moved[-1].stop <= len(self.document.leaves) else ()
        if self.array is not None:
            return ()
        places = {leaf.origin: leaf.index for leaf in self.document.leaves}
        ends = [places.get(self.region.leaves[at].origin, -1) for start, stop in spans for at in (start, stop - 1)]
        return () if -1 in ends else [Span(first, last + 1) for first, last in zip(ends[::2], ends[1::2], strict=True)]

    def linked(self, places: Iterable[int]) -> dict[str, list[int]]:
        """The detail links of these rows that may be fetched, each with the places of the rows that have it."""
        linked: dict[str, list[int]] = {}
        for place in places:
            if (url := self.rows[place].detail_url) and self.details.may_fetch(url):
                linked.setdefault(url, []).append(place)
        return linked

    def problem(self) -> Problem:
        """What a method is given to find the records."""
        query = self.query
        is_search = self.request.is_search or self.previous is not None
        return Problem(
            self.region, self.details, query.settings, query.literal, query.links, query.within, self.sibling, is_search
        )

    def segmented(self, method: str, problem: Problem | None = None) -> ResultPage:
        """The page with the lists that the method finds, and with the best for its records."""
        if self.is_missed:
            warning = ResultWarning("no-list", f"nothing on the page matches {self.query.within!r}")
            return self.with_records(Segmentation((), method, warnings=(warning,)))
        problem = problem or self.problem()
        best, *others = find_lists(problem, method)
        is_open = not self.query.literal and not self.query.within  # the thesis joins them, as a user may wish to
        parts = apart(self.region, best) if is_open else [best]
        lists = [*parts, *others]
        evidence = problem.evidence if lists[0].method in SOLVERS else None
        found = [one for one in lists if one.spans]
        page = replace(self, lists=found, evidence=evidence, ranked=problem.ranked, parted=parts[1:])
        return page.with_records(lists[0])

    def with_records(self, found: Segmentation) -> ResultPage:
        """The page with these records. Its verdict is the method's own opinion, until the page is judged."""
        is_empty = any(isinstance(text, ResultWarning) and text.code == "no-results" for text in found.warnings)
        seen = PASSED if found.spans else Verdict(Kind.NO_RESULTS if is_empty else Kind.NO_LIST)
        return replace(self, segmentation=found, verdict=seen, new=range(len(found.spans)))

    def with_verdict(self, verdict: Verdict) -> ResultPage:
        """The page with this verdict. Unless that says it is the list, it has no records."""
        if verdict.kind is Kind.RECORDS or not self.spans:
            return replace(self, verdict=verdict)
        nothing = Segmentation((), self.segmentation.method)
        return replace(self, verdict=verdict, segmentation=nothing, rows=(), new=())

    def with_warnings(self, warnings: Sequence[str]) -> ResultPage:
        found = self.segmentation
        return replace(self, segmentation=replace(found, warnings=(*found.warnings, *warnings)))

    def sibling(self) -> Page | None:
        """A second list page, to find the template by. The solvers manage without one, so its failure is no loss."""
        if self.previous is None and (request := other_page(self.document)):
            with suppress(SegmenterError):
                return self.site.page(request)
        return self.previous
