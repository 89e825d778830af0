"""What many searches tell as a whole: a few warnings of each kind, and which searches had no hit or fell short."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from segmenter.errors import ResultWarning
from segmenter.pipeline.outcome import describe
from segmenter.pipeline.readers import Reader
from segmenter.pipeline.results import Outcome, Search, SearchStatus
from segmenter.pipeline.step import Step

_SPELLED_OUT = 3  # warnings of one kind; the rest are counted
# These are the same for every search.
_OF_THE_LAYOUT = frozenset({"low-confidence", "no-address", "no-detail-links", "no-detail-fields"})
_NAMED: dict[SearchStatus, str] = {"empty": "no hit", "failed": "failed", "capped": "still capped"}


class SearchSummary:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._kinds: Counter[str] = Counter()
        self._first_pages: set[int] = set()  # the first two that differ
        self._is_new_search = True

    @property
    def pages_read(self) -> int:
        return self._outcome.pages_read

    def describe(self, step: Step, reader: Reader) -> None:
        """The first page with records stands for the run, in its method, its confidence and its report."""
        if self._outcome.chosen is None:
            describe(self._outcome, step, reader)

    def count_page(self, step: Step) -> None:
        self._outcome.pages_read += 1
        if self._is_new_search and len(self._first_pages) < 2:
            self._first_pages.add(hash(tuple(text for text, _ in step.rows)))
        self._is_new_search = False

    def add(self, search: Search, own: Outcome) -> int:
        """Gives the number of searches so far."""
        self._outcome.searches.append(search)
        self._outcome.failed += own.failed
        for warning in own.warnings:
            self._warn(search, warning)
        self._is_new_search = True
        return len(self._outcome.searches)

    def still_capped(self, place: int, warning: ResultWarning) -> None:
        search = self._outcome.searches[place] = replace(self._outcome.searches[place], status="capped")
        self._warn(search, warning)

    def close(self) -> None:
        outcome, searches = self._outcome, self._outcome.searches
        for code, count in self._kinds.items():
            if count > _SPELLED_OUT:
                outcome.warn([ResultWarning(code, f"{count - _SPELLED_OUT:,} more warning(s) of the kind {code}")])
        statuses = Counter(search.status for search in searches)
        if len(searches) > 1 and len(self._first_pages) == 1 and not statuses["empty"] and not statuses["failed"]:
            text = "every search gave the same rows: the site may ignore the values, so check the names of the fields"
            outcome.warn([ResultWarning("search-ignored", text)])
        if searches and statuses["empty"] == len(searches):
            outcome.warn([ResultWarning("no-results", f"none of the {len(searches):,} searches has a hit")])
        for status, label in _NAMED.items():
            if statuses[status]:
                names = "; ".join(str(search) for search in searches if search.status == status)
                outcome.notes.append(f"{label} ({statuses[status]:,} of {len(searches):,} searches): {names}")
        outcome.stop_reason = "the searches were run"

    def _warn(self, search: Search, warning: ResultWarning) -> None:
        if warning.code in _OF_THE_LAYOUT:
            is_said = any(said.code == warning.code for said in self._outcome.warnings)
            self._outcome.warn([] if is_said else [warning])
            return
        self._kinds[warning.code] += 1
        if self._kinds[warning.code] <= _SPELLED_OUT:
            self._outcome.warn([ResultWarning(warning.code, f"{search}: {warning}")])
