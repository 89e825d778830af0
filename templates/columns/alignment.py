"""Sequences of units aligned against a growing profile, so that a missing value leaves a gap and shifts nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from segmenter.cues.values import unit_of
from segmenter.page import TEXT, Gap
from segmenter.templates.columns.parts import Part
from segmenter.templates.columns.wording import Wording

_INNER_LEAVES = 10  # enough to tell one kind of box from another
_COMPARED = 4  # a slot is judged by its most common traits
_MAX_SLOTS = 120  # the cost of one row grows with its length times the profile's
_NEVER = -100.0


class Traits(NamedTuple):
    """All that alignment knows of a unit."""

    tag: str
    classes: tuple[str, ...]
    caption: str
    column: int
    opening: str  # its first text, if that is the template's
    look: str
    starts_line: bool
    inner: frozenset[tuple[str, str]]  # the tags and classes around its leaves


def _traits(unit: Part, wording: Wording) -> Traits:
    inner = set()
    for leaf in unit.record.leaves[unit.start : min(unit.stop, unit.start + _INNER_LEAVES)]:
        node = leaf.node.parent if leaf.text else leaf.node
        for _ in range(3):
            if node is None or node.depth <= unit.node.depth:
                break
            inner.add((node.tag, node.attrs.get("class", "").partition(" ")[0]))
            node = node.parent
    caption = unit.header or unit.caption or unit.lead
    opening, starts_line = _opening(unit, wording), unit.gap > Gap.SPACE
    return Traits(unit.tag, unit.classes, caption, unit.column, opening, unit.look, starts_line, frozenset(inner))


def _opening(unit: Part, wording: Wording) -> str:
    """What a unit's number counts, or its first text if that may be the template's."""
    first = unit.first_text
    if len(unit.texts) == 1:
        return unit_of(first)[:4] or (first if wording.is_template(first) else "")
    return first if wording.counts[first] > 1 else ""


def align(rows: Sequence[Sequence[Part]], wording: Wording) -> list[list[Part]]:
    """The slots of these rows of units, in order. Each has at most one unit of each row."""
    if _is_uniform(rows, wording):
        return [list(slot) for slot in zip(*rows, strict=True)]
    kinds: defaultdict[tuple[Traits, ...], list[Sequence[Part]]] = defaultdict(list)
    for row in rows:
        kinds[tuple([_traits(unit, wording) for unit in row])].append(row)
    lengths = Counter(map(len, rows))
    profile: list[_Slot] = []
    for traits in sorted(kinds, key=lambda one: (-len(one) * lengths[len(one)] ** 0.5, -len(kinds[one]))):
        if max(len(profile), len(traits)) > _MAX_SLOTS:
            return _by_count(rows)
        profile = _add(profile, traits, kinds[traits])
    return [slot.units for slot in profile]


def _by_count(rows: Sequence[Sequence[Part]]) -> list[list[Part]]:
    """In linear time, for very long or very unlike rows: the second `p` of one row goes with the second of another."""
    slots: defaultdict[object, list[Part]] = defaultdict(list)
    for row in rows:
        seen: Counter[object] = Counter()
        for unit in row:
            kind = unit.header or unit.caption or unit.lead or (unit.key, unit.column)
            seen[kind] += 1
            slots[kind, seen[kind]].append(unit)
    return list(slots.values())


def _is_uniform(rows: Sequence[Sequence[Part]], wording: Wording) -> bool:
    """Whether all rows have the same elements under the same captions, as most do."""

    def outline(unit: Part, alone: bool) -> object:
        if unit.column >= 0 or alone:
            return unit.tag, unit.caption, unit.header, unit.column
        several = len(unit.texts) > 1
        opening = unit.first_text if several and wording.is_template(unit.first_text) else ""
        # A table row's class tells its state, and its place tells what it is.
        kind = len(unit.node.children) if unit.tag == "tr" else unit.key
        return kind, unit.caption, unit.lead, opening if several else unit_of(unit.first_text)[:4]

    length = len(rows[0])
    if any(len(row) != length for row in rows):
        return False
    first = [outline(unit, length == 1) for unit in rows[0]]
    return all([outline(unit, length == 1) for unit in row] == first for row in rows[1:])


class _Slot:
    def __init__(self) -> None:
        self.units: list[Part] = []
        self._traits: Counter[Traits] = Counter()
        self._usual: list[tuple[Traits, float]] = []

    def add(self, traits: Traits, units: list[Part]) -> None:
        self.units += units
        if traits in self._traits or len(self._traits) < 8 * _COMPARED:
            self._traits[traits] += len(units)
        usual = sorted(self._traits.items(), key=itemgetter(1), reverse=True)[:_COMPARED]
        total = sum([count for _, count in usual])
        self._usual = [(one, count / total) for one, count in usual]

    def fit(self, traits: Traits) -> float:
        # Between equal fits, the fuller slot wins.
        return sum([share * _likeness(one, traits) for one, share in self._usual]) - 0.1 / (1 + len(self.units))


def _add(profile: list[_Slot], traits: Sequence[Traits], rows: Sequence[Sequence[Part]]) -> list[_Slot]:
    """The profile with these equal rows merged in at their best alignment (Needleman-Wunsch, with free gaps)."""
    fits = [[slot.fit(one) for one in traits] for slot in profile]
    best = [[0.0] * (len(traits) + 1) for _ in range(len(profile) + 1)]
    for at in reversed(range(len(profile))):
        here, below = best[at], best[at + 1]
        for unit in reversed(range(len(traits))):
            here[unit] = max(below[unit], here[unit + 1], below[unit + 1] + fits[at][unit])
    merged: list[_Slot] = []
    at = 0
    for unit, one in enumerate(traits):
        slot = None
        while slot is None and at < len(profile):
            if fits[at][unit] > 0 and best[at][unit] <= best[at + 1][unit + 1] + fits[at][unit]:
                slot = profile[at]
            elif best[at][unit] <= best[at + 1][unit]:
                merged.append(profile[at])
            else:
                break
            at += 1
        merged.append(slot or _Slot())
        merged[-1].add(one, [row[unit] for row in rows])
    return merged + profile[at:]


@lru_cache(maxsize=16384)
def _likeness(one: Traits, other: Traits) -> float:
    """Above zero if two units may be the same field."""
    if one.column >= 0 and other.column >= 0:
        return _cell_likeness(one, other)
    if one.caption and other.caption:
        return 8.0 if one.caption == other.caption else _NEVER
    if (one.caption or other.caption) and not _may_lack_caption(one, other):
        return _NEVER
    score = _markup_likeness(one, other) + _look_likeness(one, other) - 1.5 * bool(one.caption or other.caption)
    if one.opening or other.opening:
        score += 2.0 if one.opening == other.opening else -0.3
    return score + (0.3 if one.starts_line == other.starts_line else -0.3)


def _cell_likeness(one: Traits, other: Traits) -> float:
    if one.caption == other.caption and (one.caption or one.column == other.column):
        return 10.0
    # The tables of one list often have their group's name as the first header.
    open_ended = one.column <= 1 or not (one.caption and other.caption)
    return 1.0 if one.column == other.column and open_ended else _NEVER


def _may_lack_caption(one: Traits, other: Traits) -> bool:
    """A value is filed under a caption that it lacks only if its class or its kind vouches for it."""
    classed = bool(one.classes) and one.classes == other.classes
    return classed or len(one.inner & other.inner) > 2 or one.look == other.look == "price"


def _markup_likeness(one: Traits, other: Traits) -> float:
    # A name may be a link in one record and plain text in the next.
    score = 1.0 if one.tag == other.tag else -0.5 if {one.tag, other.tag} == {TEXT, "a"} else -1.5
    if shared := _overlap(frozenset(one.classes), frozenset(other.classes)):
        score += 3 * shared
    elif one.classes or other.classes:
        score -= 2.5 if one.classes and other.classes and one.tag != "td" else 1.0
    if one.inner and other.inner:
        score += 2.5 * _overlap(one.inner, other.inner) - 0.5
    return score


def _look_likeness(one: Traits, other: Traits) -> float:
    if not (one.look and other.look):
        return 0.0 if one.look == other.look or one.tag == "td" else -1.0
    if one.look == other.look:
        return 1.0
    return 0.2 if {one.look, other.look} <= {"words", "prose", "counted"} else -0.6


def _overlap(one: frozenset[object], other: frozenset[object]) -> float:
    return len(one & other) / max(len(one | other), 1)
