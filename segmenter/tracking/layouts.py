"""The site template of a tracked run: learned on the first night, checked on each, and repaired after a redesign."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto

from segmenter.cues.markup.widgets import unfolded
from segmenter.cues.status.verdict import Expected, Kind
from segmenter.cues.values.changing import are_ranked
from segmenter.errors import DriftError, InputError, ResultWarning, UsageError
from segmenter.page import Page
from segmenter.pipeline import warnings as warn
from segmenter.pipeline.learn import template_of, template_of_pages
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.by_template import METHOD, TemplateLayout, layout_of
from segmenter.pipeline.reading.examples import records_of, searched_for
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.layout import Layout, Located
from segmenter.pipeline.reading.locating import Locator, with_examples
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row as ListRow
from segmenter.templates.selectors.fields import Field, MatchedRecords, Row, names_of, values_of
from segmenter.templates.selectors.ranking import load_example_model
from segmenter.templates.selectors.sample import Sample
from segmenter.templates.site import SiteTemplate
from segmenter.tracking.changes import Comparer
from segmenter.tracking.database import About, TrackedRow
from segmenter.tracking.repair import ENOUGH, FoundColumns, Values, agreement
from segmenter.tracking.stored_rows import StoredRows
from segmenter.web.http.messages import Request
from segmenter.web.site import Site

_REPAIR_PAGES = 8  # detail pages
_MISFITS = (Kind.OTHER_LAYOUT, Kind.UNEXPLAINED, Kind.UNSURE)


class _Fit(Enum):
    """How the stored template fits tonight's first page."""

    HOLDS = auto()
    OTHER_VALUES = auto()  # than the stored ones, in most rows
    DRIFTED = auto()


