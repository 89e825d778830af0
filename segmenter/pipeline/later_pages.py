"""Fetching a later result page, and judging whether it is one.

Sites fail with the status 200. So a page that the pager named must go on with the list: it has records laid out like
the first page's, and new ones. Whatever else comes is asked for again, and then fails. Words only sharpen the message.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from segmenter.cues.paging.extent import row_indexes, says_the_end
from segmenter.cues.paging.letters import index_of
from segmenter.cues.paging.words import counted_on
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.obstacles import (
    consent_wall,
    is_cut_short,
    is_error_data,
    is_fragment,
    leads_home,
    obstacle,
    sent_to_consent,
    trouble,
    why_no_list,
)
from segmenter.cues.values.kinds import letter_runs
from segmenter.errors import DriftError
from segmenter.page import Page, Span
from segmenter.page.decoding import EmptyPageError
from segmenter.page.json_text import DamagedJsonError
from segmenter.page.urls import canonical
from segmenter.pipeline import fragments
from segmenter.pipeline.completeness import RowCount
from segmenter.pipeline.json_reader import JsonReader, data_lists
from segmenter.pipeline.locating import Start
from segmenter.pipeline.moves import KEPT_ROWS, Move, Moves, Way
from segmenter.pipeline.repeats import Deduped, RecordKey, SeenRecords
from segmenter.pipeline.result_page import ResultPage
from segmenter.pipeline.step import Step
from segmenter.web.http.messages import Request, StatusError, WrongPageError
from segmenter.web.site import Site

_log = logging.getLogger(__name__)

_PAST_THE_END = (400, 404, 410, 416, 422)  # what servers answer for a page after the last
_SMALLEST_PAGE = 5  # records


class UnsureError(Exception):
    """The next page is empty in a way that may be the end of the list, and may not."""


class LaterPages:
    def __init__(
        self, site: Site, start: Start, first: Step, request: Request, row_count: RowCount, moves: Moves
    ) -> None:
        self._site = site
        self._reader = start.reader
        self._unveil = start.unveil
        self._first = first
        self._query = first.current.query
        self._row_count = row_count
        self._moves = moves
        self._read = {request.key, canonical(first.current.whole.url)}
        self._seen = SeenRecords()
        self._last: tuple[Sequence[RecordKey], Deduped] | None = None  # of the page that `take` gave last
        self._size = len(first.rows)
        self._pages = 1
        if self._query.pages != 1 or first.current.whole.rendered:
            self._seen.add(_record_keys(first))

    def has_read(self, request: Request) -> bool:
        return request.key in self._read

    def take(self, move: Move, last: Step, last_request: Request) -> Step | None:
        """The page with its new records, or None if there is good reason to think that the list has no such page."""
        request, self._last = move.request, None
        for tries in count(1):
            try:
                step = self._fetch(move, last)
                if step is None or step.segmentation.spans:
                    return step and self._without_repeats(step, move, last)
                if self._is_the_end(step, move, last, last_request, tries):
                    break
            except (WrongPageError, DriftError, DamagedJsonError, EmptyPageError) as error:
                _log.info("%s", error)
                self._site.discard(request)
                if not self._site.may_retry(request, tries):
                    raise
        return None

    @property
    def showed_hidden_rows(self) -> bool:
        """The last press showed rows that the first page held already, hidden, so another may bring new ones."""
        return self._last is not None and self._last[1].is_part

    def keep(self, step: Step, move: Move) -> None:
        """Count the page that `take` gave last as read."""
        assert self._last is not None
        keys, deduped = self._last
        # A list that grows in place, or is scrolled through, shows rows again by design.
        is_joined = move.way is Way.SCROLL or deduped.overlap >= min(
            self._size, KEPT_ROWS if move.in_browser else self._size
        )
        carried = deduped.overlap if is_joined and deduped.new else 0
        carried = len(keys) if move.in_browser and deduped.is_part else carried
        self._row_count.repeats += len(keys) - len(deduped.new) - carried
        self._row_count.gaps += move.way is Way.SCROLL and len(deduped.new) == len(keys)
        self._row_count.add(len(deduped.new), len(keys) - carried, starts_chain=move.way is Way.LETTER)
        self._seen.add(keys)
        self._read.add(move.request.key)
        self._size, self._pages = len(keys), self._pages + 1

    def _fetch(self, move: Move, last: Step) -> Step | None:
        request = move.request
        try:
            page = self._site.page(request)
        except (StatusError, EmptyPageError) as error:
            is_absent = not isinstance(error, StatusError) or error.status in _PAST_THE_END
            if is_absent and self._may_lead_nowhere(move):
                return None
            raise
        except WrongPageError:
            if self._row_count.is_done:  # past the end, a script's request may get any answer
                return None
            raise
        finally:
            self._site.forget()
        if leads_home(page, request.url) and not leads_home(self._first.current.whole, request.url):
            if self._may_lead_nowhere(move):
                return None
            raise WrongPageError(f"{request.url} leads to the front page: the session may have been lost")
        wall = consent_wall(page, (), request.url) if sent_to_consent(page, request.url) else None
        if (cause := obstacle(page, request.url) or wall) and not says_no_results(page):
            if cause.code == "error-page" and self._may_lead_nowhere(move) and not trouble(page):
                return None
            raise WrongPageError(f"{request.url}: {cause}")
        if is_cut_short(page, self._first.current.whole):
            raise WrongPageError(f"{request.url} stops in the middle: try later")
        current = self._result_page(page, request, last)
        return Step.read(current, self._reader, self._site)

    def _may_lead_nowhere(self, move: Move) -> bool:
        return move.way in (Way.GUESS, Way.SCROLL) or (move.way is not Way.LETTER and self._is_done(move))

    def _is_done(self, move: Move) -> bool:
        return self._row_count.has_total or (self._row_count.is_done and move.way is not Way.NUMBER)

    def _result_page(self, page: Page, request: Request, last: Step) -> ResultPage:
        first, spans = self._first.current, self._first.segmentation.spans
        is_piece = is_fragment(page) and (bool(request.headers) or not is_fragment(first.whole))
        if isinstance(self._reader, JsonReader) or not is_piece or page.rendered:
            return ResultPage(page, self._site, self._query, last.current.page, self._unveil)
        arrays = data_lists(page) if page.data is not None and not fragments.has_markup(page.data) else []
        if arrays and arrays[0].members:
            raise WrongPageError(
                f"{request.url} gives data for the page's script to lay out: try `Settings(render=True)`"
            )
        current = ResultPage(page, self._site, self._query, first.page, fragments.as_markup)
        current.graft(*fragments.grafted(first.page, spans, current.whole))
        return current

    def _without_repeats(self, step: Step, move: Move, last: Step) -> Step | None:
        keys = _record_keys(step)
        deduped = self._seen.dedupe(keys)
        self._last = keys, deduped
        page, url = step.current.whole, move.request.url
        if deduped.new:
            if move.way is not Way.LETTER and not move.in_browser and _is_another_list(step, last):
                raise WrongPageError(
                    f"{url} is no page of this list: it has no pager, and another heading or only menus"
                )
        elif move.in_browser:
            if notice := _new_notice(step, last):
                raise WrongPageError(f'in place of more rows, {page.url} shows "{notice}": try later')
        elif self._may_lead_nowhere(move) or self._moves.has_scrolled:  # a link may be for those who cannot scroll
            return None
        elif self._leads_back(step, move, deduped):
            if self._query.list_number:
                raise WrongPageError(f"{url} shows the same records again: the pager may be another list's")
            raise WrongPageError(f"{url} gives an earlier page again: the session may have been lost")
        return replace(step, rows=[step.rows[position] for position in deduped.new])

    def _leads_back(self, step: Step, move: Move, deduped: Deduped) -> bool:
        """A list that has shifted by a whole page repeats the last one too, but its pager goes on."""
        arrived = canonical(step.current.whole.url)
        if arrived != canonical(move.request.url) and arrived in self._read:
            return True
        if not deduped.is_first_page or move.way is Way.LETTER:
            return False
        onward = self._moves.named(step)
        return self._pages > 1 or onward is None or onward.request.key in (*self._read, move.request.key)

    def _is_the_end(self, step: Step, move: Move, last: Step, last_request: Request, tries: int) -> bool:
        """For a page with no records. False if it is to be asked for again; it raises if the page has failed."""
        page, url = step.current.whole, move.request.url
        is_json = isinstance(self._reader, JsonReader)
        is_said = self._reader.is_empty if isinstance(self._reader, JsonReader) else _says_that_it_is_empty(step)
        if cause := None if is_said else trouble(step.current.answer):
            raise WrongPageError(f"{url}: {cause}")
        if not is_said and (is_json or not _is_boilerplate_only(step, last, move)):
            cause = why_no_list(page)
            raise WrongPageError(
                f"{url}: {cause}" if cause else f"{url} shows no records, though the pager leads there"
            )
        if move.way in (Way.GUESS, Way.LETTER) or self._is_done(move):
            return True
        if move.way is Way.NUMBER or move.in_browser:
            raise WrongPageError(f"{url} shows no records, though the pager leads there")
        if tries == 1 and self._site.may_retry(move.request, tries):
            return False
        beyond = counted_on(url, self._size) if move.request.method == "GET" else None
        if beyond and self._has_new_records(Move(replace(move.request, url=beyond), Way.GUESS), last):
            raise WrongPageError(f"{url} shows no records, though the page after it does")
        if not self._still_shows(last, last_request):
            raise WrongPageError(f"{url} shows no records, and now neither does the page before: the session was lost")
        # "No results" may be a failure too, so it is believed only after a first page that looks like the last.
        was_short = self._pages == 1 and self._size < _SMALLEST_PAGE
        if not is_said or not ((beyond and was_short) or is_json or says_the_end(page.text())):
            raise UnsureError("the next page has no records")
        return True

    def _has_new_records(self, move: Move, last: Step) -> bool:
        try:
            step = self._fetch(move, last)
        except (WrongPageError, DriftError):
            self._site.discard(move.request)
            return False
        return step is not None and bool(step.rows and self._seen.dedupe(_record_keys(step)).new)

    def _still_shows(self, last: Step, request: Request) -> bool:
        """A site that has lost the session says "no results" on every page."""
        page = None if request.action or last.current.answer.data is not None else self._site.refetch(request)
        shown = _texts(last.current.page, last.segmentation.spans) - _texts_outside(last)
        return page is None or any(leaf.text in shown for leaf in (self._unveil(page) if self._unveil else page).leaves)


def _record_keys(step: Step) -> list[RecordKey]:
    places = row_indexes(step.current.page, step.segmentation.spans)
    return [RecordKey(text, row.detail_url, place) for (text, row), place in zip(step.rows, places, strict=True)]


def _texts(page: Page, spans: Sequence[Span]) -> set[str]:
    return {leaf.text for span in spans for leaf in page.leaves[span.start : span.stop] if leaf.text}


def _texts_outside(step: Step) -> set[str]:
    page, spans = step.current.page, step.segmentation.spans
    return _texts(page, [Span(0, spans[0].start), Span(spans[-1].stop, len(page.leaves))])


def _says_that_it_is_empty(step: Step) -> bool:
    page = step.current.whole
    data = step.current.answer.data
    is_blank = (
        step.current.is_fragment and not page.text() and not is_error_data(data) and fragments.holds_nothing(data)
    )
    return (
        is_blank or says_no_results(page) or any(says_the_end(leaf.text[:200]) for leaf in page.leaves if not leaf.link)
    )


def _is_boilerplate_only(step: Step, last: Step, move: Move) -> bool:
    """It is the page before without its records, and has no words of its own. A letter's page may say anything."""
    page = step.current.whole
    own = {word for leaf in page.leaves for word in letter_runs(leaf.text)}
    frame = {word for text in _texts_outside(last) for word in letter_runs(text)}
    if move.way is Way.LETTER:
        return bool(index_of(page))
    linked = {word for leaf in page.leaves if leaf.link for word in letter_runs(leaf.text)}
    return own <= frame | linked and 2 * len(own & frame) >= len(frame)


