"""The search for a field: from one example, and from the stored rows of an earlier run."""

import re

import pytest
import template_sites as sites
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import WORDS, framed, title

from segmenter.models.classifiers import Network
from segmenter.page import Span
from segmenter.templates.fields import Cell
from segmenter.templates.selectors.cuts import cuts
from segmenter.templates.selectors.examples import Example
from segmenter.templates.selectors.fields import MatchedRecords
from segmenter.templates.selectors.ranking import ExampleModel, load_example_model
from segmenter.templates.selectors.sample import Sample
from segmenter.templates.selectors.search import Search, fields_giving, find_fields


def column(records, examples, model=None):
    page = sites.page(framed(f"<ul>{''.join(f'<li>{record}</li>' for record in records)}</ul>"))
    sample = Sample([MatchedRecords.of(page, [Span(node.start, node.stop) for node in page.find("li")])])
    found = find_fields(sample, {"x": examples}, model or load_example_model())["x"]
    return [cell.value if cell else "" for cell in found.cells], found


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{word} Road, {town}, LS{n} 4AB", "{town}"),
        ("{word} | {town} | {n} votes", "{town}"),
        ("{word} {town} (19{n})", "19{n}"),
        ("Posted by {town} on {n} May", "{town}"),
        ("Posted by {town} on {n} May", "{n} May"),
        ("{word}<br>{town}<br>{n}", "{town}"),
        ("<b>Size:</b> {n} m² <b>Town:</b> {town}", "{town}"),
        ("<i>{word}</i> - {n}KB", "{n}KB"),
        ("Rated {n}.5 out of 99", "{n}.5"),
        ("{word}について、{n}件の結果", "{n}"),
    ],
)
def test_a_part_of_a_text(text, value):
    rows = [{"word": WORDS[n], "town": ["Ely", "Much Wenlock", "Leeds"][n % 3], "n": 11 + 9 * n} for n in range(7)]
    records = [f"<h3>{title(n)}</h3><p>{text.format(**row)}</p>" for n, row in enumerate(rows)]
    wanted = [value.format(**row) for row in rows]
    assert column(records, [Example(wanted[1])])[0] == wanted


def facts(number):
    rooms = f"<dt>Rooms</dt><dd>{number + 2}</dd>" if number % 3 != 1 else ""
    return f"<h3>{title(number)}</h3><dl>{rooms}<dt>Floor</dt><dd>{number + 30}</dd></dl>"


def test_a_value_under_another_caption_is_not_taken():
    wanted = ["" if n % 3 == 1 else str(n + 2) for n in range(9)]
    assert column(list(map(facts, range(9))), [Example("2")])[0] == wanted


def test_the_ranker_tells_a_name_from_a_position():
    wanted = ["" if n % 3 == 1 else f"${n}9.50" for n in range(9)]
    fees = [fee and f'<p class="fee">{fee}</p>' for fee in wanted]
    records = [f'<h3>{title(n)}</h3>{fee}<p class="town">{WORDS[n]}</p>' for n, fee in enumerate(fees)]
    assert column(records, [Example("$09.50")])[0] == wanted
    network = load_example_model().candidates
    weights = {name: getattr(network, name) for name in network.__struct_fields__}
    contrary = ExampleModel(Network(**weights | {"output": -network.output, "direct": -network.direct}))
    assert column(records, [Example("$09.50")], contrary)[0] != wanted


def test_stored_rows_teach_a_field_although_some_have_changed_since():
    stored = [Example("" if n % 3 == 1 else "77" if n == 5 else str(n + 2), n) for n in range(9)]
    values, found = column(list(map(facts, range(9))), stored)
    assert (values[5], [example.record for example in found.missed]) == ("7", [5])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text("ab :'\"\\[]()*+?|$^.{}-", max_size=8), st.text("ab :'\"\\[]()*+?|$^.{}-", max_size=8))
def test_any_words_around_a_value_stay_text(before, after):
    records = [f"<h3>{title(n)}</h3><p><i>{before}</i> {before} Zq{n} {after}</p>" for n in range(4)]
    assert [value.strip(" :'\"\\[]()*+?|$^.{}-") for value in column(records, [Example("Zq1")])[0]] == [
        f"Zq{number}" for number in range(4)
    ]


def test_a_cut_by_shape_takes_whole_words():
    """Else it tries every way to divide the words of a text, which takes minutes on a long page."""
    text = "Total of all first year students 2008 Number"
    shapes = [cut.pattern for cut in cuts(text, 0, text.index(" Number")) if cut.kind == "shape"]
    assert shapes and not any(re.search(shape, "Undergraduates 2008") for shape in shapes)


