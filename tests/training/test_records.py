"""`segmenter train`, on the sample sites."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from listings import card, items, page_of
from samples import CASES

import segmenter
from segmenter import sample_sites
from segmenter.commands.train import command
from segmenter.errors import InputError, UsageError
from segmenter.evaluation.cases import load_cases
from segmenter.solvers.muriel.pairs import PAIR_FEATURES
from segmenter.solvers.tree.ranking import GROUPS, load_model
from segmenter.training import ranker as training_ranker
from segmenter.training import records as training
from segmenter.training.augment.cuts import without
from segmenter.training.folds import Folds


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(training_ranker, "_MEMBERS", 1)
    monkeypatch.setattr(training_ranker, "_STEPS", 80)


def train(*arguments):
    return CliRunner().invoke(command, [*map(str, arguments), "--folds", "2", "-q"], catch_exceptions=False).output


def test_training_is_repeatable_and_its_model_extracts(tmp_path):
    cases = load_cases([sample_sites.FOLDER])
    printed = train(sample_sites.FOLDER, "-o", tmp_path / "one.json", "--keep-folds", tmp_path / "folds")
    assert train(sample_sites.FOLDER, "-o", tmp_path / "two.json") == printed
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "two.json").read_bytes()
    assert [line.split()[:3] for line in printed.splitlines()[3:5]] == [
        [method, sample_sites.FOLDER.name, str(len(cases))] for method in ("tree", "auto")
    ]
    folds = json.loads((tmp_path / "folds" / "folds.json").read_text())
    assert set(folds) == {case.site for case in cases}
    assert all(load_model(tmp_path / "folds" / name) for name in folds.values())
    page = page_of("".join(map(card, items(10))))
    assert len(segmenter.extract(page, "tree", settings=segmenter.Settings(model=tmp_path / "one.json")).records) == 10


def test_the_features_that_are_not_shipped_can_be_trained_on(tmp_path):
    everything = "--features", ",".join(GROUPS), "--pair-features", ",".join(PAIR_FEATURES)
    train(sample_sites.FOLDER, "-o", tmp_path / "model.json", *everything, "--linkage", "average", "--only", "records")
    model = load_model(tmp_path / "model.json")
    assert "periodicity.internal" in model.clusters.features
    assert "tree_alignment" in model.pairs.features


def test_a_fold_model_has_not_seen_its_sites(monkeypatch):
    seen = []
    fit = training.fit_clusters
    monkeypatch.setattr(
        training,
        "fit_clusters",
        lambda examples, names: seen.append({e.case.site for e in examples}) or fit(examples, names),
    )
    cases = list(CASES.values())
    cases[1] = replace(cases[1], site=cases[0].site)
    split = Folds.split(cases, 2)
    training.train(cases, split, None, training.Recipe())
    folds = split.of_site
    assert seen == [{site for site in folds if folds[site] != fold} for fold in (0, 1, 2)]


def test_wrong_arguments_are_refused_before_training(tmp_path):
    with pytest.raises(UsageError, match="unknown group 'colour'"):
        train(sample_sites.FOLDER, "-o", tmp_path / "model.json", "--features", "extent,colour")
    with pytest.raises(InputError, match="name a file in a folder that exists"):
        train(sample_sites.FOLDER, "-o", tmp_path / "no" / "model.json")
    with pytest.raises(InputError, match="2 folds need as many sites, and the cases come from 1"):
        train(CASES["library"].saved.parent, "-o", tmp_path / "model.json")


def test_a_variant_loses_the_leaves_and_the_markup_between_them():
    page = segmenter.Page("<div><p>keep</p><p>one</p><hr><p>two</p><hr><p>also</p></div>")
    variant = without(page, {1, 2}, "<h2>new</h2>", 1)
    assert (variant.text(), len(variant.find("p")), len(variant.find("hr"))) == ("keep new also", 2, 1)
