"""Turn a web site's result list into a table, with no selectors and no examples.

>>> result = segmenter.extract("https://library.example.org/search?q=salt")  # doctest: +SKIP
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segmenter.errors import ResultWarning, SegmenterError
from segmenter.settings import Limits, Settings
from segmenter.version import VERSION

if TYPE_CHECKING:
    from segmenter.evaluation.evaluating import Evaluation, evaluate
    from segmenter.extracting import extract, stream
    from segmenter.page import Page
    from segmenter.pipeline.compare import Comparison, compare
    from segmenter.pipeline.learn import learn
    from segmenter.pipeline.results import Record, RecordList, Result, Search
    from segmenter.pipeline.streams import Stream
    from segmenter.templates.site import SiteTemplate

__version__ = VERSION
__all__ = [
    "Comparison", "Evaluation", "Limits", "Page", "Record", "RecordList", "Result", "ResultWarning", "Search",
    "SegmenterError", "Settings", "SiteTemplate", "Stream", "compare", "evaluate", "extract", "learn", "stream",
]  # fmt: skip

# In a clone, `templates`, `solvers` and `sample_sites` are links to the folders beside this one. Where git makes no
# links, as on Windows, each is a small file, and the folders are looked for where they are.
if Path(__file__).with_name("templates").is_file():
    __path__.append(str(Path(__file__).parents[1]))

# Loaded on first use, so that `segmenter --help` loads no parser and no engine.
_HOMES = {
    "Comparison": "pipeline.compare",
    "Evaluation": "evaluation.evaluating",
    "Page": "page",
    "Record": "pipeline.results",
    "RecordList": "pipeline.results",
    "Result": "pipeline.results",
    "Search": "pipeline.results",
    "SiteTemplate": "templates.site",
    "Stream": "pipeline.streams",
    "compare": "pipeline.compare",
    "evaluate": "evaluation.evaluating",
    "extract": "extracting",
    "learn": "pipeline.learn",
    "stream": "extracting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segmenter' has no attribute {name!r}")
    return getattr(import_module(f"segmenter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
