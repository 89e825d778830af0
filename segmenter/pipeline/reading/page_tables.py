"""The tables that a page's markup has beside its records and inside them, and what a site template stores of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.paths import ElementPath
from segmenter.cues.values.kinds import has_digit
from segmenter.errors import ResultWarning
from segmenter.lazy import regex
from segmenter.output.table import MAIN
from segmenter.page import Node, Page, Segmentation, Span
from segmenter.page.page import join_leaves
from segmenter.pipeline.header import Entry
from segmenter.pipeline.reading.other_tables import DEEPEST, TEMPLATE, Columns, Origin, OtherTable, OtherTables
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row, Tabulator
from segmenter.pipeline.results import RecordList
from segmenter.solvers.choose import METHOD
from segmenter.solvers.tables.composing import composed
from segmenter.solvers.tables.finding import InnerLists, Parent, SideLists
from segmenter.solvers.tables.items import FoundList, Header, ItemRule
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import MatchedRecords
from segmenter.templates.site.learn import Wanted, learn_columns
from segmenter.templates.site.template import Items, TableTemplate

_STEM = 5  # letters, so that "1 payment" and "3 payments" are one heading
_WORD = regex(r"[^\s\d()\[\]#:,.–—-]+")
_JOINING = frozenset("for of to in on at by from für von de du des pour para del".split())
_is_plural = re.compile(r"(?:[a-z]{3,}[-_])?[a-z]{3,}[^\Wsu]s").fullmatch  # as a class that says what a list holds is

_Stems = tuple[str, ...]
_LEARN = "learn the site again"
_TELLING = 3  # records; fewer may all lack a value by chance


class _Within(NamedTuple):
    """Where a table's lists are."""

    parent: str | None
    place: Literal["page", "record", "detail"]
    depth: int = 1


BESIDE, IN_RECORDS, IN_DETAILS = _Within(None, "page", 0), _Within(MAIN, "record"), _Within(MAIN, "detail")


class _Sample(NamedTuple):
    """Some of a table's records, with the rows that were inferred for them."""

    page: Page
    spans: Sequence[Span]
    cells: Sequence[dict[str, Cell]]
    links: Sequence[str | None]


class _PageTable(OtherTable):
    """One table, with what tells its lists from those of others."""

    def __init__(self, tables: OtherTables, like: FoundList | TableTemplate, title: str, within: _Within) -> None:
        self._stored = like if isinstance(like, TableTemplate) else None
        super().__init__(tables, title, within.parent, TEMPLATE if self._stored else METHOD)
        if self._stored:
            self._header.update([field.name for field in self._stored.columns], ())
        elif tables.stored is not None:
            self._warn(
                "template-drift", f"the site template lacks the table {self.name}, so that was inferred: {_LEARN}"
            )
        self._within = within
        self.kinds = list(map(_kind_of, like.items)) if isinstance(like, TableTemplate) else [like.kind]
        self.heading = _stems(like.heading)
        self.is_steady = bool(self._stored and self.heading)  # several parents have had that heading
        self._first_heading = like.heading
        self._tabulator = Tabulator(tables.query.settings.model)
        self._sample: _Sample | None = None
        below = _Within(self.name, "record", within.depth + 1)
        self._children = ChildTables(tables, self.columns, below) if within.depth < DEEPEST else None

    def is_like(self, found: FoundList) -> bool:
        """Under one heading, a header may lack the columns that its parent has no values for."""
        if found.kind in self.kinds or isinstance(found.kind, ItemRule) or self._stored:
            return found.kind in self.kinds
        shares = (len(set(kind) & set(found.kind)) / len({*kind, *found.kind}) for kind in self.kinds)
        return bool(self.heading) and self.heading == _stems(found.heading) and max(shares) > 1 / 2

    def add(self, page: Page, spans: Sequence[Span], origins: Sequence[Origin]) -> None:
        found = Segmentation(tuple(spans), METHOD, 1.0)
        rows = self._read(self._stored, page, spans) if self._stored else self._tabulator.rows(page, found)
        columns = [field.name for field in self._stored.columns] if self._stored else self._tabulator.columns
        if self._tables.is_learning and len(spans) > (len(self._sample.spans) if self._sample else 0):
            self._sample = _Sample(page, spans, [dict(row.cells) for row in rows], [row.detail_url for row in rows])
        self._table.chosen = self._table.chosen or RecordList(page, found, self._tables.query.settings.model)
        texts = (page.text(*span) for span in spans)
        entries = [Entry(text, row, *origin) for text, row, origin in zip(texts, rows, origins, strict=True)]
        if self._children is not None:
            parents = [Parent(page, span, row.cells) for span, row in zip(spans, rows, strict=True)]
            self._children.take(parents, self._as_parents(entries))
        self._store(columns, entries)

    def templates(self, replaces: Sequence[str]) -> Iterator[TableTemplate]:
        """Its own, and then those of its children."""
        if self._sample is None:
            return
        page, spans, cells, links = self._sample
        learned = learn_columns(MatchedRecords.of(page, spans), cells, links, Wanted(self._tabulator.columns))
        fields, link, gaps = learned.columns, learned.detail_link, list(learned.warnings)
        rules = [kind for kind in self.kinds if isinstance(kind, ItemRule)] if self._within == BESIDE else []
        matched = {span for rule in rules for one in rule.lists(page) for span in one.spans}
        if rules and (missed := len(set(spans) - matched)):
            gaps.append(f"the rule for its records misses {missed} of the {len(spans)}")
        for gap in gaps:
            self._warn("template-gap", f"in the table {self.name}, {gap}")
        if fields:
            parent, place, _ = self._within
            heading = self._first_heading if self.is_steady or parent is None else ""
            items = tuple(map(_items_of, self.kinds))
            yield TableTemplate(self.name, place, items, fields, parent, heading, link, tuple(replaces))
            yield from self._children.templates() if self._children else ()

    def _read(self, stored: TableTemplate, page: Page, spans: Sequence[Span]) -> list[Row]:
        """The rows by the stored fields. It warns of a required column that none of them has a value for."""
        records = MatchedRecords.of(page, spans)
        columns = {field.name: records.cells(field) for field in stored.columns}
        for field in stored.columns if len(spans) >= _TELLING else ():
            if field.filled == 1 and not any(columns[field.name]):
                text = f"the column {field.name} of the table {self.name} has lost its values: {_LEARN}"
                self._warn("template-drift", text)
        links = records.cells(stored.detail_link) if stored.detail_link else [None] * len(spans)
        rows = ({name: cell for name, cells in columns.items() if (cell := cells[at])} for at in range(len(spans)))
        return [Row(cells, link and page.resolve(link.value)) for cells, link in zip(rows, links, strict=True)]

    def _warn(self, code: str, text: str) -> None:
        self._tables.outcome.warn([ResultWarning(code, text)])


