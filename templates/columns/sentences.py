"""Inline pieces that are one value: a sentence with marked words, a price in four elements, a range."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from segmenter.cues.captions import COLONS, split_caption
from segmenter.cues.values import CURRENCY, DIVIDERS, PRICE, has_word, kind_of
from segmenter.page import Gap
from segmenter.templates.columns.parts import Part
from segmenter.templates.columns.wording import Wording

_IN_WORD = frozenset("sub sup wbr abbr ruby g-emoji".split())
_REGULAR_SHARE = 0.6  # of records that must have an inline element for it to be a field
_SENTENCE_CHARACTERS = 20
_WRAPPED_CHARACTERS = 45  # a shorter line was not broken for want of room
_FRACTION = re.compile(r"[.,]|[.,]?\d\d|[.,]\d")
_MAX_AMOUNT_PIECES = 4


class _Place(NamedTuple):
    """An inline element, and whether loose text stands before and after it on its line."""

    key: object
    after_text: bool
    before_text: bool


def join_sentences(rows: Sequence[list[Part]], wording: Wording) -> list[list[Part]]:
    """These rows of siblings, with each run of pieces that makes one value as a single part."""
    places = [_places(row) for row in rows]
    counts = Counter(place for row in places for place in set(row))
    repeating = (row for row in places if len(set(row)) < len(row))
    crowded = Counter(place for row in repeating for place, count in Counter(row).items() if count > 1)
    often = max(2, _REGULAR_SHARE * len(rows))
    regular = {place for place, count in counts.items() if count >= often and 4 * crowded[place] < count}
    joined = []
    for row, own in zip(rows, places, strict=True):
        flowing = [_flows(row, at, place, regular, wording) for at, place in enumerate(own)]
        runs: list[list[Part]] = []
        for at, unit in enumerate(row):
            if at and _continues(runs[-1], unit, row[at + 1 : at + 2], flowing[at - 1] and flowing[at]):
                runs[-1].append(unit)
            else:
                runs.append([unit])
        joined.append([_as_one(run, wording) for run in runs])
    return joined


def _places(row: Sequence[Part]) -> list[_Place]:
    space = Gap.SPACE
    joins = [(one.is_text, other.is_text) if other.gap <= space else (False, False) for one, other in pairwise(row)]
    edges = [(False, False), *joins, (False, False)]
    return [_Place(unit.key, edges[at][0], edges[at + 1][1]) for at, unit in enumerate(row)]


def _flows(row: Sequence[Part], at: int, place: _Place, regular: set[_Place], wording: Wording) -> bool:
    """Whether a piece is running text: loose text, or an inline element that is no field."""
    unit = row[at]
    if not unit.texts or wording.caption(unit):
        return False
    if unit.is_text or unit.tag in _IN_WORD or wording.is_highlight(unit):
        return True
    labels = place.before_text and row[at + 1].first_text[0] in COLONS and unit.tag != "a"
    if (labels or wording.is_template(unit.short_text)) and not place.after_text:
        return False
    before = [one.text for one in row[at - 1 : at] if place.after_text and wording.varies(one)]
    after = [one.text for one in row[at + 1 : at + 2] if place.before_text and wording.varies(one)]
    if any(text[-1] in COLONS and len(text) > _WRAPPED_CHARACTERS for text in before):
        return True  # to cut here would leave its caption at the end of another value
    worded = [text for text in before if text[-1] not in DIVIDERS] + [text for text in after if text[0] not in DIVIDERS]
    if not worded:
        return False
    in_sentence = max(map(len, worded)) > _SENTENCE_CHARACTERS
    if unit.look in ("url", "price") and len(worded) == 1 and unit.gap and not after and not in_sentence:
        return False
    if unit.look == "url" and not before and after:
        return False
    if len(worded) == 2 and in_sentence and place not in regular:
        return True
    if any(one.key == place.key for one in regular) or wording.is_template(unit.short_text):
        return False
    if unit.tag == "a" and not place.before_text and wording.counts[unit.short_text] > 2:
        return False
    return len(worded) == 2 or (not unit.classes and (in_sentence or unit.tag != "a"))


def _continues(run: Sequence[Part], unit: Part, following: Sequence[Part], flowing: bool) -> bool:
    last = run[-1]
    if not (unit.texts and last.texts):
        return False
    if unit.gap > Gap.SPACE:
        return flowing and Gap.LINE <= unit.gap < Gap.BLOCK and _is_wrapped(run, unit)
    if flowing or (unit.tag in _IN_WORD and not unit.gap):
        return True
    if unit.is_text and unit.text in COLONS:
        return len(last.texts) == 1
    return len(run) <= _MAX_AMOUNT_PIECES and (_is_one_amount(run, unit) or _is_range(run, unit, following))


def _is_wrapped(run: Sequence[Part], unit: Part) -> bool:
    """A `br` in the middle of a sentence."""
    if split_caption(unit.first_text)[0]:
        return False
    length = sum(len(one.short_text) for one in run[-6:])
    ended = run[-1].short_text[-1:] in ".!?)"
    first = unit.first_text
    return length > _WRAPPED_CHARACTERS and not ended and first[0].islower() and not kind_of(first)


def _is_one_amount(run: Sequence[Part], unit: Part) -> bool:
    """A currency sign, a whole number and a fraction that each have an element of their own."""
    before, text = "".join(one.short_text for one in run), unit.short_text
    if text == "%":
        return kind_of(before) == "number"
    if CURRENCY.fullmatch(before) or CURRENCY.fullmatch(text):
        return bool(PRICE.fullmatch(before + text))
    if unit.gap or not _FRACTION.fullmatch(text) or kind_of(before) not in ("price", "number"):
        return False
    return text[0] in ".," or before[-1] in ".," or (kind_of(before) == "price" and not re.search(r"[.,]\d\d$", before))


def _is_range(run: Sequence[Part], unit: Part, following: Sequence[Part]) -> bool:
    """Two prices or times with a dash between them."""
    texts = [one.short_text for one in (*run, unit, *following)][:3]
    if len(texts) < 3 or len(run) > 2 or texts[1] not in ("-", "–", "—"):
        return False
    return kind_of(texts[0]) == kind_of(texts[2]) in ("price", "time")


def _as_one(run: list[Part], wording: Wording) -> Part:
    highlighted = wording.is_highlight(run[0])
    if len(run) == 1 and not highlighted:
        return run[0]
    part = Part.run(run, whole=True)
    if highlighted or any(unit.is_text and has_word(unit.text) for unit in run):
        part.undress()
    return part
