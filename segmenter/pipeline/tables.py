"""From a page's records to rows of named cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from segmenter.page import Page, Segmentation
from segmenter.pipeline.details import DetailPages
from segmenter.templates.columns.column import Cell, Column
from segmenter.templates.columns.headings import Dress, group_headings
from segmenter.templates.columns.names import distinct
from segmenter.templates.columns.parts import Record
from segmenter.templates.columns.records import read_records
from segmenter.templates.columns.table import Table, find_columns
from segmenter.templates.detail_fields.captions import borrow_captions
from segmenter.templates.detail_fields.content import Frame, frame_of
from segmenter.templates.detail_fields.slots import detail_columns, read_detail, title_of
from segmenter.templates.links.records import record_links

_BATCH_NODES = 150_000  # about 50 MB of parsed detail pages are aligned at a time
_NAMING_PAGES = 3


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
        self._details = Table(self._taken, examples=8, pages=24, prefix="detail_")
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
        shown = _pages_to_name_by(records, details, fetch=with_details)

        def find(aligned: Sequence[Record]) -> list[Column]:
            columns = find_columns(aligned)
            borrow_captions(columns, shown)
            return columns

        rows = [Row(cells, record.url) for record, cells in zip(records, self._list.add(records, find), strict=True)]
        self._add_groups(page, records, rows)
        if with_details:
            self._add_details(frame_of(page, spans, (title_of(row.cells) for row in rows)), rows, details)
        return rows

    def _add_details(self, frame: Frame, rows: Sequence[Row], details: DetailPages) -> None:
        owners: dict[str, list[Row]] = {}
        for row in rows:
            if row.detail_url and details.may_fetch(row.detail_url):
                owners.setdefault(row.detail_url, []).append(row)
        for batch in _batches(details.fetch(owners)):
            records = [read_detail(page, frame, owners[url][0].cells) for url, page in batch]
            for (url, _), cells in zip(batch, self._details.add(records, detail_columns), strict=True):
                for row in owners[url]:
                    row.detail_cells = dict(cells)

    def _add_groups(self, page: Page, records: Sequence[Record], rows: Sequence[Row]) -> None:
        for dress, cells in group_headings(page, records, self._groups).items():
            if dress not in self._groups:
                self._groups[dress] = distinct("group", self._taken)
                self._taken.add(self._groups[dress])
            for row, cell in zip(rows, cells, strict=True):
                if cell is not None:
                    row.cells[self._groups[dress]] = cell


def _pages_to_name_by(records: Sequence[Record], details: DetailPages, *, fetch: bool) -> dict[Record, Page]:
    urls = {record: record.url for record in records[:_NAMING_PAGES] if record.url}
    if fetch:
        list(details.fetch(filter(details.may_fetch, urls.values())))
    return {record: page for record, url in urls.items() if (page := details.at_hand(url))}


def _batches(pages: Iterable[tuple[str, Page]]) -> Iterator[list[tuple[str, Page]]]:
    batch: list[tuple[str, Page]] = []
    nodes = 0
    for url, page in pages:
        batch.append((url, page))
        nodes += len(page.nodes)
        if nodes > _BATCH_NODES:
            yield batch
            batch, nodes = [], 0
    if batch:
        yield batch


def _detail_urls(page: Page, segmentation: Segmentation) -> list[str | None]:
    """The links that a solver's evidence gave, and else each record's own."""
    given = segmentation.detail_urls or [None] * len(segmentation.spans)
    if all(given):
        return list(given)
    links = record_links(page, segmentation.spans)
    return [url or page.link_url(link) for url, link in zip(given, links, strict=True)]
