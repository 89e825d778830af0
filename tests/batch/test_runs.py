"""Batches on real Dask clusters, all on loopback."""

import json
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager

import openpyxl
import permits
import psutil
import pytest
import samples
from faulty_server import Reply, Server
from register import PASSWORD, Register

from segmenter.batch import cluster
from segmenter.commands import main

SEGMENTER = [sys.executable, "-c", "from segmenter.commands import main; main()"]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def write_jobs(folder, jobs):
    (folder / "jobs.jsonl").write_text("".join(f"{job if isinstance(job, str) else json.dumps(job)}\n" for job in jobs))
    return folder / "jobs.jsonl"


def summary(folder):
    return [json.loads(line) for line in (folder / "summary.jsonl").read_text().splitlines()]


def saved_job(name, site, **more):
    return {"name": name, "source": samples.url_of(site), "saved": str(samples.CASES[site].saved), **more}


@pytest.fixture(scope="module")
def client():
    with cluster.connected(None, 2, 1) as connected:
        yield connected


@pytest.fixture
def batch(client, tmp_path):
    """Runs jobs into `tmp_path / "out"`, on the module's cluster, and gives the exit status."""
    on_the_cluster = ("-o", tmp_path / "out", "--scheduler", client.scheduler.address)
    return lambda jobs: run("batch", write_jobs(tmp_path, jobs), *on_the_cluster)


@pytest.fixture
def server():
    started = Server({"/list": samples.listing(range(6)), **samples.detail_pages(range(6))})
    yield started
    started.stop()


def live_job(name, server, path="/list", delay=0, **more):
    return {"name": name, "source": server.url + path, "settings": {"delay": delay, "retries": 0}, **more}


