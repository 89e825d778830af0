"""From pieces to values with their captions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from msgspec import Struct

from segmenter.cues.markup import widgets
from segmenter.cues.markup.captions import COLONS, could_be_caption
from segmenter.cues.values.kinds import kind_of, value_kind
from segmenter.cues.values.names import MEANING
from segmenter.page import Gap
from segmenter.page.urls import image_source
from segmenter.page.visibility import BLOCKS
from segmenter.templates.fields.cells import trim
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import BACKGROUND, IMAGE, WORDS, Piece, RecordPieces, text_of
from segmenter.templates.fields.split.decisions import CAPTION, JOIN, SPLIT
from segmenter.templates.fields.split.neighbours import Boundaries
from segmenter.templates.fields.split.recurrence import PieceRow

_MAX_VALUES = 1000  # of one record; the rest is one value
_FEW_PICTURES = 12
_OPENS = re.compile(r"""[(（\[{"'“‘«#@+<~.…-]+""").fullmatch
_CLOSES = re.compile(r"""[)）\]}"'”’»>.。!?…+*/]+[.,;:]?|[.,]-""").fullmatch


class Value(Struct, eq=False, gc=False):
    record: RecordPieces
    pieces: list[Piece]
    header: str
    text: str
    kind: str
    outer: places.Place  # the highest that holds nothing of its neighbours
    fixed: bool = False  # many records have this very text here
    caption: str = ""
    section: str = ""  # the caption that it stands under, after that caption's own value


def _value(record: RecordPieces, pieces: list[Piece], depth: int, fixed: bool = False) -> Value:
    first = pieces[0]
    cell = first.cell
    header = cell.headers[0] if cell and cell.headers else ""
    text = first.text if len(pieces) == 1 else text_of(pieces)
    if not (header and cell and cell.node.start == first.node.start):
        text = trim(text)
    outer = first.place.at_depth(depth + 1 + (cell is not None and not depth))
    return Value(record, pieces, header, text, value_kind(text), outer, fixed)


class Sorted(NamedTuple):
    """For each record: its running pieces, the icons that must not interrupt them, and its pictures."""

    running: list[list[Piece]]
    icons: list[list[Piece]]
    pictures: list[list[Piece]]


def sort_pieces(records: Sequence[RecordPieces]) -> Sorted:
    images = defaultdict(list)
    for piece in [piece for record in records for piece in record.pieces if piece.type == IMAGE]:
        images[piece.place.path].append(piece)
    small = {path for path, own in images.items() if _are_icons(own)}
    found, ticked_off = Sorted([], [], []), _checklists(records)
    for record in records:
        running: list[Piece] = []
        icons: list[Piece] = []
        pictures = []
        for piece in record.pieces:
            if piece.type == widgets.CONTROL and piece.place.path in ticked_off:
                continue
            if piece.type not in (IMAGE, BACKGROUND, widgets.ICON):
                running.append(piece)
            elif piece.type == BACKGROUND or (piece.type == IMAGE and piece.place.path not in small):
                pictures.append(piece)
            elif piece.text:
                is_due = running and (running[-1].text[-1] in COLONS or running[-1].place.styles & places.TERM)
                (running if is_due and _stands_alone(piece) else icons).append(piece)
        for part, own in zip(found, (running, icons, pictures), strict=True):
            part.append(own)
    return found


def _checklists(records: Sequence[RecordPieces]) -> set[int]:
    """The paths of boxes that stand before each item of a list, for the reader to tick. None is ticked."""
    boxes = defaultdict(list)
    for piece in (piece for record in records for piece in record.pieces if piece.type == widgets.CONTROL):
        if piece.place.styles & places.ITEM:
            boxes[piece.place.path].append(piece.text)
    return {path for path, texts in boxes.items() if set(texts) == {widgets.NO} and len(texts) > 3 * len(records)}


def _are_icons(images: Sequence[Piece]) -> bool:
    """Small images, or a few that stand for a few values, such as flags."""
    if all(widgets.is_small(piece.node) for piece in images):
        return True
    labels = {piece.text for piece in images}
    if len(labels) > min(_FEW_PICTURES, len(images) / 2):
        return False
    sources = {image_source(piece.node) or "" for piece in images}
    are_few = len(labels) <= len(sources) <= min(_FEW_PICTURES, len(images) / 2)
    return are_few and (len(labels) > 1 or all(".gif" in source for source in sources))


def _stands_alone(icon: Piece) -> bool:
    """Whether no text follows in its block, so that it is the value of the caption before it."""
    block = next((node for node in icon.node.ancestors() if node.tag in BLOCKS), icon.node)
    return block.stop == icon.node.stop and not icon.place.styles & places.LINK


def find_values(
    records: Sequence[RecordPieces], found: Boundaries, icons: Sequence[Sequence[Piece]], before: list[int]
) -> list[list[Value]]:
    """The values of each record, given what lies before each piece."""
    depths = [0] * len(before)
    for at, depth in zip(found.right.tolist(), found.depth.tolist(), strict=True):
        depths[at] = depth
    row, fixed = found.row, found.row.is_fixed.tolist()
    for at in [at for at in range(len(row.pieces) - 1, 0, -1) if before[at] == JOIN and before[at + 1] != JOIN]:
        # A caption is no part of the value before it, though it may have begun before, as with a word in bold.
        piece = row.pieces[at]
        is_caption = before[at + 1] == CAPTION or (piece.text[-1] in COLONS and fixed[at])
        if is_caption and not (fixed[at - 1] and depths[at] > depths[at + 1] and piece.gap <= Gap.LINE):
            before[at] = SPLIT
    varied = _varied_pictures(icons)
    texts = (list(_values(record, row, number, before, depths, fixed)) for number, record in enumerate(records))
    return [
        _in_each_headed_column(_with_icons(values, record, own, varied))
        for values, record, own in zip(texts, records, icons, strict=True)
    ]


def _varied_pictures(icons: Sequence[Sequence[Piece]]) -> set[int]:
    """The paths where small pictures have ever new labels, as avatars do. A row of buttons has the same few."""
    labels = defaultdict(list)
    for icon in (icon for own in icons for icon in own if icon.type == IMAGE):
        labels[icon.place.path].append(icon.text.partition(" ")[0])
    return {path for path, own in labels.items() if len(set(own)) > max(_FEW_PICTURES, len(own) / 2)}


def _values(
    record: RecordPieces, row: PieceRow, number: int, before: list[int], depths: Sequence[int], fixed: Sequence[bool]
) -> Iterator[Value]:
    pieces, end = row.pieces, row.starts[number + 1]
    starts = [at for at in range(row.starts[number], end) if before[at] != JOIN][:_MAX_VALUES]
    caption, section, level = "", "", 0
    last: Value | None = None
    for start, stop in zip(starts, [*starts[1:], end], strict=False):
        first, is_single = pieces[start], stop == start + 1
        if is_single and fixed[start] and _repeats_header(first):
            continue
        if last and is_single and last.pieces[0].node.tag == "input" and _labels_checkbox(last, first):
            last.caption = first.text
        elif is_single and fixed[start] and last and not caption and _counts(last, first, depths[start - 1 : stop + 1]):
            if first.gap > Gap.SPACE or not first.text.islower():
                last.caption = first.text
            else:
                last.pieces.append(first)
                last.text, last.kind = text_of(last.pieces), "counted"
        elif (before[stop] == CAPTION and (not caption or _is_marked(first) or depths[stop] > depths[start] + 1)) or (
            is_single and fixed[start] and not caption and stop < end and _names_price(first, pieces[stop])
        ):
            caption = section = text_of(pieces[start:stop]).rstrip(COLONS + " ")
            level = depths[stop]
        elif is_single and first.text[-1] in COLONS and _is_empty_caption(first, is_fixed=fixed[start]):
            caption = ""  # it has no value in this record
        else:
            after = row.last_marks[number] if stop == end else row.marks[stop]
            run = [first] if is_single and not after and not row.marks[start] else _with_marks(row, start, stop, after)
            last = _value(record, run, max(depths[start], depths[stop]), is_single and fixed[start])
            section = section if depths[start] >= level else ""
            last.caption, last.section, caption = caption, section, ""
            yield last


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


def _names_price(words: Piece, after: Piece) -> bool:
    """As "Our price" does, just before an amount on its line."""
    is_called_so = words.text.count(" ") < 2 and MEANING.get(words.text.rpartition(" ")[2].lower()) == "price"
    return is_called_so and after.gap <= Gap.SPACE and after.cell is words.cell and kind_of(after.text) == "price"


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
        if runs and runs[-1][-1].place.tags == icon.place.tags and _are_neighbours(runs[-1][-1], icon, varied):
            runs[-1] += [icon] * all(icon.text != other.text for other in runs[-1][-9:])
        else:
            runs.append([icon])
    added = [_value(record, run, run[0].place.depth - 2) for run in runs[:_MAX_VALUES]]
    return sorted([*values, *added], key=lambda value: value.pieces[0].node.index)


def _are_neighbours(one: Piece, other: Piece, varied: set[int]) -> bool:
    is_control = one.place.styles & (places.LINK | places.BUTTON) and one.place.path not in varied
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
