"""What `compare` and `evaluate` set side by side: each method, its published form, and a baseline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from segmenter.errors import UsageError
from segmenter.pipeline.query import LITERAL_NEEDS_METHOD
from segmenter.settings import BASELINE, SOLVERS, VARIANTS, require_choice

_LITERAL = "-literal"


@dataclass(frozen=True)
class Variant:
    name: str  # as the caller gave it
    label: str  # one of `VARIANTS`: the same, unless `literal` turned it into the published form

    @property
    def method(self) -> str:
        """The method to query with. The baseline takes the links that the solvers take."""
        return SOLVERS[0] if self.label == BASELINE else self.label.removesuffix(_LITERAL)

    @property
    def literal(self) -> bool:
        return self.label.endswith(_LITERAL)

    @property
    def finder(self) -> str:
        """Its name among the solvers' methods."""
        return BASELINE if self.label == BASELINE else self.method


def variants(names: Sequence[str], literal: bool = False) -> list[Variant]:
    """`literal` applies to csp and hmm, with `tree` left as their reference. Without them it applies to `tree`."""
    for name in names:
        require_choice("method", name, (*VARIANTS, "all"))
    names = [own for name in names for own in (VARIANTS if name == "all" else [name])]
    published = (set(names) & set(SOLVERS) or set(names) & {"tree"}) if literal else set()
    if literal and not published:
        raise UsageError(LITERAL_NEEDS_METHOD)
    labels = {name + _LITERAL * (name in published): name for name in names}
    return [Variant(name, label) for label, name in labels.items()]
