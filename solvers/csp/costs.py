"""What another decision would cost the default CSP, found by solving again with that decision forced."""

from __future__ import annotations

import time
from math import inf

from ortools.sat.python import cp_model

from segmenter.solvers.csp.model import CspModel, Literal
from segmenter.templates.evidence.observing import Slot

_SECONDS = 20.0  # for all the questions about one page


class ExtraCosts:
    def __init__(self, slot: Slot) -> None:
        self._model = CspModel(slot)
        self._deadline = time.monotonic() + _SECONDS
        self._best = self._least()

    def of(self, extract: int, *, starts: bool, inside: bool) -> float | None:
        """In log odds. It is infinite if the constraints rule the decision out, and None if time ran out."""
        block = next(block for block in self._model.blocks if extract in block.extracts)
        is_first = extract == block.extracts.start
        if starts and not is_first:
            return inf
        forced = [~block.outside if inside else block.outside]
        if is_first:
            forced.append(block.start if starts else ~block.start)
        cost = self._least(*forced)
        return None if cost is None or self._best is None else cost - self._best

    def _least(self, *forced: Literal) -> float | None:
        status, cost = self._model.solve(_SECONDS, self._deadline, forced)
        if status == cp_model.INFEASIBLE:
            return inf
        return cost if status == cp_model.OPTIMAL else None
