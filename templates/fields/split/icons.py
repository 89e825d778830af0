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
from segmenter.templates.fields.read.pieces import BACKGROUND, IMAGE, PICTURES, WORDS, Piece, RecordPieces

_FEW_PICTURES = 12


class Sorted(NamedTuple):
    """For each record: its running pieces, the runs of icons that must not interrupt them, and its pictures."""

    running: list[list[Piece]]
    icons: list[list[list[Piece]]]
    pictures: list[list[Piece]]


def sort_pieces(records: Sequence[RecordPieces]) -> Sorted:
    images, boxes = defaultdict(list), defaultdict(list)
    for piece in [piece for record in records for piece in record.pieces if piece.type != WORDS]:
        if piece.type == IMAGE:
            images[piece.place.path].append(piece)
        elif piece.type == widgets.CONTROL and piece.place.styles & places.ITEM:
            boxes[piece.place.path].append(piece.text)
    small = {path for path, own in images.items() if _are_icons(own)}
    varied = {path for path in small if _are_varied(images[path])}
    # Boxes before each item of a list, for the reader to tick.
    checklists = {path for path, texts in boxes.items() if set(texts) == {widgets.NO} and len(texts) > 3 * len(records)}
    found = Sorted([], [], [])
    for record in records:
        running: list[Piece] = []
        icons: list[Piece] = []
        pictures = []
        for piece in record.pieces:
            if piece.type not in PICTURES:
                if piece.type != widgets.CONTROL or piece.place.path not in checklists:
                    running.append(piece)
            elif piece.type == BACKGROUND or (piece.type == IMAGE and _is_picture(piece, small)):
                pictures.append(piece)
            elif piece.text:
                is_due = running and (running[-1].text[-1] in COLONS or running[-1].place.styles & places.TERM)
                (running if is_due and _stands_alone(piece) else icons).append(piece)
        found.running.append(running)
        found.icons.append(_runs(icons, varied, record))
        found.pictures.append(pictures)
    return found


def _is_picture(image: Piece, small: set[int]) -> bool:
    """Whether its address is its value: it is no icon, or one with no label that is all of a headed cell."""
    fills_cell = image.cell is not None and image.cell.is_headed_leaf
    return image.place.path not in small or (fills_cell and not image.text and not image.place.styles & places.LINK)


def _runs(icons: Sequence[Piece], varied: set[int], record: RecordPieces) -> list[list[Piece]]:
    """Like icons side by side are one value. In a list, each linked one stays apart, to get a column for its link."""
    runs: list[list[Piece]] = []
    for icon in icons:
        last = runs[-1][-1] if runs else icon
        is_next = last.place.tags == icon.place.tags and last.cell is icon.cell and last.node.stop == icon.node.start
        is_control = last.place.styles & (places.LINK | places.BUTTON) and last.place.path not in varied
        if not runs or not is_next or (is_control and not record.title):
            runs.append([icon])
        elif all(icon.text != other.text for other in runs[-1][-9:]):
            runs[-1].append(icon)
    return runs


def _are_varied(images: Sequence[Piece]) -> bool:
    """Whether they have ever new labels, as avatars do. A row of buttons has the same few."""
    labels = [image.text.partition(" ")[0] for image in images if image.text]
    return len(set(labels)) > max(_FEW_PICTURES, len(labels) / 2)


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
