"""`segmenter compare`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segmenter.commands import options
from segmenter.commands.console import Status, say
from segmenter.output.flags import with_flags
from segmenter.output.writing import require_writable

if TYPE_CHECKING:
    from segmenter.pipeline.comparison import Comparison

_SHOWN_DIFFERENCES = 20
_SHOWN_CHARACTERS = 60


@click.command()
@options.methods
@options.literal
@options.summary_format
@options.report
@options.source
def command(methods: tuple[str, ...], literal: bool, format: str, report: Path | None, **flags: Any) -> Status:
    """Run several methods on one download, side by side.

    The default methods are csp, hmm and tree.

    \b
    Example: segmenter compare https://library.example.org/search?q=salt --method csp,hmm --report salt.html
    """
    from segmenter.pipeline.comparison import DEFAULT_METHODS, compare

    if report:
        require_writable(report)
    with options.source_arguments(flags) as arguments:
        comparison = compare(methods=options.method_names(methods, DEFAULT_METHODS), literal=literal, **arguments)
    if format == "json":
        data = comparison.to_dict()
        for method in data["methods"].values():
            method["warnings"] = list(map(with_flags, method["warnings"]))
        click.echo(json.dumps(data, indent=1, ensure_ascii=False))
    else:
        _print(comparison)
    if report:
        from segmenter.output.report import write_report

        write_report(comparison.results, report, comparison)
    for name, result in comparison.results.items():
        for warning in result.warnings:
            say("warning", f"{name}: {warning}")
    if not any(comparison.results.values()):
        return Status.NO_LIST
    return Status.PARTIAL if any(result.failed for result in comparison.results.values()) else Status.DONE


def _print(comparison: Comparison) -> None:
    from segmenter.output.summary import comparison_table
    from segmenter.output.terminal import print_grid

    print_grid(*comparison_table(comparison), sys.stdout)
    differences = comparison.differences
    if not differences:
        click.echo("\nThe methods agree on every extract.")
        return
    click.echo(f"\nThe methods differ on {len(differences)} extract(s). Each column gives the record's number.\n")
    rows = (
        [item.text[:_SHOWN_CHARACTERS], *(str(number or "none") for number in item.records.values())]
        for item in differences[:_SHOWN_DIFFERENCES]
    )
    print_grid(["extract", *comparison.results], rows, sys.stdout)
    if len(differences) > _SHOWN_DIFFERENCES:
        click.echo("--format json and --report show them all.")
