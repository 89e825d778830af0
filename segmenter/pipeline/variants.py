"""What `compare` and `evaluate` set side by side: each method, its published form, its ablations, a user's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from segmenter.errors import UsageError
from segmenter.page import Page
from segmenter.pipeline.query import LITERAL_NEEDS_METHOD
from segmenter.settings import BASELINE, METHODS, SOLVERS, VARIANTS, require_choice
from segmenter.solvers.methods import ABLATIONS

OwnMethod = Callable[[Page], Iterable[str]]
Named = Mapping[str, OwnMethod | str]
Methods = Iterable[str | OwnMethod | Named] | Named

_LITERAL = "-literal"
_GROUPS = {"all": VARIANTS, "ablations": ABLATIONS}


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
    labels = {method + _LITERAL * (method in published): name for name, method in pairs if isinstance(method, str)}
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
