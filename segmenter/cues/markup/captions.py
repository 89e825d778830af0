"""Captions: the words that say what a value is, such as "Price:"."""

from __future__ import annotations

from segmenter.cues.values.kinds import has_word, kind_of
from segmenter.lazy import regex

COLONS = ":："
_MAX_WORDS = 7
_MAX_CHARACTERS = 60
_WHOLE = regex(r"[\W_]*([^\W\d_][^:：]{0,59}?) ?[:：]")
_LEADING = regex(r"([^\W\d_][^:：\d]{0,39}?)\s?(?::(?=\s|[^\W_]|[$£€]|$)|：)")


def could_be_caption(text: str) -> bool:
    """A few words that are no price, date or other value."""
    return len(text) <= _MAX_CHARACTERS and text[:1].isalpha() and not kind_of(text)


def as_caption(text: str) -> str:
    """The words of a text such as "Price:", or ""."""
    found = _WHOLE.fullmatch(text) if text[-1:] in COLONS else None
    return found[1] if found and found[1].count(" ") < _MAX_WORDS else ""


def leading_caption(text: str) -> str:
    """The start of a text such as "Price: $4", up to and with its colon, or ""."""
    found = _LEADING.match(text) if ":" in text or "：" in text else None
    return found[0] if found and found[1].count(" ") < _MAX_WORDS else ""


def split_caption(text: str) -> tuple[str, str]:
    """The caption's words and the rest of a text such as "Price: $4"; the caption is "" if there is none."""
    start = leading_caption(text)
    rest = text[len(start) :].lstrip()
    return (start[:-1].rstrip(), rest) if start and has_word(rest) else ("", text)
