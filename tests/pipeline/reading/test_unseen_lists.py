"""Lists that are not in a page's ordinary HTML."""

from html import escape

import pytest
from samples import ORIGIN, card, detail_pages, framed, listing, save, title

from segmenter import Page, extract, learn

MENU = "".join(f'<li><a href="/topic/{n}">{title(n + 50)}</a></li>' for n in range(12))


def titles(result):
    return [record.fields["title"] for record in result]


def rows(numbers, following=""):
    return f'<ul class="results">{"".join(map(card, numbers))}</ul>' + f'<a href="{following}">Next</a>' * bool(
        following
    )


HIDINGS = {
    "noscript": "<div id=app></div><script src=/app.js></script><noscript>{}</noscript>".format,
    "comment": "<!-- the lamps --><div><!--\n{}\n--></div>".format,
    "srcdoc": lambda html: f'<iframe srcdoc="{escape(html)}"></iframe>',
    "shadow root": "<x-list><template shadowrootmode=open><style></style>{}</template></x-list>".format,
    "slot": "<x-list><template shadowrootmode=closed><div><slot>None</slot></div></template>{}</x-list>".format,
    "stream": (
        '<!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main>'
        '<div hidden id="S:0">{}</div><script>$RC("B:0","S:0")</script><main>'
    ).format,
}


@pytest.mark.parametrize("hiding", HIDINGS)
def test_a_hidden_list_is_read_over_its_pages_and_by_a_template(tmp_path, hiding):
    pages = {"/": rows(range(5), "/?page=2"), "/?page=2": rows(range(5, 9))}
    aside = f"<aside><ul>{MENU}</ul></aside>"
    site = save(
        tmp_path, {path: framed(f"<h1>Lamps</h1>{HIDINGS[hiding](html)}") + aside for path, html in pages.items()}
    )
    for template in (None, learn(ORIGIN, saved=site)):
        result = extract(ORIGIN, pages="all", saved=site, template=template)
        assert (titles(result), result.warnings) == ([title(number) for number in range(9)], [])


@pytest.mark.parametrize("hiding", ["noscript", "comment", "srcdoc"])
@pytest.mark.parametrize(("shown", "count"), [(rows(range(4)), 4), ("<p>No results found.</p>", 0)])
def test_what_the_page_shows_comes_first(hiding, shown, count):
    hidden = HIDINGS[hiding](rows(range(20, 30))).replace("<div id=app></div>", "")
    assert len(extract(Page(framed(f"<h1>Lamps</h1>{shown}{hidden}"), ORIGIN))) == count


@pytest.mark.parametrize(
    "outer",
    [
        framed('<h1>Lamps</h1><iframe width=1 height=1 src=/pixel></iframe><iframe src="/inner/list"></iframe>'),
        "<frameset><frame src=/menu><frame src=/nested></frameset>",
    ],
)
@pytest.mark.parametrize("method", ["auto", "csp"])
def test_a_list_in_a_frame(tmp_path, outer, method):
    pages = {"/": outer, "/menu": f"<ul>{MENU}</ul>", "/nested": "<frameset><frame src=/inner/list></frameset>"}
    pages |= {"/inner/list": listing(range(5), "2"), "/inner/2": listing(range(5, 10)), **detail_pages(range(10))}
    result = extract(ORIGIN, method, "all", details=True, saved=save(tmp_path, pages))
    assert (titles(result), result.warnings) == ([title(number) for number in range(10)], [])
    assert result[9].detail_fields["stock"] == "27 left"


def test_a_frame_of_another_site_is_named_and_not_read(tmp_path):
    site = save(tmp_path, {"/": framed('<h1>Jobs</h1><iframe src="https://board.example.net/list"></iframe>')})
    assert "https://board.example.net/list" in extract(ORIGIN, saved=site).warnings[0]


def test_slots_and_streamed_values_stand_where_a_browser_shows_them():
    host = "<x-card><template shadowrootmode=open><slot name=a></slot>, <slot></slot><slot name=c>!</slot></template>"
    assert Page(f"{host}two<b slot=a>one</b><i slot=none>never</i></x-card>").text() == "one, two!"
    late = '<p>Stock: <!--$?--><template id="B:1"></template>soon<!--/$--> left</p><div hidden id="S:1">12</div>'
    assert Page(f'{late}<script>$RC("B:1","S:1")</script>').text() == "Stock: 12 left"
    assert Page(late).text() == "Stock: soon left"


def test_a_pixel_in_the_head_leaves_the_body_alone():
    page = Page("<head><noscript><img src=/px></noscript><link href=a.css><title>T</title></head><body><p>Text")
    assert [child.tag for child in page.find("body")[0].children] == ["p"]


def test_a_side_bar_is_not_the_result_of_a_search_that_a_script_makes():
    html = f'<main><h1>Search</h1><div id="search-results"></div></main><div role=navigation><ul>{MENU * 9}</ul></div>'
    result = extract(Page(f"{html}<script src=/search.js></script>", ORIGIN))
    assert (result.records, [warning.code for warning in result.warnings]) == ([], ["needs-render"])


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("<table id=t><thead><tr><th>Title<th>Price</thead></table>", "needs-render"),
        ("<div id=app><p>{{ row.title }}</p><p>No results found.</p></div>", "needs-render"),
        ("<div id=messages></div><p>No products found.</p>", "no-results"),
    ],
)
def test_a_page_that_scripts_fill_is_told_from_an_empty_result(body, code):
    assert extract(Page(framed(f"{body}<script src=/app.js></script>"), ORIGIN)).warnings[0].code == code
