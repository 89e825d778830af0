"""A changed site fails and says what changed; an empty result does not."""

import re

import pytest
import samples
import template_sites as sites
from samples import ORIGIN, framed

import segmenter
from segmenter.errors import DriftError, FetchError

LATER = range(8, 16)


def read(layout, markup):
    return segmenter.extract(sites.page(markup), template=sites.learned(layout))


def swapped(tag, first, second):
    """Exchanges two of each record's three plain values."""

    def exchange(match):
        cells = list(match.groups())
        cells[first], cells[second] = cells[second], cells[first]
        return "".join(cells)

    return lambda markup: re.sub(f"(<{tag}>[^<]*</{tag}>)" * 3, exchange, markup)


def replaced(old, new, count=-1):
    return lambda markup: markup.replace(old, new, count)


CHANGES = {
    "the records are renamed": ("cards", replaced('"card"', '"tile"'), r"record selector \(.*card.*\) matches nothing"),
    "the list is renamed": ("cards", replaced('"results"', '"hits"'), r"the page has no //\*\[@id='results'\]"),
    "some records are renamed": (
        "cards",
        replaced('"card"', '"offer"', 2),
        "passes over 2 more that look like records",
    ),
    "a column is renamed": ("cards", replaced('"price"', '"cost"'), r"column 'price' \(.*\) matches nothing in 8 of 8"),
    "a column is removed": ("cards", lambda m: re.sub('<p class="town">.*?</p>', "", m), "column 'town'"),
    "a value is doubled": (
        "cards",
        replaced("</h3>", '</h3><p class="price">$1.00</p>'),
        "more than one value in 8 of 8",
    ),
    "the links are gone": ("cards", replaced('href="/item', 'data-to="/item'), "the detail link"),
    "columns of words change places": (
        "table",
        lambda m: swapped("th", 0, 1)(swapped("td", 0, 1)(m.replace("<th>Lamp", "<th >Lamp"))),
        "header was",
    ),
    "a table gains a column": (
        "table",
        replaced("</a></td>", "</a></td><td>New</td>"),
        "had 4 of td, and 8 of 8 now have 5",
    ),
    "a plain element is added": ("plain", replaced("</h3>", "</h3><div>New</div>"), "had 3 of div"),
    "plain values change places": ("plain", swapped("div", 1, 2), r"held words and now holds values like '\$18.50'"),
    "a run gains a sibling": ("siblings", replaced("</dt>", "</dt><dd>New</dd>"), "had 3 of dd"),
    "runs fall together": (
        "two rows",
        lambda m: re.sub(r' class="top"(?=><td><a href="/item/(9|1[135])")', "", m),
        "4 of 4",
    ),
    "a caption changes": ("flat", replaced("Town:", "Region:"), "column 'town'"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_fails_and_is_named(name):
    layout, change, message = CHANGES[name]
    with pytest.raises(DriftError, match=message):
        read(layout, change(sites.html(layout, LATER)))


@pytest.mark.parametrize("layout", sites.LAYOUTS)
def test_a_redesign_is_drift_down_to_one_record(layout):
    other = "table" if layout == "plain" else "plain"
    for numbers in (LATER, [8]):
        with pytest.raises(DriftError):
            read(layout, sites.html(other, numbers))


def test_a_renamed_column_is_noticed_in_a_single_record():
    with pytest.raises(DriftError, match="column 'price'"):
        read("cards", sites.html("cards", [8]).replace('"price"', '"cost"'))


def test_a_plain_header_row_with_a_raised_digit_is_held_to():
    def listing(*headings):
        header = "".join(f"<td><b>{heading}</b></td>" for heading in ("Lamp", *headings, "Price per m²"))
        return sites.page(sites.html("table", range(8)).replace(sites.HEADER, f"<tr>{header}</tr>"))

    template = segmenter.learn(listing("Maker", "Town"))
    with pytest.raises(DriftError, match="header was"):
        segmenter.extract(listing("Town", "Maker"), template=template)


def test_a_renamed_optional_column_is_noticed():
    def listing(numbers, name):
        cards = (samples.card(n, f'<p class="{name}">Save {n}%</p>' * (n % 3 > 0)) for n in numbers)
        return sites.page(framed(f"<ul>{''.join(cards)}</ul>"))

    template = segmenter.learn(listing(range(12), "offer"))
    with pytest.raises(DriftError, match="offer"):
        segmenter.extract(listing(range(12, 24), "deal"), template=template)


WARNINGS = {
    "a new field": (replaced("</h3>", '</h3><p class="stock">In stock</p>'), 8, "no column reads, such as 'In stock'"),
    "a column empty in some": (replaced('"price"', '"cost"', 4), 8, "column 'price' .* in 4 of 8 records"),
    "a stranger among the records": (
        replaced("</div>\n", '</div><div class="card">Advertise here</div>', 1),
        8,
        "left out, such as 'Advertise here'",
    ),
    "a record in a new design": (
        replaced("</div>\n", "</div><article><b>Oak lamp</b></article>", 1),
        8,
        "new blocks .* such as 'Oak lamp'",
    ),
}


@pytest.mark.parametrize("name", WARNINGS)
def test_a_change_that_leaves_the_rows_right_is_a_warning(name):
    change, count, message = WARNINGS[name]
    result = read("cards", change(sites.html("cards", LATER)))
    assert len(result) == count
    assert re.search(message, " ".join(result.warnings))


@pytest.mark.parametrize("layout", sites.LAYOUTS)
def test_a_change_around_the_list_is_no_drift(layout):
    markup = (
        sites.html(layout, LATER).replace("<nav>", "<div><p>Winter sale</p></div><nav>").replace("Open daily", "Shut")
    )
    result = read(layout, markup)
    assert (len(result), result.warnings) == (8, [])


@pytest.mark.parametrize("layout", sites.LAYOUTS)
@pytest.mark.parametrize("notice", ["No results were found.", "Hakuna kitu hapa."], ids=["known", "unknown words"])
def test_an_empty_result_is_no_drift(layout, notice):
    for markup in (framed(f"<h1>Lamps</h1><p>{notice}</p>"), sites.html(layout, [], f"<p>{notice}</p>")):
        result = read(layout, markup)
        assert not result.records
        assert re.search("no results|no records", result.warnings[0])


@pytest.mark.parametrize(
    ("layout", "end", "notice"),
    [("table", "</table>", '<tr><td colspan="4">No results</td></tr>'), ("plain", "</ol>", "<li>No results</li>")],
)
def test_a_notice_in_the_place_of_a_record_is_no_row(layout, end, notice):
    assert not read(layout, sites.html(layout, []).replace(end, notice + end)).records


def test_a_notice_that_is_always_there_hides_no_drift():
    notice = "<p>No results found? Ask us.</p>"
    template = segmenter.learn(sites.page(sites.html("cards", range(8), notice)), within="#results")
    with pytest.raises(DriftError):
        segmenter.extract(sites.page(sites.html("table", LATER, notice)), template=template)


def test_another_sites_page_is_not_an_empty_result():
    with pytest.raises(DriftError):
        read("cards", "<h1>Parish news</h1><p>The fete is on Sunday.</p>")


def test_a_script_shell_is_not_an_empty_result():
    with pytest.raises(FetchError, match="render=True"):
        read("cards", framed('<h1>Lamps</h1><div id="app"></div><script src="/app.js"></script>'))


def site_with_details(folder, change=lambda number, markup: markup):
    details = {path: change(n, markup) for n, (path, markup) in enumerate(samples.detail_pages(range(8)).items())}
    saved = samples.save(folder, {"/search": samples.listing(range(8)), **details})
    return {"source": f"{ORIGIN}/search", "saved": saved, "details": True}


def test_changed_detail_pages_fail(tmp_path):
    template = segmenter.learn(**site_with_details(tmp_path / "old"))
    changed = site_with_details(tmp_path / "new", lambda _, markup: markup.replace("Stock", "Sold"))
    with pytest.raises(DriftError, match="column 'stock'"):
        segmenter.extract(**changed, template=template)


def test_one_odd_detail_page_fails_alone(tmp_path):
    template = segmenter.learn(**site_with_details(tmp_path / "old"))
    changed = site_with_details(tmp_path / "new", lambda n, markup: framed("<p>Withdrawn</p>") if n == 2 else markup)
    result = segmenter.extract(**changed, template=template)
    assert [record.detail_fields["stock"] for record in result][1:4] == ["3 left", "", "9 left"]
    assert result.failed == [f"{ORIGIN}/item/2"]


def headed(*headings):
    header = "".join(f"<th>{heading}</th>" for heading in ("Lamp", "Maker", "Town", *headings))
    return sites.html("table", range(8)).replace(sites.HEADER, f"<tr>{header}</tr>")


@pytest.mark.parametrize("heading", ["Price per kg", "Old price", "Price (USD)"])
def test_a_heading_that_gains_words_is_drift(heading):
    with pytest.raises(DriftError, match="header was"):
        read("table", headed(heading))


@pytest.mark.parametrize("heading", ["Price ▲", "Price (sorted ascending)", "Sort by price", "PRICE"])
def test_a_heading_that_says_how_it_sorts_is_no_drift(heading):
    assert read("table", headed(heading)).warnings == []


CAPTIONS = ["<b>{}:</b> ", "{}: ", '<span class="label">{}</span>']


def captioned(spelling, **values):
    def lines(number):
        own = (
            f'<div>{spelling.format(name)}<i class="{kind}">{number * 3} kg</i></div>' for kind, name in values.items()
        )
        return "".join(own)

    return sites.page(framed(f"<ul>{''.join(samples.card(number, lines(number)) for number in range(8))}</ul>"))


@pytest.mark.parametrize("spelling", CAPTIONS)
def test_a_changed_caption_is_noticed_although_the_class_stays(spelling):
    template = segmenter.learn(captioned(spelling, mass="Weight"))
    assert segmenter.extract(captioned(spelling, mass="Weight"), template=template).warnings == []
    with pytest.raises(DriftError, match=r"had the caption 'Weight', and now has 'Weight with box'"):
        segmenter.extract(captioned(spelling, mass="Weight with box"), template=template)


@pytest.mark.parametrize("spelling", CAPTIONS)
def test_a_new_field_in_known_markup_is_a_warning(spelling):
    template = segmenter.learn(captioned(spelling, mass="Weight"))
    result = segmenter.extract(captioned(spelling, mass="Weight", row="Load"), template=template)
    assert "no column reads" in " ".join(result.warnings)


def test_a_new_field_of_the_detail_pages_is_named(tmp_path):
    template = segmenter.learn(**site_with_details(tmp_path / "old"))
    grown = site_with_details(
        tmp_path / "new", lambda n, markup: markup.replace("</dl>", f"<dt>Watts</dt><dd>{n}</dd></dl>")
    )
    assert "'Watts'" in " ".join(segmenter.extract(**grown, template=template).warnings)


def test_a_row_of_totals_that_the_learned_page_lacked_is_no_record():
    rows = "".join(f"<tr><td>{samples.title(n)}</td><td>{n + 3}.50</td></tr>" for n in range(8))
    table = "<table><tr><th>Name</th><th>Sum</th></tr>{}</table>"
    template = segmenter.learn(segmenter.Page(framed(table.format(rows)), ORIGIN))
    summed = segmenter.Page(framed(table.format(f"{rows}<tr><td>Total</td><td>56.00</td></tr>")), ORIGIN)
    result = segmenter.extract(summed, template=template)
    assert (len(result.records), result.warnings) == (8, [])
