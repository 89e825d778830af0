"""An A to Z index: a list that goes on under the next letter."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from segmenter.cues.paging.markup import is_marked_current
from segmenter.lazy import regex
from segmenter.page import Node, Page, Span
from segmenter.page.urls import canonical

_LEAST_LETTERS = 3
_APART = 30  # leaves between two letters that have links; those between them have no records
_MOSTLY = 0.8
_ENTRY = regex(r"[^\W\d_](?: ?[-–] ?[^\W\d_])?|0 ?[-–] ?9|#")


def letters_after(page: Page, spans: Sequence[Span]) -> list[Node]:
    """The links to the other letters, if this is the index itself or its first page.

    A list that starts at a later letter is what the user asked for, and so is a search that has the index beside it.
    """
    links = index_of(page, spans)
    if not links or not spans:
        return links
    here = canonical(page.url)
    labels = {link: page.text_of(link) for link in links}
    own = [link for link in links if is_marked_current(link) or canonical(page.link_url(link) or "") == here]
    first = min((label for label in labels.values() if label[0].isalpha()), default="").upper()
    if own:
        is_first = own[0] is links[0] or labels[own[0]].upper() == first
        return [link for link in links if link not in own] if is_first else []
    before = page.leaves[max(links[0].start - _APART, 0) : links[0].start]
    unlinked = [leaf.text.strip("|·[] ") for leaf in before if leaf.link is None]
    if any(_is_letter(text) and text.upper() < first and _start_with(page, spans, text) for text in unlinked):
        return links
    if "?" not in page.url and _start_with(page, spans, first):
        return [link for link in links if labels[link].upper() != first]
    return []


def index_of(page: Page, spans: Sequence[Span] = ()) -> list[Node]:
    """The longest row of links outside the records that bear letters in their order, each to a page of its own."""
    start, stop = (spans[0].start, spans[-1].stop) if spans else (0, 0)
    short = (leaf for leaf in (*page.leaves[:start], *page.leaves[stop:]) if len(leaf.text) <= 5)
    entries = {leaf.link: leaf.text for leaf in short if leaf.link and _ENTRY.fullmatch(leaf.text)}
    labels = {link: text.upper() for link, text in entries.items() if link.stop - link.start == 1}
    rows: list[list[Node]] = [list(labels)[:1]]
    for before, link in pairwise(labels):
        in_order = labels[before] < labels[link] or not labels[link].isascii() or not labels[link][0].isalpha()
        if in_order and link.start - before.start <= _APART:
            rows[-1].append(link)
        else:
            rows.append([link])
    row = max(rows, key=len)
    pages = {canonical(page.link_url(link) or "") for link in row}
    has_letters = any(labels[link][0].isalpha() for link in row)
    return row if has_letters and len(pages) == len(row) >= _LEAST_LETTERS else []


def _is_letter(text: str) -> bool:
    return bool(_ENTRY.fullmatch(text)) and text[0].isalpha()


def _start_with(page: Page, spans: Sequence[Span], label: str) -> bool:
    """Whether the records are filed under it, by a word near their start, as under a surname."""
    texts = (unicodedata.normalize("NFD", page.text(*span)).upper().split()[:4] for span in spans)
    low, high = label[0].upper(), label[-1].upper()
    return sum(any(low <= word[0] <= high for word in words) for words in texts) >= _MOSTLY * len(spans)
