"""The seeds of a run: where each of its lists starts. A plain run has one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from segmenter.errors import LoginError, SegmenterError, UsageError
from segmenter.page import Page
from segmenter.passwords import without_secrets
from segmenter.pipeline.query import Query
from segmenter.pipeline.searches.form import Address, SearchForm
from segmenter.pipeline.searches.sources import opened
from segmenter.pipeline.searches.values import Bounds
from segmenter.web.http.messages import Request
from segmenter.web.site import OPENER

if TYPE_CHECKING:
    from segmenter.pipeline.searches.following import Categories


class Seed(NamedTuple):
    source: int = 0  # its place among the run's sources, whose scope and guards it has
    values: Mapping[str, str] = {}
    narrowed: int = 0  # how many names of `narrow` are used up
    bounds: Bounds | None = None  # of the next name, if that is a range and has been halved
    link: Request | None = None  # to its category's page


class Seeds:
    """Opens the run's site, gives its seeds one by one, and makes each one's request."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self._sources = query.sources
        addresses = [Address(source, query) for source in self._sources[: None if query.searched else 1]]
        self._current = 0
        self._form: SearchForm | None = None
        self._start: Page | str | None = None
        try:
            self._start = opened(addresses[0].first, query.settings)
        except SegmenterError:
            if len(self._sources) == 1:
                raise
        self.site = OPENER.get()(_url_of(self._start or ""), query.settings, saved=query.saved, save=query.save)
        self.count = len(self._sources)  # as far as is known, with the parts of those that were split
        self._categories: Categories | None = None
        self.names: list[str] = []  # of the values that the table has columns for

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.site.__exit__(*error)

    def __iter__(self) -> Iterator[Seed]:
        if not self.query.follow:
            return self._searches()
        from segmenter.pipeline.searches.following import Categories

        categories = self._categories = Categories(self.site, self.query)
        return (below for seed in self._searches() for below in self._below(seed, categories))

    def _below(self, seed: Seed, categories: Categories) -> Iterator[Seed]:
        """The seeds of the lists that a search's page leads to."""
        self.names += [name for name in categories.columns if name not in self.names]
        others = self.count - 1 - categories.count
        try:
            for names, link in categories.below(*self.request(seed), partial(self.resume, seed)):
                self.count = others + categories.count
                yield seed._replace(values={**seed.values, **names}, link=link)
        except SegmenterError as error:
            if isinstance(error, UsageError | LoginError) or (len(self._sources) == 1 and not self.query.searched):
                raise
            yield seed._replace(link=categories.failed(error))

    def _searches(self) -> Iterator[Seed]:
        for source in range(len(self._sources)):
            seed = Seed(source)
            try:
                form = self._form_of(seed) if self.query.searched else None
            except SegmenterError as error:
                if len(self._sources) == 1 or isinstance(error, UsageError | LoginError):
                    raise
                form = None  # its request fails in turn
            if form is not None:
                self.count += form.count - 1
                self.names = self.names or form.names
            yield from (seed._replace(values=values) for values in (form.searches() if form else [{}]))

    def request(self, seed: Seed) -> tuple[Request, Page | None]:
        """The request for its first page, and that page if the source is one. The site is then in its scope."""
        if seed.link is not None and self._categories is not None:
            self.resume(seed)
            return seed.link, self._categories.answer(seed.link)
        return self._form_of(seed).request(seed.values)

    def is_given(self, seed: Seed) -> bool:
        """Whether its first page is a file or the caller's own, and no answer to a request."""
        self._enter(seed)
        return isinstance(self._start, Page) and self.query.form is None and not (self.query.searched or seed.link)

    def resume(self, seed: Seed) -> None:
        """Go back to a seed whose request was made earlier, and keep nothing of the searches since."""
        self._enter(seed)
        self.site.begin_search()

    def nonsense(self, like: Seed) -> Seed | None:
        """A search that shows what the site's page for no hit looks like."""
        values = self._form_of(like).nonsense() if self.query.searched and not like.link else None
        return like._replace(values=values) if values else None

    def narrower(self, seed: Seed) -> tuple[str, list[Seed]]:
        """The parts of a capped search, by the next name of `narrow` that can split it, with that name."""
        for place, name in list(enumerate(self.query.narrow_values))[seed.narrowed :]:
            whole = self._form_of(seed).values[name]
            if not isinstance(whole, Bounds):
                values = ({**seed.values, name: value} for value in whole)
                return name, [seed._replace(values=own, narrowed=place + 1, bounds=None) for own in values]
            if halves := (seed.bounds if seed.bounds and place == seed.narrowed else whole).halves():
                ends = {half: {**seed.values, **half.values(name)} for half in halves}
                return name, [seed._replace(values=own, narrowed=place, bounds=half) for half, own in ends.items()]
        return "", []

    def described(self, seed: Seed) -> dict[str, str]:
        """Its values, after its source if the run has several."""
        source = self._sources[seed.source]
        name = without_secrets(source.url or f"page {seed.source + 1}" if isinstance(source, Page) else str(source))
        return {"source": name, **seed.values} if isinstance(self.query.source, tuple) else dict(seed.values)

    def _enter(self, seed: Seed) -> None:
        if seed.source != self._current:
            self._current, self._form, self._start = seed.source, None, None
        if self._start is None:
            self._start = opened(Address(self._sources[seed.source], self.query).first, self.query.settings)
            self.site.begin_source(_url_of(self._start))

    def _form_of(self, seed: Seed) -> SearchForm:
        self._enter(seed)
        if self._form is None:
            assert self._start is not None
            address = Address(self._sources[seed.source], self.query)
            self._form = SearchForm(self.site, self.query, address, self._start)
        return self._form


def _url_of(start: Page | str) -> str:
    return start.given_url if isinstance(start, Page) else start
