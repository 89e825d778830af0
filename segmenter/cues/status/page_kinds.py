"""What a page says that it is, where that speaks for or against its having a main list."""

from __future__ import annotations

from urllib.parse import unquote, urlsplit

from segmenter.cues.status import open_graph
from segmenter.cues.status.obstacle_words import MENTIONS_NOT_FOUND, SERVICE_PAGE
from segmenter.cues.status.obstacles import headings_of
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.tokens import words

_TYPED = regex(r'"@type"\s*:\s*\[?\s*"(\w+)"')
_THINGS = frozenset("Article BlogPosting Book Event JobPosting Movie NewsArticle Product ProductGroup Recipe".split())
_LISTS = frozenset("CollectionPage ItemList SearchResultsPage".split())
_OF_AN_ARTICLE = ("article:published_time", "article:section", "article:tag", "product:price:amount", "og:price:amount")
_SLUG_WORDS = 3


def says_one_thing(page: Page) -> bool:
    """Whether its metadata describe one product, article or the like."""
    if open_graph.is_one_thing(page):
        return True
    types = [name for script in page.find("script") for data in script.children for name in _TYPED.findall(data.text)]
    return _LISTS.isdisjoint(types) and 0 < sum(name in _THINGS for name in types) <= 2


def has_article_tags(page: Page) -> bool:
    """Whether it states a time of publication or a price of its own. Some list pages do, too."""
    return any(node.attrs.get("property") in _OF_AN_ARTICLE for node in page.find("meta"))


def is_named_for_its_heading(page: Page) -> bool:
    """Whether its address spells out a heading of several words, as an article's or a product's does."""
    slug = max((set(words(step)) for step in unquote(urlsplit(page.url).path).replace("_", "-").split("/")), key=len)
    shared = (len(slug.intersection(words(heading))) for heading in headings_of(page))
    return any(count >= max(_SLUG_WORDS, len(slug) / 2) for count in shared)


def says_not_found(page: Page) -> bool:
    """Whether its title or main heading has the words of an error page, however much else it shows."""
    return any(map(MENTIONS_NOT_FOUND.search, headings_of(page)))


def says_service_page(page: Page) -> bool:
    """Whether its address or a short heading is that of a login, a contact form, the small print or the like."""
    named = [urlsplit(page.url).path, *(heading for heading in headings_of(page) if heading.count(" ") < 5)]
    return any(map(SERVICE_PAGE.search, named))


def is_directory(page: Page) -> bool:
    return any(heading.startswith(("Index of", "Directory listing")) for heading in headings_of(page))
