"""The template's file: version 1 stays readable, and a wrong edit is named."""

import copy
import json

import pytest
import template_sites as sites
from hypothesis import given, settings
from hypothesis import strategies as st

import segmenter
from segmenter.errors import DriftError, InputError
from segmenter.templates.site import load

VERSION_1 = {
    "format": "list-segmenter site template",
    "version": 1,
    "learned_from": "https://shop.example.org/search",
    "records": {"path": "//dl/dt", "run": True, "until": "//hr", "length": 4},
    "columns": [
        {"name": "title", "path": ".//a", "filled": 1.0},
        {"name": "origin", "path": "dd[1] | dd[2]", "join": ", ", "filled": 1.0, "kind": "words"},
        {"name": "dollars", "path": "dd[last()]", "prefix": "$", "suffix": ".50", "trim": True},
        {"name": "path", "path": "dt/a", "take": "@href"},
        {"name": "shelf", "path": "//h1", "above": True},
    ],
    "detail_link": {"path": "dt/a", "filled": 1.0},
    "detail_fields": [{"name": "sku", "path": "offers.sku", "take": "json-ld"}],
    "pager": "//a[has-class('next')]",
    "looks": {"header": [], "counts": {"dd": 3}, "markup": ["a", "dd"], "beside": [], "lookalikes": False,
              "frame": ["Home"], "frame_texts": 5, "links": "/item/", "notice": False},
}  # fmt: skip


def written(folder, stored):
    path = folder / "site.json"
    path.write_text(stored if isinstance(stored, str) else json.dumps(stored))
    return path


def edited(place, value):
    stored = part = copy.deepcopy(VERSION_1)
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    return stored


def test_version_1_is_read(tmp_path):
    result = segmenter.extract(sites.page(sites.html("siblings", range(3))), template=written(tmp_path, VERSION_1))
    assert result[1].fields == {
        "title": "Birch cedar lamp 101", "origin": "Grove Works, Fjordton", "dollars": "11", "path": "/item/1",
        "shelf": "Lamps",
    }  # fmt: skip
    assert result[1].detail_url == "https://shop.example.org/item/1"


def test_saving_loses_nothing(tmp_path):
    template = load(written(tmp_path, VERSION_1))
    template.save(tmp_path / "copy.json")
    assert load(tmp_path / "copy.json") == template
    assert json.loads((tmp_path / "copy.json").read_text())["version"] == 3


def test_a_field_picks_a_match_cuts_a_text_and_tries_another_rule(tmp_path):
    columns = [
        {"name": "town", "path": "dd", "pick": -2},
        {"name": "cents", "path": "node()", "join": "", "cut": r"^\$\d+\.(\d+)$"},
        {"name": "either", "path": "dd[1]", "cut": "(Grove) ", "otherwise": {"path": "dt", "cut": r"(\d+)"}},
    ]
    file = written(tmp_path, edited(["columns"], columns) | {"version": 3})
    result = segmenter.extract(sites.page(sites.html("siblings", range(3))), template=file)
    assert [list(record.fields.values()) for record in result][:2] == [
        ["Cedarton", "50", "100"],
        ["Fjordton", "50", "Grove"],
    ]


def test_selectors_alone_make_a_template(tmp_path):
    stored = {key: VERSION_1[key] for key in ("format", "version")}
    stored |= {"records": {"path": "//ol/li"}, "columns": [{"name": "price", "path": "div[contains(., '$')]"}]}
    assert sites.rows(sites.html("plain", [1]), written(tmp_path, stored)) == [{"$11.50", None}]


def test_selectors_that_give_no_value_at_all_are_drift(tmp_path):
    stored = edited(["columns"], [{"name": "price", "path": "span"}]) | {"detail_link": None, "detail_fields": []}
    with pytest.raises(DriftError, match="column 'price'"):
        sites.rows(sites.html("siblings", range(3)), written(tmp_path, stored))


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ("", "line 1 is not valid JSON"),
        ('{"columns": [\n1,\n]}', "line [23] is not valid JSON .*take out the comma"),
        ('{"version": 1, "version": 1}', "'version' stands twice"),
        ("[" * 100_000, "too deep"),
        ([], 'lacks "format"'),
        (edited(["version"], 4), "version 4; upgrade"),
        (edited(["version"], True), '"version" must be a number'),
        (edited(["colums"], []), "unknown field `colums`.*did you mean 'columns'"),
        (edited(["columns", 1, "prefx"], "$"), r"columns\[1\].*did you mean 'prefix'"),
        (edited(["columns"], []), "keep at least one"),
        (edited(["columns", 1, "name"], "title"), "'title' is taken"),
        (edited(["columns", 1, "name"], "page_url"), "'page_url' is taken"),
        (edited(["columns", 1, "name"], " "), r"columns\[1\]: its name must be text"),
        (edited(["columns", 1, "name"], "\ud800"), "broken character"),
        (edited(["columns", 1, "path"], None), r"columns\[1\]: it has no path"),
        (edited(["columns", 1, "cut"], "(a"), "no regular expression"),
        (edited(["columns", 1, "cut"], "a"), "needs a group"),
        (edited(["columns", 0, "pick"], 0), "counts the matches from 1"),
        (edited(["columns", 0, "otherwise"], {"path": "dd["}), "not valid XPath"),
        (edited(["columns", 0, "take"], "json"), "for every column of a template with"),
        (edited(["columns", 1, "path"], "dd["), r"columns\[1\]: 'dd\[' is not valid XPath"),
        (edited(["columns", 1, "path"], "count(dd)"), "gives a value"),
        (edited(["columns", 1, "path"], "dt/a/@href"), '"take": "@href"'),
        (edited(["columns", 1, "path"], "//dd"), "every record the same value"),
        (edited(["columns", 1, "path"], "following-sibling::dd"), "must begin with a node of the run"),
        (edited(["columns", 1, "take"], "html"), "background or @attribute"),
        (edited(["columns", 1, "filled"], 50), r"<= 1.*columns\[1\].filled"),
        (edited(["records", "run"], False), 'need "run": true'),
        (edited(["detail_link"], None), "needs a detail_link"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_its_fault(stored, message, tmp_path):
    with pytest.raises(InputError, match=f"site.json cannot be used.*{message}"):
        load(written(tmp_path, stored))


def places(stored, place=()):
    for key, value in stored.items() if isinstance(stored, dict) else enumerate(stored):
        yield (*place, key)
        if isinstance(value, dict | list):
            yield from places(value, (*place, key))


PATHS = st.lists(st.sampled_from("dd dt a . .. / // [ ] ( ) | 0 1 text() @x $n x() ' * :: last()".split())).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | PATHS, st.lists, max_leaves=2
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(places(VERSION_1))), PATHS | VALUES)
def test_any_edit_gives_rows_or_a_clear_error(tmp_path_factory, place, value):
    file = written(tmp_path_factory.getbasetemp(), edited(place, value))
    try:
        result = segmenter.extract(sites.page(sites.html("siblings", range(3))), template=file)
    except segmenter.SegmenterError as error:
        assert "\n" not in str(error)
    else:
        assert result.records or result.warnings
