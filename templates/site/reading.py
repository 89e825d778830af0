"""Applying a site template to a result page: its rows, an empty result, or drift."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from segmenter.cues.markup.widgets import unfolded
from segmenter.cues.status.notices import read_notices, says_no_results
from segmenter.errors import DriftError
from segmenter.page import Page, Span
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import MatchedRecords
from segmenter.templates.selectors.xpath import branches, outer_marks, select
from segmenter.templates.site.baseline import has_link, share_of_frame
from segmenter.templates.site.drift import (
    FieldValues,
    check_columns,
    check_layout,
    drift,
    drift_warning,
    sample,
    unknown_markup,
)
from segmenter.templates.site.template import SiteTemplate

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
    records = MatchedRecords(page, matches, run=template.records.run)
    columns = _columns(template, records)
    odd = {match: None for number, match in enumerate(matches) if not _is_record(columns, number)}
    # The notice of no results often stands where a record would.
    notice = len(matches) == 1 and not _is_whole(columns, 0) and says_no_results(page)
    if (notice or len(odd) == len(matches)) and (reason := _why_empty(template, page, len(matches))):
        return Reading((), [], [reason])
    if not matches:
        raise drift(page, _where_it_stops(page, template.records.path))
    if 2 * len(odd) >= len(matches) or not any(any(column.cells) for column in columns):
        raise drift(page, max(columns, key=lambda column: (column.required, column.missing)).lack)
    warnings = []
    if odd:
        left_out = f"{len(odd)} of the {len(matches)} matches lack the values of a record and were left out"
        warnings.append(drift_warning(page, f"{left_out}, such as {sample(page, next(iter(odd)).span)}"))
        records = MatchedRecords(page, [match for match in matches if match not in odd], run=records.run)
        columns = _columns(template, records)
    warnings += check_layout(template, records, columns)
    unknown = unknown_markup(template, records, columns)
    warnings += check_columns(page, columns, new_markup=bool(unknown))
    warnings += [drift_warning(page, unknown)] if unknown else []
    return Reading(tuple(match.span for match in records.matches), _rows(columns), warnings)


class DetailReading:
    """Reads the detail pages of one result page as they arrive, and then judges them together."""

    def __init__(self, template: SiteTemplate) -> None:
        self._fields = template.detail_fields
        self._unfold = template.unfold
        self._ambiguous: Counter[str] = Counter()
        self.cells: dict[str, dict[str, Cell]] = {}
        self.misfits: dict[str, DriftError] = {}

    def add(self, url: str, page: Page) -> None:
        records = MatchedRecords.whole(unfolded(page) if self._unfold else page)
        columns = [FieldValues.read(field, records) for field in self._fields]
        usual = [column for column in columns if column.required]
        lacking = [column for column in usual if column.missing]
        if 2 * len(lacking) > len(usual):
            self.misfits[url] = drift(page, f"{lacking[0]} matches nothing")
        else:
            self.cells[url] = _rows(columns)[0]
            self._ambiguous.update(column.field.name for column in columns if column.ambiguous)

    def check(self, list_page: Page) -> list[str]:
        """The warnings. Raises `DriftError` if most of the pages do not fit, or a field fits none."""
        if len(self.misfits) > max(len(self.cells), 1):
            raise next(iter(self.misfits.values()))
        columns = [
            FieldValues(field, [cells.get(field.name) for cells in self.cells.values()], self._ambiguous[field.name])
            for field in self._fields
        ]
        return list(check_columns(list_page, columns)) if self.cells else []


def _rows(columns: Sequence[FieldValues]) -> list[dict[str, Cell]]:
    names = [column.field.name for column in columns]
    rows = zip(*(column.cells for column in columns), strict=True)
    return [{name: cell for name, cell in zip(names, row, strict=True) if cell} for row in rows]


def _columns(template: SiteTemplate, records: MatchedRecords) -> list[FieldValues]:
    return [FieldValues.read(field, records) for field in (*template.columns, template.detail_link) if field]


def _is_record(columns: Sequence[FieldValues], number: int) -> bool:
    """Headings, notices and advertisements among the records have next to none of their values."""
    usual = [column.cells[number] for column in columns if column.required]
    return 3 * sum(map(bool, usual)) >= len(usual)


def _is_whole(columns: Sequence[FieldValues], number: int) -> bool:
    usual = [column.cells[number] for column in columns if column.required]
    return len(usual) > 1 and all(usual)


def _why_empty(template: SiteTemplate, page: Page, matches: int) -> str | None:
    """A redesigned page has no matching records either, but it has the text of records somewhere."""
    baseline, notices = template.baseline, read_notices(page)
    texts = len({leaf.node for leaf in page.leaves if leaf.text})
    framed = share_of_frame(page, baseline.frame) >= _SAME_FRAME
    if notices.no_results and not baseline.notice and (framed or texts <= _BARE_TEXTS):
        return "the page says that there are no results"
    small = matches <= 1 and texts <= baseline.frame_texts + _NOTICE_TEXTS
    if framed and small and not notices.total and not _has_parts_of_records(template, page):
        return "the page has no records, and nothing in their place"
    return None


def _has_parts_of_records(template: SiteTemplate, page: Page) -> bool:
    """Whether a detail link, or most of the columns that go by a class, are still somewhere on the page."""
    if template.baseline.links and has_link(page, page.leaves, template.baseline.links):
        return True
    paths = [field.path for field in template.columns if field.path.startswith(".//") and "has-class(" in field.path]
    return 2 * sum(any(node.start < node.stop for node in select(page, path)) for path in paths) > len(paths)


def _where_it_stops(page: Page, path: str) -> str:
    cause = f"the record selector ({path}) matches nothing"
    first = branches(path)[0]
    for end in outer_marks(first, "/"):
        if (start := first[:end]).strip("/") and not start.endswith("/") and not select(page, start):
            return f"{cause}, as the page has no {start}"
    return cause
