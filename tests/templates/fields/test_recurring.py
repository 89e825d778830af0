"""Options with a state, struck words, and captions that it takes several records to see."""

import pytest
from tabulating import NAMES, SITE, Shelf, by_column, columns, items, rows_of, spans_of

import segmenter
from segmenter.pipeline.reading.tabulating import Tabulator
from segmenter.templates.site.learn import Wanted, learn_list
from segmenter.templates.site.reading import read_list

RECORDS = "body > ul > li"
TOWNS = ["Oxby", "Ely", "", "Marram", "Leeds", "Kelby"]
KEEPERS = ["Ada Moss", "Ben Holt", "Cy Dunn", "Di Frey", "Pia Lind", "Oren Tasker"]
YEARS = [str(1990 + n) for n in range(6)]


def option_rows(plain, marked, labels):
    """Six rows, in each of which another option is marked."""
    return [
        "<div class=options>{}</div>".format(
            " ".join((marked if at == n % 3 else plain).format(label) for at, label in enumerate(labels))
        )
        for n in range(6)
    ]


SIZES, TIMES, STEPS = ["S", "M", "XL"], ["09:00", "10:30", "14:00"], ["Received", "In review", "Decided"]
OFF = {
    "class": ("<span class=size>{}</span>", '<span class="size sold-out">{}</span>', SIZES),
    "stroke": ("<span>{}</span>", "<span><s>{}</s></span>", SIZES),
    "button": ("<button>{}</button>", "<button disabled>{}</button>", TIMES),
    "aria": ("<a href=/book>{}</a>", "<a aria-disabled=true>{}</a>", TIMES),
}
CHOSEN = {
    "class": ("<span>{}</span>", "<span class=is-active>{}</span>"),
    "aria": ("<div aria-current=false>{}</div>", "<div aria-current=step>{}</div>"),
    "radio in label": ("<label><input type=radio> {}</label>", "<label><input type=radio checked> {}</label>"),
    "radio before label": ("<input type=radio><label>{}</label>", "<input type=radio checked><label>{}</label>"),
}
BANDS = {
    "table": "<table><tr><th>Keeper<th>Town<th>Year<tr><td>{}<td>{}<td>{}</table>",
    "thead": "<table><thead><tr><th>Keeper<th>Town<th>Year<tbody><tr><td>{}<td>{}<td>{}</table>",
    "divs": "<div class=head><div>Keeper</div><div>Town</div><div>Year</div></div>"
    "<div><div>{}</div><div>{}</div><div>{}</div></div>",
    "one text": "<p>Keeper: {}, Town: {}, Year: {}</p>",
    "no commas": "<p>Keeper: {} Town: {} Year: {}</p>",
}
FACTS = {"keeper": KEEPERS, "town": TOWNS, "year": YEARS}


def bands(kind):
    bodies = (BANDS[kind].format(*values) for values in zip(*FACTS.values(), strict=True))
    return [body.replace("Town: , ", "").replace("Town:  ", "") for body in bodies]


def by_template(bodies):
    """The columns that a template of these records gives, for the same records in reverse."""
    page = segmenter.Page(items(*bodies), f"{SITE}/list")
    rows = rows_of(page.html, RECORDS)
    cells, links = [row.cells for row in rows], [row.detail_url for row in rows]
    template = learn_list(page, spans_of(page, RECORDS), cells, links, Wanted(list(by_column(cells))))
    found = by_column(read_list(template, segmenter.Page(items(*bodies[::-1]), page.url)).cells)
    return {name: values[::-1] for name, values in found.items() if name not in ("title", "detail_url")}


@pytest.mark.parametrize("kind", OFF)
def test_an_option_that_is_off_has_a_cross(kind):
    one, two, three = OFF[kind][2]
    wanted = [f"✗ {one}; {two}; {three}", f"{one}; ✗ {two}; {three}", f"{one}; {two}; ✗ {three}"] * 2
    bodies = option_rows(*OFF[kind])
    assert list(columns(*bodies).values()) == list(by_template(bodies).values()) == [wanted]


@pytest.mark.parametrize("kind", CHOSEN)
def test_of_options_that_all_records_have_the_chosen_one_is_the_value(kind):
    bodies = option_rows(*CHOSEN[kind], STEPS)
    assert list(columns(*bodies).values()) == list(by_template(bodies).values()) == [STEPS * 2]


