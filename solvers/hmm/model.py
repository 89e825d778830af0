"""The default HMM: the factored model of Lerman et al. 2004, 5, over the whole main slot, with the markup observed.

Hidden: R, C and S, or "outside", as the states of one chain. The paper's record number R would make the chain grow with
the list. Records follow the order of their links, so it is enough to know on which side of its record's link an
extract stands: that and the extract's place give R.

Observed, with distributions that EM learns on the page: the token types T, the field F (tag and class), the form of the
text, the break B before the extract, and whether any page shows it. Observed, with fixed distributions: which pages do
and under which caption (D), the links, and what the markup says of boundaries.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from copy import copy
from enum import IntEnum
from functools import cache
from itertools import product
from math import ceil
from statistics import median
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from segmenter.solvers.hmm.chain import Floats, Ints, last_columns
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


class Side(IntEnum):
    """R, relative to the links."""

    BEFORE = 0  # the record of the next link
    AT = 1  # it holds a link
    AFTER = 2  # the record of the last link
    UNLINKED = 3  # a record with no link
    OUTSIDE = 4  # no record: a heading, an advertisement, the frame


class State(NamedTuple):
    side: Side
    column: int  # C; outside all records, one past the last
    start: bool  # S; outside, it marks the first extract after a record


class Factor(NamedTuple):
    """One factor of a step: in the row `given` of a table, the outcome `taken`."""

    table: str
    given: int
    taken: int


def factors_of(old: State, new: State) -> list[Factor] | None:
    """The factors of P(new | old), or None if there is no such step."""
    outside = old.side == Side.OUTSIDE
    goes_on = new.side != Side.OUTSIDE and not new.start
    if goes_on:
        return None if outside or new.column < old.column else _within_record(old, new)
    if old.side == Side.BEFORE or (new.side == Side.OUTSIDE and new.start == outside):
        return None
    found = [] if outside else [Factor("ending", old.column, 1)]
    found.append(Factor("leaving", outside, new.side == Side.OUTSIDE))
    if new.side != Side.OUTSIDE:
        found += [Factor("opening", 0, new.column), Factor("unlinked", 0, new.side == Side.UNLINKED)]
    if new.side <= Side.AT:
        found.append(Factor("link", new.column, new.side == Side.AT))
    return found


def _within_record(old: State, new: State) -> list[Factor] | None:
    advance = Factor("advance", old.column, new.column)
    if old.side == Side.BEFORE:
        return [advance, Factor("link", new.column, new.side == Side.AT)] if new.side <= Side.AT else None
    going_on = [Factor("ending", old.column, 0), advance]
    if old.side == Side.UNLINKED:
        return going_on if new.side == Side.UNLINKED else None
    return [*going_on, Factor("second_link", 0, new.side == Side.AT)] if new.side in (Side.AT, Side.AFTER) else None


class States(NamedTuple):
    """Arrays with an entry for each state, and for each table the steps that it is a factor of."""

    sides: Ints
    columns: Ints
    starts: NDArray[np.bool_]
    allowed: Floats  # 1 for each pair of states with a step between them
    factors: dict[str, Ints]  # rows: the step's place in the flat matrix, given, taken


@cache
def states_for(columns: int, openings: int) -> States:
    """A record opens in one of the first `openings` columns. The last state is the plain one outside all records."""
    opening = product((Side.BEFORE, Side.AT, Side.UNLINKED), range(openings), [True])
    inside = product((Side.BEFORE, Side.AT, Side.AFTER, Side.UNLINKED), range(columns), [False])
    states = [State(*state) for state in (*opening, *inside, *product([Side.OUTSIDE], [columns], (True, False)))]
    allowed = np.zeros((len(states), len(states)))
    factors: dict[str, list[tuple[int, ...]]] = {}
    for (one, old), (other, new) in product(enumerate(states), repeat=2):
        for table, given, taken in factors_of(old, new) or ():
            allowed[one, other] = 1
            factors.setdefault(table, []).append((one * len(states) + other, given, taken))
    sides, numbers, starts = map(np.array, zip(*states, strict=True))
    return States(sides, numbers, starts, allowed, {name: np.array(rows, int).T for name, rows in factors.items()})


class _Layout:
    """All tables as one vector, and which of its entries each step and each emission is a product of."""

    def __init__(self, priors: Tables, states: States, observed: dict[str, Ints], given: dict[str, Ints]) -> None:
        self.priors = np.concatenate([prior.ravel() for prior in priors.values()])
        self.places: dict[str, Ints] = {}  # by table: the entry for each of its cells
        widths: list[int] = []
        for name, prior in priors.items():
            self.places[name] = sum(widths) + np.arange(prior.size).reshape(prior.shape)
            widths += [prior.shape[1]] * len(prior)
        self._rows = np.arange(len(widths)).repeat(widths)
        self.steps = np.concatenate([steps for steps, _, _ in states.factors.values()])
        self.of_steps = np.concatenate([self.places[name][row, at] for name, (_, row, at) in states.factors.items()])
        # States with the same row in every table are of one kind, and emit alike.
        self.kinds = _ranks(list(zip(*(rows.tolist() for rows in given.values()), strict=True)))
        self.of_kind = np.eye(self.kinds.max() + 1)[self.kinds]
        firsts = self.of_kind.argmax(axis=0)
        # By table, extract and kind.
        self.of_emissions = np.array([self.places[name][given[name][firsts]].T[observed[name]] for name in observed])

    def normalised(self, counts: Floats) -> Floats:
        return np.asarray(counts / np.bincount(self._rows, counts)[self._rows])


class SlotChain:
    tolerance = 0.02

    def __init__(self, slot: Slot, states: States, priors: Tables) -> None:
        """`priors` are the pseudo-counts of the tables of steps."""
        self.states = states
        self.lengths = (len(slot.extracts),)
        self.fixed = _fixed_emissions(slot, states)  # those that EM leaves alone, by extract and state
        self.observed = _observed(slot)  # by table: each extract's value
        opens = len(priors["ending"]) + 1 + (states.sides == Side.OUTSIDE)
        self.given = dict.fromkeys(self.observed, states.columns)  # by table: each state's row
        self.given["break"] = np.where(states.starts, opens, states.columns)
        for name, values in self.observed.items():
            priors[name] = np.outer(np.full(self.given[name].max() + 1, _PRIOR), np.bincount(values) / len(values))
        self._layout = _Layout(priors, states, self.observed, self.given)
        self._entries = self._layout.normalised(self._layout.priors)
        self._starts: Floats = self.transitions()[-1]

    @property
    def tables(self) -> Tables:
        return {name: self._entries[places] for name, places in self._layout.places.items()}

    def starts(self) -> Floats:
        """The slot begins as text outside any record goes on, with fixed chances."""
        return self._starts

    def transitions(self) -> Floats:
        matrix = self.states.allowed.copy()
        np.multiply.at(matrix.ravel(), self._layout.steps, self._entries[self._layout.of_steps])
        return matrix

    def emissions(self) -> Floats:
        by_kind = self._entries.take(self._layout.of_emissions).prod(axis=0)
        return np.asarray(self.fixed * by_kind.take(self._layout.kinds, axis=1))

    def log_prior(self) -> float:
        is_possible = self._layout.priors > 0
        return float(self._layout.priors[is_possible] @ np.log(self._entries[is_possible]))

    def maximise(self, posteriors: Floats, steps: Floats) -> Self:
        layout, size = self._layout, len(self._entries)
        counts = layout.priors + np.bincount(layout.of_steps, steps.take(layout.steps), size)
        by_kind = (posteriors @ layout.of_kind).ravel()
        for entries in layout.of_emissions:
            counts += np.bincount(entries.ravel(), by_kind, size)
        return self._with(layout.normalised(counts))

    def with_table(self, name: str, table: Floats) -> Self:
        entries = self._entries.copy()
        entries[self._layout.places[name]] = table
        return self._with(entries)

    def _with(self, entries: Floats) -> Self:
        chain = copy(self)
        chain._entries = entries
        return chain

    @property
    def period(self) -> Floats:
        tables = self.tables
        opening = np.zeros(len(tables["ending"]))
        opening[: tables["opening"].size] = tables["opening"][0]
        return last_columns(opening, tables["advance"], tables["ending"][:, 1])


def bootstrap(slot: Slot) -> SlotChain:
    """Records are as long as the links suggest, and all columns look the same."""
    limit = 1.5 * median(slot.gaps) + 1
    lengths = sorted([gap for gap in slot.gaps if gap <= limit])
    longest = lengths[ceil(0.9 * (len(lengths) - 1))]
    if slot.columns is None:
        columns, openings = min(max(longest, _OPENINGS), _MAX_COLUMNS), _OPENINGS
    else:
        columns = openings = slot.columns.shape[2]
    priors = _step_priors(columns, openings, longest, is_captioned=slot.columns is not None)
    return SlotChain(slot, states_for(columns, openings), priors)


def starting_points(slot: Slot) -> list[SlotChain]:
    """EM finds a local optimum. Where markup and captions leave cuts open, it starts with the link in each column."""
    first = bootstrap(slot)
    if not slot.markup.is_open or slot.columns is not None:
        return [first]
    columns = np.arange(len(first.tables["link"]))
    links = (np.where(columns < column, _SELDOM, 1 - _SELDOM) for column in columns[:_LINK_COLUMNS])
    return [first, *(first.with_table("link", np.column_stack([1 - at, at])) for at in links)]


def _observed(slot: Slot) -> dict[str, Ints]:
    """Each extract's value in each table of emissions."""
    texts, often = [extract.text for extract in slot.extracts], max(3, _COMMON * len(slot.anchors))
    forms = {
        text: f"={text}" if count >= often else f"{text[:1].isdigit():d}{min(text.count(' ').bit_length(), 4)}"
        for text, count in Counter(texts).items()
    }
    return {
        "types": _ranks([extract.types for extract in slot.extracts]),
        "form": _ranks([forms[text] for text in texts]),
        "shown": _ranks([bool(extract.pages) for extract in slot.extracts]),
        "field": slot.markup.fields,
        "break": slot.markup.breaks,
    }


def _ranks(values: Sequence[Any]) -> Ints:
    """Each one's place among the distinct values, in order."""
    places = {value: place for place, value in enumerate(sorted(set(values)))}
    return np.array([places[value] for value in values])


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
    return {
        name: weight * table / table.sum(axis=1, keepdims=True)
        for tables, weight in ((steps, _PRIOR), (fixed, _FIXED_PRIOR))
        for name, table in tables.items()
    }


def _fixed_emissions(slot: Slot, states: States) -> Floats:
    """P(links | R) P(D | R, C) P(markup | S), each up to a factor."""
    count, linked = len(slot.extracts), slot.linked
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
