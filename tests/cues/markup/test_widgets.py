"""Icons, raised text and redirecting links are read as a person would read them, or not at all."""

import pytest

from segmenter.cues.controls.urls import redirect_target
from segmenter.cues.markup.raised import raised_text
from segmenter.cues.markup.widgets import shown_by
from segmenter.cues.values.kinds import kind_of
from segmenter.page import Page


def shown(markup):
    page = Page(f"<table><tr><td>{markup}</table>")
    found = shown_by(page, page.find("td")[0].children[0])
    return found[1][0] if found else ""


@pytest.mark.parametrize(
    ("full", "empty", "grades"),
    [
        ("bi bi-star-fill", "bi bi-star", ["0", "2", "5"]),
        ("fas fa-star", "far fa-star", ["0", "2", "5"]),
        ("fas fa-star text-warning", "fas fa-star text-secondary", ["0", "2", "5"]),
        ("star checked", "star unchecked", ["0", "2", "5"]),
        ("star c1", "star c2", ["", "", ""]),
        ('star" style="color:#fc0', 'star" style="color:#ccc', ["", "", ""]),
    ],
)
def test_a_row_of_stars(full, empty, grades):
    rows = (f'<i class="{full}"></i>' * count + f'<i class="{empty}"></i>' * (5 - count) for count in (0, 2, 5))
    assert [shown(f"<span class=rating>{row}</span>") for row in rows] == grades


@pytest.mark.parametrize(
    ("classes", "value"),
    [
        ("fa fa-2x fa-check", "Yes"), ("no-print bi bi-check-circle-fill", "Yes"), ("fa-solid fa-circle-xmark", "No"),
        ("bi bi-x-lg", "No"), ("fab fa-x-twitter", ""), ("icon-no-smoking", ""), ("icon-check disabled", ""),
    ],
)  # fmt: skip
def test_ticks_and_crosses(classes, value):
    assert shown(f'<i class="{classes}"></i>') == value


@pytest.mark.parametrize(
    ("below", "read"),
    [
        ("", "^3"), ("<p>3. Counted in winter</p>", ""), ("<p><sup>3</sup> counted in winter", ""),
        ("<p>³ Counted in winter</p>", ""), ("<p>3 rooms<p>3 May 2021<p>3 Ferry Lane<p>2. An estimate", "^3"),
    ],
)  # fmt: skip
def test_a_raised_number_is_a_footnote_mark_only_if_there_is_a_note(below, read):
    page = Page(f"<p>120<sup>3</sup></p>{below}")
    assert raised_text(page, page.leaves[1]) == read


@pytest.mark.parametrize(
    "link",
    [
        "out?url=https%3A%2F%2Foak.example.org%2Fa&sig=1", "out?u=https%253A%252F%252Foak.example.org%252Fa",
        "r?from=https%3A%2F%2Fsharon.example.com%2Flist&to=https://oak.example.org/a", "away?https://oak.example.org/a",
        "go/https://oak.example.org/a", "go/7/https%3A%2F%2Foak.example.org%2Fa",
        "go?t=aHR0cHM6Ly9vYWsuZXhhbXBsZS5vcmcvYQ", "go/aHR0cHM6Ly9vYWsuZXhhbXBsZS5vcmcvYQ==",
    ],
)  # fmt: skip
def test_the_target_of_a_redirect(link):
    assert redirect_target(f"https://sharon.example.com/{link}") == "https://oak.example.org/a"


@pytest.mark.parametrize("link", ["share?u=https://oak.example.org/", "find?q=oak.example.org", "go?t=aHR0c!", "a/b"])
def test_other_links_have_no_target(link):
    assert redirect_target(f"https://example.com/{link}") is None


def test_names_are_no_months():
    assert [kind_of(word) for word in ("Mary", "Jane", "Mario", "Julie", "March", "Sept.")] == [""] * 4 + ["month"] * 2
