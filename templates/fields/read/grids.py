"""Tables as grids: where each cell stands once spans are counted, and which header is above it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from segmenter.cues.markup.captions import COLONS
from segmenter.cues.markup.table_rows import Placed, header_apart, headers_above, is_row, place_cells, table_of
from segmenter.page import Node, Page
from segmenter.page.visibility import BLOCKS

_MIN_ROWS = 3  # that show a column by its place alone


class GridCell(Struct, gc=False):
    node: Node
    column: int
    headers: tuple[str, ...]  # one for each headed column that it spans
    slot: int = 0  # from 1, where no header names its column and the rows are so regular that its place does

    @property
    def is_headed_leaf(self) -> bool:
        """Whether it has a header and shows one thing alone, which is then that column's value."""
        return bool(self.headers) and self.node.stop - self.node.start == 1


Grid = dict[Node, list[GridCell]]  # by row; a row's cells may reach down from a row above
Names = dict[int, str]  # by column


def read_grids(page: Page, records: Sequence[Sequence[Node]], known: dict[int, Names]) -> Grid:
    """The cells of the rows among these records' top nodes.

    `known` has the last header of each width. It is kept up to date, and names a table that goes on without one.
    """
    tables: defaultdict[Node, list[list[Node]]] = defaultdict(list)
    for tops in records:
        rows = [row for top in tops for row in (top.children if top.tag == "tbody" else [_row_in(top)])]
        rows = [row for row in rows if row.stop > row.start and is_row(row)]
        if rows and (table := table_of(rows[0])):
            tables[table].append([row for row in rows if table.contains(row)])
    grid: Grid = {}
    for table, own in tables.items():
        grid |= read_table(page, table, own, known)
    firsts = [rows[0] for own in tables.values() for rows in own if grid[rows[0]]]
    if not firsts:
        grid = _read_rows_of_blocks(page, [tops[0] for tops in records if len(tops) == 1])
        firsts = list(grid)
    _remove_titles([grid[row] for row in firsts])
    _give_slots([grid[row] for row in firsts])
    return grid


def _row_in(node: Node) -> Node:
    """The row that an element only wraps, or else that element."""
    inner = node
    while not is_row(inner) and len(inner.children) == 1:
        inner = inner.children[0]
    return inner if is_row(inner) else node


def _remove_titles(rows: Sequence[Sequence[GridCell]]) -> None:
    """Where tables differ only in their first header, that is each table's title, and no column's name."""
    at = min((cell.column for cells in rows[:1] for cell in cells if cell.headers), default=0)
    titled = [cell for cells in rows for cell in cells if cell.column == at and len(cell.headers) == 1]
    if len({cell.headers for cell in titled}) < 2:
        return
    others = {tuple(cell.headers for cell in cells if cell.column > at) for cells in rows}
    longest = max(others, key=len)
    fullest = set(longest)
    if all(fullest.issuperset(own) for own in others) and not (at and others == {()}):
        for cell in titled:
            cell.headers = ()


def _give_slots(rows: Sequence[Sequence[GridCell]]) -> None:
    """In the rows that have the usual cells, a cell with no header is known by its place."""
    layouts = [tuple([cell.column for cell in cells]) for cells in rows]
    for usual, count in Counter(layouts).most_common(1):
        if len(usual) > 1 and count >= min(_MIN_ROWS, len(rows)) and 2 * count > len(rows):
            for cell in (cell for cells, own in zip(rows, layouts, strict=True) if own == usual for cell in cells):
                cell.slot = 0 if cell.headers else cell.column + 1


def read_table(page: Page, table: Node, records: Sequence[Sequence[Node]], known: dict[int, Names]) -> Grid:
    """The cells of records that are one or more rows of a table."""
    lines = {row: line for rows in records for line, row in enumerate(rows)}
    placed = place_cells(table)
    above = headers_above(page, placed, lines)
    width = len(placed.get(records[0][0], ()))
    apart = [] if above.get(records[0][0]) else header_apart(table, width)
    heights = {len(rows) for rows in records}
    grid = {}
    last: list[Placed] | None = None
    names: list[Names] = []  # for each line of a record, or for all
    for row, line in lines.items():
        if (headers := above.get(row) or apart) is not last:
            is_stacked = len(headers) > 1 and heights == {len(headers)}
            last, names = headers, [_names(page, [one]) for one in headers] if is_stacked else [_names(page, headers)]
            if headers and not is_stacked:
                known[width] = names[0]
            elif not headers:
                names = [known.get(width, {})]
        cells = [cell for cell in placed.get(row, ()) if not line or row.contains(cell[0])]
        is_named = len(cells) > 1 and (len(names) > 1 or not line or len(cells) == width)
        own = names[line if len(names) > 1 else 0] if is_named else {}
        grid[row] = [GridCell(node, column, _headers_over(own, column, span)) for node, column, span in cells]
    return grid


