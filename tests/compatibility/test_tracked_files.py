"""`stored-3/lamps.sqlite` is version 1 of the database of `--track`. Never write it again.

Its two nights listed the lamps 0 to 5 and then 1 to 6, and on the second the price of lamp 2 had changed.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from samples import ORIGIN, listing, title

from segmenter import Page, extract


def test_a_tracked_file_of_version_1_goes_on_with_its_rows_and_their_history(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored-3" / "lamps.sqlite", tmp_path)
    result = extract(Page(listing(range(2, 8)), ORIGIN + "/"), track=path)
    assert [(row["change"], row["title"], row["before"]) for row in (one.to_dict() for one in result)] == [
        ("changed", title(2), "price: $9.00"),
        ("new", title(7), ""),
        ("removed", title(1), ""),
    ]
    assert result.warnings == []
    with closing(sqlite3.connect(path)) as database:
        prices = database.execute("SELECT price FROM versions WHERE title = ?", [title(2)]).fetchall()
    assert sorted(prices) == [("$12.50",), ("$12.50",), ("$9.00",)]
