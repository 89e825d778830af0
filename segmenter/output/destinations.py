"""The files that a run will write: their formats and names, checks before the work, and what becomes of older ones."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from segmenter.errors import InputError, MissingExtraError, ResultWarning, UsageError, cause_of
from segmenter.files import read_json, replacing
from segmenter.settings import StrPath, require_choice

KEPT = ".before-failure"
TEXT_FORMATS = ("table", "csv", "tsv", "json", "jsonl")
FORMATS = (*TEXT_FORMATS, "xlsx", "sqlite", "parquet")
TYPED_FORMATS = ("xlsx", "parquet", "sqlite", "json", "jsonl")
ONE_FILE_FORMATS = ("xlsx", "sqlite", "json")
_OTHER_SUFFIXES = {".db": "sqlite", ".ndjson": "jsonl", ".sqlite3": "sqlite", ".txt": "table"}
_SUFFIXES = {f".{name}": name for name in FORMATS[1:]} | _OTHER_SUFFIXES

Protected = Sequence[tuple[str, Path]]  # files that no table may replace, each with what it is called


def require_writable(path: Path) -> None:
    """Try what `replacing` will do: make a file beside the one that the path leads to."""
    try:
        target = path.resolve()
        if path.is_dir():
            raise UsageError(f"cannot write {path}: it is a folder; name a file")
        if path.exists() and not path.is_file():  # a pipe or a device
            return
        if not target.parent.is_dir():
            folder = target.parent if path.is_symlink() else path.parent
            raise UsageError(f"cannot write {path}: there is no folder {folder}")
        with tempfile.TemporaryFile(dir=target.parent, buffering=0) as trial:
            trial.write(b"\n")
    except UsageError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise UsageError(f"cannot write {path}: {cause_of(error)}; name another file") from error


def require_apart(outputs: Mapping[str, Path | None], inputs: Iterable[tuple[str, StrPath | None]]) -> None:
    """No output may take the place of an input or of another output. Each comes with what it is called."""
    claimed = [(what, Path(path)) for what, path in inputs if path and os.path.isfile(path)]  # noqa: PTH113
    for name, path in outputs.items():
        if path is None or str(path) == "-":
            continue
        require_writable(path)
        if lost := overwritten(path, claimed):
            raise UsageError(f"{name} would write over {lost}: name another file")
        if path.is_file() or not path.exists():
            claimed.append((f"the file of {name}", path))


def overwritten(path: Path, files: Iterable[tuple[str, Path]]) -> str | None:
    """Which of these files would be lost by writing a table to the path: what it is called, and where it is."""
    written = (path, _kept_path(path))
    at_risk = _with_saved_pages(files, [one.resolve() for one in written if one.is_file()])
    return next((f"{what}, {file}" for what, file in at_risk if any(_are_one(one, file) for one in written)), None)


def _with_saved_pages(files: Iterable[tuple[str, Path]], replaced: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """A saved site's index stands for the pages that it names. It is read only if a file in its folder is replaced."""
    for what, file in files:
        yield what, file
        if file.name != "pages.json" or not any(one.is_relative_to(file.parent.resolve()) for one in replaced):
            continue
        for index in _indexes(file):
            for entry in index.values() if isinstance(index, dict) else ():
                if isinstance(entry, dict) and isinstance(name := entry.get("file"), str) and "\0" not in name:
                    yield "a page of a saved site", file.parent / name


def _indexes(file: Path) -> Iterator[object]:
    """A saved site's index, and what a killed run has left in its journal. The run says what is wrong with either."""
    with suppress(InputError):
        yield read_json(file, "saved site's index")
    with suppress(OSError, ValueError, RecursionError):
        yield from map(json.loads, file.with_suffix(".journal").read_bytes().splitlines())


def replace_table(path: Path, write: Callable[[Path], object], *, complete: bool) -> Path | None:
    """Put what `write` writes in the place of the file. Returns where the older table stays, if it does.

    An incomplete table never costs the one that was there. That stays beside it, until a complete one is written.
    """
    kept = _kept_path(path)
    with replacing(path) as scratch:
        write(scratch)
        if not complete and path.is_file() and path.stat().st_size and not kept.exists():
            with replacing(kept) as copy:
                shutil.copy2(path, copy)
    if complete:
        with suppress(OSError):
            kept.unlink()
    return kept if not complete and kept.is_file() else None


def _kept_path(path: Path) -> Path:
    target = path.resolve() if path.is_symlink() else path
    return target.with_name(f"{target.stem}{KEPT}{target.suffix}")


def _are_one(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # one of them is still to be written
        return path.resolve() == other.resolve()


def format_for(path: Path, asked: str | None = None) -> str:
    """The format asked for, or else that of the extension. Call it before the work, which may be long."""
    name = asked or _SUFFIXES.get(path.suffix.lower())
    if name is None:
        raise UsageError(f"cannot tell the format of {path}: end it in {', '.join(_SUFFIXES)}, or give `format`")
    require_choice("format", name, FORMATS)
    if name == "parquet" and find_spec("pyarrow") is None:
        raise MissingExtraError.of("Parquet output", "parquet")
    return name


def paths_beside(path: Path, names: Iterable[str], protected: Protected) -> dict[str, Path]:
    """`NAME.TABLE.csv` for each table. A page chose the name, so one that is a protected file's gets a number."""
    paths: dict[str, Path] = {}
    for name in names:
        offers = (path.with_name(f"{path.stem}.{name}{f'_{n}' if n > 1 else ''}{path.suffix}") for n in count(1))
        paths[name] = next(one for one in offers if one not in paths.values() and not overwritten(one, protected))
    return paths


def refusal_of_one_stream(format: str) -> UsageError:
    suffix = "txt" if format == "table" else format
    return UsageError(
        f"with `tables`, {format} needs a file for each table: give -o NAME.{suffix}, and the others are written "
        f"beside it as NAME.TABLE.{suffix}; or use `format=json`, or an .xlsx or .sqlite file"
    )


def renamed_warnings(usual: Mapping[str, StrPath], taken: Mapping[str, StrPath]) -> list[ResultWarning]:
    """For the tables whose usual place was something of the user's."""
    return [
        ResultWarning("table-renamed", f"{place} is not this run's to replace, so the table {name} is {taken[name]}")
        for name, place in usual.items()
        if taken[name] != place
    ]


def kept_warnings(written: StrPath, kept: StrPath | None) -> list[ResultWarning]:
    """The warning that names an incomplete table and the older one, if that was kept."""
    text = f"{written} is incomplete, so the table that was there before is kept as {kept}"
    return [ResultWarning("table-kept", text)] if kept else []
