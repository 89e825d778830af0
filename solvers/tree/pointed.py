"""Records that need no repetition: a table or list that the user points at or that is all a page has, and a lone hit.

The page's own words and names must point to a list of one record.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

from segmenter.cues.controls.links import is_title
from segmenter.cues.markup import regions
from segmenter.cues.markup.table_rows import is_header_row, is_table
from segmenter.cues.status.notices import Notices
from segmenter.page import Gap, Leaf, Node, Span
from segmenter.solvers.outline import Cluster, Outline

_LISTS = frozenset({"ul", "ol", "menu", "dl"})
_ITEMS = frozenset({"tr", "li"})
_SOLE = 0.6  # of the page's own text
_SENTENCE = 40  # characters, which any page may have beside its table
_ELSEWHERE = (
    regions.BOILERPLATE | regions.RELATED | regions.ADVERT | regions.PAGER | regions.COMMENTS | regions.HEADER_CELL
)
_ITEM_TAGS = frozenset({"li", "tr", "article"})
_MIN_FIELDS = 2
_CANDIDATES, _LEVELS = 5, 2
_REACH = 200  # leaves between a notice and its record


def sole_table(outline: Outline) -> tuple[Span, ...]:
    """The rows of a table whose header names every cell, if the page has little else but its frame and headings."""
    headed = [one for one in outline.tables if one.header and not outline.hints[one.table.index] & regions.BOILERPLATE]
    if len(headed) != 1 or (table := headed[0]) not in outline.plain_tables:
        return ()
    start, stop, leaves = table.table.start, table.table.stop, outline.page.leaves
    beside = regions.BOILERPLATE | regions.HEADING | regions.CONTROL
    rest = [leaf for leaf in (*leaves[:start], *leaves[stop:]) if not outline.hints[leaf.node.index] & beside]
    own = outline.characters[stop] - outline.characters[start]
    is_sole = own >= _SOLE * (own + sum(len(leaf.text) for leaf in rest) - _SENTENCE)
    return tuple(Span(row.start, row.stop) for row in table.rows if is_sole)


def pointed_records(outline: Outline, selected: Sequence[Node]) -> list[Span] | None:
    """None unless all that is selected is tables, lists or their rows and items."""
    spans: list[Span] = []
    for node in selected:
        if outline.texts[node.stop] > outline.texts[node.start] and not (spans and node.start < spans[-1].stop):
            if (own := _records_of(outline, node, alone=len(selected) == 1)) is None:
                return None
            spans += own
    return [span for span in spans if outline.texts[span.stop] > outline.texts[span.start]]


def _records_of(outline: Outline, node: Node, *, alone: bool) -> list[Span] | None:
    if is_table(node) or node.tag in ("tbody", "thead") or (node.tag == "tr" and not alone):
        table = next((table for table in reversed(outline.tables) if table.table.contains(node)), None)
        rows = [row for row in table.rows if node.contains(row)] if table else []
        # A table of one row and no header lays out the page, and has the list somewhere inside.
        is_layout = table is None or (len(table.rows) < 2 and not table.header)
        return None if is_layout else [Span(row.start, row.stop) for row in rows]
    if node.tag == "dl":
        return list(_definitions(node)) or None
    if node.tag in _LISTS or node.attrs.get("role") in ("list", "listbox"):
        return [Span(child.start, child.stop) for child in node.children]
    return [Span(node.start, node.stop)] if node.tag in _ITEMS and not alone else None


def _definitions(node: Node) -> Iterator[Span]:
    shown = [child for child in node.children if child.stop > child.start]
    opens = [
        new.start for old, new in pairwise([node, *shown]) if new.tag != "dd" and (old.tag != "dt" or new.tag != "dt")
    ]
    return (Span(*span) for span in pairwise([*opens, node.stop]))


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
    items = [node for node in holders if _is_item(node) and _fields(outline, node) >= _MIN_FIELDS]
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


def _is_item(node: Node) -> bool:
    return node.tag in _ITEM_TAGS or bool(regions.of_element(node) & regions.ITEM)


def _fields(outline: Outline, node: Node) -> int:
    return outline.texts[node.stop] - outline.texts[node.start]


def _substance(outline: Outline, span: Span) -> float:
    """A record has text that is no link, unlike a row of controls."""
    leaves = outline.page.leaves[span.start : span.stop]
    plain = sum(len(leaf.text) for leaf in leaves if leaf.link is None)
    return min(plain, 40) + min(max(len(leaf.text) for leaf in leaves), 20)


def lone_candidates(outline: Outline, notices: Notices) -> list[Cluster]:
    """The record after a notice of one result, items with no sibling of their kind, and the blocks round a title."""
    found = []
    if 1 in (notices.total, notices.shown) and (span := announced_record(outline, notices.leaves[0])):
        found.append(outline.member(span))
    searched = [leaf.node for leaf in compress(outline.page.leaves, outline.searched)][:_REACH]

    def prior(node: Node) -> float:
        is_linked = any(outline.targets[node.start : node.stop])
        return outline.weight_of([node]) * (1 + is_linked) * (1 + any(map(node.contains, searched)))

    for nodes in (_only_items(outline), _round_titles(outline, searched)):
        distinct = {(outline.texts[node.start], outline.texts[node.stop]): node for node in nodes}
        found += [(node, node) for node in sorted(distinct.values(), key=prior, reverse=True)[:_CANDIDATES]]
    return [[member] for member in found if not outline.is_parent_line(member)]


def _only_items(outline: Outline) -> Iterator[Node]:
    for node in outline.trees:
        if outline.hints[node.index] & _ELSEWHERE or not (parent := node.parent):
            continue
        if _is_item(node) or node.tag == "dl" or regions.of_element(parent) & regions.RESULTS:
            style = outline.styles[node.index][:1] if node.tag == "div" else ()
            others = (other for other in parent.children if other.tag == node.tag and other is not node)
            like = (other for other in others if not style or outline.styles[other.index][:1] == style)
            has_like = any(_fields(outline, other) and not is_header_row(other) for other in like)
            if not has_like and not _holds_title(outline, node):
                yield node


def _round_titles(outline: Outline, searched: Sequence[Node]) -> Iterator[Node]:
    """The blocks that hold a link which has no like, and is a heading or has a word searched for."""
    links = dict.fromkeys(leaf.link for leaf in outline.page.leaves if leaf.link and leaf.text)
    counts = Counter(outline.paths[link.index] for link in links)
    for link in links:
        is_alone = counts[outline.paths[link.index]] <= _MIN_FIELDS and not outline.hints[link.index] & _ELSEWHERE
        if is_alone and (is_title(link) or any(map(link.contains, searched))):
            blocks = [link]
            for node in link.ancestors():
                if _fields(outline, node) > _fields(outline, blocks[-1]):
                    if len(blocks) > _LEVELS or node.depth <= 1 or _holds_title(outline, node):
                        break
                    blocks.append(node)
            yield from blocks[1:]


def _holds_title(outline: Outline, node: Node) -> bool:
    """Whether the page's own title is in it, and not as the link to a record."""
    titles = (title for title in outline.page.find("h1") if node.contains(title) and title.stop > title.start)
    return any(outline.page.leaves[title.start].link is None for title in titles)
