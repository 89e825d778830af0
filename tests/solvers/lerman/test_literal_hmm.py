"""The literal HMM: the windowed chain against the dense model and a second engine, and what EM learns."""

import itertools
import math
import random
import sys
import tracemalloc
from itertools import pairwise, product

import numpy as np
import pytest
from lerman_sites import MemorySite, detail_pages, extracts_of, people, table, texts_of

from segmenter.errors import MissingExtraError
from segmenter.page.tokens import TokenType
from segmenter.solvers.csp import solve_literal_csp as solve_csp
from segmenter.solvers.hmm import hmmlearn_engine
from segmenter.solvers.hmm import solve_literal_hmm as solve_hmm
from segmenter.solvers.hmm.literal import STEPS, Parameters, bootstrap, observe

SECONDS = 30
NAME, NUMBER = TokenType.ALPHABETIC | TokenType.CAPITALISED, TokenType.NUMERIC
COLUMNS = [NAME, NUMBER, TokenType.ALPHABETIC | TokenType.LOWER_CASE, NUMBER | TokenType.PUNCTUATION, TokenType.HTML]
PERIOD = [0, 0, 0.2, 0.7, 0.1]


def drawn(records, seed, stray=0.05):
    """Extracts from known parameters, with the true record and column of each."""
    rng = random.Random(seed)
    truth = [(r, c) for r in range(records) for c in range(rng.choices(range(1, 6), PERIOD)[0])]
    types = [COLUMNS[c] ^ sum(kind for kind in TokenType if rng.random() < 0.03) for _, c in truth]
    pages = [{rng.randrange(records) if rng.random() < stray else r} for r, _ in truth]
    for (r, _), shown in zip(truth, pages, strict=True):
        if rng.random() < 0.3:
            shown.update(range(max(0, r - 1), min(records, r + 2)))
    return extracts_of(pages, types=types), truth


def dense(observed, parameters, records):
    """Forward-backward and Viterbi over every (record, column), written from the model's definition."""
    states = list(product(range(records), range(parameters.columns)))
    moves = np.zeros((len(states), len(states)))
    for (a, (r, c)), (b, (s, d)) in product(enumerate(states), repeat=2):
        if s == r:
            moves[a, b] = (1 - parameters.ending[c]) * parameters.advance[c, d]
        elif d == 0 and 0 < s - r <= len(STEPS):
            moves[a, b] = parameters.ending[c] * STEPS[s - r - 1]
    emit = np.zeros((len(observed.fit), len(states)))
    for i, (a, (r, c)) in product(range(len(emit)), enumerate(states)):
        by_type = np.where(observed.types[i], parameters.types[c], 1 - parameters.types[c])
        emit[i, a] = by_type.prod() * observed.fit[i][observed.records[i] == r].sum()
    start = np.array([(c == 0) / observed.modulus for _, c in states])
    forward, best, backward = [start * emit[0]], [start * emit[0]], [np.ones(len(states))]
    for i in range(1, len(emit)):
        forward.append(forward[-1] @ moves * emit[i])
        best.append((best[-1][:, None] * moves).max(axis=0) * emit[i])
        backward.insert(0, moves @ (emit[-i] * backward[0]))
    path = [best[-1].argmax()]
    for scores in best[-2::-1]:
        path.insert(0, (scores * moves[:, path[0]]).argmax())
    posteriors = (np.array(forward) * backward / forward[-1].sum()).reshape(len(emit), records, -1).sum(axis=2)
    return math.log(forward[-1].sum()), [states[a] for a in path], posteriors


@pytest.mark.parametrize("seed", range(5))
def test_the_windowed_chain_agrees_with_the_dense_model(seed):
    extracts, _ = drawn(16, seed, stray=0.15)
    observed = observe(extracts)
    assert observed.modulus < 16
    assert len(observed.lengths) == 1
    solution = solve_hmm(extracts, SECONDS)
    assert solution.log_likelihoods[0] == pytest.approx(dense(observed, bootstrap(observed), 16)[0])
    trained = hmmlearn_engine.fit(bootstrap(observed), math.inf).model
    _, path, posteriors = dense(observed, trained, 16)
    assert list(zip(solution.records, solution.columns, strict=True)) == path
    assert solution.posteriors == pytest.approx(posteriors[range(len(path)), solution.records])


@pytest.mark.parametrize("seed", range(8))
def test_no_em_step_lowers_the_likelihood(seed):
    history = solve_hmm(drawn(40, seed, stray=0.05 * seed)[0], SECONDS).log_likelihoods
    assert all(after >= before - 1e-9 for before, after in pairwise(history))
    assert history[-1] > history[0] + 10


def test_em_recovers_the_columns_and_the_period():
    extracts, truth = drawn(400, seed=1)
    solution = solve_hmm(extracts, SECONDS)
    assert (np.transpose([solution.records, solution.columns]) == truth).all(axis=1).mean() > 0.97
    assert solution.period == 4
    assert solution.period_chances == pytest.approx(PERIOD, abs=0.05)
    observed = observe(extracts)
    learned = hmmlearn_engine.fit(bootstrap(observed), math.inf).model.types
    assert (learned > 0.5).tolist() == [[kind in column for kind in TokenType] for column in COLUMNS]


