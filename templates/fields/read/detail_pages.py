"""The part of a detail page that is about its record: no menus, margins or related items."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise, takewhile
from typing import NamedTuple

from segmenter.cues.controls.urls import host_of, url_shape
from segmenter.cues.markup.captions import COLONS, leading_caption
from segmenter.cues.markup.classes import class_of
from segmenter.cues.markup.paths import HEADINGS
from segmenter.cues.markup.regions import BOILERPLATE_ROLES, announces_aside, names_boilerplate
from segmenter.cues.values.kinds import CURRENCY, has_digit, has_word, kind_of
from segmenter.lazy import regex
from segmenter.page import Gap, Leaf, LeafKind, Node, Page, Span
from segmenter.page.tokens import words
from segmenter.page.urls import image_source, without_anchor
from segmenter.templates.fields.read.grids import Grid, read_bands, read_table
from segmenter.templates.fields.read.inner_lists import (
    fold_lists,
    fold_plain_lists,
    fold_tables,
    headed_rows,
)
from segmenter.templates.fields.read.pieces import IMAGE, LIST, Piece, PieceReader, RecordPieces
from segmenter.templates.fields.read.places import HEADING, Place
from segmenter.templates.fields.read.recurring import RecurringParts

_MAX_BOX_SHARE = 0.6  # of a page's text; a box with more is the content, whatever it is called
PROPERTIES = regex(  # the header of a table of captions and values
    r"(?:propert(?:y|ies)|field|key|name|attribute|parameter|feature|specification|label|item|eigenschaft|merkmal|feld|"
    r"propriété|champ|campo|propiedad|параметр|свойство)s? (?:values?|details?|data|wert|valeur|valor|значение)",
    re.IGNORECASE,
)
_MARGINS = frozenset({"header", "footer", "site-header", "site-footer", "page-footer"})
_SET_APART = frozenset({"nav", "dialog", "button", "header", "footer"})
_JUMP = re.compile(r"#[\w:.-]+").fullmatch
_DIGITS = regex(r"\d+")
_HEADING_CHARACTERS = 100
_FEW_TEXTS = 6
_TEASER_LEAVES = 12
_MIN_TITLE_CHARACTERS = 12  # a shorter title may well be an ordinary word elsewhere


class Boilerplate(NamedTuple):
    """What the list page shows of the site and of its other records."""

    pairs: Collection[tuple[Hashable, Hashable]] = ()  # neighbouring texts around the list, with their tags
    titles: Collection[str] = ()
    page: Page | None = None
    list_span: Span = Span(0, 0)


def boilerplate_of(page: Page, spans: Sequence[Span], titles: Iterable[str]) -> Boilerplate:
    span = Span(spans[0].start, spans[-1].stop)
    around = (page.leaves[: span.start], page.leaves[span.stop :])
    pairs = {pair for leaves in around for pair in pairwise(_tagged(leaf) for leaf in leaves if leaf.text)}
    return Boilerplate(pairs, {title for title in titles if len(title) >= _MIN_TITLE_CHARACTERS}, page, span)


def _tagged(leaf: Leaf) -> Hashable:
    return leaf.text, (leaf.node.parent or leaf.node).tag


def _placed(page: Page) -> list[tuple[Node, Hashable]]:
    """Each text, picture and form control, with what it says and where. Among words, a number may change."""
    texts = [(leaf.node, leaf.text) for leaf in page.leaves if leaf.text]
    said = [(node, text if kind_of(text) else _DIGITS.sub("0", text)) for node, text in texts]
    said += [(node, image_source(node) or node.attrs.get("name", "")) for node in page.find("img", "input", "select")]
    return [(node, (text, node.depth, _box_of(node))) for node, text in said]


def _box_of(node: Node) -> tuple[str, str]:
    box = node.parent or node
    return box.tag, "" if box.tag == "body" else class_of(box)


def read_detail_pages(
    pages: Sequence[tuple[Page, str]],
    boilerplate: Boilerplate,
    root: Place,
    recurring: RecurringParts,
    *,
    is_alone: bool = False,
) -> list[RecordPieces]:
    """Each page, with the title that the list gives it, as one large record.

    A page that `is_alone` has only the list page to be compared with.
    """
    records = []
    for (page, title), (grid, tables) in zip(pages, _inner_tables([page for page, _ in pages]), strict=True):
        heading, skipped = _outside(page, boilerplate, title, is_alone=is_alone)
        body = (page.find("body") or [page.root])[0]
        reader = PieceReader(page, grid, skipped)
        reader.read(body, root.plain("body"))
        records.append(RecordPieces(page, reader.pieces, body, page.url, heading))
        fold_tables(records[-1], tables)
    recurring.read(records)
    fold_lists(records, detail=True)
    for record in records:
        _drop_teaser_lists(record)
    fold_plain_lists(records)
    _shorten_headings(records, [title for _, title in pages])
    return records


def _inner_tables(pages: Sequence[Page]) -> Iterator[tuple[Grid, list[Node]]]:
    """For each page: the cells of the tables that hold facts, and the other tables with a header row.

    A table holds facts if it has one row on every page, a caption and a value in each row, or a row of captions
    above each row of values.
    """
    tables = [[(table, rows) for table in page.find("table") if (rows := headed_rows(page, table))] for page in pages]
    several = {page.text_of(rows[0]) for page, own in zip(pages, tables, strict=True) for _, rows in own if rows[2:]}
    for page, own, grid in zip(pages, tables, _bands(pages), strict=True):
        lists = []
        for table, rows in own:
            if rows[0] in grid:
                continue
            if PROPERTIES.fullmatch(page.text_of(rows[0])):
                grid[rows[0]] = []
            elif page.text_of(rows[0]) in several:
                lists.append(table)
            else:
                grid |= {rows[0]: [], **read_table(page, table, [rows[1:]], {})}
        yield grid, lists


def _bands(pages: Sequence[Page]) -> Iterator[Grid]:
    """For each page, the cells that have their captions above them. A first column that never varies has captions."""
    found = [[grid for table in page.find("table") if (grid := read_bands(page, table))] for page in pages]
    texts = defaultdict(set)
    for page, grids in zip(pages, found, strict=True):
        for first in (cells[0] for grid in grids for cells in grid.values() if cells):
            texts[first.headers].add(page.text_of(first.node))
    for grids in found:
        varied = [grid for grid in grids if any(cells and len(texts[cells[0].headers]) > 1 for cells in grid.values())]
        yield {row: cells for grid in varied for row, cells in grid.items()}


def _shorten_headings(records: Sequence[RecordPieces], titles: Sequence[str]) -> None:
    """Take the record's title out of headings such as "Reviews of Cedar stool", where that leaves the site's words."""
    shorter = {}
    for record, listed in zip(records, titles, strict=True):
        title = listed or (record.page.text_of(record.title) if record.title else "")
        for piece in record.pieces if title else ():
            is_heading = piece.place.styles & HEADING and not (record.title and record.title.contains(piece.node))
            if is_heading and title in piece.text and has_word(rest := piece.text.replace(title, "").strip(" -–|")):
                shorter[piece] = rest
    counts = Counter(shorter.values())
    for piece, rest in shorter.items():
        if counts[rest] > 1 and not has_digit(rest):
            piece.text = rest


def _drop_teaser_lists(record: RecordPieces) -> None:
    """Take out the inner lists of other records, with their headings."""
    kept: list[Piece] = []
    for piece in record.pieces:
        heading = kept[-1].text if kept and len(kept[-1].text) < _HEADING_CHARACTERS else ""
        if piece.type != LIST or not _are_teasers(record.page, piece, heading):
            kept.append(piece)
        elif announces_aside(heading):
            kept.pop()
    record.pieces = kept


def _are_teasers(page: Page, items: Piece, heading: str) -> bool:
    """Whether most items link to another page, and are announced as others or each have a picture and a price."""
    linked = [part for part in items.parts if part.leaf and part.leaf.link]
    urls = {page.link_url(part.leaf.link) for part in linked if part.leaf} - {None, page.url}
    count = sum(sibling.tag == items.node.tag for sibling in (items.node.parent or items.node).children)
    if items.node.tag == "table" or 2 * len(urls) <= count:
        return False
    pictures = sum(part.type == IMAGE for part in linked)
    prices = sum(CURRENCY.search(part.text) is not None for part in items.parts)
    return announces_aside(heading) or 2 * min(pictures, prices) > count


def _outside(page: Page, boilerplate: Boilerplate, title: str, *, is_alone: bool) -> tuple[Node | None, set[Node]]:
    """The page's own heading, and the nodes of the site's boilerplate, its navigation and other records' teasers."""
    texts = [leaf for leaf in page.leaves if leaf.text]
    pairs = zip(pairwise(texts), pairwise(map(_tagged, texts)), strict=True)
    skipped = {leaf.node for leaves, pair in pairs if pair in boilerplate.pairs for leaf in leaves}
    heading = _heading(page, skipped, title)
    if is_alone:
        skipped |= _placed_as_in_list(page, boilerplate, heading)
    # A list's header and filters often repeat the captions of its detail pages, so a caption goes only with its value.
    for value, leaf in pairwise(reversed(texts)):
        if leaf.node in skipped and value.node not in skipped and _may_be_caption(leaf.node, leaf.text):
            skipped.remove(leaf.node)
    sizes = [0, *accumulate([0 if leaf.node in skipped else len(leaf.text) for leaf in page.leaves])]
    others = [leaf.node for leaf in texts if leaf.text in boilerplate.titles and leaf.text != title]
    for node in (*_navigation(page), *_teasers(page, others, set(skipped)), *_asides(page)):
        small = sizes[node.stop] - sizes[node.start] <= _MAX_BOX_SHARE * sizes[-1] or node.tag == "nav"
        if not (heading and node.contains(heading)) and (small or (heading and _is_mostly_links(page, node))):
            skipped.add(node)
    return heading, skipped


