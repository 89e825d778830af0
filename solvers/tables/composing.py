"""One page from the lists of many parents, so that their items are aligned together like any list's records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from segmenter.page import TEXT, Node, Page, Span
from segmenter.page.nodes import END, NO_ATTRS, Event, replay
from segmenter.page.visibility import is_hidden
from segmenter.solvers.tables.items import FoundList

_CLOSE: Event = "", END, NO_ATTRS
_ADDRESSES = ("href", "src", "data-src", "data-href", "data-url")
_HIDING = ("hidden", "style", "class")
_ITEM = "x-item"  # marks an item's elements with its number, and is read by no other step
_GROUPS = ("tbody", "thead", "tfoot", "body", "html", "td", "th", "tr")  # these cannot stand in a body by themselves


def composed(lists: Sequence[tuple[Page, FoundList]]) -> tuple[Page, list[Span | None]]:
    """The page, and the span of each item on it in turn. Links lead where they did."""
    first = lists[0][0]
    page = first.rebuilt(_events(lists), html="", data=None)
    spans: list[Span | None] = [None] * sum(len(found.items) for _, found in lists)
    for node in page.nodes:
        if node.attrs and _ITEM in node.attrs and node.start < node.stop:
            earlier = spans[number := int(node.attrs[_ITEM])]
            spans[number] = Span(earlier.start if earlier else node.start, node.stop)
    return page, spans


def _events(lists: Sequence[tuple[Page, FoundList]]) -> Iterator[Event]:
    first = lists[0][0]
    yield "", "html", {name: value for name, value in first.root.attrs.items() if name == "lang"}
    for style in first.find("style"):
        yield from replay(style)
    yield "", "body", NO_ATTRS
    number, opened = 0, None
    for page, found in lists:
        holder, is_table = found.holder, found.items[0][0].tag == "tr"
        if opened != (found.kind, is_table, bool(found.head)):  # the lists with one header stand under it together
            if opened:
                yield _CLOSE
            role = {"role": holder.attrs["role"]} if "role" in holder.attrs else NO_ATTRS
            yield "", "table" if is_table else "div" if holder.tag in _GROUPS else holder.tag, role
            yield from _within("thead" if is_table else "", (_copy(page, row) for row in found.head))
            opened = found.kind, is_table, bool(found.head)
        copies = (_copy(page, node, at) for at, item in enumerate(found.items, number) for node in item)
        yield from _within("tbody" if is_table else "", copies)  # a cell that spans rows ends with its parent
        number += len(found.items)
    yield from [_CLOSE] * 3


def _within(tag: str, parts: Iterable[Iterable[Event]]) -> Iterator[Event]:
    inner = chain.from_iterable(parts)
    return chain([("", tag, NO_ATTRS)], inner, [_CLOSE]) if tag else inner


def _copy(page: Page, node: Node, item: int | None = None) -> Iterator[Event]:
    mark = {} if item is None else {_ITEM: str(item)}
    if node.tag == TEXT:
        yield from [("", "span", mark), (node.text, END, NO_ATTRS)]
        return
    events = replay(node)
    text, tag, attrs = next(events)
    if node.start < node.stop and is_hidden(attrs):  # its page shows it all the same
        attrs = {name: value for name, value in attrs.items() if name not in _HIDING}
    yield text, tag, {**_resolved(page, attrs), **mark}
    yield from ((text, tag, _resolved(page, attrs) if attrs else attrs) for text, tag, attrs in events)


def _resolved(page: Page, attrs: Mapping[str, str]) -> Mapping[str, str]:
    urls = {name: url for name in _ADDRESSES if attrs.get(name, "#") != "#" and (url := page.resolve(attrs[name]))}
    if not urls and _ITEM not in attrs:
        return attrs
    return {name: urls.get(name, value) for name, value in attrs.items() if name != _ITEM}
