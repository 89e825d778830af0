"""The fields that could be meant by one occurrence of an example."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby, islice
from typing import NamedTuple

from msgspec.structs import replace

from segmenter.cues.values.kinds import has_word
from segmenter.page import TEXT, Node
from segmenter.templates.fields.cells import SHOWN
from segmenter.templates.selectors.cuts import Cut, cuts, place_in
from segmenter.templates.selectors.examples import Example
from segmenter.templates.selectors.fields import PROPERTIES, TEXTS, Field, MatchedRecords, leaves_of
from segmenter.templates.selectors.paths import Path, Paths
from segmenter.templates.selectors.predicates import Cost, labels, node_test
from segmenter.templates.selectors.sample import Occurrence, Sample
from segmenter.templates.selectors.xpath import SOLID_TEXT

_CUT_COSTS = {"caption": 5, "words": 14, "separator": 16, "line": 18, "shape": 17}
_CONTAINERS = 2  # ever larger elements that a value may be cut from
_EXTENTS = 4  # ever larger elements that a text may go on in
_HOLDERS = 2  # nested elements with one text
_PATHS_TO_CUT = 5  # the cheapest
_LONGEST_TO_CUT = 3000  # characters around the value
_TEXT_NODE_COST = 6  # another search may highlight a word in it


class Proposal(NamedTuple):
    """A field before it is known which of its path's matches it takes."""

    field: Field
    nodes: tuple[Node, ...]  # that it must take in the example's record
    kind: str  # what its path, or else its cut, goes by
    cost: int
    words: tuple[str, ...] = ()  # of the page, that it relies on