def test_options_that_differ_between_records_all_stay():
    found = columns(*(f"<div><b class=active>{KEEPERS[n]}</b> <b>{KEEPERS[n - 1]}</b></div>" for n in range(6)))
    first = " ".join(values[0] for values in found.values())
    assert (KEEPERS[0] in first, KEEPERS[-1] in first) == (True, True)


def test_fields_in_like_elements_are_no_options_for_one_being_struck():
    days = ["Monday", "<s>Monday</s>", "Friday"] * 2
    row = "<ul class=meta><li>{}</li><li>{}</li><li>{}</li></ul>"
    found = columns(*map(row.format, ["Oxby", "Ely"] * 3, days, KEEPERS[:3] * 2))
    assert ["Oxby", "Ely"] * 3 in found.values()


def test_a_struck_time_beside_the_one_that_replaces_it_is_no_option():
    moved = ["", "<span><s>10:00</s></span> ", ""] * 2
    found = columns(*map("<div>{}<span>{}</span></div>".format, moved, ["11:00", "12:00"] * 3))
    assert found == {"time": ["11:00", "12:00"] * 3, "old_time": ["", "10:00", ""] * 2}


def test_the_stars_that_are_lit_are_the_rating():
    rows = ("".join(f'<span class="{"active" * (at <= n % 3)}">★</span>' for at in range(3)) for n in range(6))
    assert list(columns(*map("<div>{}</div>".format, rows)).values()) == [["★", "★★", "★★★"] * 2]


def test_a_class_that_only_begins_like_a_stroke_strikes_nothing():
    found = columns(*(f'<p class="{"strikers" if n == 1 else "keepers"}">{name}</p>' for n, name in enumerate(KEEPERS)))
    assert list(found.values()) == [KEEPERS]


def test_commands_that_are_off_in_some_records_keep_their_links():
    found = columns(*option_rows("<a href=/get/x>{}</a>", "<a class=disabled href=/get/x>{}</a>", ["Map", "Plan"]))
    assert "✗" not in str(found)


def test_radio_buttons_that_choose_among_cells_say_yes_or_no():
    def row(n):
        cells = (f"<td><input type=radio name=r{n} {'checked' * (n % 2 == at)}>" for at in range(2))
        return f"<tr class=r><td><input type=radio name=row {'checked' * (n == 0)}><td>{NAMES[n]}{''.join(cells)}"

    rows = rows_of(f"<table><tr><th>Pick<th>Item<th>Keep<th>Sell{''.join(map(row, range(6)))}</table>", "tr.r")
    found = by_column([one.cells for one in rows])
    assert found == {"item": NAMES, "keep": ["Yes", "No"] * 3, "sell": ["No", "Yes"] * 3}


def test_options_that_are_off_stay_beside_the_chosen_one():
    states = [("selected", "", ""), ("", "selected", "sold-out"), ("sold-out", "", "selected")] * 2
    rows = [" ".join(f"<span class='{c}'>{size}</span>" for c, size in zip(own, SIZES, strict=True)) for own in states]
    assert list(columns(*(f"<div>{row}</div>" for row in rows)).values()) == [["S", "M; ✗ XL", "✗ S; XL"] * 2]


@pytest.mark.parametrize("kind", BANDS)
def test_each_value_stands_under_its_caption(kind):
    assert columns(*bands(kind)) == by_template(bands(kind)) == FACTS


@pytest.mark.parametrize("kind", BANDS)
def test_so_it_does_on_detail_pages(kind):
    pages = {f"/item/{n}": f"<h1>{NAMES[n]}</h1><div>{body}</div>" for n, body in enumerate(bands(kind))}
    rows = rows_of(items(*[""] * 6), shelf=Shelf(pages))
    assert by_column([row.detail_cells for row in rows]) == FACTS


@pytest.mark.parametrize("bodies", [bands("divs"), bands("one text"), option_rows(*CHOSEN["class"], STEPS)])
def test_a_last_page_with_one_record_is_read_as_the_first_was(bodies):
    tabulator = Tabulator()
    first, last = (rows_of(items(*own), RECORDS, tabulator=tabulator)[0] for own in (bodies, bodies[:1]))
    assert by_column([last.cells]) == by_column([first.cells])


