"""The site template's file. People edit it, so every key and value is checked, and an error says where it stands."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from segmenter.errors import InputError
from segmenter.files import read_text, replacing
from segmenter.settings import StrPath
from segmenter.templates.site.fields import DETAIL_URL, JSON_LD, Field
from segmenter.templates.site.records import RecordRule
from segmenter.templates.site.template import Looks, SiteTemplate
from segmenter.templates.site.xpath import branches, first_step, require_selector

FORMAT = "list-segmenter site template"
VERSION = 1
KINDS = ("words", "number", "price", "date")

_RESERVED = (DETAIL_URL, "page_url")
_TAKE = re.compile(r"text|link|image|@[^\s\"'>/=]+")

_Reader = Callable[[Any, str], Any]  # checks a value, which stands at the place given, and converts it


def save(template: SiteTemplate, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(as_json(template), encoding="utf-8", newline="")


def as_json(template: SiteTemplate) -> str:
    """Each column has a line to itself, to be renamed or deleted."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def block(brackets: str, lines: list[str], indent: str = "  ") -> str:
        body = ",\n".join(f"{indent}  {line}" for line in lines)
        return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}" if lines else brackets

    link = template.detail_link
    parts = {
        "format": compact(FORMAT),
        "version": compact(VERSION),
        "learned_from": compact(template.learned_from),
        "records": compact(_stated(template.records)),
        "columns": block("[]", [compact(_stated(column)) for column in template.columns]),
        "detail_link": compact(link and {key: value for key, value in _stated(link).items() if key in _LINK}),
        "detail_fields": block("[]", [compact(_stated(column)) for column in template.detail_fields]),
        "pager": compact(template.pager),
        "looks": block("{}", [f'"{key}": {compact(value)}' for key, value in _stated(template.looks).items()]),
    }
    return block("{}", [f'"{key}": {text}' for key, text in parts.items()], "") + "\n"


def _stated(rule: Any) -> dict[str, Any]:
    """The attributes that differ from their defaults."""
    defaults = {item.name: item.default for item in fields(rule)}
    return {name: value for name, value in vars(rule).items() if value not in (defaults[name], {})}


def load(path: StrPath) -> SiteTemplate:
    """The site template in this file."""
    text = read_text(Path(path), "site template")
    try:
        return _from_text(text)
    except InputError as error:
        raise InputError(f"the site template {path} cannot be used: {error}") from error


@lru_cache(maxsize=64)
def _from_text(text: str) -> SiteTemplate:
    """A script or a batch applies one template again and again."""
    return _template(_parse(text))


def _parse(text: str) -> Any:
    try:
        stored = json.loads(text, object_pairs_hook=_without_repeats)
        json.dumps(stored, ensure_ascii=False).encode()  # JSON can spell half a character
    except json.JSONDecodeError as error:
        # What is left when the last column's line is deleted.
        stray = re.search(r",\s*[]}]\Z", text[: error.pos + 1]) or re.match(r",\s*[]}]", text[error.pos :])
        hint = "take out the comma after the last entry" if stray else "mend it"
        raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}); {hint}") from error
    except (ValueError, RecursionError) as error:
        raise InputError("it holds a broken character, a huge number or too deep a nesting") from error
    return stored


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {key!r} stands twice in one object; keep one")
        found[key] = value
    return found


def _template(stored: Any) -> SiteTemplate:
    if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
        raise InputError(f'it lacks "format": "{FORMAT}"; make one with segmenter learn')
    version = stored.pop("version", None)
    if type(version) is not int or version < 1:
        raise InputError(f'its "version" must be {VERSION}')
    if version > VERSION:
        raise InputError(f"it has version {version}; upgrade list-segmenter to read it")
    template: SiteTemplate = _object(SiteTemplate, _TEMPLATE, "records", "columns")(stored, "")
    if not template.columns:
        raise InputError("columns is empty; keep at least one")
    if template.detail_fields and not template.detail_link:
        raise InputError("detail_fields needs a detail_link; give one, or delete both")
    taken = list(_RESERVED)
    for column in (*template.columns, *template.detail_fields):
        if column.name in taken:
            raise InputError(f"the column name {column.name!r} is taken; give each column its own")
        taken.append(column.name)
    _require_fitting_paths(template)
    return template