def test_the_local_cluster_listens_on_loopback_alone(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = [one for process in processes for one in process.net_connections() if one.status == "LISTEN"]
    assert len(listening) >= 3
    assert {one.laddr.ip for one in listening} == {"127.0.0.1"}


def test_a_job_logs_in_searches_narrows_and_writes_types(batch, tmp_path):
    site = Register(cap=10, lasts=1000)
    server = Server(site.routes)
    login = {"login": "/login", "login_form": {"user": "clerk", "password": PASSWORD}}
    job = {"name": "Reed & O'Neill", "source": server.url, "settings": login, "format": "json", "types": True}
    job |= {"each": {"supplier": ["00417", "Absent Ltd", "Reed Works"]}, "narrow": {"year": "*"}}
    assert batch([job | {"columns": "supplier,ref,sum=amount"}]) == 0
    server.stop()
    rows = json.loads((tmp_path / "out" / "Reed & O'Neill.json").read_bytes())
    assert (len(rows), rows[0]) == (27, {"supplier": "00417", "ref": "00428", "sum": 9876.5, "sum_currency": "£"})
    assert "supplier=Absent Ltd" in summary(tmp_path / "out")[0]["notes"][0]
    assert "s3same" not in (tmp_path / "out" / "summary.jsonl").read_text()


def content(path):
    """Less the time that a workbook's last sheet gives."""
    return list(openpyxl.load_workbook(path).active.values) if path.suffix == ".xlsx" else path.read_bytes()


def test_files_equal_those_of_single_runs(batch, tmp_path):
    formats = ["csv", "tsv", "json", "jsonl", "xlsx", "sqlite", "parquet"]
    jobs = [saved_job(name, name, details=True, format="csv") for name in samples.CASES]
    jobs += [saved_job(f"as-{format}", "museum-ru", details=True, format=format) for format in formats]
    assert batch(jobs) == 0
    for job in jobs:
        file = f"{job['name']}.{job['format']}"
        assert run("extract", job["source"], "--saved", job["saved"], "--details", "-o", tmp_path / file) == 0
        assert content(tmp_path / "out" / file) == content(tmp_path / file), file


def test_a_job_gives_all_its_tables_and_none_takes_another_jobs_file(batch, server, tmp_path):
    server.routes |= permits.site([2, 1, 3, 0], in_record=permits.table)[0]
    job = {"source": f"{server.url}/permits", "tables": True}
    jobs = [job | {"name": "a"}, job | {"name": "a.items", "tables": False}, job | {"name": "b", "format": "sqlite"}]
    assert batch(jobs) == 0
    assert batch([*jobs[:2], jobs[2] | {"types": True}]) == 0  # into the database that is there
    first = summary(tmp_path / "out")[0]
    assert (first["tables"], first["other_files"]) == ({"items": 6}, ["a.items_2.csv"])
    assert len((tmp_path / "out" / "a.items_2.csv").read_text("utf-8").splitlines()) == 7
    with closing(sqlite3.connect(tmp_path / "out" / "b.sqlite")) as database:
        joined = "SELECT typeof(amount) FROM records_items JOIN records ON row = parent_row"
        assert database.execute(joined).fetchall() == [("real",)] * 6


def test_a_failure_stops_no_other_job_and_only_it_is_run_again(batch, server, tmp_path, capsys):
    server.routes["/none"] = samples.framed("<p>No results were found.</p>")
    server.routes["/lame"] = samples.listing(range(7))
    jobs = [
        live_job("gone", server, "/gone"),
        "{broken",
        live_job("../up", server),
        live_job("fine", server),
        live_job("none", server, "/none"),
        live_job("lame", server, "/lame", details=True),
    ]
    out = tmp_path / "out"
    assert batch(jobs) == 4
    assert [entry["status"] for entry in summary(out)] == ["failed", "invalid", "invalid", "done", "empty", "partial"]
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == [
        "fine.csv",
        "jobs.jsonl",
        "lame.csv",
        "summary.jsonl",
    ]
    messages = capsys.readouterr().err
    assert "line 2: not valid JSON" in messages
    assert "gone (line 1): " in messages

    server.log.clear()
    server.routes |= {"/gone": samples.listing(range(4)), **samples.detail_pages([6])}
    assert batch([jobs[0], *jobs[3:]]) == 0
    assert {target for target in server.targets if "item" not in target} == {"/gone", "/lame"}
    assert [(entry["line"], entry["records"]) for entry in summary(out)] == [(1, 4), (2, 6), (3, 0), (4, 7)]


def test_a_changed_job_or_a_deleted_file_is_run_again(batch, server, tmp_path):
    jobs = [live_job(name, server, f"/list?{name}") for name in "abc"]
    assert batch(jobs) == 0
    server.log.clear()
    (tmp_path / "out" / "a.csv").unlink()
    jobs[1]["method"] = "tree"
    jobs[2]["settings"]["timeout"] = 99
    assert batch(jobs) == 0
    assert {target for target in server.targets if "list" in target} == {"/list?a", "/list?b"}


def test_with_no_table_at_all_the_status_says_why(batch, server):
    server.routes["/none"] = samples.framed("<p>No results were found.</p>")
    assert batch([live_job("gone", server, "/gone")]) == 1
    assert batch([live_job("none", server, "/none")]) == 3


def test_the_rate_holds_across_workers(batch, server):
    delay = 0.15
    jobs = [live_job(f"job{number}", server, f"/list?{number}", delay, method="tree") for number in range(8)]
    assert batch(jobs) == 0
    times = sorted(asked.time for asked in server.log)
    # Two workers with a rate each would need half as long. A busy machine can delay a request, but hasten none.
    assert len(times) >= 8
    assert times[-1] - times[0] > 0.8 * delay * (len(times) - 1)


def test_a_rest_that_one_worker_is_asked_for_holds_for_the_other(client):
    def ask(method, *arguments):
        from distributed import get_worker

        return getattr(cluster._SchedulerRate(get_worker()), method)("tired.example.org", *arguments)

    one, other = client.nthreads()
    client.submit(ask, "hold", 600, workers=[one]).result()
    assert client.submit(ask, "reserve", 0, workers=[other]).result() > 500


def test_a_scheduler_brings_its_own_workers(tmp_path, capsys):
    jobs = write_jobs(tmp_path, [saved_job("a", "library")])
    assert run("batch", jobs, "-o", tmp_path, "--scheduler", "tcp://127.0.0.1:1", "--workers", 2) == 2
    assert "leave out --workers" in capsys.readouterr().err


def test_without_dask_the_error_names_the_extra(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert run("batch", write_jobs(tmp_path, [saved_job("a", "library")]), "-o", tmp_path / "out") == 1
    assert "[cluster]" in capsys.readouterr().err


@contextmanager
def process(*command, **options):
    with subprocess.Popen([str(word) for word in command], **options) as started:
        try:
            yield started
        finally:
            started.kill()


@contextmanager
def dask_cluster(folder, workers):
    """`dask scheduler` and `dask worker`, each a process of its own. With no nanny, a killed worker stays dead."""
    dask = [sys.executable, "-m", "dask"]
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("w"))
        scheduler = stack.enter_context(process(*dask, "scheduler", "--port", port, *loopback, stderr=log))
        command = [*dask, "worker", address, "--no-nanny", "--nthreads", 1, *loopback]
        started = [stack.enter_context(process(*command, stderr=log, cwd=folder)) for _ in range(workers)]
        from distributed import Client

        with Client(address, timeout=120, set_as_default=False) as waiting:
            if workers:
                waiting.wait_for_workers(workers, timeout=120)
        yield address, scheduler, started


@pytest.mark.full
def test_killing_a_worker_loses_and_duplicates_nothing(server, tmp_path):
    count, out = 12, tmp_path / "out"
    killed, both_busy = threading.Event(), threading.Barrier(3)

    def answer(asked):
        number = int(asked.fields["n"])
        if sum("list" in target for target in server.targets) > 4 and not killed.is_set():
            both_busy.wait(120)
            killed.wait(120)
        return Reply(samples.listing(range(10 * number, 10 * number + 6)))

    server.routes["/list"] = answer
    jobs = [live_job(f"job{number}", server, f"/list?n={number}", method="tree") for number in range(count)]
    command = [*SEGMENTER, "batch", write_jobs(tmp_path, jobs), "-o", out, "--scheduler"]
    with dask_cluster(tmp_path, 2) as (address, _, workers), process(*command, address) as running:
        both_busy.wait(120)  # so each worker is in the middle of a job
        workers[0].kill()
        workers[0].wait()
        killed.set()
        assert running.wait(180) == 0
    assert max(Counter(t for t in server.targets if "list" in t).values()) == 2, "the dead worker's job ran again"
    assert [(entry["name"], entry["status"]) for entry in summary(out)] == [(job["name"], "done") for job in jobs]
    assert len(list(out.iterdir())) == count + 1
    for job in jobs:
        assert run("extract", job["source"], "--method", "tree", "--delay", 0, "-o", tmp_path / "single.csv") == 0
        assert (out / f"{job['name']}.csv").read_bytes() == (tmp_path / "single.csv").read_bytes()


@pytest.mark.full
def test_a_cluster_with_no_workers_is_given_up(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 2)
    jobs = write_jobs(tmp_path, [saved_job("a", "library")])
    with dask_cluster(tmp_path, 0) as (address, _, _):
        assert run("batch", jobs, "-o", tmp_path / "out", "--scheduler", address) == 1
    assert "no worker" in capsys.readouterr().err
    assert summary(tmp_path / "out")[0]["status"] == "pending"


@pytest.mark.full
def test_a_scheduler_that_dies_or_is_absent_is_an_error(server, tmp_path, capsys):
    arguments = ("batch", write_jobs(tmp_path, [live_job("a", server)]), "-o", tmp_path / "out", "--scheduler")
    with dask_cluster(tmp_path, 1) as (address, scheduler, _):
        server.routes["/list"] = lambda _: scheduler.kill() or samples.listing(range(6))
        assert run(*arguments, address) == 1
    assert "the scheduler is gone" in capsys.readouterr().err
    assert run(*arguments, address) == 1
    assert "no Dask scheduler answers" in capsys.readouterr().err


@pytest.mark.full
def test_an_interrupted_batch_resumes(server, tmp_path):
    stuck, free = threading.Event(), threading.Event()

    def answer(asked):
        if sum("list" in target for target in server.targets) == 3:
            stuck.set()
            free.wait(120)
        return samples.listing(range(6))

    server.routes["/list"] = answer
    jobs = write_jobs(tmp_path, [live_job(f"job{n}", server, f"/list?n={n}", method="tree") for n in range(5)])
    command = [*SEGMENTER, "batch", jobs, "-o", tmp_path / "out", "--workers", 1]
    with process(*command, stderr=subprocess.PIPE, text=True) as running:
        assert stuck.wait(120)
        while len(summary(tmp_path / "out")) < 5 + 2:
            time.sleep(0.05)
        running.terminate()
        assert "Traceback" not in running.communicate(timeout=120)[1]
        assert running.returncode == 130
    free.set()
    assert Counter(entry["status"] for entry in summary(tmp_path / "out")) == {"done": 2, "pending": 3}
    assert run(*command[3:]) == 0
    assert len([target for target in server.targets if "list" in target]) == 5 + 1
