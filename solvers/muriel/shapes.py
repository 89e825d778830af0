"""Equal subtrees share one shape, so that shapes are compared and not nodes. Tree alignment (3.1.2) is over shapes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from segmenter.page import Node

ESSENTIAL = frozenset("td tr p a table li ul ol".split())  # the tags that the tree hash keeps (3.1.2)
_MAX_ALIGNED = 40  # children of one node; alignment is quadratic in them, and a record does not have so many


class Shapes:
    """The shapes met so far. The lists go by shape, and children have lower numbers than their parents."""

    def __init__(self) -> None:
        self.tags: list[str] = []
        self.children: list[tuple[int, ...]] = []
        self.sizes: list[int] = []
        self._numbers: dict[tuple[str, tuple[int, ...]], int] = {}
        self._known: dict[Node, int] = {}
        self._matches: dict[tuple[int, int], int] = {}

    @property
    def aligned(self) -> int:
        """How many pairs of shapes have been aligned so far."""
        return len(self._matches)

    def of(self, tree: Node) -> int:
        """The shape of what a tree shows."""
        known, numbers = self._known, self._numbers
        if tree not in known:
            order = [tree]
            for node in order:
                if node.children:
                    order += [child for child in node.children if child.stop > child.start and child not in known]
            for node in reversed(order):
                key = node.tag, tuple([known[child] for child in node.children if child.stop > child.start])
                if key not in numbers:
                    numbers[key] = len(numbers)
                    self.tags.append(node.tag)
                    self.children.append(key[1])
                    self.sizes.append(1 + sum([self.sizes[child] for child in key[1]]))
                known[node] = numbers[key]
        return known[tree]

    def subtrees(self, shape: int) -> list[int]:
        """The shape and all below it, each as often as it occurs."""
        found = [shape]
        for below in found:
            found += self.children[below]
        return found

    def hashes(self) -> list[int]:
        """For each shape, a number that is equal when the trees of their essential tags are (equation 3.8)."""
        numbers: dict[tuple[object, ...], int] = {}
        forests: list[tuple[int, ...]] = []
        for tag, below in zip(self.tags, self.children, strict=True):
            forest = tuple([tree for child in below for tree in forests[child]])
            forests.append((numbers.setdefault((tag, forest), len(numbers)),) if tag in ESSENTIAL else forest)
        return [numbers.setdefault(forest, len(numbers)) for forest in forests]

    def alignment(self, one: int, other: int) -> float:
        """The share of both trees' nodes that match in their best alignment (equations 3.2 to 3.7)."""
        pending = [(one, other)]
        while pending:
            pair = pending[-1]
            if pair in self._matches:
                pending.pop()
            elif pair[0] == pair[1]:
                self._matches[pair] = 2 * self.sizes[pair[0]]
            else:
                left, right = (self.children[shape][:_MAX_ALIGNED] for shape in pair)
                if missing := [below for below in product(left, right) if below not in self._matches]:
                    pending += missing
                else:
                    self._matches[pair] = 2 * (self.tags[pair[0]] == self.tags[pair[1]]) + self._forests(left, right)
        return self._matches[one, other] / (self.sizes[one] + self.sizes[other])

    def _forests(self, left: Sequence[int], right: Sequence[int]) -> int:
        """Equation 3.4, with gaps worth nothing."""
        row = [0] * (len(right) + 1)
        for one in left:
            previous, row = row, [0]
            for position, other in enumerate(right):
                row.append(max(previous[position] + self._matches[one, other], previous[position + 1], row[-1]))
        return row[-1]