def _is_another_list(step: Step, last: Step) -> bool:
    """A front page may show teasers in the list's own markup, and the menu of a notice may fit the rule for records."""
    own, before = _heading(step), _heading(last)
    is_menu = _texts(step.current.page, step.segmentation.spans) <= _texts_outside(last)
    if not (own and before and not own & before) and not (is_menu and len(step.rows) > 1):
        return False
    pager = step.current.pager(step.segmentation.spans)
    return pager.next_page() is None and not pager.leads_back()


def _heading(step: Step) -> set[str]:
    page, spans = step.current.page, step.segmentation.spans
    headings = (node for node in page.find("h1") if node.stop <= spans[0].start and not page.leaves[node.start].link)
    return {word for node in headings for word in letter_runs(page.text_of(node).lower())}


def _new_notice(step: Step, last: Step) -> str | None:
    """Words that have appeared right under the rows, and do not say that the list has ended."""
    page, stop = step.current.page, step.segmentation.spans[-1].stop
    known = {word for leaf in last.current.page.leaves for word in letter_runs(leaf.text)}
    text = page.text(stop, stop + 1)
    is_plain = bool(text) and page.leaves[stop].link is None and not known.issuperset(letter_runs(text))
    return text[:100] if is_plain and not says_the_end(text) and not says_no_results(page) else None
