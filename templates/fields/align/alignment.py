"""Which values of different records are one field (Shen 2005, 6.2).

A header or a caption decides. Other values are compared by a fitted model, once for each two types of value, and each
record is aligned in order with the columns so far.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations, cycle

import numpy as np

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.kinds import unit_of
from segmenter.lazy import regex
from segmenter.models.classifiers import Array, Network, by_name
from segmenter.page.tokens import COMBINING
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.places import numbering
from segmenter.templates.fields.split.values import Value

_EQUAL = (
    "path", "outer_path", "tags", "outer_tags", "blocks", "tag", "outer_tag", "kind", "sort", "shape", "gap", "first",
    "last", "before", "after", "before_kind", "after_kind", "captioned", "heading", "bold", "link", "struck", "button",
    "own_link",
)  # fmt: skip
_OPTIONAL = ("unit", "fixed", "section", "special_kind", "link_shape", "header", "cell")  # empty where a value has none
_NEAR = ("length", "position", "depth")
FEATURES = (
    *(f"same_{name}" for name in _EQUAL),
    *(f"{how}_{name}" for how in ("same", "other", "one") for name in _OPTIONAL),
    *(f"{name}_apart" for name in _NEAR),
    *("own_classes", "no_classes", "all_classes", "together", "repeated", "same_only_path", "same_only_outer_path"),
)

_LACKS_CAPTION = 1.5  # log odds against a value with no caption in a column that has one
_MAX_APARTNESS, _HALVES = 4, 0.5  # log odds: the most that never meeting adds, and what two halves must reach
_MAX_HALVES = 30
_CERTAIN = 30.0  # log odds
_CHUNK = 50_000  # pairs of types that are described at a time
_MAX_TYPES = 600  # past it, classes are left out of a value's type
_STYLES = (places.HEADING, places.BOLD, places.LINK, places.STRUCK, places.BUTTON)
_SHAPES = [(regex(r"\d+"), "0"), (regex(r"[^\W\d]+(?: [^\W\d]+)*"), "a")]


@lru_cache(maxsize=4096)
def caption_key(caption: str) -> str:
    """Equal for "Author:" and "authors"."""
    folded = caption.casefold().replace("(s)", "")
    return "".join(c for c in folded if c.isalnum() or c in "%#+" or c in COMBINING).removesuffix("s")


class ValueTypes:
    """Values that the model cannot tell apart. `of` gives each record's."""

    def __init__(self, records: Sequence[Sequence[Value]], *, classes: bool = True) -> None:
        numbers = numbering()
        members = defaultdict(list)
        self.of: list[tuple[int, ...]] = []
        for values in records:
            own = []
            for at, value in enumerate(values):
                place, outer = value.pieces[0].place, value.outer
                key = (
                    (place.path, outer.path, place.parent.classes, outer.classes) if classes else place.tags,
                    value.kind, value.kind == "counted" and unit_of(value.text), value.fixed and classes and value.text,
                    not value.caption, value.section != value.caption and value.section, not at,
                    values[at - 1].kind if outer.own & places.CLASSED == 0 and at else "",
                )  # fmt: skip
                own.append(numbers[key])
                members[own[-1]].append((values, at))
            self.of.append(tuple(own))
        self._members = list(members.values())
        self.count = len(numbers)

    def pairs(self) -> Iterator[Array]:
        """The features of all pairs of types, a few rows of the square at a time."""
        described = [_describe(*members[0]) for members in self._members]
        ids = _numbered(described, numbering(1))
        equal, optional = ids[:, : len(_EQUAL)], ids[:, len(_EQUAL) :]
        near = np.array([_measure(members[:5]) for members in self._members])
        firsts = [values[at] for values, at in (members[0] for members in self._members)]
        own = _overlap([_own_classes(value) for value in firsts])
        every = _overlap([value.pieces[0].place.inherited for value in firsts])
        times = np.array([np.bincount(types, minlength=self.count) for types in self.of if types], np.float32).T
        present = np.minimum(times, 1)
        spread = present.sum(axis=1)
        together = present @ present.T / np.minimum.outer(spread, spread)
        np.fill_diagonal(together, 0)
        repeated = times.sum(axis=1) > spread
        alone = [_at_one_only_place(equal[:, at], times) for at in (0, 1)]
        step = max(_CHUNK // self.count, 1)
        for rows in (slice(start, start + step) for start in range(0, self.count, step)):
            these, those = optional[rows, None] > 0, optional > 0
            same = optional[rows, None] == optional
            lone = [np.maximum(own[rows], 0), own[rows] < 0, every[rows], together[rows]]
            lone += [repeated[rows, None] | repeated, alone[0][rows], alone[1][rows]]
            parts = [equal[rows, None] == equal, same & these, ~same & these & those, these ^ those]
            parts += [abs(near[rows, None] - near), np.stack(lone, axis=2)]
            yield np.concatenate(parts, axis=2, dtype=np.float32).reshape(-1, len(FEATURES))


def _numbered(rows: Sequence[Sequence[Hashable]], numbers: dict[Hashable, int]) -> Array:
    """A number for each item, which is 0 for the empty text."""
    numbers[""] = 0
    return np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), int).reshape(len(rows), -1)


