"""What `csp` and `hmm` worked from, and what the HMM learned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from segmenter.evaluation.scores import Verdicts
from segmenter.page.tokens import TokenType
from segmenter.report.markup import badge, grid, note, short
from segmenter.report.runs import Run
from segmenter.templates.evidence.extracts import Extract
from segmenter.templates.evidence.observing import Evidence

_PAGES, _EXTRACTS = 40, 300
_LIKELIEST, _WORTH_SHOWING = 3, 0.1  # values of an observed variable in one column, and the least chance of each
_OBSERVED = {"types": "token types", "form": "form", "field": "element", "break": "break before", "shown": "on a page"}
# The tables that have no row for each column: what their second outcome is, row by row.
_RATES = {
    "opening": ["A record lacks its first column"],
    "unlinked": ["A record has no link"],
    "second_link": ["A later extract of a record holds another link"],
    "leaving": ["Text outside all records follows a record", "More such text follows it"],
}


def extracts(runs: Sequence[Run], verdicts: Verdicts | None) -> Iterator[str]:
    """Figure 1 of Lerman et al. 2004, turned on its side. The published methods have extracts of their own."""
    sharing: dict[int, tuple[Evidence, list[Run]]] = {}
    for run in runs:
        if (evidence := run.result.evidence) and evidence.extracts:
            sharing.setdefault(id(evidence), (evidence, []))[1].append(run)
    for evidence, own in sharing.values():
        whose = f", for {' and '.join(run.name for run in own)}" if len(sharing) > 1 else ""
        yield f"<h2>Extracts by detail page{escape(whose)}</h2>"
        yield from _matrix(evidence, own, verdicts)


def _matrix(evidence: Evidence, runs: Sequence[Run], verdicts: Verdicts | None) -> Iterator[str]:
    every = evidence.whole.extracts if evidence.whole else evidence.extracts
    shown, pages = every[:_EXTRACTS], range(min(len(evidence.urls), _PAGES))
    owners: dict[str | None, int] = {}
    for run in reversed(runs):
        owners.update(zip(reversed(run.found.detail_urls), reversed(run.numbers), strict=False))
    names = (
        f'<span title="{escape(evidence.urls[j])}">{badge(owners.get(evidence.urls[j])) or "–"}</span>' for j in pages
    )
    columns = {"extract": [short(extract.text, 60) for extract in shown]}
    if verdicts:
        columns["labels"] = [badge(verdicts.owners.get(extract.span.start)) for extract in shown]
    legend = "A dot means that the detail page of that record shows the extract."
    for run in runs:
        columns[escape(run.name)] = [badge(run.owners.get(extract.span.start)) for extract in shown]
        if decoded := getattr(run.result.diagnostics, "decoded", ())[:_EXTRACTS]:
            columns["column"] = ["outside" if column is None else str(column + 1) for column, _ in decoded]
            columns["posterior"] = [
                f"{chance:.2f}" if chance >= 0.9 else f"<mark>{chance:.2f}</mark>" for _, chance in decoded
            ]
            legend += f" The column and the posterior, the chance of that record or of none, are those of {run.name}."
    if len(shown) < len(every) or len(pages) < len(evidence.urls):
        legend += f" Shown: {len(shown)} of {len(every)} extracts and {len(pages)} of {len(evidence.urls)} pages."
    rows = (
        [*cells, *("●" if j in extract.pages else "" for j in pages)]
        for extract, *cells in zip(shown, *columns.values(), strict=True)
    )
    yield note(legend) + grid([*columns, *names], rows, "matrix")


def learned(run: Run) -> Iterator[str]:
    """The HMM's parameters after EM."""
    solution = run.result.diagnostics
    if not hasattr(solution, "parameters"):
        return
    tables, count = solution.parameters, len(solution.period_chances)
    columns = range(count)
    yield f"<h2>What {escape(run.name)} learned</h2>"
    yield note(f"Each figure is a chance, given the column. The likeliest number of columns, π, is {solution.period}.")
    steps = {f"next is {after + 1}": tables["advance"][:, after] for after in columns}
    steps |= {"record ends": tables["ending"][:, 1], "P(π)": solution.period_chances}
    if "link" in tables:
        steps["link comes"] = tables["link"][:, 1]
    if not solution.observed:
        steps |= {_type_names(kind): tables["types"][:, bit] for bit, kind in enumerate(TokenType)}
    rows = ([str(column + 1), *(_shaded(own[column]) for own in steps.values())] for column in columns)
    yield grid(["column", *steps], rows, "matrix")
    if solution.observed:
        yield from _emissions(run, count)
    rates = [
        [meaning, _shaded(chance)]
        for name, meanings in _RATES.items()
        if name in tables
        for meaning, chance in zip(meanings, tables[name][:, 1], strict=True)
    ]
    if rates:
        yield grid(["event", "chance"], rates, "matrix")
    yield from _em_curve(solution.log_likelihoods)


