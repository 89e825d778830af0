"""Refuse oversized markup before parsing it: the parser's time grows with the square of the nesting depth."""

from __future__ import annotations

import re
from collections import Counter

from segmenter.lazy import regex
from segmenter.settings import Limits

_HARMLESS_TAGS, _HARMLESS_COPIES = 25_000, 1_000_000
_SLACK = 3  # the scan only estimates, so it refuses clear cases and leaves the rest to the exact count
_RAW_TEXT = regex(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)", re.DOTALL | re.IGNORECASE)
_START = regex(r"<[a-zA-Z]")
_TAG = regex(r"<(/?)([a-zA-Z][^\s/<>]*)([^<>]*)")
_VOID = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())
_ENDS_ITS_LIKE = frozenset("a dd dt li option p td th tr".split())
_SCOPES = frozenset("dl ol table ul".split())
_CELLS = frozenset("td th tr table".split())
_FORMATTING = frozenset("b big code em font i nobr s small strike strong tt u".split())
_FORMATTING_TAG = regex(rf"<(?:{'|'.join(sorted(_FORMATTING))})\b[^<>]*", re.IGNORECASE)


def check_markup(html: str, limits: Limits, name: str) -> None:
    if _is_harmless(html):
        return
    markup = _RAW_TEXT.sub("", html)
    if markup.count("<") > limits.elements and (count := _START.subn("", markup)[1]) > limits.elements:
        raise limits.refusal("elements", f"{name} has {count:,} elements")
    nesting = _Nesting()
    for closing, tag, rest in _TAG.findall(markup):
        if closing:
            nesting.close(tag.lower())
            continue
        nesting.open(tag.lower(), rest)
        if len(nesting.stack) + len(nesting.reopened) > limits.depth * _SLACK:
            raise limits.refusal("depth", f"{name} nests its elements too deeply")
        if nesting.copies > limits.elements * _SLACK:
            raise limits.refusal("elements", f"the unclosed tags of {name} multiply its elements")


def _is_harmless(html: str) -> bool:
    """However they nest, so few tags cannot hold the parser up. Each may copy every unclosed formatting element."""
    tags = html.count("<")
    return tags <= _HARMLESS_TAGS and (
        (tags // 2) ** 2 <= _HARMLESS_COPIES or tags * len(set(_FORMATTING_TAG.findall(html))) <= _HARMLESS_COPIES
    )


class _Nesting:
    """A rough copy of the parser's stack of open elements."""

    def __init__(self) -> None:
        self.stack: list[tuple[str, str]] = []
        self.counts: Counter[str] = Counter()
        self.scopes: list[int] = []  # the counts of optional tags mean nothing across a nested list or table
        self.reopened: set[tuple[str, str]] = set()  # unclosed formatting, which is copied into every later block
        self.copies = 0

    def open(self, tag: str, rest: str) -> None:
        if tag in _VOID or (rest.endswith("/") and self.counts["svg"]):
            return
        if tag in _ENDS_ITS_LIKE and self.counts[tag]:
            floor = self.scopes[-1] if self.scopes else 0
            if any(name == tag for name, _ in self.stack[max(floor, len(self.stack) - 50) :]):
                self.close(tag)
        if tag in _SCOPES:
            self.scopes.append(len(self.stack))
        self.stack.append((tag, rest))
        self.counts[tag] += 1

    def close(self, tag: str) -> None:
        if not self.counts[tag]:
            if tag in _FORMATTING:
                self.reopened.discard(next((entry for entry in self.reopened if entry[0] == tag), ("", "")))
            return
        while True:
            entry = self.stack.pop()
            self.counts[entry[0]] -= 1
            if entry[0] in _SCOPES:
                self.scopes.pop()
            if entry[0] == tag:
                break
            if entry[0] in _FORMATTING:
                self.reopened.add(entry)
        if tag in _CELLS:
            self.reopened.clear()
        self.copies += len(self.reopened)
