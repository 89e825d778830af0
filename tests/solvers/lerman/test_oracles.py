"""The default models against brute force, a dense model with explicit record numbers, and a second engine."""

import math
import random
from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pytest
from flat_sites import flat_site
from lerman_sites import extracts_of

from segmenter.solvers.csp import model as csp
from segmenter.solvers.csp import solve_csp
from segmenter.solvers.hmm import hmmlearn_engine, solve_hmm
from segmenter.solvers.hmm.model import bootstrap
from segmenter.templates.evidence.markup import Markup
from segmenter.templates.evidence.observing import Slot


def drawn(seed, count=7):
    rng = random.Random(seed)
    anchors = tuple(sorted(rng.sample(range(count), 3)))
    pages = [{anchors.index(i)} if i in anchors else set(rng.sample(range(3), rng.randint(0, 1))) for i in range(count)]
    kinds, odds = (
        [np.array([draw() for _ in range(count)]) for _ in range(2)]
        for draw in (lambda: rng.randrange(2), lambda: rng.gauss(0.5, 2))
    )
    return Slot(
        tuple(extracts_of(pages)),
        tuple(range(count + 1)),
        anchors,
        (0, 1, 2),
        Markup(*kinds, *odds),
        frozenset(range(3)),
    )


def cost_of(slot, roles):
    """Of a string of (s)tart, (i)nside and (o)utside, written from the constraints' definitions."""
    markup, (before, after) = slot.markup, slot.support
    records, total = [], 0.0
    cuts = [i > 0 and (role == "s" or (role == "o" and roles[i - 1] != "o")) for i, role in enumerate(roles)]
    for i, role in enumerate(roles):
        records += [[]] * (role == "s")
        if role == "o":
            total += markup.inside[i]
        else:
            records[-1] = [*records[-1], i]
        if i and (cuts[i] or role != "o"):
            total += math.log1p(math.exp(-markup.cut[i] if cuts[i] else markup.cut[i]))
    for record in records:
        links = [i for i in record if i in slot.anchors]
        total += csp._SECOND_LINK * (len(links) - 1) if links else csp._UNLINKED
        for i in record if links else ():
            if i <= links[0] or i in links:
                total -= before[i]
            else:
                total -= after[i]
    starts = [record[0] for record in records if record[0]]
    for kind_of, amount in (
        (lambda i: (markup.fields[i], markup.breaks[i]), csp._ODD_START),
        (lambda i: markup.fields[i - 1], csp._ODD_END),
    ):
        total += amount * min(sum(kind_of(i) != kind_of(like) for i in starts) for like in range(1, len(roles)))
    return total


@pytest.mark.parametrize("seed", range(12))
def test_cp_sat_finds_the_cheapest_of_all_segmentations(seed, monkeypatch):
    monkeypatch.setattr(csp, "_REPEATED_FIELD", 0)
    monkeypatch.setattr(csp, "_KINDS", 9)
    monkeypatch.setattr(csp, "_FRAGMENT", 0)
    monkeypatch.setattr(csp, "_AS_OFTEN", 0)
    monkeypatch.setattr(csp, "UNIT", 1e-4)
    slot = drawn(seed)
    every = ["".join(roles) for roles in product("sio", repeat=7) if "oi" not in "o" + "".join(roles)]
    assignment, solution = solve_csp(slot, 30)
    answer = "".join(np.where(assignment.starts, "s", np.where(assignment.inside, "i", "o")))
    assert solution.finished
    assert cost_of(slot, answer) == pytest.approx(min(cost_of(slot, roles) for roles in every), abs=0.01)


def test_a_field_that_comes_twice_shows_a_record_with_no_link(monkeypatch):
    fields = np.array([0, 1, 2, 3] * 7)
    anchors = (0, 4, 8, 16, 20, 24)
    markup = Markup(fields, 0 * fields, np.where(np.isin(range(28), anchors), 4.0, -1.0), np.full(28, 5.0))
    slot = Slot(tuple(extracts_of([set()] * 28)), tuple(range(29)), anchors, tuple(range(6)), markup, frozenset())
    monkeypatch.setattr(csp, "_AS_OFTEN", 0)
    assert np.flatnonzero(solve_csp(slot, 30)[0].starts).tolist() == list(range(0, 28, 4))
    monkeypatch.setattr(csp, "_REPEATED_FIELD", 0)
    assert not solve_csp(slot, 30)[0].starts[12]


