"""From pieces to values with their captions."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from itertools import islice, pairwise

from msgspec import Struct

from segmenter.cues.markup.captions import COLONS, could_be_caption
from segmenter.cues.values.kinds import kind_of, value_kind
from segmenter.cues.values.names import MEANING
from segmenter.lazy import regex
from segmenter.page import Gap
from segmenter.templates.fields.cells import without_marks
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import LIST, MARK, WORDS, Piece, RecordPieces, text_of
from segmenter.templates.fields.split.decisions import CAPTION, JOIN, SPLIT
from segmenter.templates.fields.split.neighbours import Boundaries
from segmenter.templates.fields.split.recurrence import PieceRow
from segmenter.templates.fields.split.terms import Term, find_terms

_MAX_VALUES = 1000  # of one record; the rest is one value
_CAPTION_CHARACTERS = 80
_OPENS = regex(r"""[(（\[{"'“‘«#@+<~.…-]+""")
_CLOSES = regex(r"""[)）\]}"'”’»>.。!?…+*/]+[.,;:]?|[.,]-""")


class Value(Struct, eq=False, gc=False):
    record: RecordPieces
    pieces: list[Piece]
    header: str
    text: str
    kind: str
    outer: places.Place  # the highest that holds nothing of its neighbours
    core: Piece  # its first piece, before anything was put back
    fixed: bool = False  # many records have this very text here
    caption: str = ""
    section: str = ""  # the caption that it stands under, after that caption's own value
    heading: str = ""  # the last one above it
    # What was taken off it. `align.keeping` puts back what is not the same in all records.
    label: Sequence[Piece] = ()  # its caption
    before: Sequence[Piece] = ()  # the marks before it on its line
    after: Sequence[Piece] = ()  # and those that end its line
    opens_line: bool = True  # no other value stands before it on its line

    @property
    def is_struck(self) -> bool:
        if not self.core.place.styles & places.STRUCK:
            return False
        return all(piece.place.styles & places.STRUCK for piece in self.pieces if piece.type == WORDS)

    @property
    def opens_record(self) -> bool:
        return self.core is next((piece for piece in self.record.pieces if piece.type == WORDS), None)

    @property
    def is_title(self) -> bool:
        """Whether it is the heading of its detail page."""
        return self.record.title is not None and self.record.title.contains(self.core.node)

    def take_in(self, others: Sequence[Value]) -> None:
        """Go on with the values that follow, and with their captions and marks."""
        self.pieces = [*self.pieces, *(piece for one in others for piece in (*one.label, *one.before, *one.pieces))]
        self.text, self.after = text_of(self.pieces), others[-1].after


def _value(record: RecordPieces, pieces: list[Piece], depth: int) -> Value:
    """`depth` is that of the lowest element that it shares with a neighbour."""
    first = pieces[0]
    cell = first.cell
    header = cell.headers[0] if cell and cell.headers else ""
    text = text_of(pieces)
    if first.type != LIST and not (header and cell and cell.node.start == first.node.start):
        text = without_marks(text)
    outer = first.place.at_depth(depth + 1 + (cell is not None and not depth))
    core = first if first.type != MARK else next(piece for piece in pieces if piece.type != MARK)
    return Value(record, pieces, header, text, value_kind(text), outer, core)


def find_values(
    records: Sequence[RecordPieces], found: Boundaries, icons: Sequence[list[list[Piece]]], before: list[int]
) -> list[list[Value]]:
    """The values of each record, given what lies before each piece, and each record's runs of icons."""
    splitter = _Splitter(found, before)
    every = []
    for number, (record, runs) in enumerate(zip(records, icons, strict=True)):
        values = splitter.values(record, number)
        if runs:
            values += [_value(record, run, run[0].place.depth - 2) for run in runs[:_MAX_VALUES]]
            values.sort(key=lambda value: value.pieces[0].node.index)
        every.append(_in_each_headed_column(values))
    return every


def _shorten_captions(pieces: Sequence[Piece], before: list[int], fixed: Sequence[bool]) -> None:
    """A caption goes into a name, so it is a few words of one line. Whatever else was joined to it is a value."""
    for stop in [at for at, decision in enumerate(before) if decision == CAPTION]:
        start, size = stop - 1, len(pieces[stop - 1].text)
        if size > _CAPTION_CHARACTERS:
            before[stop] = JOIN if pieces[stop].gap <= Gap.SPACE and pieces[stop].cell is pieces[start].cell else SPLIT
            continue
        while before[start] == JOIN:
            size += len(pieces[start - 1].text)
            if fixed[start - 1] and pieces[start].gap <= Gap.SPACE and size < _CAPTION_CHARACTERS:
                start -= 1
            else:
                before[start] = SPLIT


class _Splitter:
    """Cuts the row of pieces into captions and values."""

    def __init__(self, found: Boundaries, before: list[int]) -> None:
        self._row = found.row
        self._before = before
        self._depths = found.depths.tolist()
        self._fixed = found.row.is_fixed.tolist()
        self._usual = found.row.is_shared.tolist()
        _shorten_captions(found.row.pieces, before, self._fixed)
        self._terms = find_terms(found.row, before)

    def values(self, record: RecordPieces, number: int) -> list[Value]:
        """A record's values. A caption that gets no value is left out only if other records have it too."""
        row, before, depths = self._row, self._before, self._depths
        end = row.starts[number + 1]
        starts = [at for at in range(row.starts[number], end) if before[at] != JOIN][:_MAX_VALUES]
        context = _Context(record)
        last: Value | None = None
        for start, stop in pairwise([*starts, end]):
            first, following = row.pieces[start], row.pieces[stop] if stop < end else None
            is_single = stop == start + 1
            is_fixed, is_usual = is_single and self._fixed[start], is_single and self._usual[start]
            term = self._terms.get(start) if is_single else None
            may_count = is_fixed or (is_usual and first.gap == Gap.SPACE and first.text.islower())
            if is_fixed and _repeats_header(first):
                continue
            if last and is_single and last.pieces[0].node.tag == "input" and _labels_checkbox(last, first):
                last.caption, last.label = first.text, [first]
            elif may_count and last and not context.caption and _counts(last, first, depths[start - 1 : stop + 1]):
                _add_counted(last, first)
            elif term is Term.TRAILING and last and not last.caption and not context.caption:
                last.caption, last.label = first.text, [first]
            elif term is Term.EMPTY:
                context.close()
            elif term is Term.LEADING or (
                before[stop] == CAPTION and not (context.caption and _is_answer(first, depths[stop] - depths[start]))
            ):
                caption = [*_own_marks(row.marks[start], first), *_with_marks(row, start, stop, ())]
                context.open(caption, depths[stop], is_usual=all(self._usual[start:stop]))
            elif is_usual and first.text[-1] in COLONS and _is_empty_caption(first, context.caption, is_fixed=is_fixed):
                context.close()
            else:
                after = row.marks[stop] if following else row.last_marks[number]
                last = _value(record, _with_marks(row, start, stop, after), max(depths[start], depths[stop]))
                _note_marks(last, first, row.marks[start], after, following)
                last.fixed, last.opens_line = is_fixed, last.opens_line or start == starts[0]
                is_replaced = following is not None and following.gap <= Gap.SPACE and before[stop + 1] != CAPTION
                context.add(last, depths[start], keep=is_replaced and last.is_struck)
        context.close()
        return context.values


class _Context:
    """A record's values so far, the caption that waits for the next, and the section and the heading above that."""

    def __init__(self, record: RecordPieces) -> None:
        self.values: list[Value] = []
        self.caption: list[Piece] = []
        self._record = record
        self._is_usual = False
        self._section, self._level = "", 0
        self._heading, self._reach = "", 0  # and the node at which its element ends

    def open(self, caption: list[Piece], depth: int, *, is_usual: bool) -> None:
        self.close()
        self.caption, self._is_usual = caption, is_usual
        self._section, self._level = _words_of(caption), depth
        if caption[-1].place.styles & places.HEADING:
            self._heading, self._reach = self._section, _reach(caption[-1])

    def close(self) -> None:
        """A caption with no value heads those that follow. One that no other record has is a value itself."""
        if self.caption and self._is_usual:
            self._heading, self._reach = _words_of(self.caption), _reach(self.caption[-1])
        elif self.caption:
            self.values.append(_value(self._record, self.caption, self._level))
        self.caption = []

    def add(self, value: Value, depth: int, *, keep: bool) -> None:
        """With `keep`, the next value gets the caption too, as it replaces this one."""
        if depth < self._level:
            self._section = ""
        is_subheading = value.core.place.styles & (places.HEADING | places.H1) == places.HEADING
        if is_subheading and len(value.text) < _CAPTION_CHARACTERS:
            self._heading, self._reach = value.text, _reach(value.pieces[-1])
        value.section, value.heading = self._section, self._heading if value.core.node.index < self._reach else ""
        if self.caption:
            value.caption, value.label, value.opens_line = _words_of(self.caption), self.caption, True
            self.caption = self.caption if keep else []
        self.values.append(value)


def _reach(heading: Piece) -> int:
    """The end of the smallest element that holds a heading and something after it, or of the rows that it spans."""
    cell = next((node for node in islice(heading.node.ancestors(), 3) if "rowspan" in node.attrs), None)
    if cell and cell.parent and (table := cell.parent.parent) and (span := cell.attrs["rowspan"][:3]).isdecimal():
        return table.children[table.children.index(cell.parent) :][: int(span) or None][-1].end
    return next((node.end for node in heading.node.ancestors() if node.stop > heading.node.stop + 1), 0)


def _words_of(caption: Sequence[Piece]) -> str:
    start = next(at for at, piece in enumerate(caption) if piece.type != MARK)
    return text_of(caption[start:]).rstrip(COLONS + " ")


def _add_counted(number: Value, word: Piece) -> None:
    if word.gap > Gap.SPACE or not word.text.islower():
        number.caption, number.label = word.text, [word]
    else:
        number.pieces.append(word)
        number.text, number.kind = text_of(number.pieces), "counted"


def _note_marks(
    value: Value, first: Piece, before: Sequence[Piece], after: Sequence[Piece], following: Piece | None
) -> None:
    """Note the marks around a value that are no part of it, and whether it opens its line."""
    if before:
        value.before = [mark for mark in _own_marks(before, first) if mark not in value.pieces]
    if after:
        of_next = _own_marks(after, following) if following else ()
        value.after = [mark for mark in after if mark not in value.pieces and mark not in of_next]
    value.opens_line = (value.before or value.pieces)[0].gap > Gap.SPACE


def _own_marks(marks: Sequence[Piece], piece: Piece) -> Sequence[Piece]:
    """Those before a piece that stand on its line, and do not close the text before."""
    start, following = len(marks), piece
    while start and following.gap <= Gap.SPACE and marks[start - 1].cell is piece.cell:
        if not marks[start - 1].gap and _CLOSES.fullmatch(marks[start - 1].text):
            break
        start -= 1
        following = marks[start]
    return marks[start:]


def _repeats_header(piece: Piece) -> bool:
    """A table may repeat its headers in each row for narrow screens, in an element of their own."""
    cell, label = piece.cell, piece.node.parent
    if cell is None or piece.text.rstrip(COLONS) not in cell.headers or piece.place.styles & places.LINK:
        return False
    return label is not None and label.parent is cell.node and len(cell.node.children) > 1


def _is_empty_caption(piece: Piece, waiting: Sequence[Piece], *, is_fixed: bool) -> bool:
    """Whether a text that ends in a colon is no value: of its cell, or of a `waiting` caption in other markup."""
    if waiting and piece.gap <= Gap.SPACE and all(one.place.path != piece.place.path for one in waiting):
        return False
    fills_cell = piece.cell is not None and piece.cell.is_headed_leaf
    return not fills_cell and (is_fixed or bool(piece.place.styles & places.TERM))


def _labels_checkbox(box: Value, label: Piece) -> bool:
    node = box.pieces[0].node
    if box.caption or box.header or node.attrs.get("type") != "checkbox":
        return False
    parent = label.node.parent or label.node
    return parent.tag == "label" and (parent.contains(node) or parent.attrs.get("for") == node.attrs.get("id", ""))


def _is_answer(piece: Piece, levels: int) -> bool:
    """Whether what was taken for a second caption is the first one's value. What follows lies `levels` deeper."""
    return not piece.is_term and not piece.place.styles & places.HEADING and levels <= 1


def _counts(number: Value, word: Piece, depths: Sequence[int]) -> bool:
    """Whether a word says what the number before it counts. The two stand closer together than to their neighbours."""
    if number.caption or not depths[0] < depths[1] > depths[2] or word.cell is not number.pieces[0].cell:
        return False
    if word.type != WORDS or len(word.text) > 20 or word.text[-1] in COLONS or not could_be_caption(word.text):
        return False
    if number.kind == "number":
        return kind_of(number.text) != "year"
    return number.kind in ("price", "counted") and MEANING.get(word.text.lower()) in ("price", "area", "salary")


def _with_marks(row: PieceRow, start: int, stop: int, after: Sequence[Piece]) -> list[Piece]:
    """A run of pieces, with the marks among them and the brackets and stops that touch it."""
    run, marks = [row.pieces[start]], row.marks[start]
    is_opened = marks and not run[0].gap and _OPENS.fullmatch(marks[-1].text)
    if is_opened and (marks[-1].gap or len(marks) > 1 or marks[-1].text[0] in "(“#@"):
        run.insert(0, marks[-1])
    for at in range(start + 1, stop):
        run += [*row.marks[at], row.pieces[at]]
    for mark in after:
        if mark.gap > (mark.text in ("...", "…")) or not _CLOSES.fullmatch(mark.text):
            break
        run.append(mark)
    return run


def _in_each_headed_column(values: list[Value]) -> list[Value]:
    """A value that spans two headed columns belongs to both."""
    spread = []
    for value in values:
        spread.append(value)
        if value.header and (cell := value.pieces[0].cell):
            for header in cell.headers[1:]:
                spread.append(copy(value))
                spread[-1].header = header
    return spread
