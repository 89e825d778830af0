"""Running one method on one labelled case, and scoring what it finds."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from segmenter.errors import SegmenterError, UsageError
from segmenter.evaluation.cases import Case, LabelledList
from segmenter.evaluation.labels import labelled_links, selector_of
from segmenter.evaluation.measures import MEASURES, Tally, case_tally, page_tallies, text_tallies
from segmenter.evaluation.scores import Counts, grade
from segmenter.page import Page
from segmenter.pipeline.compare import OwnMethod, Variant, run_variants
from segmenter.pipeline.query import Query
from segmenter.pipeline.searches.first_pages import first_page_of
from segmenter.settings import Settings


@dataclass(frozen=True)
class CaseScore:
    case: Case
    variant: Variant
    counts: Counts
    tallies: Mapping[str, Tally]
    f_scores: tuple[float, ...]  # one for each list page
    errors: tuple[str, ...]
    seconds: float = 0.0  # to segment all its list pages
    given_links: int = 0  # how many detail links the method was told

    def to_dict(self) -> dict[str, Any]:
        shares = {name: part / whole if whole else None for name, (part, whole) in self.tallies.items()}
        return {
            "case": self.case.name,
            "site": self.case.site,
            **figures(self.variant, self.counts, shares),
            "grade": grade(self.tallies["f"].part),
            "seconds": self.seconds,
            "given_links": self.given_links,
            "errors": list(self.errors),
        }


class _PageScore(NamedTuple):
    counts: Counts
    tallies: Mapping[str, Tally]
    seconds: float = 0.0
    given_links: int = 0


def score_case(case: Case, variant: Variant, settings: Settings, *, given_links: bool = False) -> CaseScore:
    """A page on which the method fails scores zero."""
    pages, errors = [], []
    for labelled in case.lists:
        query = Query(labelled.url, saved=case.saved, settings=settings)
        try:
            if variant.function is not None:
                pages.append(_score_own(query, labelled, variant.name, variant.function))
            else:
                pages.append(_score_built_in(query, labelled, variant, given_links))
        except UsageError:
            raise
        except SegmenterError as error:
            errors.append(str(error))
            pages.append(_PageScore(*page_tallies(None, labelled.records)))
    return CaseScore(
        case,
        variant,
        sum((page.counts for page in pages), Counts()),
        {name: case_tally(name, [page.tallies[name] for page in pages]) for name in MEASURES},
        tuple(page.tallies["f"].part for page in pages),
        tuple(errors),
        sum(page.seconds for page in pages),
        sum(page.given_links for page in pages),
    )


def figures(variant: Variant, counts: Counts, shares: Mapping[str, float | None]) -> dict[str, Any]:
    paper = {"precision": counts.precision, "recall": counts.recall}  # these have a value where nothing was counted
    return {"method": variant.name, "variant": variant.label, **asdict(counts), **shares, **paper}


def _score_built_in(query: Query, labelled: LabelledList, variant: Variant, given_links: bool) -> _PageScore:
    count = 0
    if given_links and len(links := labelled_links(page := _list_page(query), labelled.records)) > 1:
        query, count = replace(query, links=selector_of(page, links)), len(links)
    query = replace(query, details=any(record.detail_fields for record in labelled.records))
    results, seconds = run_variants(query, [variant])
    return _PageScore(*page_tallies(results[variant.name], labelled.records), seconds[variant.name], count)


def _score_own(query: Query, labelled: LabelledList, name: str, function: OwnMethod) -> _PageScore:
    page = _list_page(query)
    started = time.perf_counter()
    try:
        found: Any = function(page)
        texts = list(found) if hasattr(found, "__iter__") and not isinstance(found, str) else None
    except Exception as error:
        error.add_note(f"the method {name!r} raised this on {labelled.url}")
        raise
    seconds = time.perf_counter() - started
    if texts is None or not all(isinstance(text, str) for text in texts):
        given = type(found).__name__ if texts is None else f"a list with {type(_no_text(texts)).__name__}"
        raise UsageError(f"the method {name!r} must return its records' texts, as a list of str: it gave {given}")
    return _PageScore(*text_tallies(page, texts, labelled.records), seconds)


def _no_text(items: list[object]) -> object:
    return next(item for item in items if not isinstance(item, str))


def _list_page(query: Query) -> Page:
    """The page that the built-in methods are given: the one that has the list, which may be a frame's."""
    with first_page_of(replace(query, method="tree")) as (_, first):
        return first.region
