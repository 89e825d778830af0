"""The options that most runs leave alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import TYPE_CHECKING

from segmenter.errors import LimitError, UsageError
from segmenter.lazy import LazyModule

if TYPE_CHECKING:
    import requests
else:
    requests = LazyModule("requests")

StrPath = str | PathLike[str]

METHODS = ("auto", "csp", "hmm", "tree")
SOLVERS = ("csp", "hmm")
BASELINE = "links"
VARIANTS = (*METHODS, "csp-literal", "hmm-literal", "tree-literal", BASELINE)  # what can be compared and scored
HMM_ENGINES = ("hmmlearn", "pomegranate")
LINKAGES = ("complete", "single", "average", "k-link")
_LONGEST_WAIT = 2_000_000  # seconds; a socket's timeout, in milliseconds, must fit 31 bits


@dataclass(frozen=True, kw_only=True)
class Limits:
    """How much a run may take on. Each is far above what ordinary sites need."""

    page_bytes: int = 30_000_000
    elements: int = 300_000
    depth: int = 2_000
    json_bytes: int = 10_000_000  # of one piece of JSON in a page
    json_depth: int = 100
    detail_pages: int = 10_000  # for one result page
    result_pages: int = 10_000
    searches: int = 10_000
    solver_seconds: float = 60.0
    tree_kinds: int = 3_000  # that MURIEL compares pair by pair

    def __post_init__(self) -> None:
        for limit in fields(self):
            _require_number(f"the limit {limit.name}", getattr(self, limit.name), zero=False)

    def refusal(self, name: str, what: str) -> LimitError:
        """The error for `what` having gone past the limit `name`."""
        value = getattr(self, name)
        message = f"{what}: over the limit of {value:,}; raise it with `Limits({name}=N)`"
        return LimitError(message, limit=name, value=value)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to fetch, and how to tune the methods. docs/python.md describes each field."""

    delay: float | None = None
    concurrency: int = 8
    timeout: float = 30.0
    retries: int = 2
    robots: bool = True
    allow_hosts: Sequence[str] = ()
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cookies: StrPath | None = None
    login: str | None = field(default=None, repr=False)
    login_form: Mapping[str, str] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    session: requests.Session | None = field(default=None, repr=False)
    render: bool = False
    browser: StrPath | None = None
    encoding: str | None = None

    hmm_engine: str = "hmmlearn"
    linkage: str = "complete"
    model: StrPath | None = None

    limits: Limits = field(default_factory=Limits)
    progress: Callable[[str, int, int], None] | None = field(default=None, repr=False)  # (step, done, total)

    def __post_init__(self) -> None:
        require_choice("hmm_engine", self.hmm_engine, HMM_ENGINES)
        require_choice("linkage", self.linkage, LINKAGES)
        _require_number("`Settings.delay`", 0 if self.delay is None else self.delay, zero=True)
        _require_number("`Settings.retries`", self.retries, zero=True)
        _require_number("`Settings.concurrency`", self.concurrency, zero=False)
        _require_number("`Settings.timeout`", self.timeout, zero=False)
        if self.timeout > _LONGEST_WAIT or (self.delay or 0) > _LONGEST_WAIT:
            raise UsageError(f"`Settings.timeout` and `Settings.delay` are seconds, and at most {_LONGEST_WAIT:,}")
        _require_login(self.login, self.login_form)
        if isinstance(self.allow_hosts, str):
            raise UsageError(f"`Settings.allow_hosts` takes a list of hosts: write [{self.allow_hosts!r}]")


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"unknown {name} {value!r}: choose one of {', '.join(choices)}")


def _require_login(url: object, values: object) -> None:
    if not isinstance(values, Mapping) or not all(isinstance(text, str) for pair in values.items() for text in pair):
        raise UsageError("`Settings.login_form` maps the names of the login's fields to text")
    if bool(url) != bool(values) or not isinstance(url, str | None):
        raise UsageError(
            "a login takes both its page's URL in `Settings.login` and its values in `Settings.login_form`"
        )


def _require_number(name: str, value: object, *, zero: bool) -> None:
    if not isinstance(value, int | float) or not math.isfinite(value) or value < 0 or (value == 0 and not zero):
        raise UsageError(f"{name} must be a number {'of 0 or more' if zero else 'above 0'}, not {value!r}")
