"""Cleaning up the clusters (3.7). A cluster here is a list of trees in page order."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter

from segmenter.page import TEXT, Node
from segmenter.solvers.tree.outline import Outline

Trees = list[Node]
Linker = Callable[[Sequence[tuple[Node, Node]]], Sequence[bool]]  # the pair classifier

_index = attrgetter("index")


def without_singletons(clusters: Iterable[Trees]) -> list[Trees]:
    """3.7.1."""
    return [cluster for cluster in clusters if len(cluster) > 1]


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


def remerged(outline: Outline, clusters: Sequence[Trees], link: Linker) -> list[Trees]:
    """Merge clusters that do not overlap, have a linked pair and gain contiguity, the greatest gain first (3.7.5)."""
    texts = outline.texts
    starting = {
        (texts[node.start], node.tag): (number, node) for number, cluster in enumerate(clusters) for node in cluster
    }
    gains: Counter[tuple[int, int]] = Counter()
    witnesses: dict[tuple[int, int], tuple[Node, Node]] = {}
    for number, cluster in enumerate(clusters):
        for node in cluster:
            other, neighbour = starting.get((texts[node.stop], node.tag), (number, node))
            if other != number:
                pair = min(number, other), max(number, other)
                gains[pair] += 1
                witnesses.setdefault(pair, (node, neighbour))
    linked = zip(witnesses, link(list(witnesses.values())), strict=True)
    return merged_by_gain(clusters, Counter({pair: gains[pair] for pair, is_linked in linked if is_linked}))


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


def postprocess(outline: Outline, clusters: Sequence[Trees], link: Linker) -> list[Trees]:
    apart = list(chain.from_iterable(map(without_overlaps, normalised(clusters))))
    return without_singletons(remerged(outline, apart, link))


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
