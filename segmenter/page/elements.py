"""A page as an lxml tree, built node by node so that both trees have one shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from cssselect import HTMLTranslator, SelectorError
from lxml import etree

from segmenter.errors import UsageError
from segmenter.lazy import regex
from segmenter.page.nodes import TEXT, Node

_NOT_XML = regex("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_NAME = regex(r"[^A-Za-z0-9_.-]|^[^A-Za-z_]")
_XPATH_START = regex(r"\s*(?:/|\./|\.\./|\(|[a-z-]+::(?!before|after|text|attr)|id\()")


class Elements:
    """The lxml tree of a page, and the way from its elements to the page's nodes and back."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        elements: dict[Node, Any] = {}
        self._elements = elements
        self._texts: dict[tuple[Any, bool], Node] = {}  # (element, is its tail) -> text node
        last_child: dict[Node, Any] = {}
        self.root = elements[nodes[0]] = etree.Element(_name(nodes[0].tag), _attributes(nodes[0].attrs))
        for node in nodes[1:]:
            parent = node.parent or node
            if node.tag == TEXT or node.space_before:
                previous = last_child.get(parent)
                text = _legal(node.text) if node.text else " "
                if previous is None:
                    elements[parent].text = text
                else:
                    previous.tail = text
                if node.tag == TEXT:
                    self._texts[elements[parent] if previous is None else previous, previous is not None] = node
                    continue
            element = etree.SubElement(
                elements[parent], _name(node.tag), _attributes(node.attrs) if node.attrs else None
            )
            elements[node] = last_child[parent] = element
            if node.space_last and not node.children:
                element.text = " "
        for parent, element in last_child.items():
            if parent.space_last:
                element.tail = " "
        self._nodes = dict(zip(elements.values(), elements, strict=True))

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


def _legal(text: str) -> str:
    return text if text.isprintable() else _NOT_XML.sub(" ", text)


def _attributes(attrs: Mapping[str, str]) -> Mapping[str, str]:
    if _are_names(*attrs) and "".join(attrs.values()).isprintable():
        return attrs
    return {_name(key): _legal(value) for key, value in attrs.items()}


@lru_cache(maxsize=4096)
def _are_names(*names: str) -> bool:
    return all(_name(name) == name for name in names)


@lru_cache(maxsize=4096)
def _name(name: str) -> str:
    """HTML allows names, such as `@click` and `fb:like`, that XML does not."""
    return _NOT_IN_NAME.sub("_", name) or "_"
