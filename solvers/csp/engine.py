"""CP-SAT as both models use it, and their account of its answer."""

from __future__ import annotations

import time
from dataclasses import dataclass

from ortools.sat.python import cp_model

SOLVED = (cp_model.OPTIMAL, cp_model.FEASIBLE)


@dataclass(frozen=True)
class CspSolution:
    records: tuple[int | None, ...]  # for each extract that has evidence; None if it was left out
    relaxed: bool  # the paper's strict model does not hold
    finished: bool = True  # false if time ran out: the answer is the best found by then, which may be none


def new_solver(seconds: float, deadline: float) -> cp_model.CpSolver:
    """One worker, a fixed seed and a limit on work make the answer repeatable. The clock stands behind those."""
    solver = cp_model.CpSolver()
    options = solver.parameters
    options.num_workers = 1
    options.random_seed = 0
    options.max_deterministic_time = seconds
    options.max_time_in_seconds = max(0.0, deadline - time.monotonic())
    options.catch_sigint_signal = False  # or Ctrl-C would pass for a time-out, and its handler be lost
    # These analyses cost more than they save.
    options.symmetry_level = 0
    options.max_presolve_iterations = 1
    options.cp_model_probing_level = 0
    return solver
