"""The methods on one result page, sharing one download."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from segmenter.errors import SegmenterError
from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.details import DetailPages
from segmenter.pipeline.query import SOLVERS, Query
from segmenter.web.paging import Pager, other_page
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.templates.evidence import Evidence


class ResultPage:
    """A result page and what has been fetched for it. `page` is the part of `whole` that `within` leaves."""

    def __init__(self, whole: Page, site: Site, query: Query, previous: Page | None = None) -> None:
        self.whole = whole
        regions = whole.elements.select(query.within) if query.within else None
        self.page = whole.within(regions) if regions else whole
        self.missed = regions == []  # `within` matches nothing here
        self.details = DetailPages(site, query.settings, read_twice=query.details)
        self.evidence: Evidence | None = None
        self._site = site
        self._query = query
        self._previous = previous
        self._pager: Pager | None = None

    def lists(self, method: str) -> list[Segmentation]:
        """The lists that the method finds, best first. If the first has no spans, the page has no main list."""
        if self.missed:
            return [Segmentation((), method, warnings=(f"nothing on the page matches {self._query.within!r}",))]
        if method in SOLVERS:
            return [self._solve(method)]
        from segmenter.pipeline import auto

        if method == "tree":
            return auto.by_tree(self.page, self._query.settings)
        return auto.by_choice(self.page, self.details, self._query.settings, lambda: self._solve("csp"))

    def pager(self, spans: Sequence[Span]) -> Pager:
        """The page's pager, which lies outside its records. The first call settles which those are."""
        if self._pager is None:
            # Spans count the leaves of the restricted page, so they mean nothing on the whole one.
            self._pager = Pager(self.whole, spans if self.page is self.whole else ())
        return self._pager

    def gather(self) -> Evidence:
        if self.evidence is None:
            from segmenter.pipeline import lerman

            self.evidence = lerman.gather(self.page, self._sibling(), self.details, literal=self._query.literal)
        return self.evidence

    def _solve(self, method: str) -> Segmentation:
        from segmenter.pipeline import lerman

        query = self._query
        return lerman.solve(self.page, self.gather(), method, literal=query.literal, settings=query.settings)

    def _sibling(self) -> Page | None:
        """A second list page to find the template by. The solvers manage without, so its failure is no loss."""
        if self._previous is not None:
            return self._previous
        request = other_page(self.whole)
        try:
            return self._site.page(request) if request else None
        except SegmenterError:
            return None
