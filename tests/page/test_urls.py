import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segmenter import Page
from segmenter.page import urls
from segmenter.page.urls import canonical, link_target, resolve

BASE = "https://shop.example.org/a/list?q=1"


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("\n  item/7 ", "https://shop.example.org/a/item/7"),
        ("/long-\nname", "https://shop.example.org/long-name"),
        ("\\b\\c.html?p=x\\y", "https://shop.example.org/b/c.html?p=x\\y"),
        ("/two words", "https://shop.example.org/two%20words"),
        ("?page=2", "https://shop.example.org/a/list?page=2"),
        ("//Bücher.example", "https://xn--bcher-kva.example/"),
        ("/x;jsessionid=A1?sid=9", "https://shop.example.org/x;jsessionid=A1?sid=9"),
        ("//faß.example/", "https://xn--fa-hia.example/"),
        ("view//7", "https://shop.example.org/a/view//7"),
        ("http://[website]", None),
        ("http://a.example:port/", None),
        ("javascript:void(0)", None),
        ("data:text/html,x", None),
    ],
)
def test_links_resolve_as_in_a_browser(href, url):
    assert resolve(href, BASE) == url


def test_the_query_is_in_the_pages_encoding_and_the_path_in_utf8():
    assert resolve("/é?v=é", BASE, "cp1252") == "https://shop.example.org/%C3%A9?v=%E9"
    assert resolve("?v=Ł#é", BASE, "cp1252") == "https://shop.example.org/a/list?v=%26%23321%3B#%C3%A9"


def test_base_and_click_handlers_and_lazy_images():
    page = Page(
        """<base href="/shop/"><p onclick="location.href='7.html'"><a href="javascript:void(0)">Seven</a></p>
        <img src="data:image/gif;base64,R0" data-src="7.jpg">""",
        BASE,
    )
    assert page.link_url(page.leaves[0].link) == "https://shop.example.org/shop/7.html"
    assert page.image_url(page.leaves[1].node) == "https://shop.example.org/shop/7.jpg"


def test_a_web_page_cannot_link_to_local_files():
    assert resolve("file:///etc/hosts", BASE) is None


@pytest.mark.parametrize(
    "other",
    [
        "HTTPS://Shop.example.org:443/%61?y=2&x=1#top",
        "https://shop.example.org/a;jsessionid=F00?x=1&y=2",
        "https://shop.example.org/a?PHPSESSID=abc&x=1&y=2",
        f"https://shop.example.org/a?x=1&y=2&sid={'ab' * 16}",
    ],
)
def test_one_page_has_one_canonical_form(other):
    assert canonical(other) == canonical("https://shop.example.org/a?x=1&y=2")


def test_a_short_sid_is_an_id_and_no_session():
    assert canonical("https://shop.example.org/a?sid=1") != canonical("https://shop.example.org/a?sid=2")


@given(
    st.lists(st.sampled_from([*"/.?#:;&=%@_-~ aZ9é", "//", "..", "http:", "https://", "shop.example.org"])).map(
        "".join
    ),
    st.sampled_from(
        ["https://a.example.org/b/c?d=e", "http://a.example.org", "http://a.example.org//b/./c;d", "file:///b/c", ""]
    ),
)
@settings(max_examples=1500, derandomize=True)
def test_the_shortcut_for_plain_links_changes_nothing(href, base):
    assert urls.resolve(href, base) == urls._resolve(href, base, "utf-8")


@given(st.lists(st.sampled_from([*"/.?&=+%_-~aZ9", "..", "?b=1", "&a=x+y", "&a=", "&a-b=2", "/i.php"])).map("".join))
@settings(max_examples=1500, derandomize=True)
def test_the_shortcut_for_plain_addresses_changes_no_canonical_form(rest):
    url = f"https://shop.example.org/{rest}"
    assert canonical(url) == urls._canonical(url)


@pytest.mark.parametrize(
    ("script", "target"),
    [
        ("popUp('/permit/7')", "/permit/7"),
        ("showDetails('view.asp?id=7', 400)", "view.asp?id=7"),
        ("showTab('details')", None),
        ("removeItem('/permit/7')", None),
    ],
)
def test_a_sites_own_function_may_open_an_address(script, target):
    assert link_target(Page(f'<a href="javascript:{script}">View</a>').find("a")[0]) == target
