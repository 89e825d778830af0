"""Record detection (chapter 4) and the ranking of clusters (5.2)."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from segmenter.cues.status.notices import Notices, read_notices
from segmenter.cues.status.searches import query_words
from segmenter.models.classifiers import Boosted
from segmenter.page import Node, Span
from segmenter.solvers.tree.anchors import is_flat, link_families
from segmenter.solvers.tree.batch import Array, ClusterBatch, Features
from segmenter.solvers.tree.candidates import FAR, NEAR, candidates
from segmenter.solvers.tree.features import AGREEMENT, FLAT, LIST_SCORE, QUICK, matrix, measure
from segmenter.solvers.tree.lone import lone_candidates
from segmenter.solvers.tree.model import Model
from segmenter.solvers.tree.outline import Outline, spans_of
from segmenter.solvers.tree.pairs import compare
from segmenter.solvers.tree.patterns import find_patterns

GOOD = 0.8  # the F of the thesis's grade "mostly perfect"
RIGHT = 0.95  # the F from which a list counts as right, for its confidence
_SAME_LIST = 0.5  # the F from which two clusters are readings of one list
_MAX_LISTS = 10
_NAMED_LINKS = 50.0  # the log odds that a cluster loses if it has none of them
_EDGE = 1e-4  # keeps log odds finite


@dataclass(frozen=True)
class Proposal:
    spans: tuple[Span, ...]
    chance: float  # that these are the records, if the page has a list


@dataclass(frozen=True)
class Ranking:
    proposals: tuple[Proposal, ...]  # different lists, best first
    presence: float  # the chance that the page has a list
    notices: Notices
    is_flat: bool = False  # the markup does not set the best list's records apart


def rank(outline: Outline, model: Model, linkage: str | None, links: Sequence[Node] = ()) -> Ranking:
    """With no linkage it is the fast path: no pattern detection, no lone records, and only the likeliest regions.

    With `links`, only the clusters compete that come nearest to having one of those in each record.
    """
    batch = detect(outline, model.pairs, linkage, links, lone=model.ranks_lone_records)
    if batch is None:
        return Ranking((), 0.0, read_notices(outline.page))
    weighed = (*model.presence.features, *model.confidence.features)
    measured = measure(batch, model.groups | {"anchors"} if links else model.groups)
    scores = model.clusters.score(matrix(measured, model.clusters.features))
    if links:
        scores -= _NAMED_LINKS * (1 - measured["anchors.heaviest"])
    lists = distinct_lists(batch.member_keys(), scores)
    flat = is_flat(outline, spans_of(batch.clusters[lists[0][0]]))
    best = summary({name: measured[name] for name in weighed if name in measured}, scores, *lists[0])
    best |= {FLAT: flat, QUICK: linkage is None}
    first = model.confidence.probability(best)
    # The others share what chance the best leaves, in the proportions that the cluster classifier gives them.
    rest = (1 - first) / max(1 - lists[0][1], _EDGE)
    chances = [first, *(min(first, agreement * rest) for _, agreement in lists[1:])]
    proposals = tuple(
        Proposal(spans_of(batch.clusters[number]), chance) for (number, _), chance in zip(lists, chances, strict=True)
    )
    return Ranking(proposals, 1.0 if links else model.presence.probability(best), batch.notices, flat)


def detect(
    outline: Outline, pairs: Boosted, linkage: str | None, links: Sequence[Node] = (), *, lone: bool = True
) -> ClusterBatch | None:
    """The page's candidate clusters, if it has any."""

    def link(trees: Sequence[tuple[Node, Node]]) -> list[bool]:
        return (pairs.score(compare(outline, trees, pairs.features)) > 0).tolist() if trees else []

    patterns = find_patterns(outline, link, linkage) if linkage else []
    budget, notices = FAR if linkage else NEAR, read_notices(outline.page)
    families = [links] if len(links) > 1 else link_families(outline, budget.links)
    clusters = candidates(outline, patterns, families, budget)
    if linkage and lone:
        known = {spans_of(cluster) for cluster in clusters if len(cluster) == 1}
        more = {spans_of(one): one for one in lone_candidates(outline, notices, query_words(outline.page))}
        clusters += [cluster for spans, cluster in more.items() if spans not in known]
    else:
        clusters = [cluster for cluster in clusters if len(cluster) > 1]
    if not clusters:
        return None
    labels = {node.index: number for number, pattern in enumerate(patterns) for node in pattern}
    return ClusterBatch(outline, clusters, notices, labels, families)


def distinct_lists(members: Sequence[Sequence[Hashable]], scores: Array) -> list[tuple[int, float]]:
    """The best reading of each different list, with the share of all chance that goes to readings much like it."""
    shares = np.exp(scores - np.logaddexp.reduce(scores)).tolist()
    left = {number: frozenset(members[number]) for number in np.argsort(-scores, kind="stable").tolist()}
    lists: list[tuple[int, float]] = []
    while left and len(lists) < _MAX_LISTS:
        best, own = next(iter(left.items()))
        likeness = {number: 2 * len(own & other) / (len(own) + len(other)) for number, other in left.items()}
        lists.append((best, sum([shares[number] for number in left if likeness[number] >= RIGHT])))
        left = {number: other for number, other in left.items() if likeness[number] < _SAME_LIST}
    return lists


def summary(measured: Features, scores: Array, best: int, agreement: float) -> dict[str, float]:
    """What the last two classifiers see: the best cluster's features, and how the ranking came out."""
    return {
        **{name: float(values[best]) for name, values in measured.items()},
        LIST_SCORE: float(np.logaddexp.reduce(scores)),
        AGREEMENT: float(np.log((agreement + _EDGE) / (1 - agreement + _EDGE))),
    }
