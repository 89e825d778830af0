"""The whole job by the command, against Django and Flask-Admin: a login, many searches, caps, a resume and types."""

import csv
import os
import subprocess
import sys
import time
from datetime import date, datetime, timedelta
from pathlib import Path
from urllib.parse import quote_plus

import openpyxl
import pytest
from installed import ADMIN_AND_TRAC, DJANGO, python_with, running
from register import PASSWORD
from samples import WORDS

pytestmark = pytest.mark.full

CLI = [sys.executable, str(Path(__file__).parents[2] / "cli.py"), "extract"]
FIRMS = ["{} & Sons", "O'{}", "Café {}", "{} Bâtiment, S.à r.l.", "{} Works"]
NAMES = [FIRMS[number % 5].format(WORDS[number % 16].title()) for number in range(30)]
HITS = dict(
    zip(
        NAMES,
        [1, 0, 1, 2, 0, 1, 27, 3, 1, 0, 5, 1, 1, 52, 0, 2, 1, 4, 1, 0, 9, 1, 26, 2, 0, 1, 3, 1, 6, 1],
        strict=True,
    )
)
SUPPLIERS = [name for name, count in HITS.items() for _ in range(count)]
DEPARTMENTS = ["Roads"] * 5 + ["Parks"] * 3 + ["Schools", "Water", "Housing", "Libraries", "Waste"]
CONTRACTS = [
    {
        "ref": f"{417 + n:05}",
        "title": f"{WORDS[n % 16].title()} {WORDS[n // 16 % 16]} {WORDS[n * 7 // 3 % 16]} works",
        "supplier": SUPPLIERS[n] if n < len(SUPPLIERS) else "Somebody Else",
        "officer": f"{WORDS[n * 3 % 16].title()} Reed",
        "department": DEPARTMENTS[n % 13],
        "year": str(2017 + n % 8),
        "reviewed": f"{n % 12 + 1:02}/{n % 11 + 1:02}/2024",
        "amount": f"{900 + 317 * n}.25",
        "signed": str(date(2017, 1, 1) + timedelta(7 * n)),
    }
    for n in range(400)
]
WANTED = CONTRACTS[: len(SUPPLIERS)]


@pytest.fixture(scope="module")
def django(tmp_path_factory):
    folder = tmp_path_factory.mktemp("django")
    with running(
        python_with(DJANGO), "serve_register.py", CONTRACTS, folder, "register.db", ["register_contract"]
    ) as up:
        yield up


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    books = [
        {"title": row["title"], "author": row["supplier"], "year": int(row["year"]), "shelf": row["ref"]}
        for row in CONTRACTS
    ]
    folder = tmp_path_factory.mktemp("admin")
    with running(python_with(ADMIN_AND_TRAC), "serve_admin.py", books, folder, "books.db", ["book"]) as up:
        yield up


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(os.environ, "CLERK", PASSWORD)
    lines = "".join(f"{number};{name}\r\n;\r\n" for number, name in enumerate(NAMES))
    Path("names.csv").write_bytes(f"no;name\r\n{lines}".encode("utf-8-sig"))


def logged_in(url, password="env:CLERK"):
    fields = ["--login-form", "username=clerk", "--login-form", f"password={password}"]
    return [*CLI, url, "--login", "/accounts/login/", *fields, "--pages", "all"]


def run(*words):
    return subprocess.run(words, capture_output=True, encoding="utf-8", check=False)


def table(text, *names):
    return [[row[name] for name in names] for row in csv.DictReader(text.splitlines())]


def no_hits(name):
    return "no hit (6 of 30 searches): " + "; ".join(f"{name}={one}" for one in NAMES if not HITS[one])


def test_thirty_names_behind_a_login_killed_half_way_and_resumed(django):
    url, requests = django
    words = [*logged_in(url, PASSWORD), "--each", "supplier=@names.csv:name", "--details", "--verbose", "--strict"]
    words += ["--save", "site", "--report", "report.html", "-o", "out.csv"]
    half_way = f"supplier={quote_plus(NAMES[15])}"
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as child:
        before = len(requests())
        while not any(half_way in line for line in requests()[before:]) and child.poll() is None:
            time.sleep(0.005)
        child.kill()
    assert not Path("out.csv").exists()
    before = len(requests())
    done = run(*words)
    assert (done.returncode, no_hits("supplier") in done.stderr) == (0, True)
    assert table(Path("out.csv").read_text("utf-8"), "supplier", "listed_supplier", "ref", "title", "officer") == [
        [row[name] for name in ("supplier", "supplier", "ref", "title", "officer")] for row in WANTED
    ]
    finished = [f"supplier={quote_plus(name)}&" for name in NAMES[:15]]
    assert [line for line in requests()[before:] if any(search in line for search in finished)] == []
    written = done.stderr.encode() + b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"s3same" not in written
    whole = run(*logged_in(url), "--each", "supplier=@names.csv:name", "--details")
    assert whole.stdout == Path("out.csv").read_text("utf-8")


