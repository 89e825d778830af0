"""Applying a site template to a result page: its rows, an empty result, or drift."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from segmenter.cues.markup.table_rows import is_total_row
from segmenter.cues.markup.widgets import unfolded
from segmenter.cues.status.notices import read_notices, says_no_results
from segmenter.errors import DriftError
from segmenter.page import Page, Span
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.fields import MatchedRecords, rows_of
from segmenter.templates.selectors.xpath import branches, outer_marks, select
from segmenter.templates.site import baseline as looks
from segmenter.templates.site.drift import FieldValues, check_columns, drift, drift_warning, sample
from segmenter.templates.site.template import TemplateParts

_NOTICE_TEXTS = 3  # what an empty page may show in place of its records
_BARE_TEXTS = 12  # a page with no more than this has no room for a list
_SAME_FRAME = 0.5


class Reading(NamedTuple):
    spans: tuple[Span, ...]
    cells: list[dict[str, Cell]]  # for each span; the detail link is under "detail_url"
    warnings: list[str]


def read_list(template: TemplateParts, page: Page) -> Reading:
    """Raises `DriftError` unless the page has records that fit, or is the site's page for no results."""
    rule = template.records
    assert rule is not None
    matches = rule.matches(page)
    if matches[1:] and (last := matches[-1].nodes[0]).tag == "tr" and is_total_row(page, last):
        matches.pop()
    records = MatchedRecords(page, matches, run=rule.run)
    columns = _columns(template, records)
    odd = {match: None for number, match in enumerate(matches) if not _is_record(columns, number)}
    # The notice of no results often stands where a record would.
    notice = len(matches) == 1 and not _is_whole(columns, 0) and says_no_results(page)
    if (notice or len(odd) == len(matches)) and (reason := _why_empty(template, page, len(matches))):
        return Reading((), [], [reason])
    if not matches:
        raise drift(page, _where_it_stops(page, rule.path))
    if 2 * len(odd) >= len(matches) or (columns and not any(any(column.cells) for column in columns)):
        raise drift(page, max(columns, key=lambda column: (column.required, column.missing)).lack)
    warnings = []
    if odd:
        left_out = f"{len(odd)} of the {len(matches)} matches lack the values of a record and were left out"
        warnings.append(drift_warning(page, f"{left_out}, such as {sample(page, next(iter(odd)).span)}"))
        records = records.part([number for number, match in enumerate(matches) if match not in odd])
        columns = _columns(template, records)
    return _checked(template, records, columns, [*warnings, *looks.check_layout(template, records)])


def read_data(template: TemplateParts, records: MatchedRecords) -> Reading:
    """The same for the members of a JSON array."""
    columns = _columns(template, records)
    if columns and not any(any(column.cells) for column in columns):
        raise drift(records.page, columns[0].lack)
    return _checked(template, records, columns, [])


def _checked(
    template: TemplateParts, records: MatchedRecords, columns: Sequence[FieldValues], warnings: list[str]
) -> Reading:
    unknown = looks.unknown_markup(template.baseline, records, columns)
    warnings += check_columns(records.page, columns, new_markup=bool(unknown))
    if news := looks.new_field(looks.unread_captions(template.baseline.captions, records, columns)) or unknown:
        warnings.append(drift_warning(records.page, news))
    return Reading(tuple(match.span for match in records.matches), _rows(columns, len(records.matches)), warnings)


def may_be_empty(template: TemplateParts, page: Page) -> bool:
    """The site's own page for no results keeps the list's heading, or the element that would hold the records."""
    assert template.records is not None
    if says_no_results(page) or any(node.start < node.stop for node in select(page, template.records.path)):
        return True
    first = branches(template.records.path)[0]
    holder = first[: max(outer_marks(first, "/"), default=0)].rstrip("/") or "/*"
    is_headed = any(looks.digest(page.text_of(node)) in template.baseline.boilerplate for node in page.find("h1", "h2"))
    return is_headed or bool(select(page, holder))


