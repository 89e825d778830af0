"""The tree method on invented pages, one for each way of laying a list out."""

import pytest
from listings import SUBJECTS, card, framed, items, lists_of, page_of, row, shown, texts_of

from segmenter.page import LeafKind, Page
from segmenter.settings import LINKAGES, Settings
from segmenter.solvers.muriel import patterns
from segmenter.solvers.outline import Outline, spans_of
from segmenter.solvers.tree.ranking import Effort, detect, load_model

HEADER = "<tr><th>Name</th><th>Town</th><th>Price</th></tr>"
ADVERT = (
    '<div class="item promo"><small>Sponsored</small><h3><a href="https://ads.example.net/1">Win a boat</a></h3></div>'
)
PROSE = "<p>" + "The tide tables of the outer harbour were kept by hand until the new gauge came. " * 5 + "</p>"


def found(page, **settings):
    return texts_of(page, "tree", settings=Settings(**settings))


def chunks(records, size):
    return ["".join(records[start : start + size]) for start in range(0, len(records), size)]


def inside(before, after, between=""):
    return lambda records: before + between.join(records) + after


def in_groups(size, before, after):
    return lambda records: "".join(
        before.format(f"Aisle {number}") + group + after for number, group in enumerate(chunks(records, size), 1)
    )


def with_adverts(records):
    return "".join([ADVERT, *records[:3], ADVERT, *records[3:]])


def tile(item):
    return f'<td><a href="{item.href}"><img src="/{item.number}.jpg"></a><br>{item.link}<br>{item.price}</td>'


def lines(item):
    return f"<b>{item.link}</b><br>{item.town}<br>{item.price}"


def term(item):
    return f"<dt>{item.link}</dt><dd>{item.blurb}</dd>" + f"<dd><i>{item.town}</i></dd>" * (item.number % 3 > 0)


def two_rows(item):
    return f'<tr><td colspan="2">{item.link}</td></tr><tr><td>{item.town}</td><td>{item.price}</td></tr>'


def section(item):
    return f"<h3>{item.link}</h3><p>{item.blurb}</p>" + f"<p>{item.price}</p>" * (item.number % 2)


def optional(item):
    extras = f"<p>{item.blurb}</p>" * (item.number % 3 == 0) + f"<em>{item.price}</em>" * (item.number % 2)
    return f"<li><h3>{item.link}</h3><span>{item.town}</span>{extras}</li>"


LAYOUTS = {
    "cards": (card, inside("", "")),
    "table with a header": (row, inside(f"<table>{HEADER}", "</table>")),
    "header in plain cells": (row, inside(f"<table>{HEADER.replace('th', 'td')}", "</table>")),
    "pager in the last row": (
        row,
        inside("<table>", '<tr><td colspan="3">1 <a href="?p=2">2</a> <a href="?p=2">Next</a></td></tr></table>'),
    ),
    "table without links": (
        lambda item: f"<tr><td>{item.title}</td><td>{item.town}</td><td>{item.price}</td></tr>",
        inside(f"<table>{HEADER}", "</table>"),
    ),
    "optional fields": (optional, inside("<ul>", "</ul>")),
    "titles alone": (lambda item: f"<li>{item.link}</li>", inside("<ul>", "</ul>")),
    "adverts between": (card, with_adverts),
    "headings between": (card, in_groups(4, "<h2>{}</h2>", "")),
    "heading rows between": (row, lambda rows: f"<table>{in_groups(4, '<tr><td colspan=3><b>{}</b></tr>', '')(rows)}"),
    "several parents": (card, in_groups(4, "<section><h2>{}</h2><div>", "</div></section>")),
    "several tables": (row, in_groups(5, f"<h2>{{}}</h2><table>{HEADER}", "</table>")),
    "grid of cards": (card, in_groups(3, '<div class="row">', "</div>")),
    "grid of cells": (tile, lambda cells: f"<table>{in_groups(3, '<tr>', '</tr>')(cells)}</table>"),
    "terms and descriptions": (term, inside("<dl>", "</dl>")),
    "two rows each": (two_rows, inside("<table>", "</table>", '<tr><td colspan="2"></td></tr>')),
    "two rows each, under a header": (two_rows, inside("<table><tr><th>Town</th><th>Price</th></tr>", "</table>")),
    "headings and paragraphs": (section, inside("", '<div class="pager"><a href="?p=2">Next</a></div>')),
    "lines between rules": (lines, inside("", "", "<hr>")),
    "lines between blank lines": (lines, inside("", "", "<br><br>")),
    "lines with no gap": (lines, inside("", "", "<br>")),
    "link last": (
        lambda item: f'{item.title}<br>{item.town}, {item.price}<br><a href="{item.href}">More</a>',
        inside("", "", "<br><br>"),
    ),
    "plain lines": (lambda item: f"{item.title}<br>{item.town}<br>{item.price}", inside("", "", "<hr>")),
    "one line each": (lambda item: f"{item.link} - {item.town}, {item.price}", inside("", "", "<br>")),
    "unclosed formatting": (lambda item: f'<p><font face="Arial">{lines(item)}', inside("", "")),
}


