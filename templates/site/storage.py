"""The site template's file. People edit it, so every key and value is checked, and an error says where it stands."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import asdict, fields, replace

from segmenter.errors import InputError
from segmenter.files import checked, read_text, replacing
from segmenter.page.tokens import slug
from segmenter.settings import StrPath
from segmenter.templates.selectors.fields import DETAIL_URL, JSON, PROPERTIES, Field, cut_pattern
from segmenter.templates.selectors.records import RecordRule
from segmenter.templates.selectors.xpath import branches, first_step, require_selector
from segmenter.templates.site.baseline import digest
from segmenter.templates.site.export import xpaths
from segmenter.templates.site.template import Baseline, Items, TableTemplate, TemplateParts

FORMAT = "list-segmenter site template"
VERSION = 3
KINDS = ("words", "number", "price", "date")

_TAKE = re.compile(r"text|shown|source|link|target|image|background|file-name|@[^\s\"'>/=]+")


class SiteTemplate(TemplateParts):
    """The selectors for one site. Give it, or the file that `save` writes, to `extract` as `template`."""

    def save(self, path: StrPath) -> None:
        """Write the template as JSON."""
        with replacing(Path(path)) as scratch:
            scratch.write_text(as_json(self), encoding="utf-8", newline="")

    def xpaths(self) -> dict[str, Any]:
        """The selectors as XPath for lxml and parsel."""
        return xpaths(self)


class _File(Struct, forbid_unknown_fields=True, rename={"baseline": "looks"}):
    records: RecordRule | None = None
    columns: tuple[Field, ...] = ()
    detail_link: Field | None = None
    detail_fields: tuple[Field, ...] = ()
    pager: str | None = None
    baseline: Baseline = Baseline()
    learned_from: str = ""
    unfold: bool = False
    reveal: str | None = None
    json: bool = False
    first: tuple[str, ...] = ()
    tables: tuple[TableTemplate, ...] | None = None


_PARTS = _File, RecordRule, Field, Baseline, TableTemplate, Items
_KEYS = [key.encode_name for part in _PARTS for key in fields(part)]


def as_json(template: TemplateParts) -> str:
    """Each column has a line to itself, to be renamed or deleted."""

    def compact(value: Any) -> str:
        return json.dumps(to_builtins(value), ensure_ascii=False)

    def block(brackets: str, lines: list[str], indent: str = "  ") -> str:
        body = ",\n".join(f"{indent}  {line}" for line in lines)
        return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}" if lines else brackets

    def table(other: TableTemplate) -> str:
        lines = [f'"{key}": {compact(value)}' for key, value in to_builtins(other).items() if key != "columns"]
        columns = block("[]", [compact(column) for column in other.columns], " " * 6)
        return block("{}", [*lines, f'"columns": {columns}'], " " * 4)

    link = template.detail_link
    view = {"json": template.json, "reveal": template.reveal, "unfold": template.unfold, "first": template.first}
    parts = {
        "format": compact(FORMAT),
        "version": compact(VERSION),
        "learned_from": compact(template.learned_from),
        **{key: compact(value) for key, value in view.items() if value},
        "records": compact(template.records),
        "columns": block("[]", [compact(column) for column in template.columns]),
        "detail_link": compact(link and replace(link, name="", take="text" if link.take == "link" else link.take)),
        "detail_fields": block("[]", [compact(column) for column in template.detail_fields]),
        "pager": compact(template.pager),
        **({} if template.tables is None else {"tables": block("[]", list(map(table, template.tables)))}),
        "looks": block("{}", [f'"{key}": {compact(value)}' for key, value in to_builtins(template.baseline).items()]),
    }
    return block("{}", [f'"{key}": {text}' for key, text in parts.items()], "") + "\n"


def load(path: StrPath) -> SiteTemplate:
    """The site template in this file."""
    return from_json(read_text(Path(path), "site template"), f"the site template {path}")


@lru_cache(maxsize=64)
def from_json(text: str, where: str) -> SiteTemplate:
    """The template that `as_json` wrote, in any version. A script or a batch applies one again and again."""
    with _about(f"{where} cannot be used"):
        plain = _parse(text)
        _require_format(plain)
    stored = checked(plain, _File, where, _advice(plain))
    if link := stored.detail_link:
        stored.detail_link = replace(link, name=DETAIL_URL, take="link" if link.take == "text" else link.take)
    looks = stored.baseline
    stored.baseline = replace(looks, frame=(), boilerplate=(*looks.boilerplate, *map(digest, looks.frame)))
    template = SiteTemplate(**asdict(stored))
    with _about(f"{where} cannot be used"):
        _require_fields(template)
        _require_paths(template)
        _require_tables(template.tables or ())
    return template


@contextmanager
def _about(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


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
    return {key: value for key, value in found.items() if value is not None}  # null stands for the default


def _require_format(plain: Any) -> None:
    if not isinstance(plain, dict) or plain.pop("format", None) != FORMAT:
        raise InputError(f'it lacks "format": "{FORMAT}"; make one with segmenter learn')
    version = plain.pop("version", None)
    if type(version) is not int or version < 1:
        raise InputError(f'its "version" must be a number from 1 to {VERSION}')
    if version > VERSION:
        raise InputError(f"it has version {version}; upgrade list-segmenter to read it")


def _advice(plain: dict[str, Any]) -> str:
    """For a misspelt key, the one that was meant."""
    parts = [part for value in (plain, *plain.values()) for part in (value if isinstance(value, list) else [value])]
    for key in (key for part in parts if isinstance(part, dict) for key in part if key not in _KEYS):
        if close := difflib.get_close_matches(key, _KEYS, n=1):
            return f"did you mean {close[0]!r}?"
    return "see the file format in docs/site-templates.md"


def _require_fields(template: TemplateParts) -> None:
    if not template.columns and (template.records or not template.detail_fields):
        raise InputError("columns is empty; keep at least one")
    if template.columns and not template.records:
        raise InputError("columns needs records, which says where they are read")
    if template.detail_fields and template.records and not template.detail_link:
        raise InputError("detail_fields needs a detail_link; give one, or delete both")
    taken = [DETAIL_URL, "page_url"]
    for key, own in (("columns", template.columns), ("detail_fields", template.detail_fields)):
        for number, field in enumerate(own):
            with _about(f"{key}[{number}]"):
                if not field.name.strip():
                    raise InputError("its name must be text that is not empty")
                if field.name in taken:
                    raise InputError(f"the column name {field.name!r} is taken; give each column its own")
                _require_field(field, template, of_detail_page=key == "detail_fields")
            taken.append(field.name)
    if template.detail_link:
        with _about("detail_link"):
            _require_field(template.detail_link, template, of_detail_page=False)


def _require_tables(tables: Sequence[TableTemplate]) -> None:
    names = ["records"]
    for number, table in enumerate(tables):
        with _about(f"tables[{number}]"):
            if table.name in names or table.name == "about" or slug(table.name) != table.name or not table.name:
                raise InputError("its name must be its own, short, and of small letters, digits and _")
            if (table.parent is None) != (table.place == "page") or table.parent not in (None, *names):
                raise InputError('its parent must be "records" or a table above it, unless its place is "page"')
            if not table.items or not all(one.header or (one.path and one.texts) for one in table.items):
                raise InputError("each of its items needs a header, or a path and texts")
            if not all(step.split() for one in table.items for step in one.path):
                raise InputError("each step of its path needs a tag")
            _require_fields(TemplateParts(RecordRule("//*"), table.columns, table.detail_link))
        names.append(table.name)


def _require_field(field: Field, template: TemplateParts, *, of_detail_page: bool) -> None:
    if field.kind not in (None, *KINDS):
        raise InputError(f"its kind must be one of {', '.join(KINDS)}")
    for rule in field.alternatives:
        if not rule.path:
            raise InputError("it has no path")
        if of_detail_page and rule.above:
            raise InputError('"above" is for the columns of the list; delete it')
        if rule.pick == 0 or (rule.pick and rule.join is not None):
            raise InputError("its pick counts the matches from 1, or back from -1, and does not go with join")
        if rule.cut is not None:
            _require_cut(rule.cut)
        if not of_detail_page and template.json != (rule.take == JSON):
            raise InputError('"take": "json" is for every column of a template with "json": true, and for no other')
        if rule.take == JSON or (of_detail_page and rule.take in PROPERTIES):
            continue
        if not _TAKE.fullmatch(rule.take):
            raise InputError(
                "its take must be text, shown, source, link, target, image, file-name, background or @attribute"
            )
        require_selector(rule.path)
        if template.records and not of_detail_page and not rule.above:
            _require_relative(rule.path, template.records)


def _require_cut(cut: str) -> None:
    try:
        groups = cut_pattern(cut).groups
    except (re.error, RecursionError, OverflowError) as error:
        raise InputError(f"its cut is no regular expression ({error})") from error
    if not groups:
        raise InputError("its cut needs a group, in round brackets, for the value")


def _require_relative(path: str, rule: RecordRule) -> None:
    for branch in branches(path):
        if branch.lstrip("( ").startswith("/"):
            raise InputError("its path would give every record the same value; begin it with .//")
        if rule.run and not re.fullmatch(r"[\w.*-]+(?:\(\))?", first_step(branch)[0]):
            raise InputError("its path must begin with a node of the run, such as dd[1] or .//a")


def _require_paths(template: TemplateParts) -> None:
    rule = template.records
    if rule is None:
        return
    if template.json and rule.path[:1] not in ("", "/"):
        raise InputError("records.path must be a JSON Pointer, such as /data/items")
    named = [("records.path", None if template.json else rule.path), ("records.until", rule.until)]
    for place, path in (*named, ("pager", template.pager), ("reveal", template.reveal)):
        if path is not None:
            with _about(place):
                require_selector(path)
    if not rule.run and (rule.until or rule.length):
        raise InputError('records.until and records.length need "run": true')
    for path in template.baseline.counts:
        with _about("looks.counts"):
            require_selector(path)
            _require_relative(path, rule)
