"""The stretches of a family of members that are worth a closer look."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import exp, log
from typing import NamedTuple

from segmenter.solvers.outline import Cluster, Member, Outline

_FAMILIES_ELSEWHERE, _REGIONS_ELSEWHERE = 6, 4  # weak ones, which are there to be the page's other lists
_MAX_FAMILIES = 150


class Region(NamedTuple):
    prior_score: float
    members: Cluster

    def overlaps(self, members: Sequence[Member]) -> bool:
        return members[0][0].start < self.members[-1][1].stop and self.members[0][0].start < members[-1][1].stop


class Shortlist:
    """Keeps the regions that come near the best one in prior score, and a few weaker ones from elsewhere."""

    def __init__(self, outline: Outline, contending: float) -> None:
        self._outline = outline
        self._contending = contending
        self._floor = 0.0
        self._best: Region | None = None
        self._seen: set[tuple[int, ...]] = set()

    def regions(self, families: Iterable[tuple[float, Cluster]]) -> list[Region]:
        """Best first. Families come heaviest first, each with its weight, which no region's prior score can exceed."""
        found: list[Region] = []
        elsewhere = looked_at = 0
        width = len(self._outline.characters)
        for weight, members in families:
            if looked_at == _MAX_FAMILIES or (weight < self._floor and elsewhere == _FAMILIES_ELSEWHERE):
                break
            if len(members) < 2 or (weight < self._floor and not self._is_elsewhere(members)):
                continue
            key = tuple([first.start * width + last.stop for first, last in members])
            if key not in self._seen:
                self._seen.add(key)
                looked_at += 1
                elsewhere += weight < self._floor
                found += self._regions_of(members)
        return sorted(found, key=lambda region: -region.prior_score)

    def contenders(self, regions: Iterable[Region]) -> Iterator[Cluster]:
        return (members for prior_score, members in regions if prior_score >= self._floor)

    def elsewhere(self, regions: Iterable[Region]) -> list[Cluster]:
        """The first few that overlap neither the best nor one another."""
        kept: list[Region] = []
        for region in regions:
            if self._is_elsewhere(region.members) and not any(other.overlaps(region.members) for other in kept):
                kept.append(region)
                if len(kept) == _REGIONS_ELSEWHERE:
                    break
        return [region.members for region in kept]

    def _is_elsewhere(self, members: Sequence[Member]) -> bool:
        return self._best is None or not self._best.overlaps(members)

    def _regions_of(self, members: Cluster) -> Iterator[Region]:
        """A region scores well if it has many members of even size, each of several leaves, and little between."""
        outline = self._outline
        characters = outline.characters
        own = [characters[last.stop] - characters[first.start] for first, last in members]
        sizes, logs = [0, *accumulate(own)], [0, *accumulate(map(log, own))]
        weights = [0, *accumulate(outline.weights(members))]
        for low, high in _below_one_element(members):
            fill = sizes[high] - sizes[low]
            cover = characters[members[high - 1][1].stop] - characters[members[low][0].start]
            evenness = exp((logs[high] - logs[low]) / (high - low)) * (high - low) / fill
            prior_score = (weights[high] - weights[low]) * evenness * (fill / cover) ** 2
            if prior_score >= self._floor or (high - low > 2 and self._is_elsewhere((members[low], members[high - 1]))):
                region = Region(prior_score, members[low:high])
                if self._best is None or prior_score > self._best.prior_score:
                    self._best, self._floor = region, self._contending * prior_score
                yield region


def _below_one_element(members: Sequence[Member]) -> Iterator[tuple[int, int]]:
    """For each element that holds two or more members in different children, the slice of those below it."""
    depths = [
        after.depth - 1 if before.parent is after.parent else before.common_ancestor(after).depth
        for (before, _), (after, _) in pairwise(members)
    ]
    opened = [(-1, 0)]  # depth, first member
    for position, depth in enumerate([*depths, -1]):
        if depth != opened[-1][0]:
            low = position
            while opened[-1][0] > depth:
                low = opened.pop()[1]
                yield low, position + 1
            if opened[-1][0] < depth:
                opened.append((depth, low))
