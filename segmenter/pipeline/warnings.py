"""The warnings of a run: every way in which the table may be wrong or incomplete."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from segmenter.cues.status.obstacles import why_no_list
from segmenter.errors import ResultWarning
from segmenter.page import Segmentation
from segmenter.page.urls import is_web
from segmenter.pipeline.query import Query
from segmenter.pipeline.step import Step
from segmenter.settings import SOLVERS

LOW_CONFIDENCE = 0.7
_NAMED_FAILURES = 3  # for each result page; `failed` has them all


def of_method(found: Segmentation) -> Iterator[ResultWarning]:
    """What the method said of its own work. Its plain texts get a general code."""
    code = "no-list" if not found.spans else "template-drift" if found.method == "template" else "weak-evidence"
    return (ResultWarning.of(text, code) for text in found.warnings)


def about_first_page(step: Step, others: int, query: Query) -> Iterator[ResultWarning]:
    found = step.segmentation
    if not found.spans:
        cause = step.why_empty
        yield from (
            [cause] if cause else [*of_method(found)] or [ResultWarning("no-list", "no list was found on the page")]
        )
        return
    yield from of_method(found)
    if found.confidence < LOW_CONFIDENCE and not query.list_number:
        yield _low_confidence(found, others)
        yield from filter(None, [found.method != "json" and why_no_list(step.current.whole)])
    if not is_web(step.current.page.base) and any(_leads_nowhere(row.detail_url) for _, row in step.rows):
        text = "the page's address is unknown, so its links lead nowhere: give it with `Page(html, url)`"
        yield ResultWarning("no-address", text)


def _low_confidence(found: Segmentation, others: int) -> ResultWarning:
    way_out = f"{'try `list_number=2`, ' if others else ''}or point at the list with `within`"
    text = f"low confidence ({found.confidence:.2f}) that this is the right list: check the rows, {way_out}"
    return ResultWarning("low-confidence", text)


def _leads_nowhere(url: str | None) -> bool:
    if url is None or is_web(url):
        return False
    return not (url.startswith("file:") and os.access(unquote(urlsplit(url).path).replace("\0", ""), os.F_OK))


def failed_details(step: Step, query: Query) -> dict[str, str]:
    """The detail pages that this page's table needed and did not get, with the cause. A failed probe is no loss."""
    if not query.details and step.segmentation.method not in SOLVERS:
        return {}
    details = step.current.details
    failed = {}
    for url in dict.fromkeys(row.detail_url for _, row in step.rows if row.detail_url):
        if error := details.failure(url):
            failed[url] = str(error) if url in str(error) else f"{url}: {error}"
        elif query.details and not details.may_fetch(url):
            cause = "it looks like an action or is on another site (see `Settings.allow_hosts`)"
            failed[url] = f"{url} was not requested: {cause}"
    return failed


def about_details(step: Step, causes: Sequence[str], query: Query) -> Iterator[ResultWarning]:
    for cause in causes[:_NAMED_FAILURES]:
        yield ResultWarning("detail-failed", f"a detail page failed, and its record was kept: {cause}")
    if (rest := len(causes) - _NAMED_FAILURES) > 0:
        yield ResultWarning("detail-failed", f"{rest} more detail pages of {step.current.page.url} failed")
    if query.details and step.rows and not any(row.detail_url for _, row in step.rows):
        yield ResultWarning("no-detail-links", "the records have no detail links, so there are no detail fields")


def about_detail_fields(step: Step, columns: Sequence[str]) -> Iterator[ResultWarning]:
    details, urls = step.current.details, (row.detail_url for _, row in step.rows)
    arrived = (url for url in urls if url and details.may_fetch(url) and not details.failure(url))
    if step.current.query.details and not columns and any(arrived):
        text = "the detail pages add no field: if scripts build them, try `Settings(render=True)`"
        yield ResultWarning("no-detail-fields", text)
