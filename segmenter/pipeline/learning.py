"""Learning a site template from a run, and reading pages by one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from urllib.parse import urlsplit

from segmenter.errors import FetchError, InputError, UsageError
from segmenter.page import Page, Segmentation, Span
from segmenter.pipeline import cautions
from segmenter.pipeline.chain import Chain
from segmenter.pipeline.details import DetailPages
from segmenter.pipeline.opening import opened
from segmenter.pipeline.query import Form, Query, Source
from segmenter.pipeline.readers import Inferring
from segmenter.pipeline.tables import Row
from segmenter.settings import Settings, StrPath
from segmenter.templates.columns import Cell
from segmenter.templates.notices import says_no_results
from segmenter.templates.site import SiteTemplate, load
from segmenter.templates.site.fields import DETAIL_URL
from segmenter.templates.site.inducing import learn_list, with_details
from segmenter.templates.site.pager import pager_paths
from segmenter.templates.site.reading import DetailReading, Reading, read_list
from segmenter.templates.site.xpath import select
from segmenter.web.diagnosis import why_no_list
from segmenter.web.messages import Request, without_password
from segmenter.web.paging import follow, next_page

# Detail pages to learn from. More only slow the learning: the selectors are tested on every page in any case.
_EXAMPLE_PAGES = 20
_EXAMPLE_NODES = 50_000


class NoListError(InputError):
    """Give a page that has results: there is nothing to learn from this one."""


def learn(
    source: Source,
    method: str = "auto",
    details: bool = False,
    form: Form | None = None,
    within: str | None = None,
    saved: StrPath | None = None,
    literal: bool = False,
    *,
    save: StrPath | None = None,
    list_number: int | None = None,
    settings: Settings | None = None,
) -> SiteTemplate:
    """Find the list at `source` as `extract` does, and give the selectors that read it and the site's other pages.

    The template's `warnings` name whatever it does not reproduce. With `details`, it has the detail fields too.
    """
    query = Query(
        source, method, 1, details, form, within, saved, literal, save, list_number, None, settings or Settings()
    )
    reader = Inferring(query)
    with opened(query) as (site, page):
        step = next(iter(Chain(site, page, reader, query)))
        current, found, rows = step.current, step.segmentation, [row for _, row in step.rows]
        warnings = list(cautions.about_first_page(step, len(reader.lists) - 1, query))
        if not rows:
            raise NoListError(f"there is no list to learn from: {'; '.join(warnings)}")
        warnings += cautions.about_details(step, list(cautions.failed_details(step, query).values()), query)
        spans, cells = _on_whole_page(current.page, page, found, rows)
        template = learn_list(page, spans, cells, [row.detail_url for row in rows], reader.columns)
        if details and template.detail_link:
            template = _with_detail_fields(template, rows, reader.detail_columns, current.details)
    return replace(
        template,
        pager=_pager(page, spans),
        learned_from=_public(page.url),
        warnings=(*warnings, *template.warnings),
    )


def _on_whole_page(
    part: Page, whole: Page, found: Segmentation, rows: Sequence[Row]
) -> tuple[Sequence[Span], list[dict[str, Cell]]]:
    """The spans and cells in the leaves of the whole page, which is what a template is applied to."""
    if part is whole:
        return found.spans, [row.cells for row in rows]
    numbers = {leaf.node.index: leaf.index for leaf in whole.leaves}
    if any(leaf.node.index not in numbers for span in found.spans for leaf in part.leaves[span.start : span.stop]):
        raise InputError(
            "the page hides this list, and a site template reads only what is shown: use extract with --within"
        )
    moved = [numbers.get(leaf.node.index, 0) for leaf in part.leaves]
    spans = [Span(moved[start], moved[stop - 1] + 1) for start, stop in found.spans]
    return spans, [
        {name: replace(cell, leaves=tuple(moved[index] for index in cell.leaves)) for name, cell in row.cells.items()}
        for row in rows
    ]


def _with_detail_fields(
    template: SiteTemplate, rows: Sequence[Row], names: Sequence[str], details: DetailPages
) -> SiteTemplate:
    cells = {row.detail_url: row.detail_cells for row in rows if row.detail_url and row.detail_cells}
    firsts = [next((url for url in cells if name in cells[url]), None) for name in names]  # to have each field
    size = max((len(page.nodes) for _, page in details.fetch(list(cells)[:1])), default=1)
    spread = list(cells)[:: len(cells) // max(min(_EXAMPLE_PAGES, _EXAMPLE_NODES // size), 3) + 1]
    examples = [(page, cells[url]) for url, page in details.fetch([*spread, *filter(None, firsts)])]
    every = ((page, cells[url]) for url, page in details.fetch(cells))
    return with_details(template, examples, every, names) if examples else template


def _pager(page: Page, spans: Sequence[Span]) -> str | None:
    """The first selector that leads to the next page, and nowhere else."""
    if following := next_page(page, spans):
        for path in pager_paths(page, following.node):
            requests = (follow(page, node) for node in select(page, path))
            if {request.key for request in requests if request} == {following.request.key}:
                return path
    return None


def _public(url: str) -> str:
    """People share templates, so a password, a token in the query and a local path stay out of them."""
    parts = urlsplit(without_password(url))
    if parts.scheme == "file":
        return parts.path.rpartition("/")[2]
    return parts._replace(query="", fragment="").geturl().partition(";")[0]


class TemplateReader:
    """Reads the result pages of one run by a site template."""

    def __init__(self, template: SiteTemplate | StrPath) -> None:
        if not isinstance(template, SiteTemplate | str | PathLike):
            raise UsageError(f"template takes what segmenter.learn gives, or its file, not {type(template).__name__}")
        self._template = template if isinstance(template, SiteTemplate) else load(template)
        self.columns = [field.name for field in self._template.columns]
        self.detail_columns = [field.name for field in self._template.detail_fields]
        self._next: Request | None = None

    def read(self, page: Page, details: DetailPages, *, with_details: bool) -> tuple[Segmentation, list[Row]]:
        """The page's records and their rows. Raises `DriftError` if it does not fit."""
        if with_details and not self.detail_columns:
            raise UsageError("the site template has no detail fields: learn it with --details")
        spans, cells, warnings = self._read_list(page)
        rows = [Row(own, link.value if (link := own.pop(DETAIL_URL, None)) else None) for own in cells]
        if with_details:
            warnings += self._add_details(page, rows, details)
        warnings += self._find_next(page, spans)
        return Segmentation(spans, "template", 1.0, tuple(row.detail_url for row in rows), tuple(warnings)), rows

    def next_request(self, page: Page) -> Request | None:
        """The request for the result page after this one, which is the last that was read."""
        return self._next

    def _read_list(self, page: Page) -> Reading:
        """A page that scripts build has no records either, and is neither empty nor a matter for a new template."""
        if not select(page, self._template.records.path) and not says_no_results(page) and (cause := why_no_list(page)):
            raise FetchError(f"{page.url or 'the page'} does not fit the site template: {cause}")
        return read_list(self._template, page)

    def _find_next(self, page: Page, spans: Sequence[Span]) -> list[str]:
        """A pager that no longer matches would look like the last page, so its silence is checked."""
        path = self._template.pager
        self._next = next(filter(None, (follow(page, node) for node in select(page, path))), None) if path else None
        if self._next is None and (following := next_page(page, spans)):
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
