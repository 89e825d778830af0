"""A record rule, learned from one page's spans, finds the records of the site's other pages."""

from itertools import pairwise

import pytest
import template_sites as sites
from samples import framed

from segmenter.evaluation.cases import LabelledRecord
from segmenter.evaluation.matching import locate
from segmenter.page import Span
from segmenter.templates.selectors.records import learn_records


def texts(layout, numbers):
    records = (sites.LAYOUTS[layout][1].format(**sites.values(number)) for number in numbers)
    return [sites.page(f"<table>{record}</table>" if "<tr" in record else record).text() for record in records]


def rule_for(markup, records):
    page = sites.page(markup)
    return learn_records(page, locate(page, [LabelledRecord(text) for text in records]))


def found(rule, markup):
    page = sites.page(markup)
    return [page.text(*span) for span in rule.spans(page)]


@pytest.mark.parametrize("layout", sites.LAYOUTS)
@pytest.mark.parametrize("numbers", [range(8, 20), [20], []], ids=["longer", "one record", "none"])
def test_other_pages_of_each_layout(layout, numbers):
    rule = rule_for(sites.html(layout, range(6)), texts(layout, range(6)))
    assert found(rule, sites.html(layout, numbers)) == texts(layout, numbers)


def test_the_path_names_the_list_and_the_record():
    rule = rule_for(sites.html("cards", range(6)), texts("cards", range(6)))
    assert rule.path == "//*[@id='results']/div[has-class('card')]"


def test_classes_that_tell_of_one_page_stay_out_of_the_path():
    def listing(state, names):
        items = "".join(f'<div class="post-{900 + len(n)} status-{state} hit">{n}</div>' for n in names)
        return framed(f'<div class="hits page-{len(names)}">{items}</div>')

    rule = rule_for(listing("open", ["Ash", "Elm", "Oak"]), ["Ash", "Elm", "Oak"])
    assert found(rule, listing("closed", ["Rowan", "Yew"])) == ["Rowan", "Yew"]


def test_advertisements_are_passed_over_wherever_they_stand():
    def listing(names):
        items = (f'<li class="ad">{name}</li>' if name == "Buy" else f"<li>{name}</li>" for name in names)
        return framed(f'<ul id="hits">{"".join(items)}</ul>')

    rule = rule_for(listing(["Ash", "Buy", "Elm", "Oak"]), ["Ash", "Elm", "Oak"])
    assert found(rule, listing(["Buy", "Yew", "Fir", "Buy"])) == ["Yew", "Fir"]


def test_a_grid_whose_last_row_has_one_cell():
    def grid(*rows):
        return framed("".join(f"<div>{''.join(f'<p>{name}</p>' for name in row)}</div>" for row in rows))

    rule = rule_for(grid(["Ash", "Elm"], ["Oak", "Yew"], ["Fir"]), ["Ash", "Elm", "Oak", "Yew", "Fir"])
    assert found(rule, grid(["Box", "Bay"], ["Lime", "Teak"])) == ["Box", "Bay", "Lime", "Teak"]


def test_headings_between_runs_end_them():
    def listing(*groups):
        return framed("".join(f"<h2>Shelf</h2>{''.join(f'<h4>{n}</h4><p>tree</p>' for n in g)}" for g in groups))

    rule = rule_for(listing(["Ash", "Elm"], ["Oak"]), ["Ash tree", "Elm tree", "Oak tree"])
    assert found(rule, listing(["Yew"], ["Fir", "Box"])) == ["Yew tree", "Fir tree", "Box tree"]


def test_unclosed_tags_nest_the_records():
    def listing(names):
        return "<h1>Trees</h1>" + "".join(f'<div class="hit"><b>{name}</b> tree' for name in names)

    rule = rule_for(listing(["Ash", "Elm", "Oak"]), ["Ash tree", "Elm tree", "Oak tree"])
    assert found(rule, listing(["Yew", "Fir", "Box", "Bay"])) == ["Yew tree", "Fir tree", "Box tree", "Bay tree"]


def test_a_page_with_one_record_teaches_its_item():
    rule = rule_for(sites.html("plain", [1]), texts("plain", [1]))
    assert found(rule, sites.html("plain", range(4))) == texts("plain", range(4))


def test_no_rule_where_the_markup_does_not_set_the_records_apart():
    page = sites.page("<br>".join(f"line {number}" for number in range(90)))
    edges = [0, 2, 7, 10, 17, 19, 25, 29, 37, 40, 42, 51, 55, 62, 64, 70, 73, 81, 90]
    assert learn_records(page, [Span(*pair) for pair in pairwise(edges)]) is None
    assert learn_records(page, []) is None
