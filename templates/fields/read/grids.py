"""Tables as grids: where each cell stands once spans are counted, and which header is above it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from segmenter.cues.markup.headers import is_header_row, reads_as_header
from segmenter.page import Node, Page

WHOLE = -1  # as a cell's column: all that is in it is one value

_MAX_SPAN = 100  # a wider `colspan` means "all"
_MAX_REACHING = 30  # cells that reach down at one time; each is copied into every row that it reaches
_MAX_HEADER_ROWS = 3
_CELL_ROLES = ("cell", "gridcell", "rowheader")

_Placed = list[tuple[Node, int, int]]  # a row's cells, each with its first column and its width


class GridCell(Struct, gc=False):
    node: Node
    column: int
    headers: tuple[str, ...]  # one for each headed column that it spans
    header_row: str = ""  # of an inner table that is read whole


Grid = dict[Node, list[GridCell]]  # by row; a row's cells may reach down from a row above


def read_grids(page: Page, records: Sequence[Sequence[Node]]) -> Grid:
    """The cells of the rows among these records' top nodes."""
    tables: defaultdict[Node, list[list[Node]]] = defaultdict(list)
    for tops in records:
        rows = [row for top in tops for row in (top.children if top.tag in ("tbody", "table") else [top])]
        rows = [row for row in rows if row.tag == "tr" and row.stop > row.start]
        if rows and (table := next((node for node in rows[0].ancestors() if node.tag == "table"), None)):
            tables[table].append(rows)
    grid: Grid = {}
    for table, own in tables.items():
        grid |= read_table(page, table, own)
    return _without_titles(grid, [grid[own[0][0]] for own in tables.values()]) or _read_rows_of_blocks(
        page, [tops[0] for tops in records if len(tops) == 1]
    )


def _without_titles(grid: Grid, firsts: Sequence[Sequence[GridCell]]) -> Grid:
    """Where tables differ only in their first header, that is each table's title, and no column's name."""
    at = min((cell.column for cells in firsts for cell in cells if cell.headers), default=0)
    titles = {cell.headers for cells in firsts for cell in cells if cell.column == at}
    others = {tuple(cell.headers for cell in cells if cell.column > at) for cells in firsts}
    if len(titles) < 2 or len(others) > 1 or (at and others == {()}):
        return grid
    return {
        row: [GridCell(cell.node, at, ()) if cell.column == at else cell for cell in cells]
        for row, cells in grid.items()
    }


def read_table(page: Page, table: Node, records: Sequence[Sequence[Node]]) -> Grid:
    """The cells of records that are one or more rows of a table."""
    own = {row: line for rows in records for line, row in enumerate(rows)}
    placed = _place(table)
    headers = _header_rows(page, placed, records[0][0], own) or _headers_apart(table, placed.get(records[0][0], []))
    stacked = len(headers) > 1 and all(len(rows) == len(headers) for rows in records)
    names = [_names(page, [header]) for header in headers] if stacked else [_names(page, headers)]
    grid = {}
    for row, line in own.items():
        above = names[line if stacked else 0]
        cells = [cell for cell in placed.get(row, ()) if cell[0].parent is row or not line]
        fills = len(cells) > 1 and (stacked or not line or len(cells) == len(placed[records[0][0]]))
        grid[row] = [
            GridCell(node, column, _headers_over(above, column, width) if fills else ())
            for node, column, width in cells
        ]
    return grid


def _headers_over(names: dict[tuple[int, int], str], column: int, width: int) -> tuple[str, ...]:
    if width == 1:
        return (name,) if (name := names.get((column, 1))) else ()
    return tuple(dict.fromkeys(filter(None, (names.get((column + step, 1)) for step in range(width)))))


def _place(table: Node) -> dict[Node, _Placed]:
    """The table model of HTML: a cell takes the first column that no cell from above still fills."""
    placed: dict[Node, _Placed] = {}
    for section in table.children:
        reaching: dict[int, tuple[Node, int, int]] = {}  # column -> cell, its width, the rows it has left
        for row in [section] if section.tag == "tr" else section.children:
            if row.tag != "tr":
                continue
            above, column = reaching, 0
            cells = [(node, start, width) for start, (node, width, _) in above.items()]
            reaching = {start: (node, width, left - 1) for start, (node, width, left) in above.items() if left > 1}
            for node in row.children:
                if node.tag in ("td", "th"):
                    while column in above:
                        column += above[column][1]
                    width = height = 1
                    if "colspan" in node.attrs or "rowspan" in node.attrs:
                        width, height = max(_span(node, "colspan"), 1), _span(node, "rowspan") or len(section.children)
                    cells.append((node, column, width))
                    if height > 1 and len(reaching) < _MAX_REACHING:
                        reaching[column] = (node, width, height - 1)
                    column += width
            placed[row] = sorted(cells, key=lambda cell: cell[1]) if above else cells
    return placed


