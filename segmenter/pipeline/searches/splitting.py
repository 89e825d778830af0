"""Many searches into one table: `each` multiplies them, and `narrow` splits those that the site caps."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, count
from typing import TYPE_CHECKING

from segmenter.cues.paging.extent import too_many_notice
from segmenter.cues.status.notices import says_no_results
from segmenter.errors import FetchError, LoginError, ResultWarning, SegmenterError
from segmenter.page import Page
from segmenter.pipeline.layout import Layout
from segmenter.pipeline.locating import Start
from segmenter.pipeline.look_ahead import MOST_REFUSED, LookAhead, Pending, is_in_address
from segmenter.pipeline.outcome import PageRecords, add_page
from segmenter.pipeline.overlaps import Branch, Overlaps
from segmenter.pipeline.pagination import Pagination
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome, Search, record_of
from segmenter.pipeline.search_form import SearchForm
from segmenter.pipeline.search_summary import SearchSummary
from segmenter.pipeline.step import Step
from segmenter.settings import SOLVERS
from segmenter.web.http.messages import WrongPageError
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.pipeline.template_reader import TemplateReader

_log = logging.getLogger(__name__)


class Searches:
    """Iterates over the records of each result page, and fills in the outcome."""

    def __init__(
        self, site: Site, form: SearchForm, query: Query, template: TemplateReader | None, outcome: Outcome
    ) -> None:
        self._site = site
        self._form = form
        self._narrow = list(query.narrow or ())
        self._query = replace(query, each=None, narrow=None)
        self._layout = Layout(site, self._query, template)
        self._summary = SearchSummary(outcome)
        self._total = form.count
        self._done = 0
        self._refused = 0
        self._cap: int | None = None  # the rows that the site gave for a search that it capped

    def __iter__(self) -> Iterator[PageRecords]:
        try:
            yield from self._each_of(self._form.searches(), None)
        finally:
            self._summary.close()

    def _each_of(self, searches: Iterator[dict[str, str]], parent: Branch | None) -> Iterator[PageRecords]:
        with closing(LookAhead(self._site, self._form, self._query, self._advance)) as ahead:
            if not self._layout.is_known:
                ahead.teach(self._layout, searches)
            if self._layout.model is not None:
                self._summary.describe(self._layout.model, self._layout.reader)
            unsent = (Pending(values) for values in searches)
            for search in chain(ahead, unsent):
                if self._site.is_halted and search.page is None:
                    return
                yield from self._search(search, Branch(parent.overlaps if parent else Overlaps(), parent))

    def _search(self, search: Pending, branch: Branch) -> Iterator[PageRecords]:
        _log.info("search: %s", Search(search.values, "done"))
        own, added = Outcome(), 0
        for page in self._read(search, branch, own):
            added += len(page.records)
            yield page
        codes = {warning.code for warning in own.warnings}
        entry = Search(search.values, "done" if own.pages_read else "empty", added)
        if codes & {"search-failed", "page-failed"}:
            self._end(replace(entry, status="failed"), own, branch)
        elif "capped" in codes and self._may_split(branch, own):
            yield from self._split(replace(entry, status="split"), own, branch)
        else:
            self._end(replace(entry, status="capped") if "capped" in codes else entry, own, branch)

    def _read(self, search: Pending, branch: Branch, own: Outcome) -> Iterator[PageRecords]:
        """`own` gets the search's warnings, and counts its pages that have hits."""
        try:
            start, first = self._first_page(search, branch)
        except SegmenterError as error:
            if isinstance(error, LoginError) and not self._summary.pages_read:
                raise
            own.failed.append(error.url or str(Search(search.values, "failed")))
            own.warn([ResultWarning("search-failed", str(error))])
            return
        if first.rows:
            pagination = Pagination(self._site, start.current.answer, self._query, first=(start, first))
            yield from self._pages(pagination, search, branch, own)
            return
        self._summary.count_page(first)
        if first.refusal and first.refusal.code == "single-hit":
            yield self._single_hit(first.current.whole, search, branch, own)
        elif notice := too_many_notice(first.current.whole):
            own.warn([ResultWarning("capped", f'the site refuses this search ("{notice}"): split it with `narrow`')])
        elif not search.values and not self._query.form and not says_no_results(first.current.whole):
            own.warn([ResultWarning("capped", "the site shows nothing for an empty search")])

    def _first_page(self, search: Pending, branch: Branch) -> tuple[Start, Step]:
        """A page that is no answer is asked for again, and is not left in a saved site."""
        if search.error is not None:
            raise search.error
        if self._refused >= MOST_REFUSED:
            raise FetchError(f"it was not sent, as the site refused {MOST_REFUSED} searches in a row: try later")
        page, request = search.page, search.request
        for tries in count(1):
            is_live = page is None
            if page is None or request is None:
                request = self._form.request(search.values)
                page = self._site.search(request)
            may_skip = is_in_address(request, page) and self._query.method not in SOLVERS
            self._site.is_needless = branch.overlaps.has_given if may_skip else None
            try:
                first = self._layout.read(page, search.values)
            except WrongPageError as error:
                self._site.discard(request)
                if is_live and not self._site.may_retry(request, tries):
                    self._refused += 1
                    error.url = request.url
                    raise
                page = None
            else:
                break
        self._refused = 0
        return first

    def _pages(self, pagination: Pagination, search: Pending, branch: Branch, own: Outcome) -> Iterator[PageRecords]:
        branch.total = pagination.row_count.total or 0
        cap = self._cap if branch.depth < len(self._narrow) and self._query.pages == "all" else None
        for step in pagination:
            new = replace(step, rows=self._new_rows(step.current.page, step.rows, branch))
            self._summary.describe(step, pagination.reader)
            self._summary.count_page(step)
            if self._query.settings.progress and self._query.pages != 1:
                self._query.settings.progress("result pages", self._summary.pages_read, 0)
            records = add_page(own, new, pagination.reader)
            branch.overlaps.note_given(record.detail_url for record in records if self._narrow)
            yield PageRecords(records, pagination.reader, search.values)
            # The narrower searches will have the rest, so the later pages of a search known to be capped are spared.
            if cap and own.pages_read == 1 and pagination.row_count.exceeds(cap):
                own.warn([ResultWarning("capped", "the site caps this search")])
                return
        own.failed += pagination.failed
        own.warn(pagination.warnings())
        if any(warning.code == "capped" for warning in own.warnings):
            self._cap = max(self._cap or 0, pagination.row_count.count)

    def _new_rows(self, page: Page, rows: list[tuple[str, Row]], branch: Branch) -> list[tuple[str, Row]]:
        if not self._narrow:
            return rows
        keys = branch.overlaps.keys(page, rows, branch.links)
        return [row for row, key in zip(rows, keys, strict=True) if branch.admit(key)]

    def _single_hit(self, page: Page, search: Pending, branch: Branch, own: Outcome) -> PageRecords:
        reader, rows = self._layout.reader, self._new_rows(page, [("", Row({}, page.url))], branch)
        text = "the site went straight to the only hit, so its row has nothing but its detail_url"
        own.warn([ResultWarning("single-hit", text)] * len(rows))
        own.pages_read = 1
        records = [record_of("", row, page.url, reader.columns, reader.detail_columns) for _, row in rows]
        return PageRecords(records, reader, search.values)

    def _may_split(self, branch: Branch, own: Outcome) -> bool:
        if branch.depth >= len(self._narrow) or self._site.is_halted:
            return False
        limits = self._query.settings.limits
        total = self._total + len(self._form.values[self._narrow[branch.depth]])
        if total > limits.searches:
            refusal = limits.refusal("searches", f"to split it would make {total:,} searches")
            own.warnings.insert(0, ResultWarning("capped", str(refusal)))
            return False
        self._total = total
        return True

    def _split(self, entry: Search, own: Outcome, branch: Branch) -> Iterator[PageRecords]:
        name = self._narrow[branch.depth]
        own.warnings = [warning for warning in own.warnings if warning.code != "capped"]
        place = self._end(entry, own, branch)
        yield from self._each_of(({**entry.values, name: value} for value in self._form.values[name]), branch)
        if not branch.has_gap and not self._site.is_halted and (shortfall := branch.shortfall(name)):
            self._summary.still_capped(place, ResultWarning("capped", f"{shortfall}: add values"))
            branch.mark_gap()

    def _end(self, entry: Search, own: Outcome, branch: Branch) -> int:
        if entry.status in ("failed", "capped"):
            branch.mark_gap()
        done = self._summary.add(entry, own)
        self._advance(done)
        return done - 1

    def _advance(self, done: int) -> None:
        """The searches that were sent ahead have been counted already."""
        if self._query.settings.progress and done > self._done:
            self._done = done
            self._query.settings.progress("searches", done, self._total)
