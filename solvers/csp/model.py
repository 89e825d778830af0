"""The default CSP: the paper's four constraints and soft constraints on markup, in one model over the whole main slot.

Extracts between which the markup rules out a cut form one block, and share their variables. A block belongs to the
record of the link before it, to that of the link after it, to a record with no link, or to none.
"""

from __future__ import annotations

import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise, product
from statistics import median, mode

import numpy as np
from msgspec import Struct
from ortools.sat.python import cp_model

from segmenter.models.classifiers import Array, sigmoid
from segmenter.page.tokens import TokenType
from segmenter.solvers.assignment import NO_COLUMN, Assignment
from segmenter.solvers.clusters import following
from segmenter.solvers.csp.engine import SOLVED, CspSolution, new_solver
from segmenter.templates.evidence.captions import ABSENT
from segmenter.templates.evidence.observing import Slot

Literal = int  # as CP-SAT writes it: a Boolean variable's number, or `~number` for its negation
TRUE, FALSE = 0, ~0  # the first variable is a constant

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
_TYPES = 1 << len(TokenType)  # sets of token types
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

    @property
    def of_last_link(self) -> Literal:
        """It belongs to the record of the last link so far, which may be its own."""
        return self.following if self.has_link else self.preceding


class _Cell(Struct, frozen=True, gc=False):
    """An extract as one record's value in one column."""

    extract: int
    link: int
    column: int
    chosen: Literal


