"""Modules, regular expressions and facts about a page, which cost nothing until they are used."""

import re
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

_Subject = TypeVar("_Subject")
_Fact = TypeVar("_Fact")


class LazyModule:
    """Stands in for a module that only annotations use, so that `typing.get_type_hints` finds it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # tools look at every global of a module
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        value = getattr(re.compile(self.pattern, self._flags), attribute)
        setattr(self, attribute, value)  # later calls go straight to the compiled pattern
        return value


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, but put off until a method is asked for. Use its methods: `re.sub(it, ...)` will not do."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))


def remembered(work_out: Callable[[_Subject], _Fact]) -> Callable[[_Subject], _Fact]:
    """Keep each answer for as long as its argument lives. The answer must not refer to the argument."""
    facts: WeakKeyDictionary[_Subject, _Fact] = WeakKeyDictionary()

    @wraps(work_out)
    def fact_of(subject: _Subject) -> _Fact:
        if subject not in facts:
            facts[subject] = work_out(subject)
        return facts[subject]

    return fact_of
