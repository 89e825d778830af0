"""Several tables in each format, and the workbook."""

import json
import sqlite3
from contextlib import closing

import openpyxl
import pytest

from segmenter import Record, Result, ResultWarning
from segmenter.errors import UsageError
from segmenter.output import workbook, write_file, write_stream

URL = "https://register.example.org/"


def table(rows, **more):
    records = [Record("", row, f"{URL}{n}", {}, URL) for n, row in enumerate(rows)]
    return Result(columns=list(rows[0]), records=records, **more)


def child(parent, *pairs):
    return table([{"parent_row": str(row), "parent_url": URL, "sum": it} for row, it in pairs], parent=parent)


def linked(**more):
    others = {
        "payments": child("records", (1, "£5.50"), (1, "£1,200.00"), (2, "£7.25")),
        "history": table([{"title": "Closed on Monday"}]),
        "parts": child("payments", (3, "2")),
    }
    return table([{"row": "A", "on": "2022-03-14"}, {"row": "B", "on": "2023-01-02"}], other_tables=others, **more)


def ask(path, query):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(query).fetchall()


def names(path):
    return [name for (name,) in ask(path, "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")]


def test_sqlite_links_children_to_their_parents(tmp_path):
    linked().save(path := tmp_path / "out.sqlite", types=True)
    assert ask(path, "PRAGMA foreign_key_check") == []
    assert ask(path, "PRAGMA foreign_key_list(records_parts)")[0][2:5] == ("records_payments", "parent_row", "row")
    joined = "SELECT row_2, sum FROM records r JOIN records_payments p ON p.parent_row = r.row ORDER BY p.row"
    assert ask(path, joined) == [("A", 5.5), ("A", 1200.0), ("B", 7.25)]


def test_sqlite_keeps_the_users_table_and_drops_its_own_older_ones(tmp_path):
    ask(path := tmp_path / "out.sqlite", "CREATE TABLE Records_Payments AS SELECT 'mine' AS note")
    for _ in range(2):
        (result := linked()).save(path)
    assert [warning.code for warning in result.warnings] == ["table-renamed"]
    assert names(path) == ["Records_Payments", "records", "records_history", "records_parts", "records_payments_2"]
    assert ask(path, "PRAGMA foreign_key_check") == []
    table([{"title": "Alone"}]).save(path)
    assert (names(path), ask(path, "SELECT * FROM records_payments")) == (["Records_Payments", "records"], [("mine",)])


def test_an_incomplete_run_keeps_all_the_older_tables(tmp_path):
    linked().save(path := tmp_path / "out.sqlite")
    table([{"title": "Alone"}], failed=[URL]).save(path)
    assert ask(path, "SELECT count(*) FROM before_failure_records_payments") == [(3,)]
    table([{"title": "Alone"}]).save(path)
    assert names(path) == ["records"]


def test_json_is_an_object_of_arrays(tmp_path):
    linked().save(path := tmp_path / "out.json", types=True)
    tables = json.loads(path.read_bytes())
    assert list(tables) == ["records", "payments", "history", "parts"]
    assert [(row["parent_row"], row["sum"]) for row in tables["payments"]] == [(1, 5.5), (1, 1200), (2, 7.25)]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_other_formats_get_a_file_for_each_but_never_an_input(suffix, tmp_path):
    (mine := tmp_path / f"out.parts.{suffix}").write_text("mine")
    write_file(linked(), tmp_path / f"out.{suffix}", protected=[("the file of values", mine)])
    assert {path.stem for path in tmp_path.iterdir()} == {
        "out",
        "out.payments",
        "out.history",
        "out.parts",
        "out.parts_2",
    }
    assert mine.read_text() == "mine"


def test_one_stream_is_refused_with_advice():
    with pytest.raises(UsageError, match=r"NAME\.TABLE\.csv"):
        write_stream(linked(), None, "csv")


def test_an_interrupt_leaves_no_child_without_its_parent(tmp_path):
    class Cut(Result):
        def __iter__(self):
            yield self.records[0]
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_file(Cut.of(linked(), linked().records), path := tmp_path / "out.sqlite")
    assert ask(path, "SELECT parent_row FROM records_payments") == [(1,), (1,)]
    assert "records_parts" not in names(path)


def test_a_workbook_has_a_sheet_for_each_with_formats_and_says_where_it_came_from(tmp_path):
    warning = ResultWarning("more-pages", '`pages="all"` reads more')
    result = linked(sources=[f"{URL}?q=a&api_key=s3cret"], stated_total=40, warnings=[warning])
    result.save(path := tmp_path / "out.xlsx", types=True)
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["records", "payments", "history_2", "parts", "about"]
    assert (book["payments"]["C3"].value, book["payments"]["C3"].number_format[:11]) == (1200, '"£"#,##0.00')
    assert book["records"]["B2"].number_format == "yyyy-mm-dd"
    facts = dict(book["about"].values)
    assert (facts["source"], facts["rows"]) == (f"{URL}?q=a", "2 of the 40 that the site states")
    assert (facts["warning"], facts["time"][:4]) == ("--pages all reads more", str(result.started.year))


def test_only_web_addresses_within_excels_limits_are_links(tmp_path, monkeypatch):
    texts = ["file:///etc/passwd", "javascript:alert(1)", "external:c:\\x", f"{URL} and more", URL + "a" * 2100]
    texts += [f"{URL}?to=mailto:a@example.org", f"{URL}#/contract/7"]
    rows = [Record("", {"a": text}, None, {}, "") for text in [*texts, URL]]
    monkeypatch.setattr(workbook, "_LINKS", 2)
    Result(columns=["a"], records=rows).save(path := tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(path).active["A"][1:]
    assert [cell.value for cell in cells] == [*texts, URL]
    assert [cell.value for cell in cells if cell.hyperlink] == texts[-2:]
