"""Requests and responses as plain data."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field

from segmenter.errors import FetchError
from segmenter.page import Page
from segmenter.page.urls import canonical
from segmenter.settings import Settings

_USER_INFO = re.compile(r"(?<=://)[^/?#\s]*@")


@dataclass(frozen=True)
class Request:
    url: str
    method: str = "GET"
    body: bytes = field(default=b"", repr=False)
    content_type: str = ""
    referer: str = field(default="", compare=False, repr=False)  # the page whose form or pager this came from
    is_search: bool = field(default=False, compare=False, repr=False)  # it sends the search form

    @property
    def name(self) -> str:
        """What a saved site files the answer under. A body may hold a secret, so only its digest shows."""
        return self._with_body(self.url.partition("#")[0])

    @property
    def key(self) -> str:
        """Equal for the same request, however its URL is written."""
        return self._with_body(canonical(self.url))

    def _with_body(self, url: str) -> str:
        return url if self.method == "GET" else f"{self.method} {url} {hashlib.sha256(self.body).hexdigest()[:32]}"


@dataclass(frozen=True)
class Response:
    """A successful answer, after any redirects."""

    url: str
    content_type: str
    body: bytes = field(repr=False)
    in_session: bool = False  # cookies came or went with it, so it may depend on the requests before it
    rendered: bool = False  # the body is a browser's document after its scripts ran

    def page(self, settings: Settings) -> Page:
        encoding = None if self.rendered else settings.encoding
        return Page(self.body, self.url, content_type=self.content_type, encoding=encoding, limits=settings.limits)


class StatusError(FetchError):
    """The server answered, but not with the page."""


def without_password(text: str) -> str:
    """The text with `user:password@` taken out of its URLs."""
    return _USER_INFO.sub("", text)
