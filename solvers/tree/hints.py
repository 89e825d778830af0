"""What the author's own markup says that a part of the page is for."""

from __future__ import annotations

import re
from functools import lru_cache

from segmenter.page import Node

NAVIGATION, MARGIN, MAIN, RESULTS, ITEM, FILTER, RELATED, COMMENTS, ADVERT, PAGER, PROSE = (1 << n for n in range(11))
HEADING, TITLE, STRONG, HEADER_CELL, FORM, CONTROL = (1 << n for n in range(11, 17))
APART = 1 << 17  # by its tag, which says so more surely than a class

NAMES = {
    "navigation": NAVIGATION,
    "margin": MARGIN,
    "main": MAIN,
    "results": RESULTS,
    "item": ITEM,
    "filter": FILTER,
    "related": RELATED,
    "comments": COMMENTS,
    "advert": ADVERT,
    "pager": PAGER,
    "prose": PROSE,
    "form": FORM,
    "apart": APART,
}
FRAME = NAVIGATION | MARGIN | FILTER
# A wrapper round most of the page is often named for one thing in it ("has-sidebar"), which says nothing of the rest.
LOCAL = NAVIGATION | MARGIN | FILTER | RELATED | COMMENTS | ADVERT | PAGER | FORM | ITEM | APART

_OF_TAG = {
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), HEADING),
    **dict.fromkeys(("b", "strong"), STRONG),
    **dict.fromkeys(("button", "label"), CONTROL),
    **dict.fromkeys(("aside", "footer", "dialog"), MARGIN | APART),
    **dict.fromkeys(("th", "thead"), HEADER_CELL),
    "h1": HEADING | TITLE,
    "marquee": RELATED,
    "nav": NAVIGATION | APART,
    "header": NAVIGATION | APART,
    "main": MAIN,
    "article": ITEM,
    "form": FORM,
}
_OF_WORD = {
    word: hint
    for hint, words in {
        NAVIGATION: "nav navbar navi navigation menu menus menubar submenu megamenu mainmenu topnav subnav dropdown "
        "breadcrumb breadcrumbs tabs tablist toolbar masthead header topbar sitemap",
        MARGIN: "sidebar side aside rail widget widgets footer foot contentinfo complementary modal popup dialog "
        "cookie cookies social share sharing",
        MAIN: "main content primary maincontent",
        RESULTS: "result results searchresult searchresults hit hits serp listing listings products catalog catalogue "
        "posts articles events records",
        ITEM: "item product card entry post row teaser record tile article event listitem",
        FILTER: "filter filters facet facets refine refinement refinements categories tags tagcloud archives sort",
        RELATED: "related similar recommended recommendations recommend popular suggestions suggested upsell upsells "
        "crosssell recent trending featured carousel slider swiper slick slides ticker also viewed",
        COMMENTS: "comment comments commentlist reply replies reviews",
        ADVERT: "ad ads adv advert adverts advertisement advertising sponsor sponsored promo promoted banner",
        PAGER: "pager pagination paging paginator pagenav pagenavi",
        PROSE: "single detail details description specs attributes",
    }.items()
    for word in words.split()
}
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Classes that tell neighbouring records apart without making them different kinds of thing.
_STATE = re.compile(r"odd|even|first|last|active|current|selected|clearfix|^alt|alt(?:ernate)?$")
_DIGITS = re.compile(r"\d+")


def of_element(node: Node) -> int:
    """The hints in its own tag, class, id and role."""
    hints, attrs = _OF_TAG.get(node.tag, 0), node.attrs
    if "class" in attrs:
        hints |= _of_name(attrs["class"])
    if "id" in attrs:
        hints |= _of_name(attrs["id"])
    return hints | _of_name(attrs["role"]) if "role" in attrs else hints


@lru_cache(maxsize=8192)
def _of_name(name: str) -> int:
    hints = 0
    for word in _WORDS.findall(name):
        hints |= _OF_WORD.get(word.lower(), 0)
    return hints


@lru_cache(maxsize=8192)
def styles(classes: str) -> tuple[str, ...]:
    """The classes that name a kind of element, without serial numbers and states."""
    return tuple(dict.fromkeys(filter(None, map(_style, classes.split()))))


@lru_cache(maxsize=8192)
def _style(written: str) -> str:
    name = _DIGITS.sub("", written)
    return "" if _STATE.search(name.lower()) else name
