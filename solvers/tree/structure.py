"""Cluster features from the structure that the markup declares: tables, and records that are two records."""

from __future__ import annotations

import numpy as np

from segmenter.cues.controls.urls import url_shape
from segmenter.solvers.clusters import ClusterBatch, Features
from segmenter.solvers.outline import Cluster, Outline

_SAMPLE = 3


def structure(batch: ClusterBatch) -> Features:
    outline = batch.outline
    headed = {row: table for table in outline.tables if table.header for row in table.rows}
    rows = []
    starts = {(cluster[0][0].start, cluster[-1][1].stop, len(cluster)) for cluster in batch.clusters}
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
                is_odd := len(cluster) > 2 and outline.unnested[cluster[0][0].index] != outline.unnested[first.index],
                is_odd
                and (cluster[1][0].start, cluster[-1][1].stop, len(cluster) - 1) in starts
                and _leads(outline, cluster),
            )
        )
    names = "headed", "plain", "of_its_table", "cells", "doubled", "single", "odd_first", "featured"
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


def _leads(outline: Outline, cluster: Cluster) -> bool:
    """Whether the first member stands right above the second, shows as much, and links to a page of the same kind."""
    (first, last), (second, end) = cluster[:2]
    own, theirs = (set(filter(None, outline.targets[one.start : other.stop])) for one, other in cluster[:2])
    texts = outline.texts
    is_full = 3 * (texts[last.stop] - texts[first.start]) >= 2 * (texts[end.stop] - texts[second.start])
    is_akin = not {*map(url_shape, own - theirs)}.isdisjoint(map(url_shape, theirs - own))
    return is_full and is_akin and texts[second.start] - texts[last.stop] < 2
