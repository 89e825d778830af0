"""The lists beside a page's records and inside them."""

import json
import random
from collections import Counter

import pytest
from faulty_server import Reply
from listings import ORIGIN, URL, items
from permits import NOTICES, blocks, bullets, card, framed, notices, payments_of, site, table

from segmenter import Page, extract, learn, stream
from segmenter.errors import InputError, UsageError
from segmenter.page import Segmentation, Span
from segmenter.solvers.tables.kinds import apart

COUNTS = [1, 3, 0, 4, 2, 0, 1, 5, 2, 3, 1]  # the last page has one parent, with one item
SHOWN = [table, blocks, bullets]


def cells(result):
    """Each row's values, less its parent's address."""
    return [tuple(value for name, value in record.fields.items() if name != "parent_url") for record in result]


def values(result):
    return " ".join(value or "" for record in result for value in record.to_dict().values())


def run(serve, routes, **arguments):
    server = serve(routes)
    result = extract(f"{server.url}/permits", pages="all", tables=True, **arguments)
    assert max(Counter(server.targets).values()) == 1
    return result


@pytest.mark.parametrize("shown", SHOWN)
def test_a_list_on_detail_pages_is_a_child_table(serve, shown):
    routes, wanted = site(COUNTS, on_page=lambda item, rows: f"<h2>Payments ({len(rows)})</h2>{shown(rows)}")
    result = run(serve, routes, details=True)
    assert [(name, one.parent) for name, one in result.tables.items()] == [("records", None), ("payments", "records")]
    payments = result.tables["payments"]
    assert cells(payments) == wanted
    assert payments.columns[:2] == ["parent_row", "parent_url"]
    assert all(it.fields["parent_url"] == result[int(it.fields["parent_row"]) - 1].detail_url for it in payments)
    assert not [row for row in wanted if row[1] in values(result)]
    assert all(any(record.to_dict()[name] for record in result) for name in result.columns)
    assert all(record.detail_fields["officer"] for record in result)


@pytest.mark.parametrize("shown", SHOWN)
def test_a_list_in_records_leaves_their_cells_but_not_their_text(serve, shown):
    routes, wanted = site(COUNTS, in_record=lambda rows: f"<h4>Payments</h4>{shown(rows)}" if rows else "")
    result = run(serve, routes)
    assert list(result.tables) == ["records", "payments"]
    assert cells(result.tables["payments"]) == wanted
    assert all(row[1] in result[int(row[0]) - 1].text and row[1] not in values(result) for row in wanted)
    assert [record.fields["title"] for record in result] == [item.title for item in items(len(COUNTS), 3)]


@pytest.mark.parametrize("seed", range(4))
def test_a_child_table_has_every_item_once_however_the_list_is_paged(serve, seed):
    rng = random.Random(seed)
    counts = [rng.choice([0, 1, 1, 2, 6]) for _ in range(rng.randint(7, 12))]
    routes, wanted = site(counts, rng.randint(3, 6), on_page=lambda item, rows: table(rows))
    assert cells(run(serve, routes, details=True).tables["items"]) == wanted


def test_headings_tell_tables_apart_unless_they_name_the_parent(serve):
    def lists(item, rows):
        refunds = f"<h2>Refunds</h2>{table(rows[:1])}" if len(rows) > 3 else ""
        return f"<h2>Payments to {item.title}</h2>{table(rows)}{refunds}"

    routes, wanted = site(COUNTS, on_page=lists)
    tables = run(serve, routes, details=True).tables
    assert (list(tables), cells(tables["payments"])) == (["records", "payments", "refunds"], wanted)
    assert [record.fields["parent_row"] for record in tables["refunds"]] == ["4", "8"]


def test_short_lists_are_judged_together_and_a_header_of_plain_cells_names_their_columns(serve):
    def plain(item, rows):
        head = "<tr class='head'><td><b>Day</b></td><td><b>Payee</b></td><td><b>Sum</b></td></tr>"
        body = "".join("<tr><td>{}</td><td>{}</td><td>{}</td></tr>".format(*row) for row in rows)
        return f"<h2>Payments</h2><table>{head}{body}</table>" if rows else ""

    routes, wanted = site([1, 2, 0, 2, 1], on_page=plain)
    payments = run(serve, routes, details=True).tables["payments"]
    assert (cells(payments), payments.columns[2:]) == (wanted, ["day", "payee", "sum"])


def test_a_header_with_no_rows_leaves_nothing_in_its_parent(serve):
    bare = "<table><thead><tr><th>Date</th><th>Payee</th><th>Amount</th></tr></thead></table>"
    routes, wanted = site(COUNTS, on_page=lambda item, rows: f"<h2>Payments</h2>{table(rows) if rows else bare}")
    result = run(serve, routes, details=True)
    assert (cells(result.tables["payments"]), list(result[0].detail_fields)) == (wanted, ["officer", "works"])


