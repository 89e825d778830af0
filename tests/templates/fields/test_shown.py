"""What a reader sees beyond text nodes. Each kind goes into the table, and a site template gives it too."""

import json

import pytest
from tabulating import NAMES, SITE, Shelf, by_column, columns, items, rows_of, spans_of, table

import segmenter
from segmenter.templates.site import load
from segmenter.templates.site.learn import Wanted, learn_list
from segmenter.templates.site.reading import read_list

KINDS = {
    "raised cents": ("<p>${}<sup>{}</sup></p>", [(24, 50), (7, "05"), (130, 99)], ["$24.50", "$7.05", "$130.99"]),
    "footnote": (
        "<p>Seats: {}<sup><a href=#n>{}</a></sup></p>",
        [(120, 3), (85, 1), (40, "[a]")],
        ["120", "85", "40"],
    ),
    "power": ("<p>{}<sup>{}</sup></p>", [(2, 13), (10, 100), (19, -4)], ["2^13", "10^100", "19^-4"]),
    "fraction": (
        "<dl><dt>Width<dd>{}<sup>1</sup>/<sub>2</sub> in</dl>",
        [(3,), (11,), (7,)],
        ["3 1/2 in", "11 1/2 in", "7 1/2 in"],
    ),
    "unit": ("<p>Area: {} m<sup>2</sup></p>", [(12,), (85,), (40,)], ["12 m2", "85 m2", "40 m2"]),
    "rating class": ('<p><span class="stars stars-{}"></span></p>', [(4,), ("3-5",), (1,)], ["4", "3.5", "1"]),
    "rating label": (
        '<div class="rating" aria-label="{} of 5"></div>',
        [(4.5,), (3,), (2,)],
        ["4.5 of 5", "3 of 5", "2 of 5"],
    ),
    "icon": ('<p><i class="ico" title="{}"></i></p>', [("Vegan",), ("Spicy",), ("Mild",)], ["Vegan", "Spicy", "Mild"]),
    "input": ('<p>Stock: <input value="{}"></p>', [(3,), (12,), (7,)], ["3", "12", "7"]),
    "select": (
        "<p>Shelf: <select><option>None<option selected>{}</select></p>",
        [("Top",), ("Low",), ("Back",)],
        ["Top", "Low", "Back"],
    ),
    "checkbox": ("<p>Paid: <input type=checkbox {}></p>", [("checked",), ("",), ("checked",)], ["Yes", "No", "Yes"]),
    "background": (
        '<div class="photo" style="background-image: url(/p/{}.jpg)"></div>',
        [(1,), (2,), (3,)],
        [f"{SITE}/p/{n}.jpg" for n in (1, 2, 3)],
    ),
    "formula": ("<p>C<sub>{}</sub>H<sub>{}</sub></p>", [(2, 6), (3, 8), (4, 10)], ["C2H6", "C3H8", "C4H10"]),
    "code in two styles": ("<p>INV-<b>{}</b></p>", [("007",), ("112",), ("340",)], ["INV-007", "INV-112", "INV-340"]),
    "falling": ("<p><span>{}</span> {}%</p>", [("▼", 1.5), ("▲", 2), ("▼", 7)], ["▼ 1.5%", "▲ 2%", "▼ 7%"]),
    "arrow": ('<p><i class="fa fa-caret-{}"></i> {}%</p>', [("up", 1), ("down", 2), ("up", 7)], ["Up", "Down", "Up"]),
    "cross": (
        '<p><i class="fa fa-{}"></i> {}</p>',
        [("times", "Parking"), ("check", "Parking"), ("times", "Garden")],
        ["✗ Parking", "Parking", "✗ Garden"],
    ),
    "suffix": (
        "<p><span class=t>{}</span><span class=u>{}</span></p>",
        [(1.5, "K"), (2.5, "M"), (30, "K")],
        ["1.5K", "2.5M", "30K"],
    ),
    "highlighted digits": (
        "<p>Ref 20<mark>24</mark>/{}</p>",
        [(17,), (118,), (9,)],
        ["Ref 2024/17", "Ref 2024/118", "Ref 2024/9"],
    ),
    "meter": ('<p><progress value="{}" max=100></progress></p>', [(30,), (5,), (99,)], ["30", "5", "99"]),
    "icon link": (
        '<p><a href="mailto:{}@example.org"><i class="fa fa-envelope"></i></a></p>',
        [("oak",), ("tin",), ("reed",)],
        [f"mailto:{name}@example.org" for name in ("oak", "tin", "reed")],
    ),
    "picture link": (
        '<p><a href="/files/{}.pdf"><img src="/pdf.gif"></a></p>',
        [(1,), (2,), (3,)],
        [f"{SITE}/files/{n}.pdf" for n in (1, 2, 3)],
    ),
    "redirector": (
        '<p><a href="/go?to=https%3A%2F%2F{}.example.org%2F&amp;s=1">Website</a></p>',
        [("oak",), ("tin",), ("reed",)],
        [f"https://{host}.example.org/" for host in ("oak", "tin", "reed")],
    ),
}