def _at_one_only_place(paths: Array, times: Array) -> Array:
    """For each two types, whether they have one path, at which records seldom have a second value."""
    is_same = paths[:, None] == paths
    there = is_same @ times
    return np.asarray(is_same & ((there == 1).sum(axis=1) > 4 * (there > 1).sum(axis=1)))


def _describe(values: Sequence[Value], at: int) -> tuple[Hashable, ...]:
    value = values[at]
    first, outer = value.pieces[0], value.outer
    place = first.place
    before, after = values[at - 1] if at else None, values[at + 1] if at + 1 < len(values) else None
    link = first.leaf.link if first.leaf else None
    url = value.record.page.link_url(link) if link else None
    shape = value.text[:30]
    for pattern, sign in _SHAPES:
        shape = pattern.sub(sign, shape)
    return (
        place.path, outer.path, place.tags, outer.tags, place.blocks, place.parent.tag, outer.tag, value.kind,
        first.type, shape[:5], first.gap, not at, after is None, before and before.outer.path,
        after and after.outer.path, before and before.kind, after and after.kind, bool(value.caption),
        *[place.styles & style for style in _STYLES], url is not None and url == value.record.url,
        unit_of(value.text).rstrip("s"), value.text if value.fixed else "",
        value.section if value.section != value.caption else "",
        value.kind if value.kind not in ("words", "prose", "counted") else "", url_shape(url) if url else "",
        bool(value.header) or "", (first.cell.column,) if first.cell else "",
    )  # fmt: skip


def _measure(members: Sequence[tuple[Sequence[Value], int]]) -> tuple[float, float, float]:
    values, at = members[0]
    length = sum([math.log(len(own[place].text)) for own, place in members]) / len(members)
    position = sum([(place + 0.5) / len(own) for own, place in members]) / len(members)
    return length, position, min(values[at].outer.depth, 40) / 2


def _own_classes(value: Value) -> set[str]:
    place, classes = value.pieces[0].place, set[str]()
    while place.depth >= max(value.outer.depth - (value.outer.own & places.LOOSE > 0), 1):
        classes.update(place.classes)
        place = place.parent
    return classes


def _overlap(sets: Sequence[Collection[str]]) -> Array:
    """Jaccard's index for each two sets, or -1 where both are empty."""
    numbers = numbering()
    members = [numbers[name] for names in sets for name in names]
    has = np.zeros((len(sets), len(numbers)), np.float32)
    has[np.repeat(np.arange(len(sets)), list(map(len, sets))), members] = 1
    shared, sizes = has @ has.T, has.sum(axis=1)
    either = sizes[:, None] + sizes - shared
    return np.where(either > 0, shared / np.maximum(either, 1), -1)


