"""From the records of a run to a whole table, in memory that does not grow with it."""

from __future__ import annotations

import tempfile
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TextIO

from segmenter.errors import InputError, ResultWarning, SegmenterError, UsageError
from segmenter.output import destinations
from segmenter.output.destinations import ONE_FILE_FORMATS, TEXT_FORMATS, TYPED_FORMATS, Protected, paths_beside
from segmenter.output.table import MAIN, PARENT_ROW, Table
from segmenter.settings import StrPath
from segmenter.spool import Spool


class Row(Protocol):
    @property
    def withheld(self) -> Mapping[Hashable, str]: ...

    def to_dict(self) -> dict[str, str | None]: ...


class Rows(Protocol):
    search_columns: list[str]
    number_columns: list[str]

    @property
    def header(self) -> list[str]: ...

    def __iter__(self) -> Iterator[Row]: ...


class OtherTable(Rows, Protocol):
    """It can be read more than once."""

    parent: str | None

    def __len__(self) -> int: ...


class Run(Rows, Protocol):
    """What the writers need of a result or a stream. A stream knows all this only once its rows have been read."""

    notes: list[str]
    failed: list[str]
    chosen_header: list[str] | None
    is_tracked: bool
    late_columns: dict[str, Hashable]

    @property
    def language(self) -> str: ...

    @property
    def other_tables(self) -> Mapping[str, OtherTable] | None: ...

    def about(self, count: int) -> list[tuple[str, str]]: ...

    def warn(self, warnings: Iterable[ResultWarning]) -> None: ...


def write_file(
    run: Run,
    path: StrPath,
    format: str | None = None,
    *,
    raw: bool = False,
    types: bool = False,
    protected: Protected = (),
) -> int:
    """Write the run's table, all at once or not at all, and return the number of rows.

    With no rows, no file is touched. After Ctrl-C the rows so far are written, and the interrupt goes on. If the table
    is incomplete, the one that was there stays beside it.
    `raw` leaves cells that a spreadsheet would take for formulas as they are in CSV. The run's other tables go in the
    same file or beside it, but never in the place of a `protected` file.
    """
    path = Path(path)
    format = destinations.format_for(path, format)
    destinations.require_writable(path)
    if run.other_tables is not None and format not in ONE_FILE_FORMATS and path.exists() and not path.is_file():
        raise destinations.refusal_of_one_stream(format)
    is_stream = isinstance(run, Iterator)  # its work is still to come, and it keeps no copy of its rows
    if is_stream and format == "sqlite":
        from segmenter.output.sqlite import require_database

        require_database(path, run.chosen_header)

    def write() -> None:
        try:
            ready = _for_format(table, run, format, types)
            run.warn(write_table(ready, path, format, raw, complete=complete, protected=protected))
        except SegmenterError as error:
            if is_stream:
                error.args = (f"{error}{_rescued(table)}",)
            raise

    with _spooled(run) as (table, complete):
        try:
            if table.count or run.is_tracked:
                write()
        except KeyboardInterrupt:  # the work is done, so it takes a second one to throw it away
            write()
            run.warn([interrupted(table.count)])
            raise
    return table.count


def write_stream(run: Run, out: TextIO, format: str, *, raw: bool = False, types: bool = False) -> int:
    """Write the run's table as text, and return the number of rows. JSON Lines without types go out as they come."""
    from segmenter.output import text

    if format not in TEXT_FORMATS:
        raise UsageError(f"{format} is not text: give a file for it with -o")
    if run.other_tables is not None and format != "json":
        raise destinations.refusal_of_one_stream(format)
    if format == "jsonl" and not types:
        return text.write_lines((record.to_dict() for record in run), out)
    with _spooled(run) as (table, _):
        if table.count or run.is_tracked or format == "json":
            text.write(_for_format(table, run, format, types), out, format, raw)
    return table.count


def with_types(table: Table, run: Run) -> Table:
    """The run gets the warnings."""
    from segmenter.output.typed import typed

    other = (run.other_tables or {}).get(table.name)
    own: Rows = run if other is None else other
    converted, warnings, notes = typed(table, run.language, own.search_columns, own.number_columns)
    where = "" if other is None else f"in the table {table.name}, "
    run.notes += [where + note for note in notes if where + note not in run.notes]
    run.warn([ResultWarning(warning.code, where + warning) for warning in warnings])
    return converted


