"""Hierarchical agglomerative clustering over the pair classifier's yes or no (3.5.2, 3.5.3)."""

from __future__ import annotations

from collections.abc import Callable, Sequence

K = 5  # of k-link: where the thesis finds precision and recall about equal (3.6.2)

# Whether two clusters merge, given how many of the pairs between them are linked and how many there are.
CRITERIA: dict[str, Callable[[int, int], bool]] = {
    "complete": lambda linked, pairs: linked == pairs,
    "single": lambda linked, pairs: linked > 0,
    "average": lambda linked, pairs: 2 * linked >= pairs,
    "k-link": lambda linked, pairs: linked >= min(K, pairs),
}


def agglomerate(linked: Sequence[Sequence[bool]], weights: Sequence[int], linkage: str) -> list[list[int]]:
    """Clusters of items, each of which stands for `weights[item]` equal trees. The best-linked pair merges first."""
    merges = CRITERIA[linkage]
    clusters = {item: [item] for item in range(len(weights))}
    sizes = list(weights)
    links = [[value * sizes[one] * sizes[other] for other, value in enumerate(row)] for one, row in enumerate(linked)]
    while True:
        best, chosen = 0.0, None
        for one in clusters:
            for other in clusters:
                if one < other and (count := links[one][other]):
                    pairs = sizes[one] * sizes[other]
                    if count / pairs > best and merges(count, pairs):
                        best, chosen = count / pairs, (one, other)
            if best == 1:
                break
        if chosen is None:
            return list(clusters.values())
        one, other = chosen
        clusters[one] += clusters.pop(other)
        sizes[one] += sizes[other]
        for third in clusters:
            links[one][third] = links[third][one] = links[one][third] + links[other][third]
