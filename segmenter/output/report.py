"""One self-contained HTML file that shows how the records were found.

It holds the page's text and none of its markup, so it runs no script and loads nothing.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from segmenter.files import replacing
from segmenter.output.flags import with_flags
from segmenter.output.summary import comparison_table, constraints
from segmenter.output.table import html_table
from segmenter.page import Gap, Leaf, Page

if TYPE_CHECKING:
    from segmenter.pipeline.comparison import Comparison
    from segmenter.pipeline.results import Outcome, RecordList
    from segmenter.templates.evidence import Evidence

_COLOURS = 6
_CONTEXT_LINES = 4  # of each long stretch outside all records, this many lines show at either end
_MATRIX_PAGES, _MATRIX_EXTRACTS = 40, 300
_OTHER_LISTS = 5


def write_report(outcomes: Mapping[str, Outcome], path: Path, comparison: Comparison | None = None) -> None:
    """Report on the first result page of one run, or of the runs of a comparison."""
    chosen = {name: outcome.chosen for name, outcome in outcomes.items() if outcome.chosen}
    page = next(iter(chosen.values())).page
    evidence = next((outcome.evidence for outcome in outcomes.values() if outcome.evidence), None)
    disputed = {item.leaf for item in comparison.differences} if comparison else set()
    style = files("segmenter.output").joinpath("report.css").read_text(encoding="utf-8")
    parts = [
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Segmentation report</title>',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        f'<style>{style}</style><h1>Segmentation report</h1><p class="note">{escape(page.url)}</p>',
        *_summary(outcomes, comparison),
        *_sides(page, chosen, evidence, disputed),
        *(_matrix(evidence, chosen) if evidence and evidence.extracts else ()),
        *(part for outcome in outcomes.values() for part in _em_curve(outcome)),
        *(part for name, outcome in outcomes.items() for part in _tables(name, outcome)),
    ]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(parts), encoding="utf-8", errors="replace")


def _summary(outcomes: Mapping[str, Outcome], comparison: Comparison | None) -> Iterator[str]:
    if comparison:
        yield _grid(*comparison_table(comparison))
    for name, outcome in outcomes.items():
        if not comparison:
            yield f"<p>Method {name} {constraints(outcome)}, confidence {outcome.confidence:.2f}</p>"
        yield from (f'<p class="warning">{name}: {escape(with_flags(warning))}</p>' for warning in outcome.warnings)


def _sides(
    page: Page, chosen: Mapping[str, RecordList], evidence: Evidence | None, disputed: Collection[int]
) -> Iterator[str]:
    """The page's lines down the rows, and one column for each method."""
    numbers = [_record_numbers(found) for found in chosen.values()]
    header = [*chosen, *(["template and main slot"] if evidence else [])]
    legend = "Each colour is a record."
    legend += " A red frame marks text on which the methods differ." if len(chosen) > 1 else ""
    legend += " The page template is struck out, and the main slot is shaded." if evidence else ""
    yield f'<h2>The page, by record</h2><p class="note">{legend}</p><div class="scroll"><table class="sides">'
    yield _row(map(escape, header), "th")
    lines = _lines(page)
    inside = [any(leaf.index in found for found in numbers for leaf in line) for line in lines]
    found_any, skipping = any(inside), False
    for position, line in enumerate(lines):
        if found_any and not any(inside[max(0, position - _CONTEXT_LINES) : position + _CONTEXT_LINES + 1]):
            yield "" if skipping else _row(["⋮"] * len(header))
            skipping = True
            continue
        skipping = False
        cells = [" ".join(_in_record(leaf, found, disputed) for leaf in line) for found in numbers]
        yield _row([*cells, *([" ".join(_in_template(leaf, evidence) for leaf in line)] if evidence else [])])
    yield "</table></div>"


def _lines(page: Page) -> list[list[Leaf]]:
    """The leaves, broken at blocks; the cells of a table row stay on one line."""
    lines: list[list[Leaf]] = []
    for leaf in page.leaves:
        if lines and (leaf.gap < Gap.LINE or lines[-1][-1].node.common_ancestor(leaf.node).tag == "tr"):
            lines[-1].append(leaf)
        else:
            lines.append([leaf])
    return lines


