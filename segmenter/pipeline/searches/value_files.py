"""Files of values as people keep them: lines, or a table with any delimiter, a title and empty rows."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from segmenter.errors import InputError, UsageError
from segmenter.files import read_bytes
from segmenter.lazy import regex
from segmenter.output.text import restore
from segmenter.page.decoding import decode, kind_of_file

TABLES = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_NO_DELIMITER = "\x1f"
_DELIMITERS = ",;\t|" + _NO_DELIMITER
_TITLE_ROWS = 20  # may stand above the header
_KEPT_AS_TEXT = regex(r'="(.*)"')  # how an export keeps Excel from dropping zeros


class ValueTable(NamedTuple):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def names_file(written: object) -> tuple[Path, str | None] | None:
    """The file and the column in `@FILE:COLUMN`. Either may hold a colon itself."""
    if not isinstance(written, str) or not written.startswith("@"):
        return None
    text = os.path.expanduser(written[1:])  # noqa: PTH111 (a shell leaves the tilde after @ alone)
    ways = [(text, None), *((text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == ":" and at > 1)]
    file, column = next((way for way in ways if os.path.exists(way[0])), ways[-1])  # noqa: PTH110
    return Path(file), column


def read_column(path: Path, column: str | None, name: str) -> Iterator[str]:
    """The values of a file's lines, or of a table's `column`. With none named, that is the one headed `name`."""
    text = _text(path)
    is_table = column is not None or path.suffix.lower() in TABLES
    return filter(None, map(_cleaned, _column(text, path, column, name) if is_table else _lines(text, path)))


def read_table(path: Path) -> ValueTable:
    """The header is the first of the fullest rows at the top, by the delimiter that gives most rows one width."""
    text = _text(path)
    tops = {
        delimiter: list(islice(_rows(text, path, delimiter, strict=False), _TITLE_ROWS)) for delimiter in _DELIMITERS
    }
    fitting = {key: [len(row) for _, row in top if len(row) == len(top[-1][1]) > 1] for key, top in tops.items()}
    delimiter = max(_DELIMITERS, key=lambda key: (len(fitting[key]), sum(fitting[key])))
    if 2 * len(fitting[delimiter]) <= len(tops[delimiter]) and len(tops[delimiter][0][1] if text.strip() else ()) < 2:
        delimiter = _NO_DELIMITER
    start, header = max(tops[delimiter], key=lambda entry: _filled(entry[1]), default=(0, []))
    rows = []
    for line, row in _rows(text, path, delimiter, strict=True):
        if line > start and _filled(row[len(header) :]):
            raise InputError(f"line {line} of {path} has more cells than the header: put its value in quotes")
        if line > start and row != header:
            rows.append(tuple(map(_cleaned, [*row, *[""] * len(header)][: len(header)])))
    return ValueTable(tuple(map(_cleaned, header)), tuple(rows))


def _filled(row: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _text(path: Path) -> str:
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"the file of values {path} is a workbook: save its sheet as CSV UTF-8")
    data = read_bytes(path, "file of values")
    if kind := kind_of_file(data):
        raise InputError(f"the file of values {path} is {kind}: save it as CSV UTF-8")
    text, _ = decode(data)
    if "\0" in text or "\ufffd" in text:
        raise InputError(f"the file of values {path} has bytes that are not text: save it as UTF-8")
    return text


def _cleaned(cell: str) -> str:
    """The value as a site's search matches it: with no no-break space, and no accent as a character of its own."""
    cell = unicodedata.normalize("NFC", re.sub(r"\r\n|\s", " ", restore(cell.strip()).strip()))
    return found[1] if (found := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def _lines(text: str, path: Path) -> Iterator[str]:
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if "\t" in line:
            raise InputError(f"line {number} of {path} has several columns: name one, as in @{path}:COLUMN")
        is_quoted = re.fullmatch(r'"(?:[^"]|"")*"', line)  # as Excel saves text with a comma
        yield line[1:-1].replace('""', '"') if is_quoted else line


def _column(text: str, path: Path, column: str | None, name: str) -> list[str]:
    """The delimiter is one by which a row has the column's name, and no later row is wider than that one."""
    wanted = folded(name if column is None else column)
    headers = []
    for delimiter in _DELIMITERS:
        top = islice(_rows(text, path, delimiter, strict=False), _TITLE_ROWS)
        found = next(((line, row) for line, row in top if wanted in map(folded, row)), None)
        headers += [(delimiter, *found)] if found else []
    if not headers:
        raise _no_column(text, path, column)
    widest = max(len(header) for _, _, header in headers)
    faults = []
    for delimiter, start, header in (entry for entry in headers if len(entry[2]) == widest):
        rows = [(line, row) for line, row in _rows(text, path, delimiter, strict=True) if line > start]
        faults += (wide := [line for line, row in rows if any(map(str.strip, row[widest:]))])
        if not wide:
            place = [folded(cell) for cell in header].index(wanted)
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


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", restore(name)).casefold().split())
