"""Labelled cases: a saved site, and the records of its list pages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from segmenter.errors import InputError
from segmenter.files import read_json
from segmenter.settings import StrPath

VERSION = 1


@dataclass(frozen=True)
class LabelledRecord:
    text: str
    other_texts: tuple[str, ...] = ()  # other readings that count as right
    detail_url: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    detail_fields: Mapping[str, str] = field(default_factory=dict)

    @property
    def texts(self) -> tuple[str, ...]:
        return self.text, *self.other_texts


@dataclass(frozen=True)
class LabelledList:
    url: str
    records: tuple[LabelledRecord, ...]


@dataclass(frozen=True)
class Case:
    name: str
    site: str  # cases of one site stay in one fold
    saved: Path
    lists: tuple[LabelledList, ...]


def load_cases(folders: Iterable[StrPath]) -> list[Case]:
    """Every case in or below these folders."""
    cases = []
    for folder in map(Path, folders):
        found = sorted(folder.rglob("gold.json"))
        if not found:
            raise InputError(f"no labelled case under {folder}: a case is a folder with gold.json and site/")
        cases += [_load_case(path) for path in found]
    return cases


def _load_case(path: Path) -> Case:
    gold = read_json(path, "labels file")
    name = path.resolve().parent.name
    try:
        if gold.get("version", 1) != VERSION:
            raise InputError(f"{path} has version {gold['version']!r}: upgrade list-segmenter to read it")
        lists = tuple(
            LabelledList(_text(page["url"]), tuple(_record(record) for record in page["records"]))
            for page in gold["lists"]
        )
    except KeyError as error:
        raise InputError(f"the labels file {path} lacks the key {error}: see docs/formats.md") from error
    except (AttributeError, TypeError) as error:
        raise InputError(f"the labels file {path} has a value of the wrong type: see docs/formats.md") from error
    if not lists:
        raise InputError(f"the labels file {path} names no list page: add one to its lists")
    return Case(name, str(gold.get("site") or name), path.parent / "site", lists)


def _record(record: Mapping[str, Any]) -> LabelledRecord:
    return LabelledRecord(
        _text(record["text"]),
        tuple(map(_text, record.get("other_texts", ()))),
        record.get("detail_url"),
        dict(record.get("fields", {}).items()),
        dict(record.get("detail_fields", {}).items()),
    )


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value
