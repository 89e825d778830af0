"""The manual's examples run, against the sample sites on loopback.

A page's blocks run in order in one folder. A `python` block is a script; in a `console` block each `$` line is a
command, and the lines below it must be in its output; a block with `title=NAME` is written to that file.
"""

import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import samples

from segmenter import Limits, sample_sites
from segmenter.web.http.messages import Request
from segmenter.web.local_server import serving
from segmenter.web.store.saved import SavedSite

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REGISTER = "https://register.example.org"
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks_of(page):
    return [
        block
        for block in BLOCK.findall(page.read_text(encoding="utf-8"))
        if block[0] in ("python", "console") or block[1]
    ]


class Members(BaseHTTPRequestHandler):
    """The library's pages behind a login, whose form has a token that goes with a cookie, as Django's has."""

    form = b"""<form method="post"><input type="hidden" name="csrf" value="t0ken"><input name="user">
        <input type="password" name="password"><button>Log in</button></form>"""
    saved = SavedSite(samples.CASES["library"].saved, Limits())

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        right = sent == b"csrf=t0ken&user=reader&password=sesame" and "csrf=t0ken" in self.headers.get("Cookie", "")
        self.answer(200 if right else 403, cookie="member=yes" if right else "member=no")

    def do_GET(self):
        found = self.saved.get(Request("https://library.example.org" + self.path))
        if self.path == "/login":
            self.answer(200, self.form, "csrf=t0ken")
        elif found and "member=yes" in self.headers.get("Cookie", ""):
            self.answer(200, found.body)
        else:
            self.answer(403 if found else 404)

    def answer(self, status, body=b"", cookie=None):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def members_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Members) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def origins():
    with ExitStack() as stack:
        served = {
            f"https://{case.site}": stack.enter_context(serving(case.saved, f"https://{case.site}"))
            for case in samples.CASES.values()
        }
        served[REGISTER] = stack.enter_context(serving(sample_sites.FOLDER / "register" / "site", REGISTER))
        yield {**served, "https://members.example.org": stack.enter_context(members_site())}


def execute(words, folder):
    environment = {**os.environ, "LIBRARY_PASSWORD": "sesame"}
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, timeout=150, check=False)
    assert done.returncode == 0, f"{words[-1]}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def steady(text):
    """Ports and timings differ from run to run."""
    return " ".join(re.sub(r"127\.0\.0\.1:\d+|\b\d\.\d{3}\b|─+", "_", text).split())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_the_examples_run(page, origins, tmp_path):
    shutil.copytree(sample_sites.FOLDER, tmp_path / "sample_sites")
    for language, title, code in blocks_of(page):
        if "sample_sites/" not in code:  # a saved site is read under its own addresses
            for origin, local in origins.items():
                code = code.replace(origin, local)
            assert title or not re.search(r"https?://(?!127\.0\.0\.1)", code), (
                f"an example would leave loopback: {code}"
            )
        if title:
            (tmp_path / title).write_text(code, encoding="utf-8")
        elif language == "python":
            execute([sys.executable, "-c", code], tmp_path)
        else:
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
                prelude = f'segmenter() {{ "{sys.executable}" -m segmenter "$@"; }}; set -o pipefail; '
                output = steady(execute(["bash", "-c", prelude + command], tmp_path))
                assert [line for line in shown.splitlines() if line != "..." and steady(line) not in output] == []


def test_the_command_line_reference_is_current():
    reference = execute(
        [sys.executable, "-X", "utf8", "docs/cli_reference.py"], ROOT
    )  # click keeps state between tests
    assert (ROOT / "docs" / "cli.md").read_text(encoding="utf-8") == reference, "run make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_headings_find_them(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text("utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_code_of_a_warning_is_explained():
    sources = [path for folder in ("segmenter", "templates", "solvers") for path in (ROOT / folder).rglob("*.py")]
    codes = set(re.findall(r'ResultWarning\(\s*"([\w-]+)"', "".join(path.read_text("utf-8") for path in sources)))
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert len(codes) > 15
    assert [code for code in codes if f"`{code}`" not in manual] == []
