"""The model file, and the NumPy predictions against scikit-learn's."""

import json
import subprocess
import sys

import numpy as np
import pytest
from listings import card, framed, items
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor

from segmenter.errors import InputError
from segmenter.models.classifiers import Network
from segmenter.models.files import as_json, shipped
from segmenter.solvers.tree.ranking import load_model
from segmenter.training.fit import as_boosted, as_logistic
from segmenter.training.ranker import gradient
from segmenter.training.records import Recipe

SHIPPED = shipped("records")
NAMES = ("a", "b", "c", "d")
RNG = np.random.default_rng(0)
ROWS, UNSEEN = RNG.uniform(-1, 1, (2, 300, 4)).round(2)
ANSWERS = ROWS[:, 0] * ROWS[:, 1] + ROWS[:, 2] / 2 > 0.1


@pytest.mark.parametrize("shape", [{"max_depth": 2}, {"max_depth": 4, "min_samples_leaf": 40}])
def test_boosted_trees_predict_as_scikit_learn_does(shape):
    fitted = GradientBoostingClassifier(n_estimators=20, init="zero", random_state=0, **shape).fit(ROWS, ANSWERS)
    assert as_boosted(fitted, NAMES).score(UNSEEN) == pytest.approx(fitted.decision_function(UNSEEN), abs=1e-4)


def test_logistic_predicts_as_scikit_learn_does():
    means, scales = np.array([0.1, 0, -0.3, 0]), np.array([2, 1, 0.5, 1])
    fitted = LogisticRegression().fit((ROWS - means) / scales, ANSWERS)
    logistic = as_logistic(fitted, NAMES, means, scales)
    ours = [logistic.probability(dict(zip(NAMES, row, strict=True))) for row in UNSEEN]
    assert ours == pytest.approx(fitted.predict_proba((UNSEEN - means) / scales)[:, 1], abs=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_network_predicts_as_scikit_learn_does():
    fitted = MLPRegressor(hidden_layer_sizes=(8,), max_iter=20, random_state=0).fit(ROWS, ANSWERS)
    (hidden, output), (hidden_bias, bias) = fitted.coefs_, fitted.intercepts_
    network = Network(NAMES, np.zeros(4), np.ones(4), hidden, hidden_bias, output[:, 0], np.zeros(4), bias[0])
    assert network.score(UNSEEN) == pytest.approx(fitted.predict(UNSEEN))


def test_the_rankers_gradient_is_that_of_its_loss():
    rows, owners = ROWS[:9], np.repeat([0, 1, 2], 3)
    worth, listless = np.array([1, 0.5, 0, 0, 0, 0, 0, 0, 1]), np.array([0.0, 1, 0])
    weights = [np.random.default_rng(1).normal(size=shape) for shape in ((4, 5), 5, 5, 4, 1)]

    def loss():
        odds = np.exp(Network(NAMES, np.zeros(4), np.ones(4), *weights[:4], weights[4][0]).score(rows))
        right = (np.bincount(owners, odds * worth) + listless) / (np.bincount(owners, odds) + 1)
        return -np.log(right + 0.1 * listless).mean()

    for part, slopes in zip(weights, gradient(weights, rows, owners, worth, listless), strict=True):
        for index in np.ndindex(part.shape):
            before = loss()
            part[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[index], abs=1e-4)


def test_the_shipped_model_has_the_default_features_and_is_written_back_as_it_was_read():
    model = load_model()
    assert as_json({"records": model}) == SHIPPED.read_text(encoding="utf-8")
    assert list(model.clusters.features) == Recipe().cluster_features
    assert model.pairs.features == Recipe().pair_features
    assert SHIPPED.stat().st_size < 300_000


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["format"], "site template", "not a model file"),
        (["version"], 3, "has version 3, and this release reads versions 1 and 2"),
        (["recods"], {}, "must have some of the parts"),
        (["records"], "\ud800", "cannot be used"),
        (["records", "pairs"], None, "records.pairs"),
        (["records", "clusters", "features", 0], "extent.colour", "'extent.colour', which this release does not have"),
        (["records", "clusters", "features", 0], [], r"records.clusters.features\[0\]"),
        (["records", "clusters", "hidden", 3], [1.0], "records.clusters.hidden"),
        (["records", "clusters", "output"], [1.0], "`output` has the wrong size.*records.clusters"),
        (["records", "clusters", "scales", 0], 0, "`scales`.*records.clusters"),
        (["records", "clusters", "means", 0], float("nan"), "records.clusters.means"),
        (["records", "pairs", "columns", 0, 0], 99, "`columns`.*records.pairs"),
        (["records", "pairs", "columns", 0, 0], 0.5, "`columns`.*records.pairs"),
        (["records", "presence", "bias"], "high", "records.presence.bias"),
        (["records", "confidence", "weights", 0], 10**400, "records.confidence.weights"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_damaged_or_mismatched_model_is_refused(tmp_path, place, value, message):
    part = data = json.loads(SHIPPED.read_text(encoding="utf-8"))
    for step in place[:-1]:
        part = part[step]
    part[place[-1]] = value
    (tmp_path / "model.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("text", "message"), [(None, "cannot read"), ('{"format": "li', "not valid JSON"), ("[]", "not a")]
)
def test_a_file_that_is_no_model_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "model.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.json")


def test_auto_on_an_ordinary_page_imports_no_heavy_library():
    script = (
        "import sys, segmenter; print(len(segmenter.extract(segmenter.Page(sys.stdin.read())).records), "
        "*{'sklearn', 'scipy', 'ortools', 'hmmlearn'} & set(sys.modules))"
    )
    html = framed("".join(map(card, items(10))))
    done = subprocess.run([sys.executable, "-c", script], input=html, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.split() == ["10"]
