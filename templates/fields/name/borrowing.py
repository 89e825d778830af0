"""The captions that a list's values have on their detail pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from segmenter.cues.controls.links import captions_navigation
from segmenter.cues.markup.captions import COLONS, as_caption, could_be_caption, split_caption
from segmenter.cues.values.names import slug
from segmenter.page import Leaf, Page
from segmenter.templates.fields.columns import Column
from segmenter.templates.fields.read.pieces import WORDS, RecordPieces
from segmenter.templates.fields.read.places import LINK, LOOSE

_NAMING_PAGES = 3

Captions = Mapping[RecordPieces, Mapping[str, str]]


def borrow_names(columns: Sequence[Column], captions: Captions) -> None:
    """Note the caption of each column on which most of the detail pages agree."""
    for column in columns:
        found = [captions[value.record].get(value.text) for value in column.values if value.record in captions]
        for caption, count in Counter(found).most_common(1):
            name = slug(caption) if caption and 2 * count > len(found) else ""
            column.borrowed = "" if name == "price" == column.kind else name  # a former price has that caption too


def captions_of(page: Page) -> dict[str, str]:
    """Each captioned text of a page, with its first caption."""
    found: dict[str, str] = {}
    for before, leaf in pairwise(leaf for leaf in page.leaves if leaf.text):
        caption, rest = split_caption(leaf.text)
        if caption:
            found.setdefault(rest, caption)
        if (caption := as_caption(before.text) or _term(before, leaf)) and not _leads_on(caption, leaf):
            found.setdefault(leaf.text, caption)
    return found


def _leads_on(caption: str, value: Leaf) -> bool:
    """The link to the next page of a thread may well have this page's title."""
    return value.link is not None and captions_navigation(caption)


def _term(before: Leaf, value: Leaf) -> str:
    """The text of a `dt`, or of the first cell in a row of two."""
    cell = before.node.parent
    if cell is None or cell.parent is None or cell.tag not in ("th", "td", "dt") or not could_be_caption(before.text):
        return ""
    paired = len(cell.parent.children) == 2 and cell.parent.contains(value.node)
    return before.text if (paired or cell.tag == "dt") and not cell.contains(value.node) else ""


def label_flat_records(
    records: Sequence[RecordPieces], details: Mapping[str | None, Page], labels: Mapping[int, int]
) -> Captions:
    """The captions on a few records' detail pages.

    Where the markup gives no columns, a solver's labels or else the captions on all pages become the pieces' labels.
    """
    is_flat = (bool(labels) or len(details) > _NAMING_PAGES) and _is_flat(records)
    known = [record for record in records if record.url in details][: None if is_flat else _NAMING_PAGES]
    captions = {record: captions_of(details[record.url]) for record in known}
    for record in records if is_flat else ():
        leaves = [(piece.leaf.index, piece) for piece in record.pieces if piece.leaf]
        said = {index: captions.get(record, {}).get(piece.text) for index, piece in leaves}
        own: Mapping[int, object] = labels or said
        for index, piece in leaves:
            piece.label = "" if own.get(index) is None else (record.page.url, own[index])
    return captions


def _is_flat(records: Sequence[RecordPieces]) -> bool:
    """Whether most texts are lines or paragraphs like their neighbours, with no header, caption or class."""
    pieces = [piece for record in records[:30] for piece in record.pieces if piece.type == WORDS]
    plain = [
        piece for piece in pieces if piece.cell is None and not piece.place.inherited and piece.text[-1] not in COLONS
    ]
    kinds = {(piece.place.blocks, piece.place.styles & ~(LINK | LOOSE)) for piece in plain}
    return len(plain) > 0.9 * len(pieces) and len(kinds) == 1
