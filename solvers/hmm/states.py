"""The hidden variables of the default HMM, as the states of one chain, and the choices that lead between them.

The paper's record number R would make the chain grow with the list. Records follow the order of their links, so it is
enough to know on which side of its record's link an extract stands: that and the extract's place give R.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.solvers.hmm.chain import Floats, Ints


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


@dataclass(frozen=True)
class States:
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
