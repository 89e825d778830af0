"""One set of columns for records that arrive in batches: result pages, or groups of detail pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from segmenter.cues.status.page_kinds import query_words
from segmenter.page import Node, Page, Span
from segmenter.templates.fields.align import tidying
from segmenter.templates.fields.align.alignment import align, caption_key, qualify_captions
from segmenter.templates.fields.align.attributes import companions, icon_links, link_cells, picture_columns
from segmenter.templates.fields.align.keeping import keep_differences, tells_records_apart
from segmenter.templates.fields.align.replacements import with_replacements
from segmenter.templates.fields.cells import Cell
from segmenter.templates.fields.columns import OTHER, Cells, Column, is_sparse
from segmenter.templates.fields.model import FieldModel
from segmenter.templates.fields.name import names
from segmenter.templates.fields.name.borrowing import borrow_names, label_flat_records
from segmenter.templates.fields.name.spare_names import spare_name
from segmenter.templates.fields.read.grids import Names
from segmenter.templates.fields.read.inner_lists import fold_in_records
from segmenter.templates.fields.read.pieces import Piece, RecordPieces, read_records
from segmenter.templates.fields.read.places import Place
from segmenter.templates.fields.read.recurring import RecurringParts
from segmenter.templates.fields.split.decisions import Decisions, decide
from segmenter.templates.fields.split.icons import sort_pieces
from segmenter.templates.fields.split.joining import join_in_cells, join_repeats, join_running_text
from segmenter.templates.fields.split.neighbours import Boundaries
from segmenter.templates.fields.split.optional import label_optional_fields
from segmenter.templates.fields.split.recurrence import PieceRow
from segmenter.templates.fields.split.values import find_values

_RESERVED = ("detail_url", "page_url")

Row = dict[str, Cell]


class TableRow(NamedTuple):
    cells: Row
    withheld: dict[Hashable, str]  # the values that get no column so far, such as copies, by the keys of `late`


class TableBuilder:
    """Aligns each batch together with a few records of the earlier ones, whose cells pass their names on.

    That also lets a last page with one record profit from what the earlier pages showed.
    """

    _IS_DETAIL = False
    _PREFIX = ""  # for a name that another table has taken
    _EXAMPLES, _PAGES = 30, 6  # an example keeps its whole page in memory

    def __init__(self, model: FieldModel, taken: set[str]) -> None:
        self.late: dict[str, Hashable] = {}  # by name: the key under which earlier rows may have withheld its values
        self._names: list[str] = []
        self._claimed = set(_RESERVED)
        self._model = model
        self._taken = taken  # shared with the other tables whose columns stand in the same rows
        self._root = Place()
        self._recurring = RecurringParts()
        self._decisions: Decisions = {}
        self._examples: list[RecordPieces] = []
        self._earlier: dict[tuple[Piece, str], str] = {}  # the names of the examples' values
        self._by_key: dict[Hashable, str] = {}  # the names of columns with a caption, or from attributes

    @property
    def names(self) -> list[str]:
        other = self._by_key.get(OTHER)
        return sorted(self._names, key=lambda name: name == other)

    def _columns(self, records: Sequence[RecordPieces]) -> tuple[list[Column], dict[str, Cells]]:
        """The columns of text, with the names that they had before, and those of pictures."""
        label_optional_fields(records)
        running, icons, pictures = sort_pieces(records)
        found = Boundaries(PieceRow(running), detail=self._IS_DETAIL)
        before = decide(found, records, self._model.captions, self._model.joins, self._decisions)
        values = find_values(records, found, icons, before)
        if self._IS_DETAIL:
            join_running_text(values)
        join_in_cells(values)
        qualify_captions(values)
        aligned = align(values, self._model.same_field)
        join_repeats(values)
        columns = with_replacements(_with_headers_counted(keep_differences(aligned, values)), values)
        used = set()
        _with_headers_counted(columns)
        for column in sorted(columns, key=lambda column: -len(column.values)) if self._names else ():
            if (name := self._earlier_name(column)) not in used:
                column.name = name
                used.add(name)
        return columns, picture_columns(records, pictures)

    def _earlier_name(self, column: Column) -> str:
        votes = Counter(self._earlier.get((value.core, value.header)) for value in column.values)
        del votes[None]
        return (votes.most_common(1)[0][0] if votes else "") or self._by_key.get(_key(column), "")

    def _name(self, columns: list[Column], records: Sequence[RecordPieces]) -> tuple[list[Column], list[Column]]:
        """Name the columns. Gives those that stay, and those that have too little to say for a column of their own."""
        current = [column for column in columns if column.name or not column.replaced_by]
        options = names.propose(current, len(records), self._model.names, detail=self._IS_DETAIL) if current else {}
        chosen = names.choose(options, self._names)
        kept, strays = self._without_strays(columns, chosen, records)
        for column in sorted(kept, key=lambda column: (column.replaced_by is not None, column not in chosen)):
            if not column.name:
                name = chosen.get(column) or spare_name(column, options.get(column, []), columns, self._claimed)
                column.name = self._claim(name)
                self._by_key.setdefault(_key(column), column.name)
                self.late[column.name] = self._PREFIX, _identity(column)
        self._by_key.pop(None, None)
        return kept, strays

    def _without_strays(
        self, columns: Sequence[Column], chosen: Mapping[Column, str], records: Sequence[RecordPieces]
    ) -> tuple[list[Column], list[Column]]:
        """A rare column with no name joins the one before it, or is a stray."""
        kept: list[Column] = []
        strays = []
        for column in columns:
            is_rare = not column.name and not column.replaced_by and is_sparse(len(column.values), records)
            if is_rare and kept and tidying.continues(column, kept[-1]):
                tidying.extend(kept[-1], column)
            elif is_rare and not self._is_named(column, chosen) and not column.slot:
                strays.append(column)
            else:
                kept.append(column)
        for fullest in sorted(strays, key=lambda column: -len(column.values)):  # `other` is for the odd record
            having = {value.record for column in strays for value in column.values}
            if 2 * len(having) <= len(records) or len(fullest.values) < max(2, len(records) / 10):
                break
            strays.remove(fullest)
            kept = [column for column in columns if column is fullest or column in kept]
        return kept, strays

    def _is_named(self, rare: Column, chosen: Mapping[Column, str]) -> bool:
        """Whether a column that few records have has a name. On detail pages, a guess from so few is seldom right."""
        if rare.header and rare.alone:
            return True
        return rare in chosen and (not self._IS_DETAIL or bool(rare.caption or rare.borrowed) or len(rare.values) > 1)

    def _claim(self, name: str) -> str:
        is_foreign = name in self._taken and name not in self._claimed
        name = names.numbered(self._PREFIX + name if is_foreign else name, self._taken | self._claimed)
        self._taken.add(name)
        self._claimed.add(name)
        return name

    def _name_for(self, key: Hashable, name: str) -> str:
        if key not in self._by_key:
            self._by_key[key] = self._claim(name)
            self.late[self._by_key[key]] = self._PREFIX, key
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
        self,
        records: Sequence[RecordPieces],
        table: Mapping[str, Cells],
        withheld: Mapping[Hashable, Cells],
        columns: Sequence[Column],
    ) -> list[TableRow]:
        self._names += [name for name in table if name not in self._names]
        self._remember(records, columns)
        ordered = [(name, table[name]) for name in self.names if name in table]
        return [
            TableRow(
                {name: cells[record] for name, cells in ordered if record in cells},
                {(self._PREFIX, key): cells[record].value for key, cells in withheld.items() if record in cells},
            )
            for record in records
        ]

    def _remember(self, records: Sequence[RecordPieces], columns: Sequence[Column]) -> None:
        """Keep the first records, and those that show a column which few examples have."""
        wanted = set(records[: max(self._EXAMPLES - len(self._examples), 0)])
        shown, earlier = Counter(self._earlier.values()), set(self._examples)
        for column in (column for column in columns if not column.caption):
            new = (value.record for value in column.values if value.record not in earlier)
            wanted.update(islice(new, max(2 - shown[column.name], 0)))
        pages = {record.page for record in self._examples}
        for record in (record for record in records if record in wanted):
            if record.page in pages or len(pages) < self._PAGES:
                self._examples.append(record)
                pages.add(record.page)
        examples = set(self._examples)
        for column in columns:
            self._earlier.update(
                {(one.core, one.header): column.name for one in column.values if one.record in examples}
            )


def _with_headers_counted(columns: list[Column]) -> list[Column]:
    headers = Counter(column.header for column in columns if not column.replaced_by)
    for column in columns:
        column.alone = not column.header or (headers[column.header] == 1 and not column.replaced_by)
    return columns


def _key(column: Column) -> Hashable:
    if column.replaced_by:
        return None
    return (column.header, caption_key(column.caption)) if column.caption or (column.header and column.alone) else None


def _identity(column: Column) -> Hashable:
    """The same in every batch: a column's first value is in one of the examples, which come first."""
    first = column.values[0]
    return _key(column) or (first.record.page.url, first.core.node.index, first.core.text)


