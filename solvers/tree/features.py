"""The cluster features by name. A name is `group.feature`, and a group is computed only if a model uses it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from segmenter.cues.status.notices import Notices
from segmenter.page import Page
from segmenter.solvers.tree import anchors, content, context, presence, regularity, structure, thesis
from segmenter.solvers.tree.batch import Array, ClusterBatch, Features
from segmenter.solvers.tree.outline import Outline

THESIS_GROUPS: dict[str, Callable[[ClusterBatch], Features]] = {
    "contiguity": thesis.contiguity,
    "statistics": thesis.statistics,
    "periodicity": thesis.periodicity,
    "compression": thesis.compression,
    "dissimilarity": thesis.dissimilarity,
}
GROUPS: dict[str, Callable[[ClusterBatch], Features]] = {
    **THESIS_GROUPS,
    "extent": content.extent,
    "text": content.text,
    "links": content.links,
    "regularity": regularity.regularity,
    "places": regularity.places,
    "addresses": regularity.addresses,
    "markup": context.markup,
    "landmarks": context.landmarks,
    "structure": structure.structure,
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
_NEEDS = {"rivals": ("extent", "regularity")}


def group_of(name: str) -> str:
    return name.partition(".")[0]


def measure(batch: ClusterBatch, groups: Iterable[str]) -> Features:
    """The features of these groups and of those that they build on."""
    wanted = {needed for group in groups for needed in (group, *_NEEDS.get(group, ()))}
    for group, compute in GROUPS.items():
        if group in wanted:
            batch.measured.update({f"{group}.{name}": values for name, values in compute(batch).items()})
    return batch.measured


def matrix(features: Features, names: Sequence[str]) -> Array:
    return np.array([features[name] for name in names], float).T


@cache
def feature_names() -> tuple[str, ...]:
    """All of them, read off the smallest list there is."""
    outline = Outline(Page("<p>one<p>two"))
    return tuple(measure(ClusterBatch(outline, [[(node, node) for node in outline.trees]], Notices(), {}), GROUPS))
