"""One result page, and the downloads that all methods share for it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from segmenter.cues.paging.pager import Pager
from segmenter.errors import SegmenterError
from segmenter.page import Page, Span
from segmenter.page.unseen import Unveiling
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.details import DetailPages
from segmenter.settings import SOLVERS
from segmenter.solvers.problem import Problem
from segmenter.web.http.messages import Request
from segmenter.web.paging import other_page, pager_of
from segmenter.web.site import Site


class ResultPage:
    """A result page and what has been fetched for it.

    `answer` is the page as it came. `whole` is that with what `unveil` brings to light, and has the pager. `page` has
    the records: it is the part of `whole` that `within` leaves, a table of its data, or a page round its rows.
    """

    def __init__(
        self, answer: Page, site: Site, query: Query, previous: Page | None = None, unveil: Unveiling | None = None
    ) -> None:
        self.answer = answer
        self.whole = whole = unveil(answer) if unveil else answer
        self.query = query
        regions = whole.elements.select(query.within) if query.within else None
        self.page = whole.within(regions) if regions else whole
        self.missed = regions == []  # `within` matches nothing here
        self.details = DetailPages(site, query.settings, read_twice=query.details)
        self._site = site
        self._previous = previous
        self._pager: Pager[Request] | None = None
        self._shift: int | None = None
        self._is_part = bool(regions)

    @cached_property
    def problem(self) -> Problem:
        query = self.query
        return Problem(self.page, self.details, query.settings, query.literal, query.links, query.within, self.sibling)

    @property
    def is_fragment(self) -> bool:
        return self._shift is not None

    def graft(self, page: Page, shift: int) -> None:
        """`whole` is a fragment, and `page` has its leaves, `shift` places on."""
        self.page, self.missed, self._shift = page, False, shift

    def pager(self, spans: Sequence[Span]) -> Pager[Request]:
        """The page's pager, which lies outside its records. The first call settles which those are."""
        if self._pager is None:
            # As published, the solvers' last record takes the rest of the slot, where the pager may be.
            is_open = self.query.literal and self.query.method in SOLVERS
            self._pager = pager_of(self.whole, self.on_whole(spans[:-1] if is_open else spans))
        return self._pager

    def on_whole(self, spans: Sequence[Span]) -> Sequence[Span]:
        """The records' places among the leaves of `whole`, if it shows them."""
        if self.page is self.whole or not spans:
            return spans
        if self._shift is not None:
            moved = [Span(start - self._shift, stop - self._shift) for start, stop in spans]
            return moved if moved[0].start >= 0 and moved[-1].stop <= len(self.whole.leaves) else ()
        if not self._is_part:
            return ()
        places = {leaf.origin: leaf.index for leaf in self.whole.leaves}
        found = [places.get(self.page.leaves[at].origin, -1) for start, stop in spans for at in (start, stop - 1)]
        return (
            () if -1 in found else [Span(first, last + 1) for first, last in zip(found[::2], found[1::2], strict=True)]
        )

    def sibling(self) -> Page | None:
        """A second list page to find the template by. The solvers manage without, so its failure is no loss."""
        if self._previous is not None:
            return self._previous
        request = other_page(self.whole)
        try:
            return self._site.page(request) if request else None
        except SegmenterError:
            return None
