"""Segmentation by a factored hidden Markov model (Lerman et al. 2004, 5), trained on the page at hand."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module

import numpy as np

from segmenter.solvers.assignment import Assignment
from segmenter.solvers.hmm import literal, model
from segmenter.solvers.hmm.chain import MAX_ITERATIONS, ChainT, Fit, Floats, Ints, has_converged
from segmenter.solvers.hmm.model import Side
from segmenter.templates.evidence.extracts import Extract
from segmenter.templates.evidence.observing import Slot


@dataclass(frozen=True)
class HmmSolution:
    """`records`, `columns` and `posteriors` have an entry for each extract that has evidence."""

    records: tuple[int, ...]
    columns: tuple[int, ...]  # from 0
    posteriors: tuple[float, ...]  # the chance that the extract belongs to the record given
    period: int  # the likeliest number of columns
    period_chances: tuple[float, ...]  # P(pi), for 1 column, 2 columns, and so on
    log_likelihoods: tuple[float, ...]  # EM's objective before each M-step
    finished: bool = True  # false if time ran out before EM converged
    parameters: Mapping[str, Floats] = field(default_factory=dict, compare=False, repr=False)  # what EM learned
    # These two cover every extract that the model saw: by default, all of the main slot.
    decoded: tuple[tuple[int | None, float], ...] = field(default=(), repr=False)  # column, or None outside; posterior
    observed: Mapping[str, Ints] = field(default_factory=dict, compare=False, repr=False)  # its value in each table
    # By extract of the main slot: the posteriors that it goes on with a record, starts one, and stands outside.
    roles: Floats | None = field(default=None, compare=False, repr=False)


def solve_hmm(
    slot: Slot, seconds: float, engine: str = "hmmlearn", *, trains: bool = True
) -> tuple[Assignment, HmmSolution]:
    """Bootstrap from the links, train by EM, and decode the whole slot."""
    points, iterations = (model.starting_points(slot), MAX_ITERATIONS) if trains else ([model.bootstrap(slot)], 0)
    fits = [_train(start, seconds / len(points), engine, iterations) for start in points]
    fit = max(fits, key=lambda fit: fit.objectives[-1:])
    states = fit.model.states
    sides, columns, starts = states.sides[fit.path], states.columns[fit.path], states.starts[fit.path]
    inside, outside = sides != Side.OUTSIDE, states.sides == Side.OUTSIDE
    # The chance that an extract starts a record, goes on with one or stands outside, as the path says.
    roles = np.where(outside, 2, states.starts)
    certainty = (fit.posteriors * (roles == roles[fit.path][:, None])).sum(axis=1)
    assignment = Assignment(inside, starts & inside, np.minimum(certainty, 1), columns)
    # An extract in no linked record is given the nearest link's, with the chance that it does belong there.
    is_after = (sides == Side.AFTER) | (slot.following == len(slot.anchors))
    records = np.array(slot.records)[slot.following - is_after]
    agrees = np.where(is_after[:, None], states.sides == Side.AFTER, states.sides <= Side.AT)
    probabilities = np.minimum((fit.posteriors * agrees).sum(axis=1), 1)
    known = [number for number, extract in enumerate(slot.extracts) if extract.pages]
    columns = np.minimum(columns, states.columns[~outside].max())
    solution = _solution(fit, records[known], columns[known], probabilities[known])
    # The chance of the path's own answer: this linked record, one with no link, or none.
    sure = np.where(sides <= Side.AFTER, probabilities, (fit.posteriors * (states.sides == sides[:, None])).sum(axis=1))
    labels = [column if is_inside else None for column, is_inside in zip(columns.tolist(), inside, strict=True)]
    decoded = zip(labels, np.minimum(sure, 1).tolist(), strict=True)
    by_role = fit.posteriors @ np.eye(3)[roles]
    return assignment, replace(solution, decoded=tuple(decoded), observed=fit.model.observed, roles=by_role)


def solve_literal_hmm(extracts: Sequence[Extract], seconds: float, engine: str = "hmmlearn") -> HmmSolution:
    """The paper's model, over the extracts that have evidence. There must be at least one."""
    fit = _train(literal.bootstrap(literal.observe(extracts)), seconds, engine, MAX_ITERATIONS)
    learned, observed, rows = fit.model, fit.model.observed, np.arange(len(extracts))
    places, columns = np.divmod(fit.path, learned.columns)
    by_record = fit.posteriors.reshape(len(extracts), observed.modulus, -1).sum(axis=2)
    return _solution(fit, observed.records[rows, places], columns, np.minimum(by_record[rows, places], 1))


def _train(start: ChainT, seconds: float, engine: str, iterations: int) -> Fit[ChainT]:
    run = import_module(f"{__name__}.{engine}_engine").fit
    fit: Fit[ChainT] = run(start, time.monotonic() + seconds, iterations)
    return fit


def _solution(fit: Fit[ChainT], records: Ints, columns: Ints, posteriors: Floats) -> HmmSolution:
    period = fit.model.period
    return HmmSolution(
        tuple(records.tolist()),
        tuple(columns.tolist()),
        tuple(posteriors.tolist()),
        int(period.argmax()) + 1,
        tuple(period.tolist()),
        fit.objectives,
        not fit.objectives or has_converged(fit.objectives, fit.model),
        fit.model.tables,
        tuple(zip(columns.tolist(), posteriors.tolist(), strict=True)),
    )
