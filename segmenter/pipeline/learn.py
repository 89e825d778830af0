"""Learning a site template from a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import urlsplit

from msgspec import structs

from segmenter.cues.markup.widgets import unfolded
from segmenter.errors import InputError, ResultWarning, UsageError
from segmenter.output.table import URL_COLUMNS
from segmenter.page import Page, Span
from segmenter.passwords import without_secrets
from segmenter.pipeline import warnings as warn
from segmenter.pipeline.header import Entry
from segmenter.pipeline.query import Body, Columns, Form, GivenExamples, Query, Sources
from segmenter.pipeline.reading.by_template import json_pointer
from segmenter.pipeline.reading.every_list import EveryList
from segmenter.pipeline.reading.examples import TaughtLayout, records_of, searched_for
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.locating import fetch_alone, with_examples
from segmenter.pipeline.reading.other_tables import OtherTables
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.pipeline.results import Outcome
from segmenter.pipeline.searches.first_pages import first_page_of
from segmenter.pipeline.searches.seeds import Seeds
from segmenter.settings import Settings, StrPath
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import DETAIL_URL, Field
from segmenter.templates.selectors.induction import SearchSpace
from segmenter.templates.selectors.xpath import select
from segmenter.templates.site import SiteTemplate
from segmenter.templates.site.learn import Wanted, learn_json, learn_list, with_details
from segmenter.templates.site.pager import pager_paths
from segmenter.web.paging import follow, pager_of

# Detail pages to learn from. More only slow the learning: the selectors are tested on every page in any case.
_EXAMPLE_PAGES = 20
_EXAMPLE_NODES = 50_000


class NoListError(InputError):
    """Give a page that has results: there is nothing to learn from this one."""


def learn(
    source: Sources,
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
    as_details: bool = False,
    examples: GivenExamples | None = None,
    post: Body | None = None,
    tables: bool = False,
    columns: Columns | None = None,
    settings: Settings | None = None,
) -> SiteTemplate:
    """Find the list at `source` as `extract` does, and give the selectors that read it and the site's other pages.

    The template's `warnings` name whatever it does not reproduce. With `details`, it has the detail fields too.
    With `as_details`, the sources are records' own pages, and it has those alone.
    With `tables`, it has the tables beside and inside the records too.
    """
    query = Query(**{**locals(), "settings": settings or Settings()})
    if as_details:
        return _of_own_pages(query)
    outcome = Outcome()
    with first_page_of(query) as (layout, first):
        if first.spans:
            first = layout.add_details(layout.learn(first))
        warn.note_page(outcome, first, layout)
        if not first.rows:
            raise NoListError(f"there is no list to learn from: {'; '.join(outcome.warnings)}")
        template = template_of(first, layout)
        if tables:
            template = _with_tables(template, query, first)
    return replace(template, warnings=(*outcome.warnings, *template.warnings))


def template_of(page: ResultPage, layout: Layout, fields: Mapping[str, Field] | None = None) -> SiteTemplate:
    """The template that gives this page's rows. The layout has read the page, and its detail pages if it is to.

    `fields` are those that are known already, of the list's columns.
    """
    rows, searched = page.new_rows, searched_for(page)
    lesson = layout.lesson if isinstance(layout, TaughtLayout) else None
    taught = {**lesson.listed.fields, **({DETAIL_URL: lesson.link} if lesson.link else {})} if lesson else {}
    wanted, links = Wanted(layout.columns, fields or taught, searched), [row.detail_url for row in rows]
    if page.array is not None:
        records = records_of(page).part(page.new)
        template = learn_json(records, json_pointer(page.array.path), [row.cells for row in rows], links, wanted)
    else:
        document, reveal = _revealed(page)
        spans, cells = _on_whole_page(page.region, document, [page.spans[place] for place in page.new], rows)
        template = learn_list(document, spans, cells, links, wanted)
        template = replace(template, reveal=reveal, pager=_pager(document, spans))
    if page.has_details and template.detail_link:
        wanted = Wanted(layout.detail_columns, lesson.detailed.fields if lesson else {}, searched)
        cells_by_url = {row.detail_url: row.detail_cells for row in rows if row.detail_url and row.detail_cells}
        template = _with_detail_fields(template, cells_by_url, wanted, page.details.fetch)
    return _finished(template, layout, page.document.url)


def _of_own_pages(query: Query) -> SiteTemplate:
    with Seeds(query) as seeds:
        pages = [fetch_alone(seeds.site, *seeds.request(seed)) for seed in islice(seeds, _EXAMPLE_PAGES)]
    layout = with_examples(InferredLayout(query), query)
    return template_of_pages(pages, layout.page_cells(pages), layout)


def template_of_pages(pages: Sequence[Page], rows: Sequence[dict[str, Cell]], layout: Layout) -> SiteTemplate:
    """The template that gives these cells, which the layout has read on pages that are each one record's own."""
    cells = {str(number): row for number, row in enumerate(rows)}
    wanted = Wanted(layout.detail_columns, layout.lesson.detailed.fields if isinstance(layout, TaughtLayout) else {})
    blank = SiteTemplate(None, ())
    template = _with_detail_fields(blank, cells, wanted, lambda keys: ((key, pages[int(key)]) for key in keys))
    if not template.detail_fields:
        raise NoListError("the pages have no field to learn: if scripts build them, try `Settings(render=True)`")
    if layout.query.tables:
        entries = [Entry("", Row({}, page.url, own), page, {}) for page, own in zip(pages, rows, strict=True)]
        template = _with_tables(template, layout.query, entries)
    return _finished(template, layout, "")