def _placed_as_in_list(page: Page, boilerplate: Boilerplate, heading: Node | None) -> set[Node]:
    """What the list page has too, in the same place, and on the side of its list that is this side of the heading."""
    listed, span = _placed(boilerplate.page) if boilerplate.page else [], boilerplate.list_span
    above = {key for node, key in listed if node.stop <= span.start}
    below = {key for node, key in listed if node.start >= span.stop}
    start, end = (heading.index, heading.end) if heading else (len(page.nodes), 0)
    own = _placed(page)
    return {node for node, key in own if (key in above and node.index < start) or (key in below and node.index >= end)}


def _may_be_caption(node: Node, text: str) -> bool:
    return text[-1] in COLONS or (node.parent is not None and node.parent.tag in ("th", "dt", "label"))


def _heading(page: Page, skipped: set[Node], title: str) -> Node | None:
    wanted = words(title)[:3]
    headings = [node for node in page.find("h1", "h2", "h3") if node.stop > node.start]
    headings = [node for node in headings if page.leaves[node.stop - 1].node not in skipped]
    named = (node for node in headings if wanted and words(page.text_of(node))[: len(wanted)] == wanted)
    return next(named, None) or next((node for node in headings if node.tag == "h1"), None)


def _is_mostly_links(page: Page, node: Node) -> bool:
    return 3 * sum(leaf.link is not None for leaf in page.leaves[node.start : node.stop]) > node.stop - node.start


