"""`segmenter pick` as a user starts it, and a site on which the default table is wrong."""

import csv
import html
import io
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import requests
from faulty_server import Reply

FIRMS = ["Alder & Sons", "Noël Interiors", "Quill Print", "Brack Haulage", "Tern Marine", "Oxley Glass", "Fenn Signs"]
WORKS = ["Quay Road resurfacing", "Library roof", "Winter grit", "Ferry ramp", "School boilers", "Park gates"]
WARDS = ["North", "Harbour", "Old Town", "Mill"]
STYLE = """body { margin: 0; font: 16px/1.45 Georgia, serif; color: #24303c; background: #f3f1ec; }
header { padding: 14px 28px; background: #17444f; color: #fff; font-size: 22px; }
header a { margin-left: 18px; color: #cfe6ea; font-size: 15px; }
main { padding: 0 28px; } h1 { margin: 14px 0; font-size: 24px; } ul { padding: 0; list-style: none; }
li { margin: 10px 0; padding: 10px 16px; border: 1px solid #ddd8cc; border-radius: 6px; background: #fff; }
h3, li p { margin: 2px 0; } h3 a { color: #17444f; } .fee { float: right; font-weight: bold; }
footer { padding: 28px; background: url(/wave.png); }"""

LOOKS_LIKE_MARKUP = '<img src="/ran/text" onerror="top.ran=1">'
# Whatever of this acts sets `ran` in the window, or asks for an address below /ran.
ACTIVE_HEAD = """<base target="_top"><meta http-equiv="refresh" content="900; /ran/refresh">
<link rel="prefetch" href="/ran/prefetch"><script>top.ran=1</script><script src="/ran/script"></script>
<svg><style>&lt;/style&gt;&lt;script&gt;top.ran=1&lt;/script&gt;</style>
<a href="/ran/svg"><animate onbegin="top.ran=1"/></a></svg>
<iframe src="/ran/frame"></iframe><iframe srcdoc="<script>top.ran=1</script>"></iframe><embed src="/ran/embed">
<object data="/ran/object"></object><img src="/absent.png" onerror="top.ran=1"><header"""
ACTIVE = f"""<p onmouseover="top.ran=1" onclick="top.ran=1" class="note">{html.escape(LOOKS_LIKE_MARKUP)}</p>
<a href="javascript:top.ran=1" ping="/ran/ping">More</a>
<form action="/ran/form"><input name="q" autofocus onfocus="top.ran=1">
<button formaction="/ran/button">Order</button></form>"""


def contract(number):
    return {
        "title": f"{WORKS[number % 6]}, phase {number // 6 + 1}",
        "firm": FIRMS[number * 3 % 7],
        "fee": f"£{400 + number * 37 % 500}.{10 + number * 7 % 90}",
        "officer": f"{['Ines', 'Tam', 'Ola'][number % 3]} {['Okoro', 'Whitlock', 'Brandt', 'Maes'][number % 4]}",
    }


def framed(body):
    return (
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Contracts</title>'
        '<link rel="stylesheet" href="/site.css"><header>Marram Council <a href="/help">Help</a></header>'
        f"<main>{body}</main><footer>Open every weekday</footer>"
    )


def listing(numbers, following=None, extra=""):
    cards = (
        f'<li><span class="fee">{own["fee"]}</span><h3><a href="/contract/{number}">{own["title"]}</a></h3>'
        f"<p>No. {417 + number}, held by {own['firm'].replace('&', '&amp;')} in {WARDS[number % 4]} ward</p>"
        f"{extra}</li>"
        for number, own in zip(numbers, map(contract, numbers), strict=True)
    )
    pager = f'<p><a rel="next" href="{following}">Next</a></p>' if following else ""
    return framed(f"<h1>Contracts awarded</h1><ul>{''.join(cards)}</ul>{pager}")


def routes(pages=3, size=8):
    found = {"/site.css": Reply(STYLE, headers={"Content-Type": "text/css"})}
    for page in range(1, pages + 1):
        following = f"/list?page={page + 1}" if page < pages else None
        found["/list" + (f"?page={page}" if page > 1 else "")] = listing(
            range(page * size - size, page * size), following
        )
    for number in range(pages * size):
        own = contract(number)
        found[f"/contract/{number}"] = framed(
            f"<h1>{own['title']}</h1><dl><dt>Fee</dt><dd>{own['fee']}</dd><dt>Term</dt><dd>{number + 3} months</dd>"
            f"</dl><p>Signed for the council by <b>{own['officer']}</b></p>"
        )
    return found


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def output_of(command, folder):
    """What a copied command prints, in a shell."""
    line = command.replace("segmenter", f"{shlex.quote(sys.executable)} -m segmenter", 1)
    return subprocess.run(line, shell=True, cwd=folder, capture_output=True, encoding="utf-8", check=False)


@contextmanager
def started(*words, folder, program=(sys.executable, "-m", "segmenter"), env=None):
    """The command's process, with the page's address as `url`, and afterwards what it printed as `printed`."""
    command = [*map(str, program), "pick", *map(str, words), "--no-open"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=folder, env=env, **pipes) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Open "), line + process.stderr.read()
            process.url = re.search(r"http://\S+", line)[0]
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            process.printed = process.communicate(timeout=60)[0]


def client():
    session = requests.Session()
    session.trust_env = False
    return session


@contextmanager
def chromium():
    """It can resolve no name, so that a broken guard still reaches no other machine."""
    from playwright.sync_api import sync_playwright

    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-gpu"]
    flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        try:
            yield browser
        finally:
            browser.close()
