"""Fitting a ranker. It learns from whole pages: which candidate beats the others, or "none" does.

scikit-learn has no such loss, and the thesis's yes or no for each cluster alone picks the wrong list more often.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segmenter.models.classifiers import Array, Network, standardised
from segmenter.solvers.clusters import ranges, running_total
from segmenter.training.fit import averaged

_MEMBERS, _UNITS = 5, 24  # networks that are averaged, and the hidden units of each
_STEPS, _PAGES_PER_STEP, _RATE = 1200, 64, 0.01
_DECAY = (2e-3, 0, 2e-3, 2e-2, 0)  # of the parameters, in the order of `_Weights`
_SHARPNESS = 18  # a cluster with F 0.96 is worth about half as much as a perfect one
_MISLABELLED = 0.1  # bounds the loss on a page marked "no list": a variant or a detail page may have one after all
_START = -4.0  # the log odds of one cluster among fifty

_Weights = list[Array]  # hidden, hidden bias, output, direct, bias


@dataclass(frozen=True)
class _Pages:
    rows: Array
    worth: Array  # of each row's cluster as an answer
    edges: Array  # each page's first row, and the end
    listless: Array  # for each page, the worth of the answer "no list"
    probabilities: Array  # of each page to be drawn


@dataclass(frozen=True)
class Contest:
    """The candidates of one page."""

    rows: Array  # of features
    f_scores: Array
    has_answer: bool  # if not, "none" is right
    weight: float


def fit_ranker(
    contests: Sequence[Contest], features: Sequence[str], units: int = _UNITS, dropout: float = 0.25
) -> Network:
    """`dropout` is the share of features hidden in each step, so that no one convention of markup is relied on."""
    rows = np.vstack([example.rows for example in contests])
    means = _significant(rows.mean(axis=0))
    scales = _significant(np.where(rows.std(axis=0) > 1e-6, rows.std(axis=0), 1))
    weights = np.array([example.weight for example in contests])
    pages = _Pages(
        standardised(rows, means, scales).astype(np.float32),
        np.concatenate([_worth(example.f_scores) for example in contests]),
        running_total(np.array([len(example.rows) for example in contests])),
        np.array([not example.has_answer for example in contests], float),
        weights / weights.sum(),
    )
    return averaged([_descend(pages, units, dropout, seed) for seed in range(_MEMBERS)], features, means, scales)


def _worth(f_scores: Array) -> Array:
    return np.asarray(np.exp(_SHARPNESS * (f_scores - f_scores.max())) * (f_scores > 0.5))


def _significant(values: Array) -> Array:
    return np.array([float(f"{value:.4g}") for value in values])


def _descend(pages: _Pages, units: int, dropout: float, seed: int) -> _Weights:
    """Adam, with a rate that falls to nothing."""
    rng = np.random.default_rng(seed)
    width = pages.rows.shape[1]
    starts = rng.normal(0, 0.05, (width, units)), np.zeros(units), rng.normal(0, 0.1, units), np.zeros(width)
    weights = [part.astype(np.float32) for part in (*starts, np.full(1, _START))]
    momenta, squares = ([np.zeros_like(part) for part in weights] for _ in range(2))
    for step in range(1, _STEPS + 1):
        drawn = rng.choice(len(pages.probabilities), _PAGES_PER_STEP, p=pages.probabilities)
        numbers, owners = ranges(pages.edges[drawn], pages.edges[drawn + 1])
        kept = (rng.random((len(drawn), width), np.float32) > dropout) / np.float32(1 - dropout)
        slopes = gradient(
            weights, pages.rows[numbers] * kept[owners], owners, pages.worth[numbers], pages.listless[drawn]
        )
        for part, slope, decay, momentum, square in zip(weights, slopes, _DECAY, momenta, squares, strict=True):
            pull = slope + decay * part
            momentum += 0.1 * (pull - momentum)
            square += 0.01 * (pull**2 - square)
            rate = _RATE * (1 - step / _STEPS) / (1 - 0.9**step)
            part -= rate * momentum / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return weights


def gradient(weights: _Weights, rows: Array, owners: Array, worth: Array, listless: Array) -> _Weights:
    """Of the mean over pages of -log(expected worth), under a softmax over a page's clusters and "no list" at 0."""
    hidden, hidden_bias, output, direct, bias = weights
    units = np.maximum(rows @ hidden + hidden_bias, 0)
    odds = np.exp(np.clip((units @ output + rows @ direct + bias).astype(float), -300, 300))
    believed = odds / (np.bincount(owners, odds) + 1)[owners]
    deserved = odds * worth / (np.bincount(owners, odds * worth) + listless)[owners]
    of_no_list = 1 / (np.bincount(owners, odds) + 1)
    trust = np.where(listless, of_no_list / (of_no_list + _MISLABELLED), 1)
    errors = ((believed - deserved) * trust[owners] / len(listless)).astype(rows.dtype)
    back = errors[:, None] * output * (units > 0)
    return [rows.T @ back, back.sum(axis=0), units.T @ errors, rows.T @ errors, errors.sum(keepdims=True)]
