"""The captions of records and of their cells."""

from __future__ import annotations

from collections.abc import Container
from itertools import islice

from segmenter.cues.markup.captions import COLONS, as_caption, could_be_caption, split_caption
from segmenter.cues.markup.classes import words_of
from segmenter.cues.values.kinds import has_word
from segmenter.page import Leaf, Page, Span
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import TEXTS, MatchedRecords

_CAPTION_LEVELS = 5  # from a value up to the element that has its caption too
_CAPTION_CLASSES = frozenset({"label", "lbl", "key", "term"})


def captions_in(records: MatchedRecords, read: Container[int] = ()) -> list[set[str]]:
    """Each record's keys, or the captions that a colon, a tag or a class marks, outside the leaves that were `read`."""
    if records.data:
        return [{key for key, value in own.items() if value} for own in records.data]
    page = records.page
    each = (page.leaves[slice(*match.span)] for match in records.matches)
    return [
        {_marked_caption(page, leaf) for leaf in own if leaf.text and leaf.index not in read} - {""} for own in each
    ]


def _marked_caption(page: Page, leaf: Leaf) -> str:
    if words := as_caption(leaf.text) or split_caption(leaf.text)[0]:
        return words
    following = page.leaves[leaf.index + 1].text if leaf.index + 1 < len(page.leaves) else ""
    holders = (node for node in islice(leaf.node.ancestors(), 2) if node.stop - node.start == 1)
    is_marked = following.startswith(tuple(COLONS)) or any(
        node.tag in ("th", "dt") or not _CAPTION_CLASSES.isdisjoint(words_of(node.attrs.get("class", ""))[-1:])
        for node in holders
    )
    return leaf.text if is_marked and could_be_caption(leaf.text) else ""


def caption_before(page: Page, cell: Cell, span: Span) -> str:
    """The words that introduce a cell: a marked caption, or the only other text of an element that holds it."""
    if cell.source not in TEXTS or not cell.leaves:
        return ""
    first, last = page.leaves[cell.leaves[0]], page.leaves[cell.leaves[-1]]
    if (words := split_caption(first.text)[0]) and not cell.value.startswith(words):
        return words
    earlier = reversed(page.leaves[max(first.index - 3, span.start) : first.index])
    if (leaf := next((leaf for leaf in earlier if has_word(leaf.text)), None)) is None:
        return ""
    holder = leaf.node.common_ancestor(first.node)
    if split_caption(leaf.text)[0] or first.node.depth - holder.depth > _CAPTION_LEVELS:
        return ""
    is_pair = holder.start >= leaf.index - 1 and holder.stop <= last.index + 1 and not leaf.link
    return _marked_caption(page, leaf) or (leaf.text if is_pair and could_be_caption(leaf.text) else "")
