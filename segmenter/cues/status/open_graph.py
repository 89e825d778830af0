"""What a page's `og:type` says that it is."""

from __future__ import annotations

from segmenter.lazy import regex
from segmenter.page import Page

_ONE_THING = regex(r"product(?![.:]group)|book|profile|video\.|music\.")  # a group is a shop's category


def is_one_thing(page: Page) -> bool:
    return any(map(_ONE_THING.match, _types(page)))


def is_article(page: Page) -> bool:
    """A weaker sign: many sites say so on all their pages, lists included."""
    return any(name.startswith("article") for name in _types(page))


def _types(page: Page) -> list[str]:
    return [node.attrs.get("content", "") for node in page.find("meta") if node.attrs.get("property") == "og:type"]
