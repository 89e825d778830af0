"""Log odds for what holds on most sites, and is too rare in the labels to be learnt well.

They are added to the classifiers' scores. Each counts as far as all of its conditions hold, which lie between 0 and 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from segmenter.models.classifiers import Array
from segmenter.page import Gap
from segmenter.templates.fields.split.neighbours import CAPTION_FEATURES, FEATURES

Feature = Callable[[str], Array]

_AT = {name: at for at, name in enumerate((*FEATURES, *CAPTION_FEATURES))}
_SLIGHT, _WEAK, _FAIR, _STRONG, _CERTAIN = 0.5, 2.5, 4.0, 5.5, 9.0
_SENTENCE = math.log(60)  # characters


def features_of(rows: Array) -> Feature:
    return lambda name: rows[:, _AT[name]]


def _prior(odds: float, *conditions: Array) -> Array:
    return np.asarray(math.prod(conditions, start=odds))


def for_captions(of: Feature) -> Iterator[Array]:
    """That the text on the left is the caption of what follows."""
    detail, fixed, colon = of("detail_page"), of("left_fixed"), of("left.ends_colon")
    is_short = of("left.caption_like") * (1 - of("left.is_link"))
    # A `dt` or `th`, and the heading of a section that other detail pages have too.
    yield _prior(_STRONG, of("term_pair"), is_short, np.maximum(detail, fixed))
    is_usual = np.maximum(fixed, of("left.recurs_anywhere") > 0) + (of("records") == 1)
    heads = np.maximum(of("left.is_heading") - of("left.is_h1"), of("left.is_term"))
    yield _prior(_FAIR, heads, of("right.is_heading") + of("right.is_term") == 0, detail, is_usual, is_short)
    # Constant words that open their element: with a colon, before a preposition's object, or one of a row of such.
    opens = fixed * is_short * of("opens_parent")
    yield _prior(_FAIR, opens, colon, 1 - of("right.ends_colon"))
    yield _prior(_WEAK, opens, of("left.preposition"), of("right.in_line"))
    has_twins = of("closes_parent") * (of("fixed_twins") > 1.5)
    yield _prior(_WEAK, opens, has_twins, of("right.recurs") < 0.9, 1 - of("left.is_heading"))
    # With no colon, constant words may as well be a value, above all "In stock" and its like, or before a heading.
    is_bare = (1 - colon) * (1 - of("left.is_term"))
    yield _prior(-_SLIGHT, 1 - colon, 1 - detail)
    yield _prior(-_STRONG, is_bare, of("left.stock_value"))
    yield _prior(-_FAIR, is_bare, of("right.is_heading"))
    yield _prior(-_FAIR, is_bare, of("same_branch"), of("left_branch.is_item"))  # the first item of a list
    # A colon in one record's running text.
    is_unique = (of("records") > 2) * (of("left.recurs_anywhere") == 0) * (1 - of("term_pair"))
    yield _prior(-_FAIR, is_unique, np.maximum(of("right.characters") > _SENTENCE, 1 - detail))


def for_joins(of: Feature) -> Iterator[Array]:
    """That two pieces are one value."""
    detail, gap, siblings = of("detail_page"), of("gap"), of("same_branch")
    # The parts of a date or an amount.
    yield _prior(_STRONG, of("completes"), gap < Gap.BLOCK)
    # The plain lines of a table's cell, and a pair such as "3/4" in it.
    are_plain = siblings * (1 - of("right.is_classed")) * (1 - of("right.linked"))
    are_numbers = of("left.opens_digit") * of("same_kind") * of("right.opens_digit")
    ends_date = of("left.date") * (1 - of("right.date"))
    yield _prior(_STRONG, of("in_headed_cell"), are_plain, 1 - are_numbers, 1 - ends_date)
    yield _prior(_STRONG, of("in_headed_cell"), gap == Gap.NONE, of("mark.slash"))
    # Running text: a section, paragraphs whose number varies, and the lines of a `pre`.
    yield _prior(_SLIGHT, detail)
    yield _prior(_WEAK, detail, of("under_heading"))
    is_long = (of("parent.characters") > _SENTENCE + 1) * (of("left_branch.characters") > _SENTENCE)
    yield _prior(_WEAK, siblings, of("left_branch.is_paragraph"), of("parent_variation") > 0.1, is_long)
    yield _prior(_FAIR, of("same_node"), of("around.is_pre"), gap >= Gap.LINE, np.maximum(detail, of("captioned")))
    yield from _for_ends(of)


def _for_ends(of: Feature) -> Iterator[Array]:
    gap = of("gap")
    # A section ends at the next one's heading, and a fact with its block.
    is_next = np.maximum(of("right.recurs") > 0.3, of("like_caption"))
    yield _prior(-_CERTAIN, of("right.is_heading"), 1 - of("around.is_heading"), is_next)
    yield _prior(-_STRONG, of("leaves_caption"))
    # A price on a line of its own in a title's element.
    in_title = np.maximum(of("around.is_heading"), of("around.is_link"))
    yield _prior(-_STRONG, in_title, of("right.price"), 1 - of("left.price"), gap >= Gap.LINE)
    # Words that only a style sheet keeps apart, and words that open a field in most records, such as "Starring".
    is_stressed = np.max([of(f"right.is_{style}") for style in ("highlight", "bold", "italic", "raised")], axis=0)
    is_glued = (gap == Gap.NONE) * of("mark.") * of("left.ends_word") * of("right.is_classed")
    yield _prior(-_FAIR, is_glued, of("right.opens_upper"), 1 - is_stressed)
    is_prose = np.maximum(of("around.is_prose"), of("detail_page") * of("under_heading"))
    opens_alike = (of("right.opening_recurs") > 0.7) * (of("right.recurs") < 0.3)
    yield _prior(-_WEAK, opens_alike, of("right.opens_upper"), 1 - of("same_node"), 1 - is_prose)
    # After a link: a date, a link in brackets, or a link of another kind. After running text: "read more".
    left, right = of("left.linked"), of("right.linked")
    yield _prior(-_WEAK, left, 1 - right, of("right.date"), 1 - of("left.date"))
    is_other = np.maximum(of("mark.bracket"), (1 - of("alike_links")) * (of("left.recurs") > 0.8))
    yield _prior(-_FAIR, left, right, 1 - of("same_link"), is_other)
    reads_on = right * (of("right.recurs_in_place") > 0.9) * of("closes_parent")
    yield _prior(-_STRONG, 1 - left, of("left.characters") > _SENTENCE, reads_on)
