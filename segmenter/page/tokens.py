"""Tokens and their types (Lerman et al. 2004, 3.1), by Unicode category."""

from __future__ import annotations

import re
import unicodedata
from enum import IntFlag
from functools import cache, lru_cache, reduce
from operator import or_

from segmenter.lazy import regex

# Scripts that are written without spaces: each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff"
# Combining marks, which `\w` leaves out: those of Latin, Cyrillic, Hebrew, Arabic, Thai and the Indic scripts.
COMBINING = "".join(chr(code) for code in range(0x300, 0xF00) if unicodedata.category(chr(code))[0] == "M")
_WORD = rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}]+|[{COMBINING}]+)+"
_WORDS = regex(rf"[a-z]++(?![^\x00-\x7f])|{_WORD}")  # the first branch only saves time
_ASCII_WORDS = regex(r"[a-z]+|\d+")
_TOKENS = regex(rf"{_WORD}|\S")
_LONGEST_NAME = 27  # characters; a sheet's name has at most 31, and a number may follow


class TokenType(IntFlag):
    HTML = 1  # stands for a leaf that is markup alone: an image or a bare link
    PUNCTUATION = 2
    ALPHABETIC = 4
    NUMERIC = 8
    CAPITALISED = 16
    LOWER_CASE = 32


def tokenize(text: str) -> list[str]:
    """Words, numbers and single marks of punctuation."""
    return _TOKENS.findall(text)


def words(text: str) -> list[str]:
    """The words and numbers in a form for matching: case and compatibility characters folded."""
    if text.isascii():
        return _ASCII_WORDS.findall(text.lower())
    return _WORDS.findall(unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=4096)
def token_type(token: str) -> TokenType:
    first = token[0]
    if first.isnumeric() and not first.isalpha():
        return TokenType.NUMERIC
    if first.isupper() or first.istitle():
        return TokenType.ALPHABETIC | TokenType.CAPITALISED
    if first.islower():
        return TokenType.ALPHABETIC | TokenType.LOWER_CASE
    return TokenType.ALPHABETIC if unicodedata.category(first)[0] in "LM" else TokenType.PUNCTUATION


def token_types(text: str) -> TokenType:
    """Every type that occurs in a leaf's text."""
    return _together(frozenset([token_type(token[0]) for token in tokenize(text)]))


@cache
def _together(types: frozenset[TokenType]) -> TokenType:
    return reduce(or_, types) if types else TokenType.HTML


def slug(title: str) -> str:
    """Letters and digits with `_` between words: it is safe as the name of a sheet, a table and a file."""
    folded = unicodedata.normalize("NFKC", title).casefold()
    plain = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in folded)
    name = "_".join(plain.split())
    if len(name) > _LONGEST_NAME:
        name = re.sub(r"_[^_]*$", "", name[: _LONGEST_NAME + 1])[:_LONGEST_NAME]
    return name
