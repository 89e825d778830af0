"""What the classifier of names sees of a column: its values, its markup, and its place among the others.

A feature such as `class=price` is a vote: that source of evidence has a word that means a name of the vocabulary.
"""

from __future__ import annotations

import math
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from segmenter.cues.markup.classes import words_of
from segmenter.cues.markup.paths import HEADINGS
from segmenter.cues.markup.widgets import label_of
from segmenter.cues.values.common_values import NOUNS
from segmenter.cues.values.kinds import contained_kinds, has_digit, number_in
from segmenter.cues.values.names import MEANING, PREPOSITIONS, TOPICS, meaning_of
from segmenter.lazy import regex
from segmenter.page import Node
from segmenter.templates.fields.columns import Column
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import RecordPieces
from segmenter.templates.fields.read.places import STYLES

Features = dict[str, float]

_WORD = regex(r"[^\W\d_]+²?")
_PATTERNS = {
    "personal_name": r"^[A-ZÀ-ÞА-Я][^\W\d]+(?: [A-Z]\.?)?(?: (?:van|de|von|der))? "
    r"[A-ZÀ-ÞА-Я][^\W\d]+(?:-\w+)?(?:$|, | and | & )",
    "handle": r"^@?[a-z][\w.-]*$",
    "state": r", [A-Z]{2}\b|\b[A-Z]{2}-",
    "comma": r", ",
    "sentence": r"[.!?。]$",
    "cut": r"\.\.\.|…",
    "opens_lower": r"^[a-z]",
    "capitals": r"^[^a-z]*[A-Z]{2}[^a-z]*$",
    "title_case": r"^(?:[A-ZÀ-ÞА-Я]\S*+ ?)++$",
    "bracketed": r"^[(\[].*[)\]]$",
    "out_of": r"(?:/|of|von|sur) ?(?:5|10)\b|★",
    "negative": r"^[-−–]",
    "path": r"^\S+/\S+$|[›>»]",
    "age": r"(?i)\d ?(?:d|days?|weeks?|months?|years?)\b|"
    r"^(?:vor|il y a|hace|há) |\b(?:today|yesterday|heute|gestern)\b",
    "web": r"^(?:https?://|www\.)|^[\w.-]+\.[a-z]{2,4}(?:/|$)|^/\S+$",
    "cjk": r"[\u3040-\u9fff\uac00-\ud7af]",
}
_WITH_DIGITS = {
    "digit": r"\d",
    "postcode": r"\b\d{4,5} [A-ZÄÖÜ][a-zäöü]|\b[A-Z]{2} \d{5}|\b[A-Z]{1,2}\d\d? \d[A-Z]{2}\b",
    "house_number": r"^\d+\w?,? [A-Z]\w+ |[a-zß.] \d{1,3}\w?(?:,|$)",
    "opens_digit": r"^\d",
    "decimal": r"^[0-5][.,]\d\d?(?!\d)",
    "code": r"^#?(?=\S*\d)[A-Z\d][A-Z\d./_-]{3,}$",
    "per": r"^\D*+\d.*(?:/|\bper |\ba )[^\W\d]",
    "range": r"\d.{0,4}[-–].{0,3}\d",
    "span": r"(?i)\d ?(?:h|hrs?|hours?|m|mins?|minutes?|secs?)\b",
    "kilo": r"\d ?[kKM][bB]?\b",
}
_SEARCHES, _SEARCHES_WITH_DIGITS = (
    [(f"has:{name}", regex(pattern)) for name, pattern in own.items()] for own in (_PATTERNS, _PATTERNS | _WITH_DIGITS)
)
_NAMING = ("class", "id", "itemprop", "data-testid", "data-test", "data-qa", "rel")
_NOT_TITLES = ("price", "date", "time", "number", "percent", "url", "phone", "email", "size", "year")


def tooltip(column: Column) -> str:
    """The label that all values have, on their element or on an icon just before."""
    page = column.sample[0].record.page
    labels = [{label_of(page, node) for node in (*nodes[:3], *_icons(nodes))} for nodes in column.elements]
    shared = set.intersection(*labels) - {"", *column.texts}
    return min(shared, key=len, default="") if len(labels) > 1 else ""


def _icons(nodes: Sequence[Node]) -> list[Node]:
    """The elements with no text at the start of a value's elements, or just before them."""
    near = [child for node in nodes[:3] for child in node.children[:1]]
    if nodes and (parent := nodes[-1].parent) and len(parent.children) < 30:
        near += parent.children[: parent.children.index(nodes[-1])][-1:]
    icons = [node for node in near if node.start == node.stop or node.tag == "img"]
    return [*icons, *(child for icon in icons for child in icon.children[:1])]


