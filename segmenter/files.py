"""Reading and writing the files that users keep."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from segmenter.errors import InputError, cause_of

Checked = TypeVar("Checked")


def read_bytes(path: Path, what: str) -> bytes:
    """The content of a file. `what` names it in errors."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"cannot read the {what} {str(path)!r}: {error}") from error


def read_text(path: Path, what: str) -> str:
    """The text of a file in UTF-8, or in the UTF-16 that Windows tools write."""
    data = read_bytes(path, what)
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"the {what} {path} is not UTF-8 text (byte {error.start}): save it as UTF-8") from error


def read_json(path: Path, what: str) -> Any:
    text = read_text(path, what)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the {what} {path} is not valid JSON: {error}") from error


def checked(data: Any, kind: type[Checked], where: str, way_out: str) -> Checked:
    """Plain JSON data as `kind`. The error names the key that is missing, unknown or out of range, by its path."""
    import msgspec

    try:
        return msgspec.convert(data, kind)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:  # JSON can spell half a character
        raise InputError(f"{where} cannot be used ({error}): {way_out}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` on success, so that no reader sees half a file."""
    if path.exists() and not path.is_file() and not path.is_dir():  # a pipe or a device must not be replaced
        yield path
        return
    target = path.resolve()
    scratch = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        yield scratch
        if target.is_file():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {cause_of(error)}") from error
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()
