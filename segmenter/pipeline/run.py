"""`extract` and `stream`: from a source to records."""

from __future__ import annotations

from collections.abc import Callable, Generator
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec, Self

from segmenter.lazy import LazyModule
from segmenter.pipeline.opening import opened
from segmenter.pipeline.outcome import add_page
from segmenter.pipeline.pagination import Pagination
from segmenter.pipeline.query import Form, PageCount, Query, Source
from segmenter.pipeline.results import Outcome, Record, Result, padded
from segmenter.settings import Settings, StrPath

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
        settings: how to fetch, how to tune the methods, and the limits.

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
        super().__init__(method=query.method)
        self._query = query
        self._template = _template_reader(query)
        self._names: tuple[list[str], list[str]] = [], []  # of the fields and of the detail fields
        self._first_records: list[Record] = []
        self._records = self._run()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Record:
        record = next(self._records)
        if self.pages_read == 1:
            self._first_records.append(record)
        return record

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
            records = [padded(record, *self._names) for record in records]
        return Result.of(self, records)

    def first_page(self) -> Result:
        """The records read from the first result page, with the columns that the run has by now."""
        return Result.of(self, [padded(record, *self._names) for record in self._first_records])

    def _run(self) -> Generator[Record, None, None]:
        query = self._query
        with opened(query) as (site, first):
            pagination = Pagination(site, first, query, self._template)
            for step in pagination:
                records = add_page(self, step, pagination.reader)
                self._names = list(pagination.reader.columns), list(pagination.reader.detail_columns)
                if query.settings.progress and query.pages != 1:
                    query.settings.progress("result pages", self.pages_read, 0 if query.pages == "all" else query.pages)
                yield from records
        self.stop_reason = pagination.ending.reason
        self.failed += pagination.failed
        self.warn([*site.warnings, *pagination.warnings()])
        self.notes += site.notes
