"""The layout that a site template gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

from segmenter.cues.status.notices import says_no_results
from segmenter.cues.status.verdict import Kind, Verdict
from segmenter.errors import DriftError, UsageError
from segmenter.page import Page, Segmentation
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.settings import StrPath
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import DETAIL_URL
from segmenter.templates.selectors.xpath import branches, outer_marks, select
from segmenter.templates.site import SiteTemplate, load
from segmenter.templates.site.reading import DetailReading, read_list
from segmenter.web.downloads import PeerCheck
from segmenter.web.http.messages import Request
from segmenter.web.paging import follow

METHOD = "template"


class TemplateLayout(Layout):
    def __init__(self, query: Query, template: SiteTemplate | StrPath) -> None:
        if not isinstance(template, SiteTemplate | str | PathLike):
            raise UsageError(f"template takes what segmenter.learn gives, or its file, not {type(template).__name__}")
        super().__init__(query)
        self.template = template if isinstance(template, SiteTemplate) else load(template)

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self.template.columns]

    @property
    def detail_columns(self) -> list[str]:
        return (
            [field.name for field in self.template.detail_fields] if self.query.details or self.query.as_details else []
        )

    def find(self, page: ResultPage) -> ResultPage:
        if self.query.details:
            self._require_detail_fields()
        page = page.with_records(Segmentation((), METHOD, 1.0))
        try:
            spans, cells, warnings = read_list(self.template, page.region)
        except DriftError as error:
            return page.with_verdict(Verdict(Kind.OTHER_LAYOUT, str(error)))
        if not spans and not self._may_be_empty(page.region):
            lack = "has no place for records, and does not say that there are none: try later"
            return page.with_verdict(Verdict(Kind.UNEXPLAINED, f"{page.region.url or 'the page'} {lack}"))
        rows = [Row(own, link.value if (link := own.pop(DETAIL_URL, None)) else None) for own in cells]
        found = Segmentation(spans, METHOD, 1.0, tuple(row.detail_url for row in rows), tuple(warnings))
        return replace(page.with_records(found), rows=rows, lists=[found] if spans else [])

    def next_request(self, page: ResultPage) -> Request | None:
        return self._by_pager(page) or super().next_request(page)

    def page_cells(self, pages: Sequence[Page]) -> list[dict[str, Cell]]:
        self._require_detail_fields()
        reading = DetailReading(self.template)
        for number, page in enumerate(pages):
            reading.add(str(number), page)
        reading.check(pages[0])
        return [reading.cells.get(str(number), {}) for number in range(len(pages))]

    def _with_rows(self, page: ResultPage) -> ResultPage:
        """A pager that no longer matches would look like the last page, so its silence is checked."""
        path = self.template.pager
        if path and page.shift is None and not self._by_pager(page) and super().next_request(page):
            text = f"the pager ({path}) no longer matches, so the next page was inferred: learn the site again"
            return page.with_warnings([text])
        return page

    def _with_details(self, page: ResultPage) -> ResultPage:
        reading, details, rows = DetailReading(self.template), page.details, page.new_rows
        urls = [row.detail_url for row in rows if row.detail_url and details.may_fetch(row.detail_url)]
        assert details.check is not None
        for _ in details.fetch(urls, _Fitting(details.check, reading)):
            pass
        warnings = reading.check(page.region)
        for row in rows:
            row.detail_cells = reading.cells.get(row.detail_url or "", {})
        return page.with_warnings(warnings)

    def _require_detail_fields(self) -> None:
        if not self.template.detail_fields:
            raise UsageError("the site template has no detail fields: learn it with `details=True`")

    def _by_pager(self, page: ResultPage) -> Request | None:
        path = self.template.pager if page.shift is None else None
        controls = select(page.document, path) if path else ()
        return next(filter(None, (follow(page.document, node) for node in controls)), None)

    def _may_be_empty(self, page: Page) -> bool:
        """The site's own page for no results keeps the list's heading, or the element that would hold the records."""
        if says_no_results(page) or any(node.start < node.stop for node in select(page, self.template.records.path)):
            return True
        first = branches(self.template.records.path)[0]
        holder = first[: max(outer_marks(first, "/"), default=0)].rstrip("/") or "/*"
        is_headed = any(page.text_of(node) in self.template.baseline.frame for node in page.find("h1", "h2"))
        return is_headed or bool(select(page, holder))


class _Fitting:
    """Reads each detail page that passes the check. An odd page among fitting ones fails alone."""

    def __init__(self, check: PeerCheck, reading: DetailReading) -> None:
        self._check = check
        self._reading = reading

    @property
    def has_peers(self) -> bool:
        return self._check.has_peers

    def judge(self, url: str, page: Page) -> Verdict:
        return self._read(url, page, self._check.judge(url, page))

    def settle(self, url: str, page: Page) -> Verdict:
        return self._read(url, page, self._check.settle(url, page))

    def _read(self, url: str, page: Page, verdict: Verdict) -> Verdict:
        if verdict.kind is not Kind.RECORDS:
            return verdict
        self._reading.misfits.pop(url, None)
        self._reading.add(url, page)
        misfit = self._reading.misfits.get(url)
        return Verdict(Kind.OTHER_LAYOUT, str(misfit)) if misfit else verdict
