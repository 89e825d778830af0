"""What can be said of a node in one XPath predicate, and how likely that is to hold on the site's other pages."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache, lru_cache
from operator import attrgetter

from segmenter.cues.markup.captions import COLONS, could_be_caption, leading_caption
from segmenter.cues.markup.classes import may_change
from segmenter.cues.values.kinds import has_digit
from segmenter.page import TEXT, Node
from segmenter.templates.selectors.xpath import SOLID_TEXT, normal_space, quote


class Cost(IntEnum):
    """The cheaper a predicate, the more likely it is part of the site's design, and not an accident of this page."""

    NAME = 10
    CAPTION = 14
    HEADING = 16  # a caption further off
    STYLE = 20  # a class or attribute that sets the look
    PART = 24
    PLACE = 30  # in a record
    NEIGHBOUR = 34
    POSITION = 40
    STATE = 90  # a class or id that tells of this item, or of this page


Predicates = dict[str, Cost]
ValueTest = Callable[[Node, str], bool]  # whether a node's words are known to be a value, and so are no caption

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*\Z")
_STYLE = re.compile(
    r"\d|:|^(?:clearfix|clear|cf|row|col|container|left|right|center|flex|grid|block|(?:text|pull)-.*)$"
)
_NAMING_ATTRIBUTES = ("itemprop", "itemtype", "role", "rel", "name", "property", "data-testid", "data-label", "headers")
_LAYOUT_ATTRIBUTES = ("align", "valign", "width", "size", "color", "bgcolor", "colspan", "cellpadding", "border")
_VALUED_ATTRIBUTES = (*_LAYOUT_ATTRIBUTES, "aria-checked", "aria-current", "aria-pressed", "aria-selected")
_NUMBERED = re.compile(r"[A-Za-z_-]{2,}(?=\d)")
_CAPTION_TAGS = ("b", "strong", "dt", "label", "h2", "h3", "h4")
_MARKS = re.compile(r"\A\W+")
_NAMELESS = ("*", SOLID_TEXT, "tbody")
_COUNTED = 4  # siblings
_CAPTION_NODES = 6
_AXES = ("preceding-sibling", "following-sibling")
_INDEX = attrgetter("index")


def node_test(node: Node) -> str:
    if node.tag == TEXT:
        return SOLID_TEXT
    return node.tag if _PLAIN_NAME.match(node.tag) else "*"


def names(node: Node) -> Predicates:
    """The predicates that lie in the start tag, the most telling first."""
    if not node.attrs or node.tag in ("html", "body"):  # the classes of the body tell which page this is
        return {}
    predicates: Predicates = {}
    if (name := node.attrs.get("id")) and (quoted := quote(name)):
        predicates[f"@id={quoted}"] = Cost.STATE if re.search(r"\d\d", name) else _name_cost(name)
        if prefix := _NUMBERED.match(name):
            predicates[f"starts-with(@id, '{prefix[0]}')"] = Cost.STYLE
    for name in node.classes:
        if "'" not in name and '"' not in name:
            predicates[f"has-class('{name}')"] = _name_cost(name)
    for attribute, value in node.attrs.items():
        if attribute in _NAMING_ATTRIBUTES and (quoted := quote(value)):
            predicates[f"@{attribute}={quoted}"] = _name_cost(value)
        elif attribute in _VALUED_ATTRIBUTES and (quoted := quote(value)):
            predicates[f"@{attribute}={quoted}"] = Cost.NEIGHBOUR
        if _PLAIN_NAME.match(attribute):
            predicates[f"@{attribute}"] = Cost.NEIGHBOUR if attribute in ("class", "style") else Cost.PART
    return predicates


@lru_cache(maxsize=4096)
def _name_cost(name: str) -> Cost:
    return Cost.STATE if may_change(name) else Cost.STYLE if _STYLE.search(name) else Cost.NAME


def labels(node: Node) -> list[str]:
    """The steps that name an element, such as `div[@id='results']`."""
    return [
        f"{node_test(node)}[{name}]" for name, cost in names(node).items() if cost is Cost.NAME or name == "@checked"
    ]


def stable_class(node: Node) -> str | None:
    """The first class that says what the element is."""
    return next((name for name in node.classes if _name_cost(name) is Cost.NAME), None)


