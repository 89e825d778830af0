"""The one path of every run: from seeds, through result pages and their verdicts, to records."""

from __future__ import annotations

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from segmenter.cues.status.obstacles import withdrawal
from segmenter.cues.status.verdict import Kind, Role, is_no_hit
from segmenter.errors import DriftError, ExampleError, FetchError, LoginError, ResultWarning, SegmenterError
from segmenter.page import Page
from segmenter.pipeline import warnings as warn
from segmenter.pipeline.header import Entry, Header, UnknownColumnError, entries_of
from segmenter.pipeline.paging.pagination import Pagination
from segmenter.pipeline.paging.seen_records import Fingerprinter, SeenRecords
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.layout import Layout, Located, rows_of_pages
from segmenter.pipeline.reading.locating import fetch_alone, with_examples
from segmenter.pipeline.reading.offers import offers
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Outcome, Record, Search
from segmenter.pipeline.searches.first_pages import FirstPages, Pending
from segmenter.pipeline.searches.look_ahead import LookAhead
from segmenter.pipeline.searches.seeds import Seed
from segmenter.pipeline.searches.summary import Branch, SearchSummary
from segmenter.pipeline.searches.values import all_names
from segmenter.web.http.messages import Request

if TYPE_CHECKING:
    from segmenter.pipeline.reading.every_list import EveryList

_log = logging.getLogger(__name__)

_OWN_PAGES = 24  # that are aligned at a time

Pages = Generator[Sequence[Record], None, None]  # the new records of one page after another


