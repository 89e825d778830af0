"""Records as sequences of pieces: every text, icon, control and picture that may be part of a value."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter

from msgspec import Struct

from segmenter.cues.markup import widgets
from segmenter.cues.markup.captions import COLONS, leading_caption
from segmenter.cues.markup.options import is_off
from segmenter.cues.markup.raised import raised_text
from segmenter.cues.markup.table_rows import is_header_row, shown_cells, table_of
from segmenter.cues.values.kinds import has_word, kind_of
from segmenter.page import TEXT, Gap, Leaf, LeafKind, Node, Page, Span
from segmenter.page.visibility import BLOCKS, NEVER_SHOWN, is_hidden
from segmenter.templates.fields.read.grids import Grid, GridCell, Names, read_grids
from segmenter.templates.fields.read.places import BOLD, CLASSED, HIGHLIGHT, LINK, TERM, Place

WORDS, MARK, RAISED, IMAGE, BACKGROUND, LIST = "words", "mark", "raised", "image", "background", "list"
BARE_LINK = "bare link"  # it shows no text, and no icon that can be read
PICTURES = (widgets.ICON, IMAGE, BACKGROUND, BARE_LINK)

_is_mark = re.compile(r"""[\s.,;:：、，。!?…|¦‖｜·•◦▪●■◆~/\\*_=()（）\[\]{}<>«»‹›"'“”‘’#@&+→←▼►▸–—-]+""").fullmatch
_names_item = re.compile(r"\b(?:tags?|labels?|badges?|chips?|pills?|skills?|genres?|categor(?:y|ies))\b").search
_node_index = attrgetter("node.index")
_TABLE_JOINS = {"tr": " | ", "tbody": "; ", "table": "; ", "thead": "; "}
_ITEM_CHARACTERS = 50
_SEARCHED_LEVELS = 12


class Piece(Struct, eq=False, gc=False):
    """`type` is one of this module's constants, or says what `widgets` took the element for."""

    text: str
    type: str
    node: Node
    place: Place
    gap: Gap
    leaf: Leaf | None
    cell: GridCell | None
    parts: tuple[Piece, ...] = ()  # of an inner list or table
    items: tuple[int, ...] = ()  # and the indexes of its items, or of the table
    label: Hashable = ""  # the column that other evidence than the classifiers gives it
    icon_word: str = ""  # what the icon that gave it its label is called

    @property
    def is_term(self) -> bool:
        """Whether its markup or its colon makes it look like a caption."""
        return bool(self.place.styles & (TERM | BOLD)) or self.text[-1] in COLONS

    def place_of(self, above: Node) -> Place:
        """The place of an element around it."""
        return self.place.at_depth(self.place.depth - self.node.depth + above.depth)

    def node_at(self, above: Place) -> Node:
        """The element around it that stands at this place."""
        return self.node.ancestor_at(self.node.depth - self.place.depth + above.depth)


@dataclass(eq=False)
class RecordPieces:
    """One record of a list, or one detail page."""

    page: Page
    pieces: list[Piece]
    holder: Node  # the parent of the nodes at its top
    url: str | None = None  # of its detail page
    title: Node | None = None  # the heading of a detail page
    searched: Collection[str] = ()  # the words that were searched for, in lower case
    listed: Mapping[str, str] = field(default_factory=dict)  # for a detail page: the list's values, to compare with

    def within(self, node: Node) -> slice:
        """The pieces that lie below a node."""
        start = bisect_left(self.pieces, node.index, key=_node_index)
        return slice(start, bisect_left(self.pieces, node.end, key=_node_index))

    def is_titled_in(self, node: Node) -> bool:
        return self.title is not None and node.contains(self.title)


