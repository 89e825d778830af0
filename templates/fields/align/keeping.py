"""The check after all guessing: text that differs between records reaches a cell, beside the value that it qualifies.

The steps before it take marks and captions off the values. This puts back whatever is not the same in all the records
that have a column.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise, takewhile

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.widgets import CROSS, is_small
from segmenter.cues.values.common_values import stock_value
from segmenter.cues.values.kinds import has_digit, has_word
from segmenter.cues.values.names import QUALIFIERS
from segmenter.page import Gap
from segmenter.page.tokens import words
from segmenter.templates.fields.align.alignment import caption_key
from segmenter.templates.fields.cells import is_amount
from segmenter.templates.fields.columns import Column, usual
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import MARK, WORDS, text_of
from segmenter.templates.fields.split.values import Value

# These only ever stand between values. A dash or a tilde may do so too, or be a sign.
_SEPARATORS = " .,;:：、，。|¦‖｜·•◦▪●■◆/\\_«»‹›►▸&"
_WITHOUT_SEPARATORS = str.maketrans("", "", _SEPARATORS)
_BRACKETS = "()（）[]{}\"'“”‘’"
_DASHES = "-–—"
_SIGNS = f"{_DASHES}<>~+=▼"  # before an amount
_MOSTLY = 0.8
_CONTROLS = ("a", "button", "label")


def keep_differences(aligned: Sequence[list[Value]], records: Sequence[list[Value]]) -> list[Column]:
    """The columns of the values that the records still have, with nothing left out that sets a record apart."""
    remaining = set(chain.from_iterable(records))
    aligned = [[value for value in values if value in remaining] for values in aligned]
    joined = _join_qualifiers(aligned, records)
    columns = []
    for values in aligned:
        for part in _with_captions([value for value in values if value not in joined]):
            if part:
                _restore_marks(part, len(records))
                columns.append(Column(part))
    return columns


def _join_qualifiers(aligned: Sequence[list[Value]], records: Sequence[list[Value]]) -> set[Value]:
    """Join a word such as "from" or "each" to the number beside it. Gives those words, which leave their records."""
    sizes = {value: len(values) for values in aligned for value in values}
    joined = set()
    for values in records:
        for one, other in pairwise(values):
            if other.opens_line or other.label or one.pieces[0].cell is not other.pieces[0].cell or one in joined:
                continue
            for word, number in ((one, other), (other, one)):
                if _qualifies(word, number, sizes[word] < sizes[number]):
                    joined.add(word)
                    number.pieces = [*one.pieces, *other.before, *other.pieces]
                    number.before, number.after, number.opens_line = one.before, other.after, one.opens_line
                    number.text = text_of(number.pieces)
                    if one.label:
                        number.label, number.caption = one.label, one.caption
                    break
        if joined:
            values[:] = [value for value in values if value not in joined]
    return joined


def _qualifies(word: Value, number: Value, is_rarer: bool) -> bool:
    first = word.pieces[0]
    if len(word.text) > 20 or len(number.text) > 40 or first.type != WORDS or number.pieces[0].type != WORDS:
        return False
    if has_digit(word.text) or not has_digit(number.text) or any(mark.text in _SEPARATORS for mark in number.before):
        return False
    if (first.place.styles ^ number.pieces[0].place.styles) & (places.LINK | places.BUTTON | places.STRUCK):
        return False
    is_sign = not has_word(word.text) and len(word.text) < 3 and word.text[0] not in "★☆✓✔"
    return is_sign or word.text.lower().strip(".:") in QUALIFIERS or (is_rarer and word.text.islower())


def _with_captions(values: list[Value]) -> list[list[Value]]:
    """A caption names a column only if all its values have it. Otherwise it stays in its values.

    Where nearly all have it, it is the few others that are in the wrong column.
    """
    captioned = [value for value in values if value.caption]
    if not captioned:
        return [values]
    needed = len(values) if values[0].header else _MOSTLY * len(values)
    if len(captioned) < needed or _is_qualifier(captioned[0]):
        for value in captioned:
            _restore_caption(value)
        return [values]
    caption = usual([value.caption for value in captioned])
    others = [value for value in values if not value.caption and not _takes_caption(value, caption)]
    _restore_marks_of_captions(captioned)
    return [[value for value in values if value.caption], others]


def _is_qualifier(value: Value) -> bool:
    """Whether its caption is a word such as "from" before an amount, which a column of that name would leave unsaid."""
    return value.caption.lower() in QUALIFIERS and is_amount(value.text) and value.pieces[0].gap <= Gap.SPACE


def _takes_caption(value: Value, caption: str) -> bool:
    """Whether the value begins with its column's caption. That is then taken off it, unless a sign stands before it."""
    start, rest = value.text[: len(caption)], value.text[len(caption) :]
    if caption_key(start) == caption_key(caption) and rest[:1] in f"{COLONS} " and has_word(rest):
        value.caption = caption
        if not _sign_in(_ends(value)[0]):
            value.text = rest.lstrip(f"{COLONS} ")
    return bool(value.caption)


def _restore_caption(value: Value) -> None:
    if value.label and value.label[0].node.index > value.pieces[0].node.index:
        value.pieces = [*value.pieces, *value.label]
    elif value.label:
        value.pieces, value.before = [*value.label, *value.before, *value.pieces], ()
        while value.pieces[0].type == MARK and not _sign_in(value.pieces[0].text):
            del value.pieces[0]
    value.text = text_of(value.pieces).rstrip(",;|·• ")
    value.caption, value.label = "", ()


