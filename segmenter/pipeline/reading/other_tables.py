"""A run's other tables while they are filled: their names, their columns and their links to their parents."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from segmenter.cues.json.lists import DataList, is_address
from segmenter.cues.json.records import WRAPPERS, JsonRecord, KeyNames, KeyPath, snake_case
from segmenter.errors import ResultWarning
from segmenter.output.table import ABOUT, MAIN, PARENT_COLUMNS, URL_COLUMNS, unused
from segmenter.page import Page
from segmenter.page.tokens import slug
from segmenter.pipeline.header import Header
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.json_lists import METHOD, data_lists, json_cell
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome, SpooledTable
from segmenter.templates.fields import Cell
from segmenter.templates.site.template import TableTemplate

TEMPLATE, JSON = "template", "json"  # methods
DEEPEST = 3  # levels of children

Secrets = Callable[[], Sequence[str]]  # gives the values of the run's cookies and headers
_HOLDERS = WRAPPERS | {"edges", "nodes", "data", "results", "value"}  # these say nothing of what they hold

_Origin = tuple[Page, Mapping[str, str]]  # a record's page, and the values that its row starts with


class Owner(NamedTuple):
    """A row as its children name it."""

    number: int
    url: str

    @property
    def values(self) -> dict[str, str]:
        return dict(zip(PARENT_COLUMNS, (str(self.number), self.url), strict=True))


class Entry(NamedTuple):
    """A record on its way into a table."""

    text: str
    row: Row
    page_url: str
    values: Mapping[str, str]  # of its parent's key, or of its search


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
    def __init__(self, name: str, table: SpooledTable, query: Query, leading: Sequence[str], secrets: Secrets) -> None:
        self._secrets = secrets
        self.name = name
        self.table = table
        self.columns = Columns(are_fixed=table.method == TEMPLATE)
        self._header = Header(query, table)
        self._header.search_for(leading)

    def owners(self, entries: Sequence[Entry]) -> list[Owner]:
        """What these will be once they are added."""
        return owners_of(len(self.table), [(entry.row, entry.page_url) for entry in entries], self.table)

    def declare(self, columns: Sequence[str]) -> None:
        self._header.update(self.columns.kept(columns), ())

    def add(self, columns: Sequence[str], entries: Sequence[Entry]) -> None:
        # What the links of one parent share may be that parent's id, and no session's.
        if self.table.parent is None or entries[0].values != entries[-1].values:
            links = [entry.row.detail_url for entry in entries if entry.row.detail_url]
            self.table.addresses.learn("", links, self._secrets())
        self.columns.note(entry.row.cells for entry in entries)
        self.declare(columns)
        for text, row, page_url, values in entries:
            (record,) = self._header.records([text], [row], page_url, values, None)
            self.table.records.add(record)
        self.table.pages_read += 1


class OtherTables:
    def __init__(
        self,
        query: Query,
        outcome: Outcome,
        searched: Sequence[str],
        secrets: Secrets,
        stored: Sequence[TableTemplate] | None,
    ) -> None:
        self.query = query
        self.is_learning = False  # each table keeps its fullest list, for a site template
        self.stored = stored  # by a site template
        self._secrets = secrets
        self._searched = searched  # the names of the seeds' values, with which a side table's rows start
        self._plain = Query(Page("<html>"), settings=query.settings)  # `columns` is about the main table
        self._outcome = outcome
        self._tables: dict[str, SpooledTable] = {}
        outcome.other_tables = self._tables

    def warn(self, warning: ResultWarning) -> None:
        self._outcome.warn([warning])

    def new(self, title: str, parent: str | None, method: str) -> OtherTable:
        kept = [] if method == TEMPLATE else [table.name for table in self.stored or ()]
        name = unused(slug(title) or ("items" if parent else "list"), [MAIN, ABOUT, *self._tables, *kept])
        if self.stored is not None and method not in (TEMPLATE, JSON):
            text = f"the site template lacks the table {name}, so that was inferred: learn the site again"
            self.warn(ResultWarning("template-drift", text))
        table = self._tables[name] = SpooledTable(self._outcome, parent)
        table.method, table.confidence = method, 1.0
        return OtherTable(name, table, self._plain, PARENT_COLUMNS if parent else self._searched, self._secrets)


def owners_of(before: int, rows: Sequence[tuple[Row, str]], outcome: Outcome) -> list[Owner]:
    """For rows with their pages' addresses, that follow `before` others."""
    urls = (row.detail_url if row.detail_url and "://" in row.detail_url else page_url for row, page_url in rows)
    return [Owner(number, outcome.addresses.public(url)) for number, url in enumerate(urls, before + 1)]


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
