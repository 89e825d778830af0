"""What another decision would cost the default CSP, found by solving again with that decision forced."""

from __future__ import annotations

import time
from math import inf

from ortools.sat.python import cp_model

from segmenter.solvers.csp.model import UNIT, CspModel, chain_solver
from segmenter.templates.evidence.observing import Slot

_SECONDS = 20.0  # for all the questions about one page


class ExtraCosts:
    def __init__(self, slot: Slot) -> None:
        self._built = CspModel(slot)
        self._deadline = time.monotonic() + _SECONDS
        self._best = self._least(self._built.model)

    def of(self, extract: int, *, starts: bool, inside: bool) -> float | None:
        """In log odds. It is infinite if the constraints rule the decision out, and None if time ran out."""
        block = next(block for block in self._built.blocks if extract in block.extracts)
        is_first = extract == block.extracts.start
        if starts and not is_first:
            return inf
        model = self._built.model.clone()
        model.add(model.get_bool_var_from_proto_index(block.outside.index) == int(not inside))
        if is_first:
            model.add(model.get_bool_var_from_proto_index(block.start.index) == int(starts))
        cost = self._least(model)
        return None if cost is None or self._best is None else cost - self._best

    def _least(self, model: cp_model.CpModel) -> float | None:
        solver = chain_solver(_SECONDS, self._deadline)
        status = solver.solve(model)
        if status == cp_model.INFEASIBLE:
            return inf
        return solver.objective_value * UNIT if status == cp_model.OPTIMAL else None
