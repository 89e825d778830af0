"""The plain lists of detail pages, with one text in each item. They are one value, or a row of facts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.kinds import has_digit, letter_runs
from segmenter.page import Gap, Node
from segmenter.templates.fields.read.grids import GridCell
from segmenter.templates.fields.read.pieces import MARK, WORDS, Piece, RecordPieces, are_items, text_of

_MIN_PAGES = 3  # to see that a list always has the same items
_MOST_FACTS = 6


class _PlainList(NamedTuple):
    record: RecordPieces
    start: int  # in its pieces
    items: list[list[Piece]]


def fold_plain_lists(records: Sequence[RecordPieces]) -> None:
    """Make one piece of each list of links, and of each whose length varies. Keep apart the items of a row of facts."""
    alike: defaultdict[tuple[int, str], list[_PlainList]] = defaultdict(list)
    for record in records:
        for found in _plain_lists(record):
            parent = found.items[0][0].node.common_ancestor(found.items[-1][0].node)
            alike[found.items[0][0].place.path, _named_above(parent.ancestors())].append(found)
    folded = []
    for lists in alike.values():
        if len(lists) >= _MIN_PAGES and _are_facts(lists):
            for found in lists:
                _set_apart(found)
        else:
            is_varied = len({len(found.items) for found in lists}) > 1
            folded += [found for found in lists if is_varied or len(found.items) > _MOST_FACTS or _are_links(found)]
    for record, start, items in sorted(folded, key=lambda found: -found.start):
        parts = tuple([piece for item in items for piece in item])
        text = text_of(parts) if are_items(parts) else "; ".join(map(text_of, items))
        first = parts[0]
        piece = Piece(text, WORDS, first.node, first.place, first.gap, first.leaf, first.cell, parts)
        record.pieces[start : start + len(parts)] = [piece]


def _named_above(ancestors: Iterator[Node]) -> str:
    return next((node.attrs["id"].rstrip("0123456789") for node in islice(ancestors, 3) if "id" in node.attrs), "")


def _plain_lists(record: RecordPieces) -> Iterator[_PlainList]:
    for node in record.page.find("ul", "ol"):
        extent = record.within(node)
        pieces = record.pieces[extent]
        if len(pieces) < 2 or any(piece.type not in (WORDS, MARK) or piece.parts for piece in pieces):
            continue
        items = [item for child in node.children if (item := record.pieces[record.within(child)])]
        is_plain = len(items) > 1 and all(map(_is_plain, items))
        if is_plain and not record.is_titled_in(node) and not _are_figures_with_icons(record, node):
            yield _PlainList(record, extent.start, items)


def _are_figures_with_icons(record: RecordPieces, holder: Node) -> bool:
    """Whether each item of a list has an icon of its own and a number, as those for a telephone and a fax have."""
    items = [item for item in holder.children if item.children and has_digit(record.page.text_of(item))]
    icons = {tuple(first.attrs.values()) for item in items if (first := item.children[0]).start == first.stop}
    return 2 * len(icons) > len(holder.children) and len(icons) == len(items)


def _is_plain(item: Sequence[Piece]) -> bool:
    """Whether it is one line, with no caption."""
    if any(piece.text[-1] in COLONS for piece in item) or any(piece.gap >= Gap.LINE for piece in item[1:]):
        return False
    return len(item) == 1 or item[0].place.parent.tag in ("li", "a")


def _are_links(found: _PlainList) -> bool:
    return all(item[0].leaf and item[0].leaf.link for item in found.items)


def _are_facts(lists: Sequence[_PlainList]) -> bool:
    """Whether all have as many items, and at each place the texts vary around words that only that place has."""
    if len({len(found.items) for found in lists}) > 1 or len(lists[0].items) > _MOST_FACTS or _are_links(lists[0]):
        return False
    texts = [[text_of(item) for item in place] for place in zip(*(found.items for found in lists), strict=True)]
    shared = [frozenset.intersection(*(frozenset(letter_runs(text)) for text in own)) for own in texts]
    return all(shared) and len(set(shared)) == len(shared) and 2 * sum(len(set(own)) > 1 for own in texts) > len(texts)


def _set_apart(found: _PlainList) -> None:
    for number, item in enumerate(found.items):
        cell = GridCell(item[0].node.common_ancestor(item[-1].node), number, (), number + 1)
        for piece in item:
            piece.cell = piece.cell or cell
