"""The default CSP: the paper's four constraints and soft constraints on markup, in one model over the whole main slot.

Extracts between which the markup rules out a cut form one block, and share their variables. A block belongs to the
record of the link before it, to that of the link after it, to a record with no link, or to none.
"""

from __future__ import annotations

import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise, product
from typing import Any

import numpy as np
from msgspec import Struct
from ortools.sat.python import cp_model

from segmenter.models.classifiers import Array
from segmenter.solvers.assignment import NO_COLUMN, Assignment
from segmenter.solvers.csp.engine import SOLVED, CspSolution, new_solver
from segmenter.templates.evidence.captions import ABSENT
from segmenter.templates.evidence.observing import Slot

Literal = Any  # a Boolean variable, its negation, or a constant

# Costs are in log odds, as the markup's and the detail pages' are.
_UNLINKED = 2.0  # a record with no link
_FRAGMENT = 5.0  # ... and more, if it is not half as long as the others
_SECOND_LINK = 4.0  # a record that holds another's link too
_ODD_START, _ODD_END = 2.5, 2.0  # a record that opens or closes with another kind of extract than the others do
_UNMARKED = 0.55  # a factor on those two, where all extracts have one markup and only their token types differ
_REPEATED_FIELD = 3.0
_SUREST = 9.0  # so that detail pages can overrule any markup but ...
_RULED_OUT = 7.0  # ... a cut with less odds than this, which gets no variable
_KINDS = 4  # of extract that are tried as the records' first, and as their last
_ONCE = 0.8  # a field that is single in this share of the gaps between links comes once in a record
_AS_OFTEN = 1.5
_AGREEING = 1.5  # a factor on the odds of one decision, for the other records that were decided alike
UNIT = 0.05  # costs are whole numbers of this


class _Block(Struct, frozen=True, gc=False):
    extracts: range
    link: int  # the number of its own link, or of the next one
    has_link: bool
    following: Literal  # it belongs to the record of that link
    preceding: Literal  # ... of the link before
    unlinked: Literal
    outside: Literal
    start: Literal
    cut: Literal  # a record starts or ends just before it


class _Cell(Struct, frozen=True, gc=False):
    """An extract as one record's value in one column."""

    extract: int
    link: int
    column: int
    chosen: Literal


