import csv
import io
import json
import os
import pty
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import samples

from segmenter import sample_sites
from segmenter.commands import cli, main
from segmenter.web.local_server import serving

CLI = [sys.executable, str(Path(__file__).parents[2] / "cli.py")]
LIBRARY = samples.arguments_for("library")


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*words):
        with pytest.raises(SystemExit) as done:
            main(list(map(str, words)))
        return done.value.code, *capsys.readouterr()

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("method", ["csp", "hmm", "tree"])
def test_the_demo_reads_every_page_by_a_method_as_published(run, method):
    status, out, err = run("demo", "--method", method, "--literal")
    assert (status, len(rows_of(out)), "12 records from 2 pages" in err) == (0, 12, True)


@pytest.mark.parametrize("method", ["auto", "csp"])
def test_the_demo_extracts_a_sample_site_over_http(run, method):
    status, out, err = run("demo", "--method", method)
    rows = rows_of(out)
    assert (status, len(rows), rows[0]["title"], rows[0]["pages"]) == (0, 12, "The Salt Road", "312")
    assert rows[0]["detail_url"].startswith("http://127.0.0.1:")
    assert "12 records from 2 pages" in err


def test_a_saved_run_replays_offline(run, tmp_path):
    with serving(samples.CASES["museum-ru"].saved, samples.url_of("museum-ru")) as url:
        assert run("extract", url, "--method", "csp", "--save", tmp_path / "site", "-o", tmp_path / "a.csv")[0] == 0
    assert run("extract", url, "--method", "csp", "--saved", tmp_path / "site", "-o", tmp_path / "b.csv")[0] == 0
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert "Медный самовар" in (tmp_path / "b.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "flags", "status", "cause"),
    [
        (None, [], 1, "No such file"),
        (b"", [], 1, "is empty"),
        (b"%PDF-1.4 ...", [], 1, "is a PDF"),
        (b"<p>Closed for the winter.</p>", [], 3, "no list"),
        (b"<ul><li>Ada Quill<li>Bram Stoke<li>Cora Vane</ul>", ["--method", "csp"], 3, "detail"),
        (b"<p>x", ["--method", "magic"], 2, "--method"),
        (b"<p>x", ["--pages", "some"], 2, "pages must be"),
        (b"<p>x", ["--form", "salt"], 2, "NAME=VALUE"),
        (b"<p>x", ["--limit", "speed=1"], 2, "unknown limit"),
        (b"<p>x", ["--limit", "page_bytes=2"], 1, "page_bytes"),
        (b"<p>x", ["--format", "xlsx"], 2, "-o"),
        (b"<p>x", ["--within", "p >"], 2, "selector"),
        (b"<p>x", ["--timeout", "1e20"], 2, "--timeout"),
        (b"<p>x", ["--limit", "page_bytes=1000000000000000000000"], 3, "no list"),
        (b"<p>x", ["--each", "q"], 2, "--each NAME=VALUES"),
        (b"<p>x", ["--each", "q=a", "--each", "q=b"], 2, "once for each name"),
        (b"<p>x", ["--each", "q=@no-such-names.csv:name"], 1, "no-such-names.csv: No such file"),
        (b"<p>x", ["--narrow", "year=2024..2015"], 2, "is empty"),
        (b"<p>x", ["--each", "a=1..200", "--each", "b=1..200"], 1, "--limit searches=N"),
        (b"<p>x", ["--login-form", "user=clerk"], 2, "--login "),
        (b"<p>x", ["--columns", "a,a"], 2, "--columns"),
    ],
)
def test_bad_input_gets_one_line_and_its_status(run, tmp_path, content, flags, status, cause):
    if content is not None:
        (tmp_path / "page.html").write_bytes(content)
    got, out, err = run("extract", tmp_path / "page.html", *flags)
    assert (got, out, err.count("\n")) == (status, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    "words",
    [
        "extract page.html --report page.html",
        "extract page.html -o out.csv --report ./out.csv",
        "extract page.html -o link.html --format csv",
        "extract page.html --each q=@names.csv:name -o names.csv",
        "extract page.html --cookies names.csv -o names.csv",
        "compare page.html --report link.html",
        "learn page.html -o page.html",
    ],
)
def test_no_output_takes_the_place_of_an_input_or_another_output(run, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    Path("page.html").write_text(samples.listing(range(5)))
    Path("names.csv").write_text("name\nAsh\n")
    Path("link.html").symlink_to("page.html")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = run(*words.split())
    assert (status, "would write over" in err) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["gold.json", "site/pages.json"])