def read_bands(page: Page, table: Node) -> Grid:
    """The cells of a table that has a row of captions above each of its rows of values. Empty for any other."""
    rows = [row for section in table.children for row in section.children if row.tag == "tr"]
    grid: Grid = {}
    if len(rows) < 4 or len(rows) % 2:
        return {}
    for captions, values in zip(rows[::2], rows[1::2], strict=True):
        cells = captions.children
        is_band = all(map(_is_caption, cells)) and not any(map(_is_caption, values.children))
        if not is_band or len(cells) != len(values.children):
            return {}
        names = [page.text_of(cell).rstrip(COLONS) for cell in cells]
        grid[captions] = []
        grid[values] = [GridCell(cell, column, (names[column],)) for column, cell in enumerate(values.children)]
    return grid if any(len(cells) > 1 for cells in grid.values()) else {}


def _is_caption(cell: Node) -> bool:
    is_marked = cell.tag == "th" or (_innermost(cell).parent or cell).tag in ("b", "strong", "label")
    return is_marked and cell.stop - cell.start == 1


def _headers_over(names: Names, column: int, width: int) -> tuple[str, ...]:
    if width == 1:
        return (names[column],) if column in names else ()
    return tuple(dict.fromkeys(filter(None, (names.get(column + step) for step in range(width)))))


def _names(page: Page, headers: Sequence[Placed]) -> Names:
    """The name at each column: the headers over it, from the top down. A name that stands twice is numbered."""
    over: defaultdict[int, dict[Node, str]] = defaultdict(dict)
    for node, start, width in (cell for cells in headers for cell in cells):
        text = _header_text(page, node)
        for column in range(start, start + width):
            over[column][node] = text
    names, seen = {}, defaultdict[str, list[tuple[Node, ...]]](list)
    for column, texts in sorted(over.items()):
        if name := " ".join(filter(None, dict.fromkeys(texts.values()))):
            if tuple(texts) not in seen[name]:
                seen[name].append(tuple(texts))
            names[column] = name + "\0" * seen[name].index(tuple(texts))
    return names


def _header_text(page: Page, cell: Node) -> str:
    """What a header says or, if it is an icon, what its label says, unless that is about sorting."""
    if (text := page.text_of(cell)) and (len(text) > 1 or text.isalnum() or text in "#№%"):
        return text
    parts = page.nodes[cell.index : cell.end]
    if any(node.tag == "input" for node in parts):  # it selects all rows
        return ""
    labels = (node.attrs.get(name, "") for node in parts for name in ("title", "alt", "aria-label"))
    return next((label for label in (*labels, page.source_text(cell)) if label and "sort" not in label.lower()), "")


def _read_rows_of_blocks(page: Page, records: Sequence[Node]) -> Grid:
    """A table with no roles: its rows follow a row of short words with as many cells, or keep their empty cells."""
    if not records:
        return {}
    rows = [_innermost(record) for record in records]
    width, count = Counter(len(row.children) for row in rows).most_common(1)[0]
    if width < 3 or 2 * count <= len(rows):
        return {}
    rows = [row for row in rows if len(row.children) == width]
    header = _header_of_blocks(page, rows[0], records[0])
    if not header and not (count == len(records) >= _MIN_ROWS and _keep_empty_cells(rows)):
        return {}
    names = _names(page, [[(cell, column, 1) for column, cell in enumerate(header)]])
    return {
        row: [GridCell(cell, column, _headers_over(names, column, 1)) for column, cell in enumerate(row.children)]
        for row in rows
    }


def _keep_empty_cells(rows: Sequence[Node]) -> bool:
    """Whether all cells are elements of one tag with a text each, and some stay in their place with none."""
    cells = [cell for row in rows for cell in row.children]
    if any(cell.tag != cells[0].tag or cell.stop > cell.start + 1 for cell in cells):
        return False
    columns = zip(*(row.children for row in rows), strict=True)
    has_gaps = any(len({cell.stop > cell.start for cell in column}) > 1 for column in columns)
    return has_gaps and (cells[0].tag in BLOCKS or cells[0].tag == "span")


def _innermost(node: Node) -> Node:
    while len(node.children) == 1:
        node = node.children[0]
    return node


def _header_of_blocks(page: Page, row: Node, first: Node) -> list[Node]:
    width = len(row.children)
    for node in page.leaves[first.start - 1].node.ancestors() if first.start else ():
        if node.end > first.index:
            break
        texts = [page.text_of(cell) for cell in node.children] if len(node.children) == width else []
        named = "head" in f"{node.attrs.get('class')} {(node.parent or node).attrs.get('class')}".lower()
        alike = [cell.classes[:1] for cell in node.children] == [cell.classes[:1] for cell in row.children]
        wordy = sum(0 < len(text) < 30 and not any(map(str.isdigit, text)) for text in texts)
        if texts and (named or (alike and row.children[0].classes)) and wordy >= max(width - texts.count(""), 3):
            return node.children
    return []