class CspModel:
    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.model = cp_model.CpModel()
        self._costs: defaultdict[int, float] = defaultdict(float)  # by variable
        self._cut, self._inside = (np.clip(odds, -_SUREST, _SUREST) for odds in (slot.markup.cut, slot.markup.inside))
        self._kinds = _kinds(slot)
        self.blocks = self._blocks()
        self.uniqueness()
        self.consecutiveness()
        self.cells: list[_Cell] = []
        if slot.columns is None:
            self.observation_and_position()
        else:
            self.captions(slot.columns)
        self.own_link()
        self.markup()
        self.shared_edges()
        self.no_repeated_field()
        # Written into the model as numbers: `minimize` would make an object of each variable again.
        costs = {index: round(cost / UNIT) for index, cost in sorted(self._costs.items())}
        objective = self.model.proto.objective
        objective.vars.extend([index for index, cost in costs.items() if cost])
        objective.coeffs.extend([cost for cost in costs.values() if cost])

    def _blocks(self) -> list[_Block]:
        slot, new = self.slot, self.model.new_bool_var
        anchors, count = slot.anchors, len(slot.extracts)
        is_out = slot.markup.inside < -_RULED_OUT
        opens = (slot.markup.cut > -_RULED_OUT) & ~(is_out & np.roll(is_out, 1)) | (is_out != np.roll(is_out, 1))
        opens[0] = True
        numbers = opens.cumsum()[list(anchors)]
        opens[np.array(anchors[1:])[np.diff(numbers) == 0]] = True  # no block has two links
        blocks = []
        for start, stop in pairwise([*np.flatnonzero(opens).tolist(), count]):
            link = bisect_left(anchors, start)
            has_link = link < len(anchors) and anchors[link] < stop
            following = new("") if link < len(anchors) else False
            preceding = new("") if link and not has_link else False
            unlinked = False if has_link else new("")
            blocks.append(
                _Block(range(start, stop), link, has_link, following, preceding, unlinked, new(""), new(""), new(""))
            )
        return blocks

    def cost(self, literal: Literal, amount: float) -> None:
        if amount and not isinstance(literal, bool):
            self._costs[literal.index] += amount

    def soft(self, clause: list[Literal], amount: float) -> None:
        """One of these holds, or it costs so much."""
        broken = self.model.new_bool_var("")
        self.model.add_bool_or([*clause, broken])
        self.cost(broken, amount)

    def at_most_one(self, literals: list[Literal]) -> None:
        if len(literals) > 1:
            self.model.add_at_most_one(literals)

    def uniqueness(self) -> None:
        """An extract belongs to one record, or to none."""
        for block in self.blocks:
            self.model.add_exactly_one([block.following, block.preceding, block.unlinked, block.outside])

    def consecutiveness(self) -> None:
        """A record is one stretch of extracts, from a start to the next cut."""
        clause = self.model.add_bool_or
        clause([self.blocks[0].start, self.blocks[0].outside])
        for block in self.blocks:
            clause([_no(block.start), _no(block.outside)])
            clause([_no(block.start), block.cut])
            clause([_no(block.start), _no(block.preceding)])
        for old, new in pairwise(self.blocks):
            clause([_no(new.cut), new.start, new.outside])
            clause([_no(new.cut), new.start, _no(old.outside)])
            clause([_no(new.outside), old.outside, new.cut])
            clause([_no(new.preceding), old.following if old.has_link else old.preceding])
            clause([_no(new.unlinked), new.start, old.unlinked])
            if old.has_link and new.has_link:
                clause([_no(new.following), new.start, old.following])
            else:
                clause(
                    [_no(new.following), new.start, not old.has_link and old.following, new.has_link and old.preceding]
                )
            if not old.has_link:
                clause([_no(old.following), new.following])
                clause([_no(old.following), _no(new.start)])

    def observation_and_position(self) -> None:
        """An extract counts for a record whose page shows it, and against one whose page does not.

        Extracts at the same position of a page count for its record only as often as the page has them.
        """
        slot = self.slot
        before, after = slot.support.tolist()
        rivals: defaultdict[tuple[int, int], list[tuple[Literal, float]]] = defaultdict(list)
        positions = {}
        for block in self.blocks:
            own = slot.anchors[block.link] if block.has_link else len(before)
            for number in block.extracts:
                extract = slot.extracts[number]
                options = [(block.following, block.link, after[number] if number > own else before[number])]
                options += [(block.preceding, block.link - 1, after[number])] * (not block.has_link)
                for literal, link, support in options:
                    if (
                        support > 0
                        and literal is not False
                        and not block.has_link
                        and (record := slot.records[link]) in extract.positions
                    ):
                        rivals[extract.wording, record].append((literal, support))
                        positions[extract.wording, record] = extract.positions[record]
                    else:
                        self.cost(literal, -support)
        for key, claims in rivals.items():
            counted = [literal for literal, _ in claims]
            if len(claims) > positions[key]:
                counted = [self.model.new_bool_var("") for _ in claims]
                self.model.add(sum(counted) <= positions[key])
                for variable, (literal, _) in zip(counted, claims, strict=True):
                    self.model.add_implication(variable, literal)
            for literal, (_, support) in zip(counted, claims, strict=True):
                self.cost(literal, -support)

    def captions(self, odds: Array) -> None:
        """Observation and position, where the pages' captions name the columns.

        An extract counts by what its record's page has in its column. A record has each column once, in their order.
        """
        slot = self.slot
        anchors = list(slot.anchors)
        of_links = odds[0, anchors].argmax(axis=1)
        is_known = odds[0, anchors].max(axis=1) > 0
        usual = np.bincount(of_links[is_known], minlength=odds.shape[2])
        shares = (odds.max(axis=0) > 0).mean(axis=0)  # where its page failed, a value takes the commonest column
        values: defaultdict[tuple[int, int], list[_Cell]] = defaultdict(list)  # by link and extract
        for block in self.blocks:
            sides = [(block.following, block.link), (block.preceding, block.link - 1)]
            for number, (literal, link) in product(block.extracts, sides):
                if literal is False or slot.markup.inside[number] < -_RULED_OUT:
                    continue
                own = odds[int(number > anchors[link]), number]
                columns = np.flatnonzero(own >= 0)  # the other columns would only make the model larger
                if usual.max() >= _ONCE * is_known.sum() > 0:  # the links keep to one column, and the rest to its sides
                    columns = columns[np.sign(columns - usual.argmax()) == np.sign(number - anchors[link])]
                cells = [_Cell(number, link, column, self.model.new_bool_var("")) for column in columns.tolist()]
                self.at_most_one([_no(literal), *(cell.chosen for cell in cells)])
                self.cost(literal, -ABSENT)
                for cell in cells:
                    self.cost(cell.chosen, ABSENT - own[cell.column] - shares[cell.column])
                values[link, number] = cells
        self.cells = [cell for cells in values.values() for cell in cells]
        for _, claims in groupby(sorted(self.cells, key=_place), key=_place):
            self.at_most_one([cell.chosen for cell in claims])
        for (link, number), cells in values.items():
            for cell in cells:
                rivals = [one for one in cells if one.column >= cell.column]
                rivals += [one for one in values.get((link, number + 1), ()) if one.column <= cell.column]
                self.at_most_one([one.chosen for one in rivals])

    def own_link(self) -> None:
        """A record holds its own link, and no other's."""
        usual = np.median(np.diff(self.slot.anchors))
        for old, new, after in zip([self.blocks[0], *self.blocks], self.blocks, [*self.blocks[1:], None], strict=False):
            if not new.has_link:
                self.soft([_no(new.unlinked), _no(new.start)], _UNLINKED)
                if 2 * len(new.extracts) < usual and after is not None:
                    self.soft([_no(new.unlinked), _no(new.start), _no(after.cut)], _FRAGMENT)
            elif new.link:
                self.soft([new.cut, _no(old.following if old.has_link else old.preceding)], _SECOND_LINK)

    def markup(self) -> None:
        """Records start and end where the markup suggests, and hold what looks like part of one."""
        if_cut, if_not = np.logaddexp(0, -self._cut).tolist(), np.logaddexp(0, self._cut).tolist()
        for block in self.blocks:
            first = block.extracts.start
            self.cost(block.outside, float(self._inside[first : block.extracts.stop].sum()))
            if first:
                # The odds of a cut say nothing where both extracts are outside.
                self.cost(block.cut, if_cut[first])
                self.soft([block.cut, block.outside], if_not[first])

    def shared_edges(self) -> None:
        """Records open with one kind of extract and break, and close with one kind. The solver chooses which."""
        kinds = self._kinds
        breaks = self.slot.markup.breaks.tolist()
        pairs = list(pairwise(self.blocks))
        opening = [((kinds[new.extracts[0]], breaks[new.extracts[0]]), new) for _, new in pairs]
        closing = [(kinds[old.extracts[-1]], new) for old, new in pairs]
        share = _share_of_edge_costs(self.slot)
        for edges, amount in ((opening, share * _ODD_START), (closing, share * _ODD_END)):
            counts = Counter(kind for kind, _ in edges)
            chosen = {kind: self.model.new_bool_var("") for kind, _ in counts.most_common(_KINDS)}
            if len(chosen) > 1:
                self.model.add_exactly_one(chosen.values())
                for kind, block in edges:
                    self.soft([_no(block.start), chosen.get(kind, False)], amount)
                    # A kind that comes about as often as the links do is not found in the middle of records.
                    if kind in chosen and counts[kind] <= _AS_OFTEN * len(self.slot.anchors):
                        self.soft([block.cut, block.outside, _no(chosen[kind])], amount)

    def no_repeated_field(self) -> None:
        """Between two extracts of a field that comes once in a record, there is a cut."""
        kinds = self._kinds
        gaps = np.searchsorted(self.slot.anchors, range(len(kinds))).tolist()
        singles = Counter(kind for (kind, _), count in Counter(zip(kinds, gaps, strict=True)).items() if count == 1)
        spread = Counter(kind for kind, _ in set(zip(kinds, gaps, strict=True)))
        once = {
            kind
            for kind, count in singles.items()
            if count >= _ONCE * spread[kind] and 2 * count > len(self.slot.anchors)
        }
        once -= {kinds[anchor] for anchor in self.slot.anchors}  # `own_link` sees to those
        last: dict[object, int] = {}
        for number, block in enumerate(self.blocks):
            own = once.intersection(kinds[block.extracts.start : block.extracts.stop])
            for earlier in sorted({last[kind] for kind in own if kind in last}):
                between = [other.cut for other in self.blocks[earlier + 1 : number + 1]]
                self.soft([*between, block.outside], _REPEATED_FIELD)
            last.update(dict.fromkeys(own, number))


