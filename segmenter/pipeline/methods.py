"""From a method's name to the lists that it finds on a result page."""

from __future__ import annotations

from segmenter.errors import ResultWarning
from segmenter.page import Segmentation
from segmenter.pipeline.query import SOLVERS
from segmenter.pipeline.result_page import ResultPage


def find_lists(current: ResultPage, method: str) -> list[Segmentation]:
    """The lists that the method finds, best first. If the first has no spans, the page has no main list."""
    if current.missed:
        warning = ResultWarning("no-list", f"nothing on the page matches {current.query.within!r}")
        return [Segmentation((), method, warnings=(warning,))]
    if method in SOLVERS:
        from segmenter.pipeline import lerman

        return [lerman.segment(current, method)]
    from segmenter.pipeline import auto

    if current.query.literal and method == "tree":
        return auto.by_muriel(current)
    return auto.by_tree(current) if method == "tree" else auto.by_choice(current)
