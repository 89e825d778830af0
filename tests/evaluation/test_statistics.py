"""The intervals and the test, on made-up scores whose truth is known."""

import numpy as np
import pytest

from segmenter.evaluation.statistics import Estimate, difference, estimate

TRIALS = 400
DIFFERENCE = 0.05


def made_up(chance, sites, gain):
    """Two methods' tallies. Sites differ in their number of cases, in difficulty and in which method suits them."""
    cases = chance.integers(1, 4, sites)
    base = chance.beta(6, 3, sites) * 0.7 + 0.1
    better = base + gain + chance.uniform(-0.1, 0.1, sites)
    return np.column_stack([better * cases, cases]), np.column_stack([base * cases, cases])


@pytest.mark.parametrize("sites", [10, 40])
def test_the_intervals_cover_the_truth_at_their_stated_rate(sites):
    chance = np.random.default_rng(sites)
    covered = np.zeros(2)
    for seed in range(TRIALS):
        one, other = made_up(chance, sites, DIFFERENCE)
        paired, alone = difference(one, other, seed), estimate(other, seed)
        covered += paired.low <= DIFFERENCE <= paired.high, alone.low <= 0.7 * 6 / 9 + 0.1 <= alone.high
    assert (covered / TRIALS).tolist() == pytest.approx([0.95, 0.95], abs=0.03)


def test_equal_methods_seldom_differ_and_unequal_ones_do():
    chance = np.random.default_rng(0)
    equal, unequal = (
        np.mean([difference(*made_up(chance, 30, gain), seed).p < 0.05 for seed in range(TRIALS // 2)])
        for gain in (0, DIFFERENCE)
    )
    assert 0.01 <= equal <= 0.09
    assert unequal > 0.9


def test_pairing_takes_out_the_difficulty_of_the_sites():
    base = np.column_stack([np.linspace(0.1, 0.8, 12), np.ones(12)])
    paired = difference(base + np.array([0.1, 0]), base)
    assert (paired.low, paired.high) == pytest.approx((0.1, 0.1))


def test_too_few_sites_get_no_interval_and_none_no_value():
    four, none = np.array([[1, 2.0]] * 4), np.zeros((9, 2))
    assert (estimate(four), difference(four, four)) == (Estimate(0.5), Estimate(0))
    assert estimate(none) == difference(none, none + 1) == Estimate(None)
