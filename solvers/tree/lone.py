"""A list of one record. Nothing repeats, so only the page's own words and names can point to it."""

from __future__ import annotations

from collections.abc import Iterator

from segmenter.cues import regions
from segmenter.cues.headers import is_header_row
from segmenter.page import Gap, Leaf, Node, Span
from segmenter.solvers.tree.outline import Outline

_ELSEWHERE = regions.FRAME | regions.RELATED | regions.ADVERT | regions.PAGER | regions.COMMENTS | regions.HEADER_CELL
_ITEM_TAGS = frozenset({"li", "tr", "article"})
_MIN_FIELDS = 2
_REACH = 200  # leaves between a notice and its record


def announced_record(outline: Outline, notice: int) -> Span | None:
    """The record that follows a notice such as "1 result", which starts at this leaf."""
    leaves = outline.page.leaves
    after = next((leaf.index for leaf in leaves[notice + 1 :] if leaf.gap >= Gap.LINE), len(leaves))
    following = [
        leaf
        for leaf in leaves[after : after + _REACH]
        if leaf.text and not outline.hints[leaf.node.index] & (_ELSEWHERE | regions.CONTROL)
    ]
    options = [span for leaf in following if (span := _record_round(outline, leaf, after))]
    # Sorting links and view switches come first on many pages; the record is the first thing with some substance.
    best = max((_substance(outline, span) for span in options), default=0)
    return next((span for span in options if best and 2 * _substance(outline, span) >= best), None)


def _record_round(outline: Outline, leaf: Leaf, after: int) -> Span | None:
    """The item that holds this leaf, or else the block, or else the loose lines from here on."""
    holders = []
    for node in leaf.node.ancestors():
        if node.start < after:
            break
        holders.append(node)
    items = [node for node in holders if _is_item(outline, node) and _fields(outline, node) >= _MIN_FIELDS]
    if items:
        return Span(items[-1].start, items[-1].stop)
    if leaf.link is None:
        return None
    block = next((node for node in holders if _fields(outline, node) > _fields(outline, leaf.link)), None)
    return Span(block.start, block.stop) if block else _loose_lines(outline, holders[-1] if holders else leaf.node)


def _loose_lines(outline: Outline, first: Node) -> Span:
    siblings = (first.parent or first).children
    stop = first.stop
    for node in siblings[siblings.index(first) + 1 :] if first.parent else ():
        if node.tag in ("hr", "form", first.tag) or outline.hints[node.index] & _ELSEWHERE:
            break
        stop = node.stop
    return Span(first.start, stop)


def _is_item(outline: Outline, node: Node) -> bool:
    return node.tag in _ITEM_TAGS or bool(regions.of_element(node) & regions.ITEM)


def _fields(outline: Outline, node: Node) -> int:
    return outline.texts[node.stop] - outline.texts[node.start]


def _substance(outline: Outline, span: Span) -> float:
    """A record has text that is no link, unlike a row of controls."""
    leaves = outline.page.leaves[span.start : span.stop]
    plain = sum(len(leaf.text) for leaf in leaves if leaf.link is None)
    return min(plain, 40) + min(max(len(leaf.text) for leaf in leaves), 20)


def unannounced_record(outline: Outline) -> Span | None:
    """The only item in an element that is named for results, or the only row under its header."""
    found = list(_only_items(outline))
    return Span(found[0].start, found[0].stop) if len(found) == 1 else None


def _only_items(outline: Outline) -> Iterator[Node]:
    end = 0
    for node in outline.trees:
        if node.index < end or node.parent is None or outline.hints[node.index] & _ELSEWHERE:
            continue
        holder = node.parent.parent if node.tag == "tr" and node.parent.parent else node.parent
        if regions.of_element(holder) & regions.RESULTS and _is_item(outline, node) and not is_header_row(node):
            end = holder.end
            leaves = outline.page.leaves
            others = (*leaves[holder.start : node.start], *leaves[node.stop : holder.stop])
            alone = all(outline.hints[leaf.node.index] & regions.HEADER_CELL for leaf in others)
            linked = any(leaf.link for leaf in leaves[node.start : node.stop])
            if alone and _fields(outline, node) >= _MIN_FIELDS and (linked or others):
                yield node
