"""The fields of detail pages."""

import gc
import json

import pytest
import samples
from tabulating import NAMES, SITE, Shelf, by_column, items, rows_of

import segmenter
from segmenter.page import Page
from segmenter.pipeline.reading import details as details_module
from segmenter.pipeline.reading import tabulating
from segmenter.pipeline.reading.tabulating import Tabulator
from segmenter.templates.fields.read.linked_data import linked_data

TOP = '<div><a href="/">Home</a> <a href="/sale">Sale</a> <span>Free delivery this week</span></div>'
BOTTOM = "<div><p>Fen Crafts Limited</p><p>Open: every day</p></div>"
WOODS = ["cedar", "ash", "willow", "elm"]
STORY = "is made in a shed by the river, from timber that has dried for three winters under a tin roof."


def fields(*bodies, listed=""):
    pages = {f"/item/{n}": f"{TOP}<h1>{NAMES[n]}</h1>{body}{BOTTOM}" for n, body in enumerate(bodies) if body}
    html = TOP + items(*(listed.format(n=n) for n in range(len(bodies)))) + BOTTOM
    return by_column([row.detail_cells for row in rows_of(html, shelf=Shelf(pages))])


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize(
    "markup",
    [
        "<dl><dt>Wood<dd>{}<dt>Code<dd>K{}</dl>",
        "<table><tr><td>Wood<td>{}<tr><td>Code<td>K{}</table>",
        "<p><b>Wood:</b> {}<br><b>Code:</b> K{}</p>",
        "<ul><li><em>Wood</em>: {}<li><em>Code</em>: K{}</ul>",
        "<p>Wood: {}</p><p>Code: K{}</p>",
    ],
)
def test_captioned_values_are_named_and_the_frame_is_left_out(markup, count):
    found = fields(*(markup.format(WOODS[n], n) for n in range(count)))
    assert found == {"wood": WOODS[:count], "code": [f"K{n}" for n in range(count)]}


def test_properties_that_differ_from_page_to_page_keep_their_names():
    def properties(**values):
        return "<table>" + "".join(f"<tr><th>{name}<td>{value}" for name, value in values.items()) + "</table>"

    assert fields(
        properties(Wood="cedar", Height="40 cm"),
        properties(Fuel="oil", Height="25 cm"),
        properties(Height="9 cm", Wood="ash"),
    ) == {"wood": ["cedar", "", "ash"], "height": ["40 cm", "25 cm", "9 cm"], "fuel": ["", "oil", ""]}


def test_a_list_of_labelled_values_is_not_one_value_though_its_length_varies():
    def facts(**values):
        return "<ul>" + "".join(f"<li><label>{name}</label><span>{value}</span>" for name, value in values.items())

    found = fields(
        facts(Wood="cedar from Ely", Made="12 May 2021", Finish="three coats of wax"),
        facts(Wood="ash from Oxby", Made="3 June 2022"),
        facts(Wood="elm from Holt", Made="9 April 2020", Finish="two coats of oil"),
    )
    assert found["wood"] == ["cedar from Ely", "ash from Oxby", "elm from Holt"]
    assert found["finish"] == ["three coats of wax", "", "two coats of oil"]


def test_paragraphs_are_one_description():
    texts = [[f"Piece {n}.{k} {STORY}" for k in range(n + 1)] for n in range(3)]
    found = fields(*("<div>" + "".join(f"<p>{text}</p>" for text in page) + "</div>" for page in texts))
    assert found == {"description": [" ".join(page) for page in texts]}


def test_repeats_of_the_list_are_left_out_and_a_clashing_name_gets_a_prefix():
    body = '<p class="price">${0}.50</p><p class="stock">{0} left in Oxby</p>'
    found = fields(*map(body.format, range(2)), listed='<p class="price">${n}.50</p><p class="stock">{n} left</p>')
    assert found == {"detail_stock": ["0 left in Oxby", "1 left in Oxby"]}


