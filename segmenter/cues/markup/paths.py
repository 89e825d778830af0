"""What the markup around a leaf says: its place in the tree, and how far its record can reach."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from segmenter.cues.markup.classes import class_of
from segmenter.page import Node
from segmenter.page.visibility import BLOCKS

HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())


class Paths:
    """Numbers for the paths from the root to nodes, equal for equal paths on any page.

    A path has the tags of all elements, with their first meaningful class if asked, or else those of blocks alone.
    """

    def __init__(self, *, classes: bool = False, blocks_only: bool = False) -> None:
        self._classes = classes
        self._blocks_only = blocks_only
        self._numbers: dict[tuple[int, str, str], int] = {}
        self._known: dict[Node, int] = {}

    def of(self, node: Node | None) -> int:
        if node in self._known:
            return self._known[node]
        pending = []
        while node is not None and node not in self._known:
            pending.append(node)
            node = node.parent
        number = 0 if node is None else self._known[node]
        for step in reversed(pending):
            if not self._blocks_only or step.tag in BLOCKS:
                # The classes of `html` and `body` name the page, not the place.
                key = number, step.tag, class_of(step) if self._classes and step.depth > 1 else ""
                number = self._numbers.setdefault(key, len(self._numbers) + 1)
            self._known[step] = number
        return number


def own_subtrees(nodes: Sequence[Node]) -> list[Node]:
    """For each of two or more nodes in page order, the largest subtree that holds it and neither neighbour."""
    subtrees = []
    indexes = [-1, *[node.index for node in nodes], inf]
    for node, before, after in zip(nodes, indexes, indexes[2:], strict=False):
        while (parent := node.parent) is not None and before < parent.index and parent.end <= after:
            node = parent
        subtrees.append(node)
    return subtrees
