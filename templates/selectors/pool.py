"""The pool of candidates for one column: fields, merged where they give the same values."""

from __future__ import annotations

from bisect import insort
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from segmenter.page import TEXT, Node
from segmenter.templates.fields.cells import trim
from segmenter.templates.selectors.examples import Example
from segmenter.templates.selectors.fields import PROPERTIES, TEXTS, Cells, Field, outermost, values_of
from segmenter.templates.selectors.predicates import Cost
from segmenter.templates.selectors.proposals import Proposal, Proposer
from segmenter.templates.selectors.sample import Occurrence, Sample, SampleRecord

Values = tuple[str, ...]

_COST = attrgetter("cost")
_JOINS = ("", ", ", "; ", " | ")
_BUDGETS = (20, 60)  # proposals for one place: of whole nodes, and of cuts
_CUTS_OF_WHOLE = 10  # for a value that has nodes of its own
_THOROUGH = 3  # times as many
_TURN = 12  # what a proposal's cost grows by for each cheaper one of its kind
_FURTHEST_PICK = 8
_DASHES = ("-", "–", "—", "~", ">")
_BRACKETS = ("()", "[]")


@dataclass(eq=False)
class Candidate:
    """A value for each record, and the fields that give them."""

    cells: Cells
    values: Values  # "" where there is none
    occurrence: Occurrence  # that it was made from
    best: Proposal  # the cheapest
    proposals: list[Proposal] = field(default_factory=list)
    passed_over: float = 0.0  # the share of records in which its best path has further matches

    @property
    def record(self) -> int:
        """The number of the record that it was made from."""
        return self.occurrence.record.number

    def likely(self, example: Example, records: Sequence[float]) -> float:
        """How likely the likeliest record is in which it gives the example."""
        pairs = zip(records, self.values, strict=False)
        return max((likely for likely, value in pairs if value and example.fits(value)), default=1.0)

    def gives(self, example: Example) -> bool:
        if example.record is not None:
            return example.fits(self.values[example.record])
        return any(map(example.fits, filter(None, dict.fromkeys(self.values))))


