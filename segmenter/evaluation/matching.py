"""When a found record is a labelled one (Shen 2005, 5.2), and where labelled records lie on their page."""

from __future__ import annotations

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import partial_ratio_alignment
from rapidfuzz.process import extract_iter

from segmenter.evaluation.cases import LabelledRecord
from segmenter.page import Page, Span

_TOLERANCE = 0.1  # the thesis's normalised edit distance
_MAX_PLACES = 50  # of one text on a page


def squeeze(text: str) -> str:
    """Text with case, white space and format characters taken out."""
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return text if text.isprintable() else "".join(c for c in text if unicodedata.category(c) != "Cf")


def letters(text: str) -> str:
    """Only the letters and digits, by which cells are compared."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def matcher(labelled: Sequence[LabelledRecord]) -> Callable[[str], list[tuple[float, int]]]:
    """A function that gives the labelled records that a text may be: each distance and position, nearest first."""
    positions = [position for position, record in enumerate(labelled) for _ in record.texts]
    texts = [squeeze(text) for record in labelled for text in record.texts]

    @cache
    def near(text: str) -> list[tuple[float, int]]:
        found = extract_iter(squeeze(text), texts, scorer=Levenshtein.normalized_distance, score_cutoff=_TOLERANCE)
        return sorted((distance, positions[index]) for _, distance, index in found)

    return near


def match_records(labelled: Sequence[LabelledRecord], found: Sequence[str]) -> dict[int, int]:
    """Pair labelled records with found texts, one to one, the most similar and the nearest first."""
    near = matcher(labelled)
    pairs = sorted(
        (distance, abs(wanted - got), wanted, got) for got, text in enumerate(found) for distance, wanted in near(text)
    )
    matched: dict[int, int] = {}
    taken: set[int] = set()
    for _, _, wanted, got in pairs:
        if wanted not in matched and got not in taken:
            matched[wanted] = got
            taken.add(got)
    return matched


def locate(page: Page, labelled: Sequence[LabelledRecord]) -> list[Span | None]:
    """The span of each labelled record, from its first text to its last; None where the page does not show it."""
    leaves = [leaf for leaf in page.leaves if leaf.text]
    chain = _tightest_chain(_all_places(page, labelled))
    return [place and Span(leaves[place.start].index, leaves[place.stop - 1].index + 1) for place in chain]


def unshown(page: Page, labelled: Sequence[LabelledRecord]) -> list[int]:
    """The positions of the labelled records that the page shows nowhere, in any order."""
    return [position for position, places in enumerate(_all_places(page, labelled)) if not places]


def _all_places(page: Page, labelled: Sequence[LabelledRecord]) -> list[list[Span]]:
    pieces = [squeeze(leaf.text) for leaf in page.leaves if leaf.text]
    offsets, whole = [0, *accumulate(map(len, pieces))], "".join(pieces)
    return [_places(record, whole, offsets) for record in labelled]


def _places(record: LabelledRecord, whole: str, offsets: Sequence[int]) -> list[Span]:
    """The runs of text leaves that read as this record."""

    def nearest(offset: int) -> int:
        after = min(bisect_left(offsets, offset), len(offsets) - 1)
        return after - 1 if after and offset - offsets[after - 1] < offsets[after] - offset else after

    texts = [text for text in map(squeeze, record.texts) if text]
    hits: list[tuple[str, int, int]] = []
    for text in texts:
        start = whole.find(text)
        while start >= 0 and len(hits) < _MAX_PLACES:
            hits.append((text, start, start + len(text)))
            start = whole.find(text, start + 1)
    if not hits:
        alignments = ((text, partial_ratio_alignment(text, whole, score_cutoff=80)) for text in texts)
        hits = [(text, found.dest_start, found.dest_end) for text, found in alignments if found]
    places = set()
    for text, start, stop in hits:
        first, last = nearest(start), nearest(stop)
        if Levenshtein.normalized_distance(text, whole[offsets[first] : offsets[last]]) <= _TOLERANCE:
            places.add(Span(first, last))
    return sorted(places)


def _tightest_chain(options: Sequence[Sequence[Span]]) -> list[Span | None]:
    """One place for as many records as possible, in order, with the least text between them."""
    steps: list[tuple[int, int, int, Span, int]] = []  # records placed, -gaps, record, place, previous step
    for record, places in enumerate(options):
        earlier = range(max(0, len(steps) - 4 * _MAX_PLACES), len(steps))
        for place in places:
            placed, gaps, previous = max(
                (
                    (steps[step][0], steps[step][1] - place.start + steps[step][3].stop, step)
                    for step in earlier
                    if steps[step][3].stop <= place.start
                ),
                default=(0, 0, -1),
            )
            steps.append((placed + 1, gaps, record, place, previous))
    chain: list[Span | None] = [None] * len(options)
    step = max(range(len(steps)), key=lambda index: steps[index][:2], default=-1)
    while step >= 0:
        _, _, record, chain[record], step = steps[step]
    return chain
