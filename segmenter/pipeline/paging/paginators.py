"""The ways on from a result page. Each gives the next request, and says whether that page must exist."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from segmenter.cues.controls.controls import address_attribute, button_text
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.json.paging import Paging, paging_of
from segmenter.cues.paging.extent import grows_on_scrolling
from segmenter.cues.paging.letters import letters_after
from segmenter.cues.paging.markup import is_shown, looks_disabled
from segmenter.cues.paging.words import counted_on, page_number
from segmenter.cues.status.boilerplate import record_nodes
from segmenter.page import TEXT, Node
from segmenter.pipeline.paging.completeness import RowCount
from segmenter.pipeline.reading.json_lists import data_goes_on, request_for
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.web.http.messages import Action, Request, element_of
from segmenter.web.paging import BY_SCRIPT, follow, is_paged_by_header, linked_by_header, request_to

KEPT_ROWS = 3  # of the rows that were read, the browser shows these again, so that the next ones are seen to join on


class Promise(Enum):
    """What the site has said of a page."""

    NONE = auto()  # its address is a guess, or it is a scroll: it may lead nowhere
    LINKED = auto()  # a control leads there, as many do on a last page too
    CERTAIN = auto()  # the site shows its number, or says that there is more: it must have records
    SECTION = auto()  # the next letter of an index, which must exist and may have no records


class NextRequest(NamedTuple):
    request: Request
    promise: Promise

    @property
    def in_browser(self) -> bool:
        return self.request.action is not None

    @property
    def starts_section(self) -> bool:
        return self.promise is Promise.SECTION

    @property
    def is_scroll(self) -> bool:
        return self.in_browser and self.promise is Promise.NONE


class Paginator:
    """Gives the requests of one list, each way in its turn. `tried` are those that have brought nothing from a page.

    `letters` are those of an A to Z index that are still to come, if they are not the ones after the first page's.
    """

    def __init__(self, layout: Layout, count: RowCount, letters: list[Request] | None) -> None:
        self.layout = layout
        self.count = count
        self.has_scrolled = False  # scrolling has brought rows
        self._letters = letters
        self._is_counting = False

    def next_request(self, page: ResultPage, tried: Sequence[NextRequest]) -> NextRequest | None:
        ways = (self._through_grid, self._by_link, self._by_browser, self._by_json, self._by_counter, self._by_letter)
        return next(filter(None, (way(page, tried) for way in ways)), None)

    def named(self, page: ResultPage) -> NextRequest | None:
        """To the page that the site calls the next, or that the user's selector names."""
        if page.query.next:
            request = next(filter(None, (follow(page.document, node) for node in _selected_controls(page))), None)
            return NextRequest(request, Promise.LINKED) if request else None
        request = self.layout.next_request(page) or linked_by_header(page.document)
        if request is None and (paging := _paging_of_fragment(page)) and paging.calls and paging.goes_on:
            call = next((call for call in paging.calls if page_number(call.url) != 1), paging.calls[0])
            request = request_to(page.document, call.url, BY_SCRIPT)
        if request is None:
            return None
        following = page.pager.next_page()
        return NextRequest(request, Promise.CERTAIN if following and following.is_numbered else Promise.LINKED)

    def _through_grid(self, page: ResultPage, tried: Sequence[NextRequest]) -> NextRequest | None:
        """A grid shows a part of each of its pages, so it is scrolled through before its pager is used."""
        is_due = _is_in_browser(page) and not tried and (self.count.pages == 1 or self.has_scrolled)
        return _browser_step(page, None) if is_due else None

    def _by_link(self, page: ResultPage, tried: Sequence[NextRequest]) -> NextRequest | None:
        step = self.named(page) if all(one.in_browser for one in tried) else None
        # In a browser, the page's own script fetches what it has an address for.
        return None if step and step.request.headers and _is_in_browser(page) else step

    def _by_browser(self, page: ResultPage, tried: Sequence[NextRequest]) -> NextRequest | None:
        """Where there is no link to follow: a press of "next" or "load more", and then a scroll."""
        if not _is_in_browser(page) or not all(one.in_browser for one in tried):
            return None
        if all(one.is_scroll for one in tried) and (control := _scripted_control(page)) is not None:
            return _browser_step(page, control)
        return None if any(one.is_scroll for one in tried) else _browser_step(page, None)

    def _by_json(self, page: ResultPage, tried: Sequence[NextRequest]) -> NextRequest | None:
        """By the cursor, the page number or the offset that the data gives. Several guesses are tried in turn."""
        paging, count = page.paging, self.count
        if paging is None or paging.is_stated or is_paged_by_header(page.document):
            return None
        if any(one.promise is not Promise.NONE for one in tried) or len(tried) >= len(paging.calls):
            return None
        if count.total is not None and count.count >= count.total and not paging.is_certain:
            return None
        promise = Promise.CERTAIN if paging.is_certain else Promise.LINKED if paging.goes_on else Promise.NONE
        request = request_for(page, paging.calls[len(tried)])
        return NextRequest(request, promise if len(paging.calls) == 1 else Promise.NONE) if request else None

    def _by_counter(self, page: ResultPage, tried: Sequence[NextRequest]) -> NextRequest | None:
        """If the first rows that a button's script fetched came with no new button, the script counts the pages."""
        if tried or _is_in_browser(page):
            return None
        is_bare = page.shift is not None and page.request.headers == BY_SCRIPT
        self._is_counting = is_bare and (self._is_counting or self.count.pages == 2)
        url = counted_on(page.request.url, len(page.spans)) if self._is_counting else None
        if url is None or ((stated := _paging_of_fragment(page)) and stated.is_stated):
            return None
        return NextRequest(replace(page.request, url=url), Promise.NONE)

    def _by_letter(self, page: ResultPage, tried: Sequence[NextRequest]) -> NextRequest | None:
        if self._letters is None:
            document, spans, query = self.count.first.document, self.count.first.spans_in_document, page.query
            links = letters_after(document, spans) if spans and query.form is None and not query.next else ()
            self._letters = list(filter(None, (follow(document, link) for link in links)))
        return NextRequest(self._letters.pop(0), Promise.SECTION) if self._letters else None


