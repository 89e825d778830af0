"""A run as an iterator over its records."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple, Self

from segmenter.page import Page
from segmenter.pipeline.header import Header
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.locating import with_examples
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Outcome, Record, Result
from segmenter.pipeline.run import Run
from segmenter.pipeline.searches.first_pages import FirstPages, Tracker
from segmenter.pipeline.searches.seeds import Seeds
from segmenter.pipeline.searches.sources import name_of
from segmenter.templates.fields import Cell

_SHOWN_ROWS = 100  # of each other table, in a report


class ReadPage(NamedTuple):
    """A result page or a record's own page, with its new records and the places of their values."""

    page: ResultPage | Page
    records: list[Record]
    cells: list[tuple[dict[str, Cell], dict[str, Cell]]]  # of each record: on the list, and on its own page


class Stream(Outcome):
    """An iterator over records. It has the attributes of a `Result`, which fill in as it is read."""

    def __init__(self, query: Query, tracker: Tracker | None = None) -> None:
        super().__init__(method=query.method, chosen_header=list(query.chosen_columns or ()) or None)
        self.sources = list(map(name_of, query.sources))
        self.other_tables = {} if query.tables else None
        self.has_many_seeds = query.has_many_seeds
        self._query = query
        self._tracker = tracker
        self._template = None if query.track else _template_layout(query)
        self._header = Header(self, query)
        self._header.search_for(list(query.each_values))
        self._run: Run | None = None
        # With a template, an unknown column is refused before any request.
        is_whole = self._template and (self._template.detail_columns or not query.has_details)
        is_open = query.examples or query.follow or query.tables or query.value_table
        if self._template and is_whole and not is_open:
            columns = () if query.as_details else self._template.columns
            self._header.update(columns, self._template.detail_columns, self._template.first_columns)
        self._records = self._read()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Record:
        return next(self._records)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop early, and release the connections and the saved site."""
        self._records.close()

    def postpone_commit(self) -> None:
        """Internal: the caller has yet to write the rows, and will call `commit` then."""

    def commit(self) -> None:
        """Internal: store what a tracked run has found."""

    def collect(self) -> Result:
        """The records not yet read, as a result."""
        return self.result_of(list(self))

    def result_of(self, records: list[Record]) -> Result:
        """These records of the run, with all that it knows by now."""
        if self.pages_read > 1:  # later pages may have added columns
            records = list(map(self._header.padded, records))
        return Result.of(self, records)

    def by_page(self) -> Iterator[ReadPage]:
        """The records not yet read, a page at a time. Internal: it is for labelling and for pointing."""
        for first in self:
            assert self._run is not None and self._run.latest is not None
            page, entries = self._run.latest
            cells = [self._header.cells(entry.row) for entry in entries]
            yield ReadPage(page, [first, *islice(self, len(entries) - 1)], cells)

    def first_page(self) -> Result:
        """The records of the page that the list was found on, with the columns that the run has by now."""
        records = list(map(self._header.padded, self._run.first_records if self._run else ()))
        return Result.of(self, records, most=_SHOWN_ROWS)

    def _read(self) -> Generator[Record, None, None]:
        with Seeds(self._query) as seeds:
            self._run = Run(FirstPages(seeds, self._template, self._tracker), self._header, self)
            with closing(self._run.pages()) as pages:
                for records in pages:
                    yield from records


def _template_layout(query: Query) -> Layout | None:
    if query.template is None:
        return None
    from segmenter.pipeline.reading.by_template import layout_of

    return with_examples(layout_of(query, query.template), query)
