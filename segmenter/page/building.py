"""Events to nodes, and nodes to numbered leaves."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType

from segmenter.page.nodes import TEXT, Event, Gap, Leaf, LeafKind, Node
from segmenter.page.urls import link_target
from segmenter.page.visibility import BLOCKS, NEVER_SHOWN, clean, is_hidden, paged_by_script
from segmenter.settings import Limits

_NO_ATTRS: Mapping[str, str] = MappingProxyType({})


def build_nodes(events: Iterable[Event], limits: Limits, name: str) -> list[Node]:
    """All nodes in document order. Text that only a comment divided becomes one node."""
    nodes: list[Node] = []
    parent: Node | None = None
    text = ""
    elements = 0
    for event in events:
        if isinstance(event, str):
            text += event
            continue
        space = False
        if text:
            if text.isspace():
                space = True
            elif parent is not None and _keeps_text(parent):
                node = Node(TEXT, _NO_ATTRS, parent, len(nodes), 0)
                node.text = text
                parent.children.append(node)
                nodes.append(node)
            text = ""
        if event is not None:
            node = Node(event[0], event[1], parent, len(nodes), 0)
            node.space_before = space
            if parent is not None:
                parent.children.append(node)
            nodes.append(node)
            parent = node
            elements += 1
            if node.depth > limits.depth:
                raise limits.refusal("depth", f"{name} nests its elements too deeply")
            if elements > limits.elements:
                raise limits.refusal("elements", f"{name} has too many elements")
        elif parent is not None:
            parent.end = len(nodes)
            parent.space_last = space
            parent = parent.parent
    return nodes


def _keeps_text(node: Node) -> bool:
    """Code is most of many pages' bytes, and of it only JSON-LD says anything about records."""
    return node.tag != "style" and (node.tag != "script" or "ld+json" in node.attrs.get("type", ""))


def number_leaves(nodes: Sequence[Node], only: Collection[int] = ()) -> list[Leaf]:
    """The visible leaves; with `only`, just those below the nodes with these indexes. Sets each node's range."""
    regions = {node.index for index in only for node in (nodes[index], *nodes[index].ancestors())}
    numbering = _Numbering(nodes, regions, only)
    if numbering.hidden:
        shown = sum(len(leaf.text) for leaf in numbering.leaves)
        if revealed := paged_by_script(nodes, numbering.hidden, shown):
            numbering = _Numbering(nodes, regions | revealed, only)
    return numbering.leaves


class _Numbering:
    """One walk over the tree. This defines visible text."""

    def __init__(self, nodes: Sequence[Node], revealed: Collection[int], only: Collection[int]) -> None:
        self.leaves: list[Leaf] = []
        self.hidden: list[Node] = []
        self._gap = Gap.BLOCK
        self._links: list[Node] = []
        self._shown_until = 0 if only else len(nodes)
        open_nodes: list[Node] = []
        skip_until = 0
        for index, node in enumerate(nodes):
            while open_nodes and open_nodes[-1].end <= index:
                self._close(open_nodes.pop())
            node.start = node.stop = len(self.leaves)
            if index < skip_until:
                continue
            if node.space_before and not self._gap:
                self._gap = Gap.SPACE
            if node.tag == TEXT:
                self._text(node)
            elif node.tag in NEVER_SHOWN:
                skip_until = node.end
            elif node.attrs and node.depth > 1 and is_hidden(node.attrs) and index not in revealed:
                self.hidden.append(node)
                skip_until = node.end
            else:
                if index in only:
                    self._shown_until, self._gap = max(self._shown_until, node.end), Gap.BLOCK
                self._open(node)
                open_nodes.append(node)
        while open_nodes:
            self._close(open_nodes.pop())

    def _add(self, kind: LeafKind, text: str, node: Node) -> None:
        if node.index < self._shown_until:
            link = self._links[-1] if self._links else None
            self.leaves.append(Leaf(len(self.leaves), kind, text, node, self._gap, link))
            self._gap = Gap.NONE
            node.stop = len(self.leaves)

    def _text(self, node: Node) -> None:
        if not self._gap and node.text[0].isspace():
            self._gap = Gap.SPACE
        if text := clean(node.text):
            self._add(LeafKind.TEXT, text, node)
        if not self._gap and node.text[-1].isspace():
            self._gap = Gap.SPACE

    def _open(self, node: Node) -> None:
        if node.tag in BLOCKS:
            self._gap = Gap.BLOCK
        elif node.tag == "br":
            self._gap = max(self._gap, Gap.LINE)
        if node.attrs and link_target(node) is not None:
            self._links.append(node)
        if node.tag == "img":
            self._add(LeafKind.IMAGE, "", node)

    def _close(self, node: Node) -> None:
        if self._links and self._links[-1] is node:
            if node.start == len(self.leaves):
                self._add(LeafKind.LINK, "", node)
            self._links.pop()
        node.stop = len(self.leaves)
        if node.tag in BLOCKS:
            self._gap = Gap.BLOCK
        elif node.space_last and not self._gap:
            self._gap = Gap.SPACE
