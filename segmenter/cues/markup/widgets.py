"""What a reader sees beyond text nodes: icons, ratings, form controls, folded and late content."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from segmenter.cues.controls.controls import options_of
from segmenter.cues.values.kinds import has_word
from segmenter.lazy import regex, remembered
from segmenter.page import TEXT, Node, Page
from segmenter.page.visibility import BLOCKS, NEVER_SHOWN, clean, is_hidden

ICON, RATING, CONTROL, PANEL = "icon", "rating", "control", "panel"
YES, NO = "Yes", "No"
CROSS = "✗"

_MAX_LABEL = 60  # characters; a longer text describes a picture
_ICON_PIXELS = 32
_NOT_VALUES = frozenset("button file hidden image password radio reset search submit".split())
_BACKGROUND = regex(r"""background(?:-image)?\s*:[^;]*?url\(\s*["']?\s*(?!data:)([^"')]+)""", re.IGNORECASE)
_LAZY_BACKGROUNDS = ("data-bg", "data-background", "data-background-image", "data-bg-src")
_RATED = regex(r"(?<![a-z])(?:stars?|rat(?:ing|ed?)|score|bubble)(?![a-z])|Star(?!t)|Rating")
_GRADE = regex(
    r"(?:stars?|rat(?:ing|ed?)|score|bubble)(?:[-_]+[a-z]+)?[-_ ]*[rs]?(10(?!\d)|[0-5])(?:[-_.]?(\d))?(?![\w-])"
    r"|\b([0-5])(?:[-_.](\d))?[-_]?stars?\b|\b(one|two|three|four|five)\b",
    re.IGNORECASE,
)
_GRADE_WORDS = ("one", "two", "three", "four", "five")
_EMPTY_STAR = re.compile(
    r"empty|off\b|-o\b|outline|border|\bfar\b|regular|gr[ae]y|inactive|muted|secondary|text-light|unchecked|unfilled"
    r"|disabled|\bbi-star(?![\w-])"
).search
_FULL_STAR = re.compile(r"fill|full|\bon\b|\bactive|checked|solid|text-(?:warning|yellow|amber)|gold").search
_PLAIN_STAR = re.compile(r"\S*(?:star|icon|rating)s?|fas?|fa-(?:\d?x[sl]?|sm|lg|fw)|[mp][a-z]?-\d|[wh]-\d").fullmatch
_WIDTH = regex(r"(?<![\w-])width\s*:\s*([\d.]+%)")
_SHAPE = r"(?:circle|square|fill(?:ed)?|solid|outline|bold|thick|mark|sign|alt|lg|sm|o|small|green|red)"
_TICK = regex(
    rf"(?:(?:\w*icons?|fa|bi|mdi|ti)[-_]+)?(?:{_SHAPE}-)?"
    rf"(?:(check(?:mark|2)?|tick|yes|true|ok)|times|cross|xmark|no|false|x)(?:[-_](?:{_SHAPE}|icon))*"
)
_ARROW = regex(r"(?:arrow|caret|chevron|trend(?:ing)?|triangle)[-_]*(up|down)", re.IGNORECASE)
_ICON_FONT = re.compile(r"icon|\b(?:fa[srb]?|bi|mdi|ti)\b").search
_GREYED = re.compile(r"disabled|inactive|invisible|\boff\b|opacity").search
_PANEL_CLASS = regex(r"tab-?(?:pane|content|panel|body)|tabs?_+(?:panel|content)|accordion|collaps", re.IGNORECASE)
_STREAMED = regex(r"[BP]:(\w+)")


def shown_by(page: Page, node: Node) -> tuple[str, list[str]] | None:
    """What an element with no text of its own stands for, and which kind of thing it is."""
    attrs = node.attrs
    if node.tag in ("input", "select", "textarea"):
        return (CONTROL, [value]) if not is_hidden(attrs) and (value := _control_value(page, node)) else None
    if node.tag in ("meter", "progress") and (value := clean(attrs.get("value", ""))) and not is_hidden(attrs):
        return CONTROL, [value]
    if node.tag == "template":
        late = _STREAMED.fullmatch(attrs.get("id", ""))
        content = late and _by_id(page).get(f"S:{late[1]}")
        return (PANEL, list(_lines(page, content))) if content else None
    if is_hidden(attrs):
        return _in_place_of_icon(page, node) or ((PANEL, list(_lines(page, node))) if is_folded(page, node) else None)
    label = label_of(page, node)
    if _names_a_rating(attrs.get("class", "")) and (grade := label if any(map(str.isdigit, label)) else _grade(node)):
        return RATING, [grade]
    if label := label or (_fills_cell(node) and _tick(node)) or _trend(page, node):
        return ICON, [label]
    return None


@lru_cache(maxsize=4096)
def _names_a_rating(classes: str) -> bool:
    return _RATED.search(classes) is not None


def label_of(page: Page, node: Node) -> str:
    """The words that stand for an icon."""
    attrs = node.attrs
    label = attrs.get("alt") or attrs.get("aria-label") or attrs.get("title") or attrs.get("data-original-title")
    if not label and node.tag == "svg":
        label = next((page.source_text(child) for child in node.children if child.tag == "title"), "")
    return label if label and len(label := clean(label)) <= _MAX_LABEL and has_word(label) else ""


def is_small(image: Node) -> bool:
    sizes = [image.attrs.get(name, "").removesuffix("px") for name in ("width", "height")]
    return any(size.isascii() and size.isdigit() and len(size) < 3 and int(size) < _ICON_PIXELS for size in sizes)


def background_of(page: Page, node: Node) -> str | None:
    """The address of an element's background image."""
    found = _BACKGROUND.search(node.attrs.get("style", ""))
    written = found[1].strip() if found else next(filter(None, map(node.attrs.get, _LAZY_BACKGROUNDS)), None)
    return page.resolve(written) if written else None


def _control_value(page: Page, node: Node) -> str:
    if node.tag == "textarea":
        return page.source_text(node)
    if node.tag == "select":
        options = options_of(page, node)
        chosen = [one for one in options if "selected" in one.attrs] or (
            [] if "multiple" in node.attrs else options[:1]
        )
        return ", ".join(page.source_text(one) for one in chosen if one.attrs.get("value") != "")
    kind = node.attrs.get("type", "").lower()
    if kind == "checkbox" or (kind == "radio" and _fills_cell(node) and _has_rival_in_row(node)):
        return YES if "checked" in node.attrs else NO
    return "" if kind in _NOT_VALUES else clean(node.attrs.get("value", ""))


def _has_rival_in_row(button: Node) -> bool:
    """Whether a radio button chooses among the cells of its row, and not among the rows."""
    row = next((node for node in button.ancestors() if node.tag == "tr"), button)
    return sum(node.tag == "input" and node.attrs.get("name") == button.attrs.get("name") for node in row.subtree) > 1


def _grade(node: Node) -> str:
    """A rating from an attribute, a class, the width of a bar, or the number of full stars."""
    for name in ("data-rating", "data-score", "data-stars", "data-rate", "data-value"):
        if (value := node.attrs.get(name, "").strip())[:1].isdigit():
            return value
    if found := _GRADE.search(node.attrs["class"]):
        if found[5]:
            return str(_GRADE_WORDS.index(found[5].lower()) + 1)
        whole, tenths = found[1] or found[3], found[2] or found[4]
        return f"{whole}.{tenths}" if tenths and tenths != "0" else whole
    for part in (node, *node.children[:2]):
        if width := _WIDTH.search(part.attrs.get("style", "")):
            return width[1]
    return _full_stars(node)


def _full_stars(row: Node) -> str:
    """How many of a row of stars are full, or "" if only a style sheet could tell."""
    stars = [_look_of(child) for child in row.children[:11]]
    if not stars or len(stars) > 10 or not all("star" in star for star in stars):
        return ""
    whole = [star for star in stars if "half" not in star and not _EMPTY_STAR(star)]
    if any(_FULL_STAR(star) and not _EMPTY_STAR(star) for star in stars):
        whole = list(filter(_FULL_STAR, whole))
        is_clear = len(set(whole)) == 1
    else:
        are_plain = all(map(_PLAIN_STAR, " ".join(whole).split()))
        is_clear = len(set(whole)) <= 1 and (are_plain or any(map(_EMPTY_STAR, stars)))
    halves = sum("half" in star for star in stars)
    return f"{len(whole) + halves / 2:g}" if is_clear else ""


def _look_of(star: Node) -> str:
    parts = (part.attrs.get(name) for part in (star, *star.children[:1]) for name in ("class", "style", "href"))
    return " ".join(filter(None, parts)).lower()


def _fills_cell(node: Node) -> bool:
    """Whether a table's cell, or a `dd`, shows nothing but this."""
    for _ in range(3):
        if (parent := node.parent) is None or parent.start < parent.stop or parent.tag == "button":
            return False
        if parent.tag in ("td", "dd") or parent.attrs.get("role") in ("cell", "gridcell"):
            return True
        node = parent
    return False


def _tick(node: Node) -> str:
    """`YES` or `NO` for a tick or a cross of an icon font."""
    names = node.attrs.get("class", "").lower()
    if not _ICON_FONT(names) or _GREYED(names) or _has_hidden_sibling(node):
        return ""
    answers = {YES if found[1] else NO for found in map(_TICK.fullmatch, names.split()) if found}
    return answers.pop() if len(answers) == 1 else ""


def denies(page: Page, node: Node) -> bool:
    """Whether it is a cross before the one text of its element, as in a list of what a thing has and lacks."""
    parent = node.parent or node
    if (
        parent.stop - parent.start != 1
        or node.start != parent.start
        or node.stop > node.start
        or parent.tag == "button"
    ):
        return False
    return page.leaves[parent.start].link is None and _tick(node) == NO


def _trend(page: Page, node: Node) -> str:
    """The direction of an arrow that stands for the sign of the one percentage in its element."""
    parent = node.parent or node
    if parent.stop - parent.start != 1 or not page.leaves[parent.start].text.endswith("%"):
        return ""
    arrow = _ARROW.search(node.attrs.get("class", ""))
    return arrow[1].title() if arrow else ""


def _has_hidden_sibling(node: Node) -> bool:
    return node.parent is not None and any(is_hidden(other.attrs) for other in node.parent.children)


def _in_place_of_icon(page: Page, node: Node) -> tuple[str, list[str]] | None:
    """Words for screen readers, beside an icon that has no label."""
    if node.parent is None or "hidden" in node.attrs or "style" in node.attrs or node.end - node.index > 2:
        return None
    icons = [other for other in node.parent.children if other is not node]
    if not icons or node.parent.start < node.parent.stop or any(label_of(page, icon) for icon in icons):
        return None
    text = page.source_text(node)
    return (ICON, [text]) if 0 < len(text) <= _MAX_LABEL else None


def is_folded(page: Page, node: Node) -> bool:
    """Whether a hidden element is a tab or a panel that a click on the page opens."""
    attrs = node.attrs
    if node.tag in NEVER_SHOWN or node.tag in ("nav", "ul", "dialog", "form") or node.end == node.index + 1:
        return False
    if "role" in attrs:
        return attrs["role"] in ("tabpanel", "region", "row")
    if re.search(r"menu|nav|modal|dialog|pop|drop|share|tip", f"{attrs.get('class')} {attrs.get('id')}", re.IGNORECASE):
        return False
    if node.tag == "tr" or attrs.get("hidden") == "until-found" or _PANEL_CLASS.search(attrs.get("class", "")):
        return True
    return "id" in attrs and f"#{attrs['id']}" in _by_id(page)


def unfolded(page: Page) -> Page:
    """The page with its tabs and folded panels open."""
    panels = [
        node
        for node in page.find("div", "section", "dd", "tr", "article", "table")
        if node.start == node.stop and node.attrs and is_hidden(node.attrs) and is_folded(page, node)
        if node.parent is not None and _is_shown(node.parent)
    ]
    return page.within([page.root, *panels]) if panels else page


def _is_shown(node: Node) -> bool:
    return node.start < node.stop or not any(is_hidden(above.attrs) for above in (node, *node.ancestors()))


@remembered
def _by_id(page: Page) -> dict[str, Node]:
    """The element with each id and, for an id after a `#`, the control that opens that element."""
    ids = {}
    for node in page.nodes:
        if attrs := node.attrs:
            ids[attrs.get("id", "")] = node
            ids[attrs.get("data-bs-target") or attrs.get("data-target") or attrs.get("href", "")] = node
            ids[f"#{attrs.get('aria-controls', '')}"] = node
    return ids


def _lines(page: Page, root: Node) -> Iterator[str]:
    """The text of a hidden element, block by block."""
    line, index, block_end = "", root.index + 1, root.end
    while index < root.end:
        node = page.nodes[index]
        if node.tag in BLOCKS or node.tag == "br" or index >= block_end:
            yield from filter(None, [clean(line)])
            line, block_end = "", node.end if node.tag in BLOCKS else root.end
        line += node.text if node.tag == TEXT else node.space_before
        index = node.end if node.tag in NEVER_SHOWN else index + 1
    yield from filter(None, [clean(line)])
