"""A classifier over named features, few of which an example has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from segmenter.models.classifiers import Array, Stored


class Softmax(Stored, frozen=True):
    """Multinomial logistic regression. Features that it does not know count for nothing."""

    classes: tuple[str, ...]
    weights: dict[str, dict[str, float]]  # by feature and class; those near zero are left out

    def __post_init__(self) -> None:
        for own in self.weights.values():
            if not own.keys() <= set(self.classes) or not all(abs(weight) < 1e6 for weight in own.values()):
                raise ValueError("`weights` must give finite numbers for the `classes` alone")

    def probabilities(self, examples: Sequence[Mapping[str, float]]) -> Array:
        """A row for each example, and a column for each class."""
        scores = np.zeros((len(examples), len(self.classes)))
        rows, matrix = _dense(self)
        for own, example in zip(scores, examples, strict=True):
            known = [name for name in example if name in rows]
            own += np.array([example[name] for name in known]) @ matrix[[rows[name] for name in known]]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@lru_cache(maxsize=8)
def _dense(model: Softmax) -> tuple[dict[str, int], Array]:
    matrix = np.zeros((len(model.weights), len(model.classes)))
    columns = {name: at for at, name in enumerate(model.classes)}
    for row, own in zip(matrix, model.weights.values(), strict=True):
        row[[columns[name] for name in own]] = list(own.values())
    return {name: at for at, name in enumerate(model.weights)}, matrix
