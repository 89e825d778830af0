"""One result page, and the downloads that all methods share for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from segmenter.errors import SegmenterError
from segmenter.page import Page, Span
from segmenter.pipeline.details import DetailPages
from segmenter.pipeline.query import Query
from segmenter.web.paging import Pager, other_page
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.templates.evidence import Evidence


class ResultPage:
    """A result page and what has been fetched for it. `page` is the part of `whole` that `within` leaves."""

    def __init__(self, whole: Page, site: Site, query: Query, previous: Page | None = None) -> None:
        self.whole = whole
        self.query = query
        regions = whole.elements.select(query.within) if query.within else None
        self.page = whole.within(regions) if regions else whole
        self.missed = regions == []  # `within` matches nothing here
        self.details = DetailPages(site, query.settings, read_twice=query.details)
        self.evidence: Evidence | None = None  # once a solver has gathered it
        self._site = site
        self._previous = previous
        self._pager: Pager | None = None

    def pager(self, spans: Sequence[Span]) -> Pager:
        """The page's pager, which lies outside its records. The first call settles which those are."""
        if self._pager is None:
            # Spans count the leaves of the restricted page, so they mean nothing on the whole one.
            self._pager = Pager(self.whole, spans if self.page is self.whole else ())
        return self._pager

    def sibling(self) -> Page | None:
        """A second list page to find the template by. The solvers manage without, so its failure is no loss."""
        if self._previous is not None:
            return self._previous
        request = other_page(self.whole)
        try:
            return self._site.page(request) if request else None
        except SegmenterError:
            return None
