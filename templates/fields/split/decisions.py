"""Which neighbours belong together, and which text is the caption of another."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from segmenter.cues.markup import widgets
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.names import PREPOSITIONS
from segmenter.models.classifiers import Array, Boosted
from segmenter.page import Gap
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.grids import WHOLE
from segmenter.templates.fields.read.pieces import CENTS, WORDS, Piece
from segmenter.templates.fields.split import priors
from segmenter.templates.fields.split.neighbours import Boundaries

SPLIT, JOIN, CAPTION = range(3)
Decisions = dict[Hashable, int]  # by kind of boundary

_NEVER = 9  # log odds
_TEXTS = (WORDS, CENTS, widgets.PANEL)


def decide(found: Boundaries, captions: Boosted, joins: Boosted, earlier: Decisions) -> list[int]:
    """What lies before each piece, and after the last. A kind that earlier pages had is decided as it was there."""
    pieces, marks, kinds = found.row.pieces, found.row.marks, found.row.kinds
    before = [SPLIT] * (len(pieces) + 1)
    if not found.kinds:
        return before
    features = found.features()
    odds = caption_odds(found, features, captions)
    rows = np.concatenate([features, found.caption_features(odds)], axis=1)
    of = priors.features_of(rows)
    fresh = np.where(of("caption_odds") > 0, CAPTION, joins.score(rows) + sum(priors.for_joins(of)) > 0)
    decided = [earlier.setdefault(key, decision) for key, decision in zip(found.kinds, fresh.tolist(), strict=True)]
    is_usual = found.row.is_usual.tolist()
    is_bare = (found.row.is_recurring_caption & found.row.is_caption_like).tolist()
    for at, kind in zip(found.right.tolist(), found.kind.tolist(), strict=True):
        before[at] = _corrected(decided[kind], pieces[at - 1], pieces[at], marks[at], is_usual=is_usual[at - 1])
        if before[at] == JOIN and (is_bare[at] or is_bare[at - 1]) and pieces[at].gap >= Gap.LINE:
            before[at] = SPLIT
        if at in found.row.continued or pieces[at].type == CENTS:
            before[at] = JOIN
        elif kinds[at] == "price" == kinds[at - 1]:
            before[at] = _between_prices(before[at], pieces[at], marks[at])
    return before


def _between_prices(decision: int, second: Piece, marks: Sequence[Piece]) -> int:
    """Two prices are one value only as a range, or in an inner table."""
    if second.cell and second.cell.column == WHOLE:
        return decision
    if not marks:
        return SPLIT
    return JOIN if marks[0].text in "-–—~" and second.gap <= Gap.SPACE else decision


def caption_odds(found: Boundaries, features: Array, captions: Boosted) -> Array:
    """For each boundary. Besides the model, the markup of a caption counts."""
    of = priors.features_of(features)
    odds = captions.score(features) + sum(priors.for_captions(of))
    in_title = of("same_node") * np.maximum(of("around.is_link"), of("around.is_heading")) > 0  # as in "Re: Glazes"
    in_line = (of("gap") < Gap.LINE) & ~in_title & (of("left.caption_like") > 0)
    # One fixed text is a caption in all its records, or in none.
    row, left, kind = found.row, found.right - 1, found.kind
    group = np.where(row.is_fixed[left], len(odds) + 2 * row.text[left] + in_line[kind], kind)
    pooled = np.bincount(group, (odds - _NEVER * in_title)[kind])[group] / np.bincount(group)[group]
    is_sure, text = row.is_recurring_caption[left] & in_line[kind], row.text[left]
    # If its value is often on its own line, the next line is no value of it.
    is_empty = (3 * np.bincount(text, is_sure) > np.bincount(text))[text] & (of("gap")[kind] >= Gap.LINE)
    return np.where(is_sure, np.maximum(pooled, 1), np.where(is_empty, -_NEVER, pooled))


def _corrected(decision: int, one: Piece, other: Piece, marks: Sequence[Piece], *, is_usual: bool) -> int:
    """The decision, unless the markup or the form of the texts leaves no doubt."""
    if one.cell is not other.cell:
        if one.cell and other.cell and "" != one.cell.header_row == other.cell.header_row:  # an inner table goes on
            return JOIN
        return SPLIT if decision == JOIN or (one.cell and one.cell.column == WHOLE) else decision
    if one.cell and one.cell.column == WHOLE:
        return JOIN
    if one.type not in _TEXTS:
        return SPLIT
    styles = one.place.styles
    if other.type not in _TEXTS:
        is_label = one.text[-1] in COLONS or (other.type == widgets.CONTROL and styles & places.TERM and is_usual)
        return CAPTION if decision == CAPTION or is_label else SPLIT
    if decision == JOIN:
        is_struck = (styles ^ other.place.styles) & places.STRUCK and len(one.text) < 20
        return SPLIT if is_struck or (other.gap == Gap.COLUMN and other.place.depth < 4) else JOIN
    if decision == CAPTION:
        is_button = styles & places.BUTTON and not styles & places.HEADING and one.text[-1] not in COLONS
        return SPLIT if is_button else CAPTION
    if (styles | other.place.styles) & places.RAISED and not other.gap and not marks:
        return JOIN
    return CAPTION if one.text.lower() in PREPOSITIONS and other.gap <= Gap.SPACE else SPLIT
