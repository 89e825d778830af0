"""One layout for many searches. A full page teaches it, and it reads the pages that are too sparse to infer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from segmenter.cues.paging.extent import too_many_notice
from segmenter.cues.status.notices import says_no_results, stated_total
from segmenter.cues.status.obstacles import BUILT_BY_SCRIPTS, FAILURES, is_cut_short, obstacle, single_hit, why_no_list
from segmenter.cues.values.kinds import letter_runs
from segmenter.errors import DriftError, FetchError, ResultWarning, UsageError
from segmenter.page import Leaf, Page, Segmentation
from segmenter.page.segmentation import SURE
from segmenter.pipeline.json_reader import JsonReader
from segmenter.pipeline.locating import Start, locate
from segmenter.pipeline.methods import find_lists
from segmenter.pipeline.query import Query
from segmenter.pipeline.readers import InferredReader, Reader
from segmenter.pipeline.result_page import ResultPage
from segmenter.pipeline.step import Step
from segmenter.pipeline.warnings import LOW_CONFIDENCE
from segmenter.web.http.messages import WrongPageError
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.pipeline.template_reader import TemplateReader

FULL = 3  # records; fewer do not show what repeats
_AMPLE = 8  # more teach little more
_NOTICE_TEXTS = 3  # of its own on a page with no hit: the notice, the query, a hint
_SHARED_WORDS = 0.25  # of the site's frame; a page with less is not the site's own page for no hit


class Sample:
    """A search's first page, inferred alone and without its detail pages."""

    def __init__(self, values: Mapping[str, str], page: Page, site: Site, query: Query) -> None:
        self.values = values
        self.page = page
        self.start = locate(page, site, replace(query, details=False), None)
        self.step = self.start.first_step(site)
        whole, shown = self.step.current.whole, self.step.current.page
        self._own = [{leaf.text for leaf in shown.leaves[start:stop]} for start, stop in self.step.segmentation.spans]
        self._texts = {leaf.text for one in (whole, shown) for leaf in one.leaves}
        self.frame = self._texts.difference(*self._own)
        self.outside = _placed_texts(shown.leaves) - _placed_texts(_inside(shown, self.step.segmentation))
        self.needs_session = False  # its links may mean other pages after another search

    def compare_with(self, other: Sample) -> None:
        """Where the hits are few, a menu or a notice may pass for records. Another search's page shows those too."""
        self._own = [texts for texts in self._own if not texts <= other._texts]

    @property
    def size(self) -> int:
        """The records that no other search is known to show."""
        return len(self._own)

    @property
    def rank(self) -> tuple[bool, bool, bool, int, float]:
        confidence = self.step.segmentation.confidence
        return bool(self.step.rows), self.size > 0, confidence >= LOW_CONFIDENCE, min(self.size, _AMPLE), confidence

    @property
    def is_beyond_doubt(self) -> bool:
        confidence = self.step.segmentation.confidence
        is_clean = self.size == len(self.step.rows) >= FULL and confidence >= SURE
        return is_clean or (self.size >= _AMPLE and confidence >= LOW_CONFIDENCE)


