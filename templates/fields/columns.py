"""A column while its table is being made."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from statistics import mode
from typing import TypeVar
from zlib import crc32

from segmenter.cues.values.kinds import kind_of
from segmenter.cues.values.names import name_in_class, name_of_property, slug
from segmenter.page import TEXT, Node
from segmenter.templates.fields.cells import SHOWN, Cell
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import LIST, MARK, WORDS, RecordPieces, parts_of
from segmenter.templates.fields.split.values import Value

OTHER = "other"
_SAMPLE = 12
_MARKUP_SAMPLE = 3
_JOINS = ",;"  # `text_of` may put them between pieces

Item = TypeVar("Item")
Cells = dict[RecordPieces, Cell]


def usual(items: Iterable[Item]) -> Item:
    """The commonest, and of those the first. For a few items, `statistics.mode` takes three times as long."""
    listed = list(items)
    return listed[0] if 2 * listed.count(listed[0]) >= len(listed) else mode(listed)


class Column:
    def __init__(self, values: list[Value]) -> None:
        self.values = values
        self.header = values[0].header
        captions = [value.caption for value in values if value.caption]
        self.caption = usual(captions) if 3 * len(captions) > len(values) else ""
        # A few values, chosen by their texts, so that one record more or fewer seldom changes which.
        self.sample = sorted(values, key=lambda value: crc32(value.text[:80].encode(errors="replace")))[:_SAMPLE]
        self.texts = [value.text for value in self.sample]
        self.borrowed = ""  # the name that the detail pages give its values
        self.alone = True  # no other column has its header
        self.replaced_by: Column | None = None  # for struck values and former prices: the column of those that apply
        self.name = ""

    @cached_property
    def distinct(self) -> int:
        return len({value.text for value in self.values})

    @cached_property
    def kind(self) -> str:
        return usual(map(kind_of, self.texts))

    @cached_property
    def type(self) -> str:
        last = usual([value.pieces[-1].type for value in self.sample])
        return WORDS if last == MARK else last

    @cached_property
    def styles(self) -> int:
        """Those that most values have from end to end."""
        return usual(
            [value.pieces[0].place.styles & value.pieces[-1].place.styles & ~places.LOOSE for value in self.sample]
        )

    @cached_property
    def elements(self) -> list[list[Node]]:
        """For a few values, the elements that hold that value and no other, innermost first."""
        return [_elements(value) for value in self.sample[:_MARKUP_SAMPLE]]

    @cached_property
    def marked(self) -> str:
        """What a label attribute, `itemprop` or a class calls the values."""
        return usual(map(_name_in, self.elements))

    @cached_property
    def urls(self) -> list[str | None]:
        """Where each value of the sample links to."""
        return list(map(_url_of, self.sample))

    @property
    def slot(self) -> int:
        """The place in a table's rows whose cells its values fill, or 0."""
        cell, pieces = self.values[0].core.cell, self.values[0].pieces
        return cell.slot if cell and cell.node.stop - cell.node.start <= len(pieces) else 0

    @property
    def is_named(self) -> bool:
        """Whether the page calls it something."""
        return bool(self.header or self.caption)

    def mostly(self, test: Callable[[Value], bool]) -> bool:
        """Whether over half of the sample pass a test. It stops as soon as that is settled."""
        left = {True: len(self.sample) // 2 + 1, False: (len(self.sample) + 1) // 2}
        for answer in map(test, self.sample):
            left[answer] -= 1
            if not left[answer]:
                break
        return not left[True]

    def cells(self) -> Cells:
        return {value.record: cell_of(value) for value in self.values}


def _url_of(value: Value) -> str | None:
    """Where its middle links to. A stop or a bracket beside a link is no part of it."""
    pieces = value.pieces if len(value.pieces) == 1 else [piece for piece in value.pieces if piece.type != MARK]
    leaf = pieces[len(pieces) // 2].leaf
    return value.record.page.link_url(leaf.link) if leaf and leaf.link else None


def cell_of(value: Value) -> Cell:
    first = value.pieces[0]
    if len(value.pieces) == 1 and first.type == WORDS and first.leaf and not first.parts:
        return Cell(value.text, (first.leaf.index,))
    pieces = parts_of(value.pieces)
    leaves = tuple(dict.fromkeys([piece.leaf.index for piece in pieces if piece.leaf]))
    is_text = all(piece.type == WORDS or (piece.type == MARK and piece.leaf) for piece in value.pieces)
    written = "".join([piece.text for piece in pieces])
    if is_text and sum(map(value.text.count, _JOINS)) <= sum(map(written.count, _JOINS)):
        return Cell(value.text, leaves)
    items = first.items if len(value.pieces) == 1 and first.type == LIST else ()
    return Cell(value.text, leaves, SHOWN, first.node.common_ancestor(pieces[-1].node).index, items)


def _name_in(nodes: Sequence[Node]) -> str:
    for node in nodes:
        if label := node.attrs.get("data-label") or (node.tag == "td" and node.attrs.get("data-title")):
            return slug(label)
    named = [name_of_property(node.attrs["itemprop"].partition(" ")[0]) for node in nodes if "itemprop" in node.attrs]
    if named := [name for name in named if name]:
        return named[-1]
    for node in nodes:
        hooks = (node.attrs[name] for name in ("data-testid", "data-test", "rel") if name in node.attrs)
        if named := list(filter(None, map(name_in_class, (*node.classes, *hooks)))):
            return min(named, key=lambda name: name in ("subtitle", "tag", "badge"))  # these are also styles
    return ""


def _elements(value: Value) -> list[Node]:
    first = value.pieces[0]
    node: Node | None = first.node.common_ancestor(value.pieces[-1].node)
    top = first.node.depth - first.place.depth + value.outer.depth
    found: list[Node] = []
    while node is not None and (node.depth >= top or _holds_little_else(node, value)) and len(found) < 6:
        if node.depth <= value.record.holder.depth:
            break
        if node.tag != TEXT:
            found.append(node)
        node = node.parent
    return found


def _holds_little_else(node: Node, value: Value) -> bool:
    """A value may be a run of siblings, or share its element with its caption."""
    return node.stop - node.start <= len(value.pieces) + bool(value.caption)


def by_record(column: Column) -> dict[RecordPieces, Value]:
    return {value.record: value for value in column.values}


def is_sparse(count: int, records: Sequence[RecordPieces]) -> bool:
    return 3 * count < len(records)


def without(values: Collection[Value], columns: Sequence[Column]) -> list[Column]:
    """The columns less these values, which have moved to others."""
    remaining = ((column, [value for value in column.values if value not in values]) for column in columns)
    return [column if len(own) == len(column.values) else Column(own) for column, own in remaining if own]
