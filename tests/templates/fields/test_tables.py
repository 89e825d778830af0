"""Tables as grids, group headings, and one set of columns over result pages."""

import pytest
from tabulating import NAMES, SITE, by_column, items, rows_of, spans_of, table

from segmenter import extract
from segmenter.page import Page, Segmentation
from segmenter.pipeline.reading.tabulating import Tabulator


def grid(head, *rows):
    body = "".join(f"<tr class=r>{row}</tr>" for row in rows)
    return table(f"<table>{head}{body}</table>", "tr.r")


def test_empty_and_missing_cells_shift_nothing():
    assert grid(
        "<tr><th>Boat<th>Out<th>Back<th>State",
        "<td>Wren<td>&nbsp;<td>14:10<td>Moored",
        "<td>Teal<td>08:30<td><br><td>At sea",
        "<td>Coot<td>09:15",
    ) == {
        "boat": ["Wren", "Teal", "Coot"],
        "back": ["14:10", "", ""],
        "state": ["Moored", "At sea", ""],
        "out": ["", "08:30", "09:15"],
    }


def test_headers_of_two_rows_are_combined():
    head = (
        "<thead><tr><th rowspan=2>Quay<th colspan=2>Spring<th colspan=2>Neap<tr><th>Low<th>High<th>Low<th>High</thead>"
    )
    found = grid(head, "<td>Oxby<td>0.4<td>6.1<td>1.9<td>4.4", "<td>Ely<td>0.2<td>5.0<td>1.5<td>3.8")
    assert list(found) == ["quay", "spring_low", "spring_high", "neap_low", "neap_high"]
    assert found["neap_low"] == ["1.9", "1.5"]


def test_equal_headers_get_different_names():
    found = grid("<tr><th>Team<th>Goals<th>Team<th>Goals", "<td>Oxby<td>1<td>Ely<td>1", "<td>Rye<td>2<td>Deal<td>2")
    assert found == {"team": ["Oxby", "Rye"], "goals": ["1", "2"], "team_2": ["Ely", "Deal"], "goals_2": ["1", "2"]}


def test_a_row_of_bold_cells_is_a_header():
    found = grid("<tr><td><b>Boat</b><td><b>Berth</b>", "<td>Wren<td>4", "<td>Teal<td>9")
    assert found == {"boat": ["Wren", "Teal"], "berth": ["4", "9"]}


def test_a_cell_that_spans_rows_fills_each():
    assert grid(
        "<tr><th>Quay<th>Boat<th>Crew",
        "<td rowspan=2>Oxby<td>Wren<td>2",
        "<td>Teal<td rowspan=2>5",
        "<td>Ely<td>Coot",
    ) == {"quay": ["Oxby", "Oxby", "Ely"], "boat": ["Wren", "Teal", "Coot"], "crew": ["2", "5", "5"]}


def test_a_cell_that_spans_columns_belongs_to_each_and_shifts_nothing():
    assert grid(
        "<tr><th>Boat<th>Out<th>Back<th>Crew",
        "<td>Wren<td>08:30<td>14:10<td>2",
        "<td>Teal<td colspan=2>Laid up<td>0",
    ) == {"boat": ["Wren", "Teal"], "out": ["08:30", "Laid up"], "back": ["14:10", "Laid up"], "crew": ["2", "0"]}


def test_tables_with_their_columns_in_another_order_align_by_header():
    html = (
        "<table><tr><th>Boat<th>Berth<th>Crew<tr class=r><td>Wren<td>4<td>2<tr class=r><td>Coot<td>6<td>3</table>"
        "<table><tr><th>Boat<th>Crew<th>Berth<tr class=r><td>Teal<td>5<td>9</table>"
    )
    assert table(html, "tr.r") == {"boat": ["Wren", "Coot", "Teal"], "berth": ["4", "6", "9"], "crew": ["2", "3", "5"]}