class Layout:
    """Reads the first page of each search. With no model and no template, it can only say why a page has no rows."""

    def __init__(self, site: Site, query: Query, template: TemplateReader | None = None) -> None:
        self._site = site
        self._query = query
        self._template = template
        self._sample: Sample | None = None
        self._start_of_model: Start | None = None
        self._size = 0  # the records on the page that the reader is held to
        self.reader: Reader = template or InferredReader(query)
        self.model: Step | None = None

    @property
    def is_known(self) -> bool:
        return self.model is not None or self._template is not None

    def learn(self, sample: Sample) -> None:
        """The model's rows are kept for their turn. Read twice, its values would pass for captions that repeat."""
        start, step = sample.start, sample.step
        if self._query.details:
            # Anew, since the detail pages may name the list's columns.
            start = locate(sample.page, self._site, self._query, None)
            step = start.first_step(self._site)
        self._sample, self._start_of_model, self.model = sample, start, step
        self.reader, self._size = start.reader, len(step.rows)

    def read(self, page: Page, values: Mapping[str, str]) -> tuple[Start, Step]:
        """Raises `WrongPageError` for a page that has no rows and does not stand for "no hit" either."""
        if self._sample and self._sample.values == values and self._start_of_model and self.model:
            return self._start_of_model, self.model
        request = self._site.request_for(page)
        cause = None if says_no_results(page) else obstacle(page, request.url)
        if cause is not None:
            raise WrongPageError(cause, url=request.url)
        start = self._start(page)
        is_empty = start.refusal or self._says_no_results(start.current.whole)
        step = self._no_rows(start) if is_empty else self._step(start)
        if not step.rows and (doubt := self._doubt(step)):
            raise (FetchError if doubt is BUILT_BY_SCRIPTS else WrongPageError)(doubt, url=request.url)
        return start, step

    def _start(self, page: Page) -> Start:
        model = self._sample
        if self._template is not None or (model and model.step.current.answer is not model.page):  # as in a frame
            return replace(locate(page, self._site, self._query, self._template), reader=self.reader)
        unveil = model.start.unveil if model else None
        current = ResultPage(page, self._site, self._query, self.model.current.page if self.model else None, unveil)
        request = self._site.request_for(page)
        is_like_model = model is not None and model.page.url.partition("?")[0] == page.url.partition("?")[0]
        hit = None if is_like_model else single_hit(page, request.url, request.body, is_search=request.is_search)
        return Start(current, self.reader, unveil, None if stated_total(page) or says_no_results(page) else hit)

    def _says_no_results(self, page: Page) -> bool:
        """Suggestions may stand where the hits would, so a page that says "no results" is believed."""
        return self.model is not None and says_no_results(page) and not says_no_results(self.model.current.whole)

    def _step(self, start: Start) -> Step:
        if self.model is None or self._sample is None:
            return start.first_step(self._site) if self._template else self._no_rows(start)
        current, frame = start.current, self._sample.frame
        if is_cut_short(current.answer, self.model.current.answer):
            raise WrongPageError(f"{current.answer.url} stops in the middle: try later")
        try:
            self._learn_if_fuller(current)
            step = start.first_step(self._site)
        except (DriftError, UsageError):  # the best list on the page is not laid out like the model's
            own = {leaf.text for leaf in current.page.leaves if letter_runs(leaf.text)} - frame
            if len(own) > _NOTICE_TEXTS and not too_many_notice(current.whole):
                raise DriftError(
                    f"{current.whole.url} is not laid out like the other searches: extract it alone"
                ) from None
            return self._no_rows(start)
        return self._no_rows(start) if self._is_frame(current.page, step.segmentation) else step

    def _learn_if_fuller(self, current: ResultPage) -> None:
        """A rule that one or two records taught may miss the next, as in a striped table."""
        if self._size < FULL and isinstance(self.reader, InferredReader) and not self._query.list_number:
            found = find_lists(current, "tree")[0]
            is_new = not self._is_frame(current.page, found)
            if len(found.spans) > self._size and found.confidence >= LOW_CONFIDENCE and is_new:
                self.reader.hold_to(current.page, found)
                self._size = len(found.spans)

    def _is_frame(self, page: Page, found: Segmentation) -> bool:
        """Whether the model's page has this very list beside its records, as it has a menu."""
        texts = _placed_texts(_inside(page, found))
        return self._sample is not None and bool(texts) and texts <= self._sample.outside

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
        if self._sample and not _share_words(self._sample.frame, (leaf.text for leaf in page.leaves)):
            return f"{page.url} has no records, and is unlike the other searches' pages: try later"
        return None


def _inside(page: Page, found: Segmentation) -> list[Leaf]:
    return [leaf for start, stop in found.spans for leaf in page.leaves[start:stop]]


def _placed_texts(leaves: Iterable[Leaf]) -> set[tuple[str, int, str]]:
    """Each text with its place: a side bar may show a record's text too, but in other markup."""
    return {(leaf.text, leaf.node.depth, (leaf.node.parent or leaf.node).tag) for leaf in leaves if leaf.text}


def _share_words(frame: Iterable[str], page: Iterable[str]) -> bool:
    ours, theirs = ({word for text in texts for word in letter_runs(text.lower())} for texts in (frame, page))
    return len(ours & theirs) >= _SHARED_WORDS * min(len(ours), len(theirs))
