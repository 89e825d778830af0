"""One set of columns for records that arrive in batches: result pages, or groups of detail pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from segmenter.page.page import join_leaves
from segmenter.templates.columns.cells import columns_of
from segmenter.templates.columns.column import Cell, Column
from segmenter.templates.columns.names import OTHER, gather_strays, name_columns
from segmenter.templates.columns.parts import Record
from segmenter.templates.columns.template import find_fields, is_extra
from segmenter.templates.columns.tidying import merge_halves, without_copies

_MAX_BETWEEN_CHARACTERS = 20  # a separator or a caption


def find_columns(records: Sequence[Record]) -> list[Column]:
    """The columns of a list's records, not yet named."""
    count = len(records)
    fields = merge_halves(find_fields(records, lambda field: is_extra(field, count)), count)
    return gather_strays(without_copies([column for field in fields for column in columns_of(field, count)]), count)


class Table:
    """Remembers a few records of earlier batches with their cells' names.

    They are aligned again with each new batch, and a column that holds their cells takes over those cells' name. That
    also lets a last page with one record profit from what the earlier pages showed.
    """

    def __init__(self, taken: set[str], *, examples: int, pages: int, prefix: str = "") -> None:
        self.names: list[str] = []
        self._taken = taken  # shared with the other tables whose columns stand in the same rows
        self._examples: dict[Record, dict[str, Cell]] = {}
        self._prefix = prefix  # for a name that another table has taken
        self._stray_names: set[str] = set()
        self._first_examples = examples
        self._max_pages = pages  # an example keeps its whole page in memory

    @property
    def examples(self) -> list[Record]:
        return list(self._examples)

    def add(
        self, records: Sequence[Record], find: Callable[[Sequence[Record]], list[Column]] = find_columns
    ) -> list[dict[str, Cell]]:
        """The filled cells of each of these records, by column name."""
        columns = find([*self._examples, *records])
        columns = [column for column in columns if any(record not in self._examples for record in column.cells)]
        self._take_over_names(columns)
        name_columns(columns, self._taken, self._taken.difference(self.names), self._prefix)
        for column in columns:
            if column.name not in self.names:
                self.names.append(column.name)
                self._taken.add(column.name)
                if column.caption == OTHER:
                    self._stray_names.add(column.name)
        order = {name: at for at, name in enumerate(self.names)}
        rows: dict[Record, dict[str, Cell]] = {record: {} for record in records}
        for column in sorted(columns, key=lambda column: order[column.name]):
            for record, cell in column.cells.items():
                if (row := rows.get(record)) is not None:
                    row[column.name] = _joined(record, row[column.name], cell) if column.name in row else cell
        self._remember(rows)
        return list(rows.values())

    def _take_over_names(self, columns: Sequence[Column]) -> None:
        strays = [name for name in self.names if name in self._stray_names]
        holders: dict[str, Column] = {}
        earlier = {
            record: {origin: name for name, cell in row.items() for origin in _origins(cell)}
            for record, row in self._examples.items()
        }
        for column in columns:
            if column.caption == OTHER:
                column.name = strays.pop(0) if strays else ""
                continue
            name = _earlier_name(column, earlier)
            if name and name not in self._stray_names and (name not in holders or _are_halves(holders[name], column)):
                column.name, holders[name] = name, column

    def _remember(self, rows: dict[Record, dict[str, Cell]]) -> None:
        """Keep the first records, and then those that show a column which few examples have."""
        shown = Counter(name for row in self._examples.values() for name in row)
        pages = {record.page for record in self._examples}
        for record, row in rows.items():
            wanted = len(self._examples) < self._first_examples or any(shown[name] < 2 for name in row)
            if wanted and (record.page in pages or len(pages) < self._max_pages):
                self._examples[record] = dict(row)
                shown.update(row.keys())
                pages.add(record.page)


def _earlier_name(column: Column, earlier: Mapping[Record, Mapping[tuple[int, str], str]]) -> str:
    votes = Counter(
        name
        for record, names in earlier.items()
        if (cell := column.cells.get(record))
        for name in dict.fromkeys(map(names.get, _origins(cell)))
        if name
    )
    return votes.most_common(1)[0][0] if votes else ""


def _origins(cell: Cell) -> list[tuple[int, str]]:
    return [(leaf, cell.source) for leaf in cell.leaves or (-1,)]


def _are_halves(first: Column, second: Column) -> bool:
    """Whether two columns can share the cells that an earlier batch read as one: no other words stand between them."""
    for record, cell in second.cells.items():
        if before := first.cells.get(record):
            if not (before.source == cell.source == "text" and before.leaves[-1] < cell.leaves[0]):
                return False
            if len(record.page.text(before.leaves[-1] + 1, cell.leaves[0])) > _MAX_BETWEEN_CHARACTERS:
                return False
    return True


def _joined(record: Record, first: Cell, second: Cell) -> Cell:
    leaves = [leaf for leaf in record.texts if first.leaves[0] <= leaf.index <= second.leaves[-1]]
    return Cell(join_leaves(leaves), tuple(leaf.index for leaf in leaves))
