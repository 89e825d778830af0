"""Columns of text as numbers, prices and dates. A column gets a type only if all its values are read one way."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from datetime import date, datetime, time
from functools import partial
from typing import Any

from segmenter.errors import ResultWarning
from segmenter.output import values
from segmenter.output.table import Table, unused
from segmenter.output.values import COMMA, DAY_FIRST, MONTH_FIRST, POINT, Amount

_NO_VALUE = frozenset({"", "-", "–", "—"})
_LONGEST = 60  # characters; no number or date has more
_PHONE_DIGITS = 7
_NAMES_A_CODE = re.compile(
    r"(?:^|[\W_])(?:(?:tele)?(?:phone|fon|fax)\w*|t[eé]l|tel[eé]fono|mobile?|zip(?:code)?|post(?:al|code)|plz|isbn|issn"
    r"|ean|upc|sku|iban|version|ip)(?:$|[\W_])",
    re.IGNORECASE,
)
_DOUBTS = {POINT: "has a decimal mark or a thousands separator", DAY_FIRST: "starts with the day or the month"}


class _Column:
    """The conventions by which every value so far can be read."""

    def __init__(self, name: str, language: str) -> None:
        self.name = name
        self.readers: dict[str, Callable[[str], Any]] = {
            **{mark: partial(values.read_amount, mark=mark) for mark in (POINT, COMMA)},
            **{order: partial(values.read_date, order=order, language=language) for order in (DAY_FIRST, MONTH_FIRST)},
        }
        self.types: dict[str, set[type]] = {convention: set() for convention in self.readers}
        self.doubt = ""  # a value that two conventions read differently
        self.has_currency = False
        self._shapes: set[str] = set()  # the first two, with every digit as 0

    def add(self, text: str) -> None:
        readings = {way: read(text) for way, read in self.readers.items()} if len(text) <= _LONGEST else {}
        readings = {way: value for way, value in readings.items() if value is not None}
        self.readers = {way: self.readers[way] for way in readings}
        for way, value in readings.items():
            self.types[way].add(type(value.number if isinstance(value, Amount) else value))
            self.has_currency |= isinstance(value, Amount) and bool(value.currency)
        if len(set(readings.values())) > 1:
            self.doubt = self.doubt or text
        if len(self._shapes) < 2:
            self._shapes.add(re.sub(r"\d", "0", text))

    @property
    def may_have_type(self) -> bool:
        """Whole numbers that all have one long shape, such as 612 345 678, are phone numbers or identifiers."""
        if len(self._shapes) == 1 and set(shape := min(self._shapes)) <= set("0 "):
            return bool(self.readers) and shape.count("0") < _PHONE_DIGITS
        return bool(self.readers and self._shapes)

    def convention(self, usual: Collection[str | None]) -> str | None:
        if len(self.readers) == 1 or not self.doubt:
            return next(iter(self.readers))
        is_dotted = "." in self.doubt[:3]  # no language writes the month first so
        return next((way for way in self.readers if way in usual and not (way == MONTH_FIRST and is_dotted)), None)

    def type_by(self, convention: str) -> type:
        return next(kind for kind in (datetime, date, float, int) if kind in self.types[convention])


def typed(table: Table, language: str, texts: Collection[str]) -> tuple[Table, list[ResultWarning]]:
    """The table with types, and a warning for each column that is ambiguous. The columns in `texts` stay text."""
    columns = _candidates(table, language, texts)
    usual = _usual_conventions(columns.values(), language)
    header: list[str] = []
    types: dict[str, type] = {}
    converters: list[Callable[[Any], list[Any]]] = []
    warnings = []
    for position, name in enumerate(table.header):
        header.append(name)
        column = columns.get(position)
        if column and (convention := column.convention(usual)):
            types[name] = column.type_by(convention)
            converters.append(partial(_converted, column.readers[convention], types[name], column.has_currency))
            if column.has_currency:
                header.append(unused(f"{name}_currency", [*table.header, *header]))
            continue
        converters.append(lambda text: [text])
        if column:
            doubt = f"{column.doubt!r} {_DOUBTS[next(iter(column.readers))]}"
            text = f"the column {name} stays text: neither its values nor the page's language say whether {doubt}"
            warnings.append(ResultWarning("ambiguous-type", text))

    def rows() -> Iterator[list[Any]]:
        for row in table:
            yield [value for convert, text in zip(converters, row, strict=True) for value in convert(text)]

    return Table(header, table.count, rows, types), warnings


def _candidates(table: Table, language: str, texts: Collection[str]) -> dict[int, _Column]:
    columns = {
        position: _Column(name, language)
        for position, name in enumerate(table.header)
        if name not in texts and not _NAMES_A_CODE.search(name)
    }
    for row in table:
        for position, column in columns.items():
            if column.readers and (text := _plain(row[position])):
                column.add(text)
    return {position: column for position, column in columns.items() if column.may_have_type}


def _usual_conventions(columns: Collection[_Column], language: str) -> set[str | None]:
    """Those of the language, unless a column shows that the site does not keep to them."""
    locale = values.locale_of(language)
    usual = {values.decimal_mark(locale), values.date_order(locale)}
    shown = {next(iter(column.readers)) for column in columns if len(column.readers) == 1}
    for pair in ({POINT, COMMA}, {DAY_FIRST, MONTH_FIRST}):
        if (shown & pair) - usual:
            usual -= pair
    return usual


def _plain(text: str | None) -> str:
    plain = " ".join((text or "").split())
    return "" if plain in _NO_VALUE else plain


def _converted(read: Callable[[str], Any], kind: type, has_currency: bool, text: str | None) -> list[Any]:
    value = read(plain) if (plain := _plain(text)) else None
    currency = [value.currency if value else ""] if has_currency else []
    if isinstance(value, Amount):
        value = kind(value.number)
    elif kind is datetime and type(value) is date:
        value = datetime.combine(value, time())
    return [value, *currency]
