"""A run with examples: the list that they point at, and its rows with the columns that they teach before the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from urllib.parse import parse_qsl, urlsplit

from segmenter.cues.markup.widgets import unfolded
from segmenter.errors import ResultWarning
from segmenter.page import Page, Segmentation
from segmenter.page.segmentation import SURE
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.inferred import BY_EXAMPLES, InferredLayout
from segmenter.pipeline.reading.json_lists import JsonLayout, data_lists, with_addresses
from segmenter.pipeline.reading.layout import Layout, Located
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.bounds import pointed_at
from segmenter.templates.selectors.fields import MatchedRecords
from segmenter.templates.selectors.lesson import Lesson, OwnPage
from segmenter.templates.selectors.ranking import load_example_model
from segmenter.templates.selectors.sample import Sample
from segmenter.web.http.messages import Request

_SCANNED = 60  # detail pages that are searched for the examples at a time
_ARRAYS = 30  # that are searched for the examples


@dataclass
class _TaughtRow(Row):
    guessed: Row = field(default_factory=lambda: Row({}))


class TaughtLayout(Layout):
    def __init__(self, query: Query, inner: Layout) -> None:
        super().__init__(query)
        self.inner = inner
        model = load_example_model(query.settings.model)
        self.lesson = Lesson(query.read_examples, model, replaces_repeats=query.template is None)
        self.notes, self.warnings = self.lesson.notes, self.lesson.warnings
        self._first: MatchedRecords | None = None

    @property
    def columns(self) -> list[str]:
        return self.lesson.listed.names(self.inner.columns)

    @property
    def detail_columns(self) -> list[str]:
        return self.lesson.detailed.names(self.inner.detail_columns)

    @property
    def first_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.lesson.names, *self.inner.first_columns]))

    def find(self, page: ResultPage) -> ResultPage:
        return self.inner.find(page)

    def next_request(self, page: ResultPage) -> Request | None:
        return self.inner.next_request(page)

    def page_cells(self, pages: Sequence[Page]) -> list[dict[str, Cell]]:
        guessed = self.inner.page_cells(pages)
        own = list(map(OwnPage, count(), map(_as_record, pages), guessed))
        if not self.lesson.is_over:
            self.lesson.teach_details(own, "the first pages")
        return [self.lesson.detailed.rows(page.records, [page.guessed])[0] for page in own]

    def taught_cells(self, page: Page) -> dict[str, Cell]:
        return self.lesson.detailed.rows(_as_record(page), [{}])[0]

    def _with_rows(self, page: ResultPage) -> ResultPage:
        records = records_of(page, self._first)
        is_first, self._first = self._first is None, self._first or records
        if is_first:
            self.lesson.teach_link(records, page.segmentation.detail_urls)
        page = self.inner.learn(self._with_link(page, records))
        guessed = [row.cells for row in page.rows]
        self.lesson.teach_list(records, guessed, searched_for(page), has_details=self.query.details)
        if self.inner.model is not None and self.inner.model.region is page.region:
            self.model = None  # the inner layout holds the site to this page now, and so will this one
        taught = self.lesson.listed.rows(records, guessed)
        rows = [
            _TaughtRow(cells, row.detail_url, guessed=row, withheld=row.withheld, late=row.late)
            for cells, row in zip(taught, page.rows, strict=True)
        ]
        lost = (ResultWarning("example-lost", text) for text in self.lesson.lost_on(page.region.url, taught))
        return self._without_strangers(replace(page, rows=rows).with_warnings(list(lost)), guessed)

    def _without_strangers(self, page: ResultPage, guessed: Sequence[Mapping[str, Cell]]) -> ResultPage:
        """The page less the blocks that have nothing of what the examples taught, such as an advertisement."""
        taught = [
            {name: row.cells[name] for name in self.lesson.listed.fields if name in row.cells} for row in page.rows
        ]
        strangers = self.lesson.strangers(guessed, taught, page.segmentation.detail_urls)
        if not strangers:
            return page
        text = (
            f"{len(strangers)} block(s) on {page.region.url or 'the page'} have none of the taught values and were "
            f"left out, such as {page.region.text(*page.spans[strangers[0]])[:60]!r}: to keep one, give its value"
        )
        kept = [place for place in page.new if place not in strangers]
        return replace(page, new=kept).with_warnings([ResultWarning("example-left-out", text)])

    def _hold_to(self, page: ResultPage) -> None:
        self.model, self.boilerplate = page, self.inner.boilerplate

    def _with_link(self, page: ResultPage, records: MatchedRecords) -> ResultPage:
        if self.lesson.link is None:
            return page
        urls = tuple(cell and page.document.resolve(cell.value) for cell in records.cells(self.lesson.link))
        rows = [replace(row, detail_url=url) for row, url in zip(page.rows, urls, strict=False)]
        return replace(page, segmentation=replace(page.segmentation, detail_urls=urls), rows=rows)

    def _with_details(self, page: ResultPage) -> ResultPage:
        rows = [row for row in page.rows if isinstance(row, _TaughtRow)]
        inner, waiting = replace(page, rows=[row.guessed for row in rows]), list(page.new)
        taught: dict[str | None, dict[str, Cell]] = {}
        if not self.lesson.is_over:
            inner, waiting = self._teach_details(inner, taught)
            assert self._first is not None
            listed = self.lesson.listed.rows(self._first, [row.guessed.cells for row in rows])
            for row, cells in zip(rows, listed, strict=True):
                row.cells = cells
        with page.details.watched(lambda url, detail: taught.update({url: self._read(detail)})):
            inner = self.inner.add_details(replace(inner, new=waiting, has_details=False))
            if self.lesson.detailed.fields:  # a template may have had no use for the pages
                for _ in page.details.fetch(url for url in page.linked(page.new) if url not in taught):
                    pass
        for row in (rows[place] for place in page.new):
            row.detail_cells = self.lesson.detailed.merged(taught.get(row.detail_url, {}), row.guessed.detail_cells)
        return replace(page, segmentation=inner.segmentation)

    def _teach_details(
        self, page: ResultPage, taught: dict[str | None, dict[str, Cell]]
    ) -> tuple[ResultPage, list[int]]:
        """Read detail pages until they have shown every example. Gives the places of the rows that are left."""
        waiting = list(page.new)
        kept: list[OwnPage] = []
        arrived: dict[str | None, Page] = {}
        while waiting and (not kept or self.lesson.lacking(kept)):
            places, waiting = waiting[:_SCANNED], waiting[_SCANNED:]
            arrived.clear()
            with page.details.watched(arrived.__setitem__):
                page = self.inner.add_details(replace(page, new=places, has_details=False))
                arrived.update(page.details.fetch(url for url in page.linked(places) if url not in arrived))
            rows = {page.rows[place].detail_url: place for place in reversed(places)}
            own = [
                OwnPage(rows[url], _as_record(detail), page.rows[rows[url]].detail_cells)
                for url, detail in arrived.items()
                if url in rows
            ]
            kept = self.lesson.worth_keeping([*kept, *sorted(own, key=lambda one: one.record)])
        self.lesson.teach_details(kept, "the page or its detail pages")
        at_hand = {page.rows[one.record].detail_url: one.records for one in kept}
        taught |= {url: self.lesson.detailed.cells(records)[0] for url, records in at_hand.items()}
        taught |= {url: self._read(detail) for url, detail in arrived.items() if url not in taught}
        return page, waiting

    def _read(self, page: Page) -> dict[str, Cell]:
        detailed = self.lesson.detailed
        return detailed.cells(_as_record(page))[0] if detailed.fields else {}


def searched_for(page: ResultPage) -> list[str]:
    """The values of the page's search, wherever they were sent."""
    sent = parse_qsl(urlsplit(page.request.url).query) + parse_qsl(urlsplit(page.fetched.url).query)
    filled = (values for values in (page.query.form or {}).values())
    typed = [value for values in filled for value in ([values] if isinstance(values, str) else values)]
    return [*page.searched, *(value for _, value in sent), *map(str, typed)]


