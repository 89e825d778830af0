"""The children of like parts, regrouped so that each is one thing: a sentence, a price, a value with its caption."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from segmenter.page import Gap, Node
from segmenter.templates.columns.kinds import CURRENCY, PRICE, as_caption, has_word, kind_of, split_caption
from segmenter.templates.columns.parts import Part, Record

_EMPHASIS = frozenset("b strong em i u mark font span".split())
_IN_WORD = frozenset("sub sup wbr abbr ruby".split())
_HIGHLIGHT_CLASS = re.compile(r"highl|hilit|^hl|hit$|match|keyword|searchword|search_?term|query", re.IGNORECASE)
_TEMPLATE_SHARE = 0.4  # of records that must show a text for it to be the template's
_REGULAR_SHARE = 0.6  # of records that must have an inline element at one place for it to be a field
_SENTENCE_WORDS = 3
_LONG_RUN = 12  # more like siblings than this are a list inside the record, and too many to align


class Wording:
    """What the records' texts say about one another: which belong to the template, and which are query words."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.counts = Counter(text for record in records for text in {leaf.text for leaf in record.texts})
        self._often = max(2, _TEMPLATE_SHARE * len(records))
        self._alone = len(records) == 1
        self._highlights = self._find_highlights(records)
        self._captions = Counter(
            caption
            for record in records
            for caption in {split_caption(leaf.text)[0] for leaf in record.texts if len(leaf.text) < 200}
        )

    def is_template(self, text: str) -> bool:
        return self.counts[text] >= self._often

    def varies(self, part: Part) -> bool:
        text = part.short_text
        return has_word(text) and not self.is_template(text) and not self.caption(part)

    def caption(self, part: Part) -> str:
        """What a part says if it is a caption, such as "Price:"."""
        if not 0 < len(part.texts) <= 2:
            return ""
        caption = as_caption(part.text)
        first = part.record.texts[part.texts.start]
        dressed = self._alone or part.tag in ("dt", "th", "label", "td")
        return caption if caption and (dressed or self.counts[first.text] > 1) and not self.is_highlight(part) else ""

    def leading_caption(self, text: str) -> str:
        """The caption that starts a text such as "Price: $4", if other records have it too."""
        caption = split_caption(text)[0]
        return caption if caption and self._captions[caption] >= self._often else ""

    def is_highlight(self, part: Part) -> bool:
        if part.tag not in _EMPHASIS or len(part.texts) != 1:
            return False
        marked = part.tag == "mark" or any(map(_HIGHLIGHT_CLASS.search, part.classes))
        return (marked and len(part.text) < 30) or (part.tag, part.text.casefold()) in self._highlights

    def _find_highlights(self, records: Sequence[Record]) -> set[tuple[str, str]]:
        """Emphasised words that recur in the midst of text that does not."""
        found: Counter[tuple[str, str]] = Counter()
        for record in records:
            for before, leaf, after in zip(record.texts, record.texts[1:], record.texts[2:], strict=False):
                node = leaf.node.parent
                if node is None or node.tag not in _EMPHASIS or node.stop - node.start > 1:
                    continue
                if max(leaf.gap, after.gap) > Gap.SPACE or leaf.text[-1] in ":：" or after.text[0] in ":：":
                    continue
                top = _outermost(node)
                if before.node.parent is after.node.parent is top.parent and all(
                    self.counts[one.text] == 1 and not kind_of(one.text) for one in (before, after)
                ):
                    found[top.tag, leaf.text.casefold()] += 1
        return {key for key, count in found.items() if count > 1 and has_word(key[1])}


def _outermost(node: Node) -> Node:
    while node.parent is not None and node.parent.tag in _EMPHASIS and node.parent.stop - node.parent.start == 1:
        node = node.parent
    return node


def units_of(parts: Sequence[Part], wording: Wording) -> list[list[Part]]:
    """For each of these like parts, the units that it consists of."""
    rows = _unwrap([part.children() for part in parts])
    if all(len(row) <= 1 for row in rows) or any(unit.column >= 0 for row in rows for unit in row[:1]):
        return rows
    places = Counter(place for row in rows for place in {_place(row, at) for at in range(len(row))})
    regular = {place for place, count in places.items() if count >= max(2, _REGULAR_SHARE * len(rows))}
    return [_join_long_runs(_bind_captions(_join_inline(row, regular, wording), wording)) for row in rows]


def _unwrap(rows: list[list[Part]]) -> list[list[Part]]:
    """Open a wrapper that only some records have around what the others show bare, such as a link."""
    keys = [{unit.key for unit in row} for row in rows]
    holders = Counter(key for row in keys for key in row)
    optional = {key for key, count in holders.items() if count < len(rows)}
    if len(optional) < 2:
        return rows
    beside: defaultdict[object, set[object]] = defaultdict(set)
    for present in {frozenset(row & optional) for row in keys}:
        for key in present:
            beside[key] |= present

    def opened(unit: Part) -> list[Part]:
        if unit.key not in optional or unit.size < 2 or unit.members or unit.tag in ("tr", "td"):
            return [unit]
        inner = unit.children()
        bare = sum(
            one.size for one in inner if one.key in optional and one.key not in beside[unit.key] and not one.is_text
        )
        return inner if 2 * bare > unit.size else [unit]

    return [[one for unit in row for one in opened(unit)] for row in rows]


