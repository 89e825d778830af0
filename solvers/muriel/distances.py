"""The prefilter (3.5.1) and the distance matrix (3.5.2): which of a page's trees the pair classifier links."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, compress
from math import inf
from operator import attrgetter

import numpy as np

from segmenter.models.classifiers import Array
from segmenter.page import Node
from segmenter.settings import Limits
from segmenter.solvers.clusters import ratio
from segmenter.solvers.muriel.model import ADTree
from segmenter.solvers.muriel.pairs import decompose, parent_child_pairs, tag_path, tags
from segmenter.solvers.outline import Outline

_CONTROLS = frozenset({"input", "select", "option", "optgroup", "textarea"})
_ROWS = 256  # of the matrix, whose features are in memory together
# Departure: after so many pairs of subtrees have been aligned on a page, the rest get an estimate, as 3.8.1 proposes.
_MAX_ALIGNMENTS = 300_000
_BLOCKS, _EXEMPLARS = 4, 10  # tag paths, and kinds of tree on each
_CONTENDING = 0.3  # of the weight of the heaviest block

Trees = list[Node]
Linker = Callable[[Sequence[tuple[Node, Node]]], Sequence[bool]]  # a pair classifier


def prefilter(outline: Outline) -> list[Node]:
    """Elements below the top level that hold text or an image, and are no form controls."""
    content = outline.content
    return [
        node
        for node in outline.elements
        if node.depth > 1 and content[node.stop] > content[node.start] and node.tag not in _CONTROLS
    ]


class Distances:
    """Which kinds of tree the pair classifier links. Trees of one kind have the same features, and share a row."""

    def __init__(self, kinds: list[Trees]) -> None:
        self.kinds = kinds
        self.kind_of = {node: number for number, kind in enumerate(kinds) for node in kind}
        self.linked = np.zeros((len(kinds), len(kinds)), bool)

    def _unlink_overlaps(self) -> None:
        """3.7.2: a tree is never linked with one that holds it."""
        seen = set()
        holders: list[tuple[float, tuple[int, ...]]] = [(inf, ())]  # each one's end, and the kinds down to it
        for node in sorted(self.kind_of, key=attrgetter("index")):
            while holders[-1][0] <= node.index:
                holders.pop()
            above = holders[-1][1]
            chain = (*above, self.kind_of[node])
            holders.append((node.end, chain))
            if chain not in seen:
                seen.add(chain)
                self.linked[chain[-1], list(above)] = self.linked[list(above), chain[-1]] = False


class FewPairs(Distances):
    """In linear time, by blocking (3.8): only the commonest kinds on the tag paths with most text get a row.

    Each rarer kind joins the first of those that it is linked with.
    """

    def __init__(self, outline: Outline, link: Linker) -> None:
        blocks = heaviest_blocks(outline)
        rare = [(one, kind) for block in blocks for kind in block[_EXEMPLARS:] for one in block[:_EXEMPLARS]]
        joined: set[Node] = set()
        for exemplar, kind in compress(rare, link([(exemplar[0], kind[0]) for exemplar, kind in rare])):
            if kind[0] not in joined:
                joined.add(kind[0])
                exemplar += kind
        super().__init__([kind for block in blocks for kind in block[:_EXEMPLARS]])
        trees = [kind[0] for kind in self.kinds]
        pairs = [(one, other) for one, other in combinations(trees, 2) if one.tag == other.tag]
        for one, other in compress(pairs, link(pairs)):
            self.linked[self.kind_of[one], self.kind_of[other]] = True
        self.linked |= self.linked.T | np.eye(len(trees), dtype=bool)
        self._unlink_overlaps()


def heaviest_blocks(outline: Outline) -> list[list[Trees]]:
    """For the tag paths with most text, their trees by shape and classes, the commonest kind first."""
    blocks: dict[Hashable, list[Trees]] = {}
    for weight, block in outline.blocks:
        key = len(block), block[0].start, block[-1].stop  # one level of a pipe will do
        if len(blocks) < _BLOCKS and weight >= _CONTENDING * outline.blocks[0][0] and key not in blocks:
            blocks[key] = sorted(_kinds(outline, block, outline.styles), key=len, reverse=True)
    return list(blocks.values())


def _kinds(outline: Outline, trees: Trees, marks: Sequence[Hashable]) -> list[Trees]:
    """The trees by their shape and by their mark, which goes by `Node.index`."""
    kinds: defaultdict[Hashable, Trees] = defaultdict(list)
    for node in trees:
        kinds[outline.shapes.of(node), marks[node.index]].append(node)
    return list(kinds.values())


class AllPairs(Distances):
    """As published: every tree against every other. A kind is one shape on one tag path."""

    def __init__(self, outline: Outline, classifier: ADTree, limits: Limits | None = None) -> None:
        kinds = _kinds(outline, prefilter(outline), outline.paths)
        if limits and len(kinds) > limits.tree_kinds:
            raise limits.refusal("tree_kinds", f"MURIEL would compare {len(kinds):,} kinds of tree pair by pair")
        super().__init__(kinds)
        self._outline = outline
        if kinds:
            self._classify(classifier)
            self._unlink_overlaps()

    def _classify(self, classifier: ADTree) -> None:
        """Tree alignment is the slow feature, so it is computed only where its value could change the decision."""
        shapes = self._outline.shapes
        (alignment_cuts, context_cuts, pair_cuts), decisions = classifier.table()
        # By the box of an upper bound on the alignment: whether all alignments up to it give one decision.
        is_settled = np.logical_and.accumulate(decisions == decisions[0])
        own = np.array([shapes.of(kind[0]) for kind in self.kinds])
        sizes = np.array(shapes.sizes)[own]
        bags = decompose(shapes, own.tolist(), tags)[0]
        for first, contexts, cosines in self._cheap_features(own):
            rows = np.arange(first, first + len(contexts))
            boxes = np.digitize(contexts, context_cuts), np.digitize(cosines, pair_cuts)
            totals = sizes[rows, None] + sizes
            alignments = 2 * np.minimum(sizes[rows, None], sizes) / totals  # equation 3.22
            is_open = ~is_settled[(np.digitize(alignments, alignment_cuts), *boxes)]
            for row, flags in enumerate(is_open):
                others = np.flatnonzero(flags[: first + row + 1])
                # No more nodes can match than the two trees have tags in common.
                bounds = 2 * np.minimum(bags[others], bags[first + row]).sum(axis=1) / totals[row, others]
                alignments[row, others] = bounds
                bounded = np.digitize(bounds, alignment_cuts), boxes[0][row, others], boxes[1][row, others]
                for other in others[~is_settled[bounded]].tolist():
                    if shapes.aligned > _MAX_ALIGNMENTS:
                        break
                    alignments[row, other] = shapes.alignment(int(own[other]), int(own[first + row]))
            self.linked[rows] = np.tril(decisions[(np.digitize(alignments, alignment_cuts), *boxes)], first)
        self.linked |= self.linked.T

    def _cheap_features(self, own: Array) -> Iterator[tuple[int, Array, Array]]:
        """`tree_context` and `parent_child_pairs` of some kinds, from the one numbered, against all."""
        from rapidfuzz.distance import Indel
        from rapidfuzz.process import cdist

        numbers: dict[Sequence[str], int] = {}
        places = np.array([numbers.setdefault(tag_path(kind[0]), len(numbers)) for kind in self.kinds])
        contexts = cdist(list(numbers), list(numbers), scorer=Indel.normalized_similarity, dtype=np.float64)
        vectors = decompose(self._outline.shapes, own.tolist(), parent_child_pairs)[0]
        norms = np.linalg.norm(vectors, axis=1)
        for first in range(0, len(own), _ROWS):
            rows = slice(first, first + _ROWS)
            yield first, contexts[places[rows]][:, places], ratio(vectors[rows] @ vectors.T, norms[rows, None] * norms)
