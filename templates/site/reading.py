"""Applying a site template to a result page: its rows, an empty result, or drift."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from segmenter.page import Page, Span
from segmenter.templates.columns import Cell
from segmenter.templates.notices import read_notices, says_no_results
from segmenter.templates.site.drift import Column, check_columns, check_layout, drift, unknown_markup
from segmenter.templates.site.fields import Records
from segmenter.templates.site.looks import share_of_frame
from segmenter.templates.site.template import SiteTemplate
from segmenter.templates.site.xpath import branches, outer_marks, select

_NOTICE_TEXTS = 3  # what an empty page may show in place of its records
_BARE_TEXTS = 12  # a page with no more than this has no room for a list
_SAME_FRAME = 0.5


class Reading(NamedTuple):
    spans: tuple[Span, ...]
    cells: list[dict[str, Cell]]  # for each span; the detail link is under "detail_url"
    warnings: list[str]


def read_list(template: SiteTemplate, page: Page) -> Reading:
    """Raises `DriftError` unless the page has records that fit, or is the site's page for no results."""
    matches = template.records.matches(page)
    columns = _columns(template, Records(page, matches, run=template.records.run))
    fitting = [match for number, match in enumerate(matches) if _is_record(columns, number)]
    if not fitting or (len(matches) == 1 and not _is_whole(columns, 0) and says_no_results(page)):
        if reason := _why_empty(template, page, len(matches)):
            return Reading((), [], [reason])
    if not matches:
        raise drift(page, _where_it_stops(page, template.records.path))
    if 2 * len(fitting) <= len(matches):
        lacking = max(columns, key=lambda column: (column.required, column.missing))
        raise drift(page, f"{lacking} matches nothing in {lacking.missing} of {len(matches)} records")
    where = f"on {page.url or 'the page'}"
    warnings = []
    records = Records(page, fitting, run=template.records.run)
    if len(fitting) < len(matches):
        odd = next(match for number, match in enumerate(matches) if not _is_record(columns, number))
        warnings.append(
            f"{where}, {len(matches) - len(fitting)} of the record selector's matches lack the values of a record "
            f"and were left out, such as {page.text(*odd.span)[:40]!r}"
        )
        columns = _columns(template, records)
    unknown = unknown_markup(template, records, columns)
    warnings += check_layout(template, records, columns)
    warnings += check_columns(page, columns, unknown)
    warnings += [f"{where}, {unknown}: learn the site again to get it"] if unknown else []
    return Reading(tuple(match.span for match in fitting), rows_of(columns, len(fitting)), warnings)


def rows_of(columns: Sequence[Column], count: int) -> list[dict[str, Cell]]:
    return [{column.field.name: cell for column in columns if (cell := column.cells[row])} for row in range(count)]


def _columns(template: SiteTemplate, records: Records) -> list[Column]:
    return [Column(field, records.cells(field)) for field in (*template.columns, template.detail_link) if field]


def _is_record(columns: Sequence[Column], number: int) -> bool:
    """Headings, notices and advertisements among the records have next to none of their values."""
    usual = [column.cells[number] for column in columns if column.required and not column.field.above]
    return 3 * sum(map(bool, usual)) >= len(usual) and any(column.cells[number] for column in columns)


def _is_whole(columns: Sequence[Column], number: int) -> bool:
    usual = [column.cells[number] for column in columns if column.required]
    return len(usual) > 1 and all(usual)


def _why_empty(template: SiteTemplate, page: Page, matches: int) -> str | None:
    """A redesigned page has no matching records either, but it has the text of records somewhere."""
    looks, notices = template.looks, read_notices(page)
    texts = sum(bool(leaf.text) for leaf in page.leaves)
    framed = share_of_frame(page, looks.frame) >= _SAME_FRAME
    if notices.no_results and (framed or texts <= _BARE_TEXTS):
        return "the page says that there are no results"
    if (
        framed
        and matches <= 1
        and not notices.total
        and texts <= looks.frame_texts + _NOTICE_TEXTS
        and not _has_remains(template, page)
    ):
        return "the page has no records, and nothing in their place"
    return None


def _has_remains(template: SiteTemplate, page: Page) -> bool:
    """Whether the columns that are known by name are still there, in records that the selector no longer finds."""
    named = [
        field.path
        for field in template.columns
        if field.filled == 1 and field.path.startswith(".//") and "has-class(" in field.path
    ]
    return bool(named) and 2 * sum(any(node.start < node.stop for node in select(page, path)) for path in named) > len(
        named
    )


def _where_it_stops(page: Page, path: str) -> str:
    cause = f"the record selector ({path}) matches nothing"
    first = branches(path)[0]
    for end in outer_marks(first, "/"):
        if (start := first[:end]).strip("/") and not start.endswith("/") and not select(page, start):
            return f"{cause}, as the page has no {start}"
    return cause
