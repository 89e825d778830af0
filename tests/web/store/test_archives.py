"""WARC, HAR and MHTML files, and pages that a browser saved."""

import base64
import gzip
import io
import json
import shutil
import sys
import zlib

import brotli
import pytest
from faulty_server import Reply
from samples import ORIGIN, card, detail_pages, framed, listing
from warcio import StatusAndHeaders, WARCWriter

from segmenter import Limits, Page, Settings, extract
from segmenter.errors import FetchError, InputError, LimitError, MissingExtraError
from segmenter.web.site import Site

zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def read(archive, request=f"{ORIGIN}/", **options):
    with Site(ORIGIN, Settings(**options), saved=archive) as site:
        return site.page(request)


def write_warc(path, exchanges, *, gzip=True):
    """Each exchange is "[METHOD ]path", a status, a body, and optionally the headers and the body of a POST."""
    with path.open("wb") as stream:
        writer = WARCWriter(stream, gzip=gzip)
        for target, status, body, *rest in exchanges:
            headers, posted = rest or ([], None)
            method, _, target = target.rpartition(" ")
            http = StatusAndHeaders(status, [("Content-Type", "text/html"), *headers], protocol="HTTP/1.1")
            answer = writer.create_warc_record(
                ORIGIN + target,
                "response",
                io.BytesIO(body.encode() if isinstance(body, str) else body),
                http_headers=http,
            )
            line = StatusAndHeaders(
                f"{method or ('POST' if posted else 'GET')} {target} HTTP/1.1", [], is_http_request=True
            )
            asked = writer.create_warc_record(ORIGIN + target, "request", io.BytesIO(posted or b""), http_headers=line)
            writer.write_request_response_pair(asked, answer)
    return path


@pytest.mark.parametrize("gzip", [True, False])
def test_a_warc_file_replays_a_search_with_its_redirect_and_details(tmp_path, gzip):
    exchanges = [
        ("/", "200 OK", "<form method=post><input name=q></form>"),
        ("/", "302 Found", "", [("Location", "/results")], b"q=lamp"),
        ("/results", "200 OK", listing(range(4))),
        *((path, "200 OK", html) for path, html in detail_pages(range(3)).items()),
        ("/item/0", "503 Busy", "Later"),
        ("/item/3", "404 Not Found", "Gone"),
    ]
    archive = write_warc(tmp_path / "site.warc", exchanges, gzip=gzip)
    result = extract(ORIGIN, form={"q": "lamp"}, details=True, saved=archive)
    assert [record.detail_fields.get("stock") or None for record in result] == ["0 left", "3 left", "6 left", None]
    assert "answered 404" in " ".join(result.warnings)


def test_a_revisit_in_a_warc_file_has_the_body_of_its_original(tmp_path):
    with (tmp_path / "site.warc").open("wb") as stream:
        writer, http = WARCWriter(stream), StatusAndHeaders("200 OK", [], protocol="HTTP/1.1")
        original = writer.create_warc_record(f"{ORIGIN}/a", "response", io.BytesIO(b"<p>Same"), http_headers=http)
        writer.write_record(original)
        digest = original.rec_headers.get_header("WARC-Payload-Digest")
        writer.write_record(writer.create_revisit_record(f"{ORIGIN}/", digest, f"{ORIGIN}/a", "2020", http))
    assert read(tmp_path / "site.warc").text() == "Same"


def test_a_damaged_warc_file_is_never_read_in_part(tmp_path):
    whole = write_warc(tmp_path / "site.warc", [("/", "200 OK", listing(range(40)))], gzip=False).read_bytes()
    for data, message in [(whole[:2500], "cut short"), (b"<html>Not an archive", "as WARC"), (b"", "no web page")]:
        (tmp_path / "site.warc").write_bytes(data)
        with pytest.raises(InputError, match=message):
            read(tmp_path / "site.warc")


def test_without_warcio_the_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "warcio.archiveiterator", None)
    with pytest.raises(MissingExtraError, match=r"\[warc\]"):
        read(write_warc(tmp_path / "site.warc", []))


@pytest.mark.parametrize(
    "later",
    [("HEAD /", "200 OK", ""), ("OPTIONS /", "200 OK", "GET"), ("/", "206 Partial", "<p>Th"), ("/", "204 No", "")],
)
def test_no_other_exchange_takes_the_place_of_a_page(tmp_path, later):
    assert read(write_warc(tmp_path / "site.warc", [("/", "200 OK", "<p>The list"), later])).text() == "The list"


def test_an_answer_to_head_is_no_page(tmp_path):
    with pytest.raises(FetchError, match="404"):
        read(write_warc(tmp_path / "site.warc", [("HEAD /", "200 OK", "")]))


