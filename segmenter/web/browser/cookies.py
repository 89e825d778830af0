"""Keeping the run's cookies and the browser's in step. Scripts read and set them; only the client sends any."""

from __future__ import annotations

from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from segmenter.web.http.credentials import Credentials, make_cookie
from segmenter.web.http.scope import Origin

_Place = tuple[str, str]  # a cookie's name and path


class SharedCookies:
    """Those of the start origin. Each side takes over what the other has since set, changed or deleted."""

    def __init__(self, credentials: Credentials, home: Origin, context: Any) -> None:
        self._credentials = credentials
        self._home = home
        self._context = context
        self._agreed: dict[_Place, str] = {}

    def to_browser(self) -> None:
        ours = {place: cookie.value or "" for place, cookie in self._ours().items() if not _is_http_only(cookie)}
        for name, path in self._agreed.keys() - ours.keys():
            self._context.clear_cookies(name=name, path=path)
            del self._agreed[name, path]
        for (name, path), value in ours.items() - self._agreed.items():
            with suppress(Exception):  # Chromium is stricter about names and values than servers are
                cookie = {"name": name, "value": value, "domain": self._home.host, "path": path}
                self._context.add_cookies([cookie | {"secure": self._home.scheme == "https"}])
                self._agreed[name, path] = value

    def from_browser(self) -> None:
        found = (one for one in self._context.cookies() if self._is_home(one["domain"]))
        theirs, ours = {(one["name"], one["path"]): one["value"] for one in found}, self._ours()
        for place in (self._agreed.keys() - theirs.keys()) & ours.keys():
            self._credentials.remove(ours[place])
        for (name, path), value in theirs.items() - self._agreed.items():
            earlier = ours.get((name, path))
            if earlier is None or not _is_http_only(earlier):
                self._credentials.add(make_cookie(name, value, (earlier and earlier.domain) or self._home.host, path))
        self._agreed = theirs

    def _ours(self) -> dict[_Place, Cookie]:
        return {(one.name, one.path or "/"): one for one in self._credentials.cookies() if self._is_home(one.domain)}

    def _is_home(self, domain: str) -> bool:
        names = (f".{self._home.host}", f".{self._home.host}.local")
        return not domain or any(name.endswith(f".{domain.lstrip('.')}") for name in names)


def _is_http_only(cookie: Cookie) -> bool:
    return any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly")))
