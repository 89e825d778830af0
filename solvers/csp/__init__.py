"""Segmentation as a constraint satisfaction problem (Lerman et al. 2004, 4), solved by CP-SAT."""

from segmenter.solvers.csp.engine import CspSolution
from segmenter.solvers.csp.literal import solve_literal_csp
from segmenter.solvers.csp.model import solve_csp

__all__ = ["CspSolution", "solve_csp", "solve_literal_csp"]
