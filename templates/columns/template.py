"""The merged record template (the wildcard tree of Shen 2005, 6.2), grown from the top down.

Like parts of all records are looked at together. They are either one value, which makes a field, or their children
are aligned and each slot is looked at in turn.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from segmenter.page import TEXT, Gap
from segmenter.templates.columns.alignment import align
from segmenter.templates.columns.kinds import PRICE, could_be_caption, has_word, split_caption
from segmenter.templates.columns.parts import HEADINGS, Part, Record
from segmenter.templates.columns.repeats import is_constant, is_separator, join_repeats
from segmenter.templates.columns.units import units_of
from segmenter.templates.columns.wording import EMPHASIS, Wording

_CAPTION_TAGS = frozenset({TEXT, *HEADINGS, *"b strong label dt th em i font small".split()})
_CAPTION_CLASS = re.compile(r"label|caption|key|title|head|name|term", re.IGNORECASE)
_PROSE_TAGS = frozenset({TEXT, *HEADINGS, *EMPHASIS, *"p ul ol blockquote pre a img figure code table div".split()})
_MOST = 0.8
_PROSE_CHARACTERS = 80
_MAX_UNIT_CHARACTERS = 3


@dataclass(frozen=True)
class Field:
    """A slot of the template: at most one part of each record."""

    parts: list[Part]
    caption: str = ""  # the nearest header or caption that it stands under
    headed: bool = False  # it lies in a table cell that has a header
    direct: bool = False  # the caption is this field's own, and not that of a part around it


def find_fields(records: Sequence[Record], settled: Callable[[Field], bool] = lambda field: False) -> list[Field]:
    """The fields of these records, in the order shown. A field that is `settled` is not looked into."""
    wording = Wording(records)
    fields: list[Field] = []
    pending = [Field([record.root() for record in records if record.leaves])]
    while pending:
        field = pending.pop()
        field = replace(field, parts=[part for part in field.parts if part.size])
        if not field.parts:
            continue
        if _is_one_value(field.parts) or settled(field):
            fields.append(field)
            continue
        rows = units_of(field.parts, wording)
        if _is_running_text(field.parts, rows) or all(
            row == [part] for row, part in zip(rows, field.parts, strict=True)
        ):
            fields.append(field)
        else:
            pending += reversed(_captioned(join_repeats(align(rows, wording), field.headed), field))
    return fields


def _is_one_value(parts: Sequence[Part]) -> bool:
    if all(len(part.texts) <= 1 and part.size <= 2 and part.node not in part.record.rows for part in parts):
        return True
    several = [part for part in parts if len(part.texts) > 1]
    if 2 * sum(part.whole for part in parts) > len(parts):
        return True
    return bool(several) and all(map(_is_indivisible, several))


def _is_indivisible(part: Part) -> bool:
    if part.whole or part.tag in ("time", "pre"):
        return True
    if part.members is None and (part.tag == "a" or part.tag in HEADINGS):
        # The loose words of a link or a heading, with what is marked among them, read as one phrase.
        children = part.node.children
        plain = part.tag == "a" or not any(node.classes for node in children)
        if plain and all(node.tag in EMPHASIS or node.tag == TEXT or node.stop == node.start for node in children):
            loose = [node.text for node in children if node.tag == TEXT]
            if any(map(has_word, loose)) and (
                part.tag != "a" or all(leaf.gap <= Gap.SPACE for leaf in part.leaves[1:])
            ):
                return True
    return len(part.texts) <= 4 and bool(PRICE.fullmatch(part.text))


def _is_running_text(parts: Sequence[Part], rows: Sequence[Sequence[Part]]) -> bool:
    """Paragraphs, lists and subheadings in no fixed order, which an author wrote and no template."""
    if len({tuple(unit.tag for unit in row) for row in rows}) < min(3, len(rows)) or parts[0].members:
        return False
    units = [unit for row in rows[:20] for unit in row if unit.texts]
    if len(units) <= len(rows[:20]) or 5 * sum(
        bool(unit.caption or split_caption(unit.first_text)[0]) for unit in units
    ) > len(units):
        return False
    if 5 * sum(unit.tag not in _PROSE_TAGS or bool(unit.tag == "div" and unit.classes) for unit in units) > len(units):
        return False
    worded = [row for row in ([unit for unit in row if unit.texts] for row in rows[:20]) if row]
    if 2 * sum(row[0].tag in ("h1", "a") or _is_linked(row[0]) for row in worded) > len(worded):
        return False
    paragraphs = [unit for unit in units if unit.tag in ("p", TEXT) and len(unit.text) > _PROSE_CHARACTERS]
    if 4 * len(paragraphs) < len(units):
        return False
    ends = Counter((row[0].key, row[0].look) for row in worded), Counter((row[-1].key, row[-1].look) for row in worded)
    return len(rows) == 1 or not any(
        count > _MOST * len(worded) and look not in ("prose", "words")
        for end in ends
        for (_, look), count in end.items()
    )


def _is_linked(part: Part) -> bool:
    return all(leaf.link for leaf in part.text_leaves(3))


def _captioned(slots: list[list[Part]], above: Field) -> list[Field]:
    """The slots as fields. Constant words that only name a neighbour become its caption, or its unit."""
    slots = [slot for slot in slots if len(slots) == 1 or not is_separator(slot)]
    worded = [slot for slot in slots if any(part.texts for part in slot)]
    following = {id(slot): after for slot, after in pairwise(worded)}
    fields: list[Field] = []
    caption = ""
    for slot in slots:
        header = next((part.header for part in slot if part.header), "")
        own = header or next((part.caption for part in slot if part.caption), "")
        if not own and not caption and slot[0].column < 0 and is_constant(slot):
            words = Counter(part.short_text for part in slot if part.texts).most_common(1)[0][0]
            if fields and not fields[-1].direct and _is_unit_of(slot, fields[-1].parts):
                fields[-1] = Field(_with_unit(fields[-1].parts, slot), words, above.headed, direct=True)
                continue
            if _is_caption_of(slot, following.get(id(slot)), len(worded)):
                caption = words
                continue
        direct = bool(own or caption) or (above.direct and len(worded) == 1)
        fields.append(Field(slot, own or caption or above.caption, above.headed or bool(header), direct))
        if any(part.texts for part in slot):
            caption = ""
    return fields


def _is_unit_of(slot: Sequence[Part], before: Sequence[Part]) -> bool:
    numbers = sum(part.look == "number" for part in before)
    bare = slot[0].size == 1 and not slot[0].text[:1].isdigit() and slot[0].text.count(" ") < 3
    return bare and numbers > _MOST * len(before) and _MOST * len(before) < len(slot) <= len(before)


def _with_unit(numbers: Sequence[Part], units: Sequence[Part]) -> list[Part]:
    """Loose words and signs on the number's own line belong to the value; a label of its own only names it."""
    after = {
        part.record: part
        for part in units
        if part.gap <= Gap.SPACE and (part.is_text or len(part.short_text) <= _MAX_UNIT_CHARACTERS)
    }
    return [Part.run([part, after[part.record]], whole=True) if part.record in after else part for part in numbers]


def _is_caption_of(slot: Sequence[Part], values: Sequence[Part] | None, siblings: int) -> bool:
    first = next(part for part in slot if part.texts)
    if values is None or len(first.texts) > 2 or any(part.caption for part in values[:3]):
        return False
    link = first.text_leaves(1)[0].link
    if (link and link.depth >= first.node.depth) or split_caption(first.text)[0]:
        return False
    if not could_be_caption(first.text.lstrip("(|,-–·• ")):
        return False
    if len({part.record for part in slot} & {part.record for part in values}) < _MOST * max(len(slot), len(values)):
        return False
    dressed = first.tag in _CAPTION_TAGS or any(map(_CAPTION_CLASS.search, first.classes))
    if first.tag in HEADINGS or first.tag == "label" or (dressed and values[0].gap <= Gap.SPACE):
        return True
    return siblings == 2 and (dressed or not first.classes or first.tag == "td")
