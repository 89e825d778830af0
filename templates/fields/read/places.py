"""Places: the paths from the top of a record to its texts. What the markup says is worked out once for each."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import lru_cache

from segmenter.cues.markup.classes import meaningful_classes
from segmenter.cues.markup.paths import HEADINGS
from segmenter.cues.values.names import name_in_class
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
    STRUCK: r"line-through|strike\w*|struck|crossed|(?:old|was)-?price|price-?(?:old|was)",
    TERM: r"(?:label|key|term|caption|lbl)(?= |$)",
    HIGHLIGHT: r"highlight\w*|hilite|hl|hit|match|search-?(?:term|word|match)|keyword|query",
    PRICED: r"prices?|amount|currency|preis|prix",
    PROSE: r"desc(?:ription)?|summary|snippet|excerpt|abstract|synopsis|body|(?:entry|post|article)-content|rte|prose",
}
_CLASS_STYLES = [(style, re.compile(rf"(?<![a-z])(?:{words})(?![a-z])").search) for style, words in _OF_CLASS.items()]
_NAMING = ("itemprop", "data-testid", "color", "size")  # they tell elements apart as classes do
_HOOKS = frozenset({*_NAMING, "style"})
_MAX_DEPTH = 60  # deeper elements share their ancestor's classes, which keeps a place small


class Place:
    """Equal for nodes that have the same tags and classes all the way up to their records."""

    __slots__ = (
        "_children", "_numbers", "blocks", "classes", "depth", "inherited", "name", "own", "parent", "path",
        "styles", "tag", "tags",
    )  # fmt: skip

    def __init__(self, parent: Place | None = None, tag: str = "", classes: tuple[str, ...] = ()) -> None:
        self.parent = parent or self
        self.tag = tag
        self.classes = classes
        self.own, self.name = _read(tag, classes)
        self._children: dict[Hashable, Place] = {}
        self._numbers: dict[Hashable, int] = parent._numbers if parent else {}
        self.depth = self.path = self.tags = self.blocks = self.styles = 0
        self.inherited: frozenset[str] = frozenset()
        if parent is not None:
            self.depth = parent.depth + 1
            # A link or a button around a whole card says nothing of the blocks in it.
            lost = _NOT_INHERITED | (LINK | BUTTON if self.own & (BLOCK | HEADING) == BLOCK else 0)
            self.styles = parent.styles & ~lost | self.own
            self.inherited = parent.inherited.union(classes) if self.depth < _MAX_DEPTH else parent.inherited
            # Numbers for coarser views of the place: with first classes only, with none, and with blocks alone.
            self.path = self._number(parent.path, tag, classes[:1])
            self.tags = self._number(parent.tags, tag)
            self.blocks = self._number(parent.blocks, tag, classes[:1], "") if tag in BLOCKS else parent.blocks

    def _number(self, *key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers) + 1)

    def child(self, node: Node, position: str = "") -> Place:
        """The place of a node just below. A table's cell is known by its `position`."""
        attrs = node.attrs
        written: Hashable = node.tag
        if position or not _HOOKS.isdisjoint(attrs):
            is_struck = "line-through" in attrs.get("style", "")
            written = node.tag, attrs.get("class"), position, *map(attrs.get, _NAMING), is_struck and "struck"
        elif "class" in attrs:
            written = node.tag, attrs["class"]
        if (place := self._children.get(written)) is None:
            others = written[2:] if isinstance(written, tuple) else ()
            classes = tuple(filter(None, (*others[:1], *meaningful_classes(attrs.get("class", "")), *others[1:])))
            place = self._children.get((node.tag, classes)) or (
                Place(self, node.tag, classes) if classes else self.plain(node.tag)
            )
            self._children[node.tag, classes] = self._children[written] = place
        return place

    def plain(self, tag: str) -> Place:
        """The place of an element just below, whatever its classes."""
        if tag not in self._children:
            self._children[tag] = Place(self, tag)
        return self._children[tag]

    def at_depth(self, depth: int) -> Place:
        place = self
        while place.depth > depth:
            place = place.parent
        return place


@lru_cache(maxsize=8192)
def _read(tag: str, classes: tuple[str, ...]) -> tuple[int, str]:
    """The styles of an element, and the field that its classes name."""
    styles = _OF_TAG.get(tag, 0) | BLOCK * (tag in BLOCKS) | CLASSED * bool(classes)
    if names := " ".join(classes).lower():
        for style, is_in in _CLASS_STYLES:
            styles |= style * bool(is_in(names))
    return styles, next(filter(None, map(name_in_class, classes)), "")