def has_text_among(page: Page, spans: Sequence[Span]) -> bool:
    """Whether as much text as half a record has stands between two records, or beside them in their element."""
    if len(spans) < 2:
        return False
    holder = page.leaves[spans[0].start].node.common_ancestor(page.leaves[spans[-1].stop - 1].node)
    least = min(stop - start for start, stop in spans) / 2
    ends, starts = [holder.start, *(span.stop for span in spans)], [*(span.start for span in spans), holder.stop]
    return any(start - end >= least for end, start in zip(ends, starts, strict=True))


class DetailReading:
    """Reads the detail pages of one result page as they arrive, and then judges them together."""

    def __init__(self, template: TemplateParts) -> None:
        self._fields = template.detail_fields
        self._unfold = template.unfold
        self._known = template.baseline.detail_captions
        self._read: dict[str, tuple[list[FieldValues], list[set[str]]]] = {}  # by page: columns, new captions
        self.cells: dict[str, dict[str, Cell]] = {}
        self.misfits: dict[str, DriftError] = {}

    def add(self, url: str, page: Page) -> None:
        records = MatchedRecords.whole(unfolded(page) if self._unfold else page)
        columns = [FieldValues.read(field, records) for field in self._fields]
        usual = [column for column in columns if column.required]
        lacking = [column for column in usual if column.missing]
        if 2 * len(lacking) > len(usual):
            self.misfits[url] = drift(page, f"{lacking[0]} matches nothing")
            return
        self.cells[url] = _rows(columns, 1)[0]
        self._read[url] = columns, looks.unread_captions(self._known, records, columns)

    def check(self, list_page: Page) -> list[str]:
        """The warnings. Raises `DriftError` if most of the pages do not fit, or a field fits none."""
        if len(self.misfits) > max(len(self.cells), 1):
            raise next(iter(self.misfits.values()))
        by_field = zip(*(columns for columns, _ in self._read.values()), strict=True)
        warnings = list(check_columns(list_page, [FieldValues.joined(parts) for parts in by_field]))
        if news := looks.new_field([own for _, captions in self._read.values() for own in captions]):
            warnings.append(drift_warning(list_page, news))
        return warnings


def _rows(columns: Sequence[FieldValues], count: int) -> list[dict[str, Cell]]:
    return rows_of({column.field.name: column.cells for column in columns}, count)


def _columns(template: TemplateParts, records: MatchedRecords) -> list[FieldValues]:
    return [FieldValues.read(field, records) for field in template.list_fields]


def _is_record(columns: Sequence[FieldValues], number: int) -> bool:
    """Headings, notices and advertisements among the records have next to none of their values."""
    usual = [column.cells[number] for column in columns if column.required]
    return 3 * sum(map(bool, usual)) >= len(usual)


def _is_whole(columns: Sequence[FieldValues], number: int) -> bool:
    usual = [column.cells[number] for column in columns if column.required]
    return len(usual) > 1 and all(usual)


def _why_empty(template: TemplateParts, page: Page, matches: int) -> str | None:
    """A redesigned page has no matching records either, but it has the text of records somewhere."""
    baseline, notices = template.baseline, read_notices(page)
    texts = len({leaf.node for leaf in page.leaves if leaf.text})
    framed = looks.share_of_boilerplate(page, baseline.boilerplate) >= _SAME_FRAME
    if notices.no_results and not baseline.notice and (framed or texts <= _BARE_TEXTS):
        return "the page says that there are no results"
    small = matches <= 1 and texts <= baseline.frame_texts + _NOTICE_TEXTS
    if framed and small and not notices.total and not _has_parts_of_records(template, page):
        return "the page has no records, and nothing in their place"
    return None


def _has_parts_of_records(template: TemplateParts, page: Page) -> bool:
    """Whether a detail link, or most of the columns that go by a class, are still somewhere on the page."""
    if template.baseline.links and looks.has_link(page, page.leaves, template.baseline.links):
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
