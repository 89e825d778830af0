"""The layout that a method finds on a first page, and that holds the site's other pages to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from segmenter.cues.markup.table_rows import heads_group
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.verdict import Kind, Verdict
from segmenter.errors import ResultWarning
from segmenter.page import Gap, Page, Segmentation, Span
from segmenter.page.segmentation import CREDIBLE, SURE
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Tabulator
from segmenter.settings import SOLVERS
from segmenter.solvers.outline import Outline
from segmenter.solvers.tables.kinds import like
from segmenter.templates.fields import Cell

if TYPE_CHECKING:
    from segmenter.templates.selectors.records import RecordRule

BY_EXAMPLES = "examples"  # the method of records that no other method found
FULL = 3  # records; fewer do not show what repeats, and give the solvers no evidence


class InferredLayout(Layout):
    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self._tabulator = Tabulator(query.settings.model)
        self._records: _LearnedRecords | None = None

    @property
    def columns(self) -> list[str]:
        return self._tabulator.columns

    @property
    def detail_columns(self) -> list[str]:
        return self._tabulator.detail_columns

    def find(self, page: ResultPage) -> ResultPage:
        if self._records is None:
            return page.segmented(self.query.method)
        found = self._without_boilerplate(self._like_the_model(page, self._records))
        if len(found.spans) == 1 and self._records.is_notice(page.region, found.spans[0]):
            return page.with_records(replace(found.segmentation, spans=(), detail_urls=()))
        return found

    def page_cells(self, pages: Sequence[Page]) -> list[dict[str, Cell]]:
        return self._tabulator.page_cells(pages)

    def _with_rows(self, page: ResultPage) -> ResultPage:
        is_naming = self.query.details and self.model is None
        rows = self._tabulator.list_rows(
            page.region,
            page.segmentation,
            page.details,
            with_details=is_naming,
            goes_on=page.goes_on,
            searched=page.searched,
        )
        page = replace(page, rows=rows)
        # A rule that one or two records taught may miss the next, as in a striped table.
        if self.model is not None and len(self.model.spans) < min(FULL, len(page.spans)) and page.shift is None:
            self._hold_to(page)
        return page

    def _with_details(self, page: ResultPage) -> ResultPage:
        self._tabulator.add_details(page.region, page.spans, page.new_rows, page.details)
        return page

    def _hold_to(self, page: ResultPage) -> None:
        super()._hold_to(page)
        self._records = _LearnedRecords(page.region, page.segmentation)

    def _without_boilerplate(self, page: ResultPage) -> ResultPage:
        """The page less the blocks that the model's page shows beside its records, in the same place."""
        found, boilerplate = page.segmentation, self.boilerplate
        assert boilerplate is not None
        kept = [at for at, span in enumerate(found.spans) if not boilerplate.has_block(page.region, span)]
        if len(kept) == len(found.spans):
            return page
        urls = tuple(found.detail_urls[at] for at in kept if found.detail_urls)
        return page.with_records(replace(found, spans=tuple(found.spans[at] for at in kept), detail_urls=urls))

    def _like_the_model(self, page: ResultPage, model: _LearnedRecords) -> ResultPage:
        carried, url = model.on(page.region), page.region.url
        if self.model is not None and not self.query.within:
            carried = like(page.region, carried, self.model.region, model.spans)
        if carried.method in SOLVERS:
            solved = page.segmented(carried.method)
            if len(carried.spans) >= FULL or len(carried.spans) in (0, len(solved.spans)):
                return solved
            note = f"{url} has too few records for {carried.method}: they were read like the first page's"
            return page.with_records(replace(carried, warnings=(ResultWarning("other-method", note),)))
        if carried.spans and carried.method == BY_EXAMPLES:
            return page.with_records(carried)
        best = page.segmented("tree").segmentation
        if self.boilerplate and self.boilerplate.has_list(page.region, best.spans):
            return page.with_records(carried)
        if model.rule is None and not self.query.list_number:
            is_better = True
        elif len(model.spans) < FULL and not self.query.list_number:
            is_better = best.confidence >= CREDIBLE and len(best.spans) > max(len(model.spans), len(carried.spans))
        else:  # a later page may hold a kind of record that the first lacked
            is_better = best.confidence >= SURE and set(best.spans) > set(carried.spans) > set()
        if is_better or carried.spans or not best.spans or best.confidence < SURE or says_no_results(page.region):
            return page.with_records(best if is_better else carried)
        reason = f"the list on {url} is not laid out like the first page's: extract it alone"
        return page.with_verdict(Verdict(Kind.OTHER_LAYOUT, reason))


class _LearnedRecords:
    """The records of the model's page, and the rule that finds their like. Most runs never need the rule."""

    def __init__(self, page: Page, found: Segmentation) -> None:
        self._page = page
        self._found = found
        self.spans = found.spans

    @cached_property
    def rule(self) -> RecordRule | None:
        from segmenter.templates.selectors.records import learn_records

        return learn_records(self._page, self.spans)

    def on(self, page: Page) -> Segmentation:
        from segmenter.solvers.tree.members import with_look_alikes

        spans = (span for span in (self.rule.spans(page) if self.rule else ()) if page.text(*span) not in self._beside)
        records = with_look_alikes(Outline(page), list(spans), is_grouped=self._is_grouped)
        return Segmentation(records, self._found.method, self._found.confidence)

    @cached_property
    def _is_grouped(self) -> bool:
        """Whether a row across the table heads some of the model's records."""
        starts, stops = {span.start for span in self.spans}, {span.stop for span in self.spans}
        wide = (row for row in self._page.find("tr") if row.start < row.stop and heads_group(row))
        return any(row.stop in starts and row.stop not in stops for row in wide)

    def is_notice(self, page: Page, span: Span) -> bool:
        """Whether a lone block is one line where the records would stand, as in a cell across the table."""
        leaves = page.leaves[span.start : span.stop]
        records = [self._page.leaves[start:stop] for start, stop in self.spans]
        least = min(map(len, records))
        if 2 * len(leaves) < least:
            return True
        if any(leaf.link for leaf in leaves) or any(leaf.gap > Gap.SPACE for leaf in leaves[1:]):
            return False
        return len(leaves) == 1 < least or all(any(leaf.link for leaf in record) for record in records)

    @cached_property
    def _beside(self) -> set[str]:
        """The texts that the rule takes beside the model's records, such as a header row's."""
        page, inside = self._page, {leaf for record in self.spans for leaf in range(*record)}
        beside = (span for span in (self.rule.spans(page) if self.rule else ()) if inside.isdisjoint(range(*span)))
        return {page.text(*span) for span in beside} - {page.text(*record) for record in self.spans}
