"""Tables whose first columns are frozen in a table of their own, beside the one that scrolls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from segmenter.lazy import regex
from segmenter.page.nodes import Event, Node, replay

_FROZEN = regex(r"(?<![a-z])(?:frozen|locked|(?:fixed|pinned|sticky)[-_]*(?:left|col(?:umn)?s?))(?![a-z])")
_LEVELS = 3  # of elements around a table that may say so


def joined_halves(nodes: Sequence[Node]) -> Iterator[Event] | None:
    """The tree in which each frozen row goes on with the cells beside it, or None if no table is divided."""
    children: dict[Node, list[Node]] = {}
    for frozen, scrolling in pairwise([node for node in nodes if node.tag == "table"]):
        if _are_halves(nodes, frozen, scrolling):
            box = scrolling
            while (holder := box.parent or box).children == [box]:
                box = holder
            children[holder] = [child for child in children.get(holder, holder.children) if child is not box]
            for left, right in zip(_rows(frozen), _rows(scrolling), strict=True):
                children[left] = [*left.children, *right.children]
    return replay(nodes[0], lambda node: children.get(node, node.children)) if children else None


def _are_halves(nodes: Sequence[Node], frozen: Node, scrolling: Node) -> bool:
    """Whether the first is called frozen, and the next follows with as many rows, more cells and other texts."""
    own = (box for box in (frozen, *islice(frozen.ancestors(), _LEVELS)) if not box.contains(scrolling))
    if not any(_FROZEN.search(f"{box.attrs.get('class', '')} {box.attrs.get('id', '')}".lower()) for box in own):
        return False
    left, right = _rows(frozen), _rows(scrolling)
    if not left or len(left) != len(right) or frozen.contains(scrolling) or _texts(nodes[frozen.end : scrolling.index]):
        return False
    if len(left[-1].children) >= len(right[-1].children):  # as a forum's locked topics above the others
        return False
    texts = ((_texts(one.subtree), _texts(other.subtree)) for one, other in zip(left, right, strict=True))
    return not all(these == those[: len(these)] for these, those in texts)  # a copy may lie over the first columns


def _rows(table: Node) -> list[Node]:
    return [row for section in table.children for row in (section, *section.children) if row.tag == "tr"]


def _texts(nodes: Sequence[Node]) -> list[str]:
    return [node.text.strip() for node in nodes if node.text]
