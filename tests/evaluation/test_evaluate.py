"""`segmenter evaluate`: variants, measures and formats."""

import csv
import json
import shutil
from dataclasses import replace

import pytest
import samples
from click.testing import CliRunner

import segmenter
from segmenter import Page, Settings, sample_sites
from segmenter.commands.evaluate import command
from segmenter.errors import InputError, UsageError
from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.evaluating import Evaluation
from segmenter.evaluation.measures import page_figures, score_case
from segmenter.evaluation.scores import PageScore
from segmenter.page import Segmentation, Span
from segmenter.pipeline.compare import variants
from segmenter.pipeline.results import RecordList, Result
from segmenter.settings import VARIANTS

PAGE = Page("".join(f"<p>{word}" for word in "Header Amber 12.50 Birch 18.25 Cedar 31.75 Footer".split()))
LABELS = [LabelledRecord(text) for text in ("Amber 12.50", "Birch 18.25", "Cedar 31.75")]
RIGHT = (Span(1, 3), Span(3, 5), Span(5, 7))


def accuracy_of(spans, labelled):
    return PageScore(PAGE, labelled, [PAGE.text(*span) for span in spans], spans).extracts.accuracy


def evaluate(*arguments):
    return CliRunner().invoke(command, [*map(str, arguments), "-q"], catch_exceptions=False).output


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    outputs = [word for suffix in ("json", "csv", "md", "tex") for word in ("-o", folder / f"scores.{suffix}")]
    printed = evaluate(*samples.FOLDERS, "--method", "tree,tree-literal,links", "--seed", 3, *outputs)
    return {"table": printed, **{path.suffix[1:]: path.read_text(encoding="utf-8") for path in folder.iterdir()}}


@pytest.mark.parametrize(
    ("names", "literal", "labels"),
    [
        (["all"], False, list(VARIANTS)),
        (["csp", "csp-literal", "csp"], False, ["csp", "csp-literal"]),
        (["csp", "tree", "auto"], True, ["csp-literal", "tree", "auto"]),
        (["tree", "links"], True, ["tree-literal", "links"]),
    ],
)
def test_the_variants_that_names_stand_for(names, literal, labels):
    assert [variant.label for variant in variants(names, literal)] == labels


@pytest.mark.parametrize(
    ("spans", "accuracy"),
    [
        (RIGHT, 1),
        (RIGHT[1:], 4 / 6),  # the later records' numbers shift, and they stay right
        ((Span(1, 4), Span(4, 5), Span(5, 7)), 5 / 6),
        ((Span(0, 3), *RIGHT[1:]), 6 / 7),
        ((Span(1, 7),), 2 / 6),
        ((), 0),
    ],
)
def test_the_accuracy_of_extracts(spans, accuracy):
    assert accuracy_of(spans, LABELS) == pytest.approx(accuracy)


def test_a_record_that_the_page_lacks_counts_against_the_extracts():
    assert accuracy_of(RIGHT, [*LABELS, LabelledRecord("Something else")]) == pytest.approx(6 / 7)


@pytest.mark.parametrize(("rank", "expected"), [(5, 1), (6, 0)])
def test_top_five_looks_at_the_other_lists(rank, expected):
    lists = [RecordList(PAGE, Segmentation(spans, "tree")) for spans in [(Span(0, 1),)] * (rank - 1) + [RIGHT]]
    tallies = page_figures(Result(chosen=lists[0], lists=lists), LABELS).tallies
    assert (tallies["f"].part, tallies["top_five"].part) == (0, expected)


def test_the_baseline_cuts_at_the_links(tmp_path):
    html = samples.listing(range(5)).replace("<h3>", "<p>Offer</p><h3>")
    site = samples.save(tmp_path, {"/list": html, **samples.detail_pages(range(5))})
    results = segmenter.compare(samples.ORIGIN + "/list", ["links", "hmm"], saved=site).results
    assert all(record.text.startswith(samples.title(number)) for number, record in enumerate(results["links"]))
    assert [len(results["links"]), *{record.text[:5] for record in results["hmm"]}] == [5, "Offer"]