class Run:
    """Gives the records page by page, and fills in the outcome."""

    def __init__(self, first_pages: FirstPages, header: Header, outcome: Outcome) -> None:
        self._first_pages = first_pages
        self._seeds = seeds = first_pages.seeds
        self._site = seeds.site
        self._query = query = seeds.query
        self._header = header
        self._outcome = outcome
        narrowed = all_names(query.narrow_values)
        self._fingerprinter = Fingerprinter(across=bool(query.narrow or query.unique), narrowed=narrowed)
        self._summary = SearchSummary(outcome, seeds, self._fingerprinter)
        self._own_pages: list[tuple[Seed, Page]] = []
        self._own_layout: Layout | None = None
        self._tables: EveryList | None = None
        self._cap: int | None = None  # the rows that the site gave for a search that it capped
        self.first_records: Sequence[Record] = ()  # of the page that stands for the run
        self.latest: tuple[ResultPage | Page, Sequence[Entry]] | None = None  # behind the records that were last given

    def pages(self) -> Pages:
        site, outcome, seeds = self._site, self._outcome, iter(self._seeds)
        first = next(seeds)
        self._header.search_for(self._seeds.names)
        if self._query.tables:
            from segmenter.pipeline.reading.every_list import EveryList
            from segmenter.pipeline.reading.other_tables import OtherTables

            tables = OtherTables(self._query, outcome, self._seeds.names, lambda: site.secrets)
            self._tables = EveryList(tables, self._first_pages.layout)
        if self._query.has_many_seeds:
            with closing(self._summary):
                if not self._query.as_details:
                    self._first_pages.search_for_nonsense(first)
                yield from self._each_of(chain([first], seeds), None)
                yield from self._rows_of_own_pages()
        else:
            yield from self._read(Pending(first), Branch(first, SeenRecords(self._fingerprinter), outcome))
            yield from self._rows_of_own_pages()
        # One search with no hit may look like the form's page. Of several, the summary can tell better.
        outcome.warn(one for one in site.warnings if one.code != "search-ignored" or len(outcome.searches) <= 1)
        if layout := self._first_pages.layout or self._own_layout:
            outcome.notes += offers(layout.model, site.secrets) if layout.model else ()
            outcome.warn(layout.warnings)
            outcome.notes += layout.notes
        outcome.notes += site.notes
        if site.is_halted:  # the interrupt has waited for the rows that were in hand
            raise KeyboardInterrupt

    def _each_of(self, seeds: Iterator[Seed], parent: Branch | None) -> Pages:
        with closing(LookAhead(self._first_pages, self._summary.advance)) as ahead:
            layout = self._first_pages.layout
            if (layout is None or layout.model is None) and not self._query.as_details:
                ahead.teach(seeds)
                if (layout := self._first_pages.layout) and layout.model:
                    warn.describe(self._outcome, layout.model)
            for search in chain(ahead, map(Pending, seeds)):
                if self._site.is_halted and search.page is None:
                    return
                branch = Branch(search.seed, SeenRecords(self._fingerprinter), Outcome(), parent)
                yield from self._search(search, branch)

    def _search(self, search: Pending, branch: Branch) -> Pages:
        """One of many seeds. Its failure stops no other."""
        own, name = branch.outcome, str(Search(self._seeds.described(search.seed), "done"))
        _log.info("search: %s", name)
        try:
            yield from self._read(search, branch)
        except SegmenterError as error:
            if self._ends_the_run(error):
                raise
            own.fail([error.url or name])
            own.warn([ResultWarning("search-failed", str(error))])
        except KeyboardInterrupt:
            if self._site.is_halted or not self._own_pages:
                raise
            self._site.halt()
            return
        codes = {warning.code for warning in own.warnings}
        if codes & {"search-failed", "page-failed"}:
            self._summary.end(branch, "failed")
        elif "capped" in codes:
            yield from self._split(branch)
        else:
            self._summary.end(branch, "done" if own.pages_read else "empty")

    def _ends_the_run(self, error: SegmenterError) -> bool:
        """Whether the other seeds would fail in the same way."""
        if isinstance(error, LoginError):
            return not self._outcome.pages_read
        is_of_own_pages = isinstance(error, DriftError) and self._query.as_details
        return is_of_own_pages or isinstance(error, UnknownColumnError | ExampleError)

    def _split(self, branch: Branch) -> Pages:
        """Run the narrower searches of one that the site has capped."""
        name, parts = ("", []) if self._site.is_halted else self._seeds.narrower(branch.seed)
        own, limits, total = branch.outcome, self._query.settings.limits, self._seeds.count + len(parts)
        if parts and total > limits.searches:
            refusal = limits.refusal("searches", f"to split it would make {total:,} searches")
            own.warnings.insert(0, ResultWarning("capped", str(refusal)))
        if not parts or total > limits.searches:
            self._summary.end(branch, "capped")
            return
        self._seeds.count = total
        own.warnings = [warning for warning in own.warnings if warning.code != "capped"]
        self._summary.end(branch, "split")
        yield from self._each_of(iter(parts), branch)
        if not self._site.is_halted:
            self._summary.check_parts(branch, name)

    def _read(self, search: Pending, branch: Branch) -> Pages:
        """A seed's records, by the verdict on its first page."""
        seed, first_pages, own = search.seed, self._first_pages, branch.outcome
        is_alone = not self._query.has_many_seeds
        if self._query.as_details:
            own_page = fetch_alone(self._site, *self._seeds.request(seed))
            if not is_alone and is_no_hit(own_page):
                return
            if notice := withdrawal(own_page):
                raise FetchError(f'{own_page.url} has no record, only a notice ("{notice}")', url=own_page.url)
            yield from self._add_own_page(own_page, branch)
            return
        is_blank = bool(self._query.narrow) and not seed.values and not self._query.form
        located = first_pages.read(search, Role.ALONE if is_alone or is_blank else Role.ONE_OF_MANY)
        located, letters = first_pages.enter_index(located) if is_alone else (located, [])
        page, verdict = located.page, located.verdict
        is_unread = verdict.is_failure or verdict.kind is Kind.NEEDS_BROWSER
        is_nightly = first_pages.tracker or self._query.template is not None  # it must not take that for no rows
        if is_unread and (is_nightly or not is_alone):
            raise verdict.error(page.request.url)
        own.warn(warn.about_other_search(page))
        if verdict.kind is Kind.RECORDS:
            yield from self._pages(first_pages.adopted(located), letters, branch)
        elif is_alone:
            own.pages_read, own.stop_reason = 1, "the page has no list"
            warn.note_page(own, page, located.layout)
        else:
            self._summary.count_page(page)
            if verdict.kind is Kind.SINGLE_HIT:
                yield from self._add_own_page(page.document, branch)
            elif verdict.kind is Kind.TOO_MANY:
                own.warn([ResultWarning.of(verdict.reason, "capped")])
            elif verdict.kind is Kind.NO_LIST:
                own.warn([ResultWarning("capped", "the site shows nothing for an empty search")])

    def _pages(self, located: Located, letters: list[Request] | None, branch: Branch) -> Pages:
        """The records of a list's first page, and of those after it."""
        yield from self._rows_of_own_pages()
        layout, own, query = located.layout, branch.outcome, self._query
        pagination = Pagination(layout, located.page, self._fingerprinter, letters)
        page: ResultPage | None = located.page
        while page is not None:
            try:
                page = self._accept(Located(layout, page), pagination, branch)
            except SegmenterError as error:
                if not own.pages_read:
                    raise
                pagination.fail(error, page.request.url, has_arrived=True)
                break
            own.pages_read += 1
            records = self._records(branch.seed, page, layout)
            warn.note_page(own, page, layout)
            if own.pages_read == 2:
                warn.confirm_list(own, page)
            if self._query.has_many_seeds:
                warn.describe(self._outcome, page)
                self._summary.count_page(page)
            if query.settings.progress and query.pages != 1:
                total = 0 if query.has_many_seeds or query.pages == "all" else query.pages
                query.settings.progress("result pages", self._outcome.pages_read, total)
            if self._outcome.chosen and self._outcome.chosen.page is page.region:
                self.first_records = records
            yield records
            # The narrower searches will have the rest, so the later pages of a search known to be capped are spared.
            if own.pages_read == 1 and self._is_known_to_be_capped(branch.seed, pagination):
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

    def _is_known_to_be_capped(self, seed: Seed, pagination: Pagination) -> bool:
        is_due = self._cap is not None and self._query.pages == "all" and pagination.row_count.exceeds(self._cap)
        return is_due and bool(self._seeds.narrower(seed)[1])

    def _accept(self, located: Located, pagination: Pagination, branch: Branch) -> ResultPage:
        """The page with its rows, and with the detail cells of those that the table lacks."""
        page, tracker = self._first_pages.learn(located), self._first_pages.tracker
        if self._query.has_many_seeds:
            branch.total, rows = pagination.row_count.total or 0, pagination.fingerprints
            page = replace(page, new=[place for place in page.new if self._summary.admit(rows[place], branch)])
        due = page
        if tracker is not None and self._query.details:
            records = zip(page.new, self._records(branch.seed, page, located.layout), strict=True)
            due = replace(page, new=[place for place, record in records if tracker.needs_details(record)])
        return replace(self._first_pages.uninterrupted(located.layout.add_details, due), new=page.new)

    def _records(self, seed: Seed, page: ResultPage, layout: Layout) -> Sequence[Record]:
        self._outcome.addresses.learn(page.region.url, (row.detail_url for row in page.new_rows), self._site.secrets)
        entries = self._tables.take(page, seed.values) if self._tables else entries_of(page, seed.values)
        self.latest = page, entries
        self._update_header(layout.columns, layout.detail_columns, layout)
        return self._header.records(entries)

    def _update_header(self, columns: Sequence[str], detail_columns: Sequence[str], layout: Layout) -> None:
        if self._tables:
            columns, detail_columns = self._tables.columns.kept(columns), self._tables.details.kept(detail_columns)
        self._header.update(columns, detail_columns, layout.first_columns)

    def _add_own_page(self, page: Page, branch: Branch) -> Pages:
        """Let one record's own page wait for its peers, which show what is boilerplate."""
        branch.outcome.pages_read = 1
        if self._query.has_many_seeds:
            if self._query.as_details:
                self._outcome.pages_read += 1
            if not self._summary.admit_own_page(self._fingerprinter.of_own_page(page.url), branch):
                return
        self._own_pages.append((branch.seed, page))
        if len(self._own_pages) >= _OWN_PAGES:
            yield from self._rows_of_own_pages()

    def _rows_of_own_pages(self) -> Pages:
        waiting, self._own_pages = self._own_pages, []
        if not waiting:
            return
        pages, layout = [page for _, page in waiting], self._first_pages.layout or self._own_layout
        is_first, tracker = self._own_layout is None, self._first_pages.tracker
        if layout is None and tracker is not None and self._query.as_details:
            layout = tracker.adopt_pages(pages, self._seeds.names)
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
        entries = [Entry(page.text(), row, page, seed.values) for (seed, page), row in zip(waiting, rows, strict=True)]
        entries = self._tables.take_own_pages(entries) if self._tables else entries
        self._update_header(layout.columns if layout.model else (), list(names), layout)
        for entry in entries:
            self.latest = entry.page, [entry]
            yield self._header.records([entry])
