"""From the cells of a column to the rule that gives them. Each way to see the cells is tried, and the best kept."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from segmenter.cues.markup.captions import COLONS
from segmenter.page import TEXT, Node, Page
from segmenter.templates.fields import Cell
from segmenter.templates.fields.cells import LINKED, SHOWN
from segmenter.templates.fields.read.pieces import shown_text
from segmenter.templates.selectors.fields import LINKED_DATA, TEXTS, Field, MatchedRecords
from segmenter.templates.selectors.induction import SearchSpace, induce
from segmenter.templates.selectors.predicates import PagePredicates, labels
from segmenter.templates.selectors.records import Match, Texts
from segmenter.templates.selectors.xpath import branches

_JOINS = ("", ", ", "; ", " | ")
_LEVELS = 3  # above a value, in which an element may show just that value
_CAPTION_LEAVES = 2  # an element may hold this much beside the value, if it is the same in all records


class Example(NamedTuple):
    page: Page
    match: Match
    cell: Cell


_Wanted = list[list[Node]]  # for each example


class FieldLearner:
    """Learns fields from the records of a list page, or from several detail pages."""

    def __init__(self, sources: Sequence[MatchedRecords], *, whole_pages: bool = False) -> None:
        self._sources = sources
        self._whole_pages = whole_pages
        self._places = [(records.page, match) for records in sources for match in records.matches]
        self._texts = {records.page: Texts(records.page) for records in sources}
        page_predicates = {records.page: PagePredicates(records.page) for records in sources}
        self._page_predicates = {node: page_predicates[page] for page in page_predicates for node in page.nodes}
        self._run = any(records.run for records in sources)

    def learn(self, name: str, cells: Sequence[Cell | None]) -> Field | None:
        """`cells` has one for each record, or None where it is empty. None if no rule gives any of them."""
        filled = [Example(*place, cell) for place, cell in zip(self._places, cells, strict=True) if cell]
        if not filled:
            return None
        values = [cell and cell.value for cell in cells]
        best, best_rank = None, (len(filled), 0)
        for field in self._candidates(name, filled):
            found = [cell and cell.value for records in self._sources for cell in records.cells(field)]
            wrong = sum(one != other for one, other in zip(values, found, strict=True))
            if (rank := (wrong, len(branches(field.path)))) < best_rank:
                best, best_rank = field, rank
            if best_rank == (0, 1):
                break
        return best

    def _candidates(self, name: str, examples: Sequence[Example]) -> Iterator[Field]:
        sources = Counter(example.cell.source for example in examples)
        take = sources.most_common(1)[0][0]
        if take.startswith(LINKED):
            yield Field(name, take.removeprefix(LINKED), LINKED_DATA)
            return
        if take != SHOWN:
            alike = (take, "link") if take == "target" else (take,)
            yield from self._with_take(Field(name, "", take), [one for one in examples if one.cell.source in alike])
        if take in TEXTS and any(map(_differs_from_text, examples)):
            yield from self._with_take(Field(name, "", SHOWN), [one for one in examples if one.cell.source in TEXTS])

    def _with_take(self, blank: Field, examples: Sequence[Example]) -> Iterator[Field]:
        above = any(cell.leaves and cell.leaves[0] < match.span.start for _, match, cell in examples)
        tried = []
        for wanted, harmless in self._views(blank.take, examples):
            if wanted in tried or not any(wanted):
                continue
            tried.append(wanted)
            field = _tidied(replace(blank, above=above), examples, wanted)
            nodes = list(dict.fromkeys(node for nodes in wanted for node in nodes))
            if path := self._path(nodes, harmless, above):
                yield from self._with_one_value(replace(field, path=path))

    def _with_one_value(self, field: Field) -> Iterator[Field]:
        """Finding several values where one is expected counts as drift, so the field must say what to do with them."""
        if not any(records.ambiguous(field) for records in self._sources):
            yield field
            return
        yield replace(field, join="")
        if not self._run:
            yield replace(field, path=f"({field.path})[1]")

    def _path(self, nodes: Sequence[Node], harmless: set[Node], above: bool) -> str:
        scope = self._page_scope if above or self._whole_pages else self._record_scope
        if blanks := {node.tag for node in nodes if node.start == node.stop}:  # such as controls and icons
            every = self._page_predicates if above or self._whole_pages else self._inside
            rivals = [node for node in every if node.start == node.stop and node.tag in blanks]
            scope = dataclasses.replace(scope, nodes=[*scope.nodes, *rivals])
        if harmless:
            scope = dataclasses.replace(scope, nodes=[node for node in scope.nodes if node not in harmless])
        if not scope.tops:
            return induce(nodes, scope).path
        own = {match.nodes[0] for _, match in self._places} if not self._run else set()
        inside = [node for node in nodes if node in self._inside]
        paths = [induce(inside, scope).path] if inside else []
        # The record itself, a link around it, or the panel that unfolds after it.
        for node in (node for node in nodes if node not in self._inside):
            axis = "ancestor" if node.start < node.stop else "following-sibling"
            paths.append("." if node in own else f"{axis}::{node.tag}[1]")
        return " | ".join(filter(None, dict.fromkeys(paths)))

    @cached_property
    def _page_scope(self) -> SearchSpace:
        nodes = [node for node in self._page_predicates if node.start < node.stop]
        return SearchSpace(nodes, self._page_predicates.__getitem__, captions=self._whole_pages)

    @cached_property
    def _record_scope(self) -> SearchSpace:
        tops: dict[Node, int] = {}
        for _, match in self._places:
            seen: Counter[str] = Counter()
            for node in match.nodes if self._run else match.nodes[0].children:
                seen[node.tag] += 1
                tops[node] = seen[node.tag]
        nodes = [node for node in self._inside if node.start < node.stop]
        return SearchSpace(nodes, self._page_predicates.__getitem__, tops, from_top=self._run, captions=True)

    @cached_property
    def _inside(self) -> dict[Node, None]:
        inside: dict[Node, None] = {}
        for page, (nodes, span) in self._places:
            for index in range(nodes[0].index + (not self._run), nodes[-1].end):
                node = page.nodes[index]
                if node.start >= span.stop + (node.start == node.stop):
                    break
                inside[node] = None
        return inside

    def _views(self, take: str, examples: Sequence[Example]) -> Iterator[tuple[_Wanted, set[Node]]]:
        """Ways to choose the nodes of each cell, each with the other nodes that would give the same value."""
        if take == "image" and any(len(example.cell.leaves) > 1 for example in examples):
            yield [[page.leaves[index].node for index in cell.leaves] for page, _, cell in examples], set()
        if take != "text":
            holders = [_showing(example) if take == SHOWN else _holders(example) for example in examples]
            wanted = _alike(holders, examples)
            yield wanted, {node for nodes in holders for node in nodes} - {node for nodes in wanted for node in nodes}
            if take != SHOWN or not all(example.cell.leaves for example in examples):
                return
        exact = [self._around(example, 0) for example in examples]
        pieces = [self._pieces(example) for example in examples]
        if all(exact):
            yield _alike(exact, examples), set()
        roomy = [self._around(example, _CAPTION_LEAVES) for example in examples]
        if all(roomy):
            yield _alike(roomy, examples), set()
        yield pieces, set()
        yield [whole or parts for whole, parts in zip(_alike(exact, examples), pieces, strict=True)], set()
        yield [[example.page.leaves[index].node for index in example.cell.leaves] for example in examples], set()

    def _around(self, example: Example, slack: int) -> list[Node]:
        """The elements that show the cell's text and at most `slack` texts more, from the lowest up."""
        page, match, cell = example
        node: Node | None = page.leaves[cell.leaves[0]].node.common_ancestor(page.leaves[cell.leaves[-1]].node)
        own = sum(bool(page.leaves[index].text) for index in cell.leaves)
        inside = cell.leaves[0] >= match.span.start
        found = []
        while node and len(range(*self._texts[page].of(node))) <= own + slack:
            if inside and node.depth < match.nodes[0].depth:
                break
            if node.tag != TEXT:
                found.append(node)
            node = node.parent
        return found

    def _pieces(self, example: Example) -> list[Node]:
        """The highest nodes that make up the cell: words among links and highlights, or repeated values."""
        page, match, cell = example
        own = set(cell.leaves)
        pieces: list[Node] = []
        for index in cell.leaves:
            node = page.leaves[index].node
            if pieces and pieces[-1].contains(node):
                continue
            while (parent := node.parent) and parent.depth > match.nodes[0].depth - self._run:
                if not all(leaf.index in own or not leaf.text for leaf in page.leaves[parent.start : parent.stop]):
                    break
                node = parent
            pieces.append(node)
        return pieces


