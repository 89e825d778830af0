"""Pattern detection (chapter 3): from the pair classifier's yes or no to clusters of alike trees, cleaned up (3.7).

A cluster here is a list of trees in page order.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import chain, compress
from operator import attrgetter

import numpy as np

from segmenter.page import TEXT, Node
from segmenter.solvers.muriel.distances import Distances, Trees
from segmenter.solvers.muriel.features import CONTIGUOUS
from segmenter.solvers.outline import Outline

K = 5  # of k-link: where the thesis finds precision and recall about equal (3.6.2)

# Whether two clusters merge, given how many of the pairs between them are linked and how many there are.
CRITERIA: dict[str, Callable[[int, int], bool]] = {
    "complete": lambda linked, pairs: linked == pairs,
    "single": lambda linked, pairs: linked > 0,
    "average": lambda linked, pairs: 2 * linked >= pairs,
    "k-link": lambda linked, pairs: linked >= min(K, pairs),
}
_index = attrgetter("index")


def find_patterns(outline: Outline, distances: Distances, linkage: str) -> list[Trees]:
    return postprocess(outline, distances, cluster(distances, linkage))


def cluster(distances: Distances, linkage: str) -> list[Trees]:
    """Hierarchical agglomerative clustering (3.5.3). The thesis leaves ties open: here equal trees merge first."""
    kinds = distances.kinds
    groups = agglomerate((row.tolist() for row in distances.linked), [len(kind) for kind in kinds], linkage)
    return [sorted((node for kind in group for node in kinds[kind]), key=_index) for group in groups]


def agglomerate(linked: Iterable[Sequence[bool]], weights: Sequence[int], linkage: str) -> list[list[int]]:
    """Clusters of items, each of which stands for `weights[item]` equal trees.

    The best-linked pair merges first, and of equally good pairs the earliest.
    """
    merges = CRITERIA[linkage]
    sizes = list(weights)
    items = range(len(sizes))
    clusters = {item: [item] for item in items}
    # By cluster: how many pairs of trees link it with each other cluster.
    links = [
        {other: sizes[one] * sizes[other] for other in compress(items, row) if other != one}
        for one, row in enumerate(linked)
    ]

    def share(one: int, other: int) -> float:
        """Of the pairs between two clusters that are linked, or 0 if they may not merge."""
        count, pairs = links[one].get(other, 0), sizes[one] * sizes[other]
        return count / pairs if merges(count, pairs) else 0.0

    queue = [(-1.0, one, other) for one in items for other in links[one] if one < other]
    heapify(queue)
    while queue:
        queued, one, other = heappop(queue)
        if one not in clusters or other not in clusters or share(one, other) != -queued:
            continue
        before = {third: share(one, third) for third in links[one]}
        clusters[one] += clusters.pop(other)
        sizes[one] += sizes[other]
        for third, count in links[other].items():
            del links[third][other]
            if third != one:
                links[one][third] = links[third][one] = links[one].get(third, 0) + count
        for third in links[one]:
            if (now := share(one, third)) and now != before.get(third):
                heappush(queue, (-now, min(one, third), max(one, third)))
    return list(clusters.values())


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
    places, owners = [place for place, _ in starts], [number for _, number in starts]
    pairs = []
    for number, trees in enumerate(clusters):
        for node in trees:
            end = content[node.stop]
            for other in sorted(set(owners[bisect_left(places, end) : bisect_right(places, end + CONTIGUOUS)])):
                if other != number:
                    pairs.append((number, other) if number < other else (other, number))
    return Counter(pairs)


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
