"""The table that every format writes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

URL_COLUMNS = ("detail_url", "page_url")
PARENT_ROW, _ = PARENT_COLUMNS = ("parent_row", "parent_url")
MAIN, ABOUT = "records", "about"  # the names of the main table, and of a workbook's last sheet


@dataclass(frozen=True)
class Table:
    """It can be read more than once. A value is text or None, unless `types` has its column."""

    header: Sequence[str]
    count: int
    rows: Callable[[], Iterable[list[Any]]]
    types: Mapping[str, type] = field(default_factory=dict)  # int, float, date or datetime
    name: str = MAIN
    parent: str | None = None
    others: Sequence[Table] | None = None  # of the main table, if the run asked for them
    about: Sequence[tuple[str, str]] = ()  # facts of the run, for a workbook

    @property
    def all(self) -> list[Table]:
        return [self, *(self.others or ())]

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.rows())


def unused(name: str, taken: Iterable[str]) -> str:
    """The name, with a number if it is taken."""
    names, unique, number = set(taken), name, 1
    while unique in names:
        number += 1
        unique = f"{name}_{number}"
    return unique


def html_table(columns: Sequence[str], rows: Iterable[Mapping[str, str | None]]) -> str:
    """A table in which page text stays text."""
    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    cells = ("".join(f"<td>{escape(row.get(name) or '')}</td>" for name in columns) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
