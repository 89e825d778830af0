"""The jobs file: one JSON object a line, with a name and the arguments of `extract`."""

from __future__ import annotations

import difflib
import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from segmenter.errors import InputError, SegmenterError
from segmenter.files import checked, read_text
from segmenter.output import format_for
from segmenter.output.destinations import KEPT
from segmenter.pipeline.query import Query, input_files
from segmenter.settings import Limits, Settings

VERSION = 1
SUMMARY = "summary.jsonl"

Inputs = list[tuple[str, Path]]  # the files that a line names, with what they are called


def _schema(model: Any, **others: Any) -> Any:
    """A dataclass's fields as keys in JSON. Each has its type in `others`, or else that of its default, or is text."""
    usual = {one.name: str if one.default is None else type(one.default) for one in fields(model) if one.init}
    types = {name: kind for name, kind in (usual | others).items() if kind is not None}
    return TypedDict(model.__name__, types, total=False)  # type: ignore[operator]


# What a line may hold. A key whose value is null counts as absent.
_Texts = str | list[str]
_Values = str | list[str | int]
_Limits = _schema(Limits)
_Settings = _schema(
    Settings,
    delay=float,
    allow_hosts=list[str],
    headers=dict[str, str],
    login_form=dict[str, str],
    limits=dict,
    session=None,
    progress=None,
)
_Line = _schema(
    Query,
    source=_Texts,
    pages=int | str,
    form=dict[str, _Texts],
    list_number=int,
    each=dict[str, _Values],
    narrow=dict[str, _Values],
    follow=_Texts,
    post=str | dict[str, Any] | list[Any],
    examples=dict[str, _Values | int],
    key=_Texts,
    columns=_Texts | dict[str, str],
    settings=dict,
    version=int,
    name=str,
    format=str,
    raw=bool,
    types=bool,
)
_PATHS = ("track", "saved", "save", "template", "cookies", "model")
_PACE = ("delay", "concurrency", "timeout", "retries")  # changing these does not undo a finished job
_URL = re.compile(r"\s*[a-zA-Z][\w+.-]+://")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)", re.IGNORECASE)  # no file on Windows
_NAME_BYTES = 200  # file systems allow 255, and the extension takes some


@dataclass(frozen=True)
class Job:
    line: int
    name: str
    file: str  # in the output folder
    format: str
    raw: bool
    types: bool
    query: Query
    fingerprint: str  # differs when the job would give another file
    inputs: Inputs


class BadLine(NamedTuple):
    line: int
    name: str | None
    error: str
    inputs: Inputs  # its files are wanted again once the line is mended


def read_jobs(path: Path, format: str = "csv") -> list[Job | BadLine]:
    """One entry for each line that is not blank. `format` is for the jobs that name none."""
    entries: list[Job | BadLine] = []
    claims: dict[tuple[str, str], int] = {}
    text = read_text(path, "jobs file")
    if text.lstrip().startswith("[") and text.rstrip().endswith("]"):
        raise InputError(f"the jobs file {path} is a JSON array: write each job on a line, with no comma between them")
    # Not splitlines(): a JSON string may hold U+2028.
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        name, inputs = None, []
        try:
            given = _parse(line)
            name = given["name"] if isinstance(given.get("name"), str) else None
            settings = given.get("settings")
            inputs = input_files(given | (settings if isinstance(settings, dict) else {}))
            entries.append(_claim(_job(number, given, format, inputs), claims))
        except SegmenterError as error:
            entries.append(BadLine(number, name, str(error), inputs))
    if not entries:
        sample = '{"name": "books", "source": "https://..."}'
        raise InputError(f"the jobs file {path} is empty: give it lines like {sample}")
    return entries


def _parse(line: str) -> dict[str, Any]:
    try:
        given = json.loads(line)
        json.dumps(given, ensure_ascii=False).encode()  # JSON can spell half a character
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg} at column {error.colno}): write each job on one line") from error
    except (ValueError, RecursionError) as error:
        raise InputError("not valid JSON: it holds a broken character, a huge number or too deep a nesting") from error
    if not isinstance(given, dict):
        raise InputError('a job is a JSON object with a "name" and a "source"')
    return given


