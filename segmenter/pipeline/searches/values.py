"""The values of `each` and `narrow`: a list, a range, a file's lines or one of its columns, or every choice."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Final

from segmenter.errors import InputError, UsageError
from segmenter.files import read_bytes
from segmenter.output.text import restore
from segmenter.page.decoding import decode, kind_of_file
from segmenter.settings import Limits

Values = str | Iterable[str | int]

EVERY_CHOICE: Final = "*"
_RANGE = re.compile(r"(\w*)\.\.(\w*)")
_TABLES = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_NO_DELIMITER = "\x1f"
_DELIMITERS = ",;\t|" + _NO_DELIMITER
_TITLE_ROWS = 20  # may stand above the header
_KEPT_AS_TEXT = re.compile(r'="(.*)"')  # how an export keeps Excel from dropping zeros


def read_values(argument: str, given: object, limits: Limits) -> dict[str, Values]:
    """By name, a tuple of distinct texts, or `EVERY_CHOICE`."""
    if not isinstance(given, Mapping) or not all(isinstance(name, str) and name for name in given):
        raise UsageError(f'`{argument}` maps names to their values, as in {{"year": [2023, 2024]}}')
    return {name: _values(name, values, limits) for name, values in given.items()}


def names_file(written: Values) -> tuple[Path, str | None] | None:
    """The file and the column in `@FILE:COLUMN`. Either may hold a colon itself."""
    if not isinstance(written, str) or not written.startswith("@"):
        return None
    text = os.path.expanduser(written[1:])  # noqa: PTH111 (a shell leaves the tilde after @ alone)
    ways = [(text, None), *((text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == ":" and at > 1)]
    file, column = next((way for way in ways if os.path.exists(way[0])), ways[-1])  # noqa: PTH110
    return Path(file), column


def _values(name: str, given: object, limits: Limits) -> Values:
    items: Iterable[object]
    if isinstance(given, str):
        if given.strip() == EVERY_CHOICE:
            return EVERY_CHOICE
        file = names_file(given)
        items = _from_file(name, *file) if file else _listed(name, given)
    elif isinstance(given, Iterable) and not isinstance(given, bytes | Mapping):
        items = given
    else:
        raise UsageError(f'the values of {name!r} are a list, or text such as "A..Z", not {given!r}')
    values: dict[str, None] = {}
    for item in items:
        if isinstance(item, bool) or not (isinstance(item, str) or hasattr(item, "__index__")):
            raise UsageError(f"a value of {name!r} must be text or a whole number, not {item!r}")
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
        found = _RANGE.fullmatch(item) if f'"{item}"' not in written else None
        yield from _range(item, found[1], found[2]) if found else [item]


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


def _from_file(name: str, path: Path, column: str | None) -> Iterator[str]:
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"the file of values {path} is a workbook: save its sheet as CSV UTF-8")
    data = read_bytes(path, "file of values")
    if kind := kind_of_file(data):
        raise InputError(f"the file of values {path} is {kind}: save it as CSV UTF-8")
    text, _ = decode(data)
    if "\0" in text or "\ufffd" in text:
        raise InputError(f"the file of values {path} has bytes that are not text: save it as UTF-8")
    is_table = column is not None or path.suffix.lower() in _TABLES
    cells = _column(text, path, column, name) if is_table else _lines(text, path)
    # A site's search matches neither a no-break space nor an accent that macOS wrote as a character of its own.
    cleaned = (unicodedata.normalize("NFC", re.sub(r"\r\n|\s", " ", restore(cell.strip()).strip())) for cell in cells)
    return (found[1] if (found := _KEPT_AS_TEXT.fullmatch(cell)) else cell for cell in cleaned if cell)


def _lines(text: str, path: Path) -> Iterator[str]:
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if "\t" in line:
            raise InputError(f"line {number} of {path} has several columns: name one, as in @{path}:COLUMN")
        is_quoted = re.fullmatch(r'"(?:[^"]|"")*"', line)  # as Excel saves text with a comma
        yield line[1:-1].replace('""', '"') if is_quoted else line


def _column(text: str, path: Path, column: str | None, name: str) -> list[str]:
    """The delimiter is one by which a row has the column's name, and no later row is wider than that one."""
    wanted = _folded(name if column is None else column)
    headers = []
    for delimiter in _DELIMITERS:
        top = islice(_rows(text, path, delimiter, strict=False), _TITLE_ROWS)
        found = next(((line, row) for line, row in top if wanted in map(_folded, row)), None)
        headers += [(delimiter, *found)] if found else []
    if not headers:
        raise _no_column(text, path, column)
    widest = max(len(header) for _, _, header in headers)
    faults = []
    for delimiter, start, header in (entry for entry in headers if len(entry[2]) == widest):
        rows = [(line, row) for line, row in _rows(text, path, delimiter, strict=True) if line > start]
        faults += (wide := [line for line, row in rows if any(map(str.strip, row[widest:]))])
        if not wide:
            place = [_folded(cell) for cell in header].index(wanted)
            return [row[place] for _, row in rows if place < len(row) and row != header]
    raise InputError(f"line {faults[0]} of {path} has more cells than the header: put its value in quotes")


def _rows(text: str, path: Path, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the number of its first line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} of {path} is not CSV ({error}): check its quotes") from error


def _no_column(text: str, path: Path, column: str | None) -> UsageError:
    firsts = (next(_rows(text, path, delimiter, strict=False), (0, []))[1] for delimiter in _DELIMITERS)
    widest = max(firsts, key=len)
    header = ", ".join(filter(None, map(str.strip, widest))) or "nothing"
    if column is None:
        return UsageError(f"name a column, as in @{path}:COLUMN, or give a .txt of lines: the first row has {header}")
    return UsageError(f"{path} has no column {column!r}: its first row has {header}")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", restore(name)).casefold().split())
