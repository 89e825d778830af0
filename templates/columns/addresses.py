"""The links and pictures of a field that are worth a column."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import unquote

from segmenter.cues.state_changes import changes_state
from segmenter.cues.values import has_word
from segmenter.page import Leaf, LeafKind, Node
from segmenter.page.visibility import clean
from segmenter.templates.columns.column import Cell
from segmenter.templates.columns.parts import Part, Record

# A link that hands the record's address to another page: share, translate, log in and return.
_HANDS_ON = re.compile(r"[?&;][\w-]+=(?:[^&]*https?(?::|%3A)|%2F)|^mailto:\?", re.IGNORECASE)
_ICON_PIXELS = 32
_MAX_ICON_WORDS = 40  # characters; longer alternative text describes a picture
_FEW_PICTURES = 12


def link_cells(parts: Sequence[Part]) -> dict[Record, Cell]:
    """Where a field's links lead. Empty if that is the record's own page, the same page for all, or several pages."""
    leaves = {}
    for part in parts:
        linked = [leaf for leaf in part.leaves if leaf.link]
        if linked and linked[0].link is not linked[-1].link and part.whole:
            return {}
        if linked and (linked[0].text or not part.texts) and len(part.texts) <= len(linked) + 1:
            leaves[part.record] = linked[0]
    cells: dict[Record, Cell] = {}
    for tried, (record, leaf) in enumerate(leaves.items()):
        if tried > 8 and not cells:
            return {}
        if url := _leads_elsewhere(record, leaf):
            cells[record] = Cell(url, (leaf.index,), "link")
    if 2 * len(cells) <= len(leaves) or 4 * len(cells) < len(parts):
        return {}
    return cells if len({cell.value for cell in cells.values()}) > 1 or len(parts) == 1 else {}


def _leads_elsewhere(record: Record, leaf: Leaf) -> str | None:
    url = record.page.link_url(leaf.link)
    if url is None or _is_same_page(url, record.url or "") or url.partition("#")[0] == record.page.url:
        return None
    if leaf.text and unquote(url).partition(":")[2].strip("/") in (leaf.text, leaf.text.partition("//")[2]):
        return None
    return None if _HANDS_ON.search(url) or changes_state(url, leaf.link, leaf.text) else url


def _is_same_page(url: str, own: str) -> bool:
    """Where the path names the record, a query only says which part of its page was clicked."""
    address, own_address = url.partition("#")[0], own.partition("#")[0]
    path = address.partition("?")[0]
    return address == own_address or (path == own_address.partition("?")[0] and path.count("-") > 2)


def tooltip(parts: Sequence[Part]) -> str:
    """What an icon's link is called, if all records call it the same."""
    leaves = [part.leaves[0] for part in parts[:5]]
    nodes = [(leaf.node, leaf.link or leaf.node) for leaf in leaves]
    labels = {icon.attrs.get("alt") or link.attrs.get("title") or link.attrs.get("aria-label") for icon, link in nodes}
    return clean(labels.pop() or "") if len(labels) == 1 else ""


def image_cells(parts: Sequence[Part], records: int) -> dict[Record, Cell]:
    """The addresses of pictures. Icons that stand for a few values, such as flags or stars, give their words."""
    shown: dict[Record, tuple[Leaf, str]] = {}
    for part in parts:
        if part.size > len(part.texts):
            leaf = next((leaf for leaf in part.leaves if leaf.kind is LeafKind.IMAGE), None)
            if leaf and (url := part.record.page.image_url(leaf.node)):
                shown[part.record] = leaf, url
    urls = {url for _, url in shown.values()}
    small = all(_is_icon(leaf.node) for leaf, _ in shown.values())
    addresses = {record: Cell(url, (leaf.index,), "image") for record, (leaf, url) in shown.items()}
    if len(urls) < 2:
        return addresses if not small and len(shown) == 1 and records < 5 else {}
    if not small and (2 * len(urls) > len(shown) or len(urls) > _FEW_PICTURES):
        return addresses
    words = {record: cell for record, (leaf, _) in shown.items() if (cell := _icon_words(leaf))}
    if 1 < len({cell.value for cell in words.values()}) <= _FEW_PICTURES or (small and words and len(urls) > 2):
        return words
    return {} if small or any(url.endswith(".gif") for url in urls) else addresses


def _icon_words(leaf: Leaf) -> Cell | None:
    for name in ("alt", "title"):
        if has_word(words := clean(leaf.node.attrs.get(name, ""))) and len(words) <= _MAX_ICON_WORDS:
            return Cell(words, (leaf.index,), f"@{name}")
    return None


def _is_icon(image: Node) -> bool:
    sizes = [image.attrs.get(name, "").removesuffix("px") for name in ("width", "height")]
    return any(size.isascii() and size.isdigit() and len(size) < 3 and int(size) < _ICON_PIXELS for size in sizes)
