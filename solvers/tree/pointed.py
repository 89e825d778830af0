"""The records of a table or a list that the user points at, or that is all a page has. No ranker has a say in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from segmenter.cues.markup import regions
from segmenter.cues.markup.table_rows import is_table
from segmenter.page import Node, Span
from segmenter.solvers.outline import Outline

_LISTS = frozenset({"ul", "ol", "menu", "dl"})
_ITEMS = frozenset({"tr", "li"})
_SOLE = 0.6  # of the page's own text
_SENTENCE = 40  # characters, which any page may have beside its table


def sole_table(outline: Outline) -> tuple[Span, ...]:
    """The rows of a table whose header names every cell, if the page has little else but its frame and headings."""
    headed = [
        table for table in outline.tables if table.header and not outline.hints[table.table.index] & regions.BOILERPLATE
    ]
    if len(headed) != 1 or not (table := headed[0]).is_plain or not table.rows or outline.holds_lists(table):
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