def test_the_fullest_columns_get_the_thorough_search():
    def record(n):
        others = [f"<p>{n}.{at}</p>" for at in range(12)]
        others[n:n] = [f"<p>{WORDS[n]}<u></u></p>", f"<p>{WORDS[n].upper()}<s></s></p>"]
        return f"<li>{''.join(others)}</li>"

    page = sites.page(framed(f"<ul>{''.join(map(record, range(12)))}</ul>"))
    sample = Sample([MatchedRecords.of(page, [Span(node.start, node.stop) for node in page.find("li")])])
    full, sparse = ([Cell(page.text_of(one.parent), (one.parent.start,)) for one in page.find(tag)] for tag in "us")
    columns = {"sparse": [*sparse[:11], None], "full": full}
    hurried, patient = fields_giving(sample, columns, patience=1), fields_giving(sample, columns)
    assert sample.cells(hurried["full"]) == full
    assert sample.cells(patient["sparse"]) == columns["sparse"] != sample.cells(hurried["sparse"])


def test_a_cut_that_counts_separators_ends_on_a_line_with_hundreds():
    """A search that failed there could try every choice of six of them."""
    lines = [f"a, b, c, d, e, f, {WORDS[n]} by {WORDS[n + 5]}" for n in range(4)] + [", ".join(["g"] * 400)]
    assert column([f"<p>{line}</p>" for line in lines], [Example(WORDS[1])])[0][:4] == list(WORDS[:4])


@pytest.mark.parametrize(
    "words",
    [
        "서울 부산광역시 청량리점 동대문구 광화문 김포공항 강남역",
        "कल काल कील कुल केला कोल कूल",
        "กรุงเทพ เชียงใหม่ ภูเก็ต ขอนแก่น น้ำพอง สงขลา ลำปาง",
        "ｶﾞｲﾄﾞ 東京 がぎぐげご ㈱山田 パンフレット 大阪府 ㍿鈴木",
    ],
    ids=["Korean", "Hindi", "Thai", "Japanese"],
)
@pytest.mark.parametrize("text", ["<b>{0}</b><p>{1}</p>", "{2} ({1}), {0}"])
def test_an_example_in_a_script_whose_letters_have_parts(words, text):
    values = words.split()
    records = [text.format(value, values[at - 3] * 2, 100 + at) for at, value in enumerate(values)]
    assert column(records, [Example(values[0])])[0] == values


@pytest.mark.parametrize(("between", "value"), [(" | ", "Thorn & Sons"), (" - ", "Fenmouth")])
def test_no_cut_rests_on_the_value_beside_the_example(between, value):
    firms = ["Thorn & Sons", "Inlet & Sons", "Inlet Ltd", "Delta Group", "Orchard Ltd", "Knoll Group", "Fjord Ltd"]
    rows = zip(firms, ["Fenmouth", "Tarn End", "Ely", "Fenmouth", "Much Wenlock", "Ely", "Leeds"], strict=True)
    page = sites.page(framed("".join(f"<li>{between.join(row)}</li>" for row in rows)))
    sample = Sample([MatchedRecords.of(page, [Span(node.start, node.stop) for node in page.find("li")])])
    candidates = Search(sample, "x", [Example(value)], [1.0] * 7).finalists()
    patterns = [proposal.field.cut for candidate in candidates for proposal in candidate.proposals]
    assert patterns
    assert [pattern for pattern in patterns if re.search("Fenmouth|Sons", pattern)] == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("{town} · {value}", ["€€", "€", "€€€"]),
        ("{town} ({value})", ["$$", "$$$", "$"]),
        ("<b>{town}</b><p>Open: {value}</p>", ["✓", "✗", "✓"]),
        ("{value} {town}", ["🇫🇷", "🇩🇪", "🇮🇹"]),
        ("{town} {value}", ["-1.5%", "+2.5%", "0.5%"]),
    ],
)
def test_an_example_that_is_signs_or_has_one(text, values):
    towns = ["Ely", "Much Wenlock", "Leeds", "Ely", "Tarn End", "Oxby"]
    records = [text.format(town=town, value=value) for town, value in zip(towns, values * 2, strict=True)]
    assert column(records, [Example(values[0])])[0] == values * 2


@pytest.mark.parametrize("example", ["$24.50", "$7"])
@pytest.mark.parametrize("text", ["<b>{}</b><p>{}</p>", "<p>{} for one at {} each</p>"])
def test_raised_cents_stay_cents(example, text):
    prices = ["$24<sup>50</sup>", "$7", "$130<sup>99</sup>", "$8<sup>05</sup>"]
    records = [text.format(word, price) for word, price in zip(WORDS, prices, strict=False)]
    assert column(records, [Example(example)])[0] == ["$24.50", "$7", "$130.99", "$8.05"]


@pytest.mark.parametrize("between", [", ", " "])
def test_a_record_that_lacks_a_caption_within_its_text_gets_no_other_captions_value(between):
    keepers = ["Ada Moss", "Ben Holt", "Cy Dunn", "Di Frey", "Pia Lind", "Oren Tasker"]
    towns = ["Oxby", "Ely", "", "Marram", "Leeds", "Kelby"]
    facts = ({"Keeper": keeper, "Town": towns[n], "Year": 1990 + n} for n, keeper in enumerate(keepers))
    texts = [between.join(f"{name}: {value}" for name, value in own.items() if value) for own in facts]
    records = [f"<h3>{title(n)}</h3><p>{text}</p>" for n, text in enumerate(texts)]
    assert column(records, [Example("Oxby")])[0] == towns
