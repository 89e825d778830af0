"""The compact tree, and its visible leaves. Nothing changes them once their page is built.

A page has thousands of each, so they are msgspec structs, which are made in a third of the time of other objects. With
`gc=False` the garbage collector passes a struct by: that is for those that nothing they refer to can refer back to.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from operator import attrgetter

from msgspec import Struct

TEXT = "#text"

# A document as a flat stream, which needs no recursion: the text before a tag, the tag, and its attributes.
Event = tuple[str, str, Mapping[str, str]]
END = ""  # the tag of an event that ends the open element
NO_ATTRS: Mapping[str, str] = {}  # shared; a read-only proxy would slow every look at a node


class Node(Struct, eq=False):
    """An element or, with the tag `TEXT`, a piece of text. White space between elements makes no node.

    `page.nodes[node.index : node.end]` is its subtree and `page.leaves[node.start : node.stop]` what it shows.
    """

    _nodes: list[Node]
    tag: str
    attrs: Mapping[str, str]
    parent: Node | None
    depth: int
    index: int
    end: int
    text: str = ""  # as in the source; only text nodes have any
    space_before: str = ""  # the white space that stood alone before this node ...
    space_last: str = ""  # ... or before its end tag
    start: int = 0
    stop: int = 0
    _children: list[Node] | None = None

    @property
    def children(self) -> list[Node]:
        """Listed when first asked for: those of most nodes never are."""
        if self._children is None:
            children, index = [], self.index + 1
            while index < self.end:
                children.append(child := self._nodes[index])
                index = child.end
            self._children = children
        return self._children

    @property
    def subtree(self) -> list[Node]:
        return self._nodes[self.index : self.end]

    @property
    def classes(self) -> list[str]:
        return self.attrs.get("class", "").split()

    def ancestors(self) -> Iterator[Node]:
        """From the parent up to the root."""
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def ancestor_at(self, depth: int) -> Node:
        """The node at this depth on the way up, or this one if it is no deeper."""
        node = self
        while node.parent is not None and node.depth > depth:
            node = node.parent
        return node

    def contains(self, other: Node) -> bool:
        """Whether `other` is this node or lies below it."""
        return self.index <= other.index < self.end

    def common_ancestor(self, other: Node) -> Node:
        node = self
        while node.parent is not None and not node.index <= other.index < node.end:
            node = node.parent
        return node

    def __repr__(self) -> str:
        return f"<{'.'.join([self.tag, *self.classes])} leaves {self.start}:{self.stop}>"


class LeafKind(IntEnum):
    TEXT = 0
    IMAGE = 1
    LINK = 2  # a link that shows neither text nor an image: an icon, or a cover over a card


class Gap(IntEnum):
    """What a reader sees between a leaf and the one before it."""

    NONE = 0
    SPACE = 1
    COLUMN = 2  # a run of spaces or a tab, in `pre`
    LINE = 3  # a `br`, or a line end in `pre`
    BLANK_LINE = 4
    BLOCK = 5


class Leaf(Struct, eq=False, gc=False):
    """One visible thing. `text` is empty unless the kind is text; `link` is the nearest link around it.

    A text node has several leaves if it is divided, as `separators.py` says.
    """

    index: int
    kind: LeafKind
    text: str
    node: Node
    gap: Gap
    link: Node | None

    @property
    def origin(self) -> tuple[int, int]:
        """Its node and its number in that node, which are the same on a part of the page that `within` made."""
        return self.node.index, self.index - self.node.start

    def __repr__(self) -> str:
        return f"<leaf {self.index} {self.kind.name.lower()} {self.text[:40]!r}>"


def replay(root: Node, children_of: Callable[[Node], Sequence[Node]] = attrgetter("children")) -> Iterator[Event]:
    """The events that build this subtree again. `children_of` may give an element other children, from any page."""
    pending = [(root, False)]
    text = ""
    while pending:
        node, closing = pending.pop()
        if node.tag == TEXT:
            text += node.text
            continue
        if closing:
            yield text + node.space_last, END, NO_ATTRS
        else:
            yield text + node.space_before, node.tag, node.attrs
            pending.append((node, True))
            pending.extend((child, False) for child in reversed(children_of(node)))
        text = ""
