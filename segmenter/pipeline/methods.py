"""From a method's name to the lists that it finds on a result page."""

from __future__ import annotations

from segmenter.errors import ResultWarning
from segmenter.page import Segmentation
from segmenter.pipeline.result_page import ResultPage
from segmenter.solvers import methods


def find_lists(current: ResultPage, method: str) -> list[Segmentation]:
    """The lists that the method finds, best first. If the first has no spans, the page has no main list."""
    if current.missed:
        warning = ResultWarning("no-list", f"nothing on the page matches {current.query.within!r}")
        return [Segmentation((), method, warnings=(warning,))]
    return methods.find_lists(current.problem, method)
