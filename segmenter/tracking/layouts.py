"""The site template of a tracked run: learned on the first night, checked on each, and repaired after a redesign."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from segmenter.cues.markup.widgets import unfolded
from segmenter.cues.status.verdict import Expected, Kind, Role
from segmenter.errors import DriftError, InputError, ResultWarning, UsageError
from segmenter.page import Page
from segmenter.pipeline import warnings as warn
from segmenter.pipeline.learn import template_of, template_of_pages
from segmenter.pipeline.query import Query
from segmenter.pipeline.reading.by_template import layout_of
from segmenter.pipeline.reading.examples import records_of, searched_for
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.layout import Layout, Located, expecting
from segmenter.pipeline.reading.locating import Locator, with_examples
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.reading.tabulating import Row
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import Field, MatchedRecords
from segmenter.templates.selectors.ranking import load_example_model
from segmenter.templates.selectors.sample import Sample
from segmenter.templates.site import SiteTemplate
from segmenter.tracking import repair
from segmenter.tracking.changes import Comparer
from segmenter.tracking.database import TrackedRow
from segmenter.tracking.repair import ENOUGH, Cells, Found, Values
from segmenter.tracking.stored_rows import StoredRows
from segmenter.web.http.messages import Request
from segmenter.web.site import Site

_REPAIR_PAGES = 8  # detail pages
_MISFITS = (Kind.OTHER_LAYOUT, Kind.UNEXPLAINED, Kind.UNSURE)


class _Named(InferredLayout):
    """A layout of which only the columns' names count."""

    def __init__(self, query: Query, columns: Sequence[str], detail_columns: Sequence[str]) -> None:
        super().__init__(query)
        self._names = list(columns), list(detail_columns)

    @property
    def columns(self) -> list[str]:
        return self._names[0]

    @property
    def detail_columns(self) -> list[str]:
        return self._names[1]


