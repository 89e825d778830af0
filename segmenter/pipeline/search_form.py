"""Sending one search after another: the values go into the `{NAME}` places of the URL, and into the page's form."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from urllib.parse import quote, unquote

from segmenter.cues.controls.controls import control_type
from segmenter.errors import UsageError
from segmenter.page import Page
from segmenter.page.urls import is_web, resolve
from segmenter.pipeline.opening import filled_in
from segmenter.pipeline.query import Query, Source
from segmenter.pipeline.searches.values import EVERY_CHOICE, Values
from segmenter.web.forms.filling import choices_of, search_request
from segmenter.web.http.messages import Request
from segmenter.web.site import Site

_PLACE = re.compile(r"(?:\{|%7B)([^\s{}\"/&=]+?)(?:\}|%7D)", re.IGNORECASE)


class Address:
    """The source, with its places for values. It checks what can be checked with no request."""

    def __init__(self, query: Query) -> None:
        self._source = query.source
        given = {**(query.each or {}), **(query.narrow or {})}
        is_url = isinstance(query.source, str) and is_web(query.source.strip())
        places = {unquote(name) for name in _PLACE.findall(str(query.source))} if is_url else set()
        self.names = places & given.keys()
        if unknown := sorted(filter(str.isidentifier, places - self.names)):  # braces round a GUID are the site's own
            raise UsageError(f"the URL has {{{unknown[0]}}}, but `each` has values only for {', '.join(given)}")
        for name in self.names:
            if given[name] == EVERY_CHOICE:
                raise UsageError(f"* stands for a form's choices, and {{{name}}} is in the URL: list its values")
            if {".", ".."} & set(given[name]) and name in _PLACE.findall(str(query.source).partition("?")[0]):
                raise UsageError(
                    f"no URL can have . or .. as a step of its path: take it out of the values of {name!r}"
                )

    def source(self, values: Mapping[str, str]) -> Source:
        """A place with no value, as before a search is narrowed, is left empty."""

        def filled(place: re.Match[str]) -> str:
            name = unquote(place[1])
            return quote(values.get(name, ""), safe="") if name in self.names else place[0]

        return _PLACE.sub(filled, str(self._source)) if self.names else self._source


class SearchForm:
    """`start` is the source with the first search's values. Every name and choice is checked before any search."""

    def __init__(self, site: Site, query: Query, address: Address, start: Page | str) -> None:
        self._site = site
        self._address = address
        self._start = start
        self._fixed = dict(query.form or {})
        given = {**(query.each or {}), **(query.narrow or {})}
        self._fields = [name for name in given if name not in address.names]
        self._has_form = query.form is not None or bool(self._fields)
        self.page = (start if isinstance(start, Page) else site.page(start)) if self._has_form else None
        self._page_url: Page | str | None = start  # None once the page's token is spent
        self._sent: dict[str, dict[str, str]] = {}  # for a name with every choice: the value of each label
        self.values = {name: self._checked(name, values) for name, values in given.items()}
        self._each = list(query.each or ())
        self.count = prod(len(self.values[name]) for name in self._each)
        if self.count > query.settings.limits.searches:
            raise query.settings.limits.refusal("searches", f"`each` makes {self.count:,} searches")

    def searches(self) -> Iterator[dict[str, str]]:
        for values in product(*(self.values[name] for name in self._each)):
            yield dict(zip(self._each, values, strict=True))

    def request(self, values: Mapping[str, str]) -> Request:
        """Begins a search, and loads its form if that is another page's or needs a new token."""
        self._site.begin_search()
        url = resolve(str(self._address.source(values)), "") if self._address.names else self._start
        if url is None:
            raise UsageError(f"{self._address.source(values)!r} is not a valid URL: check the values in its host")
        if self.page is None:
            return Request(str(url))
        if url != self._page_url and isinstance(url, str):
            self._page_url = None
            self.page = self._site.page(url)
        typed = {
            name: self._sent.get(name, {}).get(values[name], values[name]) for name in self._fields if name in values
        }
        request = filled_in(self._site, self.page, {**self._fixed, **typed}, self._fields)
        has_token = request.method != "GET" and any(control_type(node) == "hidden" for node in self.page.find("input"))
        self._page_url = None if has_token else url
        return request

    def _checked(self, name: str, values: Values) -> Sequence[str]:
        if self.page is None or name not in self._fields:
            return list(map(str, values))
        try:
            filled_in(self._site, self.page, self._fixed, self._fields)
        except UsageError as error:
            raise UsageError(f"{error}; a name of `each` or `narrow` is a field, or {{NAME}} in the URL") from error
        choices = choices_of(self.page, name, [*self._fixed, *self._fields])
        if values == EVERY_CHOICE:
            if not choices:
                raise UsageError(f"* stands for the choices of a select or radio buttons, and {name!r} has none")
            self._sent[name] = choices
            return list(choices)
        for value in values if choices else ():
            search_request(self.page, {**self._fixed, name: str(value)}, self._fields)
        return list(map(str, values))
