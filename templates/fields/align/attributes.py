"""The columns that come from attributes: links, pictures, whole titles and machine-readable dates."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import unquote

from segmenter.cues.controls.state_changes import changes_state
from segmenter.cues.controls.urls import host_of, redirect_target
from segmenter.cues.markup.widgets import background_of
from segmenter.cues.values.names import slug
from segmenter.lazy import regex
from segmenter.page import Leaf
from segmenter.page.urls import is_web, without_anchor
from segmenter.page.visibility import clean
from segmenter.templates.fields.cells import FILE_NAME, Cell
from segmenter.templates.fields.columns import Cells, Column, cell_of, is_sparse
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import IMAGE, WORDS, Piece, RecordPieces
from segmenter.templates.fields.split.values import Value

# A link that hands the record's address to another page: share, translate, log in and return.
_HANDS_ON = regex(r"[?&;][\w-]+=(?:[^&]*https?(?::|%3A)|%2F)|^mailto:\?", re.IGNORECASE)
_ELLIPSIS = regex(r"\s*(?:\.\.[.>]?|…)$")
_DOCUMENT = regex(r"\.(?:pdf|docx?|xlsx?|csv|zip|od[ts]|epub)(?:$|[?#])", re.IGNORECASE)
_CONTACTS = {"mailto": "email", "tel": "phone"}
_NETWORK = regex(r"(?:^|\.)(facebook|github|instagram|linkedin|orcid|tiktok|twitter|x|youtube)\.\w+$")
_VIEWS = ("number", "date", "time", "price")  # such a value links to a view of the record, and not to a thing
_CUT_CHARACTERS = 8
_PORTRAITS = ("avatar", "logo")


def companions(column: Column, *, links: bool) -> Iterator[tuple[str, Cells]]:
    """The columns that go with a column of text, by the endings of their names."""
    if whole := _whole_texts(column):
        yield "full", whole
    if struck := _struck(column):
        yield "struck", struck
    if column.styles & places.TIME and (dates := _dates(column)):
        yield "iso", dates
    if links and column.kind not in _VIEWS and (urls := link_cells(column)):
        yield "link" if column.name == "url" else "url", urls


def _struck(column: Column) -> Cells:
    """The values that stay in their column though they are struck through, as a cancelled event's title does."""
    if column.replaced_by or column.kind == "price":
        return {}
    is_first = column.values[0].opens_record and not column.values[0].record.title
    struck = [value for value in column.values if value.is_struck or (is_first and _is_in_struck_record(value))]
    return {value.record: cell_of(value) for value in struck} if len(struck) < len(column.values) else {}


def _is_in_struck_record(value: Value) -> bool:
    attrs = value.core.node.ancestor_at(value.record.holder.depth + 1).attrs
    return "line-through" in attrs.get("style", "") or "line-through" in attrs.get("class", "")


def link_cells(column: Column) -> Cells:
    """Where the values' links lead. Empty if that is the record's own page, the same page for all, or several pages."""
    pairs = zip(column.urls, column.sample, strict=True)
    others = [url for url, value in pairs if url and (url != value.record.url or _target(value, url))]
    if 4 * len(others) < len(column.sample):
        return {}
    leaves = {}
    for value in column.values:
        linked = [piece.leaf for piece in value.pieces if piece.leaf and piece.leaf.link]
        if linked and linked[0].link is not linked[-1].link:
            return {}
        if linked and len(value.pieces) <= len(linked) + 1:
            leaves[value] = linked[0]
    cells: Cells = {}
    for value, leaf in leaves.items():
        if url := _leads_elsewhere(value, leaf, check=len(cells) < 3):
            source = "link" if url == value.record.page.link_url(leaf.link) else "target"
            cells[value.record] = Cell(url, (leaf.index,), source)
    is_varied = len({cell.value for cell in cells.values()}) > 1 or len(column.values) == 1
    return cells if 2 * len(cells) > len(leaves) and is_varied else {}


def outward_links(column: Column) -> Cells:
    """The addresses behind links whose words are always the same, as "Send an email" is, if they leave the site."""
    if column.distinct > 1 or column.type != WORDS or column.kind or not all(column.urls):
        return {}
    url, page = column.urls[0] or "", column.sample[0].record.page
    is_contact = url.partition(":")[0] in _CONTACTS
    if _HANDS_ON.search(url) and host_of(url) != host_of(page.url):
        return {}
    if len(column.values) == 1 and not (is_contact and column.caption):
        return {}
    leaves_site = is_contact or _DOCUMENT.search(url) or host_of(redirect_target(url) or url) != host_of(page.url)
    cells = link_cells(column) if leaves_site else {}
    return cells if 2 * len({cell.value for cell in cells.values()}) > len(cells) else {}


def icon_links(records: Sequence[RecordPieces]) -> dict[str, Cells]:
    """The addresses behind icons with no label, by the name of their column. Each is one record's alone."""
    columns: dict[str, Cells] = {}
    for record in records:
        for piece in record.pieces:
            link = piece.leaf.link if piece.leaf and not piece.text else None
            if not piece.leaf or link is None or link.stop - link.start > 1:
                continue
            url = record.page.link_url(link)
            if not url or _is_same_page(url, record.url or "") or without_anchor(url) == record.page.url:
                continue
            name = _name_of_link(piece, url, record.page.url)
            if name and not _HANDS_ON.search(url) and not changes_state(url, link, ""):
                columns.setdefault(f"{name}_url", {}).setdefault(record, Cell(url, (piece.leaf.index,), "link"))
    distinct = {name: len({cell.value for cell in cells.values()}) for name, cells in columns.items()}
    return {name: cells for name, cells in columns.items() if 2 * distinct[name] > len(cells)}