LONG = "".join(f"<p>Line {number}" for number in range(9_000)).encode()
CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": lambda data: zstd.compress(data[:500]) + zstd.compress(data[500:]),
    "gzip, br": lambda data: brotli.compress(gzip.compress(data), quality=1),
}


@pytest.mark.parametrize("coding", CODINGS)
def test_a_compressed_page_is_read_whole_or_not_at_all(tmp_path, serve, coding):
    def archived(body, *headers, **options):
        exchange = "/", "200 OK", body, [("Content-Encoding", coding), *headers], None
        return read(write_warc(tmp_path / "site.warc", [exchange]), **options).html.encode()

    packed = CODINGS[coding](LONG)
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)
    assert archived(packed) == archived(chunked, ("Transfer-Encoding", "chunked")) == archived(LONG) == LONG
    with pytest.raises(InputError, match="cut short"):
        archived(packed[:-200])
    with pytest.raises(LimitError, match="page_bytes"):
        archived(packed, limits=Limits(page_bytes=50_000))
    headers = {"Content-Encoding": coding}
    server = serve({"/": Reply(packed, headers=headers), "/cut": Reply(iter([packed[:-200]]), headers=headers)})
    with Site(server.url, Settings(retries=0)) as site:
        assert site.page(server.url).html.encode() == LONG
        with pytest.raises(FetchError, match="cut short"):
            site.page(f"{server.url}/cut")


def test_what_cannot_be_unpacked_is_refused_by_name(tmp_path):
    path = write_warc(
        tmp_path / "a", [("/", "200 OK", b"\x1f\x9d\x90", [("Content-Encoding", "compress")], None)], gzip=False
    )
    plain = path.read_bytes()
    for data, name in [(plain, "'compress'"), (zstd.compress(plain), "zstd"), (gzip.compress(plain), "as a whole")]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=name):
            read(path)


def har_entry(path, text, status=200, posted=None, location=""):
    request = {"method": "POST" if posted else "GET", "url": ORIGIN + path, "postData": posted and {"text": posted}}
    content = {"mimeType": "text/html; charset=koi8-r", "text": text}
    if isinstance(text, bytes):
        content.update(text=base64.b64encode(text).decode(), encoding="base64")
    return {"request": request, "response": {"status": status, "content": content, "redirectURL": location}}


def test_a_har_file_replays_a_search(tmp_path):
    entries = [
        har_entry("/", "<form method=post><input name=q></form>"),
        har_entry("/", "", 303, "q=lamp", "/results"),
        har_entry("/results", listing(range(4), "/2", extra="<p>Соль</p>")),
        har_entry("/2", listing(range(4, 8), "/3", extra="<p>Соль</p>").encode("koi8-r")),
        har_entry("/3", None),
    ]
    path = tmp_path / "site.har"
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
    result = extract(ORIGIN, form={"q": "lamp"}, pages="all", saved=path)
    assert [record.text.endswith("Соль") for record in result] == [True] * 8
    assert "has no content for" in result.warnings[0]
    with pytest.raises(InputError, match="HAR file, not a page: give it to `saved`"):
        extract(path)


MHTML = """From: <Saved by Blink>\r
Subject: =?utf-8?Q?L=C3=A4mps?=\r
Content-Type: multipart/related;\r
\tboundary="cut"\r
\r
--cut\r
Content-Type: text/html; charset=windows-1251\r
Content-Transfer-Encoding: base64\r
Content-Location: https://shop.example.org/list\r
\r
{}\r
--cut--\r
"""


def test_an_mhtml_file_is_its_page_at_its_address():
    data = MHTML.format(base64.encodebytes("<a href=item>Соль</a>".encode("cp1251")).decode()).encode()
    page = Page(data)
    assert (page.text(), page.link_url(page.leaves[0].link)) == ("Соль", f"{ORIGIN}/item")
    assert Page(data.replace(b"\n", b"")).text() == Page(data.replace(b"\r\n", b" \n")).text() == "Соль"
    with pytest.raises(InputError, match="MHTML file that is cut short"):
        Page(data[:-20])


