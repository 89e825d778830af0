"""What a run tells of each page: how its list was found, and every way in which the table may be wrong."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from segmenter.cues.paging.extent import missing_columns
from segmenter.cues.status.notices import other_search
from segmenter.cues.status.obstacles import why_no_list
from segmenter.cues.status.verdict import Kind
from segmenter.errors import ResultWarning
from segmenter.page import Page, Segmentation
from segmenter.page.segmentation import CREDIBLE
from segmenter.page.urls import is_web
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome, RecordList
from segmenter.settings import SOLVERS

_log = logging.getLogger(__name__)

_RENDER = "if scripts build them, try `Settings(render=True)`"
_NO_SCRIPTS_RAN = "the page is built by scripts, and was saved without them: fetch it again with `save`"
_NAMED_FAILURES = 3  # for each result page; `failed` has them all


def describe(outcome: Outcome, page: ResultPage) -> None:
    """Note how the list was found. The first page that is described stands for the run."""
    if outcome.chosen is None:
        found, model = page.segmentation, page.query.settings.model
        outcome.method, outcome.confidence, outcome.evidence = found.method, found.confidence, page.evidence
        outcome.chosen = RecordList(page.region, found, model)
        outcome.lists = [RecordList(page.region, candidate, model) for candidate in page.lists]


def note_page(outcome: Outcome, page: ResultPage, layout: Layout) -> None:
    found, is_first = page.segmentation, outcome.chosen is None
    _log.info(
        "%s: %d new records by %s, confidence %.2f", page.region.url, len(page.new), found.method, found.confidence
    )
    describe(outcome, page)
    outcome.warn(about_first_page(page) if is_first else _of_method(found))
    failed = _failed_details(page)
    outcome.fail([page.request.url] if page.verdict.is_failure else failed)
    outcome.warn(_about_details(page, list(failed.values())))
    outcome.warn(_about_detail_fields(page, layout.detail_columns) if is_first else ())


def confirm_list(outcome: Outcome, second: ResultPage) -> None:
    """End the doubt about a list whose elements all change as the page turns: a menu or a box of teasers stays."""
    leaves, found = second.region.leaves, second.segmentation
    covers = (leaves[start].node.common_ancestor(leaves[stop - 1].node) for start, stop in found.spans)
    are_elements = all((cover.start, cover.stop) == span for cover, span in zip(covers, found.spans, strict=True))
    if found.method == "tree" and are_elements and len(second.new) == len(found.spans) > 1:
        outcome.confidence = max(outcome.confidence, CREDIBLE)
        outcome.warnings = [warning for warning in outcome.warnings if warning.code != "low-confidence"]


def note_own_pages(outcome: Outcome, pages: Sequence[Page], rows: Sequence[Row], layout: Layout) -> None:
    """For pages that are each one record's own."""
    if layout.model is None:
        outcome.method, outcome.confidence = "tree" if layout.query.template is None else "template", 1.0
    always = [name for name in layout.columns if layout.model and all(name in row.cells for row in layout.model.rows)]
    if lacking := [name for name in always if any(name not in row.cells for row in rows)]:
        text = f"a search went straight to its only hit, whose own page gave no value for {', '.join(lacking)}"
        outcome.warn([ResultWarning("single-hit", text)])
    if empty := [page.url for page, row in zip(pages, rows, strict=True) if not row.cells and not row.detail_cells]:
        text = f"{len(empty):,} page(s) gave no field, such as {empty[0]}: {_RENDER}"
        outcome.warn([ResultWarning("no-detail-fields", text)])


def _of_method(found: Segmentation) -> Iterator[ResultWarning]:
    """What the method said of its own work. Its plain texts get a general code."""
    code = "no-list" if not found.spans else "template-drift" if found.method == "template" else "weak-evidence"
    return (ResultWarning.of(text, code) for text in found.warnings)


