import csv
import io
import json
import sqlite3
from contextlib import closing

import openpyxl
import pyarrow.parquet
import pytest

from segmenter import Record, Result, SegmenterError
from segmenter.output import write_file, write_stream

COLUMNS = ["code", "Name", 'name"); DROP TABLE x; --']
VALUES = [
    ["00417", "=SUM(A1:A9)", "Żółć, “東京”"],
    ["0012345678901234567", "-2", ""],
    ["03E5", "@home", "<r><t>[bold]x</t></r>"],
]
HEADER = [*COLUMNS, "detail_url", "page_url"]
URL = "https://shop.example.org/"
ROWS = [[*values, f"{URL}{n}" if n else None, URL] for n, values in enumerate(VALUES)]


def result():
    records = [Record("", dict(zip(COLUMNS, row, strict=False)), row[3], {}, URL) for row in ROWS]
    return Result(method="tree", columns=COLUMNS, records=records)


def blanks(rows):
    return [[value or "" for value in row] for row in rows]


def read_csv(path, delimiter=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def read_json(path):
    text = path.read_text(encoding="utf-8")
    rows = json.loads(text) if path.suffix == ".json" else [json.loads(line) for line in text.splitlines()]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def read_parquet(path):
    table = pyarrow.parquet.read_table(path)
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


def read_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        cursor = database.execute("SELECT * FROM records")
        return [[column[0] for column in cursor.description], *map(list, cursor)]


def read_xlsx(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


READERS = {
    "csv": read_csv,
    "tsv": lambda path: read_csv(path, "\t"),
    "json": read_json,
    "jsonl": read_json,
    "parquet": read_parquet,
    "sqlite": read_sqlite,
    "xlsx": read_xlsx,
}


@pytest.mark.parametrize("suffix", READERS)
def test_each_format_reads_back_equal_and_repeats_byte_for_byte(tmp_path, suffix):
    one, other = tmp_path / f"one.{suffix}", tmp_path / f"other.{suffix}"
    assert write_file(result(), one, raw=True) == write_file(result(), other, raw=True) == 3
    assert blanks(READERS[suffix](one)) == blanks([HEADER, *ROWS])
    assert one.read_bytes() == other.read_bytes()
    assert sorted(tmp_path.iterdir()) == [one, other]


def test_csv_defuses_formulas_and_leaves_numbers(tmp_path):
    write_file(result(), tmp_path / "out.csv")
    assert [row[1] for row in read_csv(tmp_path / "out.csv")] == ["Name", "'=SUM(A1:A9)", "-2", "'@home"]


def test_xlsx_has_text_cells_a_frozen_header_and_widths(tmp_path):
    write_file(result(), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["A2"].data_type, sheet["B2"].data_type, sheet.freeze_panes) == ("s", "s", "A2")
    assert sheet.column_dimensions["A"].width > len("0012345678901234567") > sheet.column_dimensions["B"].width


def test_xlsx_says_when_it_cuts_a_cell(tmp_path):
    run = Result(columns=["a"], records=[Record("", {"a": "x" * 40_000}, None, {}, URL)])
    write_file(run, tmp_path / "out.xlsx")
    assert "1 cell(s) were cut" in run.warnings[0]


def test_sqlite_keeps_other_tables_and_names_that_differ_in_case(tmp_path):
    path = tmp_path / "out.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE mine (a); INSERT INTO mine VALUES (1);")
    write_file(result(), path)
    write_file(Result(columns=["a", "A"], records=[Record("", {"a": "1", "A": "2"}, None, {}, URL)]), path)
    assert read_sqlite(path) == [["a", "A_2", "detail_url", "page_url"], ["1", "2", None, URL]]
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT a FROM mine").fetchall() == [(1,)]


class Stopping(Result):
    """A run that ends in an exception after its records."""

    def __iter__(self):
        yield from self.records
        raise self.error


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "sqlite"])
def test_a_failed_run_leaves_the_file_as_it_was(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    path.write_text("last night")
    run = Stopping(columns=COLUMNS, records=result().records)
    run.error = SegmenterError("drift")
    with pytest.raises(SegmenterError):
        write_file(run, path)
    assert write_file(Result(), path) == 0
    assert (path.read_text(), list(tmp_path.iterdir())) == ("last night", [path])


def test_an_interrupt_writes_the_rows_so_far(tmp_path):
    run = Stopping(columns=COLUMNS, records=result().records[:2])
    run.error = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        write_file(run, tmp_path / "out.json")
    assert read_json(tmp_path / "out.json") == [HEADER, *ROWS[:2]]


@pytest.mark.parametrize(("name", "cause"), [("out.doc", "cannot tell the format"), ("no/out.csv", "no folder")])
def test_a_bad_destination_is_named(tmp_path, name, cause):
    with pytest.raises(SegmenterError, match=cause):
        write_file(result(), tmp_path / name)


def test_the_terminal_gets_no_markup_and_no_escape_codes():
    out = io.StringIO()
    record = Record("", {"a": "[bold]x[/bold] \x1b[31mred :smile:"}, None, {}, URL)
    write_stream(Result(columns=["a"], records=[record]), out, "table")
    assert "[bold]x[/bold]  [31mred :smile:" in out.getvalue()


def test_pandas_and_notebooks_get_text():
    frame = result().to_pandas()
    assert (list(frame.columns), list(frame["code"])) == (HEADER, [row[0] for row in ROWS])
    assert "<td>&lt;r&gt;&lt;t&gt;[bold]x" in result()._repr_html_()
