"""What a run gives back."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime
from functools import cached_property
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, overload
from weakref import finalize

from segmenter.errors import DoubtError, ResultWarning
from segmenter.lazy import LazyModule
from segmenter.output import write_file
from segmenter.output.flags import with_flags
from segmenter.output.table import MAIN, URL_COLUMNS, Table, html_table
from segmenter.output.writing import with_types
from segmenter.page import Page, Segmentation
from segmenter.pipeline.addresses import PublicAddresses
from segmenter.settings import StrPath
from segmenter.spool import Spool
from segmenter.version import VERSION

if TYPE_CHECKING:
    import pandas

    from segmenter.templates.evidence import observing as lerman_evidence
else:
    pandas = LazyModule("pandas")
    lerman_evidence = LazyModule("segmenter.templates.evidence.observing")

SearchStatus = Literal["done", "empty", "failed", "capped", "split"]

_NOTEBOOK_ROWS = 50
_NAMED_SOURCES = 20  # in a workbook
_PANDAS_TYPES = {str: "string", int: "Int64", float: "Float64", date: "datetime64[s]", datetime: "datetime64[s]"}


@dataclass(frozen=True)
class Record:
    """One row of the table. A value that the record lacks is the empty string."""

    text: str
    fields: dict[str, str]
    detail_url: str | None
    detail_fields: dict[str, str]
    page_url: str
    # Internal, and so no field of the dataclass: values for the columns that only a later page may give the table.
    withheld: ClassVar[Mapping[Hashable, str]] = {}

    def withholding(self, values: Mapping[Hashable, str]) -> Self:
        if values:
            object.__setattr__(self, "withheld", values)
        return self

    def to_dict(self) -> dict[str, str | None]:
        """The flat row that the output formats hold."""
        return {**self.fields, **self.detail_fields, "detail_url": self.detail_url, "page_url": self.page_url}


@dataclass(frozen=True)
class ChosenRecord(Record):
    """A record whose row has just these columns, in this order."""

    header: tuple[str, ...] = field(repr=False)

    def to_dict(self) -> dict[str, str | None]:
        row = super().to_dict()
        return {name: row[name] for name in self.header}


@dataclass(frozen=True)
class RecordList:
    """One of the lists on the first page. Its columns are worked out when `records` is first read."""

    page: Page = field(repr=False)
    segmentation: Segmentation = field(repr=False)
    model: StrPath | None = field(default=None, repr=False)

    @property
    def confidence(self) -> float:
        return self.segmentation.confidence

    @cached_property
    def records(self) -> list[Record]:
        from segmenter.pipeline.reading.tabulating import Tabulator

        tabulator, addresses = Tabulator(self.model), PublicAddresses()
        rows = tabulator.rows(self.page, self.segmentation)
        addresses.learn(self.page.url, (row.detail_url for row in rows), ())
        public = addresses.public
        return [
            Record(
                self.page.text(*span),
                {name: public(row.cells[name].value) if name in row.cells else "" for name in tabulator.columns},
                row.address and public(row.address),
                {},
                public(self.page.url),
            )
            for span, row in zip(self.segmentation.spans, rows, strict=True)
        ]

    def __repr__(self) -> str:
        return f"<RecordList of {len(self.segmentation.spans)} records, confidence {self.confidence:.2f}>"


@dataclass(frozen=True, slots=True)
class Search:
    """One search, source or category of a run that has many. docs/searches.md explains the statuses."""

    values: dict[str, str]
    status: SearchStatus
    records: int = 0  # that it added to the table

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.values.items()) or "the whole search"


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
    searches: list[Search] = field(default_factory=list)
    searches_are: str = "searches"  # or sources, or categories
    search_columns: list[str] = field(default_factory=list)  # those that hold the values searched for
    number_columns: list[str] = field(default_factory=list)  # those whose values are all numbers of JSON
    late_columns: dict[str, Hashable] = field(default_factory=dict)  # their keys in a record's `withheld`
    chosen_header: list[str] | None = None  # as `columns` asks for it
    is_tracked: bool = False  # its records are changes, so a table with none is still written
    addresses: PublicAddresses = field(default_factory=PublicAddresses)
    sources: list[str] = field(default_factory=list)
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    stated_total: int | None = None  # of records, as the site gives it
    parent: str | None = None  # the name of the table in whose rows this one's are
    other_tables: Mapping[str, Result | SpooledTable] | None = None  # with `tables`, by name, parents first

    @property
    def header(self) -> list[str]:
        """The names in a row of the table."""
        return self.chosen_header or [*self.columns, *URL_COLUMNS]

    @property
    def language(self) -> str:
        """That in which the first page says that it is written. It does not hold for numbers in JSON."""
        roots = self.chosen.page.find("html") if self.chosen and self.method != "json" else []
        return next((root.attrs.get("lang") or root.attrs.get("xml:lang", "") for root in roots), "")

    @property
    def diagnostics(self) -> Any:
        """What the method can tell of its work on the first page."""
        return self.chosen.segmentation.diagnostics if self.chosen else None

    @property
    def constraints(self) -> str:
        """Which of the CSP's two models gave the answer, "strict" or "relaxed"; nothing for other methods."""
        relaxed = getattr(self.diagnostics, "relaxed", None)
        return "" if relaxed is None else "relaxed" if relaxed else "strict"

    def about(self, count: int) -> list[tuple[str, str]]:
        """What the reader of a workbook with so many records should know of the run. It holds no secret."""
        facts = [("source", source) for source in self.sources[:_NAMED_SOURCES]]
        if (more := len(self.sources) - _NAMED_SOURCES) > 0:
            facts.append(("source", f"and {more:,} more"))
        stated = f" of the {self.stated_total:,} that the site states" if self.stated_total else ""
        facts += [("time", f"{self.started:%Y-%m-%d %H:%M} UTC"), ("rows", f"{count:,}{stated}")]
        for name, table in (self.other_tables or {}).items():
            link = f"; parent_row counts the rows of {table.parent}, from 1" if table.parent else ""
            facts.append((f"rows of {name}", f"{len(table):,}{link}"))
        facts += [(self.searches_are, f"{len(self.searches):,}")] if self.searches else []
        facts += [("pages", f"{self.pages_read:,}"), ("made by", f"list-segmenter {VERSION}")]
        facts += [("warning", with_flags(warning)) for warning in self.warnings] or [("warnings", "none")]
        return [(name, self.addresses.in_text(text)) for name, text in facts]

    def raise_for_warnings(self) -> None:
        """Raise `DoubtError` if there is a warning, for runs that nobody watches."""
        if self.warnings:
            raise DoubtError("; ".join(self.warnings), warnings=self.warnings)

    def fail(self, urls: Iterable[str]) -> None:
        self.failed += map(self.addresses.in_text, urls)

    def warn(self, warnings: Iterable[ResultWarning]) -> None:
        """Add those that are new."""
        public = (ResultWarning(warning.code, self.addresses.in_text(warning)) for warning in warnings)
        self.warnings += [warning for warning in dict.fromkeys(public) if warning not in self.warnings]


