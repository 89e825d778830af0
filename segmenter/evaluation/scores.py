"""The two papers' measures of a segmentation, and which methods of a comparison are right by them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import Any

from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import locate, match_records
from segmenter.page import Page, Span
from segmenter.page.agreement import agreed, numbered_text
from segmenter.pipeline.compare import Comparison
from segmenter.pipeline.results import RecordList

# Shen 2005, 5.2. The thesis's grades overlap; here a page has the best one that it earns.
GRADES = ("perfect", "mostly perfect", "mostly correct", "mostly incorrect", "all incorrect")
GOOD, MOSTLY_CORRECT = 0.8, 0.5  # the least F of the second grade and of the third
TOP = 5  # lists of a page among which one should be mostly correct (5.3)


@dataclass(frozen=True)
class Counts:
    """Lerman et al. 2004, 6. Every labelled record is correct, incorrect or unsegmented."""

    correct: int = 0
    incorrect: int = 0  # found, but with the wrong bounds
    unsegmented: int = 0
    non_records: int = 0  # found where no record is

    def __add__(self, other: Counts) -> Counts:
        return Counts(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        found = self.correct + self.incorrect + self.non_records
        return self.correct / found if found else float(not self.unsegmented)

    @property
    def recall(self) -> float:
        """Lenient: the paper leaves incorrect records out of it."""
        wanted = self.correct + self.unsegmented
        return self.correct / wanted if wanted else float(not self.incorrect and not self.non_records)


def f_score(right: int, found: int, labelled: int) -> float:
    """Shen 2005, equations 5.1 to 5.3. Where there is no list, only an empty answer is right."""
    return 2 * right / (found + labelled) if found + labelled else 1.0


def grade(f: float) -> str:
    return GRADES[0 if f == 1 else 1 if f >= GOOD else 2 if f >= MOSTLY_CORRECT else 3 if f > 0 else 4]


@dataclass(frozen=True)
class PageScore:
    """The records found on one page, against its labels. Each measure is worked out when it is first read."""

    page: Page
    labelled: Sequence[LabelledRecord]
    texts: Sequence[str]
    spans: Sequence[Span | None]  # None for a text that is not on the page

    @classmethod
    def of(cls, found: RecordList, labelled: Sequence[LabelledRecord]) -> PageScore:
        spans = found.segmentation.spans
        return cls(found.page, labelled, [found.page.text(*span) for span in spans], spans)

    @cached_property
    def matched(self) -> dict[int, int]:
        """By the position of each labelled record that was found, its position among the found ones."""
        return match_records(self.labelled, self.texts)

    @cached_property
    def right(self) -> set[int]:
        """The positions of the found records that are right."""
        return set(self.matched.values())

    @cached_property
    def places(self) -> list[Span | None]:
        """Of the labelled records; None where the page does not show one."""
        return locate(self.page, self.labelled)

    @property
    def f(self) -> float:
        return f_score(len(self.matched), len(self.texts), len(self.labelled))

    @property
    def counts(self) -> Counts:
        wrong = [span for index, span in enumerate(self.spans) if index not in self.right]
        missed = [place for index, place in enumerate(self.places) if place and index not in self.matched]
        incorrect = sum(any(_overlap(place, span) for span in wrong) for place in missed)
        return Counts(
            correct=len(self.matched),
            incorrect=incorrect,
            unsegmented=len(self.labelled) - len(self.matched) - incorrect,
            non_records=sum(not any(_overlap(place, span) for place in missed) for span in wrong),
        )

    @cached_property
    def extracts(self) -> Extracts:
        """An extract is right if the record that it was put in stands for its labelled record."""
        places = list(self.places)
        for wanted, got in self.matched.items():
            if (span := self.spans[got]) and not _overlap(span, places[wanted]):  # the page shows it twice
                places[wanted] = span
        truth, found = numbered_text(self.page, places), numbered_text(self.page, self.spans)
        right = agreed(truth, found)
        return Extracts(right, {*truth, *found} - right, [*places, *self.spans].count(None))


@dataclass(frozen=True)
class Extracts:
    """The text runs that a labelled or a found record holds, by leaf index."""

    right: set[int]
    wrong: set[int]
    missing: int  # records that the page does not show; each counts as one wrong extract

    @property
    def accuracy(self) -> float:
        total = len(self.right) + len(self.wrong) + self.missing
        return len(self.right) / total if total else 1.0


class Verdicts:
    """The scores of a comparison's methods."""

    def __init__(self, comparison: Comparison, labelled: Sequence[LabelledRecord]) -> None:
        self._comparison = comparison
        self.methods = {
            name: PageScore.of(result.chosen, labelled) for name, result in comparison.results.items() if result.chosen
        }
        self.places = next(iter(self.methods.values())).places
        # For each leaf in a labelled record, that record's number.
        self.owners = {leaf: number for number, span in enumerate(self.places, 1) if span for leaf in range(*span)}

    def to_dict(self) -> dict[str, Any]:
        """`Comparison.to_dict()`, with the scores of each method and who is right about each difference."""
        data = self._comparison.to_dict()
        for name, score in self.methods.items():
            figures = {"f": score.f, "extracts": score.extracts.accuracy, "right": score.f == 1}
            data["methods"][name].update(asdict(score.counts), **figures)
        for plain, item in zip(data["differences"], self._comparison.differences, strict=True):
            plain.update(labelled=self.owners.get(item.leaf), right=self.right_about(item.leaf))
        return data

    def right_about(self, leaf: int) -> list[str]:
        return [name for name, score in self.methods.items() if leaf not in score.extracts.wrong]

    def __str__(self) -> str:
        """Who is right, in a sentence."""
        best = max(score.f for score in self.methods.values())
        names = ", ".join(self._comparison.variants[name] for name, score in self.methods.items() if score.f == best)
        labels = f"the {len(self.places)} labelled record(s)"
        if best == 1:
            return f"Right on {labels}: {names}."
        return f"No method is right on all of {labels}." + (f" Nearest, with F {best:.2f}: {names}." if best else "")


def _overlap(one: Span, other: Span | None) -> bool:
    return other is not None and one.start < other.stop and other.start < one.stop
