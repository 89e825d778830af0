"""One self-contained HTML file that shows a result page's table, and how its records were found.

It holds the page's text and none of its markup. It has no script, and loads nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from importlib.resources import files
from pathlib import Path

from segmenter.evaluation.scores import Verdicts
from segmenter.files import replacing
from segmenter.output.flags import with_flags
from segmenter.pipeline.compare import Comparison
from segmenter.pipeline.results import Result
from segmenter.report import boundaries, diagnostics, page_text, tables
from segmenter.report.markup import grid, note, short
from segmenter.report.runs import Run, comparison_table, runs_of

_OPEN_WARNINGS = 3


def write_report(
    results: Mapping[str, Result], path: Path, comparison: Comparison | None = None, verdicts: Verdicts | None = None
) -> None:
    """Report on the first result page of one run, or of the runs of a comparison."""
    runs = runs_of(results, comparison, verdicts)
    style = files("segmenter.report").joinpath("report.css").read_text(encoding="utf-8")
    parts = [
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Segmentation report</title>',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        '<meta name="viewport" content="width=device-width">',
        f"<style>{style}{page_text.choice_rules(runs)}</style><h1>Segmentation report</h1>",
        *(_sections(runs, comparison, verdicts) if runs else [note("No page was read.")]),
    ]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(parts), encoding="utf-8", errors="replace")


def _sections(runs: list[Run], comparison: Comparison | None, verdicts: Verdicts | None) -> Iterator[str]:
    yield f'<p class="note">{short(runs[0].page.url, 110)}</p>'
    if not comparison:
        result = runs[0].result
        method = " ".join(filter(None, (runs[0].name, result.constraints)))
        later = f" on the first of {result.pages_read} pages" if result.pages_read > 1 else ""
        yield f"<p>{len(result)} record(s){later}, by {escape(method)}, with confidence {result.confidence:.2f}.</p>"
    elif verdicts:
        yield f"<p><b>{escape(str(verdicts))}</b></p>"
    yield _warnings(runs)
    yield "<section>"  # the table stays in view while this scrolls
    yield from tables.main_tables(runs)
    yield from page_text.sides(runs, comparison, verdicts)
    yield "</section>"
    if comparison:
        header, rows = comparison_table(comparison, verdicts)
        yield "<h2>The methods</h2>" + grid(map(escape, header), (map(escape, row) for row in rows))
        yield from boundaries.disputed(runs, verdicts)
    for run in runs:
        yield from tables.other_tables(run)
        yield from tables.other_lists(run, alone=comparison is None)
    yield from tables.example_flags(runs[0].result.records)
    yield from diagnostics.extracts(runs, verdicts)
    for run in runs:
        yield from diagnostics.learned(run)


def _warnings(runs: list[Run]) -> str:
    """Each once, with the methods that gave it. Many are folded, so that they do not push the table out of view."""
    methods: dict[str, list[str]] = {}
    for run in runs:
        for warning in run.result.warnings:
            methods.setdefault(with_flags(warning), []).append(run.name)
    lines = (f"{', '.join(names)}: {text}" if len(runs) > 1 else text for text, names in methods.items())
    shown = "".join(f'<p class="warning">{escape(line)}</p>' for line in lines)
    if len(methods) <= _OPEN_WARNINGS:
        return shown
    return f'<details><summary class="warning">{len(methods)} warnings</summary>{shown}</details>'