def test_a_column_of_captions_names_the_column_of_values_beside_it():
    def body(n):
        captions = ["Name", "Brief", "Grade" if n else "Class", "Packing", "Origin"]
        cells = ["".join(f"<div>{text}</div>" for text in own) for own in (captions, [f"{c[0]}{n}" for c in captions])]
        return "<div><div>{}</div><div><div>{}</div></div></div>".format(*cells)

    found = columns(*map(body, range(6)))
    assert (found["packing"], found["class"][0]) == ([f"P{n}" for n in range(6)], "C0")


def test_a_row_of_values_that_all_records_share_is_no_row_of_captions():
    row = "<div><div>Full time</div><div>Remote</div></div><div><div>{}</div><div>{}</div></div>"
    assert "Remote" in str(list(columns(*map(row.format, KEEPERS, YEARS)).values()))


def test_nor_is_a_long_row_of_such_values():
    shared, own = (
        "".join(f"<span>{text}</span>" for text in row) for row in ("Wifi Pool Spa Gym Bar".split(), ["{0}"] * 5)
    )
    found = columns(*(f"<div><div>{shared}</div><div>{own.format(year)}</div></div>" for year in YEARS))
    assert "Pool" in str(list(found.values()))


def test_places_before_colons_are_no_captions():
    imprints = [f"{year}, {town}: Reedling" for year, town in zip(YEARS, ["Ely"] * 3 + TOWNS[3:], strict=True)]
    assert columns(*(f"<p>Imprint: {imprint}</p>" for imprint in imprints)) == {"imprint": imprints}


def test_an_empty_cell_of_an_inner_table_keeps_its_place():
    inner = "<table><tr><th>Keeper<th>Town<th>Year<tr><td>{}<td><td>1990<tr><td><td>Ely<td>1991</table>"
    (cells,) = columns(*map(inner.format, KEEPERS)).values()
    assert cells[0] == "Keeper | Town | Year; Ada Moss | | 1990; | Ely | 1991"


def test_an_icon_that_gives_a_state_is_a_value_and_divides_no_column():
    states, sums = ["Overdue", "Paid", "Paid"] * 2, [f"£{100 + 17 * n}.00" for n in range(6)]
    row = '<span><i class="fa fa-user"></i> {0}</span> <span><i class="fa fa-{1}" title="{1}"></i> {2}</span>'
    assert list(columns(*map(row.format, KEEPERS, states, sums)).values()) == [KEEPERS, states, sums]


def test_a_struck_word_that_nothing_replaces_does_not_stand():
    extras = ["Garden", "<s>Parking</s>", "Parking", "Garden", "Cellar"]
    found = columns(*(f"<p>Extra: {extra}</p>" for extra in extras))
    assert found == {"extra": ["Garden", "", "Parking", "Garden", "Cellar"], "old_extra": ["", "Parking", "", "", ""]}


def test_words_that_are_struck_out_of_a_sentence_leave_it_whole():
    sentence = "The meeting is {}open to the public, and takes place in the hall of {} as usual."
    bodies = (sentence.format("<del>not</del> " * (n == 1), keeper) for n, keeper in enumerate(KEEPERS))
    found = columns(*(f"<p class=description>{body}</p>" for body in bodies))
    assert found["description"] == [sentence.format("", keeper) for keeper in KEEPERS]
    assert found["old_description"] == ["", "not", "", "", "", ""]


@pytest.mark.parametrize(
    ("plain", "struck"),
    [
        ("Tin lantern", "<del>Tin lantern</del>"),
        ('<li><h3><a href="/item/1"', '<li style="text-decoration: line-through"><h3><a href="/item/1"'),
    ],
)
def test_a_record_that_is_struck_through_keeps_its_title_and_says_so(plain, struck):
    html = items(*(f"<p>Keeper: {keeper}</p>" for keeper in KEEPERS)).replace(plain, struck)
    found = by_column([row.cells for row in rows_of(html)])
    assert found == {"title": NAMES, "keeper": KEEPERS, "title_struck": ["", NAMES[1], "", "", "", ""]}
