"""Reading result pages by a site template."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike

from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.obstacles import why_no_list
from segmenter.errors import UsageError
from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.reading.details import DetailPages
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.result_page import ResultPage
from segmenter.settings import StrPath
from segmenter.templates.selectors.fields import DETAIL_URL
from segmenter.templates.selectors.xpath import branches, outer_marks, select
from segmenter.templates.site import SiteTemplate, load
from segmenter.templates.site.reading import DetailReading, Reading, read_list
from segmenter.web.http.messages import Request, WrongPageError
from segmenter.web.paging import follow


class TemplateReader:
    """The `Reader` of a run that has a site template."""

    def __init__(self, template: SiteTemplate | StrPath, *, with_details: bool) -> None:
        if not isinstance(template, SiteTemplate | str | PathLike):
            raise UsageError(f"template takes what segmenter.learn gives, or its file, not {type(template).__name__}")
        self._template = template if isinstance(template, SiteTemplate) else load(template)
        self.columns = [field.name for field in self._template.columns]
        self.detail_columns = [field.name for field in self._template.detail_fields] if with_details else []
        self._with_details = with_details
        self._next: Request | None = None
        self.lists: list[Segmentation] = []

    def read(self, current: ResultPage) -> tuple[Segmentation, list[Row]]:
        """The page's records and their rows. Raises `DriftError` if it does not fit."""
        page = current.page
        if self._with_details and not self.detail_columns:
            raise UsageError("the site template has no detail fields: learn it with `details=True`")
        spans, cells, warnings = self._read_list(page)
        rows = [Row(own, link.value if (link := own.pop(DETAIL_URL, None)) else None) for own in cells]
        if self._with_details:
            current.details.expect(page, spans)
            warnings += self._add_details(page, rows, current.details)
        warnings += self._find_next(current, spans)
        found = Segmentation(spans, "template", 1.0, tuple(row.detail_url for row in rows), tuple(warnings))
        self.lists = self.lists or [found] * bool(spans)
        return found, rows

    def next_request(self, current: ResultPage, segmentation: Segmentation) -> Request | None:
        """The request for the result page after this one, which is the last that was read."""
        return self._next

    def finds_records(self, page: Page) -> bool:
        return any(node.start < node.stop for node in select(page, self._template.records.path))

    def _read_list(self, page: Page) -> Reading:
        """A notice or a page that scripts build has no records either, and is neither empty nor changed for good."""
        if says_no_results(page) or self.finds_records(page):
            return read_list(self._template, page)
        if cause := why_no_list(page):
            raise WrongPageError(f"{page.url or 'the page'} does not fit the site template: {cause}", url=page.url)
        reading = read_list(self._template, page)
        # The site's own page for no results keeps the list's heading, or the element that would hold the records.
        is_headed = any(page.text_of(node) in self._template.baseline.frame for node in page.find("h1", "h2"))
        if not reading.spans and not is_headed and not select(page, _place_of(self._template.records.path)):
            lack = "has no place for records, and does not say that there are none: try later"
            raise WrongPageError(f"{page.url or 'the page'} {lack}", url=page.url)
        return reading

    def _find_next(self, current: ResultPage, spans: Sequence[Span]) -> list[str]:
        """A pager that no longer matches would look like the last page, so its silence is checked."""
        page, path = current.whole, None if current.is_fragment else self._template.pager
        self._next = next(filter(None, (follow(page, node) for node in select(page, path))), None) if path else None
        if self._next is None and (following := current.pager(spans).next_page()):
            self._next = following.request
            if path:
                return [f"the pager ({path}) no longer matches, so the next page was inferred: learn the site again"]
        return []

    def _add_details(self, page: Page, rows: Sequence[Row], details: DetailPages) -> list[str]:
        reading = DetailReading(self._template)
        urls = [row.detail_url for row in rows if row.detail_url and details.may_fetch(row.detail_url)]
        for url, detail in details.fetch(urls):
            reading.add(url, detail)
        warnings = reading.check(page)
        for url, error in reading.misfits.items():  # an odd page among fitting ones fails alone
            details.reject(url, error)
        for row in rows:
            row.detail_cells = reading.cells.get(row.detail_url or "", {})
        return warnings


def _place_of(path: str) -> str:
    """The selector of the element that holds the records."""
    first = branches(path)[0]
    return first[: max(outer_marks(first, "/"), default=0)].rstrip("/") or "/*"
