"""Which neighbours belong together, and which text is the caption of another."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from segmenter.cues.markup import widgets
from segmenter.cues.markup.captions import COLONS
from segmenter.cues.values.kinds import CURRENCY, kind_of
from segmenter.lazy import regex
from segmenter.models.classifiers import Array, Boosted, by_name
from segmenter.page import Gap
from segmenter.templates.fields.read import places
from segmenter.templates.fields.read.pieces import LIST, RAISED, WORDS, Piece, RecordPieces
from segmenter.templates.fields.split.neighbours import FEATURES, JOIN_FEATURES, Boundaries
from segmenter.templates.fields.split.optional import Caption

SPLIT, JOIN, CAPTION = range(3)
Decisions = dict[Hashable, int]  # by kind of boundary

_TEXTS = (WORDS, RAISED, widgets.PANEL)
_GAP = FEATURES.index("gap")
_PREFIX = regex(r"[A-Z]{1,5}[-/_]?|[a-z]")
_SUFFIX = regex(r"(?:[kKMB]|[bm]n|[ap]m|[AP]M)(?: |$)")
_SENTENCE_CHARACTERS = 40  # in a text that is so long, words are struck out within one value


def decide(
    found: Boundaries, records: Sequence[RecordPieces], captions: Boosted, joins: Boosted, earlier: Decisions
) -> list[int]:
    """What lies before each piece, and after the last. A kind that earlier pages had is decided as it was there."""
    row = found.row
    before = [SPLIT] * (len(row.pieces) + 1)
    if not found.kinds:
        return before
    features = found.features()
    odds = caption_odds(found, features, captions)
    rows = np.concatenate([features, found.caption_features(odds)], axis=1)
    is_joined = joins.score(by_name(rows, JOIN_FEATURES, joins.features)) > 0
    fresh = np.where(found.means(odds[:, None])[:, 0] > 0, CAPTION, is_joined)
    decided = [earlier.setdefault(key, decision) for key, decision in zip(found.kinds, fresh.tolist(), strict=True)]
    numbers, is_usual = row.record.tolist(), row.is_usual.tolist()
    for at, kind in zip(found.right.tolist(), found.kind.tolist(), strict=True):
        one, other, record = row.pieces[at - 1], row.pieces[at], records[numbers[at]]
        if at in row.continued or other.type == RAISED or (not other.gap and _goes_on(one, other, row.marks[at])):
            before[at] = JOIN
        elif one.type not in _TEXTS or other.type not in _TEXTS:
            is_title = at - 1 == row.starts[numbers[at]] and not row.is_fixed[at - 1]  # two records may share one
            before[at] = _beside_widget(decided[kind], one, other, is_usual=is_usual[at - 1] and not is_title)
        elif isinstance(one.label, Caption) and isinstance(other.label, Caption):
            before[at] = JOIN if one.label == other.label and other.gap <= Gap.SPACE else SPLIT
        elif decided[kind] == JOIN:
            before[at] = SPLIT if _are_kept_apart(one, other, is_marked=bool(row.marks[at])) else JOIN
        elif one.place.path == other.place.path and _are_items(one, other):
            before[at] = SPLIT
        elif (decided[kind] == CAPTION or one.text[-1] in COLONS) and _is_searched(one, record):
            before[at] = JOIN if other.gap <= Gap.SPACE else SPLIT  # all hits have it, and the next search's will not
        elif one.cell is other.cell or not (one.cell and one.cell.slot) or one.is_term:  # no plain cell is a caption
            before[at] = decided[kind]
    return before


def caption_odds(found: Boundaries, features: Array, captions: Boosted) -> Array:
    """For each boundary. A fixed text is a caption in all its records or in none, and has its value in one place."""
    odds = captions.score(by_name(features, FEATURES, captions.features))
    row, left, kind = found.row, found.right - 1, found.kind
    in_line, text = features[kind, _GAP] < Gap.LINE, row.text[left]
    group = np.where(row.is_fixed[left], len(odds) + 2 * text + in_line, kind)
    pooled = np.bincount(group, odds[kind])[group] / np.bincount(group)[group]
    # Where its value is often on its own line, the next line is no value of it.
    is_often_in_line = (3 * np.bincount(text, in_line & (pooled > 0)) > np.bincount(text))[text]
    is_empty = is_often_in_line & ~in_line & row.is_recurring_caption[left]
    return np.asarray(np.where(is_empty, -abs(pooled), pooled))


def _goes_on(one: Piece, other: Piece, marks: Sequence[Piece]) -> bool:
    """Whether two texts that touch are one word: by a raised, lowered or highlighted part, a prefix or a suffix."""
    if one.type == RAISED:
        return True
    if marks or not one.type == other.type == WORDS or one.text[-1] in COLONS:
        return False
    if "sub" in (one.place.parent.tag, other.place.parent.tag):
        return True
    if one.text[-1].isdigit() and (_SUFFIX.match(other.text) or _are_highlighted_digits(one, other)):
        return True
    box = other.place.parent
    is_plain = box.parent is one.place.parent and not box.own & (places.CLASSED | places.LINK)
    return is_plain and _PREFIX.fullmatch(one.text) is not None and other.text[0].isdigit()


def _are_highlighted_digits(one: Piece, other: Piece) -> bool:
    return other.text[0].isdigit() and bool((one.place.styles ^ other.place.styles) & places.HIGHLIGHT)


def _beside_widget(decision: int, one: Piece, other: Piece, *, is_usual: bool) -> int:
    """A control, an icon or an inner list is a whole value, and no caption."""
    if one.type not in _TEXTS:
        return SPLIT
    titles = places.TERM | places.HEADING | places.BOLD if other.type == LIST else places.TERM
    is_titled = other.type in (LIST, widgets.CONTROL) and is_usual and one.place.styles & titles
    return CAPTION if decision == CAPTION or one.text[-1] in COLONS or is_titled else SPLIT


def _are_items(one: Piece, other: Piece) -> bool:
    """Whether two texts at one path are like items of a list, of which neither is the other's caption."""
    return one.text[-1] not in COLONS and one.node.common_ancestor(other.node).tag in ("ul", "ol")


