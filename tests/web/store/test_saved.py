"""Saved sites, and the files beside a page."""

import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest
from samples import ORIGIN, detail_pages, listing, save

from segmenter import Limits, Settings, extract, stream
from segmenter.errors import FetchError, InputError, LimitError, UsageError
from segmenter.web.http.messages import Request, Response
from segmenter.web.site import Site
from segmenter.web.store import saved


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
        "import sys; from segmenter import Settings; from segmenter.web import paging, site;"
        "from segmenter.web.forms import filling as forms;"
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
        ('{"URL": {"file": "0.html", "headers": "\\ud800"}}', "cannot be used"),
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
        saved.SavingSite(tmp_path / "pages.json" / "below", Limits(), [])


def put(store, numbers):
    for number in numbers:
        url = f"{ORIGIN}/{number}"
        store.put(Request(url), Response(url, "text/html", b"<p>Page %d" % number))


def test_a_site_that_was_never_closed_opens_whole_and_grows_again(tmp_path):
    put(saved.SavingSite(tmp_path, Limits(), []), range(7))
    assert 0 < len(index_of(tmp_path)) < 7
    with (tmp_path / "pages.journal").open("a") as journal:
        journal.write('{"https://shop.example.org/7": {"fi')
    assert read(tmp_path, f"{ORIGIN}/6").text() == "Page 6"
    store = saved.SavingSite(tmp_path, Limits(), [])
    put(store, [7])
    store.close()
    assert [sorted(entry) for entry in index_of(tmp_path).values()] == [["content_type", "file", "saved"]] * 8
    assert not (tmp_path / "pages.journal").exists()


def test_the_index_is_rewritten_in_linear_time(tmp_path, monkeypatch):
    written, write = [], saved._write_index
    monkeypatch.setattr(
        saved, "_write_index", lambda folder, entries: written.append(len(entries)) or write(folder, entries)
    )
    store = saved.SavingSite(tmp_path, Limits(), [])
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
    assert all(isinstance(answer, FetchError) for _, answer in site.fetch_many([*barred, f"{ORIGIN}/"]))


def test_a_full_folder_ends_the_saving_and_not_the_run(serve, tmp_path, monkeypatch):
    server = serve({"/": listing(range(6), "/2"), "/2": listing(range(6, 12)), **detail_pages(range(12))})
    write, room = Path.write_bytes, iter(range(4))

    def write_while_there_is_room(path, data):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_while_there_is_room)
        result = extract(server.url, pages="all", details=True, save=tmp_path)
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(12)]
    assert [(warning.code, "No space left" in warning) for warning in result.warnings] == [("save-failed", True)]
    assert len(index_of(tmp_path)) == 4
    server.log.clear()
    assert extract(server.url, pages="all", details=True, save=tmp_path).records == result.records
    assert len(server.targets) == 14 - 4


def test_a_full_temporary_folder_loses_no_detail_page(serve, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("segmenter.web.online._BYTES_IN_MEMORY", 1_000)
    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    result = extract(serve({"/": listing(range(8)), **detail_pages(range(8))}).url, details=True)
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(8)]


def test_one_run_at_a_time_saves_to_a_folder(serve, tmp_path):
    server = serve({"/": listing(range(6), "/2"), "/2": listing(range(6, 12))})
    first = stream(server.url, pages="all", save=tmp_path)
    next(first)
    server.log.clear()
    command = [sys.executable, "-m", "segmenter", "extract", server.url, "--save", tmp_path]
    second = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (second.returncode, "another run is saving" in second.stderr, server.log) == (1, True, [])
    with pytest.raises(InputError, match="another run is saving"):
        extract(server.url, save=tmp_path)
    assert len(extract(server.url, saved=tmp_path)) == 6
    del first
    assert len(extract(server.url, pages="all", save=tmp_path)) == 12


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:400].ljust(len(data), b"\0")])
def test_what_a_power_cut_left_is_fetched_again(serve, tmp_path, damage):
    server = serve({"/": listing(range(6))})
    extract(server.url, save=tmp_path)
    [page] = tmp_path.glob("*.html")
    page.write_bytes(damage(page.read_bytes()))
    assert len(extract(server.url, save=tmp_path)) == 6
    (tmp_path / "pages.json").write_bytes(b"")
    assert len(extract(server.url, save=tmp_path)) == 6
