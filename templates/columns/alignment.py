"""Sequences of units aligned against a growing profile, so that a missing value leaves a gap and shifts nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from segmenter.page import Gap
from segmenter.templates.columns.kinds import look_of, unit_of
from segmenter.templates.columns.parts import Part
from segmenter.templates.columns.wording import Wording

_INNER_LEAVES = 10  # enough to tell one kind of box from another
_COMPARED = 4  # a slot is judged by its most common traits
_MAX_SLOTS = 300  # past this the records share no template, and time must stay linear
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
    inner: frozenset[str]  # the tags and classes around its leaves


def traits_of(unit: Part, wording: Wording) -> Traits:
    texts = unit.text_leaves(1)
    first = texts[0].text if texts else ""
    caption = unit.header or unit.caption
    lead = wording.leading_caption(first)
    if len(unit.texts) > 1 and first[-1] in ":：" and wording.counts[first] > 1:
        lead = first[:-1].rstrip()
    opening = first if wording.is_template(first) or (len(unit.texts) > 1 and wording.counts[first] > 1) else ""
    opening = unit_of(unit.short_text)[:4] or opening
    inner = set()
    for leaf in unit.record.leaves[unit.start : min(unit.stop, unit.start + _INNER_LEAVES)]:
        node = leaf.node.parent if leaf.text else leaf.node
        for _ in range(3):
            if node is None or node.depth <= unit.node.depth:
                break
            inner.add(f"{node.tag}.{node.attrs.get('class', '').partition(' ')[0]}")
            node = node.parent
    look = look_of(unit.short_text) or ("prose" if texts else "")
    return Traits(
        unit.tag, unit.classes, caption or lead, unit.column, opening, look, unit.gap > Gap.SPACE, frozenset(inner)
    )


def align(rows: Sequence[Sequence[Part]], wording: Wording) -> list[list[Part]]:
    """The slots of these rows of units, in order. Each has at most one unit of each row."""
    if _is_uniform(rows, wording):
        return [list(slot) for slot in zip(*rows, strict=True)]
    kinds: defaultdict[tuple[Traits, ...], list[Sequence[Part]]] = defaultdict(list)
    for row in rows:
        kinds[tuple(traits_of(unit, wording) for unit in row[:_MAX_SLOTS])].append(row)
    lengths = Counter(map(len, rows))
    profile: list[_Slot] = []
    for traits in sorted(kinds, key=lambda one: (-len(one) * lengths[len(one)] ** 0.5, -len(kinds[one]))):
        profile = _add(profile, traits, kinds[traits])
    return [slot.units for slot in profile]


def _is_uniform(rows: Sequence[Sequence[Part]], wording: Wording) -> bool:
    """Whether all rows have the same elements under the same captions, as most do."""

    def outline(row: Sequence[Part]) -> list[object]:
        if len(row) == 1:
            return [row[0].tag, row[0].caption]
        if row and row[0].tag == "tr":  # a row's class tells its state, and its place tells what it is
            return [
                (unit.tag, len(unit.node.children), opening(unit) * wording.is_template(unit.first_text))
                for unit in row
            ]
        return [(unit.key, unit.caption, unit.header, unit.column, opening(unit)) for unit in row]

    def opening(unit: Part) -> str:
        if not unit.texts or unit.column >= 0:
            return ""
        first = unit.record.texts[unit.texts.start].text
        return first if len(unit.texts) > 1 and wording.counts[first] > 1 else wording.leading_caption(first)

    first = outline(rows[0])
    return all(len(row) == len(rows[0]) for row in rows) and all(outline(row) == first for row in rows[1:])


class _Slot:
    def __init__(self) -> None:
        self.units: list[Part] = []
        self._traits: Counter[Traits] = Counter()
        self._usual: list[tuple[Traits, float]] = []

    def add(self, traits: Traits, units: list[Part]) -> None:
        self.units += units
        if traits in self._traits or len(self._traits) < 8 * _COMPARED:
            self._traits[traits] += len(units)
        usual = self._traits.most_common(_COMPARED)
        total = sum(count for _, count in usual)
        self._usual = [(one, count / total) for one, count in usual]

    def fit(self, traits: Traits) -> float:
        # Between equal fits, the fuller slot wins.
        return sum(share * likeness(one, traits) for one, share in self._usual) - 0.1 / (1 + len(self.units))


def _add(profile: list[_Slot], traits: Sequence[Traits], rows: Sequence[Sequence[Part]]) -> list[_Slot]:
    """The profile with these equal rows merged in at their best alignment (Needleman-Wunsch, with free gaps)."""
    best = [[0.0] * (len(traits) + 1) for _ in range(len(profile) + 1)]
    for at in reversed(range(len(profile))):
        here, below, fit = best[at], best[at + 1], profile[at].fit
        for unit in reversed(range(len(traits))):
            here[unit] = max(below[unit], here[unit + 1], below[unit + 1] + fit(traits[unit]))
    merged: list[_Slot] = []
    at = unit = 0
    while unit < len(traits):
        slot = None
        if at < len(profile):
            fitness = profile[at].fit(traits[unit])
            if fitness > 0 and best[at][unit] <= best[at + 1][unit + 1] + fitness:
                slot, at = profile[at], at + 1
            elif best[at][unit] <= best[at + 1][unit]:
                merged.append(profile[at])
                at += 1
                continue
        if slot is None and len(merged) + len(profile) - at < _MAX_SLOTS:
            slot = _Slot()
        if slot is not None:
            slot.add(traits[unit], [row[unit] for row in rows])
            merged.append(slot)
        unit += 1
    return merged + profile[at:]


@lru_cache(maxsize=16384)
def likeness(one: Traits, other: Traits) -> float:
    """Above zero if two units may be the same field."""
    if one.column >= 0 and other.column >= 0:
        if one.caption == other.caption and (one.caption or one.column == other.column):
            return 10.0
        # Tables of one list often have their group's name as the first header.
        return (
            1.0 if one.column == other.column and (one.column == 0 or not (one.caption and other.caption)) else _NEVER
        )
    if one.caption and other.caption:
        return 8.0 if one.caption == other.caption else _NEVER
    score = 1.0 if one.tag == other.tag else -1.5
    if one.caption or other.caption:
        score -= 1.5
    if one.classes or other.classes:
        shared = _overlap(frozenset(one.classes), frozenset(other.classes))
        score += 3 * shared if shared else -1.0 if one.tag == "td" or not (one.classes and other.classes) else -2.5
    if one.inner and other.inner:
        score += 2.5 * _overlap(one.inner, other.inner) - 0.5
    if one.look and other.look:
        worded = {one.look, other.look} <= {"words", "prose", "counted"}
        score += (
            1.0
            if one.look == other.look
            else _NEVER
            if "mark" in (one.look, other.look) and one.tag == "#text"
            else 0.2
            if worded
            else -0.6
        )
    elif one.look != other.look and one.tag != "td":
        score -= 1.0
    if one.opening or other.opening:
        score += 2.0 if one.opening == other.opening else -0.3
    return score + (0.3 if one.starts_line == other.starts_line else -0.3)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other)
