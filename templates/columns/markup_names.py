"""What the markup around a value calls it: a label attribute, `itemprop`, or a meaningful class."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from segmenter.page import Node

_SIGNS = {"#": "number", "№": "number", "%": "percent"}
_MAX_NAME_WORDS = 5
_MAX_NAME_CHARACTERS = 40
# Class names are free text: only those that end in a word for a kind of fact say more than the value's look does.
_FACTS = frozenset(
    """abstract address age agency answers area artist author authors availability avatar badge bathrooms bedrooms
    brand budget byline category categories channel city code comments company condition country created credits
    currency date dates day deadline delivery department description director discount distance district domain
    downloads duration edition email employer episode excerpt favorites features fee format genre genres hours id isbn
    issue keywords language likes location logo manufacturer model month name number organizer owner pages party path
    phone place platform points posted price priority published publisher quantity rank rating ratings ref region rent
    replies reviews role rooms salary savings score season section seller shelf shipping sku snippet source speaker
    stars starts state status stock street subject subtitle summary tag tagline tags teaser time title topic town type
    updated url user username vendor venue version views volume votes weekday year""".split()
)
# These are also the words of style sheets, so they count only as a whole class.
_PLAIN_FACTS = frozenset("color colour end length level position size start weight".split())
_SYNONYMS = {
    "addr": "address", "amount": "price", "cat": "category", "cats": "categories", "datetime": "date",
    "desc": "description", "descr": "description", "heading": "title", "headline": "title", "intro": "summary",
    "lang": "language", "loc": "location", "qty": "quantity", "tel": "phone", "timestamp": "date",
}  # fmt: skip
_QUALIFIERS = frozenset("due end first last max min new old original regular sale special start total unit".split())
_WRAPPERS = frozenset(
    "area block box cell col column container content count field holder info inner item items label line link links "
    "list row text txt value wrap wrapper".split()
)
_LAYOUT = _WRAPPERS | frozenset(
    """absolute active ajax align alt article black blue body bold border bottom button card center clear clearfix dark
    data default desktop detail details ellipsis entry even external first fixed flex float font footer gray green grey
    grid group head header hidden highlight href icon inline italic large last lead left light main media medium meta
    middle mini mobile muted none normal nowrap null opaque outer panel post primary purple relative result results
    right searchable secondary small smaller span strong style subtle tiny truncate undefined white""".split()
)
_STRUCTURAL_PROPS = frozenset({"url", "offers", "item", "item_list_element", "main_entity"})
_STYLE_CLASS = re.compile(r"(?:text|font|[mp][trblxyse]?|justify|items|align|bg|fa|icon|is|has|a|d|u|w)-|.*:")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PRONOUNCEABLE = re.compile(r"(?:[b-df-hj-np-tv-xz]{0,3}[aeiouy]{1,2}){1,6}[b-df-hj-np-tv-xz]{0,3}")


def slug(text: str) -> str:
    """A name in lower case, with underscores between its words, in any script."""
    text = unicodedata.normalize("NFKC", _SIGNS.get(text.strip(), text)).lower()
    text = text.replace("'", "").replace("’", "")
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()[:_MAX_NAME_WORDS]
    while len(words) > 1 and len("_".join(words)) > _MAX_NAME_CHARACTERS:
        words.pop()
    return "_".join(words)[:_MAX_NAME_CHARACTERS]


def from_identifier(identifier: str) -> str:
    """`datePublished` as `date_published`."""
    return "_".join(_WORDS.findall(identifier.rpartition("/")[2])).lower()


def name_in(nodes: Sequence[Node]) -> str:
    """The name that these elements, innermost first, give the one value in them."""
    for node in nodes:
        if label := node.attrs.get("data-label") or (node.tag == "td" and node.attrs.get("data-title")):
            return slug(label)
    props = [from_identifier(node.attrs["itemprop"].partition(" ")[0]) for node in nodes if "itemprop" in node.attrs]
    if props := [prop for prop in props if prop and prop not in _STRUCTURAL_PROPS]:
        return _SYNONYMS.get(props[-1], props[-1])
    for node in nodes:
        hooks = (node.attrs[name] for name in ("data-testid", "data-test", "rel") if name in node.attrs)
        if fact := next(filter(None, map(_fact_in, (*node.classes, *hooks))), ""):
            return fact
    return ""


@lru_cache(maxsize=4096)
def _fact_in(written: str) -> str:
    if written in _PLAIN_FACTS or written in _FACTS:
        return written
    if _STYLE_CLASS.match(written):
        return ""
    words = [_SYNONYMS.get(word, word) for word in map(str.lower, _WORDS.findall(written)) if not word.isdigit()]
    if words[:1] == ["views"] and words[1:2] in (["field"], ["row"]):  # Drupal's word for a list
        del words[0]
    while words and words[-1] in _WRAPPERS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if last in _QUALIFIERS and before in _FACTS:
        return f"{last}_{before}"
    if last not in _FACTS:
        return ""
    if last in ("name", "title") and before in _FACTS:
        return before
    return f"{before}_{last}" if before in _QUALIFIERS or (before and last in ("number", "id")) else last


def plain_word(written: str) -> str:
    """A class that is one pronounceable word, in whatever language, or ends in one after `__`."""
    word = written.rpartition("__")[2]
    return word if 3 < len(word) < 16 and word not in _LAYOUT and _PRONOUNCEABLE.fullmatch(word) else ""
