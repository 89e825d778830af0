"""The rows of a table that name its columns, or sum them up."""

from __future__ import annotations

import re

from segmenter.lazy import regex
from segmenter.page import Node, Page, Span

_TOTAL = regex(
    r"(?:(?:grand |sub-?)?total[se]?|sum|summe|gesamt|insgesamt|totaal|totalt|razem"
    r"|celkem|итого|всего|合計|合计|总计|합계)\W*",
    re.IGNORECASE,
)
_SORTS = re.compile(r"^\?[NMSD]=[AD]$|[?&;](?:c|o|sort\w*|order\w*)=", re.IGNORECASE).search
_MAX_CHARACTERS = 60  # of one column's name


def shown_cells(row: Node) -> list[Node]:
    return [cell for cell in row.children if cell.stop > cell.start]


def is_header_row(row: Node) -> bool:
    """Whether the markup says so. One header cell alone names its own row."""
    if row.parent is not None and row.parent.tag == "thead":
        return True
    cells = shown_cells(row)
    if row.tag != "tr" and len(cells) == 1:  # a grid may wrap its cells
        cells = cells[0].children
    return 2 * sum([cell.tag == "th" or cell.attrs.get("role") == "columnheader" for cell in cells]) > len(cells)


def is_total_row(page: Page, row: Node) -> bool:
    """Whether a table's last row sums up the others."""
    if row.parent is not None and row.parent.tag == "tfoot":
        return True
    return (
        _TOTAL.fullmatch(next((leaf.text for leaf in page.leaves[row.start : row.stop] if leaf.text), "")) is not None
    )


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
        link and link.attrs.get("href", "").startswith("?") and _SORTS(link.attrs["href"]) for link in links
    )


def heads_group(row: Node) -> bool:
    """Whether it is one cell across a table, as the heading of a group of rows is."""
    return len(row.children) == 1 and row.children[0].attrs.get("colspan", "1").strip() not in ("", "1")
