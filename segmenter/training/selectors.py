"""Fitting the part `examples`: which of the candidates that give a labelled cell gives its whole column."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from segmenter.cues.markup.widgets import unfolded
from segmenter.errors import SegmenterError
from segmenter.evaluation.cases import Case, LabelledList
from segmenter.evaluation.cells import readings
from segmenter.evaluation.matching import letters
from segmenter.page import Page
from segmenter.settings import Settings
from segmenter.templates.fields.detail_table import DetailPage, DetailTable, title_of
from segmenter.templates.fields.model import load_model
from segmenter.templates.fields.read.detail_pages import boilerplate_of
from segmenter.templates.fields.table import ListTable
from segmenter.templates.selectors.examples import Example
from segmenter.templates.selectors.fields import MatchedRecords
from segmenter.templates.selectors.ranking import FEATURES, ExampleModel, features
from segmenter.templates.selectors.sample import Sample
from segmenter.templates.selectors.search import SAMPLE_PAGES, Part, Search
from segmenter.training.folds import Folds, Progress, counted
from segmenter.training.pages import LABELLED, TrainingPage, true_spans
from segmenter.training.ranker import Contest, fit_ranker
from segmenter.web.site import Site

_DRAWS = 6  # records that a column's example is taken from
_FEW = (3, 6)  # records; one draw sees only so many, as on a short page
_LONG, _START = 80, 60  # characters of a text that is cut, and of what is typed of it
_USEFUL = 0.6  # the share of right cells below which even the best candidate teaches nothing

Labels = Sequence[Mapping[str, str]]


class LabelledSample(NamedTuple):
    sample: Sample
    labels: Labels  # for each record


def train(cases: Sequence[Case], folds: Folds, progress: Progress | None) -> list[ExampleModel]:
    sets = folds.gather(counted("examples", cases, progress), _of_case)
    return list(map(fit, sets)) if all(sets) else []


def fit(found: Sequence[Contest]) -> ExampleModel:
    return ExampleModel(fit_ranker(found, FEATURES, units=16, dropout=0.1))


def _of_case(case: Case) -> Iterator[Contest]:
    rng = random.Random(case.name)
    for labelled in case.lists[:1]:
        for sample in labelled_samples(case, labelled):
            yield from choices(sample, rng)


def labelled_samples(case: Case, labelled: LabelledList) -> Iterator[LabelledSample]:
    """The labelled records of a list, and then their detail pages, each with the cells that are guessed for it."""
    with Site(labelled.url, Settings(), saved=case.saved) as site:
        page = site.page(labelled.url)
        spans = true_spans(TrainingPage(LABELLED, page, labelled.records))
        if not spans or len(spans) != len(labelled.records):
            return
        urls = [record.detail_url for record in labelled.records]
        rows = [row.cells for row in ListTable(load_model(), set()).add(page, spans, urls, {}, {})]
        yield LabelledSample(Sample([MatchedRecords.of(page, spans)], rows), [one.fields for one in labelled.records])
        details: list[tuple[DetailPage, Mapping[str, str]]] = []
        for record, row in zip(labelled.records, rows, strict=True):
            is_wanted = record.detail_fields and len(details) < SAMPLE_PAGES
            if is_wanted and record.detail_url and (detail := _fetched(site, record.detail_url)):
                details.append((DetailPage(unfolded(detail), row), record.detail_fields))
    if details:
        pages = [detail for detail, _ in details]
        boilerplate = boilerplate_of(page, spans, map(title_of, rows))
        guessed = [row.cells for row in DetailTable(load_model(), set()).add(pages, boilerplate)]
        sources = [MatchedRecords.whole(detail.page) for detail in pages]
        yield LabelledSample(Sample(sources, guessed), [labels for _, labels in details])


def _fetched(site: Site, url: str) -> Page | None:
    try:
        return site.page(url)
    except SegmenterError:
        return None


def choices(labelled: LabelledSample, rng: random.Random) -> Iterator[Contest]:
    """The candidates for each column, from several draws of its example.

    The guesses are better on the cases that their model was fitted to than on others, so half of the draws have none.
    """
    for draw in range(_DRAWS):
        sample, labels = labelled if draw < _DRAWS - 2 else _first(labelled, rng.randint(*_FEW))
        sample = Sample(sample.sources) if draw % 2 else sample
        examples = drawn_examples(labels, rng.randrange(len(labels)), rng)
        sample, numbers, likely = Part.of(sample, examples)
        labels, likely = [labels[at] for at in numbers], likely if draw else [1.0] * len(sample)
        for name, own in examples.items():
            candidates = Search(sample, name, own, likely).finalists()
            right = np.array([share_right(one.values, [row.get(name) for row in labels], labels) for one in candidates])
            if len(candidates) > 1 and _USEFUL <= right.max() > right.min():
                yield Contest(features(sample, name, own, candidates, likely), right, True, len(examples) ** -0.5)


def _first(labelled: LabelledSample, count: int) -> LabelledSample:
    sources = [MatchedRecords(own.page, own.matches[:count], run=own.run) for own in labelled.sample.sources[:count]]
    return LabelledSample(Sample(sources), labelled.labels[:count])


def drawn_examples(labels: Labels, record: int, rng: random.Random) -> dict[str, list[Example]]:
    """A record's values as a person would type them, and another record's for the columns that it lacks."""
    examples: dict[str, list[Example]] = {}
    for row in (labels[record], *rng.sample(labels, len(labels))):
        for name, value in row.items():
            if letters(value) and name not in examples:
                start = value[:_START].rpartition(" ")[0] or value[:_START]
                examples[name] = [Example(value if len(value) <= _LONG else f"{start}...")]
    return examples


def share_right(values: Sequence[str], column: Sequence[str | None], labels: Labels) -> float:
    """The share of the labelled cells that are found, less the values that stand where the label has none."""
    judged = [(letters(value), readings(label or "")) for value, label, row in zip(values, column, labels) if row]  # noqa: B905
    right = sum(value in wanted if wanted else -bool(value) for value, wanted in judged)
    return max(right, 0) / max(sum(bool(wanted) for _, wanted in judged), 1)