def page_of(kind, order=(0, 1, 2)):
    markup, arguments, _ = KINDS[kind]
    return items(*(markup.format(*arguments[n]) + f"<div>{1990 + n}</div>" for n in order))


@pytest.mark.parametrize("kind", KINDS)
def test_the_table_has_what_a_reader_sees(kind):
    assert KINDS[kind][2] in table(page_of(kind), "body > ul > li").values()


@pytest.mark.parametrize("kind", KINDS)
def test_a_site_template_reads_it_on_another_page(kind, tmp_path):
    page = segmenter.Page(page_of(kind), f"{SITE}/list")
    spans = spans_of(page, "li")
    rows = rows_of(page.html)
    cells = [row.cells for row in rows]
    learn_list(page, spans, cells, [row.detail_url for row in rows], Wanted(list(cells[0]))).save(
        tmp_path / "site.json"
    )
    reading = read_list(load(tmp_path / "site.json"), segmenter.Page(page_of(kind, (2, 1, 0)), page.url))
    assert KINDS[kind][2][::-1] in by_column(reading.cells).values()
    assert not reading.warnings


def test_the_take_text_reads_text_nodes_alone(tmp_path):
    template = {"format": "list-segmenter site template", "version": 1, "records": {"path": "//li"}}
    (tmp_path / "site.json").write_text(json.dumps({**template, "columns": [{"name": "price", "path": "p"}]}))
    result = segmenter.extract(segmenter.Page(page_of("raised cents")), template=tmp_path / "site.json")
    assert [record.fields["price"] for record in result] == ["$2450", "$705", "$13099"]


def test_a_time_gives_its_machine_readable_date():
    found = columns(*(f'<time datetime="2031-04-0{n}">{n} days ago</time>' for n in (2, 5)))
    assert found == {"date": ["2 days ago", "5 days ago"], "date_iso": ["2031-04-02", "2031-04-05"]}


@pytest.mark.parametrize(("tick", "value"), [("✔", "✔"), ('<i class="fa fa-check"></i>', "Yes")])
def test_a_column_in_which_every_row_is_ticked_is_kept(tick, value):
    rows = "".join(f"<tr class=r><td>{name}<td>{tick}" for name in NAMES)
    assert table(f"<table><tr><th>Item<th>Open{rows}</table>", "tr.r") == {"item": NAMES, "open": [value] * 6}


@pytest.mark.parametrize("former", ["<span>{}</span>", "<del>{}</del>"])
def test_a_former_price_in_the_usual_place_is_the_old_price(former):
    reduced = f"<div>{former} <span class=now>{{}}</span></div>"
    plain = "<div><span>{}</span></div>"
    found = columns(plain.format("$9"), reduced.format("$30", "$24"), plain.format("$7"), reduced.format("$12", "$8"))
    assert found == {"price": ["$9", "$24", "$7", "$8"], "old_price": ["", "$30", "", "$12"]}