@pytest.mark.parametrize(
    "box",
    [
        '<section class="related"><p>{name}</p><p>${other}.00</p></section>',
        '<div><div><a href="/item/{other}">{name}</a><p>${other}.00</p></div>'
        '<div><a href="/item/9">Peg</a><p>$1</p></div></div>',
        '<div><h4><a href="/item/{other}">{name}</a></h4><p>${other}.00</p></div>',
        '<p>Next: <a href="/item/{other}">{name}</a></p>',
        "<nav><span>Shop</span> <span>{name}</span></nav>",
    ],
)
def test_related_items_and_navigation_are_left_out(box):
    bodies = (f"<p>Wood: {WOODS[n]}</p>" + box.format(other=n + 1, name=NAMES[n + 1]) for n in range(3))
    assert fields(*bodies) == {"wood": WOODS[:3]}


def test_json_ld_adds_what_the_page_does_not_show():
    def body(n):
        product = {"@type": "Product", "name": NAMES[n], "material": WOODS[n], "brand": {"name": f"Maker {n}"}}
        product["offers"] = [{"price": 4.5 + n, "availability": f"https://schema.org/{('InStock', 'SoldOut')[n]}"}]
        graph = {"@graph": [{"@type": "WebSite", "name": "Fen Crafts"}, product]}
        return f'<p>Wood: {WOODS[n]}</p><script type="application/ld+json">{json.dumps(graph)}</script>'

    assert fields(body(0), body(1)) == {
        "wood": WOODS[:2],
        "brand": ["Maker 0", "Maker 1"],
        "price": ["4.5", "5.5"],
        "availability": ["InStock", "SoldOut"],
    }


@pytest.mark.parametrize("text", ["{", "[1, null]", '{"@graph": 3}', "[" * 100_000, '{"name": "\\ud83d"}'], ids=len)
def test_malformed_json_ld_says_nothing(text):
    assert linked_data(Page(f'<script type="application/ld+json">{text}</script><p>x</p>')) == {}


def test_a_failed_page_leaves_its_record_without_detail_fields():
    assert fields("<p>Wood: cedar</p>", "", "<p>Wood: ash</p>") == {"wood": ["cedar", "", "ash"]}


def test_detail_cells_know_the_leaves_of_their_page():
    pages = {f"/item/{n}": f"<h1>{NAMES[n]}</h1><dl><dt>Wood<dd>{WOODS[n]}</dl>" for n in range(2)}
    cell = rows_of(items("", ""), shelf=Shelf(pages))[1].detail_cells["wood"]
    assert [Page(pages["/item/1"]).leaves[index].text for index in cell.leaves] == ["ash"]


def test_many_pages_are_read_in_batches_with_the_same_columns(monkeypatch):
    monkeypatch.setattr(tabulating, "_BATCH_NODES", 200)
    monkeypatch.setattr(details_module, "_KEPT_NODES", 50)
    count = 205
    pages = {f"/item/{n}": f"<h1>Peg {n}</h1><p>Code: K{n}</p><div>shelf {n % 7}</div>" for n in range(count)}
    shelf, tabulator = Shelf(pages), Tabulator()
    rows = rows_of(
        "".join(f'<li><a href="/item/{n}">Peg {n}</a>' for n in range(count)), shelf=shelf, tabulator=tabulator
    )
    assert by_column([row.detail_cells for row in rows]) == {
        "code": [f"K{n}" for n in range(count)],
        "shelf": [f"shelf {n % 7}" for n in range(count)],
    }
    assert shelf.asked == [f"{SITE}/item/{n}" for n in range(count)]
    gc.collect()
    assert sum(type(one) is Page and one.url.startswith(f"{SITE}/item/") for one in gc.get_objects()) < 30


