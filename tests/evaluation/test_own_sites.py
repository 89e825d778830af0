"""A researcher's own cases and methods: `segmenter label` and `segmenter.evaluate`."""

import json
import shutil

import pytest
import samples
from click.testing import CliRunner
from faulty_server import Reply

import segmenter
from segmenter import sample_sites
from segmenter.commands import evaluate as evaluate_command
from segmenter.commands import label as label_command
from segmenter.errors import InputError, UsageError
from segmenter.evaluation.cases import load_cases
from segmenter.solvers.methods import ABLATIONS

LIBRARY, FLAT = sample_sites.FOLDER / "library", sample_sites.FOLDER / "flat"
PAGES = {"/list": samples.listing(range(6)), **samples.detail_pages(range(6))}


def label(*words):
    return CliRunner().invoke(label_command.command, [*map(str, words), "-q"], catch_exceptions=False)


def overall(cases, methods, measure="f", **how):
    return {row["method"]: row[measure] for row in segmenter.evaluate(cases, methods, **how).to_dict()["overall"]}


def rows(page):
    return [page.text_of(row) for row in page.find("tr")]


def edited(tmp_path, change):
    folder = shutil.copytree(LIBRARY, tmp_path / "case")
    labels = json.loads((folder / "gold.json").read_text(encoding="utf-8"))
    change(labels["lists"][0]["records"])
    (folder / "gold.json").write_text(json.dumps(labels))
    return folder


def test_own_methods_are_scored_beside_the_built_in_ones():
    own = {"rows": rows, "exact": lambda page: rows(page)[1:], "invented": lambda page: ["Nothing like it"]}
    scores = segmenter.evaluate(LIBRARY, ["tree", own])
    table = scores.to_pandas().set_index("method")
    assert table["f"].to_dict() == pytest.approx({"tree": 1, "rows": 12 / 13, "exact": 1, "invented": 0})
    assert table["non_records"].tolist() == [0, 2, 0, 2]
    assert table["extracts"].round(2).tolist() == [1, 0.85, 1, 0]
    assert table["fields"].isna().tolist() == [False, True, True, True]
    assert (table["seconds"] > 0).all()
    assert "invented" in str(scores)
    assert overall([LIBRARY], {"ours": "tree", "rows": rows}).keys() == {"ours", "rows"}


def test_the_scores_are_those_that_the_command_prints():
    words = [str(FLAT), "--method", "tree", "--format", "json", "-q"]
    printed = json.loads(CliRunner().invoke(evaluate_command.command, words, catch_exceptions=False).output)
    scores = segmenter.evaluate(FLAT, ["tree"])
    given = scores.to_dict()
    for row in (row for data in (printed, given) for row in (*data["cases"], *data["overall"])):
        assert row.pop("seconds") > 0
    assert given == printed
    assert scores.to_pandas("overall").loc[0, ["f_low", "f_high"]].tolist() == printed["overall"][0]["intervals"]["f"]


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"mine": lambda page: page.text()}, "it gave str"),
        ({"mine": lambda page: page.find("tr")}, "a list with Node"),
        (["tree", {"tree": rows}], "two methods are called 'tree'"),
        ([7], "a name, or a function"),
        ([], "at least one"),
    ],
)
def test_a_wrong_method_is_named(methods, cause):
    with pytest.raises(UsageError, match=cause):
        segmenter.evaluate(LIBRARY, methods)


def test_a_fault_in_a_users_method_is_not_scored_as_zero():
    with pytest.raises(ZeroDivisionError, match="'mine' raised this on https://library"):
        segmenter.evaluate(LIBRARY, {"mine": lambda page: 1 / 0})


def test_each_ablation_is_a_method_and_the_detail_pages_count():
    scores = overall([FLAT / "allotments", FLAT / "choir-library"], ["csp", "ablations"])
    assert list(scores) == ["csp", *ABLATIONS]
    assert scores["csp"] > max(scores["markup"], scores["csp-no-evidence"])


