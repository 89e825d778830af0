import gc
import pickle

import lxml.html
import pytest

from segmenter import Limits, Page, SegmenterError
from segmenter.errors import LimitError
from segmenter.page import LeafKind
from segmenter.page.tokens import TokenType, token_types, tokenize, words


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Fresh<em>water</em> <b>fish</b></p><p>two</p>", "Freshwater fish two"),
        ("one<br>two<table><tr><td>a<td>b</table>", "one two a b"),
        ("<b>one </b><i>two</i><u> </u>three", "one two three"),
        ("$<!-- -->12", "$12"),
        ("a<script>x()</script><style>p{}</style><select><option>o</select><noscript>n</noscript>b", "ab"),
        ('a <i hidden>x</i><i style="color:red; DISPLAY: none">y</i><i class="k sr-only">z</i>b', "a b"),
        ('<i class="d-none">x</i><i class="hidden md:block">wide</i>', "wide"),
        ('<i class="hidden 2xl:table-cell">a</i> <i class="d-none d-xxl-table-cell">b</i><i class=tw-hidden>c', "a b"),
        ("<ruby>絵本<rp>(</rp><rt>えほん</rt><rp>)</rp></ruby>の<ruby>会<rt>かい</ruby>", "絵本の会"),
        ("Book&shy;keep\u200bing&nbsp;&nbsp;\u200e£1\x1b", "Bookkeeping £1"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("<p>a</p></body></html><p>b</p>", "a b"),
    ],
)
def test_visible_text(html, text):
    assert Page(html).text() == text


@pytest.mark.parametrize(
    ("css", "text"),
    [
        (".off{display:none}", "A C"),
        ("/* .on{display:none} */ #c, p > i.off { color: red; visibility: hidden }", "A"),
        ("div .off{display:none} div > .on{display:none}", "A C"),
        ("i[data-state=b]{display:none}", "A C"),
        (".tab{display:none} .tab.on{display:inline}", "A C"),
        (".tab.on{display:inline} .tab{display:none!important}", "C"),
        (".tab{display:none} .tab:first-child{display:inline}", "A B C"),
        (".off{display:none} p:hover .off{display:inline}", "A B C"),
        (".off{display:none} @media (min-width:90em){.\\32 xl\\:show{display:inline}}", "A B C"),
        ("@media print{.off{display:none}} @media (max-width:40em){.on{display:none}}", "A B C"),
        ("@media screen{.off{display:none}} .on::before{display:none} i:not(.on){display:none}", "A C"),
        ("u{display:none} body{display:none} }}{", "A B C"),
    ],
)
@pytest.mark.parametrize("read", [str, lxml.html.fromstring])
def test_a_pages_own_style_counts(css, text, read):
    body = '<i class="tab on">A</i> <i class="tab off 2xl:show" data-state=b>B</i> <u id=c style="display:inline">C</u>'
    unused = "<style media=print>i{display:none}</style><noscript><style>i{display:none}</style></noscript>"
    page = Page(read(f"<html><style>{css}</style><body>{unused}<div><p>{body}</p></div>"))
    assert page.text() == text
    assert pickle.loads(pickle.dumps(page)).text() == text


def test_records_that_a_script_pages_through_count():
    rows = [f"<li{' hidden' * (n > 1)}><b>Record number {n}</b> and its summary</li>" for n in range(6)]
    assert Page(f"<ul>{''.join(rows)}</ul>").text().count("Record") == 6
    assert Page(f"<h1>Hi</h1><ul hidden>{''.join(rows[:2])}</ul>").text().count("Record") == 2


def test_rows_that_unfold_under_each_record_stay_hidden():
    pair = "<tr><td>A shown row with plenty of text in it</td></tr><tr hidden><td>More about the row above it</td></tr>"
    assert "More" not in Page(f"<table>{pair * 4}</table>").text()


def test_leaves_are_text_images_and_bare_links():
    page = Page('<a href="a"><img src="i.png">A</a><a href="b"><i></i></a><a href="#">C</a>', "https://x.example/")
    assert [(leaf.kind, page.link_url(leaf.link)) for leaf in page.leaves] == [
        (LeafKind.IMAGE, "https://x.example/a"),
        (LeafKind.TEXT, "https://x.example/a"),
        (LeafKind.LINK, "https://x.example/b"),
        (LeafKind.TEXT, None),
    ]


