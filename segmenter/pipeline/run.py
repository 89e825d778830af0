"""The one path of every run: from seeds, through result pages and their verdicts, to records."""

from __future__ import annotations

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from segmenter.cues.status.verdict import Kind, Role
from segmenter.errors import DriftError, ExampleError, LoginError, ResultWarning, SegmenterError
from segmenter.page import Page
from segmenter.pipeline import warnings as warn
from segmenter.pipeline.header import Header, UnknownColumnError
from segmenter.pipeline.paging.pagination import Pagination
from segmenter.pipeline.paging.seen_records import Fingerprint, Fingerprinter, SeenRecords
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.layout import Layout, Located, rows_of_pages
from segmenter.pipeline.reading.locating import with_examples
from segmenter.pipeline.reading.offers import notes_on, offers
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome, Record, Search
from segmenter.pipeline.searches.first_pages import FirstPages, Pending, Tracker
from segmenter.pipeline.searches.look_ahead import LookAhead
from segmenter.pipeline.searches.seeds import Seed, Seeds
from segmenter.pipeline.searches.summary import Branch, SearchSummary
from segmenter.web.http.messages import Request

if TYPE_CHECKING:
    from segmenter.pipeline.reading.every_list import EveryList

_log = logging.getLogger(__name__)

_OWN_PAGES = 24  # that are aligned at a time

Pages = Generator[Sequence[Record], None, None]  # the new records of one page after another


class _OwnPage(NamedTuple):
    seed: Seed
    page: Page


