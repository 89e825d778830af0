"""The rule for one column, and reading it from records."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Annotated

from msgspec import Meta, Struct

from segmenter.cues.markup.widgets import background_of, redirect_target
from segmenter.page import Node, Page, Span
from segmenter.page.page import join_leaves
from segmenter.page.visibility import clean
from segmenter.templates.fields import Cell
from segmenter.templates.fields.cells import LINKED, SHOWN, trim
from segmenter.templates.fields.read.linked_data import linked_data, plain_json_ld
from segmenter.templates.fields.read.pieces import BACKGROUND, shown_text
from segmenter.templates.selectors.records import Match
from segmenter.templates.selectors.xpath import branches, first_step, select, step

DETAIL_URL = "detail_url"  # the name of the detail link's field
LINKED_DATA = "linked-data"
# With these as `take`, the path is a property of the page's linked data, and no XPath.
PROPERTIES = {LINKED_DATA: linked_data, "json-ld": plain_json_ld}
TEXTS = ("text", SHOWN)


Share = Annotated[float, Meta(ge=0, le=1)]


class Field(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """docs/site-templates.md describes each attribute."""

    name: str
    path: str
    take: str = "text"
    above: bool = False
    join: str | None = None
    prefix: str = ""
    suffix: str = ""
    trim: bool = False
    filled: Share = 0.0
    kind: str | None = None

    def cell(self, page: Page, nodes: Sequence[Node], within: Span | None = None) -> Cell | None:
        """The value of the nodes that the path selected in one record."""
        within = None if self.above else within
        if self.join is None and self.take == "text" and nodes:
            own = _leaves_of(nodes[0], within)
            text = self.tidy(page.text(own.start, own.stop))
            return Cell(text, tuple(own)) if text else None
        pieces = [(node, _leaves_of(node, within)) for node in _outermost(nodes[:1] if self.join is None else nodes)]
        leaves = tuple([index for _, shown in pieces for index in shown])
        if self.take == SHOWN:
            runs = [[node] for node, _ in pieces] if self.join else [[node for node, _ in pieces]]
            value = (self.join or "").join(filter(None, (shown_text(page, run, within) for run in runs)))
        elif self.take != "text":
            value = (self.join or " ").join(filter(None, (self._attribute(page, node) for node, _ in pieces)))
        elif self.join:
            value = self.join.join(filter(None, (page.text(shown.start, shown.stop) for _, shown in pieces)))
        else:
            value = join_leaves(page.leaves[index] for index in leaves)
        value = self.tidy(value)
        return Cell(value, leaves, self.take) if value else None

    def tidy(self, value: str) -> str:
        value = value.removeprefix(self.prefix).removesuffix(self.suffix).strip()
        return trim(value) if self.trim and value else value

    def _attribute(self, page: Page, node: Node) -> str | None:
        if self.take == "link":
            return page.link_url(node)
        if self.take == "target":
            url = page.link_url(node)
            return url and (redirect_target(url) or url)
        if self.take == BACKGROUND:
            return background_of(page, node)
        return page.image_url(node) if self.take == "image" else clean(node.attrs.get(self.take[1:], ""))


def _leaves_of(node: Node, within: Span | None) -> range:
    if within is None or (within.start <= node.start and node.stop <= within.stop):
        return range(node.start, node.stop)
    return range(max(node.start, within.start), min(node.stop, within.stop))


def _outermost(nodes: Sequence[Node]) -> list[Node]:
    kept: list[Node] = []
    for node in nodes:
        if not kept or not kept[-1].contains(node):
            kept.append(node)
    return kept


class MatchedRecords:
    """The records of one page, to read fields from. A detail page is read as a page with one record."""

    def __init__(self, page: Page, matches: Sequence[Match], *, run: bool = False) -> None:
        self.page = page
        self.matches = matches
        self.run = run
        self._selected: dict[str, list[list[Node]]] = {}
        self._showing: dict[str, list[list[Node]]] = {}
        self._properties: dict[str, Mapping[str, str]] = {}

    @classmethod
    def whole(cls, page: Page) -> MatchedRecords:
        return cls(page, [Match((page.root,), Span(0, len(page.leaves)))])

    def cells(self, field: Field) -> list[Cell | None]:
        if field.take in PROPERTIES:
            if field.take not in self._properties:
                self._properties[field.take] = PROPERTIES[field.take](self.page)
            value = self._properties[field.take].get(field.path)
            return [Cell(value, (), LINKED + field.path) if value else None for _ in self.matches]
        return [
            field.cell(self.page, nodes, match.span) if nodes else None
            for match, nodes in zip(self.matches, self._shown(field), strict=True)
        ]

    def ambiguous(self, field: Field) -> int:
        """In how many records a field that takes one text finds several."""
        if field.take not in TEXTS or field.join is not None:
            return 0
        return sum(len(nodes) > 1 and not nodes[0].contains(nodes[-1]) for nodes in self._shown(field))

    def _shown(self, field: Field) -> list[list[Node]]:
        """For each record, the nodes that the field's path selects and that give a value."""
        if field.above:
            found = [node for node in select(self.page, field.path) if node.start < node.stop]
            starts = [node.start for node in found]
            ends = (bisect_left(starts, match.span.stop) for match in self.matches)
            return [found[max(end - 1, 0) : end] for end in ends]
        if field.take.startswith("@") or field.take == BACKGROUND:  # the element need not show anything
            return self.select(field.path)
        if field.take == SHOWN:
            return [
                [node for node in nodes if shown_text(self.page, [node], match.span)]
                for match, nodes in zip(self.matches, self.select(field.path), strict=True)
            ]
        if field.path not in self._showing:
            self._showing[field.path] = [
                [node for node in nodes if _leaves_of(node, match.span)]
                for match, nodes in zip(self.matches, self.select(field.path), strict=True)
            ]
        return self._showing[field.path]

    def select(self, path: str) -> list[list[Node]]:
        """For each record, the nodes that a relative path selects."""
        if path not in self._selected:
            if self.run:
                each = zip(*map(self._select_in_runs, branches(path)), strict=True)
                found = [sorted({node for nodes in parts for node in nodes}, key=attrgetter("index")) for parts in each]
            else:
                found = [select(self.page, path, match.nodes[0]) for match in self.matches]
            self._selected[path] = found
        return self._selected[path]

    def _select_in_runs(self, branch: str) -> list[list[Node]]:
        """A run has no element of its own, so the path starts at its parent; a first position counts in the run."""
        test, predicates, rest = first_step(branch)
        at = next((i for i, predicate in enumerate(predicates) if is_position(predicate)), None)
        if at is None:
            return self._from_parents(step(test, predicates) + rest)
        heads = self._from_parents(step(test, predicates[:at]))
        found = self._from_parents(step(test, predicates[:at] + predicates[at + 1 :]) + rest)
        place = slice(-1, None) if predicates[at] == "last()" else slice(int(predicates[at]) - 1, int(predicates[at]))
        return [
            [node for head in tops[place] for node in nodes if head.contains(node)]
            for tops, nodes in zip(heads, found, strict=True)
        ]

    def _from_parents(self, path: str) -> list[list[Node]]:
        found: list[list[Node]] = [[] for _ in self.matches]
        for parent in dict.fromkeys(match.nodes[0].parent for match in self.matches):
            for node in select(self.page, path, parent):
                number = bisect_right(self._starts, node.index) - 1
                if number >= 0 and node.index < self.matches[number].nodes[-1].end:
                    found[number].append(node)
        return found

    @cached_property
    def _starts(self) -> list[int]:
        return [match.nodes[0].index for match in self.matches]


def is_position(predicate: str) -> bool:
    return predicate == "last()" or (predicate.isascii() and predicate.isdigit() and len(predicate) < 10)