@pytest.mark.parametrize(
    "item", ['<div class="r">x<div class="c"/></div>', '<div class="r">x<div class="c"/></div></div>']
)
def test_a_self_closed_div_does_not_nest_the_records(item):
    page = Page(f"<div>{item * 3}</div>")
    records = [node for node in page.nodes if node.classes == ["r"]]
    assert [page.text_of(node) for node in records] == ["x"] * 3
    assert len({node.parent for node in records}) == 1


def test_a_deep_page_pickles_whole():
    page = Page("<div>" * 1500 + "<b>a</b> <b>b</b>c", "https://x.example/")
    copy = pickle.loads(pickle.dumps(page))
    assert (copy.text(), copy.url, len(copy.nodes)) == ("a bc", page.url, len(page.nodes))


def test_the_parser_and_a_replay_build_the_same_nodes():
    def described(page):
        return [
            (node.tag, node.attrs, node.depth, node.end, node.text, node.space_before, node.space_last)
            for node in page.nodes
        ]

    page = Page("<ul> <li hidden>o<!-- x -->ne</li>\n<li><b>two</b> <script>code</script> three<br> </ul>")
    assert [child.tag for child in page.find("li")[1].children] == ["b", "script", "#text", "br"]
    assert page.find("li")[0].attrs == {"hidden": ""}
    assert [node.text for node in page.nodes if node.text] == ["one", "two", " three"]
    assert described(pickle.loads(pickle.dumps(page))) == described(page)


def test_an_lxml_tree_is_read_as_it_stands():
    tree = lxml.html.fromstring("<div><table><tr><td>a<!-- c -->b</td></tr></table><p>c</p>d</div>")
    page = Page(tree)
    assert (page.text(), page.find("tbody")) == ("ab c d", [])


def test_within_shows_one_region_even_a_hidden_one():
    page = Page('<p>a longer text before</p><div hidden><ul id="r" @x="1"><li>one<li>two</ul></div><p>after</p>')
    for selector in ("#r", "//ul[@id='r']"):
        part = page.within(page.elements.select(selector))
        assert part.text() == pickle.loads(pickle.dumps(part)).text() == "one two"


@pytest.mark.parametrize("selector", ["ul >", "//ul[", "//ul/@id", "//ul/text()", "p::text"])
def test_a_bad_selector_is_named(selector):
    with pytest.raises(SegmenterError, match="selector"):
        Page("<ul id=r>a</ul>").elements.select(selector)


@pytest.mark.parametrize(
    ("html", "limits", "name"),
    [
        ("<div>" * 200_000, Limits(), "depth"),
        ("<div>" * 60, Limits(depth=50), "depth"),
        ("<ul>" + "<li>x" * 400_000, Limits(), "elements"),
        ("<i>x</i>" * 60, Limits(elements=50), "elements"),
        ("".join(f"<p><b id={n}>x" for n in range(5000)), Limits(), "elements"),
        ("x" * 101, Limits(page_bytes=100), "page_bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_page_past_a_limit_is_refused_with_the_way_out(html, limits, name):
    with pytest.raises(LimitError, match=f"Limits.{name}=N"):
        Page(html, limits=limits)


def test_unclosed_tags_of_a_long_old_table_are_not_taken_for_depth():
    assert len(Page("<table>" + "<tr><td><font size=2>a<td><b>b" * 4000).leaves) == 8000


def test_tokens_in_any_script():
    assert tokenize("Dr. O'Neil, 221B") == ["Dr", ".", "O", "'", "Neil", ",", "221", "B"]
    assert words("ＳＡＬＴ Straße 東京 हिन्दी") == ["salt", "strasse", "東", "京", "हिन्दी"]
    assert token_types("(740) 555") == TokenType.NUMERIC | TokenType.PUNCTUATION
    assert token_types("Ёж спит") == TokenType.ALPHABETIC | TokenType.CAPITALISED | TokenType.LOWER_CASE
    assert (token_types("東京"), token_types("")) == (TokenType.ALPHABETIC, TokenType.HTML)


@pytest.mark.parametrize("enabled", [True, False])
def test_the_cycle_collector_is_left_as_it_was_found_even_by_a_refusal(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        Page("<p>one")
        with pytest.raises(LimitError):
            Page("<div>" * 9, limits=Limits(depth=5))
        assert gc.isenabled() is enabled
    finally:
        gc.enable()
