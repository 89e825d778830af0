"""Running methods over labelled cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from segmenter.errors import SegmenterError, UsageError
from segmenter.evaluation.cases import Case, LabelledList
from segmenter.evaluation.measures import MEASURES, Tally, case_tally, page_tallies
from segmenter.evaluation.scores import GRADES, Counts, grade
from segmenter.evaluation.statistics import Estimate, difference, estimate
from segmenter.models.classifiers import Array
from segmenter.pipeline.compare import run_variants
from segmenter.pipeline.query import Query
from segmenter.pipeline.results import Result
from segmenter.pipeline.streams import extract
from segmenter.pipeline.variants import Variant
from segmenter.settings import BASELINE, Settings


@dataclass(frozen=True)
class CaseScore:
    case: Case
    variant: Variant
    counts: Counts
    tallies: Mapping[str, Tally]
    f_scores: tuple[float, ...]  # one for each list page
    errors: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        shares = {name: part / whole if whole else None for name, (part, whole) in self.tallies.items()}
        return {
            "case": self.case.name,
            "site": self.case.site,
            **_figures(self.variant, self.counts, shares),
            "grade": grade(self.tallies["f"].part),
            "errors": list(self.errors),
        }


def score_case(case: Case, variant: Variant, settings: Settings) -> CaseScore:
    """A page on which the method fails scores zero."""
    pages, errors = [], []
    for labelled in case.lists:
        result = None
        try:
            result = _run(case, labelled, variant, settings)
        except UsageError:
            raise
        except SegmenterError as error:
            errors.append(str(error))
        pages.append(page_tallies(result, labelled.records))
    return CaseScore(
        case,
        variant,
        sum((counts for counts, _ in pages), Counts()),
        {name: case_tally(name, [tallies[name] for _, tallies in pages]) for name in MEASURES},
        tuple(tallies["f"].part for _, tallies in pages),
        tuple(errors),
    )


def _run(case: Case, labelled: LabelledList, variant: Variant, settings: Settings) -> Result:
    shared: dict[str, Any] = {"saved": case.saved, "settings": settings}
    shared["details"] = any(record.detail_fields for record in labelled.records)
    if variant.label == BASELINE:
        return run_variants(Query(labelled.url, **shared), [variant])[0][variant.name]
    return extract(labelled.url, variant.method, literal=variant.literal, **shared)


@dataclass(frozen=True)
class Evaluation:
    """The scores of every variant on the same cases."""

    scores: Sequence[CaseScore]
    seed: int = 0

    @cached_property
    def variants(self) -> list[Variant]:
        return list(dict.fromkeys(score.variant for score in self.scores))

    @cached_property
    def sites(self) -> list[str]:
        return sorted({score.case.site for score in self.scores})

    @cached_property
    def estimates(self) -> dict[Variant, dict[str, Estimate]]:
        return {
            variant: {name: estimate(tallies, self.seed) for name, tallies in own.items()}
            for variant, own in self._by_site.items()
        }

    @cached_property
    def differences(self) -> dict[tuple[Variant, Variant], dict[str, Estimate]]:
        """For each two variants, the first less the second."""
        tallies = self._by_site
        return {
            (one, other): {name: difference(tallies[one][name], tallies[other][name], self.seed) for name in MEASURES}
            for one, other in combinations(self.variants, 2)
        }

    @cached_property
    def _by_site(self) -> dict[Variant, dict[str, Array]]:
        rows = {site: row for row, site in enumerate(self.sites)}
        sums = {variant: {name: np.zeros((len(rows), 2)) for name in MEASURES} for variant in self.variants}
        for score in self.scores:
            for name, tally in score.tallies.items():
                sums[score.variant][name][rows[score.case.site]] += tally
        return sums

    def overall(self, variant: Variant) -> dict[str, Any]:
        scores = [score for score in self.scores if score.variant == variant]
        grades = [grade(f) for score in scores for f in score.f_scores]
        estimates = self.estimates[variant]
        counts = sum((score.counts for score in scores), Counts())
        return {
            **_figures(variant, counts, {name: own.value for name, own in estimates.items()}),
            "intervals": {name: None if own.low is None else [own.low, own.high] for name, own in estimates.items()},
            "grades": {name: grades.count(name) for name in GRADES},
            "errors": sum(len(score.errors) for score in scores),
        }


def _figures(variant: Variant, counts: Counts, shares: Mapping[str, float | None]) -> dict[str, Any]:
    paper = {"precision": counts.precision, "recall": counts.recall}  # these have a value where nothing was counted
    return {"method": variant.name, "variant": variant.label, **asdict(counts), **shares, **paper}
