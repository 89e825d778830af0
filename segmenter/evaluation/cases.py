"""Labelled cases: a saved site, and the records of its list pages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from segmenter.errors import InputError
from segmenter.files import checked, read_json
from segmenter.settings import StrPath

VERSION = 1
LABELS_FILE = "gold.json"


@dataclass(frozen=True)
class LabelledRecord:
    text: str
    other_texts: tuple[str, ...] = ()  # other readings that count as right
    detail_url: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    detail_fields: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for key in ("fields", "detail_fields"):  # people write a year as a number, and a gap as null
            cells = {name: "" if value is None else str(value) for name, value in getattr(self, key).items()}
            object.__setattr__(self, key, cells)

    @property
    def texts(self) -> tuple[str, ...]:
        return self.text, *self.other_texts


@dataclass(frozen=True)
class LabelledList:
    url: str
    records: tuple[LabelledRecord, ...]


@dataclass(frozen=True)
class DraftedWith:
    """The arguments of `extract` that a draft's labels came from."""

    examples: Mapping[str, tuple[str, ...]] | None = None
    columns: str | None = None
    list_number: int | None = None
    within: str | None = None
    links: str | None = None


@dataclass(frozen=True)
class _Labels:
    lists: tuple[LabelledList, ...]
    site: Any = None
    draft: Any = None
    traits: Any = None


@dataclass(frozen=True)
class Case:
    name: str
    site: str  # cases of one site stay in one fold
    saved: Path
    lists: tuple[LabelledList, ...]
    draft: DraftedWith | None = None  # if the product made its labels, and nobody has said that they are checked
    has_every_list: bool = False  # and not the main one alone

    @property
    def labels_file(self) -> Path:
        return self.saved.with_name(LABELS_FILE)


def files_of(cases: Iterable[Case]) -> Iterator[tuple[str, Path]]:
    """The files that no output may replace, each with what it is called."""
    for case in cases:
        yield "a labels file", case.labels_file
        yield "a saved site's index", case.saved / "pages.json"


def load_cases(folders: Iterable[StrPath]) -> list[Case]:
    """Every case in or below these folders."""
    cases = []
    for folder in map(Path, folders):
        found = sorted(folder.rglob(LABELS_FILE))
        if not found:
            raise InputError(f"no labelled case under {folder}: a case is a folder with {LABELS_FILE} and site/")
        cases += [_load_case(path) for path in found]
    return cases


def _load_case(path: Path) -> Case:
    plain = read_json(path, "labels file")
    if isinstance(plain, dict) and plain.get("version", 1) != VERSION:
        raise InputError(f"{path} has version {plain['version']!r}: upgrade list-segmenter to read it")
    gold = checked(plain, _Labels, f"the labels file {path}", "see docs/formats.md")
    if not gold.lists:
        raise InputError(f"the labels file {path} names no list page: add one to its lists")
    name = path.resolve().parent.name
    drafted = gold.draft if isinstance(gold.draft, dict) else {}
    draft = checked(drafted, DraftedWith, f"the draft in {path}", "take it out") if gold.draft else None
    has_every_list = isinstance(gold.traits, list) and "every-list" in gold.traits
    return Case(name, str(gold.site or name), path.parent / "site", gold.lists, draft, has_every_list)
