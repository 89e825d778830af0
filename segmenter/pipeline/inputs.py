"""The user's files that a run reads, and that no output may therefore replace."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from segmenter.pipeline.searches.values import names_file

_FILES = {
    "source": "the source",
    "template": "the site template",
    "cookies": "the cookies file",
    "model": "the model",
    "saved": "the archive",
}


def input_files(arguments: Mapping[str, Any]) -> list[tuple[str, Path]]:
    """Each existing file that these arguments and settings name, with what it is called. They need not be valid."""
    return [(what, Path(path)) for what, path in _named(arguments) if os.path.isfile(path)]  # noqa: PTH113


def _named(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str | Path]]:
    for name, value in arguments.items():
        if name in ("each", "narrow") and isinstance(value, Mapping):
            yield from (("a file of values", file[0]) for values in value.values() if (file := names_file(values)))
        if not isinstance(value, str | os.PathLike):
            continue
        path = str(value)
        if name in _FILES:
            yield _FILES[name], unquote(path.removeprefix("file://")) if path.startswith("file://") else path
        if name in ("saved", "save"):
            yield "a saved site's index", Path(path, "pages.json")
