"""The cluster features by name. A name is `group.feature`, and a group is computed only if a model uses it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from segmenter.solvers.clusters import ClusterBatch, Features, smallest_batch
from segmenter.solvers.muriel.features import THESIS_GROUPS
from segmenter.solvers.tree import anchors, content, context, presence, regularity

GROUPS: dict[str, Callable[[ClusterBatch], Features]] = {
    **THESIS_GROUPS,
    "extent": content.extent,
    "text": content.text,
    "links": content.links,
    "kinship": content.kinship,
    "regularity": regularity.regularity,
    "places": regularity.places,
    "addresses": regularity.addresses,
    "markup": context.markup,
    "landmarks": context.landmarks,
    "structure": context.structure,
    "anchors": anchors.agreement,
    "rivals": context.rivals,
    "page": presence.page_kind,
}
# These are known once the clusters are ranked.
LIST_SCORE, AGREEMENT, FLAT, QUICK = OF_RANKING = (
    "ranking.list_score",
    "ranking.agreement",
    "ranking.flat",
    "ranking.quick",
)
# These compare a cluster's size with a number. The shipped model does without the last, which one record more undoes.
OF_COUNT = ("landmarks.as_stated", "landmarks.over_stated", "landmarks.under_stated", "extent.round_number")
_NEEDS = {"rivals": ("extent", "regularity")}


def group_of(name: str) -> str:
    return name.partition(".")[0]


@lru_cache(maxsize=32)
def groups_of(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(group_of, names))


def measure(batch: ClusterBatch, groups: Iterable[str]) -> Features:
    """The features of these groups and of those that they build on."""
    wanted = {needed for group in groups for needed in (group, *_NEEDS.get(group, ()))}
    return batch.measure({group: compute for group, compute in GROUPS.items() if group in wanted})


@cache
def feature_names() -> tuple[str, ...]:
    return tuple(smallest_batch().measure(GROUPS))
