"""The compact CP-SAT model against slower statements of the same problem."""

import random
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lerman_sites import MemorySite, detail_pages, extracts_of, people, table

from segmenter.settings import Limits
from segmenter.solvers.csp import solve_literal_csp as solve_csp
from segmenter.templates.evidence.extracts import observed_in, ordered_chain, windows

SECONDS = 30


@st.composite
def small_problems(draw):
    """A few wordings, each at one position of some pages, and a few extracts that have them."""
    pages = st.sets(st.integers(0, 3), min_size=1, max_size=3).map(lambda shown: dict.fromkeys(shown, 1))
    wordings = draw(st.lists(pages, min_size=2, max_size=7))
    chosen = [wordings[n] for n in draw(st.lists(st.integers(0, len(wordings) - 1), min_size=1, max_size=6))]
    if draw(st.booleans()):  # nearly in order, so that the strict model is often feasible
        chosen.sort(key=lambda shown: sum(shown) / len(shown))
    return extracts_of(chosen, draw(st.lists(st.integers(1, 5), min_size=len(chosen), max_size=len(chosen))))


def obeys_the_paper(extracts, records, *, strict):
    """Section 4 word for word, for records in the order of their links. Relaxed, it holds of the extracts placed."""
    placed = [record for record in records if record is not None]
    uniqueness = not strict or len(placed) == len(records)
    observation = all(record is None or record in e.pages for e, record in zip(extracts, records, strict=True))
    consecutiveness = not any(k == i != n for k, n, i in combinations(placed, 3)) and placed == sorted(placed)
    position = True
    for (i, one), (k, other) in combinations(enumerate(extracts), 2):
        if one.wording == other.wording:
            is_pair = sum(e.wording == one.wording for e in extracts) == 2
            sums = {(records[i] == j) + (records[k] == j) for j in one.pages}
            position &= sums <= ({1} if strict and is_pair else {0, 1})
    return uniqueness and observation and consecutiveness and position


def weight_of(extracts, records):
    return sum(extract.weight for extract, record in zip(extracts, records, strict=True) if record is not None)


def best_by_brute_force(extracts, choices, *, strict):
    every = product(*([None, *records] for records in choices))
    return max((weight_of(extracts, x) for x in every if obeys_the_paper(extracts, x, strict=strict)), default=None)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(small_problems())
def test_the_compact_model_agrees_with_brute_force(extracts):
    solution = solve_csp(extracts, SECONDS)
    # Windows lose no strict solution, so that oracle ignores them. The relaxed optimum is that within them.
    assert solution.relaxed == (best_by_brute_force(extracts, [e.pages for e in extracts], strict=True) is None)
    assert obeys_the_paper(extracts, solution.records, strict=not solution.relaxed)
    within = [observed_in(e, window) for e, window in zip(extracts, windows(extracts, 99), strict=True)]
    assert weight_of(extracts, solution.records) == best_by_brute_force(extracts, within, strict=False)


def noisy_problem(records, seed):
    rng = random.Random(seed)
    observations = []
    for record, _ in product(range(records), range(4)):
        pages = {record} if rng.random() < 0.9 else {rng.randrange(records)}
        observations.append(pages | set(rng.sample(range(records), rng.choice([0, 0, 1, records // 4]))))
    return extracts_of(observations, [rng.randint(1, 3) for _ in observations])


def best_by_dynamic_programme(extracts, records):
    """The heaviest ordered assignment, with no windows."""
    best = [0] * records  # of the assignments that use no later record than this one
    for extract in extracts:
        for record in extract.pages:
            best[record] += extract.weight
        for record in range(1, records):
            best[record] = max(best[record], best[record - 1])
    return best[-1]


@pytest.mark.parametrize("seed", range(4))
def test_large_noisy_problems_agree_with_a_dynamic_programme(seed):
    extracts = noisy_problem(150, seed)
    solution = solve_csp(extracts, SECONDS)
    assert solution.relaxed
    assert solution.finished
    assert weight_of(extracts, solution.records) == best_by_dynamic_programme(extracts, 150)


def test_the_same_input_gives_the_same_output():
    assert solve_csp(noisy_problem(60, 9), SECONDS) == solve_csp(noisy_problem(60, 9), SECONDS)


def test_the_position_constraint_parts_look_alikes():
    phone = {0: 1, 1: 1}
    assert solve_csp(extracts_of([{0}, phone, phone, {1}]), SECONDS).records == (0, 0, 1, 1)
    assert solve_csp(extracts_of([{0}, {0, 1}, {0, 1}, {1}]), SECONDS).records == (0, 0, 0, 1)


def test_a_text_that_a_page_shows_twice_may_stand_twice_in_its_record():
    twice = {0: 2}
    solution = solve_csp(extracts_of([twice, twice, {1}]), SECONDS)
    assert (solution.records, solution.relaxed) == ((0, 0, 1), False)


def test_the_chain_is_the_heaviest_and_not_the_longest():
    assert ordered_chain(extracts_of([{2}, {2}, {0}, {0, 1}, {1}], [1, 1, 5, 9, 1])) == [2, 4]


def test_with_no_single_page_extract_windows_stay_narrow_and_only_rise():
    found = windows(extracts_of([{n, n + 1} for n in range(500)]), 8)
    assert max(map(len, found)) <= 8
    assert all(n in window for n, window in enumerate(found))
    assert [window[0] for window in found] == sorted(window[0] for window in found)


@pytest.mark.parametrize("method", ["csp", "hmm"])
def test_running_out_of_time_is_said(method):
    rows = people(30)
    found = MemorySite(table(rows), detail_pages(rows)).solve(method, limits=Limits(solver_seconds=1e-9))
    assert not found.diagnostics.finished
    assert "ran out of time" in found.warnings[-1]
    assert "solver_seconds" in found.warnings[-1]
