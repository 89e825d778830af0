"""The layout that a site template gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

from msgspec import structs

from segmenter.cues.status.verdict import Kind, Verdict
from segmenter.errors import DriftError, UsageError
from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.examples import records_of
from segmenter.pipeline.reading.json_lists import JsonLayout, every_array
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.settings import StrPath
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import DETAIL_URL, JSON
from segmenter.templates.selectors.xpath import select
from segmenter.templates.site import SiteTemplate, load
from segmenter.templates.site.drift import drift, drift_warning, sample
from segmenter.templates.site.reading import DetailReading, Reading, has_text_among, may_be_empty, read_data, read_list
from segmenter.web.downloads import PeerCheck
from segmenter.web.http.messages import Request
from segmenter.web.paging import follow

METHOD = "template"


def layout_of(query: Query, given: SiteTemplate | StrPath) -> TemplateLayout:
    """The template's layout, less the fields that the query's examples override."""
    if not isinstance(given, SiteTemplate | str | PathLike):
        raise UsageError(f"template takes what segmenter.learn gives, or its file, not {type(given).__name__}")
    template = given if isinstance(given, SiteTemplate) else load(given)
    if template.records is None and not query.as_details:
        raise UsageError("the site template is for pages that are each one record's own: add `as_details=True`")
    if taught := query.read_examples:
        template = replace(
            template,
            columns=tuple(field for field in template.columns if field.name not in taught),
            detail_link=None if DETAIL_URL in taught else template.detail_link,
            detail_fields=tuple(field for field in template.detail_fields if field.name not in taught),
            # What the examples read is unknown to the checks for text that no column reads.
            baseline=structs.replace(template.baseline, markup=(), captions=None, detail_captions=None),
        )
    return (_JsonTemplateLayout if template.json else TemplateLayout)(query, template)


class TemplateLayout(Layout):
    def __init__(self, query: Query, template: SiteTemplate) -> None:
        super().__init__(query)
        self.template = template

    @property
    def first_columns(self) -> Sequence[str]:
        return self.template.first

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self.template.columns]

    @property
    def detail_columns(self) -> list[str]:
        return [field.name for field in self.template.detail_fields] if self.query.has_details else []

    def find(self, page: ResultPage) -> ResultPage:
        if self.query.details:
            self._require_detail_fields()
        page = page.with_records(Segmentation((), METHOD, 1.0))
        try:
            return self._read(page)
        except DriftError as error:
            return page.with_verdict(Verdict(Kind.OTHER_LAYOUT, str(error)))

    def _read(self, page: ResultPage) -> ResultPage:
        if self.template.reveal and (hidden := select(page.region, self.template.reveal)):
            page = replace(page, region=page.region.within([page.region.root, *hidden]))
        reading = read_list(self.template, page.region)
        if not reading.spans and not may_be_empty(self.template, page.region):
            lack = "has no place for records, and does not say that there are none: try later"
            return page.with_verdict(Verdict(Kind.UNEXPLAINED, f"{page.region.url or 'the page'} {lack}"))
        return _with_reading(page, reading).with_warnings(self._left_out(page.region, reading.spans))

    def _left_out(self, page: Page, spans: Sequence[Span]) -> list[str]:
        """A warning for the blocks that have the records' fields, and a tag that the record selector does not know."""
        if self.template.baseline.lookalikes or not has_text_among(page, spans):
            return []
        from segmenter.solvers.outline import Outline
        from segmenter.solvers.tree.members import with_look_alikes

        starts = {span.start for span in spans}
        missed = [span for span in with_look_alikes(Outline(page), spans) if starts.isdisjoint(range(*span))]
        cause = f"the record selector passes over {len(missed)} block(s) with the fields of a record, such as "
        return [drift_warning(page, cause + sample(page, missed[0]))] if missed else []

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
        """Warn of a pager that no longer matches, as that would look like the last page."""
        path = self.template.pager
        if path and page.shift is None and not self._by_pager(page) and super().next_request(page):
            text = f"the pager ({path}) no longer matches, so the next page was inferred: learn the site again"
            return page.with_warnings([text])
        return page

    def _with_details(self, page: ResultPage) -> ResultPage:
        reading, details = DetailReading(self.template), page.details
        assert details.check is not None
        for _ in details.fetch(page.linked(page.new), _Fitting(details.check, reading)):
            pass
        warnings = reading.check(page.region)
        for row in page.new_rows:
            row.detail_cells = reading.cells.get(row.detail_url or "", {})
        return page.with_warnings(warnings)

    def _require_detail_fields(self) -> None:
        if not self.template.detail_fields and not self.query.examples:
            raise UsageError("the site template has no detail fields: learn it with `details=True`")

    def _by_pager(self, page: ResultPage) -> Request | None:
        path = self.template.pager if page.shift is None else None
        controls = select(page.document, path) if path else ()
        return next(filter(None, (follow(page.document, node) for node in controls)), None)


class _JsonTemplateLayout(TemplateLayout):
    """The array is laid out and paged as any other, and its columns are the template's."""

    def next_request(self, page: ResultPage) -> Request | None:
        return JsonLayout(self.query, [page.array]).next_request(page) if page.array else None

    def _read(self, page: ResultPage) -> ResultPage:
        document, pointer = page.document, self.template.records and self.template.records.path
        array = next((array for array in every_array(document) if json_pointer(array.path) == pointer), None)
        if array is None:
            raise drift(document, f"its data has no array at {pointer or 'the top'}")
        page = JsonLayout(self.query, [array]).first(page).page
        page.details.takes_json = any(field.take == JSON for field in self.template.detail_fields)
        return _with_reading(page, read_data(self.template, records_of(page))) if page.spans else page


def json_pointer(path: Sequence[str]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def _with_reading(page: ResultPage, reading: Reading) -> ResultPage:
    links = [own.pop(DETAIL_URL, None) for own in reading.cells]
    urls = tuple(link and page.document.resolve(link.value) for link in links)
    found = Segmentation(reading.spans, METHOD, 1.0, urls, tuple(reading.warnings))
    lists = [found] if urls else []
    return replace(page.with_records(found), rows=list(map(Row, reading.cells, urls)), lists=lists)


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
