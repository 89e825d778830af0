"""From the records of a run to a whole table, in memory that does not grow with it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TextIO

from segmenter.errors import InputError, ResultWarning, SegmenterError, UsageError
from segmenter.output.destinations import replace_table, require_writable
from segmenter.output.formats import TEXT_FORMATS, TYPED_FORMATS, format_for
from segmenter.output.linked import (
    ONE_FILE_FORMATS,
    OtherTable,
    Protected,
    Row,
    linked_tables,
    paths_beside,
    refusal_of_one_stream,
    with_numeric_key,
)
from segmenter.output.table import Table
from segmenter.settings import StrPath
from segmenter.spool import Spool


class Run(Protocol):
    """What the writers need of a result or a stream. A stream knows all this only once its rows have been read."""

    notes: list[str]
    failed: list[str]
    search_columns: list[str]
    number_columns: list[str]
    chosen_header: list[str] | None
    is_tracked: bool

    @property
    def header(self) -> list[str]: ...

    @property
    def language(self) -> str: ...

    @property
    def other_tables(self) -> Mapping[str, OtherTable] | None: ...

    def about(self, count: int) -> list[tuple[str, str]]: ...

    def warn(self, warnings: Iterable[ResultWarning]) -> None: ...

    def __iter__(self) -> Iterator[Row]: ...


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
    format = format_for(path, format)
    require_writable(path)
    if run.other_tables is not None and format not in ONE_FILE_FORMATS and path.exists() and not path.is_file():
        raise refusal_of_one_stream(format)
    is_stream = isinstance(run, Iterator)  # its work is still to come, and it keeps no copy of its rows
    if is_stream and format == "sqlite":
        from segmenter.output.sqlite import require_database

        require_database(path, run.chosen_header)

    def write() -> None:
        try:
            ready = _for_format(table, run, format, types)
            if format == "xlsx":
                ready = replace(ready, about=run.about(table.count))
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
        raise refusal_of_one_stream(format)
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
    own = run if other is None else other
    converted, warnings, notes = typed(table, run.language, own.search_columns, own.number_columns)
    if other is not None:
        warnings = [ResultWarning(warning.code, f"in the table {table.name}, {warning}") for warning in warnings]
        notes = [f"in the table {table.name}, {note}" for note in notes]
    run.notes += [note for note in notes if note not in run.notes]
    run.warn(warnings)
    return replace(table, header=converted.header, rows=converted.rows, types=converted.types)


def _for_format(table: Table, run: Run, format: str, types: bool) -> Table:
    note = f"{format} has no types, so every value stays text: `types` is for {', '.join(TYPED_FORMATS)}"
    if types and format not in TYPED_FORMATS and note not in run.notes:
        run.notes.append(note)
    main, *others = (with_types(one, run) if types and format in TYPED_FORMATS else one for one in table.all)
    if format in ("xlsx", "sqlite") or (types and format in TYPED_FORMATS):
        others = list(map(with_numeric_key, others))
    return main if table.others is None else replace(main, others=others)


def write_table(
    table: Table, path: Path, format: str, raw: bool = False, *, complete: bool, protected: Protected = ()
) -> list[ResultWarning]:
    """Write the table and its others in the place of older ones, and return warnings."""
    from segmenter.output import parquet, sqlite, workbook

    if format == "sqlite":  # a transaction keeps it whole, and the database may hold the user's other tables
        names, is_kept = sqlite.write_sqlite(table, path, complete=complete)
        usual = {one.name: f"{sqlite.MAIN_TABLE}_{one.name}" for one in table.others or ()}
        kept = kept_warnings(f"the table {sqlite.MAIN_TABLE} of {path}", sqlite.KEPT_TABLE if is_kept else None)
        return [*renamed_warnings(usual, names), *kept]
    warnings: list[ResultWarning] = []
    if table.others and format not in ONE_FILE_FORMATS:
        paths = paths_beside(path, [one.name for one in table.others], protected)
        warnings += renamed_warnings(paths_beside(path, paths, ()), paths)
        for other in table.others:
            warnings += write_table(other, paths[other.name], format, raw, complete=complete)

    def write(scratch: Path) -> None:
        if format == "xlsx":
            warnings.extend(workbook.write_xlsx(table, scratch))
        elif format == "parquet":
            parquet.write_parquet(table, scratch)
        else:
            _write_text(table, scratch, format, raw)

    older = replace_table(path, write, complete=complete)
    return [*warnings, *kept_warnings(path, older)]


def renamed_warnings(usual: Mapping[str, StrPath], taken: Mapping[str, StrPath]) -> list[ResultWarning]:
    """For the tables whose usual place was something of the user's."""
    return [
        ResultWarning("table-renamed", f"{place} is not this run's to replace, so the table {name} is {taken[name]}")
        for name, place in usual.items()
        if taken[name] != place
    ]


def kept_warnings(written: StrPath, kept: StrPath | None) -> list[ResultWarning]:
    """The warning that names an incomplete table and the older one, if that was kept."""
    text = f"{written} is incomplete, so the table that was there before is kept as {kept}"
    return [ResultWarning("table-kept", text)] if kept else []


def _write_text(table: Table, path: Path, format: str, raw: bool) -> None:
    from segmenter.output import text

    with path.open("w", encoding="utf-8", newline="") as out:
        text.write(table, out, format, raw)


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
    spool: Spool[dict[str, str | None]] = Spool()
    interrupt = None
    with closing(spool):
        try:
            for record in run:
                spool.add(record.to_dict())
        except KeyboardInterrupt as caught:
            if not spool:
                raise
            interrupt = caught
            run.warn([interrupted(len(spool))])
        header = run.header
        table = Table(header, len(spool), lambda: ([row.get(name, "") for name in header] for row in spool))
        if run.other_tables is not None:
            table = replace(table, others=linked_tables(table, run.other_tables, is_cut=interrupt is not None))
        yield table, not run.failed and interrupt is None
    if interrupt:
        raise interrupt


def interrupted(count: int) -> ResultWarning:
    return ResultWarning("interrupted", f"interrupted: the {count:,} records read so far were written")
