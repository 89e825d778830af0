"""Names for the columns that have none of their own, or whose name another column has taken.

A number in a name changes when a column comes or goes, and says nothing. So it is the last resort, after what the
page's sections, its classes and its markup say of the column.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from segmenter.cues.markup import widgets
from segmenter.cues.values.common_values import agrees
from segmenter.cues.values.names import PREPOSITIONS, meaning_of, slug, words_in_class
from segmenter.page import Node
from segmenter.templates.fields.columns import Column, usual
from segmenter.templates.fields.name.names import NAMELESS, SURE, Option, is_nameless
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import IMAGE, LIST

_VAGUE = (NAMELESS, "number")
_MAX_WORDS = 3
_OF_STYLE = (
    (places.BUTTON, "action"), (places.PRE, "code"), (places.HEADING, "heading"), (places.SMALL, "note"),
    (places.ITEM, "list_item"), (places.LINK, "link_text"),
)  # fmt: skip


def spare_name(column: Column, options: Sequence[Option], columns: Sequence[Column], taken: Collection[str]) -> str:
    """The first fitting name that is free, or else the one to be numbered."""
    if column.replaced_by:
        if column.kind != "price":
            return f"old_{column.replaced_by.name}"
        return column.marked if meaning_of(column.marked) == "old_price" else "old_price"
    wanted = _wanted(column, options)
    names = _names(column, wanted, columns)
    return next((name for name in names if name and name not in taken and agrees(name, column.texts)), wanted)


def _wanted(column: Column, options: Sequence[Option]) -> str:
    """A guess that lost to a better one is seldom right."""
    if options and (options[0][0] > SURE or column.kind not in ("", "number", "percent")):
        return options[0][1]
    return column.kind or NAMELESS


def _names(column: Column, wanted: str, columns: Sequence[Column]) -> Iterator[str]:
    if wanted not in _VAGUE:
        yield wanted
    section = usual(value.section for value in column.sample)
    yield _qualified(wanted, column.header or ("" if section == column.caption else section))
    if column.caption or (column.header and column.alone):
        yield _qualified(wanted, _shared_heading(column))
        return
    said = usual(map(_class_words, column.elements))
    is_enough = wanted == NAMELESS or (wanted == "number" and said) or wanted in said.split("_")
    yield said if is_enough else _qualified(wanted, said)
    if column.type == LIST or column.values[0].record.title:
        heading = _shared_heading(column)
        yield slug(heading) if wanted == NAMELESS else _qualified(wanted, heading)
    if wanted == NAMELESS:
        yield from _by_form(column)
    yield wanted
    yield from _by_markup(column, wanted)
    yield _qualified(wanted, _neighbour(column, columns))


def _qualified(name: str, under: str) -> str:
    """The name after the words that it stands under, or "" if they add nothing."""
    words = [word for word in slug(under).split("_")[:_MAX_WORDS] if word and word not in PREPOSITIONS]
    if not words or name.removesuffix("s") in (word.removesuffix("s") for word in (*words, slug(under))):
        return ""
    return "_".join([*words, "note" if name == NAMELESS else name])


def _class_words(nodes: Sequence[Node]) -> str:
    """What the classes of a value's innermost or outermost element say."""
    classes = [name for node in (*nodes[:1], *nodes[-1:]) for name in node.classes[:2]]
    return next(filter(None, map(words_in_class, classes)), "")


def _shared_heading(column: Column) -> str:
    """The words that begin the heading above most of its values."""
    openings = [" ".join(value.heading.split()[:2]) for value in column.sample]
    opening = usual(openings)
    is_shared = 2 * openings.count(opening) > len(openings) > 1
    return opening if is_shared and not any(map(str.isdigit, opening)) else ""


def _by_form(column: Column) -> Iterator[str]:
    """Names for what is no text at all."""
    if column.type == LIST:
        first = column.sample[0].core
        is_table = first.node.tag in ("table", "tr")
        if first.node.tag == "table" and first.parts[0].place.styles & places.TERM:
            yield f"{slug(first.parts[0].text)}_table"
        yield "table" if is_table else "items"
    elif column.type in (widgets.ICON, IMAGE):
        yield "icon"
    elif column.styles & places.BUTTON:
        yield "action"


def _by_markup(column: Column, wanted: str) -> Iterator[str]:
    if wanted in (NAMELESS, "description", "details", "subtitle"):
        if column.distinct == 1 < len(column.values):
            yield "label"
        yield from (name for style, name in _OF_STYLE if column.styles & style)
        if usual(value.kind for value in column.sample) == "prose":
            yield from ("details", "notes")


def _neighbour(column: Column, columns: Sequence[Column]) -> str:
    """The name of the column before it, if their values share a line or a small element."""
    value = column.sample[0]
    for before in reversed(columns[: columns.index(column)][-2:]):
        other = next((one for one in before.values if one.record is value.record), None)
        if other is not None:
            box = value.core.node.common_ancestor(other.core.node)
            is_near = not value.opens_line or box.stop - box.start <= len(value.pieces) + len(other.pieces) + 2
            is_plain = before.name and not is_nameless(before.name) and not before.name.endswith("_note")
            return before.name if is_near and is_plain else ""
    return ""
