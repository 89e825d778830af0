"""`segmenter extract`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, conclude, say
from segmenter.output import FORMATS, write_file, write_stream
from segmenter.output.writing import require_writable

if TYPE_CHECKING:
    from segmenter.pipeline.run import Stream

output = click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="Write here; the extension sets the format."
)
output_format = click.option(
    "--format", type=click.Choice(FORMATS), help="The default is a table on a terminal and CSV in a pipe."
)


@click.command()
@options.method
@click.option("--pages", default="1", metavar="N|all", help="How many result pages to follow.")
@click.option("--next", metavar="SELECTOR", help="The control that gives more results, as CSS or XPath.")
@options.details
@options.list_number
@options.literal
@click.option("--template", type=options.PATH, metavar="FILE", help="Apply a site template from 'segmenter learn'.")
@output
@output_format
@click.option("--raw", is_flag=True, help="In CSV, put no apostrophe before cells that look like formulas.")
@options.report
@options.strict
@options.source
def command(
    pages: str, output: Path | None, format: str | None, raw: bool, report: Path | None, **flags: Any
) -> Status:
    """Turn the list at SOURCE into a table.

    SOURCE is a URL, an HTML file, or - for standard input.

    \b
    Example: segmenter extract https://library.example.org/ --form q=salt --pages all --details -o books.csv
    """
    from segmenter import stream

    if report:
        require_writable(report)
    chosen = {name: flags[name] for name in ("method", "details", "list_number", "literal", "template", "next")}
    count_or_all: Any = int(pages) if pages.isdecimal() else pages
    with options.source_arguments(flags) as arguments, stream(pages=count_or_all, **chosen, **arguments) as run:
        count = write(run, output, format, raw)
    if report:
        from segmenter.output.report import write_report

        write_report({run.method + "-literal" * flags["literal"]: run.first_page()}, report)
    return conclude(run, count, quiet=flags["quiet"], strict=flags["strict"])


def write(run: Stream, output: Path | None, format: str | None, raw: bool = False) -> int:
    try:
        if output and str(output) != "-":
            return write_file(run, output, format, raw=raw)
        return write_stream(run, sys.stdout, format or ("table" if sys.stdout.isatty() else "csv"), raw=raw)
    except KeyboardInterrupt:
        for warning in run.warnings:
            say("warning", warning)
        raise
