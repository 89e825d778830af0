"""Reading one result page after another."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from segmenter.cues.status.notices import says_no_results
from segmenter.errors import DriftError, ResultWarning, UsageError
from segmenter.page import Page, Segmentation
from segmenter.page.segmentation import SURE
from segmenter.pipeline.methods import find_lists
from segmenter.pipeline.query import Query, numbered_list
from segmenter.pipeline.reading.tabulating import Row, Tabulator
from segmenter.pipeline.result_page import ResultPage
from segmenter.settings import SOLVERS
from segmenter.web.http.messages import Request

if TYPE_CHECKING:
    from segmenter.templates.selectors.records import RecordRule

_TOO_FEW_TO_SOLVE = 2  # with so few detail pages, evidence cannot tell a record's text from the template's


class Reader(Protocol):
    lists: list[Segmentation]  # of the first page, best first

    @property
    def columns(self) -> list[str]: ...

    @property
    def detail_columns(self) -> list[str]: ...

    def read(self, current: ResultPage) -> tuple[Segmentation, list[Row]]: ...

    def next_request(self, current: ResultPage, segmentation: Segmentation) -> Request | None: ...


class InferredReader:
    """Finds the list on the first page, and holds later pages to it."""

    def __init__(self, query: Query, found: list[Segmentation] | None = None) -> None:
        """`found` are the first page's lists, if the method has run already."""
        self._query = query
        self._found = found
        self._tabulator = Tabulator(query.settings.model)
        self._first: tuple[Page, Segmentation] | None = None
        self.lists: list[Segmentation] = []  # of the first page

    @property
    def columns(self) -> list[str]:
        return self._tabulator.columns

    @property
    def detail_columns(self) -> list[str]:
        return self._tabulator.detail_columns

    def read(self, current: ResultPage) -> tuple[Segmentation, list[Row]]:
        found = self._first_list(current) if self._first is None else self._later_list(current, self._first[1])
        if self._first and self._first[0] is not current.page and _is_notice(current.page, found, *self._first):
            found = replace(found, spans=(), detail_urls=())
        if not found.spans:
            return found, []
        if current.query.details:
            current.details.expect(current.page, found.spans)
        return found, self._tabulator.rows(current.page, found, current.details, with_details=current.query.details)

    def next_request(self, current: ResultPage, segmentation: Segmentation) -> Request | None:
        following = current.pager(segmentation.spans).next_page()
        return following.request if following else None

    def hold_to(self, page: Page, found: Segmentation) -> None:
        """Hold later pages to this list in place of the first page's. The columns stay."""
        self._first = page, found
        for name in ("_rule", "_non_record_texts"):
            vars(self).pop(name, None)

    def _first_list(self, current: ResultPage) -> Segmentation:
        if current.missed and not says_no_results(current.whole):
            raise UsageError(f"nothing on the page matches {self._query.within!r}: check the selector")
        found = self._found or find_lists(current, self._query.method)
        self.lists = [candidate for candidate in found if candidate.spans]
        chosen = numbered_list(self.lists, number) if (number := self._query.list_number) else found[0]
        self._first = current.page, chosen
        return chosen

    def _later_list(self, current: ResultPage, first: Segmentation) -> Segmentation:
        rule = self._rule
        spans = (
            span
            for span in (rule.spans(current.page) if rule else ())
            if current.page.text(*span) not in self._non_record_texts
        )
        carried = Segmentation(tuple(spans), first.method, first.confidence)
        if first.method in SOLVERS:
            solved = find_lists(current, first.method)[0]
            if len(carried.spans) > _TOO_FEW_TO_SOLVE or not carried.spans or len(solved.spans) == len(carried.spans):
                return solved
            note = f"{current.page.url} has too few records for {first.method}: they were read like the first page's"
            return replace(carried, warnings=(ResultWarning("other-method", note),))
        best = find_lists(current, "tree")[0]
        if rule is None and not self._query.list_number:
            return best
        if carried.spans:
            # A later page may hold a kind of record that the first lacked.
            return best if best.confidence >= SURE and set(best.spans) > set(carried.spans) else carried
        if best.spans and best.confidence >= SURE and not says_no_results(current.page):
            raise DriftError(f"the list on {current.page.url} is not laid out like the first page's: extract it alone")
        return carried

    @cached_property
    def _rule(self) -> RecordRule | None:
        from segmenter.templates.selectors.records import learn_records

        return learn_records(self._first[0], self._first[1].spans) if self._first else None

    @cached_property
    def _non_record_texts(self) -> set[str]:
        """The texts that the rule takes beside the first page's records, such as a header row's."""
        if self._first is None or self._rule is None:
            return set()
        page, records = self._first[0], self._first[1].spans
        inside = {leaf for record in records for leaf in range(*record)}
        beside = (span for span in self._rule.spans(page) if inside.isdisjoint(range(*span)))
        return {page.text(*span) for span in beside} - {page.text(*record) for record in records}


def _is_notice(page: Page, found: Segmentation, first: Page, model: Segmentation) -> bool:
    """One line where the records would stand, as in a cell across the table, is none of them."""
    if len(found.spans) != 1 or not model.spans:
        return False
    leaves = page.leaves[found.spans[0].start : found.spans[0].stop]
    records = [first.leaves[start:stop] for start, stop in model.spans]
    lacks_link = not any(leaf.link for leaf in leaves) and all(any(leaf.link for leaf in one) for one in records)
    least = min(map(len, records))
    return (
        (lacks_link and len(leaves) <= least)
        or 2 * len(leaves) < least
        or (len(leaves) == 1 < least and not leaves[0].link)
    )
