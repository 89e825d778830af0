"""Column names: the header or caption, then what the markup says, and last the kind of value."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import count, islice

from segmenter.cues.values import kind_of, unit_of
from segmenter.page import Node
from segmenter.templates.columns.column import Cell, Column
from segmenter.templates.columns.markup_names import name_in, plain_word, slug
from segmenter.templates.columns.parts import HEADINGS
from segmenter.templates.columns.repeats import usual
from segmenter.templates.columns.template import is_rare

RESERVED = ("detail_url", "page_url")
OTHER = "other"
_VAGUE = ("text", "number", "description")
# Captions that are a preposition alone. Those with no name here leave the naming to the value.
_PREPOSITIONS = {
    **dict.fromkeys("by By von par por door av od".split(), "author"),
    **dict.fromkeys("in on at for from to of de di am im en".split(), ""),
}
_ADDRESS = re.compile(
    r"\d+ [\w. ]+ (?:St|Street|Ave|Avenue|Rd|Road|Blvd|Lane|Drive)\b|\b\d{5} [A-ZÄÖÜ][a-zäöü]|, [A-Z]{2} \d{5}"
)
_SAMPLE = 20
_LONG_CHARACTERS = 70


def name_columns(columns: Sequence[Column], taken: Collection[str], foreign: Collection[str], prefix: str) -> None:
    """Name each column that has no name, with none of those `taken`. One that is `foreign` gets the prefix."""
    if all(column.name for column in columns):
        return
    used = {*RESERVED, *taken}
    looks = {column: _Looks(column) for column in columns}
    title = _title_column(looks)
    captions = {slug(column.caption) for column in columns if column.name}
    prices = [column for column in columns if column.source == "text" and kind_of(looks[column].values[0]) == "price"]

    def precedence(column: Column) -> tuple[bool, ...]:
        captioned = column.own_caption and column.caption not in _PREPOSITIONS
        return column.of is not None, column.source != "text", not captioned, column is not title

    for column in sorted((column for column in columns if not column.name), key=precedence):
        name = _name(looks[column], column is title, captions)
        if name == "price" and any(_is_former_price(column, other) for other in prices):
            name = "old_price"
        column.name = distinct(prefix + name if name in foreign else name, used)
        used.add(column.name)


def distinct(name: str, used: Collection[str]) -> str:
    return name if name not in used else next(one for n in count(2) if (one := f"{name}_{n}") not in used)


def gather_strays(columns: Sequence[Column], records: int) -> list[Column]:
    """Put nameless texts that only the odd record has into as few columns as will hold them."""
    strays = [
        column
        for column in columns
        if is_rare(len(column.cells), records) and column.source == "text" and not column.own_caption
    ]
    strays = [column for column in strays if (looks := _Looks(column)).kind in _VAGUE and not looks.marked]
    if len(strays) < 2:
        return list(columns)
    homes: list[Column] = []
    for column in strays:
        home = next((home for home in homes if home.cells.keys().isdisjoint(column.cells)), None)
        if home is None:
            homes.append(home := Column({}, [], OTHER, own_caption=True))
        home.cells.update(column.cells)
    return [column for column in columns if column not in strays and column.of not in strays] + homes


class _Looks:
    """A column as naming sees it: a few values, and the elements that hold each and nothing else."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.values = column.values(_SAMPLE)

    @cached_property
    def surroundings(self) -> list[list[Node]]:
        found = []
        for part in self.column.parts[:12:3]:
            if cell := self.column.cells.get(part.record):
                around = part.around(part.record.page.leaves[cell.leaves[0]])
                found.append([node for node in around if node.stop > cell.leaves[-1]])
        return found or [[]]

    @cached_property
    def tags(self) -> set[str]:
        return {node.tag for node in self.surroundings[0]}

    @cached_property
    def marked(self) -> str:
        return usual(map(name_in, self.surroundings))

    @cached_property
    def kind(self) -> str:
        values = self.values
        kind = usual(map(kind_of, values))
        if kind == "number" and len(values) > 2 and _counts_up(values):
            return "position"
        if kind or "time" in self.tags:
            return kind or "date"
        if all(value[:3].lower() == "by " for value in values):
            return "author"
        if len(unit := usual(map(unit_of, values))) > 2:
            return slug(unit)
        if sum(map(len, values)) > _LONG_CHARACTERS * len(values):
            return "description"
        return "address" if 2 * sum(bool(_ADDRESS.search(value)) for value in values) > len(values) else "text"

    def hint(self) -> str:
        """A tooltip or a one-word class that all values have, in whatever language."""
        shared: list[str] | None = None
        for nodes in self.surroundings:
            tips = [slug(tip) for node in nodes[:3] if 0 < len(tip := node.attrs.get("title", "")) < 25]
            names = tips * (len(self.surroundings) > 1 and len(set(self.values)) > 2)
            names += [plain_word(name) for node in nodes[:2] for name in node.classes]
            shared = names if shared is None else [name for name in shared if name in names]
        return next(filter(None, shared or ()), "")


