"""Which of the candidates that give a column's examples the user meant: the part `examples` of a model."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from math import log, log1p
from typing import NamedTuple

import numpy as np

from segmenter.cues.markup.captions import leading_caption
from segmenter.cues.markup.classes import class_of
from segmenter.cues.values.kinds import has_digit, has_word, value_kind
from segmenter.models.classifiers import Array, Network, Stored
from segmenter.models.files import load_part, require_known
from segmenter.page import Gap
from segmenter.page.visibility import BLOCKS
from segmenter.settings import StrPath
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.examples import Example, letters
from segmenter.templates.selectors.pool import Candidate
from segmenter.templates.selectors.sample import Sample

_KINDS = (
    *("name", "below name", "tags", "place", "caption", "words", "icon", "unit", "link"),
    *("first", "later", "last", "all"),
    *("cut by caption", "cut by words", "cut by separator", "cut by line", "cut by shape", "either", "induced"),
)
_OWN = (
    *("filled", "distinct", "votes", "cost", "passed over", "uncut", "exact", "likely record", "named alike"),
    *("guessed", "in guessed column", "in other column", "same kind", "same digits", "same shape", "length gap"),
    *("worst length gap", "length", "captions", "same markup", "same before", "same after", "same edges", "odd ones"),
    *("agreed", "backed", "lacks backed", "is part", "has part", "extent", "unbalanced"),
    *("full", "constant", "starts line", "ends line", "ends element", "less than guess", "more than guess"),
    *("of text node", "repeats itself", "likest markup"),
)
FEATURES = (
    *("records", "of pages", "is start", "candidates"),
    *_OWN,
    *(f"{name}, against the most" for name in _OWN),
    *(f"by {kind}" for kind in _KINDS),
)
_EDGES = ("starts line", "ends line", "ends element")
_JUDGED = 40  # records
_RUNS = re.compile(r"(\d+)|[^\W\d]+(?: [^\W\d]+)*")

Features = dict[str, float]


class _Surroundings(NamedTuple):
    markup: tuple[tuple[str, str], ...]
    before: str
    after: str
    edges: tuple[bool, bool, bool]  # as `_EDGES` names them


class ExampleModel(Stored, frozen=True):
    candidates: Network

    def __post_init__(self) -> None:
        require_known(self.candidates.features, FEATURES.__contains__)

    def scores(self, rows: Array) -> Array:
        """For each row of `features`, the log odds that its candidate is the column."""
        return self.candidates.score(rows[:, [FEATURES.index(name) for name in self.candidates.features]])


def load_example_model(path: StrPath | None = None) -> ExampleModel:
    return load_part("examples", ExampleModel, path)


def features(
    sample: Sample, name: str, examples: Sequence[Example], candidates: Sequence[Candidate], likely: Sequence[float]
) -> Array:
    """A row of `FEATURES` for each candidate."""
    judge = _Judge(sample, examples, candidates)
    own = [
        {
            **_of_fields(candidate, name),
            **judge.values(candidate),
            **judge.places(candidate),
            **judge.against_rivals(candidate),
            **judge.against_guesses(candidate),
            "likely record": candidate.likely(examples[0], likely),
        }
        for candidate in candidates
    ]
    plain = np.array([[row[feature] for feature in _OWN] for row in own], float)
    shared = [log(len(sample)), sample.is_of_pages, examples[0].is_start, log(len(candidates))]
    kinds = [Counter(kind for proposal in candidate.proposals for kind in proposal.kinds) for candidate in candidates]
    shares = [
        [counts[kind] / len(candidate.proposals) for kind in _KINDS]
        for counts, candidate in zip(kinds, candidates, strict=True)
    ]
    return np.hstack([np.tile(shared, (len(own), 1)), plain, plain - plain.max(axis=0), shares])


def _of_fields(candidate: Candidate, name: str) -> Features:
    wanted = letters(name.removeprefix("detail_"))
    paths = (proposal.field.path + (proposal.field.cut or "") for proposal in candidate.proposals[:30])
    return {
        "votes": log1p(len(candidate.proposals)),
        "cost": -candidate.best.cost,
        "passed over": candidate.passed_over,
        "uncut": any(proposal.field.cut is None for proposal in candidate.proposals),
        "of text node": "text()" in candidate.best.field.path.rpartition("/")[2],
        "named alike": len(wanted) > 2 and wanted in letters(" ".join(paths)),
    }


class _Judge:
    """Compares each candidate's cells with the example's own, with its rivals' and with the guessed columns."""

    def __init__(self, sample: Sample, examples: Sequence[Example], candidates: Sequence[Candidate]) -> None:
        self._sample = sample
        self._examples = [example for example in examples if example.text]
        step = len(sample) // _JUDGED + 1
        self._records = sorted({*range(0, len(sample), step), *(one.record for one in candidates)})
        self._votes: dict[int, Counter[str]] = {record: Counter() for record in self._records}
        self._backed: dict[int, set[str]] = {record: set() for record in self._records}
        self._surroundings: dict[Hashable, _Surroundings] = {}
        for candidate in candidates:
            model = self._around(candidate, candidate.record)
            for record in self._filled(candidate):
                self._votes[record][candidate.values[record]] += len(candidate.proposals)
                if self._around(candidate, record)[:2] == model[:2]:
                    self._backed[record].add(candidate.values[record])

    def _filled(self, candidate: Candidate) -> list[int]:
        return [record for record in self._records if candidate.values[record]]

    def _others(self, candidate: Candidate) -> list[int]:
        filled = self._filled(candidate)
        return [record for record in filled if record != candidate.record] or filled

    def values(self, candidate: Candidate) -> Features:
        model = candidate.values[candidate.record]
        values = [candidate.values[record] for record in self._others(candidate)]
        looks, own = list(map(_looks, values)), _looks(model)
        gaps = [abs(log((len(value) + 3) / (len(model) + 3))) for value in values]
        return {
            "filled": len(self._filled(candidate)) / len(self._records),
            "full": all(candidate.values),
            "constant": len(values) > 2 and set(values) == {model},
            "repeats itself": _mean([_repeats_itself(value) for value in (model, *values)]),
            "distinct": len(set(values)) / len(values),
            "exact": _mean([any(map(example.is_exactly, candidate.values)) for example in self._examples[:3]]),
            "same kind": _mean([one[0] == own[0] for one in looks]),
            "same digits": _mean([one[1] == own[1] for one in looks]),
            "same shape": _mean([one[2] == own[2] for one in looks]),
            "captions": _mean([one[3] > own[3] for one in looks]),
            "unbalanced": _mean([one[4] > own[4] for one in looks]),
            "odd ones": min(sum(one[:2] != own[:2] for one in looks), 3),
            "length gap": -_mean(gaps),
            "worst length gap": -max(gaps),
            "length": log(len(model)),
            "extent": log(_mean(list(map(len, values)))),
        }

    def places(self, candidate: Candidate) -> Features:
        model = self._around(candidate, candidate.record)
        others = [self._around(candidate, record) for record in self._others(candidate)]
        names = ("same markup", "same before", "same after", "same edges")
        edges = [one[3] for one in (model, *others)]
        return {
            **{name: _mean([one[at] == model[at] for one in others]) for at, name in enumerate(names)},
            **{name: _mean([one[at] for one in edges]) for at, name in enumerate(_EDGES)},
            "likest markup": _mean([one[0][:1] == model[0][:1] for one in others]),
        }

    def against_rivals(self, candidate: Candidate) -> Features:
        values, others = candidate.values, self._others(candidate)
        rivals = [(values[record], self._backed[record]) for record in others]
        return {
            "agreed": _mean([self._votes[at][values[at]] / self._votes[at].total() for at in others]),
            "backed": _mean([value in backed for value, backed in rivals]),
            "lacks backed": _mean([bool(self._backed[at]) and not values[at] for at in self._records]),
            "is part": _mean([any(value in one and value != one for one in backed) for value, backed in rivals]),
            "has part": _mean([any(one in value and value != one for one in backed) for value, backed in rivals]),
        }

    def against_guesses(self, candidate: Candidate) -> Features:
        guessed, record = self._sample.guessed, candidate.record
        column = self._column(candidate, record)
        columns = [self._column(candidate, other) for other in self._others(candidate)]
        equal = [_value(guessed[at], column) == candidate.values[at] for at in self._records]
        pairs = [(candidate.values[at], _value(guessed[at], column)) for at in self._filled(candidate)]
        return {
            "less than guess": _mean([one != other and one in other for one, other in pairs]),
            "more than guess": _mean([one != other != "" and other in one for one, other in pairs]),
            "guessed": _mean(equal) if column else -1,
            "in guessed column": _mean([one == column for one in columns]) if column else -1,
            "in other column": _mean([bool(one) and one != column for one in columns]),
        }

    def _column(self, candidate: Candidate, record: int) -> str:
        """The guessed column that has the cell's value, or its first leaf."""
        cell, row = candidate.cells[record], self._sample.guessed[record]
        if cell is None or not row:
            return ""
        by_leaf = self._sample.records[record].columns_of_leaves if cell.source == "text" else {}
        found = next((by_leaf[leaf] for leaf in cell.leaves if leaf in by_leaf), "")
        return found or next((name for name, other in row.items() if other.value == cell.value), "")

    def _around(self, candidate: Candidate, record: int) -> _Surroundings:
        """A cell's markup, the text before it and after it, and whether it starts and ends a line."""
        cell = candidate.cells[record]
        if cell is None or not cell.leaves:
            return _Surroundings((), "", "", (False, False, False))
        key = record, cell.leaves[0], cell.leaves[-1], cell.value
        if key not in self._surroundings:
            self._surroundings[key] = self._describe(cell, record)
        return self._surroundings[key]

    def _describe(self, cell: Cell, record: int) -> _Surroundings:
        leaves, match = self._sample.records[record].page.leaves, self._sample.records[record].match
        worded = [index for index in cell.leaves if leaves[index].text] or cell.leaves
        first, last = leaves[worded[0]], leaves[worded[-1]]
        parent = first.node.parent or first.node
        markup = [(node.tag, class_of(node)) for node in (parent, parent.parent) if node and node is not match.nodes[0]]
        earlier = (leaves[at].text for at in range(first.index - 1, max(first.index - 4, match.span.start - 1), -1))
        later = (leaves[at].text for at in range(last.index + 1, min(last.index + 4, match.span.stop)))
        head = first.text[: max(first.text.find(cell.value[:12]), 0)]
        tail = last.text.partition(cell.value[-12:])[2]
        before, after = head or next(filter(has_word, earlier), ""), tail or next(filter(has_word, later), "")
        ends_line = not tail and (last.index + 1 == len(leaves) or leaves[last.index + 1].gap >= Gap.LINE)
        block = next((node for node in last.node.ancestors() if node.tag in BLOCKS), parent)
        edges = not head and first.gap >= Gap.LINE, ends_line, not tail and block.stop - 1 <= cell.leaves[-1]
        return _Surroundings(tuple(markup), self._as_context(before), self._as_context(after), edges)

    def _as_context(self, text: str) -> str:
        """A caption counts by its words, and another value by its kind."""
        return text if text.rstrip().endswith(":") or self._sample.recurs(text) else value_kind(text.strip())


@lru_cache(maxsize=4096)
def _looks(value: str) -> tuple[str, bool, str, bool, bool]:
    shape = _RUNS.sub(lambda run: "9" if run[1] else "a", value[:24])
    is_unbalanced = value.count("(") != value.count(")") or not has_word(value)
    return value_kind(value), bool(has_digit(value)), shape, bool(leading_caption(value)), is_unbalanced


def _repeats_itself(value: str) -> bool:
    return len(value) > 12 and value.count(value[:12]) > 1


def _value(row: Mapping[str, Cell], column: str) -> str:
    return row[column].value if column in row else ""


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0
