"""Nothing of the user's is destroyed: no complete table, no table of a database, and no input of a batch."""

import json
import random
import sqlite3
from contextlib import closing

import openpyxl
import pyarrow.parquet
import pytest
import samples

from segmenter import Record, Result, SegmenterError, Settings, stream
from segmenter.batch import running
from segmenter.batch.work import perform
from segmenter.output import write_file

SUFFIXES = ["csv", "tsv", "json", "jsonl", "txt", "xlsx", "parquet", "sqlite"]


def result_of(names, failed=()):
    records = [Record("", {"name": name}, None, {}, "") for name in names]
    return Result(columns=["name"], records=records, failed=list(failed))


def sql(path, script=""):
    """Run the script, and give all that the database holds."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
        return "\n".join(database.iterdump())


def content(path):
    if path.suffix == ".xlsx":
        return str(list(openpyxl.load_workbook(path).active.values))
    if path.suffix == ".parquet":
        return str(pyarrow.parquet.read_table(path).to_pylist())
    return sql(path) if path.suffix == ".sqlite" else path.read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_last_complete_table_outlives_any_failed_runs(tmp_path, suffix):
    rng, path, complete = random.Random(suffix), tmp_path / f"firms.{suffix}", None
    for run, fails in enumerate([False, True, True, False, True, *(rng.random() < 0.6 for _ in range(8))]):
        result = result_of([f"run{run}row{row}" for row in range(rng.randint(1, 3))], ["/page"] if fails else [])
        result.save(path)
        complete = complete if fails else run
        everything = " ".join(map(content, tmp_path.iterdir()))
        assert f"run{run}row0" in content(path)
        assert {earlier for earlier in range(run + 1) if f"run{earlier}row0" in everything} == {run, complete}
        assert [warning.code for warning in result.warnings] == (["table-kept"] if fails else [])
        assert all(str(path) in warning and "before" in warning.split()[-1] for warning in result.warnings)


def test_an_interrupt_keeps_the_older_table(serve, tmp_path):
    def interrupt(step, done, total):
        if done == 2:
            raise KeyboardInterrupt

    server = serve({f"/{n}": samples.listing(range(5 * n, 5 * n + 5), f"/{n + 1}") for n in range(4)})
    (tmp_path / "out.csv").write_text("the older table")
    with pytest.raises(KeyboardInterrupt):
        write_file(stream(server.url + "/0", pages="all", settings=Settings(progress=interrupt)), tmp_path / "out.csv")
    assert samples.title(0) in content(tmp_path / "out.csv")
    assert content(tmp_path / "out.before-failure.csv") == "the older table"


@pytest.mark.parametrize("seed", range(30))
def test_no_table_of_the_users_is_lost(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "club.sqlite"
    result_of(["ours"]).save(path)
    name = rng.choice(["records", "Records", "RECORDS"])
    changes = [
        f"DROP TABLE records; CREATE TABLE {name} (athlete, page_url); INSERT INTO {name} VALUES ('theirs', '')",
        "ALTER TABLE records ADD COLUMN note; UPDATE records SET note = 'theirs'",
        "UPDATE records SET name = 'theirs'; ALTER TABLE records RENAME TO before_failure_records",
        "CREATE TABLE before_failure_records AS SELECT 'theirs'",
        "CREATE TABLE records_2024 AS SELECT 'theirs'",
    ]
    before = sql(path, changes[seed % len(changes)])
    for _ in range(3):
        try:
            result_of(["new"], rng.choice([[], ["/page"]])).save(path)
        except SegmenterError:
            assert sql(path) == before
        before = sql(path)
        assert "theirs" in before


def test_a_users_table_is_found_before_the_first_request_and_an_unmarked_one_of_ours_is_replaced(serve, tmp_path):
    server, path = serve({"/": samples.listing(range(5))}), tmp_path / "shop.sqlite"
    sql(path, "CREATE TABLE records (title TEXT, price TEXT)")
    for columns in (None, "title,maker"):
        with pytest.raises(SegmenterError, match="rename that table"):
            write_file(stream(server.url, columns=columns), path)
    assert server.log == []
    assert write_file(stream(server.url, columns="title,price"), path) == 5
    assert write_file(stream(server.url), path) == 5


@pytest.fixture
def batch(tmp_path, monkeypatch):
    """Runs jobs in this process, into the folder that holds their inputs, and gives the summary."""

    def run(jobs):
        (tmp_path / "jobs.jsonl").write_text("".join(json.dumps(job) + "\n" for job in jobs))
        started = running.Batch(tmp_path / "jobs.jsonl", tmp_path)
        started.run(None, 1, 1, lambda entry: None)
        return started.entries

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(running, "connected", lambda *_: closing(sqlite3.connect(":memory:")))
    monkeypatch.setattr(running, "run_jobs", lambda client, jobs: map(perform, jobs))
    return run


@pytest.mark.parametrize("seed", range(6))
def test_a_batch_writes_over_no_input_of_any_line(batch, serve, tmp_path, seed):
    rng, url = random.Random(seed), serve({"/": samples.listing(range(5))}).url
    inputs = {
        "names.csv": "q\nash\n",
        "lamps.json": '[{"a": 1, "b": 2}, {"a": 3, "b": 4}]',
        "jar.txt": "",
        "t.json": "",
    }
    for file, text in inputs.items():
        (tmp_path / file).write_text(text)
    jobs = [
        {"source": url + "/?q={q}", "each": {"q": "@names.csv:q"}},
        {"source": "lamps.json"},
        {"source": url, "settings": {"cookies": "jar.txt"}},
        {"source": url, "template": "t.json", "misspelt": True},
    ]
    for job, file in zip(jobs, rng.sample(sorted(inputs), 4), strict=True):
        job["name"], job["format"] = file.replace(".txt", ".table").split(".")
    entries = batch([*jobs, {"name": "free", "source": url}])
    assert {file: (tmp_path / file).read_text() for file in inputs} == inputs
    assert [entry.status for entry in entries] == ["invalid"] * 4 + ["done"]
    assert all("would write over" in entry.error for entry in entries[:3])


@pytest.mark.parametrize("suffix", ["csv", "sqlite"])
def test_a_partial_job_keeps_the_older_table_and_the_users_other_tables(batch, serve, tmp_path, suffix):
    server = serve({"/": samples.listing(range(5), "/gone")})
    path = tmp_path / f"lamps.{suffix}"
    result_of(["older"]).save(path)
    if suffix == "sqlite":
        sql(path, "CREATE TABLE notes AS SELECT 'theirs'")
    (entry,) = batch([{"name": "lamps", "source": server.url, "pages": "all", "format": suffix, "types": True}])
    assert (entry.status, "is kept as" in entry.warnings[-1]) == ("partial", True)
    assert samples.title(4) in content(path)
    assert "older" in " ".join(map(content, tmp_path.glob("lamps.*")))
    assert suffix == "csv" or ("theirs" in content(path) and '"price" REAL' in content(path))
