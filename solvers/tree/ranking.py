"""Record detection (chapter 4) and the ranking of clusters (5.2), by the part `records` of a model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import structs

from segmenter.cues.status.notices import Notices, read_notices
from segmenter.models.classifiers import Array, Boosted, Logistic, Network, Stored, matrix
from segmenter.models.files import load_part, require_known
from segmenter.page import Node, Span
from segmenter.settings import StrPath
from segmenter.solvers.clusters import ClusterBatch, Features, smallest_batch
from segmenter.solvers.muriel.distances import FewPairs
from segmenter.solvers.muriel.features import THESIS_GROUPS
from segmenter.solvers.muriel.pairs import PAIR_FEATURES, compare
from segmenter.solvers.muriel.patterns import find_patterns
from segmenter.solvers.outline import Outline, spans_of
from segmenter.solvers.tree import anchors, content, context, presence, regularity
from segmenter.solvers.tree.anchors import is_flat, link_families
from segmenter.solvers.tree.candidates import FAR, NEAR, candidates
from segmenter.solvers.tree.members import checked_records
from segmenter.solvers.tree.pointed import lone_candidates
from segmenter.solvers.tree.presence import answers_a_search, denies_a_section

# A cluster feature's name is `group.feature`, and a group is computed only if a model uses it.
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
OF_RANKING = ("ranking.list_score", "ranking.agreement", "ranking.flat", "ranking.quick")
LIST_SCORE, AGREEMENT, FLAT, QUICK = OF_RANKING
# These compare a cluster's size with a number. The shipped model does without the last, which one record more undoes.
OF_COUNT = ("landmarks.as_stated", "landmarks.over_stated", "landmarks.under_stated", "extent.round_number")
_NEEDS = {"rivals": ("extent", "regularity")}

GOOD = 0.8  # the F of the thesis's grade "mostly perfect"
RIGHT = 0.95  # the F from which a list counts as right, for its confidence
_SAME_LIST = 0.5  # the F from which two clusters are readings of one list
_CHECKED = 0.03  # a list that is less probable is not worth the time to check its members
_MAX_LISTS = 10
_RULED_OUT = 50.0  # in log odds
_SINGLE = "structure.single"
_EDGE = 1e-4  # keeps log odds finite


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


class RecordModel(Stored, frozen=True):
    pairs: Boosted  # whether two trees belong to one pattern (3.2)
    clusters: Network  # how much a cluster looks like the page's list (4.5)
    presence: Logistic  # whether the page has a list at all
    confidence: Logistic  # whether the best cluster is that list

    def __post_init__(self) -> None:
        require_known(self.pairs.features, PAIR_FEATURES.__contains__)
        require_known(self.clusters.features, set(feature_names()).__contains__)
        for calibration in (self.presence, self.confidence):
            require_known(calibration.features, {*feature_names(), *OF_RANKING}.__contains__)

    @property
    def groups(self) -> frozenset[str]:
        """Of the cluster features that it uses."""
        return groups_of((*self.clusters.features, *self.presence.features, *self.confidence.features))


def load_model(path: StrPath | None = None) -> RecordModel:
    """The classifiers in this file, or the shipped ones."""
    return _converted(load_part("records", RecordModel, path))


@lru_cache(maxsize=8)
def _converted(model: RecordModel) -> RecordModel:
    """A ranker that cannot tell a cluster of one from others has never seen any, so it is made to refuse them."""
    if _SINGLE in model.clusters.features:
        return model
    return structs.replace(model, clusters=model.clusters.with_linear(_SINGLE, -_RULED_OUT))


class Effort(NamedTuple):
    """Which candidates to look at."""

    is_quick: bool = False  # the fast path: only the likeliest regions, and no lone records
    linkage: str | None = None  # with one, pattern detection adds its clusters
    is_search: bool = False  # the caller knows that the page answers a search


class Proposal(NamedTuple):
    spans: tuple[Span, ...]
    probability: float  # that these are the records, if the page has a list


class Ranking(NamedTuple):
    proposals: tuple[Proposal, ...]  # different lists, best first
    presence: float  # the chance that the page has a list
    notices: Notices
    is_flat: bool = False  # the markup does not set the best list's records apart
    is_answer: bool = True  # there is evidence that the page answers a search
    batch: ClusterBatch | None = None  # the candidates, as measured


def rank(outline: Outline, model: RecordModel, effort: Effort, links: Sequence[Node] = ()) -> Ranking:
    """The page's lists.

    With `links`, only the clusters compete that come nearest to having one of those in each record.
    """
    batch = detect(outline, model.pairs, effort, links)
    if batch is None:
        return Ranking((), 0.0, read_notices(outline.page))
    weighed = (*model.presence.features, *model.confidence.features)
    measured = measure(batch, model.groups | {"anchors"} if links else model.groups)
    members = batch.member_keys()
    scores = score_clusters(model.clusters, measured, members)
    if links:
        scores -= _RULED_OUT * (1 - measured["anchors.heaviest"])
    lists = distinct_lists(members, scores)
    flat = is_flat(outline, spans_of(batch.clusters[lists[0][0]]))
    best = summary({name: measured[name] for name in weighed if name in measured}, scores, *lists[0])
    best |= {FLAT: flat, QUICK: effort.is_quick}
    first = model.confidence.probability(best)
    # The others share what chance the best leaves, in the proportions that the cluster classifier gives them.
    rest = (1 - first) / max(1 - lists[0][1], _EDGE)
    probabilities = [first, *(min(first, agreement * rest) for _, agreement in lists[1:])]
    proposals = []
    for (number, _), probability in zip(lists, probabilities, strict=True):
        cluster = batch.clusters[number]
        spans = checked_records(outline, cluster) if probability >= _CHECKED else spans_of(cluster)
        proposals.append(Proposal(spans, probability))
    presence = 1.0 if links else model.presence.probability(best)
    return Ranking(tuple(proposals), presence, read_notices(outline.page), flat, batch.is_answer, batch)


def detect(outline: Outline, pairs: Boosted, effort: Effort, links: Sequence[Node] = ()) -> ClusterBatch | None:
    """The page's candidate clusters, if it has any."""

    def link(trees: Sequence[tuple[Node, Node]]) -> list[bool]:
        return (pairs.score(compare(outline, trees, pairs.features)) > 0).tolist() if trees else []

    patterns = find_patterns(outline, FewPairs(outline, link), effort.linkage) if effort.linkage else []
    budget, notices = NEAR if effort.is_quick else FAR, read_notices(outline.page)
    if denies_a_section(outline.page, notices):
        notices = Notices()
    families = [links] if len(links) > 1 else link_families(outline, budget.links)
    clusters = candidates(outline, patterns, families, budget)
    is_answer = effort.is_search or answers_a_search(outline.page, notices)
    if is_answer and not effort.is_quick:
        known = {spans_of(cluster) for cluster in clusters if len(cluster) == 1}
        more = {spans_of(one): one for one in lone_candidates(outline, notices)}
        clusters += [cluster for spans, cluster in more.items() if spans not in known]
    else:  # one record is a list only on evidence, which may be a table's header
        headed = {row for table in outline.tables if table.header and not effort.is_quick for row in table.rows}
        clusters = [cluster for cluster in clusters if len(cluster) > 1 or cluster[0][0] in headed]
    if not clusters:
        return None
    labels = {node.index: number for number, pattern in enumerate(patterns) for node in pattern}
    return ClusterBatch(outline, clusters, notices, labels, families, is_answer)


def score_clusters(ranker: Network, measured: Features, members: Sequence[Collection[Hashable]]) -> Array:
    """Each cluster's log odds. A count may help to choose a list, but never adds or drops a record.

    So all readings of one list are scored as if the page stated no count, and share what the count does for their best.
    """
    rows = matrix(measured, ranker.features)
    counted = ranker.score(rows)
    columns = [number for number, name in enumerate(ranker.features) if name in OF_COUNT]
    if not rows[:, columns].any():
        return counted
    rows[:, columns] = 0
    scores = ranker.score(rows)
    left = {number: frozenset(members[number]) for number in np.argsort(-scores, kind="stable").tolist()}
    while left:
        best, own = next(iter(left.items()))
        readings = [number for number, other in left.items() if 2 * len(own & other) >= min(len(own), len(other))]
        scores[readings] += counted[best] - scores[best]
        for number in readings:
            del left[number]
    return scores


def distinct_lists(members: Sequence[Collection[Hashable]], scores: Array) -> list[tuple[int, float]]:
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
