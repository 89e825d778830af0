"""What a page says that it is, where that speaks against its having a main list."""

from __future__ import annotations

import re

from segmenter.cues.obstacles import headings_of
from segmenter.page import Page

_ONE_THING = re.compile(r"product(?![.:]group)|book|profile|video\.|music\.")
_TYPED = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)"')
_THINGS = frozenset("Article BlogPosting Book Event JobPosting Movie NewsArticle Product ProductGroup Recipe".split())
_LISTS = frozenset("CollectionPage ItemList SearchResultsPage".split())
_MISSING = re.compile(r"(?<!\d)404(?!\d)|not found|nicht gefunden|introuvable|no encontrad|non trovat|не найден", re.I)


def says_one_thing(page: Page) -> bool:
    """Whether its metadata describe one product, article or the like."""
    for node in page.find("meta"):
        if node.attrs.get("property") == "og:type" and _ONE_THING.match(node.attrs.get("content", "")):
            return True
    types = [name for script in page.find("script") for data in script.children for name in _TYPED.findall(data.text)]
    return _LISTS.isdisjoint(types) and 0 < sum(name in _THINGS for name in types) <= 2


def says_not_found(page: Page) -> bool:
    """Whether its title or main heading has the words of an error page, however much else it shows."""
    return any(map(_MISSING.search, headings_of(page)))
