"""What the markup of one control says of its part in a pager."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from segmenter.cues.controls.controls import SAYS_ONWARD, address_attribute, button_text, htmx
from segmenter.cues.paging.extent import BESIDE, says_position
from segmenter.cues.paging.words import words_of_label
from segmenter.lazy import regex
from segmenter.page import Node, Page
from segmenter.page.visibility import is_hidden

PAGER_LEVELS = 4  # how far above its links a pager's own element lies
NEXT_NAME = regex(
    r"next(?!gen|js|cloud)|(?:chevron|angle|arrow|caret)[-_]?right|right[-_]?(?:arrow|chevron)|anticon-right|forward|older"
)
CURRENT_NAME = regex(r"(?<![a-z])(?:active|current|selected|cur|curr|on|sel|here|now)(?![a-z])|current")
_ICON_NAME = regex(r"(?:chevron|navigate|keyboard|arrow)_[a-z_]+")  # a word that a font draws
_PREVIOUS_NAME = regex(r"prev(?!ent|iew)|(?:chevron|angle|arrow|caret)[-_]?left|left[-_]?(?:arrow|chevron)|before")
_NOT_NEXT_NAME = regex(r"prev(?!ent|[-_]?next)|last(?![-_]?child)|double|jump|chevrons|angles|fast[-_]?forward")
_PAGER_NAME = regex(r"pagin|paging|pager|page[-_]?(?:nav|num|link|list|item|bar)|pages\b")
_OTHER_WIDGET_NAME = regex(r"carousel|slider|slick|swiper|calendar|datepicker|breadcrumb|rating")
_DISABLED_NAME = regex(r"disabled|inactive|unavailable")
_HANDLER = regex(r"onclick|(?:data-)?(?:hx-(?:get|post)|ng-click|page|action)$|@click|(?:v-on|x-on|wire):click")
_NAMING = frozenset({"class", "id", "name", "src", "data-icon", "data-testid", "data-lucide", "icon"})
_IN_VIEW = regex(r"revealed|intersect")
_MAY_FETCH_NEXT = regex(r"data-[\w-]{0,30}(?:next|more)")
_FETCHING_MARKUP = ("hx-get", "<turbo-frame", "<include-fragment")


def is_in_calendar(link: Node) -> bool:
    """Whether its table has four to six rows of seven cells, below perhaps a row or two of headings."""
    row = next((up for up in islice(link.ancestors(), PAGER_LEVELS) if up.tag == "tr"), None)
    rows = row.parent.children if row is not None and row.parent is not None else []
    return len(rows) <= 8 and sum(len(week.children) == 7 for week in rows) >= 4


def is_in_pager(node: Node) -> bool:
    """Whether it, or an element round it, is named as a pager."""
    return _PAGER_NAME.search(_surroundings(node)) is not None


def is_in_other_widget(node: Node) -> bool:
    """Whether it is part of a carousel, a calendar or the like, which have arrows too."""
    return _OTHER_WIDGET_NAME.search(_surroundings(node)) is not None


def runs_script(node: Node) -> bool:
    if "button" in (node.tag, node.attrs.get("role"), node.attrs.get("type")) or any(map(_HANDLER.match, node.attrs)):
        return True
    return bool(re.match(r"\s*javascript:\s*(?!void)\w|#.", node.attrs.get("href", "")))


def looks_disabled(node: Node) -> bool:
    """Whether an attribute, ARIA or a class says that it is disabled. A link has no such attribute."""
    for part in (node, _wrapper(node)):
        if "disabled" in part.attrs or part.attrs.get("aria-disabled") == "true":
            return True
        # A class such as `disabled:opacity-50` styles a state; it does not say that the element is in it.
        if any(_DISABLED_NAME.search(name.lower()) for name in part.classes if ":" not in name):
            return True
    return False


def is_shown(node: Node) -> bool:
    return not any(part.depth > 1 and is_hidden(part.attrs) for part in (node, *node.ancestors()))


def is_marked_current(link: Node) -> bool:
    parts = (part for part in {link, *link.children, _wrapper(link)} if part.attrs)
    return any(
        part.attrs.get("aria-current", "false") != "false" or CURRENT_NAME.search(names_of(part)) for part in parts
    )


def is_named_next(page: Page, node: Node) -> bool:
    """Whether its icon says "next" and it shows nothing else, or its class does, for a word that we lack."""
    names = _names_in(page, node)
    if not any(map(_names_next, names)):
        return False
    written = " ".join(name.rpartition("/")[2].lower() for name in names)
    if _NOT_NEXT_NAME.search(written):
        return False
    text = button_text(page, node) if node.tag == "input" else page.text_of(node)
    shown = "" if _ICON_NAME.fullmatch(text) else words_of_label(text)
    return not shown or ("next" in written and len(shown.split()) <= 2 and not shown.isdecimal())


@lru_cache(maxsize=4096)
def _names_next(name: str) -> bool:
    return bool(NEXT_NAME.search(name.rpartition("/")[2].lower()))


def _names_in(page: Page, node: Node) -> list[str]:
    """What the control and its icon are called: by attributes, by a sprite's id, or by a word that a font draws."""
    names = []
    for part in page.nodes[_wrapper(node).index : node.end]:
        for key in part.attrs:
            if key in _NAMING or (part.tag == "use" and key in ("href", "xlink:href")):
                names.append(part.attrs[key])
        if "_" in part.text and _ICON_NAME.fullmatch(text := part.text.strip()):
            names.append(text)
    return names


