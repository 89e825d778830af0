"""`segmenter train --literal`."""

import json

import numpy as np
import pytest
import samples
from click.testing import CliRunner
from listings import SUBJECTS, card, framed, items, page_of, shown

import segmenter
from segmenter.commands.train import command
from segmenter.errors import InputError, UsageError
from segmenter.training.fit import fit_adtree, fit_svm


def train(*arguments):
    words = [*map(str, arguments), "--literal", "--folds", "2", "-q"]
    return CliRunner().invoke(command, words, catch_exceptions=False).output


def write_cases(folder, labelled):
    """Four sites, each with cards and a list of subjects. `labelled` picks which of the two is its list."""
    for number in range(4):
        cards = [card(item) for item in items(6 + number, number)]
        (case := folder / f"site-{number}").mkdir(parents=True)
        samples.save(case / "site", {"/": framed("".join(cards), SUBJECTS)})
        records = [{"text": shown(markup)} for markup in labelled(cards, SUBJECTS.split("</li>")[:-1])]
        (case / "gold.json").write_text(json.dumps({"lists": [{"url": samples.ORIGIN + "/", "records": records}]}))
    return folder


def test_an_adtree_learns_a_box():
    rows = np.random.default_rng(0).random((3000, 3))
    linked = (rows[:, 0] > 0.4) & (rows[:, 2] < 0.7)
    tree = fit_adtree(rows[:2000], linked[:2000])
    assert (tree.links(rows[2000:]) == linked[2000:]).mean() > 0.99
    assert any(rule.parent for rule in tree.rules)


def test_the_svm_favours_recall_and_its_curve_gives_true_chances():
    rng = np.random.default_rng(0)
    is_record = rng.random(1500) < 0.1
    rows = 500 + 100 * (rng.normal(size=(1500, 1)) + 2 * is_record[:, None])
    svm = fit_svm(rows, is_record, ["statistics.cluster_size"])
    margins = svm.margins(rows)
    assert (margins[is_record] > 0).mean() > 0.9 > 0.6 < (margins[~is_record] < 0).mean()
    assert svm.probabilities(margins).mean() == pytest.approx(is_record.mean(), abs=0.005)


@pytest.mark.parametrize(("labelled", "count"), [(lambda cards, _: cards, 8), (lambda _, subjects: subjects, 14)])
def test_the_model_learns_from_the_labels_and_every_stage_is_scored(labelled, count, tmp_path):
    printed = train(write_cases(tmp_path / "cases", labelled), "-o", tmp_path / "model.json")
    for figure in ("pair classifier error 0.0", "post-processing F 1.000 0.914", "cluster classifier recall 1.000"):
        assert figure in " ".join(printed.split())
    page, settings = (
        page_of("".join(map(card, items(8, 9))), SUBJECTS),
        segmenter.Settings(model=tmp_path / "model.json"),
    )
    assert len(segmenter.extract(page, "tree", literal=True, settings=settings)) == count


def test_training_is_repeatable(tmp_path):
    cases = write_cases(tmp_path / "cases", lambda cards, _: cards)
    assert train(cases, "-o", tmp_path / "one.json") == train(cases, "-o", tmp_path / "two.json")
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "two.json").read_bytes()


def test_cases_with_no_single_trees_and_other_features_are_refused(tmp_path):
    cases = write_cases(tmp_path / "cases", lambda cards, _: [cards[0] + cards[1], cards[2] + cards[3]])
    with pytest.raises(InputError, match="single elements"):
        train(cases, "-o", tmp_path / "model.json")
    with pytest.raises(UsageError, match="thesis's features"):
        train(cases, "-o", tmp_path / "model.json", "--features", "links")
