"""Cross-validated scores: each case is extracted, end to end, with the model that has not seen its site."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from segmenter.evaluation.cases import Case
from segmenter.evaluation.measures import best_of_top
from segmenter.evaluation.scores import GOOD, MOSTLY_CORRECT, PageScore, f_score
from segmenter.extracting import extract
from segmenter.page.segmentation import SURE
from segmenter.settings import Settings
from segmenter.solvers.tree.ranking import RIGHT
from segmenter.training.folds import Progress, counted

Row = dict[str, object]  # of a printed table, by its header


class _Page(NamedTuple):
    f: float
    best_of_top: float
    has_list: bool
    confidence: float | None  # None if no list was returned


def cross_validated(
    folders: Mapping[Path, Sequence[Case]], models: Mapping[str, Path], linkage: str, progress: Progress | None
) -> tuple[list[Row], list[Row]]:
    """For `tree` and `auto`: the figures of each folder, and those of each band of confidence."""
    figures: list[Row] = []
    bands: list[Row] = []
    for method in ("tree", "auto"):
        groups = []
        for folder, cases in folders.items():
            running = counted(f"{method} on {folder}", cases, progress)
            scored = [[*_pages(case, method, Settings(model=models[case.site], linkage=linkage))] for case in running]
            groups.append((folder.name or str(folder), scored))
        every = [case for _, scored in groups for case in scored]
        if len(folders) > 1:
            if 0 < len(_listed(every)) < len(every):
                groups.append(("with lists", _listed(every)))
            groups.append(("all", every))
        figures += [{"method": method, "folder": name, **_figures(scored)} for name, scored in groups]
        bands += [{"method": method, **band} for band in _bands(_answers(every))]
    return figures, bands


def _pages(case: Case, method: str, settings: Settings) -> Iterator[_Page]:
    for labelled in case.lists:
        result, records = extract(labelled.url, method, saved=case.saved, settings=settings), labelled.records
        f = PageScore.of(result.chosen, records).f if result.chosen else f_score(0, 0, len(records))
        yield _Page(f, best_of_top(result, records), bool(records), result.confidence if result.records else None)


def _listed(cases: Sequence[list[_Page]]) -> list[list[_Page]]:
    return [case for case in cases if all(page.has_list for page in case)]


def _answers(cases: Sequence[Sequence[_Page]]) -> list[tuple[float, bool]]:
    """The confidence of each list that was returned, and whether it is right."""
    return [(page.confidence, page.f >= RIGHT) for case in cases for page in case if page.confidence is not None]


def _figures(cases: Sequence[list[_Page]]) -> Row:
    """Means over cases, as a case is the mean of its pages; but the last two count lists."""
    answers = _answers(cases)
    sure = [is_right for confidence, is_right in answers if confidence >= SURE]
    in_top = [fmean(page.best_of_top >= MOSTLY_CORRECT for page in case) for case in _listed(cases)]
    return {
        "cases": len(cases),
        "f1": fmean(fmean(page.f for page in case) for case in cases),
        "good": fmean(fmean(page.f >= GOOD for page in case) for case in cases),
        "perfect": fmean(fmean(page.f == 1 for page in case) for case in cases),
        "top five": fmean(in_top) if in_top else None,
        "sure": len(sure) / len(answers) if answers else None,
        "sure and right": fmean(sure) if sure else None,
    }


def _bands(answers: Sequence[tuple[float, bool]]) -> Iterator[Row]:
    """For each band of confidence: its lists, their mean confidence, and the share that is right."""
    for low, high in pairwise((0, 0.5, 0.7, SURE, 0.97, inf)):
        if band := [answer for answer in answers if low <= answer[0] < high]:
            mean, right = map(fmean, zip(*band, strict=True))
            yield {"confidence": f"from {low:.2f}", "lists": len(band), "mean": mean, "right": right}
