"""The table that every format writes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import IO

URL_COLUMNS = ("detail_url", "page_url")


@dataclass(frozen=True)
class Table:
    """Rows that wait on disk until the last page has had its say on the header. It can be read more than once."""

    header: Sequence[str]
    count: int
    _spool: IO[str]

    def __iter__(self) -> Iterator[list[str | None]]:
        self._spool.seek(0)
        for row in map(json.loads, self._spool):
            yield [row.get(name, "") for name in self.header]


def html_table(columns: Sequence[str], rows: Iterable[Mapping[str, str | None]]) -> str:
    """A table in which page text stays text."""
    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    body = ""
    for row in rows:
        cells = "".join(f"<td>{escape(row.get(name) or '')}</td>" for name in columns)
        body += f"<tr>{cells}</tr>"
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
