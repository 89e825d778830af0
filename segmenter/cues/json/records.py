"""One JSON record as cells: each value as text, under the path of its keys."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from html import unescape
from html.entities import html5
from itertools import chain, count
from typing import Any

from segmenter.errors import LimitError
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.data.json_text import Number, dumps
from segmenter.page.urls import image_source, link_target

KeyPath = tuple[str, ...]
Flat = dict[str, str]

WRAPPERS = frozenset({"_source", "attributes", "document", "fields", "item", "node", "properties", "resource"})
BOOKKEEPING = frozenset({"@context", "@type", "__typename", "__id", "cursor"})
_TYPES = ("@type", "__typename")
_DEEPEST_REFERENCE = 12  # levels of a record through which references are followed
_MOST_SHARED_VALUES = 5_000  # in one record; references can multiply them without end
_SEPARATORS = ("; ", ", ")  # in an array, and in the arrays of its members
_ENTITY = regex(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w{2,32}));")
_TAG = regex(r"<(/?)([a-zA-Z][\w:-]*)(?:\s[^<>]*)?/?>")
_STANDS_ALONE = frozenset({"br", "hr", "img"})
_ELEMENTS = _STANDS_ALONE | frozenset(
    "a abbr b blockquote code dd div dl dt em figure font h1 h2 h3 h4 h5 h6 i input li mark ol p pre small source span "
    "strong sub sup table tbody td th thead time tr u ul wbr".split()
)


@dataclass(slots=True)
class JsonRecord:
    """An array in a record is a cell for each of its members' keys. `inner` has those members as records."""

    cells: dict[KeyPath, str] = field(default_factory=dict)
    inner: dict[KeyPath, list[JsonRecord]] = field(default_factory=dict)
    types: dict[KeyPath, str] = field(default_factory=dict)  # they get a column only where they differ


def record_of(member: Any, entities: Mapping[str, Any]) -> JsonRecord:
    """`entities` has what a `__ref` stands for."""
    record = JsonRecord()
    _Flattening(entities).add(record, member, (), depth=0, arrays=0, is_shared=False)
    return record


class _Flattening:
    def __init__(self, entities: Mapping[str, Any]) -> None:
        self._entities = entities
        self._seen: set[int] = set()
        self._room = _MOST_SHARED_VALUES

    def add(self, record: JsonRecord, value: Any, path: KeyPath, depth: int, arrays: int, is_shared: bool) -> None:
        """Put the value in the record. Data that is a plain tree is never cut, however large."""
        if isinstance(value, dict) and isinstance(reference := value.get("__ref"), str):
            value, is_shared = self._entities.get(reference), True
        if is_shared:
            self._room -= 1
        if not isinstance(value, dict | list):
            _add_text(record, value, path)
            return
        is_shared = is_shared or id(value) in self._seen
        self._seen.add(id(value))
        if is_shared and (depth >= _DEEPEST_REFERENCE or self._room < 0):
            record.cells[path] = ""
        elif isinstance(value, dict):
            for key, member in value.items():
                if key not in BOOKKEEPING:
                    self.add(record, member, (*path, key), depth + 1, arrays, is_shared)
                elif key in _TYPES and isinstance(member, str):
                    record.types[(*path, key)] = member
        elif value and isinstance(value[0], list) and _is_numbers(value):
            record.cells[path] = dumps(value)  # an outline or a matrix, whose brackets are part of what it says
        else:
            members = [JsonRecord() for _ in value]
            for inner, member in zip(members, value, strict=True):
                self.add(inner, member, (), depth + 1, arrays + 1, is_shared)
            _add_array(record, members, path, _SEPARATORS[min(arrays, 1)])


def _is_numbers(array: list[Any]) -> bool:
    pending, seen = [array], set()
    while pending:
        value = pending.pop()
        if isinstance(value, list) and id(value) not in seen:
            seen.add(id(value))
            pending += value
        elif not isinstance(value, Number):
            return False
    return True


def _add_array(record: JsonRecord, members: list[JsonRecord], path: KeyPath, separator: str) -> None:
    """Each member keeps its place in every cell, so the nth values of the cells belong together."""
    keys = dict.fromkeys(key for member in members for key in member.cells)
    for key in keys:
        texts = [member.cells.get(key, "") for member in members]
        if len(texts) > 1:
            texts = ['"' + text.replace('"', '""') + '"' if separator in text else text for text in texts]
        record.cells[path + key] = separator.join(texts).strip() if any(texts) else ""
    if any(keys):
        record.inner[path] = members


def _add_text(record: JsonRecord, value: Any, path: KeyPath) -> None:
    if isinstance(value, Number):
        record.cells[path] = value
    elif isinstance(value, str):
        text = value.encode(errors="replace").decode().replace("\0", "").strip()  # JSON can spell half a character
        record.cells[path], link = _shown(text) if "<" in text or "&" in text else (text, None)
        if link:
            record.cells[(*path, "url")] = link
    else:
        record.cells[path] = "" if value is None else str(value).lower()


def _shown(text: str) -> tuple[str, str | None]:
    """What a browser shows of a value that is HTML, and the address of its only link. Other text stays as it is."""
    if not _is_markup(text):
        return _ENTITY.sub(_character, text), None
    try:
        page = Page(f"<!doctype html><body>{text}")
    except LimitError:
        return text, None
    links = {target for node in page.find("a") if (target := link_target(node))}
    pictures = filter(None, map(image_source, page.find("img")))
    return page.text() or next(pictures, text), links.pop() if len(links) == 1 else None


def _character(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else unescape(entity[0])


def _is_markup(text: str) -> bool:
    """It has a whole element, and nothing in angle brackets that a parser would drop, such as `List<Name>`."""
    tags = [(bool(slash), name.lower()) for slash, name in _TAG.findall(text)]
    closed = {name for is_end, name in tags if is_end}
    names = {name for is_end, name in tags if not is_end}
    return bool(names & _ELEMENTS & (closed | _STANDS_ALONE)) and names <= _ELEMENTS | closed


class KeyNames:
    """The columns' names. A path keeps the name that it first got, whichever other keys a record has."""

    def __init__(self) -> None:
        self._names: dict[KeyPath, str] = {}
        self._taken: set[str] = set()
        self._first_types: dict[KeyPath, str] = {}

    def __getitem__(self, path: KeyPath) -> str:
        return self._names[path]

    def rows(self, records: Sequence[JsonRecord]) -> list[Flat]:
        names = self._names
        self._add(dict.fromkeys(path for record in records for path in record.cells if path not in names))
        types = (pair for record in records for pair in record.types.items() if pair[0] not in names)
        self._add(dict.fromkeys(path for path, name in types if self._first_types.setdefault(path, name) != name))
        cells = (record.cells | record.types for record in records)
        return [{names[path]: text for path, text in own.items() if path in names} for own in cells]

    def _add(self, paths: Iterable[KeyPath]) -> None:
        """Of two that would have one name, the plainer path gets it."""
        for path in sorted(paths, key=lambda path: (len(path), sum(map(len, path)))):
            name = _name(path)
            short = _name(path[1:]) if len(path) > 1 and path[0] in WRAPPERS else name
            offers = chain([short, name], (f"{name}_{number}" for number in count(2)))
            self._names[path] = next(offer for offer in offers if offer not in self._taken)
            self._taken.add(self._names[path])


@lru_cache(maxsize=4096)
def _name(path: KeyPath) -> str:
    return "_".join(filter(None, map(snake_case, path))) or "value"


@lru_cache(maxsize=4096)
def snake_case(key: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", key)).strip("_").lower()
