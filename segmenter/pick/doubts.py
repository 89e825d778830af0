"""Cells that look unlike the rest of their column. They only order the rows on the page, and change no value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import median

from segmenter.page.urls import is_web

_FEWEST = 4  # rows that show what is usual
_MOST = 0.75
_LONG, _SPARE = 4, 30  # times the usual length, and characters more


def doubts(values: Sequence[str]) -> dict[int, str]:
    """For the rows of one column that look wrong, why."""
    filled = [value for value in values if value]
    if len(filled) < _FEWEST:
        return {}
    kinds = [_kind(value) if value else "" for value in values]
    usual, count = Counter(filter(None, kinds)).most_common(1)[0]
    longest = _LONG * median(map(len, filled)) + _SPARE
    found = {}
    for row, (value, kind) in enumerate(zip(values, kinds, strict=True)):
        if not value and len(filled) >= _MOST * len(values):
            found[row] = "Empty, where most rows have a value"
        elif value and kind != usual and count >= _MOST * len(filled) and "mixed" not in (kind, usual):
            found[row] = f"This is {kind}, where most rows have {usual}"
        elif len(value) > longest and kind != "an address":
            found[row] = "Far longer than in most rows"
    return found


def _kind(value: str) -> str:
    digits, letters = sum(map(str.isdigit, value)), sum(map(str.isalpha, value))
    if is_web(value):
        return "an address"
    return "text" if not digits else "a number" if letters <= digits else "mixed"