def read_records(
    page: Page, spans: Sequence[Span], root: Place, like: Sequence[Node] = (), headers: dict[int, Names] | None = None
) -> list[RecordPieces]:
    """One for each span.

    The parents of an earlier page's records, `like`, show where a lone record begins. `headers` are that page's too.
    """
    tops = find_tops(page, spans, like)
    grid = read_grids(page, tops, {} if headers is None else headers)
    records = []
    for number, (span, nodes) in enumerate(zip(spans, tops, strict=True)):
        reader = PieceReader(page, grid)
        for cell in grid.get(nodes[0], ()):
            if not nodes[0].contains(cell.node):  # it reaches down from a row above
                reader.read(cell.node, root.plain("tr").child(cell.node, str(cell.column)), None, cell)
        # A span may stop short of an icon at the edge of its element.
        start, stop = span
        while start > max(nodes[0].start, spans[number - 1].stop if number else 0) and not page.leaves[start - 1].text:
            start -= 1
        limit = min(nodes[-1].stop, spans[number + 1].start if number + 1 < len(spans) else len(page.leaves))
        while stop < limit and not page.leaves[stop].text:
            stop += 1
        for node in (*nodes, *_after(page, nodes)):
            # The classes of a record's own element tell of that record, and not of its fields.
            is_whole = len(nodes) == 1 and node is nodes[0]
            reader.read(node, root.plain(node.tag) if is_whole else root.child(node), Span(start, stop))
        records.append(RecordPieces(page, reader.pieces, nodes[0].parent or nodes[0]))
    return records


def find_tops(page: Page, spans: Sequence[Span], like: Sequence[Node] = ()) -> list[list[Node]]:
    """The siblings that make up each record, at the same level of the tree for all."""
    lowest = [page.leaves[span.start].node.common_ancestor(page.leaves[span.stop - 1].node) for span in spans]
    holders = [_holder(node, spans, number) for number, node in enumerate(lowest)]
    if len(spans) == 1:  # in nested tables it fills several holders that look alike, and only their depth differs
        known = {(holder.depth, _level(holder)) for holder in like}
        above = (lowest[0], *lowest[0].ancestors())
        holders = [next((node for node in above if (node.depth, _level(node)) in known), holders[0])]
    levels = {holder: _level(holder) for holder in {*like, *holders}}
    usual = Counter(levels[holder] for holder in (*like, *holders)).most_common(1)[0][0]
    return [
        _children_in(holder if levels[holder] == usual else _at_level(node, usual) or holder, span)
        for span, node, holder in zip(spans, lowest, holders, strict=True)
    ]


def _holder(lowest: Node, spans: Sequence[Span], number: int) -> Node:
    """The node whose children make up the record: the lowest that also holds a neighbour."""
    node = lowest.parent or lowest if lowest.tag == TEXT and lowest.stop - lowest.start > 1 else lowest
    if len(spans) == 1:
        if node.children and (node.start < spans[0].start or node.stop > spans[0].stop) and node.tag != "tr":
            return node
        row = next((above for above in (node, *node.ancestors()) if above.tag == "tr"), None)
        return (row if row and row.stop - row.start == node.stop - node.start else node).parent or node
    before = spans[number - 1].stop if number else 0
    after = spans[number + 1].start if number + 1 < len(spans) else None
    while node.parent is not None and node.start >= before and (after is None or node.stop <= after):
        node = node.parent
    return node


def _level(node: Node) -> tuple[str, ...]:
    parent = node.parent or node
    return node.tag, *node.classes[:1], "in", parent.tag, *parent.classes[:1]


def _at_level(node: Node, level: tuple[str, ...]) -> Node | None:
    """A record alone in its group has no neighbour to show its holder, so take the holder that the others have."""
    for _ in range(_SEARCHED_LEVELS):
        if _level(node) == level:
            return node
        node = node.parent or node
    return None


def _children_in(holder: Node, span: Span) -> list[Node]:
    first = bisect_right(holder.children, span.start, key=lambda node: node.stop)
    last = bisect_left(holder.children, span.stop, key=lambda node: node.start)
    return holder.children[first:last] or [holder]


def _after(page: Page, tops: Sequence[Node]) -> list[Node]:
    """The row or panel that unfolds under a record."""
    last = tops[-1]
    if last.parent is None or last.end >= last.parent.end:
        return []
    node = page.nodes[last.end]
    is_other = len(node.children) != len(last.children) or node.tag != last.tag  # and not a record that a filter hid
    return [node] if node.start == node.stop and is_other and is_hidden(node.attrs) else []