@pytest.mark.parametrize("words", ["evaluate case -o", "train case -o", "compare case --report"])
def test_no_output_takes_the_place_of_a_cases_labels_or_index(run, tmp_path, monkeypatch, words, name):
    monkeypatch.chdir(tmp_path)
    path = shutil.copytree(sample_sites.FOLDER / "library", Path("case")) / name
    before = path.read_bytes()
    status, _, err = run(*words.split(), path)
    assert (status, "would write over" in err, path.read_bytes()) == (2, True, before)


@pytest.mark.parametrize("words", ["--format csv -o", "--report"])
@pytest.mark.parametrize("was_killed", [False, True])
def test_no_output_takes_the_place_of_a_saved_page(run, tmp_path, words, was_killed):
    site = samples.save(tmp_path / "site", {"/list": samples.listing(range(6)), **samples.detail_pages([0])})
    if was_killed:
        (site / "pages.journal").write_text((site / "pages.json").read_text().replace("\n", "") + '\n{"half a')
        (site / "pages.json").write_text("{}")
    command = ["extract", samples.ORIGIN + "/list", "--saved", site, *words.split()]
    before = (site / "1.html").read_bytes()
    status, _, err = run(*command, site / "1.html")
    assert (status, "a page of a saved site" in err, (site / "1.html").read_bytes()) == (2, True, before)
    (site / "mine.html").write_text("an older output")
    assert run(*command, site / "mine.html")[0] == 0