def _span(cell: Node, name: str) -> int:
    written = cell.attrs.get(name, "").strip()
    if not (written.isascii() and written.isdigit()):
        return 1
    return min(int(written[:9]), _MAX_SPAN) if name == "colspan" else int(written[:9])


def _header_rows(page: Page, placed: dict[Node, _Placed], first: Node, own: dict[Node, int]) -> list[_Placed]:
    """The rows above the first record that name its columns."""
    above = [row for row in placed if row.index < first.index and row not in own]
    above = [row for row in above if sum(node.stop > node.start for node, _, _ in placed[row]) > 1]
    marked = [row for row in above if is_header_row(row)]
    if not marked and above and reads_as_header(page, above[-1], first):
        marked = above[-1:]
    return [placed[row] for row in marked[-_MAX_HEADER_ROWS:]]


def _headers_apart(table: Node, first: _Placed) -> list[_Placed]:
    """A grid that scrolls keeps its header in a table of its own, just before."""
    node = table
    for _ in range(3):
        if node.parent is None:
            break
        before = node.parent.children[: node.parent.children.index(node)][-1:]
        while before and before[0].tag == "div":
            before = before[0].children[-1:]
        if before and before[0].tag == "table":
            rows = _place(before[0])
            return [
                cells
                for row, cells in rows.items()
                if len(rows) == 1 and is_header_row(row) and len(cells) == len(first)
            ]
        node = node.parent
    return []


def _names(page: Page, headers: Sequence[_Placed]) -> dict[tuple[int, int], str]:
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
            names[column, 1] = name + "\0" * seen[name].index(tuple(texts))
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
    """A table made of other elements: its rows have ARIA roles, or follow a row of short words with as many cells."""
    if not records:
        return {}
    rows = [_innermost(record) for record in records]
    width, count = Counter(len(row.children) for row in rows).most_common(1)[0]
    header = _header_of_blocks(page, next(row for row in rows if len(row.children) == width), records[0])
    if header is None or 2 * count <= len(rows):
        return {}
    names = _names(page, [[(cell, column, 1) for column, cell in enumerate(header)]])
    return {
        row: [GridCell(cell, column, _headers_over(names, column, 1)) for column, cell in enumerate(row.children)]
        for row in rows
        if len(row.children) == width
    }


def _innermost(node: Node) -> Node:
    while len(node.children) == 1:
        node = node.children[0]
    return node


def _header_of_blocks(page: Page, row: Node, first: Node) -> list[Node] | None:
    width = len(row.children)
    if width > 1 and row.children[0].attrs.get("role") in _CELL_ROLES:
        grid = next((node for node in row.ancestors() if node.attrs.get("role") in ("grid", "table", "treegrid")), row)
        cells = [node for node in page.nodes[grid.index : first.index] if node.attrs.get("role") == "columnheader"]
        for key in ("aria-colindex", "col-id"):
            by_key = {cell.attrs.get(key): cell for cell in cells if key in cell.attrs}
            if all(cell.attrs.get(key) in by_key for cell in row.children):
                return [by_key[cell.attrs[key]] for cell in row.children]
        return cells if len(cells) == width else None
    if width < 3 or not first.start:
        return None
    for node in page.leaves[first.start - 1].node.ancestors():
        if node.end > first.index:
            break
        texts = [page.text_of(cell) for cell in node.children] if len(node.children) == width else []
        named = "head" in f"{node.attrs.get('class')} {(node.parent or node).attrs.get('class')}".lower()
        alike = [cell.classes[:1] for cell in node.children] == [cell.classes[:1] for cell in row.children]
        wordy = sum(0 < len(text) < 30 and not any(map(str.isdigit, text)) for text in texts)
        if texts and (named or (alike and row.children[0].classes)) and wordy >= max(width - texts.count(""), 3):
            return node.children
    return None
