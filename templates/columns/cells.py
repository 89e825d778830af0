"""From the template's fields to columns of cells: text, links, images and whole titles."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from segmenter.page import Leaf, LeafKind, Node
from segmenter.page.actions import acts
from segmenter.page.page import join_leaves
from segmenter.page.visibility import clean
from segmenter.templates.columns.kinds import has_word, split_caption
from segmenter.templates.columns.parts import Part, Record
from segmenter.templates.columns.template import Field

_BUTTON_CLASS = re.compile(r"(?<![a-z])(?:btn|button|cta|more|readmore|share)(?![a-z])", re.IGNORECASE)
_LEADING_MARKS = re.compile(r"(?:[|·•»›,;:/]+\s*|[-–—>]+\s+)+")
_TRAILING_MARKS = re.compile(r"(?:\s*[|·•,;(\[]|\s+[-–—/»›>→]+)+$")
_ELLIPSIS = re.compile(r"\s*(?:\.\.\.?|…)$")
_FEW_TEXTS = 3  # a button says one of a few things: "Add to basket", "Choose options"
_MAX_BUTTON_CHARACTERS = 40
_ICON_PIXELS = 32
_MOST = 0.8


@dataclass(frozen=True, slots=True)
class Cell:
    """A value and where it came from.

    `source` is "text", "link", "image" or "@" and an attribute's name. The value of a text cell is the text of its
    leaves, less any caption before it and any separators around it.
    """

    value: str
    leaves: tuple[int, ...]
    source: str = "text"


@dataclass(eq=False)
class Column:
    cells: dict[Record, Cell]
    parts: Sequence[Part] = ()
    caption: str = ""
    headed: bool = False
    of: Column | None = None  # the text column that this one gives the link or the whole text of
    fixed_name: str = ""
    name: str = field(default="", init=False)

    @property
    def source(self) -> str:
        return next(iter(self.cells.values())).source

    def values(self, limit: int | None = None) -> list[str]:
        return [cell.value for cell in islice(self.cells.values(), limit)]


def columns_of(found: Field, *, with_links: bool = True) -> Iterator[Column]:
    """The columns that one field gives. A button gives none, but for where it leads."""
    worded = [part for part in found.parts if part.texts]
    if images := _image_column(found):
        yield images
    text = _text_column(found, worded) if worded else None
    label = ""
    if text and _is_button(text):
        label, text = Counter(text.values()).most_common(1)[0][0], None
    if text:
        yield text
        if whole := _whole_text_column(text):
            yield whole
    if with_links and (links := _link_cells(found.parts)):
        yield Column(links, found.parts, label or ("" if text else found.caption or _tooltip(found.parts)), of=text)


def _text_column(found: Field, parts: Sequence[Part]) -> Column | None:
    texts = [part.text for part in parts]
    if not found.headed and not any(map(has_word, texts)) and (len(set(texts)) < 3 or max(map(len, texts)) < 3):
        return None
    caption = _shared_caption(texts)
    cells = {}
    for part, text in zip(parts, texts, strict=True):
        leaves = part.text_leaves()
        said, rest = split_caption(text) if caption else ("", text)
        if said and said == caption:
            text = rest
            leaves = leaves[1:] if len(leaves) > 1 and join_leaves(leaves[1:]) == rest else leaves
        elif caption and text.rstrip(":： ") == caption:
            continue
        if part.is_text or not found.headed:
            text = trim(text)
        if text:
            cells[part.record] = Cell(text, tuple(leaf.index for leaf in leaves))
    return Column(cells, parts, caption or found.caption, found.headed) if cells else None


def _shared_caption(texts: Sequence[str]) -> str:
    """The caption that nearly all these values start with."""
    captions = Counter(split_caption(text)[0] or (text[:-1] if text[-1] in ":：" else "") for text in texts[:100])
    caption, count = captions.most_common(1)[0]
    return caption if count > 1 and count >= _MOST * captions.total() else ""


def trim(text: str) -> str:
    """A value without the separators that stood between it and its neighbours."""
    if not has_word(text):
        return text
    if leading := _LEADING_MARKS.match(text):
        text = text if text[0] == "/" and text[1] != " " else text[leading.end() :]
    if not text[-1].isalnum() and (trailing := _TRAILING_MARKS.search(text, max(0, len(text) - 8))):
        text = text[: trailing.start()]
    if text[0] in ")]":
        return text[1:].lstrip(" ,-|")
    for opening, closing in ("()", "[]"):
        if text[0] == opening and closing not in text:
            text = text[1:].lstrip()
        elif text[-1] == closing and opening not in text and len(text) > 4:
            text = text[:-1].rstrip()
    return text


def _is_button(column: Column) -> bool:
    """Few different words, on something to click that is no link to a thing of that name."""
    parts = column.parts[:30]
    texts = {part.text for part in parts}
    if len(texts) > _FEW_TEXTS or max(map(len, texts)) > _MAX_BUTTON_CHARACTERS:
        return False
    if any(text[0].isdigit() for text in texts):
        return False
    leaves = [part.text_leaves(1)[0] for part in parts]
    repeats = len(parts) >= 2 * len(texts)
    if 2 * sum(_is_control(part, leaf, repeats) for part, leaf in zip(parts, leaves, strict=True)) > len(parts):
        return True
    urls = {part.record.page.link_url(leaf.link) for part, leaf in zip(parts, leaves, strict=True) if _is_anchor(leaf)}
    named = any(node.tag[0] == "h" and node.tag[1:].isdigit() for node in parts[0].around(leaves[0]))
    return repeats and len(urls) > max(len(texts), _MOST * len(parts)) and not named


def _is_anchor(leaf: Leaf) -> bool:
    """Whether a link is around this text alone, and not around a whole card."""
    return leaf.link is not None and leaf.link.stop - leaf.link.start <= 3


def _is_control(part: Part, leaf: Leaf, repeats: bool) -> bool:
    for node in islice(leaf.node.ancestors(), 4):
        if node.stop - node.start > 3:
            break
        if node.tag == "button" or node.attrs.get("role") == "button":
            return True
        if node.tag == "a":
            url = part.record.page.link_url(node)
            if url is None and "href" in node.attrs:
                return repeats or (len(part.record.texts) > 1 and len(leaf.text) < 15)
            return bool(url and acts(url, node, leaf.text)) or _has_button_class(node)
        if repeats and (_has_button_class(node) or (node.tag == "label" and _holds_input(node))):
            return True
    return False


def _has_button_class(node: Node) -> bool:
    return bool(_BUTTON_CLASS.search(node.attrs.get("class", "")))


def _holds_input(label: Node) -> bool:
    return "for" in label.attrs or any(child.tag == "input" for child in label.children)


def _whole_text_column(text: Column) -> Column | None:
    """Where values are cut short and an attribute has them whole."""
    if not any(_ELLIPSIS.search(value[-5:]) for value in text.values()):
        return None
    cells, longer = {}, False
    for part in text.parts:
        cell = text.cells.get(part.record)
        if cell is None:
            continue
        start = _ELLIPSIS.sub("", cell.value[-5:]).join((cell.value[:-5], ""))
        for node in islice(part.text_leaves(1)[0].node.ancestors(), 3):
            name = next((name for name in ("title", "aria-label", "data-title") if node.attrs.get(name)), None)
            if name and (whole := clean(node.attrs[name])).startswith(start):
                cells[part.record] = Cell(whole, cell.leaves[:1], f"@{name}")
                longer = longer or whole != cell.value
                break
    return Column(cells, text.parts, of=text) if longer else None


def _link_cells(parts: Sequence[Part]) -> dict[Record, Cell]:
    """Where the field's links lead, unless that is the record's own page or the same page for all."""
    cells = {}
    linked = 0
    for part in parts:
        links = {leaf.link: leaf for leaf in reversed(part.leaves) if leaf.link}
        leaf = next(reversed(links.values()), None)
        if leaf is None or leaf.link is None or (part.whole and len(part.texts) > leaf.link.stop - leaf.link.start + 1):
            continue
        linked += 1
        url = part.record.page.link_url(leaf.link)
        own = (part.record.url or "").partition("#")[0]
        if url and url.partition("#")[0] not in (own, part.record.page.url) and not acts(url, leaf.link, leaf.text):
            cells[part.record] = Cell(url, (leaf.index,), "link")
    if 2 * len(cells) <= linked or (2 * linked < len(parts) and len(cells) < 3):
        return {}
    return cells if len({cell.value for cell in cells.values()}) > 1 or len(parts) == 1 else {}


def _tooltip(parts: Sequence[Part]) -> str:
    """What an icon's link is called, if all records call it the same."""
    leaves = [part.leaves[0] for part in parts[:5]]
    nodes = [(leaf.node, leaf.link or leaf.node) for leaf in leaves]
    labels = {icon.attrs.get("alt") or link.attrs.get("title") or link.attrs.get("aria-label") for icon, link in nodes}
    return clean(labels.pop() or "") if len(labels) == 1 else ""


