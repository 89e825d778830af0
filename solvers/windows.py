"""The few records that each extract can belong to. With these, both literal solvers take linear time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from segmenter.templates.evidence.observing import Extract, ordered_chain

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
