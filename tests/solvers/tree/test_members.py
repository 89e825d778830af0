"""What holds of a list's records whatever the ranker guessed."""

import random

import pytest
from listings import SUBJECTS, URL, card, items, lists_of, page_of, row, shown, texts_of

from segmenter.page import Page, Span
from segmenter.settings import Settings
from segmenter.solvers.methods import find_lists
from segmenter.solvers.outline import Outline
from segmenter.solvers.problem import Problem
from segmenter.solvers.tree.members import with_look_alikes, without_strays
from segmenter.solvers.tree.ranking import Effort, detect, load_model, measure, score_clusters

HEADER = "<tr><th>Name</th><th>Town</th><th>Price</th></tr>"
PAGER = '<a href="?page=2">2</a> <a href="?page=3">3</a> <a href="?page=2">Next</a>'
ODD_ONES = (
    '<div class="item"><h3>Nothing for you?</h3><span>We will write when new offers come in.</span></div>',
    f'<div class="item">{PAGER}</div>',
    '<div class="item"><b>Tip</b> <span>Use fewer words.</span></div>',
)
OTHER_MARKUP = (
    '<article class="video"><h3>{0.link}</h3><span class="town">{0.town}</span> <span>{0.price}</span></article>',
    "<section><h2>{0.link}</h2><p>{0.town}</p><p>{0.price}</p></section>",
    '<p class="pick"><b>{0.link}</b><br>{0.town}<br><i>{0.price}</i></p>',
)


def spans_of(page, tag, name=None):
    return [Span(node.start, node.stop) for node in page.find(tag) if name is None or name in node.classes]


def uneven_list(rng):
    cards = [card(item) for item in items(rng.randint(6, 24), rng.randrange(9))]
    cards[0] = cards[0].replace("</div>", '<em class="badge">New</em></div>') if rng.random() < 0.5 else cards[0]
    return len(cards), f"<div>{''.join(cards)}{rng.choice(ODD_ONES)}</div>"


@pytest.mark.parametrize("seed", range(12))
def test_a_stated_count_never_adds_or_drops_a_record(seed):
    count, body = uneven_list(random.Random(seed))
    stated = (1, count - 1, count, count + 1, 5 * count)
    pages = [page_of(f"<h1>Stock</h1><p>{number} results</p>{body}", SUBJECTS) for number in stated]
    assert {len(texts_of(page, method)) for page in pages for method in ("auto", "tree")} == {count}


