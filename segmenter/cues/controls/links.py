"""What the markup and the words of a link say of where it leads: a record, an advertiser, an export."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from segmenter.cues.controls.controls import hidden_labels
from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.markup.paths import HEADINGS
from segmenter.lazy import regex
from segmenter.page import Leaf, Node, Page, Span

_TITLE_CLASS = regex(r"title|headline|heading|subject|(?<!user)name|permalink|bookmark", re.IGNORECASE)
_OPENS = regex(
    r"\b(?:details?|view|more|show|read|open|info|full|mehr|weiterlesen|ansehen|voir|lire|détails?|ver|leer|más|detalles?"
    r"|dettagli|leggi|meer|подробнее)\b|詳細|详情",
    re.IGNORECASE,
)
_ABOUT_OTHERS = frozenset(
    "author authors user users profile avatar tag tags category categories comment comments cache cached similar share "
    "login edit".split()
)
_WORD = regex(r"[a-z]+")
_NOT_A_PAGE = regex(r"\.(?:jpe?g|png|gif|webp|svg|css|rss|ics)(?:\?|$)", re.IGNORECASE)
_PARENT = regex(
    r"\W{0,3}(?:(?:(?:up )?to (?:the )?)?(?:parent|higher level) (?:directory|folder)|up one level|go up)\W{0,3}"
    r"|\.\.[/\\]?",
    re.IGNORECASE,
)
_ONWARD = regex(r"\W*(?:prev(?:ious)?|next|related|see also|share|you are here)\b", re.IGNORECASE)
_LONGEST_PARENT = 34
_OPENING_WORDS = 4
_PAID = frozenset(
    "advertisement sponsored promoted anzeige gesponsert sponsorisé patrocinado реклама スポンサー 广告 광고".split()
)
_FORMAT = regex(r"(?<![a-z])(csv|json)(?![a-z])", re.IGNORECASE)
_FORMAT_IN_ADDRESS = regex(r"(?:[./=_](csv|json))(?:$|[?&#/])", re.IGNORECASE)
_OFFERING = "export download télécharg herunterlad descarg scarica экспорт скачать".split()
_OFFERS = regex("|".join(_OFFERING), re.IGNORECASE)
_BARE_FORMAT = regex(r"\W*(?:(?:as|view as|this data as) )?(?:csv|json)(?: file)?\W*", re.IGNORECASE)
_OF_SOMETHING_ELSE = regex(r"oembed|wp-json|manifest|openapi|swagger|schema|template|sample", re.IGNORECASE)


def is_title(link: Node) -> bool:
    """Whether it is in a heading, holds one, or is named as a title."""
    parent = link.parent or link
    for one in (link, parent, parent.parent or parent, *link.children[:3]):
        if one.tag in HEADINGS or ("class" in one.attrs and _names_a_title(one.attrs["class"])):
            return True
    return False


@lru_cache(maxsize=4096)
def _names_a_title(classes: str) -> bool:
    return _TITLE_CLASS.search(classes) is not None


def says_open(link: Node, text: str) -> bool:
    """Whether it has a short label, or an icon's tooltip, such as "View record"."""
    label = text or link.attrs.get("title") or link.attrs.get("aria-label") or ""
    return label.count(" ") < _OPENING_WORDS and _OPENS.search(label) is not None


def is_about_others(link: Node, url: str) -> bool:
    """Whether it leads to an author, a category, the comments or the like."""
    names = f"{url.split('/', 3)[-1][:40]} {link.attrs.get('class', '')} {link.attrs.get('rel', '')}"
    return not _ABOUT_OTHERS.isdisjoint(_WORD.findall(names.lower()))


def leads_to_a_page(url: str) -> bool:
    return not url.startswith(("mailto:", "tel:")) and _NOT_A_PAGE.search(url) is None


def is_sponsored(link: Node) -> bool:
    return "sponsored" in link.attrs.get("rel", "")


def captions_navigation(caption: str) -> bool:
    """Whether a link under this caption leads away from a detail page's record, and says nothing of it."""
    return _ONWARD.match(caption) is not None


def leads_up(label: str) -> bool:
    """Whether a link with this label is the line of a directory listing that leads to the parent folder."""
    return len(label) <= _LONGEST_PARENT and _PARENT.fullmatch(label) is not None


def says_paid(leaf: Leaf) -> bool:
    """Whether it marks a paid entry, which copies the records' markup but says what it is."""
    return leaf.text == "Ad" or leaf.text.lower() in _PAID or bool(leaf.link and is_sponsored(leaf.link))


def export_link(page: Page, spans: Sequence[Span]) -> tuple[str, str] | None:
    """The format and the address of a file that has the list. CSV is preferred; a link in a record is its own."""
    if not spans:
        return None
    outside = (node for node in page.find("a") if not spans[0].start <= node.start < spans[-1].stop)
    nodes = [*page.find("link"), *outside]
    links = {node: f"{node.attrs.get('href')} {node.attrs.get('type')}".lower() for node in nodes}
    written = " ".join(links.values())
    hints = [word for word in ("csv", "json", *_OFFERING) if word in written]  # they spare most links the patterns
    found = []
    for node in sorted({node for hint in hints for node in links if hint in links[node]}, key=lambda node: node.index):
        href, media_type = node.attrs.get("href", ""), node.attrs.get("type", "")
        named = _FORMAT_IN_ADDRESS.search(href) or _FORMAT.search(media_type)
        labels = hidden_labels(page, node) if named or _OFFERS.search(href) else []
        named = named or _FORMAT.search(" ".join(labels))
        is_offer = any(_OFFERS.search(label) or _BARE_FORMAT.fullmatch(label) for label in labels)
        if named and (is_offer or node.attrs.get("rel") == "alternate") and not _OF_SOMETHING_ELSE.search(href):
            url = None if href.startswith("#") else page.resolve(href)
            if url and not changes_state(url):
                found.append((named[1].upper(), url))
    return min(found, key=lambda offer: offer[0], default=None)