def test_the_lines_of_a_cell_are_one_value():
    assert grid(
        "<tr><th>Where<th>Open",
        "<td>2 Kiln Road<br>Oxby<td><p>Mon 9-12<p>Fri 9-17",
        "<td>The Loft<br>Ferry Lane<br>Ely<td><p>Sat 10-14",
    ) == {"where": ["2 Kiln Road Oxby", "The Loft Ferry Lane Ely"], "open": ["Mon 9-12 Fri 9-17", "Sat 10-14"]}


def test_values_stay_as_shown():
    values = ["00912", "N/A", "-3", "=", "1,50", "None"]
    assert grid("<tr><th>Part<th>Code", *(f"<td>{name}<td>{v}" for name, v in zip(NAMES, values, strict=True))) == {
        "part": NAMES,
        "code": values,
    }


def test_identical_rows_are_all_kept():
    assert grid("<tr><th>Item<th>Paid", *["<td>Ice<td>£2"] * 3) == {"item": ["Ice"] * 3, "paid": ["£2"] * 3}


def test_a_record_may_be_two_rows():
    record = '<tr><td colspan=2><a href="/{0}">{0}</a><tr><td>{1}<td>{2}'
    html = f"<table>{record.format('Wren', 'Oxby', '2031-04-02')}{record.format('Teal', 'Ely', '2031-04-09')}</table>"
    found = table(html, "tr", siblings=2)
    assert list(found.values()) == [["Wren", "Teal"], ["Oxby", "Ely"], ["2031-04-02", "2031-04-09"]]
    assert {"title", "date"} < set(found)


def test_a_heading_that_groups_records_is_their_column():
    html = "<h1>Sailings</h1><h2>Monday</h2><ul><li>Wren<li>Teal</ul><h2>Friday</h2><ul><li>Coot</ul>"
    assert table(html) == {"title": ["Wren", "Teal", "Coot"], "group": ["Monday", "Monday", "Friday"]}


def test_a_row_across_a_table_groups_its_records():
    html = (
        "<table><tr><th>Boat<th>Crew<tr><td colspan=2>North quay<tr class=r><td>Wren<td>2<tr class=r><td>Teal<td>5"
        "<tr><td colspan=2>South quay<tr class=r><td>Coot<td>3</table>"
    )
    assert table(html, "tr.r")["group"] == ["North quay", "North quay", "South quay"]


def test_advertisements_between_records_are_no_headings():
    html = "<h1>Boats</h1><p class=r>Wren</p><div><h3>Cheap rope</h3></div><p class=r>Teal</p><p class=r>Coot</p>"
    assert table(html, "p.r") == {"title": ["Wren", "Teal", "Coot"]}


def test_columns_stay_the_same_on_later_pages():
    body = "<p>Made in <i>{}</i></p>{}<div>{}</div><a href='#'>Compare</a>"
    pages = [
        items(body.format("Oxby", "", "oak"), body.format("Ely", "", "tin"), body.format("Rye", "", "reed")),
        items(body.format("Deal", "<em>new</em>", "slate"), body.format("Deal", "<em>used</em>", "felt")),
        items(body.format("Looe", "", "horn")),
    ]
    tabulator = Tabulator()
    rows = [row.cells for html in pages for row in rows_of(html, tabulator=tabulator)]
    title, made_in, material, condition = tabulator.columns
    assert (title, made_in) == ("title", "made_in")
    found = by_column(rows)
    assert found["made_in"] == ["Oxby", "Ely", "Rye", "Deal", "Deal", "Looe"]
    assert found[material] == ["oak", "tin", "reed", "slate", "felt", "horn"]
    assert found[condition] == ["", "", "", "new", "used", ""]


