"""The user's headers and cookies, which go to the start origin and nowhere else."""

from __future__ import annotations

import base64
import re
import threading
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.cookiejar import Cookie, CookieJar
from pathlib import Path
from string import punctuation
from urllib.parse import quote, unquote_to_bytes, urlsplit

import requests
from requests.cookies import create_cookie, extract_cookies_to_jar
from requests.structures import CaseInsensitiveDict

from segmenter.errors import InputError, UsageError
from segmenter.files import read_text
from segmenter.lazy import regex
from segmenter.settings import Settings

_HEADER_NAME = regex(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = regex(r"[\x00-\x08\x0a-\x1f\x7f]")
_FIELD = r"([^\x00-\x1f\x7f]*)"
_COOKIE_LINE = regex(  # editors trim the tab before an empty value
    rf"(#HttpOnly_)?([^\s#]+?)(?::\d+)?\t(\w+)\t{_FIELD}\t(\w+)\t(?:-\d+|(\d{{0,20}})(?:\.\d*)?)\t{_FIELD}(?:\t{_FIELD})?\t*",
    re.ASCII,
)


class Credentials:
    """Two jars for all threads. Both take the cookies that servers set, and only the home jar has the user's."""

    def __init__(self, start_url: str, settings: Settings) -> None:
        self.headers = CaseInsensitiveDict(_checked(settings.headers))
        self._lock = threading.Lock()
        self._home: CookieJar = settings.session.cookies if settings.session else CookieJar()
        self._away = CookieJar()
        start = urlsplit(start_url)
        if start.username is not None:
            secret = b":".join(unquote_to_bytes(part or "") for part in (start.username, start.password))
            self.headers.setdefault("Authorization", f"Basic {base64.b64encode(secret).decode()}")
        # As a header, it would shut out the session cookie that the search form's page sets.
        for pair in self.headers.pop("Cookie", "").split(";"):
            name, _, value = pair.strip().partition("=")
            if name:
                self._home.set_cookie(make_cookie(name, value, start.hostname or ""))
        for cookie in () if settings.cookies is None else read_cookies(Path(settings.cookies)):
            self._home.set_cookie(cookie)

    def cookies(self) -> list[Cookie]:
        """Those of the start origin's jar, as they stand."""
        with self._lock:
            return list(self._home)

    def secrets(self) -> list[str]:
        return [*(cookie.value or "" for cookie in self.cookies()), *self.headers.values()]

    def cookie_header(self, url: str, *, home: bool) -> str | None:
        """Made here, because the jar that requests would copy the cookies to alters quoted values."""
        request = urllib.request.Request(url)
        with self._lock:
            (self._home if home else self._away).add_cookie_header(request)
        return request.get_header("Cookie")

    def take(self, response: requests.Response) -> None:
        with self._lock:
            for jar in (self._home, self._away):
                extract_cookies_to_jar(jar, response.request, response.raw)  # type: ignore[no-untyped-call, unused-ignore]

    def add(self, cookie: Cookie) -> None:
        """Keep a cookie that a script of the start origin set."""
        with self._lock:
            self._home.set_cookie(cookie)

    def remove(self, cookie: Cookie) -> None:
        """Forget a cookie that such a script deleted."""
        with self._lock, suppress(KeyError):
            self._home.clear(cookie.domain, cookie.path, cookie.name)


def read_cookies(path: Path) -> Iterator[Cookie]:
    """The cookies.txt that browsers, curl and wget write, with its session cookies, which are logins.

    The standard library's reader refuses many of these: wget adds the port, and a session's expiry is 0 or -1.
    """
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, "cookies file")), 1):
        if fields := _COOKIE_LINE.fullmatch(line):
            http_only, host, subdomains, folder, secure, expires, name, value = fields.groups("")
            name, value = (name, value) if name else (value, "")
            domain = f".{host.lstrip('.')}" if subdomains.upper() == "TRUE" else host
            cookie = make_cookie(_as_sent(name), _as_sent(value), domain, quote(folder or "/", punctuation))
            cookie.secure, cookie.expires = secure.upper() == "TRUE", int(expires or 0) or None
            if http_only:
                cookie.set_nonstandard_attr("HttpOnly", "")
            yield cookie
        elif line.strip() and (not line.lstrip().startswith("#") or line.startswith("#HttpOnly_")):
            # The line is not quoted: it may hold a secret.
            raise InputError(f"line {number} of {path} is not a cookie: export a cookies.txt, with seven fields a line")


def make_cookie(name: str, value: str, domain: str, path: str = "/") -> Cookie:
    if "." not in domain.lstrip(".") and ":" not in domain:  # the jar files a host such as localhost under `.local`
        domain = f"{domain.lstrip('.')}.local"
    cookie: Cookie = create_cookie(name, value, domain=domain.lower(), path=path, rest={})  # type: ignore[no-untyped-call, unused-ignore]
    return cookie


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise UsageError('a header has no valid name: write it as "Name: value"')
        if not isinstance(value, str) or _CONTROL.search(value):
            raise UsageError(f"the header {name} needs a value of one line of text")
    return {name: _as_sent(value.strip()) for name, value in headers.items()}


def _as_sent(text: str) -> str:
    """Headers go out as Latin-1, so this makes them go out as UTF-8."""
    return text.encode("utf-8", "replace").decode("latin-1")
