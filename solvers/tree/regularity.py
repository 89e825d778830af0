"""How well a cluster's members repeat one set of fields, each field once, and leave none of its like outside."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from segmenter.cues.controls.urls import url_shape
from segmenter.models.classifiers import Array
from segmenter.solvers.clusters import ClusterBatch, Features, following, ranges, ratio

_CORE = 0.6  # a field that this share of the members has belongs to the record's template
_REPEATED = 1.8  # times a member
_NEAR = 30  # leaves
_OF_ADDRESSES = (
    "single_fields",
    "repeated_fields",
    "least_completeness",
    "left_between",
    "left_before",
    "left_after",
)


def regularity(batch: ClusterBatch) -> Features:
    """With fields told apart by tag path, class and kind of text."""
    return _Fields(batch, batch.outline.roles).features()


def places(batch: ClusterBatch) -> Features:
    """The same by tag path alone."""
    return _Fields(batch, batch.outline.places).features()


def addresses(batch: ClusterBatch) -> Features:
    """The same with links for fields, told apart by the form of their address: a record has one of its own."""
    fields = _Fields(batch, _address_forms(batch.outline.targets, batch.outline.places), ignored=0)
    features = fields.features()
    return {name: features[name] for name in _OF_ADDRESSES}


def _address_forms(targets: Sequence[str], places: Sequence[int]) -> list[int]:
    """0 for leaves that open no link, or one that a leaf just before them opened too."""
    numbers: dict[Hashable, int] = {}
    last_seen: dict[str, int] = {}
    forms = [0] * len(targets)
    for index, target in enumerate(targets):
        if target:
            if index - last_seen.get(target, -_NEAR) >= _NEAR:
                form = places[index], url_shape(target)
                forms[index] = numbers.setdefault(form, len(numbers) + 1)
            last_seen[target] = index
    return forms


class _Fields:
    """A sparse table of members by fields. A cell is one member's field, and a column one cluster's field."""

    def __init__(self, batch: ClusterBatch, labels: Sequence[int], ignored: int = -1) -> None:
        self.batch = batch
        self.labels = np.array(labels, int)
        self.width = int(self.labels.max()) + 1
        leaves, members = ranges(batch.starts, batch.stops)
        cells, self.counts = np.unique(members * self.width + self.labels[leaves], return_counts=True)
        self.member, fields = np.divmod(cells, self.width)
        keys = batch.owners[self.member] * self.width + fields
        self.columns = self.marked(keys).nonzero()[0]
        self.column = self.columns.searchsorted(keys)
        self.cluster, self.field = np.divmod(self.columns, self.width)
        self.edges = np.searchsorted(self.cluster, np.arange(len(batch.sizes)))
        self.holders = np.bincount(self.column)
        self.support = self.holders / batch.sizes[self.cluster]
        self.occurrences = np.bincount(self.column, self.counts)
        self.core = (self.support >= _CORE) & (self.holders > 1) & (self.field != ignored)
        self.cores = self.total(self.core)

    def marked(self, keys: Array) -> Array:
        """A flat table of clusters by fields, true at these places."""
        table = np.zeros(len(self.batch.sizes) * self.width, bool)
        table[keys] = True
        return table

    def features(self) -> Features:
        batch, core = self.batch, self.core
        likeness = self.likeness()
        completeness = ratio(np.bincount(self.member, core[self.column]), self.cores[batch.owners])
        once = np.bincount(self.column, self.counts == 1) / batch.sizes[self.cluster]
        inside = self.occurrences / np.bincount(self.labels)[self.field]
        each = self.occurrences / self.holders
        return {
            "likeness": batch.mean(likeness),
            "least_likeness": batch.least(likeness),
            "first_likeness": likeness[batch.firsts] - batch.mean(likeness),
            "last_likeness": likeness[batch.lasts] - batch.mean(likeness),
            "least_completeness": batch.least(completeness),
            "core_fields": np.log1p(self.cores),
            "single_fields": np.log1p(self.total(core * (once >= _CORE))),
            "repeated_fields": self.of_core(each >= _REPEATED),
            "keys": np.log1p(self.total(core * (once * inside > 0.99))),
            **self.left_out(),
        }

    def total(self, of_columns: Array) -> Array:
        return np.add.reduceat(of_columns, self.edges, dtype=float)

    def of_core(self, of_columns: Array) -> Array:
        return ratio(self.total(self.core * of_columns), self.cores)

    def likeness(self) -> Array:
        """For each member, the cosine of its set of fields and the mean set of the other members."""
        others = (self.holders - 1)[self.column]
        overlap = np.bincount(self.member, others)
        norm = self.total(self.holders**2)[self.batch.owners] - np.bincount(self.member, 2 * others + 1)
        return ratio(overlap, np.sqrt(norm * np.bincount(self.member)))

    def left_out(self) -> Features:
        """The share of the template that also shows in the gaps, just before the first member or after the last."""
        batch = self.batch
        reach = 2 * np.ceil(batch.mean(batch.stops - batch.starts)).astype(int)
        nexts = following(batch.starts)
        nexts[batch.lasts] = batch.stops[batch.lasts]
        clusters = np.arange(len(batch.sizes))
        stretches = {
            "left_between": (batch.stops, nexts, batch.owners),
            "left_before": (np.maximum(batch.low - reach, 0), batch.low, clusters),
            "left_after": (batch.high, np.minimum(batch.high + reach, len(self.labels)), clusters),
        }
        features = {}
        for name, (starts, stops, owners) in stretches.items():
            leaves, stretch = ranges(starts, stops)
            features[name] = self.of_core(self.marked(owners[stretch] * self.width + self.labels[leaves])[self.columns])
        return features