def _emissions(run: Run, count: int) -> Iterator[str]:
    solution, evidence = run.result.diagnostics, run.result.evidence
    every = evidence.whole.extracts if evidence and evidence.whole else ()

    def likeliest(name: str, column: int) -> str:
        chances, values = solution.parameters[name][column], solution.observed[name].tolist()
        is_own = [own == (column if column < count else None) for own, _ in solution.decoded]
        # An extract with each value, of this column if it has one.
        examples = {values[i]: every[i] for i in sorted(range(len(every)), key=lambda i: (is_own[i], -i))}
        order = [value for value in chances.argsort()[::-1][:_LIKELIEST] if chances[value] >= _WORTH_SHOWING]
        return "<br>".join(f"{_shaded(chances[value])} {_described(run, name, examples[value])}" for value in order)

    rows = (
        [str(column + 1) if column < count else "outside", *(likeliest(name, column) for name in _OBSERVED)]
        for column in range(count + 1)
    )
    yield note("The likeliest values of what it observes. Breaks are those within a record.")
    yield grid(["column", *_OBSERVED.values()], rows)


def _described(run: Run, name: str, example: Extract) -> str:
    """A value of an observed variable, by an extract that has it."""
    leaf = run.page.leaves[example.span.start]
    element = leaf.node.parent if leaf.text and leaf.node.parent else leaf.node
    if name == "form":
        return f"like “{short(example.text, 24)}”"
    if name == "break":
        return f"as before “{short(example.text, 16)}”"
    described = {
        "types": _type_names(example.types),
        "field": ".".join([element.tag, *element.classes[:1]]),
        "shown": "yes" if example.pages else "no",
    }
    return escape(described[name])


def _type_names(types: TokenType) -> str:
    return ", ".join(str(kind.name).lower().replace("_", " ") for kind in types)


def _shaded(chance: Any) -> str:
    return f'<span class="chance" style="--chance:{chance:.2f}">{chance:.2f}</span>'


def _em_curve(values: Sequence[float]) -> Iterator[str]:
    if not values:
        return
    low, high = min(values), max(values)
    left, right, top, bottom = 70, 440, 12, 130
    step = (right - left) / max(len(values) - 1, 1)
    points = [
        (left + i * step, bottom - (bottom - top) * (value - low) / (high - low or 1)) for i, value in enumerate(values)
    ]
    yield note("The objective after each iteration of EM.") + '<svg width="470" height="156">'
    yield f'<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="#c3c9d4"/>'
    yield f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" stroke="#2563b8"/>'
    yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="#2563b8"/>' for x, y in points)
    for y, value in ((top, high), (bottom, low)):
        yield f'<text x="{left - 8}" y="{y + 4}" text-anchor="end">{value:.1f}</text>'
    yield f'<text x="{left}" y="148">1</text>'
    yield f'<text x="{right}" y="148" text-anchor="end">iteration {len(values)}</text></svg>'
