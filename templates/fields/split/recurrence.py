"""The pieces of all records in one row, with what their texts are like and how they recur from record to record."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from segmenter.cues.markup.captions import COLONS, could_be_caption
from segmenter.cues.values.common_values import stock_value
from segmenter.cues.values.kinds import CURRENCY, value_kind
from segmenter.cues.values.names import MEANING, PREPOSITIONS
from segmenter.models.classifiers import Array
from segmenter.page import Gap
from segmenter.templates.fields.read.pieces import MARK, WORDS, Piece
from segmenter.templates.fields.read.places import LINK, numbering

_OF_TEXT = (
    *"opens_lower opens_upper opens_digit ends_colon ends_sentence ends_word price date number address".split(),
    *"currency field_word preposition caption_like stock_value".split(),
)
FEATURES = (
    *("characters", *_OF_TEXT, "linked", "shown", "in_line", "recurs", "recurs_anywhere", "recurs_in_place"),
    *"place_recurs place_colons place_count place_spread place_variety opening_recurs".split(),
)
COLON = FEATURES.index("ends_colon")

_KINDS = ("price",), ("date", "time", "month", "weekday"), ("number", "percent", "size"), ("url", "email", "phone")
_PRICE = slice(FEATURES.index("price"), FEATURES.index("number") + 1)
_FIXED = 0.4  # of the records: a text that so many have at one place may be part of the template
_MAX_MARKS = 8  # in a row
_CAPTION_CHARACTERS = 60
_DASHES = ("-", "–", "—", "~")
_CONJUNCTIONS = frozenset({"and", ", and", "und", "et", "y", "e", "en", "och", "og", "i", "и"})


class PieceRow:
    """`pieces` lacks the marks, such as commas and bars, which stand in `marks` before the piece that follows them."""

    def __init__(self, records: Sequence[Sequence[Piece]]) -> None:
        self.pieces: list[Piece] = []
        self.marks: list[tuple[Piece, ...]] = []
        self.last_marks: list[tuple[Piece, ...]] = []  # after each record's last piece
        self.starts = [0]  # of each record, and the end of the last
        for pieces in records:
            self._add(pieces)
        self.count = len(records)
        self.record = np.repeat(np.arange(self.count), np.diff(self.starts))
        texts = numbering()
        self.text = np.array([texts[piece.text] for piece in self.pieces], int)
        self.path = np.array([piece.place.path for piece in self.pieces], int)
        self.styles = np.array([piece.place.styles for piece in self.pieces], int)
        kinds = list(map(value_kind, texts))
        self.kinds = [kinds[number] for number in self.text.tolist()]
        self._describe(list(texts), kinds)
        self.continued: set[int] = set()  # the pieces that go on with the one before them
        self._find_amounts()
        self._find_conjunctions()
        self._find_ranges()

    def _find_ranges(self) -> None:
        """Two prices in like elements, with a dash between them that touches both or neither, are one value."""
        pieces, starts = self.pieces, set(self.starts)
        for at in [at for at, marks in enumerate(self.marks) if len(marks) == 1 and marks[0].text in _DASHES]:
            first = at - 1
            while first in self.continued:
                first -= 1
            is_in_line = at not in starts and pieces[at].gap == self.marks[at][0].gap <= Gap.SPACE
            if is_in_line and self.kinds[at - 1] == self.kinds[at] == "price" and self.path[first] == self.path[at]:
                self.continued.add(at)

    def _find_conjunctions(self) -> None:
        """Two texts in like elements with an "and" between them, as two authors have, are one value."""
        pieces, starts = self.pieces, set(self.starts)
        for at in [at for at, piece in enumerate(pieces) if piece.text in _CONJUNCTIONS]:
            is_in_line = starts.isdisjoint((at, at + 1)) and pieces[at].gap == pieces[at + 1].gap == Gap.SPACE
            if is_in_line and pieces[at - 1].place.path == pieces[at + 1].place.path:
                self.continued.update((at, at + 1))

    def _find_amounts(self) -> None:
        """A price is often written in several elements: its currency, its whole part and its cents."""
        pieces, starts = self.pieces, set(self.starts)
        signs = set(np.flatnonzero(self.features[:, FEATURES.index("currency")]).tolist())
        for at in [at for at, piece in enumerate(pieces) if at in signs or at - 1 in signs or not piece.gap]:
            one, other, marks = pieces[at - 1], pieces[at], self.marks[at]
            if at in starts or one.cell is not other.cell or not (one.text[-1].isdigit() or at - 1 in signs):
                continue
            if at - 1 in signs:
                goes_on = not marks and other.text[0].isdigit() and at - 1 not in self.continued
            elif at in signs:
                has_sign = self.kinds[at - 1] == "price" and (at - 1 in self.continued or CURRENCY.search(one.text))
                goes_on = not marks and not has_sign and _belongs_to_left(pieces[at - 1 : at + 2])
            else:
                written = "".join(mark.text for mark in marks) + other.text[:3]
                goes_on = written[0] in ".," and written[1:2].isdigit() and not (marks and marks[0].gap)
            if goes_on:
                self.continued.add(at)
                if at in signs or at - 1 in signs or self.kinds[at - 1] == "price":
                    self._make_price(at)

    def _make_price(self, last: int) -> None:
        first = last
        while first in self.continued:
            first -= 1
        self.kinds[first : last + 1] = ["price"] * (last + 1 - first)
        self.features[first : last + 1, _PRICE] = 1, 0, 0

    def _add(self, pieces: Sequence[Piece]) -> None:
        marks: tuple[Piece, ...] = ()
        for piece in pieces:
            if piece.type == MARK:
                marks = (*marks[-_MAX_MARKS:], piece)
            else:
                self.pieces.append(piece)
                self.marks.append(marks)
                marks = ()
        self.last_marks.append(marks)
        self.starts.append(len(self.pieces))

    def _describe(self, texts: Sequence[str], kinds: Sequence[str]) -> None:
        text, path, others = self.text, self.path, max(self.count - 1, 1)
        flags = np.frombuffer(b"".join(map(_describe_text, texts, kinds)), np.uint8).reshape(-1, len(_OF_TEXT))
        own = np.column_stack([np.log(list(map(len, texts))), flags]).astype(np.float32)[text]
        own[[at - 1 for at, marks in enumerate(self.marks) if marks and at and marks[0].text[0] in COLONS], COLON] = 1
        here = self.records_with(path * len(texts) + text)
        anywhere, in_place, size = self.records_with(text), self.records_with(path), np.bincount(path)[path]
        recurs = (here - 1) / others
        openings = numbering()
        opening = np.array([openings[one[:20].partition(" ")[0]] for one in texts], int)
        more = [
            self.styles & LINK > 0,
            [piece.type != WORDS for piece in self.pieces],
            [piece.gap <= Gap.SPACE for piece in self.pieces],
            *(recurs, (anywhere - 1) / others, (here - 1) / np.maximum(in_place - 1, 1)),
            *(np.bincount(path, recurs)[path] / size, np.bincount(path, own[:, COLON])[path] / size),
            *(size / in_place, in_place / self.count, np.bincount(path, 1 / here)[path] * in_place / size),
            (self.records_with(opening[text]) - 1) / others,
        ]
        self.features = np.concatenate([own, np.array(more, np.float32).T], axis=1)
        # Many records have this very text here, or nearly all of those that have the place.
        self.is_fixed: Array = (recurs >= _FIXED) | ((here > 2) & (here > 0.8 * in_place))
        self.is_shared: Array = anywhere >= min(self.count, 2)
        self.is_usual: Array = self.is_shared | (self.count < 3)  # two records may well have different captions
        # How far the number of texts at a place varies between the records that have any. A list's does.
        in_record = path * self.count + self.record
        times = _counts(in_record, np.sort(in_record))
        self.count_varies: Array = np.bincount(path, abs(times * in_place / size - 1))[path] / size
        self.is_recurring_caption: Array = (own[:, COLON] > 0) & (anywhere >= np.clip(_FIXED * self.count, 2, 4))

    def records_with(self, keys: Array, record: Array | None = None) -> Array:
        """For each of these numbers, how many records have it. They are the pieces', or lie in these records."""
        pairs = np.sort(keys * self.count + (self.record if record is None else record))
        is_new = np.ones(len(pairs), bool)
        is_new[1:] = pairs[1:] != pairs[:-1]
        return _counts(keys, pairs[is_new] // self.count)


def _counts(keys: Array, ordered: Array) -> Array:
    """How often each key stands among these sorted numbers."""
    return np.asarray(ordered.searchsorted(keys, "right") - ordered.searchsorted(keys))


def _belongs_to_left(around: Sequence[Piece]) -> bool:
    """Whether a currency between two numbers stands closer to the one before."""
    if len(around) < 3 or not around[2].text[0].isdigit():
        return around[1].gap < Gap.BLOCK or len(around[0].text) < 12
    depths = [around[1].node.common_ancestor(around[side].node).depth for side in (0, 2)]
    return (depths[0], -around[1].gap) >= (depths[1], -around[2].gap)


def _describe_text(text: str, kind: str) -> bytes:
    """A byte for each name in `_OF_TEXT`."""
    is_short = len(text) <= _CAPTION_CHARACTERS and kind in ("words", "mark")
    return _describe_ends(text[0], text[-1], kind) + bytes(_describe_words(text) if is_short else 5)


@lru_cache(maxsize=4096)
def _describe_ends(first: str, last: str, kind: str) -> bytes:
    ends = first.islower(), first.isupper(), first.isdigit(), last in COLONS, last in ".!?…。", last.isalnum()
    return bytes([*ends, *(kind in family for family in _KINDS)])


def _describe_words(text: str) -> tuple[bool, ...]:
    words = text.lower().rstrip(":： .").split() or [""]
    return (
        len(text) < 5 and CURRENCY.fullmatch(text) is not None,
        len(words) < 4 and (words[0] in MEANING or words[-1] in MEANING),
        words[-1] in PREPOSITIONS,
        len(words) < 8 and could_be_caption(text.lstrip("*%( ")),
        len(words) < 4 and text[-1] not in COLONS and bool(stock_value(text)),
    )
