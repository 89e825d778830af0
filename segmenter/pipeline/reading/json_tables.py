"""The tables that JSON has beside its records and inside them: its other arrays of objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from segmenter.cues.json.lists import DataList, is_address
from segmenter.cues.json.records import WRAPPERS, JsonRecord, KeyNames, KeyPath, snake_case
from segmenter.output.table import URL_COLUMNS
from segmenter.page import Page
from segmenter.pipeline.reading.json_lists import METHOD, data_lists, json_cell
from segmenter.pipeline.reading.other_tables import DEEPEST, Columns, Entry, OtherTable, OtherTables, Owner
from segmenter.pipeline.reading.tabulating import Row
from segmenter.templates.fields import Cell

_HOLDERS = WRAPPERS | {"edges", "nodes", "data", "results", "value"}  # these say nothing of what they hold

_Origin = tuple[Page, Mapping[str, str]]  # a record's page, and the values that its row starts with


class _JsonTable:
    def __init__(self, tables: OtherTables, path: KeyPath, parent: str | None, depth: int) -> None:
        title = next((key for key in reversed(path) if key not in _HOLDERS), "".join(path[-1:]))
        self._out: OtherTable = tables.new(snake_case(title), parent, METHOD)
        self._names = KeyNames()
        self._columns: dict[str, None] = {}
        self._children = JsonChildren(tables, self._out.name, self._out.columns, depth + 1) if depth < DEEPEST else None

    def add(self, records: Sequence[JsonRecord], origins: Sequence[_Origin]) -> None:
        entries = []
        for flat, (page, values) in zip(self._names.rows(records), origins, strict=True):
            shown = {key: (is_address(key, text) and page.resolve(text)) or text for key, text in flat.items() if text}
            cells = {f"{key}_2" if key in URL_COLUMNS else key: json_cell(text) for key, text in shown.items()}
            self._columns.update(dict.fromkeys(cells))
            entries.append(Entry(" ".join(filter(None, flat.values())), Row(cells), page.url, values))
        if self._children is not None:
            cells_of = [entry.row.cells for entry in entries]
            self._children.take(
                records, self._names, cells_of, self._out.owners(entries), [page for page, _ in origins]
            )
        self._out.add(list(self._columns), entries)


class JsonChildren:
    """The arrays of objects inside one table's records."""

    def __init__(self, tables: OtherTables, parent: str, columns: Columns, depth: int = 1) -> None:
        self._tables = tables
        self._parent = parent
        self._columns = columns
        self._depth = depth
        self._own: dict[KeyPath, _JsonTable] = {}

    def take(
        self,
        records: Sequence[JsonRecord],
        names: KeyNames,
        cells: Sequence[dict[str, Cell]],
        owners: Sequence[Owner],
        pages: Sequence[Page],
    ) -> None:
        """Move each record's arrays from its `cells`, which have these `names`, to the child tables."""
        members: dict[KeyPath, list[tuple[JsonRecord, _Origin]]] = {}
        for record, row, owner, page in zip(records, cells, owners, pages, strict=True):
            before = set(row)
            for path, inner in record.inner.items():
                members.setdefault(path, []).extend((member, (page, owner.values)) for member in inner)
                for key in (names[key] for key in record.cells if key[: len(path)] == path):
                    row.pop(f"detail_{key}" if f"detail_{key}" in row and key not in row else key, None)
            self._columns.emptied |= before - row.keys()
        for path, own in members.items():
            if path not in self._own:
                self._own[path] = _JsonTable(self._tables, path, self._parent, self._depth)
            self._own[path].add([member for member, _ in own], [origin for _, origin in own])


class JsonSides:
    """The arrays beside the main one. One that every page repeats comes once."""

    def __init__(self, tables: OtherTables) -> None:
        self._tables = tables
        self._own: dict[KeyPath, _JsonTable] = {}
        self._seen: set[int] = set()

    def take(self, page: Page, main: DataList, values: Mapping[str, str]) -> None:
        for array in arrays_beside(page, main):
            if (key := hash((array.path, repr(array.rows)))) not in self._seen:
                self._seen.add(key)
                if array.path not in self._own:
                    self._own[array.path] = _JsonTable(self._tables, array.path, None, 0)
                self._own[array.path].add(array.records, [(page, values)] * len(array.records))


def arrays_beside(page: Page, main: DataList) -> list[DataList]:
    """The arrays of records that neither hold the main one nor lie in it or in each other."""
    kept = [main]
    for array in sorted(data_lists(page), key=lambda array: len(array.path)):
        is_apart = all(array.path[: len(one.path)] != one.path[: len(array.path)] for one in kept)
        if is_apart and len(array.keys) > 1 and not array.is_furniture and not array.is_object:
            kept.append(array)
    return kept[1:]
