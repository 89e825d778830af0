"""The regular expressions that cut a value out of a longer text. The page's words stay text in them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.kinds import CURRENCY, has_digit, has_word
from segmenter.page.tokens import COMBINING
from segmenter.templates.selectors.examples import Example, is_edge, letter_places, letters

_SPECIAL = re.compile(r"[\\.^$*+?{}[\]|()]")
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\s+|.", re.DOTALL)
# What a pattern has several of gives nothing back. Else a search that fails tries every way to divide the text.
_WORD, _NUMBER = r"[^\W\d_]++", r"\d++(?:[.,]\d++)*+"
_SIGNS = r"[^\w\s.,:;()|·]++"  # a value such as `$$` or a tick
_PLUS_MINUS = "-+−"
_MARKS_BEFORE = re.compile(rf"(?:[^\w\s{COMBINING}]+[ \t]*|\t)\Z")
_MARKS_AFTER = re.compile(rf"[ \t]*[^\w\s{COMBINING}]+|\t")
_WORDS_BACKWARDS = re.compile(r"[^\w\n]*+\n?(?:[^\w\n]*+[^\W\d_]++){1,5}")
_WORD_AFTER = re.compile(r"\W*[^\W\d_]+")
_SIGNS_BEFORE = re.compile(r"(?:(?<!\w)[-+−~<>≤≥#@])?[$£¥\u20a0-\u20bf]? ?\Z")
_SIGNS_AFTER = re.compile(r"[%+°]| ?[$£¥\u20a0-\u20bf](?! ?\d)")
_CONTEXT = 80  # characters
_SHAPE_TOKENS = 14
_MOST_SEPARATORS = 6


class Cut(NamedTuple):
    pattern: str
    kind: str  # what it goes by: "caption", "words", "separator", "line" or "shape"
    words: str = ""  # of the page, which must be the same in other records
    optional_words: str = ""  # which it looks for, and can do without


def escape(text: str) -> str:
    """The pattern of this text, with any white space."""
    return r"\s*".join(_SPECIAL.sub(r"\\\g<0>", word) for word in text.split())


def place_in(text: str, example: Example, start: int = 0) -> tuple[int, int] | None:
    """Where the text first has the example, from `start` on, with the signs that belong to it."""
    if not example.key:
        return found.span() if (found := example.find_signs(text, start)) else None
    window = text[start : start + 4 * len(example.text) + 2000]
    places, own, at = letter_places(window), letters(window), -1
    while (at := own.find(example.key, at + 1)) >= 0 and len(places) == len(own):
        if is_edge(window, at) and (example.is_start or is_edge(window, at + len(example.key))):
            first, stop = start + places[at], start + places[at + len(example.key) - 1] + 1
            lead, trail = (re.search(edge, example.spelling) for edge in (r"\A[\W_]*", r"[\W_]*\Z"))
            if lead and lead[0] and text.endswith(lead[0], 0, first):
                first -= len(lead[0])
            elif text[first].isdigit() and (sign := _SIGNS_BEFORE.search(text, max(first - 3, 0), first)):
                first -= len(sign[0].lstrip())
            if trail and trail[0] and text.startswith(trail[0], stop):
                stop += len(trail[0])
            elif text[stop - 1].isdigit() and (sign := _SIGNS_AFTER.match(text, stop)):
                stop = sign.end()
            return first, stop
    return None


def cuts(text: str, start: int, stop: int, *, is_start: bool = False) -> Iterator[Cut]:
    """The ways to say where `text[start:stop]` stands. With `is_start`, the value may go on."""
    before, value, after = text[:start], text[start:stop], text[stop:]
    ends = [Cut("(.+)", "line"), Cut(r"([\s\S]+)", "line")] if is_start else []
    ends += _ends(value, after)
    for left in _beginnings(before, is_one_line="\n" not in value):
        for right in ends:
            kind = min(left.kind, right.kind, key=("caption", "words", "separator", "line").index)
            yield Cut(
                left.pattern + right.pattern,
                kind,
                left.words or right.words,
                left.optional_words or right.optional_words,
            )
    for shape in _shapes(value) if not is_start and (has_word(before) or has_word(after)) else ():
        group = rf"(?<![\d.,])({shape})(?!\d)" if value[0].isdigit() else f"({shape})"
        yield Cut(group, "shape")
        yield Cut(rf"{group}\W*$", "shape")
        yield Cut(rf"^\W*?{group}", "shape")
        if word := _WORD_AFTER.match(after[:_CONTEXT]):
            yield Cut(rf"{group}\s*{_singular(word[0])}", "words", word[0])
        for left in _captions(before):
            yield Cut(left.pattern + group, left.kind, left.words)


def _beginnings(before: str, *, is_one_line: bool) -> Iterator[Cut]:
    if not has_word(before[-_CONTEXT:]):
        yield Cut(r"\A" + (rf"(?:{escape(before)}\s*)?" if before.strip() else ""), "line")
        return
    yield from _captions(before)
    line = before.rpartition("\n")[2]
    if not has_word(line) and (count := before.count("\n")) <= _MOST_SEPARATORS:
        yield Cut(rf"\A(?:.*\n){{{count}}}", "line")
    if not has_word(line):
        if is_one_line:  # else its end would be looked for from every line
            yield Cut(r"\A[\s\S]*\n", "line")
        yield Cut("^", "line")
    elif marks := _MARKS_BEFORE.search(line[-_CONTEXT:]):
        mark = _separator(marks[0], line[: -len(marks[0])].endswith(" "), marks[0].endswith(" "))
        if (count := len(re.findall(mark, line))) <= _MOST_SEPARATORS:
            yield Cut(f"^.*?{mark}" if count == 1 else f"^(?>.*?{mark}){{{count}}}", "separator")
            if count == 1 and line == before:
                yield Cut(rf"\A(?:.*?{mark})?", "separator")
        yield Cut(f"^.*{mark}", "separator")
    elif len(words := line.split()) <= 2 and line.endswith(" "):
        yield Cut("^" + r"\S+ " * len(words), "separator")


def _captions(before: str) -> Iterator[Cut]:
    """The last word before the value, and the whole phrase that it ends."""
    found = _WORDS_BACKWARDS.match(before[: -_CONTEXT - 1 : -1])
    if not found:
        return
    phrase = re.split(r"[,;|·•:]\s(?=.*\w)", found[0][::-1])[-1].strip()
    kind = "caption" if phrase.endswith(tuple(COLONS)) else "words"
    space = r"\s*" if "\n" in before[len(before.rstrip()) :] else r"[ \t]*"
    is_word_end = phrase[-1].isalpha() and before[-1].isspace()
    for words in dict.fromkeys([phrase, *re.findall(r"[^\W\d_]+\W*\Z", phrase)]):
        opens_line = f"\n{before[-2 * _CONTEXT :]}".rstrip().endswith(f"\n{words}")
        edge = "^" if opens_line else r"\b" if words[0].isascii() else ""
        pattern = edge + escape(words) + (r"\b" if is_word_end else "") + space
        yield Cut(pattern, kind, words)
        if before.strip() == words:
            yield Cut(rf"\A(?:{pattern[1:]})?", "line", optional_words=words)


def _ends(value: str, after: str) -> Iterator[Cut]:
    body = r"[\s\S]" if "\n" in value else "."
    line = after.partition("\n")[0]
    if not has_word(line):
        marks = rf"(?:\s*{escape(line)})?" if line.strip() else ""
        if "\n" not in value:
            yield Cut(f"(.+?){marks}$" if marks else "(.+)", "line")
        if not has_word(after):
            yield Cut(r"([\s\S]+)", "line")
        elif after.strip().count("\n") == 0:
            yield Cut(r"([\s\S]+)\n", "line")
    elif marks_after := _MARKS_AFTER.match(line):
        mark = _separator(marks_after[0], line.startswith(" "), line[marks_after.end() :].startswith(" "))
        yield Cut(f"({body}+?)(?:{mark}|$)", "separator")
        yield Cut(f"({body}+?){mark}", "separator")
        yield Cut(f"({body}+){mark}", "separator")
    elif line.startswith(" "):
        if " " not in value:
            yield Cut(r"(\S+)", "separator")
        if line[1].isdigit() or CURRENCY.match(line, 1):
            yield Cut(rf"({body}+?) [^\w\s]?\d", "separator")
    if word := _WORD_AFTER.match(after[:_CONTEXT]):
        ending = rf"\s{'+' if after[0].isspace() else '*'}{escape(word[0])}" + (r"\b" if word[0].isascii() else "")
        yield Cut(f"({body}+?){ending}", "words", word[0])
        yield Cut(f"({body}+){ending}", "words", word[0])
        yield Cut(rf"({body}+?)(?:{ending}|\Z)", "separator", optional_words=word[0])


def _separator(marks: str, has_space_before: bool, has_space_after: bool) -> str:
    if not marks.strip():
        return r"\t"
    return " " * has_space_before + escape(marks) + " " * has_space_after


def _singular(words: str) -> str:
    """A count of one has its word with no plural ending."""
    return escape(words.removesuffix("s") if len(words.strip()) > 3 else words)


def _shapes(value: str) -> list[str]:
    """Patterns for values like this one: with numbers of any length, and with as many digits."""
    if not has_word(value):
        return [_SIGNS]
    tokens = _TOKEN.findall(value.lstrip(_PLUS_MINUS))
    if not has_digit(value) or len(tokens) > _SHAPE_TOKENS:
        return []

    def shape(token: str, *, is_strict: bool) -> str:
        if token[0].isdigit():
            return rf"\d{{{len(token)}}}" if is_strict and token.isdigit() and len(token) > 2 else _NUMBER
        return _WORD if token[0].isalpha() else r"\s*" if token.isspace() else escape(token)

    sign = f"[{_PLUS_MINUS}]?" if value[0] in _PLUS_MINUS else ""
    shapes = ("".join(shape(token, is_strict=strict) for token in tokens) for strict in (False, True))
    return [sign + pattern for pattern in dict.fromkeys(shapes)]
