"""What can be said of a node in one XPath predicate, and how likely that is to hold on the site's other pages."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache

from segmenter.cues.markup.captions import COLONS, could_be_caption, leading_caption
from segmenter.cues.markup.classes import may_change
from segmenter.cues.values.kinds import has_digit
from segmenter.page import TEXT, Node, Page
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

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*\Z")
_STYLE = re.compile(
    r"\d|:|^(?:clearfix|clear|cf|row|col|container|left|right|center|flex|grid|block|(?:text|pull)-.*)$"
)
_NAMING_ATTRIBUTES = ("itemprop", "itemtype", "role", "rel", "name", "property", "data-testid", "data-label", "headers")
_LAYOUT_ATTRIBUTES = ("align", "valign", "width", "size", "color", "bgcolor", "colspan", "cellpadding", "border")
_NUMBERED = re.compile(r"[A-Za-z_-]{2,}(?=\d)")
_CAPTION_TAGS = ("b", "strong", "dt", "label", "h2", "h3", "h4")
_MARKS = re.compile(r"\A\W+")
_LINES = 4
_CAPTION_NODES = 6
_TEXT_BEFORE = f"preceding-sibling::node()[1]/self::{SOLID_TEXT}"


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
        elif attribute in _LAYOUT_ATTRIBUTES and (quoted := quote(value)):
            predicates[f"@{attribute}={quoted}"] = Cost.NEIGHBOUR
        if _PLAIN_NAME.match(attribute):
            predicates[f"@{attribute}"] = Cost.NEIGHBOUR if attribute in ("class", "style") else Cost.PART
    return predicates


@lru_cache(maxsize=4096)
def _name_cost(name: str) -> Cost:
    return Cost.STATE if may_change(name) else Cost.STYLE if _STYLE.search(name) else Cost.NAME


def labels(node: Node) -> list[str]:
    """The steps that name an element, such as `div[@id='results']`."""
    return [f"{node_test(node)}[{name}]" for name, cost in names(node).items() if cost is Cost.NAME]


def stable_class(node: Node) -> str | None:
    """The first class that says what the element is."""
    return next((name for name in node.classes if _name_cost(name) is Cost.NAME), None)


class PagePredicates:
    """The predicates of the nodes of one page, each worked out once."""

    def __init__(self, page: Page, is_value: Callable[[Node], bool] = lambda _: False) -> None:
        """`is_value` says whether a node's text is known to be a value, and so is no caption."""
        self._page = page
        self._is_value = is_value
        self._predicates: dict[Node, Predicates] = {}
        self._places: dict[Node, tuple[int, int, int]] = {}  # among all siblings, among its like, the count of those
        self._families: dict[Node | None, defaultdict[str, list[int]]] = {}
        self._below: dict[Node, frozenset[str]] = {}

    def of(self, node: Node) -> Predicates:
        if node not in self._predicates:
            self._predicates[node] = dict(
                [*names(node).items(), *self._parts(node), *self._surroundings(node), *self._line(node)]
            )
        return self._predicates[node]

    def position(self, node: Node) -> int:
        """Its place among the siblings with its tag, from 1."""
        return self._place(node)[1]

    def is_alone(self, node: Node) -> bool:
        """Whether no sibling has its tag."""
        return self._place(node)[2] == 1

    def _place(self, node: Node) -> tuple[int, int, int]:
        if node not in self._places:
            siblings = _siblings(node)
            totals = Counter(sibling.tag for sibling in siblings)
            seen: Counter[str] = Counter()
            for index, sibling in enumerate(siblings):
                seen[sibling.tag] += 1
                self._places[sibling] = index, seen[sibling.tag], totals[sibling.tag]
        return self._places[node]

    def _parts(self, node: Node) -> Iterator[tuple[str, Cost]]:
        for test, count in Counter(map(node_test, node.children)).items():
            if test != "*":
                yield test, Cost.PART
                yield from ((f"{test}[{n}]", Cost.PART) for n in range(2, min(count, 12) + 1) if test == "td")
        for step in sorted(self._descendants(node)):
            yield f".//{step}", Cost.PART
        if len(node.children) > 1 and node.children[0].tag != TEXT and (caption := self._caption(node.children[0])):
            yield f"normalize-space(*[1])={caption}", Cost.CAPTION
        if node.start < node.stop:
            first = self._page.leaves[node.start].node
            if (own := leading_caption(normal_space(first.text))) and (quoted := quote(own)):
                yield f"starts-with(normalize-space(), {quoted})", Cost.CAPTION

    def _descendants(self, root: Node) -> frozenset[str]:
        if root not in self._below:
            for node in reversed(self._page.nodes[root.index : root.end]):
                if node not in self._below:
                    steps: set[str] = set()
                    for child in node.children:
                        if node_test(child) not in ("*", SOLID_TEXT, "tbody"):
                            steps.update(self._below[child], labels(child), [child.tag])
                        else:
                            steps.update(self._below[child])
                    self._below[node] = frozenset(steps)
        return self._below[root]

    def _surroundings(self, node: Node) -> Iterator[tuple[str, Cost]]:
        """Only forms that libxml2 evaluates without walking all siblings: the position ends its step."""
        siblings = _siblings(node)
        index, position, total = self._place(node)
        if index and siblings[index - 1].tag == TEXT:
            yield _TEXT_BEFORE, Cost.NEIGHBOUR
            if node.tag != TEXT and (caption := self._caption(siblings[index - 1])):
                yield f"normalize-space(preceding-sibling::text()[1])={caption}", Cost.CAPTION
        for axis, way in (("preceding-sibling", -1), ("following-sibling", 1)):
            near = [i for i in range(index + way, index + 5 * way, way) if 0 <= i < len(siblings)]
            for distance, i in enumerate([i for i in near if siblings[i].tag != TEXT][:2], 1):
                step, other = f"{axis}::*[{distance}]", siblings[i]
                yield f"{step}/self::{node_test(other)}", Cost.NEIGHBOUR
                if distance == 1:
                    yield from ((f"{step}/self::{label}", Cost.NEIGHBOUR) for label in labels(other))
                if distance == 1 and way < 0:
                    if i and siblings[i - 1].tag == TEXT:
                        yield f"{step}/{_TEXT_BEFORE}", Cost.NEIGHBOUR
                    if caption := self._caption(other):
                        yield f"normalize-space({step})={caption}", Cost.CAPTION
            if node_test(node) not in ("*", SOLID_TEXT, "tbody"):
                others = position - 1 if way < 0 else total - position
                yield from ((f"{axis}::{node.tag}[{n}]", Cost.POSITION) for n in range(1, min(others, 4) + 1))

    def _line(self, node: Node) -> Iterator[tuple[str, Cost]]:
        """Which line of flat text the node is in, and which caption it stands under: a value may be many nodes."""
        siblings, index = _siblings(node), self._place(node)[0]
        breaks = self._tagged(node, "br")
        passed = bisect_left(breaks, index)
        for count in range(1, min(passed, _LINES) + 1):
            step = f"preceding-sibling::br[{count}]"
            yield step, Cost.POSITION
            if other := _element_beside(siblings, breaks[passed - count], -1):
                yield f"{step}/preceding-sibling::*[1]/self::{node_test(other)}", Cost.POSITION
        for count in range(1, min(len(breaks) - bisect_right(breaks, index), _LINES) + 1):
            step = f"following-sibling::br[{count}]"
            yield step, Cost.POSITION
            if other := _element_beside(siblings, breaks[bisect_right(breaks, index) + count - 1], 1):
                yield f"{step}/following-sibling::*[1]/self::{node_test(other)}", Cost.POSITION
        for tag in _CAPTION_TAGS:
            places = self._tagged(node, tag)
            if (at := bisect_left(places, index)) and (caption := self._caption(siblings[places[at - 1]])):
                yield f"normalize-space(preceding-sibling::{tag}[1])={caption}", Cost.HEADING

    def _tagged(self, node: Node, tag: str) -> list[int]:
        """Where the siblings with this tag stand."""
        if node.parent not in self._families:
            self._families[node.parent] = defaultdict(list)
            for index, sibling in enumerate(_siblings(node)):
                self._families[node.parent][sibling.tag].append(index)
        return self._families[node.parent][tag]

    def _caption(self, node: Node) -> str | None:
        """The node's text as an XPath string, if it could be a caption."""
        words = caption_of(self._page, node)
        return quote(words) if words and not self._is_value(node) else None


def caption_of(page: Page, node: Node) -> str:
    """The node's text as `normalize-space` gives it, if it could be a caption."""
    if node.end - node.index > _CAPTION_NODES or node.start == node.stop:
        return ""
    parts = page.nodes[node.index : node.end]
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


def _siblings(node: Node) -> Sequence[Node]:
    return node.parent.children if node.parent else [node]


def _element_beside(siblings: Sequence[Node], index: int, way: int) -> Node | None:
    near = (siblings[i] for i in (index + way, index + 2 * way) if 0 <= i < len(siblings))
    return next((node for node in near if node.tag != TEXT), None)
