"""`segmenter evaluate`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, say
from segmenter.errors import UsageError
from segmenter.files import replacing
from segmenter.output.destinations import require_apart
from segmenter.settings import SOLVERS

_FORMATS = {".txt": "table", ".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}


@click.command()
@options.cases
@options.methods
@options.literal
@click.option("--given-links", is_flag=True, help="Tell the methods the labelled detail links, as the paper assumes.")
@click.option("--format", type=click.Choice(list(_FORMATS.values())), default="table", help="How to print it.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help=f"Write it here as well; repeat it. The extension sets the format: {', '.join(_FORMATS)}.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Another number gives other resamples.")
@options.tuning
def command(
    cases: tuple[Path, ...], methods: tuple[str, ...], literal: bool, outputs: tuple[Path, ...], **flags: Any
) -> Status:
    """Score methods against labelled cases.

    It gives intervals and paired differences. CASES are folders that hold cases, each with a gold.json and a saved
    site. The default method is auto.

    \b
    Example: segmenter evaluate sample_sites --method all -o scores.json -o scores.tex
    """
    from segmenter.evaluation.cases import files_of, load_cases
    from segmenter.evaluation.evaluating import evaluate
    from segmenter.evaluation.formats import WRITERS

    for path in outputs:
        if path.suffix.lower() not in _FORMATS:
            raise UsageError(f"cannot tell the format of {path}: end its name with one of {', '.join(_FORMATS)}")
    inputs = [("the file of --model", flags["model"]), *files_of(load_cases(cases))]
    require_apart({f"-o {path}": path for path in outputs}, inputs)
    names = options.method_names(methods, SOLVERS if literal else ["auto"])
    with options.settings_of(flags) as settings:
        evaluation = evaluate(
            cases, names, given_links=flags["given_links"], literal=literal, seed=flags["seed"], settings=settings
        )
    for path in outputs:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as out:
            WRITERS[_FORMATS[path.suffix.lower()]](evaluation, out)
    WRITERS[flags["format"]](evaluation, sys.stdout)
    if not flags["quiet"]:
        say("note", *evaluation.notes)
    for score in evaluation.scores:
        for error in score.errors:
            say("warning", f"{score.case.name} scored zero with {score.variant.label}: {error}")
    return Status.PARTIAL if any(score.errors for score in evaluation.scores) else Status.DONE
