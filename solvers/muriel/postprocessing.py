"""Cleaning up the clusters (3.7). A cluster here is a list of trees in page order."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

import numpy as np

from segmenter.page import TEXT, Node
from segmenter.solvers.muriel.distances import Distances, Trees
from segmenter.solvers.muriel.features import CONTIGUOUS
from segmenter.solvers.outline import Outline

_index = attrgetter("index")


def postprocess(outline: Outline, distances: Distances, clusters: Sequence[Trees]) -> list[Trees]:
    """The five steps of 3.7.6."""
    apart = list(chain.from_iterable(map(without_overlaps, normalised(clusters))))
    kinds = [list({distances.kind_of[node] for node in trees if node in distances.kind_of}) for trees in apart]
    gains = _contiguity_gains(outline, apart)
    single_linked = Counter(
        {pair: gain for pair, gain in gains.items() if distances.linked[np.ix_(kinds[pair[0]], kinds[pair[1]])].any()}
    )
    return [trees for trees in merged_by_gain(apart, single_linked) if len(trees) > 1 and not all(map(_is_bare, trees))]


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


def most_specific_root(tree: Node) -> Node:
    """The deepest element that shows all that the tree shows."""
    while True:
        child = next((child for child in tree.children if child.stop > child.start), None)
        if child is None or child.stop < tree.stop or child.tag == TEXT:
            return tree
        tree = child


def normalised(clusters: Sequence[Trees]) -> list[Trees]:
    """Each tree replaced by the most specific root of its pipe, and clusters that then share a tree merged (3.7.3)."""
    merged = _Merged(len(clusters))
    owners: dict[Node, int] = {}
    for number, cluster in enumerate(clusters):
        for node in cluster:
            if (owner := owners.setdefault(most_specific_root(node), number)) != number:
                merged.join(owner, number)
    groups: defaultdict[int, Trees] = defaultdict(list)
    for node in sorted(owners, key=_index):
        groups[merged.root(owners[node])].append(node)
    return list(groups.values())


def without_overlaps(cluster: Trees) -> list[Trees]:
    """The trees in most conflicts move to a new cluster, which is treated likewise (3.7.4).

    Trees nest, so a tree is in more conflicts than any below it, or in as many and is the ancestor: the greedy
    algorithm always moves just those that hold another.
    """
    layers: list[Trees] = []
    heights: list[tuple[Node, int]] = []
    for node in reversed(cluster):
        height = 0
        while heights and heights[-1][0].index < node.end:
            height = max(height, heights.pop()[1] + 1)
        heights.append((node, height))
        if height == len(layers):
            layers.append([])
        layers[height].append(node)
    return [layer[::-1] for layer in layers]


def merged_by_gain(clusters: Sequence[Trees], gains: Counter[tuple[int, int]]) -> list[Trees]:
    """Merge these pairs of clusters, the greatest gain first, unless they overlap."""
    merged = _Merged(len(clusters))
    trees = [list(cluster) for cluster in clusters]
    for pair, _ in gains.most_common():
        one, other = sorted(map(merged.root, pair), key=lambda number: -len(trees[number]))
        if one != other and not any(_overlaps(node, trees[one]) for node in trees[other]):
            merged.join(one, other)
            for node in trees[other]:
                insort(trees[one], node, key=_index)
            trees[other] = []
    return [cluster for cluster in trees if cluster]


def _overlaps(node: Node, cluster: Trees) -> bool:
    after = bisect_left(cluster, node.index, key=_index)
    return any(other.contains(node) or node.contains(other) for other in cluster[max(after - 1, 0) : after + 1])


class _Merged:
    """Which numbered clusters have become one."""

    def __init__(self, count: int) -> None:
        self._above = list(range(count))

    def root(self, number: int) -> int:
        above = self._above
        while above[number] != number:
            above[number] = above[above[number]]
            number = above[number]
        return number

    def join(self, kept: int, other: int) -> None:
        self._above[self.root(other)] = self.root(kept)
