"""From a layout's rows to the table's: the values searched for, the user's choice of columns, and no secret."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from segmenter.errors import UsageError
from segmenter.output.table import URL_COLUMNS, unused
from segmenter.page import Page
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import ChosenRecord, Outcome, Record
from segmenter.templates.fields.cells import NUMBER, Cell


class UnknownColumnError(UsageError):
    """It ends the run, whichever of many searches shows it."""


class Entry(NamedTuple):
    """A record on its way into a table."""

    text: str
    row: Row
    page: Page
    values: Mapping[str, str]  # that its row starts with: its search's, or its parent's key


class Header:
    """Keeps the outcome's columns as they now stand."""

    def __init__(self, outcome: Outcome, query: Query | None = None) -> None:
        """The `query` is for the main table, which its columns and examples are about."""
        self._outcome = outcome
        self._chosen = query.chosen_columns if query else None
        self._has_details = query and query.has_details
        self._taught = {*URL_COLUMNS, *(query.read_examples if query else ())}
        self._moved: tuple[str, ...] = ()  # a row's names, if a detail column stands before one of the list
        self._searched: dict[str, str] = {}
        self._fields: dict[str, str] = {}  # the table's name for each of the layout's
        self._details: dict[str, str] = {}
        self._is_number: dict[str, bool] = {}  # by the table's name
        self._listed: dict[str, str] = {}  # those of `_fields` that the layout now has, in its order

    def search_for(self, names: Sequence[str]) -> None:
        """The table starts with a column for each of these values."""
        self._searched = {name: f"search_{name}" if name in self._taught else name for name in names}

    def update(self, columns: Sequence[str], detail_columns: Sequence[str], first: Sequence[str] = ()) -> None:
        searched, outcome = list(self._searched.values()), self._outcome
        for names, own, prefix in ((self._fields, columns, "listed"), (self._details, detail_columns, "detail")):
            for name in (name for name in own if name not in names):
                taken = [*searched, *self._fields.values(), *self._details.values()]
                names[name] = unused(f"{prefix}_{name}" if name in searched else name, taken)
        self._listed = {name: self._fields[name] for name in columns}
        known = [*searched, *self._listed.values(), *self._details.values()]
        ahead = filter(None, (self._fields.get(name) or self._details.get(name) for name in first))
        outcome.columns, outcome.search_columns = list(dict.fromkeys([*searched, *ahead, *known])), searched
        if outcome.columns != known:
            self._moved = (*outcome.columns, *URL_COLUMNS)
        if self._chosen is None:
            return
        choices = [*outcome.columns, *URL_COLUMNS]
        if unknown := [old for old in self._chosen.values() if old not in choices]:
            others = "" if self._has_details else "; `details=True` adds those of the detail pages"
            raise UnknownColumnError(f"there is no column {unknown[0]!r}: choose among {', '.join(choices)}{others}")
        outcome.columns = [new for new in self._chosen if new not in URL_COLUMNS]
        outcome.search_columns = [new for new, old in self._chosen.items() if old in searched]

    def records(self, entries: Sequence[Entry]) -> list[Record]:
        """Their records. The outcome's addresses must have learned from their page."""
        self._note_numbers(entry.row for entry in entries)
        late, columns = entries[0].row.late if entries else {}, self._fields | self._details
        self._outcome.late_columns |= {columns[name]: key for name, key in late.items() if name in columns}
        return list(map(self._in_order if self._chosen is None else self._as_chosen, map(self._record, entries)))

    def cells(self, row: Row) -> tuple[dict[str, Cell], dict[str, Cell]]:
        """A row's cells of the list and of its detail page, under the table's names before any choice of columns."""
        return _renamed(row.cells, self._fields), _renamed(row.detail_cells, self._details)

    def padded(self, record: Record) -> Record:
        """The record with the columns that later pages have added."""
        if self._chosen is not None:
            return record
        known = {name: record.withheld.get(key, "") for name, key in self._outcome.late_columns.items()}
        known |= record.fields | record.detail_fields
        fields = {name: known.get(name, "") for name in (*self._searched.values(), *self._listed.values())}
        details = {name: known.get(name, "") for name in self._details.values()}
        return self._in_order(Record(record.text, fields, record.detail_url, details, record.page_url))

    def _record(self, entry: Entry) -> Record:
        text, row, page, values = entry
        public = self._outcome.addresses.public
        fields = {column: values.get(name, "") for name, column in self._searched.items()}
        withheld = {key: public(value) for key, value in row.withheld.items()}
        fields |= self._values(row.cells, self._listed, withheld)
        details = self._values(row.detail_cells, self._details, withheld)
        return Record(text, fields, row.address and public(row.address), details, public(page.url)).withholding(
            withheld
        )

    def _in_order(self, record: Record) -> Record:
        if not self._moved:
            return record
        parts = record.text, record.fields, record.detail_url, record.detail_fields, record.page_url
        return ChosenRecord(*parts, self._moved).withholding(record.withheld)

    def _note_numbers(self, rows: Iterable[Row]) -> None:
        for row in rows:
            for cells, names in ((row.cells, self._fields), (row.detail_cells, self._details)):
                for own, cell in cells.items():
                    if self._is_number.get(name := names.get(own, own), True):
                        self._is_number[name] = cell.source == NUMBER
        renamed = self._chosen or {name: name for name in self._is_number}
        self._outcome.number_columns = [new for new, old in renamed.items() if self._is_number.get(old)]

    def _values(
        self, cells: Mapping[str, Cell], names: Mapping[str, str], withheld: Mapping[Hashable, str]
    ) -> dict[str, str]:
        public, late = self._outcome.addresses.public, self._outcome.late_columns
        return {
            column: public(cells[name].value) if name in cells else withheld.get(late.get(column), "")
            for name, column in names.items()
        }

    def _as_chosen(self, record: Record) -> Record:
        assert self._chosen is not None
        fields = {**record.fields, "detail_url": record.detail_url or "", "page_url": record.page_url}
        chosen = [(new, old) for new, old in self._chosen.items() if new not in URL_COLUMNS]
        return ChosenRecord(
            record.text,
            {new: fields[old] for new, old in chosen if old in fields},
            record.detail_url,
            {new: record.detail_fields[old] for new, old in chosen if old in record.detail_fields},
            record.page_url,
            tuple(self._chosen),
        )


def entries_of(page: ResultPage, values: Mapping[str, str]) -> list[Entry]:
    """The page's new records. `values` are those of its search."""
    return [Entry(page.region.text(*page.spans[at]), page.rows[at], page.region, values) for at in page.new]


def _renamed(cells: Mapping[str, Cell], names: Mapping[str, str]) -> dict[str, Cell]:
    return {column: cells[name] for name, column in names.items() if name in cells}
