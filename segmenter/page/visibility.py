"""What a reader sees of an element, by its own tag and attributes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from segmenter.lazy import regex
from segmenter.page.nodes import TEXT, Node

# Not `head` as a whole: in a tree from lxml it holds the content of a page that has no `body` tag.
NEVER_SHOWN = frozenset(
    "audio canvas datalist iframe noembed noframes noscript rp rt rtc script select style svg template textarea "
    "title video".split()
)
BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol p pre section summary table tbody "
    "td tfoot th thead tr ul".split()
)
PREFORMATTED = frozenset({"pre", "listing", "xmp", "plaintext"})
keeps_lines = re.compile(r"white-space\s*:\s*pre").search
_HIDING_STYLE = regex(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_PREFIXES = ["", *(framework + mark for framework in "tw u uk gt ng is govuk".split() for mark in "-:")]
_FOR_READERS = frozenset(
    prefix + name
    for name in "element-invisible offscreen screen-reader-only screen-reader-text show-for-sr sr-only visually-hidden "
    "visuallyhidden".split()
    for prefix in _PREFIXES
)
_HIDING_CLASSES = frozenset(prefix + name for name in ("d-none", "hidden", "hide") for prefix in _PREFIXES)
_WIDE = r"(?:sm|md|lg|\d?x+l|tablet|laptop|desktop|widescreen|fullhd|min-\[\w+\])"
_DISPLAY = r"(?:block|flex|grid|inline|table|contents|list-item|not-sr-only)"
_SHOWN_WHEN_WIDE = regex(rf"\b{_WIDE}[:-]!?(?:tw-)?{_DISPLAY}|\bis-{_DISPLAY}-{_WIDE}")
# Joiners spell words in Persian and Indic scripts and build emoji, so they stay unless ASCII or an end touches them.
_INVISIBLE = regex(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ue000-\uf8ff\ufeff]"
    "|(?<![^\x00-\x7f])[\u200c\u200d]+|[\u200c\u200d]+(?![^\x00-\x7f])"
)
_TAB = regex(r"(?<![a-z])tab(?:s|panel|pane|content)?(?![a-z])", re.IGNORECASE)
_RECORD_TAGS = frozenset({"tr", "li", "article", "div", "dt"})
_ALIKE, _FEW_STEPS = 0.75, 2
_MIN_HIDDEN_RECORDS = 3
_MIN_RECORD_CHARACTERS = 20
_MIN_LIST_CHARACTERS = 40  # less is a message that a script may show, such as "No results"


def clean(text: str) -> str:
    """The text as shown: no invisible characters, and single spaces."""
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


def is_hidden(attrs: Mapping[str, str]) -> bool:
    if "hidden" in attrs or ("style" in attrs and _style_hides(attrs["style"])):
        return True
    return "class" in attrs and _hides(attrs["class"])


def _style_hides(style: str) -> bool:
    lower = style.lower()  # looking for two words spares most styles the pattern
    return ("none" in lower or "hidden" in lower) and _HIDING_STYLE.search(style) is not None


@lru_cache(maxsize=4096)
def _hides(written: str) -> bool:
    if _FOR_READERS.isdisjoint(names := written.split()):
        return not _HIDING_CLASSES.isdisjoint(names) and not _SHOWN_WHEN_WIDE.search(written)
    return ":not-sr-only" not in written or not _SHOWN_WHEN_WIDE.search(written)


def paged_by_script(nodes: Sequence[Node], hidden: Sequence[Node], shown_characters: int) -> set[int]:
    """The hidden elements that count all the same: those that a script would show as the reader pages through."""
    sizes = {node.index: _characters(nodes, node) for node in hidden}
    revealed = set()
    groups: defaultdict[tuple[Node | None, tuple[str, ...]], list[Node]] = defaultdict(list)
    for node in hidden:
        is_the_content = sizes[node.index] > max(shown_characters, _MIN_LIST_CHARACTERS) and not _is_overlay(node)
        if is_the_content or _is_further_tab(nodes, node):
            revealed.add(node.index)
        elif sizes[node.index] >= _MIN_RECORD_CHARACTERS:
            groups[node.parent, _outline(node)].append(node)
    for (parent, outline), group in groups.items():
        if parent is None or len(group) < _MIN_HIDDEN_RECORDS or _is_overlay(group[0]):
            continue
        shown = [child for child in parent.children if child.stop > child.start]
        # Rows that each unfold under a shown row are details, not further records.
        further = not shown or (group[0].index > shown[-1].index or group[-1].index < shown[0].index)
        alike = any(_outline(child) == outline for child in shown)
        if further and (alike or sum(sizes[node.index] for node in group) > shown_characters):
            revealed.update(node.index for node in group)
    return revealed


def _is_further_tab(nodes: Sequence[Node], panel: Node) -> bool:
    """Whether a hidden panel goes on with the list of the one that is shown: it has the same markup."""
    names = f"{panel.attrs.get('role', '')} {panel.attrs.get('class', '')} {panel.attrs.get('id', '')}"
    if panel.parent is None or not (_TAB.search(names) or _TAB.search(panel.parent.attrs.get("class", ""))):
        return False
    like = (other for other in panel.parent.children if other.tag == panel.tag and other.stop > other.start)
    own = _steps(nodes, panel)
    for shown in (_steps(nodes, other) for other in like):
        repeats = any(count > 1 and step[1] in _RECORD_TAGS and step in own for step, count in shown.items())
        if repeats and len(own.keys() & shown.keys()) >= _ALIKE * len(own.keys() | shown.keys()) > _FEW_STEPS:
            return True
    return False


def _steps(nodes: Sequence[Node], root: Node) -> Counter[tuple[int, str, str]]:
    below = nodes[root.index + 1 : root.end]
    return Counter((node.depth, node.tag, node.attrs.get("class", "").partition(" ")[0]) for node in below)


def _outline(node: Node) -> tuple[str, ...]:
    return node.tag, *(child.tag for child in node.children[:3])


def _is_overlay(node: Node) -> bool:
    names = " ".join(node.attrs.get(name, "") for name in ("class", "id", "role")).lower()
    return node.tag in ("nav", "dialog") or bool(re.search(r"menu|nav|modal|dialog|popup|cookie|consent|drop", names))


def _characters(nodes: Sequence[Node], root: Node) -> int:
    total, index = 0, root.index
    while index < root.end:
        node = nodes[index]
        total += len(node.text.strip()) if node.tag == TEXT else 0
        index = node.end if node.tag in NEVER_SHOWN else index + 1
    return total
