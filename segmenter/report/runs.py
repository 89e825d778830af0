"""What the report knows of each method's run, with the records of all of them under one numbering."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from segmenter.evaluation.scores import PageScore, Verdicts
from segmenter.page import Page, Segmentation
from segmenter.page.agreement import common_numbers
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
    score: PageScore | None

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
    """The numbering is the labels', or else the first method's."""
    chosen = {name: result.chosen for name, result in results.items() if result.chosen}
    if not chosen:
        return []
    lists = [verdicts.places if verdicts else (), *(found.segmentation.spans for found in chosen.values())]
    numbers = common_numbers(next(iter(chosen.values())).page, lists)[1:]
    return [
        Run(
            comparison.variants[name] if comparison else name,
            results[name],
            found.page,
            found.segmentation,
            numbers[position],
            position,
            verdicts.methods[name] if verdicts else None,
        )
        for position, (name, found) in enumerate(chosen.items())
    ]


def comparison_table(comparison: Comparison, verdicts: Verdicts | None) -> tuple[list[str], list[list[str]]]:
    """The header and a row for each method, for the terminal and the report alike."""
    shares = {frozenset(pair): f"{share:.0%}" for pair, share in comparison.agreement.items()}
    header = ["method", "records", *(["correct", "F", "extracts"] if verdicts else []), "confidence", "seconds"]
    header += ["constraints", *(f"same as {label}" for label in comparison.variants.values())]
    rows = []
    for name, result in comparison.results.items():
        row = [comparison.variants[name], str(len(result))]
        if verdicts:
            score = verdicts.methods[name]
            row += [str(len(score.right)), f"{score.f:.2f}", f"{score.extracts.accuracy:.0%}"]
        row += [f"{result.confidence:.2f}", f"{comparison.seconds[name]:.3f}", result.constraints]
        rows.append(row + [shares.get(frozenset((name, other)), "") for other in comparison.results])
    return header, rows
