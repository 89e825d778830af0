"""All the candidate clusters of a page as arrays, so that a feature is computed for all of them at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from segmenter.cues.status.notices import Notices
from segmenter.models.classifiers import Array
from segmenter.page import Node, Page
from segmenter.solvers.outline import Cluster, Outline, as_members

Features = dict[str, Array]  # each has one value for each cluster

_TINY = 1e-100


class ClusterBatch:
    """`starts`, `stops` and `owners` have one entry for each member of each cluster, cluster after cluster."""

    def __init__(
        self,
        outline: Outline,
        clusters: Sequence[Cluster],
        notices: Notices,
        labels: dict[int, int],
        link_families: Sequence[Sequence[Node]] = (),
        is_answer: bool = False,
    ) -> None:
        self.is_answer = is_answer  # there is evidence that the page answers a search
        self.link_families = link_families
        self.outline = outline
        self.leaves = outline.page.leaves
        self.clusters = clusters
        self.notices = notices
        self.labels = labels  # by node index: the pattern that the tree belongs to
        self.members = [member for cluster in clusters for member in cluster]
        self.starts = np.array([first.start for first, _ in self.members], int)
        self.stops = np.array([last.stop for _, last in self.members], int)
        self.sizes = np.array([len(cluster) for cluster in clusters])
        self.steps = np.maximum(self.sizes - 1, 1)  # between members
        self.lasts = self.sizes.cumsum() - 1
        self.firsts = self.lasts - self.sizes + 1
        self.owners = np.arange(len(clusters)).repeat(self.sizes)
        self.low, self.high = self.starts[self.firsts], self.stops[self.lasts]
        self.offsets = np.array(outline.characters, int)
        self.lengths = self.offsets[1:] - self.offsets[:-1]  # of each leaf
        self.characters = self.offsets[self.stops] - self.offsets[self.starts]  # of each member
        self.texts = self.within(self.lengths > 0)  # how many each member has
        self.text = self.total(self.characters)  # the characters of each cluster
        self.linked = np.array([leaf.link is not None for leaf in self.leaves], bool)
        self.breaks = np.fromiter([leaf.gap for leaf in self.leaves], int)  # each leaf's `Gap`
        hints = outline.hints
        self.leaf_hints = np.array([hints[leaf.node.index] for leaf in self.leaves], int)
        self._link_starts = np.array([link.start for link in outline.links], int)
        self.measured: Features = {}

    def measure(self, groups: Mapping[str, Callable[[ClusterBatch], Features]]) -> Features:
        """All features so far, after these groups have added theirs. A name is `group.feature`."""
        for group, compute in groups.items():
            self.measured.update({f"{group}.{name}": values for name, values in compute(self).items()})
        return self.measured

    def of_links(self, values: Sequence[float] | float) -> Array:
        """For each leaf, the value of the link that it opens, or 0."""
        of_leaves = np.zeros(len(self.leaves))
        of_leaves[self._link_starts] = values
        return of_leaves

    def member_keys(self) -> list[frozenset[int]]:
        """For each cluster, numbers that are equal for members of the same leaves."""
        keys = (self.starts * len(self.offsets) + self.stops).tolist()
        ends = zip(self.firsts.tolist(), self.lasts.tolist(), strict=True)
        return [frozenset(keys[first : last + 1]) for first, last in ends]

    def within(self, of_leaves: Array) -> Array:
        """For each member, the sum over its leaves."""
        running = running_total(of_leaves)
        return np.asarray(running[self.stops] - running[self.starts])

    def total(self, of_members: Array) -> Array:
        return np.add.reduceat(of_members, self.firsts, dtype=float)

    def mean(self, of_members: Array) -> Array:
        return np.asarray(np.add.reduceat(of_members, self.firsts, dtype=float) / self.sizes)

    def deviation(self, of_members: Array) -> Array:
        return np.asarray(np.sqrt(self.mean((of_members - self.mean(of_members)[self.owners]) ** 2)))

    def least(self, of_members: Array) -> Array:
        return np.minimum.reduceat(of_members, self.firsts)

    def most(self, of_members: Array) -> Array:
        return np.maximum.reduceat(of_members, self.firsts)

    def share_with(self, of_leaves: Array) -> Array:
        """The share of members that have such a leaf."""
        return self.mean(self.within(of_leaves) > 0)

    def share_of_text(self, of_leaves: Array) -> Array:
        """The share of a cluster's characters that are in such leaves."""
        return ratio(self.total(self.within(of_leaves * self.lengths)), self.text)

    def coverage(self, of_leaves: Array) -> Array:
        """The share of the page's total that lies in the cluster."""
        return np.asarray(self.total(self.within(of_leaves)) / (of_leaves.sum() or 1))

    def gaps(self, offsets: Array) -> Array:
        """For each member, the content between it and the next one; none after the last."""
        gaps = offsets[following(self.starts)] - offsets[self.stops]
        gaps[self.lasts] = 0
        return np.asarray(gaps)

    @cached_property
    def contents(self) -> tuple[Array, Array]:
        """The leaves of all members in a row, and the member of each."""
        return ranges(self.starts, self.stops)

    @cached_property
    def vicinity(self) -> tuple[Array, Array, Array]:
        """The leaves in gaps (0), just before clusters (1) and just after (2), with that number and the cluster."""
        reach = 2 * np.ceil(self.mean(self.stops - self.starts)).astype(int)
        nexts = following(self.starts)
        nexts[self.lasts] = self.high
        starts = np.concatenate((self.stops, np.maximum(self.low - reach, 0), self.high))
        stops = np.concatenate((nexts, self.low, np.minimum(self.high + reach, len(self.leaves))))
        leaves, stretches = ranges(starts, stops)
        count = len(self.sizes)
        sides, clusters = np.divmod(np.concatenate((self.owners, np.arange(count, 3 * count))), count)
        return leaves, sides[stretches], clusters[stretches]


def smallest_batch() -> ClusterBatch:
    """The smallest list there is, to read the features' names off."""
    outline = Outline(Page("<p>one<p>two"))
    return ClusterBatch(outline, [as_members(outline.trees)], Notices(), {})


def by_name(rows: Sequence[Mapping[str, float]]) -> Features:
    """From each cluster's features, which have the same names in the same order."""
    return dict(zip(rows[0], np.array([[*row.values()] for row in rows], float).T, strict=True))


def running_total(values: Array) -> Array:
    """The sum before each value, and the whole sum."""
    totals = np.zeros(len(values) + 1, float if values.dtype.kind == "f" else int)
    values.cumsum(out=totals[1:])
    return totals


def following(values: Array, steps: int = 1) -> Array:
    """`np.roll(values, -steps)`, which takes ten times as long on arrays this small."""
    return np.concatenate((values[steps:], values[:steps]))


def ratio(part: Any, whole: Any) -> Array:
    """Of amounts that are never negative. Zero where the whole is, since the part is too."""
    return np.asarray(part / np.maximum(whole, _TINY))


def ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """The integers of all these ranges in a row, and for each the number of its range."""
    lengths = stops - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return np.arange(len(owners)) + (starts - running_total(lengths)[:-1])[owners], owners
