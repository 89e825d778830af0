"""`segmenter evaluate`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, progress, say
from segmenter.errors import UsageError
from segmenter.settings import METHODS, require_choice

_FIGURES = ("correct", "incorrect", "unsegmented", "non_records", "precision", "recall", "f")


@click.command()
@click.argument("cases", nargs=-1, required=True, type=options.PATH)
@options.methods
@options.literal
@options.summary_format
@options.tuning
def command(cases: tuple[Path, ...], methods: tuple[str, ...], literal: bool, format: str, **flags: Any) -> Status:
    """Score methods against labelled cases.

    CASES are folders that hold cases, each with a gold.json and a saved site. The default method is auto.

    \b
    Example: segmenter evaluate sample_sites --method csp,hmm
    """
    from segmenter.evaluation.cases import load_cases
    from segmenter.evaluation.evaluating import CaseScore, overall, score_case
    from segmenter.pipeline.query import SOLVERS

    names = options.method_names(methods, SOLVERS if literal else ["auto"])
    for name in names:
        require_choice("method", name, METHODS)
    if literal and not set(names) & set(SOLVERS):
        raise UsageError("--literal is the 2004 method as published: choose the method csp or hmm with it")
    settings, loaded = options.settings_from(flags), load_cases(cases)
    scores: list[CaseScore] = []
    with progress(flags["quiet"]) as show:
        for done, case in enumerate(loaded, 1):
            scores += [score_case(case, name, literal, settings) for name in names]
            if show:
                show("cases", done, len(loaded))
    rows = [score.to_dict() for score in scores]
    totals = [overall([score for score in scores if score.method == name]) for name in names]
    if format == "json":
        click.echo(json.dumps({"cases": rows, "overall": totals}, indent=1, ensure_ascii=False))
    else:
        _print(rows, totals)
    for score in scores:
        for error in score.errors:
            say("warning", f"{score.case} scored zero with {score.method}: {error}")
    return Status.PARTIAL if any(score.errors for score in scores) else Status.DONE


def _print(rows: list[dict[str, Any]], totals: list[dict[str, Any]]) -> None:
    from segmenter.output.terminal import print_grid

    header = ("case", "method", *_FIGURES, "grade")
    lines = [*rows, *({**total, "case": "overall", "grade": ""} for total in totals)]
    cells = (
        [f"{line[key]:.3f}" if isinstance(line[key], float) else str(line[key]) for key in header] for line in lines
    )
    print_grid(header, cells, sys.stdout)
    click.echo()
    grades = ([total["method"], *map(str, total["grades"].values())] for total in totals)
    print_grid(["pages by grade", *totals[0]["grades"]], grades, sys.stdout)
