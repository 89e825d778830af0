"""Training MURIEL, and scoring each stage by the thesis's measures on sites that its classifiers have not seen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from segmenter.errors import InputError
from segmenter.evaluation.cases import Case
from segmenter.evaluation.scores import GOOD, MOSTLY_CORRECT, TOP
from segmenter.models.classifiers import Array
from segmenter.page import Span
from segmenter.solvers.muriel.distances import AllPairs
from segmenter.solvers.muriel.features import cluster_features
from segmenter.solvers.muriel.model import PAIR_FEATURES, ADTree, MurielModel, Svm
from segmenter.solvers.muriel.patterns import cluster, postprocess
from segmenter.solvers.muriel.records import feature_rows, ranked
from segmenter.training.fit import fit_adtree, fit_svm
from segmenter.training.folds import Folds, Progress, counted
from segmenter.training.pages import cluster_scores
from segmenter.training.pairs import PairExamples, pair_examples, single_tree_pages
from segmenter.training.scores import Row

_TOO_FEW = "too few sites have records that are single elements to train MURIEL on: add cases, or lower --folds"
_site = attrgetter("site")


class Clusters(NamedTuple):
    """The patterns of one page."""

    site: str
    rows: Array
    f_scores: Array
    best: Sequence[float]  # the precision, recall and F of the best pattern (3.6.1) ...
    best_before: Sequence[float]  # ... and of the best cluster before post-processing


def train(
    cases: Sequence[Case], folds: Folds, linkage: str = "complete", progress: Progress | None = None
) -> tuple[list[dict[str, MurielModel]], list[Row]]:
    """A model for each fold, and last one from all cases; and the cross-validated measures."""
    with threadpool_limits(1):
        pairs = [page for case in counted("pairs", cases, progress) for page in pair_examples(case, PAIR_FEATURES)]
        trees = [_fit_pairs(own) for own in folds.training_sets(pairs, _site)]
        clusters = [
            page
            for case in counted("clusters", cases, progress)
            for page in _cluster_examples(case, trees[folds.of_site[case.site]], linkage)
        ]
        svms = [_fit_clusters(own) for own in folds.training_sets(clusters, _site)]
    margins = [svms[folds.of_site[page.site]].margins(page.rows) for page in clusters]
    measures = [
        *_pair_measures(pairs, [trees[folds.of_site[page.site]].links(page.rows) for page in pairs]),
        *_clustering_measures(clusters),
        *_classifier_measures(clusters, margins),
        *_ranking_measures(clusters, margins),
    ]
    return [{"muriel": MurielModel(*classifiers)} for classifiers in zip(trees, svms, strict=True)], measures


def _cluster_examples(case: Case, pairs: ADTree, linkage: str) -> Iterator[Clusters]:
    """The clusters that pattern detection itself finds: the thesis's second way of making examples."""
    for source, outline, _ in single_tree_pages(case):
        distances = AllPairs(outline, pairs)
        clusters = cluster(distances, linkage)
        patterns = postprocess(outline, distances, clusters)
        scores, before = (
            cluster_scores(source, [[Span(node.start, node.stop) for node in trees] for trees in own])
            for own in (patterns, clusters)
        )
        best, best_before = (max(own.tolist(), key=lambda row: row[2], default=[0.0] * 3) for own in (scores, before))
        yield Clusters(case.site, feature_rows(outline, patterns, cluster_features()), scores[:, 2], best, best_before)


def _fit_pairs(pages: Sequence[PairExamples]) -> ADTree:
    if not pages:
        raise InputError(_TOO_FEW)
    return fit_adtree(np.vstack([page.rows for page in pages]), np.concatenate([page.linked for page in pages]))


def _fit_clusters(pages: Sequence[Clusters]) -> Svm:
    kept, is_record = _labels(pages)
    if len(set(is_record.tolist())) < 2:
        raise InputError(_TOO_FEW)
    return fit_svm(np.vstack([page.rows for page in pages])[kept], is_record, cluster_features())


def _labels(pages: Sequence[Clusters]) -> tuple[Array, Array]:
    """Which clusters are examples, and which of those are records. One that is partly right is neither (4.5.1)."""
    scores = np.concatenate([page.f_scores for page in pages])
    kept = (scores == 0) | (scores > GOOD)
    return kept, scores[kept] > 0


def _rows(stage: str, names: Sequence[str], values: Iterable[float], thesis: Sequence[float | None]) -> Iterator[Row]:
    """Our figures beside those that the thesis gives for its own 41 test pages."""
    for name, ours, theirs in zip(names, values, thesis, strict=True):
        yield {"stage": stage, "measure": name, "here": ours, "thesis": theirs}


def _rates(stage: str, truth: Array, said: Array, thesis: Sequence[float | None]) -> Iterator[Row]:
    """Equations 3.13 to 3.15."""
    hits = int((truth & said).sum())
    values = float((truth != said).mean()), hits / max(int(said.sum()), 1), hits / max(int(truth.sum()), 1)
    return _rows(stage, ("error", "precision", "recall"), values, thesis)


def _pair_measures(pages: Sequence[PairExamples], answers: Sequence[Array]) -> Iterator[Row]:
    truth = np.concatenate([page.linked for page in pages])
    return _rates("pair classifier", truth, np.concatenate(answers), (0.017, None, None))  # 3.6.2, note 8


def _clustering_measures(pages: Sequence[Clusters]) -> Iterator[Row]:
    """Table 3.4."""
    for stage, scores, thesis in (
        ("clustering", [page.best_before for page in pages], (0.975, 0.849, 0.893)),
        ("post-processing", [page.best for page in pages], (0.963, 0.890, 0.914)),
    ):
        yield from _rows(stage, ("precision", "recall", "F"), np.mean(scores, axis=0).tolist(), thesis)


def _classifier_measures(pages: Sequence[Clusters], margins: Sequence[Array]) -> Iterator[Row]:
    """Table 4.3."""
    kept, is_record = _labels(pages)
    return _rates("cluster classifier", is_record, np.concatenate(margins)[kept] > 0, (0.048, 0.407, 0.962))


def _ranking_measures(pages: Sequence[Clusters], margins: Sequence[Array]) -> Iterator[Row]:
    """Table 5.2 and figure 5-1, for both of the thesis's rankings."""
    column = cluster_features().index("statistics.content_coverage")
    for stage, keys, thesis in (
        ("logistic ranking", margins, (20 / 41, 31 / 41, 39 / 41)),
        ("coverage ranking", [page.rows[:, column] for page in pages], (19 / 41, 31 / 41, 40 / 41)),
    ):
        tops = [
            page.f_scores[ranked(own, key)[:TOP]].tolist() or [0.0]
            for page, own, key in zip(pages, margins, keys, strict=True)
        ]
        grades = ((top[0] == 1, top[0] >= GOOD, max(top) >= MOSTLY_CORRECT) for top in tops)
        shares = map(fmean, zip(*grades, strict=True))
        yield from _rows(stage, ("perfect", "good", "top five"), shares, thesis)
