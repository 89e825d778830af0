"""The page's lines down the rows, coloured by record, with a column for each method."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from html import escape

from segmenter.evaluation.scores import Verdicts
from segmenter.page import Gap, Leaf, Page
from segmenter.pipeline.compare import Comparison
from segmenter.report.markup import badge, colour, mark, note, row
from segmenter.report.runs import Run
from segmenter.templates.evidence.observing import Evidence

_CONTEXT_LINES = 3  # of each long stretch outside all records, this many lines show at either end


def choice_rules(runs: Sequence[Run]) -> str:
    """Style rules that light up a record's row and text while the address ends in its anchor."""
    halves = {
        name: half
        for run in runs
        for number in run.numbers
        for name, half in zip(run.key(number).split(), ("high", "low"), strict=True)
    }
    return "".join(f"section:has(.{name}:target) .{name}{{--{half}:1}}" for name, half in halves.items())


def sides(runs: Sequence[Run], comparison: Comparison | None, verdicts: Verdicts | None) -> Iterator[str]:
    disputed = {item.leaf for item in comparison.differences} if comparison else set()
    columns: dict[str, Callable[[Leaf], str]] = {}
    owned = {leaf for run in runs for leaf in run.owners}
    legend = ["Each colour is a record."]
    if verdicts:
        columns["labels"] = partial(_in_record, verdicts.owners, (), None)
        owned |= set(verdicts.owners)
        legend.append("A red frame marks text that a method puts elsewhere than the labels do.")
    elif len(runs) > 1:
        legend.append("A red frame marks text on which the methods differ.")
    for run in runs:
        title = escape(run.name) + (f" {mark(run.score.f == 1)}" if run.score else "")
        columns[title] = partial(_in_record, run.owners, run.score.extracts.wrong if run.score else disputed, run)
    if evidence := next((run.result.evidence for run in runs if run.result.evidence), None):
        columns["template and main slot"] = partial(_in_template, evidence)
        legend.append("The page template is struck out, and the main slot is shaded.")
    yield f'<h2>The page, by record</h2>{note(" ".join(legend))}<table class="sides">'
    if len(columns) > 1:
        yield row(columns, "th")
    for line in _shown_lines(runs[0].page, owned):
        yield row(f'<div dir="auto">{"".join(map(show, line)) or "⋮"}</div>' for show in columns.values())
    yield "</table>"


def _shown_lines(page: Page, owned: Collection[int]) -> Iterator[Sequence[Leaf]]:
    """The lines in and near records, and an empty one for each stretch left out."""
    lines = lines_of(page)
    inside = [not owned or any(leaf.index in owned for leaf in line) for line in lines]
    was_near = True
    for position, line in enumerate(lines):
        is_near = any(inside[max(0, position - _CONTEXT_LINES) : position + _CONTEXT_LINES + 1])
        if is_near or was_near:
            yield line if is_near else ()
        was_near = is_near


def lines_of(page: Page) -> list[list[Leaf]]:
    """The leaves, broken at blocks; the cells of a table row stay on one line."""
    lines: list[list[Leaf]] = []
    for leaf in page.leaves:
        if lines and (leaf.gap < Gap.LINE or lines[-1][-1].node.common_ancestor(leaf.node).tag == "tr"):
            lines[-1].append(leaf)
        else:
            lines.append([leaf])
    return lines


def leaf_text(leaf: Leaf) -> str:
    return leaf.text or f"[{leaf.kind.name.lower()}]"


def _span(leaf: Leaf, classes: Sequence[str], before: str = "") -> str:
    text = escape(leaf_text(leaf))
    return f'{" " if leaf.gap > Gap.NONE else ""}{before}<span class="{" ".join(["leaf", *classes])}">{text}</span>'


def _in_record(owners: Mapping[int, int], framed: Collection[int], run: Run | None, leaf: Leaf) -> str:
    classes, before = ["differs"] if leaf.index in framed else [], ""
    if number := owners.get(leaf.index):
        classes += [colour(number), *([run.key(number)] if run else [])]
        if owners.get(leaf.index - 1) != number:
            before = f'<span id="{run.anchor(number)}" class="{run.key(number)}"></span>' if run else ""
            before += badge(number)
    return _span(leaf, classes, before)


def _in_template(evidence: Evidence, leaf: Leaf) -> str:
    parts = {"slot": range(*evidence.slot), "template": evidence.template}
    return _span(leaf, [name for name, leaves in parts.items() if leaf.index in leaves])
