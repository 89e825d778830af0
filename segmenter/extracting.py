"""`extract` and `stream`: from a source to records."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec

from segmenter.errors import UsageError
from segmenter.lazy import LazyModule
from segmenter.pipeline.query import Body, Columns, Form, GivenExamples, PageCount, Query, Sources
from segmenter.pipeline.results import Result
from segmenter.pipeline.searches.values import Values
from segmenter.pipeline.streams import Stream
from segmenter.settings import Settings, StrPath

if TYPE_CHECKING:
    from segmenter.templates import site as site_templates
else:
    site_templates = LazyModule("segmenter.templates.site")

Arguments = ParamSpec("Arguments")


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
    track: StrPath | None = None,
    key: str | Sequence[str] | None = None,
    refetch: bool = False,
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
        track: a SQLite file that keeps the rows from run to run. Only those that differ from the last run's are given.
        key: with `track`, the columns that tell the rows apart.
        refetch: with `track`, read the detail pages of the rows that the list shows unchanged too.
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
    return stream_of(Query(**{name: value for name, value in given.items() if name != "settings" or value is not None}))


def stream_of(query: Query) -> Stream:
    if query.track is None:
        return Stream(query)
    from segmenter.tracking.stream import TrackedStream

    return TrackedStream(query)