def _with_tables(template: SiteTemplate, query: Query, read: ResultPage | list[Entry]) -> SiteTemplate:
    """The template with the other tables of a result page, or of records' own pages."""
    outcome = Outcome()
    every = EveryList(OtherTables(query, outcome, (), list, is_learning=True))
    if isinstance(read, ResultPage):
        outcome.addresses.learn(read.region.url, (row.detail_url for row in read.new_rows), ())
        every.take(read, {})
    else:
        every.take_own_pages(read)
    tables = every.templates()
    return replace(template, tables=tables, warnings=(*template.warnings, *outcome.warnings))


def _finished(template: SiteTemplate, layout: Layout, url: str) -> SiteTemplate:
    gaps = (ResultWarning.of(text, "template-gap") for text in template.warnings)
    doubts = (ResultWarning("example-ambiguous", text) for text in layout.notes)
    first = layout.first_columns
    if (chosen := layout.query.chosen_columns) is not None:
        template, first = _with_chosen(template, chosen), list(chosen)
    is_moved = template.columns and any(field.name in first for field in template.detail_fields)
    return replace(
        template,
        first=tuple(first) if is_moved else (),
        learned_from=_public(url),
        warnings=(*layout.warnings, *doubts, *gaps),
    )


def _with_chosen(template: SiteTemplate, chosen: Mapping[str, str]) -> SiteTemplate:
    """The template with just these columns. Each new name comes with its old one."""
    known = [field.name for field in (*template.columns, *template.detail_fields)]
    if unknown := [old for old in chosen.values() if old not in (*known, *URL_COLUMNS)]:
        raise UsageError(f"the template has no column {unknown[0]!r}: choose among {', '.join(known)}")
    columns, detail_fields = (
        tuple(structs.replace(field, name=new) for new, old in chosen.items() for field in own if field.name == old)
        for own in (template.columns, template.detail_fields)
    )
    if template.columns and not columns:
        raise UsageError("a template knows its records by their columns: keep one of the list's in `columns`")
    return replace(template, columns=columns, detail_fields=detail_fields)


def _revealed(page: ResultPage) -> tuple[Page, str | None]:
    """The whole page with the records shown, and the path of the elements that it hides them in, if it does."""
    document = page.document
    if page.region is document or page.spans_in_document:
        return document, None
    parts = [document.nodes[node.index] for node in page.region.selected]
    path = SearchSpace(document.nodes).induce(parts, blanks=True)
    if not path:
        raise InputError("no selector finds the hidden part of the page: use extract with `within`")
    return document.within([document.root, *select(document, path)]), path


def _on_whole_page(
    part: Page, whole: Page, spans: Sequence[Span], rows: Sequence[Row]
) -> tuple[Sequence[Span], list[dict[str, Cell]]]:
    """The spans and cells in the leaves of the whole page, which is what a template is applied to."""
    if part is whole:
        return spans, [row.cells for row in rows]
    numbers = {leaf.origin: leaf.index for leaf in whole.leaves}
    moved = [numbers.get(leaf.origin, 0) for leaf in part.leaves]
    return [Span(moved[start], moved[stop - 1] + 1) for start, stop in spans], [
        {name: cell._replace(leaves=tuple(moved[index] for index in cell.leaves)) for name, cell in row.cells.items()}
        for row in rows
    ]


def _with_detail_fields(
    template: SiteTemplate,
    cells: Mapping[str, dict[str, Cell]],
    wanted: Wanted,
    fetch: Callable[[Iterable[str]], Iterable[tuple[str, Page]]],
) -> SiteTemplate:
    firsts = [next((url for url in cells if name in cells[url]), None) for name in wanted.names]  # to have each field
    size = max((len(page.nodes) for _, page in fetch(list(cells)[:1])), default=1)
    spread = list(cells)[:: len(cells) // max(min(_EXAMPLE_PAGES, _EXAMPLE_NODES // size), 3) + 1]
    folded = set()

    def pages(urls: Iterable[str]) -> Iterator[tuple[Page, dict[str, Cell]]]:
        for url, page in fetch(urls):
            if (whole := unfolded(page)) is not page:
                folded.add(url)
            yield whole, cells[url]

    if some := list(pages(dict.fromkeys([*spread, *filter(None, firsts)]))):
        template = with_details(template, some, pages(cells), wanted)
    return replace(template, unfold=bool(folded))


def _pager(page: Page, spans: Sequence[Span]) -> str | None:
    """The first selector that leads to the next page, and nowhere else."""
    if following := pager_of(page, spans).next_page():
        for path in pager_paths(page, following.node):
            requests = (follow(page, node) for node in select(page, path))
            if {request.key for request in requests if request} == {following.request.key}:
                return path
    return None


def _public(url: str) -> str:
    """The address less its password, its query and any local folder, as people share templates."""
    parts = urlsplit(without_secrets(url))
    if parts.scheme == "file":
        return parts.path.rpartition("/")[2]
    return parts._replace(query="", fragment="").geturl().partition(";")[0]