def _is_searched(piece: Piece, record: RecordPieces) -> bool:
    return piece.text.rstrip(COLONS).lower() in record.searched


def _are_kept_apart(one: Piece, other: Piece, *, is_marked: bool) -> bool:
    """Whether cells, boxes, an icon, a stroke through one, their links or their labels say that they are two values."""
    if one.cell is not other.cell or (not other.gap and not is_marked and _are_boxes(one, other)):
        return True
    if (one.place.styles ^ other.place.styles) & places.STRUCK and not _are_in_sentence(one, other):
        return True
    if one.text[-1].isdigit() and other.text[0].isdigit() and _has_icon_before(other, one):
        return True
    if one.place.styles & other.place.styles & places.LINK and _contact_of(one) != _contact_of(other):
        return True
    if not one.label or not other.label or one.label == other.label:
        return False
    return is_marked or other.gap > Gap.SPACE or (one.place.path == other.place.path and one.node is not other.node)


def _are_in_sentence(one: Piece, other: Piece) -> bool:
    """Whether two texts, of which one is struck out and no price, are on one line of an element with much text."""
    struck = one if one.place.styles & places.STRUCK else other
    size = sum(len(child.text.strip()) for child in one.node.common_ancestor(other.node).children)
    return size >= _SENTENCE_CHARACTERS and other.gap <= Gap.SPACE and kind_of(struck.text) != "price"


def _has_icon_before(piece: Piece, before: Piece) -> bool:
    """Whether it is in an element of its own that opens with an icon."""
    box = piece.node.parent or piece.node
    first = box.children[0]
    return not box.contains(before.node) and (first.start == first.stop or first.tag == "img") and bool(first.attrs)


def _contact_of(piece: Piece) -> str:
    """The scheme of its link, if that is for writing or calling."""
    scheme = piece.leaf.link.attrs.get("href", "").partition(":")[0] if piece.leaf and piece.leaf.link else ""
    return scheme if scheme in ("mailto", "tel") else ""


def _are_boxes(one: Piece, other: Piece) -> bool:
    """Whether two texts that touch are in elements of different classes, which a style sheet must be setting apart."""
    left, right = one.place.parent, other.place.parent
    if left is right or not left.own & right.own & places.CLASSED or (left.styles | right.styles) & places.HIGHLIGHT:
        return False
    is_new = other.text[0].isupper() or CURRENCY.match(other.text) is not None
    return len(one.text) > 3 < len(other.text) and one.text[-1].islower() and is_new and left.parent is right.parent
