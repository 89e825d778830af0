"""Many searches as a whole: which of their records are new, which had no hit or fell short, and a few warnings."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

from segmenter.errors import ResultWarning
from segmenter.pipeline.paging.seen_records import Fingerprint, Fingerprinter, SeenRecords, readings
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Outcome, Search, SearchStatus
from segmenter.pipeline.searches.seeds import Seed, Seeds

_SPELLED_OUT = 3  # warnings of one kind; the rest are counted
# These are the same for every search.
_OF_THE_LAYOUT = frozenset({"low-confidence", "no-address", "no-detail-links", "no-detail-fields"})
_NAMED: dict[SearchStatus, str] = {"empty": "no hit", "failed": "failed", "capped": "still capped"}


@dataclass(eq=False, repr=False)
class Branch:
    """A search while it is read, and then while those that it is split into are."""

    seed: Seed
    seen: SeenRecords  # in it and below it
    outcome: Outcome  # with its warnings, and the count of its pages that have hits
    parent: Branch | None = None
    times: Counter[int] = field(default_factory=Counter)  # how often its own pages have each row
    rows: list[Fingerprint] = field(default_factory=list)  # of its own pages
    below: set[int] = field(default_factory=set)  # the texts and the links that its narrower searches show
    count: int = 0  # of the distinct records in it and below it
    added: int = 0  # by its own pages, to the table
    total: int = 0  # as its page states it
    place: int = 0  # among the run's searches, once it has ended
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


class SearchSummary:
    def __init__(self, outcome: Outcome, seeds: Seeds, fingerprinter: Fingerprinter) -> None:
        self._outcome = outcome
        self._seeds = seeds
        self._query = query = seeds.query
        self._table = SeenRecords(fingerprinter)  # of all seeds
        self._noun = "categories" if query.follow else "searches" if query.searched else "sources"
        self._found_again = 0  # records that an earlier search had found too
        self._kinds: Counter[str] = Counter()
        self._first_pages: set[int] = set()  # the first two that differ
        self._is_new_search = True
        self._stated: int | None = None if query.narrow or query.unique else 0  # while every search states its total
        self._done = 0
        outcome.searches_are = self._noun

    def admit(self, row: Fingerprint, branch: Branch) -> bool:
        """Whether the table takes this record of a search."""
        is_new = branch.admit(row)
        if not self._table.add_row(row, branch.times) and is_new:
            self._found_again += 1
            is_new = not self._query.unique
        branch.added += is_new
        return is_new

    def admit_own_page(self, row: Fingerprint, branch: Branch) -> bool:
        """The same, for a record of which only the link is known."""
        if (self._table if self._query.unique else branch.lineage[-1].seen).has_link(row):
            branch.cover(row)
            return False
        return self.admit(row, branch)

    def count_page(self, page: ResultPage) -> None:
        self._outcome.pages_read += 1
        if self._is_new_search and len(self._first_pages) < 2:
            self._first_pages.add(hash(tuple(page.region.text(*span) for span in page.spans) or page.document.url))
        self._is_new_search = False

    def end(self, branch: Branch, status: SearchStatus) -> None:
        """Add a search whose own pages have been read."""
        own, search = branch.outcome, Search(self._seeds.described(branch.seed), status, branch.added)
        if status in ("failed", "capped"):
            branch.mark_gap()
        branch.place = len(self._outcome.searches)
        self._outcome.searches.append(search)
        if self._stated is not None and status != "empty":
            self._stated = None if own.stated_total is None else self._stated + own.stated_total
        self._outcome.fail(own.failed)
        for warning in own.warnings:
            self._warn(search, warning)
        self._is_new_search = True
        self.advance(len(self._outcome.searches))

    def check_parts(self, branch: Branch, name: str) -> None:
        """A search stays capped if those that the values of `name` have split it into do not cover it."""
        if not branch.has_gap and (shortfall := branch.shortfall(name)):
            searches = self._outcome.searches
            searches[branch.place] = replace(searches[branch.place], status="capped")
            self._warn(searches[branch.place], ResultWarning("capped", f"{shortfall}: add values"))
            branch.mark_gap()

    def advance(self, done: int) -> None:
        """Show the progress. The searches that were sent ahead have been counted already."""
        if self._query.settings.progress and done > self._done:
            self._done = done
            self._query.settings.progress(self._noun, done, self._seeds.count)

    def close(self) -> None:
        outcome, searches = self._outcome, self._outcome.searches
        for code, count in self._kinds.items():
            if count > _SPELLED_OUT:
                outcome.warn([ResultWarning(code, f"{count - _SPELLED_OUT:,} more warning(s) of the kind {code}")])
        outcome.stated_total = self._stated
        statuses = Counter(search.status for search in searches)
        is_one_for_all = len(searches) > 1 and len(self._first_pages) == 1 and self._query.searched
        if is_one_for_all and not statuses["empty"] and not statuses["failed"]:
            text = "every search gave the same rows: the site may ignore the values, so check the names of the fields"
            outcome.warn([ResultWarning("search-ignored", text)])
        if searches and statuses["empty"] == len(searches):
            outcome.warn([ResultWarning("no-results", f"none of the {len(searches):,} {self._noun} has a hit")])
        for status, label in _NAMED.items():
            if statuses[status]:
                names = "; ".join(str(search) for search in searches if search.status == status)
                names = outcome.addresses.in_text(names)
                said = "empty" if status == "empty" and self._query.follow else label
                outcome.notes.append(f"{said} ({statuses[status]:,} of {len(searches):,} {self._noun}): {names}")
        if self._found_again:
            fate = "came once, under the first" if self._query.unique else "came again: `unique=True` keeps the first"
            outcome.notes.append(f"{self._found_again:,} record(s) that several {self._noun} have {fate}")
        outcome.stop_reason = "the searches were run" if self._noun == "searches" else f"the {self._noun} were read"

    def _warn(self, search: Search, warning: ResultWarning) -> None:
        if warning.code in _OF_THE_LAYOUT:
            is_said = any(said.code == warning.code for said in self._outcome.warnings)
            self._outcome.warn([] if is_said else [warning])
            return
        self._kinds[warning.code] += 1
        if self._kinds[warning.code] <= _SPELLED_OUT:
            self._outcome.warn([ResultWarning(warning.code, f"{search}: {warning}")])
