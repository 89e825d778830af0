"""The SQLite file of `track`. docs/tracking.md describes its tables."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from segmenter.errors import InputError

VERSION = 1
_APPLICATION = 0x4C534547  # "LSEG"
_SCHEMA = (
    "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE rows (
    id INTEGER PRIMARY KEY, search TEXT NOT NULL, cells TEXT NOT NULL, detail_url TEXT, page_url TEXT NOT NULL,
    has_details INTEGER NOT NULL, first_seen TEXT NOT NULL, last_changed TEXT NOT NULL, removed TEXT
)""",
    """CREATE TABLE earlier (
    id INTEGER NOT NULL REFERENCES rows, cells TEXT NOT NULL, detail_url TEXT, since TEXT NOT NULL, until TEXT NOT NULL
)""",
    "CREATE INDEX earlier_by_id ON earlier (id)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
_KEEP_EARLIER = "INSERT INTO earlier SELECT id, cells, detail_url, last_changed, ? FROM rows WHERE id = ?"
_UPDATE = "UPDATE rows SET cells = ?, detail_url = ?, page_url = ?, has_details = ? WHERE id = ?"
_INSERT = "INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)"


class About(msgspec.Struct):
    """All that the file knows besides its rows."""

    search: dict[str, object] = {}  # the arguments that say which list it is
    sources: list[str] = []
    template: str = ""  # as its file would have it
    taught_by: str = ""  # a digest of the examples and the template that the user gave
    columns: list[str] = []
    ranked: list[str] = []  # the columns that start with the row's place in the list
    runs: int = 0
    complete_runs: int = 0
    last_run: str = ""


class TrackedRow(msgspec.Struct, eq=False, gc=False):
    search: str  # the values searched for, as JSON
    cells: dict[str, str]
    detail_url: str | None
    page_url: str
    has_details: bool = False  # its detail cells were read since it last changed
    id: int = 0


@dataclass
class Update:
    """What one run adds to the file. Only the ids in `changed` are changes; the other `rewritten` rows say the same."""

    about: About
    new: list[TrackedRow] = field(default_factory=list)
    rewritten: list[TrackedRow] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)


class Database:
    """It holds the file's write lock from its opening, and changes nothing until `commit`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_new = not path.exists()
        with self._errors():
            self._connection = sqlite3.connect(path, isolation_level=None, timeout=0, check_same_thread=False)
        try:
            with self._errors():
                self._connection.execute("BEGIN IMMEDIATE")
                self._is_empty = not self._connection.execute("SELECT 1 FROM sqlite_master").fetchone()
                self.about = About() if self._is_empty else self._checked_about()
        except BaseException:
            self._connection.close()
            raise

    def current_rows(self) -> list[TrackedRow]:
        query = "SELECT search, cells, detail_url, page_url, has_details, id FROM rows WHERE removed IS NULL"
        cells = msgspec.json.Decoder(dict[str, str]).decode
        with self._errors():
            found = () if self._is_empty else self._connection.execute(query)
            return [TrackedRow(row[0], cells(row[1]), row[2], row[3], bool(row[4]), row[5]) for row in found]

    def commit(self, update: Update) -> None:
        """All of it, in one transaction."""
        if update.about.runs != self.about.runs + 1:
            raise InputError(f"another run has changed {self.path} in the meantime: run this one again")
        now, connection = update.about.last_run, self._connection
        with self._errors():
            connection.execute("PRAGMA busy_timeout = 30000")  # a reader may have the file for a moment
            for statement in _SCHEMA if self._is_empty else ():
                connection.execute(statement)
            connection.executemany(_KEEP_EARLIER, ((now, number) for number in update.changed))
            connection.executemany("UPDATE rows SET last_changed = ? WHERE id = ?", ((now, n) for n in update.changed))
            connection.executemany("UPDATE rows SET removed = ? WHERE id = ?", ((now, n) for n in update.removed))
            connection.executemany(_UPDATE, ((*_values(row), row.id) for row in update.rewritten))
            connection.executemany(_INSERT, ((row.search, *_values(row), now, now) for row in update.new))
            about = msgspec.structs.asdict(update.about).items()
            connection.executemany("REPLACE INTO about VALUES (?, ?)", ((name, _json(value)) for name, value in about))
            if update.about.columns != self.about.columns or self._is_empty:
                for statement in _views(update.about.columns):
                    connection.execute(statement)
            connection.execute("COMMIT")
        self._is_new = False

    def close(self) -> None:
        """Without a commit the file is as it was, or is not there."""
        if self._is_new:
            with suppress(OSError):  # Windows removes no open file; an empty one counts as new
                self.path.unlink()
        self._is_new = False
        self._connection.close()

    def _checked_about(self) -> About:
        ask = self._connection.execute
        if ask("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise InputError(f"{self.path} is a database, but not one that `track` made: name another file")
        if (version := ask("PRAGMA user_version").fetchone()[0]) > VERSION:
            raise InputError(f"{self.path} has version {version}: upgrade list-segmenter to go on with it")
        if (state := ask("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(state)
        return msgspec.convert({name: json.loads(value) for name, value in ask("SELECT name, value FROM about")}, About)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, msgspec.MsgspecError, ValueError, TypeError) as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise InputError(f"{self.path} is in use by another run or program: let that end first") from error
            if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR")):
                raise InputError(f"cannot write {self.path} ({error}): check its folder and the disk") from error
            if name == "SQLITE_NOTADB":
                raise InputError(f"{self.path} is not a database that `track` made: name another file") from error
            raise InputError(f"{self.path} is damaged ({error}): restore it, or name another file") from error


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _values(row: TrackedRow) -> tuple[object, ...]:
    return _json(row.cells), row.detail_url, row.page_url, row.has_details


def _views(columns: Sequence[str]) -> Iterator[str]:
    """The rows with a column for each cell. A name stays text, whatever is in it."""
    taken = {"id", "since", "until", "first_seen", "last_changed", "detail_url", "page_url"}
    cells = ""
    for name in columns:
        shown = name
        while shown.lower() in taken:
            shown = f"listed_{shown}"
        taken.add(shown.lower())
        key, shown = name.replace("'", "''"), shown.replace('"', '""')
        cells += f"""(SELECT value FROM json_each(cells) WHERE key = '{key}') AS "{shown}", """
    yield from ("DROP VIEW IF EXISTS current", "DROP VIEW IF EXISTS versions")
    dates = "first_seen, last_changed FROM rows WHERE removed IS NULL"
    yield f"CREATE VIEW current AS SELECT id, {cells}detail_url, page_url, {dates}"
    every = "SELECT * FROM earlier UNION ALL SELECT id, cells, detail_url, last_changed, removed FROM rows"
    yield f"CREATE VIEW versions AS SELECT id, {cells}detail_url, since, until FROM ({every})"
