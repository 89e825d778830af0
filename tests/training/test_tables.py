"""Fitting the decision of which lists are data."""

import json

from listings import URL, items
from permits import card, framed, notices

from segmenter import Page, Settings, extract
from segmenter.evaluation.cases import load_cases
from segmenter.models.files import shipped
from segmenter.training import parts, tables
from segmenter.training.folds import Folds


def page_of(seed):
    return framed("Permits", "".join(map(card, items(8, seed))), notices())


def write_cases(folder, traits):
    """Their labels leave the notices out."""
    for seed in range(4):
        (site := folder / str(seed) / "site").mkdir(parents=True)
        (site / "list.html").write_text(page_of(seed), "utf-8")
        (site / "pages.json").write_text(json.dumps({URL: {"file": "list.html"}}))
        records = [{"text": f"{item.title} {item.town} {item.price}"} for item in items(8, seed)]
        (site.parent / "gold.json").write_text(
            json.dumps({"traits": traits, "lists": [{"url": URL, "records": records}]})
        )
    return load_cases([folder])


def table_names(model):
    return list(extract(Page(page_of(9), URL), tables=True, settings=Settings(model=model)).tables)


def test_labels_decide_which_lists_are_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_BOARDS", 0)
    cases = write_cases(tmp_path, ["every-list"])
    parts.save({"tables": tables.train(cases * 20, Folds.split(cases, 2), None)[-1]}, model := tmp_path / "model.json")
    assert (table_names(model), table_names(None)) == (["records"], ["records", "public_notices"])


def test_cases_that_label_only_the_main_list_train_nothing(tmp_path):
    cases = write_cases(tmp_path, [])
    assert tables.train(cases, Folds.split(cases, 2), None) == []


def test_a_model_that_lacks_the_part_takes_the_shipped_one():
    assert table_names(shipped("links")) == ["records", "public_notices"]
