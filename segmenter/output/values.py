"""One number, price or date, read by one convention. Babel has the languages' data, and price-parser the currencies."""

from __future__ import annotations

import re
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.numbers import NumberFormatError, get_decimal_symbol, parse_decimal
from price_parser import Price

POINT, COMMA = ".", ","
DAY_FIRST, MONTH_FIRST = "day", "month"

_GROUPINGS = {POINT: ("en_US", "en_IN"), COMMA: ("de_DE",)}  # 1,234,567 and 12,34,567; 1.234.567
_MOST_DIGITS = 15  # a spreadsheet and a float keep no more
_LONGEST_BARE = 9  # digits with no separator; more are a phone number or an identifier
_AMOUNT = re.compile(
    r"(?P<sign>[-−+]?) ?(?P<before>[^\d\s+−-]{0,5}) ?(?P<inner>[-−]?)(?P<digits>\d(?:[\d.,'’ ]*\d)?)"
    r"(?P<dash>[.,][-–]{1,2})? ?(?P<after>[^\d\s]{0,5})",
    re.ASCII,
)
_DIALLED = re.compile(r"[\d ]{7,}")  # after a plus
_SPACES = re.compile(r"['’ ]")

_CLOCK = re.compile(
    r"(?:,? (?:at |um |à |a las |[-–] )?|T)(\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\.?| uhr)?$", re.IGNORECASE
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?) ?[.日일]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})")
_PIECE = re.compile(r"(\d+)(?:st|nd|rd|th|er|º)?|([^\W\d_]+)|[^\s.,/-]")
_FILLERS = frozenset({"de", "del", "den", "of", "r", "г", "года"})
_USUAL_LANGUAGES = ("pt", "nl", "it", "es", "fr", "de", "en_GB", "en")


class Amount(NamedTuple):
    number: int | float
    currency: str


def locale_of(language: str) -> Locale | None:
    try:
        return Locale.parse(language.strip().replace("_", "-"), sep="-")
    except (ValueError, UnknownLocaleError):
        return None


def decimal_mark(locale: Locale | None) -> str | None:
    """None where the language alone does not say: Spain writes 1,5 and Mexico 1.5."""
    return None if locale is None or str(locale) == "es" else get_decimal_symbol(locale)


def date_order(locale: Locale | None) -> str | None:
    """None where the language alone does not say, as with English, or puts the year first."""
    if locale is None or str(locale) == "en":
        return None
    pattern = locale.date_formats["short"].pattern.lower()
    return {"d": DAY_FIRST, "m": MONTH_FIRST}.get(min("dmy", key=pattern.find))


def read_amount(text: str, mark: str) -> Amount | None:
    """A number with this decimal mark, and the currency before or after it."""
    found = _AMOUNT.fullmatch(text)
    if found is None or (found["before"] and found["after"]) or (found["sign"] and found["inner"]):
        return None
    currency, digits = found["before"] or found["after"], found["digits"]
    if (currency or found["dash"]) and not _is_currency(currency):
        return None
    if (not currency and _is_identifier(digits, found["sign"])) or (number := _number(digits, mark)) is None:
        return None
    return Amount(-number if (found["sign"] or found["inner"]) in ("-", "−") else number, currency)


def _is_identifier(digits: str, sign: str) -> bool:
    if sign == "+":
        return bool(_DIALLED.fullmatch(digits))
    return digits.isdecimal() and len(digits) > _LONGEST_BARE


def _number(digits: str, mark: str) -> int | float | None:
    group = COMMA if mark == POINT else POINT
    if re.match(r"0[\d ]", digits) or sum(map(str.isdecimal, digits)) > _MOST_DIGITS:
        return None
    if digits.isdecimal():
        return int(digits)
    whole, _, fraction = _SPACES.sub(group, digits).partition(mark)
    if (_SPACES.search(digits) and group in digits) or (mark in digits and not fraction.isdecimal()):
        return None
    for locale in _GROUPINGS[mark]:
        try:
            units = int(parse_decimal(whole, locale, strict=True))
        except NumberFormatError:
            continue
        return float(f"{units}.{fraction}") if fraction else units
    return None


@lru_cache(maxsize=256)
def _is_currency(text: str) -> bool:
    found = Price.fromstring(f"{text} 1").currency or Price.fromstring(f"1 {text}").currency
    return bool(found) and text.rstrip(".") == (found or "").rstrip(".")


def read_date(text: str, order: str, language: str) -> date | datetime | None:
    """A whole date, with its time if it has one. `order` counts only where day and month are both numbers."""
    clock = _CLOCK.search(text)
    day = _day(text[: clock.start()] if clock else text, order, language)
    if day is None:
        return None
    try:
        if clock is None:
            return date(*day)
        hour, half = int(clock[1]), (clock[4] or "").lower()
        hour = hour % 12 + 12 * (half == "p") if half and hour <= 12 else hour
        return datetime(*day, hour, int(clock[2]), int(clock[3] or 0))
    except ValueError:
        return None


def _day(text: str, order: str, language: str) -> tuple[int, int, int] | None:
    if found := _YEAR_FIRST.fullmatch(text):
        return int(found[1]), int(found[2]), int(found[3])
    if found := _YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[3])
        return (int(found[4]), second, first) if order == DAY_FIRST else (int(found[4]), first, second)
    months, weekdays = _names(language)
    pieces = [(number, word) for number, word in _PIECE.findall(text.casefold()) if word not in _FILLERS]
    pieces = pieces[1:] if len(pieces) == 4 and pieces[0][1] in weekdays else pieces
    numbers = sorted((number for number, _ in pieces if number), key=len)
    named = [months[word] for _, word in pieces if word in months]
    if len(pieces) != 3 or len(named) != 1 or [len(number) for number in numbers] not in ([1, 4], [2, 4]):
        return None
    return int(numbers[1]), named[0], int(numbers[0])


@lru_cache(maxsize=8)
def _names(language: str) -> tuple[dict[str, int], set[str]]:
    """The months and the weekdays, in the page's language and the usual ones."""
    months: dict[str, int] = {}
    weekdays: set[str] = set()
    for locale in filter(None, map(locale_of, (*_USUAL_LANGUAGES, language))):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                months.update((name.casefold().strip("."), at) for at, name in locale.months[context][width].items())
                weekdays.update(name.casefold().strip(".") for name in locale.days[context][width].values())
    return months, weekdays
