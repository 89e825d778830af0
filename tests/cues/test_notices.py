import pytest

from segmenter.cues.status.notices import says_no_results, stated_total
from segmenter.page import Page


@pytest.mark.parametrize(
    ("html", "total"),
    [
        ("<h1>283 results for <b>salt</b></h1>", 283),
        ("Showing <b>11</b>–<b>20</b> of <b>1,283</b>", 1283),
        ("Items 1 to 25 out of about 4 000", 4000),
        ("5 jobs found", 5),
        ("87 firms match your criteria", 87),
        ("Showing 1 - 10 (87 total)", 87),
        ("Results: 41", 41),
        ("Showing all 9 products", 9),
        ("Showing the single result", 1),
        ("1.204 Treffer", 1204),
        ("Найдено 37 книг", 37),
        ("共 38 条", 38),
        ("10 results per page", None),
        ("Page 1 of 12", None),
        ("Pages 1-5 of 12", None),
        ("Open 9:00-17:00 of course", None),
        ('<div class="mini-cart"><span>3 items</span></div>', None),
        ('<a href="/next">Next 20 results</a>', None),
        ("<p>Red: 4 results<p>Blue: 9 results<p>Green: 2 results", None),
        ("<p>" + "The trial ran for years and years. " * 8 + "It gave 12 results.", None),
    ],
)
def test_stated_total(html, total):
    assert stated_total(Page(html)) == total


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("No results for <b>zinc</b>", True),
        ("0 results", True),
        ("Your search did not match any documents.", True),
        ("No products were found matching your selection.", True),
        ("Keine Treffer", True),
        ("Aucun résultat", True),
        ("没有找到相关结果", True),
        ("10 results", False),
        ("No fees, no fuss", False),
        ("<p>1-10 of 52<p>No reviews found", False),
        ('<div class="autocomplete"><p>No results</p></div>', False),
        ("<p hidden>No results</p>", False),
    ],
)
def test_no_results(html, expected):
    assert says_no_results(Page(html)) is expected
