"""Columns that a reader would merge or delete: halves of one column, and copies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from segmenter.cues.values import value_kind
from segmenter.templates.columns.captions import Field
from segmenter.templates.columns.column import Column
from segmenter.templates.columns.parts import Part

_SHORTENED_CHARACTERS = 70  # a shorter text that starts another is a title, and no copy of it
_REACH = 40  # fields; halves further apart than this are left alone, which keeps time linear


def merge_halves(fields: Sequence[Field], records: int) -> list[Field]:
    """Join fields that never meet in a record and are one thing in two dresses, or at two places."""
    merged: list[Field] = []
    owners: list[set[object]] = []
    habits: list[tuple[str, frozenset[str]]] = []
    for field in fields:
        own: set[object] = {part.record for part in field.parts}
        habit = _habit(field.parts) if len(own) < records else ("", frozenset[str]())
        best = (0.0, -1)
        for at in range(len(merged) - 1, max(-1, len(merged) - _REACH), -1) if habit[0] else ():
            if own.isdisjoint(owners[at]):
                between = any(not own.isdisjoint(one) and not owners[at].isdisjoint(one) for one in owners[at + 1 :])
                best = max(best, (_sameness(merged[at], field, habits[at], habit, between), at))
        if best[0] > 0:
            at = best[1]
            other = merged[at]
            larger = other if len(other.parts) >= len(field.parts) else field
            parts = other.parts + field.parts if larger is other else field.parts + other.parts
            merged[at] = Field(parts, larger.caption or other.caption or field.caption, larger.headed, larger.bond)
            owners[at] |= own
            habits[at] = habits[at] if larger is other else habit
        else:
            merged.append(field)
            owners.append(own)
            habits.append(habit)
    return merged


def _habit(parts: Sequence[Part]) -> tuple[str, frozenset[str]]:
    """The usual look of a field's values, and the tags and classes just around them."""
    looks = Counter(value_kind(part.short_text) or ("prose" if part.texts else "bare") for part in parts[:20])
    first = parts[0]
    leaf = (first.text_leaves(1) or first.leaves)[0]
    dress = frozenset(name for node in first.around(leaf, 3) for name in (node.tag, *(f".{c}" for c in node.classes)))
    return looks.most_common(1)[0][0], dress


def _sameness(
    one: Field, other: Field, first: tuple[str, frozenset[str]], second: tuple[str, frozenset[str]], between: bool
) -> float:
    looks = {first[0], second[0]}
    if len(looks) > 1 and not looks.isdisjoint({"bare", "mark"}):
        return 0.0
    priced = looks == {"price"} and not (one.caption and other.caption)
    if one.caption != other.caption and (one.headed or other.headed or one.bond or other.bond) and not priced:
        return 0.0
    if bool(first[1] & {"del", "s", "strike"}) != bool(second[1] & {"del", "s", "strike"}):
        return 0.0
    shared = len(first[1] & second[1]) / len(first[1] | second[1]) if first[1] or second[1] else 1.0
    classed = any(name[0] == "." for name in first[1] & second[1])
    if (
        one.caption
        and one.caption == other.caption
        and ((one.bond and other.bond) or (len(looks) == 1 and not between))
    ):
        return 2.0 + shared
    if len(looks) > 1 and not looks <= {"words", "prose", "counted"}:
        return shared if shared >= 0.6 and (classed or shared == 1) and not between else 0.0
    if between:
        return shared if shared == 1 and classed else 0.0
    typed = looks <= {"price", "date", "time", "url"}
    return 0.5 + shared if typed or shared >= 0.5 else 0.0


def without_copies(columns: Sequence[Column]) -> list[Column]:
    """Pages often show a value twice, for wide and narrow screens. Keep the first, or the fuller."""
    kept: list[Column] = []
    for column in columns:
        copied = next((other for other in kept if _repeats(column, other) or _repeats(other, column)), None)
        if copied is None:
            kept.append(column)
        elif _size(column) > _size(copied):
            kept[kept.index(copied)] = column
    return kept


def _size(column: Column) -> int:
    return sum(map(len, column.values()))


def _repeats(column: Column, other: Column) -> bool:
    """Whether every value of a column stands in the other too, whole or as the start of a longer text."""
    if len(column.cells) > len(other.cells) or (column.own_caption and column.caption not in ("", other.caption)):
        return False
    for record, cell in column.cells.items():
        there = other.cells[record].value if record in other.cells else ""
        cut = len(cell.value) > _SHORTENED_CHARACTERS and cell.source == "text" == other.source
        if there != cell.value and not (cut and there.startswith(cell.value[:-10])):
            return False
    # Two counts may agree by chance.
    values = set(column.values(20))
    return len(values) > 2 or any(len(value) > 4 for value in values)
