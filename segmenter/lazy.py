"""Names for annotations that cost no import until someone asks for the types."""

from importlib import import_module
from typing import Any


class LazyModule:
    """Stands in for a module that only annotations use, so that `typing.get_type_hints` finds it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # tools look at every global of a module
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)
