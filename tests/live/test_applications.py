"""Real applications on loopback, loaded with known rows. They are installed once, in the user's cache folder."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
from installed import ADMIN_AND_TRAC, python_with, running
from samples import WORDS

from segmenter import extract

pytestmark = pytest.mark.full

HERE = Path(__file__).parent


def phrase(number):
    return f"{WORDS[number % 16].title()} {WORDS[number * 5 // 3 % 16]} {'salt' if number % 4 else 'sugar'} {number}"


TICKETS = [
    {
        "summary": phrase(number),
        "owner": WORDS[number * 3 % 16],
        "reporter": WORDS[number * 7 % 13],
        "description": f"Seen in bay {number * 11} of the {WORDS[number % 7]} shed.",
        "keywords": f"batch{number}",
    }
    for number in range(1, 42)
]
BOOKS = [
    {"title": phrase(n), "author": f"{WORDS[n * 3 % 16].title()} Reed", "year": 1950 + n, "shelf": f"R{n:03}"}
    for n in range(1, 42)
]
SALT_TICKETS = [(number, row) for number, row in enumerate(TICKETS, 1) if "salt" in row["summary"]]
SALT_BOOKS = [row for row in BOOKS if "salt" in row["title"]]  # 31 of each: three full pages, and one with one row


@pytest.fixture(scope="module")
def python():
    return python_with(ADMIN_AND_TRAC)


@pytest.fixture
def trac(python, tmp_path):
    tables = ["ticket", "ticket_change", "wiki", "milestone", "component", "report", "permission"]
    with running(python, "serve_trac.py", TICKETS, tmp_path, "db/trac.db", tables) as started:
        yield started


@pytest.fixture
def admin(python, tmp_path):
    with running(python, "serve_admin.py", BOOKS, tmp_path, "books.db", ["book"]) as started:
        yield started


def test_trac_search_by_a_get_form(trac):
    url, _ = trac
    result = extract(f"{url}/wiki", form={"q": "salt"}, pages="all")
    tickets = [record for record in result if "/ticket/" in record.detail_url]
    newest_first = SALT_TICKETS[::-1]
    assert [record.detail_url for record in tickets] == [f"{url}/ticket/{number}" for number, _ in newest_first]
    for record, (_, row) in zip(tickets, newest_first, strict=True):
        assert row["summary"] in record.text
        assert row["description"] in record.text
    assert (len(result.records), result.pages_read, result.failed) == (len(SALT_TICKETS), 4, [])


def test_trac_query_by_a_post_form_with_a_token_is_resumed_and_replayed(trac, tmp_path):
    url, requests = trac
    start = f"{url}/query?summary=~x&col=id&col=summary&col=owner&col=reporter&order=id"
    options = {"form": {"0_summary": "salt"}, "details": True}
    assert len(extract(start, pages=2, save=tmp_path / "site", **options).records) == 20
    result = extract(start, pages="all", save=tmp_path / "site", **options)
    assert [[record.fields[name] for name in ("ticket", "summary", "owner", "reporter")] for record in result] == [
        [f"#{number}", row["summary"], row["owner"], row["reporter"]] for number, row in SALT_TICKETS
    ]
    assert [record.detail_fields["keywords"] for record in result] == [row["keywords"] for _, row in SALT_TICKETS]
    assert (result.pages_read, result.failed) == (4, [])
    assert {line for line in requests() if line.startswith("POST")} == {"POST /query"}
    assert sum(line.startswith("GET /ticket/") for line in requests()) == len(SALT_TICKETS)
    asked = len(requests())
    assert extract(start, pages="all", saved=tmp_path / "site", **options).records == result.records
    assert len(requests()) == asked


def test_trac_query_for_each_of_several_words(trac):
    start = f"{trac[0]}/query?summary=~x&col=id&col=summary&col=owner&col=reporter&order=id"
    words = ["salt 41", "nothing", "salt", "sugar 4"]
    result = extract(start, each={"0_summary": words}, pages="all")
    assert [(record.fields["0_summary"], record.fields["summary"]) for record in result] == [
        (word, row["summary"]) for word in words for row in TICKETS if word in row["summary"]
    ]
    assert result.warnings == []


@pytest.mark.parametrize("method", ["auto", "csp"])
def test_flask_admin_by_the_command(admin, tmp_path, method):
    url, requests = admin
    flags = ["--form", "search=salt", "--pages", "all", "--details", "--method", method, "-o", tmp_path / "books.csv"]
    subprocess.run([sys.executable, HERE.parents[1] / "cli.py", "extract", f"{url}/admin/book/", *flags], check=True)
    with (tmp_path / "books.csv").open(encoding="utf-8", newline="") as stream:
        rows = [[row[name] for name in ("title", "author", "year", "shelf")] for row in csv.DictReader(stream)]
    assert rows == [[str(value) for value in book.values()] for book in SALT_BOOKS]
    assert all(line.startswith("GET ") for line in requests())
