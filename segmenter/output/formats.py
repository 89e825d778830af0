"""The output formats, and which one a file name means."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from segmenter.errors import MissingExtraError, UsageError
from segmenter.settings import require_choice

TEXT_FORMATS = ("table", "csv", "tsv", "json", "jsonl")
FORMATS = (*TEXT_FORMATS, "xlsx", "sqlite", "parquet")
TYPED_FORMATS = ("xlsx", "parquet", "sqlite", "json", "jsonl")
_SUFFIXES = {f".{name}": name for name in FORMATS[1:]} | {
    ".db": "sqlite",
    ".ndjson": "jsonl",
    ".sqlite3": "sqlite",
    ".txt": "table",
}


def format_for(path: Path, asked: str | None = None) -> str:
    """The format asked for, or else that of the extension. Call it before the work, which may be long."""
    name = asked or _SUFFIXES.get(path.suffix.lower())
    if name is None:
        raise UsageError(f"cannot tell the format of {path}: end it in {', '.join(_SUFFIXES)}, or give `format`")
    require_choice("format", name, FORMATS)
    if name == "parquet" and find_spec("pyarrow") is None:
        raise MissingExtraError.of("Parquet output", "parquet")
    return name
