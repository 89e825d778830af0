"""Captions leave the values and name the columns; failing them the markup does, and then the values."""

import numpy as np
import pytest
from tabulating import NAMES, Shelf, by_column, columns, items, rows_of, table

from segmenter.models.classifiers import by_name


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Made in: {}</p>",
        "<p><b>Made in:</b> {}</p>",
        "<p><b>Made in</b>: {}</p>",
        "<p>Made in <i>{}</i></p>",
        "<dl><dt>Made in</dt><dd>{}</dd></dl>",
        "<table><tr><th>Made in</th><td>{}</td></tr></table>",
        "<table><tr><td>Made in</td><td>{}</td></tr></table>",
        '<div><div class="field-label">Made in</div><div class="town">{}</div></div>',
    ],
)
def test_a_caption_names_its_value(markup):
    assert columns(*map(markup.format, ("Oxby", "Ely", "Oxby"))) == {"made_in": ["Oxby", "Ely", "Oxby"]}


@pytest.mark.parametrize("pair", ["<p>{}: {}</p>", "<p><b>{}:</b> {}</p>", "<div><span>{}</span><span>{}</span></div>"])
def test_values_follow_their_captions_in_any_order(pair):
    def facts(**values):
        return "<div>" + "".join(pair.format(name, value) for name, value in values.items()) + "</div>"

    assert columns(
        facts(Wood="cedar", Finish="wax", Maker="Holt"),
        facts(Maker="Reeve", Wood="ash"),
        facts(Finish="oil", Maker="Marsh"),
    ) == {"wood": ["cedar", "ash", ""], "finish": ["wax", "", "oil"], "maker": ["Holt", "Reeve", "Marsh"]}


def test_a_caption_with_no_value_does_not_take_the_next_line():
    lines = "<p><b>Fax:</b> {}<br>{}</p>"
    found = columns(
        lines.format("555-0101", "a@x.org"), lines.format("", "b@x.org"), lines.format("555-0103", "c@x.org")
    )
    assert found == {"fax": ["555-0101", "", "555-0103"], "email": ["a@x.org", "b@x.org", "c@x.org"]}


def test_a_colon_in_titles_makes_no_caption():
    titles = ["Re: Kiln repairs", "Re: Glazes", "Re: Wheel for sale"]
    html = "".join(
        f'<li><a href="/post/{n}">{title}</a> <time>2031-04-0{n + 1}</time>' for n, title in enumerate(titles)
    )
    assert table(html)["title"] == titles


def test_a_label_after_a_number_names_it():
    body = "<div><b>{}</b><div>Replies</div></div><div><b>{}</b> views</div>"
    assert columns(body.format(3, 40), body.format(0, 7)) == {"replies": ["3", "0"], "views": ["40 views", "7 views"]}


@pytest.mark.parametrize(
    ("markup", "values", "name"),
    [
        ('<p itemprop="datePublished" class="town">{}</p>', ("May", "June"), "date_published"),
        ('<p class="mt-2 card__seller-name">{}</p>', ("Holt", "Reeve"), "seller"),
        ('<p class="verlag">{}</p>', ("Holt", "Reeve"), "verlag"),
        ('<p data-label="Sold by">{}</p>', ("Holt", "Reeve"), "sold_by"),
        ("<p>by <i>{}</i></p>", ("Holt", "Reeve"), "author"),
        ('<p class="text-muted css-1x9k">{}</p>', ("£4.50", "£12"), "price"),
        ("<p>{}</p>", ("3 March 2031", "19 May 2031"), "date"),
        ("<p>{}</p>", ("a@x.org", "b@x.org"), "email"),
        ("<p>Автор: {}</p>", ("Ида", "Том"), "автор"),
        ("<p>Detail URL: {}</p>", ("none", "soon"), "detail_url_2"),
    ],
)
def test_names(markup, values, name):
    assert columns(*map(markup.format, values)) == {name: list(values)}


