"""From a search's values to its request: they go into the `{NAME}` places of the URL, and into the page's form."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from segmenter.cues.controls.controls import control_type
from segmenter.cues.status.obstacles import why_no_list
from segmenter.cues.status.verdict import PASSED, Verdict
from segmenter.errors import SegmenterError, UsageError
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.urls import is_web, resolve
from segmenter.pipeline.query import Query
from segmenter.pipeline.searches.sources import Source
from segmenter.pipeline.searches.value_files import ValueTable, folded
from segmenter.pipeline.searches.values import (
    EVERY_CHOICE,
    EVERY_ROW,
    Bounds,
    ReadValues,
    all_names,
    iso_date,
    names_in,
)
from segmenter.web.forms.posting import places_in, post_request
from segmenter.web.http.messages import Request, Typing
from segmenter.web.site import Checked, Site

if TYPE_CHECKING:
    from segmenter.web.forms.filling import Forms

_PLACE = regex(r"(?:\{|%7B)([^\s{}\"/&=]+?)(?:\}|%7D)", re.IGNORECASE)
_NO_WORD, _NO_NUMBER, _NO_DATE = "qzxjvkwq", "907911379", "1901-01-01"


class Address:
    """A source, with its places for values. It checks what can be checked with no request."""

    def __init__(self, source: Source, query: Query) -> None:
        self._source = source
        self._date_format = query.date_format
        given = query.searched
        is_url = bool(given) and isinstance(source, str) and is_web(source.strip())
        places = {unquote(name) for name in _PLACE.findall(str(source))} if is_url else set()
        self._body = None if query.post is None else str(query.post)
        places |= places_in(self._body) if self._body and given else set()
        table = query.value_table
        headings = table.header if table else ()
        known = [name for name in all_names(given) if name != EVERY_ROW]
        self.names = {name for name in places if name in known or folded(name) in map(folded, headings)}
        holder = "the URL or `post`" if self._body else "the URL"
        if unknown := sorted(filter(str.isidentifier, places - self.names)):  # braces round a GUID are the site's own
            names = ", ".join([*known, *headings])
            raise UsageError(f"{holder} has {{{unknown[0]}}}, but `each` has values only for {names}")
        if self._body and (unplaced := [name for name in known if name not in places]):
            name = unplaced[0]
            raise UsageError(f"{name!r} has no place: write {{{name}}} in a text of `post`, or in the URL")
        if self._body and table and not self.names:
            raise UsageError(f"no heading of the file has a place: write {{{table.header[0]}}} in a text of `post`")
        self.in_path = self.names & set(_PLACE.findall(str(source).partition("?")[0])) if is_url else set()
        self.in_host = self.in_path & set(_PLACE.findall("/".join(str(source).split("/")[:3])))
        for name in self.names & given.keys():
            if given[name] == EVERY_CHOICE:
                raise UsageError(f"* stands for a form's choices, and {{{name}}} is in {holder}: list its values")
            if name in self.in_path and any(value in (".", "..") for value in given[name]):
                way_out = f"take it out of the values of {name!r}"
                raise UsageError(f"no URL can have . or .. as a step of its path: {way_out}")
        firsts = {name: str(values[0]) for name, values in query.each_values.items() if type(values) is tuple}
        if table:
            first = dict(zip(map(folded, table.header), table.rows[0], strict=True))
            firsts |= {name: first[folded(name)] for name in self.names if folded(name) in first}
        self.first = self.filled(firsts)  # the source with the first search's values

    def filled(self, values: Mapping[str, str]) -> Source:
        """A place with no value, as before a search is narrowed, is left empty."""

        def value_of(place: re.Match[str]) -> str:
            name = unquote(place[1])
            return quote(_spelt(values.get(name, ""), self._date_format), safe="") if name in self.names else place[0]

        return _PLACE.sub(value_of, str(self._source)) if self.names else self._source

    def request(self, url: str, values: Mapping[str, str]) -> Request:
        """The request for a source that has no form, at its `filled` address."""
        if self._body is None:
            return Request(url, is_search=bool(values))
        spelt = {name: _spelt(values.get(name, ""), self._date_format) for name in self.names}
        return replace(post_request(url, self._body, spelt), is_search=True)


class SearchForm:
    """The searches of one source. Every name and choice is checked before any is sent."""

    def __init__(self, site: Site, query: Query, address: Address, start: Page | str) -> None:
        """`start` is `address.first`, opened."""
        self._site = site
        self._query = query
        self._address = address
        self._start = start
        self._fixed = dict(query.form or {})
        given = {key: values for key, values in query.searched.items() if key != EVERY_ROW}
        self._fields = [name for name in all_names(given) if name not in address.names]
        table = query.value_table
        may_name_fields = table and len(table.header) > len(address.names) and not query.post
        has_form = query.form is not None or self._fields or (may_name_fields and address.names == address.in_path)
        self._page = (start if isinstance(start, Page) else self._load(start)) if has_form else None
        self._page_url: Page | str | None = start  # None once the page's token is spent
        self._sent: dict[str, dict[str, str]] = {}  # for a name with every choice: the value of each label
        self._dates: dict[str, str] = {}  # the pattern of each field that gets dates
        rows = self._rows(table) if table else []
        self.values = {key: self._checked(key, values) for key, values in given.items()}
        self._axes = [
            rows if key == EVERY_ROW else [{key: it} for it in self._listed(key)] for key in query.each_values
        ]
        self.count = prod(map(len, self._axes))
        if self.count > query.settings.limits.searches:
            raise query.settings.limits.refusal("searches", f"`each` makes {self.count:,} searches")
        ranges = (bounds.values(key) for key, bounds in self.values.items() if isinstance(bounds, Bounds))
        self._whole = {name: end for ends in ranges for name, end in ends.items()}  # a range starts whole

    @property
    def names(self) -> list[str]:
        """Those of `each`, in the table's order."""
        return [name for axis in self._axes for name in axis[0]]

    def _listed(self, name: str) -> Sequence[str]:
        values = self.values[name]
        return () if isinstance(values, Bounds) else values

    def searches(self) -> Iterator[dict[str, str]]:
        for parts in product(*self._axes):
            yield {name: value for part in (*parts, self._whole) for name, value in part.items()}

    def nonsense(self) -> dict[str, str] | None:
        """Values like a real search's that find nothing. None if every name takes only its own choices."""
        values = next(self.searches())
        free = {
            name: self._listed(name) if name in self.values else [values[name]]
            for name in (*values, *(key for key, own in self.values.items() if not isinstance(own, Bounds)))
            if name not in self._address.in_host and not self._has_choices(name)
        }
        if not free:
            spare = self._page and _forms(self._page).text_field(self._others)
            return {**values, spare: _NO_WORD} if spare else None
        names = list(self._whole)[:2] or list(free)[:1]
        return values | {name: _nothing_like(free[name]) for name in names if name in free}

    def request(self, values: Mapping[str, str]) -> tuple[Request, Page | None]:
        """Begins a search, and loads its form if that is another page's or needs a new token.

        A source that is a page, with no form to send, is its own answer.
        """
        self._site.begin_search()
        url = resolve(str(self._address.filled(values)), "") if self._address.names else self._start
        if url is None:
            raise UsageError(f"{self._address.filled(values)!r} is not a valid URL: check the values in its host")
        if self._page is None:
            return (Request(url.url), url) if isinstance(url, Page) else (self._address.request(url, values), None)
        if url != self._page_url and isinstance(url, str):
            self._page_url = None
            self._page = self._load(url)
        typed = {name: self._typed(name, value) for name, value in values.items() if name not in self._address.names}
        request = self._filled_in(self._page, typed)
        if isinstance(request.action, Typing) and isinstance(url, str):
            request = replace(Request(url).then(request.action), form_text=request.form_text)
        has_token = request.method != "GET" and any(control_type(node) == "hidden" for node in self._page.find("input"))
        self._page_url = None if has_token else url
        return replace(request, is_search=True), None

    def _load(self, url: str) -> Page:
        """Fetch the form's page. A notice in its place does not stay in a saved site."""

        def check(request: Request, page: Page) -> Checked:
            try:
                self._filled_in(page, {})
            except SegmenterError:
                return Checked(page, Verdict.of(cause) if (cause := why_no_list(page)) else PASSED)
            return Checked(page, PASSED)

        return self._site.fetch(Request(url), check).page

    def _filled_in(self, page: Page, typed: Mapping[str, str]) -> Request:
        return _forms(page).search({**self._fixed, **typed}, self._fields)

    def _typed(self, name: str, value: str) -> str:
        if iso_date(value) and name not in self._dates and self._page is not None and not self._has_choices(name):
            self._dates[name] = self._query.date_format or _forms(self._page).field(name, self._others).date_pattern()
        return self._sent.get(name, {}).get(value) or _spelt(value, self._dates.get(name))

    @property
    def _others(self) -> list[str]:
        return [*self._fixed, *self._fields]

    def _has_choices(self, name: str) -> bool:
        field = _forms(self._page).field(name, self._others) if self._page and name in self._fields else None
        return field is not None and bool(field.choices() or field.has_hidden_choices)

    def _drawn_choices(self, name: str) -> dict[str, str]:
        """The browser opens the field, with the fixed values filled in, as its choices may depend on them."""
        from segmenter.web.forms.scripted import drawn_choices

        assert self._page is not None
        typing = self._filled_in(self._page, {}).action
        assert isinstance(typing, Typing)
        form = Request(self._start if isinstance(self._start, str) else self._start.url)
        return drawn_choices(self._site.page(form.then(typing._replace(choices_of=name))))

    def _rows(self, table: ValueTable) -> list[dict[str, str]]:
        """Each distinct row, with the values whose headings are places in the URL or fields."""
        places = {folded(name): name for name in self._address.names}
        taken = {*self._others, *self._query.searched}
        others = [name for name in table.header if name and folded(name) not in places and name not in taken]
        fields = _forms(self._page).fields_among(others, self._others, needed=not places) if self._page else []
        self._fields += fields
        if not self._fields and self._query.form is None:
            self._page = None
        names = [places.get(folded(name)) or (name if name in fields else "") for name in table.header]
        rows = (tuple((name, cell) for name, cell in zip(names, row, strict=True) if name) for row in table.rows)
        distinct = [dict(row) for row in dict.fromkeys(rows) if any(cell for _, cell in row)]
        if not distinct:
            raise UsageError(f"no row of the file has a value under {', '.join(filter(None, names))}")
        for name in fields:
            self._checked(name, tuple({row[name] for row in distinct} - {""}))
        return distinct

    def _checked(self, key: str, values: ReadValues) -> Sequence[str] | Bounds:
        assert not isinstance(values, ValueTable)
        if self._page is None or not set(names_in(key, values)) & set(self._fields):
            return values
        try:
            self._filled_in(self._page, {})
        except UsageError as error:
            raise UsageError(f"{error}; a name of `each` or `narrow` is a field, or {{NAME}} in the URL") from error
        if isinstance(values, Bounds):
            return values
        field = _forms(self._page).field(key, self._others)
        choices = field.choices()
        if values == EVERY_CHOICE:
            choices = self._drawn_choices(key) if field.has_hidden_choices else choices
            if not choices:
                raise UsageError(f"* stands for the choices of a select or radio buttons, and {key!r} has none")
            self._sent[key] = choices
            return list(choices)
        for value in values if choices else values[:1]:
            self._filled_in(self._page, {key: self._typed(key, value)})
        return values


def _forms(page: Page) -> Forms:
    from segmenter.web.forms.filling import Forms

    return Forms(page)


def _spelt(value: str, pattern: str | None) -> str:
    return day.strftime(pattern) if pattern and (day := iso_date(value)) else value


def _nothing_like(values: Sequence[str]) -> str:
    """A value that a site's checks let pass, as they do these, and that it has no record for."""
    if all(map(iso_date, values)):
        return _NO_DATE
    if not all(value.isdecimal() for value in values):
        return _NO_WORD
    widths = {len(value) for value in values}
    return _NO_NUMBER[: min(widths)] if len(widths) == 1 and min(widths) > 3 else _NO_NUMBER
