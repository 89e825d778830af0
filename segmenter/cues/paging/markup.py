"""What the markup of one control says of its part in a pager."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from segmenter.cues.controls.controls import (
    SAYS_ONWARD,
    address_attribute,
    button_text,
    hidden_labels,
    htmx,
)
from segmenter.cues.paging import words as pager_words
from segmenter.cues.paging.extent import BESIDE, says_position
from segmenter.lazy import regex
from segmenter.page import Node, Page
from segmenter.page.visibility import is_hidden

PAGER_LEVELS = 4  # how far above its links a pager's own element lies
_HANDLER = regex(r"onclick|(?:data-)?(?:hx-(?:get|post)|ng-click|page|action)$|@click|(?:v-on|x-on|wire):click")
_NAMING = frozenset({"class", "id", "name", "src", "data-icon", "data-testid", "data-lucide", "icon"})
IN_VIEW = regex(r"revealed|intersect")
_MAY_FETCH_NEXT = regex(r"data-[\w-]{0,30}(?:next|more)")
_FETCHING_MARKUP = ("hx-get", "<turbo-frame", "<include-fragment")


def is_in_calendar(link: Node) -> bool:
    """Four to six rows of seven cells, below perhaps a row or two of headings."""
    row = next((up for up in islice(link.ancestors(), PAGER_LEVELS) if up.tag == "tr"), None)
    rows = row.parent.children if row is not None and row.parent is not None else []
    return len(rows) <= 8 and sum(len(week.children) == 7 for week in rows) >= 4


def runs_script(node: Node) -> bool:
    href = node.attrs.get("href", "")
    if node.tag == "button" or node.attrs.get("role") == "button" or any(map(_HANDLER.match, node.attrs)):
        return True
    return node.attrs.get("type") == "button" or bool(re.match(r"\s*javascript:\s*(?!void)\w|#.", href))


def looks_disabled(node: Node) -> bool:
    """A link has no `disabled` attribute, so a class or ARIA says it."""
    return any(
        "disabled" in part.attrs
        or part.attrs.get("aria-disabled") == "true"
        or _has_class(part, pager_words.DISABLED_NAME)
        for part in (node, *_wrappers(node))
    )


def is_shown(node: Node) -> bool:
    return not any(part.depth > 1 and is_hidden(part.attrs) for part in (node, *node.ancestors()))


def is_marked_current(link: Node) -> bool:
    parts = (link, *link.children, *_wrappers(link))
    return any(
        part.attrs.get("aria-current", "false") != "false" or pager_words.CURRENT_NAME.search(names_of(part))
        for part in parts
    )


def _has_class(node: Node, pattern: re.Pattern[str]) -> bool:
    # A class such as `disabled:opacity-50` styles a state; it does not say that the element is in it.
    return any(pattern.search(name.lower()) for name in node.classes if ":" not in name)


def is_named_next(page: Page, node: Node) -> bool:
    """By its class, which stands in for a word in a language that we lack, or by its icon, if it shows nothing else."""
    values = _names_in(page, node)
    if not any(map(_names_next, values)):
        return False
    written = " ".join(value.rpartition("/")[2].lower() for value in values)
    if pager_words.NOT_NEXT_NAME.search(written):
        return False
    text = button_text(page, node) if node.tag == "input" else page.text_of(node)
    shown = "" if pager_words.is_icon_name(text) else pager_words.words(text)
    return not shown or ("next" in written and len(shown.split()) <= 2 and not shown.isdecimal())


def _names_in(page: Page, node: Node) -> list[str]:
    """What the control and its icon are called: by attributes, by a sprite's id, or by a word that a font draws."""
    parts = page.nodes[node.index - _is_only_child(node) : node.end]
    values = [value for part in parts if part.attrs for key, value in part.attrs.items() if key in _NAMING]
    sprites = (part.attrs.get("href") or part.attrs.get("xlink:href", "") for part in parts if part.tag == "use")
    return [*values, *sprites, *filter(pager_words.is_icon_name, (part.text.strip() for part in parts))]


def is_named_previous(page: Page, node: Node) -> bool:
    return bool(pager_words.PREVIOUS_NAME.search(" ".join(_names_in(page, node)).lower()))


@lru_cache(maxsize=4096)
def _names_next(value: str) -> bool:
    return bool(pager_words.NEXT_NAME.search(value.rpartition("/")[2].lower()))


def _wrappers(node: Node) -> list[Node]:
    """The `li` or `span` that holds this link and nothing else."""
    return [node.parent] if node.parent is not None and _is_only_child(node) else []


def _is_only_child(node: Node) -> bool:
    return node.parent is not None and node.parent.index == node.index - 1 and node.parent.end == node.end


def names_of(node: Node) -> str:
    return " ".join(node.attrs.get(name, "") for name in ("class", "id", "name")).lower()


def surroundings(node: Node) -> str:
    around = [node, *(up for up in islice(node.ancestors(), PAGER_LEVELS) if up.tag not in ("body", "html"))]
    return " ".join(f"{names_of(part)} {part.attrs.get('aria-label', '').lower()}" for part in around)


def may_fetch(html: str) -> bool:
    return any(map(html.__contains__, _FETCHING_MARKUP)) or _MAY_FETCH_NEXT.search(html) is not None


def fetches_next(node: Node) -> bool:
    if not node.attrs or not (attribute := address_attribute(node)):
        return False
    return bool(SAYS_ONWARD.search(attribute) or attribute == "src" or IN_VIEW.search(htmx(node, "trigger")))


def is_paired(page: Page, node: Node, controls: Iterable[Node]) -> bool:
    """Whether a control for the page before stands with this one."""
    holder = list(islice(node.ancestors(), 2))[-1]
    return any(one.index < node.index and holder.contains(one) and is_named_previous(page, one) for one in controls)


def bare_next(page: Page, controls: Sequence[Node]) -> Node | None:
    """Of two or four buttons with no word that stand with "1 / 3" or "1-10 of 30", the one that leads on."""
    bare = [node for node in controls if not any(map(pager_words.words, hidden_labels(page, node)))]
    for holder in dict.fromkeys(up for node in bare for up in islice(node.ancestors(), PAGER_LEVELS - 1)):
        buttons = [node for node in bare if holder.contains(node)]
        buttons = [node for node in buttons if not any(other is not node and other.contains(node) for other in buttons)]
        if len(buttons) in (2, 4) and holder.stop - holder.start <= BESIDE and says_position(page.text_of(holder)):
            return buttons[len(buttons) // 2]
    return None
