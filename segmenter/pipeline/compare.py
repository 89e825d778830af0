"""The methods side by side, on one download."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import combinations
from typing import Any

from segmenter.errors import UsageError
from segmenter.page import Page, Span
from segmenter.page.agreement import agreed, numbered_text, same_records
from segmenter.pipeline.opening import opened
from segmenter.pipeline.outcome import add_page
from segmenter.pipeline.query import Form, Query, Source
from segmenter.pipeline.readers import InferredReader
from segmenter.pipeline.result_page import ResultPage
from segmenter.pipeline.results import Result
from segmenter.pipeline.step import Step
from segmenter.pipeline.variants import Variant, variants
from segmenter.settings import SOLVERS, VARIANTS, Settings, StrPath

DEFAULT_METHODS = ("csp", "hmm", "tree")
_ENGINES = {  # imported before the clock starts
    "auto": ("segmenter.solvers.auto",),
    "csp": ("ortools.sat.python.cp_model",),
    "hmmlearn": ("hmmlearn.base",),
    "pomegranate": ("hmmlearn.base", "pomegranate.hmm"),
    "tree": ("segmenter.solvers.auto", "segmenter.solvers.muriel.records"),
}


@dataclass(frozen=True)
class Difference:
    """A text run that the methods do not put in the same record."""

    leaf: int
    text: str
    records: Mapping[str, int | None]  # by method: the number of its record, from 1, or None for no record


@dataclass(frozen=True)
class Comparison:
    results: Mapping[str, Result]
    seconds: Mapping[str, float]  # to segment, with the download, the evidence and the imports left out
    agreement: Mapping[tuple[str, str], float]  # the share of two methods' records that are the same in both
    differences: Sequence[Difference]
    variants: Mapping[str, str] = field(default_factory=dict)  # what ran under each name: "csp" or "csp-literal"

    def to_dict(self) -> dict[str, Any]:
        """The comparison, less the records themselves, as plain data."""
        return {
            "methods": {
                name: {
                    "variant": self.variants.get(name, name),
                    "records": len(result),
                    "confidence": result.confidence,
                    "seconds": self.seconds[name],
                    "relaxed": getattr(result.diagnostics, "relaxed", None),
                    "warnings": result.warnings,
                }
                for name, result in self.results.items()
            },
            "agreement": [{"methods": list(pair), "share": share} for pair, share in self.agreement.items()],
            "differences": [{"text": item.text, "records": dict(item.records)} for item in self.differences],
        }


def compare(
    source: Source,
    methods: Sequence[str] = DEFAULT_METHODS,
    *,
    form: Form | None = None,
    within: str | None = None,
    saved: StrPath | None = None,
    save: StrPath | None = None,
    literal: bool = False,
    links: str | None = None,
    settings: Settings | None = None,
) -> Comparison:
    """Run several methods on the first result page of `source`. The other arguments are those of `extract`.

    `methods` may also name "csp-literal", "hmm-literal", "tree-literal", the baseline "links", or "all".
    """
    arguments = {name: value for name, value in locals().items() if name not in ("methods", "literal")}
    chosen = [] if isinstance(methods, str) else variants(methods, literal)
    if len(chosen) < 2:
        raise UsageError(f"give two or more methods to compare, from {', '.join(VARIANTS)}")
    results, seconds = run_variants(Query.of(arguments), chosen)
    found = {name: result.chosen for name, result in results.items() if result.chosen}
    page = found[chosen[0].name].page
    spans = {name: own.segmentation.spans for name, own in found.items()}
    agreement = {(one, other): same_records(page, spans[one], spans[other]) for one, other in combinations(spans, 2)}
    labels = {variant.name: variant.label for variant in chosen}
    return Comparison(results, seconds, agreement, _differences(page, spans), labels)


def run_variants(query: Query, chosen: Sequence[Variant]) -> tuple[dict[str, Result], dict[str, float]]:
    """Each variant's result on the first result page, and the seconds that it took to segment."""
    results, seconds = {}, {}
    with opened(query) as (site, page):
        # The published methods gather other evidence from the same downloads.
        readings = {
            variant.literal: ResultPage(page, site, replace(query, method=variant.method, literal=variant.literal))
            for variant in chosen
        }
        for variant in chosen:
            current = readings[variant.literal]
            if current.missed:
                raise UsageError(f"nothing on the page matches {query.within!r}: check the selector")
            results[variant.name], seconds[variant.name] = _run(current, variant)
    return results, seconds


def _run(current: ResultPage, variant: Variant) -> tuple[Result, float]:
    query = current.query
    if variant.method in SOLVERS:
        from segmenter.solvers.lerman import evidence_for

        evidence_for(current.problem)
    for engine in _ENGINES.get(query.settings.hmm_engine if variant.method == "hmm" else variant.method, ()):
        with suppress(ImportError):  # the method itself says what to install
            import_module(engine)
    if variant.method not in SOLVERS:  # `auto` must not profit by evidence that it would not have gathered
        current = copy(current)
        current.problem = replace(current.problem, evidence=None)
    started = time.perf_counter()
    lists = variant.find_lists(current)
    seconds = time.perf_counter() - started
    reader, result = InferredReader(query, lists), Result(stop_reason="the pages asked for were read")
    result.records = add_page(result, Step.of(current, *reader.read(current)), reader)
    return result, seconds


def _differences(page: Page, spans: Mapping[str, Sequence[Span]]) -> list[Difference]:
    numbers = {name: numbered_text(page, own) for name, own in spans.items()}
    disputed: set[int] = set()
    for one, other in combinations(numbers.values(), 2):
        disputed |= {*one, *other} - agreed(one, other)
    return [
        Difference(leaf, page.leaves[leaf].text, {name: found.get(leaf) for name, found in numbers.items()})
        for leaf in sorted(disputed)
    ]
