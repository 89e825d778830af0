"""Links as a browser reads them, and URLs compared for sameness."""

from __future__ import annotations

import re
from functools import lru_cache
from urllib.parse import quote

from ada_url import join_url, normalize_url

from segmenter.lazy import regex
from segmenter.page.nodes import Node

# A site's own function, such as `popUp`, counts only if it is given an address.
_SCRIPTED = regex(
    r"(?:location(?:\.href)?\s*=|location\.(?:assign|replace)\(|\bopen\("
    r"""|\b(?i:pop_?up|open|show|view|goto)\w{0,20}\((?=\s*["'](?:https?://|/\w|[\w/-]+\.\w{2,4}\?)))"""
    r"""\s*(["'])([^"']+)\1\s*(?:[;,)]|$)"""
)
_CONTROLS = "".join(map(chr, range(33)))
_SCHEME = regex(r"[a-zA-Z][a-zA-Z\d+.-]*:")
_QUERY = regex(r"^([^?#]*\?)([^#]*)")
_NOT_ASCII = regex(r"[^\x00-\x7f]+")
_LONE_SURROGATE = regex("[\ud800-\udfff]")
_SAFE = "!$%&'()*+,-./:;=?@[]^_|~"
# Most links need nothing but a start: they have no dot segments, no empty parts and nothing to escape.
_STEP = r"[\w%+,=@~-][\w%+,.=@~-]*+"
_PLAIN = regex(
    rf"((?:(?:https?:)?//[\w.-]++)?/|)((?:{_STEP}/)*+(?:{_STEP})?(?<=.)(?:\?[\w%&+,./:;=?@~-]++)?)", re.ASCII
)
_PAIR = r"[\w.~-]++=[\w.~+-]*+"
_PLAIN_URL = regex(
    rf"(https?://(?:[a-z\d-]{{1,63}}\.)*+[a-z\d-]{{1,63}}(?:/[\w~-][\w.~-]*+)*/(?:[\w~-][\w.~-]*+)?)"
    rf"(?:\?({_PAIR}(?:&{_PAIR})*+))?",
    re.ASCII,
)
_SCHEMES = ("http", "https", "ftp", "file", "mailto", "tel")
_SESSION_ID = regex(
    r";jsessionid=[^?&#/]*|/\([SAF]\([\w-]{20,}\)\)"
    r"|(?<=[?&])(?:(?:phpsessid|jsessionid|aspsessionid\w*|sess(?:ion)?_?id|oscsid|zenid|cfid|cftoken)=[^&#]*"
    r"|(?:sid|s)=[0-9a-f]{32})(?:&|$)",
    re.IGNORECASE,
)
_SOURCES = ("data-src", "data-original", "data-lazy-src", "data-lazy", "data-echo", "src", "data-srcset", "srcset")


def link_target(node: Node) -> str | None:
    """Where a click on this element leads, as written: its `href`, or the address in its click handler."""
    attrs = node.attrs
    href = attrs["href"].strip() if node.tag == "a" and "href" in attrs else ""
    if href and href[0] != "#" and (href[0] not in "jJ" or href[:11].lower() != "javascript:"):
        return href
    script = f"{attrs.get('onclick', '')};{href}" if href and href[0] != "#" else attrs.get("onclick", "")
    if script and (match := _SCRIPTED.search(script)):
        return match[2]
    return attrs.get("data-href") or None


def image_source(node: Node) -> str | None:
    """An image's address as written. Lazy loaders keep it in another attribute, and a placeholder in `src`."""
    for name in filter(node.attrs.__contains__, _SOURCES):
        source = node.attrs[name].strip()
        source = source.split(" ")[0].rstrip(",") if name.endswith("srcset") else source
        if source and not source.startswith("data:"):
            return source
    return None


def resolve(href: str, base: str, encoding: str = "utf-8") -> str | None:
    """The absolute URL that a browser would follow, or None if there is none. With no base it stays relative."""
    if (plain := _PLAIN.fullmatch(href)) and (start := _start(plain[1], base)):
        return start + plain[2]
    return _resolve(href, base, encoding)


@lru_cache(maxsize=1024)
def _start(written: str, base: str) -> str | None:
    """What a plain link that starts so resolves to, up to its path."""
    if written and is_web(base) and base.count("/") > 2:  # the path is no matter, so a site's pages share the answer
        return _start(written, "/".join(base.split("/")[:3]))
    url = _resolve(f"{written}x", base, "utf-8")
    return url[:-1] if url and is_web(url) else None


def _resolve(href: str, base: str, encoding: str) -> str | None:
    href = _LONE_SURROGATE.sub("\ufffd", href.strip(_CONTROLS))
    if not href.isascii() and not encoding.startswith("utf"):
        href = _QUERY.sub(lambda parts: parts[1] + _legacy_query(parts[2], encoding), href)
    try:
        url: str = join_url(base, href) if _SCHEME.match(base) else normalize_url(href)
    except ValueError:
        return None if _SCHEME.match(base) or _SCHEME.match(href) else quote(href, _SAFE + "#")
    scheme = url.partition(":")[0]
    return url if scheme in _SCHEMES and not (scheme == "file" and is_web(base)) else None


def _legacy_query(query: str, encoding: str) -> str:
    """A query is in its page's encoding. A character that this lacks becomes a character reference."""
    return _NOT_ASCII.sub(lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query)


def is_web(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://"))


def route_in(url: str) -> str:
    """The fragment, if it is one by which a script chooses what to show, such as `#/contract/7`."""
    fragment = url.partition("#")[2]
    return f"#{fragment}" if fragment.startswith(("/", "!")) and fragment.strip("!/") else ""


def without_anchor(url: str) -> str:
    """The address of the page itself: without its fragment, unless that is a route."""
    return url.partition("#")[0] + route_in(url) if "#" in url else url


@lru_cache(maxsize=8192)
def canonical(url: str) -> str:
    """A key that is equal for URLs of one page. It has no anchor or session id, so never request it."""
    if route := route_in(url):
        return canonical(url.removesuffix(route)) + route
    url = _SESSION_ID.sub("", url.partition("#")[0])
    if plain := _PLAIN_URL.fullmatch(url):
        pairs = sorted(pair.split("=") for pair in plain[2].split("&")) if plain[2] else ()
        return f"{plain[1]}?{'&'.join(map('='.join, pairs))}" if pairs else url
    return _canonical(url)


def _canonical(url: str) -> str:
    from w3lib.url import canonicalize_url  # it imports the HTTP client

    try:
        url = canonicalize_url(url)
    except ValueError:
        return url
    return re.sub(r"^(http://[^/]*):80(?=/)|^(https://[^/]*):443(?=/)", lambda m: m[1] or m[2], url)
