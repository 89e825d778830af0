"""EM and Viterbi by hmmlearn."""

from __future__ import annotations

from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM, ConvergenceMonitor

from segmenter.solvers.hmm.chain import MAX_ITERATIONS, Chain, ChainT, Fit, Floats, Ints, should_stop


def fit(start: ChainT, deadline: float, iterations: int = MAX_ITERATIONS) -> Fit[ChainT]:
    chain = _TiedChain(start, deadline, iterations)
    lengths = start.lengths
    rows = np.arange(sum(lengths))[:, None]  # hmmlearn's samples are row numbers; the model knows the rows
    if iterations:
        chain.fit(rows, lengths)
    history = tuple(chain.monitor_.history)
    return Fit(chain.model, history, chain.predict(rows, lengths), chain.predict_proba(rows, lengths))


class _Monitor(ConvergenceMonitor):  # type: ignore[misc]
    def __init__(self, model: Chain, deadline: float) -> None:
        super().__init__(tol=0, n_iter=MAX_ITERATIONS, verbose=False)
        self._model = model
        self._deadline = deadline
        self.log_prior = 0.0  # of the parameters that the last E-step used

    def report(self, log_prob: float) -> None:
        super().report(log_prob + self.log_prior)

    @property
    def converged(self) -> bool:
        return should_stop(self.history, self._model, self._deadline)


class _TiedChain(BaseHMM):  # type: ignore[misc]
    """A chain whose M-step ties the states of all records."""

    def __init__(self, start: Any, deadline: float, iterations: int) -> None:
        super().__init__(len(start.starts()), n_iter=iterations, params="t", implementation="scaling")
        self.monitor_ = _Monitor(start, deadline)
        self._adopt(start)

    def _adopt(self, model: Any) -> None:
        self.model = model
        self.startprob_, self.transmat_, self._emissions = model.starts(), model.transitions(), model.emissions()

    def _init(self, rows: Ints, lengths: Any = None) -> None:
        """The bootstrap has set the parameters, and hmmlearn would draw them at random."""

    def _compute_likelihood(self, rows: Ints) -> Floats:
        emissions: Floats = self._emissions[rows[0, 0] : rows[-1, 0] + 1]
        return emissions

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        return {**super()._initialize_sufficient_statistics(), "posteriors": []}

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], rows: Ints, lattice: Floats, posteriors: Floats, forward: Floats, backward: Floats
    ) -> None:
        """hmmlearn would sum the steps pair by pair. They are one product of its two lattices, and far faster so."""
        ahead = lattice[1:] * backward[1:]
        totals = (forward[:-1] @ self.transmat_ * ahead).sum(axis=1, keepdims=True)
        stats["trans"] += self.transmat_ * ((forward[:-1] / totals).T @ ahead)
        stats["posteriors"].append(posteriors)

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        self.monitor_.log_prior = self.model.log_prior()
        self._adopt(self.model.maximise(np.concatenate(stats["posteriors"]), stats["trans"]))
