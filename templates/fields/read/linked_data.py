"""What a page's JSON-LD and microdata say about the thing that the page is for."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from segmenter.cues.values.names import name_of_property
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.visibility import clean

_ABOUT_THE_SITE = frozenset(
    "BreadcrumbList CollectionPage ImageObject ItemList ItemPage SearchAction SiteNavigationElement WebPage WebSite "
    "WPFooter WPHeader WPSideBar".split()
)
_PUBLISHERS = frozenset({"Organization", "Person"})  # the site's own, if the page also describes something else
_is_publisher = re.compile(r"Organization|Person|Business|Store|Corporation|Agency|Agent|Dealer|NGO|Brand").search
_NOT_FACTS = frozenset(
    "bestRating breadcrumb height isPartOf isRelatedTo isSimilarTo itemListElement logo mainEntityOfPage "
    "potentialAction review sameAs thumbnailUrl url width worstRating".split()
)
_HOLDERS = ("offers", "aggregateRating", "priceSpecification")  # they add nothing to a column's name
_MAX_DEPTH = 3
_TAG = regex(r"</?[a-zA-Z][^<>]*>")
_SCHEMA = regex(r"^(?:https?://schema\.org/|schema:)")

Entity = dict[str, Any]


def linked_data(page: Page) -> dict[str, str]:
    """The main entity's values by dotted path, such as `offers.price`. Malformed JSON says nothing."""
    by_id: dict[str, Entity] = {}
    tops = [_plain(top, by_id, 0) for top in _documents(page)]
    graphs = [one for top in tops if isinstance(top, dict) for one in _listed(top.get("@graph", top))]
    entities = [one for one in graphs if isinstance(one, dict)]
    named = [_resolved(one, by_id) for entity in entities for one in _listed(entity.get("mainEntity", []))]
    parts = {one.get("@id") for entity in entities if _is_thing(entity) for one in _parts(entity)} - {None}
    heading = {clean(page.source_text(node)) for node in page.find("h1")}

    def merit(entity: Entity) -> tuple[int, ...]:
        is_titled = isinstance(name := entity.get("name"), str) and name in heading
        is_other = not any(map(_is_publisher, _types(entity)))
        is_named = any(entity is one for one in named)
        return entity.get("@id") not in parts, is_titled or is_other, is_named, is_other, len(entity)

    things: list[Entity] = [one for one in (*entities, *named) if _is_thing(one)]
    main = max(things, key=merit, default=None)
    return _microdata(page) | _by_path(_flatten(main, (), by_id))


def plain_json_ld(page: Page) -> dict[str, str]:
    """The same from JSON-LD in its plainest spelling, which is what site templates of version 1 take."""
    entities: list[Any] = [
        entity
        for top in _documents(page)
        for entity in (*_listed(top.get("@graph", top)), top.get("mainEntity"))
        if _is_thing(entity)
    ]
    main = max(entities, key=lambda entity: (_PUBLISHERS.isdisjoint(_types(entity)), len(entity)), default=None)
    return _by_path(_flatten(main, (), {}))


def name_of_path(path: str) -> str:
    steps = [step for step in path.split(".") if step not in _HOLDERS] or [path]
    steps = steps[:-1] if len(steps) > 1 and steps[-1] in ("name", "value") else steps[-2:]
    names = list(filter(None, map(name_of_property, steps)))
    return names[-1] if names and names[0] in names[-1].split("_") else "_".join(names)


def _documents(page: Page) -> Iterator[Entity]:
    for script in page.find("script"):
        text = "".join(node.text for node in script.children)
        try:
            data = json.loads(text, parse_float=str, parse_int=str, strict=False)  # numbers stay as they are written
        except (ValueError, RecursionError):
            continue
        yield from (top for top in _listed(data) if isinstance(top, dict))


