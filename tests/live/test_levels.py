"""Line items in Django's admin site, and two levels of categories in Datasette, each killed half way and resumed."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import requests
from installed import python_with, running, serving
from samples import WORDS

pytestmark = pytest.mark.full

CLI = [sys.executable, str(Path(__file__).parents[2] / "cli.py"), "extract"]
DJANGO = ["django>=5,<7", "django-tables2>=2.7,<4", "django-filter>=24"]  # one installation with the other tests
DATASETTE = ["datasette>=0.65,<1"]


def phrase(number):
    return f"{WORDS[number % 16].title()} {WORDS[number // 16 % 16]} {WORDS[number * 7 // 3 % 16]} works"


CONTRACTS = [
    {
        "title": phrase(n),
        "supplier": f"{WORDS[n * 5 % 16].title()} & Sons",
        "officer": f"{WORDS[n * 3 % 16].title()} Reed",
        "payments": [
            {"voucher": f"V-{n:02}{k}", "purpose": phrase(3 * n + k).lower(), "amount": f"{90 + 31 * n + k}.25"}
            for k in range([1, 0, 3, 2, 7][n % 5])
        ],
    }
    for n in range(21)  # the last page has one contract, with one payment
]
WARDS = {"Abbey": 12, "Brook": 1, "Castle": 6, "Dean": 5, "Eastgate": 2, "Ferry": 3}
DISTRICTS = dict(zip(WARDS, ["North", "North", "North", "South", "South", "West"], strict=True))
IN_WARDS = [ward for ward, count in WARDS.items() for _ in range(count)]
PERMITS = [(f"P-{n:03}", phrase(n), DISTRICTS[ward], ward) for n, ward in enumerate(IN_WARDS)]


def killed_and_resumed(words, log, half_way):
    """The requests of the second run."""
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as child:
        while len(log()) < half_way and child.poll() is None:
            time.sleep(0.005)
        child.kill()
    assert not Path(words[-1]).exists()
    before = len(log())
    done = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return log()[before:]


def ask(path, query):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(query).fetchall()


def test_line_items_are_linked_to_their_contracts_and_datasette_shows_the_links(tmp_path):
    out = tmp_path / "out" / "permits.db"
    out.parent.mkdir()
    python, tables = python_with(DJANGO), ["register_contract", "register_payment"]
    with running(python, "serve_contracts.py", CONTRACTS, tmp_path, "register.db", tables) as (url, log):
        words = [*CLI, f"{url}/register/contract/", "--pages", "all", "--details", "--tables", "--strict"]
        again = killed_and_resumed([*words, "--save", tmp_path / "site", "-o", out], log, 16)
    assert 0 < len(again) < len(CONTRACTS)
    assert [row[1:-2] for row in ask(out, "SELECT * FROM records")] == [tuple(row.values())[:3] for row in CONTRACTS]
    joined = "SELECT title, voucher, purpose, amount FROM records_payments JOIN records ON row = parent_row"
    assert ask(out, joined) == [(row["title"], *paid.values()) for row in CONTRACTS for paid in row["payments"]]
    assert ask(out, "PRAGMA foreign_key_check") == []
    assert len(ask(out, "SELECT name FROM sqlite_master WHERE type = 'table'")) == 2
    with serving(python_with(DATASETTE), "serve_datasette.py", out.parent) as (url, _), requests.Session() as session:
        session.trust_env = False
        assert 'href="/permits/records/3"' in session.get(f"{url}/permits/records_payments").text
        assert "3 rows" in session.get(f"{url}/permits/records/3").text


def test_two_levels_of_categories_give_every_permit_once(tmp_path):
    (folder := tmp_path / "data").mkdir()
    with closing(sqlite3.connect(folder / "permits.db")) as database, database:
        database.execute("CREATE TABLE permits (ref TEXT PRIMARY KEY, works, district, ward)")
        database.executemany("INSERT INTO permits VALUES (?, ?, ?, ?)", PERMITS)
    with serving(python_with(DATASETTE), "serve_datasette.py", folder) as (url, log):
        words = [*CLI, f"{url}/permits/permits?_facet=district&_facet=ward", "--pages", "all", "--strict"]
        words += ["--follow", "[data-column=district] li a", "--follow", "[data-column=ward] li a"]
        again = killed_and_resumed([*words, "--save", tmp_path / "site", "-o", out := tmp_path / "out.db"], log, 9)
    assert again and not [line for line in again if "Abbey" in line and "_next" not in line]
    assert sorted(ask(out, "SELECT ref, works, category, category_2 FROM records")) == PERMITS
