"""From pieces to values with their captions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import islice

from msgspec import Struct

from segmenter.cues.markup.captions import COLONS, could_be_caption
from segmenter.cues.values.kinds import kind_of, value_kind
from segmenter.cues.values.names import MEANING
from segmenter.page import Gap
from segmenter.templates.fields.cells import without_marks
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import IMAGE, LIST, MARK, WORDS, Piece, RecordPieces, text_of
from segmenter.templates.fields.split.decisions import CAPTION, JOIN, SPLIT
from segmenter.templates.fields.split.icons import FEW_PICTURES
from segmenter.templates.fields.split.neighbours import Boundaries
from segmenter.templates.fields.split.recurrence import PieceRow

_MAX_VALUES = 1000  # of one record; the rest is one value
_CAPTION_CHARACTERS = 80
_OPENS = re.compile(r"""[(（\[{"'“‘«#@+<~.…-]+""").fullmatch
_CLOSES = re.compile(r"""[)）\]}"'”’»>.。!?…+*/]+[.,;:]?|[.,]-""").fullmatch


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


def _value(record: RecordPieces, pieces: list[Piece], depth: int) -> Value:
    first = pieces[0]
    cell = first.cell
    header = cell.headers[0] if cell and cell.headers else ""
    text = first.text if len(pieces) == 1 else text_of(pieces)
    if first.type != LIST and not (header and cell and cell.node.start == first.node.start):
        text = without_marks(text)
    outer = first.place.at_depth(depth + 1 + (cell is not None and not depth))
    return Value(
        record,
        pieces,
        header,
        text,
        value_kind(text),
        outer,
        next((piece for piece in pieces if piece.type != MARK), first),
    )


def find_values(
    records: Sequence[RecordPieces], found: Boundaries, icons: Sequence[Sequence[Piece]], before: list[int]
) -> list[list[Value]]:
    """The values of each record, given what lies before each piece."""
    depths = [0] * len(before)
    for at, depth in zip(found.right.tolist(), found.depth.tolist(), strict=True):
        depths[at] = depth
    row, fixed = found.row, found.row.is_fixed.tolist()
    _shorten_captions(row.pieces, before, fixed)
    varied = _varied_pictures(icons)
    texts = (list(_values(record, row, number, before, depths, fixed)) for number, record in enumerate(records))
    return [
        _in_each_headed_column(_with_icons(values, record, own, varied))
        for values, record, own in zip(texts, records, icons, strict=True)
    ]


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


def _varied_pictures(icons: Sequence[Sequence[Piece]]) -> set[int]:
    """The paths where small pictures have ever new labels, as avatars do. A row of buttons has the same few."""
    labels = defaultdict(list)
    for icon in (icon for own in icons for icon in own if icon.type == IMAGE):
        labels[icon.place.path].append(icon.text.partition(" ")[0])
    return {path for path, own in labels.items() if len(set(own)) > max(FEW_PICTURES, len(own) / 2)}


def _values(
    record: RecordPieces, row: PieceRow, number: int, before: list[int], depths: Sequence[int], fixed: Sequence[bool]
) -> Iterator[Value]:
    """A record's values. A caption that gets no value is left out only if other records have it too."""
    pieces, end = row.pieces, row.starts[number + 1]
    starts = [at for at in range(row.starts[number], end) if before[at] != JOIN][:_MAX_VALUES]
    context = _Context()
    last: Value | None = None
    for start, stop in zip(starts, [*starts[1:], end], strict=False):
        first, is_single = pieces[start], stop == start + 1
        is_template, following = is_single and fixed[start], pieces[stop] if stop < end else None
        if is_template and _repeats_header(first):
            continue
        if last and is_single and last.pieces[0].node.tag == "input" and _labels_checkbox(last, first):
            last.caption, last.label = first.text, [first]
        elif is_template and last and not context.caption and _counts(last, first, depths[start - 1 : stop + 1]):
            _add_counted(last, first)
        elif is_single and row.is_usual[start] and _has_no_value(first, following, is_fixed=fixed[start]):
            yield from context.unused(record)
        elif before[stop] == CAPTION and (not context.caption or _is_marked(first) or depths[stop] > depths[start] + 1):
            yield from context.unused(record)
            caption = [*_own_marks(row.marks[start], first), *_with_marks(row, start, stop, ())]
            context.open(caption, depths[stop], is_usual=bool(row.is_usual[start:stop].all()))
        elif (
            is_single
            and row.is_usual[start]
            and first.text[-1] in COLONS
            and _is_empty_caption(first, is_fixed=fixed[start])
        ):
            yield from context.unused(record)
        else:
            last = _marked_value(record, row, start, stop, end, max(depths[start], depths[stop]))
            last.fixed = is_template
            is_replaced = following is not None and following.gap <= Gap.SPACE and before[stop + 1] != CAPTION
            context.give_to(last, depths[start], keep=is_replaced and last.is_struck)
            yield last
    yield from context.unused(record)


class _Context:
    """The caption that waits for its value, and the section and the heading that the next value stands under."""

    def __init__(self) -> None:
        self.caption: list[Piece] = []
        self._is_usual = False
        self._section, self._level = "", 0
        self._heading, self._reach = "", 0  # and the node at which its element ends

    def open(self, caption: list[Piece], depth: int, *, is_usual: bool) -> None:
        self.caption, self._is_usual = caption, is_usual
        self._section, self._level = _words_of(caption), depth
        if caption[-1].place.styles & places.HEADING:
            self._heading, self._reach = self._section, _reach(caption[-1])

    def unused(self, record: RecordPieces) -> list[Value]:
        """A caption with no value heads those that follow. One that no other record has is a value itself."""
        caption, self.caption = self.caption, []
        if caption and self._is_usual:
            self._heading, self._reach = _words_of(caption), _reach(caption[-1])
        return [_value(record, caption, self._level)] if caption and not self._is_usual else []

    def give_to(self, value: Value, depth: int, *, keep: bool) -> None:
        """With `keep`, the next value gets the caption too, as it replaces this one."""
        first = value.core
        if depth < self._level:
            self._section = ""
        if (
            first.place.styles & (places.HEADING | places.H1) == places.HEADING
            and len(value.text) < _CAPTION_CHARACTERS
        ):
            self._heading, self._reach = value.text, _reach(value.pieces[-1])
        value.section, value.heading = self._section, self._heading if first.node.index < self._reach else ""
        if self.caption:
            value.caption, value.label, value.opens_line = _words_of(self.caption), self.caption, True
        if not keep:
            self.caption = []


def _reach(heading: Piece) -> int:
    """The end of the smallest element that holds a heading and something after it."""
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


def _marked_value(record: RecordPieces, row: PieceRow, start: int, stop: int, end: int, depth: int) -> Value:
    """The value of a run of pieces. It notes the marks around it that are no part of it."""
    first, marks = row.pieces[start], row.marks[start]
    after = row.last_marks[row.record[start]] if stop == end else row.marks[stop]
    if stop == start + 1 and not after and not marks:
        value = _value(record, [first], depth)
    else:
        value = _value(record, _with_marks(row, start, stop, after), depth)
        value.before = [mark for mark in _own_marks(marks, first) if mark not in value.pieces]
        following = _own_marks(after, row.pieces[stop]) if stop < end else ()
        value.after = [mark for mark in after if mark not in value.pieces and mark not in following]
    line = value.before[0] if value.before else value.pieces[0]
    value.opens_line = line.gap > Gap.SPACE or start == row.starts[row.record[start]]
    return value


def _own_marks(marks: Sequence[Piece], piece: Piece) -> Sequence[Piece]:
    """Those before a piece that stand on its line, and do not close the text before."""
    start, following = len(marks), piece
    while start and following.gap <= Gap.SPACE and marks[start - 1].cell is piece.cell:
        if not marks[start - 1].gap and _CLOSES(marks[start - 1].text):
            break
        start -= 1
        following = marks[start]
    return marks[start:]


def _has_no_value(term: Piece, following: Piece | None, *, is_fixed: bool) -> bool:
    """Whether it is a caption in a cell or a `dt` of its own, and the cell or `dd` for its value is empty."""
    is_marked = term.place.styles & (places.TERM | places.BOLD) or term.text[-1] in COLONS
    if not is_marked or term.type != WORDS or (term.cell and (term.cell.headers or not is_fixed)):
        return False
    box = next((node for node in islice(term.node.ancestors(), 3) if node.tag in ("th", "td", "dt")), None)
    if box is None or box.parent is None or box.stop - box.start > 2 or box.end >= box.parent.end:
        return False
    beside = box.parent.children[box.parent.children.index(box) + 1]
    is_empty = beside.tag in ("td", "dd") and beside.start == beside.stop
    if not is_empty or (following and beside.contains(following.node)) or not (is_fixed or box.tag != "td"):
        return False
    # After a cell that only makes room, the value is still to come.
    return following is None or not box.parent.contains(following.node) or following.place.path == term.place.path


def _repeats_header(piece: Piece) -> bool:
    """A table may repeat its headers in each row for narrow screens, in an element of their own."""
    cell, label = piece.cell, piece.node.parent
    if cell is None or piece.text.rstrip(COLONS) not in cell.headers or piece.place.styles & places.LINK:
        return False
    return label is not None and label.parent is cell.node and len(cell.node.children) > 1


def _is_empty_caption(piece: Piece, *, is_fixed: bool) -> bool:
    fills_cell = (
        piece.cell is not None and bool(piece.cell.headers) and piece.cell.node.stop - piece.cell.node.start == 1
    )
    return not fills_cell and (is_fixed or bool(piece.place.styles & places.TERM))


def _labels_checkbox(box: Value, label: Piece) -> bool:
    node = box.pieces[0].node
    if box.caption or box.header or node.attrs.get("type") != "checkbox":
        return False
    parent = label.node.parent or label.node
    return parent.tag == "label" and (parent.contains(node) or parent.attrs.get("for") == node.attrs.get("id", ""))


def _is_marked(piece: Piece) -> bool:
    return piece.text[-1] in COLONS or bool(piece.place.styles & (places.TERM | places.HEADING | places.BOLD))


def _counts(number: Value, word: Piece, depths: Sequence[int]) -> bool:
    """Whether a word says what the number before it counts. The two stand closer together than to their neighbours."""
    is_measure = number.kind in ("price", "counted") and MEANING.get(word.text.lower()) in ("price", "area", "salary")
    if (
        (number.kind != "number" and not is_measure)
        or number.caption
        or word.type != WORDS
        or len(word.text) > 20
        or kind_of(number.text) == "year"
    ):
        return False
    is_cell = word.cell is not number.pieces[0].cell
    return (
        depths[1] > max(depths[0], depths[2])
        and not is_cell
        and could_be_caption(word.text)
        and word.text[-1] not in COLONS
    )


def _with_marks(row: PieceRow, start: int, stop: int, after: Sequence[Piece]) -> list[Piece]:
    """A run of pieces, with the marks among them and the brackets and stops that touch it."""
    run = [row.pieces[start]]
    if (
        (marks := row.marks[start])
        and not run[0].gap
        and _OPENS(marks[-1].text)
        and (marks[-1].gap or len(marks) > 1 or marks[-1].text[0] in "(“#@")
    ):
        run.insert(0, marks[-1])
    for at in range(start + 1, stop):
        run += [*row.marks[at], row.pieces[at]]
    for mark in after:
        if mark.gap > (mark.text in ("...", "…")) or not _CLOSES(mark.text):
            break
        run.append(mark)
    return run


def _with_icons(values: list[Value], record: RecordPieces, icons: Sequence[Piece], varied: set[int]) -> list[Value]:
    """The values, and among them one for each run of icons."""
    if not icons:
        return values
    runs: list[list[Piece]] = []
    for icon in icons:
        if runs and runs[-1][-1].place.tags == icon.place.tags and _are_neighbours(runs[-1][-1], icon, varied, record):
            if all(icon.text != other.text for other in runs[-1][-9:]):
                runs[-1].append(icon)
        else:
            runs.append([icon])
    added = [_value(record, run, run[0].place.depth - 2) for run in runs[:_MAX_VALUES]]
    return sorted([*values, *added], key=lambda value: value.pieces[0].node.index)


def _are_neighbours(one: Piece, other: Piece, varied: set[int], record: RecordPieces) -> bool:
    """In a list, each linked icon may get a column for its link. A detail page has too many for that."""
    is_control = one.place.styles & (places.LINK | places.BUTTON) and one.place.path not in varied and not record.title
    return one.cell is other.cell and other.node.start == one.node.stop and not is_control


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
