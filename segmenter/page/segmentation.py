"""The one currency of all methods: records as spans of a page's leaves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

SURE = 0.9  # the confidence from which a list needs no second opinion
CREDIBLE = 0.7  # ... and from which it gets no warning


class Span(NamedTuple):
    """`page.leaves[start:stop]`."""

    start: int
    stop: int


@dataclass(frozen=True)
class Segmentation:
    """One list on a page. The spans are in page order, and none is empty or overlaps another.

    With no spans it says that there is no list, and `warnings` says why.
    """

    spans: tuple[Span, ...]
    method: str
    confidence: float = 0.0  # the estimated chance that the list is right
    detail_urls: tuple[str | None, ...] = ()  # one for each span, if the method knows them
    warnings: tuple[str, ...] = ()
    # By leaf index: the column that the HMM gives a leaf. They align the records where the markup does not.
    columns: Mapping[int, int] = field(default_factory=dict, compare=False, repr=False)
    diagnostics: Any = field(default=None, compare=False, repr=False)  # what the method can tell of its work
