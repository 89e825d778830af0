"""Captions that their place gives away: those whose value is missing, and those that stand after their value."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import islice

import numpy as np

from segmenter.cues.markup.captions import COLONS, could_be_caption
from segmenter.page import TEXT, Gap, Node
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import WORDS, Piece
from segmenter.templates.fields.split.decisions import CAPTION, JOIN, SPLIT
from segmenter.templates.fields.split.recurrence import PieceRow


class Term(Enum):
    LEADING = auto()  # it is no value of the caption before it
    TRAILING = auto()
    EMPTY = auto()


def find_terms(row: PieceRow, before: list[int]) -> dict[int, Term]:
    """The sure captions, by their place in the row. `before` has the decisions, and may be corrected."""
    terms = dict(_before_colon_cells(row))
    for at in terms:
        before[at] = before[at + 1] = SPLIT
    by_path: defaultdict[int, list[int]] = defaultdict(list)
    for at in np.flatnonzero(row.is_usual).tolist():
        if JOIN not in (before[at], before[at + 1]) and row.pieces[at].type == WORDS:
            by_path[row.pieces[at].place.path].append(at)
    sizes, ends = np.bincount(row.path), set(row.starts)
    for path, own in by_path.items():
        following = {at: None if at + 1 in ends else row.pieces[at + 1] for at in own}
        captions = [at for at in own if before[at + 1] == CAPTION]
        has_boxes = any(_box_beside(row.pieces[at], following[at]) for at in captions)
        if len(own) == sizes[path] and _are_trailing(row, own):
            terms |= dict.fromkeys(own, Term.TRAILING)
        elif len(own) == sizes[path] and captions:
            terms |= dict.fromkeys(_at_place_of_captions(row, following, captions), Term.LEADING)
        for at in own:
            piece, is_fixed = row.pieces[at], bool(row.is_fixed[at])
            is_unanswered = has_boxes and is_fixed and _has_empty_box(piece, following[at])
            if is_unanswered or _has_empty_cell(piece, following[at], is_fixed=is_fixed):
                terms[at] = Term.EMPTY
    return terms


def _before_colon_cells(row: PieceRow) -> Iterator[tuple[int, Term]]:
    """The captions of a table whose rows have a caption, a colon and a value, each in its own cell."""
    last_marks = dict(zip(row.starts[1:], row.last_marks, strict=True))
    for at in np.flatnonzero(row.is_fixed).tolist():
        marks = last_marks[at + 1] if at + 1 in last_marks else row.marks[at + 1]
        if not marks or marks[0].text not in COLONS:
            continue
        line = row.pieces[at].node.common_ancestor(marks[0].node)
        if line.tag == "tr" and line.start == row.pieces[at].node.start:
            is_answered = at + 1 not in last_marks and line.contains(row.pieces[at + 1].node)
            yield at, Term.LEADING if is_answered else Term.EMPTY


def _at_place_of_captions(row: PieceRow, following: dict[int, Piece | None], captions: Sequence[int]) -> list[int]:
    """Where several captions have one markup, and no value has it, each text in that markup is a caption.

    One that never has a value after it is a value itself, and texts above links head menus.
    """
    texts = {row.pieces[at].text for at in captions if (value := following[at]) and value.place.path != row.path[at]}
    links = [value for value in following.values() if value and value.place.styles & places.LINK]
    if len(texts) < 2 or 2 * len(links) > len(following):
        return []
    having = Counter(text for text, _ in {(row.pieces[at].text, row.record[at]) for at in following})
    in_line = {at for at, value in following.items() if value and value.gap <= Gap.SPACE}
    texts.update(text for at in in_line if having[text := row.pieces[at].text] == row.count)
    return [at for at in following if row.pieces[at].text in texts]


def _are_trailing(row: PieceRow, own: Sequence[int]) -> bool:
    """Whether one record has several of these texts, and each ends an element that holds just it and a value."""
    if len({row.record[at] for at in own}) == len(own) or row.count < 3:
        return False
    for at in own:
        value, term = row.pieces[at - 1], row.pieces[at]
        if not at or value.place.path == term.place.path or value.is_term or term.cell:
            return False
        box = value.node.common_ancestor(term.node)
        if box.stop - box.start != 2 or term.place.styles & places.LINK or not could_be_caption(term.text):
            return False
    values = [at - 1 for at in own]
    return bool(row.is_fixed[own].all() and 2 * row.is_fixed[values].sum() < len(values))


def _box_beside(caption: Piece, value: Piece | None = None) -> Node | None:
    """The second of two elements, if the first shows just this text and the second holds `value`, where given."""
    for box in islice(caption.node.ancestors(), 3):
        pair = box.parent.children if box.parent and box.stop - box.start == 1 else []
        if len(pair) == 2 and pair[0] is box and pair[1].tag != TEXT:
            return pair[1] if value is None or pair[1].contains(value.node) else None
    return None


def _has_empty_box(caption: Piece, following: Piece | None) -> bool:
    box = _box_beside(caption)
    return box is not None and box.start == box.stop and not (following and box.contains(following.node))


def _has_empty_cell(term: Piece, following: Piece | None, *, is_fixed: bool) -> bool:
    """Whether it is a caption in a cell or a `dt` of its own, and the cell or `dd` for its value is empty."""
    if not term.is_term or term.type != WORDS or (term.cell and (term.cell.headers or not is_fixed)):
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
