"""Both default models on layouts in which the markup tells where records end."""

import pytest
from lerman_sites import HOST, MemorySite, detail_pages, people, table, texts_of

from segmenter.page import Page

both = pytest.mark.parametrize("method", ["csp", "hmm"])
LINK = '<a href="{url}">{name}</a>'
ROWS = people(9)

# A record, what stands before the list, and what stands after it.
LAYOUTS = {
    "cards": (f"<div><i>New</i><h3>{LINK}</h3><p>{{street}}</p><b>Save</b></div>", "<h1>People</h1>", "<p>Page 1</p>"),
    "link last": ('<li>{name}<br>{town}<br><a href="{url}">More</a></li>', "<ul>", "</ul>"),
    "icon link": (
        '<tr><td><a href="{url}"><i></i></a><td>{name}<td>{town}',
        "<table><tr><td><td>Name<td>Town",
        "</table>",
    ),
    "definitions": (f"<dt>{LINK}</dt><dd>{{street}}</dd><dd>No reviews</dd>", "<dl>", "</dl>"),
    "link in the definition": ('<dt>{name}</dt><dd>{street} <a href="{url}">More</a></dd>', "<dl>", "</dl>"),
    "siblings": (f"<h3>{LINK}</h3><p>{{street}}</p><p>No reviews</p>", "<h1>People</h1><p>Nine</p>", "<p>Page 1</p>"),
    "date first": (f"<p class=when>Today</p><p>{LINK}</p><div>{{street}}</div>", "<h1>People</h1>", "<p>Page 1</p>"),
    "two rows": (f"<tr><td>{LINK}<td>{{town}}<tr><td colspan=2>No reviews", "<table><tr><th>Name<th>Town", "</table>"),
    "link in row two": (
        '<tr><td>{name}<td>{town}<tr><td>{street}<td><a href="{url}">More</a>',
        "<table><tr><td>Name<td>Town",
        "</table>",
    ),
    "blank lines": (f"Member<br>{LINK}<br>{{street}}<br>No reviews<br><br>", "Nine found<br><br>", "Page 1"),
    "rules": (f"<b>No.</b> {LINK}<br>{{street}}<br><br>No reviews<hr>", "Nine found<hr>", "Page 1"),
    "one line each": (f"Dr {LINK}, {{town}} (<i>retired</i>)<br>", "<h1>People</h1>", "<p>Page 1</p>"),
    "line breaks only": ('{name}<br>{street}<br><a href="{url}">More</a><br>{phone}<br>', "Nine found<br>", "Page 1"),
}


def reading(record, row):
    html = record.format(**row)
    return Page(f"<table>{html}</table>" if html.startswith("<tr") else html).text()


@both
@pytest.mark.parametrize("layout", LAYOUTS)
def test_records_reach_their_edges_and_no_further(layout, method):
    record, before, after = LAYOUTS[layout]
    site = MemorySite(before + "".join(record.format(**row) for row in ROWS) + after, detail_pages(ROWS))
    found = site.solve(method)
    assert [site.page.text(*span) for span in found.spans] == [reading(record, row) for row in ROWS]
    assert found.detail_urls == tuple(HOST + row["url"] for row in ROWS)


@pytest.mark.parametrize("layout", ["cards", "definitions", "siblings", "two rows", "blank lines", "rules"])
@pytest.mark.parametrize("unlinked", [[4], [2, 3, 6], [0], [8]])
def test_a_record_with_no_link_is_recovered(layout, unlinked):
    record, before, after = LAYOUTS[layout]
    records = [record.replace(LINK, "{name}") if number in unlinked else record for number in range(len(ROWS))]
    body = before + "".join(each.format(**row) for each, row in zip(records, ROWS, strict=True)) + after
    site = MemorySite(body, detail_pages(ROWS))
    found = site.solve()
    assert [site.page.text(*span) for span in found.spans] == [reading(record, row) for row in ROWS]
    assert [number for number, url in enumerate(found.detail_urls) if url is None] == unlinked


