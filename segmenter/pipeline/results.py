"""What a run gives back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, overload

from segmenter.errors import ResultWarning
from segmenter.page import Page, Segmentation

if TYPE_CHECKING:
    import pandas

    from segmenter.pipeline.tables import Row
    from segmenter.templates.columns import Cell
    from segmenter.templates.evidence import Evidence

URL_COLUMNS = ("detail_url", "page_url")
_NOTEBOOK_ROWS = 50


@dataclass(frozen=True)
class Record:
    """One row of the table. A value that the record lacks is the empty string."""

    text: str
    fields: dict[str, str]
    detail_url: str | None
    detail_fields: dict[str, str]
    page_url: str

    def to_dict(self) -> dict[str, str | None]:
        """The flat row that the output formats hold."""
        return {**self.fields, **self.detail_fields, "detail_url": self.detail_url, "page_url": self.page_url}


def record_of(text: str, row: Row, page_url: str, columns: Sequence[str], detail_columns: Sequence[str] = ()) -> Record:
    return Record(
        text,
        _values(row.cells, columns),
        row.detail_url if row.detail_url and "://" in row.detail_url else None,
        _values(row.detail_cells, detail_columns),
        page_url,
    )


def _values(cells: Mapping[str, Cell], columns: Sequence[str]) -> dict[str, str]:
    return {name: cells[name].value if name in cells else "" for name in columns}


def padded(record: Record, columns: Sequence[str], detail_columns: Sequence[str]) -> Record:
    """The record with every column, in order."""
    return replace(
        record,
        fields={name: record.fields.get(name, "") for name in columns},
        detail_fields={name: record.detail_fields.get(name, "") for name in detail_columns},
    )


@dataclass(frozen=True)
class RecordList:
    """One of the lists on the first page. Its columns are worked out when `records` is first read."""

    page: Page = field(repr=False)
    segmentation: Segmentation = field(repr=False)

    @property
    def confidence(self) -> float:
        return self.segmentation.confidence

    @cached_property
    def records(self) -> list[Record]:
        from segmenter.pipeline.details import DetailPages
        from segmenter.pipeline.tables import Tabulator
        from segmenter.settings import Settings
        from segmenter.web.site import Site

        tabulator, settings = Tabulator(), Settings()
        rows = tabulator.rows(
            self.page, self.segmentation, DetailPages(Site("", settings), settings), with_details=False
        )
        return [
            record_of(self.page.text(*span), row, self.page.url, tabulator.columns)
            for span, row in zip(self.segmentation.spans, rows, strict=True)
        ]

    def __repr__(self) -> str:
        return f"<RecordList of {len(self.segmentation.spans)} records, confidence {self.confidence:.2f}>"


@dataclass(eq=False, repr=False)
class Outcome:
    """All that a run knows besides its records."""

    method: str = ""
    confidence: float = 0.0
    columns: list[str] = field(default_factory=list)
    warnings: list[ResultWarning] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)  # the URLs of the pages that were needed and could not be had
    pages_read: int = 0
    stop_reason: str = ""
    lists: list[RecordList] = field(default_factory=list)
    chosen: RecordList | None = None  # the first page and its segmentation, even if that is empty
    evidence: Evidence | None = None

    @property
    def diagnostics(self) -> Any:
        """What the method can tell of its work on the first page."""
        return self.chosen.segmentation.diagnostics if self.chosen else None


@dataclass(eq=False, repr=False)
class Result(Outcome):
    """The main list, in page order. It acts as a list of its records."""

    records: list[Record] = field(default_factory=list)

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    @overload
    def __getitem__(self, index: int) -> Record: ...

    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...

    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        return self.records[index]

    def __repr__(self) -> str:
        return f"<Result of {len(self)} records by {self.method}, confidence {self.confidence:.2f}: {self.columns}>"

    def to_pandas(self) -> pandas.DataFrame:
        """The table, with every value as text."""
        import pandas

        rows = [record.to_dict() for record in self.records]
        return pandas.DataFrame(rows, columns=[*self.columns, *URL_COLUMNS], dtype="string")

    def _repr_html_(self) -> str:
        shown = f"the first {_NOTEBOOK_ROWS} of " if len(self) > _NOTEBOOK_ROWS else ""
        notes = [f"{shown}{len(self)} records by {self.method}, confidence {self.confidence:.2f}", *self.warnings]
        table = html_table([*self.columns, "detail_url"], self.records[:_NOTEBOOK_ROWS])
        # The classes keep MathJax from reading the text between two prices as a formula.
        lines = "".join(f"<p>{escape(note)}</p>" for note in notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{lines}</div>'


def html_table(columns: Sequence[str], records: Sequence[Record]) -> str:
    """Records as a table in which page text stays text."""
    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    body = ""
    for row in map(Record.to_dict, records):
        cells = "".join(f"<td>{escape(row.get(name) or '')}</td>" for name in columns)
        body += f"<tr>{cells}</tr>"
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
