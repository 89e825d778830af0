"""A page as the tree method sees it: the trees that show something, their places and their content numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from copy import copy
from functools import cached_property
from itertools import accumulate
from math import sqrt

from segmenter.cues.controls.links import leads_up
from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.markup.classes import class_of, meaningful_classes
from segmenter.cues.markup.table_rows import TableRows, tables_of
from segmenter.cues.values.kinds import has_digit
from segmenter.page import TEXT, Node, Page, Span
from segmenter.page.urls import link_target
from segmenter.solvers.shapes import Shapes

_LONG_RECORD, _MANY = 600, 4  # characters and leaves; more makes a tree no likelier to be a record
_MENU_ENTRY, _MENU_WEIGHT = 40, 0.25  # characters and a factor, so that a site's menus do not crowd out a short list
_IMAGE_UNITS = 10  # of an image that states no size: an icon of 32 by 32 pixels
_MAX_IMAGE_UNITS = 400
_CROWDED = 2.5  # texts in a cell
_OPENING = 3  # leaves; an icon or two may stand before a line's link
# Left unclosed, these are opened again in each later record, one level deeper every time.
_FORMATTING = frozenset("b big em font i small strong tt u".split())
_NESTING = frozenset({"div", "article", "section", "blockquote", "li"})

# The first and the last of a run of siblings. They are one node when the record is a single tree, as in the thesis.
Member = tuple[Node, Node]
# Members that may be the records of one list, in page order and not overlapping.
Cluster = list[Member]


def spans_of(cluster: Cluster) -> tuple[Span, ...]:
    return tuple([Span(first.start, last.stop) for first, last in cluster])


class Outline:
    """Lists named for a property of nodes go by `Node.index`; `characters` and `texts` count what precedes a leaf."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.elements: list[Node] = []  # that show something
        lengths = [len(leaf.text) for leaf in page.leaves]
        self.characters = [0, *accumulate(lengths)]
        self.texts = [0, *accumulate(map(bool, lengths))]
        self.paths = [0] * len(page.nodes)  # equal for equal tag paths (3.1.4)
        self.unnested = [0] * len(page.nodes)  # the same, but that an element inside its like stands where that does
        self.nested: list[Node] = []  # those elements: replies, and records whose tag was never closed
        self.hints = regions.of_nodes(page)
        self.styles: list[tuple[str, ...]] = [()] * len(page.nodes)
        self._classes = [""] * len(page.nodes)  # the first class of the nearest element that has one
        self._weights = [0.0] * len(page.nodes)
        self.shapes = Shapes()
        self._describe()

    def _describe(self) -> None:
        paths, inherited, classes, characters = self.paths, self.hints, self._classes, self.characters
        weights, unnested = self._weights, self.unnested
        numbers: dict[tuple[int, str], int] = {}
        for node in self.page.nodes:
            parent = node.parent
            if parent is None or node.stop == node.start:
                continue
            index, above, tag = node.index, parent.index, node.tag
            size = characters[node.stop] - characters[node.start]
            if tag == TEXT:
                paths[index] = unnested[index] = numbers.setdefault((unnested[above], tag), len(numbers) + 1)
                classes[index] = classes[above]
                weights[index] = _weight(size, 1, inherited[above])
                continue
            self.elements.append(node)
            reopened = tag == parent.tag and tag in _FORMATTING
            paths[index] = paths[above] if reopened else numbers.setdefault((paths[above], tag), len(numbers) + 1)
            if tag in _NESTING and (outer := _its_like(node, parent)) is not None:
                unnested[index] = unnested[outer.index]
                self.nested.append(node)
            elif unnested[above] == paths[above] or reopened:
                unnested[index] = unnested[above] if reopened else paths[index]
            else:
                unnested[index] = numbers.setdefault((unnested[above], tag), len(numbers) + 1)
            classes[index] = classes[above]
            if "class" in node.attrs and (styles := meaningful_classes(node.attrs["class"])):
                self.styles[index], classes[index] = styles, styles[0]
            weights[index] = _weight(size, node.stop - node.start, inherited[index])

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
        for node in self.trees:
            found[self.paths[node.index]].append(node)
        weighed = [(self.weight_of(block), block) for block in found.values() if len(block) > 1]
        return sorted(weighed, key=lambda block: -block[0])

    @cached_property
    def tables(self) -> list[TableRows]:
        return tables_of(self.page, self.elements)

    def holds_lists(self, table: TableRows) -> bool:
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
            while (
                (parent := node.parent) and parent.depth > 1 and span.start <= parent.start and parent.stop <= span.stop
            ):
                node = parent
            ends.append(self.part(node, span))
        return (ends[0], ends[0]) if ends[0].index == ends[1].index else (ends[0], ends[1])

    def part(self, node: Node, span: Span) -> Node:
        """A stand-in for the node that shows only what it has of this span."""
        if span.start <= node.start and node.stop <= span.stop:
            return node
        part = copy(node)
        part.start, part.stop = max(node.start, span.start), min(node.stop, span.stop)
        return part

    def weights(self, members: Iterable[Member]) -> list[float]:
        """A first guess at what each run of siblings would be worth as a record."""
        own, characters = self._weights, self.characters
        return [
            own[first.index]
            if first is last
            else _weight(
                characters[last.stop] - characters[first.start], last.stop - first.start, self.hints[first.index]
            )
            for first, last in members
        ]

    def weight_of(self, trees: Iterable[Node]) -> float:
        own = self._weights
        return sum([own[node.index] for node in trees])

    @cached_property
    def places(self) -> list[int]:
        """For each leaf, its tag path: equal for the same field of different records."""
        return [self.unnested[leaf.node.index] for leaf in self.page.leaves]

    @cached_property
    def roles(self) -> list[int]:
        """Finer than `places`: the class and the kind of text must agree as well."""
        numbers: dict[Hashable, int] = {}
        classes = [self._classes[leaf.node.index] for leaf in self.page.leaves]
        return [numbers.setdefault(role, len(numbers)) for role in zip(self.places, classes, self.digits, strict=True)]

    @cached_property
    def digits(self) -> list[bool]:
        """For each leaf, whether it shows one."""
        return [has_digit(leaf.text) is not None for leaf in self.page.leaves]

    @cached_property
    def targets(self) -> list[str]:
        """For the first leaf of each link, its address as written."""
        return [
            link_target(leaf.link) or "" if leaf.link is not None and leaf.link.start == leaf.index else ""
            for leaf in self.page.leaves
        ]

    @cached_property
    def content(self) -> list[int]:
        """The content numbers (4.2.1): one unit for a character, or for 10 by 10 pixels of an image."""
        return [0, *accumulate(len(leaf.text) or _image_units(leaf.node) for leaf in self.page.leaves)]


def _its_like(node: Node, parent: Node) -> Node | None:
    """The element of the same kind, a level or three up, that this one follows some text of."""
    name = node.attrs.get("class")
    if not name and node.tag != "li":
        return None
    outer: Node | None = parent
    for _ in range(3):
        if outer is None:
            break
        if outer.tag == node.tag and outer.start < node.start:
            theirs = outer.attrs.get("class")
            if theirs == name or (name and theirs and class_of(outer) == class_of(node) != ""):
                return outer
        outer = outer.parent
    return None


def _weight(size: int, leaves: int, marks: int) -> float:
    weight = sqrt((size if size < _LONG_RECORD else _LONG_RECORD) * (leaves if leaves < _MANY else _MANY))
    return weight * _MENU_WEIGHT if size < _MENU_ENTRY and marks & regions.BOILERPLATE else weight


def _image_units(node: Node) -> int:
    if node.tag != "img":
        return 0
    width, height = node.attrs.get("width", "")[:6], node.attrs.get("height", "")[:6]
    if width.isdecimal() and height.isdecimal():
        return min(int(width) * int(height) // 100, _MAX_IMAGE_UNITS)
    return _IMAGE_UNITS
