"""xlsx and Parquet."""

from __future__ import annotations

import io
import tempfile
from datetime import date, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from segmenter.errors import ResultWarning, UsageError
from segmenter.output.table import Table

_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_576, 16_384, 32_767
_NARROWEST, _WIDEST = 8, 60
_XLSX_CREATED = datetime(2000, 1, 1)  # fixed, so that equal tables are equal files
_XLSX_FIRST_DAY = (1900, 3)  # Excel has no dates before 1900, and takes that year for a leap year
_XLSX_FORMATS = {str: "@", date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
_PARQUET_TYPES = {str: "string", int: "int64", float: "float64", date: "date32", datetime: "timestamp[us]"}
_PARQUET_GROUP = 10_000


def write_xlsx(table: Table, path: Path) -> list[ResultWarning]:
    """Returns warnings."""
    if table.count >= _XLSX_ROWS or len(table.header) > _XLSX_COLUMNS:
        raise UsageError(f"a worksheet cannot hold {table.count:,} rows of {len(table.header):,} columns: write CSV")
    try:
        with tempfile.TemporaryDirectory(prefix="segmenter-", ignore_cleanup_errors=True) as parts:
            packed, cut = _workbook(table, {"constant_memory": True, "tmpdir": parts})
    except OSError:  # the folder for temporary files is full
        packed, cut = _workbook(table, {"in_memory": True})
    path.write_bytes(packed)
    warning = f"{cut} cell(s) were cut to the {_XLSX_CHARACTERS:,} characters of xlsx: CSV keeps them whole"
    return [ResultWarning("cell-cut", warning)] if cut else []


def _workbook(table: Table, options: dict[str, Any]) -> tuple[memoryview, int]:
    """The file's bytes, and how many cells were cut."""
    import xlsxwriter

    packed = io.BytesIO()  # xlsxwriter leaves its archive open when a write to a file fails
    book = xlsxwriter.Workbook(packed, options)
    book.set_properties({"created": _XLSX_CREATED})
    cut = _fill_sheet(book, table)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    return packed.getbuffer(), cut


def _fill_sheet(book: Any, table: Table) -> int:
    """Returns how many cells were cut."""
    from rich.cells import cell_len

    sheet = book.add_worksheet("records")
    styles = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _XLSX_FORMATS.items()}
    bold = book.add_format({"num_format": "@", "bold": True})
    widths = [cell_len(name) + 2 for name in table.header]  # room for the filter button
    cut = 0
    for number, row in enumerate(chain([table.header], table)):
        for column, value in enumerate(row):
            if value is None or value == "":
                continue
            if isinstance(value, int | float):
                sheet.write_number(number, column, value)
            elif isinstance(value, date) and (value.year, value.month) >= _XLSX_FIRST_DAY:
                sheet.write_datetime(number, column, value, styles[type(value)])
            else:
                fitting = _cut_for_excel(str(value))
                cut += fitting != str(value)
                _write_text(sheet, number, column, fitting, styles[str] if number else bold)
            widths[column] = max(widths[column], cell_len(str(value)[:_WIDEST]))
    for column, width in enumerate(widths):
        sheet.set_column(column, column, min(max(width + 1, _NARROWEST), _WIDEST))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.count, len(widths) - 1)
    return cut


def _cut_for_excel(text: str) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    if 2 * len(text) <= _XLSX_CHARACTERS:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * _XLSX_CHARACTERS].decode("utf-16-le", "ignore")


def _write_text(sheet: Any, row: int, column: int, value: str, style: Any) -> None:
    if value.startswith("<r>") and value.endswith("</r>"):  # xlsxwriter would copy this into the file as markup
        sheet.write_rich_string(row, column, value[0], value[1], value[2:], style)
    else:
        sheet.write_string(row, column, value, style)


def write_parquet(table: Table, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    kinds = (pyarrow.type_for_alias(_PARQUET_TYPES[table.types.get(name, str)]) for name in table.header)
    schema = pyarrow.schema(list(zip(table.header, kinds, strict=True)))
    rows = iter(table)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _PARQUET_GROUP)):
            writer.write_table(pyarrow.table([list(column) for column in zip(*group, strict=True)], schema=schema))