def qualify_captions(records: Sequence[Sequence[Value]]) -> None:
    """Put its heading before a caption that stands under several in one record, as "Name" does under "Agent"."""
    if not any(value.caption for values in records for value in values):
        return
    headings = Counter(heading for values in records for heading in {value.heading for value in values})
    usual = {heading for heading, count in headings.items() if heading and count >= min(2, len(records))}
    sectioned = [
        [one for one in values if one.heading in usual and one.caption not in ("", one.heading)] for values in records
    ]
    repeated = set()
    for values in sectioned:
        under = {(value.caption, value.outer.tags, value.heading) for value in values}
        repeated.update([key for key, count in Counter([key[:2] for key in under]).items() if count > 1])
    for value in (value for values in sectioned for value in values):
        if (value.caption, value.outer.tags) in repeated:
            value.caption = value.section = f"{value.heading.rstrip(COLONS)} {value.caption}"


def align(records: Sequence[Sequence[Value]], model: Network) -> list[list[Value]]:
    """The values of each column, with at most one of each record. Columns and values are in page order."""
    types = ValueTypes(records)
    if types.count > _MAX_TYPES:
        types = ValueTypes(records, classes=False)
    if not types.count:
        return []
    scores = [model.score(by_name(rows, FEATURES, model.features)) for rows in types.pairs()]
    odds = np.concatenate(scores).reshape(types.count, -1)
    layouts = defaultdict(list)
    for values, own in zip(records, types.of, strict=True):
        layouts[own, _keys(values)].append(values)
    profile = _Profile(odds)
    homes: dict[Value, int] = {}
    # Full and common layouts first: they show the columns' order best.
    for (layout, keys), alike in sorted(layouts.items(), key=lambda item: -len(item[0][0]) * len(item[1]) ** 0.5):
        if layout:
            homes.update(zip(chain.from_iterable(alike), cycle(profile.add(layout, keys, len(alike)))))
    columns: dict[int, list[Value]] = {column: [] for column in profile.order}
    for value in chain.from_iterable(records):
        columns[homes[value]].append(value)
    type_of = dict(zip(chain.from_iterable(records), chain.from_iterable(types.of), strict=True))
    profile.merge_halves(columns, type_of, len(records))
    return list(columns.values())


def _keys(values: Sequence[Value]) -> tuple[tuple[Hashable, ...], ...]:
    """Each value's header, caption, label and slot. A caption's second value is another field than its first."""
    keys, seen = [], dict[tuple[str, str], int]()
    for value in values:
        caption = value.caption and caption_key(value.caption)
        if caption:
            seen[value.header, caption] = times = seen.get((value.header, caption), -1) + 1
            caption += "\0" * times
        cell, label = value.core.cell, "" if caption else value.core.label
        keys.append((value.header, caption, label, (cell.slot,) if cell and cell.slot else ""))
    return tuple(keys)


