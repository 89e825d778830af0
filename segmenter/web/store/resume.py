"""Going on where an earlier run stopped, when that run's session is gone.

A saved site holds no cookies, and the tokens in its pages have expired. Asking for the next page with them may fail
or, worse, answer with another list. So the first steps are taken again, and the tokens in them are compared with
the saved ones. A request that comes from a saved page is then sent with the new tokens, and saved under the old.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from urllib.parse import quote_plus, unquote_to_bytes

from segmenter.cues.controls.controls import control_type
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.urls import canonical
from segmenter.settings import Settings
from segmenter.web.http.messages import Request, Response

_PARAMETER = regex(r"(?:^|(?<=[?&;]))([^?&;=#/]+)=([^?&;#]*)")
_PART = re.compile(rb'(; name="([^"]*)"\r\n\r\n)(.*?)(?=\r\n--)', re.DOTALL)

_Token = tuple[bytes, bytes]
_Source = Callable[[Request], Response]


class TokenRenewal:
    """The steps that the saved site answered in this run, and that the server has therefore not seen."""

    def __init__(self, saved: _Source, live: _Source, settings: Settings) -> None:
        self._saved = saved
        self._live = live
        self._settings = settings
        self._steps: deque[Request] = deque()
        self._opening = 0  # the steps still to take up to and including the search
        self._renewed: dict[_Token, bytes] = {}  # an old token, and the value that has replaced it
        self._fresh: set[_Token] = set()
        self._changing: set[bytes] = set()  # the names of tokens
        self._lead: set[Request] | None = None  # the steps before the first of several searches
        self._is_new = True
        self.has_session = False

    def add(self, request: Request, *, in_session: bool) -> None:
        if request not in self._steps:
            self._steps.append(request)
        if self._is_new or request.is_search or (in_session and not self.has_session):
            self._opening = len(self._steps)
        self._is_new = False
        self.has_session = self.has_session or in_session

    def remove(self, request: Request) -> None:
        """The saved answer was wrong, and is gone."""
        if request in self._steps:
            self._opening -= self._steps.index(request) < self._opening
            self._steps.remove(request)

    def begin_search(self) -> None:
        """The server need not see the earlier search again, but only the steps that led to its form."""
        if self._lead is None:
            self._lead = set(takewhile(lambda step: not step.is_search, self._steps))
        self._steps = deque(step for step in self._steps if step in self._lead)
        self._opening, self._is_new = min(self._opening, len(self._steps)), True

    def __bool__(self) -> bool:
        return bool(self._steps)

    def renewed(self, request: Request) -> Request:
        """The request as the present session must send it. Takes as few of the old steps again as that needs."""
        while self._steps and (self._opening or self._is_stale(request)):
            self._retake()
        return self._translated(request)

    def renewed_link(self, request: Request) -> Request:
        """The same for a record's link, in which nothing but a session id may change."""
        while self._opening:
            self._retake()
        translated = self._translated(request)
        return translated if canonical(translated.url) == canonical(request.url) else request

    def _retake(self) -> None:
        step = self._steps[0]
        old = _tokens(self._saved(step).page(self._settings))
        new = _tokens(self._live(self._translated(step)).page(self._settings))
        self._steps.popleft()
        self._opening = max(self._opening - 1, 0)
        for name, values in old.items():
            for before, after in zip(values, new.get(name, ()), strict=False):
                self._fresh.add((name, after))
                if before != after:
                    self._renewed[name, before] = after
                    self._changing.add(name)

    def _is_stale(self, request: Request) -> bool:
        """It carries a token from a page that has not been fetched again yet, as ASP.NET's view state is."""
        written = _PARAMETER.findall(f"?{request.body.decode('latin-1')}&{request.url}")
        tokens = {(_plain(name), _plain(value)) for name, value in written}
        tokens.update((name, value) for _, name, value in _PART.findall(request.body))
        return any(name in self._changing for name, _ in tokens - self._fresh - self._renewed.keys())

    def _translated(self, request: Request) -> Request:
        def in_query(match: re.Match[str]) -> str:
            value = self._renewed.get((_plain(match[1]), _plain(match[2])))
            return match[0] if value is None else f"{match[1]}={quote_plus(value, '*')}"

        if request.content_type.startswith("multipart/"):
            body = _PART.sub(lambda part: part[1] + self._renewed.get((part[2], part[3]), part[3]), request.body)
        else:
            body = _PARAMETER.sub(in_query, request.body.decode("latin-1")).encode("latin-1")
        return replace(request, url=_PARAMETER.sub(in_query, request.url), body=body)


def _tokens(page: Page) -> dict[bytes, list[bytes]]:
    """What may belong to a session: hidden fields, and parameters that have one value in all the page's links."""
    in_links: defaultdict[bytes, set[bytes]] = defaultdict(set)
    for node in page.find("a", "form", "link"):
        for name, value in _PARAMETER.findall(node.attrs.get("href") or node.attrs.get("action", "")):
            in_links[_plain(name)].add(_plain(value))
    tokens = defaultdict(list, {name: list(values) for name, values in in_links.items() if len(values) == 1})
    for node in page.find("input"):
        if control_type(node) == "hidden":
            field, content = (node.attrs.get(key, "").encode(page.encoding, "replace") for key in ("name", "value"))
            tokens[field].append(content)
    return tokens


def _plain(written: str) -> bytes:
    return unquote_to_bytes(written.replace("+", " "))
