"""Fitting the decision of which clusters are lists of data."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from segmenter.evaluation.cases import Case
from segmenter.evaluation.matching import matcher
from segmenter.models.classifiers import Array
from segmenter.page import Page, Span
from segmenter.solvers.clusters import ClusterBatch
from segmenter.solvers.outline import Member, Outline
from segmenter.solvers.tables.decision import MENUS, TableModel, every_candidate, rows_of
from segmenter.solvers.tree.ranking import OF_COUNT, feature_names, group_of
from segmenter.training.augment.boards import board
from segmenter.training.fit import fit_network
from segmenter.training.folds import Folds, Progress, counted
from segmenter.training.pages import TrainingPage, labelled_pages

_GROUPS = ("extent", "text", "links", "regularity", "markup", "landmarks", "structure", "rivals", "page", "kinship")
_OF_ANOTHER_LIST = (*OF_COUNT, "page.stray")  # a page's count is that of its main list
_RIGHT, _WRONG = 0.85, 0.6  # shares of a cluster's members that are labelled records; between them it teaches nothing
_BOARDS = 700
_REPEATS = 3  # of the lists on a page that has them all labelled


class Examples(NamedTuple):
    rows: Array
    answers: Array


def features() -> list[str]:
    return [name for name in feature_names() if group_of(name) in _GROUPS and name not in _OF_ANOTHER_LIST]


def train(cases: Sequence[Case], folds: Folds, progress: Progress | None) -> list[TableModel]:
    """Nothing, unless each fold has a case on which every list is labelled."""
    if not all(any(case.has_every_list for case in own) for own in folds.training_sets(cases, lambda case: case.site)):
        return []
    sets = folds.gather(counted("tables", cases, progress), of_case)
    invented = list(of_boards())
    return [fit([*own, *invented]) for own in sets]


def fit(examples: Sequence[Examples]) -> TableModel:
    rows, answers = (np.concatenate(part) for part in zip(*examples, strict=True))
    return TableModel(fit_network(rows, answers, features(), units=32, count=4, decay=1.5))


def of_case(case: Case) -> Iterator[Examples]:
    for source in labelled_pages(case):
        if (batch := every_candidate(Outline(source.page))) is None:
            continue
        shares = _labelled_shares(source, batch)
        is_wrong = shares < _WRONG
        if source.records and not case.has_every_list:  # a list beside the labelled one may be data too
            in_menu = batch.share_of_text(batch.leaf_hints & MENUS > 0) == 1
            is_wrong &= in_menu | (batch.share_with(_leaves_in(batch, shares >= _RIGHT)) > _WRONG)
        repeats = _REPEATS if case.has_every_list else 1
        yield _examples(batch, repeats * (shares >= _RIGHT), is_wrong)


def of_boards() -> Iterator[Examples]:
    for seed in range(_BOARDS):
        page, records = board(random.Random(seed))
        if (batch := every_candidate(Outline(page))) is not None:
            spans = {(node.start, node.stop) for node in records}
            shares = batch.mean(np.array([(first.start, last.stop) in spans for first, last in batch.members]))
            yield _examples(batch, 2 * (shares == 1), shares < 1)


def _examples(batch: ClusterBatch, right: Array, wrong: Array) -> Examples:
    """`right` and `wrong` say how often each cluster counts as such."""
    counts = right.astype(int) + wrong
    return Examples(rows_of(batch, features()).repeat(counts, axis=0), (right > 0).repeat(counts))


def _labelled_shares(source: TrainingPage, batch: ClusterBatch) -> Array:
    """For each cluster, the share of its members that read as a labelled record, with or without their hidden text."""
    near = matcher(source.records)
    known: dict[Span, bool] = {}
    for member in batch.members:
        if (span := Span(member[0].start, member[1].stop)) not in known:
            known[span] = any(map(near, _readings(source.page, member)))
    return batch.mean(np.array([known[Span(first.start, last.stop)] for first, last in batch.members]))


def _readings(page: Page, member: Member) -> Iterator[str]:
    first, last = member
    yield page.text(first.start, last.stop)
    if first is last and page.nodes[first.index] is first:
        yield page.source_text(first)


def _leaves_in(batch: ClusterBatch, is_chosen: Array) -> Array:
    marks = np.zeros(len(batch.leaves))
    for start, stop in zip(*(ends[is_chosen[batch.owners]] for ends in (batch.starts, batch.stops)), strict=True):
        marks[start:stop] = 1
    return marks
