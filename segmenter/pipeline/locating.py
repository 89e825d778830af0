"""Where the first page's list is: in what the page shows, in markup that it hides, in a frame, or in JSON."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from segmenter.cues.paging.words import is_paged
from segmenter.cues.status.notices import says_no_results, stated_total
from segmenter.cues.status.obstacles import (
    BUILT_BY_SCRIPTS,
    awaits_results,
    consent_wall,
    has_little_text,
    has_next_to_no_text,
    is_script_shell,
    obstacle,
    single_hit,
    trouble,
    why_no_list,
)
from segmenter.errors import FetchError, LimitError, ResultWarning, SegmenterError, UsageError
from segmenter.page import Page, Segmentation
from segmenter.page.segmentation import SURE
from segmenter.page.unseen import Unveiling, frame_urls, json_twin, unveilings
from segmenter.pipeline.json_reader import JsonReader, data_lists, shown_list
from segmenter.pipeline.methods import find_lists
from segmenter.pipeline.query import Query
from segmenter.pipeline.readers import InferredReader, Reader
from segmenter.pipeline.result_page import ResultPage
from segmenter.pipeline.step import Step
from segmenter.solvers.choose import score, stands_aside, text_size
from segmenter.templates.links.records import record_links
from segmenter.web.http.messages import Request
from segmenter.web.paging import next_page
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.pipeline.template_reader import TemplateReader

_log = logging.getLogger(__name__)

_CREDIBLE = 0.7  # what a page does not show is taken only with a confidence that gets no warning
_MANY = 8  # members; a shorter array with no telling name is mostly some widget's settings
_MOST_FRAMES = 6


@dataclass(frozen=True)
class Start:
    """The first result page, and how it and the pages after it are read."""

    current: ResultPage
    reader: Reader
    unveil: Unveiling | None = None
    refusal: ResultWarning | None = None  # why this page is not the list, whatever repeats on it

    def first_step(self, site: Site) -> Step:
        if self.refusal:
            return Step(self.current, Segmentation((), self.current.query.method), [], self.refusal)
        return Step.read(self.current, self.reader, site)


def locate(page: Page, site: Site, query: Query, template: TemplateReader | None) -> Start:
    current = ResultPage(page, site, query)
    is_pointed_at = bool(query.within or query.list_number)
    if not is_pointed_at and (cause := _why_not_the_list(page, site.request_for(page))):
        return _refused(Start(current, template or InferredReader(query)), cause, query)
    if template is not None:
        return _by_template(current, site, template)
    if not query.within and query.method == "auto" and (twin := json_twin(page)) and site.may_follow(twin):
        current = ResultPage(page := site.page(Request(twin, referer=page.url)), site, query)
    if page.data is not None:
        return _in_json_source(current)
    lists = find_lists(current, query.method)
    shown = Start(current, InferredReader(query, lists))
    if query.within:
        return (_unseen(shown, lists[0], site) if current.missed else None) or shown
    if not is_pointed_at and (wall := consent_wall(page, lists[0].spans, site.request_for(page).url)):
        return _refused(shown, wall, query)
    if not lists[0].spans and says_no_results(page) and not is_script_shell(page):
        return shown
    if score(page, lists[0]) < SURE and (unseen := _unseen(shown, lists[0], site)):
        return unseen
    if embedded := _embedded(current, lists):
        return embedded
    if not is_pointed_at and lists[0].spans and score(page, lists[0]) < _CREDIBLE:
        if cause := trouble(page):
            return _refused(shown, cause, query)
        if stands_aside(page, lists[0]) and not page.rendered and awaits_results(page) and is_script_shell(page):
            return _refused(shown, BUILT_BY_SCRIPTS, query)
    if not lists[0].spans and not is_pointed_at and (frames := frame_urls(page)) and has_little_text(page):
        text = (
            f"the page's frames gave no list: give the URL of the one that has it ({', '.join(frames[:_MOST_FRAMES])})"
        )
        return replace(shown, refusal=why_no_list(page) or ResultWarning("no-list", text))
    return shown


def _refused(start: Start, cause: ResultWarning, query: Query) -> Start:
    if query.template is not None and cause.code != "single-hit":  # a nightly run must not take it for an empty result
        raise FetchError(f"{start.current.whole.url}: {cause}", url=start.current.whole.url)
    return replace(start, refusal=cause)


def _why_not_the_list(page: Page, request: Request) -> ResultWarning | None:
    """A login page has its menus, and a single hit its related items: any list there would be the wrong one."""
    if (cause := obstacle(page, request.url)) and not says_no_results(page):
        return cause
    cause = single_hit(page, request.url, request.body, is_search=request.is_search) if page.data is None else None
    return cause if cause and not stated_total(page) and not _has_numbered_pages(page) else None


def _has_numbered_pages(page: Page) -> bool:
    """A result list that goes on. A detail page's "next" leads to another record, not to a page number."""
    following = next_page(page)
    return following is not None and is_paged(following.request.url)


