"""Fitting the link model: which group of links has the labelled detail links."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

import numpy as np

from segmenter.evaluation.cases import Case
from segmenter.evaluation.scores import f_score
from segmenter.templates.links.groups import harmless_links
from segmenter.templates.links.ranking import FEATURES, LinkModel, as_rows, measure_groups
from segmenter.templates.links.records import Places
from segmenter.training.augment.cuts import shortened
from segmenter.training.augment.layouts import rewritten
from segmenter.training.folds import Folds, Progress, counted
from segmenter.training.pages import TrainingPage, labelled_pages, true_spans
from segmenter.training.ranker import Contest, fit_ranker

_USEFUL = 0.6  # the F below which even the best group teaches nothing
_VARIANT_WEIGHT = 0.25


def train(cases: Sequence[Case], folds: Folds, progress: Progress | None) -> list[LinkModel]:
    sets = folds.gather(counted("links", cases, progress), _contests)
    if not all(any(contest.has_answer for contest in own) for own in sets):
        return []
    return [LinkModel(fit_ranker(own, FEATURES, units=8, dropout=0.1)) for own in sets]


def _contests(case: Case) -> Iterator[Contest]:
    weight = len(case.lists) ** -0.5
    rng = random.Random(case.name)
    for source in labelled_pages(case):
        spans = true_spans(source)
        variants = []
        if len(spans) == len(source.records) > 3:
            variants = [shortened(source, spans, rng.choice((2, 3))), rewritten(source, spans, rng, framed=False)]
        for page in (source, *variants):
            yield from _of_page(page, weight if page is source else weight * _VARIANT_WEIGHT)
            yield from _of_records(page, weight if page is source else weight * _VARIANT_WEIGHT)


def _of_records(source: TrainingPage, weight: float) -> Iterator[Contest]:
    spans = true_spans(source)
    if len(spans) == len(source.records) and len((places := Places(source.page, spans)).groups) > 1:
        scores = link_scores(source, ([link.url for link in links] for links in places.groups.values()))
        if scores.max() >= _USEFUL:
            yield Contest(as_rows(places.features(), FEATURES), scores, True, weight)


def _of_page(source: TrainingPage, weight: float) -> Iterator[Contest]:
    """A list with no labelled links may have some all the same, so only a page with no list teaches "none"."""
    groups = measure_groups(source.page, harmless_links(source.page))
    scores = link_scores(source, ([link.target for link in group] for group in groups))
    if groups and (not source.records or scores.max() >= _USEFUL):
        yield Contest(as_rows(list(groups.values()), FEATURES), scores, bool(source.records), weight)


def link_scores(source: TrainingPage, groups: Iterable[Sequence[str]]) -> np.ndarray:
    """The F of each group of addresses against the labelled ones."""
    wanted = Counter(unquote(record.detail_url.partition("#")[0]) for record in source.records if record.detail_url)
    return np.array(
        [f_score((Counter(map(unquote, urls)) & wanted).total(), len(urls), wanted.total()) for urls in groups]
    )
