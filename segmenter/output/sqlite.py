"""SQLite. The database may be the user's own, so only a table that we wrote is ever replaced.

Each of our tables has a comment in its definition, with its name and its number of columns. A table that the user has
renamed, or given a column, no longer fits its mark, and is theirs.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from segmenter.errors import InputError
from segmenter.output.table import URL_COLUMNS, Table

MAIN_TABLE = "records"
KEPT_TABLE = "before_failure_records"
_TYPES = {int: "INTEGER", float: "REAL"}  # SQLite's own functions take dates as ISO text
_MARK = "/* written by list-segmenter: {name}, {width} columns */"

_Columns = Sequence[tuple[str, str]]  # names, with SQLite's types


def write_sqlite(table: Table, path: Path, *, complete: bool = True) -> bool:
    """Replace our table in one transaction. Returns whether an earlier table stays beside an incomplete one."""
    kinds = (_TYPES.get(table.types.get(name, str), "TEXT") for name in table.header)
    names = _distinct_in_any_case(table.header)
    rows = ([str(value) if isinstance(value, date) else value for value in row] for row in table)
    existed = path.exists()
    try:
        with _transaction(path) as database:
            earlier = _columns(database, MAIN_TABLE)
            if [name for name, _ in earlier] != names or _is_marked(database, MAIN_TABLE):
                _require_ours(database, path)
            is_kept = _is_ours(database, KEPT_TABLE)
            if complete and is_kept:
                database.execute(f"DROP TABLE {KEPT_TABLE}")
            elif not complete and earlier and not is_kept:
                _create(database, KEPT_TABLE, earlier, database.execute(f"SELECT * FROM {MAIN_TABLE}"))
            database.execute(f"DROP TABLE IF EXISTS {MAIN_TABLE}")
            _create(database, MAIN_TABLE, list(zip(names, kinds, strict=True)), rows)
            database.execute("COMMIT")
    except BaseException:
        if not existed:
            path.unlink(missing_ok=True)
        raise
    return not complete and (is_kept or bool(earlier))


def require_database(path: Path, chosen: Iterable[str] | None) -> None:
    """Refuse a file whose table could not be replaced by that of a run, with the `chosen` columns if it has any."""
    if not path.exists():
        return
    with _transaction(path) as database:
        names = {name for name, _ in _columns(database, MAIN_TABLE)}
        if chosen is None or not names.issuperset(chosen) or _is_marked(database, MAIN_TABLE):
            _require_ours(database, path)
        database.execute(f"DROP TABLE IF EXISTS {MAIN_TABLE}")
        database.execute(f"CREATE TABLE {MAIN_TABLE} (trial)")
        database.execute("ROLLBACK")


@contextmanager
def read_sqlite(path: Path) -> Iterator[Table]:
    """Our table in this file, which `write_sqlite` would write again as it is."""
    with _transaction(path) as database:
        columns = _columns(database, MAIN_TABLE)
        (count,) = database.execute(f"SELECT count(*) FROM {MAIN_TABLE}").fetchone()
        types = {name: kind for name, declared in columns for kind in _TYPES if _TYPES[kind] == declared}
        yield Table(list(dict(columns)), count, lambda: database.execute(f"SELECT * FROM {MAIN_TABLE}"), types)


@contextmanager
def _transaction(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield database
    except sqlite3.Error as error:
        raise InputError(f"cannot write the database {path}: {error}; name another file") from error


def _require_ours(database: sqlite3.Connection, path: Path) -> None:
    """Earlier releases left no mark, so their table is known by its last columns."""
    names = [name for name, _ in _columns(database, MAIN_TABLE)]
    is_unmarked_ours = not _is_marked(database, MAIN_TABLE) and tuple(names[-2:]) == URL_COLUMNS
    if names and not is_unmarked_ours and not _is_ours(database, MAIN_TABLE):
        raise InputError(
            f"cannot write the database {path}: its table {MAIN_TABLE} is not as list-segmenter wrote it, and would "
            "be lost; rename that table, or name another file"
        )


def _is_marked(database: sqlite3.Connection, name: str) -> bool:
    return _MARK.partition("{")[0] in _definition(database, name)


def _is_ours(database: sqlite3.Connection, name: str) -> bool:
    return _MARK.format(name=name, width=len(_columns(database, name))) in _definition(database, name)


def _definition(database: sqlite3.Connection, name: str) -> str:
    query = "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE"
    return "".join(sql for (sql,) in database.execute(query, [name]))


def _columns(database: sqlite3.Connection, name: str) -> _Columns:
    return database.execute("SELECT name, type FROM pragma_table_info(?)", [name]).fetchall()


def _create(database: sqlite3.Connection, name: str, columns: _Columns, rows: Iterable[Sequence[Any]]) -> None:
    listed = ", ".join(f"{_quoted(column)} {kind}" for column, kind in columns)
    database.execute(f"CREATE TABLE {name} ({_MARK.format(name=name, width=len(columns))} {listed})")
    database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", rows)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _distinct_in_any_case(names: Sequence[str]) -> list[str]:
    """SQLite takes `Name` and `name` for one column."""
    distinct: dict[str, str] = {}
    for name in names:
        unique, number = name, 1
        while unique.lower() in distinct:
            number += 1
            unique = f"{name}_{number}"
        distinct[unique.lower()] = unique
    return list(distinct.values())
