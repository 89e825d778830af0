"""Which pieces run as text, which are icons beside it, and which are pictures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from segmenter.cues.markup import widgets
from segmenter.cues.markup.captions import COLONS
from segmenter.page.urls import image_source
from segmenter.page.visibility import BLOCKS
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import BACKGROUND, IMAGE, Piece, RecordPieces

FEW_PICTURES = 12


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
    if len(labels) > min(FEW_PICTURES, len(images) / 2):
        return False
    sources = {image_source(piece.node) or "" for piece in images}
    are_few = len(labels) <= len(sources) <= min(FEW_PICTURES, len(images) / 2)
    return are_few and (len(labels) > 1 or all(".gif" in source for source in sources))


def _stands_alone(icon: Piece) -> bool:
    """Whether no text follows in its block, so that it is the value of the caption before it."""
    block = next((node for node in icon.node.ancestors() if node.tag in BLOCKS), icon.node)
    return block.stop == icon.node.stop and not icon.place.styles & places.LINK
