"""The default HMM: the factored model of Lerman et al. 2004, 5, over the whole main slot, with the markup observed.

Hidden: R, C and S, or "outside" (states.py). Observed, with distributions that EM learns on the page: the token types
T, the field F (tag and class), the form of the text, the break B before the extract, and whether any page shows it.
Observed, with fixed distributions: which pages do and under which caption (D), the links, and what the markup says of
boundaries.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from segmenter.solvers.hmm.chain import Floats, Ints, last_columns
from segmenter.solvers.hmm.states import Side, States, states_for
from segmenter.templates.evidence.observing import Slot

Tables = dict[str, Floats]  # each row is a distribution

_MAX_COLUMNS = 8  # the cost grows with the square of this; a longer record has several extracts in a column
_OPENINGS = 2  # a record may lack its first column; where captions name the columns, any number of them
_SUREST = 9.0  # in log odds; so that detail pages can overrule any markup
_PRIOR = 4.0  # extracts' worth of the first parameters in every table
_FIXED_PRIOR = 100.0  # for what one page must not teach: that records have two links, or that most text is outside
_NEXT_COLUMN = 4.0  # before training, each column skipped makes a step this many times less likely
_TWICE = 1e-4  # the first probability that a record has two values under one caption
_LINK_COLUMNS, _SELDOM = 4, 0.002  # the columns that EM tries the link in, and its first chance of an earlier one
_COMMON = 0.4  # a text that this share of the records has is a form of its own, as a caption is


@dataclass(frozen=True)
class SlotChain:
    states: States
    fixed: Floats  # the emissions that EM leaves alone, by extract and state
    observed: dict[str, Ints]  # by table: each extract's value
    given: dict[str, Ints]  # by table: each state's row
    priors: Tables  # pseudo-counts
    tables: Tables
    tolerance: float = 0.02

    @property
    def lengths(self) -> tuple[int]:
        return (len(self.fixed),)

    def starts(self) -> Floats:
        """The slot begins as text outside any record goes on, with fixed chances."""
        first: Floats = _transitions(self.states, _normalised(self.priors))[-1]
        return first

    def transitions(self) -> Floats:
        return _transitions(self.states, self.tables)

    def emissions(self) -> Floats:
        emissions = self.fixed.copy()
        for name, values in self.observed.items():
            emissions *= self.tables[name].T[values][:, self.given[name]]
        return emissions

    def log_prior(self) -> float:
        return sum(
            float(prior[prior > 0] @ np.log(self.tables[name][prior > 0])) for name, prior in self.priors.items()
        )

    def maximise(self, posteriors: Floats, steps: Floats) -> Self:
        counts = {name: prior.copy() for name, prior in self.priors.items()}
        for name, (old, new, given, taken) in self.states.factors.items():
            np.add.at(counts[name], (given, taken), steps[old, new])
        for name, values in self.observed.items():
            by_row = posteriors @ np.eye(len(counts[name]))[self.given[name]]
            counts[name] += [np.bincount(values, weights, counts[name].shape[1]) for weights in by_row.T]
        return replace(self, tables=_normalised(counts))

    @property
    def period(self) -> Floats:
        """P(pi): the chance that a record's last column is the first, the second, and so on."""
        ending = self.tables["ending"][:, 1]
        opening = np.pad(self.tables["opening"][0], (0, len(ending) - self.tables["opening"].size))
        return last_columns(opening, self.tables["advance"], ending)


def bootstrap(slot: Slot) -> SlotChain:
    """Records are as long as the links suggest, and all columns look the same."""
    lengths = np.diff(slot.anchors)
    usual = float(np.median(lengths))
    longest = np.quantile(lengths[lengths <= 1.5 * usual + 1], 0.9, method="higher")
    if slot.columns is None:
        columns, openings = int(np.clip(longest, _OPENINGS, _MAX_COLUMNS)), _OPENINGS
    else:
        columns = openings = slot.columns.shape[2]
    states = states_for(columns, openings)
    observed = _observed(slot)
    opens = np.where(states.sides == Side.OUTSIDE, columns + 2, columns + 1)
    given = dict.fromkeys(observed, states.columns) | {"break": np.where(states.starts, opens, states.columns)}
    priors = _step_priors(columns, openings, float(longest), is_captioned=slot.columns is not None)
    for name, values in observed.items():
        priors[name] = np.tile(_PRIOR * np.bincount(values) / len(values), (given[name].max() + 1, 1))
    return SlotChain(states, _fixed_emissions(slot, states), observed, given, priors, _normalised(priors))


