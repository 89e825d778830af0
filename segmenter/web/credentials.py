"""The user's headers and cookies, which go to the start origin and nowhere else."""

from __future__ import annotations

import base64
import re
import threading
from collections.abc import Mapping
from http.cookiejar import Cookie, CookieJar
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.cookies import RequestsCookieJar, create_cookie, extract_cookies_to_jar
from requests.structures import CaseInsensitiveDict

from segmenter.errors import InputError, UsageError
from segmenter.files import read_text
from segmenter.settings import Settings

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_HTTP_ONLY = "#HttpOnly_"


class Credentials:
    """Two jars for all threads. Both take the cookies that servers set, and only the home jar has the user's."""

    def __init__(self, start_url: str, settings: Settings) -> None:
        self.headers = CaseInsensitiveDict(_checked(settings.headers))
        self._lock = threading.Lock()
        self._home: CookieJar = settings.session.cookies if settings.session else RequestsCookieJar()
        self._away: CookieJar = RequestsCookieJar()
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

    def cookies(self, *, home: bool) -> RequestsCookieJar:
        """A copy, which another thread's answer cannot change while it is read."""
        jar = RequestsCookieJar()
        with self._lock:
            for cookie in self._home if home else self._away:
                jar.set_cookie(cookie)
        return jar

    def take(self, response: requests.Response) -> None:
        with self._lock:
            for jar in (self._home, self._away):
                extract_cookies_to_jar(jar, response.request, response.raw)  # type: ignore[no-untyped-call, unused-ignore]

    def add(self, cookie: Cookie) -> None:
        """Keep a cookie that a script of the start origin set."""
        with self._lock:
            self._home.set_cookie(cookie)


def read_cookies(path: Path) -> list[Cookie]:
    """The cookies.txt that browsers export. The standard library's reader drops session cookies, which are logins.

    An error never quotes a line, as it may hold a secret.
    """
    cookies = []
    for number, line in enumerate(read_text(path, "cookies file").split("\n"), 1):
        if not line.strip() or (line.lstrip().startswith("#") and not line.startswith(_HTTP_ONLY)):
            continue
        parts = line.removeprefix(_HTTP_ONLY).rstrip("\r").split("\t")
        parts += [""] if len(parts) == 6 else []  # editors trim the tab before an empty value
        if (
            len(parts) != 7
            or not re.fullmatch(r"(?:-?[0-9]{1,20}(?:\.[0-9]*)?)?", parts[4])
            or _CONTROL.search(line[:-1])
        ):
            raise InputError(f"line {number} of {path} is not a cookie: export a cookies.txt, with seven fields a line")
        domain, subdomains, cookie_path, secure, expires, name, value = parts
        domain = "." + domain.lstrip(".") if subdomains.upper() == "TRUE" else domain
        cookie = make_cookie(_as_sent(name), _as_sent(value), domain, cookie_path or "/")
        cookie.secure = secure.upper() == "TRUE"
        cookie.expires = max(int(float(expires or 0)), 0) or None
        cookie.discard = cookie.expires is None
        if line.startswith(_HTTP_ONLY):
            cookie.set_nonstandard_attr("HttpOnly", "")
        cookies.append(cookie)
    return cookies


def make_cookie(name: str, value: str, domain: str, path: str = "/") -> Cookie:
    # The standard library files the cookies of a host with no dot, such as localhost, under `.local`.
    domain = domain.lower() if "." in domain.lstrip(".") or ":" in domain else f"{domain.lower().lstrip('.')}.local"
    cookie: Cookie = create_cookie(name, value, domain=domain, path=path, rest={})  # type: ignore[no-untyped-call, unused-ignore]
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
