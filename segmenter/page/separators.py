"""Where a record or a value may end inside a text node: at a separator, and in `pre` at a line end or a column gap."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from segmenter.lazy import regex
from segmenter.page.nodes import Gap, Node
from segmenter.page.visibility import clean

_BULLETS = "•◦▪●■◆★"  # these divide even with no space beside them
_BARS = "~|¦‖·｜"
_HABIT = 3  # times in one element's own text; punctuation that comes less often is part of a title or a sentence

_SEPARATOR = rf"[{_BULLETS}]+|(?<![^ ])[{_BARS}]+(?![^ ])"
_PUNCTUATION = regex(r"(?<=\s)(?:[-–—/*#+]|::|//|--)(?=\s)|;(?=\s)")
_DASHES = r"\-–—/*:#+"
# A mark that always may, or a run of dashes between spaces. A pattern that starts with one set is searched far faster.
may_divide = re.compile(rf"[{_BULLETS}{_BARS};{_DASHES}](?:(?<![{_DASHES}])|(?<=\s.)[{_DASHES}]*\s)").search
_LAYOUT = regex(r"(\s*\n\s*|[ \xa0]*\t\s*|[ \xa0]{2,}\s*)")
_is_separator = re.compile(rf"[{_BULLETS}{_BARS}]+|[-–—/*:#+;]{{1,2}}").fullmatch

Piece = tuple[Gap, str]  # a text, and what a reader sees before it


def is_separator(text: str) -> bool:
    """Whether a leaf only divides its neighbours."""
    return _is_separator(text) is not None


def separators_in(element: Node) -> re.Pattern[str]:
    """What divides the element's own text."""
    marks = [mark for child in element.children if child.text for mark in _PUNCTUATION.findall(child.text)]
    counts = Counter(marks).items() if len(marks) >= _HABIT else ()
    return _pattern(tuple([mark for mark, count in counts if count >= _HABIT]))


@lru_cache(maxsize=256)
def _pattern(habits: tuple[str, ...]) -> re.Pattern[str]:
    marks = [rf"{'(?<![^ ])' * (mark != ';')}{re.escape(mark)}(?![^ ])" for mark in habits]
    return re.compile(f"({'|'.join([_SEPARATOR, *marks])})")


def divide(text: str, separators: re.Pattern[str]) -> list[Piece]:
    """The pieces of a cleaned text, each separator a piece of its own. They join to the text."""
    parts = separators.split(text)
    pieces, spaced = [], False
    for part in parts:
        if bare := part.strip():
            pieces.append((Gap.SPACE if spaced or part[0] == " " else Gap.NONE, bare))
        spaced = part.endswith(" ")
    return pieces


def preformatted(written: str, separators: re.Pattern[str]) -> Iterator[Piece]:
    """The pieces of a text whose white space shows. The last one is empty, and has the gap after the text."""
    gap = Gap.NONE
    for number, part in enumerate(_LAYOUT.split(written)):
        if number % 2 or not (text := clean(part)):
            gap = max(gap, gap_of(part))
            continue
        gap = max(gap, Gap.SPACE if part[0].isspace() else Gap.NONE)
        for own, piece in divide(text, separators):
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
