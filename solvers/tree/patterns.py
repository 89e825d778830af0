"""Pattern detection (chapter 3): the clusters of alike trees on a page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from operator import attrgetter

from segmenter.page import Node
from segmenter.solvers.tree.clustering import CRITERIA, agglomerate
from segmenter.solvers.tree.outline import Outline
from segmenter.solvers.tree.postprocessing import Linker, Trees, postprocess

_MAX_BLOCKS = 4
_CONTENDING = 0.3  # of the weight of the heaviest block
_MAX_EXEMPLARS = 10  # kinds in a block that are compared with all others; this keeps the cost linear


def find_patterns(outline: Outline, link: Linker, linkage: str) -> list[Trees]:
    """Trees are compared only within a block (3.8); re-merging then joins neighbours from different blocks."""
    kinds = blocks(outline)
    answers = iter(link([pair for block in kinds for pair in compared_pairs(block)]))
    clusters = [cluster for block in kinds for cluster in _cluster_block(block, answers, linkage)]
    return postprocess(outline, clusters, link)


def blocks(outline: Outline) -> list[list[Trees]]:
    """For the tag paths with most text, the kinds of tree on each, commonest first."""
    heaviest: dict[Hashable, Trees] = {}
    for weight, block in outline.blocks:
        if len(heaviest) < _MAX_BLOCKS and weight >= _CONTENDING * outline.blocks[0][0]:
            heaviest.setdefault((len(block), block[0].start, block[-1].stop), block)  # one level of a pipe will do
    return [_kinds(outline, block) for block in heaviest.values()]


def _kinds(outline: Outline, block: Trees) -> list[Trees]:
    """Trees of one kind have equal shapes and classes, so one of them is compared for all."""
    kinds: defaultdict[Hashable, Trees] = defaultdict(list)
    for node in block:
        kinds[outline.shapes.of(node), outline.styles[node.index]].append(node)
    return sorted(kinds.values(), key=len, reverse=True)


def compared_pairs(block: Sequence[Trees]) -> Iterator[tuple[Node, Node]]:
    """One tree of each kind with one of each exemplar before it."""
    for position, kind in enumerate(block):
        for exemplar in block[: min(position, _MAX_EXEMPLARS)]:
            yield exemplar[0], kind[0]


def _cluster_block(block: Sequence[Trees], answers: Iterator[bool], linkage: str) -> list[Trees]:
    if len(block) == 1:
        return list(block)
    rows = [list(islice(answers, min(position, _MAX_EXEMPLARS))) for position in range(len(block))]
    count = min(len(block), _MAX_EXEMPLARS)
    linked = [[*rows[one], True, *(rows[other][one] for other in range(one + 1, count))] for one in range(count)]
    weights = [len(kind) for kind in block]
    groups = agglomerate(linked, weights[:count], linkage)
    joined = [list(group) for group in groups]
    merges = CRITERIA[linkage]
    for kind in range(count, len(block)):
        for group, members in zip(groups, joined, strict=False):
            if merges(
                sum([weights[other] for other in group if rows[kind][other]]), sum([weights[other] for other in group])
            ):
                members.append(kind)
                break
        else:
            joined.append([kind])
    return [sorted((node for kind in group for node in block[kind]), key=attrgetter("index")) for group in joined]
