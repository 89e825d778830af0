"""Training the ranker of examples."""

import samples

import segmenter
from segmenter.training import parts, selectors
from segmenter.training.folds import Folds


def test_a_trained_ranker_is_stored_and_used(tmp_path):
    cases = list(samples.CASES.values())
    models = selectors.train(cases, Folds.split(cases, 2), None)
    parts.save({"examples": models[-1]}, tmp_path / "model.json")
    case = samples.CASES["library"]
    labels = [{name: text for name, text in record.fields.items() if text} for record in case.lists[0].records]
    settings = segmenter.Settings(model=tmp_path / "model.json")
    result = segmenter.extract(case.lists[0].url, saved=case.saved, examples=labels[0], settings=settings)
    assert [{name: record.fields[name] for name in row} for record, row in zip(result, labels, strict=True)] == labels
