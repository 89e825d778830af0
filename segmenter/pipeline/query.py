"""What a caller asks for, checked once; and the files that it names, which no output may replace."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from segmenter.errors import UsageError
from segmenter.output.table import URL_COLUMNS
from segmenter.page import Page
from segmenter.page.urls import is_web
from segmenter.pipeline.searches.sources import Source, local_path, pages_in, read_sources
from segmenter.pipeline.searches.value_files import ValueTable, names_file
from segmenter.pipeline.searches.values import EVERY_ROW, ReadValues, Values, all_names, read_values
from segmenter.settings import METHODS, Settings, StrPath, require_choice
from segmenter.web.forms.fields import date_pattern
from segmenter.web.forms.posting import posted_file, read_body

if TYPE_CHECKING:
    from segmenter.templates.selectors.examples import Examples
    from segmenter.templates.site import SiteTemplate

Sources = Source | Sequence[Source]
Form = Mapping[str, str | Sequence[str]]
Columns = str | Sequence[str] | Mapping[str, str]
Body = str | Mapping[str, Any] | Sequence[Any]
GivenExamples = Mapping[str, str | int | Sequence[str | int]]
PageCount = int | Literal["all"]
Found = TypeVar("Found")

AUTO = "auto"  # in place of a selector
LITERAL_NEEDS_METHOD = "`literal` is a method as it was published: choose csp, hmm or tree with it"
_OF_LISTS = ("details", "within", "list_number", "links", "next", "narrow")
_SELECTORS = ("within", "links", "next")
_FILES = {
    "template": "the site template",
    "cookies": "the cookies file",
    "model": "the model",
    "track": "the tracked file",
    "saved": "the archive",
}


@dataclass(frozen=True, eq=False, repr=False)
class Query:
    """The arguments of `extract`, whose docstring explains them."""

    source: Sources  # a tuple of several, once it is checked
    method: str = "auto"
    pages: PageCount = 1
    details: bool = False
    form: Form | None = None
    within: str | None = None
    saved: StrPath | None = None
    literal: bool = False
    save: StrPath | None = None
    list_number: int | None = None
    template: StrPath | SiteTemplate | None = None
    links: str | None = None
    next: str | None = None
    each: Mapping[str, Values] | None = None
    narrow: Mapping[str, Values] | None = None
    unique: bool = False
    date_format: str | None = None
    as_details: bool = False
    follow: str | Sequence[str] | None = None
    tables: bool = False
    post: Body | None = None  # its JSON, once it is checked
    examples: GivenExamples | None = None
    track: StrPath | None = None
    key: str | Sequence[str] | None = None  # a tuple, once it is checked
    refetch: bool = False
    columns: Columns | None = None
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        if self.pages != "all" and not _is_count(self.pages):
            raise UsageError(f'`pages` must be a number from 1 up, or "all", not {self.pages!r}')
        if self.list_number is not None and not _is_count(self.list_number):
            raise UsageError(f"lists are numbered from 1, so there is no list {self.list_number!r}")
        if self.form is not None and not isinstance(self.form, Mapping):
            raise UsageError('`form` maps field names to values, as in {"q": "salt"}')
        for name in _SELECTORS:
            _require_selector(name, getattr(self, name))
        for selector in self.follow_levels:
            _require_selector("follow", selector)
        if self.follow and self.narrow:
            raise UsageError("`narrow` splits a search, and the lists that `follow` leads to are none: leave one out")
        if not isinstance(self.settings, Settings):
            raise UsageError(f"`settings` must be a segmenter.Settings, not {type(self.settings).__name__}")
        if self.literal and self.method == "auto":
            raise UsageError(LITERAL_NEEDS_METHOD)
        if self.template is not None and (self.method != "auto" or self.within or self.list_number or self.links):
            raise UsageError("a template says where the list is: leave out `method`, `within`, `links`, `list_number`")
        if self.as_details and (pair := next((name for name in _OF_LISTS if getattr(self, name)), None)):
            raise UsageError(f"with `as_details` each source is one record's page, and has no list: leave out `{pair}`")
        if self.as_details and ((self.pages != 1 and not self.follow) or self.method != "auto"):
            raise UsageError("with `as_details` each source is one record's page: leave out `pages` and `method`")
        object.__setattr__(self, "source", read_sources(self.source, self.settings))
        if self.date_format is not None:
            object.__setattr__(self, "date_format", date_pattern(self.date_format))
        self._read_values()
        self._read_body()
        self._read_examples()
        self._read_tracking()
        if self.columns is not None:
            object.__setattr__(self, "columns", _chosen(self.columns))

    def _read_tracking(self) -> None:
        if self.track is None and (self.key is not None or self.refetch):
            raise UsageError(f"`{'refetch' if self.refetch else 'key'}` is for a tracked run: add `track`")
        if self.track is not None and not (isinstance(self.track, str | PathLike) and str(self.track).strip()):
            raise UsageError(f"`track` takes the path of a SQLite file, not {self.track!r}")
        if self.track is not None and self.tables:
            raise UsageError("`track` keeps one table: drop `tables`")
        if self.refetch and not self.details:
            raise UsageError("`refetch` reads the detail pages again: add `details=True`")
        if self.key is not None:
            names: Any = self.key.split(",") if isinstance(self.key, str) else self.key
            if not isinstance(names, Sequence) or not names or not all(isinstance(one, str) and one for one in names):
                raise UsageError(f"`key` takes the names of columns, not {self.key!r}")
            object.__setattr__(self, "key", tuple(name.strip() for name in names))

    def _read_body(self) -> None:
        if self.post is None:
            return
        if self.form is not None:
            raise UsageError("`post` sends its own body, and `form` a page's form: give only one of them")
        if not all(isinstance(source, str) and is_web(source.strip()) for source in self.sources):
            raise UsageError("`post` is sent to the source, which must be an http or https address")
        object.__setattr__(self, "post", read_body(self.post, self.settings.limits))

    def _read_values(self) -> None:
        """Ranges and files become lists here, so that a fault in them shows before any request."""
        taken = dict.fromkeys(self.form or (), "form")
        for argument in ("each", "narrow"):
            if (given := getattr(self, argument)) is None:
                continue
            read = read_values(argument, given, self.settings.limits)
            object.__setattr__(self, argument, read or None)
            for name in all_names(read):
                if taken.setdefault(name, argument) != argument:
                    raise UsageError(f"{name!r} has values in both `{taken[name]}` and `{argument}`: leave one out")
        count = prod(len(values) for values in (self.each or {}).values() if type(values) is tuple)
        if count > self.settings.limits.searches:
            raise self.settings.limits.refusal("searches", f"`each` makes {count:,} searches")

    def _read_examples(self) -> None:
        if self.examples is None:
            return
        from segmenter.templates.selectors.examples import read_examples

        object.__setattr__(self, "examples", examples := read_examples(self.examples))
        if "detail_url" in examples and (self.links or self.as_details):
            raise UsageError(f"an example of 'detail_url' does not go with `{'links' if self.links else 'as_details'}`")

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.source if isinstance(self.source, tuple) else (cast("Source", self.source),)

    @property
    def has_many_seeds(self) -> bool:
        return isinstance(self.source, tuple) or bool(self.searched or self.follow)

    @property
    def has_details(self) -> bool:
        """Whether records' own pages are read."""
        return self.details or self.as_details

    @property
    def read_examples(self) -> Examples:
        return cast("Examples", self.examples or {})

    @property
    def follow_levels(self) -> Sequence[str]:
        """A selector or `AUTO` for each level of categories."""
        given: Any = () if self.follow is None else self.follow
        return given if isinstance(given, list | tuple) else [given]

    @property
    def each_values(self) -> Mapping[str, ReadValues]:
        return cast("Mapping[str, ReadValues]", self.each or {})

    @property
    def narrow_values(self) -> Mapping[str, ReadValues]:
        return cast("Mapping[str, ReadValues]", self.narrow or {})

    @property
    def searched(self) -> Mapping[str, ReadValues]:
        return {**self.each_values, **self.narrow_values}

    @property
    def value_table(self) -> ValueTable | None:
        """The file with a search in each row."""
        return cast("ValueTable | None", self.each_values.get(EVERY_ROW))

    @property
    def chosen_columns(self) -> Mapping[str, str] | None:
        """Each new name with its old one."""
        return self.columns if isinstance(self.columns, Mapping) else None


