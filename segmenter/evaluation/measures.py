"""Running one method on one labelled case, and the measures that `evaluate` reports of it.

Each measure is a part of a whole, so that it can be summed over any sample of sites. To add one, give it a line in
`MEASURES` and a tally in `page_figures`.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from segmenter.errors import SegmenterError, UsageError
from segmenter.evaluation.cases import Case, LabelledList, LabelledRecord
from segmenter.evaluation.cells import Tally, score_cells
from segmenter.evaluation.labels import labelled_links, selector_of
from segmenter.evaluation.matching import locate
from segmenter.evaluation.scores import GOOD, MOSTLY_CORRECT, TOP, Counts, PageScore, grade
from segmenter.page import Page
from segmenter.pipeline.compare import OwnMethod, Variant, run_variants
from segmenter.pipeline.query import Query
from segmenter.pipeline.results import Result
from segmenter.pipeline.searches.first_pages import first_page_of
from segmenter.settings import Settings

MEASURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f": "F",
    "perfect": "Perfect",
    "good": "Good",
    "top_five": "Top five",
    "extracts": "Extracts",
    "links": "Links",
    "fields": "Cells",
    "detail_fields": "Detail cells",
    "names": "Names",
}
_POOLED = ("precision", "recall")  # over all records, as Lerman et al. do; the others are means of pages, then of cases


class PageFigures(NamedTuple):
    counts: Counts
    tallies: Mapping[str, Tally]  # without the measures that do not apply
    seconds: float = 0.0
    given_links: int = 0  # how many detail links the method was told


@dataclass(frozen=True)
class CaseScore:
    case: Case
    variant: Variant
    pages: Sequence[PageFigures]
    errors: Sequence[str]

    @property
    def counts(self) -> Counts:
        return sum((page.counts for page in self.pages), Counts())

    @property
    def seconds(self) -> float:
        """To segment all its list pages."""
        return sum(page.seconds for page in self.pages)

    @property
    def given_links(self) -> int:
        return sum(page.given_links for page in self.pages)

    def tally(self, measure: str) -> Tally:
        tallies = [page.tallies[measure] for page in self.pages if measure in page.tallies]
        if measure in _POOLED:
            return Tally(sum(part for part, _ in tallies), sum(whole for _, whole in tallies))
        shares = [part / whole for part, whole in tallies if whole]
        return Tally(sum(shares) / len(shares)) if shares else Tally(0, 0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "case": self.case.name,
            "site": self.case.site,
            **figures(self.variant, self.counts, {name: self.tally(name).share for name in MEASURES}),
            "grade": grade(self.tally("f").part),
            "seconds": self.seconds,
            "given_links": self.given_links,
            "errors": list(self.errors),
        }


def figures(variant: Variant, counts: Counts, shares: Mapping[str, float | None]) -> dict[str, Any]:
    paper = {"precision": counts.precision, "recall": counts.recall}  # these have a value where nothing was counted
    return {"method": variant.name, "variant": variant.label, **asdict(counts), **shares, **paper}


def score_case(case: Case, variant: Variant, settings: Settings, *, given_links: bool = False) -> CaseScore:
    """A page on which the method fails scores zero."""
    pages, errors = [], []
    for labelled in case.lists:
        query = Query(labelled.url, saved=case.saved, settings=settings)
        try:
            if variant.function is not None:
                pages.append(_run_own(query, labelled, variant.name, variant.function))
            else:
                pages.append(_run_built_in(query, labelled, variant, given_links))
        except UsageError:
            raise
        except SegmenterError as error:
            errors.append(str(error))
            pages.append(page_figures(Result(), labelled.records))
    return CaseScore(case, variant, pages, errors)


def _run_built_in(query: Query, labelled: LabelledList, variant: Variant, given_links: bool) -> PageFigures:
    count = 0
    if given_links and len(links := labelled_links(page := _list_page(query), labelled.records)) > 1:
        query, count = replace(query, links=selector_of(page, links)), len(links)
    query = replace(query, details=any(record.detail_fields for record in labelled.records))
    results, seconds = run_variants(query, [variant])
    found = page_figures(results[variant.name], labelled.records)
    return found._replace(seconds=seconds[variant.name], given_links=count)


def _run_own(query: Query, labelled: LabelledList, name: str, function: OwnMethod) -> PageFigures:
    """A user's method gives only its records' texts, so the measures of a table do not apply to it."""
    page = _list_page(query)
    started = time.perf_counter()
    try:
        found: Any = function(page)
        texts = list(found) if hasattr(found, "__iter__") and not isinstance(found, str) else None
    except Exception as error:
        error.add_note(f"the method {name!r} raised this on {labelled.url}")
        raise
    seconds = time.perf_counter() - started
    others = [type(item).__name__ for item in texts or () if not isinstance(item, str)]
    if texts is None or others:
        given = f"a list with {others[0]}" if others else type(found).__name__
        raise UsageError(f"the method {name!r} must return its records' texts, as a list of str: it gave {given}")
    score = PageScore(page, labelled.records, texts, locate(page, [LabelledRecord(text) for text in texts]))
    counts = score.counts
    return PageFigures(counts, _record_tallies(counts, score.f, score.f, score.extracts.accuracy), seconds)


def _list_page(query: Query) -> Page:
    """The page that the built-in methods are given: the one that has the list, which may be a frame's."""
    with first_page_of(replace(query, method="tree")) as (_, first):
        return first.region


def page_figures(result: Result, labelled: Sequence[LabelledRecord]) -> PageFigures:
    """The paper's counts and every measure. A result that has no page scores zero."""
    counts, f, best, extracts = Counts(unsegmented=len(labelled)), 0.0, 0.0, 0.0
    if result.chosen:
        score = PageScore.of(result.chosen, labelled)
        counts, f, extracts = score.counts, score.f, score.extracts.accuracy
        best = f if f >= MOSTLY_CORRECT else best_of_top(result, labelled)
    table = score_cells(result.records, labelled, result.chosen.page if result.chosen else None)
    return PageFigures(counts, _record_tallies(counts, f, best, extracts) | table)


def best_of_top(result: Result, labelled: Sequence[LabelledRecord]) -> float:
    """The best F among the page's first lists."""
    return max((PageScore.of(found, labelled).f for found in result.lists[:TOP]), default=0.0)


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
