"""The merged record template (the wildcard tree of Shen 2005, 6.2), grown from the top down.

Like parts of all records are looked at together. They are either one value, which makes a field, or their children
are aligned and each slot is looked at in turn.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from segmenter.cues.values import PRICE, has_word
from segmenter.page import TEXT, Gap
from segmenter.templates.columns.alignment import align
from segmenter.templates.columns.captions import Field, fields_of
from segmenter.templates.columns.parts import HEADINGS, Part, Record
from segmenter.templates.columns.repeats import join_repeats
from segmenter.templates.columns.units import units_of
from segmenter.templates.columns.wording import EMPHASIS, Wording

_PROSE_TAGS = frozenset({TEXT, *HEADINGS, *EMPHASIS, *"p ul ol blockquote pre a img figure code table div".split()})
_MOST = 0.8
_PROSE_CHARACTERS = 80
_MAX_FIELDS = 1000  # past this, what is left is not split further
_SAMPLE = 20
_EXTRA_TEXTS = 3  # a box with more texts than this, which few records have, would scatter into empty columns


def find_fields(records: Sequence[Record], settled: Callable[[Field], bool]) -> list[Field]:
    """The fields of these records, in the order shown. A field that is `settled` is not looked into."""
    wording = Wording(records)
    fields: list[Field] = []
    pending = [Field([record.root() for record in records if record.leaves])]
    while pending:
        field = pending.pop()
        if 0 in [part.size for part in field.parts]:
            field = replace(field, parts=[part for part in field.parts if part.size])
        if not field.parts:
            continue
        if _is_one_value(field.parts, wording) or settled(field):
            fields.append(field)
            continue
        rows = units_of(field.parts, wording)
        at_bottom = all(row == [part] for row, part in zip(rows, field.parts, strict=True))
        if at_bottom or _is_running_text(field.parts, rows, wording):
            fields.append(field)
            continue
        slots = join_repeats(align(rows, wording), headed=field.headed, whole_pages=wording.whole_pages)
        if len(fields) + len(pending) + len(slots) > _MAX_FIELDS:
            fields.append(field)
        else:
            pending += reversed(fields_of(slots, field))
    return fields


def _is_one_value(parts: Sequence[Part], wording: Wording) -> bool:
    several = [part for part in parts if len(part.texts) > 1]
    if not several and all(part.size <= 2 and part.node not in part.record.rows for part in parts):
        return True
    if 2 * sum(part.whole for part in parts) > len(parts):
        return True
    return bool(several) and all(_is_indivisible(part, wording) for part in several)


def _is_indivisible(part: Part, wording: Wording) -> bool:
    if part.whole or part.tag in ("time", "pre") or _is_phrase(part, wording):
        return True
    return len(part.texts) <= 4 and len(part.text) < 30 and bool(PRICE.fullmatch(part.text))


def _is_phrase(part: Part, wording: Wording) -> bool:
    """The loose words of a link or a heading, with whatever is marked among them."""
    if part.members is not None or (part.tag != "a" and part.tag not in HEADINGS):
        return False
    children = part.node.children
    if not all(node.tag in EMPHASIS or node.tag == TEXT or node.stop == node.start for node in children):
        return False
    if any(leaf.gap > Gap.SPACE for leaf in part.leaves[1:]) if part.tag == "a" else any(n.classes for n in children):
        return False
    loose = [leaf.text for leaf in part.text_leaves() if leaf.node.parent is part.node]
    return any(has_word(text) and (len(text) > 3 or not wording.is_template(text)) for text in loose)


def _is_running_text(parts: Sequence[Part], rows: Sequence[Sequence[Part]], wording: Wording) -> bool:
    """Paragraphs, lists and subheadings in no fixed order, which an author wrote and no template."""
    if parts[0].members or max(map(len, rows)) < 2:
        return False
    if len({tuple([unit.tag for unit in row]) for row in rows}) < min(3, len(rows)):
        return False
    worded = [units for row in rows[:_SAMPLE] if (units := [unit for unit in row if unit.texts])]
    units = [unit for row in worded for unit in row]
    paragraphs = sum(unit.tag in ("p", TEXT) and len(unit.text) > _PROSE_CHARACTERS for unit in units)
    if len(units) <= len(worded) or 4 * paragraphs < len(units):
        return False
    captioned = sum(bool(unit.caption or unit.lead) or _opens_with_label(unit, wording) for unit in units)
    boxes = sum(unit.tag not in _PROSE_TAGS or bool(unit.tag == "div" and unit.classes) for unit in units)
    titled = sum(row[0].tag == "h1" or all(leaf.link for leaf in row[0].text_leaves(3)) for row in worded)
    if 5 * max(captioned, boxes) > len(units) or 2 * titled > len(worded):
        return False
    # A date or a price at the same end of every text is the template's doing.
    ends = Counter((end, row[end].key, row[end].look) for row in worded for end in (0, -1))
    return all(count <= _MOST * len(worded) or end[2] in ("prose", "words") for end, count in ends.items())


def _opens_with_label(unit: Part, wording: Wording) -> bool:
    return unit.tag != "a" and len(unit.first_text) < 30 and wording.is_template(unit.first_text)


def is_extra(field: Field, records: int) -> bool:
    """A large box that only the odd record has, such as the site links under a first hit."""
    return is_rare(len(field.parts), records) and all(
        len(part.texts) > _EXTRA_TEXTS and part.texts.start > 0 and not _holds_title(part) for part in field.parts
    )


def _holds_title(part: Part) -> bool:
    record = part.record
    before = record.texts[: part.texts.start]
    return (
        record.url is not None
        and all(record.page.link_url(leaf.link) != record.url for leaf in before)
        and any(record.page.link_url(leaf.link) == record.url for leaf in part.text_leaves())
    )


def is_rare(filled: int, records: int) -> bool:
    return records >= 5 and filled <= max(1, records / 8)
