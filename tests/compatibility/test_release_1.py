"""What users stored with release 0.1.0, and the calls that they wrote against it.

That release wrote `stored/`, from the sample sites and from invented pages. Never write those files again.
"""

import inspect
import json
import shutil
from pathlib import Path

import pytest
import samples

import segmenter
from segmenter import errors
from segmenter.batch.running import Batch
from segmenter.batch.work import perform
from segmenter.commands import cli, main

STORED = Path(__file__).parent / "stored"
FLAGS = """--method --details --list --literal --output --form --within --url --encoding --saved --save --render --delay
--concurrency --timeout --retries --header --cookies --proxy --allow-host --ignore-robots --hmm-engine --model --linkage
--limit --quiet --verbose"""


@pytest.mark.parametrize("name", samples.CASES)
def test_a_site_template_gives_exactly_the_rows_that_it_gave(name):
    template, saved = STORED / "templates" / f"{name}.json", samples.CASES[name].saved
    result = segmenter.extract(samples.url_of(name), pages="all", details=True, saved=saved, template=template)
    rows = template.with_suffix(".rows.jsonl").read_text(encoding="utf-8").splitlines()
    assert [list(record.to_dict().items()) for record in result] == [list(json.loads(row).items()) for row in rows]
    assert result.warnings == []


@pytest.mark.parametrize(("name", "count"), [("library", 6), ("camping-shop", 9)])
def test_a_model_finds_the_records(name, count):
    settings = segmenter.Settings(model=STORED / "model.json")
    result = segmenter.extract(samples.url_of(name), "tree", saved=samples.CASES[name].saved, settings=settings)
    assert len(result) == count


@pytest.mark.parametrize("how", ["saved", "save"])
def test_a_saved_session_replays_its_search_and_its_postback(how, tmp_path, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("a page was requested"))
    folder = shutil.copytree(STORED / "session", tmp_path / "session")
    url = next(iter(json.loads((folder / "pages.json").read_text())))
    result = segmenter.extract(url, form={"q": "lamp"}, pages=2, details=True, **{how: folder})
    assert [record.fields["title"] for record in result] == [samples.title(number) for number in range(8)]
    assert [record.detail_fields["stock"] for record in result] == [f"{3 * number} left" for number in range(8)]


def test_a_batch_resumes_from_its_summary_and_runs_its_jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    batch = Batch(Path("jobs.jsonl"), Path("tables"))
    # The first two read folders, which have moved.
    assert [entry.status for entry in batch.entries] == ["pending", "pending", "done", "empty", "invalid"]
    assert (batch.entries[2].records, len(batch.entries[2].warnings)) == (4, 1)
    entries = [perform(job).entry for job in batch.todo]
    assert [(entry.status, entry.file, entry.records) for entry in entries] == [
        ("done", "lamps.csv", 5),
        ("done", "every key.jsonl", 8),
    ]


def test_a_labelled_case_is_scored(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", str(STORED / "cases"), "--method", "tree", "--format", "json"])
    (case,) = json.loads(capsys.readouterr().out)["cases"]
    assert (case["case"], case["correct"], case["f"]) == ("lamps", 5, 1)


@pytest.mark.parametrize(
    ("name", "positional", "keywords"),
    [
        ("extract", "source method pages details form within saved literal", "save list_number template settings"),
        ("stream", "source method pages details form within saved literal", "save list_number template settings"),
        ("learn", "source method details form within saved literal", "save list_number settings"),
        ("compare", "source methods", "form within saved save literal settings"),
        ("Page", "content url", "content_type encoding limits"),
        ("Record", "text fields detail_url detail_fields page_url", ""),
        ("Limits", "", "page_bytes elements depth detail_pages result_pages solver_seconds"),
        ("Settings", "", "delay concurrency timeout retries robots allow_hosts headers cookies proxy session render"),
        ("Settings", "", "encoding hmm_engine linkage model limits progress"),
    ],
)
def test_the_arguments_keep_their_names_and_places(name, positional, keywords):
    signature = inspect.signature(getattr(segmenter, name))
    bound = signature.bind(*positional.split(), **{keyword: keyword for keyword in keywords.split()})
    assert all(argument == value for argument, value in bound.arguments.items())


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("extract", f"{FLAGS} --pages --template --format --raw --report"),
        ("learn", f"{FLAGS} --xpath"),
        ("compare", "--method --literal --format --report --form --within --saved --save"),
        ("batch", "--output --format --workers --threads --scheduler --quiet"),
        ("demo", "--method --output --format"),
        ("train", "--output --folds --seed --features --pair-features --linkage --keep-folds --quiet"),
    ],
)
def test_the_commands_keep_their_flags(command, flags):
    offered = {flag for option in cli.get_command(None, command).params for flag in option.opts}
    assert set(flags.split()) <= offered


def test_the_errors_keep_their_kinds():
    kinds = "UsageError InputError FetchError LimitError DriftError MissingExtraError".split()
    assert all(isinstance(getattr(errors, kind)("a message"), segmenter.SegmenterError) for kind in kinds)
    assert issubclass(errors.UsageError, ValueError)