def _navigation(page: Page) -> Iterator[Node]:
    end = len(page.leaves)
    for node in page.nodes:
        attrs, tag, parent = node.attrs, node.tag, node.parent
        if (not attrs and tag not in _SET_APART) or parent is None or node.depth < 2:
            continue
        classes = attrs.get("class", "")
        if tag in ("nav", "dialog") or attrs.get("role") in BOILERPLATE_ROLES:
            yield node
        elif tag == "button" or (tag == "a" and _JUMP(attrs.get("href", ""))):
            # A tab or a jump within the page, unless it heads a section.
            is_alone = tag == "button" or len(parent.children) == 1
            if is_alone and parent.tag not in HEADINGS and "aria-expanded" not in attrs:
                yield node
        elif tag in _MARGINS or attrs.get("id") in _MARGINS or (node.stop == end and "footer" in classes):
            if not any(above.tag in ("article", "main", "section") for above in node.ancestors()):
                yield node
        elif names_boilerplate(classes) or ("id" in attrs and names_boilerplate(attrs["id"])):
            below = {part.tag for part in page.nodes[node.index : node.end]}
            if ("table" not in below or "a" in below) and not _holds_facts(page, node):  # related rows are its own
                yield node


def _holds_facts(page: Page, node: Node) -> bool:
    """Whether what a class calls a menu is one caption, or has captions in a third of its texts."""
    texts = [leaf.text for leaf in page.leaves[node.start : node.stop] if leaf.text]
    return 3 * sum(text[-1] in COLONS for text in texts) > len(texts) and (len(texts) == 1 or len(texts) > _FEW_TEXTS)


