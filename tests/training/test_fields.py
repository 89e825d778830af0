"""Training the decisions about columns."""

import samples

import segmenter
from segmenter.templates.fields.model import load_model
from segmenter.training import parts
from segmenter.training.fields import steps
from segmenter.training.folds import Folds


def test_trained_columns_are_stored_and_used(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "_CAPTION_TREES", 30)
    monkeypatch.setattr(steps, "_JOIN_TREES", 30)
    cases = list(samples.CASES.values())
    model = steps.train(cases, Folds.split(cases, 2), None)[-1]
    assert model.names.weights != load_model().names.weights
    parts.save({"fields": model}, tmp_path / "model.json")
    case = samples.CASES["library"]
    settings = segmenter.Settings(model=tmp_path / "model.json")
    result = segmenter.extract(case.lists[0].url, saved=case.saved, settings=settings)
    for record, label in zip(result, case.lists[0].records, strict=True):
        assert set(label.fields.values()) - {""} <= set(record.fields.values())
