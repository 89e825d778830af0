"""The methods side by side, on one download: each one, its published form, its ablations, or a user's own."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import combinations
from typing import Any

from segmenter.cues.status.verdict import Kind
from segmenter.errors import MissingExtraError, UsageError
from segmenter.page import Page, Span
from segmenter.page.agreement import agreed, numbered_text, same_records
from segmenter.pipeline import warnings as warn
from segmenter.pipeline.header import Header, entries_of
from segmenter.pipeline.query import LITERAL_NEEDS_METHOD, Form, Query
from segmenter.pipeline.reading.inferred import InferredLayout
from segmenter.pipeline.reading.layout import Layout, expecting, judged
from segmenter.pipeline.reading.result_page import ResultPage
from segmenter.pipeline.results import Result
from segmenter.pipeline.searches.first_pages import first_page_of
from segmenter.pipeline.searches.sources import Source
from segmenter.settings import BASELINE, METHODS, SOLVERS, VARIANTS, Settings, StrPath, require_choice
from segmenter.solvers.methods import ABLATIONS
from segmenter.solvers.problem import Problem

DEFAULT_METHODS = ("csp", "hmm", "tree")
_ENGINES = {  # imported before the clock starts
    "auto": ("segmenter.solvers.methods",),
    "csp": ("segmenter.solvers.csp",),
    "hmmlearn": ("segmenter.solvers.hmm.hmmlearn_engine",),
    "pomegranate": ("segmenter.solvers.hmm.pomegranate_engine",),
    "tree": ("segmenter.solvers.methods", "segmenter.solvers.muriel.records"),
}
OwnMethod = Callable[[Page], Iterable[str]]
Named = Mapping[str, OwnMethod | str]
Methods = Iterable[str | OwnMethod | Named] | Named

_LITERAL = "-literal"
_GROUPS = {"all": VARIANTS, "ablations": ABLATIONS}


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

    `methods` may also name "csp-literal", "hmm-literal", "tree-literal", the baseline "links", an ablation such as
    "csp-no-markup", "all" or "ablations".
    """
    chosen = [] if isinstance(methods, str) else variants(methods, literal)
    if any(variant.function for variant in chosen):
        raise UsageError("`compare` takes the names of methods: score a function of your own with `evaluate`")
    if len(chosen) < 2:
        raise UsageError(f"give two or more methods to compare, from {', '.join(VARIANTS)}")
    query = Query(
        source, form=form, within=within, saved=saved, save=save, links=links, settings=settings or Settings()
    )
    results, seconds = run_variants(query, chosen)
    found = {name: result.chosen for name, result in results.items() if result.chosen}
    page = found[chosen[0].name].page
    spans = {name: own.segmentation.spans for name, own in found.items()}
    agreement = {(one, other): same_records(page, spans[one], spans[other]) for one, other in combinations(spans, 2)}
    labels = {variant.name: variant.label for variant in chosen}
    return Comparison(results, seconds, agreement, _differences(page, spans), labels)


def run_variants(query: Query, chosen: Sequence[Variant]) -> tuple[dict[str, Result], dict[str, float]]:
    """Each variant's result on the first result page, and the seconds that it took to segment.

    Where the page has its list is found once, as `extract` finds it.
    """
    results, seconds = {}, {}
    locating = "auto" if any(variant.method == "auto" for variant in chosen) else "tree"
    with first_page_of(replace(query, method=locating)) as (layout, first):
        # The solvers share their evidence. The published ones gather another from the same downloads.
        problems = {literal: replace(first.problem(), literal=literal) for literal in (False, True)}
        for variant in chosen:
            own = replace(query, method=variant.method, literal=variant.literal)
            page, seconds[variant.name] = replace(first, query=own), 0.0
            if first.array is None and first.verdict.kind in (Kind.RECORDS, Kind.NO_RESULTS, Kind.NO_LIST):
                page, seconds[variant.name] = _segmented(page, variant, problems[variant.literal])
            results[variant.name] = _result(page, InferredLayout(own) if first.array is None else layout)
    return results, seconds


