"""`auto` on the kinds of list that a ranker easily gets wrong, and on what the user points at."""

import random

import pytest
from listings import SUBJECTS, FakeSite, card, items, lists_of, page_of, row, shown, texts_of

import segmenter
from segmenter.page import Page
from segmenter.solvers.outline import Outline

HEADER = "<tr><th>Name</th><th>Town</th><th>Price</th></tr>"
STOCK = items(8)


def plain_table(rng, rows, columns):
    """Its markup, and the text of each row."""
    words = " ".join(item.blurb for item in items(9)).lower().replace(".", "").split()
    kinds = [rng.choice((0, 1, 3)) for _ in range(columns)]
    stripes, is_linked = rng.choice((("", ""), ("odd", "even"), ("r1", "r2"))), rng.random() < 0.5
    texts = [[" ".join(rng.sample(words, kind)) or str(rng.randrange(10**4)) for kind in kinds] for _ in range(rows)]
    body = "".join(
        f'<tr class="{stripes[number % 2]}"><td>{f"<a href=/row/{number}>{first}</a>" if is_linked else first}'
        f"<td>{'<td>'.join(rest)}"
        for number, (first, *rest) in enumerate(texts)
    )
    header = "".join(f"<th>{rng.choice(words).title()} {number}" for number in range(columns))
    return f"<table><tr>{header}{body}</table>", [" ".join(cells) for cells in texts]


SIZES = [(rows, columns) for rows in (1, 2, 3, 4, 9, 50) for columns in (2, 3, 7, 51)]


@pytest.mark.parametrize(("rows", "columns"), [*SIZES, (1, 200), (40, 200), (2000, 2), (2000, 9)])
def test_a_plain_table_gives_exactly_its_rows(rows, columns):
    for seed in range(4 if rows * columns < 1000 else 1):
        rng = random.Random(f"{rows} {columns} {seed}")
        markup, texts = plain_table(rng, rows, columns)
        page = page_of(f"<h1>Stock</h1>{markup}", SUBJECTS * (seed % 2)) if seed < 3 else Page(markup)
        assert texts_of(page) == texts, seed


@pytest.mark.parametrize("seed", range(8))
def test_one_very_long_record_does_not_change_the_list(seed):
    rng = random.Random(seed)
    things = items(rng.randint(4, 20), seed)
    records = [card(item).replace("</div>", f"<p>{item.blurb}</p></div>") for item in things]
    tag = rng.choice(("p", "li"))
    more = "".join(f"<{tag}>{item.blurb}</{tag}>" for item in items(rng.choice((30, 300)), 50))
    long = rng.randrange(len(records))
    records[long] = records[long].replace("</div>", f"<ul>{more}</ul></div>" if tag == "li" else f"{more}</div>")
    assert texts_of(page_of(f"<h1>Stock</h1><div>{''.join(records)}</div>", SUBJECTS)) == [*map(shown, records)]


def test_four_striped_rows_are_four_records():
    rows = [row(item).replace("<tr>", f'<tr class="{("light", "dark")[item.number % 2]}">') for item in items(4)]
    assert texts_of(page_of(f"<table>{''.join(rows)}</table>")) == [*map(shown, rows)]


def test_a_featured_first_record_is_in_the_list():
    first, *rest = STOCK
    lead = f'<section class="spotlight"><h2>{first.link}</h2><p>{first.town}</p><p>{first.price}</p></section>'
    page = page_of(f"<h1>Stock</h1>{lead}<div>{''.join(map(card, rest))}</div>", SUBJECTS)
    assert texts_of(page) == [shown(lead), *(shown(card(item)) for item in rest)]


def test_a_list_in_several_tabs_is_whole():
    tabs = '<div role="tablist"><button role="tab">New</button><button role="tab">Used</button></div>'
    panels = "".join(
        f'<div role="tabpanel" {hidden}>{"".join(map(card, part))}</div>'
        for hidden, part in (("", STOCK[:4]), ("hidden", STOCK[4:]))
    )
    assert texts_of(page_of(tabs + panels)) == [shown(card(item)) for item in STOCK]


def test_a_list_shown_for_phones_and_for_desktops_comes_once():
    desktop = f'<table class="d-none d-md-table">{HEADER}{"".join(map(row, STOCK))}</table>'
    phone = f'<div class="d-md-none">{"".join(map(card, STOCK))}</div>'
    assert texts_of(page_of(phone + desktop)) == [shown(row(item)) for item in STOCK]


def test_nested_replies_are_records_of_their_own():
    def post(number, replies=""):
        item = STOCK[number]
        own = f'<a href="/user/{number}">{item.town}</a> <time>2024-03-0{number + 1}</time><p>{item.blurb}</p>'
        return f'<div class="post">{own}{replies}</div>'

    thread = post(0, post(1, post(2)) + post(3)) + post(4) + post(5, post(6, post(7)))
    assert texts_of(page_of(f"<h1>Thread</h1>{thread}")) == [shown(post(number)) for number in range(8)]


def test_records_in_unclosed_tags_are_found():
    page = page_of("".join(card(item).removesuffix("</div>") for item in STOCK))
    assert texts_of(page) == [shown(card(item)) for item in STOCK]


