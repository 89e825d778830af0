"""The control that a browser is to press, a gap in the pages, and a page's own export."""

import pytest
from samples import ORIGIN, card, framed, listing

from segmenter import Page, extract
from segmenter.page import Span
from segmenter.web.paging import pager_of

ICON = "<svg><path d=M0></path></svg>"


def pressed(pager):
    page = Page(framed(f"<ul id=rows>{''.join(map(card, range(5)))}</ul><div>{pager}</div>"), ORIGIN)
    page.rendered = True
    spans = [Span(node.start, node.stop) for node in page.find("li") if "item" in node.classes]
    control = pager_of(page, spans).scripted_control()
    return control and control.attrs.get("data-n")


@pytest.mark.parametrize(
    "pager",
    [
        "<span data-n=1>Show next 10</span>",
        "<p class=pager><button>Next 5 pages</button><button data-n=1>Next</button>",
        "<p class=pager><button>Next 10</button><button data-n=1>Next</button><button>Last</button>",
        f"<p class=pager><i role=button title='Next 5 Pages'><a class=next>{ICON}</a></i>"
        "<button data-n=1 class=next></button>",
        "<button><svg><use href='#chevron-left'/></svg></button>"
        "<button data-n=1><svg><use href='#chevron-right'/></svg></button>",
        "<button><i>chevron_left</i></button><button data-n=1><i>chevron_right</i></button>",
        f"<button>{ICON}</button><button>{ICON}</button> 2 / 7 <button data-n=1>{ICON}</button><button>{ICON}</button>",
        f"<span>1–5 of 30</span><span><button disabled>{ICON}</button><button data-n=1>{ICON}</button></span>",
    ],
)
def test_the_next_page_is_pressed_and_no_jump(pager):
    assert pressed(pager) == "1"


@pytest.mark.parametrize(
    "others",
    [
        f"<button data-n=1>{ICON}</button><button data-n=2>{ICON}</button>",
        f"<button>{ICON}</button> 7 / 7 <button data-n=1 disabled>{ICON}</button>",
        f"<div class=carousel><button>{ICON}</button> 1 / 3 <button data-n=1>{ICON}</button></div>",
    ],
)
def test_other_bare_buttons_are_left_alone(others):
    assert pressed(others) is None


@pytest.mark.parametrize(
    ("note", "gap"),
    [
        (lambda n: f"<p>Page {n} of many</p><p>Page {n} of 4</p>", "pages 2 to 3"),
        (
            lambda n: "<p>" + " ".join(f"<b>{m}</b>" if m == n else f"<a href=/x{m}>{m}</a>" for m in range(1, 5)),
            "pages 2 to 3",
        ),
        (lambda n: f"<p>Showing {5 * n - 4} to {5 * n} of 20 results</p>", "records 6 to 15"),
    ],
)
def test_a_gap_in_the_pages_is_never_silent(serve, note, gap):
    server = serve({"/": listing(range(5), "/last", note(1)), "/last": listing(range(15, 20), None, note(4))})
    result = extract(server.url, pages="all", next="a[rel=next]")
    assert [warning for warning in result.warnings if warning.code == "pages-skipped" and gap in warning]


@pytest.mark.parametrize(
    ("link", "offer"),
    [
        ("<a href='/list.json'>JSON</a> <a href='/list.csv?q=a&api_key=s3cret'>CSV</a>", f"CSV: {ORIGIN}/list.csv?q=a"),
        ("<a href='/export?q=a'>Download as CSV</a>", f"CSV: {ORIGIN}/export?q=a"),
        ("<link rel=alternate type=application/json href='/list?f=json'>", f"JSON: {ORIGIN}/list?f=json"),
        ("<link rel=alternate type=application/json href=/wp-json/wp/v2/pages/2><a href=/json>What is JSON?</a>", None),
    ],
)
def test_a_note_names_the_pages_own_export(link, offer):
    page = Page(listing(range(5), note=link, extra="<a href='/item.csv'>CSV</a>"), ORIGIN)
    assert extract(page).notes == ([f"the page offers its list as {offer}"] if offer else [])


@pytest.mark.parametrize("label", ["More", "Show 5 more results", "<img src=/arrow_right.gif>"])
@pytest.mark.parametrize(
    ("href", "leads_on"), [("?q=oak&k=Zx81", True), ("/news?k=Zx81", False), ("?sort=up&q=oak", False)]
)
def test_a_cursor_under_the_records_may_have_any_name(label, href, leads_on):
    body = f"<ul>{''.join(map(card, range(5)))}</ul><p><a href='{href}'>{label}</a></p>"
    page = Page(framed(body), f"{ORIGIN}/list?q=oak")
    spans = [Span(node.start, node.stop) for node in page.find("li") if "item" in node.classes]
    assert (pager_of(page, spans).next_page() is not None) == leads_on
