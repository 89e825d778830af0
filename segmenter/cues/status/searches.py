"""What a page's address and its search box say was searched for."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, urlsplit

from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.page.tokens import words

_SEARCH_FIELD = regex(r"^[qsk]$|query|search|keyword|term|^(?:kw|qt|wd|text)$", re.IGNORECASE)
_MAX_QUERY_WORDS = 5


def is_search_field(name: str) -> bool:
    return _SEARCH_FIELD.search(name) is not None


def query_words(page: Page) -> list[str]:
    """What was searched for, going by the address and by what the search box still holds."""
    fields = parse_qsl(urlsplit(page.url).query)
    fields += [
        (node.attrs.get("name", ""), node.attrs.get("value", ""))
        for node in page.find("input")
        if node.attrs.get("type", "text").lower() in ("text", "search")
    ]
    # `p` is more often a page number, but that is too short to be a word.
    found = (word for name, value in fields if is_search_field(name) or name == "p" for word in words(value[:100]))
    return list(dict.fromkeys(word for word in found if len(word) > 2 or not word.isascii()))[:_MAX_QUERY_WORDS]
