"""Giving each record once, when a capped search and its narrower ones show the same records."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from segmenter.pipeline.paging.seen_records import Fingerprint, SeenRecords, readings


@dataclass
class Branch:
    """A search while it is read, and then while those that it is split into are."""

    seen: SeenRecords  # in it and below it
    parent: Branch | None = None
    times: Counter[int] = field(default_factory=Counter)  # how often its own pages have each row
    rows: list[Fingerprint] = field(default_factory=list)  # of its own pages
    below: set[int] = field(default_factory=set)  # the texts and the links that its narrower searches show
    count: int = 0  # of the distinct records in it and below it
    added: int = 0  # by its own pages, to the table
    total: int = 0  # as its page states it
    has_gap: bool = False  # a search in it has a warning for rows that are missing

    @property
    def lineage(self) -> list[Branch]:
        return [self, *(self.parent.lineage if self.parent else ())]

    def admit(self, row: Fingerprint) -> bool:
        """Whether a record of this search is new among those that it was split from. Its own equal rows all are."""
        self.times.update(readings(row))
        self.rows.append(row)
        is_new = False
        for branch in self.lineage:
            is_new = branch.seen.add_row(row, self.times)
            branch.count += is_new
        self.cover(row)
        return is_new

    def cover(self, row: Fingerprint) -> None:
        """Note that the search has found this record."""
        for branch in self.lineage[1:]:
            branch.below.update(row[:2] if row.link else row[:1])

    def shortfall(self, name: str) -> str | None:
        """Why the narrower searches, by the values of `name`, do not seem to cover this one."""
        if self.total > len(self.rows):
            short = f"the page states {self.total:,} results, but the values of {name} gave {self.count:,}"
            return short if self.count < self.total else None
        has_own_links = len({row.link for row in self.rows}) == len(self.rows)
        has_own_links = has_own_links and not self.seen.fingerprinter.links_are_places
        missed = sum(row.text not in self.below and not (has_own_links and row.link in self.below) for row in self.rows)
        return f"no value of {name} found {missed:,} of its records, so others may be missing" if missed else None

    def mark_gap(self) -> None:
        for branch in self.lineage:
            branch.has_gap = True
