"""Requests and responses as plain data."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

from segmenter.cues.paging.extent import TOTAL_HEADERS
from segmenter.errors import FetchError
from segmenter.page import Node, Page
from segmenter.page.urls import canonical, without_anchor
from segmenter.passwords import without_password
from segmenter.settings import Settings

MOST_REDIRECTS = 10
ACCEPTS_JSON = "application/json, */*;q=0.8"
BLANK = b"<!-- the answer was empty -->"
KEPT_HEADERS = ("link", "refresh", *TOTAL_HEADERS)  # those of a response that say something of the list


class Element(NamedTuple):
    """How the browser finds a node of its last snapshot again."""

    tag: str
    classes: str
    number: int  # among the elements with that tag and those classes
    of: int  # how many they are: if the browser counts otherwise, it presses nothing


def element_of(page: Page, node: Node) -> Element:
    classes = node.attrs.get("class", "")
    alike = [other for other in page.find(node.tag) if other.attrs.get("class", "") == classes]
    return Element(node.tag, classes, alike.index(node), len(alike))


class Action(NamedTuple):
    """A press in the browser, or with no control a scroll."""

    control: Element | None
    last_row: Element
    read_rows: tuple[Element, Element] | None  # from the one up to the other, rows need not be shown again


class Typing(NamedTuple):
    """A search in the browser. Each field goes by the user's name for it, with its texts or choices."""

    values: tuple[tuple[str, tuple[str, ...]], ...]
    choices_of: str | None = None  # this field is opened to read its choices, and no search is run


@dataclass(frozen=True)
class Request:
    url: str
    method: str = "GET"
    body: bytes = field(default=b"", repr=False)
    content_type: str = ""
    context: str = field(default="", repr=False)  # the result page, where a session gives the link a meaning for each
    referer: str = field(default="", compare=False, repr=False)  # the page whose form or pager this came from
    is_search: bool = field(default=False, compare=False, repr=False)  # it sends the search form
    is_login: bool = field(default=False, compare=False, repr=False)  # it is sent once, whatever comes of it
    form_text: str | None = field(default=None, compare=False, repr=False)  # a search must change what this page shows
    headers: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)  # as a page's script adds
    accept: str = field(default="", compare=False, repr=False)  # if not a page of HTML
    action: Action | Typing | None = field(default=None, compare=False, repr=False)  # done in the browser ...
    after: Request | None = field(default=None, compare=False, repr=False)  # ... on the page that this gave

    def then(self, action: Action | Typing) -> Request:
        """A step in the browser. Its name follows from the steps before it, and not from the page's markup."""
        kind = action if isinstance(action, Typing) else "press" if action.control else "scroll"
        body = json.dumps([self.without_route.key, kind]).encode()
        return Request(self.url, "STEP", body, action=action, after=self)

    @property
    def without_route(self) -> Request:
        """The request as the server sees it, and as saved sites filed it before they told routes apart."""
        return replace(self, url=self.url.partition("#")[0])

    def redirected(self, status: int, url: str) -> Request:
        """What a browser sends next. Only 307 and 308 keep the method and the body."""
        if status in (307, 308):
            return replace(self, url=url)
        return Request(url, referer=self.referer, accept=self.accept)

    @property
    def name(self) -> str:
        """What a saved site files the answer under. A body may hold a secret, so only its digest shows."""
        return self._with_body(without_anchor(self.url))

    @property
    def key(self) -> str:
        """Equal for the same request, however its URL is written."""
        return self._with_body(canonical(self.url))

    def _with_body(self, url: str) -> str:
        if self.context:
            return f"ON {hashlib.sha256(self.context.encode('utf-8', 'replace')).hexdigest()[:24]} {url}"
        return url if self.method == "GET" else f"{self.method} {url} {hashlib.sha256(self.body).hexdigest()[:32]}"


class DataCall(NamedTuple):
    """JSON that a page's script fetched."""

    request: Request
    answer: bytes


@dataclass(frozen=True)
class Response:
    """A successful answer, after any redirects."""

    url: str
    content_type: str
    body: bytes = field(repr=False)
    in_session: bool = False  # cookies came or went with it, so it may depend on the requests before it
    rendered: bool = False  # the body is a browser's document after its scripts ran
    headers: Mapping[str, str] = field(default_factory=dict)  # the `KEPT_HEADERS`
    saved_at: datetime | None = field(default=None, compare=False)  # if it was read from a saved site's folder
    calls: tuple[DataCall, ...] = field(default=(), compare=False, repr=False)  # while it was rendered; never saved

    def page(self, settings: Settings) -> Page:
        encoding = None if self.rendered else settings.encoding
        body = self.body if self.body.strip() or "refresh" not in self.headers else BLANK
        page = Page(body, self.url, content_type=self.content_type, encoding=encoding, limits=settings.limits)
        page.headers, page.rendered = self.headers, self.rendered
        if self.calls:
            _CALLS[page] = self.calls
        return page


_CALLS: WeakKeyDictionary[Page, tuple[DataCall, ...]] = WeakKeyDictionary()


def calls_behind(page: Page) -> tuple[DataCall, ...]:
    """The JSON that the page's scripts fetched, if it has just been rendered."""
    return _CALLS.get(page, ())


class StatusError(FetchError):
    """The server answered, but not with the page."""

    response: Response | None = None  # of a 404, which may be a search's page for no hit


class WrongPageError(FetchError):
    """The server answered as if all were well, but not with the page. Another try may bring it."""


def kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): without_password(value) for name, value in headers.items() if name.lower() in KEPT_HEADERS}
