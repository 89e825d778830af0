"""`extract` and `stream`: from a source to records."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec, Self

from segmenter.lazy import LazyModule
from segmenter.pipeline.header import Header
from segmenter.pipeline.opening import opened, site_of
from segmenter.pipeline.outcome import PageRecords, add_page
from segmenter.pipeline.pagination import Pagination
from segmenter.pipeline.query import Columns, Form, PageCount, Query, Source
from segmenter.pipeline.results import Outcome, Record, Result
from segmenter.pipeline.searches.values import Values
from segmenter.settings import Settings, StrPath
from segmenter.web.site import Site

if TYPE_CHECKING:
    from segmenter.pipeline.template_reader import TemplateReader
    from segmenter.templates import site as site_templates
else:
    site_templates = LazyModule("segmenter.templates.site")

Arguments = ParamSpec("Arguments")


def extract(
    source: Source,
    method: str = "auto",
    pages: PageCount = 1,
    details: bool = False,
    form: Form | None = None,
    within: str | None = None,
    saved: StrPath | None = None,
    literal: bool = False,
    *,
    save: StrPath | None = None,
    list_number: int | None = None,
    template: StrPath | site_templates.SiteTemplate | None = None,
    links: str | None = None,
    next: str | None = None,
    each: Mapping[str, Values] | None = None,
    narrow: Mapping[str, Values] | None = None,
    columns: Columns | None = None,
    settings: Settings | None = None,
) -> Result:
    """Turn the list at `source`, a URL, an HTML file or a `Page`, into a table.

    Args:
        method: "auto", "csp", "hmm" or "tree".
        pages: how many result pages to follow, or "all".
        details: add each detail page's fields to its record.
        form: values for the page's search form, which is sent first.
        within: a CSS selector or an XPath; look only there.
        saved: a saved site, or a WARC or HAR file, to read instead of the network.
        literal: the method as published: Lerman et al. 2004 for csp and hmm, and MURIEL (Shen 2005) for tree.
        save: a folder that keeps every page, so that a second run fetches only what is missing.
        list_number: take this one of `Result.lists`, counted from 1.
        template: a site template, or its file, to apply instead of inferring anything.
        links: a CSS selector or an XPath for the links that lead to the detail pages.
        next: the same for the control that gives more results, where the guess fails.
        each: run the search for each of these values, by a field's name or a `{name}` in the URL. The values are a
            list, or text: "a,b", "A..Z", "@names.txt", "@names.csv:column", or "*" for every choice of the field.
        narrow: the same, but only a search that the site caps is split, by each name in turn.
        columns: keep just these, in this order; "new=old" renames one.
        settings: how to fetch and log in, how to tune the methods, and the limits.

    A page with no list gives an empty result with the reason in `warnings`. Failures raise `SegmenterError`.
    """
    return Stream(Query.of(locals())).collect()


def _with_arguments_of(
    model: Callable[Arguments, Any],
) -> Callable[[Callable[..., Stream]], Callable[Arguments, Stream]]:
    def decorate(function: Any) -> Any:
        function.__signature__ = signature(model).replace(return_annotation="Stream")
        function.__annotations__ = {**model.__annotations__, "return": "Stream"}
        return function

    return decorate


@_with_arguments_of(extract)
def stream(*arguments: Any, **keywords: Any) -> Stream:
    """Like `extract`, but fetch each result page when its records are asked for, and keep none."""
    return Stream(Query.of(signature(stream).bind(*arguments, **keywords).arguments))


def _template_reader(query: Query) -> TemplateReader | None:
    if query.template is None:
        return None
    from segmenter.pipeline.template_reader import TemplateReader

    return TemplateReader(query.template, with_details=query.details)


class Stream(Outcome):
    """An iterator over records. It has the attributes of a `Result`, which fill in as it is read."""

    def __init__(self, query: Query) -> None:
        super().__init__(method=query.method, chosen_header=list(query.chosen_columns or ()) or None)
        self._query = query
        self._template = _template_reader(query)
        self._first_records: Sequence[Record] = ()
        self._header = Header(query)
        if self._template is not None and (self._template.detail_columns or not query.details):
            self._header.update(self._template, self)
        self._records = self._run()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Record:
        return next(self._records)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop early, and release the connections and the saved site."""
        self._records.close()

    def collect(self) -> Result:
        """The records not yet read, as a result."""
        records = list(self)
        if self.pages_read > 1:  # later pages may have added columns
            records = list(map(self._header.padded, records))
        return Result.of(self, records)

    def first_page(self) -> Result:
        """The records of the page that the list was found on, with the columns that the run has by now."""
        return Result.of(self, list(map(self._header.padded, self._first_records)))

    def _run(self) -> Generator[Record, None, None]:
        with closing(
            self._many_searches() if self._query.each or self._query.narrow else self._single_search()
        ) as pages:
            for records, reader, values in pages:
                if records or reader.columns:
                    self._header.update(reader, self)
                shaped = self._header.shaped(records, values)
                if not self._first_records and self._are_of_the_chosen_page(shaped):
                    self._first_records = shaped
                yield from shaped

    def _are_of_the_chosen_page(self, records: Sequence[Record]) -> bool:
        """Among many searches, that need not be the first."""
        if self.chosen is None or not (self._query.each or self._query.narrow):
            return True
        page, spans = self.chosen.page, self.chosen.segmentation.spans
        return [record.text for record in records] == [page.text(*span) for span in spans]

    def _single_search(self) -> Generator[PageRecords, None, None]:
        query = self._query
        with opened(query) as (site, first):
            pagination = Pagination(site, first, query, self._template)
            for step in pagination:
                records = add_page(self, step, pagination.reader)
                if query.settings.progress and query.pages != 1:
                    query.settings.progress("result pages", self.pages_read, 0 if query.pages == "all" else query.pages)
                yield PageRecords(records, pagination.reader, {})
        self.stop_reason = pagination.ending.reason
        self.failed += pagination.failed
        self.warn([*site.warnings, *pagination.warnings()])
        self._finish(site)

    def _many_searches(self) -> Generator[PageRecords, None, None]:
        from segmenter.pipeline.search_form import Address, SearchForm
        from segmenter.pipeline.searches.splitting import Searches

        query = self._query
        address = Address(query)
        firsts = {name: str(next(iter(values))) for name, values in (query.each or {}).items()}
        with site_of(address.source(firsts), query) as (site, start):
            yield from Searches(site, SearchForm(site, query, address, start), query, self._template, self)
        # One search with no hit may look like the form's page. Of several, the summary can tell better.
        self.warn(one for one in site.warnings if one.code != "search-ignored" or len(self.searches) == 1)
        self._finish(site)

    def _finish(self, site: Site) -> None:
        self.notes += site.notes
        if site.is_halted:  # the interrupt has waited for the rows that were in hand
            raise KeyboardInterrupt
