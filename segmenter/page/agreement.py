"""Where two segmentations of one page agree. They are compared by their text: an icon at the edge is no matter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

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


def partners(one: Mapping[int, int], other: Mapping[int, int]) -> dict[int, int]:
    """Numbers shift after one missed record, so each record is paired with the one that shares most with it."""
    paired: dict[int, int] = {}
    taken: set[int] = set()
    for (mine, theirs), _ in Counter((one[leaf], other[leaf]) for leaf in one if leaf in other).most_common():
        if mine not in paired and theirs not in taken:
            paired[mine] = theirs
            taken.add(theirs)
    return paired


def agreed(one: Mapping[int, int], other: Mapping[int, int]) -> set[int]:
    """The leaves that both put in the same record."""
    paired = partners(one, other)
    return {leaf for leaf in one.keys() & other.keys() if paired.get(one[leaf]) == other[leaf]}


def common_numbers(page: Page, lists: Sequence[Sequence[Span | None]]) -> list[list[int]]:
    """One numbering for the records of all the lists.

    A record has the number of its partner in the earliest list that has one, or else the next that is free.
    """
    earlier: list[dict[int, int]] = []
    numbered, free = [], count(1)
    for spans in lists:
        own = numbered_text(page, spans)
        numbers: dict[int, int] = {}
        for other in earlier:
            taken = set(numbers.values())
            numbers |= {a: b for a, b in partners(own, other).items() if a not in numbers and b not in taken}
        numbered.append([numbers.get(place) or next(free) for place in range(1, len(spans) + 1)])
        earlier.append({leaf: numbered[-1][place - 1] for leaf, place in own.items()})
    return numbered


def same_records(page: Page, one: Sequence[Span], other: Sequence[Span]) -> float:
    """The F of two lists: the share of the records of both that are the same in both."""

    def extent(span: Span) -> tuple[int, int]:
        first = next((index for index in range(*span) if page.leaves[index].text), span.start)
        return first, next((index for index in reversed(range(*span)) if page.leaves[index].text), first)

    return 2 * len({*map(extent, one)} & {*map(extent, other)}) / (len(one) + len(other)) if one or other else 1.0
