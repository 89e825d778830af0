"""Learning a site template from a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from segmenter.cues.markup.widgets import unfolded
from segmenter.errors import InputError, ResultWarning
from segmenter.page import Page, Segmentation, Span
from segmenter.passwords import without_password
from segmenter.pipeline import warnings as warn
from segmenter.pipeline.query import Form, Query
from segmenter.pipeline.reading.details import DetailPages
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome
from segmenter.pipeline.searches.first_pages import first_page_of
from segmenter.pipeline.searches.sources import Source
from segmenter.settings import Settings, StrPath
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.xpath import select
from segmenter.templates.site import SiteTemplate
from segmenter.templates.site.learn import learn_list, with_details
from segmenter.templates.site.pager import pager_paths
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
    links: str | None = None,
    settings: Settings | None = None,
) -> SiteTemplate:
    """Find the list at `source` as `extract` does, and give the selectors that read it and the site's other pages.

    The template's `warnings` name whatever it does not reproduce. With `details`, it has the detail fields too.
    """
    query = Query(
        source,
        method,
        details=details,
        form=form,
        within=within,
        saved=saved,
        literal=literal,
        save=save,
        list_number=list_number,
        links=links,
        settings=settings or Settings(),
    )
    outcome = Outcome()
    with first_page_of(query) as (layout, first):
        if first.spans:
            first = layout.add_details(layout.learn(first))
        warn.note_page(outcome, first, layout)
        page, rows, warnings = first.document, first.rows, outcome.warnings
        if not rows:
            raise NoListError(f"there is no list to learn from: {'; '.join(warnings)}")
        if first.array is not None:
            raise InputError("the list is JSON, whose keys are its template: use extract without one")
        spans, cells = _on_whole_page(first.region, page, first.segmentation, rows)
        template = learn_list(page, spans, cells, [row.detail_url for row in rows], layout.columns)
        if details and template.detail_link:
            template = _with_detail_fields(template, rows, layout.detail_columns, first.details)
    return replace(
        template,
        pager=_pager(page, spans),
        learned_from=_public(page.url),
        warnings=(*warnings, *(ResultWarning.of(text, "template-gap") for text in template.warnings)),
    )


def _on_whole_page(
    part: Page, whole: Page, found: Segmentation, rows: Sequence[Row]
) -> tuple[Sequence[Span], list[dict[str, Cell]]]:
    """The spans and cells in the leaves of the whole page, which is what a template is applied to."""
    if part is whole:
        return found.spans, [row.cells for row in rows]
    numbers = {leaf.origin: leaf.index for leaf in whole.leaves}
    places = [leaf.origin for leaf in part.leaves]
    if any(place not in numbers for span in found.spans for place in places[span.start : span.stop]):
        raise InputError(
            "the page hides this list, and a site template reads only what is shown: use extract with `within`"
        )
    moved = [numbers.get(place, 0) for place in places]
    spans = [Span(moved[start], moved[stop - 1] + 1) for start, stop in found.spans]
    return spans, [
        {name: cell._replace(leaves=tuple(moved[index] for index in cell.leaves)) for name, cell in row.cells.items()}
        for row in rows
    ]


def _with_detail_fields(
    template: SiteTemplate, rows: Sequence[Row], names: Sequence[str], details: DetailPages
) -> SiteTemplate:
    cells = {row.detail_url: row.detail_cells for row in rows if row.detail_url and row.detail_cells}
    firsts = [next((url for url in cells if name in cells[url]), None) for name in names]  # to have each field
    size = max((len(page.nodes) for _, page in details.fetch(list(cells)[:1])), default=1)
    spread = list(cells)[:: len(cells) // max(min(_EXAMPLE_PAGES, _EXAMPLE_NODES // size), 3) + 1]
    folded = set()

    def pages(urls: Iterable[str]) -> Iterator[tuple[Page, dict[str, Cell]]]:
        for url, page in details.fetch(urls):
            if (whole := unfolded(page)) is not page:
                folded.add(url)
            yield whole, cells[url]

    if examples := list(pages([*spread, *filter(None, firsts)])):
        template = with_details(template, examples, pages(cells), names)
    return replace(template, unfold=bool(folded))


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