@pytest.mark.parametrize("count", [1, 3])
def test_a_section_under_a_heading_is_one_value(count):
    def page(n):
        care = "".join(f"<p>Step {n}.{k} {STORY}</p>" for k in range(n + 2))
        parts = "".join(f"<li>{k + 1} pegs of size {n}" for k in range(n + 2))
        return f"<h2>Care</h2>{care}<h2>Parts</h2><ul>{parts}</ul>"

    assert fields(*map(page, range(count))) == {
        "care": [" ".join(f"Step {n}.{k} {STORY}" for k in range(n + 2)) for n in range(count)],
        "parts": ["; ".join(f"{k + 1} pegs of size {n}" for k in range(n + 2)) for n in range(count)],
    }


def test_a_fact_is_not_glued_to_the_text_after_it():
    found = fields(*(f"<div><p>Wood: {WOODS[n]}</p><p>Piece {n} {STORY}</p></div>" for n in range(3)))
    assert found == {"wood": WOODS[:3], "description": [f"Piece {n} {STORY}" for n in range(3)]}


def test_an_inner_table_keeps_its_rows_and_cells_apart():
    page = "<h2>Sizes</h2><table><tr><th>Size<th>Left<tr><td>S{0}<td>4<tr><td>L{0}<td>{0}</table>"
    assert fields(*map(page.format, range(2))) == {"sizes": [f"Size | Left; S{n} | 4; L{n} | {n}" for n in range(2)]}


PRODUCT = {"@type": "Product", "name": "Cedar stool", "sku": "K1", "offers": {"price": "4.50"}}
STORE = {"@type": "OnlineStore", "name": "Fen Crafts", "telephone": "1", "email": "a@x.org", "address": "Quay 1"}


@pytest.mark.parametrize(
    "data",
    [
        [STORE, PRODUCT],
        {"@graph": [{**PRODUCT, "offers": {"@id": "#o"}}, {"@id": "#o", "price": "4.50"}]},
        {**PRODUCT, "sku": {"@value": "K1"}},
        {"@graph": [{"@type": "WebPage", "mainEntity": PRODUCT}]},
        {"@type": "schema:Product", "schema:name": "Cedar stool", "schema:sku": "K1", "offers": [{"price": "4.50"}]},
    ],
)
def test_every_spelling_of_json_ld_gives_the_same(data):
    page = Page(f'<script type="application/ld+json">{json.dumps(data)}</script><p>x</p>')
    assert linked_data(page) == {"name": "Cedar stool", "sku": "K1", "offers.price": "4.50"}


def test_microdata_adds_what_the_page_does_not_show():
    page = '<div itemscope itemtype="https://schema.org/Product"><meta itemprop="sku" content="K{}"><p>Wood: {}</div>'
    assert fields(*(page.format(n, WOODS[n]) for n in range(2))) == {"wood": WOODS[:2], "sku": ["K0", "K1"]}


def test_one_caption_is_one_column_on_every_page():
    tabulator, captions, found = Tabulator(), ["Wood", "Finish", "Height", "Maker", "Fuel"], []
    for turn in range(12):
        own = [captions[(turn + step) % 5] for step in (2, 0)]
        facts = "<h1>{0}</h1><dl><dt>{1}<dd>{1} {3}<dt>{2}<dd>{2} {3}</dl>"
        shelf = Shelf({f"/item/{n}": facts.format(NAMES[n], *own, 9 * turn + n) for n in range(3)})
        found += [row.detail_cells for row in rows_of(items("", "", ""), shelf=shelf, tabulator=tabulator)]
    assert sorted(tabulator.detail_columns) == sorted(map(str.lower, captions))
    assert all(cell.value.lower().startswith(name) for row in found for name, cell in row.items())


@pytest.mark.parametrize("adds", [False, True])
def test_detail_pages_that_add_nothing_get_a_warning(adds, tmp_path):
    pages = {f"/item/{n}": samples.framed(f"<h1>{samples.title(n)}</h1>{f'<p>Code: K{n}' * adds}") for n in range(6)}
    samples.save(tmp_path, {"/list": samples.listing(range(6)), **pages})
    result = segmenter.extract(f"{samples.ORIGIN}/list", saved=tmp_path, details=True)
    assert [warning.code for warning in result.warnings] == ["no-detail-fields"] * (not adds)


