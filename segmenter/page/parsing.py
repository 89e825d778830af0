"""HTML text to nodes, and a user's lxml tree to a stream of events."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from sys import intern
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from segmenter.lazy import regex
from segmenter.page.bounds import check_markup
from segmenter.page.building import build_nodes, too_large
from segmenter.page.composing import composed, prepared
from segmenter.page.halves import joined_halves
from segmenter.page.nodes import END, NO_ATTRS, TEXT, Event, Node
from segmenter.page.styles import applies_on_screen, apply_styles
from segmenter.settings import Limits

_CODE = frozenset({"script", "style"})
_STYLES = "style:not(noscript *, [shadowroot] *)"
_USUALLY_CLOSED = ("<img", "<br", "<meta", "<link", "<input", "<path")
_SELF_CLOSED = regex(r"<(div|span|a|i|p|li|script|iframe|textarea)(\s[^<>]*?[\"'\s]|\s?)/>", re.IGNORECASE)


def parse(html: str, limits: Limits, name: str) -> list[Node]:
    """The tree that a browser shows, less its comments. Text that only a comment divides is one piece."""
    html = html.replace("\0", "") if "\0" in html else html
    check_markup(html, limits, name)
    source, is_in_parts = prepared(html)
    tree = LexborHTMLParser(_close_self_closed(source).encode("utf-8", "replace"))
    nodes = _copied(tree.root, limits, name)
    apply_styles(nodes, [style.text() for style in tree.css(_STYLES) if _is_on_screen(style.attributes)])
    return _with_whole_tables(build_nodes(composed(nodes, html), limits, name) if is_in_parts else nodes, limits, name)


def parse_lxml(tree: Any, limits: Limits, name: str) -> list[Node]:
    """The nodes of an lxml element or tree."""
    nodes = build_nodes(from_lxml(tree), limits, name)
    styles = tree.xpath(".//style[not(ancestor::noscript or ancestor::template)]")
    apply_styles(nodes, [style.text or "" for style in styles if _is_on_screen(style.attrib)])
    return _with_whole_tables(nodes, limits, name)


def _with_whole_tables(nodes: list[Node], limits: Limits, name: str) -> list[Node]:
    return build_nodes(joined, limits, name) if (joined := joined_halves(nodes)) else nodes


def _is_on_screen(attrs: Mapping[str, str | None]) -> bool:
    return applies_on_screen(attrs.get("media") or "") and "amp-boilerplate" not in attrs


def _copied(source: LexborNode | None, limits: Limits, name: str) -> list[Node]:
    """The parser's tree as `build_nodes` would make it. Every page comes this way, so it goes without events."""
    nodes: list[Node] = []
    following: list[LexborNode | None] = []  # what comes after each open element
    tags: dict[int, str] = {}  # one string for each tag, as equal strings that are one object compare faster
    parent: Node | None = None
    count = elements = depth = 0
    max_depth, max_elements = limits.depth, limits.elements
    text = ""
    while True:
        if source is not None:
            if (tag := tags.get(source.tag_id)) is None:
                tag = tags[source.tag_id] = intern(source.tag or "")
            if tag < "A":  # text, a comment or a doctype, whose names start with a mark
                text += source.text_content or ""
                source = source.next
                continue
        if text and not text.isspace():
            nodes.append(Node(nodes, TEXT, NO_ATTRS, parent, depth, count, count := count + 1, text))
            text = ""
        if source is not None:
            attrs: Any = source.attributes or NO_ATTRS
            if attrs and None in attrs.values():  # one that is written with no value
                attrs = {key: value or "" for key, value in attrs.items()}
            nodes.append(parent := Node(nodes, tag or "", attrs, parent, depth, count, count := count + 1, "", text))
            if depth > max_depth or elements == max_elements:
                raise too_large(depth, limits, name)
            elements += 1
            depth += 1
            following.append(source.next)
            source = None if tag in _CODE and not _is_data(attrs) else source.first_child
        elif parent is not None:
            parent.end = count
            if text:
                parent.space_last = text
            parent, source = parent.parent, following.pop()
            depth -= 1
        if not depth:
            return nodes
        text = ""


def from_lxml(tree: Any) -> Iterator[Event]:
    """The events of an lxml element or tree, as it stands: parsing its HTML again could change it."""
    from lxml import etree

    root = tree.getroot() if hasattr(tree, "getroot") else tree
    text = ""
    for action, element in etree.iterwalk(root, events=("start", "end", "comment", "pi")):
        if action == "start":
            tag, attrs = str(element.tag).rpartition("}")[2].lower(), dict(element.attrib)
            yield text, tag, attrs
            text = "" if tag in _CODE and not _is_data(attrs) else element.text or ""
            continue
        if action == "end":
            yield text, END, NO_ATTRS
            text = ""
        text += element.tail or ""


def _is_data(attrs: Mapping[str, str]) -> bool:
    """Code is most of many pages' bytes, and of it only JSON-LD says anything about records."""
    return "ld+json" in (attrs.get("type") or "")


def _close_self_closed(html: str) -> str:
    """Read `<div/>` as its author meant it, if no end tag is left for it. A browser would nest all that follows."""
    ends = (piece[piece.rfind("<") :] for piece in html.split("/>")[:-1])
    tags = (_SELF_CLOSED.match(f"{end}/>") for end in ends if not end.startswith(_USUALLY_CLOSED))
    found = Counter(match[1].lower() for match in tags if match)
    if not found:
        return html
    lower = html.lower()
    meant = {
        tag
        for tag, count in found.items()
        if len(re.findall(rf"<{tag}[\s/>]", lower)) - len(re.findall(rf"</{tag}[\s>]", lower)) >= count
    }
    return _SELF_CLOSED.sub(lambda m: f"<{m[1]}{m[2]}></{m[1]}>" if m[1].lower() in meant else m[0], html)
