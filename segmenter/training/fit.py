"""Fitting classifiers with scikit-learn, and turning them into the plain arrays that extraction uses."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from math import log
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from segmenter.models.classifiers import Array, Boosted, Logistic, Network, standardised
from segmenter.solvers.muriel.model import PAIR_FEATURES, ADTree, Rule, Svm

_TREES, _DEPTH, _RATE = 30, 2, 0.3  # about the size of the thesis's ADTree (figure A-7)
_EPOCHS = 14
_DIGITS = 6
_PRIOR_PAGES = 0.5  # of each answer, so that a few cases that are all right do not promise certainty
_RULES = 10  # as in figure A-7
_RECORD_WEIGHT = 30  # of a record cluster against any other (4.6)


def fit_pairs(rows: Array, linked: Array, weights: Array, features: Sequence[str]) -> Boosted:
    """Boosted shallow trees in place of the thesis's ADTree."""
    options = {"n_estimators": _TREES, "max_depth": _DEPTH, "learning_rate": _RATE, "init": "zero", "random_state": 0}
    return as_boosted(GradientBoostingClassifier(**options).fit(rows, linked, sample_weight=weights), features)


def as_boosted(fitted: Any, features: Sequence[str]) -> Boosted:
    """A `GradientBoostingClassifier` that starts from zero. A leaf above the last level fills all places below it."""
    columns, thresholds, values = [], [], []
    for (estimator,) in fitted.estimators_:
        tree = estimator.tree_
        level, splits = [0], []
        for _ in range(fitted.max_depth):
            splits += level
            sides = (tree.children_left, tree.children_right)
            level = [node if side[node] < 0 else side[node] for node in level for side in sides]
        columns.append(np.maximum(tree.feature[splits], 0))
        thresholds.append(tree.threshold[splits])
        values.append(fitted.learning_rate * tree.value[level, 0, 0])
    return Boosted(tuple(features), np.array(columns), np.array(thresholds), np.array(values).round(_DIGITS))


def fit_logistic(
    pages: Sequence[Mapping[str, float]],
    answers: Sequence[bool],
    weights: Sequence[float],
    freedom: Mapping[str, float],
) -> Logistic:
    """`freedom` names the features, and says how large a weight is plausible for one standard deviation of each."""
    rows = np.array([[page[name] for name in freedom] for page in pages])
    means = rows.mean(axis=0)
    scales = np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1) / np.array(list(freedom.values()))
    fitted = LogisticRegression(max_iter=1000).fit(
        (np.vstack([rows, means, means]) - means) / scales,
        [*answers, False, True],
        sample_weight=[*weights, _PRIOR_PAGES, _PRIOR_PAGES],
    )
    return as_logistic(fitted, list(freedom), means, scales)


def as_logistic(fitted: Any, features: Sequence[str], means: Array, scales: Array) -> Logistic:
    """A `LogisticRegression` over standardised features, as one over the plain ones."""
    weights = fitted.coef_[0] / scales
    return Logistic(
        tuple(features), weights.round(_DIGITS), round(float(fitted.intercept_[0] - weights @ means), _DIGITS)
    )


def fit_network(
    rows: Array, answers: Array, features: Sequence[str], units: int = 28, count: int = 3, decay: float = 0.1
) -> Network:
    """A yes or a no for each row. Its score is the mean log odds of `count` networks, since one varies by its seed."""
    means, scales = rows.mean(axis=0).round(3), np.where(rows.std(axis=0) > 0.1, rows.std(axis=0), 0.1).round(3)
    # One more of each answer, which a handful of cases may lack.
    inputs = np.vstack([standardised(rows, means, scales), np.zeros((2, len(features)))]).astype(np.float32)
    options = {"alpha": decay, "batch_size": min(512, len(inputs)), "learning_rate_init": 0.005, "max_iter": _EPOCHS}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        members = [
            MLPClassifier((units,), **options, random_state=seed).fit(inputs, [*answers, False, True])
            for seed in range(count)
        ]
    layers = ((*member.coefs_, *member.intercepts_) for member in members)
    weights = [(hidden, hidden_bias, output[:, 0], 0 * means, bias) for hidden, output, hidden_bias, bias in layers]
    return averaged(weights, features, means.astype(float).round(3), scales.astype(float).round(3))


def averaged(members: Sequence[Sequence[Array]], features: Sequence[str], means: Array, scales: Array) -> Network:
    """One network whose score is the mean of several. Each has the last five fields of a `Network`, in order."""
    hidden, hidden_bias, output, direct, bias = zip(*members, strict=True)
    layers = np.hstack(hidden), np.hstack(hidden_bias), np.hstack(output) / len(members), np.mean(direct, axis=0)
    first, first_bias, second, linear = (layer.astype(float).round(3) for layer in layers)
    return Network(tuple(features), means, scales, first, first_bias, second, linear, round(float(np.mean(bias)), 3))


def fit_adtree(rows: Array, linked: Array) -> ADTree:
    """Freund and Mason's boosting: each round adds, under any prediction node, the split that lowers the loss most."""
    signs, weights = np.where(linked, 1, -1), np.ones(len(rows))
    columns = [np.unique(column.round(_DIGITS), return_inverse=True) for column in rows.T]

    def predict(reached: Array) -> float:
        """The value of a new prediction node. The examples under it are weighed anew."""
        value = log((weights[reached & linked].sum() + 1) / (weights[reached & ~linked].sum() + 1)) / 2
        weights[reached] *= np.exp(-value * signs[reached])
        return round(value, _DIGITS)

    nodes = [np.ones(len(rows), bool)]
    root, rules = predict(nodes[0]), []
    for _ in range(_RULES):
        splits = []
        for parent, reached in enumerate(nodes):
            for feature, (values, ranks) in enumerate(columns):
                if len(values) > 1:
                    yes, no = (
                        np.bincount(ranks[own], weights[own], len(values)).cumsum()
                        for own in (reached & linked, reached & ~linked)
                    )
                    losses = 2 * (np.sqrt((yes + 1) * (no + 1)) + np.sqrt((yes[-1] - yes + 1) * (no[-1] - no + 1)))
                    at = int(losses[:-1].argmin())
                    splits.append((losses[at] + weights[~reached].sum(), parent, feature, at))
        if not splits:
            break
        _, parent, feature, at = min(splits)
        values, ranks = columns[feature]
        nodes += [nodes[parent] & (ranks <= at), nodes[parent] & (ranks > at)]
        threshold = round(float(values[at : at + 2].mean()), _DIGITS + 1)
        rules.append(Rule(parent, PAIR_FEATURES[feature], threshold, predict(nodes[-2]), predict(nodes[-1])))
    return ADTree(root, tuple(rules))


def fit_svm(rows: Array, is_record: Array, features: Sequence[str]) -> Svm:
    """Over features scaled from 0 to 1, as in figure A-8."""
    low, spans = rows.min(axis=0), np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), 1)
    svm = SVC(kernel="linear", class_weight={True: _RECORD_WEIGHT, False: 1}).fit((rows - low) / spans, is_record)
    weights = svm.coef_[0] / spans
    bias = float(svm.intercept_[0] - weights @ low)
    # The curve is fitted without the records' extra weight, so that it gives a chance. The order is the same.
    curve = LogisticRegression().fit((rows @ weights + bias)[:, None], is_record)
    numbers = (round(float(number), _DIGITS) for number in (bias, curve.coef_[0, 0], curve.intercept_[0]))
    return Svm(tuple(features), np.array([float(f"{weight:.{_DIGITS}g}") for weight in weights]), *numbers)
