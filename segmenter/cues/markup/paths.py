"""Where an element stands in a site's markup, so that its like is found on any page with no query engine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from math import inf
from typing import NamedTuple

from segmenter.cues.markup.classes import class_of, may_change, meaningful_classes
from segmenter.page import Node, Page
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


class ElementPath(NamedTuple):
    """From an element up, at most to the body: each tag, and the classes that it must have."""

    tags: tuple[str, ...]
    classes: tuple[frozenset[str], ...]

    @classmethod
    def of(cls, node: Node) -> ElementPath:
        steps = [step for step in (node, *node.ancestors()) if step.depth > 0]
        classes = (_lasting_classes(step) if step.depth > 1 else frozenset() for step in steps)
        return cls(tuple(step.tag for step in steps), tuple(classes))

    @property
    def bare(self) -> ElementPath:
        """The path by its tags alone."""
        return self._replace(classes=(frozenset(),) * len(self.tags))

    def shared_with(self, other: ElementPath) -> ElementPath:
        """The path of both, which have the same tags."""
        return self._replace(classes=tuple(map(frozenset.intersection, self.classes, other.classes)))

    def matches(self, node: Node) -> bool:
        for tag, classes in zip(self.tags, self.classes, strict=True):
            if node.tag != tag or (classes and not classes <= _lasting_classes(node)):
                return False
            node = node.parent or node
        return True

    def find(self, page: Page) -> list[Node]:
        return [node for node in page.find(*self.tags[:1]) if self.matches(node)]


def paths_of(nodes: Iterable[Node]) -> list[ElementPath]:
    """One path for the elements of each tag path, with the classes that they all have."""
    paths: defaultdict[tuple[str, ...], list[ElementPath]] = defaultdict(list)
    for path in map(ElementPath.of, nodes):
        paths[path.tags].append(path)
    return [reduce(ElementPath.shared_with, own) for own in paths.values()]


def _lasting_classes(node: Node) -> frozenset[str]:
    return _lasting(node.attrs["class"]) if "class" in node.attrs else frozenset()


@lru_cache(maxsize=4096)
def _lasting(classes: str) -> frozenset[str]:
    return frozenset(meaningful_classes(" ".join(name for name in classes.split() if not may_change(name))))
