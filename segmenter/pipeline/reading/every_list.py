"""With `tables`: takes the other lists from each page of a run, before its rows become the main table's records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from segmenter.cues.json.records import KeyNames
from segmenter.cues.markup.widgets import unfolded
from segmenter.output.table import MAIN
from segmenter.page import Page
from segmenter.pipeline.header import Entry, entries_of
from segmenter.pipeline.reading.by_template import TemplateLayout
from segmenter.pipeline.reading.examples import TaughtLayout
from segmenter.pipeline.reading.layout import Layout, detail_record
from segmenter.pipeline.reading.other_tables import Columns, JsonChildren, JsonSides, Origin, OtherTables
from segmenter.pipeline.reading.page_tables import IN_DETAILS, IN_RECORDS, ChildTables, SideTables
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.solvers.tables.finding import Parent
from segmenter.templates.site.template import TableTemplate

_DETAIL_PAGES = 50  # whose lists are aligned at a time


class EveryList:
    def __init__(self, tables: OtherTables, layout: Layout | None = None) -> None:
        """The `layout` is a site template's, if the run has one."""
        own, query = layout.inner if isinstance(layout, TaughtLayout) else layout, tables.query
        tables = self._tables = replace(tables, stored=own.template.tables if isinstance(own, TemplateLayout) else None)
        tables.outcome.other_tables = tables.by_name
        self._count = 0  # of the main table's rows
        self.columns = Columns(query.read_examples, are_fixed=query.template is not None)
        self.details = Columns(query.read_examples, are_fixed=query.template is not None)
        self._in_records = ChildTables(tables, self.columns, IN_RECORDS)
        self._in_details = ChildTables(tables, self.details, IN_DETAILS)
        self._beside = SideTables(tables)
        self._in_data = JsonChildren(tables, MAIN, self.columns)
        self._in_detail_data = JsonChildren(tables, MAIN, self.details)
        self._beside_data = JsonSides(tables)
        self._detail_keys = KeyNames()

    def take(self, page: ResultPage, values: Mapping[str, str]) -> list[Entry]:
        """The page's new records, less what has gone to child tables. `values` are those of its seed."""
        entries, origins = self._numbered(entries_of(page, values))
        region, array, cells = page.region, page.array, [entry.row.cells for entry in entries]
        if array is None:
            parents = [Parent(region, page.spans[place], own) for place, own in zip(page.new, cells, strict=True)]
            self._in_records.take(parents, origins)
        else:
            in_document = [origin._replace(page=page.document) for origin in origins]
            self._in_data.take([array.records[place] for place in page.new], array.names, cells, in_document)
        arriving = _with_details(page, entries, origins)
        while batch := list(islice(arriving, _DETAIL_PAGES)):
            self._take_own(batch, region)
        if array is None:
            self._beside.take(page, values)
        else:
            self._beside_data.take(array, Origin(page.document, values))
        return self._noted(entries)

    def take_own_pages(self, given: Sequence[Entry]) -> list[Entry]:
        """The same, for pages that are each one record's own."""
        entries, origins = self._numbered(given)
        self._take_own([(entry.row, origin) for entry, origin in zip(entries, origins, strict=True)], None)
        return self._noted(entries)

    def templates(self) -> tuple[TableTemplate, ...]:
        """Those of the tables that were taken while learning. JSON's need none: their keys name them."""
        return (*self._in_records.templates(), *self._in_details.templates(), *self._beside.templates())

    def _noted(self, entries: list[Entry]) -> list[Entry]:
        self.columns.note(entry.row.cells for entry in entries)
        self.details.note(entry.row.detail_cells for entry in entries)
        return entries

    def _numbered(self, given: Sequence[Entry]) -> tuple[list[Entry], list[Origin]]:
        """Copies that cells may be taken from, and the origins of the lists inside them."""
        rows = (Row(dict(entry.row.cells), entry.row.detail_url, dict(entry.row.detail_cells)) for entry in given)
        origins = self._tables.as_parents(given, self._count)
        self._count += len(given)
        return [entry._replace(row=row) for entry, row in zip(given, rows, strict=True)], origins

    def _take_own(self, batch: Sequence[tuple[Row, Origin]], around: Page | None) -> None:
        """Take the lists from these rows' own pages."""
        if shown := [(row, origin) for row, origin in batch if origin.page.data is None]:
            parents = [Parent.whole(unfolded(origin.page), row.detail_cells) for row, origin in shown]
            self._in_details.take(parents, [origin for _, origin in shown], around)
        if data := [(row, origin) for row, origin in batch if origin.page.data is not None]:
            rows, origins = zip(*data, strict=True)
            records = [detail_record(origin.page) for origin in origins]
            for record in records:  # one by one, as the layout names them
                self._detail_keys.rows([record])
            self._in_detail_data.take(records, self._detail_keys, [row.detail_cells for row in rows], origins)


def _with_details(page: ResultPage, entries: list[Entry], origins: list[Origin]) -> Iterator[tuple[Row, Origin]]:
    """The new rows whose detail pages have arrived, each with that page for its origin."""
    linked = page.linked(page.new) if page.has_details else {}
    by_place = dict(zip(page.new, zip(entries, origins, strict=True), strict=True))
    for url, detail in page.details.fetch(linked):
        for entry, origin in (by_place[place] for place in linked[url]):
            yield entry.row, Origin(detail, origin.values)
