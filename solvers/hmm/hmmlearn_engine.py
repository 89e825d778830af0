"""Forward, backward and Viterbi by hmmlearn's compiled routines.

`hmmlearn.base` would call the same routines, but it imports scikit-learn, SciPy and pandas, which take longer than
most runs. The routines are private, so hmmlearn's version is bounded and a test compares this file with `BaseHMM`.
"""

from __future__ import annotations

import numpy as np
from hmmlearn import _hmmc

from segmenter.solvers.hmm.chain import MAX_ITERATIONS, Chain, ChainT, Fit, Floats, should_stop, stretches


def fit(start: ChainT, deadline: float, iterations: int = MAX_ITERATIONS) -> Fit[ChainT]:
    model, history = start, []
    for _ in range(iterations):
        log_likelihood, posteriors, steps = _expect(model)
        history.append(log_likelihood + model.log_prior())
        model = model.maximise(posteriors, steps)
        if should_stop(history, start, deadline):
            break
    starts, transitions = model.starts(), model.transitions()
    with np.errstate(divide="ignore"):
        paths = [_hmmc.viterbi(starts, transitions, np.log(emissions))[1] for emissions in stretches(model)]
    return Fit(model, tuple(history), np.concatenate(paths), _expect(model)[1])


def _expect(model: Chain) -> tuple[float, Floats, Floats]:
    """The E-step: the log likelihood, each state's posterior for each extract, and the count of each pair of states."""
    starts, transitions = model.starts(), model.transitions()
    total, posteriors, steps = 0.0, [], np.zeros_like(transitions)
    for emissions in stretches(model):
        log_likelihood, forward, scales = _hmmc.forward_scaling(starts, transitions, emissions)
        backward = _hmmc.backward_scaling(starts, transitions, emissions, scales)
        total += log_likelihood
        joint = forward * backward
        posteriors.append(joint / joint.sum(axis=1, keepdims=True))
        # hmmlearn would sum the steps pair by pair. They are one product of its two lattices, and far faster so.
        ahead = emissions[1:] * backward[1:]
        totals = (forward[:-1] @ transitions * ahead).sum(axis=1, keepdims=True)
        steps += transitions * ((forward[:-1] / totals).T @ ahead)
    return total, np.concatenate(posteriors), steps
