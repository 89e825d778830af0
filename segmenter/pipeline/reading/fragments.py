"""Rows that come with no page round them, as the answer to "load more" does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from segmenter.cues.status.boilerplate import record_nodes
from segmenter.lazy import regex
from segmenter.page import Page, Span
from segmenter.page.nodes import replay

_TURBO_WRAPPER = regex(r"</?turbo-(?:stream|frame)\b[^<>]*>|</?template>", re.IGNORECASE)
_TABLE_PART = regex(r"\s*(?:<!--.*?-->\s*)*<(?:tr|tbody)\b", re.IGNORECASE | re.DOTALL)
_MARKUP = regex(r"\s*<[a-zA-Z!]")


def as_markup(page: Page) -> Page:
    """The fragment, parsed so that rows stay rows. One that came inside JSON is taken out of it."""
    html = page.html if page.data is None else "".join(_markup_in(page.data))
    html = _TURBO_WRAPPER.sub("", html) if "<turbo-stream" in html else html
    return page.rewritten(f"<table>{html}</table>" if _TABLE_PART.match(html) else html)


def _markup_in(data: Any) -> list[str]:
    if isinstance(data, str):
        return [data] if _MARKUP.match(data) else []
    members = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [html for member in members for html in _markup_in(member)]


def has_markup(data: Any) -> bool:
    """Whether JSON wraps rows that are HTML already, and is not the records' own data."""
    values = data.values() if isinstance(data, dict) else ()
    inner = [part for value in values for part in (value.values() if isinstance(value, dict) else [value])]
    texts = [text for part in inner for text in (part if isinstance(part, list) else [part]) if isinstance(text, str)]
    return any(map(_MARKUP.match, texts))


def holds_nothing(data: Any) -> bool:
    """Whether JSON that brings no rows has a place for them that is empty, and is not just a message."""
    values = data.values() if isinstance(data, dict) else ()
    return not values or any(not value or (isinstance(value, dict) and holds_nothing(value)) for value in values)


def grafted(first: Page, spans: Sequence[Span], fragment: Page) -> tuple[Page, int]:
    """The first page with the fragment in place of its records, and by how much the fragment's leaves have moved.

    There the rows have the headings and the surroundings by which the list was learned.
    """
    holder, tops = record_nodes(first, spans)
    kind = tops[0].tag, tops[0].classes[:1]
    alike = [node for node in fragment.find(tops[0].tag) if (node.tag, node.classes[:1]) == kind or node.tag == "tr"]
    source = min(alike, key=lambda node: node.depth).parent if alike else None
    source = source or next(iter(fragment.find("body")), fragment.root)
    before = [child for child in holder.children if child.index < tops[0].index]
    children = [*before, *source.children]
    events = replay(first.root, lambda node: children if node is holder else node.children)
    return fragment.rebuilt(events), tops[0].start - source.start
