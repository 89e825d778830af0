"""A saved site: a folder with `pages.json` and the pages' raw bytes. docs/fetching.md gives the format."""

import gc
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from stat import S_ISREG
from typing import Any, Required, TypedDict

from segmenter.errors import InputError, ResultWarning, cause_of
from segmenter.files import checked, read_json, replacing
from segmenter.page.urls import canonical, resolve, route_in
from segmenter.settings import Limits
from segmenter.web.http.messages import Request, Response

VERSION = 1
INDEX = "pages.json"
JOURNAL = "pages.journal"  # entries that are not yet in the index, one on a line
LOCK = ".lock"
_AGAIN = "save the site again"


class _Entry(TypedDict, total=False):
    """What the index has for one request. Other fields are kept, and ignored."""

    file: Required[str]
    content_type: str | None
    url: str | None
    in_session: bool | int | None
    after: str | None
    rendered: bool | int | None
    routed: bool | None
    headers: dict[str, str] | None
    saved: object


class SavedSite:
    """Answers for one request at a time, as the network does."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        if not os.path.isfile(folder / INDEX):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            raise InputError(f"{folder} is not a saved site, as it has no {INDEX}: make one with `save`")
        self._folder = folder.absolute()
        self._limits = limits
        self._entries = _checked(read_json(folder / INDEX, "saved site's index"), folder / INDEX)
        self._entries.update(_read_journal(folder / JOURNAL))
        self._names: dict[str, str] = {}  # by canonical form, once a request has needed that
        self._written: set[str] = set()  # the files that this run has saved
        self._opening: str | None = None  # a digest of the run's search, or else of its first request

    def begin_source(self) -> None:
        self._opening = None

    def get(self, request: Request) -> Response | None:
        """In a session, `/results?page=2` is another page after another search, so an entry notes what it followed."""
        entry = self._plain_entry(request)
        if self._opening is None or request.is_search:
            self._opening = (entry and entry.get("after")) or _digest(request.without_route.key)
        elif entry is not None and entry.get("after", self._opening) != self._opening:
            entry = self._entries.get(f"AFTER {self._opening} {request.key}")
        return entry and self._response(entry, request.url)

    def _plain_entry(self, request: Request) -> _Entry | None:
        entry = self._entries.get(self._filed_as(request))
        if entry is None and route_in(request.url):  # a page that is not `routed` stands for all of its routes
            entry = self._plain_entry(request.without_route)
            return None if entry is None or entry.get("routed") else entry
        return entry

    def _filed_as(self, request: Request) -> str:
        """The name of its entry, which may spell its URL in another way."""
        if (name := request.name) in self._entries:
            return name
        self._names = self._names or {_key(name): name for name in self._entries}
        return self._names.get(request.key, name)

    def _response(self, entry: _Entry, asked: str) -> Response:
        url, file = resolve(final, asked) if (final := entry.get("url")) else asked, entry["file"]
        if url is None:
            raise InputError(f"the saved site gives no valid final URL for {asked}: {_AGAIN}")
        try:
            path = self._folder / file
            is_plain = path.name == file != ".." and not path.is_symlink()
            if not is_plain and not path.resolve().is_relative_to(self._folder.resolve()):
                raise InputError(f"the saved site names {file!r}, which is outside its folder: {_AGAIN}")
            body = read_page_file(path, self._limits, asked)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot read {file!r} in {self._folder} ({cause_of(error)}): {_AGAIN}") from error
        return Response(
            url,
            entry.get("content_type") or "",
            body,
            in_session=bool(entry.get("in_session")),
            rendered=bool(entry.get("rendered")),
            headers=entry.get("headers") or {},
            saved_at=None if file in self._written else _saved_at(entry, path),
        )


class SavingSite(SavedSite):
    """A saved site that grows. It opens at any moment, even after a kill.

    A page's file is whole before a line of the journal names it. The index is rewritten only when it has doubled,
    and at the end, so the time spent is linear in the number of pages. When a write fails, as on a full disk, saving
    ends with a warning and the run goes on.
    """

    def __init__(self, folder: Path, limits: Limits, warnings: list[ResultWarning]) -> None:
        self._warnings = warnings
        self._has_failed = False
        with ExitStack() as held:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):  # one that has every page already may well be read-only
                    held.callback(_locked(folder).release)
                if not (folder / INDEX).exists() or not (folder / INDEX).stat().st_size:
                    _write_index(folder, {})
            except (OSError, ValueError) as error:
                cause = cause_of(error)
                raise InputError(f"cannot save to {folder} ({cause}): give a folder that can be written") from error
            super().__init__(folder, limits)
            self._indexed = len(self._entries)
            self._merge()  # what a killed run left in the journal may end in half a line
            self._held = held.pop_all()

    def get(self, request: Request) -> Response | None:
        try:
            response = super().get(request)
        except InputError:  # a file that has gone is a page to fetch again
            return None
        # As is one that a power cut left empty, or with zeros for its last block.
        return response if response and response.body.strip() and not response.body.endswith(bytes(8)) else None

    def put(self, request: Request, response: Response) -> None:
        if self._has_failed:  # the journal may end in half a line
            return
        name, key = self._name_for(request)
        file = f"{_digest(key)}.html"
        entry: Any = {"file": file, "content_type": response.content_type}
        extras = {
            "url": response.url != request.url and response.url,
            "in_session": response.in_session,
            "after": response.in_session and self._opening != _digest(key) and self._opening,
            "rendered": response.rendered,
            "routed": response.rendered,
            "headers": dict(response.headers),
            "saved": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        entry.update((field, value) for field, value in extras.items() if value)
        with self._writing():
            with replacing(self._folder / file) as scratch:
                scratch.write_bytes(response.body)
            self._append({name: entry})
            self._written.add(file)
            self._entries[name] = entry
            if self._names:
                self._names[key] = name
        if len(self._entries) >= 2 * self._indexed:
            self._merge()

    def remove(self, request: Request) -> None:
        """Take out a page that turned out not to be the one that was asked for."""
        name, key = self._name_for(request)
        if (entry := self._entries.pop(self._filed_as(request) if name == request.name else name, None)) is None:
            return
        with self._writing():
            if entry["file"] == f"{_digest(key)}.html":  # a file of the user's is left alone
                (self._folder / entry["file"]).unlink(missing_ok=True)
            if not self._has_failed:
                self._append({})  # so that the index is written again

    def close(self) -> None:
        with self._held:
            self._merge()

    def _name_for(self, request: Request) -> tuple[str, str]:
        """The name of its entry, and the key that its file is named after."""
        if (earlier := self._plain_entry(request)) and earlier.get("after", self._opening) != self._opening:
            return (f"AFTER {self._opening} {request.key}",) * 2
        return request.name, request.key

    def _append(self, entries: dict[str, _Entry]) -> None:
        with (self._folder / JOURNAL).open("a", encoding="ascii") as journal:
            journal.write(json.dumps(entries) + "\n")

    def _merge(self) -> None:
        """Move the journal's entries into the index."""
        if (self._folder / JOURNAL).exists():
            with self._writing():
                _write_index(self._folder, self._entries)
                (self._folder / JOURNAL).unlink(missing_ok=True)
                self._indexed = len(self._entries)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, InputError) as error:
            if not self._has_failed:
                cause = cause_of(error.__cause__ or error)
                text = f"not every page could be saved to {self._folder} ({cause}): a rerun fetches those it lacks"
                self._warnings.append(ResultWarning("save-failed", text))
            self._has_failed = True