def test_a_calculator_on_every_page_is_left_out_and_the_records_own_form_is_not():
    page = (
        "<form><p><label>Keeper:</label> <input value=K{}><p><label>State:</label> <input value=Open></form>"
        "<div><form><p><label>Years:</label> <input value=30></form></div>"
    )
    assert fields(*map(page.format, range(4))) == {"keeper": ["K0", "K1", "K2", "K3"], "state": ["Open"] * 4}


def test_a_fact_whose_links_look_like_other_records_is_no_teaser():
    row = '<tr><td><img src="/dot.gif" width=8>{}:<td><a href="/item/{}">{}</a>'
    found = fields(
        *(
            f"<table>{row.format('Topic', 70 + n, f'Kind {n}')}{row.format('Area', 80 + n, f'Zone {n}')}</table>"
            for n in range(3)
        )
    )
    assert found == {"topic": ["Kind 0", "Kind 1", "Kind 2"], "area": ["Zone 0", "Zone 1", "Zone 2"]}


def test_a_caption_that_several_sections_have_stays_under_its_own():
    def page(n):
        roles = ["Owner", "Agent", "Clerk"] if n % 2 else ["Owner", "Clerk"]
        return "".join(
            f"<section><h3>{role}</h3><dl><dt>Name<dd>{role[0]}. Holt {n}<dt>Code<dd>{role[0]}{n}</dl></section>"
            for role in roles
        )

    found = fields(*map(page, range(4)))
    assert found["clerk_name"] == [f"C. Holt {n}" for n in range(4)]
    assert found["agent_code"] == ["", "A1", "", "A3"]


def test_an_empty_field_does_not_take_the_next_caption():
    page = "<table><tr><th>Heir<td><th>Watchers<td><tr><th>Wood<td>{}</table>"
    assert fields(*map(page.format, WOODS)) == {"wood": WOODS}


def test_a_table_of_properties_and_values_gives_fields():
    page = "<table><thead><tr><th>Property<th>Value<tbody><tr><td>wood<td>{0}<tr><td>code<td>K{0}</table>"
    assert fields(*map(page.format, WOODS)) == {"wood": WOODS, "code": [f"K{wood}" for wood in WOODS]}


def test_a_list_of_reviews_is_one_cell_whatever_its_length():
    def reviews(n):
        return [(f"{k + 1} May 203{n}", f"Piece {n}.{k} {STORY}") for k in range(n + 1)]

    review = "<div class=opinion><time>{}</time><p>{}</p></div>"
    found = fields(
        *("<h2>Opinions</h2><div>" + "".join(review.format(*one) for one in reviews(n)) + "</div>" for n in range(4))
    )
    assert found == {"opinions": ["; ".join(map(" ".join, reviews(n))) for n in range(4)]}


def test_offers_of_other_records_are_left_out_whatever_their_addresses():
    offer = '<div><a href="/{0}/buy/{1}"><img src="/{0}.jpg"></a><p>{0} {1}</p><p>${1}.00</p></div>'
    bodies = (f"<p>Wood: {wood}</p><div>{''.join(offer.format(wood, k) for k in range(3))}</div>" for wood in WOODS)
    assert fields(*bodies) == {"wood": WOODS}


def test_a_list_that_always_has_the_same_facts_gives_a_column_for_each():
    page = "<h2>Motor</h2><ul><li>{0} valves<li>{0} speed gearbox<li>{0}0 miles a gallon</ul>"
    assert list(fields(*map(page.format, range(3, 7))).values())[2] == [f"{n}0 miles a gallon" for n in range(3, 7)]


