"""Rows of options, such as sizes, times or the steps of a process, in which the markup marks some as chosen or off."""

from __future__ import annotations

from enum import Enum, auto
from functools import lru_cache

from segmenter.lazy import regex
from segmenter.page import Node


class State(Enum):
    CHOSEN = auto()
    OFF = auto()


_OF_ATTRIBUTE = {
    **dict.fromkeys(("checked", "aria-checked", "aria-current", "aria-pressed", "aria-selected"), State.CHOSEN),
    **dict.fromkeys(("disabled", "aria-disabled"), State.OFF),
}
_OF_CLASS = {
    State.OFF: regex(r"(?<![a-z:])(?:disabled|unavailable|sold-?out|out-?of-?stock|line-through)(?![\w:-])"),
    State.CHOSEN: regex(r"(?<![a-z:])(?<!not-)(?:active|current|selected)(?![\w:-])"),
}
_STRUCK = frozenset({"s", "del", "strike"})
_NO_OPTIONS = frozenset("td th tr dt p h1 h2 h3 h4 h5 h6 #text".split())  # side by side, these are fields
_MOST_OPTIONS = 60
_MOST_NODES = 8  # of one option


def state_of(node: Node) -> State | None:
    """What an element itself is marked as. A box that is ticked is a value of its own, and marks no option."""
    if node.tag in _STRUCK:
        return State.OFF
    if not (attrs := node.attrs) or attrs.get("type") == "checkbox":
        return None
    if not _OF_ATTRIBUTE.keys().isdisjoint(attrs):
        for name, state in _OF_ATTRIBUTE.items():
            if attrs.get(name, "false") != "false":
                return state
    return State.OFF if "line-through" in attrs.get("style", "") else _state_in(attrs.get("class", ""))


@lru_cache(maxsize=8192)
def _state_in(classes: str) -> State | None:
    return next((state for state, pattern in _OF_CLASS.items() if pattern.search(classes.lower())), None)


def state_of_option(option: Node) -> State | None:
    """What an option is marked as, by its own markup or by the radio button before it."""
    siblings = (option.parent or option).children
    buttons = [node for node in siblings[: siblings.index(option)][-1:] if node.tag == "input"]
    return next(filter(None, map(state_of, [*buttons, *option.subtree[:_MOST_NODES]])), None)


def row_around(node: Node) -> Node | None:
    """The nearest element above that shows several things."""
    return next((above for above in node.ancestors() if above.stop - above.start > 1), None)


def options_in(row: Node) -> list[Node]:
    """The like elements that end a row, if each shows one thing. A caption may stand before them."""
    if row.stop - row.start > _MOST_OPTIONS:
        return []
    shown = [child for child in row.children if child.start < child.stop]
    options = [child for child in shown if child.tag == shown[-1].tag and child.tag not in _NO_OPTIONS]
    if options not in (shown, shown[1:]):
        return []
    return options if all(option.stop - option.start == 1 for option in options) else []


def is_off(node: Node) -> bool:
    """Whether it is one of a row of options, and is not to be had."""
    if node.parent is None or node.parent.stop - node.parent.start < 2:
        return False
    return node in options_in(node.parent) and state_of_option(node) is State.OFF
