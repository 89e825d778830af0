"""From a method's name to the lists that it finds. Each method's modules load only when it is asked for."""

from __future__ import annotations

from segmenter.page import Segmentation
from segmenter.settings import BASELINE, SOLVERS
from segmenter.solvers.problem import Problem

# The networks alone, and each default solver with one part taken away. They take a problem that is not `literal`.
ABLATIONS = ("markup", "csp-no-evidence", "csp-no-markup", "hmm-no-evidence", "hmm-no-markup", "hmm-no-em")


def find_lists(problem: Problem, method: str) -> list[Segmentation]:
    """The lists that the method finds, best first. If the first has no spans, the page has no main list."""
    if method in (*SOLVERS, BASELINE, *ABLATIONS):
        from segmenter.solvers import lerman

        return [lerman.segment(problem, method)]
    from segmenter.solvers import auto

    if method == "tree":
        return auto.segment_muriel(problem) if problem.literal else auto.segment_tree(problem)
    return auto.segment_auto(problem)
