"""Text to JSON data, within the limits. Numbers stay as they were written."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from segmenter.errors import InputError
from segmenter.lazy import regex
from segmenter.settings import Limits

_JSON_TYPE = regex(r"\s*[\w.+-]+/(?:[\w.-]+[+-])?(?:nd)?jsonl?\b", re.IGNORECASE)
# What may stand before the data: comments, and a guard against running it as a script, a JSONP call or a code fence.
_GUARD = regex(
    r"(?:\s|(?://|#)[^\r\n]*|/\*.*?\*/)*+(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);|(?P<opened>[\w$.]+\(|```\w*))?\s*",
    re.DOTALL,
)
_JSON_START = regex(r'\{\s*["}]|\[\s*[\[\]{"]')


class Number(str):
    """`19.90` and an identifier of twenty digits keep every digit."""


_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, strict=False)


def is_json(start: str, content_type: str) -> bool:
    """By the text's first characters, as servers often give JSON the type of HTML, and an error page that of JSON."""
    rest = _GUARD.sub("", start, count=1)
    return bool(_JSON_START.match(rest)) or (bool(_JSON_TYPE.match(content_type)) and rest[:1] in ("{", "["))


def read_document(text: str, limits: Limits, name: str) -> Any:
    """A source that is JSON, or JSON Lines."""
    guard = _GUARD.match(text)
    assert guard is not None  # it may be empty
    text = text[guard.end() :].rstrip(" \t\r\n);`" if guard["opened"] else None)
    try:
        data = loads(text, limits, name)
    except json.JSONDecodeError as error:
        with suppress(ValueError):
            if error.msg == "Extra data":
                return [loads(line, limits, name) for line in re.split(r"[\r\n]", text) if line.strip()]
        raise DamagedJsonError(f"{name} is not valid JSON ({error}): it may have been cut short") from error
    if isinstance(data, dict) and isinstance(log := data.get("log"), dict) and {"version", "entries"} <= log.keys():
        raise InputError(f"{name} is a HAR file, not a page: give it to `saved`, and the list's URL as the source")
    return data


class DamagedJsonError(InputError):
    """It starts as JSON, or as a feed, and does not go on so."""


def loads(text: str, limits: Limits, name: str) -> Any:
    """Raises ValueError for what is not JSON."""
    try:
        data = _DECODER.decode(text)
    except RecursionError:
        raise too_deep(limits, name) from None
    level, depth = [data], 0
    while level := [item for item in level if isinstance(item, dict | list)]:
        if (depth := depth + 1) > limits.json_depth:
            raise too_deep(limits, name)
        level = [inner for item in level for inner in (item.values() if isinstance(item, dict) else item)]
    return data


def dumps(data: Any) -> str:
    """The JSON of what `loads` gave, with no spaces."""
    if isinstance(data, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{dumps(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ",".join(map(dumps, data)) + "]"
    return data if isinstance(data, Number) else json.dumps(data)


def too_deep(limits: Limits, name: str) -> Exception:
    return limits.refusal("json_depth", f"the JSON of {name} nests too deeply")
