"""The site template's file. People edit it, so every key and value is checked, and an error says where it stands."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import asdict

from segmenter.errors import InputError
from segmenter.files import checked, read_text, replacing
from segmenter.settings import StrPath
from segmenter.templates.selectors.fields import DETAIL_URL, PROPERTIES, Field, Share
from segmenter.templates.selectors.records import RecordRule
from segmenter.templates.selectors.xpath import branches, first_step, require_selector
from segmenter.templates.site.template import Baseline, SiteTemplate

FORMAT = "list-segmenter site template"
VERSION = 2
KINDS = ("words", "number", "price", "date")

_TAKES_OF_VERSION_2 = ("shown", "target", "background", "linked-data")
_TAKE = re.compile(r"text|shown|link|target|image|background|@[^\s\"'>/=]+")


class _Link(Struct, forbid_unknown_fields=True, omit_defaults=True):
    path: str
    above: bool = False
    filled: Share = 0.0


class _File(Struct, forbid_unknown_fields=True):
    records: RecordRule
    columns: tuple[Field, ...]
    detail_link: _Link | None = None
    detail_fields: tuple[Field, ...] = ()
    pager: str | None = None
    looks: Baseline = Baseline()
    learned_from: str = ""
    unfold: bool = False


_KEYS = [key for kind in (_File, RecordRule, Field, Baseline) for key in kind.__struct_fields__]


def save(template: SiteTemplate, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(as_json(template), encoding="utf-8", newline="")


def as_json(template: SiteTemplate) -> str:
    """Each column has a line to itself, to be renamed or deleted."""

    def compact(value: Any) -> str:
        return json.dumps(to_builtins(value), ensure_ascii=False)

    def block(brackets: str, lines: list[str], indent: str = "  ") -> str:
        body = ",\n".join(f"{indent}  {line}" for line in lines)
        return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}" if lines else brackets

    link, fields = template.detail_link, (*template.columns, *template.detail_fields)
    needs_version_2 = template.unfold or any(field.take in _TAKES_OF_VERSION_2 for field in fields)
    parts = {
        "format": compact(FORMAT),
        "version": compact(VERSION if needs_version_2 else 1),
        "learned_from": compact(template.learned_from),
        "records": compact(template.records),
        "columns": block("[]", [compact(column) for column in template.columns]),
        "detail_link": compact(link and _Link(link.path, link.above, link.filled)),
        "detail_fields": block("[]", [compact(column) for column in template.detail_fields]),
        **({"unfold": "true"} if template.unfold else {}),
        "pager": compact(template.pager),
        "looks": block("{}", [f'"{key}": {compact(value)}' for key, value in to_builtins(template.baseline).items()]),
    }
    return block("{}", [f'"{key}": {text}' for key, text in parts.items()], "") + "\n"


def load(path: StrPath) -> SiteTemplate:
    """The site template in this file."""
    return _from_text(read_text(Path(path), "site template"), f"the site template {path}")


@lru_cache(maxsize=64)
def _from_text(text: str, where: str) -> SiteTemplate:
    """A script or a batch applies one template again and again."""
    with _about(f"{where} cannot be used"):
        plain = _parse(text)
        _require_format(plain)
    stored = checked(plain, _File, where, _advice(plain))
    link = Field(DETAIL_URL, take="link", **asdict(stored.detail_link)) if stored.detail_link else None
    template = SiteTemplate(
        stored.records,
        stored.columns,
        link,
        stored.detail_fields,
        stored.pager,
        stored.looks,
        stored.learned_from,
        unfold=stored.unfold,
    )
    with _about(f"{where} cannot be used"):
        _require_fields(template)
        _require_paths(template)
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
        raise InputError(f'its "version" must be 1 or {VERSION}')
    if version > VERSION:
        raise InputError(f"it has version {version}; upgrade list-segmenter to read it")


def _advice(plain: dict[str, Any]) -> str:
    """For a misspelt key, the one that was meant."""
    parts = [part for value in (plain, *plain.values()) for part in (value if isinstance(value, list) else [value])]
    for key in (key for part in parts if isinstance(part, dict) for key in part if key not in _KEYS):
        if close := difflib.get_close_matches(key, _KEYS, n=1):
            return f"did you mean {close[0]!r}?"
    return "see the file format in docs/site-templates.md"


def _require_fields(template: SiteTemplate) -> None:
    if not template.columns:
        raise InputError("columns is empty; keep at least one")
    if template.detail_fields and not template.detail_link:
        raise InputError("detail_fields needs a detail_link; give one, or delete both")
    taken = [DETAIL_URL, "page_url"]
    for key, fields in (("columns", template.columns), ("detail_fields", template.detail_fields)):
        for number, field in enumerate(fields):
            with _about(f"{key}[{number}]"):
                _require_field(field, taken, of_detail_page=key == "detail_fields")
            taken.append(field.name)


def _require_field(field: Field, taken: list[str], *, of_detail_page: bool) -> None:
    if not field.name.strip():
        raise InputError("its name must be text that is not empty")
    if field.name in taken:
        raise InputError(f"the column name {field.name!r} is taken; give each column its own")
    if field.kind not in (None, *KINDS):
        raise InputError(f"its kind must be one of {', '.join(KINDS)}")
    if of_detail_page and field.above:
        raise InputError('"above" is for the columns of the list; delete it')
    if of_detail_page and field.take in PROPERTIES:
        return
    if not _TAKE.fullmatch(field.take):
        raise InputError("its take must be text, shown, link, target, image, background or @attribute")
    require_selector(field.path)


def _require_paths(template: SiteTemplate) -> None:
    rule, link = template.records, template.detail_link
    named = [("records.path", rule.path), ("records.until", rule.until), ("pager", template.pager)]
    named += [
        ("detail_link.path", link.path if link else None),
        *(("looks.counts", path) for path in template.baseline.counts),
    ]
    for place, path in named:
        if path is not None:
            with _about(place):
                require_selector(path)
    if not rule.run and (rule.until or rule.length):
        raise InputError('records.until and records.length need "run": true')
    within = [field for field in (*template.columns, template.detail_link) if field and not field.above]
    paths = [(repr(field.name), field.path) for field in within]
    for what, path in paths + [("looks.counts", path) for path in template.baseline.counts]:
        for branch in branches(path):
            if branch.lstrip("( ").startswith("/"):
                raise InputError(f"the path of {what} would give every record the same value; begin it with .//")
            if rule.run and not re.fullmatch(r"[\w.*-]+(?:\(\))?", first_step(branch)[0]):
                raise InputError(f"the path of {what} must begin with a node of the run, such as dd[1] or .//a")
