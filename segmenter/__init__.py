"""Turn a web site's result list into a table, with no selectors and no examples.

>>> result = segmenter.extract("https://library.example.org/search?q=salt")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segmenter.errors import SegmenterError
from segmenter.settings import Limits, Settings

if TYPE_CHECKING:
    from segmenter.page import Page
    from segmenter.pipeline.comparison import compare
    from segmenter.pipeline.learning import learn
    from segmenter.pipeline.results import Record, Result
    from segmenter.pipeline.run import extract, stream

__all__ = ["Limits", "Page", "Record", "Result", "SegmenterError", "Settings", "compare", "extract", "learn", "stream"]

# Loaded on first use, so that `segmenter --help` loads no parser and no engine.
_HOMES = {
    "Page": "page",
    "Record": "pipeline.results",
    "Result": "pipeline.results",
    "compare": "pipeline.comparison",
    "extract": "pipeline.run",
    "learn": "pipeline.learning",
    "stream": "pipeline.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segmenter' has no attribute {name!r}")
    return getattr(import_module(f"segmenter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