def describe(columns: Sequence[Column], wanted: Sequence[Column], records: int, *, detail: bool) -> list[Features]:
    """The features of the `wanted` ones among all the columns of a table."""
    lengths = {column: sum(map(len, column.texts)) / len(column.texts) for column in columns}
    merits = {column: _title_merit(column, lengths[column], records) for column in columns}
    title, longest = max(columns, key=merits.__getitem__), max(columns, key=lengths.__getitem__)
    prices = [column for column in columns if column.kind == "price"]
    numbers = {column: at for at, column in enumerate(columns)}
    scope = "detail" if detail else "list"
    topics = [f"topic:{topic}" for topic in _topics(columns[0].values[0].record)]
    described = []
    for column in wanted:
        at, share = numbers[column], len(column.values) / records
        features = {**_of_values(column), **dict.fromkeys(_of_markup(column), 1.0)}
        offset = max(min(at - numbers[title], 3), -2)
        names = [
            "bias", scope,
            f"{scope}:title:{offset}", f"before:{columns[at - 1].kind if at else 'nothing'}",
            f"after:{columns[at + 1].kind if at + 1 < len(columns) else 'nothing'}",
        ]  # fmt: skip
        features |= _bins(f"{scope}:length", math.log(lengths[column], 1.8)) | _bins("filled", 2.9 * share, 2)
        features |= dict.fromkeys(topics, min(max((70 - lengths[column]) / 40, 0), 1))
        if len(column.values) > 2:
            variety = 3.3 * column.distinct / len(column.values)
            features |= {"distinct:one": 1} if column.distinct == 1 else _bins("distinct", variety + 0.2, 3)
        flags = {f"{scope}:first": not at, f"{scope}:longest": column is longest, "priced_list": bool(prices)}
        names += [name for name, holds in flags.items() if holds]
        names += _among_prices(column, prices) if column in prices else []
        features[f"{scope}:merit"] = max(merits[column] - merits[title], -5) / 3
        described.append(features | dict.fromkeys(names, 1.0))
    return described


def _bins(name: str, value: float, last: int = 99) -> Features:
    """A number as shares of the two bins nearest to it, so that a small change in it is a small one in the features."""
    low, share = divmod(min(max(value - 0.5, 0), last), 1)
    return {f"{name}:{int(low)}": 1 - share, f"{name}:{int(low) + 1}": share}


def _topics(record: RecordPieces) -> set[str]:
    """What the list is of, by its addresses and its page's title. A name beside a job is seldom an author's."""
    page = record.page
    said = " ".join([page.url, record.url or "", *map(page.source_text, page.find("title")[:1])])[:400]
    return {TOPICS[word] for word in _WORD.findall(said.lower()) if word in TOPICS}


def _title_merit(column: Column, length: float, records: int) -> float:
    """The column that says what each record is: full, varied, in a heading or on the record's own link."""
    own = sum([url == value.record.url for url, value in zip(column.urls, column.sample, strict=True) if url])
    return (
        2 * own / len(column.sample)
        + 2 * bool(column.styles & places.HEADING)
        + (0.4 * (3 - _heading_level(column)) if column.styles & places.HEADING else 0)
        + (column.marked in ("title", "subject"))
        - 2 * (column.marked == "subtitle")
        + 0.5 * bool(column.styles & places.BOLD)
        + 2 * column.distinct / len(column.values)
        + 2 * len(column.values) / records
        + min(length, 30) / 30
        - (length > 120)
        - 4 * (column.kind in _NOT_TITLES)
    )


def _heading_level(column: Column) -> int:
    place = column.sample[0].pieces[0].place
    while place.depth and place.tag not in HEADINGS:
        place = place.parent
    return min(int(place.tag[1]), 4) if place.depth else 3


