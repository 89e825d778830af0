"""Intervals and paired differences, by resampling sites: the pages of one site are not independent."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.special import stdtrit

from segmenter.models.classifiers import Array

LEVEL = 0.95
RESAMPLES = 2000
FEWEST_SITES = 5  # resampling fewer says nothing of other sites


@dataclass(frozen=True)
class Estimate:
    """Each is None where the cases do not define it."""

    value: float | None
    low: float | None = None
    high: float | None = None
    p: float | None = None  # of a difference: the chance of one as large between two equal methods


def estimate(tallies: Array, seed: int = 0) -> Estimate:
    """A share and its interval. `tallies` has a row for each site: its part and its whole."""
    tallies = tallies[tallies[:, 1] > 0]
    if len(tallies) < FEWEST_SITES:
        return Estimate(float(_share(tallies.sum(axis=0))) if len(tallies) else None)
    resampled = _share(_resamples(len(tallies), seed) @ tallies)
    return Estimate(float(_share(tallies.sum(axis=0))), *_interval(resampled, len(tallies)))


def difference(one: Array, other: Array, seed: int = 0) -> Estimate:
    """The first method's share less the second's. Both are resampled on the same sites."""
    if not (one[:, 1].any() and other[:, 1].any()):
        return Estimate(None)
    counted = (one[:, 1] > 0) | (other[:, 1] > 0)
    one, other = one[counted], other[counted]
    value = float(_share(one.sum(axis=0)) - _share(other.sum(axis=0)))
    if len(one) < FEWEST_SITES:
        return Estimate(value)
    counts = _resamples(len(one), seed)
    low, high = _interval(_share(counts @ one) - _share(counts @ other), len(one))
    # A paired permutation test: on each site, a coin says which method gets which score.
    swaps = np.random.default_rng(seed).integers(2, size=(RESAMPLES, len(one))) @ (other - one)
    by_chance = np.abs(_share(one.sum(axis=0) + swaps) - _share(other.sum(axis=0) - swaps))
    as_large = int((by_chance >= abs(value) - 1e-12).sum())
    return Estimate(value, low, high, (as_large + 1) / (RESAMPLES + 1))


def _resamples(sites: int, seed: int) -> Array:
    """For each resample, how often it draws each site."""
    return np.random.default_rng(seed).multinomial(sites, np.full(sites, 1 / sites), RESAMPLES)


def _share(totals: Array) -> Array:
    return np.asarray(totals[..., 0] / np.where(totals[..., 1] > 0, totals[..., 1], np.nan))


def _interval(resampled: Array, sites: int) -> tuple[float, float]:
    """The expanded percentile interval: plain percentiles are too narrow on few sites, as z is beside Student's t."""
    tail = NormalDist().cdf((sites / (sites - 1)) ** 0.5 * stdtrit(sites - 1, (1 - LEVEL) / 2))
    low, high = np.nanquantile(resampled, [tail, 1 - tail]).tolist()
    return low, high
