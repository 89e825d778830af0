"""What an engine needs of a model, and when EM stops."""

from __future__ import annotations

import time
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MAX_ITERATIONS = 30


class Chain(Protocol):
    """A Markov chain with tied parameters, and the extracts that it explains."""

    @property
    def lengths(self) -> Sequence[int]:
        """Of the stretches of extracts that are independent of one another."""

    @property
    def tolerance(self) -> float:
        """EM stops when the objective gains less than this for each extract."""

    @property
    def tables(self) -> dict[str, Floats]:
        """The parameters by name."""

    @property
    def period(self) -> Floats:
        """P(pi): the chance that a record's last column is the first, the second, and so on."""

    def starts(self) -> Floats: ...

    def transitions(self) -> Floats: ...

    def emissions(self) -> Floats:
        """For each extract and state, up to a factor that no parameter changes."""

    def log_prior(self) -> float:
        """EM's objective is the log likelihood plus this."""

    def maximise(self, posteriors: Floats, steps: Floats) -> Self:
        """The M-step. `steps` has the expected count of each pair of states."""


ChainT = TypeVar("ChainT", bound=Chain)


class Fit(NamedTuple, Generic[ChainT]):
    """What an engine returns."""

    model: ChainT
    objectives: tuple[float, ...]  # before each M-step
    path: Ints  # Viterbi's state for each extract
    posteriors: Floats  # of each state, for each extract


def has_converged(history: Sequence[float], model: Chain) -> bool:
    if len(history) >= MAX_ITERATIONS:
        return True
    return len(history) > 2 and history[-1] - history[-2] < model.tolerance * sum(model.lengths)


def should_stop(history: Sequence[float], model: Chain, deadline: float) -> bool:
    return has_converged(history, model) or time.monotonic() > deadline


def stretches(model: Chain) -> list[Floats]:
    """The emissions of each stretch."""
    emissions = model.emissions()
    return [emissions[start:stop] for start, stop in pairwise(accumulate(model.lengths, initial=0))]


def last_columns(opening: Floats, advance: Floats, ending: Floats) -> Floats:
    """P(pi): the probability that a record ends in each column, over all the ways of skipping or repeating columns."""
    visits = np.linalg.solve((np.eye(len(ending)) - (1 - ending)[:, None] * advance).T, opening)
    return np.asarray(visits * ending, float)
