"""A run's other tables on their way out: their rows, their keys, and the files that they get."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from segmenter.errors import UsageError
from segmenter.output.destinations import overwritten
from segmenter.output.table import MAIN, PARENT_ROW, Table

ONE_FILE_FORMATS = ("xlsx", "sqlite", "json")

Protected = Sequence[tuple[str, Path]]  # files that no table may replace, each with what it is called


class Row(Protocol):
    def to_dict(self) -> dict[str, str | None]: ...


class OtherTable(Protocol):
    """It can be read more than once."""

    parent: str | None
    search_columns: list[str]
    number_columns: list[str]

    @property
    def header(self) -> list[str]: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Row]: ...


def linked_tables(main: Table, others: Mapping[str, OtherTable], *, is_cut: bool) -> list[Table]:
    """The others, parents first. A run that `is_cut` short may have read the children of rows that it never gave."""
    tables = {MAIN: main}
    for name, other in others.items():
        if other.parent is None or other.parent in tables:
            last = tables[other.parent].count if other.parent and is_cut else None
            if (table := _table(name, other, last)).count or not len(other):  # a site template's may be empty
                tables[name] = table
    return list(tables.values())[1:]


def _table(name: str, other: OtherTable, last_parent: int | None) -> Table:
    header = other.header

    def rows() -> Iterator[list[Any]]:
        for record in other:
            row = record.to_dict()
            if last_parent is None or int(row[PARENT_ROW] or 0) <= last_parent:
                yield [row.get(column, "") for column in header]

    size = len(other) if last_parent is None else sum(1 for _ in rows())
    return Table(header, size, rows, name=name, parent=other.parent)


def with_numeric_key(table: Table) -> Table:
    """A child table, with its first column as the number that it is."""
    if table.parent is None:
        return table
    return replace(
        table, rows=lambda: ([int(row[0]), *row[1:]] for row in table), types={**table.types, PARENT_ROW: int}
    )


def paths_beside(path: Path, names: Iterable[str], protected: Protected) -> dict[str, Path]:
    """`NAME.TABLE.csv` for each table. A page chose the name, so one that is a protected file's gets a number."""
    paths: dict[str, Path] = {}
    for name in names:
        offers = (path.with_name(f"{path.stem}.{name}{f'_{n}' if n > 1 else ''}{path.suffix}") for n in count(1))
        paths[name] = next(one for one in offers if one not in paths.values() and not overwritten(one, protected))
    return paths


def refusal_of_one_stream(format: str) -> UsageError:
    suffix = "txt" if format == "table" else format
    return UsageError(
        f"with `tables`, {format} needs a file for each table: give -o NAME.{suffix}, and the others are written "
        f"beside it as NAME.TABLE.{suffix}; or use `format=json`, or an .xlsx or .sqlite file"
    )
