"""A solver's answer, read off as spans of the page. Nothing here moves text from one record to another."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from segmenter.cues.markup.breaks import without_separators
from segmenter.models.classifiers import Array, sigmoid
from segmenter.page import Page, Span
from segmenter.settings import BASELINE
from segmenter.templates.evidence.observing import Evidence, Slot

NO_COLUMN = -1


class Found(NamedTuple):
    span: Span
    url: str | None
    probability: float = 1.0  # that the record has just these extracts


class Assignment(NamedTuple):
    """Arrays with an entry for each extract of the main slot."""

    inside: Array  # it belongs to a record
    starts: Array  # it is a record's first
    certainty: Array  # the chance that those two are right
    columns: Array | None = None

    def records(self) -> list[range]:
        edges = [*np.flatnonzero(self.starts | ~self.inside).tolist(), len(self.inside)]
        return [range(start, stop) for start, stop in pairwise(edges) if self.inside[start]]

    def columns_of_leaves(self, slot: Slot) -> dict[int, int]:
        if self.columns is None:
            return {}
        labelled = zip(slot.extracts, self.columns.tolist(), self.inside & (self.columns != NO_COLUMN), strict=True)
        return {leaf: column for extract, column, is_known in labelled if is_known for leaf in range(*extract.span)}


def links_alone(slot: Slot) -> Assignment:
    """The baseline with no model: each record runs from its link to the next, and the last is as long as most."""
    places = np.arange(len(slot.extracts))
    stop = slot.anchors[-1] + np.median(slot.gaps)
    return Assignment((places >= slot.anchors[0]) & (places < stop), slot.linked, np.ones(len(places)))


def markup_alone(slot: Slot) -> Assignment:
    """The baseline with no solver: each of the two networks' decisions is taken by itself."""
    markup = slot.own_markup or slot.markup
    inside = markup.inside > 0
    starts = inside & ((markup.cut > 0) | np.diff(inside, prepend=False))
    margins = np.minimum(np.abs(markup.inside), np.where(inside, np.abs(markup.cut), np.inf))
    return Assignment(inside, starts, sigmoid(margins))


BASELINES = {BASELINE: links_alone, "markup": markup_alone}


def as_records(page: Page, urls: Sequence[str], slot: Slot, assignment: Assignment) -> list[Found]:
    ranges = assignment.records()
    owners = dict(zip(slot.anchors, slot.records, strict=True))
    numbers = [next((owners[extract] for extract in extracts if extract in owners), None) for extracts in ranges]
    if slot.links_apart:
        numbers = _filled_in(numbers, len(urls))
    found = []
    for extracts, number in zip(ranges, numbers, strict=True):
        span = without_separators(page, Span(slot.edges[extracts.start], slot.edges[extracts.stop]))
        url = _shared_link(page, span, urls) if number is None else urls[number]
        found.append(Found(span, url, float(assignment.certainty[extracts.start : extracts.stop + 1].min())))
    return found


def _filled_in(numbers: Sequence[int | None], count: int) -> list[int | None]:
    """Links that stand apart go to the records by their order, wherever the count leaves no doubt."""
    filled = list(numbers)
    known = [(place, number) for place, number in enumerate(numbers) if number is not None]
    for (start, first), (stop, last) in pairwise([(-1, -1), *known, (len(numbers), count)]):
        if stop - start == last - first:
            filled[start + 1 : stop] = range(first + 1, last)
    return filled


def _shared_link(page: Page, span: Span, urls: Sequence[str]) -> str | None:
    """A record with no link of its own may share its page with a neighbour."""
    linked = (page.link_url(leaf.link) for leaf in page.leaves[span.start : span.stop] if leaf.link)
    return next((url for url in linked if url in urls), None)


def as_published(evidence: Evidence, records: Sequence[int | None]) -> list[Found]:
    """The paper's rule: a record starts at its first extract, and text without evidence joins the record before it."""
    owners: dict[Span, int] = {}  # no cut can fall inside a leaf, so one with several extracts goes with its first
    starts: dict[int, int] = {}
    for extract, record in zip(evidence.extracts, records, strict=True):
        if record is not None and owners.setdefault(extract.span, record) == record:
            starts.setdefault(record, extract.span.start)
    stops = [*list(starts.values())[1:], evidence.slot.stop]
    return [Found(Span(starts[one], stop), evidence.urls[one]) for one, stop in zip(starts, stops, strict=False)]
