"""From spans of leaves to records whose tops stand at the same level of the tree."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence

from segmenter.page import Node, Page, Span
from segmenter.templates.columns.grid import read_grid, table_of
from segmenter.templates.columns.parts import Record

_Level = tuple[str, ...]
_SEARCHED_LEVELS = 12


def read_records(page: Page, spans: Sequence[Span], like: Sequence[Record] = ()) -> list[Record]:
    """One record for each span. Those of an earlier page, `like`, show where a lone record begins."""
    lowest = [page.leaves[span.start].node.common_ancestor(page.leaves[span.stop - 1].node) for span in spans]
    holders = [_holder(node, spans, number) for number, node in enumerate(lowest)]
    earlier = [record.tops[0].parent or record.tops[0] for record in like]
    usual = Counter(map(_level, [*earlier, *holders])).most_common(1)[0][0]
    tops = [
        _children_in(holder if _level(holder) == usual else _at_level(node, usual) or holder, span)
        for span, node, holder in zip(spans, lowest, holders, strict=True)
    ]
    tables: defaultdict[Node, list[list[Node]]] = defaultdict(list)
    for nodes in tops:
        if (rows := _rows(nodes)) and (table := table_of(rows[0])):
            tables[table].append(rows)
    grid = {row: cells for table, rows in tables.items() for row, cells in read_grid(page, table, rows).items()}
    records = []
    for span, nodes in zip(spans, tops, strict=True):
        own = {row: grid[row] for row in _rows(nodes) if row in grid}
        above = [cell.node for cells in own.values() for cell in cells if cell.node.parent not in own]
        shared = {leaf.index for node in above for leaf in page.leaves[node.start : min(node.stop, span.start)]}
        leaves = [page.leaves[index] for index in sorted(shared)] + page.leaves[span.start : span.stop]
        records.append(Record(page, leaves, nodes, own))
    return records


def _holder(lowest: Node, spans: Sequence[Span], number: int) -> Node:
    """The node whose children make up the record: the lowest that also holds a neighbour."""
    node = lowest
    if len(spans) == 1:
        if node.children and (node.start < spans[0].start or node.stop > spans[0].stop) and node.tag != "tr":
            return node
        row = next((above for above in (node, *node.ancestors()) if above.tag == "tr"), None)
        return (row if row and row.stop - row.start == node.stop - node.start else node).parent or node
    before = spans[number - 1].stop if number else 0
    after = spans[number + 1].start if number + 1 < len(spans) else None
    while node.parent is not None and node.start >= before and (after is None or node.stop <= after):
        node = node.parent
    return node


def _level(node: Node) -> _Level:
    parent = node.parent or node
    return node.tag, *node.classes[:1], "in", parent.tag, *parent.classes[:1]


def _at_level(node: Node, level: _Level) -> Node | None:
    """A record alone in its group has no neighbour to show its holder, so take the holder that the others have."""
    for _ in range(_SEARCHED_LEVELS):
        if _level(node) == level:
            return node
        node = node.parent or node
    return None


def _children_in(holder: Node, span: Span) -> list[Node]:
    first = bisect_right(holder.children, span.start, key=lambda node: node.stop)
    last = bisect_left(holder.children, span.stop, key=lambda node: node.start)
    return [node for node in holder.children[first:last] if node.stop > node.start] or [holder]


def _rows(tops: Sequence[Node]) -> list[Node]:
    below = (row for node in tops for row in (node.children if node.tag == "tbody" else [node]))
    return [row for row in below if row.tag == "tr" and row.stop > row.start]