def _name_of_link(icon: Piece, url: str, page_url: str) -> str:
    """The header of the cell that it fills, or what it leads to. "" for one more way into the site."""
    if icon.cell and icon.cell.is_headed_leaf:
        return slug(icon.cell.headers[0])
    if contact := _CONTACTS.get(url.partition(":")[0]):
        return contact
    if _DOCUMENT.search(url):
        return "document"
    network = _NETWORK.search(host_of(url))
    is_own = host_of(url).split(".")[-2:] == host_of(page_url).split(".")[-2:]
    return "" if is_own or not is_web(url) else network[1] if network else "website"


def _target(value: Value, url: str) -> str | None:
    """The other site's address that a link of this site redirects to."""
    target = redirect_target(url)
    return target if target and host_of(target) != host_of(value.record.page.url) else None


def _leads_elsewhere(value: Value, leaf: Leaf, *, check: bool) -> str | None:
    page, own = value.record.page, value.record.url or ""
    url = page.link_url(leaf.link)
    if url is None or without_anchor(url) == page.url:
        return None
    if target := _target(value, url):
        return None if _is_same_page(target, own) else target
    if _is_same_page(url, own):
        return None
    if not check:
        return url
    if unquote(url).partition(":")[2].strip("/") in (value.text, value.text.partition("//")[2].strip("/")):
        return None
    return None if _HANDS_ON.search(url) or changes_state(url, leaf.link, leaf.text) else url


def _is_same_page(url: str, own: str) -> bool:
    """Where the path names the record, a query only says which part of its page was clicked."""
    address, own_address = without_anchor(url), without_anchor(own)
    path = address.partition("?")[0]
    return address == own_address or (path == own_address.partition("?")[0] and path.count("-") > 2)


def _whole_texts(column: Column) -> Cells:
    """Where values are cut short and an attribute has them whole, or the name of the file that they link to."""
    if not any(value.text.endswith(("..", "…", "..>")) for value in column.values):
        return {}
    whole = {value: cell for value in column.values if (cell := _whole_text(value))}
    if all(cell.value == value.text for value, cell in whole.items()):
        return {}
    # A title that is short enough has no need of the attribute.
    uncut = {value.record: cell_of(value) for value in column.values if not _ELLIPSIS.search(value.text[-5:])}
    return uncut | {value.record: cell for value, cell in whole.items()}


def _whole_text(value: Value) -> Cell | None:
    start = value.text[:-5] + _ELLIPSIS.sub("", value.text[-5:])
    for node in islice(value.pieces[0].node.ancestors(), 3):
        name = next(filter(node.attrs.get, ("title", "aria-label", "data-title")), None)
        if name and (whole := clean(node.attrs[name])).startswith(start):
            return Cell(whole, (), f"@{name}", node.index)
    if not (leaf := value.core.leaf) or start == value.text or len(start) <= _CUT_CHARACTERS:
        return None
    file_name = unquote((value.record.page.link_url(leaf.link) or "").rstrip("/").rpartition("/")[2])
    return Cell(file_name, (leaf.index,), FILE_NAME) if file_name.startswith(start) else None


def _dates(column: Column) -> Cells:
    cells = {}
    for value in column.values:
        node = next((node for node in islice(value.pieces[0].node.ancestors(), 3) if node.tag == "time"), None)
        if node and (date := clean(node.attrs.get("datetime", ""))):
            cells[value.record] = Cell(date, (), "@datetime", node.index)
    return cells if any(cells[one.record].value != one.text for one in column.values if one.record in cells) else {}


def picture_columns(records: Sequence[RecordPieces], pictures: Sequence[Sequence[Piece]]) -> dict[str, Cells]:
    """Each record's main picture, a logo or an avatar, and its further ones. What all records show is left out."""
    found = [
        {url: piece for piece in reversed(own) if (url := _address(record, piece))}
        for record, own in zip(records, pictures, strict=True)
    ]
    counts = Counter(url for own in found for url in own)
    sizes = Counter(path for own in found for path in {piece.place.path for piece in own.values()})
    varied = Counter(path for path, _ in {(piece.place.path, url) for own in found for url, piece in own.items()})
    columns: dict[str, Cells] = {}
    for record, own in zip(records, found, strict=True):
        in_order = reversed(own.items())
        for url, piece in sorted(in_order, key=lambda item: is_sparse(sizes[item[1].place.path], records)):
            if counts[url] > 1 and (varied[piece.place.path] == 1 or counts[url] == len(records)):
                continue
            name = _picture_name(piece)
            cells = columns.setdefault(name if record not in columns.get(name, ()) else "more_images", {})
            cell = Cell(url, (piece.leaf.index,) if piece.leaf else (), piece.type, piece.node.index)
            if before := cells.get(record):
                cell = before._replace(value=f"{before.value} {url}", leaves=before.leaves + cell.leaves)
            cells[record] = cell
    return columns


def _address(record: RecordPieces, piece: Piece) -> str | None:
    return record.page.image_url(piece.node) if piece.type == IMAGE else background_of(record.page, piece.node)


def _picture_name(piece: Piece) -> str:
    if piece.cell and piece.cell.headers and piece.cell.node.stop - piece.cell.node.start <= 1:
        return slug(piece.cell.headers[0]) or "image"
    classes = " ".join((*piece.place.classes, *piece.place.parent.classes))
    return next((name for name in _PORTRAITS if name in classes), "image")
