"""Segmentation by a factored hidden Markov model (Lerman et al. 2004, 5), trained on the page at hand."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from segmenter.solvers.hmm.model import Fit, bootstrap, has_converged, observe
from segmenter.templates.evidence import Extract


@dataclass(frozen=True)
class HmmSolution:
    """`records`, `columns` and `posteriors` have an entry for each extract."""

    records: tuple[int, ...]
    columns: tuple[int, ...]  # from 0, which starts a record
    posteriors: tuple[float, ...]  # the chance that the extract belongs to the record given
    period: int  # the likeliest number of columns
    period_chances: tuple[float, ...]  # P(pi), for 1 column, 2 columns, and so on
    log_likelihoods: tuple[float, ...]  # before each M-step
    finished: bool = True  # false if time ran out before EM converged


def solve_hmm(extracts: Sequence[Extract], seconds: float, engine: str = "hmmlearn") -> HmmSolution:
    """Bootstrap from the detail pages, train by EM, and decode. There must be at least one extract."""
    run = import_module(f"{__name__}.{engine}_engine").fit
    deadline = time.monotonic() + seconds
    observed = observe(extracts)
    fit: Fit = run(observed, bootstrap(observed), deadline)
    rows = np.arange(len(extracts))
    places, columns = np.divmod(fit.path, fit.parameters.columns)
    by_record = fit.posteriors.reshape(len(extracts), observed.modulus, -1).sum(axis=2)
    return HmmSolution(
        tuple(observed.records[rows, places].tolist()),
        tuple(columns.tolist()),
        tuple(np.minimum(by_record[rows, places], 1.0).tolist()),
        int(fit.parameters.period.argmax()) + 1,
        tuple(fit.parameters.period.tolist()),
        fit.log_likelihoods,
        has_converged(fit.log_likelihoods, observed),
    )