def test_a_total_stays_with_the_parent_and_links_lead_where_they_did(serve):
    def paid(item, rows):
        linked = [(f'<a href="{item.number}/receipt/{date}">{date}</a>', *rest) for date, *rest in rows]
        return table(linked, foot=f"<tfoot><tr><td>Total</td><td></td><td>£{item.number}.25</td></tr></tfoot>")

    routes, wanted = site([2, 3, 4, 2], on_page=paid)
    result = run(serve, routes, details=True)
    assert cells(result.tables["items"]) == wanted
    assert result.tables["items"][0].detail_url.endswith(f"/item/3000/receipt/{wanted[0][1]}")
    assert "£3001.25" in values(result[1:2])


def test_what_every_detail_page_shows_is_no_child(serve):
    hours = table([("Monday", "9:00", "17:00"), ("Friday", "9:00", "12:00")], ("Day", "Opens", "Closes"))

    def more(item, rows):
        facts = {"Ward": item.town, "Fee": item.price, "Reference": item.number, "Status": "Open"}
        listed = "".join(f'<div class="fact"><b>{name}</b> <span>{it}</span></div>' for name, it in facts.items())
        return f"<div>{listed}</div>{hours}<div>{''.join(map(card, items(3, item.number)))}</div>"

    assert list(run(serve, site([0] * 6, on_page=more)[0], details=True).tables) == ["records"]


def test_pages_that_are_each_one_records_own_have_children_too(serve):
    routes, wanted = site([2, 0, 1, 3], on_page=lambda item, rows: f"<h2>Payments</h2>{table(rows)}")
    url = serve(routes).url
    result = extract([url + item.href for item in items(4, 3)], as_details=True, tables=True)
    assert cells(result.tables["payments"]) == wanted


def test_a_side_list_is_a_table_once_and_menus_and_facets_are_none(serve):
    result = run(serve, site([0] * 11, aside=notices())[0], details=True)
    assert [(name, one.parent) for name, one in result.tables.items()] == [("records", None), ("public_notices", None)]
    assert cells(result.tables["public_notices"]) == NOTICES
    assert not result.notes


def board(*sections):
    return Page(framed("Board", "".join(sections)), URL)


PERMITS = table([(item.link, item.town, item.price) for item in items(9)], ("Permit", "Town", "Fee"))
PAID = payments_of(items(1)[0], 4)


def test_without_tables_lists_stay_apart_and_a_note_names_the_others():
    result = extract(board(f"<h2>Permits</h2>{PERMITS}<h2>Payments</h2>{table(PAID)}"))
    assert (len(result), result.columns, list(result.tables)) == (9, ["permit", "town", "fee"], ["records"])
    assert "1 other list(s)" in result.notes[0]
    assert not extract(board(PERMITS)).notes


def test_a_later_page_takes_only_the_list_that_the_first_one_had(serve):
    def page(listed, paid, more=""):
        permits = table([(item.link, item.town, item.price) for item in listed], ("Permit", "Town", "Fee"))
        return framed("Board", f"<h2>Permits</h2>{permits}{more}<h2>Payments</h2>{table(paid)}")

    listed = items(11)
    first = page(listed[:9], PAID[:2], '<a href="/permits?page=2">Next</a>')
    url = serve({"/permits": first, "/permits?page=2": page(listed[9:], payments_of(listed[1], 5))}).url
    assert [record.fields["permit"] for record in extract(f"{url}/permits", pages="all")] == [it.title for it in listed]


def test_lists_with_other_fields_are_parted_and_groups_of_one_list_are_not():
    def rows(form, listed):
        return "".join(f"<li>{form.format(item=item)}</li>" for item in listed)

    linked, dated = (
        "{item.link} <span class='town'>{item.town}</span>",
        "<time>{item.price}</time> <em>{item.blurb}</em>",
    )
    for second, sizes in ((dated, [4, 3]), (linked, [7])):
        page = board(f"<h2>A</h2><ul>{rows(linked, items(4))}</ul><h2>B</h2><ul>{rows(second, items(3, 1))}</ul>")
        spans = tuple(Span(node.start, node.stop) for node in page.elements.select("main li"))
        assert [len(one.spans) for one in apart(page, Segmentation(spans, "tree"))] == sizes


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("../../etc/passwd", "etc_passwd"),
        ("Records", "records_2"),
        ("About", "about_2"),
        ("x'; DROP TABLE users", "x_drop_table_users"),
        ("भुगतान सूची", "भुगतान_सूची"),
        ("Payments that the council has made to its suppliers", "payments_that_the_council"),
    ],
)
def test_a_heading_becomes_a_harmless_name(heading, name):
    result = extract(board(f"{PERMITS}<h2>{heading}</h2>{table(PAID)}"), tables=True)
    assert (list(result.tables), cells(result.tables[name])) == (["records", name], PAID)


