"""Model files: JSON objects with a key for each part. docs/training.md describes the format."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
import numpy as np

from segmenter.errors import InputError
from segmenter.files import read_json
from segmenter.settings import StrPath

FORMAT = "list-segmenter model"
VERSION = 2
PARTS = ("records", "links", "boundaries", "fields", "muriel", "examples", "tables")
_FORMAT_1 = "list-segmenter tree model"  # it had the part `records` alone, at the top level
_MAX_MAGNITUDE = 1e12  # larger numbers are damage, and could overflow a score
_WAY_OUT = "make it again with 'segmenter train'"

Part = TypeVar("Part")


@cache
def shipped(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


def load_part(name: str, kind: type[Part], path: StrPath | None = None) -> Part:
    """One part of the model in this file. What the file lacks, or with no file, is the shipped model's."""
    stamp = None if path is None else _stamp(Path(path))
    if stamp is not None and name in _parts(*stamp):
        return cast("Part", _users_part(name, kind, *stamp))  # type: ignore[arg-type]
    return cast("Part", _shipped_part(name, kind))  # type: ignore[arg-type]


def require_model(path: StrPath) -> None:
    """Refuse a file that is no model before the work starts."""
    _parts(*_stamp(Path(path)))


def as_json(parts: Mapping[str, Any]) -> str:
    """The text of a model file, a line for each part."""
    plain = {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(parts, enc_hook=np.ndarray.tolist)}
    lines = [f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in plain.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def require_known(features: tuple[str, ...], is_known: Callable[[str], bool]) -> None:
    """For a part's `__post_init__`."""
    for feature in features:
        if not is_known(feature):
            raise ValueError(f"it uses the feature {feature!r:.60}, which this release does not have")


def _stamp(path: Path) -> tuple[Path, int, int]:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return path, -1, -1  # reading it says what is wrong
    return path.resolve(), status.st_mtime_ns, status.st_size


@cache
def _shipped_part(name: str, kind: Any) -> Any:
    """Every run reads these, and msgspec parses their numbers several times as fast as `json`."""
    return msgspec.convert(msgspec.json.decode(shipped(name).read_bytes())[name], kind, dec_hook=_array)


@lru_cache(maxsize=32)
def _users_part(name: str, kind: Any, path: Path, modified: int, size: int) -> Any:
    try:
        return msgspec.convert(_parts(path, modified, size)[name], kind, dec_hook=_array)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:  # JSON can spell half a character
        cause = str(error).replace("`$", f"`{name}")
        raise InputError(f"the model file {path} cannot be used ({cause}): {_WAY_OUT}") from None


@lru_cache(maxsize=8)
def _parts(path: Path, modified: int, size: int) -> dict[str, Any]:
    data = read_json(path, "model file")
    if not isinstance(data, dict) or data.pop("format", None) not in (FORMAT, _FORMAT_1):
        raise InputError(f"{path} is not a model file: make one with 'segmenter train'")
    version = data.pop("version", None)
    if version not in (1, VERSION):
        raise InputError(
            f"the model file {path} has version {version!r:.20}, and this release reads versions 1 and {VERSION}: "
            f"upgrade list-segmenter, or {_WAY_OUT}"
        )
    parts = {"records": data} if version == 1 else data
    if not parts or not set(parts) <= set(PARTS):
        raise InputError(f"the model file {path} must have some of the parts {', '.join(PARTS)} alone: {_WAY_OUT}")
    return parts


def _array(kind: Any, value: Any) -> Any:
    array = np.array(value)
    if array.dtype.kind not in "if" or not array.size or not (np.abs(array) < _MAX_MAGNITUDE).all():
        raise ValueError("Expected an array of finite numbers")
    return array
