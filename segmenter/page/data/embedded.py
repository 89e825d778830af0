"""The data that a page's scripts and attributes carry, read without running anything."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from segmenter.lazy import regex
from segmenter.page.data.flight import flight_data
from segmenter.page.data.json_text import Number, loads, too_deep
from segmenter.page.page import Page

_SHORTEST = 60  # characters; no list of records is shorter
_RESCANS = 6  # how often a script is gone through for the data inside code, which keeps the time linear
_SCRIPT_START = regex(r"<script\b([^<>]*)>", re.IGNORECASE)
_SCRIPT_END = regex(r"</script", re.IGNORECASE)
_DATA_TYPE = regex(r"""type\s*=\s*["']?[\w/.+-]*json""", re.IGNORECASE)
_STRING = r""""(?:[^"\\\n]++|\\(?s:.))*+"|'(?:[^'\\\n]++|\\(?s:.))*+'|`(?:[^`\\$]++|\\(?s:.)|\$(?!\{))*+`"""
_ESCAPE = regex(
    r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,6})\}|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))", re.DOTALL
)
_ESCAPED = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True)) | dict.fromkeys("\n\r\u2028\u2029", "")
# An object or an array that is assigned, passed or returned, or the text that JSON.parse is given.
_LITERAL = regex(rf"""JSON\.parse\(\s*(?P<quoted>{_STRING})|(?:[=(,]|\breturn)\s*(?=[\[{{])|:\s*(?=\[\s*[\[{{])""")
_NAME_BEFORE = regex(r"""([\w$]+)["'\]\s]*=?\s*$""")
_BRACKET = regex(rf"{_STRING}|[\[\]{{}}]")
_STRING_OR_CONSTANT = regex(rf"{_STRING}|(?<![\w$])(undefined|void 0|![01])(?![\w$])")
_CONSTANTS = {"undefined": "null", "void 0": "null", "!0": "true", "!1": "false"}
_DATA_ONLY = regex(
    rf"(?:\s++|//[^\n]*+|{_STRING}|[\[\]{{}},:]|[\w$]++(?=\s*:)|-?[\d.]++(?:[eE][+-]?\d+)?|true\b|false\b|null\b)*+"
)
_FLIGHT = regex(rf"__next_f\.push\(\[1,\s*({_STRING})")


def embedded_data(page: Page, containing: str = "") -> Iterator[Any]:
    """Each piece of data. With `containing`, only from the scripts that have that text, which spares parsing.

    Raises `LimitError` for a piece that is too large or too deep.
    """
    reader = _Reader(page)
    for attributes, script in scripts_in(page.html):
        if len(script) < _SHORTEST or containing not in script or "__next_f" in script:
            continue
        if not _DATA_TYPE.search(attributes):
            yield from reader.literals(script)
            continue
        with suppress(ValueError):
            data = reader.loads(script.strip().removeprefix("<!--").removesuffix("-->"))
            yield _revived(data, page.limits.json_depth) if "__NUXT_DATA__" in attributes else data
    yield from reader.flight(containing) if "__next_f" in page.html else ()
    for node in () if containing else page.nodes:
        for name, value in node.attrs.items():
            if len(value) >= _SHORTEST and value[0] in "[{":
                with suppress(ValueError):
                    yield {name.removeprefix("data-").lstrip(":"): reader.loads(value)}


def scripts_in(html: str) -> Iterator[tuple[str, str]]:
    """The attributes and the text of each script."""
    position = 0
    while start := _SCRIPT_START.search(html, position):
        position = end.start() if (end := _SCRIPT_END.search(html, start.end())) else len(html)
        yield start[1], html[start.end() : position]


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._limits = page.limits
        self._name = page.url or "the page"

    def loads(self, text: str) -> Any:
        self._require_size(len(text))
        return loads(text, self._limits, self._name)

    def literals(self, script: str) -> Iterator[Any]:
        """The script's data, each piece under the name that it is assigned to."""
        position, budget = 0, _RESCANS * len(script)
        while budget > 0 and (match := _LITERAL.search(script, position)):
            start = position = match.end()
            end = start if match["quoted"] else self._end_of(script, start)
            budget -= end - start
            text = match["quoted"] or script[start:end]
            if len(text) < _SHORTEST:
                continue
            try:
                data = self.loads(_string_value(text)) if match["quoted"] else self._javascript(text)
            except ValueError:  # code, which may have data further in
                continue
            name = _NAME_BEFORE.search(script[max(match.start() - _SHORTEST, 0) : match.start()])
            yield {name[1] if name else "": data}
            position = end

    def flight(self, containing: str) -> Iterator[Any]:
        """Next.js streams one text in pieces."""
        text = "".join(map(_string_value, _FLIGHT.findall(self._page.html)))
        if containing in text:
            yield from flight_data(text, self.loads)

    def _end_of(self, script: str, start: int) -> int:
        depth = 0
        for token in _BRACKET.finditer(script, start):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth == 0:
                return token.end()
            if depth > self._limits.json_depth:
                raise too_deep(self._limits, self._name)
            self._require_size(token.end() - start)
        return len(script)

    def _javascript(self, text: str) -> Any:
        """JSON, or JavaScript that is nothing but data. A variable's name must never pass for a value."""
        with suppress(ValueError):
            return self.loads(text)
        text = _STRING_OR_CONSTANT.sub(lambda token: _CONSTANTS.get(token[1]) or _as_json(token[0]), text)
        if not _DATA_ONLY.fullmatch(text):
            raise ValueError("not data")
        import chompjs

        return chompjs.parse_js_object(text.encode(errors="replace").decode().replace("\0", ""), loader=self.loads)

    def _require_size(self, size: int) -> None:
        if size > self._limits.json_bytes:
            raise self._limits.refusal("json_bytes", f"the JSON in {self._name} is too large")


def _as_json(literal: str) -> str:
    return json.dumps(_string_value(literal), ensure_ascii=False)


def _string_value(literal: str) -> str:
    """The text of a JavaScript string, given with its quotes (ECMA-262, "String Literals")."""
    if "\\" not in literal:
        return literal[1:-1]
    with suppress(ValueError):
        return str(json.loads(literal))
    units = _ESCAPE.sub(_unescaped, literal[1:-1])
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    if escape[5] is not None:
        return _ESCAPED.get(escape[5], escape[5])
    return chr(int(escape[4], 8) if escape[4] else int(escape[1] or escape[2] or escape[3], 16) % 0x110000)


def _revived(values: Any, depth: int) -> Any:
    """Nuxt writes one array of values, in which objects and arrays hold their members' positions."""
    known: dict[int, Any] = {}

    def value_at(position: Any, room: int) -> Any:
        if not isinstance(position, Number) or not position.isdecimal() or int(position) >= len(values) or not room:
            return None
        if (index := int(position)) not in known:
            known[index], value = None, values[index]  # a value that holds itself holds nothing
            if isinstance(value, dict):
                value = {key: value_at(member, room - 1) for key, member in value.items()}
            elif isinstance(value, list) and len(value) == 2 and type(value[0]) is str:  # ["Reactive", 3]
                value = value[1] if type(value[1]) is str else value_at(value[1], room - 1)
            elif isinstance(value, list):
                value = [value_at(member, room - 1) for member in value]
            known[index] = value
        return known[index]

    return value_at(Number("0"), depth) if isinstance(values, list) else None