def test_a_row_that_unfolds_is_read_with_its_record():
    notes = ["Open on market days, from eight.", "Ring the bell at the side door.", "Closed for the winter months."]
    rows = "".join(
        f"<tr class=r><td>{name}<td>{n}<tr hidden><td colspan=2>{notes[n]}" for n, name in enumerate(NAMES[:3])
    )
    html = f"<table><tr><th>Item<th>Stall{rows}</table>"
    assert notes in table(html, "tr.r").values()
    page = segmenter.Page(html, SITE)
    cells = [row.cells for row in rows_of(html, "tr.r")]
    template = learn_list(page, spans_of(page, "tr.r"), cells, [None] * 3, Wanted(list(cells[0])))
    assert notes in by_column(read_list(template, page).cells).values()


def test_a_detail_pages_tabs_and_form_are_read():
    def page(n):
        return (
            f'<h1>{NAMES[n]}</h1><form><p><label>Keeper:</label> <input value="Keeper {n}"></p></form>'
            f'<div role="tabpanel" hidden><dl><dt>Wood<dd>kind {n}</dl></div>'
        )

    rows = rows_of(items("", "", ""), shelf=Shelf({f"/item/{n}": page(n) for n in range(3)}))
    assert by_column([row.detail_cells for row in rows]) == {
        "keeper": [f"Keeper {n}" for n in range(3)],
        "wood": [f"kind {n}" for n in range(3)],
    }


def linked_picture(address, label):
    return f'<a href="{address}"><img src="{address}.png" width=20 height=20 alt="{label}"></a>'


def test_a_linked_logo_is_a_value_and_does_not_name_its_column():
    makers = ["Alder", "Birchwood", "Coot", "Dunlin", "Egret"]
    found = columns(*(f'<p class="brand">{linked_picture(f"/by/{maker}", maker)}</p>' for maker in makers))
    assert found == {"brand": makers, "brand_url": [f"https://shop.example.org/by/{maker}" for maker in makers]}


def test_a_row_of_avatars_is_one_value():
    crews = [[f"{name}{number}" for name in ("wren", "teal", "coot")] for number in range(5)]
    rows = ("".join(linked_picture(f"/u/{name}", name) for name in crew) for crew in crews)
    assert columns(*(f'<p class="authors">{row}</p>' for row in rows)) == {"authors": list(map(", ".join, crews))}


@pytest.mark.parametrize(("label", "name"), [("Download {}", "download_url"), ("{}", "link_url")])
def test_an_icon_that_names_its_record_is_a_link_with_no_record_in_its_name(label, name):
    found = columns(*(f"<p>{linked_picture(f'/get/{n}', label.format(NAMES[n]))}</p>" for n in range(5)))
    assert found == {name: [f"https://shop.example.org/get/{n}" for n in range(5)]}


def test_an_icon_with_no_label_that_fills_a_headed_cell_gives_its_address():
    row = '<tr><td><a href="/item/{1}">{0}</a><td><a href="/get/{1}"><i class=icon></i></a><td><img src="/{2}.gif">'
    rows = "".join(row.format(name, n, "ok" if n % 3 else "late") for n, name in enumerate(NAMES))
    found = table(f"<table><thead><tr><th>Name<th>Report<th>State</thead><tbody>{rows}</table>", "tbody > tr")
    assert found["report_url"] == [f"{SITE}/get/{n}" for n in range(6)]
    assert found["state"] == [f"{SITE}/{'ok' if n % 3 else 'late'}.gif" for n in range(6)]


def test_links_for_writing_and_calling_are_not_joined():
    link = '<li><a href="/i/{0}">{1}</a> <a href="mailto:u{0}@example.org">Email</a> <a href="tel:+44{0}">Call</a>'
    rows = (link.format(n, f"{NAMES[n % 6]} {n}") + f' <a href="/f/{n}.pdf">PDF</a></li>' for n in range(10))
    found = table(f"<ul>{''.join(rows)}</ul>")
    assert found["call_url"] == [f"tel:+44{n}" for n in range(10)]
    assert found["email_url"] == [f"mailto:u{n}@example.org" for n in range(10)]
