"""Where a record or a value may end inside a text node: at a separator, and in `pre` at a line end or a column gap."""

from __future__ import annotations

import re
from collections.abc import Iterator

from segmenter.page.nodes import Gap
from segmenter.page.visibility import clean

_BULLETS = "•◦▪●■◆★"  # these divide even with no space beside them
_BARS = "~|¦‖·｜"
_PUNCTUATION = (" / ", " - ", " – ", " — ", " * ", " :: ", " // ", " -- ", " # ", " + ", "; ")
_HABIT = 3  # times in one text; punctuation that comes less often is part of a title or a sentence

_SEPARATOR = rf"[{_BULLETS}]+|(?<![^ ])[{_BARS}]+(?![^ ])"
_may_divide = re.compile(rf"[{_BULLETS}{_BARS};]| [-–—/*:#+]+ ").search
_LAYOUT = re.compile(r"(\s*\n\s*|[ \xa0]*\t\s*|[ \xa0]{2,}\s*)")
_is_separator = re.compile(rf"[{_BULLETS}{_BARS}]+|[-–—/*:#+;]{{1,2}}").fullmatch

Piece = tuple[Gap, str]  # a text, and what a reader sees before it


def is_separator(text: str) -> bool:
    """Whether a leaf only divides its neighbours."""
    return _is_separator(text) is not None


def divide(text: str) -> list[Piece] | None:
    """The pieces of a cleaned text, each separator a piece of its own; None if it is one. They join to the text."""
    if not _may_divide(text):
        return None
    habits = [re.escape(mark).replace(r"\ ", " ") for mark in _PUNCTUATION if text.count(mark) >= _HABIT]
    marks = [rf"(?<![^ ]){mark.strip()}(?![^ ])" if mark[0] == " " else rf"{mark.strip()}(?![^ ])" for mark in habits]
    parts = re.split(f"({'|'.join([_SEPARATOR, *marks])})", text)
    pieces, spaced = [], False
    for part in parts:
        if bare := part.strip():
            pieces.append((Gap.SPACE if spaced or part[0] == " " else Gap.NONE, bare))
        spaced = part.endswith(" ")
    return pieces if len(pieces) > 1 else None


def preformatted(written: str) -> Iterator[Piece]:
    """The pieces of a text whose white space shows. The last one is empty, and has the gap after the text."""
    gap = Gap.NONE
    for number, part in enumerate(_LAYOUT.split(written)):
        if number % 2 or not (text := clean(part)):
            gap = max(gap, gap_of(part))
            continue
        gap = max(gap, Gap.SPACE if part[0].isspace() else Gap.NONE)
        for own, piece in divide(text) or [(Gap.NONE, text)]:
            yield max(gap, own), piece
            gap = Gap.NONE
        gap = Gap.SPACE if part[-1].isspace() else Gap.NONE
    yield gap, ""


def gap_of(space: str) -> Gap:
    """What white space looks like where it shows."""
    if lines := space.count("\n"):
        return Gap.LINE if lines == 1 else Gap.BLANK_LINE
    if not space.isspace():
        return Gap.NONE
    return Gap.COLUMN if len(space) > 1 or space == "\t" else Gap.SPACE
