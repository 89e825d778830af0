"""Cluster features from round the members: their markup and tables, the landmarks near them, and the rival clusters."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from math import log

import numpy as np

from segmenter.cues.controls.urls import url_shape
from segmenter.cues.markup import regions
from segmenter.cues.paging.words import reads_next
from segmenter.models.classifiers import Array
from segmenter.page import Gap, Node
from segmenter.solvers.clusters import ClusterBatch, Features, by_name, following, ratio, running_total
from segmenter.solvers.outline import Cluster, Outline

_TAGS = {
    "rows": ("tr",),
    "list_items": ("li",),
    "paragraphs": ("p",),
    "boxes": ("div", "article", "table", "dl", "section"),
}
_HINTS = np.array([*regions.NAMES.values()])[:, None]
_SAMPLE, _HALVED = 10, 3  # members whose markup is looked at, and whose halves are compared
_SENTENCE, _HEADING, _LABEL = 80, 50, 16  # characters
_FULL_PAGE = 10  # records; no site shows fewer than so many of more
_FEW = 4  # records
_FAR, _ANNOUNCING = 200, 4  # leaves
_DIRECTLY = 0.7  # in nearness: within four leaves


def markup(batch: ClusterBatch) -> Features:
    """The members' own elements."""
    return by_name([_markup_of(batch.outline, cluster) for cluster in batch.clusters])


