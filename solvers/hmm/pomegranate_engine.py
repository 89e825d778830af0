"""The E-step and Viterbi by pomegranate's `SparseHMM`. It cannot tie states, so the M-step is the model's own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from segmenter.errors import MissingExtraError
from segmenter.solvers.hmm.model import Fit, Floats, Observations, Parameters, maximise, should_stop

_LEAST_EDGE = 1e-30  # pomegranate takes no edge of probability 0, and wants one into every state


def fit(observed: Observations, start: Parameters, deadline: float) -> Fit:
    edges = np.nonzero(start.transitions(observed.modulus))
    parameters = start
    history: list[float] = []
    while not history or not should_stop(history, observed, deadline):
        log_likelihood, posteriors, steps = _expect(observed, parameters, edges)
        history.append(log_likelihood)
        parameters = maximise(parameters, observed, posteriors, steps)
    chain = _chain(observed, parameters, edges)
    paths = [chain.viterbi(emissions=emissions)[0].numpy() for emissions, _ in _stretches(observed, parameters)]
    return Fit(parameters, tuple(history), np.concatenate(paths), _expect(observed, parameters, edges)[1])


def _expect(observed: Observations, parameters: Parameters, edges: Any) -> tuple[float, Floats, Floats]:
    chain = _chain(observed, parameters, edges)
    steps = np.zeros((chain.n_distributions, chain.n_distributions))
    log_likelihood = 0.0
    posteriors = []
    for emissions, offset in _stretches(observed, parameters):
        counts, states, _, _, log_chance = chain.forward_backward(emissions=emissions)
        steps[edges] += counts[0].numpy()
        posteriors.append(np.exp(states[0].numpy().astype(np.float64)))
        log_likelihood += float(log_chance[0]) + offset
    return log_likelihood, np.concatenate(posteriors), steps


def _chain(observed: Observations, parameters: Parameters, edges: Any) -> Any:
    try:
        from pomegranate.distributions import Bernoulli
        from pomegranate.hmm import SparseHMM
    except ImportError as error:
        raise MissingExtraError.of('`Settings(hmm_engine="pomegranate")`', "pomegranate") from error

    matrix = np.maximum(parameters.transitions(observed.modulus), _LEAST_EDGE)
    states = [Bernoulli([0.5]) for _ in matrix]  # they only name the states: emissions are handed over ready
    return SparseHMM(
        states,
        [
            (states[source], states[target], float(matrix[source, target]))
            for source, target in zip(*edges, strict=True)
        ],
        starts=parameters.starts(observed.modulus).astype(np.float32),
        ends=np.ones(len(states), dtype=np.float32),
    )


def _stretches(observed: Observations, parameters: Parameters) -> Iterator[tuple[Any, float]]:
    """Each stretch's log emissions, and what was taken off them: pomegranate sums in single precision."""
    for rows in np.split(np.arange(len(observed.fit)), np.cumsum(observed.lengths)[:-1]):
        emissions = parameters.emissions(observed, rows)
        peaks = emissions.max(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            logs = np.log(emissions / peaks).astype(np.float32)
        yield logs[None], float(np.log(peaks).sum())
