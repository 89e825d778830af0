"""The rows, cells and headers of tables and ARIA grids: the one kind of list whose markup says what its records are."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from segmenter.cues.controls.links import leads_up
from segmenter.cues.values.kinds import has_digit
from segmenter.lazy import regex
from segmenter.page import Node, Page, Span

_GRIDS = frozenset({"table", "grid", "treegrid"})
_CELL_ROLES = frozenset({"cell", "gridcell", "rowheader", "columnheader"})
_MAX_SPAN = 100  # a wider `colspan` means "all"
_MAX_REACHING = 30  # cells that reach down at one time; each is copied into every row that it reaches
_MAX_HEADER_ROWS = 3
_TOTAL = regex(
    r"(?:(?:grand |page |sub[- ]?)?total[se]?(?: \(.*\)| for .+)?|sum|(?:zwischen|gesamt)?summe|gesamt"
    r"|insgesamt|totaal|totalt|razem|celkem|итого|всего|合計|合计|总计|합계)\W*",
    re.IGNORECASE,
)
_SORTS = regex(r"^\?[NMSD]=[AD]$|[?&;](?:c|o|sort\w*|order\w*)=", re.IGNORECASE)
_MAX_CHARACTERS = 60  # of one column's name
_NAMES_HEADING = regex(r"group|head|section|categor|divid|separat|title|total|pag", re.IGNORECASE)
_NAMES_REMARK = regex(r"note|remark|comment|desc|detail|child|expand|extra|summary", re.IGNORECASE)
_OF_THE_TABLE = regex(
    r"^\W*[*†‡©¹]|^(?:sources?|key|legend|quelle|stand|fuente|fonte)\s?:|^(?:showing|displaying|page|click|for more)\b"
    r"|\b(?:all|alle|tous|toutes|todos|prices|figures|amounts|values|times|rates|data|results?|records|rows|entries"
    r"|items|table|list|preise|angaben|prix|precios|last updated|as of|subject to change)\b",
    re.IGNORECASE,
)
_PROMINENT = frozenset({"th", "b", "strong", "h2", "h3", "h4", "h5", "h6"})
_SENTENCE = 5  # words

Placed = list[tuple[Node, int, int]]  # a row's cells, each with its first column and its width


class TableRows(NamedTuple):
    table: Node
    header: tuple[str, ...]  # empty if it has none
    rows: list[Node]  # those that show text, less the header, the totals and a directory's parent

    @property
    def is_plain(self) -> bool:
        """Whether one header names the cells of every row, so that a row is a record and nothing else is."""
        return len(self.header) > 1 and all(len(_children(row)) == len(self.header) for row in self.rows)


def is_table(node: Node) -> bool:
    return node.tag == "table" or node.attrs.get("role") in _GRIDS


def is_row(node: Node) -> bool:
    return node.tag == "tr" or ("role" in node.attrs and node.attrs["role"] == "row")


def table_of(row: Node) -> Node | None:
    node = row.parent
    while node is not None and not is_table(node):
        node = node.parent
    return node


def tables_of(page: Page, elements: Sequence[Node]) -> list[TableRows]:
    """The tables among these elements, which show something. One whose header changes counts once for each header."""
    owned: defaultdict[Node, list[Node]] = defaultdict(list)
    for row in filter(is_row, elements):
        if table := table_of(row):
            owned[table].append(row)
    return [part for table, rows in owned.items() for part in _parts(page, table, rows)]


def _parts(page: Page, table: Node, rows: Sequence[Node]) -> Iterator[TableRows]:
    """The table, divided before each header that names other columns than the header above it."""
    headers, data, names, last = list[Node](), list[Node](), list[str](), 0
    for at, row in enumerate(rows):
        if not is_header_row(row):
            if (first := _first_text(page, row)) and not leads_up(first):
                data.append(row)
            continue
        if len(row.children) > 2:
            own = [page.text_of(cell) for cell in row.children[1:]]  # the first may be the title of a group
            if names and at > last + 1 and not set(own) <= {*names, ""} and not any(map(has_digit, own)):
                yield _table_rows(page, table, headers, data)
                headers, data, names = [], [], []
            names, last = names + own, at
        headers.append(row)
    yield _table_rows(page, table, headers, data)


def _first_text(page: Page, row: Node) -> str:
    return next((leaf.text for leaf in page.leaves[row.start : row.stop] if leaf.text), "")


def _table_rows(page: Page, table: Node, headers: Sequence[Node], data: list[Node]) -> TableRows:
    while (len(data) > 1 or (data and headers)) and is_total_row(page, data[-1]):
        data.pop()
    above = [row for row in headers if not data or row.index < data[0].index]
    if len(above) == 1:
        return TableRows(table, tuple(map(page.text_of, _children(above[0]))), data)
    return TableRows(table, ("",) if above else (), data)


def _children(row: Node) -> list[Node]:
    return [cell for cell in row.children if cell.tag not in ("script", "template", "input", "form")]


def crosses_headers(tables: Sequence[TableRows], first: Node, last: Node) -> bool:
    """Whether two rows of one table stand under headers that name different columns, and so in different lists."""
    if first.tag != "tr" or last.tag != "tr" or (table := table_of(first)) is not table_of(last):
        return False
    later = [part for part in tables if part.table is table][1:]
    return any(part.rows and first.index < part.rows[0].index <= last.index for part in later)


def row_families(tables: Sequence[TableRows]) -> Iterator[list[Node]]:
    """The rows of all tables that have one header, and those of each table with a header alone."""
    alike: defaultdict[Hashable, list[Node]] = defaultdict(list)
    for table in tables:
        if table.header and table.rows:
            yield table.rows
            alike[table.header] += table.rows
    firsts = {table.rows[0]: len(table.rows) for table in tables if table.rows}
    for header, rows in alike.items():
        if len(rows) > firsts[rows[0]] and header != ("",):
            rows.sort(key=lambda row: row.index)
            if all(row.end <= following.index for row, following in pairwise(rows)):
                yield rows


def place_cells(table: Node) -> dict[Node, Placed]:
    """The cells of each row of a table or an ARIA grid, with their columns."""
    if table.tag == "table":
        return _place_by_spans(table)
    rows = _nearest(table, ("row",))
    keys: dict[str, int] = {}  # a grid may name its columns, and move their cells about by its style
    placed: dict[Node, Placed] = {}
    for row in rows:
        column, placed[row] = 0, []
        for cell in _nearest(row, _CELL_ROLES):
            if "aria-colindex" in cell.attrs:
                column = _number(cell, "aria-colindex") - 1
            elif "col-id" in cell.attrs:
                column = keys.setdefault(cell.attrs["col-id"], len(keys))
            width = min(max(_number(cell, "aria-colspan"), 1), _MAX_SPAN)
            placed[row].append((cell, column, width))
            column += width
    return placed


def _nearest(top: Node, roles: Container[str]) -> list[Node]:
    """The elements with one of these roles below an element, but not those within them."""
    found, pending = [], top.children[::-1]
    while pending:
        node = pending.pop()
        if node.attrs.get("role") in roles:
            found.append(node)
        elif node.end > node.index + 1:
            pending += node.children[::-1]
    return found


def _place_by_spans(table: Node) -> dict[Node, Placed]:
    """Place cells by the table model of HTML: each takes the first column that no cell from above still fills."""
    placed: dict[Node, Placed] = {}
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
                        width = min(max(_number(node, "colspan"), 1), _MAX_SPAN)
                        height = _number(node, "rowspan") or len(section.children)
                    cells.append((node, column, width))
                    if height > 1 and len(reaching) < _MAX_REACHING:
                        reaching[column] = (node, width, height - 1)
                    column += width
            placed[row] = sorted(cells, key=lambda cell: cell[1]) if above else cells
    return placed


def _number(cell: Node, name: str) -> int:
    written = cell.attrs.get(name, "").strip()
    return int(written[:9]) if written.isascii() and written.isdigit() else 1


def headers_above(page: Page, placed: Mapping[Node, Placed], records: Container[Node]) -> dict[Node, list[Placed]]:
    """For each row that belongs to a record, the rows above it that name its columns."""
    found: dict[Node, list[Placed]] = {}
    headers: list[Placed] = []
    between: list[Node] = []  # the rows of several cells since the last record
    for row, cells in placed.items():
        if row in records:
            marked = _last_header(placed, between) if between else []
            if not found and not marked and between and reads_as_header(page, between[-1], row):
                marked = between[-1:]
            if marked and (not found or len(placed[marked[-1]]) >= len(cells)):
                headers = [placed[one] for one in marked[-_MAX_HEADER_ROWS:]]
            found[row], between = headers, []
        elif sum(node.stop > node.start for node, _, _ in cells) > 1:
            between.append(row)
    return found


def _last_header(placed: Mapping[Node, Placed], rows: Sequence[Node]) -> list[Node]:
    """The last run of these rows that the markup calls a header."""

    def names_columns(row: Node) -> bool:
        return is_header_row(row) or all(cell.attrs.get("role") == "columnheader" for cell, _, _ in placed[row])

    runs = [list(run) for is_header, run in groupby(rows, names_columns) if is_header]
    return runs[-1] if runs else []


def header_apart(table: Node, width: int) -> list[Placed]:
    """The header row from the table just before, where a grid that scrolls keeps it."""
    node = table
    for _ in range(3):
        if node.parent is None:
            break
        before = node.parent.children[: node.parent.children.index(node)][-1:]
        while before and before[0].tag == "div":
            before = before[0].children[-1:]
        if before and before[0].tag == "table":
            rows = _place_by_spans(before[0])
            fitting = [cells for row, cells in rows.items() if is_header_row(row) and len(cells) == width]
            return fitting if len(rows) == 1 else []
        node = node.parent
    return []


def shown_cells(row: Node) -> list[Node]:
    return [cell for cell in row.children if cell.stop > cell.start]


def is_header_row(row: Node) -> bool:
    """Whether the markup says that it names the columns. One header cell alone names its own row."""
    if row.parent is not None and row.parent.tag == "thead":
        return True
    cells = shown_cells(row)
    if row.tag != "tr" and len(cells) == 1:  # a grid may wrap its cells
        cells = cells[0].children
    return 2 * sum([cell.tag == "th" or cell.attrs.get("role") == "columnheader" for cell in cells]) > len(cells)


def is_total_row(page: Page, row: Node) -> bool:
    """Whether a table's last row sums up the others. A link that reads "Total" is a firm's name."""
    first = next((leaf for leaf in page.leaves[row.start : row.stop] if leaf.text), None)
    return (row.parent or row).tag == "tfoot" or bool(first and not first.link and _TOTAL.fullmatch(first.text))


def reads_as_header(page: Page, row: Node, first: Node) -> bool:
    """Whether a row of plain cells names the columns of the record `first`: short words, marked up otherwise."""
    texts = [page.text_of(cell) for cell in row.children]
    wordy = all(len(text) <= _MAX_CHARACTERS and not text[:1].isdigit() for text in texts)
    return wordy and abs(len(row.children) - len(first.children)) <= 1 and _markup(page, row) != _markup(page, first)


def _markup(page: Page, row: Node) -> set[tuple[str, str | None, str | None]]:
    return {(node.tag, node.attrs.get("class"), node.attrs.get("bgcolor")) for node in page.nodes[row.index : row.end]}


def is_header_line(page: Page, span: Span) -> bool:
    """Whether it is a line of links that sort its own page, as above a directory's index."""
    links = [leaf.link for leaf in page.leaves[span.start : span.stop] if leaf.text]
    return len(set(links)) > 2 and all(
        link and link.attrs.get("href", "").startswith("?") and _SORTS.search(link.attrs["href"]) for link in links
    )