def numbered_list(lists: Sequence[Found], number: int) -> Found:
    """The one that `list_number` asks for."""
    if number > len(lists):
        raise UsageError(f"there is no list {number}: the page has {len(lists)}")
    return lists[number - 1]


def _chosen(columns: object) -> dict[str, str]:
    items: Any = columns.split(",") if isinstance(columns, str) else columns
    if isinstance(items, Mapping):
        pairs = list(items.items())
    elif isinstance(items, Sequence) and all(isinstance(item, str) for item in items):
        pairs = [(item.partition("=")[0].strip(), item.split("=", 1)[-1].strip()) for item in items]
    else:
        pairs = []
    if not pairs or not all(name and isinstance(name, str) for pair in pairs for name in pair):
        raise UsageError(f"`columns` takes names, each as NAME or as NEW=OLD, not {columns!r}")
    for at, (new, old) in enumerate(pairs):
        if new in dict(pairs[:at]) or (new in URL_COLUMNS and new != old):
            raise UsageError(f"the name {new!r} in `columns` is taken: choose another, as in NEW={old}")
    return dict(pairs)


def _require_selector(name: str, selector: object) -> None:
    """Before the first request."""
    if selector is None:
        return
    if not isinstance(selector, str) or not selector.strip():
        raise UsageError(f"`{name}` must be a CSS selector or an XPath, not {selector!r}")
    Page("<html>").elements.select(selector)


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= 1


def input_files(arguments: Mapping[str, Any]) -> list[tuple[str, Path]]:
    """Each existing file that these arguments and settings name, with what it is called. They need not be valid."""
    return [(what, Path(path)) for what, path in _files_in(arguments) if os.path.isfile(path)]  # noqa: PTH113


def _files_in(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str | Path]]:
    for name, value in arguments.items():
        if name in ("each", "narrow") and isinstance(value, Mapping):
            named = (f"@{str(values).removeprefix('@')}" if key == "@" else values for key, values in value.items())
            yield from (("a file of values", file[0]) for file in map(names_file, named) if file)
        if name == "source":
            yield from _source_files(value if isinstance(value, list | tuple) else [value])
        if not isinstance(value, str | os.PathLike):
            continue
        path = str(value)
        if name == "post" and (body := posted_file(value)):
            yield "the body to post", body
        if name in _FILES:
            yield _FILES[name], path
        if name in ("saved", "save"):
            yield "a saved site's index", Path(path, "pages.json")


def _source_files(sources: Iterable[object]) -> Iterator[tuple[str, str | Path]]:
    for path in (str(source) for source in sources if isinstance(source, str | os.PathLike)):
        yield "the source", local_path(path)
        if file := names_file(path):
            yield "the file of addresses", file[0]
        if os.path.isdir(path):  # noqa: PTH112
            yield from (("a source", page) for page in pages_in(Path(path)))