def _plain(value: Any, by_id: dict[str, Entity], depth: int) -> Any:
    """The data without value objects, lists and sets, and prefixes. Notes each entity that has an id."""
    if depth > 4 * _MAX_DEPTH:
        return None
    if isinstance(value, list):
        return [_plain(item, by_id, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    for keyword in ("@value", "@list", "@set"):
        if keyword in value:
            return _plain(value[keyword], by_id, depth + 1)
    aliases = {"type": "@type", "id": "@id"}
    entity = {aliases.get(key) or _SCHEMA.sub("", key): _plain(inner, by_id, depth + 1) for key, inner in value.items()}
    if not isinstance(entity.get("@id"), str):
        entity.pop("@id", None)
    elif len(entity) > len(by_id.get(entity["@id"], "x")):
        by_id[entity["@id"]] = entity
    for one in _listed(entity.pop("additionalProperty", [])):
        if isinstance(one, dict) and isinstance(one.get("name"), str):
            entity.setdefault(one["name"].replace(".", ""), one.get("value"))
    return entity


def _resolved(value: Any, by_id: Mapping[str, Entity]) -> Any:
    return by_id.get(value["@id"], value) if by_id and isinstance(value, dict) and "@id" in value else value


def _parts(entity: Entity) -> list[Entity]:
    inner = (one for key, value in entity.items() if not key.startswith("mainEntity") for one in _listed(value))
    return [one for one in inner if isinstance(one, dict)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _types(entity: Entity) -> list[str]:
    return [_SCHEMA.sub("", str(name)) for name in _listed(entity.get("@type", []))]


def _is_thing(entity: Any) -> bool:
    return isinstance(entity, dict) and _ABOUT_THE_SITE.isdisjoint(_types(entity))


def _flatten(value: Any, path: tuple[str, ...], by_id: Mapping[str, Entity]) -> Iterator[tuple[str, str]]:
    items = _listed(value)
    # Of several offers or pictures take the first; of several authors or keywords, all.
    for one in items[:1] if path[-1:] in (("offers",), ("image",)) else items:
        item = _resolved(one, by_id)
        if isinstance(item, dict) and len(path) < _MAX_DEPTH:
            if path[-1:] == ("image",):
                yield from _flatten(item.get("url") if isinstance(item.get("url"), str) else None, path, by_id)
                continue
            for key, inner in item.items():
                if not key.startswith("@") and key not in _NOT_FACTS:
                    yield from _flatten(inner, (*path, key), by_id)
        elif isinstance(item, bool):
            yield ".".join(path), str(item).lower()
        elif isinstance(item, str) and (text := _text(item)):
            yield ".".join(path), text


def _text(written: str) -> str:
    text = re.sub(r"^https?://schema\.org/", "", clean(_TAG.sub(" ", html.unescape(written))))
    return text.encode("utf-8", "ignore").decode()  # JSON can spell half a surrogate pair


def _by_path(found: Iterator[tuple[str, str]]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for path, value in found:
        values.setdefault(path, []).append(value)
    return {path: ", ".join(dict.fromkeys(own)) for path, own in values.items()}


def _microdata(page: Page) -> dict[str, str]:
    """The properties that the page does not show, of the first item that has any."""
    found: dict[str, str] = {}
    main = None
    for node in page.find("meta", "link"):
        if "itemprop" not in node.attrs:
            continue
        scopes = []  # up to the item that is no other's property
        for above in node.ancestors():
            if "itemscope" in above.attrs:
                scopes.append(above)
                if above.attrs.get("itemprop", "mainEntity") == "mainEntity":
                    break
        if not scopes or not _is_thing({"@type": scopes[-1].attrs.get("itemtype")}):
            continue
        steps = [one.attrs.get("itemprop", "") for one in reversed((node, *scopes[:-1]))]
        main, text = main or scopes[-1], _text(node.attrs.get("content") or node.attrs.get("href", ""))
        if text and main is scopes[-1] and _NOT_FACTS.isdisjoint(steps):
            found.setdefault(".".join(steps), text)
    return found