class CspModel:
    """It is written straight into CP-SAT's message: an object for each variable would take longer than the search."""

    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self._model = cp_model.CpModel()
        self._variables, self._constraints = self._model.proto.variables, self._model.proto.constraints
        self._variables.add().domain.extend((1, 1))
        self._costs = [0.0]  # by variable
        self._solution: list[int] = []
        # Each extract's field and token types, as one number.
        self.kinds = slot.markup.fields * _TYPES + np.fromiter([extract.types for extract in slot.extracts], int)
        self.edge_share = _share_of_edge_costs(slot)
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
        costs = [round(cost / UNIT) for cost in self._costs]
        self._model.proto.objective.vars.extend([variable for variable, cost in enumerate(costs) if cost])
        self._model.proto.objective.coeffs.extend([cost for cost in costs if cost])

    def solve(
        self, seconds: float, deadline: float, forced: Sequence[Literal] = ()
    ) -> tuple[cp_model.CpSolverStatus, float]:
        """CP-SAT's status, and the cost of its solution in log odds, up to a constant."""
        solver, model = new_solver(seconds, deadline), self._model
        # The constraints form a chain, whose linear relaxation is nearly exact.
        solver.parameters.cp_model_presolve = False  # it removes little, and takes longer than the search
        solver.parameters.use_sat_inprocessing = False  # likewise
        solver.parameters.linearization_level = 2
        solver.parameters.add_lp_constraints_lazily = False
        if forced:
            model = model.clone()
            model.proto.constraints.add().bool_and.literals.extend(forced)
        status = solver.solve(model)
        self._solution = list(solver.response_proto.solution)
        return status, solver.objective_value * UNIT

    def holds(self, literal: Literal) -> bool:
        """In the last solution."""
        return bool(self._solution[literal]) if literal >= 0 else not self._solution[~literal]

    def _blocks(self) -> list[_Block]:
        slot, new = self.slot, self.variable
        anchors, count = slot.anchors, len(slot.extracts)
        is_out = slot.markup.inside < -_RULED_OUT
        was_out = following(is_out, -1)
        opens = (slot.markup.cut > -_RULED_OUT) & ~(is_out & was_out) | (is_out != was_out)
        opens[0] = True
        numbers = opens.cumsum()[slot.linked]
        opens[np.array(anchors[1:])[numbers[1:] == numbers[:-1]]] = True  # no block has two links
        blocks = []
        for start, stop in pairwise([*opens.nonzero()[0].tolist(), count]):
            link = bisect_left(anchors, start)
            has_link = link < len(anchors) and anchors[link] < stop
            to_next = new() if link < len(anchors) else FALSE
            to_last = new() if link and not has_link else FALSE
            unlinked, outside = (FALSE, ~to_next) if has_link else (new(), new())
            blocks.append(_Block(range(start, stop), link, has_link, to_next, to_last, unlinked, outside, new(), new()))
        return blocks

    def variable(self) -> Literal:
        self._variables.add().domain.extend((0, 1))
        self._costs.append(0.0)
        return len(self._costs) - 1

    def cost(self, literal: Literal, amount: float) -> None:
        if literal >= 0:
            self._costs[literal] += amount
        else:
            self._costs[~literal] -= amount

    def clause(self, *literals: Literal) -> None:
        """One of these holds."""
        if TRUE not in literals:
            self._constraints.add().bool_or.literals.extend(literals)

    def soft(self, amount: float, *literals: Literal) -> None:
        """One of these holds, or it costs so much."""
        broken = self.variable()
        self.clause(*literals, broken)
        self.cost(broken, amount)

    def exactly_one(self, literals: Iterable[Literal]) -> None:
        self._constraints.add().exactly_one.literals.extend(literals)

    def at_most_one(self, literals: Sequence[Literal]) -> None:
        if len(literals) > 1:
            self._constraints.add().at_most_one.literals.extend(literals)

    def uniqueness(self) -> None:
        """An extract belongs to one record, or to none. A block with a link has one variable for both."""
        for block in self.blocks:
            if not block.has_link:
                self.exactly_one([block.following, block.preceding, block.unlinked, block.outside])

    def consecutiveness(self) -> None:
        """A record is one stretch of extracts, from a start to the next cut."""
        clause = self.clause
        clause(self.blocks[0].start, self.blocks[0].outside)
        for block in self.blocks:
            clause(~block.start, ~block.outside)
            clause(~block.start, block.cut)
            clause(~block.start, ~block.preceding)
        for old, new in pairwise(self.blocks):
            clause(~new.cut, new.start, new.outside)
            clause(~new.cut, new.start, ~old.outside)
            clause(~new.outside, old.outside, new.cut)
            clause(~new.preceding, old.of_last_link)
            clause(~new.unlinked, new.start, old.unlinked)
            # A record goes on with a second link only at a cost, which `own_link` adds.
            ahead, behind = FALSE if old.has_link else old.following, old.of_last_link if new.has_link else FALSE
            clause(~new.following, new.start, ahead, behind)
            clause(~ahead, new.following)
            clause(~ahead, ~new.start)

    def observation_and_position(self) -> None:
        """An extract counts for a record whose page shows it, and against one whose page does not.

        Extracts at the same position of a page count for its record only as often as the page has them.
        """
        slot = self.slot
        before, after = slot.support.tolist()
        rivals: defaultdict[tuple[int, int, int], list[tuple[Literal, float]]] = defaultdict(list)
        for block in self.blocks:
            if block.has_link:
                middle = slot.anchors[block.link] + 1
                own = before[block.extracts.start : middle] + after[middle : block.extracts.stop]
                self.cost(block.following, -sum(own))
                continue
            sides = ((block.following, block.link, before), (block.preceding, block.link - 1, after))
            for number, (literal, link, supports) in product(block.extracts, sides):
                extract, support = slot.extracts[number], supports[number]
                if support > 0 and literal != FALSE and (record := slot.records[link]) in extract.positions:
                    rivals[extract.wording, record, extract.positions[record]].append((literal, support))
                else:
                    self.cost(literal, -support)
        for (_, _, positions), claims in rivals.items():
            counted = [literal for literal, _ in claims]
            if len(claims) > positions:
                counted = [self.variable() for _ in claims]
                limit = self._constraints.add().linear
                limit.vars.extend(counted)
                limit.coeffs.extend([1] * len(counted))
                limit.domain.extend((0, positions))
                for variable, (literal, _) in zip(counted, claims, strict=True):
                    self.clause(~variable, literal)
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
                if literal == FALSE or slot.markup.inside[number] < -_RULED_OUT:
                    continue
                own = odds[int(number > anchors[link]), number]
                columns = np.flatnonzero(own >= 0)  # the other columns would only make the model larger
                if usual.max() >= _ONCE * is_known.sum() > 0:  # the links keep to one column, and the rest to its sides
                    columns = columns[np.sign(columns - usual.argmax()) == np.sign(number - anchors[link])]
                cells = [_Cell(number, link, column, self.variable()) for column in columns.tolist()]
                self.at_most_one([~literal, *(cell.chosen for cell in cells)])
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
        usual = median(self.slot.gaps)
        for old, new, after in zip([self.blocks[0], *self.blocks], self.blocks, [*self.blocks[1:], None], strict=False):
            if not new.has_link:
                self.soft(_UNLINKED, ~new.unlinked, ~new.start)
                if 2 * len(new.extracts) < usual and after is not None:
                    self.soft(_FRAGMENT, ~new.unlinked, ~new.start, ~after.cut)
            elif new.link:
                self.soft(_SECOND_LINK, new.cut, ~old.of_last_link)

    def markup(self) -> None:
        """Records start and end where the markup suggests, and hold what looks like part of one."""
        cut, inside = (odds.clip(-_SUREST, _SUREST) for odds in (self.slot.markup.cut, self.slot.markup.inside))
        if_cut, if_not = np.logaddexp(0, -cut).tolist(), np.logaddexp(0, cut).tolist()
        firsts = [block.extracts.start for block in self.blocks]
        for block, first, if_outside in zip(self.blocks, firsts, np.add.reduceat(inside, firsts).tolist(), strict=True):
            self.cost(block.outside, if_outside)
            if first:
                # The odds of a cut say nothing where both extracts are outside.
                self.cost(block.cut, if_cut[first])
                self.cost(block.start, -round(if_not[first] / UNIT) * UNIT)
                self.cost(block.outside, -round(if_not[first] / UNIT) * UNIT)

    def shared_edges(self) -> None:
        """Records open with one kind of extract and break, and close with one kind. The solver chooses which."""
        kinds, breaks = self.kinds.tolist(), self.slot.markup.breaks.tolist()
        pairs = list(pairwise(self.blocks))
        opening = [((kinds[new.extracts[0]], breaks[new.extracts[0]]), new) for _, new in pairs]
        closing = [(kinds[old.extracts[-1]], new) for old, new in pairs]
        for edges, amount in ((opening, self.edge_share * _ODD_START), (closing, self.edge_share * _ODD_END)):
            counts = Counter(kind for kind, _ in edges)
            if len(counts) < 2:
                continue
            chosen = {kind: self.variable() for kind, _ in counts.most_common(_KINDS)}
            self.exactly_one(chosen.values())
            for kind, block in edges:
                if kind not in chosen:
                    self.cost(block.start, round(amount / UNIT) * UNIT)
                    continue
                self.soft(amount, ~block.start, chosen[kind])
                # A kind that comes about as often as the links do is not found in the middle of records.
                if counts[kind] <= _AS_OFTEN * len(self.slot.anchors):
                    self.soft(amount, block.cut, block.outside, ~chosen[kind])

    def no_repeated_field(self) -> None:
        """Between two extracts of a field that comes once in a record, there is a cut."""
        kinds, anchors = self.kinds.tolist(), self.slot.anchors
        in_gaps = Counter(zip(kinds, self.slot.following.tolist(), strict=True))
        singles = Counter([kind for (kind, _), count in in_gaps.items() if count == 1])
        spread = Counter([kind for kind, _ in in_gaps])
        once = {kind for kind, count in singles.items() if count >= _ONCE * spread[kind] and 2 * count > len(anchors)}
        once -= {kinds[anchor] for anchor in anchors}  # `own_link` sees to those
        last: dict[int, int] = {}
        for number, block in enumerate(self.blocks):
            own = once.intersection(kinds[block.extracts.start : block.extracts.stop])
            for earlier in sorted({last[kind] for kind in own if kind in last}):
                between = [other.cut for other in self.blocks[earlier + 1 : number + 1]]
                self.soft(_REPEATED_FIELD, *between, block.outside)
            last.update(dict.fromkeys(own, number))


