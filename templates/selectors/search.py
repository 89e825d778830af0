"""From the examples of a column to the field that gives it.

The examples may be one value that a user typed, the stored rows of an earlier run, or every cell of a guessed column.
The fields that give most of them stay. Among those the ranker chooses, or the cost if the examples leave no choice.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice, product
from math import inf, sqrt
from typing import NamedTuple

from msgspec.structs import replace

from segmenter.page import Node
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.captions import caption_before, captions_in
from segmenter.templates.selectors.examples import Example, Examples, letters
from segmenter.templates.selectors.fields import SOURCE, Field, MatchedRecords, values_of
from segmenter.templates.selectors.induced import induced
from segmenter.templates.selectors.pool import Candidate, Cells, Pool
from segmenter.templates.selectors.predicates import Cost
from segmenter.templates.selectors.proposals import Proposal
from segmenter.templates.selectors.ranking import ExampleModel, features
from segmenter.templates.selectors.sample import Occurrence, Sample

SAMPLE_PAGES = 16  # detail pages to learn from; more only slow the search
_ROUNDS = 4  # examples that candidates are made from, each of them one that the best so far does not give
_PLACES = 4  # unlike places of one example that are tried
_PAIRED = 5  # candidates from either side that are tried as a field and its `otherwise`
_MOST_RULES = 3  # in a field; more list this page's values and describe nothing
_OVERLAP = 6.0  # log odds, for a candidate whose cells are all another column's
_SEPARATORS = ",;|"  # an example that has one asks for it between the parts of a value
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
        likely = [counts[record] / max(counts.values(), default=1) for record in range(len(sample))]
        every = [example for own in examples.values() for example in own]
        is_above = any(sample.is_above(one) for example in every for one in sample.occurrences(example)[:1])
        if is_above or any(example.record is not None for example in every):
            return cls(sample, range(len(sample)), likely)
        places = (place for example in every for place in _unlike(sample, sample.occurrences(example), likely))
        numbers = sorted({*sample.varied(), *(place.record for place in places)})
        return cls(sample.part(numbers), numbers, [likely[at] for at in numbers])


def find_fields(sample: Sample, examples: Examples, model: ExampleModel) -> dict[str, Finding]:
    """For each column, the field that its examples most likely stand for, if any field gives one of them."""
    part = Part.of(sample, examples)
    searches = {name: Search(part.sample, name, own, model, part.likely) for name, own in examples.items()}
    rankings = {name: ranked for name, search in searches.items() if (ranked := search.ranked(search.finalists()))}
    findings = {}
    for name, ranked in without_overlaps(rankings).items():
        score, best = ranked[0]
        rivals = (rival for odds, rival in ranked[1:] if odds > score - _RIVAL)
        other = next(filter(None, (_disagreement(best, rival, part.numbers) for rival in rivals)), None)
        field, place, own = _named(best, name), best.occurrence, examples[name]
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


def without_overlaps(rankings: Mapping[str, Ranking]) -> dict[str, Ranking]:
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


def field_giving(sample: Sample, name: str, cells: Sequence[Cell | None]) -> Field | None:
    """The soundest field that gives the most of these cells, one for each record. None if it would give none."""
    return _giving(sample, name, cells, is_thorough=True)


def _giving(sample: Sample, name: str, cells: Sequence[Cell | None], *, is_thorough: bool) -> Field | None:
    examples = [Example(cell.value if cell else "", at, cell=cell, is_known=True) for at, cell in enumerate(cells)]
    finalists = Search(sample, name, examples).finalists(is_thorough=is_thorough)
    best = min((candidate.best for candidate in finalists), key=lambda proposal: proposal.cost, default=None)
    return best and replace(best.field, name=name)


class Search:
    def __init__(
        self,
        sample: Sample,
        name: str,
        examples: Sequence[Example],
        model: ExampleModel | None = None,
        likely: Sequence[float] = (),
    ) -> None:
        self._pool = Pool(sample)
        self._sample = sample
        self._name = name
        self._examples = examples
        self._model = model
        self._likely = likely
        self._missed: dict[Candidate, tuple[Example, ...]] = {}

    @cached_property
    def _guessed(self) -> dict[tuple[str, ...], Cells]:
        return {values_of(cells): cells for cells in self._sample.guessed_columns.values()}

    def missed(self, candidate: Candidate) -> tuple[Example, ...]:
        if candidate not in self._missed:
            self._missed[candidate] = tuple(one for one in self._examples if not candidate.gives(one))
        return self._missed[candidate]

    def finalists(self, *, is_thorough: bool = True) -> list[Candidate]:
        """The candidates that give the most examples."""
        tried: list[Example] = []
        pending: Sequence[Example] = self._examples
        while len(tried) < (_ROUNDS if is_thorough else 2):
            example = next((one for one in pending if one not in tried and self._sample.occurrences(one)), None)
            if example is None:
                break
            tried.append(example)
            if settled := self._fill(example, is_thorough=is_thorough and len(tried) > 1):
                return _exact_first(settled, self._examples)
            best = self._fullest()
            pending = [one for one in self._examples if not best or any(one in self.missed(own) for own in best[:1])]
        if not self._examples[0].is_known:
            self._add_guessed()
        if tried and not self._pool.candidates and is_thorough:
            self._add_last_resort(tried[0])
        if any(self.missed(candidate) for candidate in self._fullest()[:1]):
            if is_thorough:
                self._add_induced()
            for _ in range(_MOST_RULES - 1 if is_thorough else 1):
                self._add_pairs()
        return _under_own_caption(self._sample, _exact_first(self._fullest(), self._examples), self._examples)

    def _fill(self, example: Example, *, is_thorough: bool) -> list[Candidate]:
        """Add the candidates for each place of the example. Gives the finalists if there is no need to go on."""
        for occurrence in _unlike(self._sample, self._sample.occurrences(example), self._likely):
            is_likely = not self._likely or self._likely[occurrence.record] == 1
            if not occurrence.is_whole and any(map(self._is_confirmed, self._pool.candidates)) and not is_likely:
                continue
            for candidate in self._pool.fill(example, occurrence, is_thorough=is_thorough):
                if self._is_confirmed(candidate):
                    break
        return [] if not any(map(self._is_confirmed, self._pool.candidates)) else self._fullest()

    def _is_confirmed(self, candidate: Candidate) -> bool:
        """Whether the examples leave no choice, or inference has the same column and no gap in it is by chance."""
        if self.missed(candidate):
            return False
        is_whole = all(candidate.values) or candidate.best.kinds == ("caption",)
        is_plain = is_whole and not candidate.passed_over and candidate.best.field.cut is None
        has_marks = set(_SEPARATORS).intersection(self._examples[0].text) <= set(
            candidate.values[candidate.occurrence.record]
        )
        return self._examples[0].is_known or (is_plain and has_marks and candidate.values in self._guessed)

    def _add_guessed(self) -> None:
        """A guessed column that has an example, and that no simple field gives."""
        for values, cells in self._guessed.items():
            example = next((one for one in self._examples if any(map(one.fits, filter(None, values)))), None)
            if example is None or any(_has_all(candidate.values, values) for candidate in self._fullest()):
                continue
            record = next(at for at, value in enumerate(values) if value and example.fits(value))
            if (cell := cells[record]) and (field := _giving(self._sample, "", cells, is_thorough=False)):
                proposal = Proposal(field, (), ("induced",), Cost.POSITION)
                list(self._pool.add(proposal, example, self._sample.occurrence_of(cell, record)))

    def ranked(self, candidates: Sequence[Candidate]) -> Ranking:
        if self._model is None or len(candidates) < 2:
            scores = [-float(candidate.best.cost) for candidate in candidates]
        else:
            rows = features(self._sample, self._name, self._examples, candidates, self._likely)
            scores = self._model.scores(rows).tolist()
        return sorted(zip(scores, candidates, strict=True), key=lambda one: (-one[0], one[1].best.cost))

    def _fullest(self, candidates: Sequence[Candidate] | None = None) -> list[Candidate]:
        candidates = self._pool.candidates if candidates is None else candidates
        fewest = min(map(len, map(self.missed, candidates)), default=0)
        return [candidate for candidate in candidates if len(self.missed(candidate)) == fewest]

    def _add_induced(self) -> None:
        """One path for the places of all the examples, with whatever predicates set them apart."""
        places = [(one, found[0]) for one in self._examples if (found := self._sample.occurrences(one))]
        if len(places) > 1 and all(example.record is not None for example in self._examples):
            for proposal in induced(self._sample, [place for _, place in places]):
                for variant in self._pool.variants(proposal, places[0][0], places[0][1].record):
                    list(self._pool.add(variant, *places[0]))

    def _add_last_resort(self, example: Example) -> None:
        """More proposals, and then a path that tells the example's nodes from the others in its record."""
        self._fill(example, is_thorough=True)
        for occurrence in self._sample.occurrences(example)[:1] if not self._pool.candidates else ():
            records, match = self._sample.places[occurrence.record]
            alone = Sample([records.part([records.matches.index(match)])])
            for proposal in induced(alone, [occurrence._replace(record=0)]):
                for variant in self._pool.variants(proposal, example, occurrence.record):
                    list(self._pool.add(variant, example, occurrence))

    def _add_pairs(self) -> None:
        """Where records are of two designs, each has a rule of its own, and one is tried after the other."""
        firsts = [candidate for _, candidate in self.ranked(self._fullest())[:_PAIRED]]
        missed = [example for example in self.missed(firsts[0]) if example.text] if firsts else []
        if not missed:
            return
        counts = {other: sum(map(other.gives, missed)) for other in self._pool.candidates}
        helpful = [other for other, count in counts.items() if count and 2 * count >= max(counts.values())]
        if self._model is None:
            helpful.sort(key=lambda other: (sum(not one.text for one in self.missed(other)), -counts[other]))
            seconds = helpful[: 4 * _PAIRED]
        else:
            seconds = [other for _, other in self.ranked(helpful)[:_PAIRED]]
        for first, second in product(firsts, seconds):
            for proposal in _either(first.best, second.best):
                record = first.occurrence.record
                list(self._pool.add(proposal, Example(first.values[record], record), first.occurrence))


