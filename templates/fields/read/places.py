"""Places: the paths from the top of a record to its texts. What the markup says is worked out once for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache
from itertools import count
from typing import Any

from segmenter.cues.markup.classes import meaningful_classes
from segmenter.cues.markup.paths import HEADINGS
from segmenter.cues.values.names import name_in_class
from segmenter.lazy import regex
from segmenter.page import TEXT, Node
from segmenter.page.visibility import BLOCKS

STYLES = tuple(
    "heading h1 bold italic small link button struck raised time term cell item list paragraph pre highlight priced "
    "prose block loose classed".split()
)
(
    HEADING, H1, BOLD, ITALIC, SMALL, LINK, BUTTON, STRUCK, RAISED, TIME, TERM, CELL, ITEM, LIST, PARAGRAPH, PRE,
    HIGHLIGHT, PRICED, PROSE, BLOCK, LOOSE, CLASSED,
) = (1 << n for n in range(len(STYLES)))  # fmt: skip
_NOT_INHERITED = BLOCK | LOOSE | CLASSED

_OF_TAG = {
    **dict.fromkeys(HEADINGS, HEADING),
    **dict.fromkeys(("b", "strong"), BOLD),
    **dict.fromkeys(("i", "em", "cite"), ITALIC),
    **dict.fromkeys(("del", "s", "strike"), STRUCK),
    **dict.fromkeys(("sup", "sub"), RAISED),
    **dict.fromkeys(("dt", "th", "label", "legend", "summary", "caption"), TERM),
    **dict.fromkeys(("td", "dd"), CELL),
    **dict.fromkeys(("ul", "ol"), LIST),
    **dict.fromkeys(("pre", "code"), PRE),
    **dict.fromkeys(("p", "blockquote"), PARAGRAPH),
    "h1": HEADING | H1,
    "small": SMALL,
    "a": LINK,
    "button": BUTTON,
    "time": TIME,
    "li": ITEM,
    "mark": HIGHLIGHT,
    TEXT: LOOSE,
}
_OF_CLASS = {
    BUTTON: r"btn|button|cta|(?:read)?more|share|wishlist|compare|quickview|toggle",
    STRUCK: r"line-through|strike(?:d|out|price|thru|through)?|struck|crossed|(?:old|was)-?price|price-?(?:old|was)",
    TERM: r"(?:label|key|term|caption|lbl)(?= |$)",
    HIGHLIGHT: r"highlight\w*|hilite|hl|hit|match|search-?(?:term|word|match)|keyword|query",
    PRICED: r"prices?|amount|currency|preis|prix",
    PROSE: r"desc(?:ription)?|summary|snippet|excerpt|abstract|synopsis|body|(?:entry|post|article)-content|rte|prose",
}
_CLASS_STYLES = {style: regex(rf"(?<![a-z])(?:{words})(?![a-z])") for style, words in _OF_CLASS.items()}
_NAMING = ("itemprop", "data-testid", "color", "size")  # they tell elements apart as classes do
_HOOKS = frozenset({*_NAMING, "style"})
_MAX_DEPTH = 60  # deeper elements share their ancestor's classes, which keeps a place small


def numbering(start: int = 0) -> dict[Any, int]:
    """Gives each key the next number when it is first looked up."""
    return defaultdict(count(start).__next__)


class Place:
    """Equal for nodes that have the same tags and classes all the way up to their records."""

    def __init__(self, parent: Place | None = None, tag: str = "", classes: tuple[str, ...] = ()) -> None:
        self.parent = parent or self
        self.tag = tag
        self.classes = classes
        self.own, self.name = _read(tag, classes)
        self._children: dict[Hashable, Place] = {}
        self._written: dict[Hashable, Place] = {}  # the same, by their attributes as they are written
        numbers = parent._numbers if parent else numbering(1)
        self._numbers: dict[Hashable, int] = numbers
        self.depth = self.path = self.tags = self.blocks = self.styles = 0
        self.inherited: frozenset[str] = frozenset()
        if parent is not None:
            self.depth = parent.depth + 1
            # A link or a button around a whole card says nothing of the blocks in it.
            lost = _NOT_INHERITED | (LINK | BUTTON if self.own & (BLOCK | HEADING) == BLOCK else 0)
            self.styles = parent.styles & ~lost | self.own
            adds_classes = classes and self.depth < _MAX_DEPTH
            self.inherited = parent.inherited.union(classes) if adds_classes else parent.inherited
            # Numbers for coarser views of the place: with first classes only, with none, and with blocks alone.
            self.path = numbers[parent.path, tag, classes[:1]]
            self.tags = numbers[parent.tags, tag]
            self.blocks = numbers[parent.blocks, tag, classes[:1], ""] if tag in BLOCKS else parent.blocks

    def child(self, node: Node, position: str = "") -> Place:
        """The place of a node just below. A table's cell is known by its `position`."""
        attrs = node.attrs
        hooks: tuple[str | None, ...] = ()
        if not _HOOKS.isdisjoint(attrs):
            hooks = *map(attrs.get, _NAMING), "struck" if "line-through" in attrs.get("style", "") else ""
        written = node.tag, position, attrs.get("class", ""), hooks
        if (place := self._written.get(written)) is None:
            classes = tuple(filter(None, (position, *meaningful_classes(written[2]), *hooks)))
            place = self._written[written] = self.plain(node.tag, classes)
        return place

    def plain(self, tag: str, classes: tuple[str, ...] = ()) -> Place:
        """The place just below that has this tag, and these classes alone."""
        if (place := self._children.get((tag, classes))) is None:
            place = self._children[tag, classes] = Place(self, tag, classes)
        return place

    def at_depth(self, depth: int) -> Place:
        place = self
        while place.depth > depth:
            place = place.parent
        return place


@lru_cache(maxsize=8192)
def _read(tag: str, classes: tuple[str, ...]) -> tuple[int, str]:
    """The styles of an element, and the field that its classes name."""
    styles = _OF_TAG.get(tag, 0) | (BLOCK if tag in BLOCKS else 0)
    for name in classes:
        styles |= _styles_of_class(name)
    return styles, next(filter(None, map(name_in_class, classes)), "")


@lru_cache(maxsize=8192)
def _styles_of_class(name: str) -> int:
    return CLASSED | sum(style for style, pattern in _CLASS_STYLES.items() if pattern.search(name.lower()))