def _image_column(found: Field) -> Column | None:
    """The addresses of pictures. Icons that stand for a few values, such as flags or stars, give their words."""
    shown = {}
    for part in found.parts:
        if part.size > len(part.texts):
            leaf = next((leaf for leaf in part.leaves if leaf.kind is LeafKind.IMAGE), None)
            if leaf and (url := part.record.page.image_url(leaf.node)):
                shown[part.record] = leaf, url
    if not shown:
        return None
    distinct = len({url for _, url in shown.values()})
    small = all(_is_icon(leaf.node) for leaf, _ in shown.values())
    if not small and (2 * distinct > len(shown) > 1 or distinct > 12 or len(found.parts) == 1):
        cells = {record: Cell(url, (leaf.index,), "image") for record, (leaf, url) in shown.items()}
        return Column(cells, found.parts, found.caption if not any(part.texts for part in found.parts) else "")
    cells = {}
    for record, (leaf, _) in shown.items():
        name = next((name for name in ("alt", "title") if has_word(leaf.node.attrs.get(name, ""))), None)
        if name and distinct > 1:
            cells[record] = Cell(clean(leaf.node.attrs[name]), (leaf.index,), f"@{name}")
    if len({cell.value for cell in cells.values()}) > 1:
        return Column(cells, found.parts, found.caption if not any(part.texts for part in found.parts) else "")
    if distinct > 1 and not small:
        return Column({record: Cell(url, (leaf.index,), "image") for record, (leaf, url) in shown.items()}, found.parts)
    return None


def _is_icon(image: Node) -> bool:
    sizes = [image.attrs.get(name, "").removesuffix("px") for name in ("width", "height")]
    return any(size.isascii() and size.isdigit() and len(size) < 3 and int(size) < _ICON_PIXELS for size in sizes)
