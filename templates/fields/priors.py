"""Log odds for what holds on most sites, and is too rare in the labels to be learnt well.

They are added to the classifiers' scores. Each is a product of features that lie between 0 and 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from segmenter.models.classifiers import Array
from segmenter.page import Gap
from segmenter.templates.fields.boundaries import CAPTION_FEATURES, FEATURES

Feature = Callable[[str], Array]

_AT = {name: at for at, name in enumerate((*FEATURES, *CAPTION_FEATURES))}
_SENTENCE = math.log(60)  # characters

FOR_CAPTION = {
    "term and definition": 6.0,
    "heading of a section": 3.5,
    "one of a row of captions": 3.5,
    "recurring, with a colon": 4.0,
    "bare words in a list": -0.5,
    "phrase that ends in a preposition": 3.0,
    "title": -9.0,
    "usual value": -5.0,
    "before a heading": -4.0,
    "word in a sentence": -4.0,
    "colon in running text": -4.0,
    "of one record of a list": -6.0,
    "rare, in the middle of a line": -4.0,
}
FOR_JOIN = {
    "tags": 2.0,
    "parts of a date or an amount": 5.0,
    "lines of a cell": 5.0,
    "unbroken in a cell": 5.0,
    "detail page": 0.5,
    "section": 2.0,
    "items of a list": 5.0,
    "paragraphs": 2.0,
    "preformatted lines": 4.0,
    "after a price": -3.5,
    "price under a title": -5.0,
    "end of a title": -5.0,
    "next section": -9.0,
    "end of a fact": -6.0,
    "address on its own line": -5.0,
    "words with no space": -4.0,
    "copy": -9.0,
    "link to read on": -5.0,
    "recurring first word": -2.5,
    "constant words that end a line": 3.0,
    "date after a link": -2.5,
    "link in brackets": -4.0,
    "links to different things": -4.0,
}


def features_of(rows: Array) -> Feature:
    return lambda name: rows[:, _AT[name]]


def for_captions(of: Feature) -> Array:
    detail, fixed, colon = of("detail_page"), of("left_fixed"), of("left.ends_colon")
    is_short = of("left.caption_like") * (1 - of("left.is_link"))
    is_usual = np.maximum(fixed, of("left.recurs_anywhere") > 0) + (of("records") == 1)
    heads = np.maximum(of("left.is_heading") - of("left.is_h1"), of("left.is_term"))
    heads = heads * (of("right.is_heading") + of("right.is_term") == 0)
    has_twins = of("opens_parent") * of("closes_parent") * (of("fixed_twins") > 1.5) * (of("right.recurs") < 0.9)
    is_rare = (of("records") > 2) * (of("left.recurs_anywhere") == 0)
    holds = {
        "term and definition": of("term_pair") * is_short * np.maximum(detail, fixed),
        "heading of a section": heads * detail * is_usual * is_short,
        "one of a row of captions": has_twins * (1 - of("left.is_heading")) * fixed * is_short,
        "recurring, with a colon": colon * fixed * is_short * (1 - of("right.ends_colon")) * of("opens_parent"),
        "bare words in a list": (1 - colon) * (1 - detail),
        "before a heading": (1 - colon) * of("right.is_heading") * (1 - of("left.is_term")),
        "phrase that ends in a preposition": of("left.preposition")
        * fixed
        * is_short
        * of("opens_parent")
        * of("right.in_line"),
        "of one record of a list": is_rare * (1 - detail) * (1 - of("term_pair")) * (of("fixed_twins") < 1.5),
        "rare, in the middle of a line": (of("records") > 2)
        * (of("left.recurs_anywhere") < 0.3)
        * of("left.in_line")
        * (1 - of("first"))
        * (of("before.characters") > 3),
        "usual value": of("left.stock_value") * (1 - colon) * (1 - of("left.is_term")),
        "title": (1 - colon) * (1 - detail) * of("first") * of("left.is_heading"),
        "word in a sentence": (1 - colon)
        * of("left.opens_lower")
        * of("left.in_line")
        * (of("before.characters") > 3.5),
        "colon in running text": is_rare * (1 - of("term_pair")) * (of("right.characters") > _SENTENCE),
    }
    return np.asarray(sum(FOR_CAPTION[name] * holds[name] for name in holds))


def for_joins(of: Feature) -> Array:
    detail, gap, siblings = of("detail_page"), of("gap"), of("same_branch")
    are_alike = siblings * of("same_kind") * (of("left.opens_digit") < 0.5) * of("same_place")
    are_plain = siblings * (1 - of("right.is_classed")) * (1 - of("right.linked"))
    are_numbers = of("left.opens_digit") * of("same_kind") * of("right.opens_digit")
    varies = of("parent_variation") > 0.1
    is_prose = np.maximum(of("around.is_prose"), detail * of("under_heading"))
    after_price = of("left.price") * (1 - of("right.price")) * (1 - of("right_branch.is_loose"))
    in_title = np.maximum(of("around.is_heading"), of("around.is_link"))
    is_marked = np.maximum.reduce([of(f"{side}.is_{style}") for side in ("left", "right") for style in _EMPHASES])
    are_two_links = of("left.linked") * of("right.linked") * (1 - of("same_link"))
    has_address = np.maximum(of("left.address"), of("right.address")) * (1 - of("same_kind"))
    holds = {
        "tags": are_alike * of("alike_links") * varies,
        "parts of a date or an amount": of("completes") * (gap < Gap.BLOCK),
        "lines of a cell": of("in_headed_cell")
        * are_plain
        * (1 - are_numbers)
        * (1 - of("left.date") * (1 - of("right.date"))),
        "unbroken in a cell": of("in_headed_cell") * (gap == Gap.NONE) * of("mark.slash"),
        "detail page": detail,
        "section": detail * of("under_heading"),
        "items of a list": detail
        * siblings
        * of("left_branch.is_item")
        * varies
        * (of("right_branch.pieces") < 1)
        * (of("right_branch.recurs") < 0.5)
        * (1 - of("right_branch.ends_colon")),
        "paragraphs": siblings
        * (gap >= Gap.BLOCK)
        * of("left_branch.is_paragraph")
        * varies
        * (of("parent.characters") > _SENTENCE + 1)
        * (of("left_branch.characters") > _SENTENCE),
        "preformatted lines": of("same_node")
        * of("around.is_pre")
        * (gap >= Gap.LINE)
        * np.maximum(detail, of("captioned")),
        "after a price": after_price * (of("right.recurs") < 0.3) * (1 - of("around.is_prose")),
        "price under a title": in_title * of("right.price") * (1 - of("left.price")) * (gap >= Gap.LINE),
        "end of a title": np.maximum(of("left.is_h1"), of("left.is_heading") * (1 - detail))
        * (1 - of("around.is_heading"))
        * (gap == Gap.BLOCK)
        * (1 - siblings),
        "next section": of("right.is_heading")
        * (1 - of("around.is_heading"))
        * np.maximum(of("right.recurs") > 0.3, of("like_caption")),
        "end of a fact": of("leaves_caption"),
        "address on its own line": has_address * (gap >= Gap.LINE) * of("captioned") * (1 - is_prose),
        "words with no space": (gap == Gap.NONE)
        * of("mark.")
        * of("left.ends_word")
        * of("right.opens_upper")
        * of("right.is_classed")
        * (1 - is_marked),
        "date after a link": of("left.linked") * (1 - of("right.linked")) * of("right.date") * (1 - of("left.date")),
        "link in brackets": of("mark.bracket") * are_two_links,
        "links to different things": are_two_links * (1 - of("alike_links")) * (of("left.recurs") > 0.8),
        "constant words that end a line": of("right.opens_lower")
        * (of("right.recurs") > 0.8)
        * (gap == Gap.SPACE)
        * of("mark.")
        * (1 - of("right.linked"))
        * of("closes_parent")
        * of("left.opens_digit"),
        "link to read on": of("right.linked")
        * (1 - of("left.linked"))
        * (of("right.recurs_in_place") > 0.9)
        * of("closes_parent")
        * (of("left.characters") > _SENTENCE),
        "recurring first word": (of("right.opening_recurs") > 0.7)
        * (of("right.recurs") < 0.3)
        * of("right.opens_upper")
        * (1 - of("same_node"))
        * (1 - is_prose),
        "copy": of("same_text") * (gap >= Gap.LINE) * (1 - detail),
    }
    return np.asarray(sum(FOR_JOIN[name] * holds[name] for name in holds))


_EMPHASES = ("highlight", "bold", "italic", "raised")
