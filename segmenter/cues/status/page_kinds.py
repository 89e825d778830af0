"""What a page's address, headings and metadata say that it is: a search's results, one thing, or a service page."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from segmenter.cues.status.obstacle_words import MENTIONS_NOT_FOUND, SERVICE_PAGE
from segmenter.cues.status.obstacles import headings_of, is_front, path_of
from segmenter.errors import ResultWarning
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.tokens import words

_TYPED = regex(r'"@type"\s*:\s*\[?\s*"(\w+)"')
_THINGS = frozenset("Article BlogPosting Book Event JobPosting Movie NewsArticle Product ProductGroup Recipe".split())
_LISTS = frozenset("CollectionPage ItemList SearchResultsPage".split())
_OF_AN_ARTICLE = ("article:published_time", "article:section", "article:tag", "product:price:amount", "og:price:amount")
_SLUG_WORDS = 3
_ONE_THING = regex(r"product(?![.:]group)|book|profile|video\.|music\.")  # a group is a shop's category
_SEARCH_FIELD = regex(r"^[qsk]$|query|search|keyword|term|^(?:kw|qt|wd|text)$", re.IGNORECASE)
_MAX_QUERY_WORDS = 5
_RESULTS = regex(r"search|result|query|\bfind|\blist|browse|suche|ergebnis|recherche|busca|zoek|検索|搜索", re.I)


def says_one_thing(page: Page) -> bool:
    """Whether its metadata describe one product, article or the like."""
    if any(map(_ONE_THING.match, _open_graph_types(page))):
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


def _open_graph_types(page: Page) -> list[str]:
    return [node.attrs.get("content", "") for node in page.find("meta") if node.attrs.get("property") == "og:type"]


def query_words(page: Page) -> list[str]:
    """What was searched for, going by the address and by what the search box still holds."""
    fields = parse_qsl(urlsplit(page.url).query)
    fields += [
        (node.attrs.get("name", ""), node.attrs.get("value", ""))
        for node in page.find("input")
        if node.attrs.get("type", "text").lower() in ("text", "search")
    ]
    # `p` is more often a page number, but that is too short to be a word.
    found = (word for name, value in fields if _SEARCH_FIELD.search(name) or name == "p" for word in words(value[:100]))
    return list(dict.fromkeys(word for word in found if len(word) > 2 or not word.isascii()))[:_MAX_QUERY_WORDS]


def single_hit(page: Page, asked_for: str, body: bytes, *, is_search: bool) -> ResultWarning | None:
    """A warning if a search was redirected to its only hit, whose "related" list is not the result.

    Many searches redirect to their results too. Those pages say that they are results, or the query is in their URL.
    """
    pairs = parse_qsl(urlsplit(asked_for).query) + parse_qsl(body.decode("latin-1"))
    is_search = is_search or any(_SEARCH_FIELD.search(name) for name, _ in pairs)
    # The last step stays the same if only a language or a session was added to the path.
    if not is_search or path_of(asked_for).rpartition("/")[2] == path_of(page.url).rpartition("/")[2]:
        return None
    arrived = urlsplit(page.url)
    main = next((page.text_of(node) for node in page.find("h1")), "")
    kept = set(pairs) & set(parse_qsl(arrived.query))
    if _RESULTS.search(f"{main} {unquote(arrived.path)}") or kept or is_front(page.url):
        return None
    # "Article" is a weak sign, which many sites give on all their pages, but a redirected search makes it enough.
    is_item = any(_ONE_THING.match(name) or name.startswith("article") for name in _open_graph_types(page))
    if not is_item and not re.search(r"\d|/.+/.", f"{arrived.path}?{arrived.query}"):
        return None
    advice = f"to read a list on {page.url} all the same, give that URL"
    return ResultWarning("single-hit", f"the search has a single hit, and the site went straight to its page: {advice}")
