"""Whether a page still fits its site template.

A selector that matches nothing is the easy case. The checks here are for selectors that still match, and match the
wrong thing. Each compares the page with what held for every record when the template was learned.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from segmenter.errors import DriftError
from segmenter.page import Page, Span
from segmenter.page.tokens import words
from segmenter.templates.columns import Cell
from segmenter.templates.columns.kinds import kind_of
from segmenter.templates.site.fields import Field, Records
from segmenter.templates.site.looks import header_of, markup_of
from segmenter.templates.site.records import Match
from segmenter.templates.site.template import SiteTemplate

ENOUGH = 3  # fewer values than this say nothing of a column
_UNLIKELY = 0.001  # the chance below which an empty column is no accident
_MANY = 0.25  # of the records; a usual value that fewer lack is their own affair
_JUDGED_VALUES = 30
_KINDS = {"price": "price", "date": "date", "number": "number", "year": "number"}

Cells = Sequence[Cell | None]


def drift(page: Page, cause: str) -> DriftError:
    where = page.url or "the page"
    return DriftError(f"{where} no longer fits the site template: {cause}; learn the site again, or edit the template")


def kinds_of(cells: Cells) -> set[str]:
    values = islice((cell.value for cell in cells if cell), _JUDGED_VALUES)
    return {_KINDS.get(kind_of(value)) or ("" if any(map(str.isdigit, value)) else "words") for value in values}


def expecting(field: Field, cells: Cells) -> Field:
    """The field with what its cells show of the column: how often it is filled, and with what."""
    count = sum(cell is not None for cell in cells)
    kinds = kinds_of(cells) if field.take == "text" and count >= ENOUGH else set()
    # Rounded down, so that 1 means every record.
    return replace(field, filled=100 * count // len(cells) / 100, kind=(len(kinds) == 1 and kinds.pop()) or None)


@dataclass(frozen=True)
class Column:
    """A field and what it gave on this page."""

    field: Field
    cells: Cells

    @property
    def required(self) -> bool:
        return self.field.filled == 1

    @property
    def missing(self) -> int:
        return sum(cell is None for cell in self.cells)

    def __str__(self) -> str:
        what = "the detail link" if self.field.name == "detail_url" else f"the column {self.field.name!r}"
        return f"{what} ({self.field.path})"


def check_columns(page: Page, columns: Sequence[Column], new_markup: str | None = None) -> Iterator[str]:
    """Warnings about columns that are empty too often. Raises for those that are gone, or hold another's values."""
    gone, warnings = [], []
    for column in columns:
        count, missing = len(column.cells), column.missing
        vanished = missing == count and (1 - column.field.filled) ** count < _UNLIKELY
        lack = f"{column} matches nothing in {missing} of {count} records"
        if vanished and (new_markup or (column.required and count >= ENOUGH)):
            gone.append(lack)
        elif vanished or (column.required and missing > _MANY * count):
            warnings.append(f"on {page.url or 'the page'}, {lack}: check whether the site has changed")
        elif cause := _other_kind(column):
            gone.append(cause)
    if gone:
        raise drift(page, gone[0] + (f", and {len(gone) - 1} more do not fit" if gone[1:] else ""))
    yield from warnings


def _other_kind(column: Column) -> str | None:
    expected, kinds = column.field.kind, kinds_of(column.cells)
    if expected is None or len(column.cells) - column.missing < ENOUGH or kinds & {expected, ""}:
        return None
    example = next(cell.value for cell in column.cells if cell)
    return f"{column} held {expected}{'s' * (expected != 'words')} and now holds values like {example[:40]!r}"


def check_layout(template: SiteTemplate, records: Records, columns: Sequence[Column]) -> Iterator[str]:
    """Raises if the values may have moved between the columns, or records are being missed or run together."""
    page, looks, count = records.page, template.looks, len(records.matches)
    header = header_of(records) if looks.header else ()
    if len(header) != len(looks.header) or not all(map(_same_heading, header, looks.header)):
        raise drift(page, f"the table's header was {list(looks.header)} and is now {list(header)}")
    for path, expected in looks.counts.items():
        found = Counter(len(nodes) for nodes in records.select(path) if len(nodes) not in (0, expected))
        if found:
            cause = f"records had {expected} of {path}, and {found.total()} of {count} now have {found.most_common(1)[0][0]}"
            yield from _fail_if_most(page, cause, found.total(), count)
    for column in columns:
        if column.field.take == "text" and column.field.join is None:
            several = sum(len(nodes) > 1 and not nodes[0].contains(nodes[-1]) for nodes in records.shown(column.field))
            if several:
                cause = f"{column} matches more than one value in {several} of {count} records"
                yield from _fail_if_most(page, cause, several, count)
    if not looks.lookalikes and (missed := lookalikes(records, [column.field for column in columns])):
        cause = f"the record selector ({template.records.path}) passes over {len(missed)} more that look like records"
        raise drift(page, f"{cause}, such as {page.text(*missed[0].span)[:40]!r}")


def _fail_if_most(page: Page, cause: str, affected: int, count: int) -> Iterator[str]:
    if 2 * affected > count:
        raise drift(page, cause)
    yield f"on {page.url or 'the page'}, {cause}: check those rows"


def _same_heading(one: str, other: str) -> bool:
    """The header of the column that sorts the table often says so."""
    these, those = set(words(one)), set(words(other))
    return these <= those or those <= these


def lookalikes(records: Records, fields: Sequence[Field]) -> list[Match]:
    """The records' siblings that the selector passes over, though they have every value that a record has."""
    required = [field for field in fields if field.filled == 1 and not field.above and field.path != "."]
    if records.run or not required:
        return []
    own = {match.nodes[0] for match in records.matches}
    tags = {node.tag for node in own}
    parents = dict.fromkeys(node.parent for match in records.matches for node in match.nodes)
    siblings = (node for parent in parents if parent for node in parent.children if node not in own)
    others = [
        Match((node,), Span(node.start, node.stop)) for node in siblings if node.tag in tags and node.stop > node.start
    ]
    for field in required:
        cells = Records(records.page, others).cells(field)
        others = [match for match, cell in zip(others, cells, strict=True) if cell]
    return others


def unknown_markup(template: SiteTemplate, records: Records, columns: Sequence[Column]) -> str | None:
    """Says so if records show text that no column reads, in elements that the learned page did not have."""
    if not template.looks.markup:
        return None
    known = set(template.looks.markup)
    read = {
        index for column in columns for cell in column.cells if cell and cell.source == "text" for index in cell.leaves
    }
    found = []
    for match in records.matches:
        unread = (leaf for leaf in records.page.leaves[slice(*match.span)] if leaf.text and leaf.index not in read)
        found += islice((leaf for leaf in unread if markup_of(leaf, match) not in known and words(leaf.text)), 1)
    if not found:
        return None
    return (
        f"{len(found)} of {len(records.matches)} records show text that no column reads, such as {found[0].text[:40]!r}"
    )