class TemplateKeeper:
    """`query` is the user's. `by_template` is the same without what says where the list is."""

    def __init__(
        self, query: Query, by_template: Query, template: SiteTemplate | None, stored: Sequence[TrackedRow]
    ) -> None:
        self._query = query
        self._by_template = by_template
        self._stored = stored
        self.template = template
        self.comparer = Comparer()
        self.public: Callable[[str], str] = str  # an address as the table has it
        self.stored_names: Mapping[str, str] = {}  # of the columns that the table renames
        self.warnings: list[ResultWarning] = []
        self.notes: list[str] = []
        self.is_redesigned = False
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

    def adopt(self, site: Site, located: Located) -> Located:
        """The first page with records, read by the template that holds for tonight."""
        layout, page = located
        if self.template is None or (self._query.examples and page.segmentation.method == "template"):
            page = layout.add_details(layout.learn(page))
            self._take(template_of(page, layout), page)
        elif page.segmentation.method != "template":
            self._repair(site, located, None, has_drifted=True)
        elif (has_drifted := self._doubt(layout, page)) is not None:
            inferred = self._inferred(site, page.request, page.fetched)
            try:
                self._repair(site, inferred, page, has_drifted=has_drifted)
            except DriftError:
                if self._query.details and not any(row.detail_cells for row in page.rows) and has_drifted:
                    raise
        assert self.template is not None
        layout = layout_of(self._by_template, self.template)
        expected = expecting(page.request, self._by_template, Role.ALONE, None, ())
        located = Locator(site, self._by_template).locate(page.request, page.fetched, layout, expected)
        if located.verdict.kind is not Kind.RECORDS:
            cause = f" ({located.verdict.reason})" if located.verdict.reason else ""
            raise DriftError(f"no site template reads {page.request.url}{cause}, so it cannot be tracked")
        return located

    def adopt_pages(self, pages: Sequence[Page]) -> Layout:
        """The same for pages that are each one record's own."""
        query = self._query
        if self.template is None or query.examples:
            inner = InferredLayout(query) if self.template is None else layout_of(query, self.template)
            layout = with_examples(inner, query)
            self._take(template_of_pages(pages, layout.page_cells(pages), layout), None)
        else:
            by_link = {row.detail_url: row for row in self._stored}
            rows = {at: by_link[url] for at, page in enumerate(pages) if (url := self.public(page.url)) in by_link}
            names, cells = [field.name for field in self.template.detail_fields], None
            with suppress(DriftError):
                cells = layout_of(query, self.template).page_cells(pages)
            if cells is None or self._has_moved(names, cells, self._values(rows)):
                self._repair_pages(pages, rows, cells)
        assert self.template is not None
        return layout_of(self._by_template, self.template)

    def _take(self, template: SiteTemplate, page: ResultPage | None) -> None:
        self.template = template
        self.warnings += (ResultWarning.of(text, "template-gap") for text in template.warnings)
        if page is not None and page.segmentation.method != "template":
            self.warnings += warn.about_first_page(page)

    def _inferred(self, site: Site, request: Request, page: Page) -> Located:
        """The selectors that the user gave are those of the old design, and may find nothing now."""
        queries = replace(self._query, examples=None, template=None), self._by_template
        with suppress(UsageError):
            expected = expecting(request, queries[0], Role.ALONE, None, ())
            return Locator(site, queries[0]).locate(request, page, None, expected)
        return Locator(site, queries[1]).locate(
            request, page, None, expecting(request, queries[1], Role.ALONE, None, ())
        )

    def _stored_rows(self) -> StoredRows:
        return StoredRows(self._stored, self.comparer.listed, self.public)

    def _values(self, rows: Mapping[int, TrackedRow]) -> Values:
        """Under the template's names."""
        renamed = self.stored_names.items()
        return {
            at: row.cells | {own: row.cells[it] for own, it in renamed if it in row.cells} for at, row in rows.items()
        }

    def _doubt(self, layout: Layout, page: ResultPage) -> bool | None:
        """None if the template holds. True if it has drifted, and False if only the values are not the stored ones."""
        rows = self._stored_rows().on(page)
        if not rows:
            return None
        page = layout.learn(page)
        values = self._values(rows)
        has_moved = self._has_moved(layout.columns, [row.cells for row in page.rows], values)
        if self._query.details:
            places = [at for at, row in rows.items() if row.has_details][:ENOUGH]
            try:
                page = layout.add_details(replace(page, new=places))
            except DriftError:
                return True
            read = {at: values[at] for at in places if page.rows[at].detail_cells}
            has_moved = has_moved or self._has_moved(layout.detail_columns, [r.detail_cells for r in page.rows], read)
        return True if page.segmentation.warnings else False if has_moved else None

    def _has_moved(self, names: Sequence[str], rows: Sequence[Mapping[str, Cell]], stored: Values) -> bool:
        """Whether some column has other values in most rows. They may all have been edited, or be another column's."""
        columns = ((name, [self._shown(row.get(name)) for row in rows]) for name in names)
        shares = (repair.agreement(name, cells, stored, self.comparer) for name, cells in columns)
        return len(stored) > 1 and any(share is not None and share < 0.5 for share in shares)

    def _shown(self, cell: Cell | None) -> Cell | None:
        return cell and cell._replace(value=self.public(cell.value))

    def _repair(self, site: Site, inferred: Located, old: ResultPage | None, *, has_drifted: bool) -> None:
        """`old` is the page as the template reads it, if it still does."""
        assert self.template is not None
        template = self.template
        (layout, page), rows = self._stored_rows().find_list(site, self._by_template, inferred)
        if not rows:
            self._require_confirmed(Found(), [field.name for field in template.columns], 0, 1, page.request.url)
        old = old if old and old.fetched is page.fetched and old.spans == page.spans else None
        sample = Sample([records_of(page)], [row.cells for row in page.rows], searched_for(page))
        before = [row.cells for row in old.rows] if old else None
        names = [field.name for field in template.columns]
        listed = self._found(sample, self._values(rows), template.columns, None if has_drifted else before)
        detailed, places = Found(), [at for at, row in rows.items() if row.has_details][:_REPAIR_PAGES]
        own_rows = [
            Row(cells, row.detail_url) for cells, row in zip(listed.rows(len(page.rows)), page.rows, strict=True)
        ]
        is_same = before is not None and not listed.lost and _texts(listed.rows(len(before))) == _texts(before)
        if self._query.details and places:
            detailed, is_unmoved = self._found_on_details(layout, page, {at: rows[at] for at in places}, own_rows)
            is_same = is_same and is_unmoved
        self._require_confirmed(listed, names, len(rows), len(page.spans), page.request.url)
        if is_same and not has_drifted:
            return
        taken = [*names, *(field.name for field in template.detail_fields), *detailed.columns]
        repair.add_new_columns(listed, sample, taken)
        for row, cells in zip(own_rows, listed.rows(len(own_rows)), strict=True):
            row.cells = cells
        page = replace(page, rows=own_rows, new=range(len(own_rows)), has_details=bool(detailed.columns))
        try:
            repaired = template_of(
                page, _Named(page.query, list(listed.columns), list(detailed.columns)), listed.fields
            )
        except InputError as error:
            raise DriftError(f"{page.request.url} has been redesigned, and {error}") from error
        if self._query.details and not repaired.detail_fields:
            repaired = replace(repaired, detail_fields=template.detail_fields)
        self._accept(repaired, [listed, detailed], len(rows))

    def _found_on_details(
        self, layout: Layout, page: ResultPage, rows: Mapping[int, TrackedRow], own_rows: Sequence[Row]
    ) -> tuple[Found, bool]:
        """The detail columns, which `own_rows` get. And whether they are where the template has them."""
        page = layout.add_details(replace(page, new=list(rows)))
        urls = {url: at for at in rows if (url := page.rows[at].detail_url) and page.details.may_fetch(url)}
        pages = {urls[url]: detail for url, detail in page.details.fetch(urls)}
        if not pages or self.template is None:
            return Found(), True
        before = None
        with suppress(DriftError):
            before = layout_of(self._by_template, self.template).page_cells(list(pages.values()))
        guessed = [page.rows[at].detail_cells for at in pages]
        found = self._found_on_pages(
            list(pages.values()), guessed, dict(enumerate(map(rows.__getitem__, pages))), before
        )
        is_unmoved = before is not None and _texts(before) == _texts(found[0].rows(len(pages)))
        repair.add_new_columns(*found, [field.name for field in (*self.template.columns, *self.template.detail_fields)])
        for at, cells in zip(pages, found[0].rows(len(pages)), strict=True):
            own_rows[at].detail_cells = cells
        return found[0], is_unmoved

    def _found_on_pages(
        self,
        pages: Sequence[Page],
        guessed: Sequence[Mapping[str, Cell]],
        rows: Mapping[int, TrackedRow],
        before: Sequence[Mapping[str, Cell]] | None,
    ) -> tuple[Found, Sample]:
        assert self.template is not None
        sample = Sample([MatchedRecords.whole(unfolded(page)) for page in pages], guessed)
        return self._found(sample, self._values(rows), self.template.detail_fields, before), sample

    def _repair_pages(
        self, pages: Sequence[Page], rows: Mapping[int, TrackedRow], before: Sequence[Mapping[str, Cell]] | None
    ) -> None:
        assert self.template is not None
        names = [field.name for field in self.template.detail_fields]
        found, sample = self._found_on_pages(pages, InferredLayout(self._query).page_cells(pages), rows, before)
        self._require_confirmed(found, names, len(rows), len(pages), pages[0].url)
        if before is None or _texts(before) != _texts(found.rows(len(pages))):
            repair.add_new_columns(found, sample, names)
            named = _Named(self._query, (), list(found.columns))
            self._accept(template_of_pages(pages, found.rows(len(pages)), named), [found], len(rows))

    def _found(
        self, sample: Sample, stored: Values, fields: Sequence[Field], before: Sequence[Mapping[str, Cell]] | None
    ) -> Found:
        """A column whose stored values are nowhere has been edited throughout, if the template still reads one."""
        found = repair.find_columns(
            sample, stored, fields, self.comparer, load_example_model(self._query.settings.model)
        )
        for name in [*found.lost] if before else ():
            cells: Cells = [row.get(name) for row in before or ()]
            if not repair.overlaps(cells, found):
                found.columns[name] = cells
                found.lost.remove(name)
        found.columns = {old.name: found.columns[old.name] for old in fields if old.name in found.columns}
        return found

    def _require_confirmed(self, found: Found, names: Sequence[str], rows: int, records: int, url: str) -> None:
        needed = min(ENOUGH, len(self._stored), max(records, 1))
        if rows < needed or 2 * len(found.columns) < len(names):
            raise DriftError(
                f"{url} no longer fits the stored template, and too few stored rows confirm a new one "
                f"({rows} found, with {len(found.columns)} of {len(names)} columns): nothing was stored; "
                "check the page, or start again with another file"
            )

    def _accept(self, repaired: SiteTemplate, parts: Sequence[Found], rows: int) -> None:
        assert self.template is not None
        names, before = (
            {field.name for field in (*one.columns, *one.detail_fields)} for one in (repaired, self.template)
        )
        text = f"the site has changed, so its template was learned again from {rows} stored row(s)"
        if lost := sorted(before - names):
            text += f"; no longer found, and kept as stored: {', '.join(lost)}"
        self.doubted = {self.stored_names.get(name, name) for part in parts for name in part.doubted if name in names}
        if self.doubted:
            text += f"; perhaps misread in some rows, so check: {', '.join(sorted(self.doubted))}"
        if added := sorted(names - before):
            text += f"; new: {', '.join(added)}"
        self.warnings.append(ResultWarning("template-repaired", text))
        self.warnings += (ResultWarning.of(one, "template-gap") for one in repaired.warnings if "selector" in one)
        self.comparer.respelt.update(self.stored_names.get(name, name) for part in parts for name in part.respelt)
        self.template = replace(repaired, first=tuple(name for name in self.template.first if name in names))
        self.is_redesigned = True


def _texts(rows: Sequence[Mapping[str, Cell]]) -> list[dict[str, str]]:
    return [{name: cell.value for name, cell in row.items()} for row in rows]
