"""From a solver's assignment of extracts to records, to spans of the page."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from segmenter.page import Page, Span
from segmenter.solvers.repairs.cuts import Claims, cut
from segmenter.solvers.repairs.heads import find_heads, with_look_alikes, without_advertisements
from segmenter.solvers.windows import observed_in
from segmenter.templates.evidence import Evidence, Extract

Found = list[tuple[Span, str | None]]  # each record's span and detail page


def _assigned(evidence: Evidence, records: Sequence[int | None]) -> Iterator[tuple[Extract, int]]:
    """The extracts that have a record. No cut can fall inside a leaf, so one that has several goes with its first."""
    owners: dict[Span, int] = {}
    for extract, record in zip(evidence.extracts, records, strict=True):
        if record is not None and owners.setdefault(extract.span, record) == record:
            yield extract, record


def as_published(evidence: Evidence, records: Sequence[int | None]) -> Found:
    """A record starts at its first extract, and text without evidence joins the record before it."""
    starts: dict[int, int] = {}
    for extract, record in _assigned(evidence, records):
        starts.setdefault(record, extract.span.start)
    stops = [*list(starts.values())[1:], evidence.slot.stop]
    return [(Span(starts[record], stop), evidence.urls[record]) for record, stop in zip(starts, stops, strict=False)]


def repaired(page: Page, evidence: Evidence, records: Sequence[int | None]) -> Found:
    """Grow each of the solver's records to the breaks in the markup, and add the records that had no evidence."""
    # The HMM gives even a stray extract a record.
    assigned = [(extract, record) for extract, record in _assigned(evidence, records) if observed_in(extract, [record])]
    anchors: dict[int, Extract] = {}
    for extract, record in assigned:
        if record not in anchors or extract.weight > anchors[record].weight:
            anchors[record] = extract
    if len(anchors) < 2:
        return as_published(evidence, records)
    leaves = [anchor.span.start for anchor in anchors.values()]
    heads = with_look_alikes(page, without_advertisements(page, find_heads(page, leaves)))
    claims = Claims([(e.span.start, anchors[record].span.start, e.weight) for e, record in assigned])
    urls = [evidence.urls[record] for record in anchors]
    known = set(evidence.urls)
    found: Found = []
    for span in cut(page, heads, claims):
        first = bisect_left(leaves, span.start)
        if first < len(leaves) and leaves[first] < span.stop:
            found.append((span, urls[first]))
        else:  # it may share its page with a neighbour
            linked = (page.link_url(leaf.link) for leaf in page.leaves[span.start : span.stop])
            found.append((span, next((url for url in linked if url in known), None)))
    return found
