"""From each result page that was read to the run's records, and to all else that its result tells."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import NamedTuple

from segmenter.pipeline import warnings as warn
from segmenter.pipeline.readers import Reader
from segmenter.pipeline.results import Outcome, Record, RecordList, record_of
from segmenter.pipeline.step import Step
from segmenter.settings import SOLVERS

_log = logging.getLogger(__name__)


class PageRecords(NamedTuple):
    """The new records of one result page."""

    records: list[Record]
    reader: Reader
    values: Mapping[str, str]  # of its search


def describe(outcome: Outcome, step: Step, reader: Reader) -> None:
    """Note how the list was found on the page that stands for the run."""
    found, page = step.segmentation, step.current.page
    outcome.method, outcome.confidence = found.method, found.confidence
    outcome.evidence = step.current.problem.evidence if found.method in SOLVERS else None
    outcome.chosen = RecordList(page, found)
    outcome.lists = [RecordList(page, candidate) for candidate in reader.lists]


def add_page(outcome: Outcome, step: Step, reader: Reader) -> list[Record]:
    """Note a page in the outcome, and give its records."""
    found, page, query = step.segmentation, step.current.page, step.current.query
    _log.info("%s: %d new records by %s, confidence %.2f", page.url, len(step.rows), found.method, found.confidence)
    outcome.pages_read += 1
    if outcome.chosen is None:
        describe(outcome, step, reader)
        outcome.warn(warn.about_first_page(step, len(outcome.lists) - 1, query))
    else:
        outcome.warn(warn.of_method(found))
    outcome.columns = [*reader.columns, *reader.detail_columns]
    failed = warn.failed_details(step, query)
    outcome.failed += failed
    outcome.warn(warn.about_details(step, list(failed.values()), query))
    outcome.warn(warn.about_detail_fields(step, reader.detail_columns) if outcome.pages_read == 1 else ())
    return [record_of(text, row, page.url, reader.columns, reader.detail_columns) for text, row in step.rows]
