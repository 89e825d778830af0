"""Which of a record's links is its own."""

import pytest
from tabulating import NAMES, SITE, items, rows_of, spans_of

from segmenter.page import Page, Segmentation
from segmenter.pipeline.reading.tabulating import Tabulator
from segmenter.templates.links.records import record_links


def links(*records, head="", selector="li"):
    page = Page(head + "".join(records), f"{SITE}/list")
    urls = [page.link_url(node) for node in record_links(page, spans_of(page, selector))]
    return [url and url.removeprefix(SITE) for url in urls]


def each(markup, count=3):
    return [markup.format(n=n, name=NAMES[n]) for n in range(count)]


@pytest.mark.parametrize(
    "markup",
    [
        '<li><a href="/user/{n}">maker{n}</a> <h3><a href="/item/{n}">{name}</a></h3><a href="/tag/home">home</a>',
        '<li><a href="/wishlist/add?id={n}">Save</a> <a href="/item/{n}">{name}</a>'
        '<a href="/list?add-to-cart={n}">Buy</a>',
        '<li><a href="/edit/{n}" title="Edit"></a><a href="/item/{n}" title="View"></a>'
        '<a href="/delete/{n}"></a>{name}',
        '<li><a href="/pics/{n}.jpg"><img src="/t/{n}.jpg"></a><b>{name}</b> <a href="/item/{n}">Details</a>',
        '<li><a href="/item/{n}"><h3>{name}</h3><p>Well made</p></a>',
        '<li onclick="location.href=\'/item/{n}\'"><a href="javascript:void(0)">{name}</a>',
        '<li><a href="\n  /item/{n} ">{name}</a> <a href="http://[site]">maker</a>',
    ],
)
def test_the_records_own_link_wins(markup):
    assert links(*each(markup)) == ["/item/0", "/item/1", "/item/2"]


@pytest.mark.parametrize(
    "markup",
    [
        '<li>{name} <a href="/item/{n}/delete">Delete</a>',
        '<li>{name} <a href="/shelf/home">Home</a>',
        '<li>{name} <a href="mailto:maker{n}@example.org">Write</a>',
        '<li>{name} <a href="https://social.example.com/post?u=shop.example.org/{n}">Pass on</a>',
    ],
)
def test_actions_categories_and_shares_are_no_detail_links(markup):
    assert links(*each(markup)) == [None, None, None]


def test_one_link_that_acts_among_good_ones_is_left_out():
    records = [*each('<li><a href="/item/{n}">{name}</a>'), '<li><a href="/logout">Leave</a>']
    assert links(*records) == ["/item/0", "/item/1", "/item/2", None]


def test_a_record_with_no_link_does_not_get_its_authors():
    records = each('<li><h3><a href="/item/{n}">{name}</a></h3><p><a href="/people/{n}">Maker {n}</a></p>')
    records.append('<li><h3>Unlisted</h3><p><a href="/people/9">Maker 9</a></p>')
    assert links(*records) == ["/item/0", "/item/1", "/item/2", None]


def test_a_featured_record_has_its_link_elsewhere():
    records = each('<li><h3><a href="/item/{n}">{name}</a></h3>')
    assert links('<li><div><h2><a href="/item/9">Pick of the week</a></h2></div>', *records)[0] == "/item/9"


def test_links_resolve_against_the_base_and_are_encoded():
    records = ['<li><a href="café 1">Cedar stool</a>', '<li><a href="../2">Tin lantern</a>']
    assert links(*records, head='<base href="/shop/all/">') == ["/shop/all/caf%C3%A9%201", "/shop/2"]


def test_a_solvers_links_are_kept_and_its_gaps_filled():
    page = Page(items("", ""), f"{SITE}/list")
    found = Segmentation(spans_of(page, "li"), "csp", detail_urls=(f"{SITE}/proved", None))
    rows = Tabulator().rows(page, found)
    assert [row.detail_url for row in rows] == [f"{SITE}/proved", f"{SITE}/item/1"]


def test_a_single_record_has_its_link():
    assert [row.detail_url for row in rows_of(items('<a href="/people/ida">Ida</a>'))] == [f"{SITE}/item/0"]