def _unlike(sample: Sample, occurrences: Sequence[Occurrence], likely: Sequence[float]) -> list[Occurrence]:
    """The likeliest of each kind of place. A value that many records have stands in the same place in each."""
    kinds: dict[Hashable, Occurrence] = {}
    for one in sorted(occurrences, key=lambda one: (not one.is_whole, -likely[one.record] if likely else 0)):
        page, match = sample.page(one.record), sample.places[one.record][1]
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
            yield Proposal(field, (), (*first.kinds, *second.kinds, "either"), first.cost + second.cost)


def _exact_first(candidates: Sequence[Candidate], examples: Sequence[Example]) -> list[Candidate]:
    """If whole texts are spelled just like the examples, those that only have the same letters are not meant."""
    typed = [example for example in examples if example.text and example.record is None]
    exact = [one for one in candidates if all(any(map(example.is_exactly, one.values)) for example in typed)]
    return exact if any(one.occurrence.is_whole for one in exact) else list(candidates)


def _under_own_caption(sample: Sample, candidates: list[Candidate], examples: Sequence[Example]) -> list[Candidate]:
    """A value belongs to another field if its caption is one that the example's record has beside the example's."""
    if len(candidates) < 2 or any(example.record is not None for example in examples[1:]):
        return candidates

    @cache
    def caption(record: int, cell: Cell | None) -> str:
        return caption_before(sample.page(record), cell, sample.places[record][1].span) if cell else ""

    @cache
    def captions(record: int) -> set[str]:
        records, match = sample.places[record]
        return captions_in(MatchedRecords(records.page, [match]))[0]

    def strays(candidate: Candidate) -> bool:
        cells, record = candidate.cells, candidate.occurrence.record
        given = (
            at for at, value in enumerate(candidate.values) if value and any(one.fits(value) for one in examples[1:])
        )
        own = {caption(at, cells[at]) for at in (record, *given)}
        others = (
            {caption(at, cell) for at, cell in enumerate(cells)} - own - {""} if caption(record, cells[record]) else ()
        )
        return bool(others) and not captions(record).isdisjoint(others)

    return [candidate for candidate in candidates if not strays(candidate)] or candidates


def _disagreement(best: Candidate, rival: Candidate, numbers: Sequence[int]) -> Disagreement | None:
    pairs = zip(numbers, best.values, rival.values, strict=True)
    return next((Disagreement(at, one, other) for at, one, other in pairs if letters(one) != letters(other)), None)
