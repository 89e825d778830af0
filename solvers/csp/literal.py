"""The CSP as published (Lerman et al. 2004, 4), over the extracts that have evidence.

The variable x[i][j] is true when extract i belongs to record j.
"""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ortools.sat.python import cp_model

from segmenter.solvers.csp.engine import SOLVED, CspSolution, new_solver
from segmenter.templates.evidence.extracts import Extract, observed_in, windows

Variables = list[dict[int, cp_model.IntVar]]

_VARIABLES = 12_000  # windows narrow so as to stay near this, which CP-SAT solves in under a second ...
_NARROWEST = 8  # ... but no further than this
_TIE_BREAK = 1_000  # an extract's weight counts this many times more than the preference for an earlier record


def solve_literal_csp(extracts: Sequence[Extract], seconds: float) -> CspSolution:
    """Solve the strict model, and if that has no solution, the relaxed one."""
    deadline = time.monotonic() + seconds
    relaxed = cp_model.CpModel()
    x = _observation(relaxed, extracts)
    _uniqueness(relaxed, x)
    _consecutiveness(relaxed, x)
    _position(relaxed, extracts, x)
    _prefer_weight_then_earlier(relaxed, extracts, x)

    strict = relaxed.clone()
    _equalities(strict, extracts, x)
    solver = _solver(seconds, deadline)
    status = solver.solve(strict)
    if is_relaxed := status == cp_model.INFEASIBLE:
        solver = _solver(seconds, deadline)
        status = solver.solve(relaxed)
    if status not in SOLVED:
        return CspSolution((None,) * len(extracts), is_relaxed, finished=False)
    records = tuple(next((j for j, variable in row.items() if solver.boolean_value(variable)), None) for row in x)
    return CspSolution(records, is_relaxed, finished=status == cp_model.OPTIMAL)


def _observation(model: cp_model.CpModel, extracts: Sequence[Extract]) -> Variables:
    """If detail page j does not show extract i, then x[i][j] is 0: it gets no variable."""
    widest = max(_NARROWEST, _VARIABLES // max(len(extracts), 1))
    return [
        {j: model.new_bool_var("") for j in observed_in(extract, window)}
        for extract, window in zip(extracts, windows(extracts, widest), strict=True)
    ]


def _uniqueness(model: cp_model.CpModel, x: Variables) -> None:
    """An extract belongs to at most one record."""
    for row in x:
        if len(row) > 1:
            model.add_at_most_one(row.values())


def _consecutiveness(model: cp_model.CpModel, x: Variables) -> None:
    """A record is one block of extracts, and the blocks follow the order of the links.

    The paper's constraint for every triple of extracts is cubic. Here `passed[j]` says that an extract so far went
    to a record after j, which closes j to all that follow.
    """
    last_chance = {j: i for i, row in enumerate(x) for j in row}
    passed: dict[int, cp_model.IntVar] = {}
    waiting = sorted(last_chance, reverse=True)
    still_open: list[int] = []
    for i, row in enumerate(x):
        for j, variable in row.items():
            if j in passed:
                model.add_implication(variable, ~passed[j])
        while waiting and row and waiting[-1] < max(row):
            still_open.append(waiting.pop())
        still_open = [j for j in still_open if last_chance[j] > i]
        for j in still_open:
            if causes := [variable for later, variable in row.items() if later > j]:
                causes += [passed[j]] if j in passed else []
                passed[j] = model.new_bool_var("")
                model.add_bool_and([~cause for cause in causes]).only_enforce_if(~passed[j])


def _look_alikes(extracts: Sequence[Extract], x: Variables) -> Iterator[tuple[list[cp_model.IntVar], int]]:
    """The variables of extracts that stand at the same positions of one page, and the number of those positions."""
    rivals = defaultdict(list)
    positions = {}
    for extract, row in zip(extracts, x, strict=True):
        for j, variable in row.items():
            if j in extract.positions:
                rivals[extract.wording, j].append(variable)
                positions[extract.wording, j] = extract.positions[j]
    return ((variables, positions[key]) for key, variables in rivals.items())


def _position(model: cp_model.CpModel, extracts: Sequence[Extract], x: Variables) -> None:
    """Extracts at the same position of a detail page belong to different records."""
    for variables, positions in _look_alikes(extracts, x):
        if len(variables) > positions:
            model.add(sum(variables) <= positions)


def _equalities(model: cp_model.CpModel, extracts: Sequence[Extract], x: Variables) -> None:
    """The strict model: every extract has a record, and of two extracts at one position, one is that page's."""
    for row in x:
        model.add_bool_or(row.values())
    counts = Counter(extract.wording for extract in extracts)
    pairs: dict[tuple[int, int], list[cp_model.IntVar]] = defaultdict(list)
    for extract, row in zip(extracts, x, strict=True):
        if counts[extract.wording] == 2:
            for j, positions in extract.positions.items():
                if positions == 1:
                    pairs[extract.wording, j] += [row[j]] if j in row else []
    for variables in pairs.values():
        model.add_bool_or(variables)


def _prefer_weight_then_earlier(model: cp_model.CpModel, extracts: Sequence[Extract], x: Variables) -> None:
    variables = [variable for row in x for variable in row.values()]
    gains = [e.weight * _TIE_BREAK - turn for e, row in zip(extracts, x, strict=True) for turn in range(len(row))]
    model.maximize(cp_model.LinearExpr.weighted_sum(variables, gains))


def _solver(seconds: float, deadline: float) -> cp_model.CpSolver:
    """The model is all clauses, which core-based search solves best."""
    solver = new_solver(seconds, deadline)
    solver.parameters.optimize_with_core = True
    solver.parameters.linearization_level = 0
    return solver
