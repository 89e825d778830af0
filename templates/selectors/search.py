"""From the examples of a column to the field that gives it.

The examples may be one value that a user typed, the stored rows of an earlier run, or every cell of a guessed column.
The fields that give most of them stay. Among those the ranker chooses, or the cost if the examples leave no choice.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, product
from math import inf, sqrt
from typing import NamedTuple

from msgspec.structs import replace

from segmenter.page import Node
from segmenter.templates.selectors.checks import as_shown, exact_first, truer_guess, under_own_caption, with_cents
from segmenter.templates.selectors.examples import Example, Examples, letters
from segmenter.templates.selectors.fields import SOURCE, Cells, Field, values_of
from segmenter.templates.selectors.pool import Candidate, Pool
from segmenter.templates.selectors.predicates import Cost
from segmenter.templates.selectors.proposals import Proposal, induced
from segmenter.templates.selectors.ranking import ExampleModel, features
from segmenter.templates.selectors.sample import Occurrence, Sample

SAMPLE_PAGES = 16  # detail pages to learn from; more only slow the search
_ROUNDS = 4  # examples that candidates are made from, each of them one that the best so far does not give
_PATIENCE = 300_000  # nodes
_PLACES = 4  # unlike places of one example that are tried
_PAIRED = 5  # candidates from either side that are tried as a field and its `otherwise`
_MOST_RULES = 3  # in a field; more list this page's values and describe nothing
_OVERLAP = 6.0  # log odds, for a candidate whose cells are all another column's
_SEPARATORS = frozenset(",;|")  # an example that has one asks for it between the parts of a value
_LIKELY = 0.75  # of the most examples that any record has
_RIVAL = 1.0  # log odds below the best


Ranking = list[tuple[float, Candidate]]  # with their log odds, the likeliest first


class Disagreement(NamedTuple):
    """A record for which another good candidate has another value."""

    record: int
    chosen: str
    other: str


class Finding(NamedTuple):
    field: Field
    cells: Cells
    missed: tuple[Example, ...]  # the examples that it does not give
    is_plain: bool  # the example is a whole text of its record
    is_likely: bool  # that record has most of the other columns' examples
    disagreement: Disagreement | None = None


class Part(NamedTuple):
    """Those records of a sample that are searched in."""

    sample: Sample
    numbers: Sequence[int]  # in the whole sample
    likely: Sequence[float]  # for each, how likely an example is to come from it

    @classmethod
    def of(cls, sample: Sample, examples: Examples) -> Part:
        """People copy from one record, so one is likely by how many columns' examples it has."""
        counts = Counter(at for own in examples.values() for at in {one.record for one in sample.occurrences(own[0])})
        most = max(counts.values(), default=1)
        likely = [counts[record] / most for record in sample.records]
        every = [example for own in examples.values() for example in own]
        is_above = any(one.is_above for example in every for one in sample.occurrences(example)[:1])
        if is_above or any(example.record is not None for example in every):
            return cls(sample, range(len(sample)), likely)
        places = (place for example in every for place in _unlike(sample.occurrences(example), likely))
        numbers = sorted({*sample.varied(), *(place.record.number for place in places)})
        return cls(sample.part(numbers), numbers, [likely[at] for at in numbers])


def find_fields(sample: Sample, examples: Examples, model: ExampleModel) -> dict[str, Finding]:
    """For each column, the field that its examples most likely stand for, if any field gives one of them."""
    part = Part.of(sample, examples)
    searches = {name: Search(part.sample, name, own, part.likely, model) for name, own in examples.items()}
    rankings = {name: ranked for name, search in searches.items() if (ranked := search.ranking())}
    findings = {}
    for name, ranked in _without_overlaps(rankings).items():
        score, best = ranked[0]
        rivals = (rival for odds, rival in ranked[1:] if odds > score - _RIVAL)
        other = next(filter(None, (_disagreement(best, rival, part.numbers) for rival in rivals)), None)
        field, place, own = _named(best, name), best.occurrence, examples[name]
        given = [one for one in own if one not in searches[name].missed(best)]
        field = as_shown(sample, field, given)
        if cells := truer_guess(sample, values_of(sample.cells(field)), given):
            other_field = fields_giving(sample, {name: cells}).get(name, field)
            field = other_field if values_of(sample.cells(other_field)) == values_of(cells) else field
        is_unseen = field.take == SOURCE or field.take.startswith("@")
        is_plain = place.is_whole and not (field.above or field.cut or is_unseen)
        is_likely = best.likely(own[0], part.likely) >= _LIKELY
        findings[name] = Finding(field, sample.cells(field), searches[name].missed(best), is_plain, is_likely, other)
    return findings


def _named(candidate: Candidate, name: str) -> Field:
    """Two fields may agree all over one page. Of those that give the values, one that the page calls so is meant."""
    key = letters(name)
    called = [one for one in candidate.proposals if len(key) > 2 and key in letters(" ".join(one.words))]
    best = min(called, key=lambda one: one.cost, default=candidate.best)
    return replace((best if best.cost <= candidate.best.cost + Cost.NAME else candidate.best).field, name=name)