def test_an_aria_grid_gives_its_rows():
    def line(role, cells):
        return '<div role="row">' + "".join(f'<div role="{role}">{cell}</div>' for cell in cells) + "</div>"

    rows = [line("gridcell", (item.title, item.town, item.price)) for item in STOCK]
    page = page_of(f'<div role="grid">{line("columnheader", ("Name", "Town", "Price"))}{"".join(rows)}</div>')
    assert texts_of(page) == [*map(shown, rows)]


@pytest.mark.parametrize("parent", ["../", "Parent Directory"])
def test_a_directory_listing_has_no_parent_line(parent):
    names = [f"{item.title.replace(' ', '-').lower()}.zip" for item in STOCK]
    lines = "".join(
        f'<a href="{name}">{name}</a>{" " * (40 - len(name))}0{day}-Mar-2024 10:1{day}     {day * 731}\n'
        for day, name in enumerate(names, 1)
    )
    page = Page(
        f'<h1>Index of /pub/</h1><hr><pre><a href="../">{parent}</a>\n{lines}</pre><hr>', "https://a.example/pub/"
    )
    assert [text.split()[0] for text in texts_of(page)] == names


def test_the_tables_that_share_a_header_are_one_list():
    tables = (f"<h2>Aisle {at}</h2><table>{HEADER}{''.join(map(row, STOCK[at : at + 3]))}</table>" for at in (0, 3, 6))
    assert texts_of(page_of("".join(tables))) == [shown(row(item)) for item in STOCK]


@pytest.mark.parametrize(
    ("content", "count", "codes"),
    [
        (f"<table>{HEADER}{row(STOCK[0])}</table>", 1, []),
        (f"<table>{HEADER}</table>", 0, ["no-results"]),
        ("<p>Your search matched no items.</p>", 0, ["no-results"]),
        ("<p>The catalogue is closed while we move to the new building by the harbour.</p>", 0, ["no-list"]),
    ],
)
def test_one_hit_no_hit_and_no_list_are_told_apart(content, count, codes):
    result = segmenter.extract(page_of(f"<h1>Search</h1>{content}", url="https://harbour.example.org/find?q=amber"))
    assert (len(result.records), [warning.code for warning in result.warnings]) == (count, codes)
    assert "render" not in "".join(result.warnings)


@pytest.mark.parametrize("method", ["auto", "tree"])
@pytest.mark.parametrize(
    ("within", "expected"),
    [
        ("nav ul", ["Home", "Browse", "News", "Help", "Contact"]),
        ("#hours", ["Monday 9 to 5", "Friday 9 to 1"]),
        ("footer dl", ["Tide high", "Wind low west"]),
    ],
)
def test_a_user_who_points_is_not_overruled(within, expected, method):
    hours = '<table id="hours"><tr><td>Monday<td>9 to 5<tr><td>Friday<td>9 to 1</table>'
    terms = "<dl><dt>Tide<dd>high<dt>Wind<dd>low<dd>west</dl>"
    page = page_of(f"{''.join(map(card, STOCK))}<footer>{hours}{terms}</footer>")
    assert texts_of(page, method, within=within) == expected


def test_tree_makes_no_request_however_unsure_it_is():
    site = FakeSite()
    page = page_of("".join(f"{item.town}<br>{item.link}<br>{item.price}<br>" for item in STOCK))
    lists_of(page, "tree", site)
    assert not site.requested
    lists_of(page, "auto", site)
    assert site.requested


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_directory_of_one_file_is_a_list_and_an_empty_one_is_not(count):
    sorting = " ".join(f'<a href="?C={name[0]}">{name}</a>' for name in ("Name", "Modified", "Size"))
    lines = [f'<a href="map-{day}.pdf">map-{day}.pdf</a>      0{day}-Mar-2024 10:15     731\n' for day in (1, 2)]
    body = f'<h1>Index of /pub/</h1><pre>{sorting}<hr><a href="../">../</a>\n{"".join(lines[:count])}</pre>'
    found = texts_of(Page(body, "https://a.example/pub/"))
    assert [text.split()[0] for text in found] == ["map-1.pdf", "map-2.pdf"][:count]


def test_a_class_that_holds_the_word_even_still_tells_two_lists_apart():
    rows = [card(item, ("event", "notice")[item.number % 3 == 2]) for item in items(12)]
    outline = Outline(page_of("".join(rows) + card(STOCK[0], "even")))
    styles = [outline.styles[node.index] for node in outline.page.find("div") if node.classes]
    assert styles == [("event",), ("event",), ("notice",)] * 4 + [()]


@pytest.mark.parametrize("suffix", ["com", "co.uk"])
def test_an_advert_on_another_host_is_no_detail_link(suffix):
    def entry(item):
        advert = f'<a href="https://ads.other.{suffix}{item.href}">{item.title} deal</a>'
        return f'<li><span>{item.title}</span> {advert} <a href="{item.href}">Details</a> {item.price}</li>'

    page = page_of(f"<ul>{''.join(map(entry, STOCK))}</ul>", url=f"https://shop.example.{suffix}/browse")
    links = [record.detail_url for record in segmenter.extract(page, "tree").records]
    assert links == [f"https://shop.example.{suffix}{item.href}" for item in STOCK]
