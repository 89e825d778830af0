"""The records of a table or a list that the user points at. No ranker has a say in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from segmenter.page import Node, Span
from segmenter.solvers.tree.outline import Outline
from segmenter.solvers.tree.tables import is_table

_LISTS = frozenset({"ul", "ol", "menu", "dl"})
_ITEMS = frozenset({"tr", "li"})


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
