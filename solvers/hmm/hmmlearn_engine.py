"""EM and Viterbi by hmmlearn."""

from __future__ import annotations

from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM, ConvergenceMonitor

from segmenter.solvers.hmm.model import (
    MAX_ITERATIONS,
    Fit,
    Floats,
    Ints,
    Observations,
    Parameters,
    maximise,
    should_stop,
)


def fit(observed: Observations, start: Parameters, deadline: float) -> Fit:
    chain = _TiedChain(observed, start, deadline)
    rows = np.arange(len(observed.fit))[:, None]  # hmmlearn's samples are row numbers; the chain knows the rows
    chain.fit(rows, observed.lengths)
    path = chain.predict(rows, observed.lengths)
    return Fit(chain.parameters, tuple(chain.monitor_.history), path, chain.predict_proba(rows, observed.lengths))


class _Monitor(ConvergenceMonitor):  # type: ignore[misc]
    def __init__(self, observed: Observations, deadline: float) -> None:
        super().__init__(tol=0, n_iter=MAX_ITERATIONS, verbose=False)
        self._observed = observed
        self._deadline = deadline

    @property
    def converged(self) -> bool:
        return should_stop(self.history, self._observed, self._deadline)


class _TiedChain(BaseHMM):  # type: ignore[misc]
    """A chain whose M-step ties the states of all records."""

    def __init__(self, observed: Observations, start: Parameters, deadline: float) -> None:
        super().__init__(observed.modulus * start.columns, n_iter=MAX_ITERATIONS, params="t", implementation="scaling")
        self.monitor_ = _Monitor(observed, deadline)
        self._observed = observed
        self._adopt(start)

    def _adopt(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.startprob_ = parameters.starts(self._observed.modulus)
        self.transmat_ = parameters.transitions(self._observed.modulus)

    def _init(self, rows: Ints, lengths: Any = None) -> None:
        """The bootstrap has set the parameters, and hmmlearn would draw them at random."""

    def _compute_likelihood(self, rows: Ints) -> Floats:
        return self.parameters.emissions(self._observed, rows[:, 0])

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        return {**super()._initialize_sufficient_statistics(), "posteriors": []}

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], rows: Ints, lattice: Floats, posteriors: Floats, forward: Floats, backward: Floats
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, rows, lattice, posteriors, forward, backward)
        stats["posteriors"].append(posteriors)

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        self._adopt(maximise(self.parameters, self._observed, np.concatenate(stats["posteriors"]), stats["trans"]))
