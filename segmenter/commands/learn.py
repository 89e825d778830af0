"""`segmenter learn`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, say
from segmenter.commands.sections import SectionedCommand
from segmenter.output.destinations import require_apart


@click.command(cls=SectionedCommand)
@options.examples
@options.method
@options.details
@options.as_details
@options.tables
@options.post
@options.list_number
@options.literal
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Write the template here, not to stdout.")
@options.columns
@click.option("--xpath", is_flag=True, help="Print the selectors for lxml and parsel; SOURCE may be a template.")
@options.sources
def command(output: Path | None, xpath: bool, **flags: Any) -> Status:
    """Make a site template from the list at SOURCE.

    Apply it with extract --template. With --as-details, give several pages that are each one record's own.

    \b
    Example: segmenter learn https://library.example.org/ --form q=salt --details -o library.json
    """
    from segmenter.pipeline.learn import NoListError, learn
    from segmenter.templates.site.storage import as_json, load

    output = None if str(output) == "-" else output
    first = flags["source"][0]
    is_template = xpath and first.endswith(".json") and "://" not in first
    require_apart({"-o": output}, [] if is_template else options.input_files(flags))
    if is_template:
        template = load(first)
    else:
        try:
            with options.arguments_of(flags) as arguments:
                template = learn(**arguments)
        except NoListError as error:
            say("error", str(error))
            return Status.NO_LIST
    if output:
        template.save(output)
    if xpath:
        print(json.dumps(template.xpaths(), indent=2, ensure_ascii=False))
    elif not output:
        print(as_json(template), end="")
    say("warning", *template.warnings)
    if output and not flags["quiet"]:
        names = ", ".join(field.name for field in (*template.columns, *template.detail_fields))
        say("", f"wrote {output}, with the columns {names}")
        for table in template.tables or ():
            say("", f"its table {table.name} has {', '.join(field.name for field in table.columns)}")
    return Status.DONE
