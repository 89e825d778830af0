"""From the records of a run to a whole table, in memory that does not grow with it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from segmenter.errors import InputError, ResultWarning, SegmenterError, UsageError
from segmenter.files import replacing
from segmenter.output.destinations import require_writable
from segmenter.output.formats import TEXT_FORMATS, TYPED_FORMATS, format_for
from segmenter.output.table import Table
from segmenter.settings import StrPath
from segmenter.spool import Spool

if TYPE_CHECKING:
    from segmenter.pipeline.results import Outcome, Result
    from segmenter.pipeline.run import Stream


def write_file(
    run: Result | Stream, path: StrPath, format: str | None = None, *, raw: bool = False, types: bool = False
) -> int:
    """Write the run's table, all at once or not at all, and return the number of rows.

    With no rows, no file is touched. After Ctrl-C the rows so far are written, and the interrupt goes on.
    `raw` leaves cells that a spreadsheet would take for formulas as they are in CSV.
    """
    path = Path(path)
    format = format_for(path, format)
    require_writable(path)
    is_stream = isinstance(run, Iterator)  # its work is still to come, and it keeps no copy of its rows
    if is_stream and format == "sqlite":
        from segmenter.output.binary import require_database

        require_database(path)

    def write() -> None:
        try:
            _write(_for_format(table, run, format, types), path, format, raw, run)
        except SegmenterError as error:
            if is_stream:
                error.args = (f"{error}{_rescued(table)}",)
            raise

    with _spooled(run) as table:
        try:
            if table.count:
                write()
        except KeyboardInterrupt:  # the work is done, so it takes a second one to throw it away
            write()
            run.warn([_interrupted(table.count)])
            raise
    return table.count


def write_stream(run: Result | Stream, out: TextIO, format: str, *, raw: bool = False, types: bool = False) -> int:
    """Write the run's table as text, and return the number of rows. JSON Lines without types go out as they come."""
    from segmenter.output import text

    if format not in TEXT_FORMATS:
        raise UsageError(f"{format} is not text: give a file for it with -o")
    if format == "jsonl" and not types:
        return text.write_lines((record.to_dict() for record in run), out)
    with _spooled(run) as table:
        if table.count or format == "json":
            text.write(_for_format(table, run, format, types), out, format, raw)
    return table.count


def with_types(table: Table, run: Outcome) -> Table:
    """The run gets the warnings."""
    from segmenter.output.typed import typed

    table, warnings = typed(table, run.language, run.search_columns)
    run.warn(warnings)
    return table


def _for_format(table: Table, run: Outcome, format: str, types: bool) -> Table:
    if types and format in TYPED_FORMATS:
        return with_types(table, run)
    note = f"{format} has no types, so every value stays text: `types` is for {', '.join(TYPED_FORMATS)}"
    if types and note not in run.notes:
        run.notes.append(note)
    return table


def _write(table: Table, path: Path, format: str, raw: bool, run: Outcome) -> None:
    from segmenter.output import binary

    if format == "sqlite":  # a transaction keeps it whole, and the database may hold the user's other tables
        binary.write_sqlite(table, path)
    elif format == "xlsx":
        with replacing(path) as scratch:
            run.warn(binary.write_xlsx(table, scratch))
    elif format == "parquet":
        with replacing(path) as scratch:
            binary.write_parquet(table, scratch)
    else:
        _write_text(table, path, format, raw)


def _write_text(table: Table, path: Path, format: str, raw: bool) -> None:
    from segmenter.output import text

    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as out:
        text.write(table, out, format, raw)


def _rescued(table: Table) -> str:
    """Keep the rows in the folder for temporary files, and give the end of a message that says where."""
    with suppress(OSError):
        folder = Path(tempfile.mkdtemp(prefix="segmenter-"))
        with suppress(InputError):
            _write_text(table, folder / "rows.csv", "csv", raw=False)
            return f"; the {table.count:,} records are kept in {folder / 'rows.csv'}"
        folder.rmdir()
    return f"; the {table.count:,} records are lost, as the folder for temporary files cannot take them either"


@contextmanager
def _spooled(run: Result | Stream) -> Iterator[Table]:
    """The rows wait on disk until the last page has had its say on the header."""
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
        yield Table(header, len(spool), lambda: ([row.get(name, "") for name in header] for row in spool))
    if interrupt:
        run.warn([_interrupted(len(spool))])
        raise interrupt


def _interrupted(count: int) -> ResultWarning:
    return ResultWarning("interrupted", f"interrupted: the {count:,} records read so far were written")
