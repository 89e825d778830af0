"""Labelled pages as rows of features: pairs of trees (Shen 2005, 3.2.1) and clusters (4.5.1)."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segmenter.evaluation.cases import Case
from segmenter.evaluation.matching import locate, matcher
from segmenter.evaluation.scores import f_score
from segmenter.models.classifiers import Array, Boosted
from segmenter.page import Span
from segmenter.solvers.clusters import Features
from segmenter.solvers.muriel.distances import Trees, prefilter
from segmenter.solvers.muriel.pairs import compare
from segmenter.solvers.outline import Outline, spans_of
from segmenter.solvers.tree.anchors import is_flat
from segmenter.solvers.tree.features import measure
from segmenter.solvers.tree.ranking import Effort, detect
from segmenter.training.augment.cuts import cut_down
from segmenter.training.augment.variants import laid_out_otherwise
from segmenter.training.pages import LABELLED, WEIGHTS, TrainingPage, detail_pages, labelled_pages

# Departure: the thesis takes all pairs of records and 800 others from a page. These are fewer, in its ratio of 3 to 7.
_LINKED, _UNLINKED = 90, 210
_SINGLE_TREES = 0.8  # the share of a list's records that must be single trees for the page to be one of the thesis's


@dataclass(frozen=True)
class PairExamples:
    """Of one page."""

    site: str
    rows: Array
    linked: Array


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


def single_tree_pages(case: Case) -> Iterator[tuple[TrainingPage, Outline, Trees]]:
    """The pages within the thesis's scope (1.2.4, 1.3), each with the highest tree that shows just each record."""
    for source in labelled_pages(case):
        outline = Outline(source.page)
        texts = outline.texts
        highest = {(texts[node.start], texts[node.stop]): node for node in reversed(prefilter(outline))}
        places = ((texts[span.start], texts[span.stop]) for span in locate(source.page, source.records) if span)
        trees = [highest[place] for place in places if place in highest]
        if len(trees) >= max(2, _SINGLE_TREES * len(source.records)):
            yield source, outline, trees


def pair_examples(case: Case, features: Sequence[str], *, same_tag: bool = False) -> Iterator[PairExamples]:
    """Pairs of records, and of a record and another tree. Two other trees may be a list that has no labels."""
    rng = random.Random(case.name)
    for _, outline, records in single_tree_pages(case):
        labelled = set(records)
        others = [node for node in prefilter(outline) if node not in labelled]
        if same_tag:
            others = [node for node in others if node.tag == records[0].tag]
        count = min(_LINKED, len(records) * (len(records) - 1) // 2)
        pairs = [(one, other) for one, other in (rng.sample(records, 2) for _ in range(count))]
        pairs += [(rng.choice(records), rng.choice(others)) for _ in range(_UNLINKED if others else 0)]
        yield PairExamples(case.site, compare(outline, pairs, features), np.arange(len(pairs)) < count)


def cluster_examples(case: Case, pairs: Boosted, linkage: str, groups: Sequence[str]) -> Iterator[ClusterExample]:
    """The clusters that detection itself finds, as in the thesis's second way of making examples."""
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


def cluster_scores(source: TrainingPage, clusters: Sequence[Sequence[Span]]) -> Array:
    """Rows of precision, recall and F (equations 3.19 to 3.21), one for each cluster."""
    near = matcher(source.records)
    scores = np.zeros((len(clusters), 3))
    for row, spans in zip(scores, clusters, strict=True):
        matched: set[int] = set()
        for span in spans:
            matched.update([number for _, number in near(source.page.text(*span)) if number not in matched][:1])
        right, wanted = len(matched), len(source.records)
        row[:] = right / len(spans), right / max(wanted, 1), f_score(right, len(spans), wanted)
    return scores
