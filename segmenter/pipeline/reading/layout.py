"""How one site's list is read. It is inferred, given by a site template, or JSON."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from segmenter.cues.json.records import Flat, JsonRecord, KeyNames, record_of
from segmenter.cues.status.boilerplate import Boilerplate
from segmenter.cues.status.verdict import Expected, Found, Role, Verdict, judge, screen
from segmenter.errors import ResultWarning
from segmenter.output.table import URL_COLUMNS
from segmenter.page import Page
from segmenter.page.data.json_text import Number
from segmenter.page.segmentation import CREDIBLE
from segmenter.page.tokens import words
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row, Tabulator, with_links
from segmenter.solvers.choose import score, stands_aside
from segmenter.templates.fields.cells import NUMBER, Cell
from segmenter.web.http.messages import Request

_PEERS = 4  # records whose pages show where a detail page has the values of the list's columns


class Layout(ABC):
    """Finds a site's records and their cells. `read` changes nothing, and `learn` sees only accepted pages."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.model: ResultPage | None = None  # the page that the others are held to
        self.boilerplate: Boilerplate | None = None
        self.notes: list[str] = []  # about the run as a whole
        self.warnings: list[ResultWarning] = []

    @property
    def columns(self) -> Sequence[str]:
        return ()

    @property
    def detail_columns(self) -> Sequence[str]:
        return ()

    @property
    def first_columns(self) -> Sequence[str]:
        """Those that the table starts with, whether they are the list's or the detail pages'."""
        return ()

    @abstractmethod
    def find(self, page: ResultPage) -> ResultPage:
        """The page with its records, and with the layout's own opinion for a verdict."""

    def page_cells(self, pages: Sequence[Page]) -> list[dict[str, Cell]]:
        """The cells of pages that are each one record's own, under the names of `detail_columns`."""
        return [{} for _ in pages]

    def taught_cells(self, page: Page) -> dict[str, Cell]:
        """What a record's own page has for the detail columns that examples taught."""
        return {}

    def read(self, page: ResultPage, expected: Expected) -> ResultPage:
        """The page with its records and the verdict on it."""
        verdict = screen(page.fetched, expected)
        return page.with_verdict(verdict) if verdict else judged(self.find(page), expected)

    def learn(self, page: ResultPage) -> ResultPage:
        """The page with its rows, whose columns are the table's from now on."""
        if self.query.details:
            page.details.expect(page.region, page.spans)
        page = self._with_rows(page)
        if self.model is None:
            self._hold_to(page)
        return page

    def add_details(self, page: ResultPage) -> ResultPage:
        """The page with the detail cells of its new rows."""
        is_due = self.query.details and page.new and not page.has_details
        return replace(self._with_details(page), has_details=True) if is_due else page

    def next_request(self, page: ResultPage) -> Request | None:
        """The request for the page that the site calls the next."""
        following = page.pager.next_page()
        return following.request if following else None

    def _with_rows(self, page: ResultPage) -> ResultPage:
        return replace(page, rows=[Row({}, url) for url in page.segmentation.detail_urls])

    def _with_details(self, page: ResultPage) -> ResultPage:
        return page

    def _hold_to(self, page: ResultPage) -> None:
        self.model, self.boilerplate = page, Boilerplate(page.fetched, page.region, page.spans)


class Located(NamedTuple):
    """A first page, with the layout that has read it."""

    layout: Layout
    page: ResultPage

    @property
    def verdict(self) -> Verdict:
        return self.page.verdict


def expecting(
    request: Request,
    query: Query,
    role: Role = Role.ALONE,
    layout: Layout | None = None,
    searched: Collection[str] = (),
) -> Expected:
    is_pointed_at = bool(query.within or query.list_number)
    boilerplate = layout.boilerplate if layout else None
    return Expected(request.url, request.body, request.is_search, role, is_pointed_at, searched, boilerplate)


def judged(page: ResultPage, expected: Expected) -> ResultPage:
    """The page with the verdict on the records that were found, and with their links."""
    page = replace(page, goes_on=expected.role is Role.LATER, searched=tuple(expected.searched))
    found = page.segmentation
    is_weak = bool(found.spans) and expected.boilerplate is None and score(page.region, found) < CREDIBLE
    reading = Found(page.region, found.spans, page.verdict, not is_weak, is_weak and stands_aside(page.region, found))
    page = page.with_verdict(judge(page.document if page.document.leaves else page.fetched, reading, expected))
    if page.spans and page.array is None and not page.rows:
        return replace(page, segmentation=with_links(page.region, found, page.query.settings.model))
    return page


def rows_of_pages(pages: Sequence[Page], layout: Layout) -> list[Row]:
    """Rows from pages that are each one record's own: the sources of `as_details`, and a search's only hit.

    Where the table has other rows, a value goes to the column in which they have what their pages show there.
    """
    model = layout.model
    is_guessed = layout.query.template is None and not layout.query.examples
    if model is None and is_guessed and all(page.data is not None for page in pages):
        flats = KeyNames().rows([detail_record(page) for page in pages])
        return [Row({}, page.url, _json_cells(flat)) for page, flat in zip(pages, flats, strict=True)]
    if model is None:
        return [Row({}, page.url, cells) for page, cells in zip(pages, layout.page_cells(pages), strict=True)]
    model.details.expect(model.region, model.spans)
    linked = model.linked(range(len(model.rows)))
    peers = dict(model.details.fetch(list(linked)[:_PEERS]))
    read = Tabulator(layout.query.settings.model).page_cells([*peers.values(), *pages])
    known, own = [model.rows[linked[url][-1]] for url in peers], read[len(peers) :]
    names = dict.fromkeys(name for cells in own for name in cells)
    listed = {name: _column_of(name, read, [row.cells for row in known]) for name in names}
    detailed = {name: _column_of(name, read, [row.detail_cells for row in known]) or name for name in names}
    return [
        Row(
            {column: cell for name, cell in cells.items() if (column := listed[name])},
            page.url,
            {detailed[name]: cell for name, cell in cells.items() if not listed[name]} | layout.taught_cells(page),
        )
        for page, cells in zip(pages, own, strict=True)
    ]


def _column_of(name: str, read: Sequence[Mapping[str, Cell]], rows: Sequence[Mapping[str, Cell]]) -> str | None:
    """The column of `rows` that has the same values as their own pages have under `name`."""
    pairs = [(words(cells[name].value), row) for cells, row in zip(read, rows, strict=False) if name in cells]
    columns = pairs[0][1] if pairs else ()
    return next((one for one in columns if all(one in row and words(row[one].value) == it for it, row in pairs)), None)


def _json_cells(flat: Flat) -> dict[str, Cell]:
    return {f"detail_{key}" if key in URL_COLUMNS else key: json_cell(value) for key, value in flat.items() if value}


def json_cell(value: str) -> Cell:
    """It remembers a value that was a number."""
    return Cell(str(value), (), NUMBER) if isinstance(value, Number) else Cell(value, ())


def detail_record(page: Page) -> JsonRecord:
    """What a detail page that is JSON says, less the objects that only wrap it."""
    data = page.data
    while isinstance(data, dict) and len(data) == 1 and isinstance(inner := next(iter(data.values())), dict):
        data = inner
    return record_of(data, {})
