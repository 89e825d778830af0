"""One set of columns for detail pages: what each says of its own record, less what the list already shows."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from segmenter.cues.values.kinds import kind_of, number_in
from segmenter.cues.values.names import meaning_of, slug
from segmenter.lazy import regex
from segmenter.page import Page
from segmenter.templates.fields.align import relevance, tidying
from segmenter.templates.fields.align.attributes import outward_links
from segmenter.templates.fields.cells import LINKED, Cell
from segmenter.templates.fields.columns import OTHER, Cells, Column, is_sparse
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.detail_pages import Boilerplate, read_detail_pages
from segmenter.templates.fields.read.linked_data import linked_data, name_of_path
from segmenter.templates.fields.read.pieces import RecordPieces
from segmenter.templates.fields.table import Row, TableBuilder, TableRow, left_out

_MOSTLY = 0.8
_UNSAID = regex(r"[-–−](?!\W{0,3}\d)|[.,](?!\d)|[\s:;|·•'\"’“”]")  # what two copies of a value may differ in


class DetailPage(NamedTuple):
    page: Page
    listed: Row  # what the list shows of its record


def title_of(row: Row) -> str:
    return next((row[name].value for name in ("title", "name", "subject") if name in row), "")


class DetailTable(TableBuilder):
    _IS_DETAIL = True
    _PREFIX = "detail_"
    _EXAMPLES, _PAGES = 8, 24

    def add(self, pages: Sequence[DetailPage], boilerplate: Boilerplate) -> list[TableRow]:
        """The filled cells of each page."""
        titled = [(page, title_of(listed)) for page, listed in pages]
        is_alone = len(pages) + len(self._examples) == 1
        records = read_detail_pages(titled, boilerplate, self._root, self._recurring, is_alone=is_alone)
        for record, (_, listed) in zip(records, pages, strict=True):
            record.listed = {name: cell.value for name, cell in listed.items()}
        every = [*self._examples, *records]
        columns, pictures = self._columns(every)
        links = {column: cells for column in columns if (cells := outward_links(column))}
        texts = relevance.relevant([one for one in columns if one not in links], len(every))
        columns = [column for column in tidying.without_copies(texts) if not _repeats_list(column)]
        withheld = left_out(texts, columns)
        linked = _linked_cells(records)
        shown = _name_by_linked_data(columns, linked)
        columns, strays = self._name(columns, every)
        table = self._text_cells(columns, every)

        def offer(key: Hashable, name: str, cells: Cells, *, is_news: bool) -> None:
            if key in self._by_key or (is_news and not _listed_as(cells)):
                table[self._name_for(key, name)] = cells
            else:
                withheld[key] = cells

        for column, cells in links.items():
            name = slug(column.caption or column.header) or f"{tidying.name_of_control(column)}_url"
            offer((name, "link", None), name, cells, is_news=True)
        if cells := pictures.get("image", {}):
            offer("image", "image", cells, is_news=not is_sparse(len(cells), every))
        for path, cells in linked.items():
            is_news = path not in shown and self._is_news(path, cells, table, len(records))
            offer(LINKED + path, name_of_path(path), cells, is_news=is_news)
        if strays:
            table[self._name_for(OTHER, OTHER)] = tidying.gathered(strays)
        return self._rows(records, table, withheld, columns)

    def _is_news(self, path: str, cells: Cells, table: Mapping[str, Cells], pages: int) -> bool:
        """Whether a property of the linked data tells the pages apart, and no column has its values or its name."""
        name = name_of_path(path)
        if not name or not self._claimed.isdisjoint((name, self._PREFIX + name)):
            return False
        if pages > 1 and len({cell.value for cell in cells.values()}) == 1:
            return False
        return not any(_agreement(cells, own) >= _MOSTLY for own in table.values())


def _linked_cells(records: Sequence[RecordPieces]) -> dict[str, Cells]:
    paths: dict[str, Cells] = {}
    for record in records:
        for path, value in linked_data(record.page).items():
            paths.setdefault(path, {})[record] = Cell(value, (), LINKED + path)
    return paths


def _name_by_linked_data(columns: Sequence[Column], linked: Mapping[str, Cells]) -> set[str]:
    """Lend each property's name to the first column that shows its values. Gives the paths that are shown."""
    shown = set()
    cells = {column: column.cells() for column in columns if linked and not column.styles & places.STRUCK}
    for path, own in linked.items():
        is_telling = len({cell.value for cell in own.values()}) > 1 or "price" in path.lower()
        showing = [column for column in cells if is_telling and _agreement(own, cells[column]) >= _MOSTLY]
        if showing:
            shown.add(path)
        is_amount = "price" in path.lower()
        showing = [column for column in showing if is_amount or len(own) > 2 or column.kind != "number"]
        if showing and not any(column.caption or column.header or column.borrowed for column in showing):
            showing[0].borrowed = "" if path in ("name", "headline") else name_of_path(path)
    return shown


def _says_the_same(one: Cell, text: str) -> bool:
    """Linked data spell "$1,200.00" as 1200."""
    if one.value == text:
        return True
    if one.source.startswith(LINKED) and kind_of(one.value) in ("number", "year") and kind_of(text) == "price":
        return number_in(one.value) == number_in(text)
    is_as_long = len(text) < 2 * len(one.value) + 4 and len(one.value) < 2 * len(text) + 4
    return is_as_long and _UNSAID.sub("", one.value).casefold() == _UNSAID.sub("", text).casefold()


def _agreement(cells: Cells, others: Cells) -> float:
    return sum(one in others and _says_the_same(cell, others[one].value) for one, cell in cells.items()) / len(cells)


def _listed_as(cells: Cells) -> list[str]:
    """The list's columns that say the same in every row."""
    return [
        name
        for name in next(iter(cells)).listed
        if all(_says_the_same(cell, record.listed.get(name, "")) for record, cell in cells.items())
    ]


def _repeats_list(column: Column) -> bool:
    """Whether it is a column of the list. A field with another caption may equal one by chance, and differ later."""
    if column.name or not (names := _listed_as(column.cells())):
        return False
    said = slug(column.caption or column.header)
    is_chance = column.kind or column.distinct < len(column.values)
    return not said or not is_chance or any(name in (said, meaning_of(said)) for name in names)
