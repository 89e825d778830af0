"""The part `muriel` of a model: the thesis's two baseline classifiers (figures A-7 and A-8)."""

from __future__ import annotations

import numpy as np

from segmenter.models.classifiers import Array, Stored, sigmoid
from segmenter.models.files import load_part, require_known
from segmenter.settings import StrPath
from segmenter.solvers.muriel.features import cluster_features

PAIR_FEATURES = ("tree_alignment", "tree_context", "parent_child_pairs")  # of the baseline pair classifier (3.6.2)
_MAX_RULES = 100  # the thesis has 10, and the table of decisions grows with the cube


class Rule(Stored, frozen=True):
    """A decision node of an ADTree, and the two prediction nodes under it."""

    parent: int  # a prediction node: 0 is the root, and rule i (from 0) has 2i + 1 and 2i + 2
    feature: str
    threshold: float
    below: float
    above: float  # from the threshold up

    def __post_init__(self) -> None:
        self.require_shapes(threshold=(), below=(), above=())


class ADTree(Stored, frozen=True):
    """An alternating decision tree (A.1). Two trees are linked if the prediction nodes that they reach sum above 0."""

    root: float
    rules: tuple[Rule, ...]

    def __post_init__(self) -> None:
        self.require_shapes(root=())
        require_known(tuple(rule.feature for rule in self.rules), PAIR_FEATURES.__contains__)
        if len(self.rules) > _MAX_RULES or not all(0 <= rule.parent <= 2 * i for i, rule in enumerate(self.rules)):
            raise ValueError(f"`rules` are not a tree of at most {_MAX_RULES} rules")

    def links(self, rows: Array) -> Array:
        """For each row of `PAIR_FEATURES`, the decision of equation 3.1."""
        reached, total = [np.ones(len(rows), bool)], np.full(len(rows), self.root)
        for rule in self.rules:
            is_below = rows[:, PAIR_FEATURES.index(rule.feature)] < rule.threshold
            reached += [reached[rule.parent] & is_below, reached[rule.parent] & ~is_below]
            total += rule.below * reached[-2] + rule.above * reached[-1]
        return total > 0

    def table(self) -> tuple[list[Array], Array]:
        """Each feature's thresholds in order, and the decision in every box between them."""
        cuts = [np.unique([rule.threshold for rule in self.rules if rule.feature == name]) for name in PAIR_FEATURES]
        corners = np.stack(np.meshgrid(*(np.append(-np.inf, own) for own in cuts), indexing="ij"), axis=-1)
        return cuts, self.links(corners.reshape(-1, len(cuts))).reshape(corners.shape[:-1])


class Svm(Stored, frozen=True):
    """A linear SVM (4.6.2), and the logistic curve over its margin that ranks the clusters (5.2)."""

    features: tuple[str, ...]
    weights: Array
    bias: float
    slope: float
    intercept: float

    def __post_init__(self) -> None:
        require_known(self.features, cluster_features().__contains__)
        self.require_shapes(weights=(len(self.features),), bias=(), slope=(), intercept=())

    def margins(self, rows: Array) -> Array:
        """Above 0 for a record cluster."""
        return np.asarray(rows @ self.weights + self.bias)

    def probabilities(self, margins: Array) -> Array:
        return sigmoid(self.slope * margins + self.intercept)


class MurielModel(Stored, frozen=True):
    pairs: ADTree
    clusters: Svm


def load_muriel(path: StrPath | None = None) -> MurielModel:
    """The classifiers in this file, or the shipped ones."""
    return load_part("muriel", MurielModel, path)
