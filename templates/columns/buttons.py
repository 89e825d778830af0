"""Words that are there to be clicked, and say nothing of the record."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from segmenter.cues.state_changes import changes_state
from segmenter.cues.values import kind_of
from segmenter.page import Leaf, Node
from segmenter.templates.columns.parts import HEADINGS, Part

_BUTTON_CLASS = re.compile(
    r"(?<![a-z])(?:btn|button|cta|(?:read)?more|share|wishlist|compare|quickview|toggle|hide)(?![a-z])", re.IGNORECASE
)
_FACT_CLASS = re.compile(r"categor|tag|author|genre", re.IGNORECASE)
_FEW_TEXTS = 3  # a button says one of a few things: "Add to basket", "Choose options"
_MAX_CHARACTERS = 40
_MAX_LEAVES = 3  # an icon, its words, and words for screen readers
_SAMPLE = 20
_MOST = 0.8


def is_button(parts: Sequence[Part]) -> bool:
    """Few different words, on something to click that is no link to a thing of that name."""
    parts = parts[:_SAMPLE]
    texts = {part.first_text for part in parts}
    repeats = len(parts) >= 2 * len(texts)
    few = len(texts) <= _FEW_TEXTS and max(map(len, texts)) <= _MAX_CHARACTERS
    # "Compare Item A", "Compare Item B"
    patterned = len(parts) > 2 and len({text.partition(" ")[0] for text in texts}) == 1
    if not (few or patterned) or all(kind_of(text) for text in texts):
        return False
    if len(texts) > 1 and all(text[0].isdigit() for text in texts):  # "3 comments"
        return False
    leaves = [part.text_leaves(1)[0] for part in parts]
    controls = sum(_is_control(part, leaf, repeats or patterned) for part, leaf in zip(parts, leaves, strict=True))
    if 2 * controls > len(parts):
        return True
    if not (few and repeats) or any(node.tag in HEADINGS for node in parts[0].around(leaves[0])):
        return False
    urls = {part.record.page.link_url(leaf.link) for part, leaf in zip(parts, leaves, strict=True) if _is_anchor(leaf)}
    return len(urls) > max(len(texts), _MOST * len(parts))


def _is_anchor(leaf: Leaf) -> bool:
    """Whether a link is around this text alone, and not around a whole card."""
    return leaf.link is not None and leaf.link.stop - leaf.link.start <= _MAX_LEAVES


def _is_control(part: Part, leaf: Leaf, repeats: bool) -> bool:
    for node in islice(leaf.node.ancestors(), 4):
        if node.stop - node.start > _MAX_LEAVES:
            break
        if node.tag == "button" or node.attrs.get("role") == "button":
            return True
        if _BUTTON_CLASS.search(node.attrs.get("class", "")) and (repeats or node.tag == "a"):
            return True
        if node.tag == "a":
            if url := part.record.page.link_url(node):
                return changes_state(url, node, leaf.text)
            scripted = "href" in node.attrs or "onclick" in node.attrs
            return scripted and repeats and not _FACT_CLASS.search(node.attrs.get("class", ""))
        if repeats and node.tag == "label" and _labels_input(node):
            return True
    return False


def _labels_input(label: Node) -> bool:
    return "for" in label.attrs or any(child.tag == "input" for child in label.children)