def _job(number: int, given: dict[str, Any], default_format: str, inputs: Inputs) -> Job:
    if given.get("version", VERSION) != VERSION:
        raise InputError(f"the job has version {given['version']!r}: upgrade list-segmenter to read it")
    arguments = _checked(given, _Line, "key")
    arguments.pop("version", None)
    for key in ("name", "source"):
        if not "".join(arguments.get(key, "")).strip():
            raise InputError(f'the job has no "{key}": add one')
    name, raw = arguments.pop("name"), arguments.pop("raw", False)
    _require_file_name(name)
    format = format_for(Path(name), arguments.pop("format", "") or default_format)
    source = arguments["source"]
    arguments["source"] = _source(source) if isinstance(source, str) else list(map(_source, source))
    settings = _checked(arguments.pop("settings", {}), _Settings, "setting")
    decisive = {key: value for key, value in settings.items() if key not in _PACE}
    if "login_form" in decisive:  # a digest of a password would let others test their guesses
        decisive["login_form"] = sorted(decisive["login_form"])
    given, types = dict(arguments), arguments.pop("types", False)
    limits = Limits(**_checked(settings.pop("limits", {}), _Limits, "limit"))
    query = Query(**arguments, settings=Settings(**settings, limits=limits))
    # A file of values counts by what it holds, and names and columns by their order.
    given |= {key: list(getattr(query, key).items()) for key in ("each", "narrow", "columns") if getattr(query, key)}
    given |= {"examples": list(given["examples"].items())} if query.examples else {}
    given |= {"source": list(map(str, query.source))} if isinstance(query.source, tuple) else {}
    if query.post is not None:
        given["post"] = query.post
    fingerprint = _fingerprint([format, raw, given, decisive], arguments.get("template"), query)
    file = f"{name}.{'txt' if format == 'table' else format}"
    return Job(number, name, file, format, raw, types, query, fingerprint, inputs)


def _checked(given: Mapping[str, Any], kind: type, what: str) -> dict[str, Any]:
    """The values that are not null, with paths made absolute: a worker has another working folder."""
    for key in given:
        if key not in kind.__annotations__:
            raise InputError(f"unknown {what} {key!r}: {_advice(key, kind)}")
    present = {key: value for key, value in given.items() if value is not None}
    checked(present, kind, f"the value of a {what}", "write text in quotes, and numbers, true and false without")
    return {key: _absolute(value) if key in _PATHS else value for key, value in present.items()}


def _advice(key: str, kind: type) -> str:
    if key in _Settings.__annotations__ and kind is _Line:
        return f'write it as "settings": {{"{key}": ...}}'
    close = difflib.get_close_matches(key, kind.__annotations__, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(kind.__annotations__)}"


def _source(written: str) -> str:
    if written.startswith("@") and not Path(written).exists():
        return f"@{_absolute(written[1:])}"
    return written if _URL.match(written) else _absolute(written)


def _absolute(path: str) -> str:
    if not path or "\0" in path:
        raise InputError(f"{path!r} is not a path")
    return str(Path(path).absolute())


def _require_file_name(name: str) -> None:
    plain = all(unicodedata.category(character)[0] in "LMN" or character in "_-.+@=,()&'’ " for character in name)
    if not plain or name[0] in ".- " or name[-1] in ". " or _DEVICE.match(name):
        raise InputError(
            f"the name {name!r} cannot be a file's: use letters and digits, with spaces and _ - . & ' between them"
        )
    if len(name.encode()) > _NAME_BYTES:
        raise InputError(f"the name is too long for a file's: keep it within {_NAME_BYTES} bytes")
    if _folded(name) == Path(SUMMARY).stem:
        raise InputError(f"the name {name!r} is kept for the summary: choose another")
    if _folded(name).endswith(KEPT):
        raise InputError(f"a name that ends in {KEPT} is kept for an older table: choose another")


def _folded(name: str) -> str:
    """Names that some file system takes for the same."""
    return unicodedata.normalize("NFKC", name).casefold()


def _claim(job: Job, claims: dict[tuple[str, str], int]) -> Job:
    """No two jobs may write to one place."""
    folders = ((name, getattr(job.query, name)) for name in ("save", "track"))
    places = [("name", _folded(job.name)), *((name, str(path)) for name, path in folders if path)]
    for place in places:
        if place in claims:
            raise InputError(f'line {claims[place]} has the same "{place[0]}": give each job its own')
    claims.update(dict.fromkeys(places, job.line))
    return job


def _fingerprint(arguments: Any, template: str | None, query: Query) -> str:
    digest = hashlib.sha256(json.dumps(arguments, sort_keys=True).encode())
    if template is not None:  # editing a template changes the table
        digest.update(read_text(Path(template), "site template").encode())
    for source in query.source if isinstance(query.source, tuple) else [query.source]:
        if os.path.isfile(name := str(source).removeprefix("file://")):  # noqa: PTH113 (so does saving a source anew)
            with suppress(OSError), Path(name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]