def _place(cell: _Cell) -> tuple[int, int]:
    return cell.link, cell.column


def _share_of_edge_costs(slot: Slot) -> float:
    counts = (np.bincount(kinds[slot.between], minlength=1) for kinds in (slot.markup.fields, slot.markup.breaks))
    return _UNMARKED if slot.markup.is_open and all(own.max() > _ONCE * own.sum() for own in counts) else 1


def solve_csp(slot: Slot, seconds: float) -> tuple[Assignment, CspSolution]:
    deadline = time.monotonic() + seconds
    model = CspModel(slot)
    status, _ = model.solve(seconds, deadline)
    count = len(slot.extracts)
    inside, starts = np.zeros((2, count), bool)
    records: list[int | None] = [None] * count
    for block in model.blocks if status in SOLVED else ():
        start, stop = block.extracts.start, block.extracts.stop
        inside[start:stop], starts[start] = not model.holds(block.outside), model.holds(block.start)
        for literal, link in ((block.following, block.link), (block.preceding, block.link - 1)):
            if model.holds(literal):
                records[start:stop] = [slot.records[link]] * (stop - start)
    observed = [(record, one.pages) for record, one in zip(records, slot.extracts, strict=True) if one.pages]
    solution = CspSolution(
        tuple([record if record in pages else None for record, pages in observed]),
        relaxed=any(record in slot.read and record not in pages for record, pages in observed),
        finished=status == cp_model.OPTIMAL,
    )
    if slot.columns is None:
        return Assignment(inside, starts, _certainty(model, slot.support, inside, starts)), solution
    cells = [cell for cell in model.cells if status in SOLVED and model.holds(cell.chosen)]
    columns = np.full(count, NO_COLUMN)
    columns[[cell.extract for cell in cells]] = [cell.column for cell in cells]
    support = _free_support(slot, slot.columns, cells)
    return Assignment(inside, starts, _certainty(model, support, inside, starts), columns), solution


