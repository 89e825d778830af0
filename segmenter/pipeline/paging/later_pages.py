"""Fetching a later result page, and settling by its neighbours what `judge` cannot tell from the page alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from segmenter.cues.paging.extent import says_the_end
from segmenter.cues.paging.letters import index_of
from segmenter.cues.paging.words import counted_on
from segmenter.cues.status.boilerplate import leaves_inside, leaves_outside
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.obstacles import is_error_data, is_fragment
from segmenter.cues.status.verdict import ALWAYS, Kind, Role, Verdict
from segmenter.cues.values.kinds import letter_runs
from segmenter.errors import SegmenterError
from segmenter.page import Page
from segmenter.page.decoding import EmptyPageError
from segmenter.page.urls import canonical
from segmenter.pipeline.paging.completeness import RowCount
from segmenter.pipeline.paging.paginators import GridPaginator, LinkPaginator, NextRequest, Promise
from segmenter.pipeline.paging.seen_records import Fingerprint, Novelty, SeenRecords
from segmenter.pipeline.reading import fragments
from segmenter.pipeline.reading.json_lists import data_lists
from segmenter.pipeline.reading.layout import Layout, expecting
from segmenter.pipeline.reading.result_page import ResultPage, View
from segmenter.web.http.messages import Request, StatusError, WrongPageError
from segmenter.web.site import Site

_PAST_THE_END = (400, 404, 410, 416, 422)  # what servers answer for a page after the last
_SMALLEST_PAGE = 5  # records
_THE_END = Verdict(Kind.NO_RESULTS)


class LaterPage(NamedTuple):
    """Its verdict is records, a failure, "no results" for a list that has ended, or unsure for one that may have."""

    verdict: Verdict
    page: ResultPage | None = None
    rows: Sequence[Fingerprint] = ()
    novelty: Novelty = Novelty(())


class LaterPages:
    def __init__(
        self, site: Site, layout: Layout, first: ResultPage, seen: SeenRecords, count: RowCount, grid: GridPaginator
    ) -> None:
        self._site = site
        self._layout = layout
        self._first = first
        self._seen = seen
        self._count = count
        self._grid = grid
        self.read = {first.request.key, canonical(first.document.url)}

    def fetch(self, step: NextRequest, last: ResultPage) -> LaterPage:
        """Raises the error of a page that the site fails to give."""
        self._site.turn_page(step.request)
        is_final = partial(self._is_past_the_end, step)
        try:
            later = self._site.fetch(step.request, partial(self._check, step, last), is_final=is_final)
        except SegmenterError as error:
            if is_final(error):
                return LaterPage(_THE_END)
            raise
        if later.verdict.is_failure:
            raise later.verdict.error(step.request.url)
        return later

    def _is_past_the_end(self, step: NextRequest, error: SegmenterError) -> bool:
        if isinstance(error, WrongPageError):  # there a script's request may get any answer
            return self._count.is_done
        is_absent = isinstance(error, StatusError) and error.status in _PAST_THE_END
        return (is_absent or isinstance(error, EmptyPageError)) and self._may_lead_nowhere(step)

    def _may_lead_nowhere(self, step: NextRequest) -> bool:
        return step.promise is Promise.NONE or (step.promise is not Promise.SECTION and self._is_done(step))

    def _is_done(self, step: NextRequest) -> bool:
        return self._count.has_total or (self._count.is_done and step.promise is not Promise.CERTAIN)

    def _check(self, step: NextRequest, last: ResultPage, request: Request, fetched: Page) -> LaterPage:
        page = self._result_page(request, fetched, last)
        verdict = page.verdict
        if verdict.kind is Kind.RECORDS:
            rows = self._seen.fingerprinter(page.region, page.segmentation)
            novelty = self._seen.compare(rows, is_joined=step.in_browser)
            page = replace(page, new=novelty.new)
            return LaterPage(self._on_records(step, last, page, novelty) or verdict, page, rows, novelty)
        if verdict.kind is Kind.GONE and self._may_lead_nowhere(step):
            return LaterPage(_THE_END)
        if verdict.kind is Kind.UNEXPLAINED and step.promise is Promise.SECTION and index_of(page.document):
            return LaterPage(_THE_END)  # a letter's page may say anything
        if verdict.kind in (Kind.NO_RESULTS, Kind.UNSURE):
            return LaterPage(self._on_empty(step, last, page), page)
        return LaterPage(verdict if verdict.is_failure else _wrong(verdict.reason))

    def _result_page(self, request: Request, fetched: Page, last: ResultPage) -> ResultPage:
        first, query = self._first, self._first.query
        expected = expecting(request, query, Role.LATER, self._layout, ())
        is_piece = is_fragment(fetched) and (bool(request.headers) or not is_fragment(first.document))
        if first.array is not None or not is_piece or fetched.rendered:
            page = ResultPage.of(request, fetched, self._site, query, first.view, last.region)
            return self._layout.read(page, expected)
        page = ResultPage.of(request, fetched, self._site, query, View(fragments.as_markup), first.region)
        data = fetched.data
        if data is not None and not fragments.has_markup(data) and any(one.members for one in data_lists(fetched)[:1]):
            text = f"{request.url} gives data for the page's script to lay out: try `Settings(render=True)`"
            return page.with_verdict(_wrong(text))
        if not page.document.text() and not is_error_data(data) and fragments.holds_nothing(data):
            return page.with_verdict(_THE_END)
        region, shift = fragments.grafted(first.region, first.spans, page.document)
        return self._layout.read(replace(page, region=region, shift=shift), expected)

    def _on_records(self, step: NextRequest, last: ResultPage, page: ResultPage, novelty: Novelty) -> Verdict | None:
        url = step.request.url
        if novelty.new:
            if step.promise is not Promise.SECTION and not step.in_browser and _is_another_list(page, last):
                return _wrong(f"{url} is no page of this list: it has no pager, and another heading or only menus")
        elif step.in_browser:
            if notice := _new_notice(page, last):
                return _wrong(f'in place of more rows, {url} shows "{notice}": try later')
        elif self._may_lead_nowhere(step) or self._grid.has_scrolled:  # a link may be for those who cannot scroll
            return _THE_END
        elif self._leads_back(step, page, novelty):
            if page.query.list_number:
                return _wrong(f"{url} shows the same records again: the pager may be another list's")
            return _wrong(f"{url} gives an earlier page again: the session may have been lost")
        return None

    def _leads_back(self, step: NextRequest, page: ResultPage, novelty: Novelty) -> bool:
        """A list that has shifted by a whole page repeats the last one too, but its pager goes on."""
        arrived = canonical(page.document.url)
        if arrived != canonical(step.request.url) and arrived in self.read:
            return True
        if not novelty.is_first_page or step.promise is Promise.SECTION:
            return False
        onward = LinkPaginator(self._layout).named(page)
        return self._count.pages > 1 or onward is None or onward.request.key in (*self.read, step.request.key)

    def _on_empty(self, step: NextRequest, last: ResultPage, page: ResultPage) -> Verdict:
        """A site may say "no results" when it fails, so the pages after and before are asked too."""
        request, url = step.request, step.request.url
        if last.paging and last.paging.is_certain and not self._count.has_total:
            return _wrong(f"{url} has no records, though the answer before said that there are more")
        if (
            step.promise is Promise.SECTION
            or self._is_done(step)
            or (step.promise is Promise.NONE and not request.action)
        ):
            return _THE_END
        if step.promise is Promise.CERTAIN or step.in_browser:
            return _wrong(f"{url} shows no records, though the pager leads there")
        beyond = counted_on(url, len(last.spans)) if request.method == "GET" else None
        if beyond and self._has_new_records(replace(request, url=beyond), last):
            return _wrong(f"{url} shows no records, though the page after it does")
        if not self._still_shows(last):
            return _wrong(f"{url} shows no records, and now neither does the page before: the session was lost")
        was_short = beyond and self._count.pages == 1 and len(last.spans) < _SMALLEST_PAGE
        is_believed = was_short or page.array is not None or says_the_end(page.document.text())
        return Verdict(Kind.NO_RESULTS if page.verdict.kind is Kind.NO_RESULTS and is_believed else Kind.UNSURE, "", 1)

    def _has_new_records(self, request: Request, last: ResultPage) -> bool:
        def check(request: Request, fetched: Page) -> ResultPage:
            page = self._result_page(request, fetched, last)
            return page.with_verdict(page.verdict._replace(retries=0))

        try:
            page = self._site.fetch(request, check, is_final=lambda error: True)
        except SegmenterError:
            return False
        return bool(page.spans and self._seen.compare(self._seen.fingerprinter(page.region, page.segmentation)).new)

    def _still_shows(self, last: ResultPage) -> bool:
        """A site that has lost the session says "no results" on every page."""
        page = None if last.request.action or last.fetched.data is not None else self._site.refetch(last.request)
        if page is None:
            return True
        shown = {leaf.text for leaf in leaves_inside(last.region, last.spans)} - _texts_outside(last) - {""}
        return any(leaf.text in shown for leaf in (last.view.reveal_hidden or (lambda page: page))(page).leaves)


def _wrong(reason: str) -> Verdict:
    return Verdict(Kind.SOFT_ERROR, reason, ALWAYS)


def _texts_outside(page: ResultPage) -> set[str]:
    return {leaf.text for leaf in leaves_outside(page.region, page.spans)}


def _is_another_list(page: ResultPage, last: ResultPage) -> bool:
    """A front page may show teasers in the list's own markup, and the menu of a notice may fit the rule for records."""
    own, before = _heading(page), _heading(last)
    is_menu = {leaf.text for leaf in leaves_inside(page.region, page.spans) if leaf.text} <= _texts_outside(last)
    if not (own and before and not own & before) and not (is_menu and len(page.spans) > 1):
        return False
    return page.pager.next_page() is None and not page.pager.leads_back()


def _heading(page: ResultPage) -> set[str]:
    region = page.region
    above = (node for node in region.find("h1") if node.stop <= page.spans[0].start)
    texts = (region.text_of(node) for node in above if not region.leaves[node.start].link)
    return {word for text in texts for word in letter_runs(text.lower())}


def _new_notice(page: ResultPage, last: ResultPage) -> str | None:
    """Words that have appeared right under the rows, and do not say that the list has ended."""
    region, stop = page.region, page.spans[-1].stop
    known = {word for leaf in last.region.leaves for word in letter_runs(leaf.text)}
    text = region.text(stop, stop + 1)
    is_plain = bool(text) and region.leaves[stop].link is None and not known.issuperset(letter_runs(text))
    return text[:100] if is_plain and not says_the_end(text) and not says_no_results(region) else None