class Proposer:
    def __init__(self, sample: Sample, example: Example, occurrence: Occurrence) -> None:
        self._example = example
        self._occurrence = occurrence
        self._sample = sample
        self._records, self._page = occurrence.record.source, occurrence.record.page
        self._is_above = occurrence.is_above
        self._scope = MatchedRecords.whole(self._page).matches[0] if self._is_above else occurrence.record.match
        self._paths = Paths(self._page, self._scope, sample.holds_value, run=self._records.run and not self._is_above)

    def stages(self) -> tuple[Iterable[Proposal], Iterable[Proposal]]:
        """The proposals that take whole nodes, and those that cut the value from a text. Both are made on demand."""
        occurrence = self._occurrence
        if occurrence.take in PROPERTIES:
            return (self._of_property(), ()) if occurrence.is_whole else ((), self._of_property())
        if occurrence.take == SHOWN:
            return chain(self._shown(), self._of_nodes() if occurrence.leaves else ()), ()
        if occurrence.take != "text":
            return self._of_attribute(), ()
        if not occurrence.leaves:
            return (), ()
        text = self._page.text(occurrence.leaves[0], occurrence.leaves[-1] + 1)
        may_be_shown = self._example.is_known and self._example.text not in text
        return chain(self._of_nodes(), self._shown() if may_be_shown else ()), self._of_parts()

    def _of_property(self) -> Iterator[Proposal]:
        field = Field(path=self._occurrence.key, take=self._occurrence.take)
        if self._occurrence.is_whole:
            yield Proposal(field, (), "name", Cost.NAME)
            return
        text = self._occurrence.record.properties(field.take)[field.path]
        for cut in self._cuts(text, 0):
            yield _with_cut(Proposal(field, (), "name", Cost.NAME), cut)

    def _of_attribute(self) -> Iterator[Proposal]:
        take, leaves = self._occurrence.take, [self._page.leaves[index] for index in self._occurrence.leaves]
        if take == "image" and len(leaves) > 1:
            nodes = [leaf.node for leaf in leaves]
        else:
            nodes = [node for node in (self._occurrence.node, *(leaf.link for leaf in leaves)) if node][:1]
        for node in nodes[:1]:
            for path in self._paths.to(node):
                yield self._proposal(path, nodes, take)

    def _shown(self) -> Iterator[Proposal]:
        lowest, items = self._occurrence.node or self._lowest(), self._occurrence.items
        for path in self._paths.to(items[0]) if items and items[0].tag != TEXT else ():
            yield self._proposal(path, [*items, items[0]], SHOWN, 2)
        for node in (lowest, *islice(lowest.ancestors(), _HOLDERS + 1)):
            if node.tag != TEXT:
                yield from (self._proposal(path, [node], SHOWN, 8) for path in self._paths.to(node))

    @cached_property
    def _around(self) -> list[tuple[list[Node], bool]]:
        """The nodes around the value, from the lowest up and grouped by their text, and whether that is the value's."""
        leaves, lowest = self._occurrence.leaves, self._lowest()
        around = [node for node in (lowest, *lowest.ancestors()) if node.depth >= self._scope.nodes[0].depth]
        groups = []
        for (first, last), nodes in islice(groupby(around, self._words_of), _EXTENTS):
            starts = self._occurrence.is_whole and first >= leaves[0]
            groups.append((list(nodes), starts and (last <= leaves[-1] or self._example.is_start)))
        return groups

    def _of_nodes(self) -> Iterator[Proposal]:
        leaves, lowest = self._occurrence.leaves, self._lowest()
        for nodes in (nodes for nodes, is_value in self._around if is_value):
            for node in _worth_holding(nodes):
                yield from self._whole(node)
            yield from self._with_siblings(nodes[-1].parent, nodes[-1:])
        if self._occurrence.is_whole and lowest.tag != TEXT:
            parts = [child for child in lowest.children if not set(leaves).isdisjoint(range(child.start, child.stop))]
            yield from self._with_siblings(lowest, parts)
            yield from self._like_the_first(lowest)

    def _of_parts(self) -> Iterator[Proposal]:
        has_nodes = any(is_value for _, is_value in self._around)
        containers = [nodes for nodes, is_value in self._around if not is_value][: _CONTAINERS + (not has_nodes)]
        for number, nodes in enumerate(containers):
            for node in nodes[: 1 + (nodes[0].tag == TEXT)]:
                yield from self._cut_from(node, is_near=not number or not has_nodes)
        if not self._is_above:
            is_near = not self._sample.is_of_pages and (not has_nodes or self._records.run)
            yield from self._cut_from(None, is_near=is_near)

    def _lowest(self) -> Node:
        first, last = (self._page.leaves[self._occurrence.leaves[at]].node for at in (0, -1))
        return first.common_ancestor(last)

    def _words_of(self, node: Node) -> tuple[int, int]:
        """The first and the last of a node's leaves that have a word, or are the example's."""
        own, leaves = self._occurrence.leaves, self._page.leaves
        shown = leaves_of(node, self._scope.span)
        first = next((at for at in shown if at == own[0] or has_word(leaves[at].text)), own[0])
        return first, next((at for at in reversed(shown) if at == own[-1] or has_word(leaves[at].text)), own[-1])

    def _proposal(self, path: Path, nodes: Sequence[Node], take: str = "text", extra: int = 0) -> Proposal:
        field = Field(path=path.xpath, take=take, above=self._is_above)
        return Proposal(field, tuple(nodes), path.kind, path.cost + extra, (path.words,) if path.words else ())

    def _whole(self, node: Node) -> Iterator[Proposal]:
        extra = _TEXT_NODE_COST if node.tag == TEXT else 0
        yield from (self._proposal(path, [node], extra=extra) for path in self._paths.to(node))

    def _like_the_first(self, holder: Node) -> Iterator[Proposal]:
        """Several elements of one kind, such as the links to a record's authors, without what stands between."""
        first = self._page.leaves[self._occurrence.leaves[0]].node
        for node in islice((node for node in first.ancestors() if node.depth > holder.depth), _HOLDERS + 1):
            for path in self._paths.to(node):
                if path.kind != "place":
                    yield self._proposal(path, [node, node], extra=2)

    def _with_siblings(self, parent: Node | None, parts: Sequence[Node]) -> Iterator[Proposal]:
        """These children of an element and any more of their kind: all but the others, or all under a heading."""
        if parent is None or not parts or parts[0].depth < self._scope.nodes[0].depth + (not self._records.run):
            return
        siblings = self._paths.siblings(parts[0])
        others = [node for node in siblings if node not in parts and has_word(self._page.text_of(node))]
        if not others:
            return
        for path in self._paths.under_heading(parts[0]):
            yield self._proposal(path, [*parts, parts[0]])
        steps = []
        if all(node.tag == TEXT for node in parts):
            steps.append(SOLID_TEXT)
        own = {label for node in parts for label in labels(node)}
        kinds = dict.fromkeys(next((one for one in labels(node) if one not in own), node_test(node)) for node in others)
        if len(kinds) <= 3 and SOLID_TEXT not in kinds and "*" not in kinds:
            steps.append("node()" + "".join(f"[not(self::{kind})]" for kind in kinds))
        if not steps:
            return
        is_top = parts[0].depth == self._scope.nodes[0].depth
        bases = [Path(".", "tags", Cost.HEADING)] if is_top else _cheapest(self._paths.to(parent))
        for base in bases[:2]:
            for step in steps:
                xpath = step if base.xpath == "." else f"{base.xpath}/{step}"
                yield self._proposal(base._replace(xpath=xpath), [*parts, parts[0]], extra=_TEXT_NODE_COST + 3)

    def _cut_from(self, node: Node | None, *, is_near: bool) -> Iterator[Proposal]:
        """With no node, from the whole record. Unless the node is near, only a caption can find the value in it."""
        nodes = self._scope.nodes if node is None else [node]
        shown = range(*self._scope.span) if node is None else leaves_of(node, self._scope.span)
        lines = self._records.lines(tuple(shown))
        first = next((at for at, leaf in enumerate(lines.leaves) if leaf >= self._occurrence.leaves[0]), None)
        if first is None:
            return
        is_near = is_near and len(lines.text) < _LONGEST_TO_CUT + len(self._example.text)
        found = [cut for cut in self._cuts(lines.text, lines.starts[first]) if is_near or cut.kind == "caption"]
        if node is not None:
            paths = _cheapest(self._paths.to(node)) if found else []
        elif self._records.run:
            paths, nodes = [Path("node()", "tags", Cost.PART)], [*nodes, nodes[0]]
        else:
            paths = [Path(".", "tags", Cost.PART)]
        for path in paths:
            proposal = self._proposal(path, nodes, extra=_TEXT_NODE_COST if node and node.tag == TEXT else 0)
            yield from (_with_cut(proposal, cut) for cut in found)

    def _cuts(self, text: str, start: int) -> list[Cut]:
        place = place_in(text, self._example, start)
        if place is None:
            return []
        found = dict.fromkeys(cuts(text, *place, is_start=self._example.is_start))
        sample = self._sample
        sound = [cut for cut in found if not sample.is_value(cut.words)]
        usual = (cut for cut in sound if sample.is_usual(cut.words))
        return [cut for cut in usual if sample.is_usual(cut.optional_words, is_optional=True)] or sound