def test_a_page_of_menus_has_no_table():
    assert [len(one) for one in extract(board("<p>Welcome to the harbour.</p>"), tables=True).tables.values()] == [0]


def test_no_table_holds_a_key():
    rows = [(f'<a href="/paid/{date}?api_key=s3cret">{date}</a>', *rest) for date, *rest in PAID]
    cards = "".join(card(item, table(rows[: 1 + n % 3])) for n, item in enumerate(items(6)))
    result = extract(Page(framed("Permits", cards + notices()), f"{URL}?api_key=s3cret"), tables=True)
    assert len(result.tables) == 3
    assert not [name for name, one in result.tables.items() if "s3cret" in values(one)]


def test_json_has_its_inner_and_its_other_arrays(serve):
    def order(n):
        lines = [{"sku": f"A{n}{k}", "parts": [{"size": k}] * k} for k in range(n % 3)]
        return {"id": n, "buyer": f"Buyer {n}", "sum": 7 * n, "url": f"/order/{n}", "tags": ["a", "b"], "lines": lines}

    def reply(data):
        return Reply(json.dumps(data), headers={"Content-Type": "application/json"})

    alerts = [{"on": date, "says": title} for title, date in NOTICES]
    facets = [{"name": "a", "count": 2}, {"name": "b", "count": 3}]
    more = {n: {"buyer": f"Buyer {n}", "note": f"N{n}", "visits": [{"by": f"V{n}"}]} for n in range(1, 6)}
    routes = {f"/order/{n}": reply(data) for n, data in more.items()}
    routes["/permits"] = reply({"results": list(map(order, range(1, 6))), "alerts": alerts, "facets": facets})
    result = run(serve, routes, details=True)
    parents = {name: one.parent for name, one in result.tables.items()}
    assert parents == {"records": None, "lines": "records", "parts": "lines", "visits": "records", "alerts": None}
    assert result.columns == ["id", "buyer", "sum", "tags", "note"]
    assert cells(result.tables["lines"]) == [(key[1], key) for key in ("A10", "A20", "A21", "A40", "A50", "A51")]
    assert cells(result.tables["parts"]) == [("3", "1"), ("6", "1")]


def test_a_stream_refuses_tables():
    with pytest.raises(UsageError, match="extract"):
        stream(ORIGIN, tables=True)


@pytest.mark.parametrize("shown", SHOWN)
def test_a_template_has_every_table_and_keeps_the_names_that_it_is_given(serve, shown, tmp_path):
    routes, wanted = site(COUNTS, on_page=lambda item, rows: f"<h2>Payments</h2>{shown(rows)}", aside=notices())
    url = f"{serve(routes).url}/permits"
    learn(url, details=True, tables=True).save(path := tmp_path / "site.json")
    path.write_text(path.read_text().replace('"name": "payments",\n', '"name": "paid",\n'))
    result = extract(url, template=path, pages="all", details=True, tables=True)
    assert {name: one.method for name, one in result.tables.items()} == dict.fromkeys(
        ["records", "paid", "public_notices"], "template"
    )
    assert (cells(result.tables["paid"]), cells(result.tables["public_notices"])) == (wanted, NOTICES)
    assert not [row for row in wanted if row[1] in values(result)]
    assert not result.warnings


def test_a_child_table_that_no_longer_fits_its_template_is_inferred_with_a_warning(serve):
    template = learn(f"{serve(site(COUNTS, in_record=table)[0]).url}/permits", tables=True)
    routes, wanted = site(COUNTS, in_record=lambda rows: table(rows, ("Day", "To", "Sum")))
    result = run(serve, routes, template=template)
    assert (len(result.tables["items"]), cells(result.tables["items_2"])) == (0, wanted)
    assert any("lacks the table items_2" in warning for warning in result.warnings)


def test_a_templates_table_can_name_no_path(serve, tmp_path):
    learn(f"{serve(site(COUNTS, in_record=table)[0]).url}/permits", tables=True).save(path := tmp_path / "site.json")
    path.write_text(path.read_text().replace('"name": "items"', '"name": "../items"'))
    with pytest.raises(InputError, match=r"tables\[0\]"):
        extract(URL, template=path, tables=True)


def test_a_first_row_that_differs_from_parent_to_parent_is_no_header(serve):
    def shown(rows):
        first = f"<tr><td><b>Opened for {rows[0][1]}</b><td><i>{rows[0][2]}</i><td><u>Paid</u>" if rows else ""
        line = "<tr><td><span class=date>{}</span><td><span class=payee>{}</span><td><span class=sum>{}</span>"
        return f"<table>{first}{''.join(line.format(*row) for row in rows[1:])}</table>"

    routes, wanted = site([4, 5, 6, 4, 5], in_record=shown)
    result = run(serve, routes)
    everything = " ".join(map(values, result.tables.values()))
    assert len(result.tables) == 2
    assert [row for row in wanted if row[3] not in everything] == []
