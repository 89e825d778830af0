"""The text formats: CSV, TSV, JSON, JSON Lines and the terminal's table."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable, Mapping
from typing import TextIO

from segmenter.output.table import Table

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
_PLAIN_NUMBER = re.compile(r"[+-]?\d*(?:[.,]\d+)*%?")  # a lone dash, for "no value", is harmless too


def write(table: Table, out: TextIO, format: str, raw: bool) -> None:
    if format == "jsonl":
        write_lines((dict(zip(table.header, row, strict=True)) for row in table), out)
    elif format == "json" and table.others is None:
        _write_array(table, out, "")
        out.write("\n")
    elif format == "json":
        for number, one in enumerate(table.all):
            out.write(f"{',' if number else '{'}\n  {json.dumps(one.name, ensure_ascii=False)}: ")
            _write_array(one, out, "  ")
        out.write("\n}\n")
    elif format == "table":
        from segmenter.output.terminal import print_records

        print_records(table, out)
    else:
        writer = csv.writer(out, delimiter="\t" if format == "tsv" else ",")
        writer.writerow(table.header if raw else map(defuse, table.header))
        writer.writerows(table if raw else (map(defuse, row) for row in table))


def _write_array(table: Table, out: TextIO, indent: str) -> None:
    out.write("[")
    for number, row in enumerate(table):
        out.write(f"{',' if number else ''}\n{indent}  {_as_json(dict(zip(table.header, row, strict=True)))}")
    out.write(f"\n{indent}]" if table.count else "]")


def write_lines(rows: Iterable[Mapping[str, object]], out: TextIO) -> int:
    count = 0
    for row in rows:
        out.write(_as_json(row) + "\n")
        out.flush()
        count += 1
    return count


def _as_json(row: Mapping[str, object]) -> str:
    return json.dumps(row, ensure_ascii=False, default=lambda day: day.isoformat())


def defuse(value: str | None) -> str | None:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if value and _needs_apostrophe(value) else value


def restore(cell: str) -> str:
    """The value that `defuse` wrote as this cell."""
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell) else cell


def _needs_apostrophe(value: str) -> bool:
    """A formula that already has apostrophes gets one more, or `restore` would take the value's own."""
    bare = value.lstrip("'")
    return bare.startswith(_FORMULA_START) and not _PLAIN_NUMBER.fullmatch(bare)
