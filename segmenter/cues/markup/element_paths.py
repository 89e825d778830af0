"""Where elements stand in a site's markup, so that their like is found on its other pages with no query engine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

from segmenter.cues.markup.classes import may_change, meaningful_classes
from segmenter.page import Node, Page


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