class Run:
    """Gives the records page by page, and fills in the outcome."""

    def __init__(
        self,
        seeds: Seeds,
        query: Query,
        template: Layout | None,
        header: Header,
        outcome: Outcome,
        tracker: Tracker | None,
    ) -> None:
        self._tracker = tracker
        self._seeds = seeds
        self._site = seeds.site
        self._query = query
        self._header = header
        self._outcome = outcome
        self._first_pages = FirstPages(seeds, query, template, tracker)
        self._summary = SearchSummary(outcome, query)
        self._fingerprinter = Fingerprinter(across=bool(query.narrow or query.unique), narrowed=query.narrowed_names)
        self._table = SeenRecords(self._fingerprinter)  # of all seeds
        self._own_pages: list[_OwnPage] = []
        self._own_layout: Layout | None = None
        self._tables: EveryList | None = None
        self._more_seeds = 0  # from splitting
        self._done = 0
        self._cap: int | None = None  # the rows that the site gave for a search that it capped
        self.first_records: Sequence[Record] = ()  # of the page that stands for the run
        self.has_many_seeds = seeds.are_many
        self.latest: tuple[ResultPage | Page, Sequence[Row]] | None = None  # behind the records that were last given

    def pages(self) -> Pages:
        site, outcome, seeds = self._site, self._outcome, iter(self._seeds)
        first = next(seeds)
        self._header.search_for(self._seeds.names)
        if self._query.tables:
            from segmenter.pipeline.reading.every_list import EveryList

            self._tables = EveryList(
                self._query, outcome, self._seeds.names, lambda: site.secrets, self._first_pages.layout
            )
        if not self._seeds.are_many:
            yield from self._read(Pending(first), None, outcome)
            yield from self._rows_of_own_pages()
        else:
            try:
                if not first.is_detail:
                    self._first_pages.search_for_nonsense(first)
                yield from self._each_of(chain([first], seeds), None)
                yield from self._rows_of_own_pages()
            finally:
                self._summary.close()
        # One search with no hit may look like the form's page. Of several, the summary can tell better.
        outcome.warn(one for one in site.warnings if one.code != "search-ignored" or len(outcome.searches) <= 1)
        if (layout := self._first_pages.layout) and layout.model:
            outcome.notes += [*offers(layout.model, site.secrets), *notes_on(layout.model)]
        if layout := self._first_pages.layout or self._own_layout:
            outcome.warn(layout.warnings)
            outcome.notes += layout.notes
        outcome.notes += site.notes
        if site.is_halted:  # the interrupt has waited for the rows that were in hand
            raise KeyboardInterrupt

    def _each_of(self, seeds: Iterator[Seed], parent: Branch | None) -> Pages:
        with closing(LookAhead(self._seeds, self._first_pages, self._advance)) as ahead:
            layout = self._first_pages.layout
            if (layout is None or layout.model is None) and not self._query.as_details:
                ahead.teach(seeds)
                if (layout := self._first_pages.layout) and layout.model:
                    warn.describe(self._outcome, layout.model)
            for search in chain(ahead, map(Pending, seeds)):
                if self._site.is_halted and search.page is None:
                    return
                yield from self._search(search, Branch(SeenRecords(self._fingerprinter), parent))

    def _search(self, search: Pending, branch: Branch) -> Pages:
        """One of many seeds. Its failure stops no other."""
        own, entry = Outcome(), Search(self._seeds.described(search.seed), "done")
        _log.info("search: %s", entry)
        try:
            yield from self._read(search, branch, own)
        except SegmenterError as error:
            is_of_own_pages = isinstance(error, DriftError) and self._query.as_details
            if (
                is_of_own_pages
                or isinstance(error, UnknownColumnError | ExampleError)
                or (isinstance(error, LoginError) and not self._outcome.pages_read)
            ):
                raise
            own.fail([error.url or str(entry)])
            own.warn([ResultWarning("search-failed", str(error))])
        except KeyboardInterrupt:
            if self._site.is_halted or not self._own_pages:
                raise
            self._site.halt()
            return
        codes = {warning.code for warning in own.warnings}
        entry = replace(entry, status="done" if own.pages_read else "empty", records=branch.added)
        if codes & {"search-failed", "page-failed"}:
            self._end(replace(entry, status="failed"), own, branch)
        elif "capped" in codes:
            yield from self._split(search.seed, entry, own, branch)
        else:
            self._end(entry, own, branch)

    def _read(self, search: Pending, branch: Branch | None, own: Outcome) -> Pages:
        """`own` gets the seed's warnings, and counts its pages that have hits. With no `branch` it is the only seed."""
        seed, first_pages = search.seed, self._first_pages
        if seed.is_detail:
            yield from self._add_own_page(_OwnPage(seed, first_pages.own_page(seed)), branch, own)
            return
        is_blank = bool(self._query.narrow) and not seed.values and not self._query.form
        located = first_pages.read(search, Role.ALONE if branch is None or is_blank else Role.ONE_OF_MANY)
        located, letters = (located, []) if branch else first_pages.enter_index(located)
        page, verdict = located.page, located.verdict
        is_unread = verdict.is_failure or verdict.kind is Kind.NEEDS_BROWSER
        if is_unread and (
            branch or self._tracker or self._query.template is not None
        ):  # a nightly run must not take it for no rows
            raise verdict.error(page.request.url)
        if verdict.kind is Kind.RECORDS:
            yield from self._pages(seed, first_pages.adopted(located), letters, branch, own)
        elif branch is None:
            self._outcome.pages_read, self._outcome.stop_reason = 1, "the page has no list"
            warn.note_page(own, page, located.layout)
        else:
            self._summary.count_page(page)
            if verdict.kind is Kind.SINGLE_HIT:
                yield from self._add_own_page(_OwnPage(seed, page.document), branch, own)
            elif verdict.kind is Kind.TOO_MANY:
                own.warn([ResultWarning.of(verdict.reason, "capped")])
            elif verdict.kind is Kind.NO_LIST:
                own.warn([ResultWarning("capped", "the site shows nothing for an empty search")])

    def _pages(
        self, seed: Seed, located: Located, letters: list[Request] | None, branch: Branch | None, own: Outcome
    ) -> Pages:
        yield from self._rows_of_own_pages()
        layout, settings = located.layout, self._query.settings
        pagination = Pagination(self._site, layout, located.page, self._fingerprinter, letters)
        page: ResultPage | None = located.page
        while page is not None:
            try:
                page = self._accept(seed, Located(layout, page), pagination, branch)
            except SegmenterError as error:
                if not own.pages_read:
                    raise
                pagination.fail(error, page.request.url, has_arrived=True)
                break
            own.pages_read += 1
            records = self._records(seed, page, layout)
            warn.note_page(own, page, layout)
            if own.pages_read == 2:
                warn.confirm_list(own, page)
            if branch:
                warn.describe(self._outcome, page)
                self._summary.count_page(page)
            if settings.progress and self._query.pages != 1:
                total = 0 if branch or self._query.pages == "all" else self._query.pages
                settings.progress("result pages", self._outcome.pages_read, total)
            if self._outcome.chosen and self._outcome.chosen.page is page.region:
                self.first_records = records
            yield records
            # The narrower searches will have the rest, so the later pages of a search known to be capped are spared.
            if own.pages_read == 1 and self._is_known_to_be_capped(seed, pagination):
                own.warn([ResultWarning("capped", "the site caps this search")])
                return
            if self._site.is_halted:
                return
            page = pagination.after(page)
        own.stop_reason, own.stated_total = pagination.ending.reason, pagination.row_count.total
        own.fail([pagination.ending.error.url or ""] if pagination.ending.error else [])
        own.warn(pagination.warnings())
        if any(warning.code == "capped" for warning in own.warnings):
            self._cap = max(self._cap or 0, pagination.row_count.count)

    def _accept(self, seed: Seed, located: Located, pagination: Pagination, branch: Branch | None) -> ResultPage:
        """The page with its rows, and with the detail cells of those that the table lacks."""
        page = self._first_pages.learn(located)
        if branch is not None:
            branch.total = pagination.row_count.total or 0
            rows = pagination.fingerprints
            page = replace(page, new=[place for place in page.new if self._admit(rows[place], branch)])
        due = page.new
        if self._tracker is not None and self._query.details:
            records = zip(page.new, self._records(seed, page, located.layout), strict=True)
            due = [place for place, record in records if self._tracker.needs_details(record)]
        return replace(
            self._first_pages.uninterrupted(located.layout.add_details, replace(page, new=due)), new=page.new
        )

    def _admit(self, row: Fingerprint, branch: Branch) -> bool:
        is_new = branch.admit(row)
        if not self._table.add_row(row, branch.times) and is_new:
            self._summary.found_again += 1
            is_new = not self._query.unique
        branch.added += is_new
        return is_new

    def _records(self, seed: Seed, page: ResultPage, layout: Layout) -> Sequence[Record]:
        rows = self._tables.take(page, seed.values) if self._tables else page.new_rows
        self.latest = page, rows
        self._update_header(layout.columns, layout.detail_columns, layout)
        texts = [page.region.text(*page.spans[place]) for place in page.new]
        return self._header.records(texts, rows, page.region.url, seed.values, self._site.secrets)

    def _update_header(self, columns: Sequence[str], detail_columns: Sequence[str], layout: Layout) -> None:
        if self._tables:
            columns, detail_columns = self._tables.columns.kept(columns), self._tables.details.kept(detail_columns)
        self._header.update(columns, detail_columns, layout.first_columns)

    def _add_own_page(self, own_page: _OwnPage, branch: Branch | None, own: Outcome) -> Pages:
        """It waits for its peers, which show what is boilerplate."""
        own.pages_read = 1
        if own_page.seed.is_detail and branch:
            self._outcome.pages_read += 1
        row = self._fingerprinter.of_own_page(own_page.page.url)
        if branch is not None:
            if (self._table if self._query.unique else branch.lineage[-1].seen).has_link(row):
                branch.cover(row)
                return
            if not self._admit(row, branch):
                return
        self._own_pages.append(own_page)
        if len(self._own_pages) >= _OWN_PAGES:
            yield from self._rows_of_own_pages()

    def _rows_of_own_pages(self) -> Pages:
        waiting, self._own_pages = self._own_pages, []
        if not waiting:
            return
        pages, layout = [page for _, page in waiting], self._first_pages.layout or self._own_layout
        is_first = self._own_layout is None
        if layout is None and self._tracker is not None and self._query.as_details:
            layout = self._tracker.adopt_pages(pages, self._seeds.names)
        layout = self._own_layout = layout or with_examples(InferredLayout(self._query), self._query)
        try:
            rows = rows_of_pages(pages, layout)
        except DriftError as error:
            if is_first:
                raise
            self._outcome.fail(page.url for page in pages)
            self._outcome.warn([ResultWarning("page-failed", f"{len(pages)} page(s) gave no row: {error}")])
            return
        names = dict.fromkeys([*layout.detail_columns, *(name for row in rows for name in row.detail_cells)])
        warn.note_own_pages(self._outcome, pages, rows, layout)
        rows = self._tables.take_own_pages(pages, rows) if self._tables else rows
        self._update_header(layout.columns if layout.model else (), list(names), layout)
        for (seed, page), row in zip(waiting, rows, strict=True):
            self.latest = page, [row]
            yield self._header.records([page.text()], [row], page.url, seed.values, self._site.secrets)

    def _is_known_to_be_capped(self, seed: Seed, pagination: Pagination) -> bool:
        is_due = self._cap is not None and self._query.pages == "all" and pagination.row_count.exceeds(self._cap)
        return is_due and bool(self._query.narrow) and bool(self._seeds.narrower(seed)[1])

    def _split(self, seed: Seed, entry: Search, own: Outcome, branch: Branch) -> Pages:
        name, parts = self._seeds.narrower(seed) if self._query.narrow and not self._site.is_halted else ("", [])
        limits, total = self._query.settings.limits, self._seeds.count + self._more_seeds + len(parts)
        if parts and total > limits.searches:
            refusal = limits.refusal("searches", f"to split it would make {total:,} searches")
            own.warnings.insert(0, ResultWarning("capped", str(refusal)))
        if not parts or total > limits.searches:
            self._end(replace(entry, status="capped"), own, branch)
            return
        self._more_seeds += len(parts)
        own.warnings = [warning for warning in own.warnings if warning.code != "capped"]
        place = self._end(replace(entry, status="split"), own, branch)
        yield from self._each_of(iter(parts), branch)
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
            self._query.settings.progress(self._summary.noun, done, self._seeds.count + self._more_seeds)
