"""`segmenter label`."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from segmenter.commands import extract, options
from segmenter.commands.console import Status, conclude, say
from segmenter.commands.sections import SectionedCommand

_NOT_TAKEN = ("output", "format", "types", "raw", "report", "strict", "track", "key", "refetch")


@click.command(cls=SectionedCommand, params=extract.parameters(without=_NOT_TAKEN))
@click.option("-o", "--output", "folder", required=True, type=options.PATH, metavar="DIR", help="The case's folder.")
@click.option("--overwrite", is_flag=True, help="If DIR is a case, replace its labels of these pages.")
def command(folder: Path, overwrite: bool, **flags: Any) -> Status:
    """Make a labelled case from the list at SOURCE.

    It saves the list and detail pages for evaluate and train, and drafts the labels from the table that extract gives
    with the same flags. Correct them with 'segmenter pick DIR', or in DIR/gold.json.

    \b
    Example: segmenter label https://library.example.org/search?q=salt -o cases/library
    """
    from segmenter.evaluation.cases import LABELS_FILE
    from segmenter.evaluation.drafting import Draft, require_free
    from segmenter.web.recording import Recorder

    require_free(folder, overwrite=overwrite)
    with options.arguments_of(flags) as arguments, closing(Recorder()) as recorder:
        draft = Draft(arguments, recorder)
        run = draft.read()
        if draft.count:
            draft.write(folder, overwrite=overwrite)
    status = conclude(run, draft.count, quiet=flags["quiet"])
    if draft.count and not flags["quiet"]:
        say("", f"wrote {folder / LABELS_FILE}, a draft: check it, by hand or with 'segmenter pick {folder}'")
    return status
