"""Cluster features from round the members: their markup, the landmarks near them, and the rival clusters."""

from __future__ import annotations

import re
from collections import Counter
from math import log

import numpy as np

from segmenter.cues.markup import regions
from segmenter.cues.paging.words import reads_next
from segmenter.cues.status.page_kinds import query_words
from segmenter.models.classifiers import Array
from segmenter.page import Gap, Node
from segmenter.solvers.clusters import ClusterBatch, Features, following, ratio, running_total
from segmenter.solvers.outline import Cluster, Outline

_TAGS = {
    "rows": ("tr",),
    "list_items": ("li",),
    "paragraphs": ("p",),
    "boxes": ("div", "article", "table", "dl", "section"),
}
_HINTS = np.array([*regions.NAMES.values()])[:, None]
_SAMPLE = 10  # members whose markup is looked at
_SENTENCE, _LABEL = 80, 16  # characters
_FULL_PAGE = 10  # records; no site shows fewer than so many of more
_FEW = 4  # records
_FAR = 200  # leaves
_DIRECTLY = 0.7  # in nearness: within four leaves


def markup(batch: ClusterBatch) -> Features:
    """The members' own elements."""
    rows = [_markup_of(batch.outline, cluster) for cluster in batch.clusters]
    return dict(zip(rows[0], np.array([[*row.values()] for row in rows], float).T, strict=True))


