"""The E-step and Viterbi by pomegranate's `SparseHMM`. It cannot tie states, so the M-step is the model's own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from segmenter.errors import MissingExtraError
from segmenter.solvers.hmm.chain import MAX_ITERATIONS, Chain, ChainT, Fit, Floats, should_stop, stretches

try:  # with this module, and so before the solver's clock starts: it takes seconds
    from pomegranate.distributions import Bernoulli
    from pomegranate.hmm import SparseHMM
except ImportError as error:
    raise MissingExtraError.of('`Settings(hmm_engine="pomegranate")`', "pomegranate") from error

_LEAST_EDGE = 1e-30  # pomegranate takes no edge of probability 0, and wants one into every state


def fit(start: ChainT, deadline: float, iterations: int = MAX_ITERATIONS) -> Fit[ChainT]:
    edges = np.nonzero(start.transitions())
    model = start
    history: list[float] = []
    while len(history) < iterations and not (history and should_stop(history, model, deadline)):
        log_likelihood, posteriors, steps = _expect(model, edges)
        history.append(log_likelihood + model.log_prior())
        model = model.maximise(posteriors, steps)
    chain = _chain(model, edges)
    paths = [chain.viterbi(emissions=emissions)[0].numpy() for emissions, _ in _stretches(model)]
    return Fit(model, tuple(history), np.concatenate(paths), _expect(model, edges)[1])


def _expect(model: Chain, edges: Any) -> tuple[float, Floats, Floats]:
    chain = _chain(model, edges)
    steps = np.zeros((chain.n_distributions, chain.n_distributions))
    log_likelihood = 0.0
    posteriors = []
    for emissions, offset in _stretches(model):
        counts, states, _, _, log_probability = chain.forward_backward(emissions=emissions)
        steps[edges] += counts[0].numpy()
        posteriors.append(np.exp(states[0].numpy().astype(np.float64)))
        log_likelihood += float(log_probability[0]) + offset
    return log_likelihood, np.concatenate(posteriors), steps


def _chain(model: Chain, edges: Any) -> Any:
    matrix = np.maximum(model.transitions(), _LEAST_EDGE)
    states = [Bernoulli([0.5]) for _ in matrix]  # they only name the states: emissions are handed over ready
    return SparseHMM(
        states,
        [
            (states[source], states[target], float(matrix[source, target]))
            for source, target in zip(*edges, strict=True)
        ],
        starts=model.starts().astype(np.float32),
        ends=np.ones(len(states), dtype=np.float32),
    )


def _stretches(model: Chain) -> Iterator[tuple[Any, float]]:
    """Each stretch's log emissions, and what was taken off them: pomegranate sums in single precision."""
    for emissions in stretches(model):
        peaks = emissions.max(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            logs = np.log(emissions / peaks).astype(np.float32)
        yield logs[None], float(np.log(peaks).sum())