class _Profile:
    """The columns so far."""

    def __init__(self, odds: Array) -> None:
        self.order: list[int] = []
        self._odds = odds
        self._sums = np.zeros((0, len(odds)))  # for each column and type, over the column's values
        self._sizes = np.zeros(0)
        self._keys = np.zeros((0, 4), int)  # each column's header, caption, label and slot, as numbers; 0 is none
        self._numbers = numbering(1)

    def add(self, types: Sequence[int], keys: Sequence[tuple[Hashable, ...]], count: int) -> list[int]:
        """The column of each value of `count` records that are laid out alike."""
        own = _numbered(keys, self._numbers)
        matches = _best_matches(self._scores(types, own)) if self.order else [-1] * len(types)
        homes, order, at = [], list(self.order), 0
        for match in matches:
            if match < 0:
                homes.append(len(self.order))
                self.order.insert(at, homes[-1])
                at += 1
            else:
                homes.append(order[match])
                at = max(at, self.order.index(homes[-1]) + 1) if len(order) < len(self.order) else max(at, match + 1)
        if new := len(self.order) - len(order):
            self._sums, self._sizes, self._keys = (
                np.concatenate([old, np.zeros((new, *old.shape[1:]), old.dtype)])
                for old in (self._sums, self._sizes, self._keys)
            )
        rows = np.array(homes)
        self._sums[rows] += count * self._odds.take(types, axis=0)
        self._sizes[rows] += count
        self._keys[rows] = np.maximum(self._keys[rows], own)
        return homes

    def merge_halves(self, columns: dict[int, list[Value]], types: dict[Value, int], records: int) -> None:
        """Two columns that never meet in a record, though chance would have it, are one if they are at all alike."""
        partial = {column: {value.record for value in own} for column, own in columns.items() if len(own) < records}
        partial = dict(sorted(partial.items(), key=lambda item: -len(item[1]))[:_MAX_HALVES])
        for one, other in combinations(partial, 2):
            if one in columns and other in columns and partial[one].isdisjoint(partial[other]):
                these, those = self._keys[[one, other]].tolist()
                if these[0] != those[0] or any(a and b for a, b in zip(these[1:], those[1:], strict=True)):
                    continue
                odds = self._sums[one, [types[value] for value in columns[other]]].mean() / self._sizes[one]
                apartness = -len(partial[other]) * math.log(1 - len(partial[one]) / (records + 1))
                if odds + min(apartness, _MAX_APARTNESS) > _HALVES:
                    columns[one] += columns.pop(other)
                    partial[one] |= partial[other]
                    self._keys[one] = np.maximum(these, those)

    def _scores(self, types: Sequence[int], own: Array) -> Array:
        order = np.array(self.order)
        scores = (self._sums.take(types, axis=1).T / self._sizes).take(order, axis=1)
        if len(self._numbers) > 1:  # some value has had a key
            these, those = own[:, None], self._keys[order]
            same, both = these == those, (these > 0) & (those > 0)
            scores += _CERTAIN * (same & both)[:, :, 1:3].any(axis=2)
            scores -= _LACKS_CAPTION * ((these[:, :, 1] == 0) & (those[:, 1] > 0))
            cells = np.maximum(own[:, 0], own[:, 3])
            alone = np.bincount(cells)[cells] == 1  # in its cell
            is_sure = (same & both)[:, :, ::3].any(axis=2) & alone[:, None]
            scores = np.where(is_sure, np.maximum(scores, 0) + 1 + self._sizes[order] / self._sizes.max(), scores)
            scores[~same[:, :, 0] | (both & ~same).any(axis=2)] = -_CERTAIN
        return np.asarray(scores)


def _best_matches(scores: Array) -> list[int]:
    """For each row a column, or -1: the best matches in order, and then those out of order."""
    best = [own.index(max(own)) if max(own) > 0 else -1 for own in scores.tolist()]
    wanted = [column for column in best if column >= 0]
    if len(set(wanted)) == len(wanted) and sorted(wanted) == wanted:
        return best
    totals = np.zeros((len(scores) + 1, scores.shape[1] + 1))
    for row, own in enumerate(scores):
        np.maximum.accumulate(np.maximum(totals[row, 1:], totals[row, :-1] + own), out=totals[row + 1, 1:])
    matches, sums = [-1] * len(scores), totals.tolist()
    row, column = scores.shape
    while row and column:
        if sums[row][column] <= sums[row][column - 1] + 1e-9:
            column -= 1
        elif sums[row][column] <= sums[row - 1][column] + 1e-9:
            row -= 1
        else:
            row, column = row - 1, column - 1
            matches[row] = column
    free = scores.copy()
    free[:, [column for column in matches if column >= 0]] = 0
    for row in (row for row, column in enumerate(matches) if column < 0 <= best[row]):
        if free[row, column := int(free[row].argmax())] > 0:
            matches[row], free[:, column] = column, 0
    return matches