class ChildTables:
    """The lists inside one table's records, or inside their detail pages."""

    def __init__(self, tables: OtherTables, columns: Columns, within: _Within) -> None:
        """`columns` are the parent's."""
        self._tables = tables
        self._columns = columns
        self._within = within
        self._own = _stored_tables(tables, within)
        self._lists = InnerLists(tables.query.settings.model, (kind for table in self._own for kind in table.kinds))
        for stored in (one for one in tables.stored or () if (one.parent, one.place) == within[:2]):
            columns.emptied.update(stored.replaces)

    def templates(self) -> Iterator[TableTemplate]:
        gone = sorted(self._columns.emptied.difference(self._columns.kept(list(self._columns.emptied))))
        return (template for table in self._own for template in table.templates(gone))

    def take(self, parents: Sequence[Parent], origins: Sequence[Origin], around: Page | None = None) -> None:
        """Move each parent's lists from its cells to the child tables."""
        found = self._lists.find(parents, around) if parents else []
        members_of, empty = self._sorted(found), self._lists.empty(parents)
        headings = {table.heading for table in self._own if table.is_steady}
        for (page, span, cells), lists in zip(parents, found, strict=True):
            before = set(cells)
            nodes = [table for table in empty[page] if span.start <= table.start and table.stop <= span.stop]
            _take_out(cells, page, [*nodes, *(node for one in lists for node in one.nodes)], self._columns.taught)
            for name in [name for name, cell in cells.items() if _is_heading(cell, page, headings)]:
                del cells[name]
            self._columns.emptied |= before - cells.keys()
        for table, members in members_of.items():
            page, spans = composed([(parents[place].page, one) for place, one in members])
            of_items = [origins[place] for place, one in members for _ in one.items]
            if shown := [(span, origin) for span, origin in zip(spans, of_items, strict=True) if span]:
                table.add(page, [span for span, _ in shown], [origin for _, origin in shown])

    def _sorted(self, found: Sequence[Sequence[FoundList]]) -> dict[_PageTable, list[tuple[int, FoundList]]]:
        """Each table's lists, with their parents' places. A heading tells tables apart unless it names the parent."""
        counts = Counter(stems for own in found for stems in {_stems(one.heading) for one in own})
        members: dict[_PageTable, list[tuple[int, FoundList]]] = {}
        for place, own in enumerate(found):
            used: list[_PageTable] = []
            for one in own:
                stems, alike = _stems(one.heading), [table for table in self._own if table.is_like(one)]
                table = next((table for table in alike if table.heading == stems), None)
                if table is None and not stems:
                    table = next((table for table in [*used[-1:], *alike] if table in alike), None)
                elif table is None:
                    table = next((table for table in alike if not table.is_steady and table not in used), None)
                if table is None:
                    peers = [" ".join(it.heading for it in lists if it.kind == one.kind) for lists in found]
                    title = _title(one, [] if alike else list(filter(None, peers)))
                    self._own.append(table := _PageTable(self._tables, one, title, self._within))
                table.is_steady = table.is_steady or (counts[stems] > 1 and bool(stems) and table.heading == stems)
                if one.kind not in table.kinds:
                    table.kinds.append(one.kind)
                members.setdefault(table, []).append((place, one))
                used.append(table)
        return members


