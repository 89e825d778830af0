"""Stand-ins for modules and regular expressions, which cost nothing until they are used."""

import re
from importlib import import_module
from typing import Any, cast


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
