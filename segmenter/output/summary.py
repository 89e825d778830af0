"""A comparison as a small table, for the terminal and the report alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from segmenter.pipeline.comparison import Comparison
    from segmenter.pipeline.results import Outcome


def constraints(outcome: Outcome) -> str:
    """Which of the CSP's two models gave the answer; nothing for other methods."""
    relaxed = getattr(outcome.diagnostics, "relaxed", None)
    return "" if relaxed is None else "relaxed" if relaxed else "strict"


def comparison_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    names = list(comparison.results)
    shares = {frozenset(pair): f"{share:.0%}" for pair, share in comparison.agreement.items()}
    header = ["method", "records", "confidence", "seconds", "constraints", *(f"same as {name}" for name in names)]
    rows = [
        [
            name,
            str(len(result)),
            f"{result.confidence:.2f}",
            f"{comparison.seconds[name]:.3f}",
            constraints(result),
            *(shares.get(frozenset((name, other)), "") for other in names),
        ]
        for name, result in comparison.results.items()
    ]
    return header, rows
