"""The thesis's 30 cluster features (chapter 4, figure A-8)."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from segmenter.models.classifiers import Array
from segmenter.page import Node
from segmenter.solvers.clusters import ClusterBatch, Features, ratio, smallest_batch
from segmenter.solvers.muriel.shapes import Shapes
from segmenter.solvers.outline import Member

CONTIGUOUS = 5  # content units between two members that still count as contiguous (4.2)
_SAMPLE = 5  # members of a cluster whose variation is measured
_MAX_SEQUENCE = 60  # labels; variation is a share, and so many settle it

_Forest = tuple[Node, ...]
_MAX_PERIOD = 12  # labels; no record is a longer run of siblings


def contiguity(batch: ClusterBatch) -> Features:
    """Equations 4.2 to 4.4."""
    content = np.array(batch.outline.content)
    gaps, links = batch.gaps(content), batch.steps
    fill = batch.total(content[batch.stops] - content[batch.starts])
    return {
        "filled_cover_ratio": fill / (fill + batch.total(gaps)),
        "indicator": (batch.total(gaps <= CONTIGUOUS) - 1) / links,
        "gap_deviation": np.sqrt(np.maximum(batch.total(gaps**2) / links - (batch.total(gaps) / links) ** 2, 0)),
    }


def statistics(batch: ClusterBatch) -> Features:
    """Sizes and coverage, and their ranks among the page's clusters (4.4)."""
    content = np.array(batch.outline.content)
    shown = np.array([0, *accumulate(node.stop > node.start for node in batch.outline.page.nodes)])
    trees = shown[[last.end for _, last in batch.members]] - shown[[first.index for first, _ in batch.members]]
    fills = content[batch.stops] - content[batch.starts]
    features = {"content_coverage": ratio(batch.total(fills), content[-1]), "cluster_size": batch.sizes}
    spreads = {}
    for name, values in (("tree_size", trees), ("log_tree_size", np.log(trees)), ("content_size", fills)):
        features[name] = batch.mean(values)
        spreads[f"{name}_spread"] = ratio(batch.deviation(values), features[name])
    ranks = {name: _ranks(values) for name, values in features.items()}
    return {
        **features,
        **spreads,
        **{f"{name}_rank": values for name, values in ranks.items()},
        **{f"{name}_inverse_rank": 1 / values for name, values in ranks.items()},
    }


def _ranks(values: Array) -> Array:
    """1 for the greatest; ties share a rank."""
    return np.asarray(np.searchsorted(np.sort(-values), -values) + 1)


def _periodicity_group(batch: ClusterBatch) -> Features:
    return _variation(batch, lambda forest: periodicity(_sequence(batch, forest)))


def _compression_group(batch: ClusterBatch) -> Features:
    return _variation(batch, lambda forest: compression(_sequence(batch, forest)))


def _dissimilarity_group(batch: ClusterBatch) -> Features:
    shapes = batch.outline.shapes
    return _variation(batch, lambda forest: dissimilarity(shapes, [shapes.of(n) for n in forest]))


def _variation(batch: ClusterBatch, measure: Callable[[_Forest], float]) -> Features:
    """Within the members, among their siblings, and the difference (equations 4.11 and 4.12)."""
    known: dict[_Forest, float] = {(): 0.0}

    def mean(forests: Sequence[_Forest]) -> float:
        for forest in forests:
            if forest not in known:
                known[forest] = measure(forest)
        return sum(known[forest] for forest in forests) / len(forests)

    samples = [cluster[:: -(-len(cluster) // _SAMPLE)] for cluster in batch.clusters]
    internal = np.array([mean([_inside(batch, member) for member in sample]) for sample in samples])
    external = np.array([mean([_around(member) for member in sample]) for sample in samples])
    return {"internal": internal, "external": external, "difference": internal - external}


def _shown_children(node: Node) -> _Forest:
    return tuple([child for child in node.children[: 2 * _MAX_SEQUENCE] if child.stop > child.start][:_MAX_SEQUENCE])


def _inside(batch: ClusterBatch, member: Member) -> _Forest:
    """The trees at the member's first branching point; none if it is a pipe down to one leaf."""
    first, last = member
    forest: list[Node] = []
    nodes, index = batch.outline.page.nodes, first.index
    while index <= last.index and len(forest) < _MAX_SEQUENCE:
        if nodes[index].stop > nodes[index].start:
            forest.append(nodes[index])
        index = nodes[index].end
    trees = tuple(forest)
    while len(trees) == 1:
        trees = _shown_children(trees[0])
    return trees


def _around(member: Member) -> _Forest:
    first, last = member
    return next((_shown_children(n) for n in first.ancestors() if n.stop - n.start > last.stop - first.start), ())


def _sequence(batch: ClusterBatch, forest: _Forest) -> list[Hashable]:
    """Equation 4.10: a tree's cluster, or a leaf's tag, or else the sequence of the tree's children."""
    labels: list[Hashable] = []
    pending = list(reversed(forest))
    while pending and len(labels) < _MAX_SEQUENCE:
        node = pending.pop()
        if node.index in batch.labels:
            labels.append(batch.labels[node.index])
        elif children := _shown_children(node):
            pending.extend(reversed(children))
        else:
            labels.append(node.tag)
    return labels


def periodicity(labels: Sequence[Hashable]) -> float:
    """The shortest repeat plus what it leaves uncovered, as a share of the sequence (equation 4.6)."""
    spelled = _spell(labels)
    best = len(spelled)
    for length in range(1, min(_MAX_PERIOD, len(spelled) // 2) + 1):
        if length >= best:
            break
        for gram in {spelled[start : start + length] for start in range(len(spelled) - length + 1)}:
            best = min(best, length + len(spelled) - length * spelled.count(gram))
    return best / len(spelled)


def compression(labels: Sequence[Hashable]) -> float:
    """Equation 4.8."""
    data = _spell(labels).encode()
    return min(1.0, len(zlib.compress(data)) / len(data))


def dissimilarity(shapes: Shapes, trees: Sequence[int]) -> float:
    """The mean distance by tree alignment between consecutive trees (equation 4.9)."""
    return sum(1 - shapes.alignment(one, other) for one, other in pairwise(trees)) / max(len(trees) - 1, 1)


def _spell(labels: Sequence[Hashable]) -> str:
    letters: dict[Hashable, str] = {}
    return "".join([letters.setdefault(label, chr(len(letters))) for label in labels])


THESIS_GROUPS: dict[str, Callable[[ClusterBatch], Features]] = {
    "contiguity": contiguity,
    "statistics": statistics,
    "periodicity": _periodicity_group,
    "compression": _compression_group,
    "dissimilarity": _dissimilarity_group,
}


@cache
def cluster_features() -> tuple[str, ...]:
    """The names of the 30."""
    return tuple(smallest_batch().measure(THESIS_GROUPS))