def _place(cell: _Cell) -> tuple[int, int]:
    return cell.link, cell.column


def _share_of_edge_costs(slot: Slot) -> float:
    between = np.setdiff1d(np.arange(slot.anchors[0], slot.anchors[-1]), slot.anchors)
    counts = (np.bincount(kinds[between], minlength=1) for kinds in (slot.markup.fields, slot.markup.breaks))
    return _UNMARKED if slot.markup.is_open and all(own.max() > _ONCE * len(between) for own in counts) else 1


def _kinds(slot: Slot) -> list[tuple[int, int]]:
    """Each extract's field, and its token types."""
    return list(zip(slot.markup.fields.tolist(), [extract.types.value for extract in slot.extracts], strict=True))


def _no(literal: Literal) -> Literal:
    return not literal if isinstance(literal, bool) else ~literal


def chain_solver(seconds: float, deadline: float) -> cp_model.CpSolver:
    solver = new_solver(seconds, deadline)
    # The constraints form a chain, whose linear relaxation is nearly exact.
    solver.parameters.cp_model_presolve = False  # it removes little, and takes longer than the search
    solver.parameters.linearization_level = 2
    solver.parameters.add_lp_constraints_lazily = False
    return solver


def solve_csp(slot: Slot, seconds: float) -> tuple[Assignment, CspSolution]:
    deadline = time.monotonic() + seconds
    built = CspModel(slot)
    solver = chain_solver(seconds, deadline)
    status = solver.solve(built.model)
    count = len(slot.extracts)
    inside, starts = np.zeros((2, count), bool)
    records: list[int | None] = [None] * count
    for block in built.blocks if status in SOLVED else ():
        inside[block.extracts] = not solver.boolean_value(block.outside)
        starts[block.extracts.start] = solver.boolean_value(block.start)
        for literal, link in ((block.following, block.link), (block.preceding, block.link - 1)):
            if solver.boolean_value(literal):
                records[block.extracts.start : block.extracts.stop] = [slot.records[link]] * len(block.extracts)
    shown = [
        record if record in extract.pages else None
        for record, extract in zip(records, slot.extracts, strict=True)
        if extract.pages
    ]
    relaxed = any(
        extract.pages and record in slot.read and record not in extract.pages
        for record, extract in zip(records, slot.extracts, strict=True)
    )
    solution = CspSolution(tuple(shown), relaxed, finished=status == cp_model.OPTIMAL)
    if slot.columns is None:
        return Assignment(inside, starts, _certainty(slot, slot.support, inside, starts)), solution
    cells = [cell for cell in built.cells if status in SOLVED and solver.boolean_value(cell.chosen)]
    columns = np.full(count, NO_COLUMN)
    columns[[cell.extract for cell in cells]] = [cell.column for cell in cells]
    support = _free_support(slot, slot.columns, cells)
    return Assignment(inside, starts, _certainty(slot, support, inside, starts), columns), solution