def _counts_up(values: Sequence[str]) -> bool:
    digits = [value.strip("#.) ") for value in values]
    return all(one.isdecimal() and len(one) < 7 for one in digits) and all(
        int(one) == int(digits[0]) + step for step, one in enumerate(digits)
    )


def _is_former_price(column: Column, other: Column) -> bool:
    """A price that only some records have, right beside another and always a little above it."""
    if len(column.cells) >= len(other.cells):
        return False
    for record, cell in islice(column.cells.items(), _SAMPLE):
        now = other.cells.get(record)
        if (
            now is None
            or abs(now.leaves[0] - cell.leaves[0]) > 4
            or not _digits(now) < _digits(cell) < 5 * _digits(now)
        ):
            return False
    return True


def _digits(cell: Cell) -> int:
    return int("".join(filter(str.isdecimal, cell.value))[:18] or 0)


def _name(looks: _Looks, is_title: bool, captions: set[str]) -> str:
    column = looks.column
    caption = slug(column.caption)
    caption = _PREPOSITIONS.get(column.caption, caption)
    if column.of is not None and column.of.name:
        ending = "full" if column.source != "link" else "link" if column.of.name == "url" else "url"
        return f"{column.of.name}_{ending}"
    if column.source == "link":
        return f"{caption or 'link'}_url"
    if column.source == "image":
        return caption or (looks.marked if looks.marked in ("avatar", "logo") else "image")
    if caption and column.own_caption:
        captions.add(caption)
        return caption
    own = _own_name(looks, is_title)
    # Of the values under one header, the first takes its name, and the others only if they have none.
    if caption and (caption not in captions or own in _VAGUE[:2]):
        captions.add(caption)
        return caption
    return own


def _own_name(looks: _Looks, is_title: bool) -> str:
    marked, kind = looks.marked, looks.kind
    if is_title:
        return marked if marked in ("name", "subject") else "title"
    if kind == "price" and not looks.tags.isdisjoint(("del", "s", "strike")):
        return "old_price"
    if marked in ("title", "name") and kind != "text":
        return kind
    if marked in ("description", "summary", "snippet") and kind in ("position", "number", "date", "year", "price"):
        return kind
    if marked == "title":
        return "subtitle"
    return marked or (kind in _VAGUE[:2] and looks.hint()) or kind


def _title_column(looks: dict[Column, _Looks]) -> Column | None:
    """The column that says what each record is: full, varied, in a heading or on the record's own link."""
    texts = [column for column in looks if column.source == "text" and column.parts]
    fullest = max((len(column.cells) for column in texts), default=0)
    worded = [
        column
        for column in texts
        if 2 * len(column.cells) > fullest
        and Counter(map(kind_of, looks[column].values[:5]))[""] * 2 > len(looks[column].values[:5])
    ]

    def merit(column: Column) -> float:
        record, cell = next(iter(column.cells.items()))
        values, tags = looks[column].values, looks[column].tags
        length = sum(map(len, values)) / len(values)
        return (
            2 * (record.url is not None and record.page.link_url(record.page.leaves[cell.leaves[0]].link) == record.url)
            + 2 * (not tags.isdisjoint(HEADINGS))
            + 1.0 * ("h1" in tags)
            + 1.0 * (looks[column].marked in ("title", "name", "subject"))
            + 0.5 * (not tags.isdisjoint(("b", "strong")))
            + 2 * len(set(values)) / len(values)
            + 2 * len(column.cells) / fullest
            - 1.0 * all("/" in value and " " not in value for value in values)
            - 1.0 * (length > 100 or length < 5 or all(value[0].isdigit() for value in values))
        )

    if worded and worded[0].parts[0].record.whole_page:  # there only the page's own heading is a title
        worded = [column for column in worded if "h1" in looks[column].tags]
    return max(worded, key=merit, default=None)