def _restore_marks_of_captions(values: Sequence[Value]) -> None:
    """Where a sign stands before the caption of a few records, both stay in their values."""
    labels = [text_of(value.label) if value.label else "" for value in values]
    signs = ["" if label[:1].isalnum() else _sign_in(re.split(r"\w", label, maxsplit=1)[0]) for label in labels]
    counts = Counter(signs)
    for value, sign in zip(values, signs, strict=True):
        if sign.strip(_BRACKETS) and 2 * counts[sign] < len(signs):
            caption = value.caption
            _restore_caption(value)
            value.caption = caption


def _sign_in(marks: str) -> str:
    return marks.translate(_WITHOUT_SEPARATORS)


def _restore_marks(values: Sequence[Value], records: int) -> None:
    ends = [_ends(value) for value in values]
    if not any(map(any, ends)):
        return
    leads, trails = ([_sign_in(marks) for marks in side] for side in zip(*ends, strict=True))
    opening = [value.opens_line for value in values]
    separator = _separator(values, [lead for lead, opens in zip(leads, opening, strict=True) if not opens], records)
    is_bullet = len(set(leads)) == 1 and (len(values) > 1 or records == 1)
    is_ending = len(set(trails)) == 1 and (len(values) > 1 or records == 1)
    for value, (before, after), lead, trail in zip(values, ends, leads, trails, strict=True):
        is_number = is_amount(value.text)
        if not value.opens_line and lead.startswith(separator):
            before, lead = before[_end_of(before, separator) :], lead[len(separator) :]
        elif is_bullet and lead != CROSS and not (is_number and lead[-1:] in _SIGNS):
            lead = ""
        if lead.strip("" if is_number else _BRACKETS):
            value.text = before.lstrip(_SEPARATORS + ")]") + value.text
            value.pieces = [*(mark for mark in value.before if mark.text.strip() in before), *value.pieces]
        if not is_ending and trail.strip("" if is_number else _BRACKETS + _DASHES):
            value.text += after.rstrip(_SEPARATORS + "([")
            value.pieces = [*value.pieces, *(mark for mark in value.after if mark.text in after)]


def _end_of(marks: str, separator: str) -> int:
    """Where the signs of a separator end, in the marks that begin with it."""
    end = 0
    for character in separator:
        end = marks.index(character, end) + 1
    return end


def _separator(values: Sequence[Value], leads: Sequence[str], records: int) -> str:
    """The signs that set a column off from the value before it on its line. Before amounts, all records must agree."""
    if len(leads) < min(records, 2):
        return ""
    if 2 * sum(is_amount(value.text) for value in values) > len(values):
        shortest = min(leads, key=len)
        return shortest.partition("<")[0] if all(lead.startswith(shortest) for lead in leads) else ""
    lead, count = Counter(leads).most_common(1)[0]
    return lead if 2 * count > len(leads) else ""


def _ends(value: Value) -> tuple[str, str]:
    """The marks that were taken off a value's two ends, as they are written."""
    pieces = value.pieces
    if not value.before and not value.after and len(pieces) == 1 and len(pieces[0].text) == len(value.text):
        return "", ""
    # On a line of its own, a mark stands for a value that is missing.
    after = takewhile(lambda mark: mark.gap <= Gap.SPACE, value.after)
    before, found, rest = text_of([*value.before, *pieces, *after]).partition(value.text)
    return (before, rest) if found and not has_word(before + rest) else ("", "")


def tells_records_apart(control: Column, records: int) -> bool:
    """Whether a column of controls says something all the same, as "Sold out" does among "Add to basket".

    Words that the record shows elsewhere do not count, as in "Compare Cedar stool". Their order does.
    """
    if control.distinct == 1:
        is_disabled = any("disabled" in node.attrs for node in control.elements[0])
        field = stock_value(control.texts[0])
        is_status = is_disabled or field == "badge" or (field == "status" and not any(control.urls))
        is_odd = len(control.values) == 1 < records
        is_badge = len(control.values) <= _MOSTLY * records and control.mostly(_is_badge)
        return control.type == WORDS and (is_odd or ((is_status or is_badge) and not control.caption))
    texts = [dict.fromkeys(words(value.text)) for value in control.values]
    said = []
    for value, text in zip(control.values, texts, strict=True):
        others = " ".join([piece.text for piece in value.record.pieces if piece not in value.pieces]).casefold()
        said.append({word for word in text if word not in others})
    shared = set().union(*said).intersection(*texts)
    telling = [own | shared for own in said]
    return len({tuple(word for word in text if word in own) for own, text in zip(telling, texts, strict=True)}) > 1


def _is_badge(value: Value) -> bool:
    """Whether it only looks like a control, or shares one with its record's picture or words. A command is none."""
    if changes_state("", None, value.text):
        return False
    page, own = value.record.page, [piece.leaf for piece in value.pieces]
    for box in value.core.node.ancestors():
        if box.tag in _CONTROLS or "onclick" in box.attrs or box.attrs.get("role") == "button":
            others = [leaf for leaf in page.leaves[box.start : box.stop] if leaf not in own]
            is_card = page.link_url(box) == value.record.url or box.tag not in _CONTROLS
            return any(has_word(leaf.text) and is_card if leaf.text else not is_small(leaf.node) for leaf in others)
    return True