def test_a_text_with_its_own_subheadings_and_figures_is_one_value():
    def parts(n):
        return [(f"Step {WOODS[n]} {k}", f"Figure {n}{k}", f"Piece {n}.{k} {STORY}") for k in range(n)]

    part = "<h3>{}</h3><div class=figure>{}</div><p>{}</p>"
    found = fields(
        *(f"<div><p>It {n} {STORY}</p>{''.join(part.format(*one) for one in parts(n))}</div>" for n in range(4))
    )
    assert found == {"description": [" ".join([f"It {n} {STORY}", *map(" ".join, parts(n))]) for n in range(4)]}


def test_a_link_with_the_same_words_on_every_page_gives_its_address():
    page = '<p>Mail: <a href="mailto:{0}@x.org">Write to us</a></p><div><a href="https://{0}.example.net/">Homepage</a></div>'
    assert fields(*map(page.format, WOODS)) == {
        "mail": [f"mailto:{wood}@x.org" for wood in WOODS],
        "homepage_url": [f"https://{wood}.example.net/" for wood in WOODS],
    }


def test_linked_data_name_the_value_that_the_page_shows():
    def body(n):
        data = json.dumps({"@type": "Product", "offers": {"price": f"{n}9.5"}, "material": WOODS[n]})
        return f'<div>${n}.00</div><p>{WOODS[n]}</p><h4>${n}9.50</h4><script type="application/ld+json">{data}</script>'

    found = fields(*map(body, (0, 1, 2, 3)))
    assert (found["price"], found["material"]) == ([f"${n}9.50" for n in range(4)], WOODS)


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        ("<div class=banner>Free delivery this week</div>", "<div>Fen Crafts Limited, Oxby</div>"),
        ("<div><b>Call us:</b> 0113 496 0100</div>", "<dl><dt>Opening hours<dd>9 to 5<dt>VAT number<dd>GB 123</dl>"),
        ("<div><span>Basket: {0} items</span></div>", "<p>Page made in 0.{0} seconds</p>"),
        ("<img src=/logo.png>", '<div><label>Newsletter</label><input name=mail value="Your email"></div>'),
    ],
)
def test_a_single_page_is_compared_with_the_list_page(top, bottom):
    own = "<div><h1>Cedar stool</h1><p>Wood: cedar</p><dl><dt>Town<dd>Oxby</dl></div>"
    filters = '<div><label>Town</label><a href="?town=1">Oxby</a></div><p>Wood: cedar</p>'
    shelf = Shelf({"/item/0": top.format(23) + own + bottom.format(23)})
    rows = rows_of(top.format(7) + filters + items("") + bottom.format(7), shelf=shelf)
    assert by_column([row.detail_cells for row in rows]) == {"wood": ["cedar"], "town": ["Oxby"]}


OWNERS, AGENTS = ["Ida Marsh", "", "Tom Holt", "", "Eva Frost", "Ned Vane"], ["Una Reed", "Sam Pike", "Ann Lowe"] * 2


@pytest.mark.parametrize(
    "row",
    [
        "<div class=row><div class=col-4>{}</div><div class=col-8>{}</div></div>",
        "<div class=key>{}</div><div class=value>{}</div>",
        "<table><tr><td>{}<td>:<td>{}</table>",
        "<li><span class=key>{}</span> <span class=value>{}</span></li>",
        "<div><div><label>{}</label></div><div><p>{}</p></div></div>",
    ],
)
def test_a_caption_whose_box_is_empty_does_not_take_the_next_caption(row):
    facts = ({"Owner": OWNERS[n], "Agent": AGENTS[n], "Fee": f"£{n + 1}5"} for n in range(6))
    found = fields(*("".join(row.format(*fact) for fact in own.items()) for own in facts))
    assert found == {"owner": OWNERS, "agent": AGENTS, "fee": [f"£{n + 1}5" for n in range(6)]}


