"""From the records of a run to a whole table, in memory that does not grow with it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol, TextIO

from segmenter.errors import InputError, ResultWarning, SegmenterError, UsageError
from segmenter.output.destinations import replace_table, require_writable
from segmenter.output.formats import TEXT_FORMATS, TYPED_FORMATS, format_for
from segmenter.output.table import Table
from segmenter.settings import StrPath
from segmenter.spool import Spool


class Row(Protocol):
    def to_dict(self) -> dict[str, str | None]: ...


class Run(Protocol):
    """What the writers need of a result or a stream. A stream knows all this only once its rows have been read."""

    notes: list[str]
    failed: list[str]
    search_columns: list[str]
    chosen_header: list[str] | None

    @property
    def header(self) -> list[str]: ...

    @property
    def language(self) -> str: ...

    def warn(self, warnings: Iterable[ResultWarning]) -> None: ...

    def __iter__(self) -> Iterator[Row]: ...


def write_file(run: Run, path: StrPath, format: str | None = None, *, raw: bool = False, types: bool = False) -> int:
    """Write the run's table, all at once or not at all, and return the number of rows.

    With no rows, no file is touched. After Ctrl-C the rows so far are written, and the interrupt goes on. If the table
    is incomplete, the one that was there stays beside it.
    `raw` leaves cells that a spreadsheet would take for formulas as they are in CSV.
    """
    path = Path(path)
    format = format_for(path, format)
    require_writable(path)
    is_stream = isinstance(run, Iterator)  # its work is still to come, and it keeps no copy of its rows
    if is_stream and format == "sqlite":
        from segmenter.output.sqlite import require_database

        require_database(path, run.chosen_header)

    def write() -> None:
        try:
            run.warn(write_table(_for_format(table, run, format, types), path, format, raw, complete=complete))
        except SegmenterError as error:
            if is_stream:
                error.args = (f"{error}{_rescued(table)}",)
            raise

    with _spooled(run) as (table, complete):
        try:
            if table.count:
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
    if format == "jsonl" and not types:
        return text.write_lines((record.to_dict() for record in run), out)
    with _spooled(run) as (table, _):
        if table.count or format == "json":
            text.write(_for_format(table, run, format, types), out, format, raw)
    return table.count


def with_types(table: Table, run: Run) -> Table:
    """The run gets the warnings."""
    from segmenter.output.typed import typed

    table, warnings, notes = typed(table, run.language, run.search_columns)
    run.notes += [note for note in notes if note not in run.notes]
    run.warn(warnings)
    return table


def _for_format(table: Table, run: Run, format: str, types: bool) -> Table:
    if types and format in TYPED_FORMATS:
        return with_types(table, run)
    note = f"{format} has no types, so every value stays text: `types` is for {', '.join(TYPED_FORMATS)}"
    if types and note not in run.notes:
        run.notes.append(note)
    return table


def write_table(table: Table, path: Path, format: str, raw: bool = False, *, complete: bool) -> list[ResultWarning]:
    """Write the table in the place of an older one, and return warnings."""
    from segmenter.output import binary, sqlite

    if format == "sqlite":  # a transaction keeps it whole, and the database may hold the user's other tables
        is_kept = sqlite.write_sqlite(table, path, complete=complete)
        return kept_warnings(f"the table {sqlite.MAIN_TABLE} of {path}", sqlite.KEPT_TABLE if is_kept else None)
    warnings: list[ResultWarning] = []

    def write(scratch: Path) -> None:
        if format == "xlsx":
            warnings.extend(binary.write_xlsx(table, scratch))
        elif format == "parquet":
            binary.write_parquet(table, scratch)
        else:
            _write_text(table, scratch, format, raw)

    kept = replace_table(path, write, complete=complete)
    return [*warnings, *kept_warnings(path, kept)]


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
        header = run.header
        table = Table(header, len(spool), lambda: ([row.get(name, "") for name in header] for row in spool))
        yield table, not run.failed and interrupt is None
    if interrupt:
        run.warn([interrupted(len(spool))])
        raise interrupt


def interrupted(count: int) -> ResultWarning:
    return ResultWarning("interrupted", f"interrupted: the {count:,} records read so far were written")
