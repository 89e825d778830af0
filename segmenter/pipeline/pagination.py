"""Following a list over its result pages, and knowing why it ended."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING

from segmenter.cues.paging.letters import index_of
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.obstacles import FAILURES, is_cut_short, leads_home, trouble
from segmenter.errors import DriftError, FetchError, ResultWarning, SegmenterError
from segmenter.page import Page
from segmenter.pipeline.completeness import End, Ending, RowCount
from segmenter.pipeline.json_reader import JsonReader
from segmenter.pipeline.later_pages import LaterPages, UnsureError
from segmenter.pipeline.locating import Start, locate
from segmenter.pipeline.moves import Move, Moves, Way
from segmenter.pipeline.query import Query
from segmenter.pipeline.readers import Reader
from segmenter.pipeline.step import Step
from segmenter.web.http.messages import Request
from segmenter.web.paging import follow
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.pipeline.template_reader import TemplateReader

_log = logging.getLogger(__name__)

_MOST_REPEATED_PAGES = 3  # pages in a row with nothing new; so far a list may shift while it is read
_NAMED = (Way.LINK, Way.NUMBER)
_BY_SCRIPT = "only a script can fetch the next page"
_CUT_SHORT = ResultWarning("cut-short", "the page stops in the middle, so its last records may be missing: try later")


class Pagination:
    """Iterates over the result pages. Afterwards it has the `ending`, and the warnings about completeness."""

    def __init__(
        self,
        site: Site,
        page: Page,
        query: Query,
        template: TemplateReader | None = None,
        first: tuple[Start, Step] | None = None,
    ) -> None:
        """`first` is the page as one of many searches has read it. Such a search enters no A to Z index."""
        self._site = site
        self._query = query
        self._template = template
        self._start, self.first = first or self._read_first(page)
        letters = [] if first else self._enter_index() if query.pages != 1 else None
        self.reader: Reader = self._start.reader
        total = self.reader.paging.total if isinstance(self.reader, JsonReader) else None
        self.row_count = RowCount(self.first, total)
        self.row_count.add(len(self.first.rows), len(self.first.rows))
        self._moves = Moves(self.first, self.reader, query, letters)
        self._request = site.request_for(self.first.current.answer)
        self._later = LaterPages(site, self._start, self.first, self._request, self.row_count, self._moves)
        self._repeated_pages = 0
        self.pages_read = 0
        self.ending = Ending(End.LAST_PAGE, "the page has no list")

    def __iter__(self) -> Iterator[Step]:
        step: Step | None = self.first
        while step is not None:
            self.pages_read += 1
            yield step
            step = self._after(step) if self.first.rows and not self._site.is_halted else None
        _log.info("paging ended: %s", self.ending.reason)

    @property
    def failed(self) -> list[str]:
        """The address of the result page that could not be had."""
        if self.ending.error is not None:
            return [self.ending.error.url or ""]
        cause = self.first.why_empty
        return [self._request.url] if cause and cause.code in FAILURES else []

    def warnings(self) -> Iterator[ResultWarning]:
        if not self.first.rows or self._site.is_halted:
            return
        yield from self.row_count.warnings(self.ending, is_main_list=not self._query.list_number)
        is_alone = self.pages_read == 1 and self.ending.kind is End.LAST_PAGE and not self.row_count.has_total
        if is_alone and is_cut_short(self.first.current.whole):
            yield _CUT_SHORT
        asked = self._site.request_for(self.first.current.answer)
        if not asked.is_search and leads_home(self.first.current.answer, asked.url):
            text = f"{asked.url} leads to the front page, so these rows may not be its list: check the address"
            yield ResultWarning("redirected", text)
        if self._query.next and not self._moves.has_matched and not self.row_count.has_total:
            text = f"`next` ({self._query.next}) matches nothing, so only one page was read: check the selector"
            yield ResultWarning("unworked-control", text)

    def _read_first(self, page: Page) -> tuple[Start, Step]:
        """A notice or half a page is asked for again, and is not left in a saved site."""
        site, request = self._site, self._site.request_for(page)
        for tries in count(1):
            try:
                start = locate(page, site, self._query, self._template)
                step = start.first_step(site)
            except FetchError:
                site.discard(request)
                if not (trouble(page) and site.may_retry(request, tries)):
                    raise
            else:
                cause = step.why_empty
                is_doubtful = not step.rows and site.was_saved(page) and not says_no_results(page)
                if cause and cause.code in FAILURES:
                    site.discard(request)
                may_pass = trouble(page) if cause else is_cut_short(page)
                if not ((may_pass or is_doubtful) and site.may_retry(request, tries)):
                    break
            page = site.page(request)
        return start, step

    def _enter_index(self) -> list[Request] | None:
        """From a page that only has an A to Z index, go to its first letter with records. Gives the other letters."""
        page, spans = self.first.current.whole, self.first.segmentation.spans
        links = [] if self._start.refusal or self._query.next or says_no_results(page) else index_of(page)
        starts = {link.start for link in links}
        if not links or not all(span.start in starts or len(page.text(*span)) <= 3 for span in spans):
            return None
        letters = list(filter(None, (follow(page, link) for link in links)))
        while letters:
            self._start, self.first = self._read_first(self._site.page(letters.pop(0)))
            if self.first.rows or self.first.why_empty:
                break
        return letters

    def _after(self, last: Step) -> Step | None:
        """The next page that the site gives. If there is none, `ending` says why."""
        ending = None
        while move := self._moves.next(last, self._request):
            if self._later.has_read(move.request):
                ending = (
                    ending if move.way is Way.LETTER else self._unsure("the pager leads back to a page already read")
                )
                continue
            # Only by scrolling does one learn whether that brings more.
            if move.way is not Way.SCROLL and (limit := self._limit(move)):
                return self._end(limit)
            try:
                step = self._later.take(move, last, self._request)
            except UnsureError as doubt:
                ending = self._unsure(str(doubt))
                continue
            except SegmenterError as error:
                if isinstance(error, DriftError) and self._template is not None:
                    raise
                error.url = move.request.url
                return self._end(self._failure(error))
            if step is None:
                ending = ending or (
                    Ending(End.LAST_PAGE, "the next page has no records") if move.way in _NAMED else None
                )
            elif step.rows or not move.in_browser or (move.way is Way.PRESS and self._later.showed_hidden_rows):
                return self._arrive(step, move)
            else:  # the browser has moved on all the same
                last, self._request = step, move.request
        if not self.row_count.has_total and self._is_unworked(last, ending):
            reason = "the browser got no more rows" if last.current.whole.rendered else _BY_SCRIPT
            return self._end(Ending(End.UNWORKED, reason))
        return self._end(ending or Ending(End.LAST_PAGE, "there is no next page"))

    def _is_unworked(self, last: Step, ending: Ending | None) -> bool:
        if ending is not None or self._moves.has_tried(Way.GUESS):
            return False
        return not (self._moves.has_tried(Way.PRESS) and self.row_count.is_done) and self._moves.goes_on(last)

    def _arrive(self, step: Step, move: Move) -> Step | None:
        self._repeated_pages = 0 if step.rows or move.in_browser else self._repeated_pages + 1
        if limit := self._limit(move):
            return self._end(limit)
        if self._repeated_pages >= _MOST_REPEATED_PAGES:
            return self._end(Ending(End.UNSURE, "the next page repeats the records of an earlier one"))
        self._later.keep(step, move)
        self._moves.worked(move)
        self._request = move.request
        return step

    def _limit(self, move: Move) -> Ending | None:
        limits = self._query.settings.limits
        if self.pages_read == self._query.pages:
            return Ending(End.ASKED, "the pages asked for were read")
        if self.pages_read < limits.result_pages:
            return None
        error = limits.refusal("result_pages", "the list has more result pages")
        error.url = move.request.url
        return self._failure(error)

    def _unsure(self, reason: str) -> Ending:
        return Ending(End.LAST_PAGE if self.row_count.is_done else End.UNSURE, reason)

    def _failure(self, error: SegmenterError) -> Ending:
        return Ending(End.FAILED, f"result page {self.pages_read + 1} failed", error)

    def _end(self, ending: Ending) -> Step | None:
        self.ending = ending
        return None
