"""The two papers' measures of a segmentation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import locate, match_records
from segmenter.page import Page, Span
from segmenter.page.agreement import agreed, numbered_text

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


def score_page(page: Page, spans: Sequence[Span], labelled: Sequence[LabelledRecord]) -> tuple[Counts, float]:
    """The paper's counts and the thesis's F for the records found on one page."""
    return score_texts(page, [page.text(*span) for span in spans], spans, labelled)


def score_texts(
    page: Page, texts: Sequence[str], spans: Sequence[Span | None], labelled: Sequence[LabelledRecord]
) -> tuple[Counts, float]:
    """The same for records that are known by their texts. One with no span is not on the page."""
    matched = match_records(labelled, texts)
    right = set(matched.values())
    wrong = [span for index, span in enumerate(spans) if index not in right]
    places = locate(page, labelled) if wrong else []
    missed = [place for index, place in enumerate(places) if place and index not in matched]
    incorrect = sum(any(_overlap(place, span) for span in wrong) for place in missed)
    counts = Counts(
        correct=len(matched),
        incorrect=incorrect,
        unsegmented=len(labelled) - len(matched) - incorrect,
        non_records=sum(not any(_overlap(place, span) for place in missed) for span in wrong),
    )
    return counts, f_score(len(matched), len(spans), len(labelled))


@dataclass(frozen=True)
class Extracts:
    """The text runs that a labelled or a found record holds, by leaf index."""

    right: frozenset[int]
    wrong: frozenset[int]
    missing: int  # labelled records that the page does not show; each counts as one wrong extract

    @property
    def accuracy(self) -> float:
        total = len(self.right) + len(self.wrong) + self.missing
        return len(self.right) / total if total else 1.0


def judge_extracts(page: Page, spans: Sequence[Span], labelled: Sequence[LabelledRecord]) -> Extracts:
    """An extract is right if the record that it was put in stands for its labelled record."""
    places = locate(page, labelled)
    for wanted, got in match_records(labelled, [page.text(*span) for span in spans]).items():
        if (place := places[wanted]) is None or not _overlap(place, spans[got]):  # the page shows it twice
            places[wanted] = spans[got]
    truth, found = numbered_text(page, places), numbered_text(page, spans)
    right = frozenset(agreed(truth, found))
    return Extracts(right, frozenset({*truth, *found} - right), places.count(None))


def _overlap(one: Span, other: Span | None) -> bool:
    return other is not None and one.start < other.stop and other.start < one.stop
