"""The XPaths that lead from a record to one of its nodes: by names, by captions and by positions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from segmenter.cues.markup.captions import leading_caption
from segmenter.page import TEXT, Node, Page
from segmenter.templates.selectors.predicates import (
    Cost,
    ValueTest,
    caption_of,
    first_shown,
    is_marked_caption,
    names,
    node_test,
)
from segmenter.templates.selectors.records import Match
from segmenter.templates.selectors.xpath import SOLID_TEXT, normal_space, quote

_ANCHORS = 3  # named ancestors that a path may start from
_NAMES = 4  # of one element
_CAPTION_LEVELS = 7
_CAPTION_DISTANCE = 3  # siblings
_ICON_NODES = 4
_UNIT = re.compile(r"\W?\d[\d., ]*(?:\S{1,3} )?([^\W\d_]{2,24}?)s?")  # the word that a number counts
_COUNTED = re.compile(r"(?<!td)(?<!th)\[(?:\d+|last\(\)[ \d-]*)]|\[last")
_LINK_START = re.compile(r"(?:\w+://[^/]*)?((?:[^/?=]*[/?])*?[A-Za-z_.-]{3,}[/?=])|(mailto:|tel:)")


Chain = tuple[Node, ...]


class _Step(NamedTuple):
    """The ways to write the step to a node."""

    tag: str  # a table's cell has its place too
    named: str
    placed: str
    from_end: str
    has_twin: bool  # a sibling that its name does not tell from it


class Path(NamedTuple):
    xpath: str
    kind: str  # what it goes by: "name", "below name", "tags", "place", "caption", "words", "icon", "unit" or "link"
    cost: int  # the lower, the likelier it is to hold on the site's other pages
    words: str = ""  # of the page, which must be the same in other records


class Paths:
    """The paths in one record."""

    def __init__(self, page: Page, match: Match, is_value: ValueTest, *, run: bool = False) -> None:
        self._page = page
        self._match = match
        self._is_value = is_value
        self._run = run
        self._is_page = match.nodes[0].parent is None
        self._anywhere = "//" if self._is_page else ".//"
        # Nested nodes share most of their paths' parts.
        self._names = cache(names)
        self._steps = cache(self._all_steps)
        self._step = cache(self._one_step)
        self._heads = cache(self._all_heads)

    def to(self, node: Node) -> list[Path]:
        chain = self._chain(node)
        if not chain:
            return [Path(xpath, "tags", Cost.STYLE) for xpath in self._outside(node)]
        found = [*self._named(chain), *self._from_the_top(chain), *self._captioned(chain)]
        if (mark := self._mark_of_twins(node)) is not None:
            found.append(Path(f"{self._anywhere}{self._step(node).named}[not({mark})]", "name", Cost.HEADING))
        if node.tag == "a" and (start := _LINK_START.match(node.attrs.get("href", ""))):
            end = "/".join(re.findall(r"[^/]*\Z|[^/]+/\Z", start[1] or start[2])[:1])
            if quoted := quote(end):
                found.append(Path(f"{self._anywhere}a[contains(@href, {quoted})]", "link", Cost.PLACE))
        if node.tag != TEXT and (unit := _UNIT.fullmatch(self._page.text_of(node))) and (quoted := quote(unit[1])):
            step = self._step(node).named
            found.append(Path(f"{self._anywhere}{step}[contains(text(), {quoted})]", "unit", Cost.PART, unit[1]))
        cheapest = {path.xpath: path for path in sorted(found, key=lambda path: -path.cost)}
        return list(reversed(cheapest.values()))

    def _chain(self, node: Node) -> Chain:
        """The nodes that a path has steps for, down to this one. It is empty for one outside the record."""
        top = self._match.nodes[0].depth + (not self._run)
        chain = tuple([part for part in (node, *node.ancestors()) if part.depth >= top][::-1])
        is_inside = chain and self._match.nodes[0].index <= chain[0].index < self._match.nodes[-1].end
        return chain if is_inside else ()

    def siblings(self, node: Node) -> Sequence[Node]:
        if node.depth == self._match.nodes[0].depth:
            return self._match.nodes
        return node.parent.children if node.parent else [node]

    def _outside(self, node: Node) -> list[str]:
        """The path to the record itself, to a link around it, or to the panel that unfolds after it."""
        record = self._match.nodes[0]
        if node is record:
            return ["."]
        if node.tag == "a" and node.contains(record) and not self._run:
            return ["ancestor::a[1]"]
        is_panel = node.index == record.end and node.parent is record.parent and node.start == node.stop
        return [f"following-sibling::*[1]/self::{self._step(node).named}"] if is_panel and not self._run else []

    def _mark_of_twins(self, node: Node) -> str | None:
        """The class that sets apart the siblings which otherwise have the node's classes."""
        own = set(node.classes)
        twins = (other for other in self.siblings(node)[:20] if own and own < set(other.classes))
        marks = (name for other in twins for name, cost in self._names(other).items() if cost is Cost.NAME)
        return next((name for name in marks if name not in self._names(node)), None)

    def _named(self, chain: Chain) -> Iterator[Path]:
        anchors = 0
        for at in reversed(range(len(chain))):
            own = [(name, cost) for name, cost in self._names(chain[at]).items() if _can_name(name, cost)][:_NAMES]
            is_own = at == len(chain) - 1
            for name, cost in own if is_own or not anchors else sorted(own, key=lambda one: one[1])[:1]:
                start = f"{self._anywhere}{node_test(chain[at])}[{name}]"
                if is_own:
                    yield Path(start, "name", cost)
                    if not self._is_page:  # where every element would have to be tested
                        yield Path(f"{self._anywhere}*[{name}]", "name", cost + 3)
                    continue
                for steps, price in self._steps(chain[at + 1 :]):
                    kind = "below name" if price < Cost.NAME else "place"
                    yield Path(f"{start}/{steps}", kind, cost + 2 + anchors + price)
                if len(chain) - at > 2 and chain[-1].tag != TEXT:
                    yield Path(f"{start}//{self._step(chain[-1]).named}", "below name", cost + 8 + anchors)
            anchors += bool(own) and not is_own
            if anchors == _ANCHORS:
                break

    def _from_the_top(self, chain: Chain) -> Iterator[Path]:
        start = "//" if self._is_page else ""
        for steps, price in self._steps(chain):
            is_cell = chain[0].tag in ("td", "th") and not self._run
            cost = Cost.POSITION if self._is_page else Cost.NAME + 1 if is_cell else Cost.HEADING
            yield Path(start + steps, "tags" if price < Cost.NAME else "place", cost + price)
        if len(chain) > 1 and chain[-1].tag != TEXT:
            yield Path(self._anywhere + node_test(chain[-1]), "tags", Cost.PART)
            if len(chain) > 2:
                yield Path(f"{self._anywhere}{node_test(chain[-2])}/{node_test(chain[-1])}", "tags", Cost.PART - 1)

    def _all_steps(self, chain: Chain) -> list[tuple[str, int]]:
        """The ways to write the steps down a chain, each with what its positions cost."""
        steps = list(map(self._step, chain))
        mixed = [step.placed if step.has_twin else step.named for step in steps]
        ways = [([step.named for step in steps], 0), (mixed, 0), ([step.tag for step in steps], 1)]
        ways.append(([step.placed for step in steps], 2))
        if crowded := [at for at, step in enumerate(steps) if step.has_twin]:
            at = crowded[-1]
            ways.append(([*mixed[:at], steps[at].from_end, *mixed[at + 1 :]], 4))
            ways.append(([*mixed[:at], steps[at].named, *mixed[at + 1 :]], 1))
        found: dict[str, int] = {}
        for way, price in ways:
            counted = len(_COUNTED.findall(path := "/".join(way)))
            found.setdefault(path, price + len(way) // 2 + (Cost.NAME + 2 * counted if counted else 0))
        return list(found.items())

    def _one_step(self, node: Node) -> _Step:
        test = node_test(node)
        name = next((name for name, cost in self._names(node).items() if cost is Cost.NAME), None)
        named = f"{test}[{name}]" if name else test
        like = [other for other in self.siblings(node) if other.tag == node.tag]
        if len(like) == 1 or node not in like or test == "*":
            return _Step(test, named, test, test, has_twin=False)
        at = like.index(node)
        placed, behind = f"{test}[{at + 1}]", len(like) - 1 - at
        # A run counts only from its start, or its last.
        is_top = node.depth == self._match.nodes[0].depth
        from_end = f"{test}[last()]" if not behind else placed if is_top else f"{test}[last() - {behind}]"
        near = (other for other in like[max(at - 5, 0) : at + 6] if other is not node)
        has_twin = not name or any(other.attrs == node.attrs or name in self._names(other) for other in near)
        return _Step(placed if node.tag in ("td", "th") else test, named, placed, from_end, has_twin)

    def _captioned(self, chain: Chain) -> Iterator[Path]:
        """From the words, or the icon, beside the node or beside one of its ancestors."""
        captions = 0
        for at in reversed(range(max(len(chain) - _CAPTION_LEVELS, 0), len(chain))):
            below = dict(self._steps(chain[at + 1 :])) if chain[at + 1 :] else {"": 0}
            heads = self._heads(chain[at])
            for head in heads:
                for steps, price in list(below.items())[:2]:
                    cost = head.cost + price + 6 * captions
                    yield head._replace(xpath=f"{head.xpath}/{steps}" if steps else head.xpath, cost=cost)
            captions += any(head.kind == "caption" for head in heads)
            if captions > 1:
                break

    def _all_heads(self, node: Node) -> list[Path]:
        return [*self._beside(node, -1), *self._beside(node, 1), *self._opening(node)]

    def _beside(self, node: Node, way: int) -> Iterator[Path]:
        """The paths to a node from the nearest caption among its siblings, before it or after it."""
        siblings = self.siblings(node)
        if node not in siblings:
            return
        at = siblings.index(node)
        near = siblings[:at][::-1] if way < 0 else siblings[at + 1 :]
        axis = "following-sibling" if way < 0 else "preceding-sibling"
        passed: list[Node] = []
        for other in near[: 2 * _CAPTION_DISTANCE]:
            shown = sum(one.start < one.stop and any(map(str.isalnum, self._page.text_of(one))) for one in passed)
            if shown >= (_CAPTION_DISTANCE if way < 0 else 1):
                return
            for mark in self._marks(other, is_near=not shown):
                cost = mark.cost + 8 * shown + 4 * (way > 0)
                if node.tag == TEXT:
                    step = f"{SOLID_TEXT}[{1 + sum(one.tag == TEXT for one in passed)}]"
                else:
                    step = f"*[{1 + sum(one.tag != TEXT for one in passed)}]"
                    own = f"{node_test(node)}[{1 + sum(one.tag == node.tag for one in passed)}]"
                    yield mark._replace(xpath=f"{mark.xpath}/{axis}::{own}", cost=cost + 1)
                yield mark._replace(xpath=f"{mark.xpath}/{axis}::{step}", cost=cost)
                if mark.kind == "caption":
                    return
            passed.append(other)

    def under_heading(self, node: Node) -> Iterator[Path]:
        """The paths to all that stands after the last caption before a node, up to the next caption of its kind."""
        siblings = self.siblings(node)
        before = [other for other in siblings if other.index < node.index and other.tag != TEXT]
        for other in before[::-1][:2]:
            for mark in self._marks(other):
                if mark.words and node_test(other) != "*":
                    is_own = f"normalize-space(preceding-sibling::{other.tag}[1])={quote(mark.words)}"
                    rest = f"node()[not(self::{other.tag})]"
                    for step in dict.fromkeys([node_test(node), rest]) if other.tag != node.tag else ():
                        yield mark._replace(
                            xpath=f"{mark.xpath}/following-sibling::{step}[{is_own}]", cost=mark.cost + 5
                        )
                    return

    def _marks(self, node: Node, *, is_near: bool = True) -> Iterator[Path]:
        """The paths to a caption or an icon."""
        if words := caption_of(node):
            is_marked = is_marked_caption(node, words)
            if (is_marked or is_near) and not self._is_value(node, words) and (quoted := quote(words)):
                test = "text()" if node.tag == TEXT else node_test(node)
                kind, cost = ("caption", Cost.CAPTION) if is_marked else ("words", Cost.PART)
                yield Path(f"{self._anywhere}{test}[normalize-space()={quoted}]", kind, cost, words)
        elif is_near and node.tag not in (TEXT, "br") and not self._page.text_of(node):
            for part in node.subtree[:_ICON_NODES]:
                for name in _icon_names(part):
                    test = name if part is node else f".//{node_test(part)}[{name}]"
                    yield Path(f"{self._anywhere}{node_test(node)}[{test}]", "icon", Cost.PART)

    def _opening(self, node: Node) -> list[Path]:
        """The path to a node by the caption that its own text starts with."""
        first = first_shown(node)
        words = leading_caption(normal_space(first.text)) if first.start < first.stop else ""
        if not words or not (quoted := quote(words)) or (words == first.text and self._is_value(first, words)):
            return []
        test = "text()" if node.tag == TEXT else node_test(node)
        return [
            Path(f"{self._anywhere}{test}[starts-with(normalize-space(), {quoted})]", "caption", Cost.HEADING, words)
        ]


def _can_name(predicate: str, cost: Cost) -> bool:
    return cost <= Cost.STYLE or (cost is Cost.NEIGHBOUR and "=" in predicate) or predicate.startswith("@data-")


def _icon_names(node: Node) -> Iterator[str]:
    """What tells an icon from the others: its last class, and its label or its picture."""
    yield from [name for name in names(node) if name.startswith("has-class")][-1:]
    for attribute in ("alt", "title", "aria-label", "href", "src"):
        if 0 < len(value := node.attrs.get(attribute, "")) < 80 and "?" not in value and (quoted := quote(value)):
            yield f"@{attribute}={quoted}"
            return