def _require_fitting_paths(template: SiteTemplate) -> None:
    rule = template.records
    if not rule.run and (rule.until or rule.length):
        raise InputError('records.until and records.length need "run": true')
    within = [field for field in (*template.columns, template.detail_link) if field and not field.above]
    paths = [(repr(field.name), field.path) for field in within]
    for what, path in paths + [("looks.counts", path) for path in template.looks.counts]:
        for branch in branches(path):
            if branch.lstrip("( ").startswith("/"):
                raise InputError(f"the path of {what} would give every record the same value; begin it with .//")
            if rule.run and not re.fullmatch(r"[\w.*-]+(?:\(\))?", first_step(branch)[0]):
                raise InputError(f"the path of {what} must begin with a node of the run, such as dd[1] or .//a")


def _object(make: Callable[..., Any], readers: Mapping[str, _Reader], *required: str) -> _Reader:
    def read(stored: Any, place: str) -> Any:
        _require(isinstance(stored, dict), place, "an object")
        for key in stored:
            if key not in readers:
                close = difflib.get_close_matches(key, readers, n=1)
                advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(readers)}"
                raise InputError(f"{place or 'it'} has the unknown key {key!r}; {advice}")
        for key in required:
            if stored.get(key) is None:
                raise InputError(f"{place or 'it'} lacks the key {key!r}; add it")
        given = {key: value for key, value in stored.items() if value is not None}
        return make(**{key: readers[key](value, f"{place}.{key}".lstrip(".")) for key, value in given.items()})

    return read


def _list(reader: _Reader) -> _Reader:
    def read(stored: Any, place: str) -> tuple[Any, ...]:
        _require(isinstance(stored, list), place, "a list")
        return tuple(reader(item, f"{place}[{number}]") for number, item in enumerate(stored))

    return read


def _value(test: Callable[[Any], object], wanted: str) -> _Reader:
    def read(stored: Any, place: str) -> Any:
        _require(test(stored), place, wanted)
        return stored

    return read


def _require(holds: object, place: str, wanted: str) -> None:
    if not holds:
        raise InputError(f"{place} must be {wanted}")


def _path(stored: Any, place: str) -> Any:
    _require(isinstance(stored, str) and stored.strip(), place, "an XPath")
    try:
        require_selector(stored)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    return stored


def _counts(stored: Any, place: str) -> dict[str, int]:
    _require(isinstance(stored, dict), place, "an object")
    return {_path(path, place): _COUNT(count, f"{place}[{path!r}]") for path, count in stored.items()}


def _detail_field(stored: Any, place: str) -> Any:
    if isinstance(stored, dict) and stored.get("take") == JSON_LD:
        readers = {key: _FIELD[key] for key in ("name", "filled", "kind")} | {"path": _TEXT, "take": _TEXT}
        return _object(Field, readers, "name", "path")(stored, place)
    return _object(Field, {key: _FIELD[key] for key in _FIELD if key != "above"}, "name", "path")(stored, place)


_TEXT = _value(lambda value: isinstance(value, str), "text")
_FLAG = _value(lambda value: isinstance(value, bool), "true or false")
_COUNT = _value(lambda value: type(value) is int and value >= 0, "a whole number")
_FIELD: Mapping[str, _Reader] = {
    "name": _value(lambda value: isinstance(value, str) and value.strip(), "text that is not empty"),
    "path": _path,
    "take": _value(lambda value: isinstance(value, str) and _TAKE.fullmatch(value), "text, link, image or @attribute"),
    "above": _FLAG,
    "join": _TEXT,
    "prefix": _TEXT,
    "suffix": _TEXT,
    "trim": _FLAG,
    "filled": _value(lambda value: type(value) in (int, float) and 0 <= value <= 1, "a number from 0 to 1"),
    "kind": _value(lambda value: value in KINDS, f"one of {', '.join(KINDS)}"),
}
_LINK = {key: _FIELD[key] for key in ("path", "above", "filled")}
_RECORDS = {
    "path": _path,
    "run": _FLAG,
    "until": _path,
    "length": _value(lambda value: type(value) is int and value >= 1, "a whole number from 1 up"),
}
_LOOKS = {
    "header": _list(_TEXT),
    "counts": _counts,
    "markup": _list(_TEXT),
    "beside": _list(_TEXT),
    "lookalikes": _FLAG,
    "frame": _list(_TEXT),
    "frame_texts": _COUNT,
    "links": _TEXT,
    "notice": _FLAG,
}
_TEMPLATE = {
    "learned_from": _TEXT,
    "records": _object(RecordRule, _RECORDS, "path"),
    "columns": _list(_object(Field, _FIELD, "name", "path")),
    "detail_link": _object(lambda **given: Field(DETAIL_URL, take="link", **given), _LINK, "path"),
    "detail_fields": _list(_detail_field),
    "pager": _path,
    "looks": _object(Looks, _LOOKS),
}
