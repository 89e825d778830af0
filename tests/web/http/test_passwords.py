"""A password in a URL is sent to its site, and goes nowhere else."""

import json
import subprocess
import sys

import pytest
from faulty_server import Reply, redirect
from samples import detail_pages, listing

from segmenter import Page, SegmenterError, Settings, extract

SECRET = "s3same"


@pytest.mark.full
def test_no_file_and_no_line_of_any_command_has_it(serve, tmp_path):
    server = serve(detail_pages(range(11)))
    url = server.url.replace("//", f"//ann:{SECRET}@")
    server.routes["/"] = redirect(f"{url}/1")
    server.routes["/1"] = Reply(listing(range(6)), headers={"Link": f"<{url}/2>; rel=next"})
    server.routes["/2"] = listing(range(6, 12))
    inputs = {
        "page.html": listing(range(6)).replace('href="/item/1', f'href="{url}/item/1'),
        "jobs.jsonl": json.dumps({"name": "a", "source": f"{url}/gone"}),
    }
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    commands = [
        f"extract {url} --pages all --details --save site --report a.html --verbose -o a.json",
        f"extract page.html --url {url}/1 --details --report b.html --verbose",
        f"learn page.html --url {url}/1 -o template.json",
        f"extract {url}x --verbose",
        f"extract page.html {url}",
        "batch jobs.jsonl -o out --workers 1",
    ]
    shown = ""
    for command in commands:
        run = [sys.executable, "-m", "segmenter", *command.split()]
        shown += subprocess.run(run, cwd=tmp_path, stdout=-1, stderr=subprocess.STDOUT, text=True, check=False).stdout
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name not in inputs]
    assert {"a.json", "a.html", "b.html", "template.json", "pages.json", "out"} <= {
        path.name for path in tmp_path.rglob("*")
    }, shown
    assert [path.name for path in files if SECRET in path.read_text()] == []
    assert [line for line in shown.splitlines() if SECRET in line] == []
    assert [asked.target for asked in server.log if "Authorization" not in asked.headers] == []


@pytest.mark.parametrize(
    "typed",
    [
        "https://ann:{}@shop.example.org:80x/",
        "https://ann:a/{}@shop.example.org/",
        "https://ann:a#b {}@shop.example.org/",
        "ann:{}@shop.example.org/list",
        "https:/ann:{}@shop.example.org/list",
        "ftp://ann:{}@shop.example.org/",
        "https://ann:{}@shop.example.org/",
    ],
)
def test_no_error_has_it_however_the_address_is_mistyped(typed, no_proxies):
    with pytest.raises(SegmenterError) as caught:
        extract(typed.format(SECRET), settings=Settings(retries=0))
    assert SECRET not in f"{caught.value} {caught.value.url} {caught.value.__cause__}"


def test_a_page_shows_none():
    page = Page(f"<base href=//ann:{SECRET}@b.example.org/><a href=x>Link</a>", f"https://ann:{SECRET}@example.org/")
    assert (page.url, page.resolve("x")) == ("https://example.org/", "https://b.example.org/x")


def test_the_address_of_a_failure_has_no_key(serve):
    server = serve({"/robots.txt": "User-agent: *\nDisallow: /"})
    with pytest.raises(SegmenterError, match="forbids") as caught:
        extract(f"{server.url}/list?api_key={SECRET}&q=salt")
    assert caught.value.url == f"{server.url}/list?q=salt"
