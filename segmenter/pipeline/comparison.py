"""The methods side by side, on one download."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import combinations
from typing import Any

from segmenter.errors import UsageError
from segmenter.page import Page, Span
from segmenter.pipeline.methods import find_lists
from segmenter.pipeline.opening import opened
from segmenter.pipeline.outcome import add_page
from segmenter.pipeline.query import SOLVERS, Form, Query, Source
from segmenter.pipeline.readers import InferredReader
from segmenter.pipeline.result_page import ResultPage
from segmenter.pipeline.results import Result
from segmenter.pipeline.step import Step
from segmenter.settings import METHODS, Settings, StrPath, require_choice

DEFAULT_METHODS = ("csp", "hmm", "tree")
_ENGINES = {  # imported before the clock starts
    "auto": ("segmenter.pipeline.auto",),
    "csp": ("ortools.sat.python.cp_model",),
    "hmmlearn": ("hmmlearn.base",),
    "pomegranate": ("hmmlearn.base", "pomegranate.hmm"),
    "tree": ("segmenter.pipeline.auto",),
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

    def to_dict(self) -> dict[str, Any]:
        """The comparison, less the records themselves, as plain data."""
        return {
            "methods": {
                name: {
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
    """Run several methods on the first result page of `source`. The other arguments are those of `extract`."""
    arguments = {name: value for name, value in locals().items() if name != "methods"}
    if isinstance(methods, str) or len(set(methods)) < 2:
        raise UsageError(f"give two or more methods to compare, from {', '.join(METHODS)}")
    for method in methods:
        require_choice("method", method, METHODS)
    solver = next((method for method in methods if method in SOLVERS), "auto")
    query = Query.of(arguments, method=solver)
    results, seconds = {}, {}
    with opened(query) as (site, page):
        current = ResultPage(page, site, query)
        if current.missed:
            raise UsageError(f"nothing on the page matches {within!r}: check the selector")
        if solver in SOLVERS:
            from segmenter.pipeline.lerman import evidence_for

            evidence_for(current)
        for method in dict.fromkeys(methods):
            results[method], seconds[method] = _run(current, method, query)
    spans = {name: result.chosen.segmentation.spans for name, result in results.items() if result.chosen}
    texts = {name: [_text_leaves(current.page, span) for span in found] for name, found in spans.items()}
    agreement = {(one, other): _agreement(texts[one], texts[other]) for one, other in combinations(texts, 2)}
    return Comparison(results, seconds, agreement, _differences(current.page, texts))


def _run(current: ResultPage, method: str, query: Query) -> tuple[Result, float]:
    for engine in _ENGINES.get(query.settings.hmm_engine if method == "hmm" else method, ()):
        with suppress(ImportError):  # the method itself says what to install
            import_module(engine)
    started = time.perf_counter()
    lists = find_lists(current, method)
    seconds = time.perf_counter() - started
    reader, result = InferredReader(query, lists), Result(stop_reason="the pages asked for were read")
    result.records = add_page(result, Step.of(current, *reader.read(current)), reader)
    return result, seconds


_Leaves = tuple[int, ...]


def _text_leaves(page: Page, span: Span) -> _Leaves:
    """Records are compared by their text: an icon at the edge is no disagreement."""
    return tuple(leaf.index for leaf in page.leaves[span.start : span.stop] if leaf.text) or (span.start,)


def _agreement(one: Sequence[_Leaves], other: Sequence[_Leaves]) -> float:
    return 2 * len(set(one) & set(other)) / (len(one) + len(other)) if one or other else 1.0


def _differences(page: Page, records: Mapping[str, Sequence[_Leaves]]) -> list[Difference]:
    """Record numbers shift after one missed record, so each record is first paired with the one most like it."""
    numbers = {
        name: {leaf: number for number, leaves in enumerate(found, 1) for leaf in leaves}
        for name, found in records.items()
    }
    disputed: set[int] = set()
    for one, other in combinations(numbers.values(), 2):
        shared = Counter((number, other[leaf]) for leaf, number in one.items() if leaf in other)
        partners: dict[int, int] = {}
        taken: set[int] = set()
        for (mine, theirs), _ in shared.most_common():
            if mine not in partners and theirs not in taken:
                partners[mine] = theirs
                taken.add(theirs)
        disputed |= one.keys() ^ other.keys()
        disputed |= {leaf for leaf in one.keys() & other.keys() if partners.get(one[leaf]) != other[leaf]}
    return [
        Difference(leaf, page.leaves[leaf].text, {name: found.get(leaf) for name, found in numbers.items()})
        for leaf in sorted(disputed)
        if page.leaves[leaf].text
    ]