def test_the_labelled_links_can_be_given(tmp_path):
    """The labels are those of the side list, which no method takes for the main one."""
    aside = "".join(f'<p><a href="/fair/{n}">{samples.WORDS[n]} fair</a> in hall {n + 21}</p>' for n in range(3))
    fairs = {f"/fair/{n}": samples.framed(f"<h1>{samples.WORDS[n]} fair</h1><p>in hall {n + 21}") for n in range(3)}
    samples.save(tmp_path / "site", {**PAGES, **fairs, "/list": PAGES["/list"] + f"<aside>{aside}</aside>"})
    records = [
        {"text": f"{samples.WORDS[n]} fair in hall {n + 21}", "detail_url": f"{samples.ORIGIN}/fair/{n}"}
        for n in range(3)
    ]
    (tmp_path / "gold.json").write_text(json.dumps({"lists": [{"url": samples.ORIGIN + "/list", "records": records}]}))
    assert (overall(tmp_path, ["hmm"]), overall(tmp_path, ["hmm"], given_links=True)) == ({"hmm": 0}, {"hmm": 1})


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"text": "The Pepper Road by Nobody"}, "the text 'The Pepper Road by Nobody' is not on https://library"),
        ({"fields": {"author": "Oren Tsaker"}}, "author 'Oren Tsaker' is not on https://library.example.org/search"),
        ({"detail_fields": {"pages": "99871"}}, "pages '99871' is not on https://library.example.org/book/1053"),
    ],
)
def test_a_label_that_is_not_on_its_page_is_refused_by_name(change, named, tmp_path):
    with pytest.raises(InputError, match=f"gold.json, record 2: {named}"):
        segmenter.evaluate(edited(tmp_path, lambda records: records[1].update(change)), {"never": pytest.fail})


def test_labels_out_of_order_are_still_on_their_page(tmp_path):
    assert overall(edited(tmp_path, list.reverse), ["tree"]) == {"tree": 1}


def test_a_live_site_becomes_a_case_that_the_solvers_can_read_offline(serve, tmp_path):
    server, folder = serve(PAGES), tmp_path / "new" / "cases" / "shop"
    label(server.url + "/list?api_key=s3cr3t0123456789abcdef", "-o", folder)
    server.routes.clear()
    (case,) = load_cases([folder])
    record = case.lists[0].records[2]
    assert (record.detail_url, record.fields["price"]) == (server.url + "/item/2", "$12.50")
    assert "Drafted by list-segmenter" in json.loads(case.labels_file.read_text())["labels"]
    assert not any("s3cr3t" in path.read_text() for path in folder.rglob("*.json"))
    assert len(server.targets) == len(set(server.targets)) == 7
    scores = segmenter.evaluate(folder, ["hmm-literal", "tree"])
    assert scores.to_pandas()["links"].min() > 0.8
    assert "drafts" in scores.notes[0]


def test_the_answer_to_a_posted_form_and_a_file_become_cases(serve, tmp_path):
    form = '<form method="post" action="/find"><input name="q"><button>Search</button></form>'
    server = serve({**PAGES, "/": form, "/find": lambda asked: PAGES["/list"] if asked.body else Reply("", 405)})
    label(server.url, "--form", "q=lamp", "-o", tmp_path / "cases" / "posted")
    (tmp_path / "list.html").write_text(PAGES["/list"].replace('"/item/', '"item'))
    for number in range(6):
        (tmp_path / f"item{number}").write_text(PAGES[f"/item/{number}"])
    label(tmp_path / "list.html", "--details", "-o", tmp_path / "cases" / "file")
    assert str(tmp_path) not in (tmp_path / "cases" / "file" / "gold.json").read_text()
    (tmp_path / "list.html").unlink()
    table = segmenter.evaluate(tmp_path / "cases", ["hmm"]).to_pandas().set_index("case")
    assert (table[["f", "links"]].to_numpy().min(), table.loc["file", "detail_fields"]) == (1, 1)


def test_every_result_page_is_labelled_and_no_label_is_lost_unasked(tmp_path):
    words = [*samples.arguments_for("library"), "-o", tmp_path / "case"]
    label(*words, "--pages", "all")
    texts = [[record.text for record in own.records] for own in load_cases([tmp_path])[0].lists]
    assert texts == [[record.text for record in own.records] for own in samples.CASES["library"].lists]
    with pytest.raises(UsageError, match="--overwrite"):
        label(*words)
    label(*words, "--overwrite", "--columns", "name=title")
    first, second = load_cases([tmp_path])[0].lists
    assert (list(first.records[0].fields), len(second.records[0].fields) > 1) == (["name"], True)
    with pytest.raises(UsageError, match="neither a labelled case nor an empty folder"):
        label(*words[:-1], tmp_path, "--overwrite")


def test_a_page_with_no_list_makes_no_case(serve, tmp_path):
    label(serve({"/": samples.framed("<p>We are closed.")}).url, "-o", tmp_path / "case")
    assert not (tmp_path / "case").exists()
