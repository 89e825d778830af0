"""Leaves end inside a text node at separators, and in `pre` at line ends and column gaps."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmenter.page import Gap, Page


def texts(html):
    return [leaf.text for leaf in Page(html).leaves]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Ada ~ Oxby | 555", ["Ada", "~", "Oxby", "|", "555"]),
        ("Ada•Oxby", ["Ada", "•", "Oxby"]),
        ("a / b / c / d", ["a", "/", "b", "/", "c", "/", "d"]),
        ("a; b; c; d", ["a", ";", "b", ";", "c", ";", "d"]),
        ("Salt - a history", ["Salt - a history"]),
        ("~5 km, a|b, col·lecció", ["~5 km, a|b, col·lecció"]),
        ("two  spaces\nand a line", ["two spaces and a line"]),
    ],
)
def test_separators_are_leaves_of_their_own(text, pieces):
    assert texts(f"<p>{text}</p>") == pieces


@pytest.mark.parametrize("opening", ["<pre>", '<div style="white-space: pre-wrap">'])
def test_white_space_that_shows_makes_gaps(opening):
    page = Page(f"{opening}Ada Quill   12 Elm\n<a href=x>Bram</a>\t<b>Oxby</b>\n\n<i>Cleo</i> Sato")
    assert [(leaf.gap, leaf.text) for leaf in page.leaves] == [
        (Gap.BLOCK, "Ada Quill"),
        (Gap.COLUMN, "12 Elm"),
        (Gap.LINE, "Bram"),
        (Gap.COLUMN, "Oxby"),
        (Gap.BLANK_LINE, "Cleo"),
        (Gap.SPACE, "Sato"),
    ]


@given(st.sampled_from(["p", "pre"]), st.lists(st.sampled_from([*"ab ~|•;-\n\t\xa0", " - ", "; "]), max_size=30))
def test_the_pieces_join_to_the_text(tag, pieces):
    text = "".join(pieces)
    assert Page(f"<{tag}>{text}</{tag}>").text() == " ".join(text.split())
