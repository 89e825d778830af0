"""A run's other tables while they are filled: their names, their columns and their links to their parents."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from segmenter.errors import ResultWarning
from segmenter.output.table import ABOUT, MAIN, PARENT_COLUMNS, unused
from segmenter.page import Page
from segmenter.page.tokens import slug
from segmenter.pipeline.header import Header
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome, SpooledTable
from segmenter.templates.site.template import TableTemplate

TEMPLATE, JSON = "template", "json"  # methods
DEEPEST = 3  # levels of children

Secrets = Callable[[], Sequence[str]]  # gives the values of the run's cookies and headers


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
