"""What the report knows of each method's run, with the records of all of them under one numbering."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from segmenter.page import Page, Segmentation
from segmenter.report.summary import record_numbers

if TYPE_CHECKING:
    from segmenter.evaluation.verdicts import Verdict, Verdicts
    from segmenter.pipeline.compare import Comparison
    from segmenter.pipeline.results import Result

_BASE = 50


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    result: Result
    page: Page
    found: Segmentation
    numbers: Sequence[int]  # of its records
    position: int  # among the runs
    verdict: Verdict | None

    @cached_property
    def owners(self) -> dict[int, int]:
        """For each leaf in a record, that record's number."""
        return {
            leaf: number for number, span in zip(self.numbers, self.found.spans, strict=True) for leaf in range(*span)
        }

    def anchor(self, number: int) -> str:
        """The id of the place where a record starts in the page's text."""
        return f"record-{number}-{self.position}"

    def key(self, number: int) -> str:
        """Two classes that only this record has both of. A style rule for each record would slow a long report."""
        high, low = divmod(number, _BASE)
        return f"high{high}-{self.position} low{low}"


def runs_of(results: Mapping[str, Result], comparison: Comparison | None, verdicts: Verdicts | None) -> list[Run]:
    numbers = record_numbers(results, verdicts)
    return [
        Run(
            comparison.variants[name] if comparison else name,
            result,
            result.chosen.page,
            result.chosen.segmentation,
            numbers[name],
            position,
            verdicts.methods[name] if verdicts else None,
        )
        for position, (name, result) in enumerate(results.items())
        if result.chosen
    ]
