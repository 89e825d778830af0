from urllib.parse import parse_qsl

import pytest

from segmenter import Page
from segmenter.page import Span
from segmenter.web.paging import follow, other_page, pager_of

SITE = "https://library.example.org"


def next_page(page, spans=()):
    return pager_of(page, spans).next_page()


def page_of(html, path="/list"):
    return Page(f"<!DOCTYPE html><title>Books</title><p>Some books</p>{html}", SITE + path)


def following(html, path="/list"):
    found = next_page(page_of(html, path))
    return found and found.request.url.removeprefix(SITE)


@pytest.mark.parametrize(
    "label",
    "Next|next page ›|[Next 20 results]|« Older posts|Weiter|Nächste Seite|Suivant »|Página siguiente|Próxima|Avanti|"
    "Volgende|Następna|Další|Sonraki|Следующая →|次へ|次の20件|下一页|다음|التالي|הבא|ถัดไป|Trang sau".split("|"),
)
def test_a_label_in_any_common_language(label):
    assert following(f'<a href="/a">Previous</a> <a href="/b">{label}</a>') == "/b"


@pytest.mark.parametrize(
    "html",
    [
        '<link rel="next" href="/b">',
        '<a rel="nofollow next" href="/b#results">On</a>',
        '<a href="/b" aria-label="Go to next page"><svg></svg></a>',
        '<a href="/b"><img src="r.gif" alt="Next"></a>',
        '<a href="/b">›<span class="sr-only">Next</span></a>',
        '<div class="pagination"><a href="/b">›</a> <a href="/z">»</a></div>',
        '<div class="pager"><a href="/b">»</a></div>',
        '<ul class="pager"><li class="next"><a href="/b">Järgmisele</a></li></ul>',
        '<nav class="paging"><a href="/b"><i class="fa fa-chevron-right"></i></a></nav>',
        '<a href="/a">1</a> <b>2</b> <a href="/b">3</a> <a href="/c">4</a>',
        'Page: 1 | <a href="/b">2</a> | <a href="/c">3</a>',
        '<ul><li><a href="/a">6</a><li class="active"><a href="/x">7</a><li><a href="/b">8</a></ul>',
        '<a href="/list">1</a> <a href="/b">2</a> <a href="/c">3</a>',
        '<b>1-10</b> <a href="/b">11-20</a> <a href="/c">21-30</a>',
        "<button onclick=\"location.href='/b'\">Next</button>",
        '<a href="/b" class="disabled:opacity-50">Next</a>',
    ],
)
def test_kinds_of_pager(html):
    assert following(html) == "/b"


def test_an_address_that_counts_on_needs_no_label():
    html = '<a href="?q=a&page=2">Tagasi</a> <a href="?q=a&page=4">Edasi</a> <a href="?q=b&page=4">Muu</a>'
    assert following(html, "/list?q=a&page=3") == "/list?q=a&page=4"


def test_pages_counted_from_zero():
    assert following('<b>1</b> <a href="?page=1">2</a> <a href="?page=2">3</a>') == "/list?page=1"


@pytest.mark.parametrize(
    "html",
    [
        'Show <b>10</b> <a href="?size=20">20</a> <a href="?size=50">50</a>',
        'Columns <b>2</b> <a href="?per_page=3">3</a>',
        '<div class="pager"><a href="?sort=title">Title</a> <a href="?sort=title&dir=desc">›</a></div>',
        '<a href="/a">1</a> <a href="/b">2</a> <b>3</b>',
        '<ul class="pager"><li class="disabled"><a href="/b">Next</a></li></ul>',
        '<a href="/b" aria-disabled="true">Next</a>',
        '<a href="#">Next</a> <a href="/list">Next</a>',
        '<a href="/b">Next Generation Sequencing</a> <a href="/c">Next month</a>',
        '<a href="/b">»</a> <a href="/c">More</a> <a href="/d"><i class="icon-arrow-right"></i></a>',
        '<div class="carousel pager"><a href="/b" class="next">›</a></div>',
        '<div class="pager"><a href="?month=5&year=2020">›</a></div>',
        '<div class="pager"><a href="?page=9" title="Last page">»</a></div>',
        '<div class="rating"><b>1</b> <a href="/r2">2</a> <a href="/r3">3</a></div>',
        '<a href="/item/7/delete" rel="next">Next</a>',
        '<a href="mailto:x@example.org">Next</a>',
        "<form method=post action=/cart/add><button>Next</button></form>",
        "<form method=post><input type=password name=p><button>Next</button></form>",
    ],
)
def test_what_is_no_pager(html):
    assert following(html) is None


