"""`segmenter pick`."""

from __future__ import annotations

import os
import threading
import time
import webbrowser
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from segmenter.commands import extract, options
from segmenter.commands.console import Status, say
from segmenter.commands.sections import SectionedCommand


@click.command(cls=SectionedCommand, params=extract.parameters(without=("track", "key", "refetch")))
@click.option("--no-open", is_flag=True, help="Only print the page's address; start no browser.")
@click.pass_context
def command(context: click.Context, /, no_open: bool, **flags: Any) -> Status:
    """Correct a table by pointing and clicking, in your browser.

    SOURCE is as for extract, or the folder of a labelled case. -o and --format name the download. It serves its page
    until Ctrl-C, and then prints the command that gives the table.

    \b
    Example: segmenter pick https://library.example.org/search?q=salt
    """
    from segmenter.output.destinations import format_for
    from segmenter.pick.app import App, Output
    from segmenter.pick.choices import ARGUMENTS
    from segmenter.pick.session import Session

    case = _open_case(flags)
    words = list(_words(context.command, flags, ARGUMENTS))
    path: Path = flags["output"] if flags["output"] and str(flags["output"]) != "-" else Path("table.csv")
    output = Output(path.stem, format_for(path, flags["format"]), flags["raw"], flags["types"], case)
    with options.arguments_of(flags) as arguments:
        session = Session(arguments, words, options.input_files(flags))
    with closing(App(session, output)) as app, suppress(KeyboardInterrupt):
        say("", f"Open {app.server.url} in a browser on this machine. Ctrl-C ends it.")
        if not no_open:
            threading.Thread(target=webbrowser.open, args=(app.server.ticket(),), daemon=True).start()
        while True:
            time.sleep(60)
    click.echo(session.command)
    return Status.DONE


def _open_case(flags: dict[str, Any]) -> str:
    """If SOURCE is a labelled case, go on from the choices of its draft. Returns its folder."""
    from segmenter.evaluation.cases import LABELS_FILE

    folder = flags["source"][0].removesuffix(LABELS_FILE) or "."
    if flags["source"][1:] or not os.path.isfile(Path(folder, LABELS_FILE)):  # noqa: PTH113 - long URLs raise
        return ""
    case, labelled = options.take_case(folder, flags)
    flags["source"] = (labelled.url,)
    if draft := case.draft:
        drafted = [f"{name}={value}" for name, values in (draft.examples or {}).items() for value in values]
        flags["examples"] = (*drafted, *flags["examples"])
        flags.update({name: flags[name] or value for name, value in vars(draft).items() if name != "examples"})
    flags["details"] = flags["details"] or any(record.detail_fields for record in labelled.records)
    return str(case.saved.parent)


def _words(pick: click.Command, flags: dict[str, Any], without: Collection[str]) -> Iterator[str]:
    """The source and the flags that were given, as extract takes them."""
    yield from flags["source"]
    for option in pick.params:
        value = flags.get(option.name or "")
        if not isinstance(option, click.Option) or option.name in without or value is None or value is False:
            continue
        if value is True:
            yield option.opts[-1]
        elif value != option.default:
            yield from (word for own in (value if option.multiple else [value]) for word in (option.opts[-1], str(own)))