def _record_numbers(found: RecordList) -> dict[int, int]:
    return {leaf: number for number, span in enumerate(found.segmentation.spans, 1) for leaf in range(*span)}


def _shown(leaf: Leaf) -> str:
    return escape(leaf.text or f"[{leaf.kind.name.lower()}]")


def _in_record(leaf: Leaf, numbers: Mapping[int, int], disputed: Collection[int]) -> str:
    number = numbers.get(leaf.index)
    classes = f"leaf{f' r{number % _COLOURS}' if number else ''}{' differs' if leaf.index in disputed else ''}"
    badge = f"<b>{number}</b>" if number and numbers.get(leaf.index - 1) != number else ""
    return f'{badge}<span class="{classes}">{_shown(leaf)}</span>'


def _in_template(leaf: Leaf, evidence: Evidence) -> str:
    slot = " slot" if evidence.slot.start <= leaf.index < evidence.slot.stop else ""
    return f'<span class="leaf{slot}{" template" if leaf.index in evidence.template else ""}">{_shown(leaf)}</span>'


def _matrix(evidence: Evidence, chosen: Mapping[str, RecordList]) -> Iterator[str]:
    """Figure 1 of Lerman et al. 2004, turned on its side."""
    pages = range(min(len(evidence.urls), _MATRIX_PAGES))
    extracts = evidence.extracts[:_MATRIX_EXTRACTS]
    numbers = [_record_numbers(found) for found in chosen.values()]
    yield '<h2>Extracts by detail page</h2><p class="note">A dot means that the detail page shows the extract.'
    yield f"Shown: {len(extracts)} of {len(evidence.extracts)} extracts and {len(pages)} of {len(evidence.urls)} pages."
    yield '</p><div class="scroll"><table class="matrix">'
    names = (f'<span title="{escape(evidence.urls[j])}">r{j + 1}</span>' for j in pages)
    yield _row(["extract", *names, *(f"{name} record" for name in chosen)], "th")
    for extract in extracts:
        marks = ("●" if j in extract.pages else "" for j in pages)
        yield _row([escape(extract.text[:60]), *marks, *(str(found.get(extract.span.start, "")) for found in numbers)])
    yield "</table></div>"


def _em_curve(outcome: Outcome) -> Iterator[str]:
    values: Sequence[float] = getattr(outcome.diagnostics, "log_likelihoods", ())
    if not len(values):
        return
    low, high = min(values), max(values)
    left, right, top, bottom = 70, 440, 12, 130
    step = (right - left) / max(len(values) - 1, 1)
    points = [
        (left + i * step, bottom - (bottom - top) * (value - low) / (high - low or 1)) for i, value in enumerate(values)
    ]
    yield '<h2>EM</h2><p class="note">The objective of the HMM after each iteration.</p><svg width="470" height="156">'
    yield f'<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="#c3c9d4"/>'
    yield f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" stroke="#2563b8"/>'
    yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="#2563b8"/>' for x, y in points)
    for y, value in ((top, high), (bottom, low)):
        yield f'<text x="{left - 8}" y="{y + 4}" text-anchor="end">{value:.1f}</text>'
    yield f'<text x="{left}" y="148">1</text>'
    yield f'<text x="{right}" y="148" text-anchor="end">iteration {len(values)}</text></svg>'


def _tables(name: str, outcome: Outcome) -> Iterator[str]:
    if outcome.chosen and outcome.chosen.segmentation.spans:
        records = outcome.chosen.records
        yield f'<h2>The table by {name}</h2><div class="scroll">'
        yield html_table([*records[0].fields, "detail_url"], (record.to_dict() for record in records)) + "</div>"
    if len(outcome.lists) > 1:
        yield f'<h3>The lists that {name} found</h3><p class="note">--list N takes one of them.</p>'
        rows = (
            [str(number), str(len(spans)), f"{found.confidence:.2f}", found.page.text(*spans[0])[:120]]
            for number, found in enumerate(outcome.lists[:_OTHER_LISTS], 1)
            if (spans := found.segmentation.spans)
        )
        yield _grid(["list", "records", "confidence", "first record"], rows)


def _grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return f"<table>{_row(map(escape, header), 'th')}{''.join(_row(map(escape, row)) for row in rows)}</table>"


def _row(cells: Iterable[str], tag: str = "td") -> str:
    """The cells are markup already."""
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"
