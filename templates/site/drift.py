"""Whether a page still fits its site template.

A selector that matches nothing is the easy case. The checks here are for selectors that still match, and match the
wrong thing. Each compares the page with what held for every record when the template was learned.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from textwrap import shorten

from msgspec.structs import replace

from segmenter.cues.values.kinds import kind_of
from segmenter.errors import DriftError
from segmenter.page import Page, Span
from segmenter.page.tokens import words
from segmenter.templates.selectors.captions import caption_before
from segmenter.templates.selectors.fields import DETAIL_URL, JSON, TEXTS, Cells, Field, MatchedRecords

ENOUGH = 3  # fewer values than this say nothing of a column
_UNLIKELY = 0.001  # the chance below which an empty column is no accident
_USUAL = 0.9  # a few odd records do not make a column optional
_MANY = 0.5  # of the records; a usual value that fewer lack is their own affair ...
_SOME = 0.1  # ... unless markup of a new kind has come as well
_JUDGED_VALUES = 30
_QUOTED_PATH = 120
QUOTED_TEXT = 40
_KINDS = {"price": "price", "date": "date", "number": "number", "year": "number"}


def drift(page: Page, cause: str) -> DriftError:
    where = page.url or "the page"
    return DriftError(f"{where} no longer fits the site template: {cause}; learn the site again, or edit the template")


def drift_warning(page: Page, cause: str) -> str:
    return f"on {page.url or 'the page'}, {cause}: check whether the site has changed"


def sample(page: Page, span: Span) -> str:
    return repr(page.text(*span)[:QUOTED_TEXT])


def kinds_of(cells: Cells) -> set[str]:
    values = islice((cell.value for cell in cells if cell), _JUDGED_VALUES)
    return {_KINDS.get(kind_of(value)) or ("" if any(map(str.isdigit, value)) else "words") for value in values}


def with_expectations(column: FieldValues, is_value: Callable[[str], bool]) -> Field:
    """The field with what its cells show of the column: how often it is filled, with what, and after which caption."""
    field, cells = column.field, column.cells
    count = len(cells) - column.missing
    kinds = kinds_of(cells) if field.take in (*TEXTS, JSON) and count >= ENOUGH else set()
    caption, times = next(iter(Counter(column.captions).most_common(1)), ("", 0))
    return replace(
        field,
        filled=100 * count // len(cells) / 100,  # rounded down, so that 1 means every record
        kind=(len(kinds) == 1 and kinds.pop()) or None,
        caption=caption if times >= max(_USUAL * count, 2) and not is_value(caption) else "",
    )


@dataclass(frozen=True)
class FieldValues:
    """A field and what it gave."""

    field: Field
    cells: Cells = ()
    ambiguous: int = 0  # records in which a field that takes one value found several
    captions: Sequence[str] = ()  # before each cell that has a value

    @classmethod
    def read(cls, field: Field, records: MatchedRecords, *, with_captions: bool = False) -> FieldValues:
        cells = records.cells(field)
        captioned = zip(cells, records.matches, strict=True) if field.caption or with_captions else ()
        captions = [caption_before(records.page, cell, match.span) for cell, match in captioned if cell]
        return cls(field, cells, records.ambiguous(field), captions)

    @classmethod
    def joined(cls, parts: Sequence[FieldValues]) -> FieldValues:
        """What one field gave on several pages."""
        cells = [cell for part in parts for cell in part.cells]
        captions = [caption for part in parts for caption in part.captions]
        return cls(parts[0].field, cells, sum(part.ambiguous for part in parts), captions)

    @property
    def required(self) -> bool:
        """A heading above the records was seen once, however many of them it stood over."""
        return self.field.filled == 1 and not self.field.above

    @property
    def usual(self) -> bool:
        return self.field.filled >= _USUAL and not self.field.above

    @property
    def missing(self) -> int:
        return sum(cell is None for cell in self.cells)

    @property
    def lack(self) -> str:
        return f"{self} matches nothing in {self.missing} of {len(self.cells)} records"

    def __str__(self) -> str:
        what = "the detail link" if self.field.name == DETAIL_URL else f"the column {self.field.name!r}"
        return f"{what} ({shorten(self.field.path, _QUOTED_PATH, placeholder=' ...')})"


def check_columns(page: Page, columns: Sequence[FieldValues], *, new_markup: bool = False) -> Iterator[str]:
    """Warnings about columns that are empty too often. Raises for those that are gone, or hold another's values."""
    gone = []
    for column in columns:
        count, missing = len(column.cells), column.missing
        vanished = missing == count and (1 - column.field.filled) ** count < _UNLIKELY
        if vanished and (new_markup or (column.usual and count >= ENOUGH)):
            gone.append(column.lack)
        elif cause := _other_kind(column):
            gone.append(cause)
        elif vanished or (column.usual and missing > (_SOME if new_markup else _MANY) * count):
            yield drift_warning(page, column.lack)
    if gone:
        raise drift(page, gone[0] + (f", and {len(gone) - 1} more do not fit" if gone[1:] else ""))
    for column in columns:
        cause = f"{column} matches more than one value in {column.ambiguous} of {len(column.cells)} records"
        yield from fail_if_most(page, cause, column.ambiguous, len(column.cells))
        yield from _check_caption(page, column)


def _check_caption(page: Page, column: FieldValues) -> Iterator[str]:
    """A selector that goes by a class still matches when the site has given the value another meaning."""
    expected = column.field.caption
    others = [caption for caption in column.captions if _singular(caption) != _singular(expected)]
    if expected and 2 * len(others) > len(column.captions):
        now = Counter(others).most_common(1)[0][0]
        cause = f"{column} had the caption {expected!r}, and now has {repr(now) if now else 'none'}"
        if now and others.count(now) == len(column.captions) >= ENOUGH:
            raise drift(page, cause)
        yield drift_warning(page, cause)


def _singular(caption: str) -> list[str]:
    return [word.removesuffix("s") for word in words(caption)]


def _other_kind(column: FieldValues) -> str | None:
    expected, kinds = column.field.kind, kinds_of(column.cells)
    fitting = {expected, ""} if expected == "words" else {expected}  # words may gain a digit
    if expected is None or len(column.cells) - column.missing < ENOUGH or kinds & fitting:
        return None
    example = next(cell.value for cell in column.cells if cell)
    return f"{column} held {expected}{'s' * (expected != 'words')} and now holds values like {example[:QUOTED_TEXT]!r}"


def fail_if_most(page: Page, cause: str, affected: int, count: int) -> Iterator[str]:
    if 2 * affected > count:
        raise drift(page, cause)
    if affected:
        yield drift_warning(page, cause)
