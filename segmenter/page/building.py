"""Events to nodes, and nodes to numbered leaves."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from segmenter.errors import SegmenterError
from segmenter.page.nodes import NO_ATTRS, TEXT, Event, Gap, Leaf, LeafKind, Node
from segmenter.page.separators import divide, gap_of, may_divide, preformatted, separators_in
from segmenter.page.urls import link_target
from segmenter.page.visibility import BLOCKS, NEVER_SHOWN, PREFORMATTED, clean, is_hidden, keeps_lines, paged_by_script
from segmenter.settings import Limits


def build_nodes(events: Iterable[Event], limits: Limits, name: str) -> list[Node]:
    """All nodes in document order."""
    nodes: list[Node] = []
    parent: Node | None = None
    elements = depth = 0
    for text, tag, attrs in events:
        space = text if text.isspace() else ""
        if text and not space and parent is not None:
            nodes.append(Node(nodes, TEXT, NO_ATTRS, parent, depth, len(nodes), len(nodes) + 1, text))
        if tag:
            nodes.append(parent := Node(nodes, tag, attrs, parent, depth, len(nodes), len(nodes) + 1, "", space))
            if depth > limits.depth or elements == limits.elements:
                raise too_large(depth, limits, name)
            elements += 1
            depth += 1
        elif parent is not None:
            parent.end = len(nodes)
            parent.space_last = space
            parent = parent.parent
            depth -= 1
    return nodes


def too_large(depth: int, limits: Limits, name: str) -> SegmenterError:
    if depth > limits.depth:
        return limits.refusal("depth", f"{name} nests its elements too deeply")
    return limits.refusal("elements", f"{name} has too many elements")


def number_leaves(nodes: Sequence[Node], only: Collection[int] = ()) -> list[Leaf]:
    """The visible leaves; with `only`, just those below the nodes with these indexes. Sets each node's range."""
    regions = {node.index for index in only for node in (nodes[index], *nodes[index].ancestors())}
    leaves, hidden = _walk(nodes, regions, only)
    if hidden and (revealed := paged_by_script(nodes, hidden, sum([len(leaf.text) for leaf in leaves]))):
        leaves, _ = _walk(nodes, regions | revealed, only)
    return leaves


def _walk(  # noqa: C901 - every page passes through here node by node, and calls would double its time
    nodes: Sequence[Node], revealed: Collection[int], only: Collection[int]
) -> tuple[list[Leaf], list[Node]]:
    """The leaves, and the hidden elements. This defines visible text."""
    none, space, _, line, blank_line, block = Gap
    of_text, of_image, of_link = LeafKind
    leaves: list[Leaf] = []
    hidden: list[Node] = []
    link: Node | None = None
    outer_links: list[Node | None] = []
    inside: Node | None = None  # the innermost element that is open
    separators: Callable[..., re.Pattern[str]] = cache(separators_in)
    pre_until = 0  # white space shows in the nodes before this index
    gap, count, skip_until, shown_until = block, 0, 0, 0 if only else len(nodes)
    closing = Node([], TEXT, NO_ATTRS, None, 0, len(nodes), len(nodes))  # it ends all that is open
    for node in [*nodes, closing]:
        index = node.index
        if index < skip_until:
            node.start = node.stop = count
            continue
        while inside is not None and inside.end <= index:
            if inside is link:
                if inside.start == count and inside.index < shown_until:
                    leaves.append(Leaf(count, of_link, "", inside, gap, link))
                    gap, count = none, count + 1
                link = outer_links.pop()
            inside.stop = count
            if inside.tag in BLOCKS:
                gap = block
            elif inside.space_last:
                gap = _widened(gap, gap_of(inside.space_last)) if inside.end <= pre_until else gap or space
            inside = inside.parent
        node.start = count
        if (tag := node.tag) == TEXT:
            if index >= shown_until:
                node.stop = count
                continue
            if index < pre_until:
                for before, text in preformatted(node.text, separators(inside)):
                    gap = _widened(gap, before)
                    if text:
                        leaves.append(Leaf(count, of_text, text, node, gap, link))
                        gap, count = none, count + 1
                node.stop = count
                continue
            written = node.text
            if not gap and written[0].isspace():
                gap = space
            if text := clean(written):
                if may_divide(written):
                    for before, piece in divide(text, separators(inside)):
                        leaves.append(Leaf(count, of_text, piece, node, gap or before, link))
                        gap, count = none, count + 1
                else:
                    leaves.append(Leaf(count, of_text, text, node, gap, link))
                    gap, count = none, count + 1
            node.stop = count
            if not gap and written[-1].isspace():
                gap = space
            continue
        if node.space_before:
            gap = _widened(gap, gap_of(node.space_before)) if index < pre_until else gap or space
        if tag in NEVER_SHOWN:
            node.stop, skip_until = count, node.end
            continue
        if attrs := node.attrs:
            if is_hidden(attrs) and node.depth > 1 and index not in revealed:
                hidden.append(node)
                node.stop, skip_until = count, node.end
                continue
            if "style" in attrs and keeps_lines(attrs["style"]):
                pre_until = max(pre_until, node.end)
            if (tag == "a" or "onclick" in attrs or "data-href" in attrs) and link_target(node) is not None:
                outer_links.append(link)
                link = node
        inside = node
        if only and index in only:
            shown_until, gap = max(shown_until, node.end), block
        if tag in BLOCKS:
            gap = block
        elif tag == "br" and gap < blank_line:
            gap = line if gap < line else blank_line
        if tag in PREFORMATTED:
            pre_until = max(pre_until, node.end)
        if tag == "img" and index < shown_until:
            leaves.append(Leaf(count, of_image, "", node, gap, link))
            gap, count = none, count + 1
    return leaves, hidden


def _widened(gap: Gap, more: Gap) -> Gap:
    return Gap.BLANK_LINE if gap == more == Gap.LINE else max(gap, more)
