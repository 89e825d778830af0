"""The selector of a pager's "next" link.

It must hold on every page of the list, where the link has other neighbours and another number. So it is built only
from what calls the link "next", and never from where it stands.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from segmenter.cues.paging.markup import CURRENT_NAME, NEXT_NAME, PAGER_LEVELS
from segmenter.page import TEXT, Node, Page
from segmenter.templates.selectors.predicates import labels, names, node_test
from segmenter.templates.selectors.xpath import normal_space, quote

_LABELS = ("aria-label", "title", "value", "alt")
_NUMBERED = "[number(.) > 0]"


def pager_paths(page: Page, link: Node) -> Iterator[str]:
    """Selectors for this link, the soundest first: each on the whole page, and then in the pager alone."""
    above = (label for up in list(link.ancestors())[:PAGER_LEVELS] for label in labels(up)[:1])
    holder = next((label for label in above if not NEXT_NAME.search(label.lower())), None)
    for path in _ways(page, link):
        if holder:
            yield f"//{holder}//{path}"
        yield f"//{path}"


def _ways(page: Page, link: Node) -> Iterator[str]:
    test = node_test(link)
    yield from (f"{test}[{name}]" for name in _named(link, NEXT_NAME))
    if link.parent:
        yield from (f"{node_test(link.parent)}[{name}]/{test}" for name in _named(link.parent, NEXT_NAME))
    parts = page.nodes[link.index : link.end]
    texts = [normal_space(part.text) for part in parts if part.tag == TEXT]
    if texts and (quoted := _constant(texts[0])):
        says = f"normalize-space()={quoted}"
        yield f"{test}[{says}]" if len(texts) == 1 else f"{test}[.//text()[{says}]]"
    yield from (f"{test}[{predicate}]" for predicate in _said(link, _LABELS))
    for icon in parts[1:]:
        predicates = [*_said(icon, (*_LABELS, "src")), *_named(icon, NEXT_NAME)]
        yield from (f"{test}[.//{node_test(icon)}[{predicate}]]" for predicate in predicates)
    if page.text_of(link).isdecimal():
        yield from _after_the_current_number(page, link)


def _said(node: Node, attributes: Sequence[str]) -> list[str]:
    return [f"@{name}={quoted}" for name in attributes if (quoted := _constant(node.attrs.get(name, "")))]


def _named(node: Node, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names(node) if pattern.search(name.lower())]


def _constant(text: str) -> str | None:
    """The text as an XPath string, unless it has a page number."""
    return quote(text) if text.strip() and not re.search(r"[\d\x00-\x1f]", text) else None


def _after_the_current_number(page: Page, link: Node) -> Iterator[str]:
    item, below = link, ""
    while item.parent and len(item.parent.children) == 1:
        item, below = item.parent, f"/{node_test(item)}{below}"
    before = [node for node in item.parent.children if node.index < item.index] if item.parent else []
    current = next((node for node in reversed(before) if page.text_of(node).isdecimal()), None)
    if current is None or current.tag == TEXT:
        return
    marks = _named(current, CURRENT_NAME) or (
        ["not(descendant-or-self::a[@href])"] if page.leaves[current.start].link is None else []
    )
    for mark in marks:
        yield f"{node_test(current)}[{mark}]{_NUMBERED}/following-sibling::{node_test(item)}{_NUMBERED}[1]{below}"
