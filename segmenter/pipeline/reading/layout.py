"""How one site's list is read. It is inferred, given by a site template, or JSON."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace

from segmenter.cues.status.boilerplate import Boilerplate
from segmenter.cues.status.verdict import Expected, Found, Role, judge, screen
from segmenter.errors import ResultWarning
from segmenter.page import Page
from segmenter.page.segmentation import CREDIBLE
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import with_links
from segmenter.solvers.choose import score, stands_aside
from segmenter.templates.fields import Cell
from segmenter.web.http.messages import Request


class Layout(ABC):
    """`read` changes nothing. `learn` and `add_details` see only the pages that were accepted."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.model: ResultPage | None = None  # the page that the others are held to
        self.boilerplate: Boilerplate | None = None
        self.notes: list[str] = []  # about the run as a whole
        self.warnings: list[ResultWarning] = []

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def detail_columns(self) -> Sequence[str]: ...

    @property
    def first_columns(self) -> Sequence[str]:
        """Those that the table starts with, whether they are the list's or the detail pages'."""
        return ()

    @abstractmethod
    def find(self, page: ResultPage) -> ResultPage:
        """The page with its records, and with the layout's own opinion for a verdict."""

    @abstractmethod
    def _with_rows(self, page: ResultPage) -> ResultPage: ...

    @abstractmethod
    def _with_details(self, page: ResultPage) -> ResultPage: ...

    @abstractmethod
    def page_cells(self, pages: Sequence[Page]) -> list[dict[str, Cell]]:
        """The cells of pages that are each one record's own, under the names of `detail_columns`."""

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

    def _hold_to(self, page: ResultPage) -> None:
        self.model, self.boilerplate = page, Boilerplate(page.fetched, page.region, page.spans)


def expecting(request: Request, query: Query, role: Role, layout: Layout | None, searched: Collection[str]) -> Expected:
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
