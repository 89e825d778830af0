"""Giving each record once, when a capped search and its narrower ones show the same records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl

from segmenter.cues.controls.urls import TRACKING
from segmenter.cues.values.kinds import LEADING_RANK, kind_of, moments_in
from segmenter.page import Page
from segmenter.page.urls import canonical
from segmenter.pipeline.reading.tabulating import Row

_DIGITS = re.compile(r"\d+")


class Key(NamedTuple):
    """A record's identity, by each of three readings."""

    link_and_title: int
    link_and_text: int
    text: int


class Overlaps:
    """The records of one search and of all that it is split into.

    A link may carry the search that it was found by, and a row its rank there. The first page shows what to leave out.
    """

    def __init__(self) -> None:
        self._id_parameters: set[str] | None = None  # the parameters that tell the records' links apart
        self._has_titles = False  # the links' texts differ
        self._is_ranked = False
        self._is_dated = False  # so a link may come again for another record, as that of a weekly class does
        self._titles: dict[int, int] = {}  # by link
        self._links_are_shared = False  # a search has shown one link on two records
        self._links_are_positions = False  # a link has had two titles, as one that means "the third hit" does
        self._given: set[int] = set()

    def keys(self, page: Page, rows: Sequence[tuple[str, Row]], links: set[int]) -> list[Key]:
        """`links` has those of the search's earlier pages, and gets this page's."""
        if self._id_parameters is None and len(rows) > 1:
            self._learn(page, rows)
        keys = []
        for written, row in rows:
            text = LEADING_RANK.sub("", written) if self._is_ranked else written
            link = hash(row.detail_url and _reduced(row.detail_url, self._id_parameters))
            title = hash((self._has_titles and _title(page, row)) or text)
            if row.detail_url:
                self._links_are_shared |= link in links
                self._links_are_positions |= self._titles.setdefault(link, title) != title and link not in links
                links.add(link)
            self._is_dated |= bool(dates := _dates(row))
            keys.append(Key(hash((link, title, dates)), hash((link, text, "")), hash(text)))
        return keys

    def identity(self, key: Key) -> int:
        if self._links_are_shared:
            return key.link_and_text
        return key.text if self._links_are_positions else key.link_and_title

    def note_given(self, urls: Iterable[str | None]) -> None:
        self._given.update(map(hash, urls))

    def has_given(self, url: str) -> bool:
        """Whether this link's record is in the table, so that its detail page is not needed again."""
        is_sure = not (self._links_are_shared or self._links_are_positions or self._is_dated)
        return is_sure and hash(url) in self._given

    def _learn(self, page: Page, rows: Sequence[tuple[str, Row]]) -> None:
        self._id_parameters = _id_parameters([row.detail_url for _, row in rows if row.detail_url])
        self._has_titles = len({_title(page, row) for _, row in rows}) == len(rows)
        ranks = [_DIGITS.findall(found[0]) if (found := LEADING_RANK.match(text)) else [] for text, _ in rows]
        is_counted = ranks == [[str(rank)] for rank in range(1, len(rows) + 1)]
        self._is_ranked = is_counted and len({LEADING_RANK.sub("", text) for text, _ in rows}) == len(rows)


@dataclass
class Branch:
    """A search while it is read, and then while those that it is split into are."""

    overlaps: Overlaps
    parent: Branch | None = None
    links: set[int] = field(default_factory=set)  # on its own pages
    shown: Counter[int] = field(default_factory=Counter)  # how often they have each record
    most: Counter[int] = field(default_factory=Counter)  # how often any one search in it has
    keys: list[Key] = field(default_factory=list)  # of its own records
    below: set[int] = field(default_factory=set)  # the records that its narrower searches show
    count: int = 0  # of the distinct records in it
    total: int = 0  # as its page states it
    has_gap: bool = False  # a search in it has a warning for rows that are missing

    @property
    def lineage(self) -> list[Branch]:
        return [self, *(self.parent.lineage if self.parent else ())]

    @property
    def depth(self) -> int:
        return len(self.lineage) - 1

    def shortfall(self, name: str) -> str | None:
        """Why the narrower searches, by the values of `name`, do not seem to cover this one."""
        if self.total > len(self.keys):
            short = f"the page states {self.total:,} results, but the values of {name} gave {self.count:,}"
            return short if self.count < self.total else None
        missed = sum(self.overlaps.identity(key) not in self.below for key in self.keys)
        return f"no value of {name} found {missed:,} of its records, so others may be missing" if missed else None

    def mark_gap(self) -> None:
        for branch in self.lineage:
            branch.has_gap = True

    def admit(self, key: Key) -> bool:
        """Whether a record of this search is new to the table. Equal rows within one search all are."""
        self.shown.update(key)
        self.keys.append(key)
        for branch in self.lineage[1:]:
            branch.below.update(key)
        identity, is_new = self.overlaps.identity(key), False
        for branch in self.lineage:
            is_new = self.shown[identity] > branch.most[identity]
            branch.count += is_new
            for reading in key:
                branch.most[reading] = max(branch.most[reading], self.shown[reading])
        return is_new


def _title(page: Page, row: Row) -> str:
    texts = (cell for cell in row.cells.values() if cell.source == "text" and cell.leaves and row.detail_url)
    return next((cell.value for cell in texts if page.link_url(page.leaves[cell.leaves[0]].link) == row.detail_url), "")


def _dates(row: Row) -> frozenset[str]:
    """Only of cells that are dates: an excerpt may show other dates for another search."""
    cells = (cell.value for cell in row.cells.values() if kind_of(cell.value) in ("date", "time"))
    return frozenset(moment for cell in cells for moment in moments_in(cell))


def _id_parameters(urls: Sequence[str]) -> set[str]:
    queries = [dict(_reduced(url, None)[1]) for url in urls]
    varied = {name for query in queries for name in query if query[name] != queries[0].get(name)}
    plain = {name for name in varied if not TRACKING.search(f"?{name}=")}
    return plain if len({_reduced(url, plain) for url in urls}) == len(set(urls)) else varied


def _reduced(url: str, names: set[str] | None) -> tuple[str, tuple[tuple[str, str], ...]]:
    path, _, query = canonical(url).partition("?")
    return path, tuple(pair for pair in parse_qsl(query, keep_blank_values=True) if names is None or pair[0] in names)
