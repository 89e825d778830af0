"""An evaluation as CSV, Markdown and LaTeX, and as the grids that the terminal prints."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from statistics import median
from typing import Any, NamedTuple, Protocol, TextIO

from segmenter.evaluation.measures import MEASURES
from segmenter.evaluation.running import CaseScore
from segmenter.evaluation.statistics import FEWEST_SITES, LEVEL, Estimate
from segmenter.output.text import defuse
from segmenter.pipeline.compare import Variant
from segmenter.version import VERSION

_NONE = "n/a"
_DIFFERENCES = ("f", "extracts")  # in print; JSON and CSV have those of every measure
_WIDEST = 4  # measures with their intervals that fit a printed page


class Grid(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1  # the first columns, which hold no numbers


class Scores(Protocol):
    """What the tables need of an evaluation."""

    @property
    def scores(self) -> Sequence[CaseScore]: ...

    @property
    def estimates(self) -> Mapping[Variant, Mapping[str, Estimate]]: ...

    @property
    def differences(self) -> Mapping[tuple[Variant, Variant], Mapping[str, Estimate]]: ...


def as_csv(evaluation: Scores) -> str:
    """One figure a row."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["kind", "case", "site", "variant", "versus", "measure", "value", "low", "high", "p"])
    writer.writerows(_figures(evaluation))
    return out.getvalue()


def _figures(evaluation: Scores) -> Iterator[list[Any]]:
    for variant, measures in evaluation.estimates.items():
        yield from (["overall", "", "", variant.label, "", name, *astuple(own)] for name, own in measures.items())
    for (one, other), measures in evaluation.differences.items():
        yield from (
            ["difference", "", "", one.label, other.label, name, *astuple(own)] for name, own in measures.items()
        )
    for score in evaluation.scores:
        figures, head = score.to_dict(), ["case", defuse(score.case.name), defuse(score.case.site), score.variant.label]
        yield from (
            [*head, "", name, figures[name], "", "", ""] for name in (*asdict(score.counts), *MEASURES, "seconds")
        )


def grids(evaluation: Scores) -> Iterator[Grid]:
    """The measures of each variant, its times, and the paired differences."""
    sites = len({score.case.site for score in evaluation.scores})
    scope = f"on {len(evaluation.scores) // len(evaluation.estimates)} case(s) from {sites} site(s)"
    if sites >= FEWEST_SITES:
        scope += f", with {LEVEL:.0%} bootstrap intervals by site"
    else:
        scope += f"; intervals need {FEWEST_SITES} sites"
    names = [name for name in MEASURES if any(own[name].value is not None for own in evaluation.estimates.values())]
    for first in range(0, len(names), _WIDEST):
        part = names[first : first + _WIDEST]
        rows = [[variant.label, *(_cell(own[name]) for name in part)] for variant, own in evaluation.estimates.items()]
        caption = "Scores, continued." if first else f"Scores {scope}."
        yield Grid(caption, ["Method", *(MEASURES[name].title for name in part)], rows)
    yield Grid("Seconds to segment a list page.", ["Method", "Median", "Longest"], list(_times(evaluation)))
    if evaluation.differences:
        header = ["Method", "Less", *(cell for name in _DIFFERENCES for cell in (MEASURES[name].title, "p"))]
        rows = [
            [
                one.label,
                other.label,
                *(cell for name in _DIFFERENCES for cell in (_cell(own[name], "+"), _p(own[name]))),
            ]
            for (one, other), own in evaluation.differences.items()
        ]
        yield Grid("Paired differences; p is from a permutation test by site, for each pair alone.", header, rows, 2)


def _times(evaluation: Scores) -> Iterator[list[str]]:
    for variant in evaluation.estimates:
        seconds = [score.seconds / len(score.f_scores) for score in evaluation.scores if score.variant == variant]
        yield [variant.label, f"{median(seconds):.3f}", f"{max(seconds):.3f}"]


def print_grids(evaluation: Scores, out: TextIO) -> None:
    from segmenter.output.terminal import print_grid

    for grid in grids(evaluation):
        out.write(f"\n{grid.caption}\n")
        print_grid(grid.header, grid.rows, out)


def _cell(own: Estimate, sign: str = "") -> str:
    if own.value is None:
        return _NONE
    return f"{own.value:{sign}z.3f}" + ("" if own.low is None else f" [{own.low:z.3f}, {own.high:z.3f}]")


def _p(own: Estimate) -> str:
    return _NONE if own.p is None else "<0.001" if own.p < 0.001 else f"{own.p:.3f}"


def as_markdown(evaluation: Scores) -> str:
    tables = []
    for caption, header, rows, names in grids(evaluation):
        rule = ["---"] * names + ["--:"] * (len(header) - names)
        tables.append("\n".join([caption, "", *(f"| {' | '.join(row)} |" for row in (header, rule, *rows))]))
    return "\n\n".join(tables) + "\n"


def as_latex(evaluation: Scores) -> str:
    """The cells hold our own words and numbers alone."""
    lines = [f"% list-segmenter {VERSION}. Needs \\usepackage{{booktabs}}."]
    for caption, header, rows, names in grids(evaluation):
        body = ([*row[:names], *map(_math, row[names:])] for row in rows)
        lines += [
            "\\begin{table}",
            "\\centering\\footnotesize\\setlength{\\tabcolsep}{3pt}",
            "\\caption{" + caption.replace("%", "\\%") + "}",
            f"\\begin{{tabular}}{{{'l' * names}{'r' * (len(header) - names)}}}",
            "\\toprule",
            " & ".join(header) + " \\\\",
            "\\midrule",
            *(" & ".join(row) + " \\\\" for row in body),
            "\\bottomrule",
            "\\end{tabular}",
            "\\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _math(cell: str) -> str:
    value, _, interval = cell.partition(" ")
    return cell if cell == _NONE else f"${value}$" + (f" {{\\scriptsize ${interval}$}}" if interval else "")
