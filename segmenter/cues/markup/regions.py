"""What the author's own markup says that a part of the page is for."""

from __future__ import annotations

from functools import lru_cache
from itertools import accumulate

from segmenter.cues.markup.classes import words_of
from segmenter.lazy import regex, remembered
from segmenter.page import Node, Page

NAVIGATION, MARGIN, MAIN, RESULTS, ITEM, FILTER, RELATED, COMMENTS, ADVERT, PAGER, PROSE = (1 << n for n in range(11))
HEADING, TITLE, STRONG, HEADER_CELL, FORM, CONTROL = (1 << n for n in range(11, 17))
APART = 1 << 17  # by its tag, which says so more surely than a class
PHONE = 1 << 18  # shown on narrow screens only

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
BOILERPLATE = NAVIGATION | MARGIN | FILTER
# A wrapper round most of the page is often named for one thing in it ("has-sidebar"), which says nothing of the rest.
LOCAL = NAVIGATION | MARGIN | FILTER | RELATED | COMMENTS | ADVERT | PAGER | FORM | ITEM | APART | PHONE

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
# The hints above are weighed by a model. These drop text from a detail page outright, so they are fewer.
BOILERPLATE_ROLES = frozenset("navigation banner contentinfo search dialog menu menubar tablist toolbar".split())
_BOILERPLATE_WORDS = frozenset(
    "nav navbar navigation menu breadcrumb breadcrumbs crumb crumbs pager pagination related similar recommended "
    "recommendations upsell upsells recent popular share sharing social cookie cookies newsletter modal comments "
    "respond advert ad ads toc prev next previous skip toolbar editsection headerlink".split()
)
_STATES = ("has", "with", "no", "is", "tag", "category")  # `has-sidebar` is no side bar
_FOR_PHONES = regex(
    r"\b(?:(?:sm|md|lg|xl):hidden|d-(?:sm|md|lg|xl)-none|hidden-(?:md|lg|desktop)|visible-(?:xs|phone)|show-for-small-only"
    r"|hide-for-(?:medium|large)|(?:is-)?hidden-tablet|hide-(?:on-)?desktop)\b"
)
_ASIDE = regex(
    r"relat(?:ed|ion)|relacion|similar|\balso\b|you m(?:ay|ight)|recommend|suggest|popul[aä]|viewed|most read|trending"
    r"|recent (?:post|comment|article)|^(?:more|other) |comments|responses|ähnlich|empfehl|similaires|aussi|simili"
    r"|correlat|gerelateerd|похож|相关|相關|推荐|推薦|関連|おすすめ|관련"
)
# These drop records, so they are fewer: a list's own groups may be called "Popular" or "Other".
_SUGGESTS = regex(
    r"\byou m(?:ay|ight) (?:also|like|be interested)|also (?:bought|viewed|liked)|recently viewed|recommended for you"
    r"|^(?:related|similar|suggested) (?:products|items|results|jobs|listings|homes|properties)"
    r"|outside (?:of )?(?:your|the) search|matching fewer words|könnte (?:ihnen|dir|sie|dich) auch|aimerez aussi"
    r"|también te puede"
)
_OF_VISIBILITY = frozenset({"hidden", "hide", "none", "small", "visible"})
_WRAPPER_SHARE = 0.7  # of the page's text
_MENU_LINK_SHARE = 0.4  # of an element's text; with less it is no navigation, whatever its name (a canteen's "menu")


@remembered
def of_nodes(page: Page) -> list[int]:
    """By `Node.index`: the hints of each node that shows something, with those of its ancestors."""
    inherited = [0] * len(page.nodes)
    characters = [0, *accumulate([len(leaf.text) for leaf in page.leaves])]
    linked = [0, *accumulate([len(leaf.text) if leaf.link else 0 for leaf in page.leaves])]
    wrapper = _WRAPPER_SHARE * characters[-1]
    for node in page.nodes:
        if node.stop == node.start or (parent := node.parent) is None:
            continue
        own = of_element(node) if node.attrs else _OF_TAG.get(node.tag, 0)
        if own & LOCAL:
            size = characters[node.stop] - characters[node.start]
            if size > wrapper and not (own & APART and _stands_beside_content(page, node)):
                own &= ~LOCAL
            elif linked[node.stop] - linked[node.start] < _MENU_LINK_SHARE * size:
                own &= ~NAVIGATION
        inherited[node.index] = inherited[parent.index] | own
    return inherited


def _stands_beside_content(page: Page, node: Node) -> bool:
    """Whether the page's heading is outside it, as with a long side bar and not a `header` that was never closed."""
    marks = [mark for mark in page.find("h1", "main") if mark.stop > mark.start]
    return bool(marks) and not any(map(node.contains, marks))


def is_aside(node: Node) -> bool:
    """Whether a tag or an ARIA role, and no mere class, puts it in a menu or a side bar."""
    return any(
        up.tag in ("aside", "nav") or up.attrs.get("role") in ("complementary", "navigation") for up in node.ancestors()
    )


@lru_cache(maxsize=8192)
def names_boilerplate(written: str) -> bool:
    """Whether a class or an id leaves no doubt that its element is no part of a record."""
    names = map(words_of, written.split())
    return any(own and own[0] not in _STATES and not _BOILERPLATE_WORDS.isdisjoint(own) for own in names)


def announces_aside(heading: str) -> bool:
    """Whether it reads like "Related products", "Most read" or "3 comments"."""
    return _ASIDE.search(heading.lower()) is not None


def announces_suggestions(heading: str) -> bool:
    """Whether it leaves no doubt that what follows is not what was asked for."""
    return _SUGGESTS.search(heading.lower()) is not None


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
    hints, lower = 0, name.lower()
    for word in words_of(name):
        if word in _OF_WORD:
            hints |= _OF_WORD[word]
        elif word in _OF_VISIBILITY and _FOR_PHONES.search(name):
            hints |= PHONE
    return hints | PHONE if "mobile" in lower or "phone-only" in lower or "phone_only" in lower else hints
