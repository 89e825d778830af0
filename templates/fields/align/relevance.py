"""Whether a column of the detail pages tells of the record, or is boilerplate."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from segmenter.cues.controls.links import captions_navigation
from segmenter.cues.markup import regions, widgets
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.common_values import stock_value
from segmenter.cues.values.names import meaning_of, slug
from segmenter.models.classifiers import Array, Boosted
from segmenter.templates.fields.align.keeping import tells_records_apart
from segmenter.templates.fields.align.tidying import is_control
from segmenter.templates.fields.columns import Column
from segmenter.templates.fields.features import by_name
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import LIST, WORDS
from segmenter.templates.fields.read.places import STYLES

FEATURES = (
    "pages", "filled", "distinct", "constant", "captioned", "known_caption", "caption_words", "repeated_caption",
    "in_section", "characters", "pieces", "digits", "special_kind", "linked", "words", "position", "after_title",
    "from_title", "itemprop", "alike",
    *(f"is_{style}" for style in STYLES),
    *(f"in_{region}" for region in regions.NAMES),
)  # fmt: skip

_RELEVANT, _CAPTIONED = -4.0, 1.5  # log odds; labels name only a few of the columns that are worth having
_ENOUGH_PAGES = 4  # to take a text that all of them have for the site's
_NOTICE_CHARACTERS = 150
_SOME = 0.75
_MENU_LINKS = 4


def relevant(columns: Sequence[Column], pages: int, model: Boosted) -> list[Column]:
    """The columns that tell of their records. The model judges only those whose values are all the same."""
    columns = candidates(columns, pages)
    odds = model.score(by_name(features(columns, pages), FEATURES, model.features))
    return [
        column
        for column, own in zip(columns, odds, strict=True)
        if column.name
        or column.distinct > 1
        or _is_notice(column, pages)
        or own + _CAPTIONED * bool(column.key) > _RELEVANT
    ]


def _is_notice(column: Column, pages: int) -> bool:
    """Whether it is a text that only some of the pages have. That sets them apart, though it is the same on each."""
    return len(column.values) <= _SOME * pages and column.type == WORDS and not any(column.urls)


def candidates(columns: Sequence[Column], pages: int) -> list[Column]:
    """Less the controls, the links to other records, and what is the same on all pages and no fact."""
    own_forms = {_form(column) for column in columns if column.type == widgets.CONTROL and column.distinct > 1}

    def is_boilerplate(column: Column) -> bool:
        if column.distinct > 1 or len(column.values) == 1:
            return False
        if len(column.values) >= _ENOUGH_PAGES and _is_box(column):
            return True
        if len(column.values) == pages >= _ENOUGH_PAGES:
            # Such as a calculator's fields, and the terms of delivery.
            is_blank_form = column.type == widgets.CONTROL and _form(column) not in own_forms
            if is_blank_form or len(column.texts[0]) > _NOTICE_CHARACTERS:
                return True
        is_status = stock_value(column.texts[0][:40]) == "status"
        return not (column.key or column.marked or is_status or (_is_notice(column, pages) and not _is_box(column)))

    def is_for_clicking(column: Column) -> bool:
        if (captions_navigation(column.caption) and any(column.urls)) or _is_menu(column):
            return True
        return is_control(column, pages) and not tells_records_apart(column)

    return [one for one in columns if one.name or not (is_boilerplate(one) or is_for_clicking(one))]


def _is_menu(column: Column) -> bool:
    """Whether it is a row of links, with no field's caption, of which every page has most."""
    if len(column.values) < _ENOUGH_PAGES or meaning_of(slug(column.caption)) or column.marked or not all(column.urls):
        return False
    if any(one.text[-1] in COLONS for one in (*column.values[0].label, *column.values[0].before)):
        return False
    rows = [
        [part for piece in value.pieces for part in piece.parts or [piece] if part.type == WORDS]
        for value in column.sample
    ]
    if not all(len(row) >= _MENU_LINKS and all(part.leaf and part.leaf.link for part in row) for row in rows):
        return False
    shared = set.intersection(*({part.text for part in row} for row in rows))
    return len(shared) >= _SOME * max(map(len, rows))


def _is_box(column: Column) -> bool:
    """Whether it is a heading, or links under a heading, and no fact."""
    value = column.values[0]
    links = {part.leaf.link for piece in value.pieces for part in piece.parts or [piece] if part.leaf} - {None}
    if not value.label:
        return bool(column.styles & places.HEADING) or len(links) > 1
    if value.label[-1].place.styles & places.TERM or any(
        one.text[-1] in COLONS for one in (value.label[-1], *value.before)
    ):
        return False
    return (bool(links) or column.type == LIST) and not meaning_of(slug(column.caption))


def _form(column: Column) -> int:
    """The path of the form that a column's controls stand in."""
    place = column.values[0].pieces[0].place
    while place.depth and place.tag != "form":
        place = place.parent
    return place.path


def features(columns: Sequence[Column], pages: int) -> Array:
    rows, captions = [], set()
    paths = [column.values[0].outer.path for column in columns]
    for number, column in enumerate(columns):
        first, sample = column.values[0], column.sample
        piece, caption = first.pieces[0], column.caption or column.header
        title = first.record.title
        inside = 0
        for node in (piece.node, *piece.node.ancestors()):
            if node.depth > 1 and not (title and node.contains(title)):
                inside |= regions.of_element(node)
        rows.append(
            (
                min(pages, 8), len(column.values) / pages, column.distinct / len(column.values), column.distinct == 1,
                bool(caption), bool(meaning_of(slug(caption))), len(caption.split()), caption in captions,
                bool(first.section), math.log(sum(map(len, column.texts)) / len(sample)),
                sum(len(value.pieces) for value in sample) / len(sample), any(map(str.isdigit, first.text[:40])),
                bool(column.kind), sum(map(bool, column.urls)) / len(sample), column.type == WORDS,
                number / len(columns), bool(title and title.index <= piece.node.index),
                title.depth - title.common_ancestor(piece.node).depth if title else -1,
                any("itemprop" in node.attrs for node in column.elements[0]), paths.count(paths[number]),
                *(column.styles >> bit & 1 for bit in range(len(STYLES))),
                *(inside & region > 0 for region in regions.NAMES.values()),
            )
        )  # fmt: skip
        captions |= {caption} - {""}
    return np.array(rows, float).reshape(len(rows), len(FEATURES))