def _locked(folder: Path) -> Any:
    """Each run writes the whole index, so a second would undo the first's. The system frees a killed run's lock."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK, blocking=False, thread_local=False)
    for _ in range(2):
        with suppress(Timeout):
            lock.acquire()
            return lock
        gc.collect()  # a stream that was dropped unfinished holds the lock until it is collected
    raise InputError(f"another run is saving to {folder}: let it end, or give `save` another folder")


def read_page_file(path: Path, limits: Limits, name: str) -> bytes:
    """A page's bytes, unless there are too many or the file is a pipe or device that might never end."""
    status = path.stat()
    if not S_ISREG(status.st_mode):
        raise OSError(0, "it is not a file")
    if status.st_size > limits.page_bytes:
        raise limits.refusal("page_bytes", f"{name} has {status.st_size:,} bytes")
    return path.read_bytes()


def _saved_at(entry: _Entry, path: Path) -> datetime:
    try:
        return datetime.fromisoformat(str(entry.get("saved"))).astimezone(UTC)
    except (ValueError, OverflowError):
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:24]


def _key(name: str) -> str:
    if name.startswith("POST "):
        url, _, digest = name.removeprefix("POST ").rpartition(" ")
        return f"POST {canonical(url)} {digest}"
    return canonical(name)


def _checked(index: Any, path: Path) -> dict[str, _Entry]:
    if not isinstance(index, dict):
        raise InputError(f"{path} is not an object of URLs: {_AGAIN}")
    if (version := index.pop("version", VERSION)) != VERSION:
        raise InputError(f"{path} has version {version!r}: upgrade list-segmenter to read it")
    for name, entry in index.items():
        checked(entry, _Entry, f"the entry for {name!r} in {path}", _AGAIN)
    return index


def _read_journal(path: Path) -> dict[str, _Entry]:
    entries = {}
    try:
        # What follows the last line break is a line that a kill cut short.
        for line in path.read_bytes().split(b"\n")[:-1] if path.is_file() else ():
            entries.update(_checked(json.loads(line), path))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: delete it, and the pages that it names are fetched again") from error
    return entries


def _write_index(folder: Path, entries: dict[str, _Entry]) -> None:
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
    with replacing(folder / INDEX) as scratch:
        scratch.write_text(f"{{\n{lines}\n}}\n", encoding="ascii")
