"""`segmenter extract`."""

from __future__ import annotations

import gc
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, conclude, say
from segmenter.commands.sections import SectionedCommand
from segmenter.output import FORMATS, write_file, write_stream
from segmenter.output.destinations import require_apart

if TYPE_CHECKING:
    from segmenter.output.destinations import Protected
    from segmenter.pipeline.streams import Stream

output = click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="Write here; the extension sets the format."
)
output_format = click.option(
    "--format", type=click.Choice(FORMATS), help="The default is a table on a terminal and CSV in a pipe."
)


@click.command(cls=SectionedCommand)
@options.examples
@options.method
@click.option("--pages", default="1", show_default=True, metavar="N|all", help="How many result pages to follow.")
@click.option("--next", metavar="SELECTOR", help="The control that gives more results, as CSS or XPath.")
@click.option(
    "--each",
    multiple=True,
    metavar="NAME=VALUES",
    help="Search once for each value of this field or {NAME} in the URL: a,b or A..Z or 2022-01-01..2022-03-31 or "
    "@FILE or @FILE:COLUMN or *. With just @FILE, once for each of its rows.",
)
@click.option(
    "--narrow",
    multiple=True,
    metavar="NAME=VALUES",
    help="Split only the searches that the site caps. VALUES are as for --each. FROM,TO=RANGE halves a range.",
)
@click.option("--unique", is_flag=True, help="Give a record that several searches or sources have only once.")
@click.option("--date-format", metavar="FORMAT", help="How the site spells the dates searched for, as in DD/MM/YYYY.")
@options.as_details
@click.option(
    "--follow",
    multiple=True,
    metavar="auto|SELECTOR",
    help="SOURCE lists categories, and these links lead to their lists. Repeat it for more levels.",
)
@options.post
@options.tables
@click.option(
    "--track", type=options.PATH, metavar="FILE", help="Keep the rows in this SQLite file, and give what changed."
)
@click.option("--key", metavar="a,b", help="With --track: the columns that tell the rows apart.")
@click.option("--refetch", is_flag=True, help="With --track: read the detail pages of unchanged rows too.")
@options.details
@options.list_number
@options.literal
@click.option("--template", type=options.PATH, metavar="FILE", help="Apply a site template from 'segmenter learn'.")
@output
@output_format
@options.columns
@click.option("--types", is_flag=True, help="Write numbers, prices and dates as such, in the formats that have types.")
@click.option("--raw", is_flag=True, help="In CSV, put no apostrophe before cells that look like formulas.")
@options.report
@options.strict
@options.sources
def command(
    output: Path | None, format: str | None, raw: bool, types: bool, report: Path | None, **flags: Any
) -> Status:
    """Turn the list at SOURCE into a table.

    SOURCE is a URL, a file of HTML, MHTML, JSON or a feed, or - for standard input. Several of them, a folder of pages,
    or @FILE with an address on each line give one table.

    \b
    Example: segmenter extract https://library.example.org/ --form q=salt --pages all --details -o books.csv
    """
    with _loading():
        from segmenter.extracting import run_of

    outputs = {"--track": flags["track"], "-o": output, "--report": report}
    require_apart(outputs, options.input_files(flags | {"track": None}))
    with options.arguments_of(flags) as arguments, run_of(arguments) as run:
        protected = [*options.input_files(flags), *([("the report", report)] if report else [])]
        run.postpone_commit()
        count = write(run, output, format, protected, raw=raw, types=types)
        sys.stdout.flush()
        run.commit()
    if report and run.chosen:
        from segmenter.report.document import write_report

        write_report({f"{run.method}-literal" if flags["literal"] else run.method: run.first_page()}, report)
    return conclude(run, count, quiet=flags["quiet"], strict=flags["strict"])


@contextmanager
def _loading() -> Iterator[None]:
    """Modules last as long as the process, so the collector need not search them, now or later."""
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # or a process that runs many commands would keep their garbage
            gc.freeze()
        gc.enable()


def parameters(without: Collection[str]) -> list[click.Parameter]:
    """The command's flags, for another command that takes them."""
    return [parameter for parameter in command.params if parameter.name not in (*without, "tables", "verbose")]


def write(run: Stream, output: Path | None, format: str | None, protected: Protected = (), **how: bool) -> int:
    try:
        if output and str(output) != "-":
            return write_file(run, output, format, protected=protected, **how)
        return write_stream(run, sys.stdout, format or ("table" if sys.stdout.isatty() else "csv"), **how)
    except KeyboardInterrupt:
        run.close()
        say("note", *run.notes)
        say("warning", *run.warnings)
        raise