def test_a_wrong_password_is_an_error_after_one_try(django):
    url, requests = django
    before = len(requests())
    done = run(*logged_in(url, "wr0ng"), "--each", "supplier=@names.csv:name")
    assert (done.returncode, done.stderr.count("\n"), "wr0ng" in done.stderr) == (1, 1, False)
    assert requests()[before:] == ["GET /robots.txt", "GET /accounts/login/", "POST /accounts/login/"]


def test_the_login_recipe_of_the_cookbook(django, monkeypatch):
    cookbook = (Path(__file__).parents[2] / "docs" / "cookbook.md").read_text(encoding="utf-8")
    recipe = cookbook.partition("```python\n")[2].partition("```")[0].replace("https://members.example.org", django[0])
    changes = {
        "/login": "/accounts/login/?next=/",
        '"user": "reader"': '"username": "clerk"',
        '"q": "salt"': '"year": "2020"',
    }
    for old, new in changes.items():
        recipe = recipe.replace(old, new)
    monkeypatch.setenv("LIBRARY_PASSWORD", PASSWORD)
    subprocess.run([sys.executable, "-c", recipe], check=True)
    assert table(Path("books.csv").read_text("utf-8"), "ref") == [
        [row["ref"]] for row in CONTRACTS if row["year"] == "2020"
    ]


def test_narrowing_gives_every_row_once_with_fewer_requests_than_every_combination(django):
    url, requests = django
    counts = {}
    for flag in ("--narrow", "--each"):
        before = len(requests())
        done = run(*logged_in(f"{url}/capped/"), flag, "department=*", flag, "year=*", "--strict")
        counts[flag] = len(requests()) - before
        assert (done.returncode, sorted(table(done.stdout, "ref"))) == (0, [[row["ref"]] for row in CONTRACTS])
    print(counts)
    assert counts["--narrow"] < counts["--each"]
    assert "split the search with --narrow" in run(*logged_in(f"{url}/capped/")).stderr


@pytest.mark.parametrize("language", ["en", "de"])
def test_numbers_and_dates_reach_excel_as_such(django, language):
    flags = ["--header", f"Accept-Language: {language}", "--types", "--columns", "ref,sum=amount,signed,reviewed"]
    done = run(*logged_in(django[0]), *flags, "-o", "out.xlsx")
    header, *rows = openpyxl.load_workbook("out.xlsx").active.values
    assert header == ("ref", "sum", "signed", "reviewed")
    assert [row[:3] for row in rows] == [
        (row["ref"], float(row["amount"]), datetime.fromisoformat(row["signed"])) for row in CONTRACTS
    ]
    assert rows[11][3] == {"en": "12/01/2024", "de": datetime(2024, 1, 12)}[language]
    assert ("the column reviewed stays text" in done.stderr) == (language == "en")


def test_thirty_names_in_the_url_of_flask_admin_and_a_resume(admin):
    url, requests = admin
    words = [*CLI, f"{url}/admin/book/?flt0_2={{name}}", "--each", "name=@names.csv:name"]
    words += ["--pages", "all", "--details", "--save", "site", "--strict"]
    done = run(*words)
    assert (done.returncode, no_hits("name") in done.stderr) == (0, True)
    assert table(done.stdout, "name", "author", "title", "shelf") == [
        [row[name] for name in ("supplier", "supplier", "title", "ref")] for row in WANTED
    ]
    before = len(requests())
    assert (run(*words).stdout, len(requests())) == (done.stdout, before)


def test_narrowing_flask_admin_splits_nothing_as_it_caps_nothing(admin):
    done = run(*CLI, f"{admin[0]}/admin/book/?search={{word}}", "--narrow", f"word={','.join(WORDS)}", "--pages", "all")
    assert (len(table(done.stdout, "title")), "from 1 search " in done.stderr) == (len(CONTRACTS), True)


def test_halving_the_dates_gives_every_row_once(django):
    dates = "signed_after,signed_before=2017-01-01..2024-12-31"
    done = run(*logged_in(f"{django[0]}/capped/"), "--narrow", dates, "--strict")
    assert (done.returncode, sorted(table(done.stdout, "ref"))) == (0, [[row["ref"]] for row in CONTRACTS])
