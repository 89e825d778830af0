"""Saved sites, WARC files and the files beside a page."""

import io
import json
import subprocess
import sys

import pytest
from samples import ORIGIN, detail_pages, listing, save
from warcio import StatusAndHeaders, WARCWriter

from segmenter import Limits, Settings, extract
from segmenter.errors import FetchError, InputError, LimitError, MissingExtraError, UsageError
from segmenter.web import saved
from segmenter.web.messages import Request, Response
from segmenter.web.site import Site


def read(folder, request=f"{ORIGIN}/", **options):
    with Site(ORIGIN, Settings(**options), saved=folder) as site:
        return site.page(request)


def index_of(folder):
    return json.loads((folder / "pages.json").read_text())


def test_urls_are_compared_in_canonical_form_and_any_other_is_a_404(tmp_path):
    save(tmp_path, {"/list?a=1&b=x%20y": "<p>The list"})
    assert read(tmp_path, "https://SHOP.example.org:443/list?b=x+y&a=1&PHPSESSID=9#top").text() == "The list"
    with pytest.raises(FetchError, match=r"not in the saved site \(404\)"):
        read(tmp_path, f"{ORIGIN}/list?a=2")


def test_reading_a_saved_site_loads_no_http_library(tmp_path):
    save(tmp_path, {"/": "<p>The list"})
    code = (
        "import sys; from segmenter import Settings; from segmenter.web import forms, paging, site;"
        f"site.Site({ORIGIN!r}, Settings(), saved=sys.argv[1]).page({ORIGIN!r});"
        "sys.exit(bool({'requests', 'urllib3'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path], check=False).returncode == 0


@pytest.mark.parametrize("file", ["../outside.html", "sub/../../outside.html", "link.html", "ABSOLUTE"])
def test_a_file_name_cannot_leave_the_folder(tmp_path, file):
    folder = save(tmp_path / "site", {})
    (tmp_path / "outside.html").write_text("<p>Private")
    (folder / "link.html").symlink_to(tmp_path / "outside.html")
    entry = {"file": file.replace("ABSOLUTE", str(tmp_path / "outside.html")), "content_type": "text/html"}
    (folder / "pages.json").write_text(json.dumps({f"{ORIGIN}/": entry}))
    with pytest.raises(InputError, match="outside its folder"):
        read(folder)


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "not an object of URLs"),
        ('{"version": 2}', "has version 2: upgrade"),
        ('{"URL": "0.html"}', "entry for .*/' in .*Expected `object`"),
        ('{"URL": {"file": "0.html", "content_type": 7}}', "Expected `str .*content_type"),
        ('{"URL": {"file": "gone.html"}}', "cannot read 'gone.html'"),
        ('{"URL": {"file": "a\\u0000b"}}', "cannot read"),
        ('{"URL": {"file": "0.html", "url": "http://[x"}}', "no valid final URL"),
        ('{"URL": {"file": "."}}', "not a file"),
    ],
)
def test_a_damaged_index_gets_a_clear_error(tmp_path, index, message):
    (tmp_path / "pages.json").write_text(index.replace("URL", f"{ORIGIN}/"))
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_version_1_may_be_stated_and_unknown_keys_are_ignored(tmp_path):
    index = index_of(save(tmp_path, {"/": "<p>The list"}))
    index[f"{ORIGIN}/"]["fetched"] = "yesterday"
    (tmp_path / "pages.json").write_text(json.dumps({"version": 1, **index}))
    assert read(tmp_path).text() == "The list"


def test_wrong_folders_and_oversized_files(tmp_path):
    with pytest.raises(InputError, match="not a saved site"):
        read(tmp_path / "missing")
    with pytest.raises(UsageError, match="only one"):
        Site(ORIGIN, Settings(), saved=tmp_path, save=tmp_path)
    with pytest.raises(LimitError, match="page_bytes"):
        read(save(tmp_path, {"/": "<p>" + "x" * 200}), limits=Limits(page_bytes=100))
    with pytest.raises(InputError, match="cannot save to"):
        saved.SavingSite(tmp_path / "pages.json" / "below", Limits())


def put(store, numbers):
    for number in numbers:
        url = f"{ORIGIN}/{number}"
        store.put(Request(url), Response(url, "text/html", b"<p>Page %d" % number))


def test_a_site_that_was_never_closed_opens_whole_and_grows_again(tmp_path):
    put(saved.SavingSite(tmp_path, Limits()), range(7))
    assert 0 < len(index_of(tmp_path)) < 7
    with (tmp_path / "pages.journal").open("a") as journal:
        journal.write('{"https://shop.example.org/7": {"fi')
    assert read(tmp_path, f"{ORIGIN}/6").text() == "Page 6"
    store = saved.SavingSite(tmp_path, Limits())
    put(store, [7])
    store.close()
    assert [sorted(entry) for entry in index_of(tmp_path).values()] == [["content_type", "file", "saved"]] * 8
    assert not (tmp_path / "pages.journal").exists()


def test_the_index_is_rewritten_in_linear_time(tmp_path, monkeypatch):
    written, write = [], saved._write_index
    monkeypatch.setattr(
        saved, "_write_index", lambda folder, entries: written.append(len(entries)) or write(folder, entries)
    )
    store = saved.SavingSite(tmp_path, Limits())
    put(store, range(300))
    store.close()
    assert len(index_of(tmp_path)) == 300
    assert sum(written) <= 3 * 300


def test_a_file_reaches_its_neighbours_and_nothing_else(tmp_path):
    folder = tmp_path / "site"
    for name in ("site/list.html", "site/items/1/index.html", "site/view.php?id=2", "site/.hidden", "out.html"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"<p>In {name}")
    (folder / "keys.txt").write_text("<p>Private")
    (folder / "link.html").symlink_to(tmp_path / "out.html")
    base = folder.as_uri()
    site = Site(f"{base}/list.html", Settings())
    assert site.page(f"{base}/items/1/").text() == "In site/items/1/index.html"
    assert site.page(f"{base}/view.php?id=2").text() == "In site/view.php?id=2"
    barred = [f"{base}/{name}" for name in ("../out.html", "%2e%2e/out.html", "link.html", ".hidden", "keys.txt")]
    assert all(isinstance(answer, FetchError) for _, answer in site.pages([*barred, f"{ORIGIN}/"]))


def write_warc(path, exchanges, *, gzip=True):
    """Each exchange is a path, a status, a body, and optionally the headers and the body of a POST."""
    with path.open("wb") as stream:
        writer = WARCWriter(stream, gzip=gzip)
        for target, status, body, *rest in exchanges:
            headers, posted = rest or ([], None)
            http = StatusAndHeaders(status, [("Content-Type", "text/html"), *headers], protocol="HTTP/1.1")
            answer = writer.create_warc_record(
                ORIGIN + target, "response", io.BytesIO(body.encode()), http_headers=http
            )
            line = StatusAndHeaders(f"{'POST' if posted else 'GET'} {target} HTTP/1.1", [], is_http_request=True)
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