def about_first_page(page: ResultPage) -> Iterator[ResultWarning]:
    found = page.segmentation
    if page.verdict.kind is Kind.NEEDS_BROWSER and page.query.settings.render:
        yield ResultWarning("needs-render", _NO_SCRIPTS_RAN)
        return
    if not found.spans:
        yield from _about_no_list(page)
        return
    yield from _of_method(found)
    if columns := missing_columns(page.region, page.spans):
        text = f"the grid shows {columns[0]} of its {columns[1]} columns, so the table lacks the others"
        yield ResultWarning("missing-columns", f"{text}: a new run with `Settings(render=True)` scrolls it sideways")
    if found.confidence < CREDIBLE and not page.query.list_number and not page.examples_shown:
        yield _low_confidence(found, len(page.lists) - 1)
        yield from filter(None, [page.array is None and why_no_list(page.document)])
    if not is_web(page.region.base) and any(_leads_nowhere(row.detail_url) for row in page.rows):
        text = "the page's address is unknown, so its links lead nowhere: give it with `Page(html, url)`"
        yield ResultWarning("no-address", text)


def about_other_search(page: ResultPage) -> Iterator[ResultWarning]:
    """For a first page on which the site has searched for other words than it was given."""
    if page.spans and (notice := other_search(page.region, page.spans[0].start, page.searched)):
        yield ResultWarning("search-ignored", f'the site searched for other words ("{notice}"): check the rows')
    elif isinstance(reason := page.verdict.reason, ResultWarning) and reason.code == "search-ignored":
        yield reason


def _about_no_list(page: ResultPage) -> list[ResultWarning]:
    reason = page.verdict.reason
    if page.verdict.kind is Kind.NO_RESULTS:
        return [ResultWarning.of(reason or "the page says that there are no results", "no-results")]
    if reason:
        return [ResultWarning.of(reason, "no-list")]
    return [*_of_method(page.segmentation)] or [ResultWarning("no-list", "no list was found on the page")]


def _low_confidence(found: Segmentation, others: int) -> ResultWarning:
    way_out = f"{'try `list_number=2`, ' if others else ''}or point at the list with `within`"
    text = f"low confidence ({found.confidence:.2f}) that this is the right list: check the rows, {way_out}"
    return ResultWarning("low-confidence", text)


def _leads_nowhere(url: str | None) -> bool:
    if url is None or is_web(url):
        return False
    return not (url.startswith("file:") and os.access(unquote(urlsplit(url).path).replace("\0", ""), os.F_OK))


def _failed_details(page: ResultPage) -> dict[str, str]:
    """The detail pages that this page's table needed and did not get, with the cause. A failed probe is no loss."""
    if not page.query.details and page.segmentation.method not in SOLVERS:
        return {}
    details = page.details
    failed = {}
    for url in dict.fromkeys(row.detail_url for row in page.new_rows if row.detail_url):
        if error := details.failure(url):
            failed[url] = str(error) if url in str(error) else f"{url}: {error}"
        elif page.query.details and not details.may_fetch(url):
            cause = "it looks like an action or is on another site (see `Settings.allow_hosts`)"
            failed[url] = f"{url} was not requested: {cause}"
    return failed


def _about_details(page: ResultPage, causes: Sequence[str]) -> Iterator[ResultWarning]:
    for cause in causes[:_NAMED_FAILURES]:
        yield ResultWarning("detail-failed", f"a detail page failed, and its record was kept: {cause}")
    if (rest := len(causes) - _NAMED_FAILURES) > 0:
        yield ResultWarning("detail-failed", f"{rest} more detail pages of {page.region.url} failed")
    if page.query.details and page.new and not any(row.detail_url for row in page.new_rows):
        yield ResultWarning("no-detail-links", "the records have no detail links, so there are no detail fields")


def _about_detail_fields(page: ResultPage, columns: Sequence[str]) -> Iterator[ResultWarning]:
    if page.query.details and not columns and not all(map(page.details.failure, page.linked(page.new))):
        advice = "check one in a browser" if page.query.settings.render else _RENDER
        yield ResultWarning("no-detail-fields", f"the detail pages add no field: {advice}")
