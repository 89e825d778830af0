"""One site as a run sees it: requests go in and pages come out, from the network, a saved site or files."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, TypeVar

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.status.obstacles import leads_home, obstacle, refresh_target
from segmenter.cues.status.verdict import ALWAYS, PASSED, Kind, Verdict
from segmenter.errors import FetchError, ResultWarning, SegmenterError, UsageError
from segmenter.page import Page
from segmenter.page.data.json_text import DamagedJsonError
from segmenter.page.decoding import EmptyPageError
from segmenter.page.urls import is_web, resolve
from segmenter.passwords import without_password, without_secrets
from segmenter.settings import Limits, Settings, StrPath
from segmenter.web.downloads import Download, Downloads, Fetched, Hops, PeerCheck
from segmenter.web.http.messages import Request, Response, StatusError, WrongPageError
from segmenter.web.http.scope import Scope
from segmenter.web.store.local import LocalFiles
from segmenter.web.store.saved import SavedSite

if TYPE_CHECKING:
    from segmenter.web.online import Online
    from segmenter.web.store.archives import Archive

_log = logging.getLogger(__name__)

_MOST_REFRESHES = 5
_FULL_PAGE = 50  # leaves; a page that only redirects has a line or two
_UNREADABLE = (WrongPageError, DamagedJsonError, EmptyPageError)  # another try may bring the page
_IGNORED = ResultWarning(
    "search-ignored", "the form came back as it was, so the search may not have run: name its button in `form`"
)


class HasVerdict(Protocol):
    @property
    def verdict(self) -> Verdict: ...


class Checked(NamedTuple):
    page: Page
    verdict: Verdict


Judged = TypeVar("Judged", bound=HasVerdict)


class Site:
    """`start_url` is http(s), a file whose neighbours may be read, or empty.

    With `saved`, pages come from that saved site or archive and no socket is opened. With `save`, pages that the
    folder lacks are fetched and added to it. Only one thread calls it.
    """

    def __init__(
        self, start_url: str, settings: Settings, *, saved: StrPath | None = None, save: StrPath | None = None
    ) -> None:
        if saved is not None and save is not None:
            raise UsageError("`saved` reads a site offline and `save` downloads one: give only one of them")
        self.warnings: list[ResultWarning] = []  # what the user should know of pages that did arrive
        self.is_halted = False
        self.is_offline = saved is not None
        self._settings = settings
        self._start_url = _absolute(start_url)
        self._scope = Scope(without_password(self._start_url), settings.allow_hosts)
        self._files = LocalFiles(start_url, settings.limits) if start_url.startswith("file:") else None
        if settings.render and saved is None and self._scope.start is None:
            cause = "`Settings(render=True)` runs the scripts of pages that it downloads"
            raise UsageError(f"{cause}: give the page's URL, not a file")
        self._folder = saved or save
        self._reused: dict[str, datetime] = {}  # when each page that came from the folder was saved
        self._archive = None if saved is None else _opened(Path(saved), settings.limits)
        self._online: Online | None = None
        self._result_page = ""  # the key of the one whose detail pages are being fetched
        self._in_session: dict[int, str] = {}  # the hash of each such detail page of this search, with its result page

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._online is not None:
            self._online.close()

    @property
    def notes(self) -> list[str]:
        """How much of the run is old."""
        if not self._reused:
            return []
        first, last = (f"{pick(self._reused.values()):%Y-%m-%d %H:%M}" for pick in (min, max))
        when = f"on {first}" if first == last else f"between {first} and {last}"
        return [f"{len(self._reused):,} page(s) came from {self._folder} and not from the site: saved {when} UTC"]

    @property
    def secrets(self) -> list[str]:
        """The values of the run's cookies and headers."""
        return self._online.client.credentials.secrets() if self._online else []

    def may_follow(self, url: str) -> bool:
        """Whether the URL is on the site and does not look like an action. Makes no request."""
        return self._refusal(url) is None

    def fetch(
        self,
        request: Request,
        check: Callable[[Request, Page], Judged],
        *,
        at_hand: Page | None = None,
        renew: Callable[[], Request] | None = None,
        is_final: Callable[[SegmenterError], bool] = lambda error: False,
    ) -> Judged:
        """What `check` makes of the page at the end of any redirects. It is asked for again as the verdict says.

        Only a page that is no failure is saved. `at_hand` is an answer that the caller has already, and `renew` gives
        the request for another try, where a form's token holds once. An error that `is_final` is raised at once.
        """
        for tries in count(1):
            try:
                fetched = Fetched(request, at_hand) if at_hand else self._get_page(request)
            except _UNREADABLE as error:
                verdict = Verdict(Kind.SOFT_ERROR, str(error), 0 if is_final(error) else ALWAYS)
                if not self._settle(Fetched(request, None), verdict, tries):
                    raise
            else:
                assert fetched.page is not None
                judged = check(request, fetched.page)
                if (at_hand and not renew) or not self._settle(fetched, judged.verdict, tries):
                    break
            request, at_hand = renew() if renew else request, None
        return judged

    def page(self, request: Request | str) -> Page:
        """A page of which nothing is expected. It is saved unless it is plainly an obstacle."""

        def check(request: Request, page: Page) -> Checked:
            cause = obstacle(page, request.url)
            return Checked(page, Verdict.of(cause) if cause else PASSED)

        request = Request(request) if isinstance(request, str) else request
        return self.fetch(request, check, is_final=lambda error: True).page

    def fetch_many(
        self, urls: Iterable[str], check: PeerCheck | None = None, at_hand: Mapping[str, Page] | None = None
    ) -> Iterator[tuple[str, Page | SegmenterError]]:
        """One detail page for each URL, in order. One that fails `check` at every try is an error, and is not saved."""
        room = 2 * self._settings.concurrency  # keeps the threads busy while the caller digests a page
        return Downloads(self._begin, self._settle, self._discard, check, room).pages(urls, at_hand or {})

    def refetch(self, request: Request) -> Page | None:
        """The page as the server gives it now. Nothing is kept. None if there is no server to ask."""
        return self._online.take_step(request).page(self._settings) if self._online and is_web(request.url) else None

    def begin_source(self, url: str) -> None:
        """From now on the scope is this address's. Credentials stay with the first."""
        self._scope.move_to(without_password(_absolute(url)))
        self._files = LocalFiles(url, self._settings.limits) if url.startswith("file:") else None
        if isinstance(store := self._online.store if self._online else self._archive, SavedSite):
            store.begin_source()

    def begin_search(self) -> None:
        """Keep nothing of the search before: in a session, its addresses now mean other pages."""
        self._result_page, self._in_session = "", {}
        if self._online is not None:
            self._online.begin_search()

    def turn_page(self, request: Request) -> None:
        """Before a later result page: drop the bodies that were kept so that nothing is downloaded twice."""
        self._result_page = request.key
        if self._online is not None:
            self._online.forget()

    def halt(self) -> None:
        """After an interrupt: from now on, only the pages that have arrived are to be had."""
        self.is_halted = True
        if self._online is not None:
            self._online.client.close()

    def _settle(self, fetched: Fetched, verdict: Verdict, tries: int) -> bool:
        """Save the page or drop it. True if it is to be asked for again; then the wait before that is over."""
        request, online = fetched.request, self._online
        if verdict.is_failure:
            _log.info("%s", verdict.reason)
        if online is None or not is_web(request.url):
            return False
        # What came from the folder has not been tried at all, and an older run may have saved a notice.
        is_doubtful = verdict.is_failure or verdict.retries > 0 or verdict.kind is Kind.NO_LIST
        is_old = is_doubtful and self._reused.pop(request.key, None) is not None
        again = not self.is_halted and (is_old or (tries <= verdict.retries and online.may_retry(request, tries)))
        if again or verdict.is_failure:
            self._discard(fetched)
        else:
            for hop, response in fetched.hops:
                online.save(hop, response)
        return again

    def _discard(self, fetched: Fetched) -> None:
        if self._online is not None:
            for request in {fetched.request, *dict(fetched.hops)}:
                self._online.discard(request)

    @property
    def _network(self) -> Online:
        if self._online is None:
            from segmenter.web.online import Online

            save = None if self._folder is None else Path(self._folder)
            self._online = Online(self._start_url, self._scope, self._settings, save, self.warnings)
        return self._online

    def _refusal(self, url: str) -> str | None:
        if self._files is not None and url.startswith("file:"):
            return None if self._files.includes(url) else "is not a page in the folder of the file that links to it"
        if self.is_offline and self._scope.start is None and is_web(url) and not changes_state(url):
            return None  # a page with no URL of its own has no site to stay on, and the saved site is all there is
        return self._scope.refusal(url)

    def _permitted(self, request: Request) -> Request:
        url = without_password(request.url)
        if url != request.url or not url.isascii() or " " in url:
            request = replace(request, url=_absolute(url))
        if refusal := self._refusal(request.url):
            raise FetchError(f"{url} {refusal}")
        return request

    def _get(self, request: Request) -> Response:
        if self._files is not None and request.url.startswith("file:"):
            return self._files.get(request)
        if self._archive is None:
            return self._network.get(request)
        response = self._archive.get(request) or (request.context and self._archive.get(replace(request, context="")))
        if not response:
            what = request.url if request.method == "GET" else f"the answer to this form at {request.url}"
            raise StatusError(f"{what} is not in the saved site (404): fetch it with `save`", status=404)
        return response

    def _start(self, request: Request) -> Callable[[], Response]:
        is_live = not self.is_offline and is_web(request.url)
        return self._network.start(request) if is_live else partial(self._get, request)

    def _get_page(self, request: Request) -> Fetched:
        """The form, a search or a result page. A failure is raised."""
        try:
            request = self._permitted(request)
            page, hops = self._arrive(request, self._get(request), self._get)
        except SegmenterError as error:
            _about(error, request)
            raise
        if request.form_text is not None and request.form_text == page.text() and _IGNORED not in self.warnings:
            self.warnings.append(_IGNORED)
        return Fetched(request, page, hops)

    def _begin(self, url: str) -> Download:
        """Begin to fetch a detail page. A failure is in what the download gives."""
        request = Request(url)
        # In a session, a link such as `?row=3` may mean another page from each result page.
        if self._in_session.get(hash(request.key), self._result_page) != self._result_page:
            request = replace(request, context=self._result_page)
        try:
            request = self._permitted(request)
            return partial(self._finish, request, self._start(request))
        except SegmenterError as error:
            return partial(Fetched, request, None, error=_about(error, request))

    def _finish(self, request: Request, wait: Callable[[], Response]) -> Fetched:
        try:
            page, hops = self._arrive(request, wait(), self._get_anew)
            if hops[0][1].in_session:
                self._in_session.setdefault(hash(request.key), self._result_page)
            if cause := obstacle(page, request.url):
                raise FetchError(f"{request.url}: {cause}")
            if leads_home(page, request.url):
                raise FetchError(f"{request.url}: the site answered with its front page, so the page is gone")
        except SegmenterError as error:
            return Fetched(request, None, error=_about(error, request))
        # Under its own link: the address that a refresh leads to may be the same for every record.
        return Fetched(request, page, [(request, hops[-1][1])])

    def _get_anew(self, request: Request) -> Response:
        if self._online is not None:
            self._online.discard(request)
        return self._start(request)()

    def _arrive(self, request: Request, response: Response, get: Callable[[Request], Response]) -> tuple[Page, Hops]:
        """The page at the end of any refreshes."""
        hops = [(request, response)]
        for _ in range(_MOST_REFRESHES):
            page = response.page(self._settings)
            if response.saved_at is not None:
                self._reused[hops[-1][0].key] = response.saved_at
            target = refresh_target(page)
            # A full page is of more use than the refusal.
            if target is None or (len(page.leaves) > _FULL_PAGE and not self.may_follow(target)):
                return page, hops
            if refusal := self._refusal(target):
                raise FetchError(f"{page.url} redirects to {target}, which {refusal}")
            onward = Request(without_password(target), referer=page.url)
            hops.append((onward, response := get(onward)))
        advice = "open it in a browser and give the URL where it ends"
        raise FetchError(f"{request.url} refreshes again and again: {advice}")


# Makes each run's site. `recording.py` puts another maker here, so that several runs share one site.
OPENER: ContextVar[Callable[..., Site]] = ContextVar("opener", default=Site)


def _opened(saved: Path, limits: Limits) -> SavedSite | Archive:
    if not os.path.isfile(saved):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return SavedSite(saved, limits)
    from segmenter.web.store.archives import Archive

    return Archive(saved, limits)


def _absolute(url: str) -> str:
    return (is_web(url) and resolve(url, "")) or url


def _about(error: SegmenterError, request: Request) -> SegmenterError:
    """Give a failure the address of the page that it befell."""
    error.url = error.url or without_secrets(request.url)
    return error
