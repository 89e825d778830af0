"""The shapes in which JSON holds a list of records. Each gives the records as objects."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from segmenter.cues.json.records import BOOKKEEPING
from segmenter.lazy import regex
from segmenter.page.data.json_text import Number

Members = list[dict[str, Any]]

_LEAST = 3  # members by which an object is told from a single record
_LEAST_PAIRS = 8  # the same, if each member is one value
_NAMES_OF_COLUMNS = ("columns", "fields", "headers", "header", "meta", "cols")
_NAMES_OF_GROUPS = ("name", "title", "label", "category", "date", "key")
GROUP = "group"
_NUMERIC = regex(r"[-+]?[\d.,]+")
_IDENTIFIER = regex(r"[@$_]*[a-z][\w:.-]*|[A-Z][a-z]+[A-Z]\w*")


def array_members(array: list[Any], holder: Mapping[str, Any]) -> Members | None:
    """Objects, or rows of one length, which take their names from `holder` or from the first row."""
    objects = [member for member in array if isinstance(member, dict)]
    if len(objects) * 2 >= len(array):
        return objects
    if not all(isinstance(row, list) and len(row) == len(array[0]) > 1 for row in array):
        return None
    names = _column_names(holder, len(array[0]))
    if names is None and not all(map(_is_plain, array[0])):
        return None
    if names is None and _is_header(array):
        names, array = array[0], array[1:]
    names = names or [f"column_{number}" for number in range(1, len(array[0]) + 1)]
    return [dict(zip(names, row, strict=True)) for row in array]


def enveloped(array: list[Any]) -> tuple[dict[str, Any], list[Any]] | None:
    """The two parts of `[{"page": 1, ...}, [records]]`, in either order."""
    envelopes = [member for member in array[:3] if isinstance(member, dict)]
    lists = [member for member in array[:3] if isinstance(member, list)]
    return (envelopes[0], lists[0]) if len(array) == 2 and envelopes and lists else None


def ungrouped(value: Any) -> Any:
    """As one array, the records of {"North": [...], "South": [...]}. Anything else stays as it is."""
    if not isinstance(value, dict) or len(value) < 2 or any(map(_IDENTIFIER.fullmatch, value)):
        return value
    if not all(isinstance(array, list) and all(isinstance(one, dict) for one in array) for array in value.values()):
        return value
    if len({frozenset(array[0]) for array in value.values() if array}) != 1:
        return value
    return [{GROUP: key} | member for key, array in value.items() for member in array]


def with_group(members: Members, holder: Mapping[str, Any]) -> Members:
    """The records, each with the name and the other plain values of the object that holds them."""
    named = next((key for key in _NAMES_OF_GROUPS if isinstance(holder.get(key), str)), None)
    values = {
        GROUP if key == named else f"{GROUP} {key}": value
        for key, value in holder.items()
        if key not in BOOKKEEPING
        if not any(isinstance(part, dict | list) for part in (value.values() if isinstance(value, dict) else [value]))
    }
    return [values | member for member in members] if values else members


def has_ids_for_keys(value: dict[str, Any]) -> bool:
    return len(value) >= _LEAST and all(isinstance(one, dict) and re.search(r"\d", key) for key, one in value.items())


def object_members(value: dict[str, Any]) -> Members | None:
    """The records of an object that has a key for each column, or a key for each record."""
    if len(value) < 2 or isinstance(value.get("columns"), list):
        return None
    return _from_arrays(value) or _from_objects(value) or _from_pairs(value)


def _from_arrays(value: dict[str, Any]) -> Members | None:
    lengths = Counter(len(member) for member in value.values() if isinstance(member, list))
    length = max(lengths, key=lambda length: (lengths[length], length), default=0)
    arrays = {key: member for key, member in value.items() if isinstance(member, list) and len(member) == length}
    plain = [array for array in arrays.values() if all(map(_is_plain, array))]
    if length < 2 or len(plain) < 2 or 2 * len(arrays) < len(value):
        return None
    # A column has one type of value, and a row has the types of the other rows.
    types = {tuple(type(cell) for cell in array) for array in plain}
    if len(types) == 1 and len(set(types.pop()) - {type(None)}) > 1:
        return _with_keys(dict(zip(arrays, array_members(list(arrays.values()), {}) or [], strict=False)))
    if length < _LEAST and len(arrays) < len(value):
        return None
    return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]


def _from_objects(value: dict[str, Any]) -> Members | None:
    objects = {key: member for key, member in value.items() if isinstance(member, dict) and member}
    if len(objects) < 2 or 4 * len(objects) < 3 * len(value):
        return None
    first = next(iter(objects.values()))
    is_indexed = all(key.isdecimal() and _is_plain(cell) for key, cell in first.items())
    if is_indexed and "0" in first and all(column.keys() == first.keys() for column in objects.values()):
        return [{name: column[index] for name, column in objects.items()} for index in first]  # as pandas writes
    counts = Counter(key for member in objects.values() for key in member)
    usual = {key for key, times in counts.items() if 2 * times > len(objects)}
    alike = sum(bool(usual) and 2 * len(usual & member.keys()) >= len(member) for member in objects.values())
    is_named = not any(map(_IDENTIFIER.fullmatch, objects))
    is_list = len(objects) >= (2 if is_named else _LEAST) and 4 * alike >= 3 * len(objects)
    return _with_keys(objects) if is_list or has_ids_for_keys(value) else None


def _from_pairs(value: dict[str, Any]) -> Members | None:
    """As in {"Oak stool": 11, "Tin lantern": 18}. Keys that a programmer chose are one record's fields."""
    if len(value) < _LEAST_PAIRS or {type(member) for member in value.values()} - {type(None)} != {Number}:
        return None
    is_named = 2 * sum(not _IDENTIFIER.fullmatch(key) for key in value) > len(value)
    return [{"key": key, "value": member} for key, member in value.items()] if is_named else None


def _with_keys(objects: Mapping[str, dict[str, Any]]) -> Members:
    """Each object with its key first, unless they all have that among their values."""
    if all(key in member.values() for key, member in objects.items()):
        return list(objects.values())
    name = "_key" if any("key" in member for member in objects.values()) else "key"
    return [{name: key, **member} for key, member in objects.items()]


def _column_names(holder: Mapping[str, Any], width: int) -> list[str] | None:
    for given in map(holder.get, _NAMES_OF_COLUMNS):
        if isinstance(given, list) and len(given) == width:
            names = [
                one.get("name") or one.get("title") or one.get("id") if isinstance(one, dict) else one for one in given
            ]
            if all(isinstance(name, str) for name in names) and len(set(names)) == width:
                return [str(name) for name in names]
    return None


def _is_header(rows: Sequence[list[Any]]) -> bool:
    """The first row is distinct words, and some column below it has only numbers."""
    first, *others = rows
    if not others or not all(type(name) is str and name and not _NUMERIC.fullmatch(name) for name in first):
        return False
    columns = zip(*others, strict=True)
    has_numbers = any(all(isinstance(cell, str) and _NUMERIC.fullmatch(cell) for cell in one) for one in columns)
    return len(others) > 1 and has_numbers and len(set(first)) == len(first) and not any(map(str.isspace, first))


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | dict)
