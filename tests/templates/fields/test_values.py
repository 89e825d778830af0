"""One value to a cell, and a gap where a record has none."""

import pytest
from tabulating import NAMES, SITE, columns, items, rows_of, table

from segmenter.page import Page, Span


def test_a_missing_value_leaves_a_gap_and_shifts_nothing():
    assert columns(
        '<p class="price">$9</p><p class="rating">4.1 stars</p>',
        '<p class="badge">Sale</p><p><s>$30</s></p><p class="price">$24</p>',
        '<p class="badge">New</p><p class="price">$7</p><p class="rating">3.9 stars</p>',
    ) == {
        "badge": ["", "Sale", "New"],
        "old_price": ["", "$30", ""],
        "price": ["$9", "$24", "$7"],
        "rating": ["4.1 stars", "", "3.9 stars"],
    }


def test_a_reduced_price_stays_in_the_price_column():
    plain = '<p><span class="amount">${}</span></p>'
    reduced = '<p><del><span class="amount">$30</span></del> <ins><span class="amount">$24</span></ins></p>'
    assert columns(plain.format(9), reduced, plain.format(7)) == {
        "price": ["$9", "$24", "$7"],
        "old_price": ["", "$30", ""],
    }


def test_a_title_is_one_column_with_or_without_its_link():
    html = "<ul><li><a href=/a>Cedar stool</a><p>1998</p><li>Tin lantern<p>2004</p><li><a href=/c>Horn spoon</a><p>2011"
    assert table(html) == {"title": ["Cedar stool", "Tin lantern", "Horn spoon"], "year": ["1998", "2004", "2011"]}


def test_a_wrapper_that_only_some_records_have_changes_nothing():
    inner = '<h3>{}</h3><p class="town">{}</p>'
    html = f"<li><a href=/a>{inner.format('Cedar stool', 'Oxby')}</a><li>{inner.format('Tin lantern', 'Fenmouth')}"
    assert table(html) == {"title": NAMES[:2], "town": ["Oxby", "Fenmouth"]}


def test_loose_lines_align_by_their_looks():
    html = (
        "<p><b>Ida Marsh</b><br>12 Kiln Road<br>555-0142<br><b>Tom Reeve</b><br>555-0177<br>"
        "<b>Ana Holt</b><br>3 Ferry Lane<br>555-0108</p>"
    )
    assert table(html, (Span(0, 3), Span(3, 5), Span(5, 8))) == {
        "title": ["Ida Marsh", "Tom Reeve", "Ana Holt"],
        "address": ["12 Kiln Road", "", "3 Ferry Lane"],
        "phone": ["555-0142", "555-0177", "555-0108"],
    }


def test_a_record_may_be_several_siblings():
    html = "<dl><dt><a href=/a>Cedar stool</a><dd>1998<dt><a href=/b>Tin lantern</a><dd>2004</dl>"
    assert table(html, "dt, dd", siblings=2) == {"title": NAMES[:2], "year": ["1998", "2004"]}


@pytest.mark.parametrize("mark", ["<b>{}</b>", "<mark>{}</mark>", '<span class="highlight">{}</span>'])
def test_highlighted_words_do_not_split_a_value(mark):
    texts = [
        "Made of {} from the northern hills, and oiled twice.",
        "{} is kept out of this one altogether.",
        "A drift{} frame with a {} lid and brass pins.",
        "Nothing in this summary was searched for.",
        "Turned from a single piece of {} by hand.",
    ]
    found = columns(*(f'<p class="summary">{text.replace("{}", mark.format("wood"))}</p>' for text in texts))
    assert found == {"summary": [text.replace("{}", "wood") for text in texts]}


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("<span>$</span><span>{}</span><span>.</span><span>50</span>", "${}.50"),
        ("<span>{}</span><sup>,50</sup> <span>€</span>", "{},50 €"),
        ("<span>${}</span> – <span>$99</span>", "${} – $99"),
    ],
)
def test_a_price_in_pieces_is_one_value(markup, value):
    found = columns(*(f"<div>{markup.format(n)} <i>{colour}</i></div>" for n, colour in ((4, "red"), (12, "ash"))))
    assert found == {"price": [value.format(4), value.format(12)], "text": ["red", "ash"]}


def test_two_values_with_no_space_between_them_are_not_glued():
    found = columns(
        *(f'<span class="town">{t}</span><span class="year">{y}</span>' for t, y in (("Oxby", 1998), ("Ely", 2004)))
    )
    assert found == {"town": ["Oxby", "Ely"], "year": ["1998", "2004"]}


