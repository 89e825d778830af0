"""Labelled pages as pairs of trees (Shen 2005, 3.2.1), for the pair classifiers of the tree method and of MURIEL."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segmenter.evaluation.cases import Case
from segmenter.evaluation.matching import locate
from segmenter.models.classifiers import Array
from segmenter.solvers.muriel.distances import Trees, prefilter
from segmenter.solvers.muriel.pairs import compare
from segmenter.solvers.outline import Outline
from segmenter.training.pages import TrainingPage, labelled_pages

# Departure: the thesis takes all pairs of records and 800 others from a page. These are fewer, in its ratio of 3 to 7.
_LINKED, _UNLINKED = 90, 210
_SINGLE_TREES = 0.8  # the share of a list's records that must be single trees for the page to be one of the thesis's


@dataclass(frozen=True)
class PairExamples:
    """Of one page."""

    site: str
    rows: Array
    linked: Array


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