class PieceReader:
    def __init__(self, page: Page, grid: Grid | None = None, skipped: Collection[Node] = ()) -> None:
        self.pieces: list[Piece] = []
        self._page = page
        self._grid = grid or {}
        self._skipped = skipped

    def read(self, top: Node, place: Place, span: Span | None = None, cell: GridCell | None = None) -> None:
        """Add the pieces of a subtree, as far as they lie in the span."""
        nodes, leaves, grid, skipped = self._page.nodes, self._page.leaves, self._grid, self._skipped
        start, stop = span or (top.start, top.stop)
        cells: dict[Node, GridCell] = {}
        inside: dict[Node | None, tuple[Place, GridCell | None]] = {}
        index, end = top.index, top.end
        while index < end:
            node = nodes[index]
            index, attrs, is_empty = node.end, node.attrs, node.start == node.stop
            if node.start > stop:
                break
            if node in skipped or (node.start < start if is_empty else node.stop <= start or node.start == stop):
                continue
            if node is not top:
                place, cell = inside[node.parent]
                if node in cells:
                    cell = cells[node]
                    place = place.child(node, cell.headers[0] if cell.headers else str(cell.column))
                else:
                    place = place.child(node) if attrs else place.plain(node.tag)
            if node.tag == TEXT:
                for leaf in leaves[max(node.start, start) : min(node.stop, stop)]:
                    self._add_text(leaf, place, cell)
                continue
            if "style" in attrs or "data-bg" in attrs:
                self._add_background(node, place, cell)
            if (is_empty or (attrs and leaves[node.start].node is node)) and self._add_element(node, place, cell):
                continue
            if node in grid:
                if node.tag == "tr" and not grid[node]:  # a header row
                    continue
                cells.update({one.node: one for one in grid[node]})
            inside[node] = place, cell
            index = node.index + 1

    def _add_text(self, leaf: Leaf, place: Place, cell: GridCell | None) -> None:
        text, gap, node = leaf.text, leaf.gap, leaf.node
        if self.pieces and self.pieces[-1].type == MARK and self.pieces[-1].leaf is None:
            gap = Gap.SPACE  # after a cross, which opens the line in its place
        if gap <= Gap.SPACE and (raised := raised_text(self._page, leaf)) is not None:
            if raised:
                self.pieces.append(Piece(raised, RAISED, node, place, Gap.NONE, leaf, cell))
            return
        if ":" in text or "：" in text:
            # A caption may share its text with its value, and its colon may stand with the value.
            head = text[0] if text[0] in COLONS else leading_caption(text)
            if head and (rest := text[len(head) :]) and (has_word(rest) or rest[0] == " "):
                self.pieces.append(Piece(head, MARK if len(head) == 1 else WORDS, node, place, gap, leaf, cell))
                text, gap = rest.lstrip(), Gap.SPACE if rest[0] == " " else Gap.NONE
        is_mark = not text[0].isalnum() and _is_mark(text) and not _fills(leaf, cell)
        self.pieces.append(Piece(text, MARK if is_mark else WORDS, node, place, gap, leaf, cell))

    def _add_background(self, node: Node, place: Place, cell: GridCell | None) -> None:
        is_shown = node.tag != "img" if node.start < node.stop else not is_hidden(node.attrs)
        if is_shown and widgets.background_of(self._page, node):
            self.pieces.append(Piece("", BACKGROUND, node, place, Gap.BLOCK, None, cell))

    def _add_element(self, node: Node, place: Place, cell: GridCell | None) -> bool:
        """Add what an element with no text shows. True if nothing more is to be read below it."""
        leaf = self._page.leaves[node.start] if node.start < node.stop else None
        if node.tag == "img" and leaf:
            self.pieces.append(Piece(widgets.label_of(self._page, node), IMAGE, node, place, leaf.gap, leaf, cell))
            return True
        if (node.attrs or node.tag in NEVER_SHOWN) and (found := widgets.shown_by(self._page, node)):
            gap = Gap.BLOCK if node.tag in BLOCKS or found[0] == widgets.PANEL else Gap.SPACE
            self.pieces += [Piece(text, found[0], node, place, gap, leaf, cell) for text in found[1]]
            return True
        if "class" in node.attrs and widgets.denies(self._page, node):
            self.pieces.append(Piece(widgets.CROSS, MARK, node, place, self._page.leaves[node.start].gap, None, cell))
        if leaf and leaf.kind == LeafKind.LINK and leaf.node is node:
            self.pieces.append(Piece("", BARE_LINK, node, place, leaf.gap, leaf, cell))
        return node.tag in NEVER_SHOWN or (leaf is None and is_hidden(node.attrs))


def _fills(leaf: Leaf, cell: GridCell | None) -> bool:
    """A dash that is all of a cell in a column is its value."""
    if cell is None or cell.node.stop - cell.node.start != 1:
        return False
    return bool(cell.headers) or (bool(cell.slot) and leaf.text not in COLONS)