def left_out(columns: Sequence[Column], kept: Sequence[Column]) -> dict[Hashable, Cells]:
    return {_identity(column): column.cells() for column in columns if column not in kept}


class ListTable(TableBuilder):
    def __init__(self, model: FieldModel, taken: set[str]) -> None:
        super().__init__(model, taken)
        self._holders: list[Node] = []
        self._headers: dict[int, Names] = {}
        self._controls: dict[tuple[str, str], str] = {}  # their names, by header and by the words that they showed

    def add(
        self,
        page: Page,
        spans: Sequence[Span],
        urls: Sequence[str | None],
        details: Mapping[str | None, Page],
        labels: Mapping[int, int],
        searched: Collection[str] = (),
    ) -> list[TableRow]:
        """The filled cells of each record, by column name.

        `details` are the detail pages at hand, and `labels` the columns that a solver gave the leaves.
        `searched` are the values of the search, beside those that the page itself shows.
        """
        records = read_records(page, spans, self._root, self._holders, self._headers)
        fold_in_records(records, self._recurring)
        words = query_words(page)
        asked = {*words, " ".join(words), *(value.lower() for value in searched)}
        self._holders = self._holders or [record.holder for record in records[: self._EXAMPLES]]
        for record, url in zip(records, urls, strict=True):
            record.url, record.searched = url, asked
        captions = label_flat_records(records, details, labels)
        every = [*self._examples, *records]
        columns, pictures = self._columns(every)
        controls = {
            column: name for column in columns if not column.name and (name := self._control(column, len(every)))
        }
        texts = [column for column in columns if column not in controls]
        columns = tidying.without_copies(texts)
        withheld = left_out(texts, columns)
        borrow_names(columns, captions)
        columns, strays = self._name(columns, every)
        table = self._text_cells(columns, every)
        for name, cells in pictures.items():
            table[self._name_for(name, name)] = cells
        table = dict(sorted(table.items(), key=lambda item: item[0] != "image" or not _leads(item[1])))
        self._add_links(table, controls, every)
        for name, cells in icon_links(every).items():
            if (name, "icon", None) in self._by_key or not _has(table, cells):
                table[self._name_for((name, "icon", None), name)] = cells
        if strays:
            table[self._name_for(OTHER, OTHER)] = tidying.gathered(strays)
        return self._rows(records, table, withheld, columns)

    def _add_links(
        self, table: dict[str, Cells], controls: Mapping[Column, str], records: Sequence[RecordPieces]
    ) -> None:
        """Give the links behind controls their columns. A rare one gets none if another has the same words."""
        seen: Counter[str] = Counter()
        for column, name in controls.items():
            rivals = [
                other for other, own in controls.items() if own == name and len(other.values) > len(column.values)
            ]
            is_rare = is_sparse(len(column.values), records) and (rivals or seen[name] or len(column.values) == 1)
            if not is_rare and (cells := link_cells(column)) and not _has(table, cells):
                table[self._name_for((name, "control", seen[name]), f"{name}_url")] = cells
                seen[name] += 1

    def _control(self, column: Column, records: int) -> str:
        """The name of a column of controls, or "". Words that were a control on an earlier page are one on this."""
        earlier = [self._controls.get((value.header, value.text)) for value in column.values]
        if not (all(earlier) or tidying.is_control(column, records)) or tells_records_apart(column, records):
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
