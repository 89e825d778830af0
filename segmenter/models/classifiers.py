"""The kinds of classifier, as plain arrays: they are stored as JSON and applied with NumPy alone."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_Weight = Annotated[float, msgspec.Meta(gt=-1e6, lt=1e6)]

_MAX_DEVIATIONS = 4  # so that a page unlike any in training cannot win by one extreme feature


class Stored(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """What a model file holds. A `ValueError` from `__post_init__` refuses the file."""

    def require_shapes(self, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            if np.shape(getattr(self, name)) != shape or not np.isfinite(getattr(self, name)).all():
                raise ValueError(f"`{name}` has the wrong size or is not finite")


class Boosted(Stored, frozen=True):
    """Complete binary trees of one depth, a row each. The children of split `i` are `2i + 1` and `2i + 2`."""

    features: tuple[str, ...]
    columns: Array  # which feature each split tests
    thresholds: Array  # a greater value goes right
    values: Array  # of the leaves
    bias: float = 0.0

    def __post_init__(self) -> None:
        columns = self.columns
        is_complete = columns.ndim == 2 and not columns.shape[1] & (columns.shape[1] + 1)
        if not is_complete or columns.dtype.kind != "i" or columns.min() < 0 or columns.max() >= len(self.features):
            raise ValueError("`columns` are not complete trees over the features")
        self.require_shapes(thresholds=columns.shape, values=(len(columns), columns.shape[1] + 1), bias=())

    def score(self, rows: Array) -> Array:
        """The sum of the trees' values for each row of features."""
        rows = rows.astype(np.float32)  # as scikit-learn compares them
        trees, splits = self.columns.shape
        base = np.arange(trees) * splits
        flat, row_base = rows.ravel(), np.arange(len(rows))[:, None] * rows.shape[1]
        position = np.zeros((len(rows), trees), int)
        for _ in range(splits.bit_length()):
            split = base + position
            position = 2 * position + 1 + (flat.take(row_base + self.columns.take(split)) > self.thresholds.take(split))
        return np.asarray(self.bias + self.values.take(base + np.arange(trees) - splits + position).sum(axis=1))


class Network(Stored, frozen=True):
    """One layer of rectified units beside a linear term, over standardised features."""

    features: tuple[str, ...]
    means: Array
    scales: Array
    hidden: Array  # features by units
    hidden_bias: Array
    output: Array  # one weight for each unit
    direct: Array  # one weight for each feature
    bias: float

    def __post_init__(self) -> None:
        inputs, units = (len(self.features),), self.hidden.shape[-1:]
        self.require_shapes(means=inputs, scales=inputs, direct=inputs, hidden=inputs + units)
        self.require_shapes(hidden_bias=units, output=units, bias=())
        if self.scales.min() <= 0:
            raise ValueError("`scales` must be above 0")

    def score(self, rows: Array) -> Array:
        """For each row, the log odds against the answer "no list"."""
        inputs = standardised(rows, self.means, self.scales)
        units = np.maximum(inputs @ self.hidden + self.hidden_bias, 0)
        return np.asarray(units @ self.output + inputs @ self.direct + self.bias)

    def with_linear(self, feature: str, weight: float) -> Network:
        """The network with one more feature, which only adds to the score."""
        means, scales, direct = np.append(self.means, 0), np.append(self.scales, 1), np.append(self.direct, weight)
        hidden = np.pad(self.hidden, ((0, 1), (0, 0)))
        features = (*self.features, feature)
        return Network(features, means, scales, hidden, self.hidden_bias, self.output, direct, self.bias)


def standardised(rows: Array, means: Array, scales: Array) -> Array:
    return np.asarray(np.clip((rows - means) / scales, -_MAX_DEVIATIONS, _MAX_DEVIATIONS))


class Logistic(Stored, frozen=True):
    features: tuple[str, ...]
    weights: Array
    bias: float

    def __post_init__(self) -> None:
        self.require_shapes(weights=(len(self.features),), bias=())

    def probability(self, values: Mapping[str, float]) -> float:
        odds = self.bias + float(self.weights @ [values[name] for name in self.features])
        return (1 + math.tanh(odds / 2)) / 2


class Softmax(Stored, frozen=True):
    """Multinomial logistic regression over named features, few of which an example has. Unknown ones count for 0."""

    classes: tuple[str, ...]
    weights: dict[str, dict[str, _Weight]]  # by feature and class; those near zero are left out

    def __post_init__(self) -> None:
        if not set().union(*self.weights.values()) <= set(self.classes):
            raise ValueError("`weights` must be for the `classes` alone")

    def probabilities(self, examples: Sequence[Mapping[str, float]]) -> Array:
        """A row for each example, and a column for each class."""
        scores = np.zeros((len(examples), len(self.classes)))
        rows, weights = _dense(self)
        for own, example in zip(scores, examples, strict=True):
            known = [name for name in example if name in rows]
            own += np.array([example[name] for name in known]) @ weights[[rows[name] for name in known]]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@lru_cache(maxsize=8)
def _dense(model: Softmax) -> tuple[dict[str, int], Array]:
    weights = np.zeros((len(model.weights), len(model.classes)))
    columns = {name: at for at, name in enumerate(model.classes)}
    for row, own in zip(weights, model.weights.values(), strict=True):
        row[[columns[name] for name in own]] = list(own.values())
    return {name: at for at, name in enumerate(model.weights)}, weights


def by_name(rows: Array, names: tuple[str, ...], wanted: tuple[str, ...]) -> Array:
    """The `wanted` columns of rows whose columns have these names. A stored model may have fewer features."""
    return rows if names == wanted else rows[:, [names.index(name) for name in wanted]]


def sigmoid(odds: Array) -> Array:
    """The probabilities for these log odds."""
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


def matrix(features: Mapping[str, Array], names: Sequence[str]) -> Array:
    """The named features as columns."""
    return np.array([features[name] for name in names], float).T
