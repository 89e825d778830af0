"""Checks of the files that a run will write. They come before the work, which may be long."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from segmenter.errors import UsageError, cause_of
from segmenter.settings import StrPath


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
        for what, other in claimed:
            if _are_one(path, other):
                raise UsageError(f"{name} would write over {what}, {other}: name another file")
        if path.is_file() or not path.exists():
            claimed.append((f"the file of {name}", path))


def _are_one(path: Path, other: Path) -> bool:
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()
