"""Text that differs between records reaches a cell, beside the value that it qualifies."""

import random
from html import escape

import pytest
from tabulating import NAMES, Shelf, by_column, columns, items, rows_of, table

from segmenter.templates.fields.cells import trim

MARKS = ["-", "–", "<", ">", "~", "*", "±", "+", "from", "not", "approx."]
AMOUNTS = ["{}0,50 €", "0.0{}", "${}9", "{}4 kg"]
FIELDS = [
    "<p class=sum>{}</p>",
    "<p><b>Level:</b> {}</p>",
    "<dl><dt>Level<dd>{}</dl>",
    "<p><i>Oxby</i> | {} | <i>open</i></p>",
    "<div><span class=town>Ely</span> <span class=sum>{}</span></div>",
]


@pytest.mark.parametrize("on_detail_pages", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_a_mark_before_some_values_stays_before_them(seed, on_detail_pages):
    rng = random.Random(seed)
    mark, amount, field = rng.choice(MARKS), rng.choice(AMOUNTS), rng.choice(FIELDS)
    form, holder = (
        rng.choice(["{} ", "<span>{}</span> ", "<small class=q>{}</small> "]),
        rng.choice(["{}", "<b>{}</b>"]),
    )
    marked = rng.sample(range(6), rng.randint(1, 5))
    values = [amount.format(n + 1) for n in range(6)]
    leads = [form.format(escape(mark)) if n in marked else "" for n in range(6)]
    bodies = [field.format(lead + holder.format(value)) for lead, value in zip(leads, values, strict=True)]
    if on_detail_pages:
        shelf = Shelf({f"/item/{n}": f"<h1>{NAMES[n]}</h1>{body}" for n, body in enumerate(bodies)})
        rows = [row.detail_cells for row in rows_of(items(*[""] * 6), shelf=shelf)]
    else:
        rows = [row.cells for row in rows_of(items(*bodies), "body > ul > li")]
    for n, row in enumerate(rows):
        (cell,) = (cell.value for cell in row.values() if values[n] in cell.value)
        assert (f"{mark} {values[n]}" in cell) == (n in marked), (bodies[n], cell)


def test_a_sign_that_all_amounts_have_stays_and_a_separator_goes():
    assert columns(*(f"<p class=price>- {n}0,00 €</p>" for n in (1, 2, 3))) == {
        "price": ["- 10,00 €", "- 20,00 €", "- 30,00 €"]
    }
    found = columns(
        *(f"<p><i class=town>{town}</i> - <b>${n}</b></p>" for n, town in enumerate(("Oxby", "Ely", "Rye")))
    )
    assert found["price"] == ["$0", "$1", "$2"]


def test_a_mark_or_a_word_after_some_values_stays():
    ends = [" <span>*</span>", "", " <small>each</small>", "", ""]
    found = columns(*(f"<p class=price><b>${n}9</b>{end}</p>" for n, end in enumerate(ends)))
    assert found == {"price": ["$09 *", "$19", "$29 each", "$39", "$49"]}


def test_a_templates_trim_keeps_a_sign():
    assert [trim(text) for text in ("- 30,00 € |", "< 0.03", "- Oxby", "- 2010")] == [
        "- 30,00 €",
        "< 0.03",
        "Oxby",
        "2010",
    ]
    assert trim("- $12", opens_line=False) == "$12"


@pytest.mark.parametrize("gone", ["<button>Waiting list</button>", "<span class=btn>Sold out</span>"])
def test_a_button_that_says_something_else_in_some_records_is_kept(gone):
    buttons = ["<button>Add to basket</button>", gone] * 3
    cells = [row.cells for row in rows_of(items(*buttons))]
    said = ["Waiting list" in str(row) or "Sold out" in str(row) for row in cells]
    assert said == [False, True] * 3


def test_a_long_text_is_never_lost_in_a_name():
    texts = [
        f"The {n}th of these was made in a shed by the river, from timber that dried for three winters"
        for n in range(4)
    ]
    found = columns(*(f"<p>{text} <b>Price:</b> ${n}</p>" for n, text in enumerate(texts)))
    assert all(text in str(found) for text in texts)


def grid(*cells):
    rows = "".join(f"<tr class=r><td>{name}<td>{cell}" for name, cell in zip(NAMES, cells, strict=False))
    return table(f"<table><tr><th>Case<th>When{rows}</table>", "tr.r")


@pytest.mark.parametrize(
    "moved", ["<del>{}</del> <ins>{}</ins>", '<i style="text-decoration:line-through">{}</i><br>{}']
)
def test_a_struck_value_gives_its_place_to_the_new_one(moved):
    found = grid("1 May 2031", moved.format("2 May 2031", "9 June 2031"), "3 May 2031", "<s>4 May 2031</s>")
    assert found["when"] == ["1 May 2031", "9 June 2031", "3 May 2031", ""]
    assert found["old_when"] == ["", "2 May 2031", "", "4 May 2031"]


def test_what_replaces_a_struck_value_has_its_caption():
    rooms = ["East 4", "<s>East 5</s> West 1", "East 6"]
    found = columns(*(f"<p><b>Room:</b> {room}</p>" for room in rooms))
    assert found == {"room": ["East 4", "West 1", "East 6"], "old_room": ["", "East 5", ""]}


def test_a_lower_amount_beside_some_prices_does_not_replace_them():
    fees = ["", " <span class=bond>$400</span>"] * 3
    found = columns(*(f"<p><span class=rent>$9{n}0</span>{fee}</p>" for n, fee in enumerate(fees)))
    assert [f"$9{n}0" for n in range(6)] in found.values()


def test_numbers_on_two_lines_and_labels_in_a_row_stay_apart():
    assert grid("101<br>102", "103", "104<br>105<br>106")["when"] == ["101; 102", "103", "104; 105; 106"]
    rows = ["oak", "tin light", "reed home camp", "felt"]
    found = columns(
        *(f"<p class=tags>{''.join(f'<a href=/t/{tag}>{tag}</a> ' for tag in row.split())}</p>" for row in rows)
    )
    assert found["tags"] == ["oak", "tin, light", "reed, home, camp", "felt"]


def details(bodies, listed):
    shelf = Shelf({f"/item/{n}": f"<h1>{NAMES[n]}</h1>{body}" for n, body in enumerate(bodies)})
    return by_column([row.detail_cells for row in rows_of(items(*listed), shelf=shelf)])


def test_a_notice_on_some_detail_pages_is_kept():
    bodies = [f"<p>Code: K{n}</p>" + "<div>Withdrawn from sale.</div>" * (n in (1, 4)) for n in range(6)]
    assert ["", "Withdrawn from sale.", "", "", "Withdrawn from sale.", ""] in details(bodies, [""] * 6).values()


def test_a_detail_field_repeats_the_list_only_if_every_row_agrees():
    listed = [f"<p class=price>${n}5</p>" for n in range(6)]
    assert details([f"<p>Price: ${n}5</p>" for n in range(6)], listed) == {}
    prices = ["$05", "$15", "-$25", "$35", "$45", "$55"]
    assert details([f"<p>Price: {price}</p>" for price in prices], listed) == {"detail_price": prices}


def test_a_record_that_is_several_tables_keeps_the_text_of_each():
    lines = [(name, f"By Keeper {n}", f"Shown in hall {n} until the end of the month.") for n, name in enumerate(NAMES)]
    html = "".join(f"<table><tr><td>{text}</table>" for own in lines for text in own)
    rows = rows_of(f"<div>{html}</div>", "table", siblings=3)
    assert [tuple(cell.value for cell in row.cells.values()) for row in rows] == lines


@pytest.mark.parametrize(
    "markup",
    [
        '<a href="/item/{n}"><img src="/{n}.jpg">{badge}</a>',
        '<p class="ui-label--cta">{badge}</p>',
        '<div role="button" aria-expanded="false"><b>Lot {n} of the sale</b> <small>{badge}</small></div>',
    ],
)
def test_a_badge_that_some_records_have_is_no_control(markup):
    found = columns(*(markup.format(n=n, badge="<span>Outlet</span>" * (n % 2)) for n in range(6)))
    assert ["", "Outlet"] * 3 in found.values()


def test_buttons_whose_words_differ_only_in_their_order_are_kept():
    routes = ["Oxby to Ely", "Ely to Oxby"] * 3
    assert routes in columns(*(f"<button>{route}</button>" for route in routes)).values()


def test_words_on_a_button_that_one_record_has_are_kept():
    found = columns(*["<p>Oxby</p>"] * 5, "<p>Oxby</p><div><button>Marram Lettings</button></div>")
    assert [""] * 5 + ["Marram Lettings"] in found.values()


def test_a_link_that_few_records_have_keeps_its_address():
    link = '<li><a href="/item/{0}">{1} {0}</a><p>Oxby</p>'
    menu = '<div><a class=btn href="https://menus.example.org/{}">Menu</a></div>'
    html = "".join(link.format(n, NAMES[n % 6]) + menu.format(n) * (n < 3) for n in range(12))
    assert table(f"<ul>{html}</ul>")["menu_url"] == [f"https://menus.example.org/{n}" for n in range(3)] + [""] * 9


def test_two_links_with_the_same_words_both_keep_their_addresses():
    link = '<div class="{0}"><a class=btn href="https://{0}.example.org/{1}">Download</a></div>'
    found = columns(*(link.format("plan", n) + f"<p>{n} MB</p>" + link.format("deed", n) for n in range(6)))
    for host in ("plan", "deed"):
        assert [f"https://{host}.example.org/{n}" for n in range(6)] in found.values()


def test_of_two_records_each_keeps_its_own_last_words_before_a_colon():
    found = columns("<p><label>Bring these:</label></p>", "<p><label>Ask for this:</label></p>")
    assert list(found.values()) == [["Bring these:", "Ask for this:"]]


@pytest.mark.parametrize("word", ["and", "und"])
def test_links_that_a_conjunction_joins_are_one_value(word):
    link = '<a href="/by/{0}">{0} Moss</a>'
    crews = [["Ada", "Ben"]] * 4 + [["Ada"], ["Ada", "Ben"]]
    lines = (f" {word} ".join(map(link.format, crew)) for crew in crews)
    found = columns(*(f"<div>{line} | <time>{n + 2} days ago</time></div>" for n, line in enumerate(lines)))
    assert [f" {word} ".join(f"{name} Moss" for name in crew) for crew in crews] in found.values()


def details_of(page):
    shelf = Shelf({f"/item/{n}": f"<h1>{NAMES[n]}</h1>{page(n)}" for n in range(6)})
    return by_column([row.detail_cells for row in rows_of(items(*[""] * 6), shelf=shelf)])


def test_a_value_that_ends_in_a_colon_stays_with_its_caption():
    levels = ["high:", "high:", "low:"] * 2
    found = details_of(lambda n: f"<b>priority</b>: <i>{levels[n]}</i> To be fixed soon.<br><b>found in</b>: 0.{n}")
    assert [value.split()[0] for value in found["priority"]] == levels


def test_the_rows_of_a_table_with_a_header_are_no_teasers_for_linking_to_other_records():
    def page(n):
        rows = "".join(f'<tr><td><a href="/item/{n + 10 * k}">Part No {n + 10 * k}</a><td>{k}' for k in (1, 2))
        return f"<p>{'A long text of its own. ' * 9}</p><table><tr><th>Part<th>Quantity{rows}</table>"

    assert "Part | Quantity; Part No 10 | 1; Part No 20 | 2" in [values[0] for values in details_of(page).values()]


def test_links_after_a_caption_and_a_bracket_are_no_teasers():
    def page(n):
        line = '<li>{}: {{ <a href="/item/{}">Step No {}</a> <a href="/item/9{}">Last step</a> }}'
        lines = (line.format(caption, n + k, n + k, k) for caption, k in (("Stage", 10), ("Task", 20)))
        return f"<p>{'A long text of its own. ' * 9}</p><ul>{''.join(lines)}</ul>"

    assert "Step No 10" in details_of(page)["stage"][0]


def test_captions_that_differ_only_in_a_vowel_sign_are_two_columns():
    found = columns(*(f"<p><b>{caption}:</b> {n + 10}</p>" for n, caption in enumerate(["दिन", "दान"] * 3)))
    assert found == {"दिन": ["10", "", "12", "", "14", ""], "दान": ["", "11", "", "13", "", "15"]}


def test_the_upper_end_of_a_range_of_prices_is_no_negative_amount():
    amount = '<span class="amount"><bdi><span class="symbol">$</span>{}.00</bdi></span>'
    prices = [amount.format(20 + n) + f" – {amount.format(200)}" * (n == 4) for n in range(6)]
    found = columns(*(f'<span class="price">{price}</span>' for price in prices))
    assert found == {"price": ["$20.00", "$21.00", "$22.00", "$23.00", "$24.00 – $200.00", "$25.00"]}
