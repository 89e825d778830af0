"""Labelled pages as rows of features: pairs of trees (Shen 2005, 3.2.1) and clusters (4.5.1)."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract_iter

from segmenter.evaluation.cases import Case
from segmenter.evaluation.matching import TOLERANCE, locate, squeeze
from segmenter.evaluation.scores import f_score
from segmenter.models.classifiers import Boosted
from segmenter.page import Node, Span
from segmenter.solvers.tree.anchors import is_flat
from segmenter.solvers.tree.batch import Array, ClusterBatch, Features
from segmenter.solvers.tree.features import measure
from segmenter.solvers.tree.outline import Outline, spans_of
from segmenter.solvers.tree.pairs import compare
from segmenter.solvers.tree.patterns import blocks, compared_pairs
from segmenter.solvers.tree.ranking import detect
from segmenter.training import pages as training_pages
from segmenter.training.pages import TrainingPage
from segmenter.training.variants import laid_out_otherwise

_PAIRS = 40  # of each answer, from one page
_DRAWN = 20  # of those, pairs that clustering itself would not compare


@dataclass(frozen=True)
class PairExamples:
    site: str
    rows: Array
    linked: bool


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


def pair_examples(case: Case, features: Sequence[str]) -> Iterator[PairExamples]:
    """Pairs of records, and of a record and another tree. Two other trees may be a list that has no labels."""
    chance = random.Random(case.name)
    for source in training_pages.labelled_pages(case):
        outline = Outline(source.page)
        texts = outline.texts
        places = {(texts[span.start], texts[span.stop]) for span in locate(source.page, source.records) if span}
        records = [node for node in outline.trees if (texts[node.start], texts[node.stop]) in places]
        if len(records) < 2:
            continue
        is_record = set(records).__contains__
        others: defaultdict[str, list[Node]] = defaultdict(list)
        for node in outline.trees:
            if not is_record(node):
                others[node.tag].append(node)
        compared = [pair for block in blocks(outline) for pair in compared_pairs(block)]
        drawn = [(chance.choice(records), chance.choice(records)) for _ in range(_DRAWN)]
        linked = [(one, other) for one, other in compared if is_record(one) and is_record(other)]
        linked += [(one, other) for one, other in drawn if one is not other and one.depth == other.depth]
        unlinked = [(one, other) for one, other in compared if is_record(one) != is_record(other)]
        unlinked += [(one, chance.choice(others[one.tag])) for one, _ in drawn if others[one.tag]]
        for pairs in filter(None, (linked, unlinked)):
            sample = chance.sample(pairs, min(len(pairs), _PAIRS))
            yield PairExamples(case.site, compare(outline, sample, features), pairs is linked)


def cluster_examples(case: Case, pairs: Boosted, linkage: str, groups: Sequence[str]) -> Iterator[ClusterExample]:
    """The clusters that detection itself finds, as in the thesis's second way of making examples."""
    pending = [*training_pages.labelled_pages(case), *training_pages.detail_pages(case)]
    longest = max(range(len(case.lists)), key=lambda number: len(case.lists[number].records))
    for number, source in enumerate(pending):
        outline = Outline(source.page)
        weight = training_pages.WEIGHTS[source.kind]
        if source.kind == training_pages.LABELLED:
            weight /= len(case.lists) ** 0.5  # a site's second page adds less than another site
        for quick in (False, True):
            if (batch := detect(outline, pairs, None if quick else linkage)) is None:
                continue
            spans = [spans_of(cluster) for cluster in batch.clusters]
            scores, features = _f_scores(source, batch), measure(batch, groups)
            flat = [is_flat(outline, own) for own in spans]
            yield ClusterExample(case, source.kind, weight, bool(source.records), spans, features, scores, quick, flat)
            if number == longest and not quick and scores.max() == 1 and len(found := spans[scores.argmax()]) > 1:
                made = [*training_pages.variants(source, batch, found), *laid_out_otherwise(source, found)]
                pending += [one for one in made if all(locate(one.page, one.records))]


def _f_scores(source: TrainingPage, batch: ClusterBatch) -> Array:
    """Each cluster's F. Clusters share most of their members, so each member is matched once."""
    readings = [(squeeze(text), number) for number, record in enumerate(source.records) for text in record.texts]
    texts = [text for text, _ in readings]

    @cache
    def labelled(span: Span) -> tuple[int, ...]:
        text = squeeze(source.page.text(*span))
        near = extract_iter(text, texts, scorer=Levenshtein.normalized_distance, score_cutoff=TOLERANCE)
        return tuple(readings[index][1] for _, _, index in sorted(near, key=lambda match: match[1]))

    scores = []
    for cluster in batch.clusters:
        matched: set[int] = set()
        for span in spans_of(cluster):
            matched.update([number for number in labelled(span) if number not in matched][:1])
        scores.append(f_score(len(matched), len(cluster), len(source.records)))
    return np.array(scores)