def starting_points(slot: Slot) -> list[SlotChain]:
    """EM finds a local optimum. Where markup and captions leave cuts open, it starts with the link in each column."""
    first = bootstrap(slot)
    if not slot.markup.is_open or slot.columns is not None:
        return [first]
    columns = np.arange(len(first.tables["link"]))
    links = (np.where(columns < column, _SELDOM, 1 - _SELDOM) for column in columns[:_LINK_COLUMNS])
    return [first, *(replace(first, tables={**first.tables, "link": np.column_stack([1 - at, at])}) for at in links)]


def _observed(slot: Slot) -> dict[str, Ints]:
    counts = Counter(extract.text for extract in slot.extracts)
    often = max(3, _COMMON * len(slot.anchors))
    forms = [
        f"={text}" if counts[text] >= often else f"{text[:1].isdigit():d}{min(text.count(' ').bit_length(), 4)}"
        for text in (extract.text for extract in slot.extracts)
    ]
    types = [int(extract.types) for extract in slot.extracts]
    return {
        "types": np.unique(types, return_inverse=True)[1],
        "form": np.unique(forms, return_inverse=True)[1],
        "shown": np.unique([bool(extract.pages) for extract in slot.extracts], return_inverse=True)[1],
        "field": slot.markup.fields,
        "break": slot.markup.breaks,
    }


def _step_priors(columns: int, openings: int, length: float, *, is_captioned: bool) -> Tables:
    distance = np.arange(columns) - np.arange(columns)[:, None]
    advance = np.where(distance > 0, _NEXT_COLUMN ** (1.0 - np.abs(distance)), 0.0)
    advance += np.eye(columns) * (_TWICE if is_captioned else max(0.05, length / columns - 1))
    ending = np.maximum(0.05, _NEXT_COLUMN ** (np.arange(columns) + 1.0 - columns) * min(0.9, columns / length))
    link = np.full(columns, 1 / columns)
    steps = {
        "advance": advance,
        "ending": np.column_stack([1 - ending, ending]),
        "link": np.column_stack([1 - link, link]),
        "opening": np.array([[0.9, *[0.1] * (openings - 1)]]),
        "unlinked": np.array([[0.95, 0.05]]),
    }
    fixed = {"leaving": np.array([[0.9, 0.1], [0.2, 0.8]]), "second_link": np.array([[0.98, 0.02]])}
    weighed = ((steps, _PRIOR), (fixed, _FIXED_PRIOR))
    return {name: weight * table for tables, weight in weighed for name, table in _normalised(tables).items()}


def _fixed_emissions(slot: Slot, states: States) -> Floats:
    """P(links | R) P(D | R, C) P(markup | S), each up to a factor."""
    count = len(slot.extracts)
    linked = np.isin(np.arange(count), slot.anchors)
    before, after = np.exp(slot.support if slot.columns is None else 0 * slot.support)
    by_side = np.empty((count, len(Side)))
    by_side[:, Side.BEFORE] = before * ~linked * (np.arange(count) < slot.anchors[-1])
    by_side[:, Side.AT] = linked
    by_side[:, Side.AFTER] = after * ~linked
    by_side[:, Side.UNLINKED] = ~linked
    by_side[:, Side.OUTSIDE] = np.where(linked, np.exp(-slot.support[0]), 1)
    by_state = by_side[:, states.sides]
    if slot.columns is not None:
        is_linked = states.sides <= Side.AFTER
        odds = slot.columns[(states.sides[is_linked] == Side.AFTER).astype(int), :, states.columns[is_linked]]
        by_state[:, is_linked] *= np.exp(odds.T)
    cut, inside = (np.exp(np.clip(odds, -_SUREST, _SUREST)) for odds in (slot.markup.cut, slot.markup.inside))
    outside = states.sides == Side.OUTSIDE
    by_cut = np.where(states.starts, cut[:, None], 1) / (1 + cut[:, None])
    by_cut[:, -1] = 1
    by_cut[0] = 1  # nothing comes before the first extract
    return np.asarray(by_state * by_cut * np.where(outside, 1, inside[:, None]) / (1 + inside[:, None]))


def _transitions(states: States, tables: Tables) -> Floats:
    matrix = states.allowed.copy()
    for name, (old, new, given, taken) in states.factors.items():
        matrix[old, new] *= tables[name][given, taken]
    return matrix


def _normalised(tables: Tables) -> Tables:
    return {name: table / table.sum(axis=1, keepdims=True) for name, table in tables.items()}
