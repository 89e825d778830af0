"""What users stored with the second release, af08ff3.

That commit wrote `stored-2/`, from the sample sites and the tests' own servers. Never write those files again.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import samples
from register import contracts

import segmenter
from segmenter.batch.running import Batch

STORED = Path(__file__).parent / "stored-2"
HITS = {"Nobody & Co": 0, "Café Noël": 1, "Reed Works": 7, "00417": 3}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("a page was requested"))


def replay(name, **arguments):
    url = next(key for key in json.loads((STORED / name / "pages.json").read_text()) if key.endswith("/"))
    return segmenter.extract(url, pages="all", saved=STORED / name, **arguments)


@pytest.mark.parametrize(("name", "details"), [("widgets", False), ("tabs", True)])
def test_a_site_template_of_version_2_gives_exactly_the_rows_that_it_gave(name, details):
    saved = STORED / "templates" / name
    result = segmenter.extract(samples.ORIGIN + "/", details=details, saved=saved, template=saved.with_suffix(".json"))
    rows = saved.with_suffix(".rows.jsonl").read_text(encoding="utf-8").splitlines()
    assert [list(record.to_dict().items()) for record in result] == [list(json.loads(row).items()) for row in rows]
    assert result.warnings == []


@pytest.mark.parametrize("method", ["tree", "csp", "hmm"])
def test_a_model_with_every_part_finds_the_records_and_their_columns(method):
    settings = segmenter.Settings(model=STORED / "model.json")
    saved = samples.CASES["library"].saved
    result = segmenter.extract(samples.url_of("library"), method, saved=saved, settings=settings)
    assert (len(result), "title" in result.columns) == (6, True)


def test_many_searches_in_a_session_are_replayed():
    result = replay("searches", each={"supplier": list(HITS)})
    assert [record.fields["ref"] for record in result] == [row["ref"] for row in contracts(HITS)]
    assert [(search.status, search.records) for search in result.searches] == [
        ("done" if count else "empty", count) for count in HITS.values()
    ]
    assert result.warnings == []


def test_a_narrowed_search_is_replayed():
    result = replay("narrowed", narrow={"dept": "*"})
    assert sorted(record.fields["ref"] for record in result) == [f"{400 + number:05}" for number in range(9)]


@pytest.mark.parametrize("name", ["presses", "scrolls"])
def test_steps_in_the_browser_are_replayed_without_one(name):
    result = replay(name)
    assert ([record.fields["title"] for record in result], result.warnings) == (list(map(samples.title, range(15))), [])


def test_a_page_and_its_steps_are_found_under_a_route_that_their_keys_lack():
    url = next(iter(json.loads((STORED / "presses" / "pages.json").read_text())))
    assert len(segmenter.extract(f"{url}#/lamps", pages="all", saved=STORED / "presses")) == 15


@pytest.mark.parametrize(("file", "columns"), [("contracts.sqlite", None), ("chosen.sqlite", "ref,sum=amount")])
def test_its_unmarked_table_is_replaced(tmp_path, file, columns):
    path = shutil.copyfile(STORED / file, tmp_path / file)
    replay("searches", each={"supplier": list(HITS)[:3]}, columns=columns).save(path, types=True)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM records").fetchone() == (8,)


def test_a_batch_skips_the_jobs_that_its_summary_has_as_done(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    entries = Batch(Path("jobs.jsonl"), Path("tables")).entries
    assert [(entry.status, entry.records, len(entry.notes)) for entry in entries] == [("done", 5, 1), ("done", 9, 0)]
