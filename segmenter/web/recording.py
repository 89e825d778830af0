"""One site for several runs: what the first has fetched, the later ones get again with no request."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from segmenter.cues.status.verdict import Verdict
from segmenter.errors import FetchError, SegmenterError
from segmenter.page.urls import is_web
from segmenter.settings import Settings, StrPath
from segmenter.web.downloads import Download, Fetched
from segmenter.web.http.client import Client
from segmenter.web.http.messages import Request, Response
from segmenter.web.site import OPENER, Site

_ASSET_SUFFIXES = frozenset(".avif .css .gif .ico .jpeg .jpg .otf .png .svg .ttf .webp .woff .woff2".split())


class _Key(NamedTuple):
    """In a session, an address means another page after another search, and from another result page."""

    search: str
    result_page: str | None  # None unless it is a detail page
    request: str


class RecordingSite(Site):
    """Within one run it is a plain site. It stays open between runs, with its session, until `close`."""

    def __init__(self, start_url: str, settings: Settings, **folders: StrPath | None) -> None:
        super().__init__(start_url, settings, **folders)
        self._source = self._first_source = start_url
        self._search = ""
        self._recorded: dict[_Key, Fetched] = {}
        self._earlier: dict[_Key, Fetched] = {}  # by the runs before this one
        self._replayed: set[str] = set()
        self._wrong: set[str] = set()
        self._own_client: Client | None = None

    def __exit__(self, *_: object) -> None:
        self.is_halted = False
        if self._folder is not None and self._online is not None:  # other runs may want to save there
            self._online.close()
            self._online = None

    def close(self) -> None:
        super().__exit__()
        if self._own_client is not None:
            self._own_client.close()

    def begin_run(self) -> None:
        if self._source != self._first_source:
            self.begin_source(self._first_source)
        self._search, self._result_page = "", ""
        self.replay()

    def replay(self) -> None:
        """From now on, what has been fetched so far needs no request."""
        self._earlier, self._replayed = dict(self._recorded), set()

    def begin_source(self, url: str) -> None:
        super().begin_source(url)
        self._source = url

    def end_early(self) -> None:
        """The run gives the rows that it has in hand, and then stops as after an interrupt."""
        self.is_halted = True

    def answers(self) -> Iterator[tuple[Request, Response]]:
        """Each page that came and was not found to be a wrong one."""
        for fetched in self._recorded.values():
            yield from fetched.hops if fetched.request.key not in self._wrong else ()

    def may_fetch_asset(self, url: str) -> bool:
        """Whether a style sheet, picture or font is within the run's scope, and in its saved site if it has one."""
        if url.startswith("file:"):
            return self._files is not None and self._files.includes(url, _ASSET_SUFFIXES)
        with suppress(SegmenterError):
            if is_web(url) and self.may_follow(url):
                return self._archive is None or self._archive.get(Request(url)) is not None
        return False

    def asset(self, url: str) -> Response:
        """A style sheet, picture or font, with the guards and the manners of a page. Any thread may call it."""
        if not self.may_fetch_asset(url):
            raise FetchError(f"{url} is outside the run's scope")
        if self._archive is not None or not is_web(url):
            return self._get(Request(url))
        if (online := self._online) is not None:
            return online.client.fetch(Request(url))
        self._own_client = self._own_client or Client(self._start_url, self._scope, self._settings)
        return self._own_client.fetch(Request(url))

    def _get_page(self, request: Request) -> Fetched:
        self._search = request.key if request.is_search else self._search
        key = _Key(self._search, None, request.key)
        if (fetched := self._earlier.get(key)) is not None:
            self._replayed.add(fetched.request.key)
            return fetched
        return self._record(key, super()._get_page(request))

    def _begin(self, url: str) -> Download:
        key = _Key(self._search, self._result_page, Request(url).key)
        if (fetched := self._earlier.get(key)) is not None:
            self._replayed |= {fetched.request.key, key.request}
            return partial(self._parsed_again, fetched)
        download = super()._begin(url)
        return lambda: self._record(key, download())

    def _record(self, key: _Key, fetched: Fetched) -> Fetched:
        """Detail pages are kept as bytes: parsed, thousands would fill the memory."""
        self._recorded[key] = fetched if key.result_page is None else fetched._replace(page=None)
        self._wrong.discard(fetched.request.key)
        return fetched

    def _parsed_again(self, fetched: Fetched) -> Fetched:
        return fetched if fetched.error else fetched._replace(page=fetched.hops[-1][1].page(self._settings))

    def _settle(self, fetched: Fetched, verdict: Verdict, tries: int) -> bool:
        if verdict.is_failure:
            self._wrong.add(fetched.request.key)
        return fetched.request.key not in self._replayed and super()._settle(fetched, verdict, tries)

    def _discard(self, fetched: Fetched) -> None:
        if fetched.request.key not in self._replayed:
            super()._discard(fetched)


class Recorder:
    """Gives the runs of one source the same site. They must not overlap."""

    def __init__(self) -> None:
        self._site: RecordingSite | None = None

    @property
    def site(self) -> RecordingSite:
        assert self._site is not None, "no run has begun"
        return self._site

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For the runs that this thread starts meanwhile."""
        token = OPENER.set(self._open)
        try:
            yield
        finally:
            OPENER.reset(token)

    def close(self) -> None:
        if self._site is not None:
            self._site.close()

    def _open(self, start_url: str, settings: Settings, **folders: StrPath | None) -> Site:
        self._site = self._site or RecordingSite(start_url, settings, **folders)
        self._site.begin_run()
        return self._site
