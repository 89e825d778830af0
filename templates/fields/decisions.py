"""Which neighbours belong together, and which text is the caption of another."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from segmenter.cues import shown
from segmenter.cues.captions import COLONS
from segmenter.cues.names import PREPOSITIONS
from segmenter.models.classifiers import Array, Boosted
from segmenter.page import Gap
from segmenter.templates.fields import places
from segmenter.templates.fields.boundaries import CAPTION_FEATURES, FEATURES, Boundaries
from segmenter.templates.fields.grids import WHOLE
from segmenter.templates.fields.pieces import CENTS, WORDS, Piece

SPLIT, JOIN, CAPTION = range(3)
Decisions = dict[Hashable, int]  # by kind of boundary

_AT = {name: at for at, name in enumerate((*FEATURES, *CAPTION_FEATURES))}
_SLIGHT, _WEAK, _FAIR, _STRONG, _NEVER = 0.5, 2, 3.5, 5, 9  # log odds
_TEXTS = (WORDS, CENTS, shown.PANEL)


def decide(found: Boundaries, captions: Boosted, joins: Boosted, earlier: Decisions) -> list[int]:
    """What lies before each piece, and after the last. A kind that earlier pages had is decided as it was there."""
    pieces, marks, kinds = found.row.pieces, found.row.marks, found.row.kinds
    before = [SPLIT] * (len(pieces) + 1)
    if not found.kinds:
        return before
    features = found.features()
    odds = caption_odds(found, features, captions)
    rows = np.concatenate([features, found.caption_features(odds)], axis=1)
    fresh = np.where(rows[:, _AT["caption_odds"]] > 0, CAPTION, joins.score(rows) + _join_priors(rows) > 0)
    decided = [earlier.setdefault(key, decision) for key, decision in zip(found.kinds, fresh.tolist(), strict=True)]
    is_bare = (found.row.is_recurring_caption & found.row.is_caption_like).tolist()
    for at, kind in zip(found.right.tolist(), found.kind.tolist(), strict=True):
        before[at] = _corrected(decided[kind], pieces[at - 1], pieces[at], marks[at])
        if before[at] == JOIN and (is_bare[at] or is_bare[at - 1]) and pieces[at].gap >= Gap.LINE:
            before[at] = SPLIT
        if at in found.row.continued or pieces[at].sort == CENTS:
            before[at] = JOIN
        elif (
            kinds[at] == "price" == kinds[at - 1]
            and not marks[at]
            and not (pieces[at].cell and pieces[at].cell.column == WHOLE)
        ):
            before[at] = SPLIT
    return before


def _join_priors(rows: Array) -> Array:
    """Log odds for what holds on most sites, and is too rare in the labels to be learnt well."""

    def of(name: str) -> Array:
        return rows[:, _AT[name]]

    are_alike = of("same_branch") * of("same_kind") * (of("left.opens_digit") < 0.5)
    are_plain = of("same_branch") * (1 - of("right.is_classed")) * (1 - of("right.linked"))
    after_price = (
        of("left.price") * (1 - of("right.price")) * (1 - of("right_branch.is_loose")) * (of("right.recurs") < 0.3)
    )
    return np.asarray(
        _WEAK * are_alike * of("same_place") * of("alike_links") * (of("parent_variation") > 0.1)  # such as tags
        + _STRONG * of("completes") * (of("gap") < Gap.BLOCK)
        + _STRONG
        * of("in_headed_cell")
        * are_plain
        * (1 - of("left.opens_digit") * of("same_kind") * of("right.opens_digit"))
        + of("detail_page") * (_SLIGHT + _WEAK * of("under_heading"))
        - _FAIR * after_price * (1 - of("around.is_prose"))
    )


def caption_odds(found: Boundaries, features: Array, captions: Boosted) -> Array:
    """For each boundary. Besides the model, the markup of a caption counts."""

    def of(name: str) -> Array:
        return features[:, _AT[name]]

    heads = np.maximum(of("left.is_heading") - of("left.is_h1"), of("left.is_term"))
    heads *= of("right.is_heading") + of("right.is_term") == 0
    has_twins = of("opens_parent") * of("closes_parent") * (of("fixed_twins") > 1.5) * (of("right.recurs") < 0.9)
    priors = _FAIR * heads * of("detail_page") + _FAIR * has_twins * (1 - of("left.is_heading"))
    odds = captions.score(features) + priors * of("left_fixed") * of("left.caption_like") * (1 - of("left.is_link"))
    is_title = of("first") * of("left.is_heading")
    odds -= (_SLIGHT + _NEVER * is_title) * (1 - of("left.ends_colon")) * (1 - of("detail_page"))
    in_title = of("same_node") * np.maximum(of("around.is_link"), of("around.is_heading")) > 0  # as in "Re: Glazes"
    in_line = (of("gap") < Gap.LINE) & ~in_title & (of("left.caption_like") > 0)
    # One fixed text is a caption in all its records, or in none.
    row, left, kind = found.row, found.right - 1, found.kind
    group = np.where(row.is_fixed[left], len(odds) + 2 * row.text[left] + in_line[kind], kind)
    pooled = np.bincount(group, (odds - _NEVER * in_title)[kind])[group] / np.bincount(group)[group]
    is_sure, text = row.is_recurring_caption[left] & in_line[kind], row.text[left]
    # If its value is mostly on its own line, the next line is no value of it.
    is_empty = (2 * np.bincount(text, is_sure) > np.bincount(text))[text] & (of("gap")[kind] >= Gap.LINE)
    return np.where(is_sure, np.maximum(pooled, 1), np.where(is_empty, -_NEVER, pooled))


def _corrected(decision: int, one: Piece, other: Piece, marks: Sequence[Piece]) -> int:
    """The decision, unless the markup or the form of the texts leaves no doubt."""
    if one.cell is not other.cell:
        return SPLIT if decision == JOIN or (one.cell and one.cell.column == WHOLE) else decision
    if one.cell and one.cell.column == WHOLE:
        return JOIN
    if one.sort not in _TEXTS:
        return SPLIT
    styles = one.place.styles
    if other.sort not in _TEXTS:
        is_label = one.text[-1] in COLONS or (other.sort == shown.CONTROL and styles & places.TERM)
        return CAPTION if decision == CAPTION or is_label else SPLIT
    if decision == JOIN:
        is_struck = (styles ^ other.place.styles) & places.STRUCK and len(one.text) < 20
        return SPLIT if is_struck or (other.gap == Gap.COLUMN and other.place.depth < 4) else JOIN
    if decision == CAPTION:
        return SPLIT if styles & places.BUTTON and not styles & places.HEADING else CAPTION
    if (styles | other.place.styles) & places.RAISED and not other.gap and not marks:
        return JOIN
    return CAPTION if one.text in PREPOSITIONS and other.gap <= Gap.SPACE else SPLIT
