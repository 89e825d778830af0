"""`segmenter evaluate`."""

from __future__ import annotations

import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from segmenter.commands import options
from segmenter.commands.console import Status, progress, say
from segmenter.errors import UsageError
from segmenter.files import replacing
from segmenter.output.destinations import require_apart
from segmenter.settings import SOLVERS

if TYPE_CHECKING:
    from segmenter.evaluation.evaluating import Evaluation

_FORMATS = {".txt": "table", ".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
_FIGURES = ("correct", "incorrect", "unsegmented", "non_records", "precision", "recall", "f", "extracts", "seconds")


@click.command()
@click.argument("cases", nargs=-1, required=True, type=options.PATH)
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
    """Score methods against labelled cases, with intervals and paired differences.

    CASES are folders that hold cases, each with a gold.json and a saved site. The default method is auto.

    \b
    Example: segmenter evaluate sample_sites --method all -o scores.json -o scores.tex
    """
    from segmenter.evaluation.cases import load_cases
    from segmenter.evaluation.evaluating import evaluate

    for path in outputs:
        if path.suffix.lower() not in _FORMATS:
            raise UsageError(f"cannot tell the format of {path}: end its name with one of {', '.join(_FORMATS)}")
    labels = [("a labels file", case.labels_file) for case in load_cases(cases)]
    require_apart({f"-o {path}": path for path in outputs}, [("the file of --model", flags["model"]), *labels])
    with progress(flags["quiet"]) as show:
        evaluation = evaluate(
            cases,
            options.method_names(methods, SOLVERS if literal else ["auto"]),
            given_links=flags["given_links"],
            literal=literal,
            seed=flags["seed"],
            settings=options.settings_from({**flags, "progress": show}),
        )
    for path in outputs:
        text = io.StringIO()
        _write(evaluation, _FORMATS[path.suffix.lower()], text)
        with replacing(path) as scratch:
            scratch.write_text(text.getvalue(), encoding="utf-8")
    _write(evaluation, flags["format"], sys.stdout)
    for note in () if flags["quiet"] else evaluation.notes:
        say("note", note)
    for score in evaluation.scores:
        for error in score.errors:
            say("warning", f"{score.case.name} scored zero with {score.variant.label}: {error}")
    return Status.PARTIAL if any(score.errors for score in evaluation.scores) else Status.DONE


def _write(evaluation: Evaluation, format: str, out: TextIO) -> None:
    from segmenter.evaluation import tables

    if format == "table":
        _print(evaluation, out)
    elif format == "json":
        out.write(json.dumps(evaluation.to_dict(), indent=1, ensure_ascii=False) + "\n")
    else:
        out.write({"csv": tables.as_csv, "markdown": tables.as_markdown, "latex": tables.as_latex}[format](evaluation))


def _print(evaluation: Evaluation, out: TextIO) -> None:
    from segmenter.evaluation.tables import print_grids
    from segmenter.output.terminal import print_grid

    totals = [evaluation.overall(variant) for variant in evaluation.variants]
    lines = [
        *(score.to_dict() for score in evaluation.scores),
        *({**own, "case": "overall", "grade": ""} for own in totals),
    ]
    keys = ("case", "variant", *_FIGURES, "grade")
    cells = ([f"{line[key]:.3f}" if isinstance(line[key], float) else str(line[key]) for key in keys] for line in lines)
    print_grid(("case", "method", *keys[2:]), cells, out)
    out.write("\n")
    grades = ([total["variant"], *map(str, total["grades"].values())] for total in totals)
    print_grid(["pages by grade", *totals[0]["grades"]], grades, out)
    print_grids(evaluation, out)
