"""Fitting the classifiers of the column steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import optimize, special
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer

from segmenter.models.classifiers import Array, Boosted, Network, Softmax
from segmenter.training.fit import as_boosted, fit_network

_DIGITS = 3
_MIN_SITES = 4  # that must share a word of the pages before the model may hold it
_PENALTY, _VOTE_PENALTY = 2.5, 0.2
_DRAWN, _UNITS, _NETWORKS, _DECAY = 60_000, 12, 3, 0.3
_NEGLIGIBLE = 0.03


class Examples(NamedTuple):
    """Rows of features from one table. `yes` and `no` weigh each row's two answers."""

    site: str
    rows: Array
    yes: Array
    no: Array


class NameExample(NamedTuple):
    site: str
    features: Mapping[str, float]
    name: str
    weight: float


def _stacked(examples: Sequence[Examples]) -> tuple[Array, Array, Array]:
    rows, yes, no = (np.concatenate(part) for part in list(zip(*examples, strict=True))[1:])
    weights = np.concatenate([yes, no])
    used = np.flatnonzero(weights)
    return rows[used % len(rows)], used < len(rows), weights[used]


def has_both_answers(examples: Sequence[Examples]) -> bool:
    return any(one.yes.any() for one in examples) and any(one.no.any() for one in examples)


def fit_trees(features: Sequence[str], trees: int, examples: Sequence[Examples]) -> Boosted:
    rows, answers, weights = _stacked(examples)
    fitted = GradientBoostingClassifier(
        n_estimators=trees, max_depth=4, learning_rate=18 / trees, min_samples_leaf=15, subsample=0.5,
        max_features=min(24, len(features) // 3), init="zero", random_state=0,
    ).fit(rows, answers, sample_weight=weights)  # fmt: skip
    model = as_boosted(fitted, features)
    return replace(model, thresholds=model.thresholds.round(_DIGITS), values=model.values.clip(-1, 1).round(_DIGITS))


def fit_same_field(features: Sequence[str], examples: Sequence[Examples]) -> Network:
    """The rows are drawn by their weights."""
    rows, answers, weights = _stacked(examples)
    drawn = np.random.default_rng(0).choice(len(rows), min(20 * len(rows), _DRAWN), p=weights / weights.sum())
    return fit_network(rows[drawn], answers[drawn], features, _UNITS, _NETWORKS, _DECAY)


def fit_names(examples: Sequence[NameExample], classes: Sequence[str]) -> Softmax:
    """All votes of one source share a weight, so a name with few examples still follows its votes."""
    sites = Counter(name for name, _ in {(name, one.site) for one in examples for name in one.features})
    sources = sorted({name.partition("=")[0] for name in sites if "=" in name})
    ballots = [f"{source}={name}" for source in sources for name in classes]
    common = [name for name, count in sites.items() if count >= _MIN_SITES]
    vectorizer = DictVectorizer().fit([dict.fromkeys([*common, *ballots], 1)])
    names, rows = vectorizer.feature_names_, vectorizer.transform([one.features for one in examples])
    votes = np.array([vectorizer.vocabulary_[name] for name in ballots], int).reshape(-1, len(classes))
    each = np.arange(len(classes))
    answers = np.array([classes.index(one.name) for one in examples])[:, None] == each
    weights = np.array([one.weight for one in examples])[:, None]

    def unpack(flat: Array) -> Array:
        matrix = flat[len(sources) :].reshape(len(names), len(classes)).copy()
        matrix[votes, each] += flat[: len(sources), None]
        return matrix

    penalties = np.repeat([_VOTE_PENALTY, _PENALTY], [len(sources), len(names) * len(classes)])

    def loss(flat: Array) -> tuple[float, Array]:
        logs = special.log_softmax(rows @ unpack(flat), axis=1)
        slope = rows.T @ (weights * (np.exp(logs) - answers))
        gradient = np.concatenate([slope[votes, each].sum(axis=1), slope.ravel()]) + penalties * flat
        return float(penalties @ flat**2 / 2 - (weights * logs)[answers].sum()), gradient

    best = optimize.minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options={"maxiter": 150})
    table = {
        name: {one: round(weight, 2) for one, weight in zip(classes, own, strict=True) if abs(weight) > _NEGLIGIBLE}
        for name, own in zip(names, unpack(best.x).tolist(), strict=True)
    }
    return Softmax(tuple(classes), {name: own for name, own in table.items() if own})
