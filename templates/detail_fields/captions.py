"""Names for a list's columns from the captions that the same values have on detail pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from segmenter.cues.captions import as_caption, could_be_caption, split_caption
from segmenter.page import Leaf, Page
from segmenter.templates.columns.column import Column
from segmenter.templates.columns.parts import Record


def borrow_captions(columns: Sequence[Column], pages: Mapping[Record, Page]) -> None:
    """Caption each text column that has none, if most of these pages agree on one."""
    captions = {record: _captions(page) for record, page in pages.items()}
    for column in columns:
        if column.source == "text" and not column.own_caption:
            values = {record: column.cells[record].value for record in pages if record in column.cells}
            votes = Counter(captions[record].get(value) for record, value in values.items())
            for caption, count in votes.most_common(1):
                if caption and 2 * count > len(values):
                    column.caption, column.own_caption = caption, True


def _captions(page: Page) -> dict[str, str]:
    """Each captioned text of a page, with its first caption."""
    found: dict[str, str] = {}
    for before, leaf in pairwise(leaf for leaf in page.leaves if leaf.text):
        caption, rest = split_caption(leaf.text)
        if caption:
            found.setdefault(rest, caption)
        if caption := as_caption(before.text) or _term(before, leaf):
            found.setdefault(leaf.text, caption)
    return found


def _term(before: Leaf, value: Leaf) -> str:
    """The text of a `dt`, or of the first cell in a row of two."""
    cell = before.node.parent
    if cell is None or cell.parent is None or not could_be_caption(before.text):
        return ""
    paired = cell.tag in ("th", "td") and len(cell.parent.children) == 2 and cell.parent.contains(value.node)
    return before.text if (paired or cell.tag == "dt") and not cell.contains(value.node) else ""