def steps_from(model, old):
    """P(new | old) for states (kind, column, starts), from the model's definition."""
    t, (kind, column, _) = model.tables, old
    columns = len(t["ending"])
    ends = 1 if kind == "out" else 0 if kind == "before" else t["ending"][column, 1]
    leaves = t["leaving"][int(kind == "out")]
    yield ("out", columns, kind != "out"), ends * leaves[1]
    for first, rng in enumerate(ends * leaves[0] * t["opening"][0]):
        yield ("unlinked", first, True), rng * t["unlinked"][0, 1]
        yield ("before", first, True), rng * t["unlinked"][0, 0] * t["link"][first, 0]
        yield ("at", first, True), rng * t["unlinked"][0, 0] * t["link"][first, 1]
    for later in range(column, columns):
        rng = (1 - ends) * t["advance"][column, later]
        if kind == "unlinked":
            yield (kind, later, False), rng
        else:
            plain, link = t["link"][later] if kind == "before" else t["second_link"][0]
            yield ("before" if kind == "before" else "after", later, False), rng * plain
            yield ("at", later, False), rng * link


def dense(model, first):
    """The log likelihood and the best path's starts, by forward sums and Viterbi over named states."""
    kinds = ("before", "at", "after", "unlinked", "out")
    states = model.states
    number = {
        (kinds[s], c, b): n for n, (s, c, b) in enumerate(zip(states.sides, states.columns, states.starts, strict=True))
    }
    outside = ("out", len(model.tables["ending"]), False)
    forward, best, total = {outside: 1.0}, {outside: (1.0, [])}, 0.0
    for i, fixed in enumerate(model.fixed):
        sums, paths = defaultdict(float), {}
        for old in forward:
            for new, rng in steps_from(model if i else first, old):
                n = number[new]
                rng *= fixed[n] * math.prod(
                    model.tables[name][model.given[name][n], values[i]] for name, values in model.observed.items()
                )
                sums[new] += forward[old] * rng
                paths[new] = max(
                    paths.get(new, (-1, [])), (best[old][0] * rng, [*best[old][1], n]), key=lambda path: path[0]
                )
        scale = sum(sums.values())
        forward, best = (
            {s: v / scale for s, v in sums.items()},
            {s: (v / scale, path) for s, (v, path) in paths.items()},
        )
        total += math.log(scale)
    return total, max(best.values())[1]


@pytest.mark.parametrize("fault", ["optional", "failed", "unlinked", "headings"])
def test_the_chain_agrees_with_the_model_written_out(fault):
    start = bootstrap(flat_site("lines", fault, 1, count=6)[0].gather().whole)
    fit = hmmlearn_engine.fit(start, math.inf)
    assert np.allclose(fit.model.transitions().sum(axis=1), 1)
    assert fit.objectives[0] == pytest.approx(dense(start, start)[0] + start.log_prior())
    assert fit.path.tolist() == dense(fit.model, start)[1]


def test_the_engine_calls_hmmlearns_routines_as_its_own_class_does():
    from hmmlearn.base import BaseHMM

    start = bootstrap(flat_site("lines", "optional", 1, count=6)[0].gather().whole)

    class Given(BaseHMM):
        def _compute_likelihood(self, rows):
            return start.emissions()[rows[:, 0]]

    theirs = Given(len(start.starts()), implementation="scaling")
    theirs.startprob_, theirs.transmat_ = start.starts(), start.transitions()
    rows = np.arange(sum(start.lengths))[:, None]
    log_likelihood, posteriors = theirs.score_samples(rows, start.lengths)
    untrained = hmmlearn_engine.fit(start, math.inf, 0)
    assert untrained.path.tolist() == theirs.predict(rows, start.lengths).tolist()
    assert np.allclose(untrained.posteriors, posteriors)
    assert hmmlearn_engine.fit(start, math.inf, 1).objectives == pytest.approx([log_likelihood + start.log_prior()])


@pytest.mark.parametrize("seed", range(6))
def test_no_em_step_lowers_the_objective(seed):
    slot = flat_site("lines", "misspelt", seed)[0].gather().whole if seed % 2 else drawn(seed, 40)
    history = solve_hmm(slot, 30)[1].log_likelihoods
    assert all(after >= before - 1e-6 for before, after in pairwise(history))
    assert history[-1] > history[0] + 1


@pytest.mark.full
@pytest.mark.parametrize("fault", ["optional", "failed", "headings"])
def test_pomegranate_runs_the_same_model(fault):
    slot = flat_site("lines", fault, 1)[0].gather().whole
    (ours, account), (theirs, their_account) = (solve_hmm(slot, 300, engine) for engine in ("hmmlearn", "pomegranate"))
    assert list(theirs.records()) == list(ours.records())
    assert their_account.columns == account.columns
    assert their_account.log_likelihoods == pytest.approx(account.log_likelihoods, rel=1e-3)
    assert theirs.certainty == pytest.approx(ours.certainty, abs=1e-2)
