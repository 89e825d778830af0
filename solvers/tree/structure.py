"""Cluster features from the structure that the markup declares: tables, and records that are two records."""

from __future__ import annotations

from segmenter.cues.controls.urls import url_shape
from segmenter.solvers.clusters import ClusterBatch, Features, by_name
from segmenter.solvers.outline import Cluster, Outline

_SAMPLE = 3


def structure(batch: ClusterBatch) -> Features:
    """Whether the members are a table's rows or its cells, one record, pairs of records, or led by an odd one."""
    outline = batch.outline
    headed = {row: table for table in outline.tables if table.header for row in table.rows}
    extents = {(cluster[0][0].start, cluster[-1][1].stop, len(cluster)) for cluster in batch.clusters}
    rows = []
    for cluster in batch.clusters:
        first, last = cluster[len(cluster) // 2]
        table = headed.get(first) or headed.get(cluster[0][0])
        is_odd = len(cluster) > 2 and len(set(outline.places_of([cluster[0][0], first]))) > 1
        has_plain_rival = is_odd and (cluster[1][0].start, cluster[-1][1].stop, len(cluster) - 1) in extents
        rows.append(
            {
                "headed": table is not None and first is last,
                "plain": table is not None and first is last and table.is_plain,
                "of_its_table": min(len(cluster) / len(table.rows), 1.5) if table else 0,
                "cells": first.tag in ("td", "th"),
                "doubled": _doubled(outline, cluster[:: 1 + len(cluster) // _SAMPLE]),
                "single": len(cluster) == 1,
                "odd_first": is_odd,
                "featured": has_plain_rival and _leads(outline, cluster),
            }
        )
    return by_name(rows)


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
