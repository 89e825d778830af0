"""The kinds of classifier, as plain arrays: they are stored as JSON and applied with NumPy alone."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_MAX_DEVIATIONS = 4  # so that a page unlike any in training cannot win by one extreme feature


@dataclass(frozen=True, eq=False)
class Boosted:
    """Complete binary trees of one depth, a row each. The children of split `i` are `2i + 1` and `2i + 2`."""

    features: tuple[str, ...]
    columns: Array  # which feature each split tests
    thresholds: Array  # a greater value goes right
    values: Array  # of the leaves
    bias: float = 0.0

    def score(self, rows: Array) -> Array:
        """The sum of the trees' values for each row of features."""
        rows = rows.astype(np.float32)  # as scikit-learn compares them
        trees, splits = self.columns.shape
        base = np.arange(trees) * splits
        flat, row_base = rows.ravel(), np.arange(len(rows))[:, None] * rows.shape[1]
        position = np.zeros((len(rows), trees), int)
        for _ in range(splits.bit_length()):
            split = base + position
            position = 2 * position + 1 + (flat[row_base + self.columns.take(split)] > self.thresholds.take(split))
        return np.asarray(self.bias + self.values[np.arange(trees), position - splits].sum(axis=1))


@dataclass(frozen=True, eq=False)
class Network:
    """One layer of rectified units beside a linear term, over standardised features."""

    features: tuple[str, ...]
    means: Array
    scales: Array
    hidden: Array  # features by units
    hidden_bias: Array
    output: Array  # one weight for each unit
    direct: Array  # one weight for each feature
    bias: float

    def score(self, rows: Array) -> Array:
        """For each row, the log odds against the answer "no list"."""
        inputs = standardised(rows, self.means, self.scales)
        units = np.maximum(inputs @ self.hidden + self.hidden_bias, 0)
        return np.asarray(units @ self.output + inputs @ self.direct + self.bias)


def standardised(rows: Array, means: Array, scales: Array) -> Array:
    return np.asarray(np.clip((rows - means) / scales, -_MAX_DEVIATIONS, _MAX_DEVIATIONS))


@dataclass(frozen=True, eq=False)
class Logistic:
    features: tuple[str, ...]
    weights: Array
    bias: float

    def probability(self, values: Mapping[str, float]) -> float:
        odds = self.bias + float(self.weights @ [values[name] for name in self.features])
        return (1 + math.tanh(odds / 2)) / 2
