"""Why methods differ at a boundary: what the markup, the detail pages and each solver make of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from math import isinf

from segmenter.evaluation.scores import Verdicts
from segmenter.report.markup import grid, note, short
from segmenter.report.runs import Run
from segmenter.templates.evidence.observing import Slot

_SHOWN = 20  # boundaries; the CSP is solved again for each
_CHARACTERS = 28
_ROLES = _GOES_ON, _STARTS, _OUTSIDE = "goes on", "starts", "outside"  # in the order of `HmmSolution.roles`


def disputed(runs: Sequence[Run], verdicts: Verdicts | None) -> Iterator[str]:
    """A row for each extract that starts a record, goes on with one or is outside, by one method and not by another."""
    slot = next((run.result.evidence.whole for run in runs if run.result.evidence and run.result.evidence.whole), None)
    if slot is None:
        return
    roles = {run.name: _roles(slot, run.owners) for run in runs}
    places = [place for place, own in enumerate(zip(*roles.values(), strict=True)) if len(set(own)) > 1]
    if not places:
        return
    shown = places[:_SHOWN]
    if verdicts:
        roles = {"labels": _roles(slot, verdicts.owners), **roles}
    columns = {
        "before": [short(slot.extracts[place - 1].text, _CHARACTERS) if place else "" for place in shown],
        "extract": [f"<b>{short(slot.extracts[place].text, _CHARACTERS)}</b>" for place in shown],
        **{escape(name): [own[place] for place in shown] for name, own in roles.items()},
        **_odds(slot, shown),
    }
    for run in runs:
        columns |= _solver_columns(run, slot, shown, roles)
    yield "<h2>Why the methods differ</h2>"
    yield note(
        "Each row is an extract that starts a record, goes on with one or is outside all, and on which the methods "
        "differ. Markup: the networks' log odds that a cut comes before it, and that it is in a record. Pages: the "
        "detail pages' log odds that it is in the record of the link before it, and of the next link; 0 is no "
        "evidence. CSP: how much more its best answer costs, in log odds, if it must do as the other methods do here. "
        "HMM: the posterior of each answer."
        + (f" Shown: {len(shown)} of {len(places)}." if len(shown) < len(places) else "")
    )
    yield grid(columns, zip(*columns.values(), strict=True), "matrix reasons")


def _roles(slot: Slot, owners: Mapping[int, int]) -> list[str]:
    numbers = [owners.get(extract.span.start) for extract in slot.extracts]
    return [
        _OUTSIDE if number is None else _GOES_ON if number == before else _STARTS
        for before, number in zip([None, *numbers], numbers, strict=False)
    ]


def _odds(slot: Slot, places: Sequence[int]) -> dict[str, list[str]]:
    odds = {
        "markup: cut": slot.markup.cut,
        "markup: in a record": slot.markup.inside,
        "pages: link before": slot.support[1],
        "pages: next link": slot.support[0],
    }
    return {title: [f"{own[place]:+z.1f}" for place in places] for title, own in odds.items()}


def _solver_columns(
    run: Run, slot: Slot, places: Sequence[int], roles: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    answers = [list(dict.fromkeys(own[place] for own in (roles[run.name], *roles.values()))) for place in places]
    if (posteriors := getattr(run.result.diagnostics, "roles", None)) is not None:
        cells = (
            (f"{role} {posteriors[place, _ROLES.index(role)]:.2f}" for role in own)
            for place, own in zip(places, answers, strict=True)
        )
        return {f"{escape(run.name)}: posterior": list(map("<br>".join, cells))}
    if run.name != "csp":
        return {}
    from segmenter.solvers.csp.costs import ExtraCosts

    costs = ExtraCosts(slot)
    cells = (
        (f"{role} {_cost(costs.of(place, starts=role == _STARTS, inside=role != _OUTSIDE))}" for role in own[1:])
        for place, own in zip(places, answers, strict=True)
    )
    return {"csp: extra cost": list(map("<br>".join, cells))}


def _cost(cost: float | None) -> str:
    return "not found in time" if cost is None else "ruled out" if isinf(cost) else f"{cost:+z.1f}"
