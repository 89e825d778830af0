"""From a page's records to rows of named cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.details import DetailPages
from segmenter.templates.columns import Cell
from segmenter.templates.columns.headings import Dress, group_headings
from segmenter.templates.columns.names import distinct
from segmenter.templates.columns.records import read_records
from segmenter.templates.columns.table import Table
from segmenter.templates.record_links import record_links


@dataclass
class Row:
    """One record's filled cells. The leaves of `detail_cells` are those of its detail page."""

    cells: dict[str, Cell]
    detail_url: str | None = None
    detail_cells: dict[str, Cell] = field(default_factory=dict)


class Tabulator:
    """Makes the rows of one run, with the same columns on every result page."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._list = Table(self._taken, examples=30, pages=6)
        self._details = Table(self._taken, examples=8, pages=24)
        self._groups: dict[Dress, str] = {}

    @property
    def columns(self) -> list[str]:
        return [*self._list.names, *self._groups.values()]

    @property
    def detail_columns(self) -> list[str]:
        return list(self._details.names)

    def rows(self, page: Page, segmentation: Segmentation, details: DetailPages, *, with_details: bool) -> list[Row]:
        """A row for each record. Nothing is fetched unless `with_details` is set."""
        spans = segmentation.spans
        if not spans:
            return []
        records = read_records(page, spans, self._list.examples)
        for record, url in zip(records, _detail_urls(page, segmentation), strict=True):
            record.url = url
        rows = [Row(cells, record.url) for record, cells in zip(records, self._list.add(records), strict=True)]
        self._add_groups(page, spans, rows)
        return rows

    def _add_groups(self, page: Page, spans: Sequence[Span], rows: Sequence[Row]) -> None:
        for dress, cells in group_headings(page, spans, self._groups).items():
            if dress not in self._groups:
                self._groups[dress] = distinct("group", self._taken)
                self._taken.add(self._groups[dress])
            for row, cell in zip(rows, cells, strict=True):
                if cell is not None:
                    row.cells[self._groups[dress]] = cell


def _detail_urls(page: Page, segmentation: Segmentation) -> list[str | None]:
    """The links that a solver's evidence gave, and else each record's own."""
    given = segmentation.detail_urls or [None] * len(segmentation.spans)
    if all(given):
        return list(given)
    links = record_links(page, segmentation.spans)
    return [url or page.link_url(link) for url, link in zip(given, links, strict=True)]
