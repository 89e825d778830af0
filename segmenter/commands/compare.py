"""`segmenter compare`."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, say
from segmenter.commands.sections import SectionedCommand
from segmenter.output.destinations import require_apart
from segmenter.output.flags import with_flags

if TYPE_CHECKING:
    from segmenter.evaluation.scores import Verdicts
    from segmenter.pipeline.compare import Comparison

_SHOWN_DIFFERENCES = 20
_SHOWN_CHARACTERS = 60


@click.command(cls=SectionedCommand)
@options.methods
@options.literal
@click.option("--format", type=click.Choice(("table", "json")), default="table", help="How to print it.")
@options.report
@click.argument("source")
@options.reaching
def command(methods: tuple[str, ...], format: str, report: Path | None, **flags: Any) -> Status:
    """Run several methods on one download, side by side.

    The default methods are csp, hmm and tree. SOURCE is a URL, an HTML file, or the folder of a labelled case: then
    the labels say which method is right, and --url picks one of its list pages.

    \b
    Example: segmenter compare https://library.example.org/search?q=salt --method csp,hmm --report salt.html
    """
    from segmenter.evaluation.cases import LABELS_FILE
    from segmenter.evaluation.scores import Verdicts
    from segmenter.pipeline.compare import DEFAULT_METHODS, compare

    labelled = None
    if os.path.isdir(folder := flags["source"].removesuffix(LABELS_FILE) or "."):  # noqa: PTH112 - long URLs raise
        labelled = options.take_case(folder, flags)[1]
        flags["source"] = labelled.url
    require_apart({"--report": report}, options.input_files(flags))
    with options.arguments_of(flags) as arguments:
        comparison = compare(methods=options.method_names(methods, DEFAULT_METHODS), **arguments)
    verdicts = Verdicts(comparison, labelled.records) if labelled else None
    if report:  # first, as a reader such as `head` may end the printing
        from segmenter.report.document import write_report

        write_report(comparison.results, report, comparison, verdicts)
    if format == "json":
        data = (verdicts or comparison).to_dict()
        for method in data["methods"].values():
            method["warnings"] = list(map(with_flags, method["warnings"]))
        click.echo(json.dumps(data, indent=1, ensure_ascii=False))
    else:
        _print(comparison, verdicts)
    for name, result in comparison.results.items():
        for warning in result.warnings:
            say("warning", f"{comparison.variants[name]}: {warning}")
    has_failed = any(result.failed for result in comparison.results.values())
    if not any(comparison.results.values()):
        return Status.FAILED if has_failed else Status.NO_LIST
    return Status.PARTIAL if has_failed else Status.DONE


def _print(comparison: Comparison, verdicts: Verdicts | None) -> None:
    from segmenter.output.terminal import print_grid
    from segmenter.report.runs import comparison_table, runs_of

    print_grid(*comparison_table(comparison, verdicts), sys.stdout)
    if verdicts:
        click.echo(f"\n{verdicts}")
    differences = comparison.differences
    if not differences:
        click.echo("\nThe methods agree on every extract.")
        return
    click.echo(f"\nThe methods differ on {len(differences)} extract(s). Each column gives the record's number.\n")
    runs = runs_of(comparison.results, comparison, verdicts)
    rows = []
    for item in differences[:_SHOWN_DIFFERENCES]:
        row = [item.text[:_SHOWN_CHARACTERS]]
        row += [str(run.owners.get(item.leaf, "none")) for run in runs]
        if verdicts:
            right = ", ".join(comparison.variants[name] for name in verdicts.right_about(item.leaf))
            row += [str(verdicts.owners.get(item.leaf) or "none"), right or "none"]
        rows.append(row)
    print_grid(["extract", *comparison.variants.values(), *(["labels", "right"] if verdicts else [])], rows, sys.stdout)
    if len(differences) > _SHOWN_DIFFERENCES:
        click.echo("--format json and --report show them all.")