def _without_overlaps(rankings: Mapping[str, Ranking]) -> dict[str, Ranking]:
    """Two columns are seldom the same cells. The surer keeps its choice, and the other's odds fall where they meet."""
    taken: set[Hashable] = set()
    settled = dict(rankings)
    for name in sorted(rankings, key=lambda name: _margin(rankings[name]), reverse=True):
        scored = [(odds - _OVERLAP * _share_in(one, taken), one) for odds, one in rankings[name]]
        settled[name] = sorted(scored, key=lambda one: -one[0])
        taken.update(_places(settled[name][0][1]))
    return settled


def _margin(ranking: Ranking) -> float:
    return float(ranking[0][0] - ranking[1][0]) if ranking[1:] else inf


def _places(candidate: Candidate) -> list[Hashable]:
    return [(at, cell.leaves[-1:], cell.value[-9:]) for at, cell in enumerate(candidate.cells) if cell]


def _share_in(candidate: Candidate, taken: set[Hashable]) -> float:
    places = _places(candidate)
    return sqrt(sum(place in taken for place in places) / len(places))


def fields_giving(sample: Sample, columns: Mapping[str, Cells], patience: int = _PATIENCE) -> dict[str, Field]:
    """For each column, the soundest field that gives the most of its cells, if any gives one.

    A column that no simple field gives is slow to search for, and some pages have a hundred such odds and ends. So the
    fullest columns come first, and the search is brief once those of that kind have cost `patience` nodes.
    """
    fields, size = {}, sum(len(record.nodes) for record in sample.records)
    for name, cells in sorted(columns.items(), key=lambda column: -sum(map(bool, column[1]))):
        examples = [Example(cell.value if cell else "", at, cell=cell, is_known=True) for at, cell in enumerate(cells)]
        search = Search(sample, name, examples, [1.0] * len(sample), is_thorough=patience > 0)
        best = next((candidate for _, candidate in search.ranking()), None)
        if best is None or search.missed(best) or best.best.kind == "induced":
            patience -= size
        if best is not None:
            fields[name] = replace(best.best.field, name=name)
    return fields


class Search:
    """The search for one column. `likely` says for each record how likely an example is to come from it."""

    def __init__(
        self,
        sample: Sample,
        name: str,
        examples: Sequence[Example],
        likely: Sequence[float],
        model: ExampleModel | None = None,
        *,
        is_thorough: bool = True,
    ) -> None:
        self._pool = Pool(sample)
        self._sample = sample
        self._name = name
        self._examples = examples
        self._likely = likely
        self._model = model
        self._is_thorough = is_thorough
        self.missed = cache(self._missed)

    def ranking(self) -> Ranking:
        return self._ranked(with_cents(self._sample.records, self.finalists()))

    def finalists(self) -> list[Candidate]:
        """The candidates that give the most examples."""
        tried: list[Example] = []
        for _ in range(_ROUNDS if self._is_thorough else 2):
            pending = (one for one in self._still_missed() if one not in tried and self._sample.occurrences(one))
            if (example := next(pending, None)) is None:
                break
            if self._fill(example, is_thorough=self._is_thorough and bool(tried)):
                return exact_first(self._fullest(), self._examples)
            tried.append(example)
        placed = [example for example in self._examples if self._sample.occurrences(example)]
        if not self._examples[0].is_known:
            self._add_guessed()
        if placed and not self._pool.candidates and self._is_thorough:
            self._add_last_resort(placed[0])
        if self._pool.candidates and self._still_missed():
            if self._is_thorough and len(placed) > 1 and all(one.record is not None for one in self._examples):
                self._add_induced(self._sample, placed)
            for _ in range(_MOST_RULES - 1 if self._is_thorough else 1):
                self._add_pairs()
        return under_own_caption(self._sample.records, exact_first(self._fullest(), self._examples), self._examples)

    def _missed(self, candidate: Candidate) -> tuple[Example, ...]:
        return tuple([example for example in self._examples if not candidate.gives(example)])

    def _still_missed(self) -> Sequence[Example]:
        return min(map(self.missed, self._pool.candidates), key=len, default=self._examples)

    def _fullest(self) -> list[Candidate]:
        fewest = len(self._still_missed())
        return [candidate for candidate in self._pool.candidates if len(self.missed(candidate)) == fewest]

    def _ranked(self, candidates: Sequence[Candidate]) -> Ranking:
        if self._model is None or len(candidates) < 2:
            scores = [-float(candidate.best.cost) for candidate in candidates]
        else:
            rows = features(self._sample, self._name, self._examples, candidates, self._likely)
            scores = self._model.scores(rows).tolist()
        return sorted(zip(scores, candidates, strict=True), key=lambda one: (-one[0], one[1].best.cost))

    def _fill(self, example: Example, *, is_thorough: bool) -> bool:
        """Add the candidates for each place of the example. Says whether one is confirmed, which ends the search."""
        is_confirmed = False
        for place in _unlike(self._sample.occurrences(example), self._likely):
            if not is_confirmed or place.is_whole or self._likely[place.record.number] == 1:
                is_confirmed |= any(map(self._is_confirmed, self._pool.fill(example, place, is_thorough=is_thorough)))
        return is_confirmed

    def _is_confirmed(self, candidate: Candidate) -> bool:
        """Whether the examples leave no choice, or inference has the same column and no gap in it is by chance."""
        if self.missed(candidate):
            return False
        if self._examples[0].is_known:
            return True
        field = candidate.best.field
        is_captioned = candidate.best.kind == "caption" and field.pick is None and field.join is None
        is_plain = (all(candidate.values) or is_captioned) and not candidate.passed_over and field.cut is None
        has_marks = _SEPARATORS.intersection(self._examples[0].text) <= set(candidate.values[candidate.record])
        return is_plain and has_marks and candidate.values in self._sample.guessed_values

    def _add_guessed(self) -> None:
        """A guessed column that has an example, and that no simple field gives."""
        for values, cells in self._sample.guessed_values.items():
            example = next((one for one in self._examples if any(map(one.fits, filter(None, values)))), None)
            if example is None or any(_has_all(candidate.values, values) for candidate in self._fullest()):
                continue
            record = next(at for at, value in enumerate(values) if value and example.fits(value))
            if (cell := cells[record]) and (field := fields_giving(self._sample, {"": cells}, patience=0).get("")):
                proposal = Proposal(field, (), "induced", Cost.POSITION)
                self._pool.add(proposal, example, self._sample.records[record].place_of(cell))

    def _add_induced(self, sample: Sample, examples: Sequence[Example]) -> None:
        """One path for the places of all these examples, with whatever predicates set them apart in `sample`."""
        places = [self._sample.occurrences(example)[0] for example in examples]
        for proposal in induced(sample, places):
            for variant in self._pool.variants(proposal, examples[0], places[0].record):
                self._pool.add(variant, examples[0], places[0])

    def _add_last_resort(self, example: Example) -> None:
        """More proposals, and then a path that tells the example's nodes from the others in its record."""
        self._fill(example, is_thorough=True)
        if not self._pool.candidates:
            record = self._sample.occurrences(example)[0].record
            self._add_induced(Sample([record.source.part([record.at])]), [example])

    def _add_pairs(self) -> None:
        """Where records are of two designs, each has a rule of its own, and one is tried after the other."""
        firsts = [candidate for _, candidate in self._ranked(self._fullest())[:_PAIRED]]
        missed = [example for example in self.missed(firsts[0]) if example.text]
        if not missed:
            return
        counts = {other: sum(map(other.gives, missed)) for other in self._pool.candidates}
        most = max(counts.values())
        helpful = [other for other, count in counts.items() if count and 2 * count >= most]
        if self._model is None:
            helpful.sort(key=lambda other: (sum(not one.text for one in self.missed(other)), -counts[other]))
            seconds = helpful[: 4 * _PAIRED]
        else:
            seconds = [other for _, other in self._ranked(helpful)[:_PAIRED]]
        for first, second in product(firsts, seconds):
            for proposal in _either(first.best, second.best):
                self._pool.add(proposal, Example(first.values[first.record], first.record), first.occurrence)