def test_a_last_page_with_one_row_and_one_group_keeps_the_columns():
    head = "<h2>{}</h2><table><tr><th>Boat<th>Crew{}</table>"
    row = "<tr class=r><td>{}<td>{}"
    tabulator = Tabulator()
    first = head.format("Monday", row.format("Wren", 2) + row.format("Teal", 5)) + head.format(
        "Friday", row.format("Coot", 3)
    )
    rows_of(first, "tr.r", tabulator=tabulator)
    last = table(head.format("Sunday", row.format("Gull", 1)), "tr.r", tabulator=tabulator)
    assert last == {"boat": ["Gull"], "crew": ["1"], "group": ["Sunday"]}


def test_a_changed_header_is_a_new_column():
    page = "<table><tr><th>Boat<th>{}<tr class=r><td>Wren<td>$2<tr class=r><td>Teal<td>$5</table>"
    tabulator = Tabulator()
    rows_of(page.format("Bid"), "tr.r", tabulator=tabulator)
    assert table(page.format("Fee"), "tr.r", tabulator=tabulator) == {"boat": ["Wren", "Teal"], "fee": ["$2", "$5"]}


def test_a_header_that_each_row_repeats_is_no_value():
    row = "<td>{}<td><span class=narrow>Crew</span><span>{}</span>"
    found = grid("<tr><th>Boat<th>Crew", row.format("Wren", 2), row.format("Teal", ""), row.format("Coot", 3))
    assert found == {"boat": ["Wren", "Teal", "Coot"], "crew": ["2", "", "3"]}


def test_the_boxes_that_select_rows_are_no_column():
    row = "<td><input type=checkbox name=ids value={}><td>{}<td><input type=checkbox>"
    found = grid("<tr><th>All<th>Boat<th>Paid", row.format(1, "Wren"), row.format(2, "Teal"))
    assert found == {"boat": ["Wren", "Teal"], "paid": ["No", "No"]}


def test_a_link_that_was_a_control_stays_one_when_rows_come_again():
    row = '<tr class=r><td><a href="/item/{1}">{0}</a><td><a href="/files/{1}.pdf">Notice</a>'
    tabulator = Tabulator()
    for numbers in ((0, 1, 2), (0, 1, 2), (3, 4)):
        rows = "".join(row.format(NAMES[number], number) for number in numbers)
        found = table(f"<table><tr><th>Item<th>Notice{rows}</table>", "tr.r", tabulator=tabulator)
    assert tabulator.columns == ["item", "notice_url"]
    assert found["notice_url"] == [f"{SITE}/files/3.pdf", f"{SITE}/files/4.pdf"]


def test_a_last_page_with_one_record_in_nested_tables_keeps_the_columns():
    record = "<tr class=r><td><b>{}</b><td>{}<tr class=r><td colspan=2><i>Made by hand in {}.</i>"
    page = "<table><tr><td><table>{}</table></table>"
    tabulator = Tabulator()
    first = "".join(map(record.format, NAMES[:3], ("Oak", "Tin", "Reed"), ("Oxby", "Ely", "Rye")))
    names = list(table(page.format(first), "tr.r", siblings=2, tabulator=tabulator))
    last = table(page.format(record.format(NAMES[3], "Slate", "Deal")), "tr.r", siblings=2, tabulator=tabulator)
    assert last == dict(zip(names, [[NAMES[3]], ["Slate"], ["Made by hand in Deal."]], strict=True))


@pytest.mark.parametrize(
    ("around", "row", "cell"),
    [
        ("<table>{}</table>", "<tr class=r>{}</tr>", "<td>{}</td>"),
        ("<div role=grid>{}</div>", "<div role=row class=r><p>{}</p></div>", "<span role=gridcell>{}</span><i></i>"),
        ("<div>{}</div>", "<div class=r>{}</div>", "<div>{}</div>"),
    ],
)
def test_with_no_header_a_value_stays_in_its_place(around, row, cell):
    rows = [(name, f"{n}.50", "") if n % 3 else (name, "", f"{n}.20") for n, name in enumerate(NAMES)]
    found = table(around.format("".join(row.format("".join(map(cell.format, one))) for one in rows)), ".r")
    assert sorted(found.values()) == sorted(map(list, zip(*rows, strict=True)))


