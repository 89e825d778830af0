"""Which of the candidates that give a column's examples the user meant: the part `examples` of a model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from math import log, log1p
from typing import NamedTuple

import numpy as np

from segmenter.cues.markup.classes import class_of
from segmenter.cues.values.kinds import has_digit, has_word, value_kind
from segmenter.models.classifiers import Array, Network, Stored
from segmenter.models.files import load_part, require_known
from segmenter.settings import StrPath
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.examples import Example, letters
from segmenter.templates.selectors.fields import TEXTS, values_of
from segmenter.templates.selectors.pool import Candidate
from segmenter.templates.selectors.sample import Sample

_OWN = (
    *("votes", "cost", "passed over", "uncut", "joined", "from the end", "of text node", "named alike"),
    *("filled", "full", "distinct", "exact", "same kind", "same digits", "length gap", "length", "extent"),
    *("same markup", "same before", "same after", "is part", "has part"),
    *("likely record", "guessed", "less than guess", "more than guess"),
)
FEATURES = ("records", "of pages", "is start", "candidates", *_OWN, *(f"{name}, against the most" for name in _OWN))
_JUDGED = 40  # records

Features = dict[str, float]


class _Surroundings(NamedTuple):
    markup: tuple[tuple[str, str], ...] = ()
    before: str = ""
    after: str = ""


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
    judge = _Judge(sample, candidates)
    rows = [
        {
            **_of_fields(candidate, name),
            **judge.values(candidate),
            **judge.places(candidate),
            "exact": _mean([any(map(one.is_exactly, candidate.values)) for one in examples if one.text][:3]),
            "likely record": candidate.likely(examples[0], likely),
        }
        for candidate in candidates
    ]
    own = np.array([[row[feature] for feature in _OWN] for row in rows], float)
    shared = [log(len(sample)), sample.is_of_pages, examples[0].is_start, log(len(candidates))]
    return np.hstack([np.tile(shared, (len(rows), 1)), own, own - own.max(axis=0)])


def _of_fields(candidate: Candidate, name: str) -> Features:
    field, wanted = candidate.best.field, letters(name.removeprefix("detail_"))
    paths = (proposal.field.path + (proposal.field.cut or "") for proposal in candidate.proposals[:30])
    return {
        "votes": log1p(len(candidate.proposals)),
        "cost": -candidate.best.cost,
        "passed over": candidate.passed_over,
        "uncut": any(proposal.field.cut is None for proposal in candidate.proposals),
        "joined": field.join is not None,
        "from the end": (field.pick or 0) < 0,
        "of text node": "text()" in field.path.rpartition("/")[2],
        "named alike": len(wanted) > 2 and wanted in letters(" ".join(paths)),
    }


class _Judge:
    """Compares each candidate's cells with the example's own, with its rivals' and with the guessed columns."""

    def __init__(self, sample: Sample, candidates: Sequence[Candidate]) -> None:
        self._sample = sample
        step = len(sample) // _JUDGED + 1
        self._records = sorted({*range(0, len(sample), step), *(candidate.record for candidate in candidates)})
        self._around = cache(self._surroundings)
        # For each record, the values that have the markup of the example, and the same words before them.
        self._backed: dict[int, set[str]] = {record: set() for record in self._records}
        for candidate in candidates:
            model = self._around(candidate.record, candidate.cells[candidate.record])
            for record in self._records:
                if (cell := candidate.cells[record]) and self._around(record, cell)[:2] == model[:2]:
                    self._backed[record].add(cell.value)

    def _others(self, candidate: Candidate) -> list[int]:
        """The records in which it has a value, besides the example's if there are any."""
        return [at for at in self._records if candidate.values[at] and at != candidate.record] or [candidate.record]

    def values(self, candidate: Candidate) -> Features:
        model = candidate.values[candidate.record]
        values = [candidate.values[record] for record in self._others(candidate)]
        rivals = [(candidate.values[record], self._backed[record]) for record in self._others(candidate)]
        return {
            "filled": _mean([bool(candidate.values[record]) for record in self._records]),
            "full": all(candidate.values),
            "distinct": len(set(values)) / len(values),
            "same kind": _mean([value_kind(value) == value_kind(model) for value in values]),
            "same digits": _mean([bool(has_digit(value)) == bool(has_digit(model)) for value in values]),
            "length gap": -_mean([abs(log((len(value) + 3) / (len(model) + 3))) for value in values]),
            "length": log(len(model)),
            "extent": log(_mean(list(map(len, values)))),
            "is part": _mean([any(value in one and value != one for one in backed) for value, backed in rivals]),
            "has part": _mean([any(one in value and value != one for one in backed) for value, backed in rivals]),
        }

    def places(self, candidate: Candidate) -> Features:
        model = self._around(candidate.record, candidate.cells[candidate.record])
        others = [self._around(record, candidate.cells[record]) for record in self._others(candidate)]
        guess = self._guess(candidate)
        unlike = [pair for pair in zip(candidate.values, guess, strict=False) if all(pair) and pair[0] != pair[1]]
        return {
            "same markup": _mean([other.markup == model.markup for other in others]),
            "same before": _mean([other.before == model.before for other in others]),
            "same after": _mean([other.after == model.after for other in others]),
            "guessed": _mean([guess[at] == candidate.values[at] for at in self._records]) if guess else -1,
            "less than guess": sum(one in other for one, other in unlike) / len(self._sample),
            "more than guess": sum(other in one for one, other in unlike) / len(self._sample),
        }

    def _guess(self, candidate: Candidate) -> Sequence[str]:
        """The values of the guessed column that has a leaf of the example's cell, or else its value."""
        cell, row = candidate.cells[candidate.record], self._sample.guessed[candidate.record]
        assert cell is not None
        by_leaf = {leaf: name for name, other in row.items() if other.source in TEXTS for leaf in other.leaves}
        names = [by_leaf[leaf] for leaf in cell.leaves if leaf in by_leaf and cell.source == "text"]
        names += [name for name, other in row.items() if other.value == cell.value]
        return values_of(self._sample.guessed_columns[names[0]]) if names else ()

    def _surroundings(self, record: int, cell: Cell | None) -> _Surroundings:
        """A cell's markup, and the text before it and after it."""
        if cell is None or not cell.leaves:
            return _Surroundings()
        leaves, match = self._sample.records[record].page.leaves, self._sample.records[record].match
        worded = [index for index in cell.leaves if leaves[index].text] or cell.leaves
        first, last = leaves[worded[0]], leaves[worded[-1]]
        parent = first.node.parent or first.node
        markup = [(node.tag, class_of(node)) for node in (parent, parent.parent) if node and node is not match.nodes[0]]
        earlier = (leaves[at].text for at in range(first.index - 1, max(first.index - 4, match.span.start - 1), -1))
        later = (leaves[at].text for at in range(last.index + 1, min(last.index + 4, match.span.stop)))
        before = first.text[: max(first.text.find(cell.value[:12]), 0)] or next(filter(has_word, earlier), "")
        after = last.text.partition(cell.value[-12:])[2] or next(filter(has_word, later), "")
        return _Surroundings(tuple(markup), self._as_context(before), self._as_context(after))

    def _as_context(self, text: str) -> str:
        """A caption counts by its words, and another value by its kind."""
        return text if text.rstrip().endswith(":") or self._sample.recurs(text) else value_kind(text.strip())


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0
