"""From the columns that a reader finds to those of the table: the values searched for, and the user's choice."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from segmenter.errors import UsageError
from segmenter.output.table import URL_COLUMNS, unused
from segmenter.pipeline.results import ChosenRecord, Outcome, Record

if TYPE_CHECKING:
    from segmenter.pipeline.query import Query
    from segmenter.pipeline.readers import Reader


class Header:
    def __init__(self, query: Query) -> None:
        self._chosen = query.chosen_columns
        self._has_details = query.details
        self._searched = {name: f"search_{name}" if name in URL_COLUMNS else name for name in query.each or ()}
        self._fields: dict[str, str] = {}  # the table's name for each of the reader's
        self._details: dict[str, str] = {}
        self._order: list[str] = []  # of the fields

    def update(self, reader: Reader, outcome: Outcome) -> None:
        """Take in the reader's columns as they now stand, and tell the outcome."""
        searched = list(self._searched.values())
        for names, columns, prefix in (
            (self._fields, reader.columns, "listed"),
            (self._details, reader.detail_columns, "detail"),
        ):
            for name in (name for name in columns if name not in names):
                taken = [*searched, *self._fields.values(), *self._details.values()]
                names[name] = unused(f"{prefix}_{name}" if name in searched else name, taken)
        self._order = [self._fields[name] for name in reader.columns]
        known = [*searched, *self._order, *self._details.values()]
        outcome.columns, outcome.search_columns = known, searched
        if self._chosen is None:
            return
        if unknown := [old for old in self._chosen.values() if old not in (*known, *URL_COLUMNS)]:
            others = "" if self._has_details else "; `details=True` adds those of the detail pages"
            raise UsageError(
                f"there is no column {unknown[0]!r}: choose among {', '.join([*known, *URL_COLUMNS])}{others}"
            )
        outcome.chosen_header = list(self._chosen)
        outcome.columns = [new for new in self._chosen if new not in URL_COLUMNS]
        outcome.search_columns = [new for new, old in self._chosen.items() if old in searched]

    def shaped(self, records: Sequence[Record], values: Mapping[str, str]) -> Sequence[Record]:
        """The reader's records as the table has them. `values` are those of their search."""
        if not self._searched and self._chosen is None:
            return records
        searched = {column: values[name] for name, column in self._searched.items()}
        return [self._shaped(record, searched) for record in records]

    def padded(self, record: Record) -> Record:
        """The record with the columns that later pages have added."""
        if self._chosen is not None:
            return record
        fields = {name: record.fields.get(name, "") for name in (*self._searched.values(), *self._order)}
        details = {name: record.detail_fields.get(name, "") for name in self._details.values()}
        return Record(record.text, fields, record.detail_url, details, record.page_url)

    def _shaped(self, record: Record, searched: Mapping[str, str]) -> Record:
        fields = {**searched, **{self._fields[name]: value for name, value in record.fields.items()}}
        details = {self._details[name]: value for name, value in record.detail_fields.items()}
        if self._chosen is None:
            return Record(record.text, fields, record.detail_url, details, record.page_url)
        fields |= {"detail_url": record.detail_url or "", "page_url": record.page_url}
        chosen = [(new, old) for new, old in self._chosen.items() if new not in URL_COLUMNS]
        return ChosenRecord(
            record.text,
            {new: fields[old] for new, old in chosen if old in fields},
            record.detail_url,
            {new: details[old] for new, old in chosen if old in details},
            record.page_url,
            tuple(self._chosen),
        )
