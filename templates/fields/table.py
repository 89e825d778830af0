"""One set of columns for records that arrive in batches: result pages, or groups of detail pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from segmenter.cues.values.kinds import kind_of, number_in
from segmenter.page import Node, Page, Span
from segmenter.page.tokens import words
from segmenter.templates.fields.align import relevance, tidying
from segmenter.templates.fields.align.alignment import align, caption_key
from segmenter.templates.fields.align.attributes import companions, link_cells, picture_columns
from segmenter.templates.fields.align.prices import with_reductions
from segmenter.templates.fields.cells import LINKED, Cell
from segmenter.templates.fields.columns import OTHER, Cells, Column, is_sparse
from segmenter.templates.fields.model import FieldModel
from segmenter.templates.fields.name import names
from segmenter.templates.fields.name.borrowing import borrow_names, label_flat_records
from segmenter.templates.fields.read.detail_pages import Boilerplate, read_detail_pages
from segmenter.templates.fields.read.linked_data import linked_data, name_of_path
from segmenter.templates.fields.read.pieces import Piece, RecordPieces, read_records
from segmenter.templates.fields.read.places import Place
from segmenter.templates.fields.split.decisions import Decisions, decide
from segmenter.templates.fields.split.neighbours import Boundaries
from segmenter.templates.fields.split.recurrence import PieceRow
from segmenter.templates.fields.split.values import find_values, sort_pieces

RESERVED = ("detail_url", "page_url")
_RELEVANT = -4.0  # log odds; labels name only a few of the columns that are worth having
_CAPTIONED = 1.5
_REPEATED = 0.9  # of a detail field's values; if the list has as many, it is the list's column

Row = dict[str, Cell]


class _Builder:
    """Aligns each batch together with a few records of the earlier ones, whose cells pass their names on.

    That also lets a last page with one record profit from what the earlier pages showed.
    """

    _IS_DETAIL = False
    _PREFIX = ""  # for a name that another table has taken
    _EXAMPLES, _PAGES = 30, 6  # an example keeps its whole page in memory

    def __init__(self, model: FieldModel, taken: set[str]) -> None:
        self._names: list[str] = []
        self._claimed: set[str] = set()
        self._model = model
        self._taken = taken  # shared with the other tables whose columns stand in the same rows
        self._root = Place()
        self._decisions: Decisions = {}
        self._examples: list[RecordPieces] = []
        self._earlier: dict[tuple[Piece, str], str] = {}  # the names of the examples' values
        self._by_key: dict[Hashable, str] = {}  # the names of columns with a caption, or from attributes

    @property
    def names(self) -> list[str]:
        return sorted(self._names, key=lambda name: name == self._by_key.get(OTHER))

    def _columns(self, records: Sequence[RecordPieces]) -> tuple[list[Column], dict[str, Cells]]:
        """The columns of text, with the names that they had before, and those of pictures."""
        running, icons, pictures = sort_pieces(records)
        found = Boundaries(PieceRow(running), detail=self._IS_DETAIL)
        before = decide(found, self._model.captions, self._model.joins, self._decisions)
        columns = list(map(Column, align(find_values(records, found, icons, before), self._model.same_field)))
        headers = Counter(column.header for column in columns)
        for column in columns:
            column.alone = not column.header or headers[column.header] == 1
        columns, used = with_reductions(columns), set()
        for column in sorted(columns, key=lambda column: -len(column.values)):
            if self._names and (name := self._earlier_name(column)) not in used:
                column.name = name
                used.add(name)
        return columns, picture_columns(records, pictures)

    def _earlier_name(self, column: Column) -> str:
        votes = Counter(self._earlier.get((value.pieces[0], value.header)) for value in column.values)
        del votes[None]
        return (votes.most_common(1)[0][0] if votes else "") or self._by_key.get(_key(column), "")

    def _name(self, columns: list[Column], records: Sequence[RecordPieces]) -> tuple[list[Column], list[Column]]:
        """Name the columns. Gives those that stay, and those that have too little to say for a column of their own."""
        options = names.propose(columns, len(records), self._model.names, detail=self._IS_DETAIL) if columns else {}
        chosen = names.choose(options, self._names)
        kept: list[Column] = []
        strays = []
        for column in columns:
            if (
                not column.name
                and not column.caption
                and kept
                and is_sparse(len(column.values), records)
                and tidying.continues(column, kept[-1])
            ):
                tidying.extend(kept[-1], column)
            elif column.name or column in chosen or (column.header and column.alone):
                kept.append(column)
            elif is_sparse(len(column.values), records) or (
                column.distinct == 1 < len(column.values) and not options[column]
            ):
                strays.append(column)
            else:
                kept.append(column)
        for column in sorted(kept, key=lambda column: column not in chosen):
            if not column.name:
                wanted = chosen.get(column) or names.second_best(column, options[column])
                is_weak = wanted in self._claimed or wanted in (names.NAMELESS, "number")
                column.name = self._claim(names.qualified(column, wanted) if is_weak else wanted)
                self._by_key.setdefault(_key(column), column.name)
        self._by_key.pop(None, None)
        return kept, strays

    def _claim(self, name: str) -> str:
        is_foreign = name in self._taken and name not in self._claimed
        name = names.numbered(self._PREFIX * is_foreign + name, {*self._taken, *RESERVED})
        self._taken.add(name)
        self._claimed.add(name)
        return name

    def _name_for(self, key: Hashable, name: str) -> str:
        if key not in self._by_key:
            self._by_key[key] = self._claim(name)
        return self._by_key[key]

    def _text_cells(self, columns: Sequence[Column], records: Sequence[RecordPieces]) -> dict[str, Cells]:
        table: dict[str, Cells] = {}
        for column in columns:
            table[column.name] = column.cells()
            for ending, cells in companions(column, links=not self._IS_DETAIL):
                key = column.name, ending, None
                is_odd = names.is_nameless(column.name) and is_sparse(len(cells), records)
                if key in self._by_key or not (is_odd or (ending == "url" and _has(table, cells))):
                    table[self._name_for(key, f"{column.name}_{ending}")] = cells
        return table

    def _rows(
        self, records: Sequence[RecordPieces], table: Mapping[str, Cells], columns: Sequence[Column]
    ) -> list[Row]:
        rows: dict[RecordPieces, Row] = {record: {} for record in records}
        self._names += [name for name in table if name not in self._names]
        for name in self.names:
            for record, cell in table.get(name, {}).items():
                if record in rows:
                    rows[record][name] = cell
        self._remember(rows, columns)
        return list(rows.values())

    def _remember(self, rows: Mapping[RecordPieces, Row], columns: Sequence[Column]) -> None:
        """Keep the first records, and those that show a column which few examples have."""
        wanted = set(list(rows)[: max(self._EXAMPLES - len(self._examples), 0)])
        shown = Counter(self._earlier.values())
        for column in columns:
            if not column.caption:
                wanted.update(
                    [value.record for value in column.values if value.record in rows][: max(2 - shown[column.name], 0)]
                )
        pages = {record.page for record in self._examples}
        for record in (record for record in rows if record in wanted):
            if record.page in pages or len(pages) < self._PAGES:
                self._examples.append(record)
                pages.add(record.page)
        examples = set(self._examples)
        for column in columns:
            self._earlier.update(
                {(one.pieces[0], one.header): column.name for one in column.values if one.record in examples}
            )


def _key(column: Column) -> Hashable:
    return (column.header, caption_key(column.caption)) if column.caption or (column.header and column.alone) else None


class ListTable(_Builder):
    def __init__(self, model: FieldModel, taken: set[str]) -> None:
        super().__init__(model, taken)
        self._holders: list[Node] = []
        self._controls: dict[tuple[str, str], str] = {}  # their names, by header and by the words that they showed

    def add(
        self,
        page: Page,
        spans: Sequence[Span],
        urls: Sequence[str | None],
        details: Mapping[str | None, Page],
        labels: Mapping[int, int],
    ) -> list[Row]:
        """The filled cells of each record, by column name.

        `details` are the detail pages at hand, and `labels` the columns that a solver gave the leaves.
        """
        records = read_records(page, spans, self._root, self._holders)
        self._holders = self._holders or [record.holder for record in records[: self._EXAMPLES]]
        for record, url in zip(records, urls, strict=True):
            record.url = url
        captions = label_flat_records(records, details, labels)
        every = [*self._examples, *records]
        columns, pictures = self._columns(every)
        controls = {
            column: name for column in columns if not column.name and (name := self._control(column, len(every)))
        }
        columns = tidying.without_copies([column for column in columns if column not in controls])
        borrow_names(columns, captions)
        columns, strays = self._name(columns, every)
        table = self._text_cells(columns, every)
        for name, cells in pictures.items():
            table[self._name_for(name, name)] = cells
        table = dict(sorted(table.items(), key=lambda item: item[0] != "image" or not _leads(item[1])))
        for column, name in controls.items():
            if not is_sparse(len(column.values), every) and (cells := link_cells(column)) and not _has(table, cells):
                table[self._name_for((name, "control", None), f"{name}_url")] = cells
        if strays:
            table[self._name_for(OTHER, OTHER)] = tidying.gathered(strays)
        return self._rows(records, table, columns)

    def _control(self, column: Column, records: int) -> str:
        """The name of a column of controls, or "". Words that were a control on an earlier page are one on this."""
        earlier = [self._controls.get((value.header, value.text)) for value in column.values]
        if not all(earlier) and not tidying.is_control(column, records):
            return ""
        name = next(filter(None, earlier), "") or tidying.name_of_control(column)
        if column.distinct <= tidying.FEW_TEXTS and tidying.is_worded_link(column):
            self._controls.update({(value.header, value.text): name for value in column.values})
        return name


def _leads(pictures: Cells) -> bool:
    """Whether the picture comes before the record's first text."""
    record, cell = next(iter(pictures.items()))
    return all(piece.type != "words" or piece.node.index > (cell.node or 0) for piece in record.pieces)