def _free_support(slot: Slot, odds: Array, cells: Sequence[_Cell]) -> Array:
    """By side, each extract's odds in the best column that no other extract has taken."""
    holders = np.full((len(slot.anchors) + 1, odds.shape[2]), -1)
    for cell in cells:
        holders[cell.link, cell.column] = cell.extract
    taken = holders[[slot.following, slot.following - 1], :]
    is_free = (taken < 0) | (taken == np.arange(len(slot.extracts))[:, None])
    return np.asarray(np.where(is_free, odds, ABSENT).max(axis=2))


def _certainty(model: CspModel, support: Array, inside: Array, starts: Array) -> Array:
    """CP-SAT gives no chances. These are from the odds that the model itself has for each decision, taken alone."""
    markup, linked, odd_start = model.slot.markup, model.slot.linked, _ODD_START * model.edge_share
    before, after = support * ~linked
    best, lead = np.maximum(before, after).clip(0), before - after
    was_inside = following(inside, -1)
    cuts = starts | (was_inside & ~inside)
    usual = model.kinds == mode(model.kinds[starts].tolist()) if starts.any() else starts
    opening = markup.cut + odd_start * usual
    # Moving a cut by one extract would give that extract to the other record, and change how a record opens.
    for_cut = opening + lead.clip(0) + following((-lead).clip(0), -1)
    of_cut = np.where(cuts, for_cut, _UNLINKED + odd_start + best - opening)
    later = np.where(linked, np.inf, opening - following(opening) + lead)
    earlier = np.where(following(linked, -1), np.inf, opening - following(opening + lead, -1))
    of_cut = np.where(starts & was_inside, np.minimum.reduce([of_cut, later, earlier]), of_cut)
    of_cut[~inside & ~cuts] = of_cut[0] = np.inf
    of_side = np.where(inside, markup.inside + best, -markup.inside)
    return sigmoid(_AGREEING * np.minimum(of_cut, of_side))
