"""`evaluate`: methods over labelled cases, and their scores."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TextIO

import numpy as np

from segmenter.errors import UsageError
from segmenter.evaluation.cases import Case, load_cases
from segmenter.evaluation.labels import require_on_pages
from segmenter.evaluation.measures import MEASURES, CaseScore, figures, score_case
from segmenter.evaluation.scores import GRADES, Counts, grade
from segmenter.evaluation.statistics import FEWEST_SITES, LEVEL, RESAMPLES, Estimate, difference, estimate
from segmenter.lazy import LazyModule
from segmenter.models.classifiers import Array
from segmenter.models.files import require_model
from segmenter.output.terminal import print_grid
from segmenter.pipeline.compare import Methods, Variant, variants
from segmenter.settings import Settings, StrPath, require_choice
from segmenter.version import VERSION

if TYPE_CHECKING:
    import pandas
else:
    pandas = LazyModule("pandas")

NO_FIGURE = "n/a"
_DIFFERENCES = ("f", "extracts")  # in print; JSON and CSV have those of every measure
_WIDEST = 4  # measures with their intervals that fit a printed page


class Grid(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1  # the first columns, which hold no numbers


def evaluate(
    cases: StrPath | Iterable[StrPath],
    methods: Methods = ("auto",),
    *,
    given_links: bool = False,
    literal: bool = False,
    seed: int = 0,
    settings: Settings | None = None,
) -> Evaluation:
    """Score methods against labelled cases.

    Args:
        cases: the folder of a case, a folder of cases, or a list of those.
        methods: a list of names, or a mapping from a name to a function that takes a `Page` and returns its records'
            texts. To score both kinds together, put the mapping in the list, or give it a built-in name for a value.
        given_links: tell the built-in methods the labelled detail links, as Lerman et al. 2004 assume.
        literal: csp and hmm as published.
        seed: another number gives other resamples for the intervals.
        settings: how to tune the methods, and the limits.

    A label that is not on its page raises `InputError` before any method runs.
    """
    chosen, settings = variants(methods, literal), settings or Settings()
    folders = [cases] if isinstance(cases, str | os.PathLike) or not isinstance(cases, Iterable) else list(cases)
    if not folders or not all(isinstance(folder, str | os.PathLike) for folder in folders):
        raise UsageError("`cases` is the folder of a labelled case, a folder of cases, or a list of those")
    if not chosen:
        raise UsageError("give at least one method to score")
    if settings.model is not None:
        require_model(settings.model)
    loaded = list({case.saved.resolve(): case for case in load_cases(folders)}.values())  # folders may overlap
    require_on_pages(loaded, settings)
    scores: list[CaseScore] = []
    quiet = replace(settings, progress=None)
    for done, case in enumerate(loaded, 1):
        scores += [score_case(case, variant, quiet, given_links=given_links) for variant in chosen]
        if settings.progress:
            settings.progress("cases", done, len(loaded))
    return Evaluation(scores, seed, settings, [os.fspath(folder) for folder in folders], given_links)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The scores of every method on the same cases. Printed, it is the tables of intervals and differences."""

    scores: Sequence[CaseScore]
    seed: int = 0
    settings: Settings = field(default_factory=Settings)
    folders: Sequence[str] = ()
    given_links: bool = False

    def to_dict(self) -> dict[str, Any]:
        """All figures and how they were made, as `segmenter evaluate --format json` prints them."""
        settings = self.settings
        return {
            "version": VERSION,
            "settings": {
                "folders": list(self.folders),
                "variants": [variant.label for variant in self.variants],
                "given_links": self.given_links,
                "hmm_engine": settings.hmm_engine,
                "linkage": settings.linkage,
                "model": settings.model and _model(Path(settings.model)),
                "limits": asdict(settings.limits),
                "bootstrap": {"sites": len(self.sites), "level": LEVEL, "resamples": RESAMPLES, "seed": self.seed},
            },
            "cases": [score.to_dict() for score in self.scores],
            "overall": [self.overall(variant) for variant in self.variants],
            "differences": [
                {"variant": one.label, "versus": other.label, "measure": name, **asdict(own)}
                for (one, other), measures in self.differences.items()
                for name, own in measures.items()
            ],
            "notes": self.notes,
        }

    def to_pandas(self, part: Literal["cases", "overall", "differences"] = "cases") -> pandas.DataFrame:
        """That part of `to_dict()`. In "overall", each interval is two columns, as in `f_low` and `f_high`."""
        require_choice("part", part, ("cases", "overall", "differences"))
        rows = self.to_dict()[part]
        for row in rows if part == "overall" else ():
            for name, interval in row.pop("intervals").items():
                row[f"{name}_low"], row[f"{name}_high"] = interval or (None, None)
            del row["grades"]
        return pandas.DataFrame(rows)

    def __repr__(self) -> str:
        out = io.StringIO()
        self.print_grids(out)
        return "\n".join([out.getvalue().strip(), *(f"Note: {note}." for note in self.notes)])

    @property
    def notes(self) -> list[str]:
        """What a reader of the figures should know."""
        built_in = [score for score in self.scores if score.variant.function is None]
        unlinked = [score.case for score in built_in if self.given_links and not score.given_links]
        drafts = [score.case for score in self.scores if score.case.draft]
        kinds = {
            "are drafts, which favour the method that made them until they are checked": drafts,
            "have no labelled links to give, so the methods found their own": unlinked,
        }
        return [f"{len(_names(own))} case(s) {text}: {', '.join(_names(own))}" for text, own in kinds.items() if own]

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
            for name in MEASURES:
                sums[score.variant][name][rows[score.case.site]] += score.tally(name)
        return sums

    def overall(self, variant: Variant) -> dict[str, Any]:
        scores = [score for score in self.scores if score.variant == variant]
        grades = [grade(page.tallies["f"].part) for score in scores for page in score.pages]
        estimates = self.estimates[variant]
        counts = sum((score.counts for score in scores), Counts())
        return {
            **figures(variant, counts, {name: own.value for name, own in estimates.items()}),
            "intervals": {name: None if own.low is None else [own.low, own.high] for name, own in estimates.items()},
            "grades": {name: grades.count(name) for name in GRADES},
            "seconds": sum(score.seconds for score in scores),
            "errors": sum(len(score.errors) for score in scores),
        }

    def grids(self) -> Iterator[Grid]:
        """The measures of each variant, its times, and the paired differences."""
        scope = f"on {len(self.scores) // len(self.variants)} case(s) from {len(self.sites)} site(s)"
        if len(self.sites) >= FEWEST_SITES:
            scope += f", with {LEVEL:.0%} bootstrap intervals by site"
        else:
            scope += f"; intervals need {FEWEST_SITES} sites"
        names = [name for name in MEASURES if any(own[name].value is not None for own in self.estimates.values())]
        for first in range(0, len(names), _WIDEST):
            part = names[first : first + _WIDEST]
            rows = [[variant.label, *(_cell(own[name]) for name in part)] for variant, own in self.estimates.items()]
            caption = "Scores, continued." if first else f"Scores {scope}."
            yield Grid(caption, ["Method", *(MEASURES[name] for name in part)], rows)
        rows = [self._times(variant) for variant in self.variants]
        yield Grid("Seconds to segment a list page.", ["Method", "Median", "Longest"], rows)
        if self.differences:
            header = ["Method", "Less", *(cell for name in _DIFFERENCES for cell in (MEASURES[name], "p"))]
            rows = [
                [one.label, other.label, *(cell for name in _DIFFERENCES for cell in _with_p(own[name]))]
                for (one, other), own in self.differences.items()
            ]
            caption = "Paired differences; p is from a permutation test by site, for each pair alone."
            yield Grid(caption, header, rows, names=2)

    def _times(self, variant: Variant) -> list[str]:
        seconds = [score.seconds / len(score.pages) for score in self.scores if score.variant == variant]
        return [variant.label, f"{median(seconds):.3f}", f"{max(seconds):.3f}"]

    def print_grids(self, out: TextIO) -> None:
        for grid in self.grids():
            out.write(f"\n{grid.caption}\n")
            print_grid(grid.header, grid.rows, out)


def _cell(own: Estimate, sign: str = "") -> str:
    if own.value is None:
        return NO_FIGURE
    return f"{own.value:{sign}z.3f}" + ("" if own.low is None else f" [{own.low:z.3f}, {own.high:z.3f}]")


def _with_p(own: Estimate) -> tuple[str, str]:
    """The two cells of a difference."""
    return _cell(own, "+"), NO_FIGURE if own.p is None else "<0.001" if own.p < 0.001 else f"{own.p:.3f}"


def _names(cases: Sequence[Case]) -> list[str]:
    return list({case.saved: case.name for case in cases}.values())


def _model(path: Path) -> dict[str, str]:
    return {"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
