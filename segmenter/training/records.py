"""Training the tree method on labelled cases, with folds grouped by site."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from segmenter.errors import InputError, UsageError
from segmenter.evaluation.cases import Case
from segmenter.evaluation.matching import locate
from segmenter.models.classifiers import Array, Boosted, Logistic, Network, matrix
from segmenter.page import Span
from segmenter.solvers.clusters import Features
from segmenter.solvers.muriel.pairs import PAIR_FEATURES
from segmenter.solvers.outline import Outline, spans_of
from segmenter.solvers.tree.anchors import is_flat
from segmenter.solvers.tree.ranking import (
    AGREEMENT,
    FLAT,
    GOOD,
    GROUPS,
    LIST_SCORE,
    OF_COUNT,
    QUICK,
    RIGHT,
    Effort,
    RecordModel,
    detect,
    distinct_lists,
    feature_names,
    group_of,
    measure,
    score_clusters,
    summary,
)
from segmenter.training.augment.cuts import cut_down
from segmenter.training.augment.variants import laid_out_otherwise
from segmenter.training.fit import fit_logistic, fit_pairs
from segmenter.training.folds import Folds, Progress, counted
from segmenter.training.pages import LABELLED, WEIGHTS, cluster_scores, detail_pages, labelled_pages
from segmenter.training.pairs import PairExamples, pair_examples
from segmenter.training.ranker import Contest, fit_ranker

# Chosen by benchmarks/tree_ablation.py: the features left out cost time and gain nothing.
SHIPPED_PAIR_FEATURES = ("parent_child_triplets", "content_size", "tree_context", "class_attributes")
SHIPPED_GROUPS = (
    "extent",
    "text",
    "links",
    "kinship",
    "regularity",
    "addresses",
    "markup",
    "landmarks",
    "structure",
    "anchors",
    "rivals",
    "page",
)

_PRESENCE = {
    LIST_SCORE: 3.0,
    "page.address_of_one_thing": 0.5,
    "page.says_one_thing": 0.3,
    "page.says_not_found": 0.3,
    "page.says_service": 0.3,
    "kinship.like_page": 0.3,
    "page.size": 0.5,
    "extent.members": 0.5,
    "structure.single": 0.5,
    QUICK: 0.3,
}
_CONFIDENCE = {AGREEMENT: 3.0, LIST_SCORE: 0.5, FLAT: 0.5, QUICK: 0.3, "anchors.best": 0.5, "structure.odd_first": 0.3}
# The share of their weight that variants keep. The last two classifiers must be calibrated on real pages.
_IN_RANKER, _IN_CALIBRATION = 0.6, 0.15


@dataclass(frozen=True)
class Recipe:
    pair_features: Sequence[str] = SHIPPED_PAIR_FEATURES
    groups: Sequence[str] = SHIPPED_GROUPS
    linkage: str = "complete"

    def __post_init__(self) -> None:
        for what, given, known in (("pair feature", self.pair_features, PAIR_FEATURES), ("group", self.groups, GROUPS)):
            for name in given or [""]:
                if name not in known:
                    raise UsageError(f"unknown {what} {name!r}: choose from {', '.join(known)}")

    @property
    def cluster_features(self) -> list[str]:
        return [name for name in feature_names() if group_of(name) in self.groups and name != OF_COUNT[-1]]


@dataclass(frozen=True)
class ClusterExample:
    """The candidate clusters of one page."""

    case: Case
    kind: str
    weight: float
    has_list: bool
    spans: Sequence[Sequence[Span]]
    features: Features
    f_scores: Array
    quick: bool  # only the likeliest regions were looked at, as `auto` does first
    flat: Sequence[bool]


def train(cases: Sequence[Case], folds: Folds, progress: Progress | None, recipe: Recipe) -> list[RecordModel]:
    """A model for each fold, and last one from all cases."""
    pairs = fit_pair_models(cases, folds, recipe, progress)
    examples = gather_clusters(cases, folds, pairs, recipe, progress)
    sets = folds.training_sets(examples, lambda example: example.case.site)
    rankers = [fit_clusters(own, recipe.cluster_features) for own in counted("fitting", sets, progress)]
    # The last two classifiers must learn how the ranker does on pages that it has not seen.
    ranked = [ranked_page(one, rankers[folds.of_site[one.case.site]]) for one in examples]
    calibrations = map(_calibrate, folds.training_sets(ranked, lambda page: page.example.case.site))
    return [RecordModel(pair, ranker, *last) for pair, ranker, last in zip(pairs, rankers, calibrations, strict=True)]


def fit_clusters(examples: Sequence[ClusterExample], features: Sequence[str]) -> Network:
    """The ranker, from the pages whose candidates teach something."""
    # A list that the fast path does not look at must make it unsure of all that it does.
    usable = [
        one for one in examples if (best := one.f_scores.max()) >= GOOD or not one.has_list or (one.quick and not best)
    ]
    if not any(example.f_scores.max() >= GOOD for example in usable):
        raise InputError("no labelled list could be found on its page: check that gold.json has the pages' own text")
    contests = [
        Contest(matrix(one.features, features), one.f_scores, one.f_scores.max() >= GOOD, _weight(one, _IN_RANKER))
        for one in usable
    ]
    return fit_ranker(contests, features)


def _weight(example: ClusterExample, share: float) -> float:
    return example.weight * (1 if example.kind == LABELLED else share)


def fit_pair_models(
    cases: Sequence[Case], folds: Folds, recipe: Recipe, progress: Progress | None = None
) -> list[Boosted]:
    """One for each fold, and last one from all cases."""
    features = recipe.pair_features
    sets = folds.gather(counted("pairs", cases, progress), lambda case: pair_examples(case, features, same_tag=True))
    return [_fit_pairs(own, features) for own in sets]


def _fit_pairs(pages: Sequence[PairExamples], features: Sequence[str]) -> Boosted:
    """Every list weighs the same, long or short (3.6.2). One pair of each answer is added, which few cases may lack."""
    if not pages:
        raise InputError("too few of the labelled records are single elements to train on: add cases from more sites")
    rows = np.vstack([np.zeros(len(features)), np.ones(len(features)), *(page.rows for page in pages)])
    weights = [np.where(page.linked, 1 / page.linked.sum(), 1 / max((~page.linked).sum(), 1)) for page in pages]
    linked = np.concatenate([[False, True], *(page.linked for page in pages)])
    return fit_pairs(rows, linked, np.concatenate([[1, 1], *weights]), features)


def gather_clusters(
    cases: Sequence[Case], folds: Folds, pairs: Sequence[Boosted], recipe: Recipe, progress: Progress | None = None
) -> list[ClusterExample]:
    """Each page's clusters, found with the pair classifier that has not seen its site."""
    groups = [*recipe.groups, *map(group_of, (*_PRESENCE, *_CONFIDENCE))]
    return [
        example
        for case in counted("clusters", cases, progress)
        for example in _cluster_examples(case, pairs[folds.of_site[case.site]], recipe.linkage, groups)
    ]


