"""Captions leave the values and name the columns; failing them the markup does, and then the values."""

import pytest
from tabulating import NAMES, Shelf, by_column, columns, items, rows_of, table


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