def _has(table: Mapping[str, Cells], cells: Cells) -> bool:
    return any(
        all(record in own and own[record].value == cell.value for record, cell in cells.items())
        for own in table.values()
    )


class DetailPage(NamedTuple):
    page: Page
    listed: Row  # what the list shows of its record


def title_of(row: Row) -> str:
    return next((row[name].value for name in ("title", "name", "subject") if name in row), "")


class DetailTable(_Builder):
    _IS_DETAIL = True
    _PREFIX = "detail_"
    _EXAMPLES, _PAGES = 8, 24

    def add(self, pages: Sequence[DetailPage], boilerplate: Boilerplate) -> list[Row]:
        """The filled cells of each page: what it says of its own record, less what the list already shows."""
        records = read_detail_pages([(page, title_of(listed)) for page, listed in pages], boilerplate, self._root)
        for record, (_, listed) in zip(records, pages, strict=True):
            record.listed = {name: _folded(cell.value) for name, cell in listed.items()}
            record.amounts = {
                name: number_in(cell.value) for name, cell in listed.items() if kind_of(cell.value) == "price"
            }
        every = [*self._examples, *records]
        columns, pictures = self._columns(every)
        columns = relevance.candidates(columns, len(every))
        odds = self._model.relevance.score(relevance.features(columns, len(every)))
        columns = [
            column
            for column, own in zip(columns, odds, strict=True)
            if column.name or own + _CAPTIONED * bool(column.key) > _RELEVANT
        ]
        columns, strays = self._name(_without_listed(tidying.without_copies(columns)), every)
        table = self._text_cells(columns, every)
        for name, cells in pictures.items():
            if name in self._by_key or (name == "image" and not is_sparse(len(cells), every) and not _listed_as(cells)):
                table[self._name_for(name, name)] = cells
        for path, cells in _linked_cells(records).items():
            is_varied = len(records) == 1 or len({cell.value for cell in cells.values()}) > 1
            is_new = (
                is_varied and not _listed_as(cells) and not any(_says_the_same(cells, own) for own in table.values())
            )
            name = name_of_path(path)
            is_new = is_new and not _is_listed_number(cells)
            if LINKED + path in self._by_key or (
                is_new and name and self._claimed.isdisjoint((name, self._PREFIX + name))
            ):
                table[self._name_for(LINKED + path, name)] = cells
        if strays:
            table[self._name_for(OTHER, OTHER)] = tidying.gathered(strays)
        return self._rows(records, table, columns)


