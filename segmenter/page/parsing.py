"""HTML text, or a user's lxml tree, to a stream of events."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from segmenter.page.bounds import check_markup
from segmenter.page.building import build_nodes
from segmenter.page.composing import composed, prepared
from segmenter.page.nodes import END, NO_ATTRS, Event
from segmenter.settings import Limits

_CODE = frozenset({"script", "style"})
_USUALLY_CLOSED = ("<img", "<br", "<meta", "<link", "<input", "<path")
_SELF_CLOSED = re.compile(r"<(div|span|a|i|p|li|script|iframe|textarea)(\s[^<>]*?[\"'\s]|\s?)/>", re.IGNORECASE)


def parse(html: str, limits: Limits, name: str) -> Iterator[Event]:
    """The tree that a browser shows, less its comments. Text that only a comment divides is one piece."""
    html = html.replace("\0", "") if "\0" in html else html
    check_markup(html, limits, name)
    source, is_in_parts = prepared(html)
    return composed(build_nodes(_events(source), limits, name), html) if is_in_parts else _events(source)


def _events(html: str) -> Iterator[Event]:
    node = LexborHTMLParser(_close_self_closed(html).encode("utf-8", "replace")).root
    open_nodes: list[LexborNode] = []
    text = ""
    while True:
        if node is None:
            yield text, END, NO_ATTRS
            node, text = open_nodes.pop().next, ""
            if not open_nodes:
                return
        elif (tag := node.tag) == "-text":
            text += node.text_content or ""
            node = node.next
        elif not tag or tag < "A":  # a comment or a doctype, whose names start with a mark
            node = node.next
        else:
            attrs: Any = node.attributes
            for value in attrs.values():
                if value is None:
                    attrs = {key: value or "" for key, value in attrs.items()}
                    break
            yield text, tag, attrs
            text = ""
            open_nodes.append(node)
            node = None if tag in _CODE and not _is_data(attrs) else node.first_child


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
