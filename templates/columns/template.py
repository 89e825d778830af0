"""The merged record template (the wildcard tree of Shen 2005, 6.2), grown from the top down.

Like parts of all records are looked at together. They are either one value, which makes a field, or their children
are aligned and each slot is looked at in turn.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from segmenter.page import Gap
from segmenter.templates.columns.alignment import align
from segmenter.templates.columns.kinds import PRICE, has_word, look_of
from segmenter.templates.columns.parts import Part, Record
from segmenter.templates.columns.units import Wording, units_of

_CAPTION_TAGS = frozenset("#text b strong label dt th h2 h3 h4 h5 h6 em i font small".split())
_CAPTION_CLASS = re.compile(r"label|caption|key|title|head|name|term", re.IGNORECASE)
_MAX_CAPTION_CHARACTERS = 40
_MOST = 0.8


@dataclass(frozen=True)
class Field:
    """A slot of the template: at most one part of each record."""

    parts: list[Part]
    caption: str = ""  # the nearest header or caption that it stands under
    headed: bool = False  # it lies in a table cell that has a header


def find_fields(records: Sequence[Record], wording: Wording) -> list[Field]:
    """The fields of these records, in the order shown."""
    fields: list[Field] = []
    pending = [Field([record.root() for record in records if record.leaves])]
    while pending:
        field = pending.pop()
        parts = [part for part in field.parts if part.size]
        if not parts:
            continue
        if _is_one_value(parts):
            fields.append(replace(field, parts=parts))
            continue
        slots = _join_repeats(align(units_of(parts, wording), wording), field.headed)
        if len(slots) == 1 and all(slot is part for slot, part in zip(slots[0], parts, strict=False)):
            fields.append(replace(field, parts=parts))
        else:
            pending += reversed(_captioned(slots, field))
    return fields


def _is_one_value(parts: Sequence[Part]) -> bool:
    if all(len(part.texts) <= 1 and part.size <= 2 and part.node not in part.record.rows for part in parts):
        return True
    several = [part for part in parts if len(part.texts) > 1]
    if several and all(_is_indivisible(part) for part in several):
        return True
    return 2 * sum(part.whole for part in parts) > len(parts) or all(part.whole for part in several or parts)


def _is_indivisible(part: Part) -> bool:
    return part.whole or part.tag in ("time", "pre") or bool(PRICE.fullmatch(part.short_text))


def _join_repeats(slots: list[list[Part]], headed: bool) -> list[list[Part]]:
    """Make one slot of a run of like slots that records fill to different lengths: tags, authors, paragraphs."""
    joined: list[list[Part]] = []
    at = 0
    while at < len(slots):
        run, end = [slots[at]], at + 1
        for following in range(at + 1, len(slots)):
            if _is_separator(slots[following]):
                continue
            if not _continues(run, slots[following], headed):
                break
            run.append(slots[following])
            end = following + 1
        if len(run) > 1 and (headed or len({len(slot) for slot in run}) > 1 or _is_listed(slots[at:end])):
            members: dict[Record, list[Part]] = {}
            for slot in run:
                for part in slot:
                    members.setdefault(part.record, []).append(part)
            joined.append([Part.run(parts, whole=True) for parts in members.values()])
            at = end
        else:
            joined.append(slots[at])
            at += 1
    return joined


def _is_separator(slot: Sequence[Part]) -> bool:
    return all(part.is_text and (not has_word(part.text) or part.text == "and") for part in slot)


def _is_listed(slots: Sequence[Sequence[Part]]) -> bool:
    return slots[1][0].text == "," and slots[0][0].tag == "a"


def _continues(run: Sequence[Sequence[Part]], slot: Sequence[Part], headed: bool) -> bool:
    first = run[0]
    if first[0].tag in ("td", "th") or any(part.caption for part in slot) or _usual_key(first) != _usual_key(slot):
        return False
    if headed and all(len(part.texts) == 1 for part in (*first, *slot)):
        return True
    if _is_constant(first) or (_is_constant(slot) and len(slot) == len(first)):
        return False
    return _resemblance(_habits(first), _habits(slot)) >= 0.5


def _usual_key(slot: Sequence[Part]) -> object:
    return Counter(part.key for part in slot[:20]).most_common(1)[0][0]


def _habits(slot: Sequence[Part]) -> Counter[object]:
    """How a slot's values look, what is around their first text, and which words follow a number."""
    habits: Counter[object] = Counter()
    for part in slot[:40]:
        look = look_of(part.short_text)
        leaf = next(iter(part.text_leaves(1)), None)
        inner = leaf.node.parent if leaf and not part.is_text else None
        dress = (inner.tag, inner.attrs.get("class")) if inner else None
        lead = leaf.text[:4] if leaf and (len(part.texts) > 1 or ":" in leaf.text[:30]) and look != "prose" else ""
        habits[look, dress, lead, part.short_text.rpartition(" ")[2][:3] if look == "counted" else ""] += 1
    return habits


