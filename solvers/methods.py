"""From a method's name to the lists that it finds. Each method's modules load only when it is asked for."""

from __future__ import annotations

from segmenter.page import Segmentation
from segmenter.settings import BASELINE, SOLVERS
from segmenter.solvers.problem import Problem


def find_lists(problem: Problem, method: str) -> list[Segmentation]:
    """The lists that the method finds, best first. If the first has no spans, the page has no main list."""
    if method in (*SOLVERS, BASELINE):
        from segmenter.solvers import lerman

        return [lerman.segment_by_links(problem) if method == BASELINE else lerman.segment(problem, method)]
    from segmenter.solvers import auto

    if method == "tree":
        return auto.segment_muriel(problem) if problem.literal else auto.segment_tree(problem)
    return auto.segment_auto(problem)
