"""Fitting what the markup says of where records start and end."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from segmenter.evaluation.cases import Case
from segmenter.models.classifiers import Array, matrix
from segmenter.page import Page, Span
from segmenter.templates.evidence.extracts import text_runs
from segmenter.templates.evidence.markup import BoundaryFeatures, BoundaryModel, feature_names
from segmenter.templates.links.groups import group_links, harmless_links
from segmenter.training.augment.cuts import shortened
from segmenter.training.augment.layouts import rewritten
from segmenter.training.fit import fit_network
from segmenter.training.folds import Folds, Progress, counted
from segmenter.training.links import link_scores
from segmenter.training.pages import LABELLED, TrainingPage, labelled_pages, true_spans

_REWRITTEN = 16  # variants of each case
_GROUPS, _USEFUL = 2, 0.75  # groups of links from each page, and the least F: the link model will err like the second
_MISTAKEN, _MANY = 0.3, 5  # of the pages with so many links, and one link in so many
_AROUND = 60  # leaves before the first record and after the last
_PLAIN, _RARE = 40, 25  # extracts drawn from a page: of all, and of those at an edge or in a record with no link
_FLAT, _FLAT_WEIGHT = 150, 6  # ... and from a real page whose records are no elements, and how often: those are few


class Examples(NamedTuple):
    rows: Array
    cut: Array
    inside: Array


def train(cases: Sequence[Case], folds: Folds, progress: Progress | None) -> list[BoundaryModel]:
    sets = folds.gather(counted("boundaries", cases, progress), examples_of)
    return [fit(own) for own in counted("fitting", sets, progress)] if all(sets) else []


def fit(examples: Sequence[Examples]) -> BoundaryModel:
    rows, cut, inside = (np.concatenate(part) for part in zip(*examples, strict=True))
    near = cut | inside  # between two extracts outside all records there is nothing to cut
    names = feature_names()
    return BoundaryModel(fit_network(rows[near], cut[near], names), fit_network(rows, inside, names))


def examples_of(case: Case) -> Iterator[Examples]:
    rng = random.Random(case.name)
    for number, source in enumerate(labelled_pages(case)):
        spans = true_spans(source)
        if len(spans) < 2 or len(spans) < len(source.records):
            continue
        pages = [source]
        if not number and len(spans) > 2:
            pages.append(shortened(source, spans, rng.randint(2, min(5, len(spans) - 1))))
            pages += [rewritten(source, spans, rng, framed=not turn) for turn in range(_REWRITTEN)]
        for page in pages:
            yield from _of_page(page, rng)


def _of_page(source: TrainingPage, rng: random.Random) -> Iterator[Examples]:
    page, spans = source.page, true_spans(source)
    groups = group_links(harmless_links(page))
    if not groups or len(spans) < len(source.records):
        return
    scores = link_scores(source, ([link.target for link in group] for group in groups))
    for best in np.argsort(-scores, kind="stable")[: _GROUPS if source.kind == LABELLED else 1]:
        if scores[best] < _USEFUL:
            return
        links = _mistaken([link.node.start for link in groups[best]], page, rng)
        start, stop = min(spans[0].start, links[0]), max(spans[-1].stop, links[-1] + 1)
        runs = text_runs(page, Span(max(0, start - _AROUND), min(len(page.leaves), stop + _AROUND)), links)
        owners = np.full(len(page.leaves), -1)
        for number, span in enumerate(spans):
            owners[span.start : span.stop] = number
        records = owners[[span.start for span in runs.spans]]
        anchors = runs.holding(links)
        cut, inside = np.diff(records, prepend=-1) != 0, records >= 0
        edges = np.flatnonzero(np.diff(inside, prepend=False))
        rare = {*edges, *(edges - 1), *np.flatnonzero(inside & ~np.isin(records, records[anchors]))}
        rare.update(int(anchor) for anchor in anchors if records[anchor] < 0)
        rare.update(np.flatnonzero(cut)[:: 1 + len(spans) // 5])
        drawn = sorted({*_some(range(len(records)), _PLAIN, rng), *_some(sorted(rare - {-1}), _RARE, rng)})
        if source.kind == LABELLED and not _are_elements(page, spans):
            drawn = _some(range(len(records)), _FLAT, rng) * _FLAT_WEIGHT
        rows = matrix(BoundaryFeatures(page, runs, anchors).features(), feature_names())
        yield Examples(rows[drawn].astype(np.float32), cut[drawn], inside[drawn])


def _are_elements(page: Page, spans: Sequence[Span]) -> bool:
    holders = (page.leaves[start].node.common_ancestor(page.leaves[stop - 1].node) for start, stop in spans)
    elements = sum(page.text_of(node) == page.text(*span) for node, span in zip(holders, spans, strict=True))
    return 2 * elements > len(spans)


def _mistaken(links: list[int], page: Page, rng: random.Random) -> list[int]:
    """Now and then a group lacks a few of the records' links, or has some other links of those records too."""
    if len(links) < _MANY or rng.random() > _MISTAKEN:
        return links
    others = [leaf.index for leaf in page.leaves[links[0] : links[-1]] if leaf.link and leaf.link.start == leaf.index]
    return sorted(set(links) ^ set(_some(others, len(links) // _MANY, rng)))


def _some(items: Sequence[int], count: int, rng: random.Random) -> list[int]:
    return rng.sample(items, min(count, len(items)))