def heads_group(row: Node) -> bool:
    """Whether it is one cell across a table, as the heading of a group of rows is."""
    return len(row.children) == 1 and row.children[0].attrs.get("colspan", "1").strip() not in ("", "1")


def speaks_of_table(text: str) -> bool:
    """Whether a line under the last row is about all rows, as a footnote or "Prices include tax" is."""
    return bool(_OF_THE_TABLE.search(text))


def reads_as_remark(page: Page, row: Node) -> bool:
    """Whether it says more of the record above: by its name, or as one cell that is set in, captioned or a sentence."""
    cells = shown_cells(row) if row.tag == "tr" else []
    names = " ".join([*row.classes, *(name for cell in cells[:1] for name in cell.classes)])
    if _NAMES_HEADING.search(names):
        return False
    if not cells:
        return bool(_NAMES_REMARK.search(names))
    is_wide = _number(cells[-1], "colspan") > 1
    if len(cells) > 1:
        return len(cells) == 2 and is_wide and page.text_of(cells[0]).endswith(":") and not is_total_row(page, row)
    texts = (leaf.node for leaf in page.leaves[row.start : row.stop] if leaf.text)
    if all(any(up.tag in _PROMINENT for up in text.ancestors() if row.contains(up)) for text in texts):
        return False
    if _NAMES_REMARK.search(names) or (is_wide and cells[0] is not row.children[0]):
        return True
    return is_wide and len(page.text_of(row).split()) >= _SENTENCE and not is_total_row(page, row)