@pytest.mark.parametrize("count", [7, 13])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_record_is_found_whole(layout, count):
    record, arrange = LAYOUTS[layout]
    records = [record(item) for item in items(count, seed=count)]
    assert found(page_of(f"<h1>Stock</h1>{arrange(records)}", SUBJECTS)) == [*map(shown, records)]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_linkage_finds_a_plain_list(linkage):
    records = [optional(item) for item in items(9)]
    assert found(page_of(f"<ul>{''.join(records)}</ul>"), linkage=linkage) == [*map(shown, records)]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_the_linkage_reaches_the_clustering_and_its_clusters_are_candidates(linkage, monkeypatch):
    asked = []

    def odd_kinds_apart(linked, weights, linkage):
        asked.append(linkage)
        return [group for group in (list(range(side, len(weights), 2)) for side in (0, 1)) if group]

    # Nothing but clustering could pick the first, third and fifth of these.
    records = [f"<p>{item.link} {item.blurb}{'<b>new</b>' * item.number}</p>" for item in items(6)]
    page = page_of("and then".join(records))
    pairs = load_model().pairs

    def has_odd_records():
        clusters = detect(Outline(page), pairs, Effort(linkage=linkage)).clusters
        return [*map(shown, records[::2])] in ([page.text(*span) for span in spans_of(own)] for own in clusters)

    assert not has_odd_records()
    monkeypatch.setattr(patterns, "agglomerate", odd_kinds_apart)
    found(page, linkage=linkage)
    assert set(asked) == {linkage}
    assert has_odd_records()


def test_identical_records_are_all_kept():
    rows = [row(item) for item in items(4)]
    rows[1:1] = rows[:1] * 2
    assert found(page_of(f"<table>{HEADER}{''.join(rows)}</table>")) == [*map(shown, rows)]


def test_a_picture_before_loose_text_belongs_to_the_record_after_it():
    page = page_of("<br>".join(f'<img src="/{item.number}.jpg">{lines(item)}' for item in items(8)))
    spans = lists_of(page)[0].spans
    assert [page.leaves[span.start].kind for span in spans] == [LeafKind.IMAGE] * 8


def test_the_other_lists_follow_the_best_with_less_confidence():
    page = page_of("".join(map(card, items(10))), SUBJECTS)
    best, *others = lists_of(page)
    assert best.confidence >= 0.9
    assert all(other.confidence < 0.1 for other in others)
    assert any(page.text(*other.spans[0]) == "Amber (35)" and len(other.spans) == 14 for other in others)


@pytest.mark.parametrize("notice", ["", "<p>2 results for <b>reed</b></p>"])
@pytest.mark.parametrize("layout", ["cards", "table with a header", "terms and descriptions", "lines between rules"])
def test_two_records_beat_a_longer_menu(layout, notice):
    record, arrange = LAYOUTS[layout]
    records = [record(item) for item in items(2)]
    assert found(page_of(f"<h1>Search</h1>{notice}{arrange(records)}", SUBJECTS)) == [*map(shown, records)]


@pytest.mark.parametrize(
    "layout", ["cards", "table with a header", "optional fields", "terms and descriptions", "lines between rules"]
)
def test_one_record_after_a_notice(layout):
    record, arrange = LAYOUTS[layout]
    only = record(items(1)[0])
    sorting = '<div><a href="?by=name">Name</a> <a href="?by=price">Price</a></div>'
    assert found(page_of(f"<h1>1 result for reed</h1>{sorting}{arrange([only])}", SUBJECTS)) == [shown(only)]


def test_one_record_is_not_traded_for_the_suggestions_below_it():
    only, *more = map(card, items(7))
    assert found(page_of(f"<p>1 result</p><div>{only}</div><h2>Others bought</h2><div>{''.join(more)}</div>")) == [
        shown(only)
    ]


def test_one_record_without_a_notice():
    only = row(items(1)[0])
    page = page_of(f'<h1>Search</h1><table class="results">{HEADER}{only}</table>', SUBJECTS)
    assert found(page) == [shown(only)]


def test_suggestions_after_no_results_are_offered_but_not_taken():
    first, second, *_ = lists_of(page_of(f"<p>No results for <b>zinc</b>.</p>{''.join(map(card, items(6)))}"))
    assert (first.spans, first.warnings) == ((), ("the page says that there are no results",))
    assert len(second.spans) == 6


def test_a_notice_about_something_else_does_not_hide_the_list():
    assert len(found(page_of(f"{''.join(map(card, items(12)))}<p>No events found.</p>"))) == 12


@pytest.mark.parametrize(
    "content",
    [
        f"<h1>The old tide gauge</h1>{PROSE * 4}",
        '<h1>Sign in</h1><form><p><label>Name</label><input><p><label>Password</label><input type="password"></form>',
        f"<h1>Amber Reed</h1><p>£12.50</p>{PROSE}<h2>Related products</h2><div>{''.join(map(card, items(4)))}</div>",
    ],
    ids=["article", "form", "detail page"],
)
def test_a_page_with_no_main_list_says_so(content):
    first = lists_of(page_of(content, SUBJECTS, "https://harbour.example.org/item/4100"))[0]
    assert not first.spans
    assert "no main list" in first.warnings[0]


@pytest.mark.parametrize(
    "html",
    [
        "<body>",
        "<p>one",
        "<img src=a><img src=b>",
        "<a href=x></a>" * 5,
        "<div>a" * 1900,
        "<b><i>x" * 900,
        "<br>a" * 50,
    ],
    ids=range(7),
)
def test_any_page_gets_an_answer_or_a_reason(html):
    first = lists_of(Page(html))[0]
    assert bool(first.spans) != bool(first.warnings)


def test_a_long_list_is_found_whole():
    page = Page(framed(f"<table>{''.join(map(row, items(2000)))}</table>"))
    assert len(lists_of(page)[0].spans) == 2000
