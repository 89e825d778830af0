"""The few records that each extract can belong to. With these, both solvers take linear time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from segmenter.templates.evidence import Extract

_SLACK = 1  # records on either side, because a link of the chain may itself be wrong


def windows(extracts: Sequence[Extract], widest: int) -> list[tuple[int, ...]]:
    """For each extract, consecutive records out of those that any extract is observed on; both ends only rise.

    Records keep their order, so the heaviest ordered chain of single-page extracts bounds every other extract. Where
    that leaves more than `widest` records, the extracts in between are taken to be spread evenly over them.
    """
    records = sorted({page for pages in {id(e.pages): e.pages for e in extracts}.values() for page in pages})
    rank = {record: number for number, record in enumerate(records)}
    posts = [(index, rank[extracts[index].pages[0]]) for index in ordered_chain(extracts)]
    found = []
    for (start, low), (stop, high) in pairwise([(-1, 0), *posts, (len(extracts), len(records) - 1)]):
        if start >= 0:
            found.append(tuple(records[max(0, low - _SLACK) : low + _SLACK + 1]))
        spare = max(0, high - low + 2 * _SLACK + 1 - widest)
        for index in range(start + 1, stop):
            shift = spare * (index - start) // (stop - start)
            found.append(tuple(records[max(0, low - _SLACK + shift) : high + _SLACK + 1 - spare + shift]))
    return found


def observed_in(extract: Extract, window: Sequence[int]) -> list[int]:
    """The records of the window whose pages show the extract."""
    pages = extract.pages
    return list(pages[bisect_left(pages, window[0]) : bisect_left(pages, window[-1] + 1)])


def ordered_chain(extracts: Sequence[Extract]) -> list[int]:
    """Indexes of the heaviest run of single-page extracts whose records never go back."""
    single = [index for index, extract in enumerate(extracts) if len(extract.pages) == 1]
    size = max((extracts[index].pages[0] for index in single), default=0) + 1
    heaviest = [(0, -1)] * (size + 1)  # a Fenwick tree of (weight of a chain, its last index), by last record
    previous = {}

    def best_up_to(place: int) -> tuple[int, int]:
        best = (0, -1)
        while place:
            best = max(best, heaviest[place])
            place &= place - 1
        return best

    for index in single:
        place = extracts[index].pages[0] + 1
        weight, previous[index] = best_up_to(place)
        while place <= size:
            heaviest[place] = max(heaviest[place], (weight + extracts[index].weight, index))
            place += place & -place
    chain = []
    index = best_up_to(size)[1]
    while index >= 0:
        chain.append(index)
        index = previous[index]
    return chain[::-1]
