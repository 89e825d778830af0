"""Cross-validated scores: each case is extracted, end to end, with the model that has not seen its site."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from segmenter.evaluation.cases import Case, LabelledList
from segmenter.evaluation.matching import match_records
from segmenter.evaluation.scores import f_score
from segmenter.extracting import extract
from segmenter.page.segmentation import SURE
from segmenter.pipeline.results import RecordList
from segmenter.settings import Settings
from segmenter.solvers.tree.ranking import GOOD, RIGHT

METHODS = ("tree", "auto")
_TOP, _FOUND = 5, 0.5  # one of the five best lists is mostly correct (Shen 2005, 5.2)


@dataclass(frozen=True)
class PageScore:
    f: float
    best_of_top: float
    has_list: bool
    confidence: float | None  # None if no list was returned


def score_pages(case: Case, method: str, model: Path, settings: Settings) -> list[PageScore]:
    scores = []
    for labelled in case.lists:
        result = extract(labelled.url, method, saved=case.saved, settings=replace(settings, model=model))
        top = max((_f(labelled, found) for found in result.lists[:_TOP]), default=0.0)
        confidence = result.confidence if result.records else None
        scores.append(PageScore(_f(labelled, result.chosen), top, bool(labelled.records), confidence))
    return scores


def _f(labelled: LabelledList, found: RecordList | None) -> float:
    texts = [found.page.text(*span) for span in found.segmentation.spans] if found else []
    return f_score(len(match_records(labelled.records, texts)), len(texts), len(labelled.records))


def figures(cases: Sequence[Sequence[PageScore]]) -> dict[str, float | None]:
    """The first four are means over cases, as a case is the mean of its pages; the last two count lists."""
    listed = [case for case in cases if all(page.has_list for page in case)]
    given = [page for case in cases for page in case if page.confidence is not None]
    sure = [page for page in given if (page.confidence or 0) >= SURE]
    return {
        "f1": fmean(fmean(page.f for page in case) for case in cases),
        "good": fmean(fmean(page.f >= GOOD for page in case) for case in cases),
        "perfect": fmean(fmean(page.f == 1 for page in case) for case in cases),
        "top five": fmean(fmean(page.best_of_top >= _FOUND for page in case) for case in listed) if listed else None,
        "sure": len(sure) / len(given) if given else None,
        "sure and right": fmean(page.f >= RIGHT for page in sure) if sure else None,
    }


def by_folder(
    scores: Mapping[Path, Sequence[Sequence[PageScore]]],
) -> Iterator[tuple[str, Sequence[Sequence[PageScore]]]]:
    """The cases of each folder, of all that have lists, and of all together, leaving out what would be a repeat."""
    yield from ((folder.name or str(folder), cases) for folder, cases in scores.items())
    if len(scores) > 1:
        everything = [case for cases in scores.values() for case in cases]
        listed = [case for case in everything if all(page.has_list for page in case)]
        if 0 < len(listed) < len(everything):
            yield "with lists", listed
        yield "all", everything


def calibration(cases: Sequence[Sequence[PageScore]]) -> Iterator[tuple[str, int, float, float]]:
    """For each band of confidence: its name, its lists, their mean confidence, and the share that is right."""
    edges = (0, 0.5, 0.7, SURE, 0.97)
    bands: defaultdict[float, list[PageScore]] = defaultdict(list)
    for page in (page for case in cases for page in case):
        if page.confidence is not None:
            bands[max(edge for edge in edges if edge <= page.confidence)].append(page)
    for edge, pages in sorted(bands.items()):
        yield (
            f"from {edge:.2f}",
            len(pages),
            fmean(page.confidence or 0 for page in pages),
            fmean(page.f >= RIGHT for page in pages),
        )
