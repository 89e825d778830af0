"""What a run without `tables` says of a page's other lists, and which list is the main one with `tables`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from segmenter.cues.status.verdict import Kind
from segmenter.page import Segmentation
from segmenter.page.segmentation import CREDIBLE
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.settings import SOLVERS
from segmenter.solvers.choose import text_size
from segmenter.solvers.tables.decision import LIKELY, are_parents, data_lists, is_menu, load_model

_NAMED = 3  # lists
_QUOTED = 40  # characters


def notes_on(page: ResultPage) -> Iterator[str]:
    """It looks only at the candidates that were ranked, with the features that they have."""
    query, region = page.query, page.region
    if query.tables or query.list_number or page.array is not None:
        return
    worthy = [found.spans for found in page.parted]
    if page.ranked is not None and page.ranked.outline.page is region:
        lists = data_lists(page.ranked, load_model(query.settings.model), chain(page.spans, *worthy))
        worthy += [found.spans for found in lists if found.confidence >= LIKELY]
    if worthy:
        named = "; ".join(
            f'{len(spans):,} like "{region.text(*spans[0])[:_QUOTED].strip()}"' for spans in worthy[:_NAMED]
        )
        yield f"the page has {len(worthy)} other list(s) of records ({named}): `tables=True` makes a table of each"


def with_main_list(page: ResultPage) -> ResultPage:
    """With `tables`, the decision has a say in the main list too.

    Records that hold the list that was found are its parents. A doubtful list that is no data is none, and a page with
    no main list gets its fullest list of data.
    """
    query, region, found = page.query, page.region, page.segmentation
    if query.list_number or query.within or query.links or query.method in SOLVERS or query.literal:
        return page
    if page.ranked is None or (not page.spans and page.verdict.kind is not Kind.NO_LIST):
        return page
    model = load_model(query.settings.model)
    likely = [one for one in data_lists(page.ranked, model) if one.confidence >= LIKELY]
    if parents := next((one for one in likely if are_parents(region, one.spans, page.spans)), None):
        return page.with_records(parents)
    if page.spans and (found.confidence >= CREDIBLE or not is_menu(page.ranked, model, page.spans)):
        return page
    if (fullest := max(likely, key=lambda one: text_size(region, one), default=None)) is None:
        return page.with_records(Segmentation((), found.method)) if page.spans else page
    return page.with_records(replace(fullest, confidence=fullest.confidence / 2))  # the ranker is against it
