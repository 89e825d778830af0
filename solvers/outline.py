"""A page as the tree method sees it: the trees that show something, their places and their content numbers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, count
from math import sqrt

from segmenter.cues.controls.links import leads_up
from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import meaningful_classes
from segmenter.cues.markup.table_rows import TableRows, tables_of
from segmenter.cues.status.page_kinds import query_words
from segmenter.cues.values.kinds import has_digit
from segmenter.page import TEXT, Node, Page, Span
from segmenter.page.urls import link_target
from segmenter.solvers.muriel.shapes import Shapes

_LONG_RECORD, _MANY = 600, 4  # characters and leaves; more makes a tree no likelier to be a record
_MENU_ENTRY, _MENU_WEIGHT = 40, 0.25  # characters and a factor, so that a site's menus do not crowd out a short list
_IMAGE_UNITS = 10  # of an image that states no size: an icon of 32 by 32 pixels
_MAX_IMAGE_UNITS = 400
_CROWDED = 2.5  # texts in a cell
_OPENING = 3  # leaves; an icon or two may stand before a line's link
# Left unclosed, these are opened again in each later record, one level deeper every time.
_FORMATTING = frozenset("b big em font i small strong tt u".split())
_NESTING = frozenset({"div", "article", "section", "blockquote", "li"})
_LEVELS = 3  # of ancestors

# The first and the last of a run of siblings. They are one node when the record is a single tree, as in the thesis.
Member = tuple[Node, Node]
# Members that may be the records of one list, in page order and not overlapping.
Cluster = list[Member]


def as_members(trees: Sequence[Node]) -> Cluster:
    return list(zip(trees, trees, strict=True))


def spans_of(cluster: Cluster) -> tuple[Span, ...]:
    return tuple([Span(first.start, last.stop) for first, last in cluster])


class Outline:
    """Lists named for a property of nodes go by `Node.index`; `characters` and `texts` count what precedes a leaf."""

    def __init__(self, page: Page) -> None:
        self.page = page
        lengths = [len(leaf.text) for leaf in page.leaves]
        self.characters = [0, *accumulate(lengths)]
        self.texts = [0, *accumulate(map(bool, lengths))]
        self.hints = regions.of_nodes(page)
        self.shapes = Shapes()
        self.elements = [node for node in page.nodes[1:] if node.tag != TEXT and node.stop > node.start]  # shown ones
        self._steps: dict[str, dict[int, int]] = defaultdict(dict)  # by tag and the path above it: the path
        self._unused = count(1)

    @cached_property
    def styles(self) -> list[tuple[str, ...]]:
        """Each element's meaningful classes."""
        styles: list[tuple[str, ...]] = [()] * len(self.page.nodes)
        for node in self.elements:
            if "class" in node.attrs:
                styles[node.index] = meaningful_classes(node.attrs["class"])
        return styles

    @cached_property
    def paths(self) -> list[int]:
        """Equal for elements with equal tag paths (3.1.4)."""
        return self._number_paths([0] * len(self.page.nodes), self.elements, {})

    @cached_property
    def unnested(self) -> list[int]:
        """As `paths`, but that an element inside its like stands where that does."""
        moved: list[Node] = []
        for node in self.nested:
            if not moved or node.index > moved[-1].index:
                moved += [below for below in self.page.nodes[node.index : node.end] if below.tag != TEXT]
        return self._number_paths(self.paths.copy(), moved, self.nested)

    def _number_paths(self, paths: list[int], elements: Iterable[Node], nested: Mapping[Node, Node]) -> list[int]:
        steps, unused = self._steps, self._unused
        for node in elements:
            parent, tag = node.parent or node, node.tag
            above = paths[parent.index]
            if node in nested:
                paths[node.index] = paths[nested[node].index]
            elif tag == parent.tag and tag in _FORMATTING:
                paths[node.index] = above
            else:
                paths[node.index] = steps[tag].get(above) or steps[tag].setdefault(above, next(unused))
        return paths

    @cached_property
    def nested(self) -> dict[Node, Node]:
        """Replies, and records whose tag was never closed, each with the element of its kind that it lies in."""
        named = [one for one in self.elements if one.tag in _NESTING and (one.attrs.get("class") or one.tag == "li")]
        return {node: outer for node in named if (outer := self._its_like(node))}

    def _its_like(self, node: Node) -> Node | None:
        """The element of the same kind, a level or three up, that this one follows some text of."""
        outer = node.parent
        while outer is not None and outer.depth >= node.depth - _LEVELS:
            if outer.start < node.start and outer.tag == node.tag:
                own, theirs = self.styles[node.index][:1], self.styles[outer.index][:1]
                if (own and own == theirs) or outer.attrs.get("class") == node.attrs.get("class"):
                    return outer
            outer = outer.parent
        return None

    @cached_property
    def trees(self) -> list[Node]:
        """The prefilter (3.5.1): no leaves, no top-level nodes, nothing invisible or without text."""
        texts, paths = self.texts, self.paths
        return [
            node
            for node in self.elements
            if node.depth > 1 and texts[node.stop] > texts[node.start]
            if paths[node.index] != paths[(node.parent or node).index]  # so trees of one path never overlap
        ]

    @cached_property
    def blocks(self) -> list[tuple[float, list[Node]]]:
        """The trees of each tag path that has two or more, with their weight, heaviest first."""
        found: defaultdict[int, list[Node]] = defaultdict(list)
        paths = self.paths
        for node in self.trees:
            found[paths[node.index]].append(node)
        weighed = [(self.weight_of(block), block) for block in found.values() if len(block) > 1]
        return sorted(weighed, key=lambda block: -block[0])

    @cached_property
    def tables(self) -> list[TableRows]:
        return tables_of(self.page, [node for node in self.elements if node.tag == "tr" or "role" in node.attrs])

    @cached_property
    def plain_tables(self) -> list[TableRows]:
        """Those whose header says that each row is a record."""
        return [table for table in self.tables if table.is_plain and table.rows and not self._holds_lists(table)]

    def _holds_lists(self, table: TableRows) -> bool:
        """A calendar has a header too, as two lists side by side may, but their records are in the cells."""
        row = table.rows[len(table.rows) // 2]
        texts = self.texts[row.stop] - self.texts[row.start]
        links = {target: url_shape(target) for target in self.targets[row.start : row.stop] if target}
        return texts > _CROWDED * len(table.header) or (len(links) == texts > 1 and len({*links.values()}) == 1)

    def is_parent_line(self, member: Member) -> bool:
        """Whether it is the line of a directory listing that leads to the parent folder."""
        first, last = member
        opening = self.page.leaves[first.start : min(last.stop, first.start + _OPENING)]
        return any(leaf.link and leads_up(leaf.text) for leaf in opening)

    def member(self, span: Span) -> Member:
        """The highest nodes that a span starts and ends with."""
        ends = []
        for node in (self.page.leaves[span.start].node, self.page.leaves[span.stop - 1].node):
            while (up := node.parent) and up.depth > 1 and span.start <= up.start and up.stop <= span.stop:
                node = up
            ends.append(self.part(node, span))
        return (ends[0], ends[0]) if ends[0].index == ends[1].index else (ends[0], ends[1])

    def part(self, node: Node, span: Span) -> Node:
        """A stand-in for the node that shows only what it has of this span."""
        if span.start <= node.start and node.stop <= span.stop:
            return node
        part = copy(node)
        part.start, part.stop = max(node.start, span.start), min(node.stop, span.stop)
        return part

    def weights(self, members: Cluster) -> list[float]:
        """A first guess at what each run of siblings would be worth as a record."""
        known, runs = self._weights, iter(self._weigh([member for member in members if member[0] is not member[1]]))
        return [known[first.index] if first is last else next(runs) for first, last in members]

    def weight_of(self, trees: Iterable[Node]) -> float:
        known = self._weights
        return sum([known[node.index] for node in trees])

    @cached_property
    def _weights(self) -> list[float]:
        return self._weigh(zip(self.page.nodes, self.page.nodes, strict=True))

    def _weigh(self, members: Iterable[Member]) -> list[float]:
        characters, hints, weights = self.characters, self.hints, []
        for first, last in members:
            size = characters[last.stop] - characters[first.start]
            leaves = 1 if first is last and first.tag == TEXT else last.stop - first.start
            weight = sqrt((size if size < _LONG_RECORD else _LONG_RECORD) * (leaves if leaves < _MANY else _MANY))
            is_entry = size < _MENU_ENTRY and hints[first.index] & regions.BOILERPLATE
            weights.append(weight * _MENU_WEIGHT if is_entry else weight)
        return weights

    def places_of(self, nodes: Iterable[Node]) -> list[int]:
        """Numbers that are equal for the same field of different records: odd for texts, and even for elements."""
        paths = self.unnested
        return [
            2 * paths[node.parent.index] + 1 if node.tag == TEXT and node.parent else 2 * paths[node.index]
            for node in nodes
        ]

    @cached_property
    def places(self) -> list[int]:
        """Of each leaf."""
        return self.places_of([leaf.node for leaf in self.page.leaves])

    @cached_property
    def roles(self) -> list[int]:
        """Finer than `places`: the nearest class and the kind of text must agree as well."""
        styles, roles = self.styles, []
        numbers: dict[Hashable, int] = {}
        for leaf, place, digits in zip(self.page.leaves, self.places, self.digits, strict=True):
            node = leaf.node
            while not (classes := styles[node.index]) and node.parent is not None:
                node = node.parent
            roles.append(numbers.setdefault((place, classes and classes[0], digits), len(numbers)))
        return roles

    @cached_property
    def digits(self) -> list[bool]:
        """For each leaf, whether it shows one."""
        return [has_digit(leaf.text) is not None for leaf in self.page.leaves]

    @cached_property
    def links(self) -> dict[Node, str]:
        """The links that show something, in page order, with their addresses as written."""
        opening = [link for leaf in self.page.leaves if (link := leaf.link) and link.start == leaf.index]
        return {link: target for link in opening if (target := link_target(link))}

    @cached_property
    def targets(self) -> list[str]:
        """For the first leaf of each link, its address."""
        targets = [""] * len(self.page.leaves)
        for link, target in self.links.items():
            targets[link.start] = target
        return targets

    @cached_property
    def link_paths(self) -> list[int]:
        """For each leaf, the path of its link, or 0."""
        paths = self.paths
        return [paths[leaf.link.index] if leaf.link else 0 for leaf in self.page.leaves]

    @cached_property
    def query(self) -> list[str]:
        """The words that were searched for."""
        return query_words(self.page)

    @cached_property
    def searched(self) -> list[bool]:
        """For each leaf, whether it shows one of those."""
        if not self.query:
            return [False] * len(self.page.leaves)
        search = re.compile("|".join(map(re.escape, self.query))).search
        return [search(leaf.text.lower()) is not None for leaf in self.page.leaves]

    @cached_property
    def content(self) -> list[int]:
        """The content numbers (4.2.1): one unit for a character, or for 10 by 10 pixels of an image."""
        return [0, *accumulate(len(leaf.text) or _image_units(leaf.node) for leaf in self.page.leaves)]


def _image_units(node: Node) -> int:
    if node.tag != "img":
        return 0
    width, height = node.attrs.get("width", "")[:6], node.attrs.get("height", "")[:6]
    if width.isdecimal() and height.isdecimal():
        return min(int(width) * int(height) // 100, _MAX_IMAGE_UNITS)
    return _IMAGE_UNITS
