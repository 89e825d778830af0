"""Rows that were read reach a file, whatever happens to the output, to stderr or to the process."""

import csv
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
import samples
from faulty_server import Server

from segmenter import Record, Result, SegmenterError, Settings, stream
from segmenter.errors import InputError
from segmenter.output import workbook, write_file

CLI = [sys.executable, str(Path(__file__).parents[2] / "cli.py")]


@pytest.fixture
def shop():
    pages = {
        f"/list?page={n}": samples.listing(range(5 * n, 5 * n + 5), n < 24 and f"/list?page={n + 1}") for n in range(25)
    }
    server = Server({**pages, "/long": samples.listing(range(60)), **samples.detail_pages(range(125))})
    server.start = server.url + "/list?page=0"
    yield server
    server.stop()


def rows_in(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_destination_that_cannot_be_written_is_refused_before_the_first_request(shop, tmp_path):
    (tmp_path / "notes.db").write_text("not a database " * 30)
    with closing(sqlite3.connect(tmp_path / "views.db")) as database:
        database.execute("CREATE VIEW records AS SELECT 1")
    (tmp_path / "dangling.csv").symlink_to(tmp_path / "gone" / "out.csv")
    (tmp_path / "loop.csv").symlink_to(tmp_path / "loop.csv")
    for name in ("notes.db", "views.db", "dangling.csv", "loop.csv", "notes.db/out.csv", "x" * 300 + ".csv", "\0.csv"):
        with pytest.raises(SegmenterError, match="cannot write"):
            write_file(stream(shop.start), tmp_path / name)
    assert shop.log == []


def test_rows_that_cannot_be_written_after_all_are_kept_elsewhere(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (folder := tmp_path / "stick").mkdir()
    run = stream(shop.start, pages=2, settings=Settings(progress=lambda *_: folder.exists() and folder.rmdir()))
    with pytest.raises(InputError, match="10 records are kept in") as raised:
        write_file(run, folder / "out.xlsx")
    assert len(rows_in(str(raised.value).rpartition(" in ")[2])) == 10


def test_an_interrupt_while_the_file_is_written_does_not_stop_that(shop, tmp_path, monkeypatch):
    def interrupt(*_):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(workbook, "_cut_for_excel", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file(stream(shop.start), tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active.max_row == 6
    assert [path.name for path in tmp_path.iterdir()] == ["out.xlsx"]


@pytest.mark.parametrize(("path", "after", "rows"), [("/long", 20, 60), ("/list?page=0", 12, 15)])
def test_an_interrupt_among_the_detail_pages_keeps_those_that_have_come(shop, tmp_path, path, after, rows):
    def interrupt(step, done, total):
        calls.extend([step] * (step == "detail pages"))
        if len(calls) == after and step == "detail pages":
            raise KeyboardInterrupt

    calls = []
    run = stream(shop.url + path, pages="all", details=True, settings=Settings(progress=interrupt, concurrency=1))
    with pytest.raises(KeyboardInterrupt):
        write_file(run, tmp_path / "out.csv")
    written = rows_in(tmp_path / "out.csv")
    assert [row["stock"] for row in written[:after]] == [f"{3 * number} left" for number in range(after)]
    assert (len(written), run.warnings[-1].code) == (rows, "interrupted")
    assert sum(target.startswith("/item") for target in shop.targets) <= after + 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_rows_so_far(shop, tmp_path, number):
    shop.routes["/list?page=3"] = lambda asked: (child.send_signal(number), child.wait(), "")[-1]
    words = [*CLI, "extract", shop.start, "--pages", "all", "-o", tmp_path / "out.csv"]
    child = subprocess.Popen(words, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))  # nohup ignores SIGHUP
    assert (child.wait(), len(rows_in(tmp_path / "out.csv"))) == (130, 15)


def test_a_closed_stderr_costs_no_row_and_puts_no_message_in_the_table(shop, tmp_path):
    words = [*CLI, "extract", shop.start, "--pages", "all"]
    with subprocess.Popen([*words, "-o", tmp_path / "out.csv"], stderr=subprocess.PIPE) as child:
        child.stderr.close()
    assert (child.returncode, len(rows_in(tmp_path / "out.csv"))) == (0, 125)
    done = subprocess.run(
        [*words, "--format", "json"], stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2), check=True
    )
    assert len(json.loads(done.stdout)) == 125


def with_file_size_limit(size):
    """The command, on a disk that fills up."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size})); import segmenter.__main__"
    return [sys.executable, "-B", "-c", f"{limit}; segmenter.commands.main()"]


def test_a_full_disk_is_one_line_that_says_that_the_rows_are_lost(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    words = [*with_file_size_limit(2000), "extract", shop.url + "/long", "-o", tmp_path / "out.xlsx"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert re.fullmatch(r"error: cannot write \S+: File too large; the 60 records are lost, .*\n", done.stderr)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])


@pytest.mark.parametrize("room", [100, 1_500_000])
@pytest.mark.parametrize("name", ["-", "out.xlsx"])
def test_a_temporary_folder_that_fills_up_costs_no_row(tmp_path, name, room):
    rows = [{"title": f"Lamp {number}", "story": f"{number} {'a' * 10_000}"} for number in range(400)]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    # The workbook is packed, so it fits where its parts do not.
    words = [*with_file_size_limit(room if name == "-" else max(room, 100_000)), "extract", "rows.json", "-q"]
    done = subprocess.run([*words, "-o", name], capture_output=True, text=True, check=True, cwd=tmp_path)
    written = (
        csv.reader(done.stdout.splitlines()) if name == "-" else openpyxl.load_workbook(tmp_path / name).active.values
    )
    assert [list(row[:2]) for row in written] == [["title", "story"], *([*row.values()] for row in rows)]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("text", "kept"), [("😀" * 16_384, "😀" * 16_383), ("é" * 32_767, None)], ids=["emoji", "fits"]
)
def test_a_cell_is_cut_as_excel_counts(tmp_path, text, kept):
    result = Result(columns=["a"], records=[Record("", {"a": text}, None, {}, "")])
    result.save(tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == (kept or text)
    assert [warning.code for warning in result.warnings] == ["cell-cut"] * bool(kept)
