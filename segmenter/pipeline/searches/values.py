"""The values of `each` and `narrow`: a list, a range, a file's lines, column or rows, or every choice."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Final, NamedTuple

from segmenter.errors import UsageError
from segmenter.lazy import regex
from segmenter.pipeline.searches.value_files import ValueTable, names_file, read_column, read_table
from segmenter.settings import Limits

Values = str | os.PathLike[str] | Iterable[str | int | date]

EVERY_CHOICE: Final = "*"
EVERY_ROW: Final = "@"  # the name under which `each` takes a file with a search in each row
_RANGE = regex(r"(\w*)\.\.(\w*)")
_DATE_RANGE = regex(r"(?=.*(?:\d{4}-\d|\d[-/.]\d+[-/.]\d))[\d/.-]*? ?\.\. ?[\w/.-]*")  # or what is meant for one
_ISO_DATE = regex(r"\d{4}-\d\d-\d\d")


class Bounds(NamedTuple):
    """The ends of a range of whole numbers, or of dates by their ordinals."""

    first: int
    last: int
    is_dates: bool

    def written(self) -> tuple[str, str]:
        first, last = (str(date.fromordinal(end) if self.is_dates else end) for end in self[:2])
        return first, last

    def values(self, key: str) -> dict[str, str]:
        """Its ends, by the fields that "FROM,TO" names."""
        return dict(zip(names_in(key, self), self.written(), strict=True))

    def halves(self) -> list[Bounds]:
        """Two ranges that overlap, so that no value is lost on a site whose bounds leave out their ends."""
        first, last, middle = self.first, self.last, (self.first + self.last) // 2
        ends = {0: [], 1: [(first, first), (last, last)], 2: [(first, middle), (middle, last)]}
        return [Bounds(*pair, self.is_dates) for pair in ends.get(last - first, [(first, middle + 1), (middle, last)])]


ReadValues = tuple[str, ...] | str | Bounds | ValueTable  # text is `EVERY_CHOICE`


def read_values(argument: str, given: object, limits: Limits) -> dict[str, ReadValues]:
    """By name, distinct texts or `EVERY_CHOICE`; for `EVERY_ROW` a table; and for "FROM,TO" in `narrow`, bounds."""
    if not isinstance(given, Mapping) or not all(isinstance(name, str) and name for name in given):
        raise UsageError(f'`{argument}` maps names to their values, as in {{"year": [2023, 2024]}}')
    read: dict[str, ReadValues] = {}
    for name, values in given.items():
        if isinstance(values, Bounds | ValueTable):
            read[name] = values
        elif name == EVERY_ROW:
            read[name] = _table(argument, values, limits)
        elif argument == "narrow" and "," in name and not _are_choices(values):
            read[name] = _bounds(name, values)
        else:
            read[name] = _values(name, values, limits)
    return read


def names_in(name: str, values: object) -> list[str]:
    """The fields that a key of `each` or `narrow` stands for."""
    return [part.strip() for part in name.split(",")] if isinstance(values, Bounds) else [name]


def all_names(given: Mapping[str, object]) -> list[str]:
    return [name for key, values in given.items() for name in names_in(key, values)]


def iso_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if _ISO_DATE.fullmatch(text) else None
    except ValueError:
        return None


def _table(argument: str, given: object, limits: Limits) -> ValueTable:
    if argument != "each" or not isinstance(given, str | os.PathLike):
        raise UsageError('a search for each row of a file is written `each={"@": "FILE"}`')
    table = read_table(Path(os.fspath(given).removeprefix("@")).expanduser())
    if not table.rows:
        raise UsageError(f"{os.fspath(given)} has no rows to search for under its header")
    if len(table.rows) > limits.searches:
        raise limits.refusal("searches", f"{os.fspath(given)} has too many rows")
    return table


def _are_choices(given: object) -> bool:
    """Whether the values are those of one field, whose label has a comma."""
    if not isinstance(given, str):
        return not isinstance(given, tuple | list) or len(given) != 2 or all(isinstance(one, str) for one in given)
    return given.startswith(("@", EVERY_CHOICE)) or "," in given or bool(re.fullmatch(r"\D\.\.\D", given))


def _bounds(name: str, given: object) -> Bounds:
    written = "..".join(map(str, given)) if isinstance(given, tuple | list) else str(given).strip()
    if len(names := [part for part in name.split(",") if part.strip()]) != 2 or names[0] == names[1]:
        raise UsageError(f"a range is bounded by two fields, as in FROM,TO: not by {name!r}")
    if numbers := re.fullmatch(r"(-?\d{1,18}) ?\.\. ?(-?\d{1,18})", written, re.ASCII):
        return _ordered(written, Bounds(int(numbers[1]), int(numbers[2]), is_dates=False))
    return _dates(written)


def _dates(written: str) -> Bounds:
    first, last = (iso_date(end.strip()) for end in written.partition("..")[::2])
    if first is None or last is None:
        raise UsageError(f"{written} is no range: write two ISO dates or numbers, as in 2022-01-01..2022-03-31")
    return _ordered(written, Bounds(first.toordinal(), last.toordinal(), is_dates=True))


def _ordered(written: str, bounds: Bounds) -> Bounds:
    if bounds.first > bounds.last:
        raise UsageError(f"the range {written} is backwards: write {'..'.join(reversed(bounds.written()))}")
    return bounds


def _values(name: str, given: object, limits: Limits) -> tuple[str, ...] | str:
    items: Iterable[object]
    if isinstance(given, str):
        if given.strip() == EVERY_CHOICE:
            return EVERY_CHOICE
        file = names_file(given)
        items = read_column(*file, name) if file else _listed(name, given)
    elif isinstance(given, Iterable) and not isinstance(given, bytes | Mapping):
        items = given
    else:
        raise UsageError(f'the values of {name!r} are a list, or text such as "A..Z", not {given!r}')
    values: dict[str, None] = {}
    for item in items:
        if isinstance(item, bool | datetime) or not (isinstance(item, str | date) or hasattr(item, "__index__")):
            raise UsageError(f"a value of {name!r} must be text, a whole number or a date, not {item!r}")
        values[str(item)] = None
        if len(values) > limits.searches:
            raise limits.refusal("searches", f"{name} has too many values")
    if not values:
        raise UsageError(f"{name!r} has no values to search for" + (f" in {given!r}" if isinstance(given, str) else ""))
    return tuple(values)


def _listed(name: str, written: str) -> Iterator[str]:
    try:
        items = next(csv.reader([written], skipinitialspace=True, strict=True), [])
    except csv.Error as error:
        raise UsageError(f"the values of {name!r} are not a list ({error}): close each quote, or use a file") from error
    for item in filter(None, map(str.strip, items)):
        if f'"{item}"' in written:
            yield item
        elif found := _RANGE.fullmatch(item):
            yield from _range(item, found[1], found[2])
        elif _DATE_RANGE.fullmatch(item):
            days = _dates(item)
            yield from (date.fromordinal(day).isoformat() for day in range(days.first, days.last + 1))
        else:
            yield item


def _range(written: str, first: str, last: str) -> Iterator[str]:
    if re.fullmatch(r"\d{1,30}\.\.\d{1,30}", written, re.ASCII):
        numbers, width = range(int(first), int(last) + 1), len(first) if first.startswith("0") else 0
        values = (str(number).zfill(width) for number in numbers)
    elif len(first) == len(last) == 1 and (first + last).isalpha() and first.isupper() == last.isupper():
        numbers = range(ord(first), ord(last) + 1)
        values = (chr(number) for number in numbers if chr(number).isalpha())
    else:
        raise UsageError(f"{written} is no range: write two numbers or two letters, as in 2015..2024 or A..Z")
    if not numbers:
        raise UsageError(f"the range {written} is empty: write {last}..{first}")
    return values
