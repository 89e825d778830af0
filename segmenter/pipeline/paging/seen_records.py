"""Whether a row is new. Two rows are one only if they say the same, whatever their links. In doubt, both stay."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from segmenter.cues.controls.urls import TRACKING
from segmenter.cues.paging.extent import row_indexes
from segmenter.cues.values.changing import are_ranked, lasting_text, without_rank
from segmenter.lazy import regex
from segmenter.page import Page, Segmentation
from segmenter.page.urls import canonical
from segmenter.pipeline.paging.hash_table import HashTable

_FEW_SHARED = 50  # links tell rows apart until more than one in so many has come with other words
_LAST_NUMBER = regex(r"(\d{1,6})\D*$")


class Fingerprint(NamedTuple):
    text: int  # less its rank, counters and relative times
    link: int  # less what says how it was reached; 0 for none
    place: str = ""  # its `aria-rowindex`, which tells equal rows apart


class Fingerprinter:
    """Its first page shows whether rows are ranked, and which parameters of their links tell them apart.

    With `across`, rows of several searches are compared, whose links may carry the search. `narrowed` names its values.
    """

    def __init__(self, *, across: bool = False, narrowed: Collection[str] = ()) -> None:
        self._across = across
        self._narrowed = narrowed
        self._is_ranked = False
        self._is_kept: dict[str, bool] | None = None  # by parameter
        self._texts: dict[int, int] = {}  # by link, while the links count up as places do
        self.links_are_places = False  # one such as `?hit=3` has come with another record

    def __call__(self, page: Page, found: Segmentation) -> list[Fingerprint]:
        texts = [lasting_text(page, span) for span in found.spans]
        urls = [canonical(url) if url else "" for url in found.detail_urls or [None] * len(texts)]
        if self._is_kept is None and len(texts) > 1:
            self._is_ranked = are_ranked(texts) and len(set(map(without_rank, texts))) == len(texts)
            self._is_kept = self._parameters(urls)
        links = [hash(self._reduced(url, self._is_kept or {})) if url else 0 for url in urls]
        hashes = [hash(without_rank(text) if self._is_ranked else text) for text in texts]
        if self._across and not self.links_are_places and _count_up(urls):
            pairs = zip(links, hashes, strict=True)
            self.links_are_places = any(self._texts.setdefault(link, text) != text for link, text in pairs)
        return list(map(Fingerprint, hashes, links, row_indexes(page, found.spans)))

    def of_own_page(self, url: str) -> Fingerprint:
        """For a record of which only its own page is known."""
        return Fingerprint(hash(url), hash(self._reduced(canonical(url), self._is_kept or {})))

    def _parameters(self, urls: Sequence[str]) -> dict[str, bool]:
        queries = [_pairs(url) for url in urls if url]
        values = {name: {query.get(name) for query in queries} for name in {name for one in queries for name in one}}
        telling = {
            name: not self._across or len(own) > 1 or (name in self._narrowed and any(own))
            for name, own in values.items()
        }
        plain = {name: is_kept and not TRACKING.search(f"?{name}=") for name, is_kept in telling.items()}
        return plain if len({self._reduced(url, plain) for url in urls}) == len(set(urls)) else telling

    def _reduced(self, url: str, is_kept: Mapping[str, bool]) -> tuple[str, ...]:
        pairs = (f"{name}={it}" for name, it in _pairs(url).items() if is_kept.get(name, name not in self._narrowed))
        return url.partition("?")[0], *pairs


class Novelty(NamedTuple):
    """How a page stands to those that were read."""

    new: Sequence[int]  # the places of its records that the table lacks
    overlap: int = 0  # how many at its start stood at the end of the page before
    doubtful: int = 0  # how many of the new ones may be earlier rows all the same
    may_have_shifted: bool = False  # its first row is the last of the page before, or the like of it
    is_first_page: bool = False  # its records are exactly those of the first page
    is_part: bool = False  # they are a stretch of the first page that has not come alone before


class SeenRecords:
    """The rows of one search, page by page, and those of the searches that it is split into."""

    def __init__(self, fingerprinter: Fingerprinter) -> None:
        self.fingerprinter = fingerprinter
        self._counts = HashTable()  # how often any one search has each row, by each reading
        self._links = HashTable()  # with the text of their first row
        self._shared_links = 0
        self._pages: set[int] = set()
        self._first: Sequence[Fingerprint] = ()
        self._last: Sequence[Fingerprint] = ()
        self.has_equal_rows = False  # on one page, so that rows can be equal by chance, as in a ledger

    def compare(self, rows: Sequence[Fingerprint], *, is_joined: bool = False) -> Novelty:
        """A row with a link of its own is the same wherever it stands. Others only where a run of them comes again.

        With `is_joined` the page is meant to start with rows that were read, as after a scroll.
        """
        overlap = _overlap(self._last, rows)
        if hash(frozenset(rows)) in self._pages:
            return Novelty((), overlap, is_first_page=set(rows) == set(self._first))
        if len(rows) > 2 and any(self._first[at : at + len(rows)] == rows for at in _places(rows[0], self._first)):
            return Novelty((), overlap, is_part=True)
        shared = self._shared_links + len({row for row in rows if row.link}) - len({row.link for row in rows} - {0})
        has_own_links = _FEW_SHARED * shared <= len(self._links) and len(set(rows)) == len(rows)
        has_own_links = has_own_links and not self.has_equal_rows
        # Two equal payments may stand on either side of a page break.
        is_known = is_joined or rows[0].place or (rows[0].link and has_own_links)
        is_in_doubt = len(set(rows[:overlap])) == 1 and not is_known
        overlap = 0 if is_in_doubt else overlap
        known = {place for place, row in enumerate(rows) if place >= overlap and hash(row) in self._counts}
        new = [at for at in range(overlap, len(rows)) if not (at in known and rows[at].link and has_own_links)]
        shifted = _overlap([row.link for row in self._last], [row.link for row in rows]) if has_own_links else 0
        changed = range(shifted if 1 < shifted < len(rows) and all(row.link for row in rows) else 0)
        return Novelty(new, overlap, len(known.union(changed).intersection(new)), may_have_shifted=is_in_doubt)

    def add_page(self, rows: Sequence[Fingerprint]) -> None:
        self._first, self._last = self._first or rows, rows
        self._pages.add(hash(frozenset(rows)))
        self.has_equal_rows = self.has_equal_rows or len(set(rows)) < len(rows)
        for row in rows:
            if row.link and hash(row) not in self._counts:
                self._shared_links += self._links.setdefault(row.link, row.text) != row.text
            self._counts[hash(row)] = 1

    def add_row(self, row: Fingerprint, times: Counter[int]) -> bool:
        """Take in a row of one of its searches, which has shown it `times` so far. True if it is new among them all."""
        key = row.text if self.fingerprinter.links_are_places else hash(row[:2])
        self._links.setdefault(row.link, row.text)
        is_new = times[key] > self._counts[key]
        for reading in readings(row):
            self._counts[reading] = max(self._counts[reading], times[reading])
        return is_new

    def has_link(self, row: Fingerprint) -> bool:
        return row.link in self._links and not self.fingerprinter.links_are_places


def readings(row: Fingerprint) -> tuple[int, int]:
    """A row's keys among several searches: with its link, and for sites whose links are places, without."""
    return hash(row[:2]), row.text


def _pairs(url: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for name, _, value in (pair.partition("=") for pair in url.partition("?")[2].split("&") if pair):
        pairs[name] = f"{pairs[name]}&{value}" if name in pairs else value
    return pairs


def _count_up(urls: Sequence[str]) -> bool:
    numbers = [int(match[1]) for url in urls if (match := _LAST_NUMBER.search(url.partition("?")[2] or url))]
    return len(numbers) == len(urls) and all(one + 1 == other for one, other in pairwise(numbers))


def _places(row: Fingerprint, page: Sequence[Fingerprint]) -> list[int]:
    return [place for place, other in enumerate(page) if other == row]


def _overlap(before: Sequence[object], rows: Sequence[object]) -> int:
    sizes = range(min(len(before), len(rows)), 0, -1)
    return next((size for size in sizes if before[-size] == rows[0] and before[-size:] == rows[:size]), 0)
