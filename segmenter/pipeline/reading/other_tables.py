"""A run's other tables while they are filled: their names, their columns, their links to their parents, and JSON's."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

from segmenter.cues.json.lists import DataList
from segmenter.cues.json.records import WRAPPERS, JsonRecord, KeyNames, KeyPath, snake_case
from segmenter.output.table import ABOUT, MAIN, PARENT_COLUMNS, URL_COLUMNS, unused
from segmenter.page import Page
from segmenter.page.tokens import slug
from segmenter.pipeline.header import Entry, Header
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.json_lists import METHOD, data_lists, with_addresses
from segmenter.pipeline.reading.layout import json_cell
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome, SpooledTable
from segmenter.templates.fields import Cell
from segmenter.templates.site.template import TableTemplate

TEMPLATE = "template"  # the method of a stored table
DEEPEST = 3  # levels of children
_HOLDERS = WRAPPERS | {"edges", "nodes", "data", "results", "value"}  # these say nothing of what they hold


class Origin(NamedTuple):
    """Where a list is: its page, and the values that its rows start with."""

    page: Page
    values: Mapping[str, str]


@dataclass
class OtherTables:
    """What the tables of one run share."""

    query: Query
    outcome: Outcome
    searched: Sequence[str]  # the names of the seeds' values, with which a side table's rows start
    secrets: Callable[[], Sequence[str]]  # gives the values of the run's cookies and headers
    stored: Sequence[TableTemplate] | None = None  # by a site template
    is_learning: bool = False  # each table keeps its fullest list, for a site template
    by_name: dict[str, SpooledTable] = field(default_factory=dict)

    def as_parents(self, entries: Sequence[Entry], before: int) -> list[Origin]:
        """The origin of the lists inside each of these records, which follow `before` others in their table."""
        urls = (self.outcome.addresses.public(entry.row.address or entry.page.url) for entry in entries)
        keys = (dict(zip(PARENT_COLUMNS, (str(row), url), strict=True)) for row, url in enumerate(urls, before + 1))
        return [Origin(entry.page, key) for entry, key in zip(entries, keys, strict=True)]


class Columns:
    """Those of a table, less the ones that only ever held what has gone to its children."""

    def __init__(self, taught: Collection[str] = (), *, are_fixed: bool = False) -> None:
        """The user has asked for the `taught` ones, so they stay whatever they hold. A site template's `are_fixed`."""
        self.taught = taught
        self.emptied: set[str] = set()  # in some row
        self._are_fixed = are_fixed
        self._filled = set(taught)

    def note(self, rows: Iterable[Iterable[str]]) -> None:
        """The names of the cells that each row is left with."""
        self._filled.update(*rows)

    def kept(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name in self._filled or (self._are_fixed and name not in self.emptied)]


class OtherTable:
    """One of the run's tables, named after its `title`."""

    def __init__(self, tables: OtherTables, title: str, parent: str | None, method: str) -> None:
        self._tables = tables
        kept = [] if method == TEMPLATE else [table.name for table in tables.stored or ()]
        self.name = unused(slug(title) or ("items" if parent else "list"), [MAIN, ABOUT, *tables.by_name, *kept])
        self.columns = Columns(are_fixed=method == TEMPLATE)
        self._table = tables.by_name[self.name] = SpooledTable(tables.outcome, parent, method)
        self._header = Header(self._table)
        self._header.search_for(PARENT_COLUMNS if parent else tables.searched)

    def _as_parents(self, entries: Sequence[Entry]) -> list[Origin]:
        """For entries that are yet to be stored."""
        return self._tables.as_parents(entries, len(self._table))

    def _store(self, columns: Sequence[str], entries: Sequence[Entry]) -> None:
        table = self._table
        # What the links of one parent share may be that parent's id, and no session's.
        if table.parent is None or entries[0].values != entries[-1].values:
            table.addresses.learn("", (entry.row.detail_url for entry in entries), self._tables.secrets())
        self.columns.note(entry.row.cells for entry in entries)
        self._header.update(self.columns.kept(columns), ())
        for record in self._header.records(entries):
            table.records.add(record)
        table.pages_read += 1


class _JsonTable(OtherTable):
    def __init__(self, tables: OtherTables, parent: str | None, depth: int, path: KeyPath) -> None:
        title = next((key for key in reversed(path) if key not in _HOLDERS), "".join(path[-1:]))
        super().__init__(tables, snake_case(title), parent, METHOD)
        self._names = KeyNames()
        self._keys: dict[str, None] = {}
        self._children = JsonChildren(tables, self.name, self.columns, depth + 1) if depth < DEEPEST else None

    def add(self, records: Sequence[JsonRecord], origins: Sequence[Origin]) -> None:
        entries = []
        for flat, origin in zip(self._names.rows(records), origins, strict=True):
            values = with_addresses(origin.page, {key: text for key, text in flat.items() if text})
            cells = {f"{key}_2" if key in URL_COLUMNS else key: json_cell(text) for key, text in values.items()}
            self._keys.update(dict.fromkeys(cells))
            entries.append(Entry(" ".join(filter(None, flat.values())), Row(cells), *origin))
        if self._children is not None:
            self._children.take(records, self._names, [entry.row.cells for entry in entries], self._as_parents(entries))
        self._store(list(self._keys), entries)


class JsonChildren:
    """The arrays of objects inside one table's records."""

    def __init__(self, tables: OtherTables, parent: str, columns: Columns, depth: int = 1) -> None:
        self._columns = columns
        self._table_at = cache(partial(_JsonTable, tables, parent, depth))  # one for each path

    def take(
        self, records: Sequence[JsonRecord], names: KeyNames, rows: Sequence[dict[str, Cell]], origins: Sequence[Origin]
    ) -> None:
        """Move each record's arrays from its row, whose cells have these `names`, to the child tables."""
        members: dict[KeyPath, list[tuple[JsonRecord, Origin]]] = {}
        for record, row, origin in zip(records, rows, origins, strict=True):
            before = set(row)
            for path, inner in record.inner.items():
                members.setdefault(path, []).extend((member, origin) for member in inner)
                for key in (names[key] for key in record.cells if key[: len(path)] == path):
                    row.pop(f"detail_{key}" if f"detail_{key}" in row and key not in row else key, None)
            self._columns.emptied |= before - row.keys()
        for path, own in members.items():
            self._table_at(path).add([member for member, _ in own], [origin for _, origin in own])


class JsonSides:
    """The arrays beside the main one. One that every page repeats comes once."""

    def __init__(self, tables: OtherTables) -> None:
        self._table_at = cache(partial(_JsonTable, tables, None, 0))  # one for each path
        self._seen: set[int] = set()

    def take(self, main: DataList, origin: Origin) -> None:
        for array in _arrays_beside(origin.page, main):
            if (key := hash((array.path, repr(array.rows)))) not in self._seen:
                self._seen.add(key)
                self._table_at(array.path).add(array.records, [origin] * len(array.records))


def _arrays_beside(page: Page, main: DataList) -> list[DataList]:
    """The arrays of records that neither hold the main one nor lie in it or in each other."""
    kept = [main]
    for array in sorted(data_lists(page), key=lambda array: len(array.path)):
        is_apart = all(array.path[: len(one.path)] != one.path[: len(array.path)] for one in kept)
        if is_apart and len(array.keys) > 1 and not array.is_furniture and not array.is_object:
            kept.append(array)
    return kept[1:]
