"""Handing a classifier the features that it was fitted on, which may be fewer than this release has."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from segmenter.models.classifiers import Array


def by_name(rows: Array, names: tuple[str, ...], wanted: tuple[str, ...]) -> Array:
    """The `wanted` columns of rows whose columns have these names."""
    return rows if names == wanted else rows[:, _positions(names, wanted)]


@lru_cache(maxsize=16)
def _positions(names: tuple[str, ...], wanted: tuple[str, ...]) -> Sequence[int]:
    return [names.index(name) for name in wanted]