def test_a_grids_headers_name_its_cells_by_their_index():
    def row(role, *cells):
        shown = (f"<div role={role} aria-colindex={at + 1}>{text}</div>" for at, text in enumerate(cells) if text)
        return f"<div role=row class={role}><div role=presentation></div>{''.join(shown)}</div>"

    rows = row("columnheader", "Boat", "Out", "Back") + row("cell", "Wren", "", "14:10") + row("cell", "Teal", "08:30")
    assert table(f"<div role=table>{rows}</div>", ".cell") == {
        "boat": ["Wren", "Teal"],
        "back": ["14:10", ""],
        "out": ["", "08:30"],
    }


def test_a_table_that_goes_on_without_its_header_keeps_the_columns():
    first = "<table><tr><th>Boat<th>Crew<tr class=r><td>Wren<td>2<tr class=r><td>Coot<td>3</table>"
    rest = "<table><tr class=r><td>Teal<td>5<tr class=r><td>Gull<td>1</table>"
    tabulator = Tabulator()
    found = table(first + rest, "tr.r", tabulator=tabulator)
    assert found == {"boat": ["Wren", "Coot", "Teal", "Gull"], "crew": ["2", "3", "5", "1"]}
    assert table(rest, "tr.r", tabulator=tabulator) == {"boat": ["Teal", "Gull"], "crew": ["5", "1"]}


def test_a_second_header_in_a_table_names_the_rows_under_it():
    rows = "<tr><th>Boat<th>Crew<th>Berth<tr class=r><td>Wren<td>2<td>4"
    rows += "<tr><th>Boat<th>Berth<th>Crew<tr class=r><td>Teal<td>9<td>5"
    assert table(f"<table>{rows}</table>", "tr.r") == {
        "boat": ["Wren", "Teal"],
        "crew": ["2", "5"],
        "berth": ["4", "9"],
    }


def test_a_table_in_a_cell_is_one_value():
    inner = "<table><tr><td>Oar<td>2{}</table>"
    found = grid(
        "<tr><th>Boat<th>Gear",
        f"<td>Wren<td>{inner.format('<tr><td>Sail<td>1')}",
        "<td>Teal<td>None",
        f"<td>Coot<td>{inner.format('')}",
    )
    assert found == {"boat": ["Wren", "Teal", "Coot"], "gear": ["Oar | 2; Sail | 1", "None", "Oar | 2"]}


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_group_goes_on_over_a_page_break_and_not_into_another_search(goes_on):
    head = "<h2>{} <span class=count>2</span> <a href=#>Fold</a></h2>"
    first = f"{head.format('Monday')}<p>Wren<p>Teal</p>{head.format('Friday')}<p>Coot"
    tabulator = Tabulator()
    assert table(first, "p", tabulator=tabulator)["group"] == ["Monday", "Monday", "Friday"]
    page = Page(f"<p>Gull</p>{head.format('Sunday')}<p>Tern")
    found = Segmentation(spans_of(page, "p"), "tree", detail_urls=(None, None))
    rows = tabulator.list_rows(page, found, goes_on=goes_on)
    assert by_column([row.cells for row in rows])["group"] == ["Friday" if goes_on else "", "Sunday"]


def test_an_index_gives_whole_file_names_and_no_row_for_its_header():
    header = "  ".join(
        f'<a href="?C={key};O=A">{name}</a>' for key, name in zip("NMS", ("Name", "Changed", "Size"), strict=True)
    )
    names = [f"{name} of the northern quay.pdf" for name in NAMES]
    lines = "".join(
        f'<a href="{name}">{name[:20]}..&gt;</a>   2031-04-0{n + 1} 10:00   {n}2K\n' for n, name in enumerate(names)
    )
    result = extract(Page(f"<h1>Index of /a</h1><pre>{header}<hr>{lines}<hr></pre>", f"{SITE}/a/"))
    assert [record.fields["title_full"] for record in result] == names