def _wrapper(node: Node) -> Node:
    """The `li` or `span` that holds this control and nothing else, or else the control."""
    parent = node.parent or node
    return parent if parent.index == node.index - 1 and parent.end == node.end else node


def names_of(node: Node) -> str:
    return f"{node.attrs.get('class', '')} {node.attrs.get('id', '')} {node.attrs.get('name', '')}".lower()


def _surroundings(node: Node) -> str:
    around = [node, *(up for up in islice(node.ancestors(), PAGER_LEVELS) if up.tag not in ("body", "html"))]
    return " ".join([f"{names_of(part)} {part.attrs.get('aria-label', '').lower()}" for part in around if part.attrs])


def may_fetch(html: str) -> bool:
    return any(map(html.__contains__, _FETCHING_MARKUP)) or _MAY_FETCH_NEXT.search(html) is not None


def fetches_next(node: Node) -> bool:
    if not node.attrs or not (attribute := address_attribute(node)):
        return False
    return bool(SAYS_ONWARD.search(attribute) or attribute == "src" or fetches_in_view(node))


def fetches_in_view(node: Node) -> bool:
    """Whether htmx sends its request as soon as the reader scrolls to it."""
    return _IN_VIEW.search(htmx(node, "trigger")) is not None


def is_paired(page: Page, node: Node, controls: Iterable[Node]) -> bool:
    """Whether a control for the page before stands with this one."""
    holder = list(islice(node.ancestors(), 2))[-1]
    before = (control for control in controls if control.index < node.index and holder.contains(control))
    return any(_PREVIOUS_NAME.search(" ".join(_names_in(page, control)).lower()) for control in before)


def bare_next(page: Page, controls: Sequence[Node]) -> Node | None:
    """Of two or four buttons with no word that stand with "1 / 3" or "1-10 of 30", the one that leads on."""
    for holder in dict.fromkeys(up for node in controls for up in islice(node.ancestors(), PAGER_LEVELS - 1)):
        buttons = [node for node in controls if holder.contains(node)]
        buttons = [node for node in buttons if not any(other is not node and other.contains(node) for other in buttons)]
        if len(buttons) in (2, 4) and holder.stop - holder.start <= BESIDE and says_position(page.text_of(holder)):
            return buttons[len(buttons) // 2]
    return None
