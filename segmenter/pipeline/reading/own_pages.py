"""Rows from pages that are each one record's own: the sources of `as_details`, and a search's only hit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from segmenter.page import Page
from segmenter.page.tokens import words
from segmenter.pipeline.reading.layout import Layout
from segmenter.pipeline.reading.tabulating import Row, Tabulator
from segmenter.templates.fields import Cell

_PEERS = 4  # records whose pages show where a detail page has the values of the list's columns


def rows_of_pages(pages: Sequence[Page], layout: Layout) -> list[Row]:
    """Where the table has other rows, a value goes to the column in which they have what their pages show there."""
    model = layout.model
    if model is None:
        return [Row({}, page.url, cells) for page, cells in zip(pages, layout.page_cells(pages), strict=True)]
    model.details.expect(model.region, model.spans)
    linked = {row.detail_url: row for row in model.rows if row.detail_url and model.details.may_fetch(row.detail_url)}
    peers = dict(model.details.fetch(list(linked)[:_PEERS]))
    read = Tabulator(layout.query.settings.model).page_cells([*peers.values(), *pages])
    known, own = [linked[url] for url in peers], read[len(peers) :]
    names = dict.fromkeys(name for cells in own for name in cells)
    listed = {name: _column_of(name, read, [row.cells for row in known]) for name in names}
    detailed = {name: _column_of(name, read, [row.detail_cells for row in known]) or name for name in names}
    return [
        Row(
            {column: cell for name, cell in cells.items() if (column := listed[name])},
            page.url,
            {detailed[name]: cell for name, cell in cells.items() if not listed[name]} | layout.taught_cells(page),
        )
        for page, cells in zip(pages, own, strict=True)
    ]


def _column_of(name: str, read: Sequence[Mapping[str, Cell]], rows: Sequence[Mapping[str, Cell]]) -> str | None:
    """The column of `rows` that has the same values as their own pages have under `name`."""
    pairs = [(words(cells[name].value), row) for cells, row in zip(read, rows, strict=False) if name in cells]
    columns = pairs[0][1] if pairs else ()
    return next((one for one in columns if all(one in row and words(row[one].value) == it for it, row in pairs)), None)
