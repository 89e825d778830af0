"""RSS, Atom, sitemaps and their indexes, as the data that JSON would be. Nothing is fetched, and no entity expanded."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Any

from segmenter.lazy import regex
from segmenter.page.data.json_text import DamagedJsonError, Number
from segmenter.page.urls import is_web, resolve
from segmenter.settings import Limits

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

START = 4_000  # characters within which a feed's first element stands
_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+"
_FEED = regex(rf"(?:\ufeff|\xef\xbb\xbf)?{_PROLOG}<(?:\w+:)?(?:rss|feed|RDF|urlset|sitemapindex)[\s>]", re.DOTALL)
# Any other ampersand becomes text: a bare one, one of HTML's entities, or one that the document itself declares.
_AMPERSAND = regex(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL)
_CONTROLS = regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_ITEMS = ("{*}item", "{*}entry", "{*}url", "{*}sitemap")
_OF_ENCODING = frozenset({"type", "isPermaLink", "rel", "scheme", "domain", "base", "lang", "parseType", "about"})
_PLAIN_PREFIXES = (None, "dc", "atom", "rdf")
_ATOM_TEXTS = frozenset(f"{{http://www.w3.org/2005/Atom}}{name}" for name in ("title", "summary", "content"))
_NAMES = {"loc": "link", "content_encoded": "content"}


def is_feed(start: str) -> bool:
    return bool(_FEED.match(start[:START]))


def unpacked(data: bytes, limits: Limits) -> bytes:
    """A sitemap may be gzipped. It is unpacked to just past the limit, and any other file is left as it is."""
    if data.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            if is_feed(zlib.decompressobj(31).decompress(data, START).decode("latin-1")):
                return zlib.decompressobj(31).decompress(data, int(limits.page_bytes) + 1)
    return data


def read_feed(text: str, limits: Limits, name: str) -> dict[str, Any]:
    """Its `items`, with the address of the `next` page (RFC 5005) and OpenSearch's total, if it has those."""
    from lxml import etree

    if text.count("<") > 2 * limits.elements:
        raise limits.refusal("elements", f"{name} has too many elements")
    text = _AMPERSAND.sub(lambda found: found[1] or "&amp;", _CONTROLS.sub("", text.strip()))
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise DamagedJsonError(f"{name} is not valid XML ({error.msg}): it may have been cut short") from error
    holders = [root, *root.iterchildren("{*}channel")]
    feed: dict[str, Any] = {"items": [_item(item) for holder in holders for item in holder.iterchildren(*_ITEMS)]}
    for element in holders[-1].iterchildren("{*}link", "{*}totalResults"):
        if element.get("rel") == "next":
            feed["next_url"] = _address(element)
        elif str(element.tag).endswith("totalResults"):
            feed["total_results"] = Number((element.text or "").strip())
    return feed


def _item(item: Element) -> dict[str, Any]:
    fields = _children(item)
    if isinstance(links := fields.get("link"), list):
        fields["link"], fields["link_other"] = links[0], links[1:]
    for guid in item.iterchildren("{*}guid"):
        if guid.get("isPermaLink") != "false" and is_web((guid.text or "").strip()):
            fields.setdefault("link", guid.text)
    return fields


def _children(element: Element) -> dict[str, Any]:
    values = defaultdict(list)
    for child in element.iterchildren("{*}*"):
        name = str(child.tag).rpartition("}")[2]
        if child.prefix not in (*_PLAIN_PREFIXES, element.prefix):
            name = f"{child.prefix}_{name}"
        if name == "link" and "href" in child.attrib:
            relation = child.get("rel", "alternate")
            values[name if relation == "alternate" else f"{relation}_link"].append(_address(child))
        else:
            values[_NAMES.get(name, name)].append(_value(child))
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def _value(element: Element) -> Any:
    """A text, or an object if the element has parts. A text under the empty key goes by the element's own name."""
    from lxml import etree

    text = (element.text or "").strip()
    if element.get("type") == "xhtml" or (text and len(element)):
        return f"<div>{escape(text)}{''.join(etree.tostring(child, encoding=str) for child in element)}</div>"
    if element.tag in _ATOM_TEXTS and element.get("type", "text") == "text":
        text = escape(text, quote=False)  # so that it is not taken for HTML
    attributes = ((str(name).rpartition("}")[2], value) for name, value in element.attrib.items())
    parts = {"" if name == "term" else name: value for name, value in attributes if name not in _OF_ENCODING}
    return {"": text} | parts | _children(element) if parts or len(element) else text


def _address(link: Element) -> str:
    href = link.get("href", "")
    return (resolve(href, link.base) if link.base and is_web(link.base) else None) or href
