"""How well a cluster's members repeat one set of fields, each field once, and leave none of its like outside."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from segmenter.cues.controls.urls import url_shape
from segmenter.models.classifiers import Array
from segmenter.solvers.clusters import ClusterBatch, Features, ratio
from segmenter.solvers.outline import Outline

_CORE = 0.6  # a field that this share of the members has belongs to the record's template
_REPEATED = 1.8  # times a member
_NEAR = 30  # leaves


def regularity(batch: ClusterBatch) -> Features:
    """With fields told apart by tag path, class and kind of text."""
    return _Fields(batch, batch.outline.roles).features()


def places(batch: ClusterBatch) -> Features:
    """The same by tag path alone."""
    return _Fields(batch, batch.outline.places).features()


def addresses(batch: ClusterBatch) -> Features:
    """The same with links for fields, told apart by the form of their address: a record has one of its own."""
    fields = _Fields(batch, _address_forms(batch.outline), ignored=0)
    return {**fields.multiplicity(), "least_completeness": fields.least_completeness(), **fields.left_out()}


def _address_forms(outline: Outline) -> list[int]:
    """For each leaf. 0 if it opens no link, or one that a leaf just before it opened too."""
    numbers: dict[Hashable, int] = {}
    last_seen: dict[str, int] = {}
    places, forms = outline.places, [0] * len(outline.places)
    for link, target in outline.links.items():
        if link.start - last_seen.get(target, -_NEAR) >= _NEAR:
            forms[link.start] = numbers.setdefault((places[link.start], url_shape(target)), len(numbers) + 1)
        last_seen[target] = link.start
    return forms


class _Fields:
    """A sparse table of members by fields. A cell is one member's field, and a column one cluster's field."""

    def __init__(self, batch: ClusterBatch, labels: Sequence[int], ignored: int = -1) -> None:
        self.batch = batch
        self.labels = np.array(labels, int)
        self.width = int(self.labels.max()) + 1
        leaves, members = batch.contents
        cells, self.counts = np.unique(members * self.width + self.labels[leaves], return_counts=True)
        self.member, fields = np.divmod(cells, self.width)
        keys = batch.owners[self.member] * self.width + fields
        is_column = np.zeros(len(batch.sizes) * self.width, bool)
        is_column[keys] = True
        columns = is_column.nonzero()[0]
        self.column = columns.searchsorted(keys)
        self.cluster, self.field = np.divmod(columns, self.width)
        self.edges = self.cluster.searchsorted(np.arange(len(batch.sizes)))
        self.holders = np.bincount(self.column)
        self.occurrences = np.bincount(self.column, self.counts)
        sizes = batch.sizes[self.cluster]
        self.once = np.bincount(self.column, self.counts == 1) / sizes
        self.core = (self.holders / sizes >= _CORE) & (self.holders > 1) & (self.field != ignored)
        self.cores = self.total(self.core)

    def features(self) -> Features:
        batch, likeness = self.batch, self.likeness()
        usual = batch.mean(likeness)
        inside = self.occurrences / np.bincount(self.labels)[self.field]
        return {
            "likeness": usual,
            "least_likeness": batch.least(likeness),
            "first_likeness": likeness[batch.firsts] - usual,
            "last_likeness": likeness[batch.lasts] - usual,
            "least_completeness": self.least_completeness(),
            "core_fields": np.log1p(self.cores),
            **self.multiplicity(),
            "keys": np.log1p(self.total(self.core & (self.once * inside > 0.99))),
            **self.left_out(),
        }

    def total(self, of_columns: Array) -> Array:
        return np.add.reduceat(of_columns, self.edges, axis=-1, dtype=float)

    def of_core(self, of_columns: Array) -> Array:
        return ratio(self.total(self.core & of_columns), self.cores)

    def least_completeness(self) -> Array:
        """The share of the template that the poorest member has."""
        return ratio(self.batch.least(np.bincount(self.member, self.core[self.column])), self.cores)

    def multiplicity(self) -> Features:
        return {
            "single_fields": np.log1p(self.total(self.core & (self.once >= _CORE))),
            "repeated_fields": self.of_core(self.occurrences / self.holders >= _REPEATED),
        }

    def likeness(self) -> Array:
        """For each member, the cosine of its set of fields and the mean set of the other members."""
        overlap, size = np.bincount(self.member, (self.holders - 1)[self.column]), np.bincount(self.member)
        norm = self.total(self.holders**2)[self.batch.owners] - 2 * overlap - size
        return ratio(overlap, np.sqrt(norm * size))

    def left_out(self) -> Features:
        """The share of the template that also shows in the gaps, just before the first member or after the last."""
        leaves, sides, clusters = self.batch.vicinity
        is_seen = np.zeros((3, len(self.cores), self.width), bool)
        is_seen[sides, clusters, self.labels[leaves]] = True
        between, before, after = self.of_core(is_seen[:, self.cluster, self.field])
        return {"left_between": between, "left_before": before, "left_after": after}