def _for_format(table: Table, run: Run, format: str, types: bool) -> Table:
    note = f"{format} has no types, so every value stays text: `types` is for {', '.join(TYPED_FORMATS)}"
    if types and format not in TYPED_FORMATS and note not in run.notes:
        run.notes.append(note)
    is_typed = types and format in TYPED_FORMATS
    main, *others = (with_types(one, run) if is_typed else one for one in table.all)
    if is_typed or format in ("xlsx", "sqlite"):
        others = [other if other.parent is None else _with_numeric_key(other) for other in others]
    about = run.about(table.count) if format == "xlsx" else ()
    return replace(main, others=None if table.others is None else others, about=about)


def _with_numeric_key(child: Table) -> Table:
    """The table, with its first column as the number that it is."""
    types = {**child.types, PARENT_ROW: int}
    return replace(child, rows=lambda: ([int(row[0]), *row[1:]] for row in child), types=types)


def write_table(
    table: Table, path: Path, format: str, raw: bool = False, *, complete: bool, protected: Protected = ()
) -> list[ResultWarning]:
    """Write the table and its others in the place of older ones, and return warnings."""
    from segmenter.output import parquet, sqlite, text, workbook

    if format == "sqlite":  # a transaction keeps it whole, and the database may hold the user's other tables
        return sqlite.write_sqlite(table, path, complete=complete)
    warnings: list[ResultWarning] = []
    if table.others and format not in ONE_FILE_FORMATS:
        paths = paths_beside(path, [one.name for one in table.others], protected)
        warnings += destinations.renamed_warnings(paths_beside(path, paths, ()), paths)
        for other in table.others:
            warnings += write_table(other, paths[other.name], format, raw, complete=complete)

    def write(scratch: Path) -> None:
        if format == "xlsx":
            warnings.extend(workbook.write_xlsx(table, scratch))
        elif format == "parquet":
            parquet.write_parquet(table, scratch)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as out:
                text.write(table, out, format, raw)

    older = destinations.replace_table(path, write, complete=complete)
    return [*warnings, *destinations.kept_warnings(path, older)]


def _rescued(table: Table) -> str:
    """Keep the rows in the folder for temporary files, and give the end of a message that says where."""
    with suppress(OSError):
        folder = Path(tempfile.mkdtemp(prefix="segmenter-"))
        with suppress(InputError):
            write_table(table, folder / "rows.csv", "csv", complete=True)
            return f"; the {table.count:,} records are kept in {folder / 'rows.csv'}"
        folder.rmdir()
    return f"; the {table.count:,} records are lost, as the folder for temporary files cannot take them either"


@contextmanager
def _spooled(run: Run) -> Iterator[tuple[Table, bool]]:
    """The table, and whether it is complete. The rows wait on disk, as the last page may add to the header."""
    spool: Spool[dict[Hashable, str | None]] = Spool()
    interrupt = None
    with closing(spool):
        try:
            for record in run:
                spool.add(dict([*record.withheld.items(), *record.to_dict().items()]))
        except KeyboardInterrupt as caught:
            if not spool:
                raise
            interrupt = caught
            run.warn([interrupted(len(spool))])
        keys = [(name, run.late_columns.get(name)) for name in run.header]
        table = Table(
            run.header, len(spool), lambda: ([row.get(name, row.get(key, "")) for name, key in keys] for row in spool)
        )
        if run.other_tables is not None:
            table = replace(table, others=_linked_tables(table, run.other_tables, is_cut=interrupt is not None))
        yield table, not run.failed and interrupt is None
    if interrupt:
        raise interrupt


def interrupted(count: int) -> ResultWarning:
    return ResultWarning("interrupted", f"interrupted: the {count:,} records read so far were written")


def _linked_tables(main: Table, others: Mapping[str, OtherTable], *, is_cut: bool) -> list[Table]:
    """The others, parents first. A run that `is_cut` short may have read the children of rows that it never gave."""
    tables = {MAIN: main}
    for name, other in others.items():
        if other.parent is None or other.parent in tables:
            last = tables[other.parent].count if other.parent and is_cut else None
            if (table := _table(name, other, last)).count or not len(other):  # a site template's may be empty
                tables[name] = table
    return list(tables.values())[1:]


def _table(name: str, other: OtherTable, last_parent: int | None) -> Table:
    header = other.header

    def rows() -> Iterator[list[Any]]:
        for record in other:
            row = record.to_dict()
            if last_parent is None or int(row[PARENT_ROW] or 0) <= last_parent:
                yield [row.get(column, "") for column in header]

    size = len(other) if last_parent is None else sum(1 for _ in rows())
    return Table(header, size, rows, name=name, parent=other.parent)