def _segmented(page: ResultPage, variant: Variant, problem: Problem) -> tuple[ResultPage, float]:
    if variant.method in SOLVERS:
        from segmenter.solvers.lerman import evidence_for

        evidence_for(problem)
    else:  # `auto` must not profit by evidence that it would not have gathered
        problem = replace(problem, evidence=None)
    for engine in _ENGINES.get(problem.settings.hmm_engine if variant.method == "hmm" else variant.method, ()):
        with suppress(ImportError, MissingExtraError):  # the method itself says what to install
            import_module(engine)
    started = time.perf_counter()
    page = page.segmented(variant.finder, problem)
    seconds = time.perf_counter() - started
    if variant.label in ABLATIONS:
        page = replace(page, evidence=problem.evidence)
    return judged(page, expecting(page.request, page.query)), seconds


def _result(page: ResultPage, layout: Layout) -> Result:
    result = Result(stop_reason="the pages asked for were read", pages_read=1)
    if page.spans:
        page = layout.add_details(layout.learn(page))
    result.addresses.learn(page.region.url, (row.detail_url for row in page.rows), ())
    warn.note_page(result, page, layout)
    header = Header(result, page.query)
    header.update(layout.columns, layout.detail_columns)
    result.records = header.records(entries_of(page, {}))
    return result


def _differences(page: Page, spans: Mapping[str, Sequence[Span]]) -> list[Difference]:
    numbers = {name: numbered_text(page, own) for name, own in spans.items()}
    disputed: set[int] = set()
    for one, other in combinations(numbers.values(), 2):
        disputed |= {*one, *other} - agreed(one, other)
    return [
        Difference(leaf, page.leaves[leaf].text, {name: found.get(leaf) for name, found in numbers.items()})
        for leaf in sorted(disputed)
    ]


@dataclass(frozen=True)
class Variant:
    name: str  # as the caller gave it
    label: str  # the built-in one that runs, as `literal` may have turned it; for a user's own, its name
    function: OwnMethod | None = field(default=None, compare=False)

    @property
    def method(self) -> str:
        """The method to query with. The baselines take the links that the solvers take."""
        method = self.label.partition("-")[0]
        return method if method in METHODS else SOLVERS[0]

    @property
    def literal(self) -> bool:
        return self.label.endswith(_LITERAL)

    @property
    def finder(self) -> str:
        """Its name among the solvers' methods."""
        return self.label if self.label in (BASELINE, *ABLATIONS) else self.method


def variants(methods: Methods, literal: bool = False) -> list[Variant]:
    """`literal` applies to csp and hmm, with `tree` left as their reference. Without them it applies to `tree`."""
    pairs = list(_named(methods))
    built_in = {method for _, method in pairs if isinstance(method, str)}
    published = (built_in & set(SOLVERS) or built_in & {"tree"}) if literal else set()
    if literal and not published:
        raise UsageError(LITERAL_NEEDS_METHOD)
    turned = {method: method + _LITERAL for method in published}
    labels = {turned.get(method, method): name for name, method in pairs if isinstance(method, str)}
    chosen = [Variant(name, label) for label, name in labels.items()]
    chosen += [Variant(name, name, method) for name, method in pairs if not isinstance(method, str)]
    for name, count in Counter(name for one in chosen for name in {one.name, one.label}).items():
        if count > 1:
            raise UsageError(f"two methods are called {name!r}: give each a name of its own, in a mapping")
    order = [name for name, _ in pairs]
    return sorted(chosen, key=lambda variant: order.index(variant.name))


def _named(methods: object) -> Iterator[tuple[str, OwnMethod | str]]:
    """Each method with its name. It is a function or the name of a built-in one."""
    if isinstance(methods, str):
        require_choice("method", methods, (*VARIANTS, *ABLATIONS, *_GROUPS))
        yield from ((name, name) for name in _GROUPS.get(methods, [methods]))
    elif isinstance(methods, Mapping):
        for name, method in methods.items():
            if not callable(method):
                require_choice("method", method, (*VARIANTS, *ABLATIONS))
            yield str(name), method
    elif callable(methods):
        yield getattr(methods, "__name__", "own"), methods
    elif isinstance(methods, Iterable):
        for method in methods:
            yield from _named(method)
    else:
        raise UsageError(f"a method is a name, or a function from a Page to its records' texts, not {methods!r}")
