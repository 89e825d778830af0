"""How a search field spells its dates."""

from __future__ import annotations

import re

from segmenter.cues.controls.controls import control_type
from segmenter.errors import UsageError
from segmenter.lazy import regex
from segmenter.page import Node

ISO = "%Y-%m-%d"
_OF_TYPE = {"date": ISO, "datetime-local": f"{ISO}T00:00"}
_CODES = {
    "yyyy": "%Y",
    "jjjj": "%Y",
    "aaaa": "%Y",
    "yy": "%y",
    "mm": "%m",
    "dd": "%d",
    "tt": "%d",
    "jj": "%d",
    "gg": "%d",
}
_PART = "|".join(_CODES)
_PATTERN = regex(rf"\b(?:(?:{_PART})[-/. ]?){{2}}(?:{_PART})\b", re.IGNORECASE)
_EXAMPLE = regex(r"(?<!\d)(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?!\d)")
_HINTS = ("data-date-format", "data-format", "placeholder", "title", "value", "min", "max")


def date_pattern(written: object) -> str:
    """The `strftime` pattern for the user's format, which is one itself or is spelt like DD/MM/YYYY."""
    pattern = written if isinstance(written, str) and "%" in written else _spelt(str(written))
    if not pattern or not all(re.search(code, pattern) for code in ("%[Yy]", "%-?[mbB]", "%-?[de]")):
        raise UsageError(f"`date_format` needs a day, a month and a year, as DD/MM/YYYY has: not {written!r}")
    return pattern


def pattern_of(name: str, field: Node, label: str) -> str:
    """The pattern that the field's type, placeholder, label or value shows. ISO if nothing does."""
    if pattern := _OF_TYPE.get(control_type(field)):
        return pattern
    hints = [*(field.attrs.get(attribute, "") for attribute in _HINTS), label]
    if pattern := next(filter(None, map(_spelt, hints)), None):
        return pattern
    for first, mark, second, third in (match.groups() for match in map(_EXAMPLE.search, hints) if match):
        year = "%Y" if len(third) == 4 else "%y"
        if len(first) == 4:
            return mark.join(("%Y", "%m", "%d"))
        if int(second) > 12:
            return mark.join(("%m", "%d", year))
        if int(first) > 12 or mark == ".":
            return mark.join(("%d", "%m", year))
        raise UsageError(
            f"{name} shows a date as {mark.join((first, second, third))}, which may start with its day or its month: "
            'give `date_format="DD/MM/YYYY"` or the like'
        )
    return ISO


def _spelt(text: str) -> str | None:
    match = _PATTERN.search(text)
    return re.sub(_PART, lambda part: _CODES[part[0]], match[0].lower()) if match else None
