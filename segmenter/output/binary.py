"""xlsx, SQLite and Parquet. Every cell is text in all of them."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from segmenter.errors import InputError, ResultWarning, UsageError
from segmenter.output.table import Table

SQLITE_TABLE = "records"
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_576, 16_384, 32_767
_NARROWEST, _WIDEST = 8, 60
_XLSX_CREATED = datetime(2000, 1, 1)  # fixed, so that equal tables are equal files
_PARQUET_GROUP = 10_000


def write_xlsx(table: Table, path: Path) -> list[ResultWarning]:
    """Returns warnings."""
    import xlsxwriter
    from rich.cells import cell_len

    if table.count >= _XLSX_ROWS or len(table.header) > _XLSX_COLUMNS:
        raise UsageError(f"a worksheet cannot hold {table.count:,} rows of {len(table.header):,} columns: write CSV")
    widths = [cell_len(name) + 2 for name in table.header]  # room for the filter button
    cut = 0
    with path.open("wb") as out, xlsxwriter.Workbook(out, {"constant_memory": True}) as book:
        book.set_properties({"created": _XLSX_CREATED})
        sheet = book.add_worksheet("records")
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
        for column, name in enumerate(table.header):
            sheet.write_string(0, column, name, bold)
        for number, row in enumerate(table, 1):
            for column, value in enumerate(row):
                if value:
                    cut += len(value) > _XLSX_CHARACTERS
                    _write_text(sheet, number, column, value[:_XLSX_CHARACTERS], text)
                    widths[column] = max(widths[column], cell_len(value[:_WIDEST]))
        for column, width in enumerate(widths):
            sheet.set_column(column, column, min(max(width + 1, _NARROWEST), _WIDEST))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, table.count, len(widths) - 1)
    warning = f"{cut} cell(s) were cut to the {_XLSX_CHARACTERS:,} characters of xlsx: CSV keeps them whole"
    return [ResultWarning("cell-cut", warning)] if cut else []


def _write_text(sheet: Any, row: int, column: int, value: str, style: Any) -> None:
    if value.startswith("<r>") and value.endswith("</r>"):  # xlsxwriter would copy this into the file as markup
        sheet.write_rich_string(row, column, value[0], value[1], value[2:], style)
    else:
        sheet.write_string(row, column, value, style)


def write_sqlite(table: Table, path: Path) -> None:
    """Replace the table of records in one transaction, and leave the database's other tables alone."""
    columns = ", ".join('"{}" TEXT'.format(name.replace('"', '""')) for name in _distinct_in_any_case(table.header))
    existed = path.exists()
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute(f"DROP TABLE IF EXISTS {SQLITE_TABLE}")
            database.execute(f"CREATE TABLE {SQLITE_TABLE} ({columns})")
            database.executemany(f"INSERT INTO {SQLITE_TABLE} VALUES ({', '.join('?' * len(table.header))})", table)
            database.execute("COMMIT")
    except BaseException as error:
        if not existed:
            path.unlink(missing_ok=True)
        if isinstance(error, sqlite3.Error):
            raise InputError(f"cannot write the database {path}: {error}; name another file") from error
        raise


def _distinct_in_any_case(names: Sequence[str]) -> list[str]:
    """SQLite takes `Name` and `name` for one column."""
    distinct: dict[str, str] = {}
    for name in names:
        unique, number = name, 1
        while unique.lower() in distinct:
            number += 1
            unique = f"{name}_{number}"
        distinct[unique.lower()] = unique
    return list(distinct.values())


def write_parquet(table: Table, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema([(name, pyarrow.string()) for name in table.header])
    rows = iter(table)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _PARQUET_GROUP)):
            writer.write_table(pyarrow.table([list(column) for column in zip(*group, strict=True)], schema=schema))
