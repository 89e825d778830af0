"""An evaluation as a table for the terminal, JSON, CSV, Markdown or LaTeX."""

from __future__ import annotations

import csv
import json
from dataclasses import asdict, astuple
from typing import TextIO

from segmenter.evaluation.evaluating import NO_FIGURE, Evaluation
from segmenter.evaluation.measures import MEASURES
from segmenter.output.terminal import print_grid
from segmenter.output.text import defuse
from segmenter.version import VERSION

_FIGURES = ("correct", "incorrect", "unsegmented", "non_records", "precision", "recall", "f", "extracts", "seconds")


def _write_table(evaluation: Evaluation, out: TextIO) -> None:
    totals = [evaluation.overall(variant) for variant in evaluation.variants]
    lines = [score.to_dict() for score in evaluation.scores]
    lines += [{**total, "case": "overall", "grade": ""} for total in totals]
    keys = ("case", "variant", *_FIGURES, "grade")
    cells = ([f"{line[key]:.3f}" if isinstance(line[key], float) else str(line[key]) for key in keys] for line in lines)
    print_grid(("case", "method", *keys[2:]), cells, out)
    out.write("\n")
    grades = ([total["variant"], *map(str, total["grades"].values())] for total in totals)
    print_grid(["pages by grade", *totals[0]["grades"]], grades, out)
    evaluation.print_grids(out)


def _write_json(evaluation: Evaluation, out: TextIO) -> None:
    out.write(json.dumps(evaluation.to_dict(), indent=1, ensure_ascii=False) + "\n")


def _write_csv(evaluation: Evaluation, out: TextIO) -> None:
    """One figure a row."""
    write = csv.writer(out, lineterminator="\n").writerows
    write([["kind", "case", "site", "variant", "versus", "measure", "value", "low", "high", "p"]])
    for variant, measures in evaluation.estimates.items():
        write(["overall", "", "", variant.label, "", name, *astuple(own)] for name, own in measures.items())
    for (one, other), measures in evaluation.differences.items():
        write(["difference", "", "", one.label, other.label, name, *astuple(own)] for name, own in measures.items())
    for score in evaluation.scores:
        figures, head = score.to_dict(), ["case", defuse(score.case.name), defuse(score.case.site), score.variant.label]
        write([*head, "", name, figures[name], "", "", ""] for name in (*asdict(score.counts), *MEASURES, "seconds"))


def _write_markdown(evaluation: Evaluation, out: TextIO) -> None:
    tables = []
    for caption, header, rows, names in evaluation.grids():
        rule = ["---"] * names + ["--:"] * (len(header) - names)
        tables.append("\n".join([caption, "", *(f"| {' | '.join(row)} |" for row in (header, rule, *rows))]))
    out.write("\n\n".join(tables) + "\n")


def _write_latex(evaluation: Evaluation, out: TextIO) -> None:
    """The cells hold our own words and numbers alone."""
    lines = [f"% list-segmenter {VERSION}. Needs \\usepackage{{booktabs}}."]
    for caption, header, rows, names in evaluation.grids():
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
    out.write("\n".join(lines) + "\n")


def _math(cell: str) -> str:
    value, _, interval = cell.partition(" ")
    return cell if cell == NO_FIGURE else f"${value}$" + (f" {{\\scriptsize ${interval}$}}" if interval else "")


WRITERS = {
    "table": _write_table,
    "json": _write_json,
    "csv": _write_csv,
    "markdown": _write_markdown,
    "latex": _write_latex,
}
