"""The user's files that a run reads, and that no output may therefore replace."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from segmenter.pipeline.searches.sources import pages_in
from segmenter.pipeline.searches.value_files import names_file
from segmenter.web.forms.posting import posted_file

_FILES = {
    "template": "the site template",
    "cookies": "the cookies file",
    "model": "the model",
    "track": "the tracked file",
    "saved": "the archive",
}


def input_files(arguments: Mapping[str, Any]) -> list[tuple[str, Path]]:
    """Each existing file that these arguments and settings name, with what it is called. They need not be valid."""
    return [(what, Path(path)) for what, path in _named(arguments) if os.path.isfile(path)]  # noqa: PTH113


def _named(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str | Path]]:
    for name, value in arguments.items():
        if name in ("each", "narrow") and isinstance(value, Mapping):
            named = (f"@{str(values).removeprefix('@')}" if key == "@" else values for key, values in value.items())
            yield from (("a file of values", file[0]) for file in map(names_file, named) if file)
        if name == "source":
            yield from _sources(value if isinstance(value, list | tuple) else [value])
        if not isinstance(value, str | os.PathLike):
            continue
        path = str(value)
        if name == "post" and (body := posted_file(value)):
            yield "the body to post", body
        if name in _FILES:
            yield _FILES[name], path
        if name in ("saved", "save"):
            yield "a saved site's index", Path(path, "pages.json")


def _sources(sources: Iterable[object]) -> Iterator[tuple[str, str | Path]]:
    for path in (str(source) for source in sources if isinstance(source, str | os.PathLike)):
        yield "the source", unquote(path.removeprefix("file://")) if path.startswith("file://") else path
        if file := names_file(path):
            yield "the file of addresses", file[0]
        if os.path.isdir(path):  # noqa: PTH112
            yield from (("a source", page) for page in pages_in(Path(path)))
