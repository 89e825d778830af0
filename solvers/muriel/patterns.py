"""Pattern detection (chapter 3): from a page's trees to clusters, with every pair of trees compared."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

import numpy as np

from segmenter.page import TEXT, Node
from segmenter.solvers.muriel.distances import Distances
from segmenter.solvers.tree.clustering import agglomerate
from segmenter.solvers.tree.outline import Outline
from segmenter.solvers.tree.postprocessing import (
    Trees,
    merged_by_gain,
    normalised,
    without_overlaps,
    without_singletons,
)
from segmenter.solvers.tree.thesis import CONTIGUOUS


def cluster(distances: Distances, linkage: str) -> list[Trees]:
    """Hierarchical agglomerative clustering (3.5.3). The thesis leaves ties open: here equal trees merge first."""
    kinds = distances.kinds
    groups = agglomerate((row.tolist() for row in distances.linked), [len(kind) for kind in kinds], linkage)
    return [sorted((node for kind in group for node in kinds[kind]), key=attrgetter("index")) for group in groups]


def postprocess(outline: Outline, distances: Distances, clusters: Sequence[Trees]) -> list[Trees]:
    """The five steps of 3.7.6."""
    apart = list(chain.from_iterable(map(without_overlaps, normalised(clusters))))
    kinds = [list({distances.kind_of[node] for node in trees if node in distances.kind_of}) for trees in apart]
    gains = _contiguity_gains(outline, apart)
    single_linked = Counter(
        {pair: gain for pair, gain in gains.items() if distances.linked[np.ix_(kinds[pair[0]], kinds[pair[1]])].any()}
    )
    merged = without_singletons(merged_by_gain(apart, single_linked))
    return [trees for trees in merged if not all(map(_is_bare, trees))]


def _contiguity_gains(outline: Outline, clusters: Sequence[Trees]) -> Counter[tuple[int, int]]:
    """For two clusters, how many trees of one are contiguous (4.2) with a tree of the other."""
    content = outline.content
    starts = sorted((content[node.start], number) for number, trees in enumerate(clusters) for node in trees)
    gains: Counter[tuple[int, int]] = Counter()
    for number, trees in enumerate(clusters):
        for node in trees:
            end = content[node.stop]
            near = starts[bisect_left(starts, (end, 0)) : bisect_right(starts, (end + CONTIGUOUS, len(clusters)))]
            gains.update((min(number, other), max(number, other)) for other in sorted({o for _, o in near} - {number}))
    return gains


def _is_bare(root: Node) -> bool:
    """Whether a normalised tree is a pipe down to one text or image, which the prefilter would have left out."""
    shown = [child for child in root.children if child.stop > child.start]
    return not shown or (len(shown) == 1 and shown[0].tag == TEXT)
