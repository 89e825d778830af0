"""The jobs file, and what a rerun takes from the summary."""

import json

import pytest

from segmenter.batch.jobs import BadLine, Job, read_jobs
from segmenter.batch.running import Batch
from segmenter.batch.summary import Entry, read_summary, write_summary
from segmenter.errors import InputError, UsageError

GOOD = {"name": "books", "source": "https://library.example.org/"}


def jobs_file(folder, *lines, name="jobs.jsonl"):
    path = folder / name
    path.write_text("\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines), encoding="utf-8")
    return path


def test_a_line_holds_the_arguments_of_extract(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = GOOD | {"version": 1, "pages": "all", "form": {"q": "salt\u2028", "in": ["a", "b"]}, "saved": "site"}
    line |= {"within": None, "format": "xlsx", "settings": {"delay": 2, "limits": {"result_pages": 5}}}
    [job] = read_jobs(jobs_file(tmp_path, "", json.dumps(line, ensure_ascii=False) + "\r"))
    assert (job.line, job.file, job.query.pages, job.query.form) == (2, "books.xlsx", "all", line["form"])
    assert job.query.saved == str(tmp_path / "site")
    assert (job.query.settings.delay, job.query.settings.limits.result_pages) == (2, 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{name: 1}", "not valid JSON"),
        ("[1]", "a JSON object"),
        ({"source": "a.html"}, 'no "name"'),
        ({"name": "a"}, 'no "source"'),
        (GOOD | {"detail": True}, "did you mean 'details'"),
        (GOOD | {"delay": 1}, '"settings": {"delay"'),
        (GOOD | {"details": "false"}, "Expected `bool`, got `str` - at `$.details`"),
        (GOOD | {"source": 1.5}, "$.source"),
        (GOOD | {"pages": 0}, "from 1 up"),
        (GOOD | {"method": "magic"}, "unknown method"),
        (GOOD | {"format": "doc"}, "unknown format"),
        (GOOD | {"form": {"year": 1999}}, "`$.form[...]`): write text in quotes"),
        (GOOD | {"settings": {"session": 1}}, "unknown setting"),
        (GOOD | {"settings": {"limits": {"depth": -1}}}, "above 0"),
        (GOOD | {"template": "absent.json"}, "cannot read the site template"),
        (GOOD | {"each": {"q": "@absent.txt"}}, "cannot read the file of values"),
        (GOOD | {"login": "/login"}, '"settings": {"login"'),
        (GOOD | {"version": 2}, "upgrade"),
        (GOOD | {"within": "\ud800"}, "broken character"),
    ],
)
def test_a_bad_line_has_its_number_and_spoils_no_other(line, message, tmp_path):
    bad, good = read_jobs(jobs_file(tmp_path, "", line, GOOD))
    assert isinstance(bad, BadLine)
    assert bad.line == 2
    assert message in bad.error
    assert isinstance(good, Job)


@pytest.mark.parametrize(
    "name", ["../up", "/tmp/x", "a/b", "a\\b", "..", ".hidden", "C:x", "a\0", "a\n", "NUL", "a.", "Summary", "é" * 101]
)
def test_a_name_that_is_no_plain_file_name_is_refused(name, tmp_path):
    [line] = read_jobs(jobs_file(tmp_path, GOOD | {"name": name}))
    assert isinstance(line, BadLine)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"name": "Books"}, {"name": "books", "format": "json"}),
        ({"name": "caf\u00e9"}, {"name": "cafe\u0301"}),
        ({"name": "a", "save": "cache"}, {"name": "b", "save": "./cache"}),
    ],
)
def test_two_jobs_cannot_write_to_one_place(first, second, tmp_path):
    kept, refused = read_jobs(jobs_file(tmp_path, GOOD | first, GOOD | second))
    assert isinstance(kept, Job)
    assert "line 1 has the same" in refused.error


def test_a_name_may_be_a_firm_s(tmp_path):
    [job] = read_jobs(jobs_file(tmp_path, GOOD | {"name": "O'Neill & Sons"}))
    assert job.file == "O'Neill & Sons.csv"


def test_a_job_changes_with_its_file_of_values_and_its_columns_but_not_with_its_password(tmp_path):
    def fingerprint(names="Ash", password="a", **more):
        (tmp_path / "names.txt").write_text(names)
        login = {"login": "/login", "login_form": {"password": password}}
        line = GOOD | {"each": {"q": f"@{tmp_path / 'names.txt'}"}, "settings": login, "columns": {"a": "x", "b": "y"}}
        return read_jobs(jobs_file(tmp_path, line | more))[0].fingerprint

    assert fingerprint() == fingerprint(password="b") == fingerprint("Ash\r\n")
    others = [fingerprint("Birch"), fingerprint(types=True), fingerprint(columns={"b": "y", "a": "x"})]
    assert fingerprint() not in others


def test_the_line_ends_of_any_system_and_an_array_of_jobs(tmp_path):
    lines = [json.dumps(GOOD | {"name": name}) for name in "abc"]
    assert [job.name for job in read_jobs(jobs_file(tmp_path, "{}\r{}\r\n{}".format(*lines)))] == ["a", "b", "c"]
    with pytest.raises(InputError, match="is a JSON array"):
        read_jobs(jobs_file(tmp_path, json.dumps([GOOD], indent=1)))


def test_an_empty_jobs_file(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read_jobs(jobs_file(tmp_path, " "))


def test_the_jobs_file_is_never_written_over(tmp_path):
    with pytest.raises(UsageError, match="over its jobs file"):
        Batch(jobs_file(tmp_path, GOOD | {"name": "jobs"}), tmp_path, "jsonl")


def test_a_summary_of_version_1_is_read_though_a_kill_cut_its_last_line(tmp_path):
    line = (
        '{"version": 1, "line": 1, "name": "books", "status": "done", "file": "books.csv", "records": 8, "pages": 1, '
        '"method": "tree", "confidence": 0.99, "seconds": 0.1, "error": null, "warnings": [], "failed_pages": [], '
        '"fingerprint": "00"}\n'
    )
    (tmp_path / "summary.jsonl").write_text(line + line[:50])
    assert [entry.as_line() for entry in read_summary(tmp_path / "summary.jsonl")] == [line]


@pytest.mark.parametrize("text", ['{"total": 3}\n', "my notes"])
def test_a_file_of_the_users_is_not_taken_for_the_summary(text, tmp_path):
    (tmp_path / "summary.jsonl").write_text(text)
    with pytest.raises(InputError, match="move the file away"):
        Batch(jobs_file(tmp_path, GOOD), tmp_path)


def test_editing_a_template_makes_its_job_unfinished(tmp_path):
    (tmp_path / "site.json").write_text("one")
    jobs = jobs_file(tmp_path, GOOD | {"template": str(tmp_path / "site.json")})
    (tmp_path / "books.csv").touch()
    write_summary(tmp_path / "summary.jsonl", [Entry(1, "books", "done", fingerprint=read_jobs(jobs)[0].fingerprint)])
    assert not Batch(jobs, tmp_path).todo
    (tmp_path / "site.json").write_text("two")
    assert Batch(jobs, tmp_path).todo
