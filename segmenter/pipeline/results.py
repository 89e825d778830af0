"""What a run gives back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, overload

from segmenter.errors import DoubtError, ResultWarning
from segmenter.lazy import LazyModule
from segmenter.output import write_file
from segmenter.output.table import URL_COLUMNS, html_table
from segmenter.page import Page, Segmentation
from segmenter.settings import Settings, StrPath

if TYPE_CHECKING:
    import pandas

    from segmenter.pipeline.tables import Row
    from segmenter.templates import evidence as lerman_evidence
    from segmenter.templates.fields import Cell
else:
    pandas = LazyModule("pandas")
    lerman_evidence = LazyModule("segmenter.templates.evidence")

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

        tabulator = Tabulator()
        rows = tabulator.rows(self.page, self.segmentation, DetailPages(None, Settings()), with_details=False)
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
    notes: list[str] = field(default_factory=list)  # what is worth knowing, and is no doubt about the table
    failed: list[str] = field(default_factory=list)  # the URLs of the pages that were needed and could not be had
    pages_read: int = 0
    stop_reason: str = ""
    lists: list[RecordList] = field(default_factory=list)
    chosen: RecordList | None = None  # the first page and its segmentation, even if that is empty
    evidence: lerman_evidence.Evidence | None = None

    @property
    def diagnostics(self) -> Any:
        """What the method can tell of its work on the first page."""
        return self.chosen.segmentation.diagnostics if self.chosen else None

    def raise_for_warnings(self) -> None:
        """Raise `DoubtError` if there is a warning, for runs that nobody watches."""
        if self.warnings:
            raise DoubtError("; ".join(self.warnings), warnings=self.warnings)

    def warn(self, warnings: Iterable[ResultWarning]) -> None:
        """Add those that are new."""
        self.warnings += [warning for warning in dict.fromkeys(warnings) if warning not in self.warnings]


@dataclass(eq=False, repr=False)
class Result(Outcome):
    """The main list, in page order. It acts as a list of its records."""

    records: list[Record] = field(default_factory=list)

    @classmethod
    def of(cls, outcome: Outcome, records: list[Record]) -> Result:
        return cls(**{item.name: getattr(outcome, item.name) for item in fields(Outcome)}, records=records)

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

    def save(self, path: StrPath, format: str | None = None, *, raw: bool = False) -> None:
        """Write the file that the command's `-o` writes. With no records, no file is touched.

        Args:
            path: the file. Its extension sets the format: .csv, .tsv, .json, .jsonl, .xlsx, .sqlite or .parquet.
            format: the format, whatever the extension.
            raw: in CSV, put no apostrophe before cells that look like formulas.
        """
        write_file(self, path, format, raw=raw)

    def to_pandas(self) -> pandas.DataFrame:
        """The table, with every value as text."""
        rows = [record.to_dict() for record in self.records]
        return pandas.DataFrame(rows, columns=[*self.columns, *URL_COLUMNS], dtype="string")

    def _repr_html_(self) -> str:
        shown = f"the first {_NOTEBOOK_ROWS} of " if len(self) > _NOTEBOOK_ROWS else ""
        notes = [f"{shown}{len(self)} records by {self.method}, confidence {self.confidence:.2f}", *self.warnings]
        table = html_table([*self.columns, "detail_url"], map(Record.to_dict, self.records[:_NOTEBOOK_ROWS]))
        # The classes keep MathJax from reading the text between two prices as a formula.
        lines = "".join(f"<p>{escape(note)}</p>" for note in notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{lines}</div>'