def _place(row: Sequence[Part], at: int) -> tuple[object, ...]:
    """An element's key, and whether text stands before and after it on its line."""
    before = at > 0 and row[at].gap <= Gap.SPACE and row[at - 1].is_text
    after = at + 1 < len(row) and row[at + 1].gap <= Gap.SPACE and row[at + 1].is_text
    return row[at].key, before, after


def _join_inline(row: list[Part], regular: set[tuple[object, ...]], wording: Wording) -> list[Part]:
    """Join the pieces of a sentence, of a word and of a price."""
    woven = [_is_woven(row, at, regular, wording) for at in range(len(row))]
    runs: list[list[Part]] = []
    for at, unit in enumerate(row):
        joined = at > 0 and unit.gap <= Gap.SPACE and bool(unit.texts and row[at - 1].texts)
        if joined:
            last = row[at - 1]
            flowing = all(woven[one] or (row[one].is_text and not wording.caption(row[one])) for one in (at - 1, at))
            joined = flowing or _is_one_amount(runs[-1], unit) or (unit.tag in _IN_WORD and not unit.gap)
            joined = joined or (unit.is_text and unit.text in ":：" and len(last.texts) == 1)
        if joined:
            runs[-1].append(unit)
        else:
            runs.append([unit])
    return [_sentence(run, woven_alone=len(run) == 1 and wording.is_highlight(run[0])) for run in runs]


def _sentence(run: list[Part], *, woven_alone: bool) -> Part:
    if len(run) == 1 and not woven_alone:
        return run[0]
    part = Part.run(run, whole=True)
    if woven_alone or any(unit.is_text and has_word(unit.text) for unit in run):
        part.tag, part.classes = "#text", ()
    return part


def _is_woven(row: Sequence[Part], at: int, regular: set[tuple[object, ...]], wording: Wording) -> bool:
    """Whether an inline element is part of the sentence around it, and not a field."""
    unit = row[at]
    if unit.is_text or not unit.texts:
        return False
    if unit.tag in _IN_WORD or wording.is_highlight(unit):
        return True
    place = _place(row, at)
    beside = [row[at + step] for step, there in ((-1, place[1]), (1, place[2])) if there]
    worded = [one.text for one in beside if wording.varies(one)]
    if not worded or wording.caption(unit):
        return False
    in_sentence = any(text.count(" ") >= _SENTENCE_WORDS or len(text) > 20 for text in worded)
    if len(worded) == 2 and in_sentence and place[0] not in {key for key, *_ in regular if key[1]}:  # type: ignore[index]
        return True
    if place in regular or any(
        (unit.key, *sides) in regular for sides in ((True, False), (False, True), (False, False))
    ):
        return False
    return len(worded) == 2 or (not unit.classes and (in_sentence or unit.tag != "a"))


def _is_one_amount(run: Sequence[Part], unit: Part) -> bool:
    """A currency sign, a whole number and a fraction that each have an element of their own."""
    if len(run) > 4:
        return False
    before, text = "".join(one.short_text for one in run), unit.short_text
    if CURRENCY.fullmatch(before) or CURRENCY.fullmatch(text):
        return bool(PRICE.fullmatch(before + text))
    fraction = not unit.gap and before[-1:] in "0123456789.," and re.fullmatch(r"[.,]|[.,]\d\d?|\d\d", text)
    return bool(fraction and (text[0] in ".," or before[-1:] in ".," or PRICE.fullmatch(before)) and kind_of(before))


def _bind_captions(row: list[Part], wording: Wording) -> list[Part]:
    """Take captions out, and give each to the unit after it."""
    units: list[Part] = []
    caption = ""
    for at, unit in enumerate(row):
        said = wording.caption(unit) if len(row) > 1 else ""
        if not said and at + 1 < len(row) and (unit.tag, row[at + 1].tag) in (("dt", "dd"), ("th", "td")):
            paired = len(row) == 2 or unit.tag == "dt"
            said = unit.short_text if paired and wording.counts[unit.short_text] > 1 else ""
        if said:
            caption = said
        elif caption and not has_word(unit.short_text or "long") and unit.is_text:
            continue
        else:
            if caption and unit.tag in ("td", "dd") or (caption and unit.texts):
                unit.caption, caption = caption, ""
            units.append(unit)
    return units


def _join_long_runs(row: list[Part]) -> list[Part]:
    if len(row) <= _LONG_RUN:
        return row
    units: list[Part] = []
    worded = [unit for unit in row if not unit.is_text or has_word(unit.text)]
    for _, group in groupby(worded, key=lambda unit: (unit.key, unit.caption)):
        run = list(group)
        listed = len(run) > _LONG_RUN and run[0].tag not in ("td", "th") and not _are_captioned(run)
        units += [Part.run(run, whole=True)] if listed else run
    return units


def _are_captioned(run: Sequence[Part]) -> bool:
    """Whether these are rows of a caption and a value each."""
    pairs = sum(2 <= len(unit.texts) <= 4 and len(unit.text_leaves(1)[0].text) <= 40 for unit in run)
    return 2 * pairs > len(run) and len(run) <= 10 * _LONG_RUN