class SpooledTable(Outcome):
    """One of a run's other tables. Its records wait on disk, since they come in between those of the main one."""

    def __init__(self, main: Outcome, parent: str | None, method: str) -> None:
        super().__init__(
            method, 1.0, parent=parent, addresses=main.addresses, sources=main.sources, started=main.started
        )
        self.records: Spool[Record] = Spool()
        finalize(self, self.records.close)

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Record]:
        """With the columns that later pages have added."""
        for record in self.records:
            cells = {name: record.fields.get(name, "") for name in self.columns}
            yield Record(record.text, cells, record.detail_url, {}, record.page_url)


@dataclass(eq=False, repr=False)
class Result(Outcome):
    """The main list, in page order. It acts as a list of its records."""

    records: list[Record] = field(default_factory=list)

    @classmethod
    def of(cls, outcome: Outcome, records: list[Record], *, most: int | None = None) -> Result:
        """Of each other table it has the first `most` records, or all."""
        result = cls(**{item.name: getattr(outcome, item.name) for item in fields(Outcome)}, records=records)
        if (others := outcome.other_tables) is not None:
            result.other_tables = {name: Result.of(table, list(islice(table, most))) for name, table in others.items()}
        return result

    @property
    def tables(self) -> dict[str, Result]:
        """Every table by its name, this one first. There are others only with `tables`."""
        return {MAIN: self, **{name: it for name, it in (self.other_tables or {}).items() if isinstance(it, Result)}}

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

    def save(self, path: StrPath, format: str | None = None, *, raw: bool = False, types: bool = False) -> None:
        """Write the file that the command's `-o` writes. With no records, no file is touched.

        Args:
            path: the file. Its extension sets the format: .csv, .tsv, .json, .jsonl, .xlsx, .sqlite or .parquet.
            format: the format, whatever the extension.
            raw: in CSV, put no apostrophe before cells that look like formulas.
            types: write numbers, prices and dates as such, in the formats that have types.
        """
        write_file(self, path, format, raw=raw, types=types)

    def to_pandas(self, *, types: bool = False) -> pandas.DataFrame:
        """The table, with every value as text. With `types`, numbers, prices and dates are such."""
        header, rows = self.header, [record.to_dict() for record in self.records]
        if not types:
            return pandas.DataFrame(rows, columns=header, dtype="string")
        table = with_types(Table(header, len(rows), lambda: ([row.get(n) for n in header] for row in rows)), self)
        frame = pandas.DataFrame(list(table), columns=table.header, dtype=object)
        return frame.astype({name: _PANDAS_TYPES[table.types.get(name, str)] for name in table.header})

    def _repr_html_(self) -> str:
        shown = f"the first {_NOTEBOOK_ROWS} of " if len(self) > _NOTEBOOK_ROWS else ""
        notes = [f"{shown}{len(self)} records by {self.method}, confidence {self.confidence:.2f}", *self.warnings]
        table = html_table(self.chosen_header or self.header[:-1], map(Record.to_dict, self.records[:_NOTEBOOK_ROWS]))
        # The classes keep MathJax from reading the text between two prices as a formula.
        lines = "".join(f"<p>{escape(note)}</p>" for note in notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{lines}</div>'
