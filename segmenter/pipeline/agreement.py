"""Where two segmentations of one page agree. They are compared by their text: an icon at the edge is no matter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from segmenter.page import Page, Span


def numbered_text(page: Page, spans: Sequence[Span | None]) -> dict[int, int]:
    """For each text leaf in a record, that record's number, from 1."""
    return {
        leaf.index: number
        for number, span in enumerate(spans, 1)
        if span
        for leaf in page.leaves[span.start : span.stop]
        if leaf.text
    }


def agreed(one: Mapping[int, int], other: Mapping[int, int]) -> set[int]:
    """The leaves that both put in the same record.

    Numbers shift after one missed record, so each record is first paired with the one that shares most with it.
    """
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for (mine, theirs), _ in Counter((one[leaf], other[leaf]) for leaf in one if leaf in other).most_common():
        if mine not in partners and theirs not in taken:
            partners[mine] = theirs
            taken.add(theirs)
    return {leaf for leaf in one.keys() & other.keys() if partners.get(one[leaf]) == other[leaf]}


def same_records(page: Page, one: Sequence[Span], other: Sequence[Span]) -> float:
    """The share of the records of both that are the same in both."""
    mine, theirs = (
        {tuple(leaf.index for leaf in page.leaves[start:stop] if leaf.text) or (start,) for start, stop in spans}
        for spans in (one, other)
    )
    return 2 * len(mine & theirs) / (len(one) + len(other)) if one or other else 1.0
