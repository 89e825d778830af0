"""What a reader sees beyond text nodes: icons, ratings, form controls, raised cents, folded and late content."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote
from weakref import WeakKeyDictionary

from segmenter.cues.controls.controls import options_of
from segmenter.cues.values.kinds import CURRENCY, has_word
from segmenter.page import TEXT, Gap, Leaf, Node, Page
from segmenter.page.visibility import BLOCKS, NEVER_SHOWN, clean, is_hidden

ICON, RATING, CONTROL, PANEL = "icon", "rating", "control", "panel"
YES, NO = "Yes", "No"

_MAX_LABEL = 60  # characters; a longer text describes a picture
_ICON_PIXELS = 32
_NOT_VALUES = frozenset("button file hidden image password radio reset search submit".split())
_BACKGROUND = re.compile(r"""background(?:-image)?\s*:[^;]*?url\(\s*["']?\s*(?!data:)([^"')]+)""", re.IGNORECASE)
_LAZY_BACKGROUNDS = ("data-bg", "data-background", "data-background-image", "data-bg-src")
_RATED = re.compile(r"(?<![a-z])(?:stars?|rat(?:ing|ed?)|score|bubble)(?![a-z])|Star(?!t)|Rating").search
_GRADE = re.compile(
    r"(?:stars?|rat(?:ing|ed?)|score|bubble)(?:[-_]+[a-z]+)?[-_ ]*[rs]?(10(?!\d)|[0-5])(?:[-_.]?(\d))?(?![\w-])"
    r"|\b([0-5])(?:[-_.](\d))?[-_]?stars?\b|\b(one|two|three|four|five)\b",
    re.IGNORECASE,
)
_GRADE_WORDS = ("one", "two", "three", "four", "five")
_EMPTY_STAR = re.compile(r"empty|off\b|-o\b|outline|border|\bfar\b|regular|gr[ae]y|inactive|muted").search
_FULL_STAR = re.compile(r"fill|full|\bon\b|-on\b|\bactive|checked|solid").search
_WIDTH = re.compile(r"(?<![\w-])width\s*:\s*([\d.]+%)")
_TICK = re.compile(r"(?<![a-z])(?:(check(?:mark)?|tick|yes|true|ok)|times|cross|xmark|no|false|x)(?![a-z]|-[a-z]{7})")
_ICON_FONT = re.compile(r"icon|\b(?:fa[srb]?|bi|mdi)\b").search
_FOOTNOTE = re.compile(r"\[[\w ]{1,8}\]|[*†‡§]+|\d{1,2}\)")
_CENTS_CLASS = re.compile(r"cent(?!er|re)|fraction|decimal|penny|pence|sup", re.IGNORECASE).search
_PANEL_CLASS = re.compile(r"tab-?(?:pane|content|panel|body)|tabs?_+(?:panel|content)|accordion|collaps", re.IGNORECASE)
_REDIRECT = re.compile(r"[?&][\w-]*=(https?(?::|%3A)(?:/|%2F)[^&#]+)", re.IGNORECASE)
_STREAMED = re.compile(r"[BP]:(\w+)")
_IDS: WeakKeyDictionary[Page, dict[str, int]] = WeakKeyDictionary()


def shown_by(page: Page, node: Node) -> tuple[str, list[str]] | None:
    """What an element with no text of its own stands for, and which kind of thing it is."""
    attrs = node.attrs
    if node.tag in ("input", "select", "textarea"):
        return (CONTROL, [value]) if not is_hidden(attrs) and (value := _control_value(page, node)) else None
    if node.tag == "template":
        late = _STREAMED.fullmatch(attrs.get("id", ""))
        content = late and _by_id(page, f"S:{late[1]}")
        return (PANEL, list(_lines(page, content))) if content else None
    if is_hidden(attrs):
        return _in_place_of_icon(page, node) or ((PANEL, list(_lines(page, node))) if is_folded(page, node) else None)
    label = label_of(page, node)
    if _RATED(attrs.get("class", "")) and (grade := label if any(map(str.isdigit, label)) else _grade(node)):
        return RATING, [grade]
    if label := label or _tick(node):
        return ICON, [label]
    return None


def label_of(page: Page, node: Node) -> str:
    """The words that stand for an icon."""
    attrs = node.attrs
    label = attrs.get("alt") or attrs.get("aria-label") or attrs.get("title") or attrs.get("data-original-title")
    if not label and node.tag == "svg" and node.children and node.children[0].tag == "title":
        label = page.source_text(node.children[0])
    return label if label and len(label := clean(label)) <= _MAX_LABEL and has_word(label) else ""


def is_small(image: Node) -> bool:
    sizes = [image.attrs.get(name, "").removesuffix("px") for name in ("width", "height")]
    return any(size.isascii() and size.isdigit() and len(size) < 3 and int(size) < _ICON_PIXELS for size in sizes)


def background_of(page: Page, node: Node) -> str | None:
    """The address of an element's background image."""
    found = _BACKGROUND.search(node.attrs.get("style", ""))
    written = found[1].strip() if found else next(filter(None, map(node.attrs.get, _LAZY_BACKGROUNDS)), None)
    return page.resolve(written) if written else None


def redirect_target(url: str) -> str | None:
    """The address that a link such as `/out?url=https%3A...` counts clicks on and sends the reader to."""
    found = _REDIRECT.search(url)
    if found is None or re.search(r"shar|tweet|submit|translat|log_?in|sign_?in|cache", url[: found.start()]):
        return None
    return unquote(found[1]) if found[1][4:9].lower().lstrip("s").startswith("%3a") else found[1]


def _control_value(page: Page, node: Node) -> str:
    if node.tag == "textarea":
        return page.source_text(node)
    if node.tag == "select":
        options = options_of(page, node)
        chosen = [one for one in options if "selected" in one.attrs] or options[: "multiple" not in node.attrs]
        return ", ".join(page.source_text(one) for one in chosen if one.attrs.get("value") != "")
    kind = node.attrs.get("type", "").lower()
    if kind == "checkbox":
        return YES if "checked" in node.attrs else NO
    return "" if kind in _NOT_VALUES else clean(node.attrs.get("value", ""))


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
    stars = [names for child in node.children if "star" in (names := child.attrs.get("class", "").lower())]
    if not stars or len(stars) > 10 or len(stars) < len(node.children):
        return ""
    marked = any(map(_FULL_STAR, stars))
    full = [not _EMPTY_STAR(star) and (not marked or bool(_FULL_STAR(star))) for star in stars]
    return f"{sum(0.5 if 'half' in star else on for star, on in zip(stars, full, strict=True)):g}"


def _fills_cell(node: Node) -> bool:
    """Whether a table's cell, or a `dd`, shows nothing but this."""
    for _ in range(3):
        if (parent := node.parent) is None or parent.start < parent.stop or parent.tag == "button":
            return False
        if parent.tag in ("td", "dd"):
            return True
        node = parent
    return False


def _tick(node: Node) -> str:
    names = node.attrs.get("class", "").lower()
    found = _ICON_FONT(names) and _TICK.search(names)
    return (YES if found[1] else NO) if found and _fills_cell(node) and not _has_hidden_sibling(node) else ""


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
    return "id" in attrs and _by_id(page, f"#{attrs['id']}") is not None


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


def _by_id(page: Page, name: str) -> Node | None:
    """The element with this id or, after a `#`, the control that opens that element."""
    if page not in _IDS:
        ids = _IDS[page] = {}
        for node in page.nodes:
            if attrs := node.attrs:
                ids[attrs.get("id", "")] = node.index
                ids[attrs.get("data-bs-target") or attrs.get("data-target") or attrs.get("href", "")] = node.index
                ids[f"#{attrs.get('aria-controls', '')}"] = node.index
    return page.nodes[_IDS[page][name]] if name in _IDS[page] else None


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


def raised_text(page: Page, leaf: Leaf) -> str | None:
    """How a short text after another reads: "" for a footnote mark, ".50" for raised cents, None if as written."""
    text, parent = leaf.text, leaf.node.parent
    if parent is None or not leaf.index or leaf.gap > Gap.SPACE:
        return None
    before = page.leaves[leaf.index - 1].text
    around = (parent, parent.parent or parent, (parent.parent or parent).parent or parent)
    raised = next((node for node in around if node.tag == "sup"), None)
    after_number = before[-1:].isdigit()
    if after_number and len(text) == 2 and text.isdecimal() and not re.search(r"[.,]\d\d$", before):
        near = page.leaves[max(leaf.index - 2, 0) : leaf.index + 2]
        is_set_off = raised is not None or _CENTS_CLASS(parent.attrs.get("class", ""))
        if is_set_off and parent.tag != "a" and any(CURRENCY.search(one.text) for one in near):
            leads = any(CURRENCY.search(one.text) for one in near if one.index < leaf.index)
            return ("." if leads and "." not in before else ",") + text
    if raised is None or not before:
        return None
    whole = page.text_of(raised)
    inside = [*page.nodes[raised.index : raised.end], raised.parent or raised]
    if _FOOTNOTE.fullmatch(whole) or (len(whole) < 4 and any("#" in node.attrs.get("href", "") for node in inside)):
        return ""
    if after_number and re.fullmatch(r"-?\d{1,2}|[a-d]", whole):
        return f"^{text}" if re.search(r"(?<![\d.,])10$", before) else ""
    return None
