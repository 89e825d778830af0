"""Cluster features from the structure that the markup declares: tables, and records that are two records."""

from __future__ import annotations

import numpy as np

from segmenter.solvers.tree.batch import ClusterBatch, Features
from segmenter.solvers.tree.outline import Cluster, Outline

_SAMPLE = 3


def structure(batch: ClusterBatch) -> Features:
    outline = batch.outline
    headed = {row: table for table in outline.tables if table.header for row in table.rows}
    rows = []
    for cluster in batch.clusters:
        first, last = cluster[len(cluster) // 2]
        table = headed.get(first) or headed.get(cluster[0][0])
        sample = cluster[:: 1 + len(cluster) // _SAMPLE]
        rows.append(
            (
                table is not None and first is last,
                table is not None and table.is_plain and first is last,
                min(len(cluster) / len(table.rows), 1.5) if table else 0,
                first.tag in ("td", "th"),
                _doubled(outline, sample),
                len(cluster) == 1,
                len(cluster) > 2 and outline.unnested[cluster[0][0].index] != outline.unnested[first.index],
            )
        )
    names = "headed", "plain", "of_its_table", "cells", "doubled", "single", "odd_first"
    return dict(zip(names, np.array(rows, float).T, strict=True))


def _doubled(outline: Outline, sample: Cluster) -> float:
    """The share of members whose second half has the fields of their first."""
    places = outline.places
    count = 0
    for first, last in sample:
        middle = (first.start + last.stop) // 2
        half = places[first.start : middle]
        count += len(half) > 1 and half == places[middle : last.stop] and len(set(half)) > 1
    return count / len(sample)
