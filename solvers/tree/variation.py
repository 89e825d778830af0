"""How much a sequence of labels varies (4.3): 0 is regular and 1 is not."""

from __future__ import annotations

import zlib
from collections.abc import Hashable, Sequence
from itertools import pairwise

from segmenter.solvers.tree.shapes import Shapes

_MAX_PERIOD = 12  # labels; no record is a longer run of siblings


def periodicity(labels: Sequence[Hashable]) -> float:
    """The shortest repeat plus what it leaves uncovered, as a share of the sequence (equation 4.6)."""
    spelled = _spell(labels)
    best = len(spelled)
    for length in range(1, min(_MAX_PERIOD, len(spelled) // 2) + 1):
        if length >= best:
            break
        for gram in {spelled[start : start + length] for start in range(len(spelled) - length + 1)}:
            best = min(best, length + len(spelled) - length * spelled.count(gram))
    return best / len(spelled)


def compression(labels: Sequence[Hashable]) -> float:
    """Equation 4.8."""
    data = _spell(labels).encode()
    return min(1.0, len(zlib.compress(data)) / len(data))


def dissimilarity(shapes: Shapes, trees: Sequence[int]) -> float:
    """The mean distance by tree alignment between consecutive trees (equation 4.9)."""
    return sum(1 - shapes.alignment(one, other) for one, other in pairwise(trees)) / max(len(trees) - 1, 1)


def _spell(labels: Sequence[Hashable]) -> str:
    letters: dict[Hashable, str] = {}
    return "".join([letters.setdefault(label, chr(len(letters))) for label in labels])
