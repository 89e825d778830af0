"""Pattern detection (chapter 3): from the pair classifier's yes or no to clusters of alike trees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import compress
from operator import attrgetter

from segmenter.solvers.muriel.distances import Distances, Trees
from segmenter.solvers.muriel.postprocessing import postprocess
from segmenter.solvers.outline import Outline

K = 5  # of k-link: where the thesis finds precision and recall about equal (3.6.2)

# Whether two clusters merge, given how many of the pairs between them are linked and how many there are.
CRITERIA: dict[str, Callable[[int, int], bool]] = {
    "complete": lambda linked, pairs: linked == pairs,
    "single": lambda linked, pairs: linked > 0,
    "average": lambda linked, pairs: 2 * linked >= pairs,
    "k-link": lambda linked, pairs: linked >= min(K, pairs),
}


def find_patterns(outline: Outline, distances: Distances, linkage: str) -> list[Trees]:
    return postprocess(outline, distances, cluster(distances, linkage))


def cluster(distances: Distances, linkage: str) -> list[Trees]:
    """Hierarchical agglomerative clustering (3.5.3). The thesis leaves ties open: here equal trees merge first."""
    kinds = distances.kinds
    groups = agglomerate((row.tolist() for row in distances.linked), [len(kind) for kind in kinds], linkage)
    return [sorted((node for kind in group for node in kinds[kind]), key=attrgetter("index")) for group in groups]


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