def _holders(example: Example) -> list[Node]:
    """The elements that have a link, an image or an attribute with the cell's value."""
    page, match, cell = example
    if cell.node is not None:
        return [page.nodes[cell.node]]
    leaf = page.leaves[cell.leaves[0]]
    if cell.source == "target":
        return [leaf.link] if leaf.link else []
    shown = page.leaves[min(match.span.start, leaf.index) : match.span.stop]
    links = dict.fromkeys(other.link for other in (leaf, *shown))
    return [link for link in links if link and page.link_url(link) == cell.value]


def _differs_from_text(example: Example) -> bool:
    page, _, cell = example
    return cell.source == SHOWN or cell.value not in page.text(min(cell.leaves), max(cell.leaves) + 1)


def _showing(example: Example) -> list[Node]:
    """The elements in which a reader sees the cell's value and nothing else, from the lowest up."""
    page, match, cell = example
    if cell.node is None:
        node = page.leaves[cell.leaves[0]].node.common_ancestor(page.leaves[cell.leaves[-1]].node)
    else:
        node = page.nodes[cell.node]
    around = [
        one
        for one in (node, *islice(node.ancestors(), _LEVELS))
        if one.tag != TEXT and one.depth >= match.nodes[0].depth
    ]
    return list(takewhile(lambda one: shown_text(page, [one], match.span) == cell.value, around))