def test_cases_of_one_site_are_resampled_together():
    score = score_case(samples.CASES["library"], variants(["tree"])[0], Settings())
    apart = [replace(score, case=replace(score.case, site=str(number))) for number in range(6)]
    lows = [Evaluation(scores).estimates[score.variant]["f"].low for scores in (apart, [score] * 6)]
    assert lows == [1, None]


def test_json_says_how_the_figures_were_made(written):
    data = json.loads(written["json"])
    assert (data["version"], data["settings"]["linkage"]) == (segmenter.__version__, "complete")
    assert data["settings"]["bootstrap"] == {"sites": len(samples.CASES), "level": 0.95, "resamples": 2000, "seed": 3}
    tree, literal, _ = data["overall"]
    paired = next(row for row in data["differences"] if row["measure"] == "f")
    assert (paired["variant"], paired["versus"]) == ("tree", "tree-literal")
    assert 0 < paired["value"] == pytest.approx(tree["f"] - literal["f"])
    assert literal["intervals"]["f"][0] < literal["f"] < literal["intervals"]["f"][1]


def test_every_format_has_the_same_figures(written):
    literal = json.loads(written["json"])["overall"][1]
    value, (low, high) = literal["f"], literal["intervals"]["f"]
    rows = {(row["kind"], row["variant"], row["measure"]): row for row in csv.DictReader(written["csv"].splitlines())}
    assert [float(rows["overall", "tree-literal", "f"][key]) for key in ("value", "low", "high")] == [value, low, high]
    interval = f"[{low:.3f}, {high:.3f}]"
    assert f" {value:.3f} {interval} " in written["table"]
    assert f"| {value:.3f} {interval} |" in written["md"]
    assert f"& ${value:.3f}$ {{\\scriptsize ${interval}$}} &" in written["tex"]
    assert "95\\%" in written["tex"]


def test_the_solvers_beat_the_baseline_on_the_flat_sample_sites():
    data = json.loads(evaluate(sample_sites.FOLDER / "flat", "--method", "csp,hmm,links", "--format", "json"))
    scores = {row["method"]: row["f"] for row in data["overall"]}
    assert min(scores["csp"], scores["hmm"]) > 0.9 > 0.5 > scores["links"]


def test_a_case_is_scored_once_though_two_folders_hold_it():
    printed = evaluate(
        sample_sites.FOLDER / "flat", sample_sites.FOLDER / "flat/parish-roll", "--method", "tree", "--format", "json"
    )
    assert len(json.loads(printed)["cases"]) == 6


@pytest.mark.parametrize(
    ("words", "kind", "cause"),
    [
        (["-o", "scores.pdf"], UsageError, r"\.tex"),
        (["--method", "auto", "--literal"], UsageError, "csp, hmm or tree"),
        (["--method", "muriel"], UsageError, "tree-literal"),
        (["--model", "absent.json"], InputError, "absent.json"),
    ],
)
def test_mistakes_are_refused_before_the_work(words, kind, cause):
    with pytest.raises(kind, match=cause):
        evaluate(sample_sites.FOLDER, *words)


def test_the_scores_do_not_take_the_place_of_the_labels(tmp_path):
    labels = shutil.copytree(sample_sites.FOLDER / "library", tmp_path / "library") / "gold.json"
    before = labels.read_bytes()
    with pytest.raises(UsageError, match="would write over a labels file"):
        evaluate(tmp_path, "-o", labels)
    assert labels.read_bytes() == before


def test_links_cells_and_names_are_scored(written):
    tree = json.loads(written["json"])["overall"][0]
    assert min(tree[name] for name in ("links", "fields", "detail_fields", "names")) > 0.7
    assert "Detail cells" in written["table"]
