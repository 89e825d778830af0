"""What an `input` holds before anyone types in it (HTML Standard, each type's "value sanitization algorithm")."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

from segmenter.lazy import regex

ASCII_SPACE = " \t\n\f\r"
_NUMBER = regex(r"-?(?:\d{1,99}(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
_DAY = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?"
_MOMENTS = {
    "date": _DAY,
    "datetime-local": f"{_DAY}[T ]{_TIME}",
    "month": r"(?P<year>\d{4})-(?P<month>\d\d)",
    "time": _TIME,
    "week": r"(?P<year>\d{4})-W(?P<week>\d\d)",
}


def initial_value(kind: str, attrs: Mapping[str, str]) -> str:
    value = attrs.get("value", "")
    if kind == "file":
        return ""
    if kind in ("hidden", "submit"):
        return attrs.get("value", "Submit" if kind == "submit" else "")
    if kind == "number":
        return value if _NUMBER.fullmatch(value) else ""
    if kind == "range":
        return _on_slider(attrs)
    if kind == "color":
        return value.lower() if re.fullmatch(r"#[0-9a-fA-F]{6}", value) else "#000000"
    if kind in _MOMENTS:
        return _moment(kind, value)
    value = value.replace("\r", "").replace("\n", "")
    if kind == "email" and "multiple" in attrs:
        return ",".join(part.strip(ASCII_SPACE) for part in value.split(","))
    return value.strip(ASCII_SPACE) if kind in ("email", "url") else value


def _moment(kind: str, value: str) -> str:
    if not (match := re.fullmatch(_MOMENTS[kind], value, re.ASCII)):
        return ""
    parts = {"year": 1, "month": 1, "day": 1, "week": 1} | {key: int(part) for key, part in match.groupdict().items()}
    try:
        date(parts["year"], parts["month"], parts["day"])
        date.fromisocalendar(parts["year"], parts["week"], 1)
    except ValueError:
        return ""
    return re.sub(r"(T\d\d:\d\d):00$", r"\1", value.replace(" ", "T"))


def _on_slider(attrs: Mapping[str, str]) -> str:
    """The nearest step within the bounds, and by default the middle."""

    def number(name: str, default: Decimal) -> Decimal:
        return Decimal(attrs[name]) if _NUMBER.fullmatch(attrs.get(name, "")) else default

    low = number("min", Decimal(0))
    high = max(number("max", Decimal(100)), low)
    value = min(max(number("value", (low + high) / 2), low), high)
    if attrs.get("step", "").lower() != "any":
        base, step = number("min", number("value", low)), max(number("step", Decimal(1)), Decimal(0)) or Decimal(1)
        value = base + ((value - base) / step).to_integral_value(ROUND_HALF_UP) * step
        value += step * ((value < low) - (value > high))
    return f"{value.normalize():f}"
