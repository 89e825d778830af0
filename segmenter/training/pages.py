"""The pages that training sees: the labelled ones, their detail pages, what each weighs, and where its records are."""

from __future__ import annotations

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segmenter.cues.markup.breaks import has_content, strongest_break
from segmenter.errors import SegmenterError
from segmenter.evaluation.cases import Case, LabelledRecord
from segmenter.evaluation.matching import locate, matcher
from segmenter.evaluation.scores import f_score
from segmenter.models.classifiers import Array
from segmenter.page import Page, Span
from segmenter.settings import Settings
from segmenter.web.site import Site

LABELLED = "labelled"
# What a page of each kind weighs. Variants are many and their labels less sure: what is left may hold another list.
WEIGHTS = {
    LABELLED: 1.0,
    "emptied": 0.2,
    "one hit": 0.3,
    "one record": 0.1,
    "not found": 0.1,
    "service page": 0.15,
    "two records": 0.15,
    "few records": 0.4,
    "titles only": 0.15,
    "related": 0.1,
    "frame only": 0.1,
    "detail": 0.3,
    "rewritten": 0.15,
    "table": 0.1,
    "striped": 0.1,
    "long record": 0.05,
    "featured": 0.1,
}
_DETAIL_PAGES = 4


@dataclass(frozen=True)
class TrainingPage:
    kind: str
    page: Page
    records: Sequence[LabelledRecord]


def labelled_pages(case: Case) -> Iterator[TrainingPage]:
    for labelled in case.lists:
        with Site(labelled.url, Settings(), saved=case.saved) as site:
            yield TrainingPage(LABELLED, site.page(labelled.url), labelled.records)


def detail_pages(case: Case) -> Iterator[TrainingPage]:
    """A record's own page has no main list, whatever related items it shows."""
    labelled = max(case.lists, key=lambda labelled: len(labelled.records))
    urls = list(dict.fromkeys(record.detail_url for record in labelled.records if record.detail_url))
    with Site(labelled.url, Settings(), saved=case.saved) as site:
        for _, page in site.fetch_many(random.Random(case.name).sample(urls, min(_DETAIL_PAGES, len(urls)))):
            if not isinstance(page, SegmenterError):
                yield TrainingPage("detail", page, ())


def true_spans(source: TrainingPage) -> list[Span]:
    """Where the page shows its labelled records, each with the images and icons on its side of the nearest breaks."""
    found = [span for span in locate(source.page, source.records) if span]
    page = source.page
    texts = [-1, *(leaf.index for leaf in page.leaves if has_content(leaf)), len(page.leaves)]
    before = [strongest_break(page, texts[bisect_left(texts, start) - 1], start).leaf for start, _ in found]
    after = [strongest_break(page, stop - 1, texts[bisect_left(texts, stop)]).leaf for _, stop in found]
    return list(map(Span, before, after))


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
