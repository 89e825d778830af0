"""Many nights of `--track` against django-tables2, whose rows, pages and theme change between them."""

import csv
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta

import pytest
from installed import DJANGO, python_with, serving
from register import PASSWORD
from samples import WORDS

pytestmark = pytest.mark.full


def contract(n):
    return {
        "ref": f"{417 + n:05}",
        "title": f"{WORDS[n % 16].title()} {WORDS[n // 16 % 16]} {WORDS[n * 7 // 3 % 16]} works",
        "supplier": f"{WORDS[n * 5 % 16].title()} & Sons",
        "officer": f"{WORDS[n * 3 % 16].title()} Reed",
        "department": ["Roads", "Parks", "Water"][n % 3],
        "year": "2020",
        "reviewed": f"{n % 12 + 1:02}/{n % 11 + 1:02}/2024",
        "amount": f"{900 + 317 * n}.25",
        "signed": str(date(2017, 1, 1) + timedelta(7 * n)),
    }


def test_the_changes_reported_are_those_made(tmp_path):
    (tmp_path / "rows.json").write_text(json.dumps([contract(n) for n in range(60)]))
    with serving(python_with(DJANGO), "serve_register.py", tmp_path / "data", tmp_path / "rows.json") as (url, log):

        def edit(statement, *values):
            with closing(sqlite3.connect(tmp_path / "data" / "register.db")) as database, database:
                database.execute(statement.replace("@", "register_contract"), values)

        def add(n):
            edit(f"INSERT INTO @ ({', '.join(contract(n))}) VALUES ({', '.join('?' * 9)})", *contract(n).values())

        def night(status=0, **tonight):
            (tmp_path / "data" / "tonight.json").write_text(json.dumps(tonight))
            (tmp_path / "changes.csv").unlink(missing_ok=True)
            flags = ["--details", "--track", "t.sqlite", "-o", "changes.csv", "--retries", "0", "--login"]
            flags += ["/accounts/login/", "--login-form", "username=clerk", "--login-form", f"password={PASSWORD}"]
            asked, command = len(log()), [sys.executable, "-m", "segmenter", "extract", url, *flags]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
            assert done.returncode == status, done.stderr
            night.said, night.details = done.stderr, sum("/contract/" in line for line in log()[asked:])
            lines = (tmp_path / "changes.csv").read_text().splitlines() if status != 1 else ()
            return [(row["change"], row["ref"], row["before"]) for row in csv.DictReader(lines)]

        assert night() == [("new", contract(n)["ref"], "") for n in range(60)]
        assert (night(), night.details) == ([], 3)
        add(60)
        edit("UPDATE @ SET amount = 5, officer = 'Tam Whitlock' WHERE ref = '00450'")
        edit("DELETE FROM @ WHERE ref = '00420'")
        before = "amount: 11,361.25; officer: " + contract(33)["officer"]
        assert night() == [("changed", "00450", before), ("new", "00477", ""), ("removed", "00420", "")]
        assert night.details == 3 + 2

        edit("DELETE FROM @ WHERE ref = '00421'")
        assert night(4, down="/?page=2") == night(4, notice="/?page=3") == night(1, notice="/") == []
        assert night() == [("removed", "00421", "")]

        assert night(theme=True) == []
        assert "learned again" in night.said and "no longer found" not in night.said
        edit("UPDATE @ SET title = 'Quay Road' WHERE ref = '00470'")
        add(61)
        assert night(theme=True) == [("changed", "00470", "title: " + contract(53)["title"]), ("new", "00478", "")]
        assert "warning" not in night.said
    with closing(sqlite3.connect(tmp_path / "t.sqlite")) as database:
        assert database.execute("SELECT officer FROM current WHERE ref = '00478'").fetchall() == [
            (contract(61)["officer"],)
        ]
        assert database.execute("SELECT count(*) FROM current").fetchone() == (60,)