class Pool:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._candidates: dict[Values, Candidate] = {}
        self._seen: set[Field] = set()
        self._selections: dict[Hashable, tuple[int, list[list[Node]]]] = {}
        self._numbers: dict[Hashable, int] = {}
        self._read: dict[Hashable, tuple[Cells, Values]] = {}
        self._tidy: dict[Hashable, list[dict[str, Any]]] = {}

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._candidates.values())

    def fill(self, example: Example, occurrence: Occurrence, *, is_thorough: bool) -> Iterator[Candidate]:
        """Add the fields that give the example at this place, the cheapest first, and yield the candidate of each.

        Only the cheapest fields of each kind are tried, and more of them if `is_thorough`.
        """
        for stage, proposals in enumerate(Proposer(self._sample, example, occurrence).stages()):
            most = _CUTS_OF_WHOLE if stage and occurrence.is_whole else _BUDGETS[stage]
            most *= _THOROUGH if is_thorough else 1
            waiting: list[Proposal] = []  # variants, which cost more than the proposals that they come from
            for proposal in _cheapest(proposals, most):
                for variant in self.variants(proposal, example, occurrence.record):
                    insort(waiting, variant, key=_COST)
                while waiting and waiting[0].cost <= proposal.cost:
                    yield from self.add(waiting.pop(0), example, occurrence)
            for variant in waiting:
                yield from self.add(variant, example, occurrence)

    def add(self, proposal: Proposal, example: Example, occurrence: Occurrence) -> list[Candidate]:
        """Add a field if it gives the example where it occurs."""
        if proposal.field in self._seen:
            return []
        key = self._key(proposal.field), example, occurrence.record
        if key not in self._tidy:
            self._tidy[key] = self._tidyings(proposal.field, example, occurrence.record)
        added = []
        for tidying in self._tidy[key]:
            self._seen.add(proposal.field)
            tidied = proposal._replace(field=replace(proposal.field, **tidying)) if tidying else proposal
            cells, values = self._cells(tidied.field)
            candidate = self._candidates.setdefault(values, Candidate(cells, values, occurrence, tidied))
            if not candidate.proposals or tidied.cost < candidate.best.cost:
                candidate.best, candidate.cells, candidate.passed_over = tidied, cells, self._passed_over(tidied.field)
            candidate.proposals.append(tidied)
            added.append(candidate)
        return added

    def _tidyings(self, blank: Field, example: Example, record: SampleRecord) -> list[dict[str, Any]]:
        """The ways to take separators and brackets off a field's values that leave the example in its record."""
        if blank.take not in PROPERTIES and not blank.otherwise:
            cell = blank.cell(record.source, self._selection(blank)[1][record.number], record.match.span)
            if cell is None or not (example.fits(cell.value) or (example.is_known and example.text in cell.value)):
                return []  # which spares reading the other records
        values = self._cells(blank)[1]
        options = _tidyings(blank, values, values[record.number], example) if values[record.number] else []
        return [one for one in options if example.fits(self._cells(replace(blank, **one))[1][record.number])]

    def _key(self, field: Field) -> Hashable:
        """Many paths select the same nodes, which are read once."""
        if field.take in PROPERTIES or field.otherwise:
            return field
        return self._selection(field)[0], field.take, field.pick, field.join, field.cut, field.prefix, field.trim

    def _cells(self, field: Field) -> tuple[Cells, Values]:
        if (key := self._key(field)) not in self._read:
            cells = self._sample.cells(field)
            self._read[key] = cells, values_of(cells)
        return self._read[key]

    def _selection(self, field: Field) -> tuple[int, list[list[Node]]]:
        """Each record's matches, and a number that equal selections share."""
        key = field.path, field.take, field.above
        if key not in self._selections:
            found = [nodes for records in self._sample.sources for nodes in records.shown(field)]
            number = self._numbers.setdefault(tuple(map(tuple, found)), len(self._numbers))
            self._selections[key] = number, [outermost(nodes) if nodes[1:] else nodes for nodes in found]
        return self._selections[key]

    def _passed_over(self, field: Field) -> float:
        if field.take in PROPERTIES or field.join is not None:
            return 0.0
        return sum(len(nodes) > 1 for nodes in self._selection(field)[1]) / len(self._sample)

    def variants(self, proposal: Proposal, example: Example, record: SampleRecord) -> Iterator[Proposal]:
        """The ways to take the example's nodes from the path's matches: the only one, one by its place, or all."""
        blank, wanted = proposal.field, proposal.nodes
        selection = [] if blank.take in PROPERTIES else self._selection(blank)[1]
        if not wanted or (len(wanted) == 1 and all(len(nodes) < 2 for nodes in selection)):
            yield proposal
            return
        own = selection[record.number]
        at = next((at for at, node in enumerate(own) if node.contains(wanted[0])), None)
        if at is None:
            return
        if len(wanted) == 1:
            for pick in (at + 1, at - len(own)):
                if abs(pick) <= (_FURTHEST_PICK if pick > 0 else 2):
                    cost = proposal.cost + (Cost.NAME if pick == 1 else Cost.CAPTION) + (pick < 0)
                    kinds = (*proposal.kinds, "first" if pick == 1 else "last" if pick < 0 else "later")
                    yield proposal._replace(field=replace(blank, pick=pick), kinds=kinds, cost=cost)
        if len(own) == 1 or len(wanted) > 1 or example.is_start or (blank.cut and proposal.words):
            for join in self._joins(blank, own, example, record):
                kinds = (*proposal.kinds, "all")
                yield proposal._replace(field=replace(blank, join=join), kinds=kinds, cost=proposal.cost + 4)

    def _joins(self, blank: Field, nodes: Sequence[Node], example: Example, record: SampleRecord) -> Sequence[str]:
        """What goes between several matches: what the example has there, or a comma between short elements."""
        if blank.take not in TEXTS or blank.cut:
            return ("",) if blank.cut else (" ",)
        if example.is_known:
            return _JOINS
        for join in _JOINS if len(nodes) > 1 and not example.is_start else ():
            cell = replace(blank, join=join).cell(record.source, nodes, record.match.span)
            if cell and cell.value == example.text:
                return (join,)
        is_prose = example.is_start or any(node.tag in (TEXT, "p") for node in nodes)
        return ("",) if is_prose or len(nodes) > 1 else (", ",)


def _cheapest(proposals: Iterable[Proposal], most: int) -> list[Proposal]:
    """In order of cost. The kinds take turns for the `most` places, so that no kind crowds the others out."""
    turns: Counter[Hashable] = Counter()
    ranked: list[tuple[int, int, Proposal]] = []
    for proposal in sorted(proposals, key=_COST):
        kind = proposal.kinds[-1], proposal.nodes, proposal.field.cut
        turns[kind] += 1
        ranked.append((proposal.cost + _TURN * turns[kind], len(ranked), proposal))
    return sorted((proposal for _, _, proposal in sorted(ranked)[:most]), key=_COST)


def _tidyings(blank: Field, values: Values, value: str, example: Example) -> list[dict[str, Any]]:
    """A value loses the separators and brackets around it, unless the example has them."""
    if blank.take not in TEXTS or blank.otherwise:
        return [{}]
    if value[0] + value[-1] in _BRACKETS and example.spelling[0] != value[0] and value[0] not in value[1:]:
        return [{"prefix": value[0], "suffix": value[-1]}]
    mark, _, rest = value.partition(" ")
    is_separator = mark in _DASHES and all(one.startswith(f"{mark} ") for one in values if one)  # and so no sign
    if is_separator and not example.spelling.startswith(mark) and example.fits(rest):
        return [{"prefix": mark}]
    if all(trim(one) == one for one in values if one):
        return [{}]
    if example.is_known:
        return [{}, {"trim": True}]
    return [{} if example.spelling == value != trim(value) else {"trim": True}]