class TemplateKeeper:
    """`query` is the user's. `by_template` is the same without what says where the list is."""

    def __init__(
        self,
        query: Query,
        by_template: Query,
        template: SiteTemplate | None,
        about: About,
        stored: Sequence[TrackedRow],
    ) -> None:
        self._query = query
        self._by_template = by_template
        self._stored = stored
        self._compared = set(about.columns).difference(query.read_examples)
        self._stored_names: dict[str, str] = {}  # of the columns that the table renames
        self.template = template
        self.comparer = Comparer(ranked=set(about.ranked))
        self.public: Callable[[str], str] = str  # an address as the table has it
        self.warnings: list[ResultWarning] = []
        self.is_redesigned = False
        self.holds = False  # the stored template reads the stored values, though the records may have more
        self.doubted: set[str] = set()  # the columns that the repaired template may misread

    def locate(self, site: Site, request: Request, page: Page, expected: Expected) -> Located:
        """By the template, or by inference if there is none yet or the page does not fit it."""
        if self.template is None:
            return Locator(site, self._query).locate(request, page, None, expected)
        query = replace(self._by_template, examples=self._query.examples, template=self.template)
        layout = with_examples(layout_of(query, self.template), query)
        located = Locator(site, query).locate(request, page, layout, replace(expected, is_pointed_at=False))
        if located.verdict.kind not in _MISFITS or not self._stored:
            return located
        inferred = self._inferred(site, request, page)
        return inferred if inferred.verdict.kind is Kind.RECORDS else located

    def adopt(self, site: Site, located: Located, searched: Sequence[str]) -> Located:
        """The first page with records, read by the template that holds for tonight."""
        layout, page = located
        self._name_columns(searched)
        if self.template is None or (self._query.examples and page.segmentation.method == METHOD):
            page = layout.add_details(layout.learn(page))
            self._take(template_of(page, layout))
            if page.segmentation.method != METHOD:
                self.warnings += warn.about_first_page(page)
        elif page.segmentation.method != METHOD:
            self._repair(site, located, None)
        elif (fit := self._fit(layout, page)) is not _Fit.HOLDS:
            inferred = self._inferred(site, page.request, page.fetched)
            try:
                self._repair(site, inferred, page if fit is _Fit.OTHER_VALUES else None)
            except DriftError:
                if self._query.details and not any(row.detail_cells for row in page.rows) and fit is _Fit.DRIFTED:
                    raise
        located = Locator(site, self._by_template).locate(page.request, page.fetched, self._layout())
        if located.verdict.kind is not Kind.RECORDS:
            cause = f" ({located.verdict.reason})" if located.verdict.reason else ""
            raise DriftError(f"no site template reads {page.request.url}{cause}, so it cannot be tracked")
        self._name_columns(searched)
        for name in located.layout.columns:
            if are_ranked(values_of(row.cells.get(name) for row in located.page.rows)):
                self.comparer.ranked.add(self._stored_name(name))
        return located

    def adopt_pages(self, pages: Sequence[Page], searched: Sequence[str]) -> Layout:
        """The same for pages that are each one record's own."""
        query = self._query
        self._name_columns(searched)
        if self.template is None or query.examples:
            inner = InferredLayout(query) if self.template is None else layout_of(query, self.template)
            layout = with_examples(inner, query)
            self._take(template_of_pages(pages, layout.page_cells(pages), layout))
            return self._layout()
        by_link = {row.detail_url: row for row in self._stored}
        rows = {at: by_link[url] for at, page in enumerate(pages) if (url := self.public(page.url)) in by_link}
        names, before = names_of(self.template.detail_fields), self._cells_on(pages)
        if before is None or self._has_moved(names, before, rows):
            found = self._found_on(pages, InferredLayout(query).page_cells(pages), rows, before)
            self._require_confirmed(found, names, len(rows), len(pages), pages[0].url)
            if not found.are_unmoved:
                found.add_new(names)
                self._accept(template_of_pages(pages, found.rows(), _naming(query, (), found.columns)), [found], rows)
        return self._layout()

    @property
    def _current(self) -> SiteTemplate:
        assert self.template is not None
        return self.template

    def _layout(self) -> Layout:
        return layout_of(self._by_template, self._current)

    def _name_columns(self, searched: Sequence[str]) -> None:
        """A column with the name of a search's value has another in the table, and so in the stored rows."""
        if self.template is None:
            return
        listed, detailed = names_of(self.template.columns), names_of(self.template.detail_fields)
        self._stored_names = {name: f"listed_{name}" for name in listed if name in searched}
        self._stored_names |= {name: f"detail_{name}" for name in detailed if name in searched}
        self.comparer.listed = [name for name in map(self._stored_name, listed) if name in self._compared]

    def _stored_name(self, name: str) -> str:
        return self._stored_names.get(name, name)

    def _take(self, template: SiteTemplate) -> None:
        self.template = template
        self.warnings += (ResultWarning.of(text, "template-gap") for text in template.warnings)

    def _inferred(self, site: Site, request: Request, page: Page) -> Located:
        """The selectors that the user gave are those of the old design, and may find nothing now."""
        with suppress(UsageError):
            return Locator(site, replace(self._query, examples=None, template=None)).locate(request, page)
        return Locator(site, self._by_template).locate(request, page)

    def _stored_rows(self) -> StoredRows:
        return StoredRows(self._stored, self.comparer.listed, self.public)

    def _values(self, rows: Mapping[int, TrackedRow]) -> Values:
        """The cells of stored rows, under the template's names."""
        renamed = self._stored_names.items()
        return {
            at: row.cells | {own: row.cells[it] for own, it in renamed if it in row.cells} for at, row in rows.items()
        }

    def _fit(self, layout: Layout, page: ResultPage) -> _Fit:
        rows = self._stored_rows().on(page)
        if not rows:
            return _Fit.HOLDS
        page = layout.learn(page)
        has_moved = self._has_moved(layout.columns, [row.cells for row in page.rows], rows)
        if self._query.details:
            places = [at for at, row in rows.items() if row.has_details][:ENOUGH]
            try:
                page = layout.add_details(replace(page, new=places))
            except DriftError:
                return _Fit.DRIFTED
            read = {at: rows[at] for at in places if page.rows[at].detail_cells}
            has_moved |= self._has_moved(layout.detail_columns, [row.detail_cells for row in page.rows], read)
        self.holds = not has_moved
        return _Fit.DRIFTED if page.segmentation.warnings else _Fit.OTHER_VALUES if has_moved else _Fit.HOLDS

    def _has_moved(self, names: Sequence[str], rows: Sequence[Row], stored: Mapping[int, TrackedRow]) -> bool:
        """Whether some column has other values in most rows. They may all have been edited, or be another column's."""
        values = self._values(stored)
        columns = {name: list(map(self.public, values_of(row.get(name) for row in rows))) for name in names}
        shares = (agreement(name, column, values, self.comparer) for name, column in columns.items())
        return len(stored) > 1 and any(share is not None and share < 0.5 for share in shares)

    def _repair(self, site: Site, inferred: Located, old: ResultPage | None) -> None:
        """Learn the template again. `old` is the page as the template reads it, if it has not drifted."""
        template = self._current
        (layout, page), rows = self._stored_rows().find_list(site, self._by_template, inferred)
        before = None
        if old and old.fetched is page.fetched and old.spans == page.spans:
            before = [row.cells for row in old.rows]
        listed = self._finder(Sample([records_of(page)], [row.cells for row in page.rows], searched_for(page)), rows)
        listed.find(template.columns, before)
        self._require_confirmed(listed, names_of(template.columns), len(rows), len(page.spans), page.request.url)
        page, pages = self._with_details(layout, page, rows)
        guessed = [page.rows[at].detail_cells for at in pages]
        stored = {number: rows[at] for number, at in enumerate(pages)}
        detailed = self._found_on(list(pages.values()), guessed, stored, self._cells_on(list(pages.values())))
        if listed.are_unmoved and detailed.are_unmoved:
            return
        taken = names_of([*template.columns, *template.detail_fields])
        detailed.add_new(taken)
        listed.add_new([*taken, *detailed.columns])
        details = dict(zip(pages, detailed.rows(), strict=True))
        new_rows = [
            ListRow(cells, page.rows[at].detail_url, details.get(at, {})) for at, cells in enumerate(listed.rows())
        ]
        page = replace(page, rows=new_rows, new=range(len(new_rows)), has_details=bool(detailed.columns))
        try:
            repaired = template_of(page, _naming(page.query, listed.columns, detailed.columns), listed.fields)
        except InputError as error:
            raise DriftError(f"{page.request.url} has been redesigned, and {error}") from error
        if self._query.details and not repaired.detail_fields:
            repaired = replace(repaired, detail_fields=template.detail_fields)
        self._accept(repaired, [listed, detailed], rows)

    def _with_details(
        self, layout: Layout, page: ResultPage, rows: Mapping[int, TrackedRow]
    ) -> tuple[ResultPage, dict[int, Page]]:
        """The page with the detail cells of a few stored rows, and their detail pages by the place of the row."""
        places = [at for at, row in rows.items() if row.has_details][:_REPAIR_PAGES]
        if not self._query.details or not places:
            return page, {}
        page = layout.add_details(replace(page, new=places))
        urls = {url: at for at in places if (url := page.rows[at].detail_url) and page.details.may_fetch(url)}
        return page, {urls[url]: detail for url, detail in page.details.fetch(urls)}

    def _cells_on(self, pages: Sequence[Page]) -> Sequence[Row] | None:
        """What the template reads on detail pages, or None if they do not fit it."""
        with suppress(DriftError):
            return self._layout().page_cells(pages) if pages else []
        return None

    def _found_on(
        self,
        pages: Sequence[Page],
        guessed: Sequence[Row],
        rows: Mapping[int, TrackedRow],
        before: Sequence[Row] | None,
    ) -> FoundColumns:
        found = self._finder(Sample([MatchedRecords.whole(unfolded(page)) for page in pages], guessed), rows)
        found.find(self._current.detail_fields, before)
        return found

    def _finder(self, sample: Sample, rows: Mapping[int, TrackedRow]) -> FoundColumns:
        return FoundColumns(sample, self._values(rows), self.comparer, load_example_model(self._query.settings.model))

    def _require_confirmed(self, found: FoundColumns, names: Sequence[str], rows: int, records: int, url: str) -> None:
        needed = min(ENOUGH, len(self._stored), max(records, 1))
        if rows < needed or 2 * len(found.columns) < len(names):
            raise DriftError(
                f"{url} no longer fits the stored template, and too few stored rows confirm a new one "
                f"({rows} found, with {len(found.columns)} of {len(names)} columns): nothing was stored; "
                "check the page, or start again with another file"
            )

    def _accept(self, repaired: SiteTemplate, parts: Sequence[FoundColumns], rows: Sized) -> None:
        names, before = ({*names_of([*one.columns, *one.detail_fields])} for one in (repaired, self._current))
        text = f"the site has changed, so its template was learned again from {len(rows)} stored row(s)"
        if lost := sorted(before - names):
            text += f"; no longer found, and kept as stored: {', '.join(lost)}"
        self.doubted = {self._stored_name(name) for part in parts for name in part.doubted if name in names}
        if self.doubted:
            text += f"; perhaps misread in some rows, so check: {', '.join(sorted(self.doubted))}"
        if added := sorted(names - before):
            text += f"; new: {', '.join(added)}"
        self.warnings.append(ResultWarning("template-repaired", text))
        self.warnings += (ResultWarning.of(one, "template-gap") for one in repaired.warnings if "selector" in one)
        self.comparer.respelt.update(self._stored_name(name) for part in parts for name in part.respelt)
        self.template = replace(repaired, first=tuple(name for name in self._current.first if name in names))
        self.is_redesigned = True


def _naming(query: Query, columns: Iterable[str], detail_columns: Iterable[str]) -> Layout:
    """A layout of which only the columns' names count."""
    return TemplateLayout(query, SiteTemplate(None, (*map(Field, columns),), None, (*map(Field, detail_columns),)))
