"""RSS, Atom, sitemaps and their indexes."""

import gzip

import pytest
from faulty_server import Reply
from samples import ORIGIN, detail_pages, title

from segmenter import Limits, Page, extract
from segmenter.errors import InputError, LimitError

ATOM = 'xmlns="http://www.w3.org/2005/Atom"'
MAP = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def rss(numbers, head=""):
    items = "".join(
        f"<item><title>{title(n)}</title><link>/item/{n}</link><category>a</category><category>b</category>"
        f'<description><![CDATA[<p>Salt &amp; é</p>]]></description><enclosure url="/{n}.mp3" type="audio/mp3"/></item>'
        for n in numbers
    )
    return (
        f"<rss><channel><title>Shop</title><link>/</link><image><url>/i.png</url></image>{head}{items}</channel></rss>"
    )


def atom(numbers, head=""):
    entries = "".join(
        f'<entry><title>{title(n)}</title><link rel="enclosure" href="/{n}.mp3"/><link href="/item/{n}"/>'
        '<category term="a"/><author><name>Ann</name></author><summary>&lt;b&gt;Text&lt;/b&gt;</summary>'
        '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>One</p><p>two</p></div></content></entry>'
        for n in numbers
    )
    return f"<feed {ATOM}><title>Shop</title>{head}{entries}</feed>"


def sitemap(numbers, root="urlset", tag="url"):
    entries = "".join(f"<{tag}><loc>\n/item/{n}\n</loc></{tag}>" for n in numbers)
    return f"<{root} {MAP}>{entries}</{root}>"


def test_an_item_has_all_its_fields():
    both = {"title": title(1)}
    assert extract(Page(rss(range(3)), ORIGIN))[1].fields == both | {
        "category": "a; b",
        "description": "Salt & é",
        "enclosure_url": f"{ORIGIN}/1.mp3",
    }
    assert extract(Page(atom(range(3)), ORIGIN))[1].fields == both | {
        "enclosure_link": f"{ORIGIN}/1.mp3",
        "category": "a",
        "author_name": "Ann",
        "summary": "<b>Text</b>",
        "content": "One two",
    }


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("feed", [rss, atom, sitemap])
def test_its_links_lead_to_detail_pages(serve, feed, count):
    server = serve({"/": feed(range(count)), **detail_pages(range(count))})
    result = extract(server.url, details=True)
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * n} left" for n in range(count)]
    assert result.warnings == []


def test_an_index_is_the_list_of_its_sitemaps():
    result = extract(Page(sitemap(range(2), "sitemapindex", "sitemap"), ORIGIN))
    assert [record.detail_url for record in result] == [f"{ORIGIN}/item/0", f"{ORIGIN}/item/1"]


def test_a_feed_in_pages_is_followed(serve):
    server = serve({"/": atom(range(3), '<link rel="next" href="older"/>'), "/older": atom(range(3, 5))})
    assert [record.fields["title"] for record in extract(server.url, pages="all")] == list(map(title, range(5)))
    assert [warning.code for warning in extract(server.url).warnings] == ["more-pages"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: f'\n <?xml version="1.0"?>\r\n<!-- made -->{text}\n'.encode("utf-8-sig"),
        lambda text: f'<?xml version="1.0" encoding="ISO-8859-1"?>{text}'.encode("latin-1"),
        lambda text: f'<?xml version="1.0" encoding="UTF-16"?>{text}'.encode("utf-16"),
        lambda text: text.replace("Shop", "Salt & pepper&nbsp;\x0b").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["spaces", "latin", "utf-16", "careless", "gzipped"],
)
def test_a_feed_as_it_is_really_saved(saved, tmp_path, serve):
    (tmp_path / "feed.xml").write_bytes(data := saved(rss(range(3))))
    for source in (tmp_path / "feed.xml", serve({"/": Reply(data, headers={"Content-Type": "text/xml"})}).url):
        assert [record.fields["description"] for record in extract(source)] == ["Salt & é"] * 3


def test_no_entity_is_expanded_and_nothing_is_fetched(serve, tmp_path):
    server = serve({})
    (tmp_path / "private.txt").write_text("private")
    entities = f'<!ENTITY a "inner"><!ENTITY b SYSTEM "{(tmp_path / "private.txt").as_uri()}">'
    text = f'<!DOCTYPE rss SYSTEM "{server.url}/dtd" [{entities}]>' + rss(range(2)).replace(title(0), "&a; &b;")
    assert (extract(Page(text, ORIGIN))[0].fields["title"], server.log) == ("&a; &b;", [])


def test_a_feed_that_is_cut_or_too_large_is_refused():
    with pytest.raises(InputError, match="not valid XML"):
        Page(rss(range(9))[:-40])
    with pytest.raises(LimitError, match="page_bytes"):
        Page(gzip.compress(sitemap(range(900)).encode()), limits=Limits(page_bytes=9_000))
