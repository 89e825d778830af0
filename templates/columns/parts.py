"""Records as trees of parts: the page's own nodes, cut to the record, and runs of them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from segmenter.cues.values import value_kind
from segmenter.page import TEXT, Gap, Leaf, Node, Page
from segmenter.page.page import join_leaves

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# Classes that differ from one record to the next without making it another kind of thing.
_PASSING_CLASS = re.compile(r"\d{3}|(?:^|[-_])(?:odd|even|first|last|alt|active|selected)\d?$", re.IGNORECASE)
_SHORT = 8  # leaves; the text of a longer part is never a caption or a single value's look


class GridCell(NamedTuple):
    """A cell of a table row, which may reach down from a row above."""

    node: Node
    column: int
    header: str


@dataclass(eq=False)
class Record:
    """The leaves that belong to one record, and the nodes at its top."""

    page: Page
    leaves: list[Leaf]
    tops: Sequence[Node]
    rows: dict[Node, list[GridCell]] = field(default_factory=dict)  # its table rows that are read as a grid
    url: str | None = None  # its detail link
    whole_page: bool = False  # it is a detail page, and not a record of a list
    title: str = ""  # what the list calls it, if this is its detail page

    def __post_init__(self) -> None:
        self.texts = [leaf for leaf in self.leaves if leaf.text]
        self.leaf_indexes = [leaf.index for leaf in self.leaves]
        self.text_indexes = [leaf.index for leaf in self.texts]
        self.texts_before = [0, *accumulate([bool(leaf.text) for leaf in self.leaves])]

    def root(self) -> Part:
        members = [Part(self, node) for node in self.tops]
        return Part.run([part for part in members if part.size] or members)


class Part:
    """A node of a record or, with `members`, a run of neighbouring parts."""

    __slots__ = (
        "_look", "_text", "caption", "classes", "column", "first_text", "gap", "header", "is_text", "key", "lead",
        "members", "node", "record", "size", "start", "stop", "tag", "texts", "whole",
    )  # fmt: skip

    def __init__(self, record: Record, node: Node) -> None:
        self.record = record
        self.node = node
        attrs = node.attrs
        self.tag = node.tag
        self.classes = _classes(attrs.get("class", ""), attrs.get("itemprop", "")) if attrs else ()
        self.key = self.tag, self.classes
        self.is_text = self.tag == TEXT  # it has no element of its own
        start, stop = node.start, node.stop
        if node in record.rows:
            start = min(start, *(cell.node.start for cell in record.rows[node]))
        self.start = bisect_left(record.leaf_indexes, start)
        self.stop = bisect_left(record.leaf_indexes, stop, self.start)
        self.size = self.stop - self.start
        first, after = record.texts_before[self.start], record.texts_before[self.stop]
        self.texts = range(first, after)
        self.first_text = record.texts[first].text if after > first else ""
        self.gap = record.leaves[self.start].gap if self.size else Gap.BLOCK
        self.members: list[Part] | None = None
        self.whole = False  # one value, however it is marked up
        self.caption = ""  # that stood before it
        self.lead = ""  # a caption that its own text starts with
        self.header = ""
        self.column = -1  # its place in a grid
        self._text = self.first_text if after - first < 2 else None
        self._look: str | None = None

    @staticmethod
    def run(members: list[Part], *, whole: bool = False) -> Part:
        first, last = members[0], members[-1]
        part = Part(first.record, first.node)
        part.start, part.stop, part.size = first.start, last.stop, last.stop - first.start
        part.texts = range(first.texts.start, last.texts.stop)
        part.gap = first.record.leaves[part.start].gap if part.size else Gap.BLOCK
        part.first_text = first.record.texts[part.texts.start].text if part.texts else ""
        part._text = part.first_text if len(part.texts) < 2 else None
        part.members, part.whole, part.caption = members, whole, first.caption
        return part

    def undress(self) -> None:
        """Count as loose text, whatever element it starts with."""
        self.tag, self.classes, self.key, self.is_text = TEXT, (), (TEXT, ()), True

    @property
    def leaves(self) -> list[Leaf]:
        return self.record.leaves[self.start : self.stop]

    def text_leaves(self, limit: int | None = None) -> list[Leaf]:
        shown = self.texts[:limit]
        return self.record.texts[shown.start : shown.stop]

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = join_leaves(self.leaves)
        return self._text

    @property
    def short_text(self) -> str:
        """The text, if there is little enough of it to be looked at."""
        return (self._text or self.text) if len(self.texts) <= _SHORT else ""

    @property
    def look(self) -> str:
        if self._look is None:
            self._look = value_kind(self.short_text) or ("prose" if self.texts else "")
        return self._look

    def children(self) -> list[Part]:
        """The parts just below. Empty table cells are among them, because they hold a place."""
        if self.members is not None:
            return [self] if self.whole else self.members
        if self.node in self.record.rows:
            return [self._grid_cell(cell) for cell in self.record.rows[self.node]]
        if not self.node.children:
            return [self]
        record = self.record
        parts = [Part(record, node) for node in self.node.children if node.stop > node.start or node.tag == "td"]
        return [part for part in parts if part.size or part.tag == "td"]

    def _grid_cell(self, cell: GridCell) -> Part:
        part = Part(self.record, cell.node)
        part.column, part.header = cell.column, cell.header
        return part

    def around(self, leaf: Leaf, levels: int = 6) -> Iterator[Node]:
        """The elements around one of its leaves, innermost first, as far as they hold nothing of another part."""
        node = leaf.node.parent if leaf.node.tag == TEXT else leaf.node
        indexes = self.record.text_indexes
        before = indexes[self.texts.start - 1] if self.texts.start else -1
        after = indexes[self.texts.stop] if self.texts.stop < len(indexes) else len(self.record.page.leaves)
        while node is not None and levels and before < node.start and node.stop <= after:
            if node.depth < self.record.tops[0].depth:
                return
            yield node
            node, levels = node.parent, levels - 1


@lru_cache(maxsize=4096)
def _classes(written: str, itemprop: str) -> tuple[str, ...]:
    return tuple(sorted({name for name in (*written.split(), *itemprop.split()) if not _PASSING_CLASS.search(name)}))
