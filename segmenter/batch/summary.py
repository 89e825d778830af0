"""The summary of a batch: a line for each job. It grows as jobs end, so it is also what a rerun resumes from."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from segmenter.errors import InputError
from segmenter.files import checked, read_text, replacing

VERSION = 1
_IF_ANY = ("notes", "tables", "other_files")

JobStatus = Literal["done", "empty", "partial", "failed", "invalid", "pending"]


@dataclass(frozen=True)
class Entry:
    """docs/batch.md describes each field."""

    line: int
    name: str | None
    status: JobStatus
    file: str | None = None
    records: int = 0
    pages: int = 0
    method: str | None = None
    confidence: float | None = None
    seconds: float = 0.0
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    failed_pages: list[str] = field(default_factory=list)
    fingerprint: str | None = None
    notes: list[str] = field(default_factory=list)
    tables: dict[str, int] = field(default_factory=dict)
    other_files: list[str] = field(default_factory=list)

    def as_line(self) -> str:
        # ASCII, so that a line which a kill cut short is still text.
        given = {key: value for key, value in asdict(self).items() if value or key not in _IF_ANY}
        return json.dumps({"version": VERSION, **given}) + "\n"


def read_summary(path: Path) -> list[Entry]:
    """The entries of an earlier run, less a last line that it did not finish."""
    if not path.exists():
        return []
    *lines, last = read_text(path, "summary").split("\n")
    entries = []
    # Lines are added only after a whole summary, so a file of one unended line is someone else's.
    for number, line in enumerate(lines or filter(None, [last]), 1):
        try:
            stored = json.loads(line)
            version = stored["version"]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"line {number} of {path} is not a job's summary: move the file away") from error
        if version != VERSION:
            raise InputError(f"{path} has version {version!r}: upgrade list-segmenter to resume from it")
        entries.append(checked(stored, Entry, f"line {number} of {path}", "move the file away"))
    return entries


def write_summary(path: Path, entries: Iterable[Entry]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="ascii", newline="") as out:
        out.writelines(entry.as_line() for entry in entries)


def append_to_summary(path: Path, entry: Entry) -> None:
    with path.open("a", encoding="ascii", newline="") as out:
        out.write(entry.as_line())
