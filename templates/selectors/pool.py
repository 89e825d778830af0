"""The pool of candidates for one column: fields, merged where they give the same values."""

from __future__ import annotations

from bisect import insort
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from segmenter.page import TEXT, Node
from segmenter.templates.fields.cells import trim
from segmenter.templates.selectors.examples import Example
from segmenter.templates.selectors.fields import PROPERTIES, TEXTS, Cells, Field, MatchedRecords, outermost, values_of
from segmenter.templates.selectors.predicates import Cost
from segmenter.templates.selectors.proposals import Proposal, Proposer
from segmenter.templates.selectors.sample import Occurrence, Sample, SampleRecord

Values = tuple[str, ...]

_COST = attrgetter("cost")
_JOINS = ("", ", ", "; ", " | ")
_WHOLE, _CUTS = 20, 60  # proposals for one place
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
    proposals: list[Proposal]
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


class _Selection(NamedTuple):
    number: int  # which equal selections share
    crowded: int  # the records in which it has several matches


class Pool:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._candidates: dict[Values, Candidate] = {}
        self._seen: set[Field] = set()
        self._numbers: dict[Hashable, int] = {}
        self._read: dict[Hashable, tuple[Cells, Values]] = {}
        self._matches = cache(_matches)
        self._selection = cache(self._select)

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._candidates.values())

    def fill(self, example: Example, occurrence: Occurrence, *, is_thorough: bool) -> Iterator[Candidate]:
        """Add the fields that give the example at this place, the cheapest first, and yield the candidate of each.

        Only the cheapest fields of each kind are tried, and more of them if `is_thorough`.
        """
        budgets = _WHOLE, _CUTS_OF_WHOLE if occurrence.is_whole else _CUTS
        for proposals, most in zip(Proposer(self._sample, example, occurrence).stages(), budgets, strict=True):
            waiting: list[Proposal] = []  # variants, which cost more than the proposals that they come from
            for proposal in _cheapest(proposals, most * _THOROUGH if is_thorough else most):
                for variant in self.variants(proposal, example, occurrence.record):
                    insort(waiting, variant, key=_COST)
                while waiting and waiting[0].cost <= proposal.cost:
                    yield from self.add(waiting.pop(0), example, occurrence)
            for variant in waiting:
                yield from self.add(variant, example, occurrence)

    def add(self, proposal: Proposal, example: Example, occurrence: Occurrence) -> list[Candidate]:
        """Add a field if it gives the example where it occurs."""
        blank, record = proposal.field, occurrence.record
        if blank in self._seen or not self._may_give(blank, example, record):
            return []
        added = []
        for field in _tidied(blank, self._cells(blank)[1], record.number, example):
            cells, values = self._cells(field)
            if example.fits(values[record.number]):
                tidied = proposal._replace(field=field)
                candidate = self._candidates.setdefault(values, Candidate(cells, values, occurrence, tidied, []))
                if not candidate.proposals or tidied.cost < candidate.best.cost:
                    candidate.best, candidate.cells, candidate.passed_over = tidied, cells, self._passed_over(field)
                candidate.proposals.append(tidied)
                added.append(candidate)
                self._seen.add(blank)
        return added

    def _may_give(self, field: Field, example: Example, record: SampleRecord) -> bool:
        """Most fields fail in the example's own record, which spares reading the others."""
        if field.take in PROPERTIES or field.otherwise:
            return True
        cell = field.cell(record.source, self._matches(record.source, _bare(field))[record.at], record.match.span)
        return cell is not None and (example.fits(cell.value) or (example.is_known and example.text in cell.value))

    def _cells(self, field: Field) -> tuple[Cells, Values]:
        """Many paths select the same nodes, which are read once."""
        key: Hashable = field
        if field.take not in PROPERTIES and not field.otherwise:
            key = self._selection(_bare(field)).number, replace(field, path="")
        if key not in self._read:
            cells = self._sample.cells(field)
            self._read[key] = cells, values_of(cells)
        return self._read[key]

    def _select(self, bare: Field) -> _Selection:
        found = tuple([tuple(nodes) for source in self._sample.sources for nodes in self._matches(source, bare)])
        return _Selection(self._numbers.setdefault(found, len(self._numbers)), sum(len(nodes) > 1 for nodes in found))

    def _passed_over(self, field: Field) -> float:
        if field.take in PROPERTIES or field.join is not None:
            return 0.0
        return self._selection(_bare(field)).crowded / len(self._sample)

    def variants(self, proposal: Proposal, example: Example, record: SampleRecord) -> Iterator[Proposal]:
        """The ways to take the example's nodes from the path's matches: the only one, one by its place, or all."""
        blank, wanted = proposal.field, proposal.nodes
        own = self._matches(record.source, _bare(blank))[record.at] if wanted else []
        if not wanted or (len(wanted) == 1 == len(own) and not self._selection(_bare(blank)).crowded):
            yield proposal
            return
        at = next((at for at, node in enumerate(own) if node.contains(wanted[0])), None)
        if at is None:
            return
        if len(wanted) == 1:
            for pick in (at + 1, at - len(own)):
                if abs(pick) <= (_FURTHEST_PICK if pick > 0 else 2):
                    cost = proposal.cost + (Cost.NAME if pick == 1 else Cost.CAPTION) + (pick < 0)
                    yield proposal._replace(field=replace(blank, pick=pick), cost=cost)
        if len(own) == 1 or len(wanted) > 1 or example.is_start or (blank.cut and proposal.words):
            for join in _joins(blank, own, example, record):
                yield proposal._replace(field=replace(blank, join=join), cost=proposal.cost + 4)


def _bare(field: Field) -> Field:
    """The field with only what says which nodes it selects."""
    return Field(path=field.path, take=field.take, above=field.above)


def _matches(source: MatchedRecords, bare: Field) -> list[list[Node]]:
    return [outermost(nodes) if nodes[1:] else nodes for nodes in source.shown(bare)]


def _joins(blank: Field, nodes: Sequence[Node], example: Example, record: SampleRecord) -> Sequence[str]:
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
        kind = proposal.kind, proposal.nodes, proposal.field.cut
        turns[kind] += 1
        ranked.append((proposal.cost + _TURN * turns[kind], len(ranked), proposal))
    return sorted((proposal for _, _, proposal in sorted(ranked)[:most]), key=_COST)


def _tidied(blank: Field, values: Values, record: int, example: Example) -> list[Field]:
    """A value loses the separators and brackets around it, unless the example has them."""
    value = values[record]
    if blank.take not in TEXTS or blank.otherwise or not value:
        return [blank] if value else []
    if value[0] + value[-1] in _BRACKETS and example.spelling[0] != value[0] and value[0] not in value[1:]:
        return [replace(blank, prefix=value[0], suffix=value[-1])]
    mark, _, rest = value.partition(" ")
    is_separator = mark in _DASHES and all(one.startswith(f"{mark} ") for one in values if one)  # and so no sign
    if is_separator and not example.spelling.startswith(mark) and example.fits(rest):
        return [replace(blank, prefix=mark)]
    if all(trim(one) == one for one in values if one):
        return [blank]
    if example.is_known:
        return [blank, replace(blank, trim=True)]
    return [blank if example.spelling == value != trim(value) else replace(blank, trim=True)]
