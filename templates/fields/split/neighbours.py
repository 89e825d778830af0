"""The boundaries between neighbouring pieces. Those of one kind are described, and decided, together.

The two pieces at a boundary lie in two branches of one parent: its children on the way to each.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain

import numpy as np

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.kinds import kind_of
from segmenter.lazy import regex
from segmenter.models.classifiers import Array
from segmenter.page import Gap
from segmenter.templates.fields.read.pieces import Piece
from segmenter.templates.fields.read.places import H1, HEADING, LINK, STYLES, TERM, Place, numbering
from segmenter.templates.fields.split import recurrence
from segmenter.templates.fields.split.recurrence import PieceRow

_MARKS = {"colon": COLONS, "comma": ",;、，&+", "dash": "-–—~", "bar": "|·•◦▪●■", "slash": "/", "bracket": "()[]"}
_MARK_OF = {mark: name for name, marks in _MARKS.items() for mark in marks}
_OF_KIND = (
    *"records detail_page gap depth left_depth right_depth same_node same_place same_branch shared_classes".split(),
    *"same_kind completes same_link alike_links in_headed_cell left_named right_named named_apart parent_named".split(),
    *"term_pair two_prices glued in_title".split(),
    *(f"mark.{name}" for name in ("", *_MARKS)),
)
_STYLED = ("left", "right", "left_branch", "right_branch", "parent", "around")
_COUNTED = (
    *"spread repeats of_left of_right first last skips left_fixed length_apart".split(),
    *"of_parents parent_variation parent_single left_per_parent right_per_parent opens_parent closes_parent".split(),
    *"pair_spread pair_repeats pair_of_parents pair_same_kind pair_length_apart pair_length_spread pair_mixes".split(),
    *("fixed_twins", "same_text"),
    *"left_usual left_recurring_caption right_recurring_caption left_value_in_line".split(),
    *("place_count_varies", "usual_term", "usual_heading"),
)
_OF_SUBTREE = ("pieces", "characters", "recurs", "ends_colon", "linked", "opens_digit", "ends_sentence")
_OF_NEIGHBOUR = ("recurs", "ends_colon", "characters")
FEATURES = (
    *_OF_KIND,
    *(f"{side}.is_{style}" for side in _STYLED for style in STYLES),
    *_COUNTED,
    *(f"{side}.{name}" for side in ("left", "right") for name in recurrence.FEATURES),
    *(f"{side}.{name}" for side in ("left_branch", "right_branch", "parent") for name in _OF_SUBTREE),
    *(f"{side}.{name}" for side in ("before", "after") for name in _OF_NEIGHBOUR),
)
# What the decision on captions adds for the decision on joins.
CAPTION_FEATURES = (
    *("captioned", "under_heading", "caption_levels", "caption_pieces", "caption_ahead", "caption_odds"),
    *("leaves_caption", "like_caption"),
)
JOIN_FEATURES = (*FEATURES, *CAPTION_FEATURES)

_SUMMED, _NEAR = ([recurrence.FEATURES.index(name) for name in names] for names in (_OF_SUBTREE[2:], _OF_NEIGHBOUR))
_CAPTION_LIKE = recurrence.FEATURES.index("caption_like")
_BITS = 1 << np.arange(len(STYLES))
_DIGITS = regex(r"\d+")


class Boundaries:
    """Boundary `n` is of the kind `kind[n]`, and lies before the piece `right[n]`, in a parent at `depth[n]`."""

    def __init__(self, row: PieceRow, *, detail: bool) -> None:
        self.row = row
        self.kinds: dict[Hashable, int] = {}
        self._detail = detail
        self._described: list[tuple[float, ...]] = []  # for each kind
        self._groups: list[tuple[int, ...]] = []  # for each kind: its coarser kinds, and the paths of its elements
        self._numbers = numbering()
        found = np.fromiter(chain.from_iterable(self._find()), np.int64).reshape(-1, 10).T
        self.right, self.kind, self.depth, self._skips = found[:4]
        self.depths = np.zeros(len(row.pieces) + 1, int)  # before each piece, and after the last
        self.depths[self.right] = self.depth
        self._bounds = found[4:]  # the nodes of the left branch, the right branch and the parent
        self._sizes = np.bincount(self.kind)
        self._order = np.argsort(self.kind, kind="stable")

    def _find(self) -> Iterator[tuple[int, ...]]:
        pieces, all_marks, kinds = self.row.pieces, self.row.marks, self.kinds
        # A fixed text has boundaries of its own kinds.
        forms = [
            piece.text if is_fixed else ":" if piece.text[-1] in COLONS else kind
            for piece, is_fixed, kind in zip(pieces, self.row.is_fixed.tolist(), self.row.kinds, strict=True)
        ]
        starts = set(self.row.starts)
        for at, other in enumerate(pieces):
            one = pieces[at - 1]
            if at in starts or (one.cell is not other.cell and one.cell and other.cell and one.cell.headers):
                continue
            left, right = one.node, other.node
            parent = left
            if left is not right:
                while (parent := left.parent or left) is not left and parent.end <= right.index:
                    left = parent
                while right.depth > left.depth:
                    right = right.parent or right
            depth = max(one.place.depth - one.node.depth + parent.depth, 0)
            gap, mark, marks = other.gap, "", all_marks[at]
            if marks:
                gap, mark = max(gap, *[piece.gap for piece in marks]), _MARK_OF.get(marks[0].text[0], "other")
            key = one.place.path, other.place.path, depth, gap, mark, forms[at - 1], forms[at]
            if (kind := kinds.get(key)) is None:
                kind = kinds[key] = len(kinds)
                self._describe(at, depth, gap, mark)
            skips = other.leaf.index - one.leaf.index - len(marks) > 1 if one.leaf and other.leaf else 0
            yield at, kind, depth, skips, left.index, left.end, right.index, right.end, parent.index, parent.end

    def _describe(self, at: int, depth: int, gap: Gap, mark: str) -> None:
        """What is the same for all boundaries of a kind, from the first."""
        one, other = self.row.pieces[at - 1 : at + 1]
        (left, left_styles, left_name), (right, right_styles, right_name) = _branch(one, depth), _branch(other, depth)
        parent = left.at_depth(depth)
        links = [piece.leaf.link for piece in (one, other) if piece.leaf and piece.leaf.link]
        folders = {_DIGITS.sub("", link.attrs.get("href", "")).rstrip("/").rpartition("/")[0] for link in links}
        classes = {*left.classes, *right.classes}
        self._described.append((
            min(self.row.count, 8), self._detail, gap, depth, one.place.depth - depth, other.place.depth - depth,
            one.node is other.node, one.place.path == other.place.path, left.path == right.path,
            (len(left.classes) + len(right.classes)) / len(classes) - 1 if classes else -1,
            self.row.kinds[at - 1] == self.row.kinds[at], _completes(one.text, other.text, mark),
            len(links) == 2 and links[0] is links[1], len(links) == 2 and len(folders) == 1,
            one.cell is not None and bool(one.cell.headers), bool(left_name), bool(right_name),
            "" != left_name != right_name != "", bool(parent.name),
            (left.tag, right.tag) in (("th", "td"), ("dt", "dd")),
            self.row.kinds[at - 1] == self.row.kinds[at] == "price",
            not gap and not mark and one.text[-1].isalnum() and other.text[0].isupper(),
            one.node is other.node and bool(one.place.styles & (HEADING | LINK)),
            *[mark == name for name in ("", *_MARKS)],
        ))  # fmt: skip
        pair = self._numbers[left.path, right.path, gap, mark]  # between the same two siblings
        twin = self._numbers[left.tag, left.classes, right.tag, right.classes, depth]  # anywhere
        styles = left_styles, right_styles, left.own, right.own, parent.own, parent.styles
        self._groups.append((pair, twin, left.path, right.path, parent.path, *styles))

    @property
    def pair(self) -> Array:
        return np.asarray(np.array(self._groups)[self.kind, 0])

    def features(self) -> Array:
        """A row for each kind, as `FEATURES` names them."""
        row, right = self.row, self.right
        record, pieces = row.record[right], row.features
        first, stop = np.array(row.starts)[[record, record + 1]]
        width = int(self._bounds.max()) + 1
        order = np.maximum.accumulate(row.record * width + [piece.node.index for piece in row.pieces])
        extents = np.searchsorted(order, record * width + self._bounds)  # as pieces
        sums = np.zeros((len(pieces) + 1, len(_OF_SUBTREE)))
        sums[1:, 0], sums[1:, 1], sums[1:, 2:] = 1, np.exp(pieces[:, 0]), pieces[:, _SUMMED]
        sums = sums.cumsum(axis=0)
        subtrees = sums[extents[1::2]] - sums[extents[::2]] + 1e-6
        subtrees[:, :, 2:] /= subtrees[:, :, :1]
        subtrees[:, :, :2] = np.log(subtrees[:, :, :2])
        groups, described, near = np.array(self._groups), np.array(self._described, np.float32), pieces[:, _NEAR]
        each = [
            np.array(self._counts(groups, described, extents, subtrees[2, :, 0], first, stop), np.float32).T,
            *(pieces[right - 1], pieces[right], *subtrees),
            *(near[np.maximum(right - 2, first)], near[np.minimum(right + 1, stop - 1)]),
        ]
        styles = (groups[:, 5:, None] & _BITS > 0).reshape(len(groups), -1)
        means = self.means(np.concatenate(each, axis=1, dtype=np.float32))
        return np.concatenate([described, styles, means], axis=1, dtype=np.float32)

    def _counts(
        self, groups: Array, described: Array, extents: Array, length: Array, first: Array, stop: Array
    ) -> list[Array]:
        """For each boundary, how regularly its like come: highlights come and go, and a template's parts do not."""
        row, right, kind = self.row, self.right, self.kind
        record, in_place, is_fixed = row.record[right], np.bincount(row.path), row.is_fixed[right - 1]
        pair, twin, left_path, right_path, parent_path = groups[kind, :5].T
        size, spread = self._sizes[kind], row.records_with(kind, record)
        pair_size, pair_spread = np.bincount(pair)[pair], row.records_with(pair, record)
        elements, singles = self._count_elements()
        parents, opens = elements[parent_path], (right - 1 == extents[0]) & (extents[0] == extents[4])
        usual = np.bincount(parent_path, opens * length)[parent_path] / parents
        variation = np.bincount(parent_path, opens * abs(length - usual))[parent_path] + singles[parent_path] * usual
        longer = row.features[right, 0] - row.features[right - 1, 0]
        usually_longer = np.bincount(pair, longer)[pair] / pair_size
        # The items of one list change places from record to record, and fields do not.
        on_left, on_right = (pair * len(row.text) + row.text[side] for side in (right - 1, right))
        leading = set(on_left[np.append(True, (pair[1:] != pair[:-1]) | (right[1:] - right[:-1] > 1))].tolist())
        text, in_line = row.text[right - 1], described[kind, _OF_KIND.index("gap")] < Gap.LINE
        styles = row.styles[right - 1], row.styles[right]
        is_label = row.is_usual[right - 1] & (row.features[right - 1, _CAPTION_LIKE] > 0) & (styles[0] & LINK == 0)
        mixes = [key in leading for key in on_right.tolist()]
        return [
            spread / row.count, size / spread, size / in_place[row.path[right - 1]], size / in_place[row.path[right]],
            right - 1 == first, right + 1 == stop, self._skips, is_fixed, abs(longer),
            size / parents, variation / parents, singles[parent_path] / parents, elements[left_path] / parents,
            elements[right_path] / parents, opens, extents[3] == extents[5],
            pair_spread / row.count, pair_size / pair_spread, pair_size / parents,
            np.bincount(pair, described[kind, _OF_KIND.index("same_kind")])[pair] / pair_size, abs(usually_longer),
            np.bincount(pair, abs(longer - usually_longer))[pair] / pair_size,
            np.bincount(pair, mixes)[pair] / pair_size, np.bincount(twin, is_fixed * opens / size)[twin],
            row.text[right] == row.text[right - 1], row.is_usual[right - 1], row.is_recurring_caption[right - 1],
            row.is_recurring_caption[right], (np.bincount(text, in_line) / np.bincount(text).clip(1))[text],
            row.count_varies[right], is_label & (styles[0] & ~styles[1] & TERM > 0),
            is_label & (styles[0] & ~styles[1] & (HEADING | H1) == HEADING),
        ]  # fmt: skip

    def _count_elements(self) -> tuple[Array, Array]:
        """By path: how many elements the records have, and how many of those hold one piece alone."""
        depths = np.full(len(self.row.pieces) + 1, -1)
        depths[self.right] = self.depth
        each = zip([piece.place for piece in self.row.pieces], depths[:-1].tolist(), depths[1:].tolist(), strict=True)
        elements, singles = ([0] * (int(self.row.path.max()) + 1) for _ in range(2))
        for (place, before, after), count in Counter(each).items():
            for _ in range(place.depth - before):
                elements[place.path] += count
                singles[place.path] += count * (place.depth > after)
                place = place.parent
        return np.maximum(elements, 1), np.array(singles)

    def caption_features(self, odds: Array) -> Array:
        """A row for each kind, from each boundary's odds of following a caption: how it lies under one."""
        rows = np.zeros((len(odds), len(CAPTION_FEATURES)), np.float32)
        depths, right, is_caption = self.depth.tolist(), self.right.tolist(), (odds > 0).tolist()
        for opened in np.flatnonzero(odds > 0).tolist():
            is_heading = self.row.pieces[right[opened] - 1].place.styles & HEADING > 0
            is_inside = True
            for at in range(opened + 1, len(odds)):
                if is_caption[at] or right[at] - right[opened] != at - opened:
                    break
                rows[at, 7] = self.row.path[right[at]] == self.row.path[right[opened] - 1]
                is_inside = is_inside and depths[at] >= depths[opened]
                if is_inside:
                    rows[at, :4] = 1, is_heading, depths[at] - depths[opened], at - opened
                elif self.row.pieces[right[at]].gap == Gap.BLOCK:
                    rows[at, 6] = self.row.is_fixed[right[opened] - 1]
                    break
        rows[:-1, 4], rows[:, 5] = odds[1:] * (self.right[1:] - self.right[:-1] == 1), odds
        return self.means(rows)

    def means(self, rows: Array) -> Array:
        """From a row for each boundary to one for each kind."""
        sums = np.add.reduceat(rows[self._order], self._sizes.cumsum() - self._sizes)
        return np.asarray(sums / self._sizes[:, None])


def _branch(piece: Piece, depth: int) -> tuple[Place, int, str]:
    """The place just below this depth, the styles from there down, and the field that a class there names."""
    branch = place = piece.place
    styles, name = 0, ""
    while place.depth > depth:
        branch, styles, name, place = place, styles | place.own, name or place.name, place.parent
    return branch, styles, name


def _completes(one: str, other: str, mark: str) -> bool:
    """Whether two texts are the parts of one date or amount, or the ends of a range."""
    kinds = (kind_of(one), kind_of(other)) if len(one) + len(other) < 40 else ("", "")
    if mark:
        return mark == "dash" and kinds[0] == kinds[1] in ("price", "date", "time")
    if "month" in kinds or kinds == ("date", "year"):
        return set(kinds) <= {"month", "number", "year", "date"}
    return set(kinds) == {"number", ""} and kind_of(f"{one} {other}") in ("price", "time", "percent", "size")
