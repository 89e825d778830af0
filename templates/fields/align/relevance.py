"""Whether a column of the detail pages tells of the record, or is boilerplate."""

from __future__ import annotations

from collections.abc import Sequence

from segmenter.cues.controls.links import captions_navigation
from segmenter.cues.markup import widgets
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.common_values import stock_value
from segmenter.cues.values.names import meaning_of, slug
from segmenter.templates.fields.align.keeping import tells_records_apart
from segmenter.templates.fields.align.tidying import is_control
from segmenter.templates.fields.columns import Column
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import LIST, WORDS, parts_of

_ENOUGH_PAGES = 4  # to take a text that all of them have for the site's
_NOTICE_CHARACTERS = 150
_SOME = 0.75
_MENU_LINKS = 4


def _is_notice(column: Column, pages: int) -> bool:
    """Whether it is a text that only some of the pages have. That sets them apart, though it is the same on each."""
    return len(column.values) <= _SOME * pages and column.type == WORDS and not any(column.urls)


def relevant(columns: Sequence[Column], pages: int) -> list[Column]:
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
        is_marked = column.marked not in ("", "title", "subtitle") and not any(column.urls)
        return not (column.is_named or is_marked or is_status or (_is_notice(column, pages) and not _is_box(column)))

    def is_for_clicking(column: Column) -> bool:
        if (captions_navigation(column.caption) and any(column.urls)) or _is_menu(column):
            return True
        return is_control(column, pages) and not tells_records_apart(column, pages)

    return [one for one in columns if one.name or not (is_boilerplate(one) or is_for_clicking(one))]


def _is_menu(column: Column) -> bool:
    """Whether it is a row of links, with no field's caption, of which every page has most."""
    if len(column.values) < _ENOUGH_PAGES or meaning_of(slug(column.caption)) or column.marked or not all(column.urls):
        return False
    rows = [[part for part in parts_of(value.pieces) if part.type == WORDS] for value in column.sample]
    if not all(len(row) >= _MENU_LINKS and all(part.leaf and part.leaf.link for part in row) for row in rows):
        return False
    shared = set.intersection(*({part.text for part in row} for row in rows))
    return len(shared) >= _SOME * max(map(len, rows))


def _is_box(column: Column) -> bool:
    """Whether it is a heading, or links under a heading, and no fact."""
    value = column.values[0]
    links = {part.leaf.link for part in parts_of(value.pieces) if part.leaf} - {None}
    if not value.label:
        return bool(column.styles & places.HEADING) or len(links) > 1
    has_colon = any(piece.text[-1] in COLONS for piece in (value.label[-1], *value.before))
    if has_colon or value.label[-1].place.styles & places.TERM:
        return False
    return (bool(links) or column.type == LIST) and not meaning_of(slug(column.caption))


def _form(column: Column) -> int:
    """The path of the form that a column's controls stand in."""
    place = column.values[0].pieces[0].place
    while place.depth and place.tag != "form":
        place = place.parent
    return place.path