def induced(sample: Sample, occurrences: Sequence[Occurrence]) -> Iterator[Proposal]:
    """The fields with one path for all these places. The nodes of each proposal are those of the first place."""
    takes = Counter(occurrence.take for occurrence in occurrences)
    take = SHOWN if SHOWN in takes else takes.most_common(1)[0][0]
    if take in PROPERTIES:
        return
    above = any(occurrence.is_above for occurrence in occurrences)
    space = sample.page_space if above or sample.is_of_pages else sample.record_space
    pieces = list(map(_pieces, occurrences))
    texts = [[one.record.page.leaves[index].node for index in one.leaves] for one in occurrences]
    for view in (pieces, texts) if take == "text" and texts != pieces else (pieces,):
        if view[0] and (path := space.induce([node for nodes in view for node in nodes])):
            is_joined = any(len(nodes) > 1 for nodes in view)
            nodes = (*view[0], view[0][0]) if is_joined else tuple(view[0])
            yield Proposal(Field(path=path, take=take, above=above), nodes, "induced", Cost.POSITION)


def _pieces(occurrence: Occurrence) -> list[Node]:
    """The highest nodes that make up the value: words among links and highlights, or repeated values."""
    record = occurrence.record
    leaves, own = record.page.leaves, set(occurrence.leaves)
    if occurrence.items:
        return list(occurrence.items)
    if occurrence.node is not None and not (occurrence.take in ("image", SHOWN) and len(own) > 1):
        return [occurrence.node]
    if occurrence.take not in TEXTS:
        found = (leaves[index].node if occurrence.take == "image" else leaves[index].link for index in own)
        return [node for node in found if node]
    pieces: list[Node] = []
    top = record.match.nodes[0].depth - record.source.run
    for index in occurrence.leaves:
        node = leaves[index].node
        if pieces and pieces[-1].contains(node):
            continue
        while (parent := node.parent) and (parent.depth > top or node.tag == TEXT):
            if not all(leaf.index in own or not leaf.text for leaf in leaves[parent.start : parent.stop]):
                break
            node = parent
        pieces.append(node)
    return pieces


def _worth_holding(nodes: Sequence[Node]) -> list[Node]:
    """Of nested nodes with one text, the lowest and the highest, and those with a name."""
    named = [node for node in nodes[2:-1] if labels(node) or node.tag in ("td", "dd")]
    return list(dict.fromkeys([*nodes[:2], *named[-_HOLDERS:], nodes[-1]]))


def _cheapest(paths: Sequence[Path]) -> list[Path]:
    """The cheapest of each kind."""
    by_kind = {path.kind: path for path in sorted(paths, key=lambda path: -path.cost)}
    return sorted(by_kind.values(), key=lambda path: path.cost)[:_PATHS_TO_CUT]


def _with_cut(proposal: Proposal, cut: Cut) -> Proposal:
    return Proposal(
        replace(proposal.field, cut=cut.pattern),
        proposal.nodes,
        f"cut by {cut.kind}",
        proposal.cost + _CUT_COSTS[cut.kind],
        (*proposal.words, cut.words) if cut.words else proposal.words,
    )
