"""A comparison as a small table, for the terminal and the report alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from segmenter.evaluation.verdicts import Verdicts
    from segmenter.pipeline.compare import Comparison
    from segmenter.pipeline.results import Outcome


def constraints(outcome: Outcome) -> str:
    """Which of the CSP's two models gave the answer; nothing for other methods."""
    relaxed = getattr(outcome.diagnostics, "relaxed", None)
    return "" if relaxed is None else "relaxed" if relaxed else "strict"


def comparison_table(comparison: Comparison, verdicts: Verdicts | None = None) -> tuple[list[str], list[list[str]]]:
    shares = {frozenset(pair): f"{share:.0%}" for pair, share in comparison.agreement.items()}
    header = ["method", "records", *(["correct", "F", "extracts"] if verdicts else []), "confidence", "seconds"]
    header += ["constraints", *(f"same as {label}" for label in comparison.variants.values())]
    rows = []
    for name, result in comparison.results.items():
        own = verdicts and verdicts.methods[name]
        rows.append(
            [
                comparison.variants[name],
                str(len(result)),
                *([str(own.counts.correct), f"{own.f:.2f}", f"{own.extracts.accuracy:.0%}"] if own else []),
                f"{result.confidence:.2f}",
                f"{comparison.seconds[name]:.3f}",
                constraints(result),
                *(shares.get(frozenset((name, other)), "") for other in comparison.results),
            ]
        )
    return header, rows


def who_is_right(comparison: Comparison, verdicts: Verdicts) -> str:
    best = max(own.f for own in verdicts.methods.values())
    names = ", ".join(comparison.variants[name] for name, own in verdicts.methods.items() if own.f == best)
    labels = f"the {len(verdicts.places)} labelled record(s)"
    if best == 1:
        return f"Right on {labels}: {names}."
    return f"No method is right on all of {labels}." + f" Nearest, with F {best:.2f}: {names}." * (best > 0)


def record_numbers(results: Mapping[str, Outcome], verdicts: Verdicts | None) -> dict[str, list[int]]:
    """Each method's records under one numbering, which is the labels' or else the first method's."""
    from segmenter.page.agreement import common_numbers  # --help must not load the parser

    chosen = {name: result.chosen for name, result in results.items() if result.chosen}
    if not chosen:
        return {}
    lists = [verdicts.places if verdicts else (), *(found.segmentation.spans for found in chosen.values())]
    return dict(zip(chosen, common_numbers(next(iter(chosen.values())).page, lists)[1:], strict=True))