def test_token_types_settle_what_the_detail_pages_leave_open():
    pages = [shown for r in range(12) for shown in ({max(r - 1, 0), r}, {r}, {r})]
    solution = solve_hmm(extracts_of(pages, types=COLUMNS[:3] * 12), SECONDS)
    assert solution.records == tuple(r for r in range(12) for _ in range(3))
    assert min(solution.posteriors) > 0.95


def test_a_long_jump_between_records_is_followed():
    pages = [{0}, {0}, {1}, {1}, set(range(1, 30)), {30}, {30}, {31}, {31}]
    records = solve_hmm(extracts_of(pages), SECONDS).records
    assert records[:4] + records[5:] == (0, 0, 1, 1, 30, 30, 31, 31)


DEGENERATE = {
    "one extract": [{0}],
    "one record": [{3}] * 200,
    "all alike": [{0, 1, 2}] * 60,
    "backwards": [{r} for r in range(40, 0, -1)],
    "no single page": [set(range(r % 7, 300, 7)) for r in range(300)],
    "few extracts on many pages": [set(range(500))] * 2,
}


@pytest.mark.parametrize("pages", DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_input_gets_an_answer(pages):
    solution = solve_hmm(extracts_of(pages), SECONDS)
    assert np.isfinite([*solution.posteriors, *solution.log_likelihoods, *solution.period_chances]).all()
    assert len(solution.records) == len(pages)
    assert list(solution.records) == sorted(solution.records)
    assert min(solution.records) >= 0
    by_csp = solve_csp(extracts_of(pages), SECONDS)
    assert by_csp.finished
    assert any(record is not None for record in by_csp.records)


def test_memory_grows_no_faster_than_the_records():
    def peak(count):
        rows = people(count)
        site = MemorySite(table(rows), detail_pages(rows))
        tracemalloc.start()
        found = site.solve("hmm")
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(found.spans) == count
        return size

    peak(5)  # imports
    small, large = peak(100), peak(1000)
    assert large < 12 * small
    assert large < 100e6


def test_without_pomegranate_the_error_says_how_to_install_it(monkeypatch):
    for name in ("pomegranate", "pomegranate.distributions", "pomegranate.hmm"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "segmenter.solvers.hmm.pomegranate_engine", raising=False)
    rows = people(5)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[pomegranate\]"):
        MemorySite(table(rows), detail_pages(rows)).solve("hmm", hmm_engine="pomegranate")


@pytest.mark.full
@pytest.mark.parametrize("seed", range(3))
def test_pomegranate_agrees_with_hmmlearn(seed):
    extracts, _ = drawn(40, seed)
    ours, theirs = (solve_hmm(extracts, 300, engine) for engine in ("hmmlearn", "pomegranate"))
    assert (theirs.records, theirs.columns, theirs.period) == (ours.records, ours.columns, ours.period)
    assert theirs.log_likelihoods == pytest.approx(ours.log_likelihoods, rel=1e-4)
    assert theirs.posteriors == pytest.approx(ours.posteriors, abs=1e-3)


@pytest.mark.full
@pytest.mark.parametrize("pages", DEGENERATE.values(), ids=DEGENERATE)
def test_pomegranate_agrees_on_degenerate_input(pages):
    ours, theirs = (solve_hmm(extracts_of(pages), 300, engine) for engine in ("hmmlearn", "pomegranate"))
    assert theirs.log_likelihoods[0] == pytest.approx(ours.log_likelihoods[0], rel=1e-4)
    assert np.isfinite(theirs.posteriors).all()
    assert list(theirs.records) == sorted(theirs.records)


@pytest.mark.full
def test_pomegranate_segments_a_site():
    rows = people(12)
    site = MemorySite(table(rows), detail_pages(rows))
    assert [site.page.text(*span) for span in site.solve("hmm", hmm_engine="pomegranate").spans] == texts_of(rows)


@pytest.mark.parametrize("seed", range(6))
def test_the_period_sums_every_way_of_skipping_columns(seed):
    rng = np.random.default_rng(seed)
    columns = 2 + seed % 4
    advance = np.triu(rng.random((columns, columns)), 1)
    advance[-1, -1] = 1
    advance, ending = advance / advance.sum(axis=1, keepdims=True), rng.uniform(0.1, 0.9, columns)
    expected = np.zeros(columns)
    for size in range(columns):
        for later in itertools.combinations(range(1, columns), size):
            path = (0, *later)
            steps = math.prod((1 - ending[old]) * advance[old, new] for old, new in itertools.pairwise(path))
            expected[path[-1]] += steps * (1 if path[-1] == columns - 1 else ending[path[-1]])  # the last repeats
    assert Parameters(None, None, advance, ending).period == pytest.approx(expected)