def test_repeated_values_make_one_column():
    def tags(*names):
        return '<p class="tags">' + ", ".join(f'<a href="/tag/{name}">{name}</a>' for name in names) + "</p>"

    assert columns(tags("oak"), tags("tin", "light", "camp"), tags("reed", "home")) == {
        "tags": ["oak", "tin, light, camp", "reed, home"]
    }


def test_counts_of_different_things_are_not_repeats():
    def facts(*texts):
        return "<ul>" + "".join(f"<li>{text}</li>" for text in texts) + "</ul>"

    assert columns(facts("3 rooms", "2 baths"), facts("1 bath"), facts("5 rooms", "3 baths"), facts("2 rooms")) == {
        "rooms": ["3 rooms", "", "5 rooms", "2 rooms"],
        "baths": ["2 baths", "1 bath", "3 baths", ""],
    }


def test_separators_are_trimmed_but_signs_are_kept():
    found = columns("<p><i>Oxby</i> | -4 |</p>", "<p><i>Ely</i> | -11 |</p>")
    assert list(found.values()) == [["Oxby", "Ely"], ["-4", "-11"]]


def test_constant_values_stay_and_buttons_go():
    body = (
        '<span class="country">Peru</span> <span class="year">{0}</span> <button>Add to basket</button>'
        '<a href="/cart/add?id={0}">Buy</a> <a href="#" onclick="f()">Compare</a> <a href="/item/{1}">Read more</a>'
    )
    assert columns(*(body.format(1990 + n, n) for n in range(3))) == {
        "country": ["Peru"] * 3,
        "year": ["1990", "1991", "1992"],
    }


def test_a_value_shown_twice_makes_one_column():
    body = '<p class="wide"><time>{0}</time></p><div class="narrow"><time>{0}</time></div>'
    assert columns(body.format("2031-04-02"), body.format("2031-05-19")) == {"date": ["2031-04-02", "2031-05-19"]}


def test_hidden_and_invisible_text_is_in_no_cell():
    assert columns(
        '<p class="price"><span class="sr-only">Now only</span>&lrm;$9</p><p class="town">Ox&shy;by</p>',
        '<p class="price"><span style="display:none">0012</span>$12</p><p class="town">Fen<wbr>mouth&nbsp;</p>',
    ) == {"price": ["$9", "$12"], "town": ["Oxby", "Fenmouth"]}


def test_the_odd_records_notes_share_a_column():
    notes = ["<small>Last one</small>", "", "", "", "<blockquote>Made to order</blockquote>", ""]
    found = columns(*(f'<p class="price">${n}</p>{note}' for n, note in enumerate(notes)))
    assert list(found.values())[1:] == [["Last one", "", "", "", "Made to order", ""]]


def test_a_title_cut_short_is_added_whole():
    html = (
        '<li><a href="/a" title="The Long Road to Fenmouth">The Long Road…</a></li>'
        '<li><a href="/b" title="Tides">Tides</a></li>'
    )
    assert table(html) == {"title": ["The Long Road…", "Tides"], "title_full": ["The Long Road to Fenmouth", "Tides"]}
    assert rows_of(html)[0].cells["title_full"].source == "@title"


def test_pictures_are_absolute_and_lazy_ones_are_found():
    assert columns(
        '<img src="pics/0.jpg"><img src="/spacer.gif">',
        '<img src="data:image/gif;base64,R0" data-src="/pics/1.jpg"><img src="/spacer.gif">',
    ) == {"image": [f"{SITE}/pics/0.jpg", f"{SITE}/pics/1.jpg"]}


def test_icons_give_their_words():
    flags = ["Peru", "Chile", "Peru", "Peru"]
    found = columns(*(f'<p class="country"><img width=16 src="/{flag}.png" alt="{flag}"></p>' for flag in flags))
    assert found == {"country": flags}


def test_other_links_get_columns_and_the_detail_link_gets_none():
    body = (
        '<a class="author" href="/people/{1}">{1}</a> <a href="/files/{0}.pdf">Manual</a>'
        ' <a href="/item/{0}#top">Open</a>'
        ' <a href="https://social.example.com/post?u=https%3A%2F%2Fshop.example.org%2Fitem%2F{0}">Tell a friend</a>'
    )
    assert columns(body.format(0, "Ida"), body.format(1, "Tom")) == {
        "author": ["Ida", "Tom"],
        "author_url": [f"{SITE}/people/Ida", f"{SITE}/people/Tom"],
        "manual_url": [f"{SITE}/files/0.pdf", f"{SITE}/files/1.pdf"],
    }


