"""The parameters of a call to a JSON service: in its address, in JSON within that, or in the JSON that it posts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote_plus

from segmenter.cues.json.records import snake_case
from segmenter.errors import LimitError
from segmenter.lazy import regex
from segmenter.page.data.json_text import Number, dumps, loads
from segmenter.settings import Limits

_OF_FILTER = regex(r"filter|range|where|must|should|match|term|criteria|date|aggs|aggregations|facet|highlight")
_RANGE_ENDS = {"from": {"to", "until"}, "start": {"end", "stop"}}
_GRAPHQL_ARGUMENT = regex(r"(\w+)\s*:\s*\$(\w+)")
# A text that starts with a place, such as `{name}`, is a search's words.
_IS_GRAPHQL = regex(r"(?:[\s,\ufeff]|#[^\n]*)*+(?:(?:query|mutation|subscription|fragment)\b[^{]*\{|\{(?!\w[^{}]*\}))")


class Parameter(NamedTuple):
    """`path` leads into the JSON that is the value of `field` in the address, or with no field into the body."""

    name: str  # in snake case
    field: str | None
    path: tuple[str | int, ...]
    value: Any


@dataclass(frozen=True)
class Call:
    url: str
    body: bytes = b""  # JSON, for a POST

    def find(self, pattern: str) -> Parameter | None:
        """The outermost parameter with such a name."""
        return next((one for one in self._parameters if one.name and re.fullmatch(pattern, one.name)), None)

    def new(self, name: str) -> Parameter | None:
        """Where a parameter of this name would go. None if it can go nowhere, as a GraphQL query must declare it."""
        if self._graphql_query is not None:
            return None
        if not self.body and "variables" in self._fields:
            return Parameter(name, "variables", (name,), None)
        if not self.body:
            return Parameter(name, name, (), None)
        if not isinstance(self._data, dict):
            return None
        return Parameter(name, None, ("variables", name) if "variables" in self._data else (name,), None)

    def with_value(self, parameter: Parameter | None, value: Any) -> Call | None:
        """The call with the parameter set. A number goes into JSON as a number, unless the parameter had it as text."""
        if parameter is None:
            return None
        if isinstance(value, int):
            value = str(value) if type(parameter.value) is str else Number(value)
        if parameter.field is None:
            return Call(self.url, dumps(_replaced(self._data, parameter.path, value)).encode())
        if parameter.path:
            value = dumps(_replaced(_parsed(self._fields.get(parameter.field, "")), parameter.path, value))
        text = value if isinstance(value, str) else dumps(value)
        address, _, query = self.url.partition("#")[0].partition("?")
        pairs = [pair for pair in query.split("&") if pair]
        if parameter.field not in self._fields:
            pairs.append(quote(parameter.field, "$"))
        for at, name in enumerate(pair.partition("=")[0] for pair in pairs):
            if unquote_plus(name) == parameter.field:
                pairs[at] = f"{name}={quote(text, '', errors='replace')}"
        return Call(f"{address}?{'&'.join(pairs)}", self.body)

    @cached_property
    def _fields(self) -> dict[str, str]:
        return dict(parse_qsl(self.url.partition("#")[0].partition("?")[2], keep_blank_values=True))

    @cached_property
    def _data(self) -> Any:
        return _parsed(self.body.decode(errors="replace"))

    @cached_property
    def _graphql_query(self) -> str | None:
        return graphql_query(self._data) or graphql_query(self._fields)

    @cached_property
    def _parameters(self) -> list[Parameter]:
        found = list(_inside(self._data, None))
        for field, value in self._fields.items():
            if not _starts_a_range(field, self._fields):
                found += [Parameter(snake_case(field), field, (), value), *_inside(_parsed(value), field)]
        # A GraphQL variable may have any name, so it goes by that of the argument that it fills.
        for argument, variable in _GRAPHQL_ARGUMENT.findall(self._graphql_query or ""):
            holder, path = (None, ("variables", variable)) if self.body else ("variables", (variable,))
            given = next((one.value for one in found if (one.field, one.path) == (holder, path)), None)
            found.append(Parameter(snake_case(argument), holder, path, given))
        return [one for one in found if not isinstance(one.value, dict | bool)]


def graphql_query(data: Any) -> str | None:
    """The text of the query, if these are the parts of a GraphQL request."""
    query = data.get("query") if isinstance(data, dict) else None
    return query if isinstance(query, str) and _IS_GRAPHQL.match(query) and _parsed(query) is None else None


def _parsed(text: str) -> Any:
    with suppress(ValueError, LimitError):
        return loads(text, Limits(), "") if text.lstrip()[:1] in ("{", "[") else None
    return None


def _inside(data: Any, field: str | None) -> Iterator[Parameter]:
    """Level by level. What stands in a filter is no paging, whatever it is called."""
    level: list[tuple[tuple[str | int, ...], Any]] = [((), data)]
    for path, holder in level:
        if isinstance(holder, list) and len(holder) == 1:
            level.append(((*path, 0), holder[0]))
        for key, value in holder.items() if isinstance(holder, dict) else ():
            name = snake_case(key)
            if name == "number" and path[-1:] == ("page",):
                name = "page_number"
            if not _starts_a_range(key, holder):
                yield Parameter(name, field, (*path, key), value)
            if not _OF_FILTER.search(name):
                level.append(((*path, key), value))


def _starts_a_range(key: str, holder: dict[str, Any]) -> bool:
    """As `from` does in `from=2020&to=2024`."""
    return not _RANGE_ENDS.get(key, set()).isdisjoint(holder)


def _replaced(data: Any, path: tuple[str | int, ...], value: Any) -> Any:
    if not path:
        return value
    if isinstance(path[0], int):
        return [_replaced(data[0], path[1:], value)]
    holder = data if isinstance(data, dict) else {}
    return {**holder, path[0]: _replaced(holder.get(path[0]), path[1:], value)}
