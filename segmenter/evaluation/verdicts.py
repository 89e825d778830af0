"""Which methods of a comparison are right, by a page's labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import locate, match_records
from segmenter.evaluation.scores import Counts, Extracts, judge_extracts, score_page
from segmenter.page import Span
from segmenter.pipeline.compare import Comparison
from segmenter.pipeline.results import RecordList


@dataclass(frozen=True)
class Verdict:
    counts: Counts
    f: float
    extracts: Extracts
    right_records: frozenset[int]  # positions among the method's records


@dataclass(frozen=True)
class Verdicts:
    places: Sequence[Span | None]  # of the labelled records; None where the page does not show one
    methods: Mapping[str, Verdict]

    def added_to(self, comparison: Comparison) -> dict[str, Any]:
        """`Comparison.to_dict()`, with the scores of each method and who is right about each difference."""
        data = comparison.to_dict()
        for name, own in self.methods.items():
            scores = {**asdict(own.counts), "f": own.f, "extracts": own.extracts.accuracy, "right": own.f == 1}
            data["methods"][name].update(scores)
        for plain, item in zip(data["differences"], comparison.differences, strict=True):
            plain.update(labelled=self.owners.get(item.leaf), right=self.right_about(item.leaf))
        return data

    @cached_property
    def owners(self) -> dict[int, int]:
        """For each leaf in a labelled record, that record's number."""
        return {leaf: number for number, span in enumerate(self.places, 1) if span for leaf in range(*span)}

    def right_about(self, leaf: int) -> list[str]:
        return [name for name, own in self.methods.items() if leaf not in own.extracts.wrong]


def judge(comparison: Comparison, labelled: Sequence[LabelledRecord]) -> Verdicts:
    chosen = {name: result.chosen for name, result in comparison.results.items() if result.chosen}
    places = locate(next(iter(chosen.values())).page, labelled)
    return Verdicts(places, {name: _verdict(found, labelled) for name, found in chosen.items()})


def _verdict(found: RecordList, labelled: Sequence[LabelledRecord]) -> Verdict:
    page, spans = found.page, found.segmentation.spans
    right = match_records(labelled, [page.text(*span) for span in spans]).values()
    return Verdict(*score_page(page, spans, labelled), judge_extracts(page, spans, labelled), frozenset(right))
