"""What a page's JSON-LD says about the thing that the page is for."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from segmenter.page import Page
from segmenter.page.visibility import clean

_ABOUT_THE_SITE = frozenset(
    "BreadcrumbList CollectionPage ImageObject ItemList ItemPage SearchAction SiteNavigationElement WebPage WebSite "
    "WPFooter WPHeader WPSideBar".split()
)
_PUBLISHERS = frozenset({"Organization", "Person"})  # the site's own, if the page also describes something else
_NOT_FACTS = frozenset(
    "bestRating breadcrumb height isPartOf isRelatedTo isSimilarTo itemListElement logo mainEntityOfPage "
    "potentialAction review sameAs thumbnailUrl url width worstRating".split()
)
_MAX_DEPTH = 3
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def linked_data(page: Page) -> dict[str, str]:
    """The main entity's values by dotted path, such as `offers.price`. Malformed JSON says nothing."""
    entities = [entity for entity in _entities(page) if _ABOUT_THE_SITE.isdisjoint(_types(entity))]
    main = max(entities, key=lambda entity: (_PUBLISHERS.isdisjoint(_types(entity)), len(entity)), default=None)
    values: dict[str, list[str]] = {}
    for path, value in _flatten(main, ()):
        values.setdefault(".".join(path), []).append(value)
    return {path: ", ".join(dict.fromkeys(found)) for path, found in values.items()}


def _entities(page: Page) -> Iterator[dict[str, Any]]:
    for script in page.find("script"):
        try:
            # Numbers stay as they are written.
            data = json.loads(
                "".join(node.text for node in script.children), parse_float=str, parse_int=str, strict=False
            )
        except (ValueError, RecursionError):
            continue
        for top in _listed(data):
            if isinstance(top, dict):
                for entity in (*_listed(top.get("@graph", top)), top.get("mainEntity")):
                    if isinstance(entity, dict):
                        yield entity


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _types(entity: dict[str, Any]) -> list[str]:
    return [str(name) for name in _listed(entity.get("@type", []))]


def _flatten(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    items = _listed(value)
    # Of several offers or pictures take the first; of several authors or keywords, all.
    for item in items[:1] if path[-1:] in (("offers",), ("image",)) else items:
        if isinstance(item, dict) and len(path) < _MAX_DEPTH:
            if path[-1:] == ("image",):
                yield from _flatten(item.get("url") if isinstance(item.get("url"), str) else None, path)
                continue
            for key, inner in item.items():
                if not key.startswith("@") and key not in _NOT_FACTS:
                    yield from _flatten(inner, (*path, key))
        elif isinstance(item, bool):
            yield path, str(item).lower()
        elif isinstance(item, str):
            text = re.sub(r"^https?://schema\.org/", "", clean(_TAG.sub(" ", html.unescape(item))))
            if text := text.encode("utf-8", "ignore").decode():  # JSON can spell half a surrogate pair
                yield path, text
