"""Fitting the tree method's classifiers, and turning them into the plain arrays that extraction uses."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from segmenter.errors import InputError
from segmenter.models.classifiers import Boosted, Logistic, Network, standardised
from segmenter.solvers.tree.batch import Array
from segmenter.training.examples import PairExamples

_TREES, _DEPTH, _RATE = 30, 2, 0.3  # about the size of the thesis's ADTree (figure A-7)
_MEMBERS, _UNITS = 3, 28  # networks that are averaged, since one alone varies from fit to fit
_DECAY, _EPOCHS = 0.1, 14
_DIGITS = 6
_PRIOR_PAGES = 0.5  # of each answer, so that a few cases that are all right do not promise certainty


def fit_pairs(examples: Sequence[PairExamples], features: Sequence[str]) -> Boosted:
    """Boosted shallow trees in place of the thesis's ADTree. Every list weighs the same, long or short (3.6.2)."""
    if len({example.linked for example in examples}) < 2:
        raise InputError("too few of the labelled records are single elements to train on: add cases from more sites")
    sizes = [len(example.rows) for example in examples]
    fitted = GradientBoostingClassifier(
        n_estimators=_TREES, max_depth=_DEPTH, learning_rate=_RATE, init="zero", random_state=0
    ).fit(
        np.vstack([example.rows for example in examples]),
        np.repeat([example.linked for example in examples], sizes),
        sample_weight=np.repeat(1 / np.array(sizes), sizes),
    )
    return as_boosted(fitted, features)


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


def fit_network(rows: Array, answers: Array, features: Sequence[str]) -> Network:
    """A yes or a no for each row. Its score is the log odds."""
    means, scales = rows.mean(axis=0).round(3), np.where(rows.std(axis=0) > 0.1, rows.std(axis=0), 0.1).round(3)
    # One more of each answer, which a handful of cases may lack.
    inputs = np.vstack([standardised(rows, means, scales), np.zeros((2, len(features)))]).astype(np.float32)
    options = {"alpha": _DECAY, "batch_size": min(512, len(inputs)), "learning_rate_init": 0.005, "max_iter": _EPOCHS}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        members = [
            MLPClassifier((_UNITS,), **options, random_state=seed).fit(inputs, [*answers, False, True])
            for seed in range(_MEMBERS)
        ]
    hidden, output, hidden_bias, bias = zip(*((*member.coefs_, *member.intercepts_) for member in members), strict=True)
    parts = means, scales, np.hstack(hidden), np.hstack(hidden_bias), np.vstack(output)[:, 0] / _MEMBERS, 0 * means
    means, scales, first, first_bias, second, direct = (part.astype(float).round(3) for part in parts)
    return Network(tuple(features), means, scales, first, first_bias, second, direct, round(float(np.mean(bias)), 3))