def test_a_cell_knows_its_leaves():
    html = items("<p><b>Town:</b> Oxby</p>", "<p><b>Town:</b> Ely</p>")
    leaves = Page(html).leaves
    assert [[leaves[index].text for index in row.cells["town"].leaves] for row in rows_of(html)] == [["Oxby"], ["Ely"]]


@pytest.mark.parametrize(
    ("markup", "constant"),
    [
        ("<li><span>{year}</span> <span>Peru</span>", "Peru"),
        ("<table><tr class=r><td>{n}</td><td>Peru</td><td>x{n}</td></table>", "Peru"),
        ("<li><h3>Board meeting</h3><p>{year}</p>", "Board meeting"),
    ],
)
def test_a_constant_value_is_not_taken_for_a_caption_or_a_unit(markup, constant):
    found = table("".join(markup.format(n=7 * n, year=1990 + n) for n in range(3)), "li, tr")
    assert [constant] * 3 in found.values()


def test_a_value_that_most_records_share_is_not_a_caption():
    kinds = ["Regular meeting"] * 9 + ["Budget hearing"]
    assert kinds in table("".join(f"<li><b>{kind}</b> {n + 1} May 2031" for n, kind in enumerate(kinds))).values()


def test_two_columns_that_never_meet_in_a_record_are_one():
    shown = ["<p class=plain>{} May</p>", "<p><a href=/x/{0}>Room {0}</a></p>"]
    bodies = [f"<div class=price>${n}</div>" + shown[n % 2].format(n + 1) for n in range(6)]
    assert len(columns(*bodies)) == 2


def test_texts_that_touch_in_boxes_of_different_classes_are_different_values():
    box = '<div><span class="sc-3b uYtRe">{}</span><span class="sc-3b iOpAs">{}</span><span class="sc-3b dFg">{}</span>'
    rows = [("Kiln and Quay", "Oxby", "£21,000 a year"), ("Spoke Works", "Fenmouth", "£12.50 an hour")]
    assert list(columns(*(box.format(*row) for row in rows)).values()) == list(map(list, zip(*rows, strict=True)))


def optional_fields(markup, firsts, seconds, gap=""):
    """Whether each of two optional fields gets a column with just its values."""
    records = zip(firsts, seconds, strict=True)
    bodies = (
        "".join(
            markup.format(kind=kind, value=value) if value else gap
            for kind, value in zip(("maker", "seller"), own, strict=True)
        )
        for own in records
    )
    found = table("".join(f"<li><h3>Stool {n}</h3><div>{body}</div>" for n, body in enumerate(bodies))).values()
    return firsts in found and seconds in found


@pytest.mark.parametrize(
    ("markup", "gap"),
    [
        ('<span title="{kind}">{value}</span> ', ""),
        ('<p data-field="{kind}">{value}</p>', ""),
        ('<p><i class="fa fa-{kind}"></i> {value}</p>', ""),
        ('<p><svg><use href="#{kind}"></use></svg> {value}</p>', ""),
        ('<a href="/{kind}/{value}">{value}</a> ', ""),
        ("<p>{value}</p>", "<p></p>"),
    ],
)
def test_optional_fields_in_like_elements_are_told_apart_by_their_markers(markup, gap):
    makers = ["Ida Marsh", "Tom Holt", "", "Una Reed", "", "Ned Vane", "Eva Frost", ""]
    sellers = ["Amber Mill", "", "Birch Wharf", "Grove Lodge", "Fen Works", "", "Larch Yard", "Ember Court"]
    assert optional_fields(markup, makers, sellers, gap)


@pytest.mark.parametrize("markup", ["<span>{value}</span> ", "<p>{value}</p>"])
def test_optional_fields_in_like_elements_are_told_apart_by_their_recurring_texts(markup):
    colours = ["Red", "Blue", "", "Green", "", "Blue", "Red", "", "Blue"]
    sizes = ["Small", "", "Large", "Large", "Small", "", "Medium", "Medium", "Small"]
    assert optional_fields(markup, colours, sizes)


