"""`extract` and `stream`: from a source to records."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from inspect import signature
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, Self

from segmenter.errors import UsageError
from segmenter.lazy import LazyModule
from segmenter.page import Page
from segmenter.pipeline.header import Header
from segmenter.pipeline.query import Body, Columns, Form, GivenExamples, PageCount, Query, Sources
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.locating import with_examples
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Outcome, Record, Result
from segmenter.pipeline.run import Run
from segmenter.pipeline.searches.seeds import Seeds
from segmenter.pipeline.searches.sources import name_of
from segmenter.pipeline.searches.values import EVERY_ROW, Values
from segmenter.settings import Settings, StrPath
from segmenter.templates.fields import Cell

if TYPE_CHECKING:
    from segmenter.templates import site as site_templates
else:
    site_templates = LazyModule("segmenter.templates.site")

Arguments = ParamSpec("Arguments")

_SHOWN_ROWS = 100  # of each other table, in a report


def extract(
    source: Sources,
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
    unique: bool = False,
    date_format: str | None = None,
    as_details: bool = False,
    follow: str | Sequence[str] | None = None,
    tables: bool = False,
    post: Body | None = None,
    examples: GivenExamples | None = None,
    columns: Columns | None = None,
    settings: Settings | None = None,
) -> Result:
    """Turn the list at `source`, a URL, an HTML file or a `Page`, into a table.

    A list of those, a folder of pages, or "@FILE" with an address on each line gives one table for them all.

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
            list, or text: "a,b", "A..Z", "2022-01-01..2022-03-31", "@names.txt", "@names.csv:column", or "*" for every
            choice of the field. Under the name "@", a file has one search in each row.
        narrow: the same, but only a search that the site caps is split, by each name in turn. Under "FROM,TO", a range
            of dates or numbers is halved until it fits.
        unique: give a record that several searches find only once.
        date_format: how the site spells the dates of `each` and `narrow`, such as "DD/MM/YYYY".
        as_details: each source is one record's own page, and gives one row.
        follow: the source lists categories, and each link leads to a list. Give "auto" or a selector for those links,
            or a list with one for each level. A link's text is in `category`, `category_2` and so on.
        post: JSON to send to the source: an object, its text, or "@FILE". `each` fills in a `{name}` in its texts.
        examples: for each column to teach, a value that some record shows, or several. A final "..." stands for the
            rest of a text, and the name "detail_url" for the detail link.
        tables: also read the lists beside the main one, and those inside records and detail pages, as `Result.tables`.
        columns: keep just these, in this order; "new=old" renames one.
        settings: how to fetch and log in, how to tune the methods, and the limits.

    A page with no list gives an empty result with the reason in `warnings`. Failures raise `SegmenterError`.
    """
    return run_of(locals()).collect()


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
    given = signature(stream).bind(*arguments, **keywords).arguments
    if given.get("tables"):
        raise UsageError("a stream gives the records of one table: call `extract` for `tables`")
    return run_of(given)


def run_of(given: Mapping[str, Any]) -> Stream:
    """The run with these arguments of `extract`. With `tables`, its other tables fill in as it is read."""
    return Stream(Query(**{name: value for name, value in given.items() if name != "settings" or value is not None}))


class ReadPage(NamedTuple):
    """A result page or a record's own page, with its new records and the places of their values."""

    page: ResultPage | Page
    records: list[Record]
    cells: list[tuple[dict[str, Cell], dict[str, Cell]]]  # of each record: on the list, and on its own page


class Stream(Outcome):
    """An iterator over records. It has the attributes of a `Result`, which fill in as it is read."""

    def __init__(self, query: Query) -> None:
        super().__init__(method=query.method, chosen_header=list(query.chosen_columns or ()) or None)
        self.sources = list(map(name_of, query.source if isinstance(query.source, tuple) else [query.source]))
        self.other_tables = {} if query.tables else None
        self._query = query
        self._template = template_layout(query)
        self._header = Header(query, self)
        self._run: Run | None = None
        # With a template, an unknown column is refused before any request.
        is_whole = self._template and (self._template.detail_columns or not (query.details or query.as_details))
        is_open = query.examples or query.follow or query.tables or EVERY_ROW in query.searched
        if self._template and is_whole and not is_open:
            columns = () if query.as_details else self._template.columns
            self._header.update(columns, self._template.detail_columns, self._template.first_columns)
        self._records = self._read()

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
        return self.result_of(list(self))

    def result_of(self, records: list[Record]) -> Result:
        """These records of the run, with all that it knows by now."""
        if self.pages_read > 1:  # later pages may have added columns
            records = list(map(self._header.padded, records))
        return Result.of(self, records)

    @property
    def has_many_seeds(self) -> bool:
        return self._run is not None and self._run.has_many_seeds

    def by_page(self) -> Iterator[ReadPage]:
        """The records not yet read, a page at a time. Internal: it is for labelling and for pointing."""
        for first in self:
            assert self._run is not None and self._run.latest is not None
            page, rows = self._run.latest
            yield ReadPage(page, [first, *islice(self, len(rows) - 1)], list(map(self._header.cells, rows)))

    def first_page(self) -> Result:
        """The records of the page that the list was found on, with the columns that the run has by now."""
        records = list(map(self._header.padded, self._run.first_records if self._run else ()))
        return Result.of(self, records, most=_SHOWN_ROWS)

    def _read(self) -> Generator[Record, None, None]:
        with Seeds(self._query) as seeds:
            self._run = Run(seeds, self._query, self._template, self._header, self)
            with closing(self._run.pages()) as pages:
                for records in pages:
                    yield from records


def template_layout(query: Query) -> Layout | None:
    if query.template is None:
        return None
    from segmenter.pipeline.reading.by_template import layout_of

    return with_examples(layout_of(query, query.template), query)