def _linked_cells(records: Sequence[RecordPieces]) -> dict[str, Cells]:
    paths: dict[str, Cells] = {}
    for record in records:
        for path, value in linked_data(record.page).items():
            paths.setdefault(path, {})[record] = Cell(value, (), LINKED + path)
    return paths


def _folded(value: str) -> str:
    return "".join(words(value[:300]))


def _says_the_same(cells: Cells, others: Cells) -> bool:
    same = sum(
        record in others and _folded(others[record].value) == _folded(cell.value) for record, cell in cells.items()
    )
    return same >= _REPEATED * len(cells)


def _is_listed_number(cells: Cells) -> bool:
    """Linked data spell the list's "$1,200.00" as 1200."""
    if any(kind_of(cell.value) != "number" for cell in cells.values()):
        return False
    matches: Counter[str] = Counter()
    for record, cell in cells.items():
        matches.update([name for name, amount in record.amounts.items() if amount == number_in(cell.value)])
    return any(count >= _REPEATED * len(cells) for count in matches.values())


def _listed_as(cells: Cells) -> str | None:
    matches: Counter[str] = Counter()
    for record, cell in cells.items():
        value = _folded(cell.value)
        matches.update([name for name, listed in record.listed.items() if listed == value])
    return next((name for name, count in matches.most_common(1) if count >= _REPEATED * len(cells)), None)


def _without_listed(columns: Sequence[Column]) -> list[Column]:
    """Drop what repeats a column of the list. Of two captioned fields with its values, only one can be that column."""
    kept = []
    matched: set[str] = set()
    for column in columns:
        name = None if column.name else _listed_as(column.cells())
        if name is None or (column.caption and name in matched):
            kept.append(column)
        elif column.caption:
            matched.add(name)
    return kept
