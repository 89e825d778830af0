"""xlsx: a sheet for each table, and a last one that says where they came from."""

from __future__ import annotations

import io
import re
import tempfile
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

from segmenter.cues.values.names import meaning_of
from segmenter.errors import ResultWarning, UsageError
from segmenter.output.table import ABOUT, Table, unused

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767
_LINKS, _LINK_CHARACTERS, _ANCHOR_CHARACTERS = 65_530, 2_079, 255  # links are counted by sheet
_NARROWEST, _WIDEST, _ABOUT_WIDTHS = 8, 60, (22, 100)
_CREATED = datetime(2000, 1, 1)  # fixed: the sheet `about` has the time
_FIRST_DAY = (1900, 3)  # Excel has no dates before 1900, and takes that year for a leap year
_RESERVED_SHEET = "history"
_DATES = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
_MONEY = {int: "#,##0", float: "#,##0.00######"}  # no decimal is hidden
_MONEY_NAMES = ("price", "old_price", "salary")
_MOST_FORMATS = 200  # Excel takes little more
_is_address = re.compile(r"https?://[^\s\x00-\x1f/?#]+[^\s\x00-\x1f]*").fullmatch
_is_sign = re.compile(r'[^"\\;\x00-\x1f]{1,6}').fullmatch  # so that page text cannot end its quotes in a format
_ESCAPED = re.compile(r'["<>\[\]`^{}%]')  # in a link, each may take three characters


def write_xlsx(table: Table, path: Path) -> list[ResultWarning]:
    """Write the table and its others. Returns warnings."""
    for one in table.all:
        if one.count >= _ROWS or len(one.header) > _COLUMNS:
            raise UsageError(f"a worksheet cannot hold {one.count:,} rows of {len(one.header):,} columns: write CSV")
    try:
        with tempfile.TemporaryDirectory(prefix="segmenter-", ignore_cleanup_errors=True) as parts:
            book = _Workbook(table, {"constant_memory": True, "tmpdir": parts})
    except OSError:  # the folder for temporary files is full
        book = _Workbook(table, {"in_memory": True})
    path.write_bytes(book.packed.getbuffer())
    return book.warnings


