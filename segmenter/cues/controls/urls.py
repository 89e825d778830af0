"""What addresses say: which are of one site, which one route of a site would make, and where a redirect leads."""

from __future__ import annotations

import re
from base64 import urlsafe_b64decode
from collections.abc import Hashable
from functools import cache, lru_cache
from itertools import starmap
from typing import Any
from urllib.parse import unquote

from segmenter.lazy import regex
from segmenter.page.urls import route_in

_PARTS = regex(r"(?:(?:[a-z]+:)?//(?:[^/?#@]*@)?([^/?#]*))?([^?#]*)\??([^=&;#]*)")
_DIGITS = regex(r"\d+")
_PORT = regex(r":\d+$")
# Parameters that say where on the list a link stood, and how the reader came to it.
TRACKING = regex(r"(?<=[?&])(?:pos(?:ition)?|rank|idx|index|page|offset|ref|from|source|utm_\w+)=[^&]*&?", re.I)
_PASSES_ON = regex(r"shar[ei]|tweet|submit|translat|log_?in|sign_?in|cache|/intent|/pin/", re.IGNORECASE)
_TARGET_NAMES = regex(r"ur[li]|u|to|goto|target|dest\w*|link|href|redir\w*|site|website|out", re.IGNORECASE)
_ADDRESS = regex(r"https?(?::|%(?:25)?3A)(?:/|%(?:25)?2F)", re.IGNORECASE)
_HOST = regex(r"(?://)?((?:www\.[\w.-]+|[\w.-]+\.(?:com|org|net|edu|gov|info))(?:/\S*)?)")


@lru_cache(maxsize=4096)
def url_shape(url: str) -> Hashable:
    """Equal for URLs that one route of a site would make: the host, the depth, the first folder, the first key."""
    host, path, key = split_url(url)
    if "#" in url and (route := route_in(url)):  # to a script, `#/contract/7` says what `/contract/7` says to a server
        host, path, key = split_url(f"//{host}/{route.lstrip('#!/')}")
    folders = path.strip("/").split("/")
    first = _DIGITS.sub("0", folders[0]) if len(folders) > 1 else ""
    return host, len(folders), first, folders[-1] if key else "", key and _DIGITS.sub("0", key)


def host_of(url: str) -> str:
    """Empty for a relative address."""
    host = split_url(url)[0]
    return _PORT.sub("", host) if ":" in host else host


def split_url(url: str) -> tuple[str, ...]:
    """Its host with the port, its path and its first key. Unlike `urlsplit`, it takes any text."""
    match = _PARTS.match(url)
    return match.groups("") if match else ("", "", "")


@lru_cache(maxsize=4096)
def same_site(one: str, other: str) -> bool:
    """Hosts under one registered domain: `shop.example.co.uk` and `example.co.uk`, but not two of `github.io`."""
    if one.removeprefix("www.") == other.removeprefix("www."):
        return True
    ending = one.split(".")[-2:]
    if ending != other.split(".")[-2:] or ending[-1].isdecimal():  # an IP address has no domain
        return False
    domain = _suffixes().privatesuffix(one)
    return domain is not None and domain == _suffixes().privatesuffix(other)


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def redirect_target(url: str) -> str | None:
    """The address that a link such as `/out?url=https%3A...` counts clicks on and sends the reader to."""
    if "=" not in url and "aHR0c" not in url and "http" not in url[1:].lower():
        return None
    start, _, query = url.partition("#")[0].partition("?")
    origin, _, path = start.partition("//")[2].partition("/")
    pairs = [("", query) if _ADDRESS.match(pair) else pair.partition("=")[::2] for pair in query.split("&") if pair]
    if found := _ADDRESS.search(path):
        target = _decoded(url[len(start) - len(path) + found.start() :] if ":" in found[0] else path[found.start() :])
    else:
        # Beside its target, a link may say which of the site's pages it stands on.
        targets = sorted(filter(None, starmap(_target_in, pairs)), key=lambda target: f"//{origin}" in target)
        target = targets[0] if targets else _decoded(path.rpartition("/")[2])
    if target is None or origin.startswith(("translate.", "webcache.")):
        return None
    others = [] if found else [f"{name}={value[:8]}" for name, value in pairs if not _ADDRESS.match(value)]
    return None if any(map(_PASSES_ON.search, [f"/{path}", *others])) else target


def _target_in(name: str, value: str) -> str | None:
    host = _TARGET_NAMES.fullmatch(name) and _HOST.fullmatch(unquote(value))
    return _decoded(value) or (f"http://{host[1]}" if host else None)


def _decoded(written: str) -> str | None:
    """The address in a part of a URL: as it is, percent-encoded once or twice, or in Base64."""
    if written.startswith("aHR0c"):
        try:
            written = urlsafe_b64decode(f"{unquote(written)}==").decode()
        except ValueError:
            return None
    while (found := _ADDRESS.match(written)) and "%" in found[0]:
        written = unquote(written)
    return written if found and written.isprintable() else None
