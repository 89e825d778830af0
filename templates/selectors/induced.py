"""Fields for a column whose place is known in every record, with a path that `induce` writes for those places."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from segmenter.page import TEXT, Node
from segmenter.templates.fields.cells import SHOWN
from segmenter.templates.selectors.fields import PROPERTIES, TEXTS, Field
from segmenter.templates.selectors.induction import SearchSpace, induce
from segmenter.templates.selectors.predicates import Cost, PagePredicates
from segmenter.templates.selectors.proposals import Proposal
from segmenter.templates.selectors.sample import Occurrence, Sample


def induced(sample: Sample, occurrences: Sequence[Occurrence]) -> Iterator[Proposal]:
    """The nodes of each proposal are those of the first occurrence."""
    takes = Counter(occurrence.take for occurrence in occurrences)
    take = SHOWN if SHOWN in takes else takes.most_common(1)[0][0]
    if take in PROPERTIES:
        return
    above = any(map(sample.is_above, occurrences))
    space = _Space(sample, of_pages=above or sample.is_of_pages)
    views = [[_pieces(sample, occurrence) for occurrence in occurrences]]
    if take in TEXTS:
        texts = [[sample.page(one.record).leaves[index].node for index in one.leaves] for one in occurrences]
        views += [texts] if take == "text" and texts != views[0] else []
    for view in views:
        if view[0] and (path := space.path_to(list(dict.fromkeys(node for nodes in view for node in nodes)))):
            is_joined = any(len(nodes) > 1 for nodes in view)
            nodes = (*view[0], view[0][0]) if is_joined else tuple(view[0])
            yield Proposal(Field(path=path, take=take, above=above), nodes, ("induced",), Cost.POSITION)


def _pieces(sample: Sample, occurrence: Occurrence) -> list[Node]:
    """The highest nodes that make up the value: words among links and highlights, or repeated values."""
    records, match = sample.places[occurrence.record]
    leaves, own = records.page.leaves, set(occurrence.leaves)
    if occurrence.items:
        return list(occurrence.items)
    if occurrence.node is not None and not (occurrence.take in ("image", SHOWN) and len(own) > 1):
        return [occurrence.node]
    if occurrence.take not in TEXTS:
        found = (leaves[index].node if occurrence.take == "image" else leaves[index].link for index in own)
        return [node for node in found if node]
    pieces: list[Node] = []
    for index in occurrence.leaves:
        node = leaves[index].node
        if pieces and pieces[-1].contains(node):
            continue
        while (parent := node.parent) and (parent.depth > match.nodes[0].depth - records.run or node.tag == TEXT):
            if not all(leaf.index in own or not leaf.text for leaf in leaves[parent.start : parent.stop]):
                break
            node = parent
        pieces.append(node)
    return pieces


class _Space:
    """The nodes that a path could match: those of the records, or of whole pages."""

    def __init__(self, sample: Sample, *, of_pages: bool) -> None:
        self._sample = sample
        self._of_pages = of_pages
        self._run = any(records.run for records in sample.sources)
        self._predicates: dict[Node, PagePredicates] = {}
        for records in sample.sources:
            page = records.page
            self._predicates.update(dict.fromkeys(page.nodes, PagePredicates(page, sample.value_test(page))))

    def path_to(self, nodes: Sequence[Node]) -> str:
        blanks = {node.tag for node in nodes if node.start == node.stop}  # such as controls and icons
        rivals = [node for node in self._nodes if node.start < node.stop or node.tag in blanks]
        space = SearchSpace(rivals, self._predicates.__getitem__, captions=self._sample.is_of_pages)
        if not self._of_pages:
            space = replace(space, tops=self._tops, from_top=self._run, captions=True)
        inside = [node for node in nodes if node in self._nodes]
        return induce(inside, space).path if inside else ""

    @cached_property
    def _tops(self) -> dict[Node, int]:
        tops: dict[Node, int] = {}
        for _, match in self._sample.places:
            seen: Counter[str] = Counter()
            for node in match.nodes if self._run else match.nodes[0].children:
                seen[node.tag] += 1
                tops[node] = seen[node.tag]
        return tops

    @cached_property
    def _nodes(self) -> dict[Node, None]:
        if self._of_pages:
            return dict.fromkeys(self._predicates)
        inside: dict[Node, None] = {}
        for records, (nodes, span) in self._sample.places:
            for node in records.page.nodes[nodes[0].index + (not self._run) : nodes[-1].end]:
                if node.start >= span.stop + (node.start == node.stop):
                    break
                inside[node] = None
        return inside
