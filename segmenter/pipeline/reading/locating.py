"""Where a first page has its list: in what it shows, in markup that it hides, in a frame, or in JSON."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.obstacles import has_little_text, has_next_to_no_text, is_script_shell, soft_error
from segmenter.cues.status.verdict import Expected, Kind, Verdict, judge_alone, screen
from segmenter.errors import LimitError, ResultWarning, SegmenterError, UsageError
from segmenter.page import Page, Segmentation
from segmenter.page.segmentation import CREDIBLE, SURE
from segmenter.page.unseen import frame_urls, json_twin, revealers
from segmenter.pipeline.query import Query, numbered_list
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.json_lists import JsonLayout, data_lists, empty_with_more, shown_list
from segmenter.pipeline.reading.layout import Layout, Located, expecting, judged
from segmenter.pipeline.reading.result_page import ResultPage, View
from segmenter.settings import SOLVERS
from segmenter.solvers.choose import score, text_size
from segmenter.solvers.tables import decision
from segmenter.solvers.tables.decision import LIKELY, are_parents, is_menu, load_model
from segmenter.templates.links.records import record_links
from segmenter.web.http.messages import Request
from segmenter.web.site import Checked, Site

_log = logging.getLogger(__name__)

_MANY = 8  # members; a shorter array with no telling name is mostly some widget's settings
_MOST_FRAMES = 6


class Locator:
    """Reads first pages, by the run's layout if it has one."""

    def __init__(self, site: Site, query: Query) -> None:
        self._site = site
        self._query = query

    def locate(
        self, request: Request, fetched: Page, layout: Layout | None = None, expected: Expected | None = None
    ) -> Located:
        """The page with its records and the verdict on it. Unless more is `expected`, it is a run's only one."""
        query, expected = self._query, expected or expecting(request, self._query)
        is_elsewhere = layout is not None and layout.model is not None and layout.model.view.is_elsewhere
        # A model in a frame says nothing of the page round that.
        if verdict := screen(fetched, replace(expected, boilerplate=None) if is_elsewhere else expected):
            page = ResultPage.of(request, fetched, self._site, query, View())
            return Located(layout or InferredLayout(query), page.with_verdict(verdict))
        is_inferred = layout is None
        if layout is None:
            layout, page = self._inferred(ResultPage.of(request, fetched, self._site, query, View()))
        else:
            page = self.find(request, fetched, layout)
        if query.examples and layout.model is None:
            from segmenter.pipeline.reading.examples import by_examples, with_examples_shown

            if is_inferred:
                layout, page = by_examples(Located(layout, page), self._other_views(page))
            else:
                page = with_examples_shown(page)
        expected = replace(expected, is_pointed_at=True) if page.examples_shown else expected
        return Located(layout, judged(page, expected))

    def find(self, request: Request, fetched: Page, layout: Layout) -> ResultPage:
        """The records that the layout finds where its model has them, or for a site template in any view."""
        model = layout.model
        view, previous = (View(model.view.reveal_hidden), model.region) if model else (View(), None)
        page = ResultPage.of(request, fetched, self._site, self._query, view, previous)
        if model is not None and model.view.is_elsewhere:
            path = model.fetched.url.partition("?")[0]
            inner = (other for other in self._other_views(page) if other.view.is_elsewhere)
            page = self._twin(page) or next((one for one in inner if one.fetched.url.startswith(path)), page)
        found = layout.find(page)
        if found.spans or model is not None or says_no_results(page.document):
            return found
        return next((other for other in map(layout.find, self._other_views(page)) if other.spans), found)

    def _inferred(self, page: ResultPage) -> Located:
        query = self._query
        if not query.within and query.method == "auto":
            page = self._twin(page) or page
        if page.document.data is not None:
            return self._in_json_source(page)
        page = page.segmented(query.method)
        document = page.document
        if query.within:
            page = (self._unseen(page) if page.is_missed else None) or page
            if page.is_missed and not says_no_results(document):
                raise UsageError(f"nothing on the page matches {query.within!r}: check the selector")
        elif page.spans or not says_no_results(document) or is_script_shell(document):
            if unseen := self._unseen(page) if score(document, page.segmentation) < SURE else None:
                page = unseen
            elif (embedded := self._embedded(page)).page.array is not None:
                return embedded
            else:
                page = _with_frames_named(embedded.page)
        if query.list_number:
            page = page.with_records(numbered_list(page.lists, query.list_number))
        return Located(InferredLayout(query), _with_main_list(page) if query.tables else page)

    def _twin(self, page: ResultPage) -> ResultPage | None:
        url = json_twin(page.fetched)
        return self._inner(url, page.fetched) if url and self._site.may_follow(url) else None

    def _inner(self, url: str, outer: Page) -> ResultPage:
        request = Request(url, referer=outer.url)
        return ResultPage.of(request, self._site.page(request), self._site, self._query, View(is_elsewhere=True))

    def _other_views(self, page: ResultPage) -> Iterator[ResultPage]:
        """The page with each way to show what it hides, and then its frames and theirs."""
        for reveal_hidden in revealers(page.fetched):
            yield ResultPage.of(page.request, page.fetched, self._site, self._query, View(reveal_hidden))
        urls = frame_urls(page.fetched)
        for url in islice(filter(self._site.may_follow, urls), _MOST_FRAMES):
            try:
                frame = self._inner(url, page.fetched)
            except SegmenterError as error:
                _log.info("the frame %s could not be read: %s", url, error)
                continue
            urls += [inner for inner in frame_urls(frame.fetched) if inner not in urls]
            yield frame

    def _unseen(self, shown: ResultPage) -> ResultPage | None:
        """The fullest credible list that the page does not show itself, if that beats what it shows."""
        document = shown.document
        floor = max(CREDIBLE, score(document, shown.segmentation))
        best, most = None, text_size(document, shown.segmentation) if floor > CREDIBLE else 0.0
        for other in (view.segmented(self._query.method) for view in self._other_views(shown)):
            if score(other.region, other.segmentation) < floor:
                continue
            ends = (other.region.text(*span) for span in (other.spans[0], other.spans[-1]))
            if other.view.reveal_hidden and all(text in document.text() for text in ends):
                continue  # the page shows this one
            if (size := text_size(other.region, other.segmentation)) > most:
                best, most = other, size
        if best is not None:
            place = best.fetched.url if best.view.is_elsewhere else "hidden markup"
            _log.info("%s: the list is in %s", document.url, place)
        return best

    def _embedded(self, page: ResultPage) -> Located:
        """The page's JSON, if the page shows no list, or only the start of the same one with no pager to the rest."""
        document, query, shown = page.document, self._query, Located(InferredLayout(self._query), page)
        if query.method != "auto" or query.links:
            return shown
        try:
            is_weak = score(document, page.segmentation) < CREDIBLE
            if is_weak and (is_script_shell(document) or has_little_text(document)):
                arrays = data_lists(document)
                is_likely = bool(arrays) and (len(arrays[0].members) >= _MANY or has_next_to_no_text(document))
                if arrays and (arrays[0].is_named or (is_likely and not page.spans)):
                    return JsonLayout(query, arrays).first(page)
            if not page.spans or document.rendered or query.list_number or page.pager.next_page():
                return shown
            array = shown_list(document, page.spans)
        except LimitError:
            if page.spans:  # the page shows a list, and the data may be anything
                return shown
            raise
        if array is None or len(array.members) == len(page.spans):
            return shown
        if query.pages == 1:  # what it shows is the first result page
            part = f"{len(page.spans):,} of {len(array.members):,}"
            text = f'the page shows {part} records, and `pages="all"` reads the rest'
            return shown._replace(page=page.with_warnings([ResultWarning("more-pages", text)]))
        links = [document.link_url(node) for node in record_links(document, page.spans, query.settings.model)]
        return JsonLayout(query, [array], links).first(page)

    def _in_json_source(self, page: ResultPage) -> Located:
        query = self._query
        if query.within or query.links:
            way_out = "choose its array with `list_number`"
            raise UsageError(f"the source is JSON, where a selector matches nothing: {way_out}")
        arrays = data_lists(page.document) or empty_with_more(page.document)
        if not arrays or (arrays[0].is_furniture and soft_error(page.document)):
            cause = ResultWarning("no-list", "the JSON has no array of records")
            return Located(InferredLayout(query), page.with_verdict(Verdict(Kind.NO_LIST, cause)))
        return JsonLayout(query, arrays).first(page)


