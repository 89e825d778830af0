"""Columns of text as numbers, prices and dates. A column gets a type only if all its values are read one way."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial
from typing import Any, NamedTuple

from segmenter.cues.values.kinds import kind_of
from segmenter.cues.values.names import meaning_of
from segmenter.errors import ResultWarning
from segmenter.output import values
from segmenter.output.table import Table, unused
from segmenter.output.values import COMMA, DAY_FIRST, MONTH_FIRST, POINT, Amount

_NO_VALUE = frozenset({"", "-", "–", "—"})
_LONGEST = 60  # characters; no number or date has more
_PHONE_DIGITS = 7
_LOOKED_AT = 50  # values that say what a column looks like
_TYPED_KINDS = ("number", "year", "price", "percent", "date")
_JSON = "json"  # a convention, as `POINT` and `DAY_FIRST` are
_NAMES_A_CODE = re.compile(
    r"(?:^|[\W_])(?:(?:tele)?(?:phone|fon|fax)\w*|t[eé]l|tel[eé]fono|mobile?|zip(?:code)?|post(?:al|code)|plz|isbn|issn"
    r"|ean|upc|sku|iban|version|ip|clause|section|chapter|paragraph|uhrzeit)(?:$|[\W_])",
    re.IGNORECASE,
)
_NAMES_DEGREES = re.compile(
    r"(?:^|[\W_])(?:lat|lon|long|lng|gps|geo|breite|l[aä]e?nge)(?:$|[\W_])|l(?:at|ong)itud|[ck]oo?rd[ie]na|engrad",
    re.IGNORECASE,
)
_DOUBTS = {POINT: "has a decimal mark or a thousands separator", DAY_FIRST: "starts with the day or the month"}


class Typed(NamedTuple):
    table: Table
    warnings: list[ResultWarning]  # one for each column that can be read in two ways
    notes: list[str]


class _Column:
    """The conventions by which every value so far can be read."""

    def __init__(self, name: str, language: str, *, is_json: bool) -> None:
        self.name = name
        self.readers: dict[str, Callable[[str], Any]] = {_JSON: values.read_json_number}
        if not is_json:
            self.readers = {
                **{way: partial(values.read_amount, mark=way, language=language) for way in (POINT, COMMA)},
                **{way: partial(values.read_date, order=way, language=language) for way in (DAY_FIRST, MONTH_FIRST)},
            }
        self.types: dict[str, set[type]] = {convention: set() for convention in self.readers}
        self.doubt = ""  # a value that two conventions read differently
        self._has_clear_value = False  # one that they all read alike
        self.has_currency = False
        self.obstacle = ""  # the value that keeps the column text
        self._firsts: list[str] = []
        self._shapes: set[str] = set()  # the first two, with every digit as 0
        self._decimals: dict[str, set[tuple[int, bool]]] = {convention: set() for convention in self.readers}
        self._has_midnight = False

    def add(self, text: str) -> None:
        if len(self._firsts) < _LOOKED_AT:
            self._firsts.append(text)
        if not self.readers:
            return
        readings = {way: read(text) for way, read in self.readers.items()} if len(text) <= _LONGEST else {}
        readings = {way: value for way, value in readings.items() if value is not None and self._fits(way, value)}
        self.readers = {way: self.readers[way] for way in readings}
        if not readings:
            self.obstacle = text
        if len({value[:2] if isinstance(value, Amount) else value for value in readings.values()}) > 1:
            self.doubt = self.doubt or text
        else:
            self._has_clear_value = True
        if len(self._shapes) < 2:
            self._shapes.add(re.sub(r"\d", "0", text))

    def _fits(self, way: str, value: Amount | date) -> bool:
        """Note a reading. False if texts that mean different things could now become one value."""
        if isinstance(value, date):
            self.types[way].add(type(value))
            self._has_midnight |= isinstance(value, datetime) and value.time() == time()
            return not (self._has_midnight and date in self.types[way])
        self.types[way].add(type(value.number))
        self.has_currency |= bool(value.currency)
        if self._is_money or not value.decimals:
            return True
        # Decimals that are padded with zeros all have one length. 4.10 beside 4.9 is the number of a clause.
        decimals = self._decimals[way]
        decimals.add((len(value.decimals), value.decimals[-1] == "0"))
        return not any(is_padded and length > min(decimals)[0] for length, is_padded in decimals)

    @property
    def _is_money(self) -> bool:
        return self.has_currency or meaning_of(self.name) in ("price", "old_price", "salary")

    @property
    def may_have_type(self) -> bool:
        """Whole numbers that all have one long shape, such as 612 345 678, are phone numbers or identifiers."""
        if _JSON not in self.readers and len(self._shapes) == 1 and set(shape := min(self._shapes)) <= set("0 "):
            return bool(self.readers) and shape.count("0") < _PHONE_DIGITS
        return bool(self.readers and self._shapes)

    @property
    def looks_typed(self) -> bool:
        """Whether a reader would take most of its values for numbers or dates."""
        return 2 * sum(kind_of(text) in _TYPED_KINDS for text in self._firsts) > len(self._firsts)

    def example(self) -> str:
        return (self.obstacle or self._firsts[0])[:_LONGEST]

    def convention(self, usual: Collection[str | None]) -> str | None:
        if len(self.readers) == 1 or not self.doubt:
            return next(iter(self.readers))
        return next((way for way in self.readers if way in usual and self._is_plausible(way)), None)

    def _is_plausible(self, way: str) -> bool:
        """Whether the page's language is evidence enough for this reading. It is often that of the site's theme."""
        if way == MONTH_FIRST:
            return "." not in self.doubt[:3]  # no language writes the month first so
        if way == DAY_FIRST:
            return True
        if self.readers[way](self.doubt).decimals:
            return not self._is_money
        if self._is_money:
            return True
        # Programs write a decimal point in any language, with as many digits after it in every row.
        return not _NAMES_DEGREES.search(self.name) and (way == POINT or self._has_clear_value)

    def type_by(self, convention: str) -> type:
        return next(kind for kind in (datetime, date, float, int) if kind in self.types[convention])


def typed(table: Table, language: str, texts: Collection[str], numbers: Collection[str] = ()) -> Typed:
    """The table with types. The columns in `texts` stay text, and those in `numbers` hold the numbers of JSON."""
    read = _read_columns(table, language, texts, numbers)
    columns = {position: column for position, column in read.items() if column.may_have_type}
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

    untyped = [f"{one.name} ({one.example()!r})" for at, one in read.items() if at not in columns and one.looks_typed]
    note = f"these columns look like numbers or dates, and stay text for values like these: {', '.join(untyped)}"
    return Typed(replace(table, header=header, rows=rows, types=types), warnings, [note] if untyped else [])


def _read_columns(table: Table, language: str, texts: Collection[str], numbers: Collection[str]) -> dict[int, _Column]:
    columns = {
        position: _Column(name, language, is_json=name in numbers)
        for position, name in enumerate(table.header)
        if name not in texts and not _NAMES_A_CODE.search(name)
    }
    for row in table:
        for position, column in columns.items():
            if text := _plain(row[position]):
                column.add(text)
    return columns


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
