"""Column names: header or caption, then `itemprop`, a meaningful class, and last the kind of value."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from segmenter.page import Node
from segmenter.templates.columns.cells import Column
from segmenter.templates.columns.kinds import kind_of
from segmenter.templates.columns.parts import HEADINGS

RESERVED = ("detail_url", "page_url")
_SIGNS = {"#": "number", "№": "number", "%": "percent"}
_MAX_NAME_WORDS = 5
_MAX_NAME_CHARACTERS = 40
_SAMPLE = 12
# Class names are free text: only those that end in a word for a kind of fact say more than the value's look does.
_FACTS = frozenset(
    """abstract address age agency amount answers area artist author authors availability avatar badge bathrooms bedrooms
    brand budget byline category categories channel city code color colour comments company condition country created
    credits currency date dates day deadline department description director discount distance district domain downloads
    duration edition email employer end episode excerpt fee format genre genres headline hours id isbn issue keywords
    language length level likes location logo manufacturer model month name number organizer owner pages party path phone
    place platform points position posted price priority published publisher quantity rank rating ratings ref reference
    region rent replies reviews role rooms salary score season section seller shelf shipping size sku snippet source
    speaker stars start starts state status stock street subject subtitle summary tag tagline tags teaser time title
    topic town type updated url user username vendor venue version views volume votes weight year""".split()
)
_SYNONYMS = {
    "desc": "description", "descr": "description", "cat": "category", "cats": "categories", "tel": "phone",
    "qty": "quantity", "addr": "address", "loc": "location", "headline": "title", "heading": "title",
    "datetime": "date", "timestamp": "date", "intro": "summary", "lang": "language", "amount": "price",
}  # fmt: skip
_QUALIFIERS = frozenset("old new sale regular original list start end first last min max unit total due".split())
_LAYOUT = frozenset(
    """active align alt big block body bold bottom box btn button card cell center clear clearfix col column container
    content dark data default desktop detail details entry even field first flex float font footer grid group head header
    hidden icon info inline inner item items label large last lead left light line link list main media medium meta middle
    mobile muted normal nowrap odd outer panel post primary result results right row secondary small smaller span strong
    text tiny top truncate value wrap wrapper black blue gray green grey red white italic relative absolute""".split()
)
_STYLE_CLASS = re.compile(r"(?:^|:)(?:text|font|[mp][trblxyse]?|col|justify|items|align|bg|fa|icon|is|has|a|d|u|w)-|:")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def slug(text: str) -> str:
    """A name in lower case, with underscores between its words, in any script."""
    text = unicodedata.normalize("NFKC", _SIGNS.get(text.strip(), text)).lower().replace("'", "").replace("’", "")
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()
    return "_".join(words[:_MAX_NAME_WORDS])[:_MAX_NAME_CHARACTERS].rstrip("_")


def from_identifier(identifier: str) -> str:
    """`datePublished` as `date_published`."""
    return "_".join(_WORDS.findall(identifier.rpartition("/")[2])).lower()


def name_columns(columns: Sequence[Column], taken: Iterable[str]) -> None:
    """Give a name to each column that has none yet. No two are equal, and none is among `taken`."""
    used = {*RESERVED, *taken}
    title = _title_column(columns)
    captions: set[str] = set()
    unnamed = [column for column in columns if not column.name]
    # The title and captioned columns choose first, so that they get the plain names.
    for column in sorted(
        unnamed, key=lambda one: (one.of is not None, one.source != "text", one is not title and not one.caption)
    ):
        caption = slug(column.caption)
        if column.of is not None and column.of.name:
            name = f"{column.of.name}_{'url' if column.source == 'link' else 'full'}"
        elif column.source == "link":
            name = f"{caption or _marked_name(column) or 'link'}_url"
        elif column.source == "image":
            marked = _marked_name(column)
            name = caption or (marked if marked in ("avatar", "logo") else "image")
        elif caption and caption in captions:
            name = f"{caption}_{own}" if (own := _own_name(column, False)) not in ("text", caption) else caption
        else:
            name = column.fixed_name or caption or _own_name(column, column is title)
            captions.add(caption)
        column.name = distinct(name, used)
        used.add(column.name)


def distinct(name: str, used: set[str]) -> str:
    return next(one for n in range(1, len(used) + 2) if (one := name if n == 1 else f"{name}_{n}") not in used)


def _own_name(column: Column, is_title: bool) -> str:
    marked, kind = _marked_name(column), _kind(column)
    if is_title:
        return marked if marked in ("name", "subject") else "title"
    if kind == "price" and _is_struck(column):
        return "old_price"
    if marked in ("title", "name") and kind not in ("text", "description"):
        return kind
    return marked or (kind if kind not in ("text", "number") else _plain_class(column) or kind)


def _surroundings(column: Column) -> list[list[Node]]:
    """For a few cells, the elements that hold the value and nothing else, innermost first."""
    parts = [part for part in column.parts[: 3 * _SAMPLE : 3] if part.record in column.cells]
    found = []
    for part in parts:
        leaves = part.record.page.leaves
        indexes = column.cells[part.record].leaves
        around = part.around(leaves[indexes[0]])
        found.append([node for node in around if node.stop > indexes[-1]])
    return found


def _marked_name(column: Column) -> str:
    """What the markup around most values calls them."""
    surroundings = _surroundings(column)
    votes = Counter(_name_in(nodes) for nodes in surroundings)
    return votes.most_common(1)[0][0] if votes else ""


def _name_in(nodes: Sequence[Node]) -> str:
    for node in nodes:
        if label := node.attrs.get("data-label") or (node.tag == "td" and node.attrs.get("data-title")):
            return slug(label)
    props = [prop for node in nodes if (prop := from_identifier(node.attrs.get("itemprop", "").partition(" ")[0]))]
    if props := [prop for prop in props if prop != "url"]:
        return _SYNONYMS.get(props[-1], props[-1])
    for node in nodes:
        hooks = (node.attrs.get(name, "") for name in ("data-testid", "data-test", "rel"))
        for written in (*node.classes, *hooks):
            if written and not _STYLE_CLASS.search(written) and (fact := _fact_in(written)):
                return fact
    return ""


def _fact_in(written: str) -> str:
    words = [_SYNONYMS.get(word, word) for word in map(str.lower, _WORDS.findall(written)) if not word.isdigit()]
    while words and (words[-1] in _LAYOUT or words[-1] in ("count", "txt")):
        words.pop()
    if len(words) > 1 and words[-1] in _QUALIFIERS and words[-2] in _FACTS:
        return f"{words[-1]}_{words[-2]}"
    if not words or words[-1] not in _FACTS:
        return ""
    if len(words) > 1 and words[-1] in ("name", "title") and words[-2] in _FACTS:
        return words[-2]
    qualified = (
        len(words) > 1 and words[-2] != words[-1] and (words[-2] in _QUALIFIERS or words[-1] in ("number", "id"))
    )
    return "_".join(words[-2:]) if qualified else words[-1]


def _plain_class(column: Column) -> str:
    """A class of one pronounceable word that all values have, in whatever language."""
    shared: list[str] | None = None
    for nodes in _surroundings(column):
        names = [name for node in nodes[:2] for name in node.classes]
        shared = names if shared is None else [name for name in shared if name in names]
    for name in shared or ():
        word = re.split(r"__|--|[-_]", name)[-1]
        if re.fullmatch(r"(?:[^aeiouy\W\d_]{0,3}[aeiouy]{1,2})+[a-z]{0,3}", word) and word.islower():
            if len(word) > 3 and word not in _LAYOUT and not _STYLE_CLASS.search(name):
                return word
    return ""


def _kind(column: Column) -> str:
    values = column.values(30)
    kind, count = Counter(map(kind_of, values)).most_common(1)[0]
    if kind and 2 * count > len(values):
        return kind
    if any(node.tag == "time" for nodes in _surroundings(column)[:1] for node in nodes):
        return "date"
    if all(value[:3].lower() == "by " for value in values):
        return "author"
    last_words = Counter(value.rpartition(" ")[2] for value in values if value[0].isdigit() and value.count(" ") == 1)
    if 2 * last_words.total() > len(values) and (word := last_words.most_common(1)[0][0]).isalpha() and len(word) > 2:
        return slug(word)
    return "description" if fmean(map(len, values)) > 70 else "text"


def _is_struck(column: Column) -> bool:
    return any(node.tag in ("del", "s", "strike") for nodes in _surroundings(column)[:1] for node in nodes)


def _title_column(columns: Sequence[Column]) -> Column | None:
    """The column that says what each record is: full, varied, in a heading or on the record's own link."""
    texts = [column for column in columns if column.source == "text" and column.parts]
    fullest = max((len(column.cells) for column in texts), default=0)

    def merit(column: Column) -> float:
        record, cell = next(iter(column.cells.items()))
        link = record.page.leaves[cell.leaves[0]].link
        nodes = [node for around in _surroundings(column)[:1] for node in around]
        values = column.values(30)
        return (
            2 * (record.url is not None and record.page.link_url(link) == record.url)
            + 2 * any(node.tag in HEADINGS for node in nodes)
            + 1.5 * (_name_in(nodes) in ("title", "name", "subject"))
            + 0.5 * any(node.tag in ("b", "strong") for node in nodes)
            + 2 * len(set(values)) / len(values)
            - 1.0 * (fmean(map(len, values)) > 100)
            - 1.0 * (fmean(map(len, values)) < 5)
        )

    full = [column for column in texts if 2 * len(column.cells) > fullest]
    worded = [column for column in full if 2 * sum(not kind_of(v) for v in column.values(9)) > len(column.values(9))]
    return max(worded, key=merit, default=None)
