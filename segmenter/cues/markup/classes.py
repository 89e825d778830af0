"""What an element's classes say that it is, as against the state that it is in."""

from __future__ import annotations

import re
from functools import lru_cache

from segmenter.lazy import regex
from segmenter.page import Node

_STRIPES = "odd|even|alt"
_STATES = "first|last|active|selected|current"
_HOLDERS = "row|line|item|child|cell|col|bg|tr|td"
# A state is a word of its own (`event` is not `even`), and last but for a holder (`last-row`, but not `last-name`).
_STATE_WORD = regex(
    rf"\b(?:{_STRIPES}|alternat(?:e|ing)|clearfix)\b|\b(?:is )?(?:{_STATES})(?=(?: (?:{_HOLDERS}))?$)"
    rf"|\b(?:{_STRIPES}|{_STATES})(?=(?:{_HOLDERS})$)|(?<=\w{{3}})(?:odd|even|(?<=row)alt)$"
)
_names_a_state = re.compile(f"{_STRIPES}|{_STATES}|clearfix").search  # spares most names the pattern above
_OF_ONE_ITEM = regex(
    rf"\d{{3}}|(?:^|[-_])(?:{_STRIPES}|{_STATES}|open|closed|new|hover|paged?|is|has|no|status|category|tag|instock"
    r"|loaded)(?:$|[-_\d])",
    re.IGNORECASE,
)
_WORDS = regex(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_ONLY_LETTERS = bytes(code if chr(code).islower() else ord(" ") for code in range(256))  # a table for `translate`


def words_of(name: str) -> list[str]:
    """`searchResult`, `search-result` and `search_result_2` alike give `search` and `result`."""
    if name.isascii() and name.islower():
        return name.encode().translate(_ONLY_LETTERS).decode().split()
    return [word.lower() for word in _WORDS.findall(name)]


@lru_cache(maxsize=8192)
def meaningful_classes(classes: str) -> tuple[str, ...]:
    """The classes of a `class` attribute, less serial numbers and states: `row1 oddRow event` is a row and an event."""
    return tuple(dict.fromkeys(filter(None, map(_meaning, classes.split()))))


def class_of(node: Node) -> str:
    """The first class that says what the element is."""
    return _first_meaning(node.attrs["class"]) if "class" in node.attrs else ""


@lru_cache(maxsize=8192)
def _first_meaning(classes: str) -> str:
    return next(filter(None, map(_meaning, classes.split())), "")


@lru_cache(maxsize=8192)
def _meaning(name: str) -> str:
    words = "-".join(words_of(name))
    return "-".join(_STATE_WORD.sub("", words.replace("-", " ")).split()) if _names_a_state(words) else words


def may_change(name: str) -> bool:
    """Whether a class or an id may tell of one item or one page. A stored selector must not rest on it."""
    return _OF_ONE_ITEM.search(name) is not None