class Describer:
    """The predicates that nodes meet, each worked out once."""

    def __init__(self, is_value: ValueTest) -> None:
        self._is_value = is_value
        self.names = cache(names)
        self.of = cache(self._of)
        self.below = cache(self._below)
        self._labels = cache(labels)
        self._family = cache(_children_by_tag)

    def count(self, node: Node, tag: str) -> tuple[int, int]:
        """How many siblings with this tag stand before the node, and how many after it."""
        like = self._family(node.parent).get(tag, ())
        return bisect_left(like, node.index, key=_INDEX), len(like) - bisect_right(like, node.index, key=_INDEX)

    def _of(self, node: Node) -> Predicates:
        return dict([*self.names(node).items(), *self._parts(node), *self._surroundings(node), *self._line(node)])

    def _below(self, node: Node) -> Predicates:
        parts = (part for part in node.subtree[1:] if node_test(part) not in _NAMELESS)
        steps = {step for part in parts for step in (part.tag, *self._labels(part))}
        return {f".//{step}": Cost.PART for step in sorted(steps)}

    def _parts(self, node: Node) -> Iterator[tuple[str, Cost]]:
        for test, count in Counter(map(node_test, node.children)).items():
            if test != "*":
                yield test, Cost.PART
                yield from ((f"{test}[{n}]", Cost.PART) for n in range(2, min(count, 12) + 1) if test == "td")
        if any("checked" in child.attrs for child in node.children):
            yield "input[@checked]", Cost.PART
        if len(node.children) > 1 and node.children[0].tag != TEXT and (caption := self._caption(node.children[0])):
            yield f"normalize-space(*[1])={caption}", Cost.CAPTION
        if (words := leading_caption(normal_space(first_shown(node).text))) and (quoted := quote(words)):
            yield f"starts-with(normalize-space(), {quoted})", Cost.CAPTION

    def _surroundings(self, node: Node) -> Iterator[tuple[str, Cost]]:
        """Only forms that libxml2 evaluates without walking all siblings: the position ends its step."""
        before, after = _neighbours(node)
        if before and before[0].tag == TEXT:
            yield f"preceding-sibling::node()[1]/self::{SOLID_TEXT}", Cost.NEIGHBOUR
            if node.tag != TEXT and (caption := self._caption(before[0])):
                yield f"normalize-space(preceding-sibling::text()[1])={caption}", Cost.CAPTION
        for side, (axis, near) in enumerate(zip(_AXES, (before, after), strict=True)):
            for distance, other in enumerate([other for other in near if other.tag != TEXT][:2], 1):
                steps = [node_test(other), *(self._labels(other) if distance == 1 else ())]
                yield from ((f"{axis}::*[{distance}]/self::{step}", Cost.NEIGHBOUR) for step in steps)
                if distance == 1 and near is before and (caption := self._caption(other)):
                    yield f"normalize-space({axis}::*[1])={caption}", Cost.CAPTION
            like = 0 if node_test(node) in _NAMELESS else min(self.count(node, node.tag)[side], _COUNTED)
            yield from ((f"{axis}::{node.tag}[{n}]", Cost.POSITION) for n in range(1, like + 1))

    def _line(self, node: Node) -> Iterator[tuple[str, Cost]]:
        """Which line of flat text the node is in, and which caption it stands under: a value may be many nodes."""
        family, passed = self._family(node.parent), self.count(node, "br")
        breaks = family.get("br", [])
        sides = breaks[max(passed[0] - _COUNTED, 0) : passed[0]][::-1], breaks[len(breaks) - passed[1] :][:_COUNTED]
        for side, axis in enumerate(_AXES):
            for n, line_end in enumerate(sides[side], 1):
                yield f"{axis}::br[{n}]", Cost.POSITION
                for other in [other for other in _neighbours(line_end)[side][:2] if other.tag != TEXT][:1]:
                    yield f"{axis}::br[{n}]/{axis}::*[1]/self::{node_test(other)}", Cost.POSITION
        for tag in _CAPTION_TAGS:
            if (count := self.count(node, tag)[0]) and (caption := self._caption(family[tag][count - 1])):
                yield f"normalize-space(preceding-sibling::{tag}[1])={caption}", Cost.HEADING

    def _caption(self, node: Node) -> str | None:
        """The node's text as an XPath string, if it could be a caption."""
        words = caption_of(node)
        return quote(words) if words and not self._is_value(node, words) else None


def caption_of(node: Node) -> str:
    """The node's text as `normalize-space` gives it, if it could be a caption."""
    if node.end - node.index > _CAPTION_NODES or node.start == node.stop:
        return ""
    parts = node.subtree
    if node.tag not in ("th", "dt") and any("itemprop" in part.attrs for part in parts):
        return ""
    texts = [part for part in parts if part.tag == TEXT]
    text = normal_space("".join((part.space_before and " ") + part.text for part in parts))
    if not 0 < len(texts) <= 2 or not text.replace("\xa0", " ").isprintable():
        return ""
    is_marked = is_marked_caption(node, text)
    if not is_marked and (len(texts) > 1 or has_digit(text) or any("href" in part.attrs for part in parts)):
        return ""  # a value, though on a page filtered by it every record has the same
    return text if could_be_caption(_MARKS.sub("", text)) else ""


def is_marked_caption(node: Node, text: str) -> bool:
    """Whether its colon or its tag says that a text is a caption."""
    return text.rstrip().endswith(tuple(COLONS)) or node.tag in ("th", "dt", "label")


def first_shown(node: Node) -> Node:
    """The node of an element's first leaf."""
    while child := next((child for child in node.children if child.start < child.stop), None):
        node = child
    return node


def _neighbours(node: Node) -> tuple[list[Node], list[Node]]:
    """A few of the siblings before a node and of those after it, the nearest first."""
    siblings = node.parent.children if node.parent else [node]
    at = bisect_left(siblings, node.index, key=_INDEX)
    return siblings[max(at - _COUNTED, 0) : at][::-1], siblings[at + 1 : at + 1 + _COUNTED]


def _children_by_tag(parent: Node | None) -> dict[str, list[Node]]:
    children: dict[str, list[Node]] = {}
    for child in parent.children if parent else ():
        children.setdefault(child.tag, []).append(child)
    return children