def _among_prices(column: Column, prices: Sequence[Column]) -> list[str]:
    fullest = max(prices, key=lambda one: (not one.styles & places.STRUCK, len(one.values)))
    other = fullest if fullest is not column else next((one for one in prices if one is not column), None)
    if other is None:
        return ["price:alone"]
    theirs = {value.record: value.text for value in other.values}
    shared = [value for value in column.sample if value.record in theirs]
    ratios = sorted(number_in(value.text) / (number_in(theirs[value.record]) or 1) for value in shared) or [1]
    ratio = ratios[len(ratios) // 2]
    ratio = 1 if ratio > 1 >= ratios[len(ratios) // 5] else ratio  # a former price is the higher nearly always
    size = "same" if ratio == 1 else ("far_below", "below", "above", "far_above")[bisect((0.4, 1, 4), ratio)]
    priced = {value.record for one in prices if one is not column for value in one.values}
    is_sole = fullest is column and any(value.record not in priced for value in column.values)  # in some record
    names = [f"price:{size}", "price:fullest" if fullest is column else "price:rarer"]
    return [*names, "price:sole"] if is_sole else names


def _of_values(column: Column) -> Features:
    texts = column.texts
    features: Features = {}
    for name, count in Counter(chain.from_iterable([_of_text(text[:150]) for text in texts])).items():
        if not name.startswith("word:"):
            features[name] = count / len(texts)
        elif 3 * count > len(texts):  # a word counts only if many values have it
            features[name] = 1.5 * count / len(texts) - 0.5
    features[f"kind:{column.kind}"] = features[f"sort:{column.type}"] = 1
    return features


@lru_cache(maxsize=4096)
def _of_text(text: str) -> frozenset[str]:
    words = _WORD.findall(text.lower())
    names = {f"words:{min(len(words), 5) if len(words) < 9 else 9}"}
    if len(text) > 90:
        return frozenset([*names, "has:cut" if "..." in text or "…" in text else "has:prose"])
    searches = _SEARCHES_WITH_DIGITS if has_digit(text) else _SEARCHES
    names.update([name for name, pattern in searches if pattern.search(text)])
    names.update([f"contains:{kind}" for kind in contained_kinds(text)])
    if len(words) < 9:
        names.update([f"noun:{NOUNS[word]}" for word in words if word in NOUNS])
        names.update([f"word:{word}" for word in words])
        source = "unit" if "has:digit" in names and len(words) < 4 else "value"
        names.update([f"{source}={MEANING[word]}" for word in words if word in MEANING])
    return frozenset(names)


def _of_markup(column: Column) -> Iterator[str]:
    nodes, first = column.elements[0], column.sample[0]
    yield from (f"is:{style}" for bit, style in enumerate(STYLES) if column.styles >> bit & 1)
    yield f"gap:{first.pieces[0].gap.name.lower()}"
    yield from (f"tag:{node.tag}" for node in nodes if node.tag in ("address", "cite", "p", "h2", "h3", "h4"))
    if any(len({piece.leaf and piece.leaf.link for piece in one.pieces}) > 2 for one in column.sample[:4]):
        yield "several_links"
    yield from _votes("named", meaning_of(column.marked))
    for node in nodes:
        for word in _markup_words(node):
            yield f"class:{word}"
            yield from _votes("class", word)
    above = (nodes[-1] if nodes else first.pieces[0].node).parent
    for outer in (above, above and above.parent):
        for word in _markup_words(outer) if outer and outer.depth > first.record.holder.depth + 1 else ():
            yield from _votes("above", word)
    for icon in _icons(nodes):
        hints = (icon.attrs.get(name, "")[-40:] for name in ("src", "href", "xlink:href", "alt", "title", "aria-label"))
        for word in (*_markup_words(icon), *words_of(" ".join(hints))):
            yield from _votes("icon", word)
    for word in words_of(column.caption if column.caption.lower() in PREPOSITIONS else ""):
        yield f"caption:{word}"
    if urls := [url for url in column.urls if url]:
        if sum(url == value.record.url for url, value in zip(column.urls, column.sample, strict=True)) * 2 > len(urls):
            yield "link:own"
        else:
            yield "link:other"
            for word in set(_path_words(urls[0])).intersection(_path_words(urls[-1])):
                yield f"path:{word}"
                yield from _votes("path", word if word in MEANING else word.removesuffix("s"))


def _votes(source: str, word: str) -> list[str]:
    meaning = MEANING.get(word) or (word == "old_price" and word)
    return [f"{source}={meaning}"] if meaning else []


def _path_words(url: str) -> list[str]:
    return words_of(url.split("/", 3)[-1][:80])


def _markup_words(node: Node) -> Sequence[str]:
    return _words_in(" ".join(filter(None, map(node.attrs.get, _NAMING))))


@lru_cache(maxsize=4096)
def _words_in(written: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for word in words_of(written) if len(word) > 1))