def parts_of(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces, with the parts of each inner list in its place."""
    return [part for piece in pieces for part in piece.parts or [piece]]


def text_of(pieces: Sequence[Piece]) -> str:
    """The pieces as a reader would write them down. A table among them keeps its rows and cells apart."""
    if len(pieces) == 1:
        return pieces[0].text
    if are_items(pieces):
        return ", ".join([piece.text for piece in pieces])
    parts = [pieces[0].text]
    for before, piece in pairwise(pieces):
        if piece.type == before.type and piece.type in (widgets.ICON, IMAGE):
            parts.append(", ")
        elif piece.gap == Gap.BLOCK and _is_table(shared := before.node.common_ancestor(piece.node)):
            parts.append(_between_cells(before.node, piece.node, shared))
        elif piece.gap >= Gap.LINE and before.text[-1:].isdigit() and piece.text[:1].isdigit():
            parts.append("; ")  # or they could be read as one number
        elif piece.gap or _are_set_apart(before, piece):
            parts.append(" ")
        parts.append(piece.text)
    return "".join(parts)


def _between_cells(one: Node, other: Node, shared: Node) -> str:
    """What parts two texts of a table. Under a header, an empty cell keeps its bar, so that no value changes column."""
    table = shared if shared.tag == "table" else table_of(shared)
    rows = table.children[0].children if table and table.children else []
    if not table or not rows or not is_header_row(rows[0]):
        return _TABLE_JOINS[shared.tag]
    first, second = (node.ancestor_at(table.depth + 3) for node in (one, other))
    cells = (second.parent or second).children
    before = cells[: cells.index(second)] if second in cells else []
    empty = sum(cell.start == cell.stop and cell.index > first.index for cell in before)
    return _TABLE_JOINS[shared.tag] + "| " * empty


def are_items(pieces: Sequence[Piece]) -> bool:
    """Whether each is a short link or label of its own, as tags are, so that only their boxes keep them apart."""
    place = pieces[0].place
    for piece in pieces:
        is_short = len(piece.text) <= _ITEM_CHARACTERS
        if piece.place.path != place.path or piece.type != WORDS or not is_short or piece.text[-1] in ",;:":
            return False
    if len({piece.node.parent for piece in pieces}) < len(pieces):
        return False
    if place.styles & LINK and not place.styles & HIGHLIGHT:
        return len({piece.leaf and piece.leaf.link for piece in pieces}) == len(pieces)
    classes = " ".join((*place.parent.classes, *place.parent.parent.classes))
    return place.parent.tag == "dd" or _names_item(classes) is not None


def _are_set_apart(one: Piece, other: Piece) -> bool:
    """Whether two words with no space between them are parted by a picture, or surely by a style sheet."""
    if one.leaf and other.leaf and other.leaf.index > one.leaf.index + 1:
        return other.text[0].isalnum()
    if not (one.text[-1].isalnum() and other.type == WORDS):
        return False
    if one.place is other.place and one.node.parent is not other.node.parent:  # such as tags
        is_box = one.place.parent.own & (LINK | CLASSED) and not one.place.styles & HIGHLIGHT
        return bool(is_box) and len(one.text) > 2 < len(other.text)
    if one.text[-1].islower() and other.text[0].isupper() and len(one.text) > 3 < len(other.text):
        return bool(other.place.parent.own & CLASSED) and not (one.place.styles | other.place.styles) & HIGHLIGHT
    return other.text[0].isdigit() and kind_of(one.text) == "month"


def shown_text(page: Page, nodes: Sequence[Node], within: Span | None = None) -> str:
    """What a reader sees in these nodes: their text or, if they have none, the labels of their icons."""
    reader = PieceReader(page)
    for node in nodes:
        reader.read(node, Place().plain(node.tag), within)
    icons = {piece.text: piece for piece in reader.pieces if piece.text and piece.type in (widgets.ICON, IMAGE)}
    pieces = [piece for piece in reader.pieces if piece.type not in PICTURES] or list(icons.values())
    if len(nodes) == len(pieces) == 1 and kind_of(pieces[0].text) != "price" and is_off(nodes[0]):
        return f"{widgets.CROSS} {pieces[0].text}"
    return text_of(pieces) if pieces else ""


def _is_table(node: Node) -> bool:
    """Whether it is a row of several cells, or holds such rows."""
    while node.tag in ("table", "tbody", "thead") and node.children:
        node = node.children[-1]
    return node.tag == "tr" and len(shown_cells(node)) > 1
