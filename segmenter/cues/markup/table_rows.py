"""The rows of tables and ARIA grids: the one kind of list whose markup says what its records are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from segmenter.cues.controls.links import leads_up
from segmenter.cues.markup.headers import is_header_row, is_total_row
from segmenter.page import Node, Page

_GRIDS = frozenset({"table", "grid", "treegrid"})


class TableRows(NamedTuple):
    table: Node
    header: tuple[str, ...]  # empty if it has none
    rows: list[Node]  # those that show text, less the header, the totals and a directory's parent

    @property
    def is_plain(self) -> bool:
        """Whether one header names the cells of every row, so that a row is a record and nothing else is."""
        return len(self.header) > 1 and all(len(_cells(row)) == len(self.header) for row in self.rows)


def tables_of(page: Page, elements: Sequence[Node]) -> list[TableRows]:
    """The tables among these elements, which show something."""
    owned: defaultdict[Node, list[Node]] = defaultdict(list)
    for row in elements:
        if (row.tag == "tr" or ("role" in row.attrs and row.attrs["role"] == "row")) and (table := _table_of(row)):
            owned[table].append(row)
    return [_read(page, table, rows) for table, rows in owned.items()]


def _table_of(row: Node) -> Node | None:
    node = row.parent
    while node is not None and not is_table(node):
        node = node.parent
    return node


def is_table(node: Node) -> bool:
    return node.tag == "table" or node.attrs.get("role") in _GRIDS


def _read(page: Page, table: Node, rows: Sequence[Node]) -> TableRows:
    headers, data = [], []
    for row in rows:
        if is_header_row(row):
            headers.append(row)
        elif first := next((leaf.text for leaf in page.leaves[row.start : row.stop] if leaf.text), ""):
            data += [row] * (not leads_up(first))
    while (len(data) > 1 or (data and headers)) and is_total_row(page, data[-1]):
        data.pop()
    above = [row for row in headers if not data or row.index < data[0].index]
    return TableRows(
        table, tuple(map(page.text_of, _cells(above[0]))) if len(above) == 1 else ("",) * bool(above), data
    )


def _cells(row: Node) -> list[Node]:
    return [cell for cell in row.children if cell.tag not in ("script", "template", "input", "form")]


def row_families(tables: Sequence[TableRows]) -> Iterator[list[Node]]:
    """The rows of all tables that have one header, and those of each table with a header alone."""
    alike: defaultdict[Hashable, list[Node]] = defaultdict(list)
    for table in tables:
        if table.header and table.rows:
            yield table.rows
            alike[table.header] += table.rows
    firsts = {table.rows[0]: len(table.rows) for table in tables if table.rows}
    for header, rows in alike.items():
        if len(rows) > firsts[rows[0]] and header != ("",):
            rows.sort(key=lambda row: row.index)
            if all(row.end <= following.index for row, following in pairwise(rows)):
                yield rows