def test_a_calendar_is_no_pager():
    days = [f"<td><a href='/day/{day}'>{day}</a>" if day % 3 == 0 else f"<td>{day}" for day in range(1, 29)]
    assert following(f"<table>{''.join('<tr>' + ''.join(days[at : at + 7]) for at in range(0, 28, 7))}</table>") is None


def test_links_in_records_are_no_pager():
    page = page_of('<ul><li><a href="/film/1">Next</a><li><a href="/film/2">Heat</a></ul>')
    assert next_page(page).request.url == f"{SITE}/film/1"
    assert next_page(page, [Span(1, 2), Span(2, 3)]) is None


def test_of_two_pagers_the_one_beside_the_records_wins():
    page = page_of(f'<aside><a href="/news2">Next</a></aside>{"<p>text</p>" * 9}<p>record</p><a href="/b">Next</a>')
    assert next_page(page, [Span(11, 12)]).request.url == f"{SITE}/b"


def posted(html):
    request = next_page(page_of(html)).request
    assert (request.method, request.url) == ("POST", f"{SITE}/list")
    return dict(parse_qsl(request.body.decode(), keep_blank_values=True))


def test_a_form_button():
    html = """<form method=post><input type=hidden name=q value=salt><input type=submit name=go value=Previous>
    <input type=submit name=go value="Next >"></form>"""
    assert posted(html) == {"q": "salt", "go": "Next >"}
    assert following(html.replace('"Next >"', '"Next >" disabled')) is None


def test_numbered_buttons():
    buttons = "".join(f"<button name=page value={n} {'disabled' * (n == 2)}>{n}</button>" for n in (1, 2, 3, 4))
    assert posted(f"<form method=post>{buttons}</form>") == {"page": "3"}


def test_a_link_that_fills_and_sends_a_form():
    html = """<form name=f method=post><input type=hidden name=at value=0></form>
    <a href="javascript:document.f.at.value='20'; document.forms['f'].submit();">Next</a>"""
    assert posted(html) == {"at": "20"}
    assert following(html.replace("'20'", "start + 20")) is None


def grid(cells):
    return f"""<form method=post action=./list><input type=hidden name=__EVENTTARGET><input type=hidden name=__VIEWSTATE
    value="a+b="><input type=submit name=find value=Search><table><tr><td>{"<td>".join(cells)}</table></form>"""


def postback(argument, label):
    return f"<a href=\"javascript:__doPostBack('ctl00$grid','{argument}')\">{label}</a>"


@pytest.mark.parametrize(
    ("cells", "argument"),
    [
        ([postback("Page$1", 1), "<span>2</span>", postback("Page$3", 3)], "Page$3"),
        ([postback("Page$9", 9), "<span>10</span>", postback("Page$11", "...")], "Page$11"),
        ([postback("Sort$Title", "&gt;"), postback("Page$Next", "&gt;")], "Page$Next"),
    ],
)
def test_an_asp_net_postback(cells, argument):
    assert posted(grid(cells)) == {"__EVENTTARGET": "ctl00$grid", "__EVENTARGUMENT": argument, "__VIEWSTATE": "a+b="}


def test_the_last_page_of_an_asp_net_grid():
    assert following(grid([postback("Page$10", "..."), postback("Page$11", 11), "<span>12</span>"])) is None


def test_follow_gives_what_a_click_sends():
    page = page_of('<a href="/b">On</a><a href="/logout">Off</a>')
    assert [request and request.url for request in (follow(page, a) for a in page.find("a"))] == [f"{SITE}/b", None]


def test_the_other_page_of_a_last_page_is_the_one_before():
    assert other_page(page_of('<a href="/a">1</a> <a href="/b">2</a> <b>3</b>')).url == f"{SITE}/b"
    assert other_page(page_of('<a href="?page=1">Previous</a>', "/list?page=2")).url == f"{SITE}/list?page=1"
    assert other_page(page_of('<a href="/about">About</a>')) is None


@pytest.mark.parametrize(
    ("html", "scripted"),
    [
        ('<a href="javascript:go(2)">Next</a>', True),
        ("<button>Next</button>", True),
        ("<button disabled>Next</button>", False),
        ('<a href="#">Next</a>', False),
        ('<a href="/b">Next</a>', False),
        ('<div class="carousel"><button>Next</button></div>', False),
        ('<div class="carousel"><a href="#slides">Next</a></div>', False),
    ],
)
def test_a_pager_that_needs_a_script_is_noticed(html, scripted):
    assert (pager_of(page_of(html)).scripted_control() is not None) is scripted