def _resemblance(one: Counter[object], other: Counter[object]) -> float:
    return sum(min(count / one.total(), other[habit] / other.total()) for habit, count in one.items())


def _is_constant(slot: Sequence[Part]) -> bool:
    """Whether nearly all records say the same few words here, but for a plural's ending."""
    texts = Counter(part.short_text.casefold().rstrip("s") for part in slot if part.texts)
    if texts.total() < 2:
        return False
    text, count = texts.most_common(1)[0]
    return count > _MOST * texts.total() and has_word(text) and len(text) <= _MAX_CAPTION_CHARACTERS


def _captioned(slots: list[list[Part]], above: Field) -> list[Field]:
    """The slots as fields. Constant words that only name a neighbour become its caption, or its unit."""
    slots = [slot for slot in slots if len(slots) == 1 or not _is_separator(slot)]
    worded = [slot for slot in slots if any(part.texts for part in slot)]
    following = {id(slot): after for slot, after in zip(worded, worded[1:], strict=False)}
    fields: list[Field] = []
    caption = ""
    for slot in slots:
        header = next((part.header for part in slot if part.header), "")
        own = header or next((part.caption for part in slot if part.caption), "")
        if not own and not caption and slot[0].column < 0 and _is_constant(slot):
            words = Counter(part.short_text for part in slot if part.texts).most_common(1)[0][0]
            if fields and not fields[-1].caption and _is_unit_of(slot, fields[-1].parts):
                fields[-1] = replace(fields[-1], parts=_with_unit(fields[-1].parts, slot), caption=words)
                continue
            if _is_caption_of(slot, following.get(id(slot)), len(worded)):
                caption = words
                continue
        fields.append(Field(slot, own or caption or above.caption, above.headed or bool(header)))
        if any(part.texts for part in slot):
            caption = ""
    return fields


def _is_unit_of(slot: Sequence[Part], before: Sequence[Part]) -> bool:
    numbers = sum(look_of(part.short_text) == "number" for part in before)
    return numbers > _MOST * len(before) and len(slot) <= len(before) and not any(map(str.isdigit, slot[0].text[:1]))


def _with_unit(numbers: Sequence[Part], units: Sequence[Part]) -> list[Part]:
    """A unit on the number's own line belongs to the value."""
    after = {part.record: part for part in units if part.gap <= Gap.SPACE}
    return [Part.run([part, after[part.record]], whole=True) if part.record in after else part for part in numbers]


def _is_caption_of(slot: Sequence[Part], values: Sequence[Part] | None, siblings: int) -> bool:
    first = next(part for part in slot if part.texts)
    if values is None or len(first.texts) > 2 or first.text_leaves(1)[0].link or any(map(str.isdigit, first.text)):
        return False
    if len({part.record for part in slot} & {part.record for part in values}) < _MOST * max(len(slot), len(values)):
        return False
    dressed = first.tag in _CAPTION_TAGS or any(map(_CAPTION_CLASS.search, first.classes))
    return (dressed and values[0].gap <= Gap.SPACE) or (siblings == 2 and (dressed or not first.classes))
