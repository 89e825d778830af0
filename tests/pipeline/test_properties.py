"""What holds for any page."""

import re
from itertools import pairwise

import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st

import segmenter
from segmenter import Page, SegmenterError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
TAGS = "a b br dd div dl dt h2 hr img li p span table td th tr ul".split()
TEXTS = ["Ada Quill", "$4.50", "Price:", " ", "12 results", "東京", "next", "2031-03-04", "|", "&amp;", "No results"]
ATTRIBUTES = ["", "", ' class="item"', ' href="/item/1"', ' href="?page=2"', " hidden", ' rowspan="3"', ' colspan="x"']
pieces = st.one_of(
    st.builds("<{}{}>".format, st.sampled_from(TAGS), st.sampled_from(ATTRIBUTES)),
    st.builds("</{}>".format, st.sampled_from(TAGS)),
    st.sampled_from(TEXTS),
    st.just("word {n}"),
    st.just('<a href="/item/{n}">Item {n}</a>'),
)
soup = st.lists(pieces, max_size=14).map("".join)


@st.composite
def pages(draw):
    """Tag soup with a repeated stretch in it, so that most pages have a list."""
    record = draw(soup)
    records = [
        record.replace("{n}", str(n)) + draw(st.sampled_from(["", "", *TEXTS])) for n in range(draw(st.integers(0, 7)))
    ]
    return "<body>" + draw(soup) + "".join(records) + draw(soup)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    details = {f"/item/{n}": f"<h1>Item {n}</h1><p>word {n}</p><p>{TEXTS[n]}</p>" for n in range(6)}
    return samples.save(tmp_path_factory.mktemp("site"), details)


@seeded
@given(st.binary(max_size=300) | st.builds(bytes.__add__, pages().map(str.encode), st.binary(max_size=20)))
def test_any_bytes_give_a_result_or_one_of_our_errors(data):
    try:
        result = segmenter.extract(Page(data))
    except SegmenterError as error:
        assert str(error)
    else:
        assert result.records or result.warnings


@pytest.mark.parametrize("method", ["auto", "csp", "hmm"])
@seeded
@given(html=pages())
def test_records_keep_page_order_and_cells_are_page_text(site, method, html):
    page = Page(html, samples.ORIGIN + "/list")
    result = segmenter.extract(page, method, details=True, saved=site)
    assert 0 <= result.confidence <= 1
    for found in result.lists:
        spans = found.segmentation.spans
        assert all(0 <= span.start < span.stop <= len(page.leaves) for span in spans)
        assert all(one.stop <= other.start for one, other in pairwise(spans))
    shown = page.text().replace(" ", "")
    for record in result:
        assert record.text.replace(" ", "") in shown
        # A cell may list several values of its record, so it is checked word by word.
        cells = [value for value in record.fields.values() if "://" not in value]
        assert all(word in shown for value in cells for word in re.findall(r"\w+", value))


def respell(html, encoding, line_end, upper, indent):
    html = re.sub(r'<meta charset="[^"]*">', f'<meta charset="{encoding}">', html)
    html = re.sub(r"</?[a-z][a-z0-9]*", lambda tag: tag[0].upper(), html) if upper else html
    html = re.sub(r"(?=<(?:tr|td|li|dt|dd|div|p|h\d)\b)", "\n", html, flags=re.IGNORECASE) if indent else html
    return html.replace("\n", line_end + indent).encode(encoding, "xmlcharrefreplace")


@settings(seeded, max_examples=60)
@given(
    name=st.sampled_from(sorted(samples.CASES)),
    method=st.sampled_from(["auto", "csp"]),
    encoding=st.sampled_from(["utf-8", "utf-16", "windows-1252", "koi8-r", "shift_jis"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    upper=st.booleans(),
    indent=st.sampled_from(["", "  ", "\t\t"]),
)
def test_spelling_the_markup_another_way_changes_nothing(name, method, encoding, line_end, upper, indent):
    saved, url = samples.CASES[name].saved, samples.url_of(name)
    original = Page((saved / "list-1.html").read_bytes(), url)
    respelled = Page(respell(original.html, encoding, line_end, upper, indent), url)
    expected = segmenter.extract(original, method, saved=saved)
    found = segmenter.extract(respelled, method, saved=saved)
    assert expected.records
    assert (found.records, found.confidence) == (expected.records, expected.confidence)