def _unlike(occurrences: Sequence[Occurrence], likely: Sequence[float]) -> list[Occurrence]:
    """The likeliest of each kind of place. A value that many records have stands in the same place in each."""
    kinds: dict[Hashable, Occurrence] = {}
    for one in sorted(occurrences, key=lambda one: (not one.is_whole, -likely[one.record.number])):
        page, match = one.record.page, one.record.match
        node = one.node or (page.leaves[one.leaves[0]].node if one.leaves else page.root)
        chain = [part for part in (node, *islice(node.ancestors(), 4)) if part.depth > match.nodes[0].depth]
        marks = [(part.tag, *part.classes[:1], *_place(part)) for part in chain or [node]]
        kinds.setdefault((one.take, one.key, one.is_whole, len(one.leaves), *marks), one)
    wholes = [one for one in kinds.values() if one.is_whole][:_PLACES]
    return wholes + [one for one in kinds.values() if not one.is_whole][: 1 if wholes else _PLACES - 1]


def _has_all(values: Sequence[str], others: Sequence[str]) -> bool:
    """Whether these have every value of the others, and none where those have none."""
    return all(one == other or (other and other in one) for one, other in zip(values, others, strict=True))


def _place(node: Node) -> tuple[int, bool]:
    """Which of its parent's children it is, and whether the last."""
    siblings = node.parent.children if node.parent else [node]
    return siblings.index(node) if len(siblings) < 60 else 0, node is siblings[-1]


def _either(one: Proposal, other: Proposal) -> Iterator[Proposal]:
    for first, second in ((one, other), (other, one)):
        field = second.field
        for rule in reversed(first.field.alternatives):
            field = replace(rule, otherwise=field)
        if len(field.alternatives) <= _MOST_RULES:
            yield Proposal(field, (), "either", first.cost + second.cost)


def _disagreement(best: Candidate, rival: Candidate, numbers: Sequence[int]) -> Disagreement | None:
    pairs = zip(numbers, best.values, rival.values, strict=True)
    return next((Disagreement(at, one, other) for at, one, other in pairs if letters(one) != letters(other)), None)