def _markup_of(outline: Outline, cluster: Cluster) -> dict[str, float]:
    members = cluster
    if len(members) > _SAMPLE:
        members = members[: _SAMPLE // 2] + members[-_SAMPLE // 2 :]
    roots = [first for first, _ in members]
    middle = roots[len(roots) // 2]
    styles = [outline.styles[root.index] for root in roots]
    holder = (roots[0].parent or middle).common_ancestor(roots[-1])
    characters = outline.characters
    cover = characters[members[-1][1].stop] - characters[roots[0].start]
    own, above = regions.of_element(middle), regions.of_element(holder) | regions.of_element(holder.parent or holder)
    return {
        **{name: middle.tag in tags for name, tags in _TAGS.items()},
        "several_siblings": sum([first is not last for first, last in members]) / len(members),
        "parents": (len({root.parent for root in roots}) - 1) / max(len(roots) - 1, 1),
        "levels": log(max(middle.depth - holder.depth, 1)),
        "same_class": max(map(styles.count, set(styles))) / len(roots),
        "has_data": any(name == "id" or name == "itemscope" or name.startswith("data-") for name in middle.attrs),
        "fills_holder": cover / max(characters[holder.stop] - characters[holder.start], cover),
        "of_its_like": _share_of_like(outline, cluster, middle) if cluster[0][0] is cluster[0][1] else 1,
        "named_item": bool(own & regions.ITEM),
        "named_results": bool((own | above) & regions.RESULTS),
        "after_header": roots[0].start > 0
        and bool(outline.hints[outline.page.leaves[roots[0].start - 1].node.index] & regions.HEADER_CELL),
        "after_rule": sum([outline.page.nodes[root.index - 1].stop == root.start for root in roots[1:]]) / len(roots),
    }


def _share_of_like(outline: Outline, cluster: Cluster, sample: Node) -> float:
    """How many of the siblings with the sample's tag and first class start a member."""
    styles, texts = outline.styles, outline.texts
    tag, style = sample.tag, styles[sample.index][:1]
    like = [
        node.index
        for node in (sample.parent or sample).children
        if node.tag == tag and texts[node.stop] > texts[node.start] and styles[node.index][:1] == style
    ]
    return len({first.index for first, _ in cluster}.intersection(like)) / len(like) if like else 1


def landmarks(batch: ClusterBatch) -> Features:
    """The part of the page that the cluster lies in, and how near it is to what goes with a result list."""
    of_nodes, notices = batch.outline.hints, batch.notices
    inherited = np.array([of_nodes[first.index] for first, _ in batch.members], int)
    shares = np.add.reduceat(inherited & _HINTS > 0, batch.firsts, axis=1, dtype=float) / batch.sizes
    titles = (batch.leaf_hints & regions.TITLE).nonzero()[0].tolist()
    pagers = pager_leaves(batch).nonzero()[0].tolist()
    plain = batch.lengths * ~batch.linked
    main = running_total(np.sqrt(plain))
    prose = plain * ((plain > _SENTENCE) & (batch.leaf_hints & regions.MARGIN == 0))
    lows = batch.low.tolist()
    announced = np.array([_is_announced_as_aside(batch.outline, start) for start in lows])
    before_pager = _nearness_before([-leaf for leaf in reversed(pagers)], (1 - batch.high).tolist())
    after_title, after_notice = _nearness_before(titles, lows), _nearness_before(notices.leaves, lows)
    is_named_extra = batch.least(inherited & (regions.RELATED | regions.COMMENTS)) > 0
    extra = (announced | is_named_extra) & (before_pager < _DIRECTLY)
    unframed = running_total(batch.lengths * (batch.leaf_hints & regions.BOILERPLATE == 0))
    has_other_matter = unframed[batch.low] - (unframed[titles[0]] if titles else 0) > _SENTENCE
    title_holders = batch.total(batch.within(batch.leaf_hints & regions.TITLE) > 0)
    shown, total = notices.shown or np.inf, notices.total or np.inf
    slack = (1 + batch.sizes // 10) * (batch.sizes > _FEW)  # a count is often out of date
    return {
        **{f"in_{name}": share for name, share in zip(regions.NAMES, shares, strict=True)},
        "text_before": ratio(main[batch.low], main[-1]),
        "text_after": 1 - ratio(main[batch.high], main[-1]),
        "prose_outside": np.log1p((prose.sum() - batch.total(batch.within(prose))) / batch.text),
        "leaves_before": batch.low / len(batch.leaves),
        "after_title": after_title,
        "before_title": batch.high <= (titles[0] if titles else -1),
        "after_aside": announced,
        "is_extra": extra & (after_title > 0) & has_other_matter & (not notices.total),
        "holds_title": (title_holders > 0) & (title_holders <= 2),  # what all members hold is a field
        "after_notice": after_notice,
        "after_pager": _nearness_before(pagers, lows),
        "before_pager": before_pager,
        "as_stated": np.minimum(np.abs(batch.sizes - shown), np.abs(batch.sizes - total)) <= slack,
        "over_stated": batch.sizes - slack > total,
        "under_stated": batch.sizes + slack < min(notices.shown or notices.total or 0, _FULL_PAGE),
        "after_denial": (after_notice > 0) & notices.no_results,
        "query_words": batch.share_with(np.array(batch.outline.searched)),
    }


def _is_announced_as_aside(outline: Outline, start: int) -> bool:
    """Whether a short line just before this leaf reads like "Related products", "Most read" or "3 comments"."""
    for leaf in outline.page.leaves[max(start - _ANNOUNCING, 0) : start]:
        if leaf.link is None and leaf.gap >= Gap.LINE and 1 < len(leaf.text) < _HEADING:
            is_title = outline.hints[leaf.node.index] & regions.TITLE  # which announces the page's own list
            if not is_title and regions.announces_aside(leaf.text):
                return True
    return False


def pager_leaves(batch: ClusterBatch) -> Array:
    """Links that read "next", and numbers that count up by one from leaf to leaf."""
    numbers, says_next = np.full(len(batch.leaves), -2), np.zeros(len(batch.leaves), bool)
    for index in ((batch.lengths > 0) & (batch.lengths < _LABEL)).nonzero()[0].tolist():
        leaf = batch.leaves[index]
        if leaf.text.isdecimal():
            numbers[index] = int(leaf.text)
        elif leaf.link and reads_next(leaf.text):
            says_next[index] = True
    counting = (numbers == following(numbers, -1) + 1) | (numbers == following(numbers, -2) + 1)
    return np.asarray((counting | says_next | (batch.leaf_hints & regions.PAGER > 0)) & batch.linked)


def _nearness_before(marks: Sequence[int], positions: Sequence[int]) -> Array:
    """1 just after a mark, falling to 0 far from one."""
    distances = (position - marks[at - 1] if (at := bisect_left(marks, position)) else _FAR for position in positions)
    return np.array([1 - log(distance, _FAR) if distance < _FAR else 0.0 for distance in distances])


def rivals(batch: ClusterBatch) -> Features:
    """The cluster beside the others: those that cut its text finer or coarser, or take in more of it (6.2)."""
    measured = batch.measured
    text = batch.text
    likeness = measured["regularity.likeness"]
    fields = measured["regularity.single_fields"]
    quality = likeness * measured["extent.fill"] * (1 - measured["extent.one_text"] / 2)
    low, high = batch.offsets[batch.low], batch.offsets[batch.high]
    shared = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    over_mine, over_theirs = shared / (high - low)[:, None], shared / (high - low)
    more = batch.sizes / batch.sizes[:, None]
    bulk = text / text[:, None]
    finer = (over_theirs > 0.8) & (more >= 1.5) & (bulk > 0.6)
    coarser = (over_mine > 0.8) & (more <= 1 / 1.5)
    alike = (over_mine > 0.6) & (over_theirs > 0.6) & (more < 1.5) & (more > 1 / 1.5)
    wider = (over_mine > 0.95) & (more > 1) & (np.abs(np.log(bulk / more)) < 0.3)
    fuller = (over_mine > 0.9) & (np.abs(np.log(more)) < 0.2) & (bulk > 1.02)

    def lead(values: Array, among: Array) -> Array:
        """By how much the best of those rivals is ahead."""
        return np.asarray((values * among).max(axis=1) - values)

    return {
        "finer": lead(quality, finer),
        "finer_fields": lead(quality * fields, finer),
        "coarser_fields": lead(quality * fields, coarser),
        "wider": lead(likeness, wider),
        "fuller": lead(likeness, fuller),
        "likeness": lead(likeness, alike),
    }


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
                "doubled": _doubled(outline, cluster[:: 1 + len(cluster) // _HALVED]),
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