def _free_support(slot: Slot, odds: Array, cells: Sequence[_Cell]) -> Array:
    """By side, each extract's odds in the best column that no other extract has taken."""
    holders = np.full((len(slot.anchors) + 1, odds.shape[2]), -1)
    for cell in cells:
        holders[cell.link, cell.column] = cell.extract
    numbers = np.arange(len(slot.extracts))
    following = np.searchsorted(slot.anchors, numbers)
    taken = np.array([holders[following], holders[following - 1]])
    return np.asarray(np.where((taken < 0) | (taken == numbers[:, None]), odds, ABSENT).max(axis=2))


def _certainty(slot: Slot, support: Array, inside: Array, starts: Array) -> Array:
    """CP-SAT gives no chances. These are from the odds that the model itself has for each decision, taken alone."""
    linked = np.isin(np.arange(len(inside)), slot.anchors)
    before, after = support * ~linked
    cuts = starts | (np.diff(inside, prepend=False) & ~inside)
    kinds = np.array([hash(kind) for kind in _kinds(slot)])
    usual = kinds == Counter(kinds[starts].tolist()).most_common(1)[0][0] if starts.any() else starts
    odd_start = _ODD_START * _share_of_edge_costs(slot)
    # Moving a cut by one extract would give that extract to the other record, and change how a record opens.
    for_cut = (
        slot.markup.cut + np.maximum(before - after, 0) + np.roll(np.maximum(after - before, 0), 1) + odd_start * usual
    )
    of_cut = np.where(
        cuts, for_cut, _UNLINKED + odd_start * ~usual + np.maximum(before, after).clip(0) - slot.markup.cut
    )
    opening = slot.markup.cut + odd_start * usual
    later = np.where(linked, np.inf, opening - np.roll(opening, -1) + before - after)
    earlier = np.where(np.roll(linked, 1), np.inf, opening - np.roll(opening - after + before, 1))
    of_cut = np.where(starts & np.roll(inside, 1), np.minimum.reduce([of_cut, later, earlier]), of_cut)
    of_cut[~inside & ~cuts] = of_cut[0] = np.inf
    of_side = np.where(inside, slot.markup.inside + np.maximum(np.maximum(before, after), 0), -slot.markup.inside)
    return np.asarray((1 + np.tanh(_AGREEING * np.minimum(of_cut, of_side) / 2)) / 2)