def records_of(page: ResultPage, like: MatchedRecords | None = None) -> MatchedRecords:
    """A page's records, for fields to be read from."""
    records = MatchedRecords.of(page.region, page.spans, like)
    if page.array is None:
        return records
    data = [with_addresses(page.document, row) for row in page.array.rows]
    return MatchedRecords(page.region, records.matches, data=data)


def _as_record(page: Page) -> MatchedRecords:
    return MatchedRecords.whole(unfolded(page))


def by_examples(guessed: Located, other_views: Iterable[ResultPage]) -> Located:
    """The list that has the examples: the guessed one, another on the page, or one in a view that has them all."""
    query = guessed.page.query
    best = guessed._replace(page=with_examples_shown(guessed.page)) if query.list_number else _pointed(*guessed)
    page = best.page
    if not (page.examples_shown or query.list_number or query.within or (query.details and page.spans)):
        views = (_pointed(InferredLayout(query), view.segmented(query.method)) for view in other_views)
        best = next((other for other in chain(views, _in_data(page)) if other.page.examples_shown), best)
    return Located(TaughtLayout(query, best.layout), best.page)


def with_examples_shown(page: ResultPage) -> ResultPage:
    """The page with the count of the examples that its records have."""
    sample = Sample([records_of(page)])
    every = (example for own in page.query.read_examples.values() for example in own if example.text)
    return replace(page, examples_shown=sum(bool(sample.occurrences(replace(one, record=None))) for one in every))


def _pointed(layout: Layout, page: ResultPage) -> Located:
    """The guessed list, unless the examples speak for other records."""
    query, guess = page.query, page.segmentation
    if page.array is not None:
        shown = with_examples_shown(page)
        is_whole = shown.examples_shown == sum(map(len, query.read_examples.values()))
        others = () if is_whole or (shown.examples_shown and query.details) else _in_data(page)
        return max([Located(layout, shown), *others], key=lambda one: one.page.examples_shown)
    lists = [guess.spans, *(other.spans for other in page.lists if other.spans != guess.spans)]
    spans, number, shown_count = pointed_at(page.region, lists, query.read_examples, has_details=query.details)
    page = replace(page, examples_shown=shown_count)
    if number == 0:
        return Located(layout, page)
    found = Segmentation(tuple(spans), BY_EXAMPLES, SURE)
    return Located(InferredLayout(query), replace(page.with_records(found), lists=page.lists or [found]))


def _in_data(page: ResultPage) -> Iterator[Located]:
    """The page read as each array of its JSON."""
    for array in data_lists(page.document)[:_ARRAYS]:
        layout, found = JsonLayout(page.query, [array]).first(page)
        yield Located(layout, with_examples_shown(found))
