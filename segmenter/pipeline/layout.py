"""One layout for many searches. A full page teaches it, and it reads the pages that are too sparse to infer."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from segmenter.cues.extent import too_many_notice
from segmenter.cues.notices import says_no_results, stated_total
from segmenter.cues.obstacles import FAILURES, is_cut_short, obstacle, single_hit, why_no_list
from segmenter.errors import DriftError, ResultWarning, UsageError
from segmenter.page import Page, Segmentation
from segmenter.pipeline.json_reader import JsonReader
from segmenter.pipeline.locating import Start, locate
from segmenter.pipeline.methods import find_lists
from segmenter.pipeline.query import Query
from segmenter.pipeline.readers import InferredReader, Reader
from segmenter.pipeline.result_page import ResultPage
from segmenter.pipeline.step import Step
from segmenter.pipeline.warnings import LOW_CONFIDENCE
from segmenter.web.messages import WrongPageError
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.pipeline.template_reader import TemplateReader

FULL = 3  # records; fewer do not show what repeats
_EXAMPLE_PAGES = 8  # of a sample's detail pages, to teach their columns
_NOTICE_TEXTS = 3  # of its own on a page with no hit: the notice, the query, a hint
_SHARED_WORDS = 0.25  # of the site's frame; a page with less is not the site's own page for no hit
_WORDS = re.compile(r"[^\W\d_]+").findall


class Sample:
    """A search's first page, inferred alone and without its detail pages."""

    def __init__(self, page: Page, site: Site, query: Query) -> None:
        self.page = page
        self.start = locate(page, site, replace(query, details=False), None)
        self.step = self.start.first_step(site)
        whole, shown = self.step.current.whole, self.step.current.page
        inside = [leaf for start, stop in self.step.segmentation.spans for leaf in shown.leaves[start:stop]]
        self.record_texts = {leaf.text for leaf in inside}
        self.texts = {leaf.text for leaf in whole.leaves}
        self.frame = self.texts - self.record_texts
        self.is_boilerplate = False
        self.needs_session = False  # its links may mean other pages after another search

    def compare_with(self, other: Sample) -> None:
        """A list that another search's page shows too may be a menu, which stands out where the hits are few."""
        self.is_boilerplate = self.is_boilerplate or self.record_texts <= other.texts

    @property
    def merit(self) -> tuple[bool, bool, bool, int]:
        count = len(self.step.rows)
        return count > 0, not self.is_boilerplate, self.step.segmentation.confidence >= LOW_CONFIDENCE, min(count, FULL)

    @property
    def is_full(self) -> bool:
        return len(self.step.rows) >= FULL and not self.is_boilerplate

    def fetch_details(self) -> None:
        details = self.step.current.details
        details.takes_json = isinstance(self.start.reader, JsonReader)
        urls = [row.detail_url for _, row in self.step.rows[:_EXAMPLE_PAGES] if row.detail_url]
        list(details.fetch(filter(details.may_fetch, urls)))


