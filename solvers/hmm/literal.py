"""The factored model as published (Lerman et al. 2004, 5), as one Markov chain that an engine can run.

Hidden: the record R and the column C of each extract. The start flag S is true just where C is 0, since the first
column is never missing. Observed: the token types T and the detail pages D. Records only move forward, through a
narrow window, so a state holds `R mod W`, and the chain's size does not depend on the number of records.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from segmenter.page.tokens import TokenType
from segmenter.solvers.hmm.chain import Floats, Ints, last_columns
from segmenter.templates.evidence.extracts import Extract, observed_in, windows

STEPS = (0.95, 0.05)  # the chance that a new record is the next one, and the one after it
FLOOR = 0.01  # keeps every token type and every record length possible
_WIDEST = 8  # records in a window; the cost grows with the square of this ...
_MAX_COLUMNS = 16  # ... and of this. Longer records repeat their last column.
_NOISE = 0.02  # the chance that an extract with evidence is missing from its own record's page
_NEXT_COLUMN = 4.0  # before training, each column skipped makes a step this many times less likely


class Observations(NamedTuple):
    """The extracts as the chain sees them. Arrays have a row for each extract."""

    types: Floats  # T: 1 for each token type present
    records: Ints  # the record that each value of R mod W stands for here, or -1
    fit: Floats  # P(D | R), up to a factor; 0 outside the window
    lengths: tuple[int, ...]  # of the stretches between which the record jumps too far for one chain

    @property
    def modulus(self) -> int:
        return int(self.records.shape[1])


def observe(extracts: Sequence[Extract]) -> Observations:
    spans = windows(extracts, _WIDEST)
    records = sorted({record for window in spans for record in window})
    rank = {record: number for number, record in enumerate(records)}
    bounds, lengths = _reachable([(rank[window[0]], rank[window[-1]]) for window in spans])
    modulus = _modulus(bounds, lengths)
    stands_for = np.full((len(extracts), modulus), -1, dtype=np.int64)
    fit = np.zeros((len(extracts), modulus))
    for i, (extract, (low, high)) in enumerate(zip(extracts, bounds, strict=True)):
        shown = observed_in(extract, records[low : high + 1])
        misfit = _misfit(extract, len(records))
        for number in range(low, high + 1):
            stands_for[i, number % modulus] = records[number]
            fit[i, number % modulus] = 1.0 if records[number] in shown else misfit
    flags = np.array([int(extract.types) for extract in extracts])
    types = (flags[:, None] & np.array([int(kind) for kind in TokenType]) > 0).astype(np.float64)
    return Observations(types, stands_for, fit, tuple(lengths))


def _misfit(extract: Extract, records: int) -> float:
    """P(D | R) for a record outside D, against one inside. The paper has 0, so that one bad page rules out all.

    The more pages show a text, the less it says.
    """
    odds = len(extract.pages) / max(records - len(extract.pages), 1)
    return min(0.5, _NOISE * odds)


def _reachable(bounds: Sequence[tuple[int, int]]) -> tuple[list[tuple[int, int]], list[int]]:
    """Cut each window down to what the chain can reach, and start a new stretch where it can reach nothing."""
    reached: list[tuple[int, int]] = []
    lengths: list[int] = []
    for low, high in bounds:
        if reached and low <= (furthest := reached[-1][1] + len(STEPS)):
            reached.append((low, min(high, furthest)))
            lengths[-1] += 1
        else:
            reached.append((low, high))
            lengths.append(1)
    return reached, lengths


def _modulus(bounds: Sequence[tuple[int, int]], lengths: Sequence[int]) -> int:
    """The least W with which no step between two windows can be mistaken for another."""
    starts = set(np.cumsum(lengths).tolist())
    reach = max(high - low for low, high in bounds) + len(STEPS)
    for i in range(1, len(bounds)):
        if i not in starts:
            reach = max(reach, bounds[i][1] - bounds[i - 1][0], bounds[i - 1][1] - bounds[i][0] + len(STEPS))
    return reach + 1


@dataclass(frozen=True)
class Parameters:
    """What EM learns. All records share them."""

    observed: Observations
    types: Floats  # P(T | C): for each column, the chance of each token type
    advance: Floats  # P(C | C') within a record: always to a later column, but that the last repeats
    ending: Floats  # the probability that a record ends after column c, if it has that column
    tolerance: float = 1e-3

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.observed.lengths

    @property
    def columns(self) -> int:
        return len(self.ending)

    @property
    def tables(self) -> dict[str, Floats]:
        return {"advance": self.advance, "ending": np.column_stack([1 - self.ending, self.ending]), "types": self.types}

    @property
    def period(self) -> Floats:
        return last_columns(np.eye(self.columns)[0], self.advance, self.ending)

    def starts(self) -> Floats:
        """A stretch starts in the first column of any record."""
        return np.tile(np.eye(self.columns)[0] / self.observed.modulus, self.observed.modulus)

    def transitions(self) -> Floats:
        """P(R, C | R', C'). State `r * columns + c` is column c of a record with R mod W = r."""
        same = np.eye(self.observed.modulus)
        onward = sum(probability * np.roll(same, step, axis=1) for step, probability in enumerate(STEPS, 1))
        within = (1 - self.ending)[:, None] * self.advance
        between = np.outer(self.ending, np.eye(self.columns)[0])
        return np.asarray(np.kron(same, within) + np.kron(onward, between), dtype=np.float64)

    def emissions(self) -> Floats:
        """P(T | C) P(D | R) for each extract, in each state."""
        types = self.observed.types
        by_column = np.exp(types @ np.log(self.types).T + (1 - types) @ np.log(1 - self.types).T)
        return np.asarray(self.observed.fit[:, :, None] * by_column[:, None, :]).reshape(len(types), -1)

    def log_prior(self) -> float:
        return 0.0

    def maximise(self, posteriors: Floats, steps: Floats) -> Parameters:
        """The M-step: pool the expected counts of all records."""
        observed, modulus, columns = self.observed, self.observed.modulus, self.columns
        by_column = posteriors.reshape(-1, modulus, columns).sum(axis=1)
        moves = steps.reshape(modulus, columns, modulus, columns).sum(axis=(0, 2))
        within = moves * (np.arange(columns) > 0)
        return Parameters(
            observed,
            _bounded(_ratio(by_column.T @ observed.types, by_column.sum(axis=0)[:, None], self.types)),
            _ratio(within, within.sum(axis=1, keepdims=True), self.advance),
            _bounded(_ratio(moves[:, 0], moves.sum(axis=1), self.ending)),
        )


def bootstrap(observed: Observations) -> Parameters:
    """Parameters from D alone: records are as long as the detail pages suggest, and all columns look the same."""
    shown = observed.fit == 1
    sizes: dict[int, float] = defaultdict(float)
    for row, place in zip(*np.nonzero(shown), strict=True):
        sizes[observed.records[row, place]] += 1 / shown[row].sum()
    lengths = np.maximum(1, np.rint(list(sizes.values()) or [1])).astype(int)
    # Two at least, or a record's second extract would have the column that means a start.
    columns = int(np.clip(np.quantile(lengths, 0.95, method="higher"), 2, _MAX_COLUMNS))
    period = np.bincount(np.minimum(lengths, columns) - 1, minlength=columns) + 0.5
    ending = period / np.cumsum(period[::-1])[::-1]
    distance = np.arange(columns) - np.arange(columns)[:, None]
    advance = np.where(distance > 0, _NEXT_COLUMN ** -np.abs(distance), 0.0)
    advance[-1, -1] = 1.0
    types = np.tile(observed.types.mean(axis=0), (columns, 1))
    return Parameters(
        observed, _bounded(types), advance / advance.sum(axis=1, keepdims=True), _bounded(np.minimum(ending, 0.9))
    )


def _ratio(part: Floats, whole: Floats, otherwise: Floats) -> Floats:
    """A column that no extract was in keeps its parameters."""
    return np.where(whole > 1e-12, part / np.maximum(whole, 1e-12), otherwise)


def _bounded(probabilities: Floats) -> Floats:
    """Unlike pseudo-counts, bounds leave the M-step an exact maximum, so no step lowers the likelihood."""
    return np.clip(probabilities, FLOOR, 1 - FLOOR)
