"""One value of a table, and where it came from."""

from __future__ import annotations

from typing import NamedTuple

from segmenter.cues.values.kinds import CURRENCY, has_word, kind_of
from segmenter.lazy import regex

SHOWN = "shown"  # the source of a value that is more than its text nodes, or less
NUMBER = "number"  # the source of a number in JSON, which has one spelling in every language
FILE_NAME = "file-name"  # the source of a value that is the last part of a link's path
LINKED = "@ld:"  # how the source of a value from linked data begins

_LEADING_MARKS = regex(r"(?:[|·•»›,;:/▼►▸]+\s*|[-–—>~]+\s+)+")
_SIGN = regex(r"[-–—<>~] ?$")
_AMOUNT = regex(rf"(?:{CURRENCY.pattern} ?)?[.,]?\d")
_TRAILING_MARKS = regex(r"(?:\s*[|·•,;(\[]|\s+[-–—/»›>→~<]+)+$")


class Cell(NamedTuple):
    """A value, with the indexes of its leaves and, where it has no leaves, of its element.

    `source` is a site template's `take`, or `LINKED` and a path in the page's linked data.
    """

    value: str
    leaves: tuple[int, ...]
    source: str = "text"
    node: int | None = None
    items: tuple[int, ...] = ()  # for an inner list: the nodes of its items, or that of its table


def trim(text: str, *, opens_line: bool = True) -> str:
    """A value without the separators that stood between it and its neighbours. Stored site templates rely on it.

    A sign before an amount is no separator, unless other text stands before it on its line.
    """
    bare = without_marks(text)
    if len(bare) == len(text) or not is_amount(bare):
        return bare
    sign = _SIGN.search(text.partition(bare)[0])
    return f"{sign[0]}{bare}" if sign and (opens_line or sign[0][0] == "<") else bare


def is_amount(text: str) -> bool:
    """Whether a sign before it would change its meaning."""
    return _AMOUNT.match(text) is not None and kind_of(text) not in ("year", "date", "time", "phone")


def without_marks(text: str) -> str:
    """A text without the marks at its ends that may be separators."""
    if (text[0].isalnum() and (text[-1].isalnum() or text.endswith("..>"))) or not has_word(text):
        return text
    if leading := _LEADING_MARKS.match(text):
        text = text if text[0] == "/" and text[1] != " " else text[leading.end() :]
    if not text[-1].isalnum() and (trailing := _TRAILING_MARKS.search(text, max(0, len(text) - 8))):
        text = text[: trailing.start()]
    if text[0] in ")]":
        return text[1:].lstrip(" ,-|")
    for opening, closing in ("()", "[]", "<>"):
        if text[0] == opening and closing not in text:
            text = text[1:].lstrip()
        elif text[-1] == closing and opening not in text and len(text) > 4:
            text = text[:-1].rstrip()
    return text