@pytest.mark.parametrize("seed", range(4))
def test_a_count_leaves_the_odds_between_readings_of_one_list_as_they_were(seed):
    count, body = uneven_list(random.Random(seed))
    model, leads = load_model(), []
    for stated in (count // 2, count, 9 * count):
        batch = detect(Outline(page_of(f"<p>{stated} results</p>{body}")), model.pairs, Effort())
        members = batch.member_keys()
        scores = score_clusters(model.clusters, measure(batch, model.groups), members)
        readings = [number for number, own in enumerate(members) if set(own) <= set(members[scores.argmax()])]
        leads.append((scores[readings] - scores.max()).tolist())
    assert len(leads[0]) > 1
    assert leads[1:] == [pytest.approx(leads[0], abs=0.01)] * 2


@pytest.mark.parametrize("seed", range(12))
def test_a_block_with_the_records_fields_is_a_record_whatever_its_tag(seed):
    rng = random.Random(seed)
    stock = items(rng.randint(8, 15), seed)
    odd = {*rng.sample(range(len(stock)), 2), rng.choice((0, len(stock) - 1))}
    blocks = [rng.choice(OTHER_MARKUP).format(item) if at in odd else card(item) for at, item in enumerate(stock)]
    page = page_of(f"<h1>Stock</h1><div>{''.join(blocks)}{rng.choice(ODD_ONES).replace('item', 'box')}</div>")
    found = with_look_alikes(Outline(page), spans_of(page, "div", "item"))
    assert [page.text(*span) for span in found] == texts_of(page) == [*map(shown, blocks)]


@pytest.mark.parametrize("last", ["<tr><td>Total</td><td></td><td>£310.20</td></tr>", f"<tr><td>{PAGER}</td></tr>"])
def test_totals_and_a_pager_are_no_records(last):
    rows = [row(item) for item in items(6)]
    page = page_of(f"<table>{''.join(rows)}{last}</table>")
    for given in (spans_of(page, "tr"), spans_of(page, "tr")[:-1]):
        assert [page.text(*span) for span in with_look_alikes(Outline(page), given)] == [*map(shown, rows)]


def test_totals_under_no_rows_are_no_hit():
    table = f"<table>{HEADER}<tr><td>Sum</td><td></td><td>0</td></tr></table>"
    first = lists_of(page_of(f"<h1>Stock</h1>{table}", url=f"{URL}?q=zinc"))[0]
    assert (first.spans, first.warnings[0].code) == ((), "no-results")


def test_a_heading_after_a_few_records_is_no_part_of_them():
    page = page_of("".join(card(item) + "<h2>More</h2>" * (item.number == 3) for item in items(8)))
    outline, cards = Outline(page), [node for node in page.find("div") if node.classes == ["item"]]
    members = [(node, page.find("h2")[0] if at == 3 else node) for at, node in enumerate(cards)]
    assert without_strays(outline, members) == [(node, node) for node in cards]


@pytest.mark.parametrize(
    "twice",
    [
        lambda cards: f'<div class="x1">{"".join(cards)}</div><div class="x2">{"".join(cards)}</div>',
        lambda cards: f"<div>{''.join(cards)}</div><p>Swipe for more</p><div>{''.join(cards[:-1])}</div>",
        lambda cards: "".join(own + own.replace('"item"', '"item narrow"') for own in cards),
        lambda cards: "".join(cards) + "".join(cards).replace('"item"', '"item narrow"'),
        lambda cards: "".join(f'<div class="at-{size}">{"".join(cards)}</div>' for size in "sml"),
    ],
    ids=["two holders", "the second is shorter", "record by record", "one holder", "three sizes"],
)
def test_a_list_that_is_there_for_each_screen_size_is_read_once(twice):
    cards = [card(item) for item in items(9)]
    assert texts_of(page_of(f"<h1>Stock</h1>{twice(cards)}")) == [*map(shown, cards)]


def test_the_same_records_under_another_heading_are_no_copy():
    cards = "".join(card(item) for item in items(6))
    days = "".join(f"<section><h2>{day}</h2>{cards}</section>" for day in ("Monday", "Tuesday"))
    assert len(texts_of(page_of(f"<h1>Tours</h1>{days}"))) == 12


@pytest.mark.parametrize(
    ("before", "query", "is_search", "count"),
    [
        ("", "", False, 0),
        ("", "", True, 1),
        ("", "?q=larch", False, 1),
        ("<p>1 result</p>", "", False, 1),
        ('<form><select name="port"><option>Corley</select></form>', "?port=Corley", False, 1),
    ],
    ids=["no evidence", "the caller's search", "a query", "a count", "a form that was sent"],
)
def test_one_record_is_a_list_only_on_evidence(before, query, is_search, count):
    page = page_of(f'<h1>Stock</h1>{before}<div class="results">{card(items(1)[0])}</div>', url=URL + query)
    assert len(find_lists(Problem(page, None, Settings(), is_search=is_search), "tree")[0].spans) == count


@pytest.mark.parametrize("is_first", [True, False])
def test_records_beat_another_sections_no_results(is_first):
    parts = ["<div><h2>Documents</h2><p>No results found.</p></div>", f"<div>{''.join(map(card, items(6)))}</div>"]
    assert (
        len(texts_of(page_of(f"<h1>Search</h1>{''.join(parts[:: 1 if is_first else -1])}", url=f"{URL}?q=zinc"))) == 6
    )


@pytest.mark.parametrize("having", [{4}, {9}, {1, 4, 7}, {0, 1, 3, 4, 9}])
@pytest.mark.parametrize(
    "remark",
    [
        "<tr><td colspan=3>{}</td></tr>",
        "<tr><td></td><td colspan=2><i>{}</i></td></tr>",
        "<tr><td>Remarks:</td><td colspan=2>{}</td></tr>",
    ],
    ids=["wide", "set in", "captioned"],
)
def test_a_remark_under_some_rows_belongs_to_them(remark, having):
    rows = [row(item) + remark.format(item.blurb) * (at in having) for at, item in enumerate(items(10))]
    assert texts_of(page_of(f"<h1>Stock</h1><table>{HEADER}{''.join(rows)}</table>")) == [*map(shown, rows)]


@pytest.mark.parametrize(
    ("wide", "places"),
    [
        ("Made in the north of the county", {0, 4}),
        ("<b>Made in the north of the county</b>", {4}),
        ("Ashwick", {4}),
        ('Join the club and <a href="/club">get ten per cent off</a>', {4}),
        ("All prices include tax and may change", {10}),
        ("* Sold only in the north of the county", {10}),
        ("Source: the county office for weights and measures", {10}),
    ],
)
def test_a_heading_an_offer_or_a_footnote_is_no_remark(wide, places):
    rows = [row(item) for item in items(10)]
    body = "".join(f"<tr><td colspan=3>{wide}</td></tr>" * (at in places) + one for at, one in enumerate([*rows, ""]))
    page = page_of(f"<table>{HEADER}{body}</table>")
    given = [Span(node.start, node.stop) for node in page.find("tr")[1:] if len(node.children) == 3]
    assert with_look_alikes(Outline(page), given) == tuple(given)


@pytest.mark.parametrize(("heading", "count"), [("You may also like", 4), ("Similar products", 4), ("Other tools", 10)])
def test_suggestions_after_the_hits_are_no_records(heading, count):
    cards = [card(item) for item in items(10)]
    body = f"<h1>Stock</h1><div>{''.join(cards[:4])}</div><h2>{heading}</h2><div>{''.join(cards[4:])}</div>"
    assert texts_of(page_of(body)) == [*map(shown, cards[:count])]


@pytest.mark.parametrize("name", ["Total", "Next"])
def test_a_firm_with_the_name_of_a_sum_or_a_control_is_a_record(name):
    rows = [*map(row, items(5)), f'<tr><td><a href="/item/4999">{name}</a></td><td>Corley</td><td>£31.20</td></tr>']
    assert texts_of(page_of(f"<table>{HEADER}{''.join(rows)}</table>")) == [*map(shown, rows)]


@pytest.mark.parametrize("label", ["Subtotal", "Total for Corley", "Page total", "Total (3 items):"])
def test_subtotals_are_no_records(label):
    rows = [row(item) for item in items(9)]
    sums = f"<tr><td>{label}</td><td></td><td>£310.20</td></tr>"
    body = "".join(one + sums * (at % 3 == 2) for at, one in enumerate(rows))
    assert texts_of(page_of(f"<h1>Stock</h1><table>{HEADER}{body}</table>")) == [*map(shown, rows)]


@pytest.mark.parametrize(
    "link",
    ['<a href="//[site]/{n}">Item {n}</a>', '<a href="/item/{n}">{n}' + "7" * 5000 + "</a>"],
    ids=["a host in brackets", "thousands of digits"],
)
def test_a_link_that_the_standard_library_cannot_read_stops_nothing(link):
    page = Page("<ul>" + "".join(f"<li>{link.format(n=n)} <b>{n}.50 EUR</b></li>" for n in range(12)) + "</ul>")
    assert len(texts_of(page)) == 12


def test_a_note_after_some_cards_belongs_to_them():
    cards = [card(item) + f'<p class="note">{item.blurb}</p>' * (at % 3 == 1) for at, item in enumerate(items(9))]
    assert texts_of(page_of(f"<h1>Stock</h1><div>{''.join(cards)}</div>")) == [*map(shown, cards)]


@pytest.mark.parametrize("fold", ["<div class=collapse>{}</div>", "<details><summary>7 more</summary>{}</details>"])
def test_a_list_goes_on_in_a_fold(fold):
    cards = [card(item).replace("div", "li") for item in items(12)]
    body = f"<h1>Stock</h1><ul>{''.join(cards[:5])}</ul>" + fold.format(f"<ul>{''.join(cards[5:])}</ul>")
    assert texts_of(page_of(body)) == [*map(shown, cards)]


def test_a_scripts_blank_is_no_record():
    cards = [card(item) for item in items(9)]
    blank = '<div class="item"><h3><a>{{ x.title }}</a></h3><span class="town">{{ x.town }}</span></div>'
    assert texts_of(page_of(f"<h1>Stock</h1><div>{''.join(cards)}{blank}</div>")) == [*map(shown, cards)]


def test_the_last_records_may_have_a_holder_of_their_own():
    cards = [card(item) for item in items(12)]
    body = f"<h1>Stock</h1><div>{''.join(cards[:9])}<div class=late><div>{''.join(cards[9:])}</div></div></div>"
    assert texts_of(page_of(body)) == [*map(shown, cards)]