class _Workbook:
    """Making one writes it to `packed`."""

    def __init__(self, table: Table, options: dict[str, Any]) -> None:
        import xlsxwriter

        self.packed = io.BytesIO()  # xlsxwriter leaves its archive open when a write to a file fails
        self._book = xlsxwriter.Workbook(self.packed, options)
        self._book.set_properties({"created": _CREATED})
        self._text = self._book.add_format({"num_format": "@"})
        self._bold = self._book.add_format({"num_format": "@", "bold": True, "valign": "top"})
        self._link = self._book.add_format({"num_format": "@", "font_color": "#0563C1", "underline": 1})
        self._formats: dict[str, Any] = {}
        self._cut = 0  # cells
        taken = [_RESERVED_SHEET, *(one.name for one in table.all)]
        for one in table.all:
            self._add_table(one, unused(one.name, taken) if one.name == _RESERVED_SHEET else one.name)
        self._add_about([*table.about, *(("warning", str(warning)) for warning in self.warnings)])
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None

    @property
    def warnings(self) -> list[ResultWarning]:
        text = f"{self._cut} cell(s) were cut to the {_CHARACTERS:,} characters of xlsx: CSV keeps them whole"
        return [ResultWarning("cell-cut", text)] if self._cut else []

    def _add_table(self, table: Table, name: str) -> None:
        from rich.cells import cell_len

        sheet = self._add_sheet(name)
        for column, heading in enumerate(table.header):
            self._write_text(sheet, 0, column, heading, self._bold)
        widths = [cell_len(heading) + 2 for heading in table.header]  # room for the filter button
        currencies = _currency_columns(table)
        for number, row in enumerate(table, 1):
            for column, value in enumerate(row):
                if value is None or value == "":
                    continue
                shown = str(value)[:_WIDEST]
                if column in currencies and isinstance(value, int | float):
                    sign = row[place] if (place := currencies[column]) is not None else ""
                    sheet.write_number(number, column, value, self._money(type(value), sign))
                    shown = f"{sign} {value:,.2f}"
                else:
                    self._write(sheet, number, column, value)
                widths[column] = max(widths[column], cell_len(shown))
        for column, width in enumerate(widths):
            sheet.set_column(column, column, min(max(width + 3, _NARROWEST), _WIDEST))
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.autofilter(0, 0, table.count, len(widths) - 1)

    def _add_about(self, facts: Sequence[tuple[str, str]]) -> None:
        sheet, wrapped = self._add_sheet(ABOUT), self._book.add_format({"num_format": "@", "text_wrap": True})
        for number, (name, value) in enumerate(facts):
            self._write_text(sheet, number, 0, name, self._bold)
            if not self._write_link(sheet, number, 1, value):
                self._write_text(sheet, number, 1, value, wrapped)
        for column, width in enumerate(_ABOUT_WIDTHS):
            sheet.set_column(column, column, width)

    def _add_sheet(self, name: str) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def _write(self, sheet: Any, row: int, column: int, value: Any) -> None:
        if isinstance(value, int | float):
            sheet.write_number(row, column, value, self._format("General"))
        elif isinstance(value, date) and (value.year, value.month) >= _FIRST_DAY:
            sheet.write_datetime(row, column, value, self._format(_DATES[type(value)]))
        elif not self._write_link(sheet, row, column, str(value)):
            self._write_text(sheet, row, column, str(value), self._text)

    def _write_link(self, sheet: Any, row: int, column: int, text: str) -> bool:
        """False for what is no web address, or is past Excel's limits."""
        if not _is_address(text) or sheet.hlink_count >= _LINKS or len(text.partition("#")[2]) > _ANCHOR_CHARACTERS:
            return False
        if len(text) + 2 * len(_ESCAPED.findall(text)) > _LINK_CHARACTERS:
            return False
        sheet.write_url(row, column, text, self._link, text)
        sheet.write_string(row, column, text, self._link)  # xlsxwriter takes "mailto:" out of a link's text
        return True

    def _write_text(self, sheet: Any, row: int, column: int, text: str, style: Any) -> None:
        fitting = _cut_for_excel(text)
        self._cut += fitting != text
        if fitting.startswith("<r>") and fitting.endswith("</r>"):  # xlsxwriter would copy this in as markup
            sheet.write_rich_string(row, column, fitting[0], fitting[1], fitting[2:], style)
        else:
            sheet.write_string(row, column, fitting, style)

    def _money(self, kind: type, sign: str | None) -> Any:
        if not sign or not _is_sign(sign) or len(self._formats) >= _MOST_FORMATS:
            return self._format(_MONEY[kind])
        return self._format(f'"{sign}{" " if sign[-1].isalpha() else ""}"{_MONEY[kind]}')

    def _format(self, pattern: str) -> Any:
        if pattern not in self._formats:
            self._formats[pattern] = self._book.add_format({"num_format": pattern, "align": "right", "indent": 1})
        return self._formats[pattern]


def _currency_columns(table: Table) -> dict[int, int | None]:
    """The places of the typed columns of money, each with that of its currency if it has one."""
    found: dict[int, int | None] = {}
    for place, name in enumerate(table.header):
        if table.types.get(name) not in _MONEY:
            continue
        if any(other.startswith(f"{name}_currency") for other in table.header[place + 1 : place + 2]):
            found[place] = place + 1
        elif meaning_of(name) in _MONEY_NAMES:
            found[place] = None
    return found


def _cut_for_excel(text: str) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    if 2 * len(text) <= _CHARACTERS:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * _CHARACTERS].decode("utf-16-le", "ignore")
