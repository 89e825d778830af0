"""Fitting the thesis's two classifiers."""

from __future__ import annotations

from collections.abc import Sequence
from math import log

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from segmenter.models.classifiers import Array
from segmenter.solvers.muriel.model import PAIR_FEATURES, ADTree, Rule, Svm

_RULES = 10  # as in figure A-7
_RECORD_WEIGHT = 30  # of a record cluster against any other (4.6)
_DIGITS = 6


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
