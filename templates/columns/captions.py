"""Aligned slots to fields. Words that only name a neighbour become its caption, or its unit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from segmenter.cues.captions import as_caption, could_be_caption, split_caption
from segmenter.cues.values import kind_of
from segmenter.page import TEXT, Gap
from segmenter.templates.columns.parts import HEADINGS, Part
from segmenter.templates.columns.repeats import is_constant, usual

_CAPTION_TAGS = frozenset({TEXT, *HEADINGS, *"b strong label dt th em i font small".split()})
_CAPTION_CLASS = re.compile(r"label|caption|key|title|head|name|term", re.IGNORECASE)
_MOST = 0.8
_MAX_UNIT_CHARACTERS = 3
_MAX_INHERITING_TEXTS = 10  # a caption over more text than this titles a section, and names none of its fields
_MARKS = "(|,-–·• "


class Bond(IntEnum):
    """How surely a caption is a field's own."""

    NONE = 0  # there is none, or it is that of a part around the field
    GUESSED = 1  # constant words beside the value
    MARKED = 2  # a header, a `dt`, or words with a colon


@dataclass(frozen=True)
class Field:
    """A slot of the template: at most one part of each record."""

    parts: list[Part]
    caption: str = ""
    headed: bool = False  # it lies in a table cell that has a header
    bond: Bond = Bond.NONE


def fields_of(slots: Sequence[list[Part]], above: Field) -> list[Field]:
    worded = [slot for slot in slots if any(part.texts for part in slot)]
    following = {id(slot): after for slot, after in pairwise(worded)}
    small = above.headed or len(above.parts[0].texts) <= _MAX_INHERITING_TEXTS or len(worded) == 1
    fields: list[Field] = []
    captions: Sequence[Part] = ()
    for slot in slots:
        header = _header(slot)
        marked = header or next((part.caption for part in slot if part.caption), "") or _lead(slot)
        if not marked and not captions and slot[0].column < 0 and is_constant(slot):
            last = fields[-1] if fields else None
            if last and (not last.bond or id(slot) not in following) and _is_unit_of(slot, last.parts, len(worded)):
                caption = last.caption if last.bond else _words(slot)
                fields[-1] = Field(_with_unit(last.parts, slot), caption, above.headed, last.bond or Bond.GUESSED)
                continue
            if _is_caption_of(slot, following.get(id(slot)), len(worded)):
                captions = slot
                continue
            if above.headed and _words(slot) == above.caption:  # repeated for narrow screens
                continue
        if marked:
            fields.append(Field(slot, marked, above.headed or bool(header), Bond.MARKED))
        elif captions and any(part.texts for part in slot):
            fields += _by_caption(slot, captions, above.headed)
            captions = ()
        else:
            bond = above.bond if len(worded) == 1 else Bond.NONE
            fields.append(Field(slot, above.caption if small else "", above.headed, bond))
    return fields


def _header(slot: Sequence[Part]) -> str:
    """The header over a slot, unless the tables that it runs through disagree."""
    headers = {part.header for part in slot if part.header} if slot[0].column >= 0 else set()
    return headers.pop() if len(headers) == 1 else ""


def _lead(slot: Sequence[Part]) -> str:
    """The caption inside these parts, if that is all they hold besides one value."""
    simple = all(part.lead == slot[0].lead and (part.whole or len(part.texts) == 1) for part in slot)
    return slot[0].lead if simple else ""


def _words(slot: Sequence[Part]) -> str:
    return usual(part.short_text for part in slot[:30] if part.texts).strip(_MARKS)


def _by_caption(values: list[Part], captions: Sequence[Part], headed: bool) -> list[Field]:
    """A record whose caption says something else must not have its value filed under the usual one."""
    words = _words(captions)
    said = {part.record: part.short_text.strip(_MARKS) for part in captions}
    groups: dict[str, list[Part]] = {}
    for part in values:
        own = said.get(part.record, words)
        groups.setdefault(words if _are_alike(own, words) else own, []).append(part)
    return [Field(parts, caption, headed, Bond.GUESSED) for caption, parts in groups.items()]


def _is_unit_of(slot: Sequence[Part], before: Sequence[Part], siblings: int) -> bool:
    """Constant words after a number: loose ones, or a label that shares a small box with it."""
    first = slot[0]
    if first.size != 1 or not could_be_caption(first.text) or first.text.count(" ") > 2:
        return False
    if not first.is_text and (siblings > 3 or first.tag in ("td", "button") or kind_of(before[0].short_text) == "year"):
        return False
    if not before[0].size or _link_depth(first) != _link_depth(before[0]):
        return False
    numbers = sum(part.look in ("number", "percent") for part in before)
    return numbers > _MOST * len(before) and _MOST * len(before) < len(slot) <= len(before)


def _link_depth(part: Part) -> int:
    """Tells a link of its own from one around the whole card."""
    link = part.leaves[0].link
    return link.depth if link else -1


def _with_unit(numbers: Sequence[Part], units: Sequence[Part]) -> list[Part]:
    """Loose words and signs on the number's own line belong to the value; a label of its own only names it."""
    after = {
        part.record: part
        for part in units
        if part.gap <= Gap.SPACE and (part.is_text or len(part.short_text) <= _MAX_UNIT_CHARACTERS)
    }
    return [Part.run([part, after[part.record]], whole=True) if part.record in after else part for part in numbers]


def _is_caption_of(slot: Sequence[Part], values: Sequence[Part] | None, siblings: int) -> bool:
    """Constant words that introduce the values after them, and are no value themselves."""
    first = next(part for part in slot if part.texts)
    if values is None or not _is_uncaptioned(values) or not _reads_as_caption(first):
        return False
    if len({part.record for part in slot} & {part.record for part in values}) < _MOST * max(len(slot), len(values)):
        return False
    if not first.record.whole_page:
        # A list may well call most of its records "Board meeting".
        words = _words(slot)
        if not all(_are_alike(part.short_text.strip(_MARKS), words) for part in slot):
            return False
        if first.tag in HEADINGS and first.texts.start == 0:
            return False
    if first.text.islower() and len(first.text) <= _MAX_UNIT_CHARACTERS:  # "by", "in"
        return True
    if first.is_text and values[0].is_text and is_constant(values):
        return False
    dressed = first.tag in _CAPTION_TAGS or any(map(_CAPTION_CLASS.search, first.classes))
    if first.tag in HEADINGS or first.tag == "label" or (dressed and values[0].gap <= Gap.SPACE):
        return True
    return siblings == 2 and (dressed or not first.classes or first.tag == "td")


def _is_uncaptioned(values: Sequence[Part]) -> bool:
    return not any(part.caption or part.lead or as_caption(part.first_text) for part in values[:3])


def _reads_as_caption(part: Part) -> bool:
    if len(part.texts) > 2 or split_caption(part.text)[0] or not could_be_caption(part.text.lstrip(_MARKS)):
        return False
    around = part.around(part.text_leaves(1)[0])
    return not any(node.tag in ("a", "button") and node.depth >= part.node.depth for node in around)


def _are_alike(one: str, other: str) -> bool:
    """Whether two captions introduce the same thing, as "Article by" and "Review by" do."""
    return one[:5] == other[:5] or one.split()[-1:] == other.split()[-1:]