def fetch_alone(site: Site, request: Request, at_hand: Page | None) -> Page:
    """A page that need have no list, such as one record's own. Raises the error of one that has failed."""
    page, verdict = site.fetch(request, judged_alone, at_hand=at_hand)
    if verdict.is_failure:
        raise verdict.error(request.url)
    return page


def judged_alone(request: Request, page: Page) -> Checked:
    return Checked(page, judge_alone(page, request.url))


def with_examples(layout: Layout, query: Query) -> Layout:
    """The layout with the query's examples, if it has any."""
    if not query.examples:
        return layout
    from segmenter.pipeline.reading.examples import TaughtLayout

    return TaughtLayout(query, layout)


def _with_frames_named(page: ResultPage) -> ResultPage:
    frames = [] if page.spans else frame_urls(page.document)[:_MOST_FRAMES]
    if not frames or not has_little_text(page.document):
        return page
    text = f"the page's frames gave no list: give the URL of the one that has it ({', '.join(frames)})"
    return page.with_verdict(Verdict(Kind.NO_LIST, ResultWarning("no-list", text)))


def _with_main_list(page: ResultPage) -> ResultPage:
    """With `tables`, the decision has a say in the main list too.

    Records that hold the list that was found are its parents. A doubtful list that is no data is none, and a page with
    no main list gets its fullest list of data.
    """
    query, region, found = page.query, page.region, page.segmentation
    if query.list_number or query.within or query.links or query.method in SOLVERS or query.literal:
        return page
    if page.ranked is None or (not page.spans and page.verdict.kind is not Kind.NO_LIST):
        return page
    model = load_model(query.settings.model)
    likely = [one for one in decision.data_lists(page.ranked, model) if one.confidence >= LIKELY]
    if parents := next((one for one in likely if are_parents(region, one.spans, page.spans)), None):
        return page.with_records(parents)
    if page.spans and (found.confidence >= CREDIBLE or not is_menu(page.ranked, model, page.spans)):
        return page
    if (fullest := max(likely, key=lambda one: text_size(region, one), default=None)) is None:
        return page.with_records(Segmentation((), found.method)) if page.spans else page
    return page.with_records(replace(fullest, confidence=fullest.confidence / 2))  # the ranker is against it
