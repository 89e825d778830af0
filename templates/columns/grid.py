"""Tables as grids: where each cell stands once spans are counted, and which header is above it."""

from __future__ import annotations

from collections.abc import Sequence

from segmenter.cues.headers import is_header_row, reads_as_header
from segmenter.page import Node, Page
from segmenter.templates.columns.parts import GridCell

_MAX_SPAN = 100  # a wider `colspan` means "all"
_MAX_REACHING = 30  # cells that reach down at one time; each is copied into every row that it reaches
_MAX_HEADER_ROWS = 3

_Placed = list[tuple[Node, int, int]]  # a row's cells, each with its first column and its width


def table_of(row: Node) -> Node | None:
    return next((node for node in row.ancestors() if node.tag == "table"), None)


def read_grid(page: Page, table: Node, records: Sequence[Sequence[Node]]) -> dict[Node, list[GridCell]]:
    """The cells of these records' rows. Empty if no header or `rowspan` says that position is what counts."""
    own = {row: line for rows in records for line, row in enumerate(rows)}
    placed = _place(table)
    headers = _header_rows(page, placed, records[0][0], own)
    if not headers and all(node.parent is row for row in own for node, _, _ in placed.get(row, ())):
        return {}
    stacked = len(headers) > 1 and all(len(rows) == len(headers) for rows in records)
    names = [_names(page, [header]) for header in headers] if stacked else [_names(page, headers)]
    grid = {}
    for row, line in own.items():
        above = names[line if stacked else 0]
        cells = [
            GridCell(node, column, above.get((column, width), ""))
            for node, column, width in placed.get(row, ())
            if node.parent is row or not line
        ]
        if cells:
            grid[row] = cells
    return grid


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
                    width, height = max(_span(node, "colspan"), 1), _span(node, "rowspan") or len(section.children)
                    cells.append((node, column, width))
                    if height > 1 and len(reaching) < _MAX_REACHING:
                        reaching[column] = (node, width, height - 1)
                    column += width
            placed[row] = sorted(cells, key=lambda cell: cell[1])
    return placed


def _span(cell: Node, name: str) -> int:
    if name not in cell.attrs:
        return 1
    written = cell.attrs[name].strip()
    if not (written.isascii() and written.isdigit()):
        return 1
    return min(int(written[:9]), _MAX_SPAN) if name == "colspan" else int(written[:9])


def _header_rows(page: Page, placed: dict[Node, _Placed], first: Node, own: dict[Node, int]) -> list[_Placed]:
    """The rows above the first record that name its columns."""
    above = [row for row, cells in placed.items() if row.index < first.index and row not in own]
    above = [row for row in above if sum(node.stop > node.start for node, _, _ in placed[row]) > 1]
    marked = [row for row in above if is_header_row(row)]
    if not marked and above and reads_as_header(page, above[-1], first):
        marked = above[-1:]
    return [placed[row] for row in marked[-_MAX_HEADER_ROWS:]]


def _names(page: Page, headers: Sequence[_Placed]) -> dict[tuple[int, int], str]:
    """The name of a cell at each column and width: the headers over it, from the top down."""
    places = {(start, width) for cells in headers for _, start, width in cells}
    places |= {(start + step, 1) for start, width in places for step in range(width)}
    names = {}
    for column, width in places:
        over = (node for cells in headers for node, start, wide in cells if start <= column <= start + wide - width)
        names[column, width] = " ".join(filter(None, dict.fromkeys(_header_text(page, node) for node in over)))
    return names


def _header_text(page: Page, cell: Node) -> str:
    """What a header says or, if it is an icon, what its tooltip says, unless that is about sorting."""
    if text := page.text_of(cell):
        return text
    labels = (node.attrs.get(name, "") for node in page.nodes[cell.index : cell.end] for name in ("title", "alt"))
    return next((label for label in labels if label and "sort" not in label.lower()), "")