class Layout:
    """Reads the first page of each search. With no model and no template, it can only say why a page has no rows."""

    def __init__(self, site: Site, query: Query, template: TemplateReader | None = None) -> None:
        self._site = site
        self._query = query
        self._template = template
        self._samples: list[Sample] = []  # the model first
        self._size = 0  # the records on the page that the reader is held to
        self.reader: Reader = template or InferredReader(query)
        self.model: Step | None = None

    @property
    def is_known(self) -> bool:
        return self.model is not None or self._template is not None

    def learn(self, model: Sample, second: Sample | None) -> None:
        """A value that all hits of one search share looks like the page's wording, until a second search differs."""
        self.reader, self.model, self._size = model.start.reader, model.step, len(model.step.rows)
        self._samples = [model]
        if self._query.details:
            if isinstance(self.reader, InferredReader):  # a new one, since detail pages may name the list's columns
                self.reader = InferredReader(self._query, self.reader.lists)
            self._show(model)
        if second is not None and second.step.rows:
            with suppress(DriftError, UsageError):
                self._show(second)
                self._samples.append(second)

    def _show(self, sample: Sample) -> None:
        """Have the reader read the page, and a few of its detail pages. The rows are read again in their turn."""
        current = sample.step.current
        if self._query.details and not sample.needs_session:
            sample.fetch_details()
        current.query = self._query
        self._site.is_needless = lambda url: current.details.at_hand(url) is None
        try:
            self.reader.read(current)
        finally:
            self._site.is_needless = None

    def read(self, page: Page) -> tuple[Start, Step]:
        """Raises `WrongPageError` for a page that has no rows and does not stand for "no hit" either."""
        request = self._site.request_for(page)
        cause = None if says_no_results(page) else obstacle(page, request.url)
        if cause is not None:
            raise WrongPageError(cause, url=request.url)
        start = self._start(page)
        step = self._no_rows(start) if start.refusal or self._is_denied(start.current.whole) else self._step(start)
        if not step.rows and (doubt := self._doubt(step)):
            raise WrongPageError(doubt, url=request.url)
        return start, step

    def _start(self, page: Page) -> Start:
        model = self._samples[0] if self._samples else None
        if self._template is not None or (model and model.step.current.answer is not model.page):  # as in a frame
            return replace(locate(page, self._site, self._query, self._template), reader=self.reader)
        unveil = model.start.unveil if model else None
        current = ResultPage(page, self._site, self._query, self.model.current.page if self.model else None, unveil)
        request = self._site.request_for(page)
        for sample in self._samples:
            if self._site.request_for(sample.page) == request:
                current.details = sample.step.current.details
        is_like_model = model is not None and model.page.url.partition("?")[0] == page.url.partition("?")[0]
        hit = None if is_like_model else single_hit(page, request.url, request.body, is_search=request.is_search)
        return Start(current, self.reader, unveil, None if stated_total(page) or says_no_results(page) else hit)

    def _is_denied(self, page: Page) -> bool:
        """Suggestions may stand where the hits would, so a page that says "no results" is believed."""
        return self.model is not None and says_no_results(page) and not says_no_results(self.model.current.whole)

    def _step(self, start: Start) -> Step:
        if self.model is None:
            return start.first_step(self._site) if self._template else self._no_rows(start)
        current, frame = start.current, self._samples[0].frame
        if is_cut_short(current.answer, self.model.current.answer):
            raise WrongPageError(f"{current.answer.url} stops in the middle: try later")
        try:
            self._learn_if_fuller(current)
            step = start.first_step(self._site)
        except (DriftError, UsageError):  # the best list on the page is not laid out like the model's
            own = {leaf.text for leaf in current.page.leaves if _WORDS(leaf.text)} - frame
            if len(own) > _NOTICE_TEXTS and not too_many_notice(current.whole):
                raise DriftError(
                    f"{current.whole.url} is not laid out like the other searches: extract it alone"
                ) from None
            return self._no_rows(start)
        return self._no_rows(start) if step.rows and _texts(current.page, step.segmentation) <= frame else step

    def _learn_if_fuller(self, current: ResultPage) -> None:
        """A rule that one or two records taught may miss the next, as in a striped table."""
        if self._size < FULL and isinstance(self.reader, InferredReader) and not self._query.list_number:
            found = find_lists(current, "tree")[0]
            is_new = not _texts(current.page, found) <= self._samples[0].frame
            if len(found.spans) > self._size and found.confidence >= LOW_CONFIDENCE and is_new:
                self.reader.hold_to(current.page, found)
                self._size = len(found.spans)

    def _no_rows(self, start: Start) -> Step:
        return Step(start.current, Segmentation((), self._query.method), [], start.refusal)

    def _doubt(self, step: Step) -> ResultWarning | str | None:
        page = step.current.whole
        if says_no_results(page) or too_many_notice(page) or (step.refusal and step.refusal.code == "single-hit"):
            return None
        if isinstance(self.reader, JsonReader) and self.reader.is_empty:
            return None
        cause = step.refusal or why_no_list(page)
        if cause and (cause.code in FAILURES or (cause.code == "needs-render" and not self.is_known)):
            return cause
        if total := stated_total(page):
            return f"{page.url} states {total:,} result(s), but none could be read: extract it alone"
        if self._samples and not _share_words(self._samples[0].frame, (leaf.text for leaf in page.leaves)):
            return f"{page.url} has no records, and is unlike the other searches' pages: try later"
        return None


def _texts(page: Page, found: Segmentation) -> set[str]:
    return {leaf.text for start, stop in found.spans for leaf in page.leaves[start:stop] if leaf.text}


def _share_words(frame: Iterable[str], page: Iterable[str]) -> bool:
    ours, theirs = ({word for text in texts for word in _WORDS(text.lower())} for texts in (frame, page))
    return len(ours & theirs) >= _SHARED_WORDS * min(len(ours), len(theirs))