class SideTables:
    """The lists beside the main one. One that every page repeats, as in a side bar, comes once."""

    def __init__(self, tables: OtherTables) -> None:
        self._tables = tables
        self._own = _stored_tables(tables, BESIDE)
        self._lists = SideLists(tables.query.settings.model, (kind for table in self._own for kind in table.kinds))
        self._seen: set[int] = set()

    def templates(self) -> Iterator[TableTemplate]:
        return (template for table in self._own for template in table.templates(()))

    def take(self, page: ResultPage, values: Mapping[str, str]) -> None:
        region, earlier = page.region, list(self._own)
        members: dict[_PageTable, list[Span]] = {}
        parted = [found.spans for found in page.parted if set(found.spans).isdisjoint(page.spans)]
        for one, spans in self._lists.find(region, page.spans, page.ranked, parted):
            stems, alike = _stems(one.heading), [table for table in self._own if table.is_like(one)]
            table = next((table for table in alike if table.heading == stems), None)
            table = table or next((table for table in alike if table in earlier and table not in members), None)
            if table is None and (stems or not alike):
                self._own.append(table := _PageTable(self._tables, one, _title(one, []), BESIDE))
            members.setdefault(table or alike[-1], []).extend(spans)
        for table, spans in members.items():
            if (key := hash((table.name, *(region.text(*span) for span in spans)))) not in self._seen:
                self._seen.add(key)
                table.add(region, spans, [Origin(region, values)] * len(spans))


def _stored_tables(tables: OtherTables, within: _Within) -> list[_PageTable]:
    stored = [one for one in tables.stored or () if (one.parent, one.place) == within[:2]]
    is_read = within.place != "detail" or tables.query.has_details
    return [_PageTable(tables, one, one.name, within) for one in stored if is_read]


def _is_heading(cell: Cell, page: Page, headings: Collection[_Stems]) -> bool:
    """Whether all that the cell has is the heading of a child table. One with a count says more."""
    if not headings or not cell.leaves or has_digit(cell.value) or _stems(cell.value[:100]) not in headings:
        return False
    return bool(regions.of_nodes(page)[page.leaves[cell.leaves[0]].node.index] & regions.HEADING)


def _take_out(cells: dict[str, Cell], page: Page, nodes: Sequence[Node], kept: Collection[str]) -> None:
    """Take what these nodes show out of the cells. What else a cell has, such as a table's total, stays."""
    leaves = {leaf for node in nodes for leaf in range(node.start, node.stop)}
    for name, cell in [pair for pair in cells.items() if nodes and pair[0] not in kept]:
        if not leaves.isdisjoint(cell.leaves):
            rest = tuple(leaf for leaf in cell.leaves if leaf not in leaves)
            if text := join_leaves(page.leaves[leaf] for leaf in rest):
                cells[name] = Cell(text, rest)
            else:
                del cells[name]
        elif not cell.leaves and cell.node is not None and any(it.index <= cell.node < it.end for it in nodes):
            del cells[name]


def _stems(heading: str) -> _Stems:
    return tuple(word[:_STEM].removesuffix("s") for word in _WORD.findall(heading.casefold()))


def _title(found: FoundList, peers: Sequence[str]) -> str:
    """Its heading, less the words that few of its `peers` have; or else what its markup calls it."""
    counts = Counter(stem for heading in peers for stem in set(_stems(heading)))
    words = [word for word in _WORD.findall(found.heading) if not peers or 2 * counts[_stems(word)[0]] > len(peers)]
    while words and words[-1].casefold() in _JOINING:
        words.pop()
    holders = [found.holder, found.holder.parent or found.holder]
    names = (name for node in holders for name in (node.attrs.get("id", ""), class_of(node)))
    return " ".join(words) or next(filter(_is_plural, names), "")


def _items_of(kind: Header | ItemRule) -> Items:
    if not isinstance(kind, ItemRule):
        return Items(header=kind)
    steps = [" ".join([tag, *sorted(classes)]) for tag, classes in zip(*kind.path, strict=True)]
    return Items(path=tuple(reversed(steps)), texts=tuple(sorted(kind.fields)), siblings=kind.length)


def _kind_of(items: Items) -> Header | ItemRule:
    if items.header:
        return items.header
    steps = [step.split() for step in reversed(items.path)]
    path = ElementPath(tuple(step[0] for step in steps), tuple(frozenset(step[1:]) for step in steps))
    return ItemRule(path, frozenset(items.texts), items.siblings)
