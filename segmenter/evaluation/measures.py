"""The measures that `evaluate` reports. Each is a part of a whole, so that it can be summed over any sample of sites.

To add one, give it a line in `MEASURES` and a tally in `page_tallies`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.cells import score_cells
from segmenter.evaluation.matching import locate, match_records
from segmenter.evaluation.scores import (
    GOOD,
    MOSTLY_CORRECT,
    TOP,
    Counts,
    f_score,
    judge_extracts,
    score_page,
    score_texts,
)
from segmenter.page import Page
from segmenter.pipeline.results import RecordList, Result


class Tally(NamedTuple):
    """A whole of 0 means that the measure does not apply."""

    part: float
    whole: float = 1.0


class Measure(NamedTuple):
    title: str
    pooled: bool = False  # over all records, as Lerman et al. do; otherwise a mean of pages, and then of cases


MEASURES = {
    "precision": Measure("Precision", pooled=True),
    "recall": Measure("Recall", pooled=True),
    "f": Measure("F"),
    "perfect": Measure("Perfect"),
    "good": Measure("Good"),
    "top_five": Measure("Top five"),
    "extracts": Measure("Extracts"),
    "links": Measure("Links"),
    "fields": Measure("Cells"),
    "detail_fields": Measure("Detail cells"),
    "names": Measure("Names"),
}


def page_tallies(result: Result | None, labelled: Sequence[LabelledRecord]) -> tuple[Counts, dict[str, Tally]]:
    """The paper's counts and every measure, for one page. With no result the method failed, and scores zero."""
    counts, f, best, extracts = Counts(unsegmented=len(labelled)), 0.0, 0.0, 0.0
    if result is not None and result.chosen is not None:
        page, spans = result.chosen.page, result.chosen.segmentation.spans
        counts, f = score_page(page, spans, labelled)
        best = f if f >= MOSTLY_CORRECT else max([f, *(_f(other, labelled) for other in result.lists[:TOP])])
        extracts = judge_extracts(page, spans, labelled).accuracy
    records, chosen = ([], None) if result is None else (result.records, result.chosen)
    table = score_cells(records, labelled, None if chosen is None else chosen.page)
    return counts, _record_tallies(counts, f, best, extracts) | {name: Tally(*share) for name, share in table.items()}


def text_tallies(
    page: Page, texts: Sequence[str], labelled: Sequence[LabelledRecord]
) -> tuple[Counts, dict[str, Tally]]:
    """The same for a method that gives only its records' texts. The measures of a table do not apply to it."""
    spans = locate(page, [LabelledRecord(text) for text in texts])
    counts, f = score_texts(page, texts, spans, labelled)
    judged = judge_extracts(page, [span for span in spans if span], labelled)
    extracts = replace(judged, missing=judged.missing + spans.count(None)).accuracy
    return counts, dict.fromkeys(MEASURES, Tally(0, 0)) | _record_tallies(counts, f, f, extracts)


def _record_tallies(counts: Counts, f: float, best: float, extracts: float) -> dict[str, Tally]:
    return {
        "precision": Tally(counts.correct, counts.correct + counts.incorrect + counts.non_records),
        "recall": Tally(counts.correct, counts.correct + counts.unsegmented),
        "f": Tally(f),
        "perfect": Tally(f == 1),
        "good": Tally(f >= GOOD),
        "top_five": Tally(best >= MOSTLY_CORRECT),
        "extracts": Tally(extracts),
    }


def _f(found: RecordList, labelled: Sequence[LabelledRecord]) -> float:
    texts = [found.page.text(*span) for span in found.segmentation.spans]
    return f_score(len(match_records(labelled, texts)), len(texts), len(labelled))


def case_tally(name: str, pages: Sequence[Tally]) -> Tally:
    if MEASURES[name].pooled:
        return Tally(sum(page.part for page in pages), sum(page.whole for page in pages))
    shares = [page.part / page.whole for page in pages if page.whole]
    return Tally(sum(shares) / len(shares)) if shares else Tally(0, 0)