def goes_on(page: ResultPage, *, is_first: bool) -> bool:
    """Whether the page shows a way to more results that the paginator could not take."""
    if _scripted_control(page) is not None or page.pager.has_later_pages():
        return True
    spans = page.spans_in_document if is_first and not page.document.rendered else ()
    if spans and (page.pager.is_first_of_several() or page.pager.has_lone_next()):
        return True
    return bool(spans) and (grows_on_scrolling(page.document, spans) or data_goes_on(page.document, spans))


def _selected_controls(page: ResultPage) -> list[Node]:
    """What the user's selector matches, or the one link or button in it, if that may be used."""
    document, controls = page.document, []
    for match in document.elements.select(page.query.next or ""):
        inner = [part for part in document.nodes[match.index : match.end] if part.tag in ("a", "button", "input")]
        node = inner[0] if len(inner) == 1 and not address_attribute(match) else match
        if is_shown(node) and not looks_disabled(node) and not changes_state("", node, button_text(document, node)):
            controls.append(node)
    return controls


def _is_in_browser(page: ResultPage) -> bool:
    return page.document.rendered and page.paging is None


def _scripted_control(page: ResultPage) -> Node | None:
    return next(iter(_selected_controls(page)), None) if page.query.next else page.pager.scripted_control()


def _browser_step(page: ResultPage, control: Node | None) -> NextRequest:
    region = page.region
    holder, tops = record_nodes(region, page.spans)
    elements = [top for top in tops if top.tag != TEXT] or [holder]
    is_whole = len(set(elements)) == len(page.spans)  # or a record would be cut in two
    read = (element_of(region, elements[0]), element_of(region, elements[-KEPT_ROWS:][0])) if is_whole else None
    action = Action(element_of(page.document, control) if control else None, element_of(region, elements[-1]), read)
    return NextRequest(page.request.then(action), Promise.LINKED if control else Promise.NONE)


def _paging_of_fragment(page: ResultPage) -> Paging | None:
    """What the JSON says in which a fragment came."""
    data = page.fetched.data if page.shift is not None else None
    return paging_of([data], page.fetched.url, len(page.spans)) if isinstance(data, dict) else None
