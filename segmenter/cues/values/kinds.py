"""What a piece of text looks like: a price, a date, a number."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from segmenter.lazy import regex

_CODES = (
    "EUR|USD|GBP|CHF|PLN|SEK|NOK|DKK|RUB|AUD|CAD|INR|JPY|CNY|BRL|MXN|ZAR|AED|SAR|EGP|KES|KSh|NGN|PKR|TND|MAD|UAH|CZK|"
    "HUF|RON|TRY|VND|Rs|Rp|RM|kr|zł|Kč|Ft|TL|DT|Dhs?|lei|руб|грн|лв|đ"
)
_CURRENCY = rf"(?:[A-Z]{{0,3}} ?[$£¥\u20a0-\u20bf￥円元원฿]|(?:{_CODES})(?![^\W\d])\.?)"
_NUMBER = r"\d[\d.,' ]*"
_AMOUNT = rf"(?:{_CURRENCY} ?{_NUMBER}-?|{_NUMBER}-? ?{_CURRENCY}(?:\d\d)?)"
_MONTH = (
    r"(?:jan(?:uary?|vier)?|ene(?:ro)?|feb(?:ruary?|ruari|rero)?|f[eé]v(?:r|rier)?|mar(?:ch|s|zo)?|märz?|apr(?:il)?|"
    r"abr(?:il)?|avr(?:il)?|ma[yi]|mayo|jun[ei]?|junio|juin|jul[yi]?|julio|juil(?:let)?|aug(?:ust)?|ago(?:sto)?|août|"
    r"sep(?:t|tember|tiembre|tembre)?|o[ck]t(?:ober|ubre|obre)?|nov(?:ember|iembre|embre)?|de[cz](?:ember)?|"
    r"d[ié]c(?:iembre|embre)?)\b\.?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?|today|tomorrow|yesterday"
_CLOCK = r"\d\d?(?::\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?| ?[ap]\.?m\.?)"
_DAY = (
    r"(?=\d)(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?([-/.])\d\d?\1\d{2,4}(?!\d)|\d\d?/\d\d? \d\d?[:AP]"
    rf"|\d\d?\w{{0,2}}[-. ]+(?:de |of )?{_MONTH}|\d\d?\.? [^\W\d]{{3,10}} 20\d\d)"
    rf"|\b(?:{_MONTH} \d\d?(?!\d)|(?:\d+|an?) \w+ ago\b)|^(?:[^\W\d]{{3,10}} \d\d?, \d{{4}}|{_MONTH}[ -]+\d{{4}}$)"
)
CURRENCY = regex(_CURRENCY)
PRICE = regex(rf"(?:{_NUMBER}[-–] ?|{_AMOUNT} ?[-–] ?)?{_AMOUNT}[ *]*")
_caseless = partial(regex, flags=re.IGNORECASE)
_WITHOUT_DIGITS = (
    ("url", regex(r"(?:https?://|www\.)\S+|[\w-]+(?:\.[\w-]+)*\.(?:[a-z]{2,4}/\S*|com|org|net|edu|gov|io)")),
    ("email", regex(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")),
    ("price", _caseless(r"free|gratis|gratuit|kostenlos")),
    ("month", _caseless(_MONTH)),
    ("weekday", _caseless(_WEEKDAY)),
)
_WITH_DIGITS = (
    ("year", regex(r"\(?(?:1[5-9]|20)\d\d\)?")),
    ("price", PRICE),
    *_WITHOUT_DIGITS[:2],
    ("time", _caseless(rf"(?:{_CLOCK})(?: ?[-–] ?(?:{_CLOCK}))?(?: \w{{1,6}})?")),
    ("date", _caseless(rf"\D{{0,16}}(?:{_DAY})(?:[\W\d]|\w{{1,3}}\b|\w{{4,9}} \d){{0,30}}")),
    ("phone", regex(r"\+?\(?\d{2,4}\)?(?:[ -]\d{2,4})*[ -]\d{4}")),
    ("percent", regex(r"\(?(?:[-+−–] ?)?[\d.,]+ ?%\)?")),
    ("size", _caseless(r"\(?[\d.,]+ ?(?:[KMG]i?B|bytes)\)?")),
    ("number", regex(rf"[(\[#+~-]? ?{_NUMBER}[kKM]?[)\]]?")),
)
_COUNTED = regex(r"[~(]?\d[\d.,]*k? ?(?:\S{1,3} )?([^\W\d_]{2,24})\)?")
_CONTAINED = (
    ("price", regex(_AMOUNT)),
    ("date", _caseless(_DAY)),
    ("time", _caseless(_CLOCK)),
    ("year", regex(r"\b(?:19|20)\d\d\b")),
    ("percent", regex(r"\d ?%")),
)
_FIRST_NUMBER = regex(r"([0-9]+(?:[.,' ][0-9]{3}(?![0-9]))*)(?:[.,]([0-9]{1,2}))?")
_ADDRESS = regex(
    r"\d+ [\w. ]+ (?:St|Street|Ave|Avenue|Rd|Road|Blvd|Lane|Drive)\b|\b\d{5} [A-ZÄÖÜ][a-zäöü]|, [A-Z]{2} \d{5}"
)
_WORD = regex(r"[^\W_]")
_MAX_KIND_CHARACTERS = 60
_PROSE_CHARACTERS = 70

has_digit = re.compile(r"\d").search
has_letter = re.compile(r"[^\W\d_]").search
letter_runs = re.compile(r"[^\W\d_]+").findall  # a text's words, less its numbers


@lru_cache(maxsize=8192)
def kind_of(text: str) -> str:
    """The kind of a value, or "" for ordinary words."""
    if len(text) > _MAX_KIND_CHARACTERS:
        return "url" if text.startswith(("http://", "https://", "www.")) and " " not in text else ""
    kinds = _WITH_DIGITS if has_digit(text) else () if " " in text else _WITHOUT_DIGITS
    for kind, pattern in kinds:
        if pattern.fullmatch(text):
            return kind
    return ""


def value_kind(text: str) -> str:
    """A coarse class that the values of one column tend to share."""
    if len(text) > _PROSE_CHARACTERS and " " in text:
        return "prose"
    if not has_word(text):
        return "mark" if text else ""
    kind = kind_of(text)
    return "number" if kind == "year" else kind or ("counted" if text.lstrip("~(")[:1].isdigit() else "words")


def contained_kinds(text: str) -> list[str]:
    """The kinds of value that stand somewhere in a text."""
    return [kind for kind, pattern in _CONTAINED if pattern.search(text)] if has_digit(text) else []


def number_in(text: str) -> float:
    """The first number in a text, with either decimal mark, or 0."""
    found = _FIRST_NUMBER.search(text)
    return float(f"{re.sub(r'[^0-9]', '', found[1])[:15]}.{found[2] or 0}") if found else 0.0


def is_address(texts: Sequence[str]) -> bool:
    """Whether most have a house number or a postcode."""
    return 2 * sum(_ADDRESS.search(text, 0, 200) is not None for text in filter(has_digit, texts)) > len(texts)


def has_word(text: str) -> bool:
    return text[:1].isalnum() or _WORD.search(text) is not None


def unit_of(text: str) -> str:
    """The word that a number counts, as in "3 rooms"."""
    found = _COUNTED.fullmatch(text)
    return found[1].casefold() if found else ""
