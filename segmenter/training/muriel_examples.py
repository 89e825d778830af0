"""Labelled pages as the thesis's examples: pairs of trees (3.2.1) and clusters (4.5.1)."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segmenter.evaluation.cases import Case, LabelledRecord
from segmenter.evaluation.matching import locate, match_records
from segmenter.evaluation.scores import f_score
from segmenter.models.classifiers import Array
from segmenter.page import Page
from segmenter.solvers.muriel.distances import Distances, prefilter
from segmenter.solvers.muriel.model import PAIR_FEATURES, ADTree, cluster_features
from segmenter.solvers.muriel.patterns import cluster, postprocess
from segmenter.solvers.muriel.records import feature_rows
from segmenter.solvers.tree.outline import Outline
from segmenter.solvers.tree.pairs import compare
from segmenter.solvers.tree.postprocessing import Trees
from segmenter.training.pages import labelled_pages

# Departure: the thesis takes all pairs of records and 800 others from a page. These are fewer, in its ratio of 3 to 7.
_LINKED, _UNLINKED = 90, 210
_SINGLE_TREES = 0.8  # the share of a list's records that must be single trees for the page to be one of the thesis's


@dataclass(frozen=True)
class Pairs:
    """Of one page."""

    site: str
    rows: Array
    linked: Array


@dataclass(frozen=True)
class Clusters:
    """The patterns of one page."""

    site: str
    rows: Array
    f_scores: Array
    best: tuple[float, float, float]  # the precision, recall and F of the best pattern (3.6.1) ...
    best_before: tuple[float, float, float]  # ... and of the best cluster before post-processing
    estimated: bool  # some alignments were


def single_tree_pages(case: Case) -> Iterator[tuple[Outline, Sequence[LabelledRecord], Trees]]:
    """The pages within the thesis's scope (1.2.4, 1.3), each with its labels and its records' trees."""
    for source in labelled_pages(case):
        outline = Outline(source.page)
        trees = _record_trees(outline, source.records)
        if len(trees) >= max(2, _SINGLE_TREES * len(source.records)):
            yield outline, source.records, trees


def _record_trees(outline: Outline, records: Sequence[LabelledRecord]) -> Trees:
    """For each record that is one tree, the highest tree that shows its text and no other."""
    texts = outline.texts
    highest = {(texts[node.start], texts[node.stop]): node for node in reversed(prefilter(outline))}
    places = ((texts[span.start], texts[span.stop]) for span in locate(outline.page, records) if span)
    return [highest[place] for place in places if place in highest]


def pair_examples(case: Case) -> Iterator[Pairs]:
    """Pairs of records, and of a record and another tree. Two other trees may be a list that has no labels."""
    chance = random.Random(case.name)
    for outline, _, records in single_tree_pages(case):
        labelled = set(records)
        others = [node for node in prefilter(outline) if node not in labelled]
        count = min(_LINKED, len(records) * (len(records) - 1) // 2)
        pairs = [(one, other) for one, other in (chance.sample(records, 2) for _ in range(count))]
        pairs += [(chance.choice(records), chance.choice(others)) for _ in range(_UNLINKED if others else 0)]
        yield Pairs(case.site, compare(outline, pairs, PAIR_FEATURES), np.arange(len(pairs)) < count)


def cluster_examples(case: Case, pairs: ADTree, linkage: str) -> Iterator[Clusters]:
    """The clusters that pattern detection itself finds: the thesis's second way of making examples."""
    for outline, records, _ in single_tree_pages(case):
        distances = Distances(outline, pairs)
        clusters = cluster(distances, linkage)
        patterns = postprocess(outline, distances, clusters)
        scores, before = (_scores(outline.page, records, own) for own in (patterns, clusters))
        rows = feature_rows(outline, patterns, cluster_features())
        best, best_before = (max(own, key=lambda score: score[2], default=(0.0, 0.0, 0.0)) for own in (scores, before))
        f_scores = np.array([f for _, _, f in scores])
        yield Clusters(case.site, rows, f_scores, best, best_before, distances.estimated > 0)


def _scores(
    page: Page, records: Sequence[LabelledRecord], clusters: Sequence[Trees]
) -> list[tuple[float, float, float]]:
    """Equations 3.19 to 3.21, with the text match of 5.2."""
    scores = []
    for trees in clusters:
        right = len(match_records(records, [page.text(node.start, node.stop) for node in trees]))
        scores.append((right / len(trees), right / len(records), f_score(right, len(trees), len(records))))
    return scores
