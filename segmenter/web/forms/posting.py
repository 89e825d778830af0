"""The JSON that `post` sends."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from segmenter.cues.json.parameters import graphql_query
from segmenter.errors import UsageError
from segmenter.files import read_text
from segmenter.lazy import regex
from segmenter.page.data.json_text import Number, dumps, loads
from segmenter.settings import Limits
from segmenter.web.http.messages import ACCEPTS_JSON, Request

_PLACE = regex(r"\{([^{}]+)\}")
_GRAPHQL_TOKEN = regex(r'"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"|#[^\n]*|[{}()]|[$@]?\w+')


def posted_file(given: object) -> Path | None:
    """The file in `@FILE`."""
    return Path(given[1:]).expanduser() if isinstance(given, str) and given.startswith("@") else None


def read_body(given: object, limits: Limits) -> str:
    """The JSON of an object, an array, their text or `@FILE`, checked and without spaces."""
    file = posted_file(given)
    name = "`post`" if file is None else f"the body in {file}"
    try:
        text = given if isinstance(given, str) else json.dumps(given, allow_nan=False)
        text = read_text(file, "body") if file else text
        json.loads(text, parse_constant=_refuse)
        data = loads(text, limits, name)
    except json.JSONDecodeError as error:
        cause = f"{name} is not valid JSON ({error.msg}, line {error.lineno}, column {error.colno})"
        raise UsageError(f"{cause}: put names and texts in double quotes, or give @FILE") from error
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not valid JSON ({error})") from error
    if not isinstance(data, dict | list):
        raise UsageError(f'{name} must be a JSON object or array, such as {{"q": "salt"}}')
    for operation in data if isinstance(data, list) else [data]:
        if "mutation" in _operations(graphql_query(operation) or ""):
            raise UsageError(f"{name} is a GraphQL mutation, which changes data: only queries are sent")
    return dumps(data)


def _refuse(constant: str) -> None:
    raise ValueError(f"it has no {constant}")


def _operations(query: str) -> Iterator[str]:
    """The word that each definition of a GraphQL document starts with."""
    depth, is_start = 0, True
    for token in _GRAPHQL_TOKEN.findall(query):
        if token[0] in '#"':
            continue
        if is_start:
            yield token
        depth += (token in "{(") - (token in "})")
        is_start = depth == 0 and token == "}"


def places_in(body: str) -> set[str]:
    """The names that stand in braces in its texts."""
    names: set[str] = set()
    _with_texts(_data(body), lambda text: names.update(_PLACE.findall(text)))
    return names


def post_request(url: str, body: str, values: Mapping[str, str]) -> Request:
    """Each `{NAME}` is filled in within the parsed JSON, so a value stays text whatever it holds."""
    filled = _with_texts(_data(body), lambda text: _PLACE.sub(lambda place: values.get(place[1], place[0]), text))
    return Request(url, "POST", dumps(filled).encode(), "application/json", accept=ACCEPTS_JSON)


def _data(body: str) -> Any:
    return json.loads(body, parse_int=Number, parse_float=Number)


def _with_texts(data: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(data, dict):
        kept = "query" if graphql_query(data) else None
        return {key: value if key == kept else _with_texts(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [_with_texts(value, change) for value in data]
    return change(data) if type(data) is str else data