def test_a_caption_on_the_detail_pages_names_a_list_column():
    makers = ["Holt", "Reeve"]
    shelf = Shelf({f"/item/{n}": f"<h1>{NAMES[n]}</h1><dl><dt>Maker<dd>{m}</dl>" for n, m in enumerate(makers)})
    rows = rows_of(items(*(f"<p>{maker}</p>" for maker in makers)), shelf=shelf)
    assert by_column([row.cells for row in rows]) == {"title": NAMES[:2], "maker": makers}


def test_a_single_record_has_named_columns():
    assert columns('<p class="price">$9</p><p><b>Made in:</b> Oxby</p><button>Add to basket</button>') == {
        "price": ["$9"],
        "made_in": ["Oxby"],
    }


def test_a_class_does_not_call_a_date_a_description():
    found = columns(*(f'<p class="description">{day} May 2021</p>' for day in (3, 11, 27)))
    assert list(found) == ["date"]


@pytest.mark.parametrize("name", ["test-id", "opright", "ofesi"])
def test_a_class_that_means_nothing_is_no_name(name):
    found = columns(*(f'<p class="{name}">{value}</p>' for value in ("Qx", "Vv", "Zk")))
    assert list(found.values()) == [["Qx", "Vv", "Zk"]]
    assert name.replace("-", "_") not in found


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (("£19 a night", "£27 a night", "£8 a night"), "price"),
        (("In stock", "Out of stock", "In stock"), "status"),
        (("12 Kiln Road", "3 Ferry Lane", "40 Quay Street"), "address"),
        (("4.3", "3.9", "4.8"), "rating"),
        (("2h 07m", "1h 32m", "3h 00m"), "duration"),
    ],
)
def test_the_form_of_the_values_names_them(values, name):
    assert columns(*(f"<div>{value}</div>" for value in values)) == {name: list(values)}


def test_a_label_that_names_its_record_is_no_caption():
    control = '<p class="price">$9</p><label for=q{0}>Quantity of {1}</label><input id=q{0} value=1>'
    assert list(columns(*(control.format(n, name) for n, name in enumerate(NAMES)))) == ["price"]


def test_of_two_dates_the_one_that_stands_alone_is_the_date():
    body = "<p><b>Nov {}, 2031</b></p><div>Posted Oct {}, 2031 11:47 AM</div>"
    assert columns(*(body.format(n, n + 9) for n in (1, 2, 3)))["date"] == [f"Nov {n}, 2031" for n in (1, 2, 3)]


def test_a_stop_after_a_link_leaves_it_the_title():
    people = {"Ida Marsh": "Clerk of Oxby 1957 (Works)", "Tom Holt": "Mayor of Ely 2003 (Parks)", "Una Reeve": "Warden"}
    html = "".join(
        f'<li><a href="/who/{n}">{name}</a>. <small>{post}.</small>' for n, (name, post) in enumerate(people.items())
    )
    assert table(html)["title"] == [f"{name}." for name in people]


def test_words_for_a_price_just_before_it_are_its_caption():
    body = "<div>Ida {0} / <i>Published 199{0}</i> <br>Our Price <b>${0}.95</b> <font>You Save ${0}.00</font></div>"
    found = columns(*map(body.format, (6, 7, 8)))
    assert found["our_price"] == ["$6.95", "$7.95", "$8.95"]
    assert list(columns(*(f'<div><a href="/club">Club price</a> ${n}.95</div>' for n in (1, 2, 3)))) == ["club_price"]


def test_a_caption_that_opens_only_some_descriptions_is_not_their_name():
    texts = ["The set includes: a jug and six cups", "A tall lamp for a porch", "The set includes: two lids and a pan"]
    assert list(columns(*(f'<div class="desc">{text}</div>' for text in (*texts, "A mat of reeds")))) == ["description"]


def test_the_price_of_a_subscription_is_no_reduction():
    offer = '<div><div class="pitch">Subscribe and save</div><div class="offer-price">${}.00</div></div>'
    found = columns(*(f"<div><span>${n}.00</span></div>" + offer.format(n - 5) * (n < 40) for n in (20, 30, 40, 50)))
    assert found["price"] == ["$20.00", "$30.00", "$40.00", "$50.00"]
    assert "old_price" not in found


