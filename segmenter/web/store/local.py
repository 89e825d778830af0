"""The files beside a page that was opened from disk."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from segmenter.errors import InputError, cause_of
from segmenter.settings import Limits
from segmenter.web.http.messages import Request, Response
from segmenter.web.store.saved import read_page_file

_PAGE_SUFFIXES = frozenset({"", ".asp", ".aspx", ".cfm", ".htm", ".html", ".jsp", ".php", ".shtml", ".xhtml"})


class LocalFiles:
    """Reads pages in and below the start file's folder. A downloaded page must not get at any other file."""

    def __init__(self, start_url: str, limits: Limits) -> None:
        self._start = _path(start_url)
        self._limits = limits

    def includes(self, url: str, suffixes: frozenset[str] = _PAGE_SUFFIXES) -> bool:
        path = _path(url)
        if path is None or self._start is None or not path.is_relative_to(self._start.parent):
            return False
        hidden = any(part.startswith(".") for part in path.relative_to(self._start.parent).parts)
        return path == self._start or (not hidden and path.suffix.lower() in suffixes)

    def get(self, request: Request) -> Response:
        """The caller has checked that it `includes` the URL."""
        path = _path(request.url)
        assert path is not None
        if request.method != "GET":
            raise InputError("a form cannot be sent to a file: give the page's URL instead")
        try:
            # Mirroring tools keep the query in the file's name, and save a folder's page as index.html.
            query = unquote(urlsplit(request.url).query)
            if query and "/" not in query and (mirrored := path.with_name(f"{path.name}?{query}")).is_file():
                path = path if mirrored.is_symlink() else mirrored
            if path.is_dir() and not (path / "index.html").is_symlink():
                path /= "index.html"
            return Response(request.url, "", read_page_file(path, self._limits, str(path)))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {path}: {cause_of(error)}") from error


def _path(url: str) -> Path | None:
    try:
        parts = urlsplit(url)
        if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
            return None
        path = unquote(parts.path, errors="surrogateescape")
        return Path(path.removeprefix("/") if os.name == "nt" else path).resolve()
    except (OSError, ValueError, RuntimeError):
        return None
