"""`segmenter demo`."""

from __future__ import annotations

from pathlib import Path

import click

from segmenter import sample_sites
from segmenter.commands import extract, options
from segmenter.commands.console import Status, conclude, progress, say
from segmenter.settings import Settings


@click.command()
@click.argument("site", type=click.Choice(sample_sites.NAMES), default="library", metavar="[SITE]")
@options.method
@options.literal
@extract.output
@extract.output_format
def command(site: str, method: str, literal: bool, output: Path | None, format: str | None) -> Status:
    """Serve a sample site on loopback, and extract all of it.

    SITE is library (the default), camping-shop, evening-classes, job-board, museum-ru or white-pages.

    \b
    Example: segmenter demo white-pages --method csp
    """
    from segmenter import stream
    from segmenter.evaluation.cases import load_cases
    from segmenter.web.local_server import serving

    case = load_cases([sample_sites.FOLDER / site])[0]
    with serving(case.saved, case.lists[0].url) as url, progress() as show:
        flags = ("" if method == "auto" else f" --method {method}") + (" --literal" if literal else "")
        say("", f"$ segmenter extract '{url}' --pages all --details{flags}")
        run = stream(url, method, pages="all", details=True, literal=literal, settings=Settings(progress=show))
        count = extract.write(run, output, format)
    return conclude(run, count)
