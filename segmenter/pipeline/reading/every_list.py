"""With `tables`: takes the other lists from each page of a run, before its rows become the main table's records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from segmenter.cues.json.records import KeyNames
from segmenter.cues.markup.widgets import unfolded
from segmenter.output.table import MAIN
from segmenter.page import Page
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.by_template import TemplateLayout
from segmenter.pipeline.reading.examples import TaughtLayout
from segmenter.pipeline.reading.json_lists import detail_record
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.other_tables import (
    Columns,
    JsonChildren,
    JsonSides,
    OtherTables,
    Owner,
    Secrets,
    owners_of,
)
from segmenter.pipeline.reading.page_tables import IN_DETAILS, IN_RECORDS, ChildTables, SideTables
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome
from segmenter.solvers.tables.finding import Parent
from segmenter.templates.site.template import TableTemplate

_DETAIL_PAGES = 50  # whose lists are aligned at a time

_Owned = tuple[Row, Owner, Page]  # a row, with its own page


class EveryList:
    def __init__(
        self, query: Query, outcome: Outcome, searched: Sequence[str], secrets: Secrets, layout: Layout | None = None
    ) -> None:
        """`searched` are the names of the seeds' values. The `layout` is a site template's, if the run has one."""
        own = layout.inner if isinstance(layout, TaughtLayout) else layout
        stored = own.template.tables if isinstance(own, TemplateLayout) else None
        tables = self._tables = OtherTables(query, outcome, searched, secrets, stored)
        self._outcome = outcome
        self._secrets, taught = secrets, query.read_examples or ()
        self._count = 0  # of the main table's rows
        self.columns, self.details = (Columns(taught, are_fixed=query.template is not None) for _ in range(2))
        self._in_records = ChildTables(tables, self.columns, IN_RECORDS)
        self._in_details = ChildTables(tables, self.details, IN_DETAILS)
        self._beside = SideTables(tables)
        self._in_data = JsonChildren(tables, MAIN, self.columns)
        self._in_detail_data = JsonChildren(tables, MAIN, self.details)
        self._beside_data = JsonSides(tables)
        self._detail_keys = KeyNames()

    def take(self, page: ResultPage, values: Mapping[str, str]) -> list[Row]:
        """The page's new rows, less what has gone to child tables. `values` are those of its seed."""
        region, array = page.region, page.array
        links = [row.detail_url for row in page.new_rows if row.detail_url]
        self._outcome.addresses.learn(region.url, links, self._secrets())  # the children name their parents by these
        rows, owners = self._numbered(page.new_rows, [region.url] * len(page.new))
        if array is None:
            parents = [Parent(region, page.spans[place], row.cells) for place, row in zip(page.new, rows, strict=True)]
            self._in_records.take(parents, owners, [region.url] * len(rows))
        else:
            records, pages = [array.records[place] for place in page.new], [page.document] * len(rows)
            self._in_data.take(records, array.names, [row.cells for row in rows], owners, pages)
        arriving = _with_details(page, rows, owners)
        while batch := list(islice(arriving, _DETAIL_PAGES)):
            self._take_own(batch, region)
        if array is None:
            self._beside.take(page, values)
        else:
            self._beside_data.take(page.document, array, values)
        return self._noted(rows)

    def take_own_pages(self, pages: Sequence[Page], given: Sequence[Row]) -> list[Row]:
        """The same, for pages that are each one record's own."""
        rows, owners = self._numbered(given, [page.url for page in pages])
        self._take_own(list(zip(rows, owners, pages, strict=True)), None)
        return self._noted(rows)

    def templates(self, take: Callable[[], object]) -> tuple[TableTemplate, ...]:
        """Those of the tables that `take` brings. JSON's need none: their keys name them."""
        self._tables.is_learning = True
        take()
        return (*self._in_records.templates(), *self._in_details.templates(), *self._beside.templates())

    def _noted(self, rows: list[Row]) -> list[Row]:
        self.columns.note(row.cells for row in rows)
        self.details.note(row.detail_cells for row in rows)
        return rows

    def _numbered(self, given: Sequence[Row], urls: Sequence[str]) -> tuple[list[Row], list[Owner]]:
        rows = [replace(row, cells=dict(row.cells), detail_cells=dict(row.detail_cells)) for row in given]
        owners = owners_of(self._count, list(zip(rows, urls, strict=True)), self._outcome)
        self._count += len(rows)
        return rows, owners

    def _take_own(self, batch: Sequence[_Owned], around: Page | None) -> None:
        if shown := [owned for owned in batch if owned[2].data is None]:
            rows, owners, pages = zip(*shown, strict=True)
            parents = [Parent.whole(unfolded(page), row.detail_cells) for row, _, page in shown]
            self._in_details.take(parents, owners, [it.url for it in pages], around)
        if data := [owned for owned in batch if owned[2].data is not None]:
            rows, owners, pages = zip(*data, strict=True)
            records = list(map(detail_record, pages))
            for record in records:  # one by one, as the layout names them
                self._detail_keys.rows([record])
            self._in_detail_data.take(records, self._detail_keys, [row.detail_cells for row in rows], owners, pages)


def _with_details(page: ResultPage, rows: Sequence[Row], owners: Sequence[Owner]) -> Iterator[_Owned]:
    """The rows whose detail pages have arrived, with those."""
    linked: dict[str, list[tuple[Row, Owner]]] = {}
    for row, owner in zip(rows, owners, strict=True):
        if page.has_details and row.detail_url and page.details.may_fetch(row.detail_url):
            linked.setdefault(row.detail_url, []).append((row, owner))
    for url, detail in page.details.fetch(linked):
        yield from ((row, owner, detail) for row, owner in linked[url])
