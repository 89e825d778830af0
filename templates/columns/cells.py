"""From the template's fields to columns of cells: text, links, images and whole titles."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from segmenter.cues.captions import COLONS, split_caption
from segmenter.cues.values import has_word
from segmenter.page.page import join_leaves
from segmenter.page.visibility import clean
from segmenter.templates.columns.addresses import image_cells, link_cells, tooltip
from segmenter.templates.columns.buttons import is_button
from segmenter.templates.columns.captions import Field
from segmenter.templates.columns.column import Cell, Column
from segmenter.templates.columns.parts import Part
from segmenter.templates.columns.repeats import usual
from segmenter.templates.columns.template import is_rare
from segmenter.templates.columns.wording import is_titled

_LEADING_MARKS = re.compile(r"(?:[|·•»›,;:/▼►▸]+\s*|[-–—>~]+\s+)+")
_TRAILING_MARKS = re.compile(r"(?:\s*[|·•,;(\[]|\s+[-–—/»›>→~<]+)+$")
_ELLIPSIS = re.compile(r"\s*(?:\.\.\.?|…)$")
_MOST = 0.8


def columns_of(found: Field, records: int, *, with_links: bool = True) -> Iterator[Column]:
    """The columns that one field gives. A button gives none, but for where it leads."""
    worded = [part for part in found.parts if part.texts]
    if images := image_cells(found.parts, records):
        yield Column(images, found.parts, found.caption if found.bond and not worded else "", own_caption=True)
    button = bool(worded) and is_button(worded)
    text = _text_column(found, worded) if worded and not button else None
    if text:
        yield text
        if whole := _whole_text_column(text):
            yield whole
    if not with_links or (is_rare(len(found.parts), records) and not found.bond):
        return
    if text:
        # A count or a date links to a view of the record, and not to a thing.
        if worded[0].look not in ("number", "date", "time", "price") and (links := link_cells(worded)):
            yield Column(links, worded, of=text)
    elif links := link_cells(found.parts):
        label = usual(part.first_text for part in worded) if worded else tooltip(found.parts)
        if label := found.caption if found.bond and found.headed else label:
            yield Column(links, found.parts, label)


def _text_column(found: Field, parts: Sequence[Part]) -> Column | None:
    texts = [part.text for part in parts]
    if not any(map(has_word, texts)) and not (found.bond and len(set(texts)) > 1):
        return None
    inner = "" if texts[0][-1] not in COLONS and is_titled(parts[0]) else _shared_caption(texts)
    caption = inner or found.caption
    cells = {}
    for part, text in zip(parts, texts, strict=True):
        leaves = part.text_leaves()
        if caption and text.startswith(caption):
            said, rest = split_caption(text)
            if said == caption:
                text = rest
                leaves = leaves[1:] if len(leaves) > 1 and join_leaves(leaves[1:]) == rest else leaves
            elif text[-1] in COLONS and text[:-1].rstrip() == caption:
                continue
        if part.is_text or not found.headed:
            text = trim(text)
        if text:
            cells[part.record] = Cell(text, tuple([leaf.index for leaf in leaves]))
    return Column(cells, parts, caption, bool(inner or found.bond)) if cells else None


def _shared_caption(texts: Sequence[str]) -> str:
    """The caption that nearly all these values start with."""
    captions = Counter(split_caption(text)[0] or (text[:-1] if text[-1] in COLONS else "") for text in texts[:40])
    caption, count = captions.most_common(1)[0]
    return caption if len(caption) > 1 and count > 1 and count >= _MOST * captions.total() else ""


def trim(text: str) -> str:
    """A value without the separators that stood between it and its neighbours."""
    if (text[0].isalnum() and text[-1].isalnum()) or not has_word(text):
        return text
    if leading := _LEADING_MARKS.match(text):
        text = text if text[0] == "/" and text[1] != " " else text[leading.end() :]
    if not text[-1].isalnum() and (trailing := _TRAILING_MARKS.search(text, max(0, len(text) - 8))):
        text = text[: trailing.start()]
    if text[0] in ")]":
        return text[1:].lstrip(" ,-|")
    for opening, closing in ("()", "[]", "<>"):
        if text[0] == opening and closing not in text:
            text = text[1:].lstrip()
        elif text[-1] == closing and opening not in text and len(text) > 4:
            text = text[:-1].rstrip()
    return text


def _whole_text_column(text: Column) -> Column | None:
    """Where values are cut short and an attribute has them whole."""
    if not [value for value in text.values() if value.endswith(("..", "…"))]:
        return None
    cells, longer = {}, False
    for part in text.parts:
        cell = text.cells.get(part.record)
        if cell is None:
            continue
        start = _ELLIPSIS.sub("", cell.value[-5:]).join((cell.value[:-5], ""))
        for node in islice(part.text_leaves(1)[0].node.ancestors(), 3):
            name = next((name for name in ("title", "aria-label", "data-title") if node.attrs.get(name)), None)
            if name and (whole := clean(node.attrs[name])).startswith(start):
                cells[part.record] = Cell(whole, cell.leaves[:1], f"@{name}")
                longer = longer or whole != cell.value
                break
    return Column(cells, text.parts, of=text) if longer else None
