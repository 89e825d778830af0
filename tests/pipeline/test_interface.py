"""What Python programs rely on besides the rows."""

import dataclasses
import gc
import inspect
import logging
import pickle
import threading
import typing
from concurrent.futures import ThreadPoolExecutor

import pytest
import samples
from faulty_server import Server

import segmenter
from segmenter.commands import main
from segmenter.errors import DoubtError, FetchError, LimitError, UsageError
from segmenter.pipeline.query import Query

URL, SAVED = samples.url_of("library"), samples.CASES["library"].saved


def status_of(*words):
    with pytest.raises(SystemExit) as done:
        main(["extract", URL, "--saved", str(SAVED), *map(str, words)])
    return done.value.code


@pytest.mark.parametrize("name", segmenter.__all__)
def test_every_public_name_has_types_that_resolve(name):
    public = getattr(segmenter, name)
    methods = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else []
    hinted = [public, *(method for title, method in methods if title == "__init__" or not title.startswith("_"))]
    assert any([typing.get_type_hints(part) for part in hinted])  # noqa: C419 (each must be tried)


def test_the_functions_give_the_types_that_are_exported():
    result = segmenter.extract(URL, saved=SAVED)
    assert isinstance(result.lists[0], segmenter.RecordList)
    assert isinstance(segmenter.stream(URL, saved=SAVED), segmenter.Stream)
    assert isinstance(segmenter.learn(URL, saved=SAVED), segmenter.SiteTemplate)
    assert isinstance(segmenter.compare(URL, ("auto", "tree"), saved=SAVED), segmenter.Comparison)
    assert typing.get_type_hints(segmenter.stream)["return"] is segmenter.Stream


def test_extract_and_its_query_have_the_same_arguments():
    assert list(inspect.signature(segmenter.extract).parameters) == [field.name for field in dataclasses.fields(Query)]


def test_the_version_is_that_of_the_command(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"list-segmenter {segmenter.__version__}\n"


@pytest.mark.parametrize("suffix", ["csv", "json", "sqlite"])
def test_save_writes_what_the_command_writes(suffix, tmp_path):
    segmenter.extract(URL, pages="all", details=True, saved=SAVED).save(tmp_path / f"python.{suffix}")
    assert status_of("--pages", "all", "--details", "-o", tmp_path / f"command.{suffix}") == 0
    assert (tmp_path / f"python.{suffix}").read_bytes() == (tmp_path / f"command.{suffix}").read_bytes()


def test_a_warning_names_the_argument_in_python_and_the_flag_in_the_command(capsys):
    (warning,) = segmenter.extract(URL, saved=SAVED).warnings
    assert (warning.code, 'pages="all"' in warning, "--" in warning) == ("more-pages", True, False)
    assert status_of() == 0
    assert "--pages all reads them" in capsys.readouterr().err


def test_strictness_keeps_the_rows_and_fails_on_a_warning(tmp_path):
    assert (status_of("--strict", "-o", tmp_path / "t.csv"), status_of("--strict", "--pages", "all")) == (5, 0)
    assert len((tmp_path / "t.csv").read_text().splitlines()) == 7
    segmenter.extract(URL, pages="all", saved=SAVED).raise_for_warnings()
    with pytest.raises(DoubtError) as caught:
        segmenter.extract(URL, saved=SAVED).raise_for_warnings()
    assert [warning.code for warning in caught.value.warnings] == ["more-pages"]


def test_errors_carry_their_data():
    with pytest.raises(FetchError) as caught:
        segmenter.extract(f"{URL}&gone", saved=SAVED)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.url, error.status) == (f"{URL}&gone", 404)
    with pytest.raises(LimitError) as caught:
        segmenter.extract(URL, saved=SAVED, settings=segmenter.Settings(limits=segmenter.Limits(depth=2)))
    assert (caught.value.limit, caught.value.value, caught.value.url) == ("depth", 2, URL)


@pytest.mark.parametrize("selector", ["", 7, "a[", "//a/@href)"])
def test_a_bad_selector_is_refused_before_any_request(selector):
    with pytest.raises(UsageError, match="CSS selector"):
        segmenter.stream(URL, links=selector)


def test_requests_and_choices_are_logged_without_passwords(caplog, capsys):
    server = Server({"/": samples.listing(range(5))})
    try:
        with caplog.at_level(logging.INFO, "segmenter"):
            segmenter.extract(server.url.replace("//", "//me:secret@"))
    finally:
        server.stop()
    assert f"GET {server.url}/: 200" in caplog.text
    assert "5 new records by tree" in caplog.text
    assert "secret" not in caplog.text
    assert status_of("--verbose") == 0
    assert "6 new records by tree" in capsys.readouterr().err


def test_with_four_threads_extracting_the_hosts_collector_stays_on():
    states, done = set(), threading.Event()
    before = gc.get_threshold()
    page = samples.listing(range(60))
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(segmenter.extract, segmenter.Page(page, URL)) for _ in range(12)]
        while not all(run.done() for run in runs):
            states.add((gc.isenabled(), gc.get_threshold()))
            done.wait(0.001)
    assert ({len(run.result()) for run in runs}, states) == ({60}, {(True, before)})


@pytest.mark.parametrize("start", ["file://", "file://localhost", "FILE://"])
def test_no_spelling_of_a_files_address_lets_the_output_replace_it(start, tmp_path, capsys):
    page = tmp_path / "list of lamps.html"
    page.write_text(html := samples.listing(range(5)))
    with pytest.raises(SystemExit):
        main(["extract", page.as_uri().replace("file://", start), "--format", "csv", "-o", str(page)])
    assert page.read_text() == html
    assert "the source" in capsys.readouterr().err