@pytest.mark.parametrize("caption", ["<th>{}</th>", "<td><b>{}</b></td>"])
def test_values_are_read_under_the_captions_in_the_row_above_them(caption):
    first, second = ("".join(map(caption.format, pair)) for pair in (("Owner", "Agent"), ("Wood", "Fee")))
    table = f"<table><tr>{first}<tr><td>{{}}<td>{{}}<tr>{second}<tr><td>{{}}<td>£{{}}5</table>"
    found = fields(*(table.format(OWNERS[n], AGENTS[n], WOODS[n], n + 1) for n in range(4)))
    assert found == {"owner": OWNERS[:4], "agent": AGENTS[:4], "wood": WOODS, "fee": ["£15", "£25", "£35", "£45"]}


def test_numbers_in_a_list_are_told_apart_by_their_icons():
    numbers = {
        "phone": [f"0113 496 010{n}" if n % 3 else "" for n in range(6)],
        "fax": [f"0113 496 020{n}" if n % 2 else "" for n in range(6)],
        "mobile": [f"07700 90000{n}" for n in range(6)],
    }
    item = '<li><i class="fa fa-{}"></i> {}'
    lists = ("".join(item.format(kind, own[n]) for kind, own in numbers.items() if own[n]) for n in range(6))
    assert fields(*(f"<ul>{own}</ul>" for own in lists)) == numbers


def test_an_item_of_a_list_is_no_caption_of_the_next_and_keeps_its_cross():
    item = '<li><i class="fa fa-{}"></i> {}'
    things = ("Parking", "Garden", "Pets")
    lists = ("".join(item.format("check" if (n + k) % 2 else "times", things[k]) for k in range(3)) for n in range(4))
    first, second, *_ = zip(*fields(*(f"<ul>{own}</ul>" for own in lists)).values(), strict=True)
    assert (first, second) == (("✗ Parking", "Garden", "✗ Pets"), ("Parking", "✗ Garden", "Pets"))


def test_the_descriptions_of_one_term_stay_apart():
    agents = [["Una Reed"], ["Sam Pike", "Ann Lowe"], ["Ida Marsh", "Tom Holt", "Eva Frost"], ["Ned Vane"]]
    found = fields(
        *(f"<dl><dt>Agents<dd>{'<dd>'.join(own)}<dt>Wood<dd>{WOODS[n]}</dl>" for n, own in enumerate(agents))
    )
    assert found["agents"] == [", ".join(own) for own in agents]


def test_a_caption_in_a_box_after_its_value_names_that_value():
    box = "<div class=fact><h4>{}</h4><small>{}</small></div>"
    people = ["Ida Marsh", "Tom Holt", "Eva Frost", "Ned Vane"]
    found = fields(*(box.format(people[n], "Owner") + box.format(WOODS[n], "Wood") for n in range(4)))
    assert found == {"owner": people, "wood": WOODS}


def test_a_heading_that_spans_rows_names_the_captions_of_all_of_them():
    part = "<tr><th rowspan=2>{}<th>Name<td>{}<tr><th>Wood<td>{}"
    people = ["Ida Marsh", "Tom Holt", "Eva Frost", "Ned Vane"]
    woods = ["", "oak", "", "lime"]
    parts = (part.format("Owner", people[n], WOODS[n]) + part.format("Agent", AGENTS[n], woods[n]) for n in range(4))
    found = fields(*(f"<table>{own}</table>" for own in parts))
    assert found == {"owner_name": people, "owner_wood": WOODS, "agent_name": AGENTS[:4], "agent_wood": woods}


def test_a_colon_in_a_cell_of_its_own_ends_a_caption():
    rows = "<table><tr><td>Owner<td>:<td>{}<tr><td>Agent<td>:<td>{} Works<tr><td>Fee<td>:<td>{}5</table>"
    found = fields(*(rows.format(OWNERS[n], NAMES[n - 1], n + 1) for n in range(6)))
    assert (found["owner"], found["agent"]) == (OWNERS, [f"{NAMES[n - 1]} Works" for n in range(6)])
