"""From one result page to the next, until there is a reason to stop."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence

from segmenter.cues.json.paging import Paging
from segmenter.cues.paging.words import counted_on
from segmenter.cues.status.obstacles import is_cut_short, leads_home
from segmenter.cues.status.verdict import Kind
from segmenter.errors import ResultWarning, SegmenterError
from segmenter.pipeline.paging.completeness import End, Ending, RowCount
from segmenter.pipeline.paging.later_pages import LaterPage, PageTurn
from segmenter.pipeline.paging.paginators import KEPT_ROWS, NextRequest, Paginator, Promise, goes_on
from segmenter.pipeline.paging.seen_records import Fingerprint, Fingerprinter, SeenRecords
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.web.http.messages import Request

_log = logging.getLogger(__name__)

_MOST_REPEATED_PAGES = 3  # pages in a row with nothing new; so far a list may shift while it is read
_MOST_EMPTY_PAGES = 5  # in a row; some services give a new cursor for ever
_BY_SCRIPT = "only a script can fetch the next page"
_CUT_SHORT = ResultWarning("cut-short", "the page stops in the middle, so its last records may be missing: try later")


class Pagination:
    """The pages of one list after its `first`. Afterwards it has the `ending`, and the warnings on completeness."""

    def __init__(
        self, layout: Layout, first: ResultPage, fingerprinter: Fingerprinter, letters: list[Request] | None
    ) -> None:
        self._first = first
        self._query = first.query
        self._seen = SeenRecords(fingerprinter)
        self.row_count = RowCount(first, self._seen)
        self._paginator = Paginator(layout, self.row_count, letters)
        self._fingerprints: Sequence[Fingerprint] = ()
        self._repeated_pages = 0
        self._has_matched = False  # the user's selector for "next", on some page
        self.ending = Ending(End.LAST_PAGE, "there is no next page")

    @property
    def fingerprints(self) -> Sequence[Fingerprint]:
        """Of the latest page's records. A run of one page never needs them."""
        if not self._fingerprints:
            self._fingerprints = self._seen.fingerprinter(self._first.region, self._first.segmentation)
            self._seen.add_page(self._fingerprints)
        return self._fingerprints

    def after(self, last: ResultPage) -> ResultPage | None:
        """The next page that the site gives. If there is none, `ending` says why."""
        ending, tried, answers = None, list[NextRequest](), list[LaterPage]()
        if self._query.next and not self._has_matched:
            self._has_matched = bool(last.document.elements.select(self._query.next))
        while step := self._paginator.next_request(last, tried):
            tried.append(step)
            if step.request.key in self.row_count.keys:
                if not step.starts_section:
                    ending = self._unsure("the pager leads back to a page already read")
                continue
            # Only by scrolling does one learn whether that brings more.
            if not step.is_scroll and (limit := self._limit(step)):
                return self._end(limit)
            size = len(self.fingerprints)
            try:
                later = PageTurn(self._paginator, step, last).fetch()
            except SegmenterError as error:
                self.fail(error, step.request.url)
                return None
            if later.page is None or later.verdict.kind is not Kind.RECORDS:
                ending = self._after_no_records(step, later) or ending
                answers.append(later)
                if later.page and len(answers) <= _MOST_EMPTY_PAGES and self._has_cursor(later.page):
                    self.row_count.keys.add(step.request.key)
                    last, tried = later.page, []
                elif last.paging and not last.paging.is_certain and later.page and not later.page.spans:
                    return self._end(ending or self.ending)  # the service has understood, and has no more
            elif later.page.new or not step.in_browser or (later.novelty.is_part and not step.is_scroll):
                return self._arrive(step, last, later, size)  # a press may show rows that the first page held, hidden
            else:  # the browser has moved on all the same
                last = later.page
        unworked = self._unfollowed(last.paging, answers) if last.paging else self._unworked(last, tried)
        return self._end(ending or unworked or self.ending)

    def fail(self, error: SegmenterError, url: str, *, has_arrived: bool = False) -> None:
        """End with a page that could not be had, or whose detail pages could not be read."""
        error.url = url
        self._end(Ending(End.FAILED, f"result page {self.row_count.pages + (not has_arrived)} failed", error))

    def warnings(self) -> Iterator[ResultWarning]:
        first, count = self._first, self.row_count
        yield from count.warnings(self.ending)
        is_alone = count.pages == 1 and self.ending.kind is End.LAST_PAGE and not count.has_total
        if is_alone and is_cut_short(first.document):
            yield _CUT_SHORT
        if not first.request.referer and leads_home(first.fetched, first.request.url):
            text = f"{first.request.url} leads to the front page, so these rows may not be its list: check the address"
            yield ResultWarning("redirected", text)
        if self._query.next and not self._has_matched and not count.has_total:
            text = f"`next` ({self._query.next}) matches nothing, so only one page was read: check the selector"
            yield ResultWarning("unworked-control", text)

    def _has_cursor(self, page: ResultPage) -> bool:
        """Whether an empty answer leads on. A service that filters each page after reading it may give such."""
        paging, count = page.paging, self.row_count
        if page.spans or paging is None or not paging.goes_on or count.has_total:
            return False
        step = self._paginator.next_request(page, ())
        return step is not None and step.request.key not in count.keys and not counted_on(step.request.url, 1)

    def _after_no_records(self, step: NextRequest, later: LaterPage) -> Ending | None:
        if later.verdict.kind is Kind.UNSURE:
            return self._unsure("the next page has no records")
        is_named = step.promise in (Promise.LINKED, Promise.CERTAIN) and not step.in_browser
        return Ending(End.LAST_PAGE, "the next page has no records") if is_named else None

    def _unfollowed(self, paging: Paging, answers: Sequence[LaterPage]) -> Ending | None:
        """For JSON with any sign of more, after every way on has brought nothing. A total is checked by the count."""
        was_ignored = self.row_count.pages == 1 and (not answers or any(answer.rows for answer in answers))
        if not self.row_count.has_total and paging.goes_on:
            return Ending(End.UNFOLLOWED, "the data says that there is more")
        return Ending(End.UNFOLLOWED, "the answer is a full page") if paging.is_full and was_ignored else None

    def _unworked(self, last: ResultPage, tried: Sequence[NextRequest]) -> Ending | None:
        was_guessed = any(step.promise is Promise.NONE and not step.in_browser for step in tried)
        was_pressed = any(step.in_browser and not step.is_scroll for step in tried)
        if self.row_count.has_total or was_guessed or (was_pressed and self.row_count.is_done):
            return None
        if not goes_on(last, is_first=self.row_count.pages == 1):
            return None
        return Ending(End.UNWORKED, "the browser got no more rows" if last.document.rendered else _BY_SCRIPT)

    def _arrive(self, step: NextRequest, last: ResultPage, later: LaterPage, size: int) -> ResultPage | None:
        """`size` is that of the page before."""
        rows, novelty = later.rows, later.novelty
        self._repeated_pages = 0 if novelty.new or step.in_browser else self._repeated_pages + 1
        if limit := self._limit(step):
            return self._end(limit)
        if self._repeated_pages >= _MOST_REPEATED_PAGES:
            return self._end(Ending(End.UNSURE, "the next page repeats the records of an earlier one"))
        # A list that grows in place, or is scrolled through, shows rows again by design.
        is_joined = step.is_scroll or novelty.overlap >= min(size, KEPT_ROWS if step.in_browser else size)
        carried = novelty.overlap if is_joined and novelty.new else 0
        carried = len(rows) if step.in_browser and novelty.is_part else carried
        self._seen.add_page(rows)
        self.row_count.add(novelty, len(rows) - carried, starts_chain=step.starts_section)
        if step.is_scroll and len(novelty.new) == len(rows):
            self.row_count.gaps += 1
        if later.page and not step.starts_section and (gap := later.page.position.gap_after(last.position)):
            self.row_count.skipped.append(gap)
        self.row_count.keys.add(step.request.key)
        self._fingerprints, self.row_count.last = rows, later.page or last
        self._paginator.has_scrolled |= step.is_scroll
        return later.page

    def _limit(self, step: NextRequest) -> Ending | None:
        limits, pages = self._query.settings.limits, self.row_count.pages
        if pages == self._query.pages:
            return Ending(End.ASKED, "the pages asked for were read")
        if pages < limits.result_pages:
            return None
        error = limits.refusal("result_pages", "the list has more result pages")
        error.url = step.request.url
        return Ending(End.FAILED, f"result page {pages + 1} failed", error)

    def _unsure(self, reason: str) -> Ending:
        return Ending(End.LAST_PAGE if self.row_count.is_done else End.UNSURE, reason)

    def _end(self, ending: Ending) -> ResultPage | None:
        _log.info("paging ended: %s", ending.reason)
        self.ending = ending
        return None