@pytest.mark.parametrize(
    "outer",
    [
        '<iframe src="cid:list%40shop"></iframe>',
        f"<IFRAME title='a > b' SRC='{ORIGIN}/goods/list?a=1&amp;b=2#top'>No frames</IFRAME>",
        "<frameset rows=*><frame src=goods/list?a=1&b=2><noframes>No frames</noframes></frameset>",
        '<iframe src="/middle"></iframe>',
    ],
)
def test_a_frame_of_an_mhtml_file_is_found_by_either_name(outer):
    parts = [
        ("Content-Location: " + ORIGIN, outer),
        ("Content-Location: /middle", '<frameset><frame src="/middle"><frame src="cid:list@shop"></frameset>'),
        (f"Content-ID: <list@shop>\nContent-Location: {ORIGIN}/goods/list?a=1&b=2", listing(range(5))),
    ]
    body = "".join(f"--cut\nContent-Type: text/html\n{names}\n\n{html}\n" for names, html in parts)
    data = f"Content-Type: multipart/related; boundary=cut\n\n{body}--cut--\n".replace('"/item', '"item')
    assert [record.detail_url for record in extract(Page(data.encode()))] == [
        f"{ORIGIN}/goods/item/{number}" for number in range(5)
    ]


def test_every_link_header_of_an_archived_answer_counts(tmp_path):
    lines = [("Link", '</?c=2>; rel="next"'), ("link", '</>; rel="first"')]
    entry = har_entry("/", "<p>List")
    entry["response"]["headers"] = [{"name": name, "value": value} for name, value in lines]
    (tmp_path / "site.har").write_text(json.dumps({"log": {"entries": [entry]}}))
    for archive in (
        tmp_path / "site.har",
        write_warc(tmp_path / "site.warc", [("/", "200 OK", "<p>List", lines, None)]),
    ):
        assert read(archive).headers["link"] == '</?c=2>; rel="next", </>; rel="first"'


@pytest.mark.full
@pytest.mark.parametrize("path", ["/list", "/framed", "/shadow"])
def test_what_chromium_saves_gives_the_rows_of_the_site(serve, tmp_path, path):
    from playwright.sync_api import sync_playwright

    rows = "".join(card(number, f"<p>Größe {number} = ½</p>") for number in range(9))
    pages = {
        "/list": framed(f"<ul>{rows}</ul>"),
        "/framed": "<!doctype html><h1>Shop</h1><iframe src=/list width=600 height=600></iframe>",
        "/shadow": framed(f"<div><template shadowrootmode=open><ul>{rows}</ul></template></div>"),
    }
    server = serve({name: html.replace(">", "><meta charset=utf-8>", 1) for name, html in pages.items()})
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = chromium.new_context(record_har_path=tmp_path / "site.har")
        tab = context.new_page()
        tab.goto(server.url + path)
        (tmp_path / "page.mhtml").write_text(context.new_cdp_session(tab).send("Page.captureSnapshot")["data"])
        context.close()
    live = [(record.fields, record.detail_url) for record in extract(server.url + path)]
    server.log.clear()
    for result in (extract(tmp_path / "page.mhtml"), extract(server.url + path, saved=tmp_path / "site.har")):
        assert [(record.fields, record.detail_url) for record in result] == live
    assert (len(live), server.log) == (9, [])


@pytest.mark.parametrize(
    "mark", ["<!-- saved from url=(0026){} -->", "<!--\n Page saved with SingleFile \n url: {} \n-->"]
)
def test_a_saved_page_has_the_address_that_it_came_from_and_asks_it_for_nothing(serve, tmp_path, mark):
    server = serve(detail_pages(range(5)))
    path = tmp_path / "Shop.html"
    path.write_text(mark.format(f"{server.url}/list") + listing(range(5), extra='<img src="./Shop_files/1.png">'))
    result = extract(path)
    assert [record.detail_url for record in result] == [f"{server.url}/item/{number}" for number in range(5)]
    assert (result.warnings, result[0].page_url, server.log) == ([], f"{server.url}/list", [])
    assert (
        Page(path.read_bytes(), path.as_uri()).resolve("./Shop_files/1.png") == f"{tmp_path.as_uri()}/Shop_files/1.png"
    )
    assert Page(path.read_bytes(), ORIGIN).url == ORIGIN
    allowed = extract(path, details=True, settings=Settings(allow_hosts=["127.0.0.1"]))
    assert allowed[4].detail_fields["stock"] == "12 left"


def test_a_mark_with_no_address_is_passed_over():
    assert Page("<!-- saved from url=(0014)about:internet --><p>Text", "file:///a.html").url == "file:///a.html"


def test_half_a_character_in_one_posted_form_spoils_no_other_page_of_a_har_file(tmp_path):
    posted = {"method": "POST", "url": ORIGIN + "/log", "postData": {"params": [{"name": "q", "value": "\ud800"}]}}
    answer = {"status": 200, "content": {"mimeType": "text/html", "text": listing(range(6))}}
    entries = [{"request": asked, "response": answer} for asked in (posted, {"method": "GET", "url": ORIGIN + "/"})]
    (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": entries}}))
    assert len(extract(ORIGIN + "/", saved=tmp_path / "a.har")) == 6