def test_learn_takes_a_dash_for_standard_output(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert json.loads(run("learn", *LIBRARY, "-o", "-")[1])["columns"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("text", "status"), [("Too many requests", 1), ("No results found", 3)])
def test_compare_tells_an_error_page_from_no_list_as_extract_does(run, tmp_path, text, status):
    site = samples.save(tmp_path, {"/list": f"<title>{text}</title><h1>{text}</h1>"})
    assert [run(name, samples.ORIGIN + "/list", "--saved", site)[0] for name in ("extract", "compare")] == [status] * 2


def test_a_template_whose_records_are_text_gets_one_line(run, tmp_path):
    template = json.loads(run("learn", *LIBRARY)[1])
    (tmp_path / "t.json").write_text(json.dumps({**template, "records": {"path": "//text()"}}))
    status, _, err = run("extract", *LIBRARY, "--template", tmp_path / "t.json")
    assert (status, err.count("\n"), "no longer fits" in err) == (1, 1, True)


def test_a_404_and_a_dead_host_get_one_line(run):
    with serving(samples.CASES["library"].saved, samples.url_of("library")) as url:
        status, _, err = run("extract", url + "&gone")
    assert (status, err.count("\n"), "404" in err) == (1, 1, True)
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        status, _, err = run("extract", f"http://127.0.0.1:{deaf.getsockname()[1]}/", "--retries", "0")
    assert (status, err.count("\n"), "127.0.0.1" in err) == (1, 1, True)


def test_a_traceback_needs_verbose(run):
    assert "Traceback" in run("extract", "missing.html", "--verbose")[2]


def test_a_failed_page_still_gives_rows_and_exits_with_4(run, tmp_path):
    site = samples.save(tmp_path, {"/list": samples.listing(range(5), "/gone")})
    status, out, err = run("extract", samples.ORIGIN + "/list", "--saved", site, "--pages", "all", "--format", "jsonl")
    assert (status, len([json.loads(line) for line in out.splitlines()]), "/gone" in err) == (4, 5, True)


def test_standard_input_and_utf8_output_in_any_locale():
    page = (samples.CASES["museum-ru"].saved / "list-1.html").read_bytes()
    words = [*CLI, "extract", "-", "--method", "tree", "--url", samples.url_of("museum-ru"), "--format", "json"]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    rows = json.loads(subprocess.run(words, input=page, env=environment, capture_output=True, check=True).stdout)
    assert (len(rows), rows[0]["title"]) == (7, "Медный самовар")
    assert rows[0]["detail_url"] == "https://museum.example.org/predmet/201"


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen([*CLI, "extract", *LIBRARY, "-q"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
    assert process.returncode == 0


def test_a_terminal_gets_a_table_that_fits():
    ours, theirs = pty.openpty()
    environment = {**os.environ, "COLUMNS": "60", "NO_COLOR": "1", "TERM": "xterm"}
    subprocess.run([*CLI, "extract", *LIBRARY], stdout=theirs, env=environment, check=True)
    lines = re.sub(r"\x1b\[\d*m", "", os.read(ours, 10_000).decode()).splitlines()
    os.close(ours)
    os.close(theirs)
    assert lines[0].split() == ["title", "author", "year", "shelf"]
    assert max(map(len, lines)) <= 60
    assert "Not shown: detail_url" in lines[-1]


def test_compare_as_a_table_and_as_json(run, tmp_path):
    status, out, _ = run("compare", *LIBRARY, "--report", tmp_path / "report.html")
    assert (status, out.splitlines()[2].split()[:2], "agree on every extract" in out) == (0, ["csp", "6"], True)
    assert "Extracts by detail page" in (tmp_path / "report.html").read_text(encoding="utf-8")
    figures = json.loads(run("compare", *LIBRARY, "--method", "csp,hmm", "--format", "json")[1])
    assert figures["agreement"] == [{"methods": ["csp", "hmm"], "share": 1.0}]
    assert figures["methods"]["csp"]["relaxed"] is False


def test_extract_writes_a_report(run, tmp_path):
    assert run("extract", *LIBRARY, "--report", tmp_path / "report.html")[0] == 0
    assert "The Salt Road" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_evaluate_as_a_table_and_as_json(run):
    figures = json.loads(run("evaluate", *samples.FOLDERS, "--method", "csp,tree", "--format", "json")[1])
    labelled = sum(len(page.records) for case in samples.CASES.values() for page in case.lists)
    assert len(figures["cases"]) == 2 * len(samples.CASES)
    assert [(total["correct"], total["grades"]["perfect"]) for total in figures["overall"]] == [(labelled, 7)] * 2
    status, out, _ = run("evaluate", sample_sites.FOLDER / "library")
    assert (status, out.splitlines()[3].split()[:3]) == (0, ["overall", "auto", "12"])


def test_evaluate_scores_a_broken_case_zero_and_says_so(run, tmp_path):
    (tmp_path / "gold.json").write_text('{"lists": [{"url": "https://x.example/", "records": [{"text": "a"}]}]}')
    status, out, err = run("evaluate", tmp_path, "--format", "json")
    assert (status, json.loads(out)["overall"][0]["f"], "scored zero" in err) == (4, 0, True)


def test_the_list_of_commands_cuts_no_sentence_short(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    listed = run("--help")[1].partition("Commands:")[2]
    assert (len(listed.strip().splitlines()), "..." in listed) == (9, False)


@pytest.mark.parametrize("name", ["extract", "pick", "learn", "compare", "label"])
def test_the_help_has_each_flag_once_with_the_common_ones_first(run, name):
    status, out, _ = run(name, "--help")
    flags = [max(param.opts, key=len) for param in cli.get_command(None, name).params if param.opts[0][0] == "-"]
    assert status == 0
    assert sorted(re.findall(r"^  (?:-\w, )?(--[\w-]+)", out, re.MULTILINE)) == sorted([*flags, "--help"])
    assert out.index("Common options:") < out.index("  --form ") < out.index("Requests:") < out.index("  --delay ")
    assert "\n  SOURCE...\n" not in out