@pytest.mark.parametrize("beds", [[2, 3, 1, 4, 2, 3, 5, 1, 2], [0, 3, 1, 0, 2, 3, 0, 1, 2]])
@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ('<span><i class="fa fa-{kind}"></i> {count}</span>', "{count}"),
        ('<span><img src="/a/{kind}.svg" alt="{kind}"> {count}</span>', "{count}"),
        ('<p><span>{count}</span><img src="/a/{kind}.svg"></p>', "{count}"),
        ('<i class="icon-{kind}"></i> {count} ', "{count}"),
        ("<p><span class=sr-only>{kind}</span><span>{count}</span></p>", "{count}"),
        ('<span class={kind}><img src="/{kind}.png" width=16 alt="{kind}"> {count}</span> ', "{count}"),
        ("<span>{count} {kind}</span> ", "{count} {kind}"),
        ("<p><b>{count}</b> {kind}</p>", "{count} {kind}"),
        ("{count} {kind} · ", "{count} {kind}"),
    ],
)
def test_counts_in_like_elements_are_told_apart_and_named_by_their_icons_or_units(markup, value, beds):
    counts = {"beds": beds, "baths": [1, 2, 1, 2, 1, 3, 2, 2, 1], "cars": [0, 2, 0, 1, 0, 3, 0, 0, 1]}
    facts = (
        "".join(markup.format(kind=kind, count=own[n]) for kind, own in counts.items() if own[n]) for n in range(9)
    )
    found = table("".join(f"<li><h3>{NAMES[n % 6]} house</h3><div>{own}</div>" for n, own in enumerate(facts)))
    del found["title"]
    assert found == {kind: [value.format(kind=kind, count=n) if n else "" for n in own] for kind, own in counts.items()}


def test_counts_that_all_records_have_are_split_at_their_icons():
    facts = '<span><i class="fa fa-bed"></i> {}</span> <span><i class="fa fa-car"></i> {}</span>'
    found = table("".join(f"<li><h3>{name}</h3><p>{facts.format(n + 1, n % 3)}" for n, name in enumerate(NAMES)))
    assert (found["bed"], found["car"]) == (list("123456"), list("012012"))


def test_line_items_that_open_with_a_time_are_one_value():
    line = "<li><time>{0} May</time> <span class=part>Peg {0}</span> <span class=cost>${0}.50</span></li>"
    found = columns(*(f"<ul>{''.join(map(line.format, range(1, count + 1)))}</ul>" for count in (3, 1, 4, 2)))
    assert [[value.count("Peg") for value in values] for values in found.values()] == [[3, 1, 4, 2]]


@pytest.mark.parametrize("markup", ["<span class=k>{}</span> <span class=v>{}</span> ", "<dt>{}</dt><dd>{}</dd>"])
def test_a_caption_with_no_value_is_no_value_itself(markup):
    facts = {
        "Owner": ["", "Ida Marsh", "", "Tom Holt", "", "Eva Frost"],
        "Agent": ["Una Reed", "Sam Pike", "Ann Lowe", "Ned Vane", "Kit Snow", "Jo Lark"],
        "Fee": ["", "£15", "£25", "", "£45", "£55"],
    }
    lines = ("".join(markup.format(name, own[n]) for name, own in facts.items()) for n in range(6))
    found = columns(*(f"<dl>{line.replace('<dd></dd>', '')}</dl>" for line in lines))
    assert found == {name.lower(): own for name, own in facts.items()}


def test_the_like_values_of_a_headed_cell_stay_together():
    phones = [[f"555 01{k}{n}" for k in range(n % 2 + 1)] for n in range(6)]
    rows = "".join(f"<tr><td>{NAMES[n]}<td>{'<br>'.join(own)}" for n, own in enumerate(phones))
    found = table(f"<table><thead><tr><th>Name<th>Phones</thead><tbody>{rows}</table>", "tbody > tr")
    assert found == {"name": NAMES, "phones": ["; ".join(own) for own in phones]}


def test_a_count_that_touches_a_price_is_not_its_cents():
    price = "<p><span class=s>$</span><span class=w>{}0</span><span class=reviews>{}</span></p>"
    found = columns(*(price.format(n + 3, n + 11) for n in range(6)))
    assert [f"${n + 3}0" for n in range(6)] in found.values()


def test_a_constant_value_in_the_markup_of_the_captions_is_kept():
    facts = "<p><b>Owner</b> {} Works</p><p><b>Fee</b> £{}5</p><p><b>Licensed</b></p>"
    assert ["Licensed"] * 6 in columns(*(facts.format(NAMES[-n], n + 1) for n in range(6))).values()


def test_two_numbers_are_not_joined_across_an_icon():
    fact = '<span class={0}><img src=/{0}.png width=16 alt="{0}s"> {1}</span> '
    counts = [{"bed": n % 4, "bath": n % 2 + 1, "car": n % 3} for n in range(10)]
    facts = ("".join(fact.format(*item) for item in own.items() if item[1]) for own in counts)
    found = table("".join(f"<li><h3>{NAMES[n % 6]} {n}</h3><div class=f>{own}</div>" for n, own in enumerate(facts)))
    assert found["baths"] == [str(own["bath"]) for own in counts]