def _alike(options: Sequence[Sequence[Node]], examples: Sequence[Example]) -> _Wanted:
    """One node for each example: of the kind that most have, then a table's cell or one with a name, then the first."""

    def kind(node: Node, example: Example) -> tuple[str, int]:
        return node.tag, node.depth - example.match.nodes[0].depth

    pairs = list(zip(options, examples, strict=True))
    counts = Counter(one for nodes, example in pairs for one in {kind(node, example) for node in nodes})
    return [
        sorted(nodes, key=lambda node: (-counts[kind(node, example)], node.tag != "td", not labels(node)))[:1]
        for nodes, example in pairs
    ]


def _tidied(field: Field, examples: Sequence[Example], wanted: _Wanted) -> Field:
    """The field with the joining and the trimming that turn the text of these nodes into the values."""
    if field.take not in TEXTS:
        return replace(field, join=" ") if any(len(nodes) > 1 for nodes in wanted) else field

    def right(option: Field) -> int:
        count = 0
        for (page, match, cell), nodes in zip(examples, wanted, strict=True):
            found = option.cell(page, nodes, match.span)
            count += found is not None and found.value == cell.value
        return count

    if any(len(nodes) > 1 for nodes in wanted):
        field = max((replace(field, join=join) for join in _JOINS), key=right)
    if right(field) == len(examples):
        return field
    edges: Mapping[str, Counter[str]] = {"prefix": Counter(), "suffix": Counter()}
    for example, nodes in zip(examples, wanted, strict=True):
        cell = field.cell(example.page, nodes, example.match.span)
        before, found, after = (cell.value if cell else "").rpartition(example.cell.value)
        if found:
            edges["prefix"][before.strip()] += 1
            edges["suffix"][after.strip()] += 1
    prefix, suffix = (_usual(counts, len(examples)) for counts in edges.values())
    options = [
        replace(field, prefix=start, suffix=end, trim=trim)
        for start, end in dict.fromkeys([("", ""), (prefix, ""), (prefix, suffix)])
        for trim in (False, True)
    ]
    return max(options, key=right)


def _usual(edges: Counter[str], examples: int) -> str:
    """The text that stands beside the value. What only one record has there is another value, unless it has a colon."""
    edge, count = next(((edge, count) for edge, count in edges.most_common(2) if edge), ("", 0))
    return edge if 2 * count > examples > 1 or count > 2 or edge.endswith(tuple(COLONS)) else ""