def _teasers(page: Page, titles: Sequence[Node], skipped: set[Node]) -> Iterator[Node]:
    """The boxes around these titles of other records, and around links to other pages of this page's kind."""
    own, shape = without_anchor(page.url), url_shape(page.url)
    links = [
        (node, url)
        for node in dict.fromkeys(leaf.link for leaf in page.leaves if leaf.link and leaf.node not in skipped)
        if (url := without_anchor(page.link_url(node) or own)) != own and url_shape(url) == shape
    ]
    for node in (*titles, *(node for node, _ in links)):
        if any(near.tag in HEADINGS for near in (*islice(node.ancestors(), 3), *node.children)):
            yield from takewhile(lambda box: box.stop - box.start <= _TEASER_LEAVES, node.ancestors())
    for (one, first), (other, second) in pairwise(links):
        if first != second and one.tag == other.tag and one.depth == other.depth:
            shared = one.common_ancestor(other)
            boxes = [node.ancestor_at(shared.depth + 1) for node in (one, other)]
            is_data = shared.tag in ("p", "td", "dd") or headed_rows(page, shared.parent or shared)
            if len({(box.tag, *box.classes[:1]) for box in boxes}) == 1 and not is_data:
                yield from (box for box in boxes if _is_teaser(page, box))


def _asides(page: Page) -> Iterator[Node]:
    """The sections under headings such as "Customers also bought", if they show other pages' pictures or titles."""
    shape = url_shape(page.url)
    for leaf in page.leaves:
        is_line = leaf.gap == Gap.BLOCK and not leaf.link and 6 < len(leaf.text) < _HEADING_CHARACTERS
        if not is_line or not announces_aside(leaf.text):
            continue
        heading = leaf.node
        while heading.parent is not None and heading.parent.stop <= leaf.index + 1:
            heading = heading.parent
        section = _section_under(heading)
        leaves = page.leaves[section[0].start : section[-1].stop] if section else []
        links = ((one, page.link_url(one.link) or "") for one in leaves if one.link)
        others = {url for one, url in links if one.kind == LeafKind.IMAGE or url_shape(url) == shape}
        if len({url for url in others if host_of(url) == host_of(page.url)} - {page.url}) > 1:
            yield from (heading, *section)


def _section_under(heading: Node) -> list[Node]:
    if heading.parent is None:
        return []
    siblings = heading.parent.children
    after = [node for node in siblings[siblings.index(heading) + 1 :] if node.start < node.stop]
    if heading.tag in HEADINGS:
        return list(takewhile(lambda node: node.tag != heading.tag, after))
    return after if heading.start == heading.parent.start else after[:1]


def _is_teaser(page: Page, box: Node) -> bool:
    """A box with no caption that a link leads or fills."""
    if box.tag in ("p", "td", "dd") or box.stop - box.start == 1:
        return False
    first = page.leaves[box.start]
    opening = next((leaf for leaf in page.leaves[box.start : box.stop] if leaf.text or leaf.link), first)
    is_caption = opening.text and (_may_be_caption(opening.node, opening.text) or leading_caption(opening.text))
    if opening.link is None and is_caption:
        return False
    linked = [leaf for leaf in page.leaves[box.start : box.stop] if leaf.link]
    has_title = any(not leaf.text or " " in leaf.text or leaf.text[0].isupper() for leaf in linked)
    return has_title and (first.link is not None or _is_mostly_links(page, box))
