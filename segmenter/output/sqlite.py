"""SQLite. The database may be the user's own, so only a table that we wrote is ever replaced.

Each of our tables has a comment in its definition, with its name and its number of columns. A table that the user has
renamed, or given a column, no longer fits its mark, and is theirs.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from segmenter.errors import InputError, ResultWarning
from segmenter.output.destinations import kept_warnings, renamed_warnings
from segmenter.output.table import MAIN, PARENT_ROW, URL_COLUMNS, Table, unused

_KEPT = "before_failure_"
_KEY = "row"  # of a parent
_TYPES = {int: "INTEGER", float: "REAL"}  # SQLite's own functions take dates as ISO text
_MARK = "/* written by list-segmenter: {name}, {width} columns */"

_Columns = Sequence[tuple[str, str]]  # names, with SQLite's types


def write_sqlite(table: Table, path: Path, *, complete: bool = True) -> list[ResultWarning]:
    """Replace all our tables in one transaction, and return warnings."""
    existed = path.exists()
    parents = {one.parent for one in table.all}
    usual = {one.name: f"{MAIN}_{one.name}" for one in table.others or ()}
    try:
        with _transaction(path) as database:
            earlier = [name for name, _ in _columns(database, MAIN)]
            _require_ours(database, path, has_our_columns=earlier == _distinct_in_any_case(table.header))
            is_kept = _drop_earlier(database, complete=complete)
            names: dict[str, str] = {}
            for one in table.all:
                names[one.name] = MAIN if one is table else _free_name(database, usual[one.name])
                _add(database, one, names, is_parent=one.name in parents)
            database.execute("COMMIT")
    except BaseException:
        if not existed:
            path.unlink(missing_ok=True)
        raise
    kept = kept_warnings(f"the table {MAIN} of {path}", _KEPT + MAIN if is_kept else None)
    return [*renamed_warnings(usual, names), *kept]


def _drop_earlier(database: sqlite3.Connection, *, complete: bool) -> bool:
    """Drop the tables of the run before. Returns whether a copy stays, as it does until a run is complete."""
    earlier = [MAIN] if _columns(database, MAIN) else []  # ours, even if it has no mark
    earlier += _our_tables(database, f"{MAIN}_")
    kept = _our_tables(database, _KEPT + MAIN)
    if not complete and not kept:
        for name in earlier:
            rows = database.execute(f"SELECT * FROM {_quoted(name)}")
            _create(database, _free_name(database, _KEPT + name), _columns(database, name), rows)
    for name in [*earlier, *(kept if complete else ())]:
        database.execute(f"DROP TABLE {_quoted(name)}")
    return not complete and bool(kept or earlier)


def _add(database: sqlite3.Connection, table: Table, names: Mapping[str, str], *, is_parent: bool) -> None:
    header, kinds = list(table.header), [_TYPES.get(table.types.get(name, str), "TEXT") for name in table.header]
    rows: Iterable[list[Any]] = ([str(value) if isinstance(value, date) else value for value in row] for row in table)
    if table.parent is not None:
        kinds[0] = f"INTEGER REFERENCES {_quoted(names[table.parent])} ({_quoted(_KEY)})"
    if is_parent:
        header, kinds = [_KEY, *header], ["INTEGER PRIMARY KEY", *kinds]
        rows = ([number, *row] for number, row in enumerate(rows, 1))
    name = names[table.name]
    _create(database, name, list(zip(_distinct_in_any_case(header), kinds, strict=True)), rows)
    if table.parent is not None:
        index = _free_name(database, f"{name} by parent")
        database.execute(f"CREATE INDEX {_quoted(index)} ON {_quoted(name)} ({PARENT_ROW})")


def _our_tables(database: sqlite3.Connection, prefix: str) -> list[str]:
    """The tables that we wrote under such a name, in their order."""
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid").fetchall()
    return [name for (name,) in names if name.startswith(prefix) and _is_ours(database, name)]


def _free_name(database: sqlite3.Connection, name: str) -> str:
    """The name, with a number if the user has a table, a view or an index of that name."""
    return unused(name, (taken.lower() for (taken,) in database.execute("SELECT name FROM sqlite_master")))


def require_database(path: Path, chosen: Iterable[str] | None) -> None:
    """Refuse a file whose table could not be replaced by that of a run, with the `chosen` columns if it has any."""
    if not path.exists():
        return
    with _transaction(path) as database:
        names = {name for name, _ in _columns(database, MAIN)}
        _require_ours(database, path, has_our_columns=chosen is not None and names.issuperset(chosen))
        database.execute(f"DROP TABLE IF EXISTS {MAIN}")
        database.execute(f"CREATE TABLE {MAIN} (trial)")
        database.execute("ROLLBACK")


@contextmanager
def read_sqlite(path: Path) -> Iterator[Table]:
    """Our tables in this file, which `write_sqlite` would write again as they are."""
    with _transaction(path) as database:
        others = [_read(database, name) for name in _our_tables(database, f"{MAIN}_")]
        yield replace(_read(database, MAIN), others=others)


def _read(database: sqlite3.Connection, name: str) -> Table:
    columns = database.execute("SELECT name, type FROM pragma_table_info(?) WHERE NOT pk", [name]).fetchall()
    (count,) = database.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchone()
    types = {column: kind for column, declared in columns for kind in _TYPES if _TYPES[kind] == declared}
    parents = database.execute('SELECT "table" FROM pragma_foreign_key_list(?)', [name]).fetchall()
    own, *parent = (stored.removeprefix(f"{MAIN}_") for (stored,) in [(name,), *parents])
    query = f"SELECT {', '.join(_quoted(column) for column, _ in columns)} FROM {_quoted(name)} ORDER BY rowid"
    return Table(list(dict(columns)), count, lambda: database.execute(query), types, own, next(iter(parent), None))


@contextmanager
def _transaction(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield database
    except sqlite3.Error as error:
        raise InputError(f"cannot write the database {path}: {error}; name another file") from error


def _require_ours(database: sqlite3.Connection, path: Path, *, has_our_columns: bool) -> None:
    """Earlier releases left no mark, so their table is known by its last columns, or by having those of this run."""
    names = [name for name, _ in _columns(database, MAIN)]
    is_marked = _MARK.partition("{")[0] in _definition(database, MAIN)
    is_ours = _is_ours(database, MAIN) if is_marked else has_our_columns or tuple(names[-2:]) == URL_COLUMNS
    if names and not is_ours:
        raise InputError(
            f"cannot write the database {path}: its table {MAIN} is not as list-segmenter wrote it, and would "
            "be lost; rename that table, or name another file"
        )


def _is_ours(database: sqlite3.Connection, name: str) -> bool:
    return _MARK.format(name=name, width=len(_columns(database, name))) in _definition(database, name)


def _definition(database: sqlite3.Connection, name: str) -> str:
    query = "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE"
    return "".join(sql for (sql,) in database.execute(query, [name]))


def _columns(database: sqlite3.Connection, name: str) -> _Columns:
    return database.execute("SELECT name, type FROM pragma_table_info(?)", [name]).fetchall()


def _create(database: sqlite3.Connection, name: str, columns: _Columns, rows: Iterable[Sequence[Any]]) -> None:
    listed = ", ".join(f"{_quoted(column)} {kind}" for column, kind in columns)
    database.execute(f"CREATE TABLE {_quoted(name)} ({_MARK.format(name=name, width=len(columns))} {listed})")
    database.executemany(f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(columns))})", rows)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _distinct_in_any_case(names: Sequence[str]) -> list[str]:
    """SQLite takes `Name` and `name` for one column."""
    distinct: dict[str, str] = {}
    for name in names:
        unique = unused(name.lower(), distinct)
        distinct[unique] = name + unique.removeprefix(name.lower())
    return list(distinct.values())
