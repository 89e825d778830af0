"""Where a run may go, as far as the URL alone can tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.controls.urls import same_site
from segmenter.cues.paging.words import same_list
from segmenter.errors import UsageError

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @property
    def place(self) -> str:
        """The host, with its port if that is not the usual one."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.place}"


def origin_of(url: str) -> Origin | None:
    """None unless the URL is http or https and has a host."""
    return _origin_in("/".join(url.split("/", 3)[:3]))


@lru_cache(maxsize=1024)  # a site's links all start alike
def _origin_in(start: str) -> Origin | None:
    with suppress(ValueError):
        parts = urlsplit(start)
        # Parsers disagree on where a host with a backslash ends, which would let a request past the checks.
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and "\\" not in parts.netloc:
            return Origin(parts.scheme, parts.hostname.rstrip("."), parts.port or _DEFAULT_PORTS[parts.scheme])
    return None


class Scope:
    """The start URL's site, and the hosts that the user allows beside it."""

    def __init__(self, start_url: str, allow_hosts: Sequence[str] = ()) -> None:
        self.move_to(start_url)
        self.home = self.start  # the first source's origin
        self._anywhere = "*" in allow_hosts
        self._allowed = [_allowed_host(host) for host in allow_hosts if host != "*"]

    def move_to(self, start_url: str) -> None:
        """Each source of a run has the scope of its own address."""
        self._start_url = start_url
        self.start = origin_of(start_url)

    def refusal(self, url: str) -> str | None:
        """Why a link or a redirect may not be followed, as the end of a sentence; None if it may."""
        origin = origin_of(url)
        if origin is None:
            return "is not an http or https address"
        if not self.includes(origin):
            return f'is on another site: allow it with `Settings(allow_hosts=["{origin.place}"])`'
        # The user chose the start URL's list, whatever it is called.
        if changes_state(url) and not same_list(url, self._start_url):
            return "looks like an action, such as logging out or deleting, and is never requested"
        return None

    def includes(self, origin: Origin) -> bool:
        return self._anywhere or self.names(origin)

    def names(self, origin: Origin) -> bool:
        """Whether it is the start URL's site, or a host that the user allowed by name."""
        if origin == self.start:
            return True
        for host, port in self._allowed:
            if (origin.host == host or origin.host.endswith(f".{host}")) and port in (None, origin.port):
                return True
        if self.start is None:
            return False
        # Another port is another program, and often not one that was meant to be reached.
        usual = {origin.port, self.start.port} <= set(_DEFAULT_PORTS.values())
        return (usual or origin.port == self.start.port) and same_site(origin.host, self.start.host)

    def is_home(self, origin: Origin) -> bool:
        """Whether the user's headers and cookies go there: to the first source's origin, or to its upgrade to https."""
        start = self.home
        return origin == start or (start is not None and start.port == 80 and origin == ("https", start.host, 443))


def _allowed_host(written: str) -> tuple[str, int | None]:
    with suppress(ValueError):
        parts = urlsplit(written if "//" in written else f"//{written.removeprefix('*').removeprefix('.')}")
        if parts.hostname and not re.search(r"[\s,*]", parts.hostname):
            return parts.hostname.encode("idna").decode(), parts.port
    raise UsageError(f"{written!r} is not a host to allow: write one name, such as images.example.org, or *")