def _markup_of(outline: Outline, cluster: Cluster) -> dict[str, float]:
    members = cluster
    if len(members) > _SAMPLE:
        members = members[: _SAMPLE // 2] + members[-_SAMPLE // 2 :]
    roots = [first for first, _ in members]
    middle = roots[len(roots) // 2]
    styles = Counter([outline.styles[root.index] for root in roots])
    holder = (roots[0].parent or middle).common_ancestor(roots[-1])
    characters = outline.characters
    cover = characters[members[-1][1].stop] - characters[roots[0].start]
    own, above = regions.of_element(middle), regions.of_element(holder) | regions.of_element(holder.parent or holder)
    return {
        **{name: middle.tag in tags for name, tags in _TAGS.items()},
        "several_siblings": sum([first is not last for first, last in members]) / len(members),
        "parents": (len({root.parent for root in roots}) - 1) / max(len(roots) - 1, 1),
        "levels": log(max(middle.depth - holder.depth, 1)),
        "same_class": max(styles.values()) / len(roots),
        "has_data": any(name == "id" or name == "itemscope" or name.startswith("data-") for name in middle.attrs),
        "fills_holder": cover / max(characters[holder.stop] - characters[holder.start], cover),
        "of_its_like": _share_of_like(outline, cluster, middle),
        "named_item": bool(own & regions.ITEM),
        "named_results": bool((own | above) & regions.RESULTS),
        "after_header": roots[0].start > 0
        and bool(outline.hints[outline.page.leaves[roots[0].start - 1].node.index] & regions.HEADER_CELL),
        "after_rule": sum([outline.page.nodes[root.index - 1].stop == root.start for root in roots[1:]]) / len(roots),
    }


def _share_of_like(outline: Outline, cluster: Cluster, sample: Node) -> float:
    """How many of the siblings with the sample's tag and first class start a member."""
    style, texts = outline.styles[sample.index][:1], outline.texts
    like = [
        node
        for node in (sample.parent or sample).children
        if node.tag == sample.tag and texts[node.stop] > texts[node.start] and outline.styles[node.index][:1] == style
    ]
    starts = {first.index for first, _ in cluster}
    return sum([node.index in starts for node in like]) / len(like) if like and cluster[0][0] is cluster[0][1] else 1


def landmarks(batch: ClusterBatch) -> Features:
    """The part of the page that the cluster lies in, and how near it is to what goes with a result list."""
    of_nodes = batch.outline.hints
    inherited = np.array([of_nodes[first.index] for first, _ in batch.members], int)
    shares = np.add.reduceat(inherited & _HINTS > 0, batch.firsts, axis=1, dtype=float) / batch.sizes
    titles = (batch.leaf_hints & regions.TITLE).nonzero()[0]
    notices = np.array(batch.notices.leaves, int)
    pagers = pager_leaves(batch).nonzero()[0]
    main = running_total(np.sqrt(batch.lengths) * (1 - batch.linked))
    prose = batch.lengths * (batch.lengths > _SENTENCE) * (1 - batch.linked) * (batch.leaf_hints & regions.MARGIN == 0)
    announced = _nearness_before(_aside_headings(batch), batch.low) > _DIRECTLY
    before_pager = _nearness_before(-pagers[::-1], 1 - batch.high)
    extra = (announced | (batch.mean(inherited & (regions.RELATED | regions.COMMENTS) > 0) == 1)) & (
        before_pager < _DIRECTLY
    )
    after_title = _nearness_before(titles, batch.low)
    unframed = running_total(batch.lengths * (batch.leaf_hints & regions.BOILERPLATE == 0))
    has_other_matter = unframed[batch.low] - (unframed[titles[0]] if len(titles) else 0) > _SENTENCE
    stated = np.array([batch.notices.shown or np.inf, batch.notices.total or np.inf])
    slack = np.where(batch.sizes > _FEW, 1 + batch.sizes // 10, 0)  # a count is often out of date
    return {
        **{f"in_{name}": share for name, share in zip(regions.NAMES, shares, strict=True)},
        "text_before": ratio(main[batch.low], main[-1]),
        "text_after": 1 - ratio(main[batch.high], main[-1]),
        "prose_outside": np.log1p((prose.sum() - batch.total(batch.within(prose))) / batch.text),
        "leaves_before": batch.low / len(batch.leaves),
        "after_title": after_title,
        "before_title": batch.high <= (titles[0] if len(titles) else -1),
        "after_aside": announced,
        "is_extra": extra & (after_title > 0) & has_other_matter & (not batch.notices.total),
        "holds_title": _holds(batch, titles),
        "after_notice": _nearness_before(notices, batch.low),
        "after_pager": _nearness_before(pagers, batch.low),
        "before_pager": before_pager,
        "as_stated": np.abs(batch.sizes - stated[:, None]).min(axis=0) <= slack,
        "over_stated": batch.sizes - slack > stated[1],
        "under_stated": batch.sizes + slack < min(batch.notices.shown or batch.notices.total or 0, _FULL_PAGE),
        "after_denial": (_nearness_before(notices, batch.low) > 0) & batch.notices.no_results,
        "query_words": batch.share_with(_query_leaves(batch)),
    }


def _aside_headings(batch: ClusterBatch) -> Array:
    """Short lines that announce a list as an extra: "Related products", "Most read", "3 comments"."""
    lines = ((batch.linked == 0) & (batch.breaks >= Gap.LINE) & (batch.lengths > 1) & (batch.lengths < 50)).nonzero()[0]
    texts = [batch.leaves[index].text for index in lines.tolist()]
    announcing = {text for text in set(texts) if regions.announces_aside(text)}
    found = lines[np.array([text in announcing for text in texts], bool)]
    return np.asarray(found[batch.leaf_hints[found] & regions.TITLE == 0])  # the page's own title announces its list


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
    return np.asarray((counting | says_next | (batch.leaf_hints & regions.PAGER > 0)) * batch.linked)


def _nearness_before(marks: Array, positions: Array) -> Array:
    """1 just after a mark, falling to 0 far from one."""
    if not len(marks):
        return np.zeros(len(positions))
    before = marks.searchsorted(positions) - 1
    distance = np.where(before < 0, _FAR, np.minimum(positions - marks[before], _FAR))
    return np.asarray(1 - np.log(distance) / np.log(_FAR))


def _holds(batch: ClusterBatch, marks: Array) -> Array:
    """Whether one or two members hold such a leaf: what all of them hold is a field."""
    holders = batch.total(marks.searchsorted(batch.stops) > marks.searchsorted(batch.starts))
    return np.asarray((holders > 0) & (holders <= 2))


def _query_leaves(batch: ClusterBatch) -> Array:
    query = query_words(batch.outline.page)
    if not query:
        return np.zeros(len(batch.leaves))
    search = re.compile("|".join(map(re.escape, query))).search
    return batch.of_leaves([search(leaf.text.lower()) is not None for leaf in batch.leaves])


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

    def best(values: Array, among: Array) -> Array:
        return np.asarray((values * among).max(axis=1))

    return {
        "finer": best(quality, finer) - quality,
        "finer_fields": best(quality * fields, finer) - quality * fields,
        "coarser_fields": best(quality * fields, coarser) - quality * fields,
        "wider": best(likeness, wider) - likeness,
        "fuller": best(likeness, fuller) - likeness,
        "likeness": best(likeness, alike) - likeness,
    }