def test_a_former_price_does_not_borrow_the_caption_of_both_prices():
    prices = [("$59.00", "$49.00"), ("$99.00", "$79.00"), ("$30.00", "$25.00"), ("", "$45.00")]
    shown = [f'<div><span class="was">{old}</span> <span class="price">{new}</span></div>' for old, new in prices]
    pages = {f"/item/{n}": f"<h1>{NAMES[n]}</h1><b>Price:</b>{one}" for n, one in enumerate(shown)}
    found = table(items(*shown), shelf=Shelf(pages))
    assert list(zip(found["old_price"], found["price"], strict=True)) == prices


def test_a_link_to_the_next_message_lends_no_caption():
    pages = {
        f"/item/{n}": f'<h1>{name}</h1><ul><li>Next by date: <a href="/item/9">{name}</a></ul>'
        for n, name in enumerate(NAMES[:3])
    }
    assert table(items("", "", ""), shelf=Shelf(pages))["title"] == NAMES[:3]


def test_the_titles_of_tables_name_no_column_though_a_blank_header_is_before_them():
    def listed(area, names):
        rows = "".join(f'<tr><td></td><td><a href="/{name[:3]}">{name}</a><td>{len(name)}' for name in names)
        return f"<table><thead><tr><th></th><th>{area}<th>Stock</thead><tbody>{rows}</table>"

    found = table(listed("Oxby", NAMES[:3]) + listed("Ely", NAMES[3:]), "tbody tr")
    assert found["title"] == NAMES


def test_of_two_columns_that_the_markup_calls_alike_the_first_gets_the_name():
    body = '<div class="location">Oxby {0}</div><p class="location">Ely{0}, MN</p>'
    assert columns(*map(body.format, (1, 2, 3)))["location"] == ["Oxby 1", "Oxby 2", "Oxby 3"]


@pytest.mark.parametrize(
    ("values", "name"),
    [(("Berlin", "London", "Paris"), "location"), (("Holt GmbH", "Reeve Ltd", "Marsh Inc"), "company")],
)
def test_well_known_words_name_their_column(values, name):
    assert columns(*(f"<div>{value}</div>" for value in values)) == {name: list(values)}


@pytest.mark.parametrize(
    ("name", "values"),
    [("author", ("3 May 2031", "9 June 2031")), ("date", ("https://a.example.org/", "https://b.example.org/"))],
)
def test_a_class_gives_no_name_that_the_values_rule_out(name, values):
    found = columns(*(f'<p class="{name}">{value}</p>' for value in values))
    assert list(found.values()) == [list(values)]
    assert name not in found


def test_a_second_column_of_a_kind_is_named_for_its_class_or_its_header():
    found = columns(*(f'<p class="price">${n}9</p><div class="card-monthly">${n}</div>' for n in (1, 2, 3)))
    assert list(found) == ["price", "monthly_price"]
    rows = "".join(
        f"<tr class=r><td><a href=/{n}>{NAMES[n]}</a><div class=x>{n + 1} May 2031</div><td>{n + 5} May 2031"
        for n in range(3)
    )
    assert list(table(f"<table><tr><th>Job title<th>Date{rows}</table>", "tr.r")) == [
        "job_title",
        "job_title_date",
        "date",
    ]


def test_the_words_that_were_searched_for_are_no_caption():
    html = '<input name=q value="Holt">' + items(
        *(f"<p><b>Holt:</b> papers of {town}</p>" for town in ("Oxby", "Ely", "Rye"))
    )
    assert [f"Holt: papers of {town}" for town in ("Oxby", "Ely", "Rye")] in table(html).values()


def test_a_stored_model_with_fewer_features_gets_those_alone():
    rows = np.array([[1, 2, 3]])
    assert by_name(rows, ("a", "b", "c"), ("c", "a")).tolist() == [[3, 1]]
