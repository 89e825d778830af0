"""One number, price or date, read by one convention. Babel has the languages' data, and price-parser the currencies."""

from __future__ import annotations

import math
import re
import unicodedata
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.numbers import (
    NumberFormatError,
    get_decimal_symbol,
    get_group_symbol,
    get_territory_currencies,
    parse_decimal,
)
from price_parser import Price

POINT, COMMA = ".", ","
DAY_FIRST, MONTH_FIRST = "day", "month"

_GROUPINGS = {POINT: ("en_US", "en_IN"), COMMA: ("de_DE",)}  # 1,234,567 and 12,34,567; 1.234.567
_MOST_DIGITS = 15  # a spreadsheet and a float keep no more
_LONGEST_BARE = 9  # digits with no separator; more are a phone number or an identifier
_DOUBLE_DIGITS = 17  # of a float that is written in full
_AMOUNT = re.compile(
    # A stop after letters ends their abbreviation, as in "Rs.99". After a sign it is a decimal mark, as in "$.99".
    r"(?P<sign>[-−–+]?) ?(?P<before>[^\d\s+−–-]{0,6}?(?:(?<=[^\W\d])\.)?) ?(?P<inner>[-−–]?)"
    r"(?P<digits>(?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,'’ ]*[0-9])?)(?P<dash>[.,][-–]{1,2})? ?(?P<after>[^\d\s]{0,6})"
)
_DIALLED = re.compile(r"[\d ]{7,}")  # after a plus
_SPACES = re.compile(r"['’ ]")
_ARABIC_DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹٫٬", "01234567890123456789.,")
# Letters that are a currency in any language. Others are also units or words, as "Ft", "RM" and "KGS" are.
_CURRENCIES = frozenset(
    "AED ARS AUD BGN BRL CAD CHF CLP CNY CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KES KRW MXN MYR NGN NOK NZD "
    "PKR PLN RUB SAR SEK SGD THB TWD UAH USD VND ZAR KSh Rp Rs kr lei Euro euro euros ر.س د.إ د.ك ج.م ر.ق ر.ع د.م ريال "
    "درهم دينار جنيه تومان".split()
)
_NO_LANGUAGE = ("und", "mul", "mis", "zxx")

_CLOCK = re.compile(
    r"(?:,? (?:at |um |à |a las |[-–] )?|T)(?:(?P<word>noon|midnight)|(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?|(?= ?[ap]\.?m))(?: ?(?P<half>[ap])\.?m\.?| uhr)?)$",
    re.IGNORECASE,
)
_YEARS = range(1500, 2400)  # the Persian and Islamic calendars are below, and the Buddhist one is above
_OWN_CALENDARS = ("am", "ne", "ti")  # languages whose years look like Gregorian ones
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?) ?[.日일]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})")
_PIECE = re.compile(r"(\d+)(?:st|nd|rd|th|er|º)?|([^\W\d_]+)|[^\s.,/-]")
_FILLERS = frozenset({"de", "del", "den", "of", "r", "г", "года"})
_USUAL_LANGUAGES = ("pt", "nl", "it", "es", "fr", "de", "en_GB", "en")


class Amount(NamedTuple):
    number: int | float
    currency: str
    decimals: str  # the digits after the decimal mark, as written


@lru_cache(maxsize=32)
def locale_of(language: str) -> Locale | None:
    tag = language.strip().replace("_", "-")
    try:
        return None if tag[:3].lower() in _NO_LANGUAGE else Locale.parse(tag, sep="-")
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


def read_json_number(text: str) -> Amount | None:
    """A number as JSON spells it, unless a float would lose some of its digits."""
    digits = re.sub(r"[eE].*|\D", "", text).lstrip("0")
    if text.lstrip("-").isdecimal():
        return Amount(int(text), "", "") if len(digits) <= _MOST_DIGITS else None
    try:
        number = float(text)
    except ValueError:
        return None
    is_exact = math.isfinite(number) and len(digits.rstrip("0")) <= _DOUBLE_DIGITS and bool(number) == bool(digits)
    return Amount(number, "", "") if is_exact else None


def read_amount(text: str, mark: str, language: str) -> Amount | None:
    """A number with this decimal mark, and the currency before or after it."""
    found = _AMOUNT.fullmatch(text.translate(_ARABIC_DIGITS))
    if found is None or (found["before"] and found["after"]) or (found["sign"] and found["inner"]):
        return None
    currency, digits = found["before"] or found["after"], found["digits"]
    decimals = digits.partition(mark)[2]
    if currency or found["dash"]:
        is_code = bool(found["inner"]) and f"{currency[-1:]}-" in text and currency.isalpha()  # as in "RM-101"
        if is_code or not _is_currency(currency, language, has_cents=bool(found["before"]) and len(decimals) == 2):
            return None
    elif _is_identifier(digits, found["sign"]) or (" " in digits and not decimals and not _groups_by_space(language)):
        return None
    if (number := _number(f"0{digits}" if digits[0] == mark else digits, mark)) is None:
        return None
    return Amount(number if (found["sign"] or found["inner"]) in ("", "+") else -number, currency, decimals)


def _groups_by_space(language: str) -> bool:
    """Whether "101 102" is one number in this language, and not two."""
    locale = locale_of(language)
    return locale is not None and get_group_symbol(locale).isspace()


def _is_identifier(digits: str, sign: str) -> bool:
    if sign == "+":
        return bool(_DIALLED.fullmatch(digits))
    return digits.isdecimal() and len(digits) > _LONGEST_BARE


def _number(digits: str, mark: str) -> int | float | None:
    group = COMMA if mark == POINT else POINT
    if re.match(r"0[\d ]|\D", digits) or sum(map(str.isdecimal, digits)) > _MOST_DIGITS:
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
def _is_currency(text: str, language: str, *, has_cents: bool) -> bool:
    """Whether it is a currency's sign. `has_cents` says that it stands before an amount with two decimals."""
    sign = text.rstrip(".")
    if sign in _CURRENCIES or sign in _local_currencies(language):
        return True
    found = Price.fromstring(f"{text} 1").currency or Price.fromstring(f"1 {text}").currency
    is_word = sign.isascii() and not any(unicodedata.category(character) == "Sc" for character in sign)
    return bool(found) and sign == (found or "").rstrip(".") and (has_cents or not is_word)


def _local_currencies(language: str) -> set[str]:
    """The codes and signs of the currencies where this language is spoken."""
    if (locale := locale_of(language)) is None:
        return set()
    territory = locale.territory or get_global("likely_subtags").get(locale.language, "").rpartition("_")[2]
    codes = get_territory_currencies(territory)
    return {*codes, *(locale.currency_symbols.get(code, code).strip(".\u200f") for code in codes)}


def read_date(text: str, order: str, language: str) -> date | datetime | None:
    """A whole date, with its time if it has one. `order` counts only where day and month are both numbers."""
    clock = _CLOCK.search(text)
    day = _day(text[: clock.start()] if clock else text, order, language)
    if day is None or day[0] not in _YEARS or re.split("[-_]", language.lower())[0] in _OWN_CALENDARS:
        return None
    try:
        if clock is None:
            return date(*day)
        return datetime(*day, _hour(clock), int(clock["minute"] or 0), int(clock["second"] or 0))
    except ValueError:
        return None


def _hour(clock: re.Match[str]) -> int:
    if clock["word"]:
        return 12 if clock["word"].lower() == "noon" else 0
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        return hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    return hour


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