@both
def test_a_failed_detail_page_does_not_cost_its_record(method):
    pages = detail_pages([row for number, row in enumerate(ROWS) if number not in (0, 4, 5, 8)])
    site = MemorySite(table(ROWS), pages)
    assert site.texts(method) == texts_of(ROWS)
    assert site.solve(method).detail_urls == tuple(HOST + row["url"] for row in ROWS)


@both
def test_with_no_detail_page_at_all_the_links_carry_the_records_and_a_warning_says_so(method):
    site = MemorySite(table(ROWS), {})
    assert site.texts(method) == texts_of(ROWS)
    assert "none of the detail pages could be read" in site.solve(method).warnings[0]


def test_group_headings_and_advertisements_belong_to_no_record():
    cards = [f"<div class=card><h3>{LINK}</h3><p>{{street}} {{town}} {{phone}}</p></div>".format(**row) for row in ROWS]
    cards.insert(7, "<div class=banner><b>Buy our map</b></div>")
    for place in (5, 4, 0):
        cards.insert(place, f"<h2>{ROWS[place]['town']}</h2>")
    assert MemorySite("".join(cards), detail_pages(ROWS)).texts() == texts_of(ROWS)


def test_a_record_alone_in_its_group_leaves_the_heading_out():
    groups = [ROWS[:1], ROWS[1:5], ROWS[5:6], ROWS[6:]]
    body = "".join(f"<section><h2>Ward {n}</h2>{table(rows)}</section>" for n, rows in enumerate(groups))
    assert MemorySite(body, detail_pages(ROWS)).texts() == texts_of(ROWS)


@both
def test_records_may_share_a_detail_page(method):
    rows = [dict(row) for row in ROWS]
    rows[3]["url"] = rows[2]["url"]
    rows[7]["url"] = rows[0]["url"]
    site = MemorySite(table(rows), detail_pages(rows))
    assert site.texts(method) == texts_of(rows)
    assert site.solve(method).detail_urls == tuple(HOST + row["url"] for row in rows)


def test_a_record_with_links_to_two_detail_pages_stays_one():
    body = table(ROWS).replace(f"{ROWS[4]['name']}</a>", f'{ROWS[4]["name"]}</a> <a href="/person/99">Twin</a>')
    expected = texts_of(ROWS)
    expected[4] = expected[4].replace(ROWS[4]["name"], f"{ROWS[4]['name']} Twin")
    assert MemorySite(body, detail_pages(ROWS) | {"/person/99": "<h1>Twin</h1>"}).texts() == expected


def test_a_reply_in_a_thread_is_a_record_of_its_own():
    item = [f"<li>{LINK} <i>{{street}} {{town}} {{phone}}</i>".format(**row) for row in ROWS]
    body = "<ul>{}{}<ul>{}{}<ul>{}</ul></ul>{}{}<ul>{}</ul>{}</ul>".format(*item)
    assert MemorySite(body, detail_pages(ROWS)).texts() == texts_of(ROWS)


@both
def test_a_list_at_the_depth_limit_is_read(method):
    assert MemorySite("<div>" * 1980 + table(ROWS), detail_pages(ROWS)).texts(method) == texts_of(ROWS)


def test_a_paid_entry_in_the_markup_of_a_record_is_not_recovered():
    paid = '<tr><td><a href="https://ads.example.net/1">Cheap Maps</a><td>1 High Road<td>Sponsored<td>555-0000'
    body = table(ROWS[:4]).removesuffix("</table>") + paid + table(ROWS[4:]).removeprefix("<table>")
    assert MemorySite(body, detail_pages(ROWS)).texts() == texts_of(ROWS)


@both
def test_records_may_be_sections_of_a_few_pages(method):
    rows = [{**row, "url": f"/ward/{number // 3}#{number}"} for number, row in enumerate(ROWS)]
    pages = {f"/ward/{ward}": "<p>".join(texts_of(rows[3 * ward : 3 * ward + 3])) for ward in range(3)}
    site = MemorySite(table(rows), pages)
    assert site.texts(method) == texts_of(rows)
    assert site.solve(method).detail_urls == tuple(HOST + row["url"] for row in rows)