def _cluster_examples(case: Case, pairs: Boosted, linkage: str, groups: Sequence[str]) -> Iterator[ClusterExample]:
    """The clusters that detection itself finds, as in the thesis's second way of making examples (4.5.1)."""
    pending = [*labelled_pages(case), *detail_pages(case)]
    longest = max(range(len(case.lists)), key=lambda number: len(case.lists[number].records))
    for number, source in enumerate(pending):
        outline = Outline(source.page)
        weight = WEIGHTS[source.kind]
        if source.kind == LABELLED:
            weight /= len(case.lists) ** 0.5  # a site's second page adds less than another site
        for quick in (False, True):
            if (batch := detect(outline, pairs, Effort(quick, None if quick else linkage))) is None:
                continue
            spans = [spans_of(cluster) for cluster in batch.clusters]
            scores, features = cluster_scores(source, spans)[:, 2], measure(batch, groups)
            flat = [is_flat(outline, own) for own in spans]
            yield ClusterExample(case, source.kind, weight, bool(source.records), spans, features, scores, quick, flat)
            if number == longest and not quick and scores.max() == 1 and len(found := spans[scores.argmax()]) > 1:
                made = [*cut_down(source, batch, found), *laid_out_otherwise(source, found)]
                pending += [one for one in made if all(locate(one.page, one.records))]


@dataclass(frozen=True)
class RankedPage:
    """How a ranker did on one page."""

    example: ClusterExample
    values: Mapping[str, float]
    f: float  # of its best cluster

    @property
    def has_list(self) -> bool:
        """On the fast path, a list is there only if that has found it."""
        return self.example.has_list and (self.f > 0 or not self.example.quick)


def ranked_page(example: ClusterExample, ranker: Network) -> RankedPage:
    scores = score_clusters(ranker, example.features, example.spans)
    best, agreement = distinct_lists(example.spans, scores)[0]
    return RankedPage(
        example,
        summary(example.features, scores, best, agreement) | {FLAT: example.flat[best], QUICK: example.quick},
        float(example.f_scores[best]),
    )


def _calibrate(outcomes: Sequence[RankedPage]) -> tuple[Logistic, Logistic]:
    """The classifiers of presence and of confidence."""
    listed = [one for one in outcomes if one.has_list]
    presence = _fit(outcomes, [one.has_list for one in outcomes], _PRESENCE)
    return presence, _fit(listed, [one.f >= RIGHT for one in listed], _CONFIDENCE)


def _fit(outcomes: Sequence[RankedPage], answers: Sequence[bool], freedom: Mapping[str, float]) -> Logistic:
    weights = [_weight(one.example, _IN_CALIBRATION) for one in outcomes]
    return fit_logistic([one.values for one in outcomes], answers, weights, freedom)