def _other_views(page: Page, site: Site) -> Iterator[tuple[Page, Unveiling | None]]:
    """The page with each way to show what it hides, and then its frames and theirs."""
    for unveil in unveilings(page):
        yield page, unveil
    urls = frame_urls(page)
    for _, url in zip(range(_MOST_FRAMES), filter(site.may_follow, urls), strict=False):
        try:
            frame = site.page(Request(url, referer=page.url))
        except SegmenterError as error:
            _log.info("the frame %s could not be read: %s", url, error)
            continue
        urls += [inner for inner in frame_urls(frame) if inner not in urls]
        yield frame, None


def _unseen(shown: Start, found: Segmentation, site: Site) -> Start | None:
    """The fullest credible list that the page does not show itself, if that beats what it shows."""
    page, query = shown.current.whole, shown.current.query
    floor = max(_CREDIBLE, score(page, found))
    best, most = None, text_size(page, found) if floor > _CREDIBLE else 0.0
    for view, unveil in _other_views(page, site):
        current = ResultPage(view, site, query, None, unveil)
        lists = find_lists(current, query.method)
        spans = lists[0].spans
        if score(current.page, lists[0]) < floor:
            continue
        if unveil and all(current.page.text(*span) in page.text() for span in (spans[0], spans[-1])):
            continue  # the page shows this one
        if (size := text_size(current.page, lists[0])) > most:
            best, most = Start(current, InferredReader(query, lists), unveil), size
    if best is not None:
        _log.info("%s: the list is in %s", page.url, "hidden markup" if best.unveil else best.current.whole.url)
    return best


def _embedded(current: ResultPage, lists: Sequence[Segmentation]) -> Start | None:
    """The page's JSON, if the page shows no list, or only the start of the same one with no pager to the rest."""
    page, query, found = current.whole, current.query, lists[0]
    if query.method != "auto" or query.links:
        return None
    if score(page, found) < _CREDIBLE and (is_script_shell(page) or has_little_text(page)):
        try:
            arrays = data_lists(page)
        except LimitError:
            if found.spans:
                return None
            raise
        is_likely = bool(arrays) and (len(arrays[0].members) >= _MANY or has_next_to_no_text(page))
        if arrays and (arrays[0].is_named or (is_likely and not found.spans)):
            return Start(current, JsonReader(query, arrays))
    if not found.spans or page.rendered or query.list_number or current.pager(found.spans).next_page():
        return None
    try:
        array = shown_list(page, found.spans)
    except LimitError:  # the page shows a list, and the data may be anything
        return None
    if array is None or len(array.members) == len(found.spans):
        return None
    if query.pages == 1:  # what it shows is the first result page
        text = (
            f'the page shows {len(found.spans):,} of {len(array.members):,} records, and `pages="all"` reads the rest'
        )
        noted = replace(found, warnings=(*found.warnings, ResultWarning("more-pages", text)))
        return Start(current, InferredReader(query, [noted, *lists[1:]]))
    links = [page.link_url(node) for node in record_links(page, found.spans, query.settings.model)]
    return Start(current, JsonReader(query, [array], links))


def _in_json_source(current: ResultPage) -> Start:
    page, query = current.whole, current.query
    if query.within or query.links:
        raise UsageError("the source is JSON, where a selector matches nothing: choose its array with `list_number`")
    arrays = data_lists(page)
    if not arrays or (arrays[0].is_furniture and trouble(page)):
        cause = trouble(page) or ResultWarning("no-list", "the JSON has no array of records")
        return Start(current, InferredReader(query), refusal=cause)
    return Start(current, JsonReader(query, arrays))


def _by_template(current: ResultPage, site: Site, reader: TemplateReader) -> Start:
    page = current.whole
    if not reader.finds_records(page) and not says_no_results(page):
        for view, unveil in _other_views(page, site):
            other = ResultPage(view, site, current.query, None, unveil)
            if reader.finds_records(other.whole):
                return Start(other, reader, unveil)
    return Start(current, reader)
