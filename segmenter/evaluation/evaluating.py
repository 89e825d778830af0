"""Running a method over labelled cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from segmenter.errors import SegmenterError, UsageError
from segmenter.evaluation.cases import Case
from segmenter.evaluation.scores import GRADES, Counts, grade, score_page
from segmenter.pipeline.query import SOLVERS
from segmenter.pipeline.run import extract
from segmenter.settings import Settings


@dataclass(frozen=True)
class CaseScore:
    case: str
    method: str
    counts: Counts
    f_scores: tuple[float, ...]  # one for each list page
    errors: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        f = fmean(self.f_scores)
        head = {"case": self.case, "method": self.method}
        return {**head, **_paper_figures(self.counts), "f": f, "grade": grade(f), "errors": list(self.errors)}


def score_case(case: Case, method: str, literal: bool, settings: Settings) -> CaseScore:
    """A page on which the method fails scores zero."""
    counts, f_scores, errors = Counts(), [], []
    for labelled in case.lists:
        try:
            literally = literal and method in SOLVERS
            found = extract(labelled.url, method, saved=case.saved, literal=literally, settings=settings).chosen
        except UsageError:
            raise
        except SegmenterError as error:
            errors.append(str(error))
            found = None
        page_counts, f = Counts(unsegmented=len(labelled.records)), 0.0
        if found is not None:
            page_counts, f = score_page(found.page, found.segmentation.spans, labelled.records)
        counts += page_counts
        f_scores.append(f)
    return CaseScore(case.name, method, counts, tuple(f_scores), tuple(errors))


def overall(scores: Sequence[CaseScore]) -> dict[str, Any]:
    """One method's figures: the paper's over all records, F as a mean of cases, and grades as counts of pages."""
    grades = [grade(f) for score in scores for f in score.f_scores]
    return {
        "method": scores[0].method,
        **_paper_figures(sum((score.counts for score in scores), Counts())),
        "f": fmean(fmean(score.f_scores) for score in scores),
        "grades": {name: grades.count(name) for name in GRADES},
        "errors": sum(len(score.errors) for score in scores),
    }


def _paper_figures(counts: Counts) -> dict[str, float]:
    return {**asdict(counts), "precision": counts.precision, "recall": counts.recall}
