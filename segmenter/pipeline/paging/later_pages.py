"""Fetching a later result page, and settling by its neighbours what `judge` cannot tell from the page alone.

It may be a fragment: rows that come with no page round them, as the answer to "load more" does.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from segmenter.cues.paging.extent import says_the_end
from segmenter.cues.paging.letters import index_of
from segmenter.cues.paging.words import counted_on
from segmenter.cues.status.boilerplate import leaves_inside, leaves_outside, record_nodes
from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.obstacles import is_error_data, is_fragment
from segmenter.cues.status.verdict import ALWAYS, Kind, Role, Verdict
from segmenter.cues.values.kinds import letter_runs
from segmenter.errors import SegmenterError
from segmenter.lazy import regex
from segmenter.page import Page, Span
from segmenter.page.decoding import EmptyPageError
from segmenter.page.nodes import replay
from segmenter.page.urls import canonical
from segmenter.pipeline.paging.paginators import NextRequest, Paginator, Promise
from segmenter.pipeline.paging.seen_records import Fingerprint, Novelty
from segmenter.pipeline.reading.json_lists import data_lists
from segmenter.pipeline.reading.layout import expecting
from segmenter.pipeline.reading.result_page import ResultPage, View
from segmenter.web.http.messages import Request, StatusError, WrongPageError

_PAST_THE_END = (400, 404, 410, 416, 422)  # what servers answer for a page after the last
_SMALLEST_PAGE = 5  # records
_THE_END = Verdict(Kind.NO_RESULTS)
_TURBO_WRAPPER = regex(r"</?turbo-(?:stream|frame)\b[^<>]*>|</?template>", re.IGNORECASE)
_TABLE_PART = regex(r"\s*(?:<!--.*?-->\s*)*<(?:tr|tbody)\b", re.IGNORECASE | re.DOTALL)
_MARKUP = regex(r"\s*<[a-zA-Z!]")


class LaterPage(NamedTuple):
    """Its verdict is records, a failure, "no results" for a list that has ended, or unsure for one that may have."""

    verdict: Verdict
    page: ResultPage | None = None
    rows: Sequence[Fingerprint] = ()
    novelty: Novelty = Novelty(())


class PageTurn:
    """One request for the page after `last`."""

    def __init__(self, paginator: Paginator, step: NextRequest, last: ResultPage) -> None:
        self._site = last.site
        self._paginator = paginator
        self._count = count = paginator.count
        self._step = step
        self._last = last
        self._is_done = count.has_total or (count.is_done and step.promise is not Promise.CERTAIN)
        self._may_lead_nowhere = step.promise is Promise.NONE or (self._is_done and not step.starts_section)

    def fetch(self) -> LaterPage:
        """Raises the error of a page that the site fails to give."""
        request = self._step.request
        self._site.turn_page(request)
        try:
            later = self._site.fetch(request, self._check, is_final=self._is_past_the_end)
        except SegmenterError as error:
            if self._is_past_the_end(error):
                return LaterPage(_THE_END)
            raise
        if later.verdict.is_failure:
            raise later.verdict.error(request.url)
        return later

    def _is_past_the_end(self, error: SegmenterError) -> bool:
        if isinstance(error, WrongPageError):  # there a script's request may get any answer
            return self._count.is_done
        is_absent = isinstance(error, StatusError) and error.status in _PAST_THE_END
        return (is_absent or isinstance(error, EmptyPageError)) and self._may_lead_nowhere

    def _check(self, request: Request, fetched: Page) -> LaterPage:
        page = self._result_page(request, fetched)
        verdict, step, seen = page.verdict, self._step, self._count.seen
        if verdict.kind is Kind.RECORDS:
            rows = seen.fingerprinter(page.region, page.segmentation)
            novelty = seen.compare(rows, is_joined=step.in_browser)
            page = replace(page, new=novelty.new)
            return LaterPage(self._on_records(page, novelty) or verdict, page, rows, novelty)
        if verdict.kind is Kind.GONE and self._may_lead_nowhere:
            return LaterPage(_THE_END)
        if verdict.kind is Kind.UNEXPLAINED and step.starts_section and index_of(page.document):
            return LaterPage(_THE_END)  # a letter's page may say anything
        if verdict.kind in (Kind.NO_RESULTS, Kind.UNSURE):
            return LaterPage(self._on_empty(page), page)
        return LaterPage(verdict if verdict.is_failure else _wrong(verdict.reason))

    def _result_page(self, request: Request, fetched: Page) -> ResultPage:
        first, layout, query = self._count.first, self._paginator.layout, self._last.query
        expected = expecting(request, query, Role.LATER, layout)
        is_piece = is_fragment(fetched) and (bool(request.headers) or not is_fragment(first.document))
        if first.array is not None or not is_piece or fetched.rendered:
            page = ResultPage.of(request, fetched, self._site, query, first.view, self._last.region)
            return layout.read(page, expected)
        page = ResultPage.of(request, fetched, self._site, query, View(_as_markup), first.region)
        data = fetched.data
        if data is not None and not _has_markup(data) and any(one.members for one in data_lists(fetched)[:1]):
            text = f"{request.url} gives data for the page's script to lay out: try `Settings(render=True)`"
            return page.with_verdict(_wrong(text))
        if not page.document.text() and not is_error_data(data) and _holds_nothing(data):
            return page.with_verdict(_THE_END)
        region, shift = _grafted(first.region, first.spans, page.document)
        return layout.read(replace(page, region=region, shift=shift), expected)

    def _on_records(self, page: ResultPage, novelty: Novelty) -> Verdict | None:
        step, last, url = self._step, self._last, self._step.request.url
        if novelty.new:
            if not step.starts_section and not step.in_browser and _is_another_list(page, last):
                return _wrong(f"{url} is no page of this list: it has no pager, and another heading or only menus")
        elif step.in_browser:
            if notice := _new_notice(page, last):
                return _wrong(f'in place of more rows, {url} shows "{notice}": try later')
        elif self._may_lead_nowhere or self._paginator.has_scrolled:  # a link may be for those who cannot scroll
            return _THE_END
        elif self._leads_back(page, novelty):
            if page.query.list_number:
                return _wrong(f"{url} shows the same records again: the pager may be another list's")
            return _wrong(f"{url} gives an earlier page again: the session may have been lost")
        return None

    def _leads_back(self, page: ResultPage, novelty: Novelty) -> bool:
        """Whether it is an earlier page. A list that has shifted by a whole page repeats one too, but leads on."""
        step, arrived = self._step, canonical(page.document.url)
        if arrived != canonical(step.request.url) and arrived in self._count.keys:
            return True
        if not novelty.is_first_page or step.starts_section:
            return False
        onward = self._paginator.named(page)
        return self._count.pages > 1 or onward is None or onward.request.key in (*self._count.keys, step.request.key)

    def _on_empty(self, page: ResultPage) -> Verdict:
        """The verdict on an empty page. A site may say "no results" when it fails, so its neighbours are asked."""
        step, last = self._step, self._last
        request, url = step.request, step.request.url
        if last.paging and last.paging.is_certain and not self._count.has_total:
            return _wrong(f"{url} has no records, though the answer before said that there are more")
        if step.starts_section or self._is_done or (step.promise is Promise.NONE and not step.in_browser):
            return _THE_END
        if step.promise is Promise.CERTAIN or step.in_browser:
            return _wrong(f"{url} shows no records, though the pager leads there")
        beyond = counted_on(url, len(last.spans)) if request.method == "GET" else None
        if beyond and self._has_new_records(replace(request, url=beyond)):
            return _wrong(f"{url} shows no records, though the page after it does")
        if not self._still_shows():
            return _wrong(f"{url} shows no records, and now neither does the page before: the session was lost")
        was_short = beyond and self._count.pages == 1 and len(last.spans) < _SMALLEST_PAGE
        is_believed = was_short or page.array is not None or says_the_end(page.document.text())
        return Verdict(Kind.NO_RESULTS if page.verdict.kind is Kind.NO_RESULTS and is_believed else Kind.UNSURE, "", 1)

    def _has_new_records(self, request: Request) -> bool:
        def check(request: Request, fetched: Page) -> ResultPage:
            page = self._result_page(request, fetched)
            return page.with_verdict(page.verdict._replace(retries=0))

        try:
            page = self._site.fetch(request, check, is_final=lambda error: True)
        except SegmenterError:
            return False
        seen = self._count.seen
        return bool(page.spans and seen.compare(seen.fingerprinter(page.region, page.segmentation)).new)

    def _still_shows(self) -> bool:
        """Whether the page before still has its rows. A site that has lost the session says "no results" on all."""
        last = self._last
        page = None if last.request.action or last.fetched.data is not None else self._site.refetch(last.request)
        if page is None:
            return True
        shown = {leaf.text for leaf in leaves_inside(last.region, last.spans)} - _texts_outside(last) - {""}
        return any(leaf.text in shown for leaf in last.view.of(page).leaves)


def _wrong(reason: str) -> Verdict:
    return Verdict(Kind.SOFT_ERROR, reason, ALWAYS)


def _texts_outside(page: ResultPage) -> set[str]:
    return {leaf.text for leaf in leaves_outside(page.region, page.spans)}


def _is_another_list(page: ResultPage, last: ResultPage) -> bool:
    """Whether its records are a front page's teasers in the list's own markup, or the menu of a notice."""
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


def _as_markup(page: Page) -> Page:
    """The fragment, parsed so that rows stay rows. One that came inside JSON is taken out of it."""
    html = page.html if page.data is None else "".join(_markup_in(page.data))
    html = _TURBO_WRAPPER.sub("", html) if "<turbo-stream" in html else html
    return page.rewritten(f"<table>{html}</table>" if _TABLE_PART.match(html) else html)


def _markup_in(data: Any) -> list[str]:
    if isinstance(data, str):
        return [data] if _MARKUP.match(data) else []
    members = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [html for member in members for html in _markup_in(member)]


def _has_markup(data: Any) -> bool:
    """Whether JSON wraps rows that are HTML already, and is not the records' own data."""
    values = data.values() if isinstance(data, dict) else ()
    inner = [part for value in values for part in (value.values() if isinstance(value, dict) else [value])]
    texts = [text for part in inner for text in (part if isinstance(part, list) else [part]) if isinstance(text, str)]
    return any(map(_MARKUP.match, texts))


def _holds_nothing(data: Any) -> bool:
    """Whether JSON that brings no rows has a place for them that is empty, and is not just a message."""
    values = data.values() if isinstance(data, dict) else ()
    return not values or any(not value or (isinstance(value, dict) and _holds_nothing(value)) for value in values)


def _grafted(first: Page, spans: Sequence[Span], fragment: Page) -> tuple[Page, int]:
    """The first page with the fragment in place of its records, and by how much the fragment's leaves have moved.

    There the rows have the headings and the surroundings by which the list was learned.
    """
    holder, tops = record_nodes(first, spans)
    kind = tops[0].tag, tops[0].classes[:1]
    alike = [node for node in fragment.find(tops[0].tag) if (node.tag, node.classes[:1]) == kind or node.tag == "tr"]
    source = min(alike, key=lambda node: node.depth).parent if alike else None
    source = source or next(iter(fragment.find("body")), fragment.root)
    before = [child for child in holder.children if child.index < tops[0].index]
    children = [*before, *source.children]
    events = replay(first.root, lambda node: children if node is holder else node.children)
    return fragment.rebuilt(events), tops[0].start - source.start
