"""A run's sources: addresses, files, a folder of pages, or a file of addresses."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from segmenter.errors import InputError, UsageError, cause_of
from segmenter.page import Page
from segmenter.page.data.feeds import unpacked
from segmenter.page.decoding import require_html
from segmenter.page.urls import is_web, resolve
from segmenter.passwords import quotable, without_secrets
from segmenter.pipeline.searches.value_files import TABLES, names_file, read_column, read_table
from segmenter.settings import Settings, StrPath

Source = StrPath | Page

_PIECE = 1 << 20
_PAGES = (".html", ".htm", ".xhtml", ".shtml", ".mhtml", ".mht", ".json", ".jsonl", ".xml")


def read_sources(given: object, settings: Settings) -> Source | tuple[Source, ...]:
    """One source, or each of several once. Folders and files of addresses are listed here, before any request."""
    if isinstance(given, str | os.PathLike | Page):
        if _members(given) is None:
            return given
        given = [given]
    if not isinstance(given, list | tuple) or not given:
        hint = "the list is empty" if isinstance(given, list | tuple) else "use segmenter.Page(content)"
        raise UsageError(f"the source is a URL, a path, a Page or a list of those, not {type(given).__name__}: {hint}")
    sources: dict[Source, None] = {}
    for source in given:
        if not isinstance(source, str | os.PathLike | Page):
            raise UsageError(f"a source is a URL, a path or a Page, not {type(source).__name__}")
        sources.update(dict.fromkeys(_members(source) or [source]))
        if len(sources) > settings.limits.searches:
            raise settings.limits.refusal("searches", "there are too many sources")
    for source in sources:
        if isinstance(source, str) and "://" in source and not source.lower().startswith("file:"):
            opened(source, settings)
    logins = {source: urlsplit(source.strip())[:2] for source in sources if isinstance(source, str) and is_web(source)}
    for source, login in logins.items():
        if "@" in login[1] and login != logins.get(str(next(iter(sources)))):
            text = "has a password of its own, and a run sends only its first source's: give it a run of its own"
            raise UsageError(f"{name_of(source)} {text}")
    return tuple(sources)


def name_of(source: object) -> str:
    """For those whom a table is handed to: an address less its secrets, or a file's name less its folder."""
    name = (source.url or "a page") if isinstance(source, Page) else str(source).strip()
    return without_secrets(name) if is_web(name) else Path(name).name


def opened(source: Source, settings: Settings) -> Page | str:
    """The source as a page, or as a URL that is yet to be fetched."""
    if isinstance(source, Page):
        return source
    name = os.fspath(source)
    if is_web(name.strip()):
        if url := resolve(name, ""):
            return url
        raise UsageError(f"{quotable(name)!r} is not a valid URL: check its host and port")
    if scheme := re.match(r"(?!file:)([a-z][\w+.-]+)://", name, re.IGNORECASE):
        raise UsageError(f"{scheme[1]}:// is not supported: give an http or https URL, or an HTML file")
    return read_file(Path(local_path(name)), settings)


def local_path(name: str) -> str:
    """The path that a file:// address stands for, or any other name as it is."""
    if not name.lower().startswith("file://"):
        return name
    from urllib.request import url2pathname

    return url2pathname(re.sub(r"(?i)^file://(?:localhost(?=/))?", "", name))


def read_page(stream: BinaryIO, name: str, url: str, settings: Settings) -> Page:
    """The page in a file or a pipe, which is read no further than the limit."""
    limits = settings.limits
    received = bytearray()
    while piece := stream.read(_PIECE):  # one read of the limit's size would claim that much memory
        received += piece
        if len(received) > limits.page_bytes:
            raise limits.refusal("page_bytes", f"{name} has too many bytes")
    data = unpacked(bytes(received), limits)
    require_html(data, "", name)
    return Page(data, url, encoding=settings.encoding, limits=limits)


def read_file(path: Path, settings: Settings, url: str | None = None) -> Page:
    try:
        with path.open("rb") as stream:
            return read_page(stream, str(path), url or path.absolute().as_uri(), settings)
    except (OSError, ValueError) as error:
        if "<" in str(path):
            raise UsageError("the source looks like HTML: pass segmenter.Page(html, url)") from error
        way_out = "give an HTML file, or a URL with its https://"
        raise InputError(f"cannot read {quotable(str(path))}: {cause_of(error)}; {way_out}") from None


def _members(source: Source) -> list[Source] | None:
    """The sources that a folder or a file of addresses stands for. None for any other."""
    if isinstance(source, Page):
        return None
    if os.path.isdir(source):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        if Path(source, "pages.json").exists():
            raise InputError(f"{source} is the folder of a saved site: give the list's URL, and `saved={source}`")
        if not (pages := pages_in(Path(source))):
            raise InputError(f"the folder {source} has no page: its files must end in {', '.join(_PAGES)}")
        return [*pages]
    file = names_file(source) if not os.path.exists(source) else None  # noqa: PTH110
    return [*_addresses_in(*file)] if file else None


def pages_in(folder: Path) -> list[Path]:
    """In the order of their names, with 2 before 10."""
    pages = (path for path in folder.iterdir() if path.suffix.lower() in _PAGES and path.is_file())
    pages = (path for path in pages if not path.name.startswith("."))
    return sorted(pages, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.casefold()))


def _addresses_in(path: Path, column: str | None) -> Iterator[str]:
    values: Iterable[str]
    if column is None and path.suffix.lower() in TABLES:
        header, rows = read_table(path)
        columns = [cells for cells in zip(header, *rows, strict=True) if any(map(is_web, cells))]
        if len(columns) > 1:
            names = ", ".join(cells[0] for cells in columns if not is_web(cells[0])) or "give the file a header"
            raise UsageError(f"{path} has addresses in several columns: name one, as in @{path}:COLUMN ({names})")
        values = filter(None, columns[0] if columns else ())
    else:
        values = (line for line in read_column(path, column, "") if not line.startswith("#"))
    count = 0
    for number, value in enumerate(values):
        if is_web(value):
            count += 1
            yield value
        elif number or column is not None or re.search(r"\w[./]\w", value):  # or else it is a heading
            raise InputError(f"{quotable(value)[:100]!r} in {path} is no address: write it with its https://")
    if not count:
        raise InputError(f"the file {path} has no address: write one on each line, with its https://")
