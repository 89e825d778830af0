"""A page as an lxml tree, built node by node so that both trees have one shape."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from cssselect import HTMLTranslator, SelectorError
from lxml import etree, html

from segmenter.errors import UsageError
from segmenter.page.nodes import TEXT, Node

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9_.-]|^[^A-Za-z_]")
_XPATH_START = re.compile(r"\s*(?:/|\./|\.\./|\(|[a-z-]+::(?!before|after|text|attr)|id\()")


class Elements:
    """The lxml tree of a page, and the way from its elements to the page's nodes and back."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._elements: dict[Node, Any] = {}
        self._texts: dict[tuple[Any, bool], Node] = {}  # (element, is its tail) -> text node
        last_child: dict[Node, Any] = {}
        for node in nodes:
            parent = node.parent
            if parent is not None and (node.tag == TEXT or node.space_before):
                previous = last_child.get(parent)
                holder = self._elements[parent] if previous is None else previous
                setattr(holder, "text" if previous is None else "tail", _NOT_XML.sub(" ", node.text or " "))
                if node.tag == TEXT:
                    self._texts[holder, previous is not None] = node
                    continue
            tag, attrs = _name(node.tag), {_name(key): _NOT_XML.sub(" ", value) for key, value in node.attrs.items()}
            if parent is None:
                self._elements[node] = html.Element(tag, attrs)
            else:
                self._elements[node] = last_child[parent] = etree.SubElement(self._elements[parent], tag, attrs)
            if node.space_last and not node.children:
                self._elements[node].text = " "
        for parent, element in last_child.items():
            if parent.space_last:
                element.tail = " "
        self.root = self._elements[nodes[0]]
        self._nodes = {element: node for node, element in self._elements.items()}

    def element(self, node: Node) -> Any:
        """The lxml element of an element node."""
        return self._elements[node]

    def node(self, found: Any) -> Node | None:
        """The node behind a result of XPath: an element or a piece of text. White space and attributes have none."""
        if not isinstance(found, str):
            return self._nodes.get(found)
        result: Any = found
        if getattr(result, "is_text", False) or getattr(result, "is_tail", False):
            return self._texts.get((result.getparent(), result.is_tail))
        return None

    def select(self, selector: str) -> list[Node]:
        """The nodes that a CSS selector or an XPath matches."""
        try:
            path = selector if _XPATH_START.match(selector) else HTMLTranslator().css_to_xpath(selector)
            found = self.root.xpath(path)
        except (SelectorError, etree.XPathError, ValueError) as error:
            raise UsageError(f"{selector!r} is not a valid CSS selector or XPath: {error}") from error
        if not isinstance(found, list) or any(isinstance(item, str | tuple) for item in found):
            raise UsageError(f"{selector!r} gives a value: write a selector for the elements that hold the list")
        return [self._nodes[item] for item in found if item in self._nodes]


def _name(name: str) -> str:
    """HTML allows names, such as `@click` and `fb:like`, that XML does not."""
    return _NOT_IN_NAME.sub("_", name) or "_"
