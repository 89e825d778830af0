"""The files that a run will write: checks before the work, which may be long, and what becomes of an older table."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from segmenter.errors import UsageError, cause_of
from segmenter.files import replacing
from segmenter.settings import StrPath

KEPT = ".before-failure"


def require_writable(path: Path) -> None:
    """Try what `replacing` will do: make a file beside the one that the path leads to."""
    try:
        target = path.resolve()
        if path.is_dir():
            raise UsageError(f"cannot write {path}: it is a folder; name a file")
        if path.exists() and not path.is_file():  # a pipe or a device
            return
        if not target.parent.is_dir():
            raise UsageError(
                f"cannot write {path}: there is no folder {target.parent if path.is_symlink() else path.parent}"
            )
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
    return next((f"{what}, {file}" for what, file in files if any(_are_one(one, file) for one in written)), None)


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
