"""From the records of a run to a whole table, in memory that does not grow with it."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, TextIO

from segmenter.errors import ResultWarning, UsageError
from segmenter.files import replacing
from segmenter.output.formats import TEXT_FORMATS, format_for
from segmenter.output.table import URL_COLUMNS, Table
from segmenter.settings import StrPath

if TYPE_CHECKING:
    from segmenter.pipeline.results import Record, Result
    from segmenter.pipeline.run import Stream


def write_file(run: Result | Stream, path: StrPath, format: str | None = None, *, raw: bool = False) -> int:
    """Write the run's table, all at once or not at all, and return the number of rows.

    With no rows, no file is touched. After Ctrl-C the rows so far are written, and the interrupt goes on.
    `raw` leaves cells that a spreadsheet would take for formulas as they are in CSV.
    """
    path = Path(path)
    format = format_for(path, format)
    require_writable(path)
    with _spooled(run) as table:
        if table.count:
            _write(table, path, format, raw, run.warnings)
    return table.count


def write_stream(run: Result | Stream, out: TextIO, format: str, *, raw: bool = False) -> int:
    """Write the run's table as text, and return the number of rows. JSON Lines go out as they come."""
    from segmenter.output import text

    if format not in TEXT_FORMATS:
        raise UsageError(f"{format} is not text: give a file for it with -o")
    if format == "jsonl":
        return text.write_lines((record.to_dict() for record in run), out)
    with _spooled(run) as table:
        if table.count or format == "json":
            text.write(table, out, format, raw)
    return table.count


def require_writable(path: Path) -> None:
    """Fail before the work and not after it."""
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder; name a file")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")


def _write(table: Table, path: Path, format: str, raw: bool, warnings: list[ResultWarning]) -> None:
    from segmenter.output import binary, text

    if format == "sqlite":  # a transaction keeps it whole, and the database may hold the user's other tables
        binary.write_sqlite(table, path)
        return
    with replacing(path) as scratch:
        if format == "xlsx":
            warnings += binary.write_xlsx(table, scratch)
        elif format == "parquet":
            binary.write_parquet(table, scratch)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as out:
                text.write(table, out, format, raw)


@contextmanager
def _spooled(run: Result | Stream) -> Iterator[Table]:
    with tempfile.SpooledTemporaryFile(1 << 20, "w+", encoding="utf-8", newline="\n") as spool:
        count, interrupt = _fill(spool, run)
        yield Table([*run.columns, *URL_COLUMNS], count, spool)
    if interrupt:
        run.warnings.append(
            ResultWarning("interrupted", f"interrupted: the {count:,} records read so far were written")
        )
        raise interrupt


def _fill(spool: IO[str], records: Iterable[Record]) -> tuple[int, KeyboardInterrupt | None]:
    count = 0
    try:
        for record in records:
            spool.write(json.dumps(record.to_dict()) + "\n")
            count += 1
    except KeyboardInterrupt as interrupt:
        if not count:
            raise
        return count, interrupt
    return count, None
