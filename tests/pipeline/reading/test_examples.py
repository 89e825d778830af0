"""`examples`: one value mends a column, on every page and in every kind of list."""

import json
import shlex

import lxml.html
import pytest
import samples
import template_sites as sites
from samples import ORIGIN, WORDS, framed, title

import segmenter
from segmenter.commands import main
from segmenter.errors import ExampleError, UsageError
from segmenter.templates.selectors.examples import Example


def firm(number):
    return f"{WORDS[number % 16].title()} {['& Sons', 'Ltd', 'and Partners LLP'][number % 3]}"


def fee(number):
    return "" if number % 4 == 3 else f"£{number * 37 + 2}.{number * 7 % 90 + 10}"


def permit(number):
    amount = f'<span class="fee">{fee(number)}</span>' if fee(number) else ""
    return (
        f'<li class="permit"><a href="/permit/{number}">{title(number)}</a>'
        f"<p>No. {400 + number}, held by {firm(number)} in {WORDS[number * 5 % 16].title()} ward</p>{amount}</li>"
    )


def permits(numbers, following=None, aside=""):
    pager = f'<p class="pager"><a rel="next" href="{following}">Next</a></p>' if following else ""
    return framed(f"<h1>Permits</h1><ul>{''.join(map(permit, numbers))}</ul>{pager}{aside}")


def own_page(number):
    officer = f"<b>Officer:</b> {WORDS[number * 3 % 16].title()} Reed<br>" if number % 3 else ""
    return framed(f"<h1>{title(number)}</h1><div>{officer}<b>Area:</b> {number + 20} m², north side<br></div>")


@pytest.fixture
def register(tmp_path):
    pages = {"/permits": permits(range(8), "/permits?page=2"), "/permits?page=2": permits(range(8, 14))}
    pages |= {f"/permits?ward={ward}": permits(numbers) for ward, numbers in (("a", [20]), ("b", range(21, 30)))}
    pages |= {f"/permit/{number}": own_page(number) for number in range(30)}
    return {"source": f"{ORIGIN}/permits", "saved": samples.save(tmp_path / "site", pages)}


def column(result, name):
    return [record.to_dict()[name] for record in result]


def table(result):
    return [list(record.to_dict().items()) for record in result]


def taught(markup, **examples):
    return segmenter.extract(sites.page(markup), examples=examples)


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


@pytest.mark.parametrize("method", ["auto", "tree", "csp", "hmm"])
def test_a_taught_column_holds_on_later_pages_and_is_empty_where_there_is_no_value(register, method):
    result = segmenter.extract(**register, method=method, pages="all", examples={"firm": firm(0), "fee": fee(2)})
    assert column(result, "firm") == list(map(firm, range(14)))
    assert column(result, "fee") == list(map(fee, range(14)))


def test_taught_columns_come_first_and_replace_only_the_guesses_that_they_repeat(register):
    plain = segmenter.extract(**register)
    result = segmenter.extract(**register, examples={"Fee due": fee(1)})
    repeated = next(name for name in plain.columns if column(plain, name) == column(result, "Fee due"))
    assert result.columns == ["Fee due", *(name for name in plain.columns if name != repeated)]


def test_a_guess_with_a_taught_name_and_other_values_stays():
    result = taught(sites.html("cards", range(8)), price=sites.values(1)["town"])
    assert (result[0].fields["price"], result[0].fields["price_2"]) == (sites.values(0)["town"], "$10.50")


@pytest.mark.parametrize("layout", sites.LAYOUTS)
def test_every_layout_is_taught_by_values_of_different_records(layout):
    examples = {"a": sites.values(2)["maker"], "b": sites.values(5)["price"], "c": sites.values(0)["title"]}
    result = taught(sites.html(layout, range(9)), **examples)
    wanted = [[sites.values(number)[key] for key in ("maker", "price", "title")] for number in range(9)]
    assert [list(record.fields.values())[:3] for record in result] == wanted


@pytest.mark.parametrize("typed", ["amber & sons", " AMBER  &  SONS ", "“Amber & Sons”", "Amber&Sons", "Ámber & Sons"])
def test_careless_typing_gives_the_same_column(typed):
    assert column(taught(permits(range(8)), firm=typed), "firm") == list(map(firm, range(8)))


def test_a_missing_currency_sign_stays_in_the_values():
    assert column(taught(permits(range(8)), fee=fee(1)[1:]), "fee") == list(map(fee, range(8)))
    inline = permits(range(8)).replace('<span class="fee">', "<i>pay ").replace("</span>", " by June</i>")
    assert column(taught(inline, fee=fee(1)[1:]), "fee") == list(map(fee, range(8)))


@pytest.mark.parametrize("dots", ["...", "…", " ..."])
def test_the_start_of_a_text_stands_for_all_of_it(dots):
    result = taught(permits(range(8)), about=f"No. 401, held by{dots}")
    assert result[2].fields["about"] == f"No. 402, held by {firm(2)} in Knoll ward"


def pairs(values):
    rows = "".join(
        f"<tr><td>{title(n)}</td><td>{one}</td><td>{other}</td></tr>" for n, (one, other) in enumerate(values)
    )
    return framed(f"<table><tr><th>Lamp</th><th>Low</th><th>High</th></tr>{rows}</table>")


def test_an_exact_match_wins():
    markup = pairs([("1.5", "15"), *((f"{n}.1", f"{n}7") for n in range(2, 8))])
    assert [column(taught(markup, x=typed), "x")[1] for typed in ("15", "1.5")] == ["27", "2.1"]


def test_a_value_in_two_columns_gets_a_note_with_both_readings_and_a_second_example_settles_it():
    markup = pairs([(50, 50), *((10 + n, 70 + n) for n in range(1, 8))])
    (note,) = taught(markup, x="50").notes
    assert all(part in note for part in ("row 2", "'11'", "'71'"))
    settled = taught(markup, x=["50", "72"])
    assert (column(settled, "x")[1], settled.notes) == ("71", [])


def test_a_second_example_adds_the_records_of_another_design():
    markup = permits(range(8)).replace("ward</p></li>", "ward</p><em>Free</em></li>")
    assert column(taught(markup, fee=[fee(0), "Free"]), "fee") == [fee(number) or "Free" for number in range(8)]


def test_several_elements_a_picture_and_a_link_are_values():
    def tags(number):
        return [WORDS[(number + step) % 16] for step in range(1 + number % 3)]

    def extra(n):
        links = "".join(f'<a href="/tag/{tag}">{tag}</a> ' for tag in tags(n))
        return f'<img src="/i/{n}.jpg"><div class="tags">{links}</div><a class="pdf" href="/doc/{n}.pdf">PDF</a>'

    markup = framed(f"<ul>{''.join(samples.card(n, extra(n)) for n in range(8))}</ul>")
    result = taught(markup, tags=", ".join(tags(1)), picture="/i/1.jpg", file=f"{ORIGIN}/doc/1.pdf")
    assert list(result[5].fields.values())[:3] == [", ".join(tags(5)), f"{ORIGIN}/i/5.jpg", f"{ORIGIN}/doc/5.pdf"]


def test_a_heading_above_the_records_is_a_value():
    groups = {"Desk lamps": range(4), "Floor lamps": range(4, 7)}
    markup = "".join(f"<h2>{name}</h2><ul>{''.join(map(samples.card, own))}</ul>" for name, own in groups.items())
    assert column(taught(framed(markup), kind="Floor lamps"), "kind") == ["Desk lamps"] * 4 + ["Floor lamps"] * 3


def test_a_click_names_the_place_of_its_value():
    page = sites.page(pairs([(50, 50), *((10 + n, 70 + n) for n in range(1, 8))]))
    clicks = [Example("50", 0, (leaf.index,)) for leaf in page.leaves if leaf.text == "50"]
    assert [segmenter.extract(page, examples={"x": click})[1].fields["x"] for click in clicks] == ["11", "71"]


def test_detail_pages_are_taught_and_their_columns_come_first_too(register):
    examples = {"officer": "Delta Reed", "firm": firm(0), "area": "21 m²"}
    result = segmenter.extract(**register, pages="all", details=True, examples=examples)
    assert list(result[0].to_dict())[:3] == result.columns[:3] == ["officer", "firm", "area"]
    assert [record.detail_fields["area"] for record in result] == [f"{n + 20} m²" for n in range(14)]
    assert column(result, "officer") == [f"{WORDS[n * 3 % 16].title()} Reed" if n % 3 else "" for n in range(14)]


def test_the_list_wins_if_both_have_the_value(register):
    assert "name" in segmenter.extract(**register, details=True, examples={"name": title(1)})[0].fields


def test_an_example_on_a_late_detail_page_is_found_and_no_page_is_fetched_twice(serve):
    routes = {f"/permit/{number}": own_page(number) for number in range(90)}
    server = serve({"/": permits(range(90)), **routes})
    settings = segmenter.Settings(delay=0)
    result = segmenter.extract(server.url, details=True, examples={"area": "105 m²"}, settings=settings)
    assert column(result, "area") == [f"{number + 20} m²" for number in range(90)]
    assert len([path for path in server.targets if path.startswith("/permit/")]) == 90


def test_pages_that_are_each_one_records_own_are_taught(register):
    sources = [f"{ORIGIN}/permit/{number}" for number in range(6)]
    result = segmenter.extract(sources, saved=register["saved"], as_details=True, examples={"area": "22 m²"})
    assert (result.columns[0], column(result, "area")) == ("area", [f"{number + 20} m²" for number in range(6)])


@pytest.mark.parametrize("number", [20, 25], ids=["in a search with one hit", "in a later search"])
def test_a_taught_column_holds_in_other_searches(register, number):
    register["source"] += "?ward={ward}"
    result = segmenter.extract(**register, each={"ward": "a,b"}, examples={"firm": firm(number), "no": 400 + number})
    assert column(result, "firm") == list(map(firm, range(20, 30)))


def test_examples_choose_the_list():
    rows = "".join(f"<li><b>{WORDS[n].title()} Hall</b> <i>{n + 3} May</i></li>" for n in range(4))
    result = taught(permits(range(9), aside=f"<aside><ul>{rows}</ul></aside>"), place="Birch Hall", day="4 May")
    assert column(result, "day") == [f"{number + 3} May" for number in range(4)]
    assert not result.warnings


def test_examples_part_records_that_were_guessed_as_one():
    def row(numbers):
        return "".join(f"<td><b>{title(n)}</b><br><i>${n + 10}.50</i></td>" for n in numbers)

    page = sites.page(framed(f"<table>{''.join(f'<tr>{row(range(n, n + 3))}</tr>' for n in range(0, 12, 3))}</table>"))
    assert len(segmenter.extract(page, within="tr")) == 4
    result = segmenter.extract(page, within="tr", examples={"name": title(4), "price": "$14.50"})
    assert column(result, "name") == list(map(title, range(12)))


def test_examples_join_records_that_were_guessed_as_two():
    page = sites.page(sites.html("two rows", range(6)).replace('<tr><td colspan="2">Prices include tax</td></tr>', ""))
    assert len(segmenter.extract(page, within="tr")) == 12
    result = segmenter.extract(page, within="tr", examples={"name": title(1), "town": sites.values(1)["town"]})
    assert column(result, "town") == [sites.values(number)["town"] for number in range(6)]


def test_an_example_names_the_detail_link():
    cards = "".join(samples.card(n, f'<a class="map" href="/map?at={n}">Map</a>') for n in range(8))
    result = taught(framed(f"<ul>{cards}</ul>"), detail_url="/map?at=3")
    assert [record.detail_url for record in result] == [f"{ORIGIN}/map?at={number}" for number in range(8)]


def data(numbers):
    items = [{"id": n, "holder": {"line": f"held by {firm(n)} in ward {n}"}, "url": f"/p/{n}"} for n in numbers]
    wards = [{"ward": WORDS[number], "seats": number + 30} for number in range(3)]
    return segmenter.Page(json.dumps({"data": {"results": items}, "wards": wards}), f"{ORIGIN}/api")


def test_json_is_taught_and_learned(tmp_path):
    result = segmenter.extract(data(range(6)), examples={"firm": firm(1)})
    assert column(result, "firm") == list(map(firm, range(6)))
    segmenter.learn(data(range(6)), examples={"firm": firm(1)}).save(tmp_path / "api.json")
    assert table(segmenter.extract(data(range(6)), template=tmp_path / "api.json")) == table(result)
    assert column(segmenter.extract(data([9]), template=tmp_path / "api.json"), "firm") == [firm(9)]


def test_examples_choose_the_array():
    assert column(segmenter.extract(data(range(6)), examples={"name": "birch", "n": 31}), "n") == ["30", "31", "32"]


def test_a_template_gives_exactly_the_rows_of_the_run(register, tmp_path):
    examples = {"officer": "Delta Reed", "firm": firm(0), "fee": fee(2)}
    segmenter.learn(**register, details=True, examples=examples).save(tmp_path / "site.json")
    applied = segmenter.extract(**register, pages="all", details=True, template=tmp_path / "site.json")
    assert table(applied) == table(segmenter.extract(**register, pages="all", details=True, examples=examples))


def test_examples_override_a_templates_fields_even_after_they_have_drifted():
    changed = sites.page(sites.html("cards", range(8)).replace('"price"', '"cost"'))
    result = segmenter.extract(changed, template=sites.learned("cards"), examples={"price": "$11.50"})
    assert (result.columns, result[3].fields["price"]) == (["price", "title", "maker", "town"], "$13.50")


def test_an_examples_text_stays_text_in_the_template(tmp_path):
    caption = 'Fee ("net") [a|b]* isn\'t .+ \\d:'
    markup = permits(range(8)).replace("held by", caption)
    segmenter.learn(sites.page(markup), examples={"a'\"]": firm(0)}).save(tmp_path / "site.json")
    result = segmenter.extract(sites.page(markup), template=tmp_path / "site.json")
    assert column(result, "a'\"]") == list(map(firm, range(8)))


def test_a_value_that_is_not_on_the_page_is_refused_with_the_nearest_before_the_second_page(serve):
    server = serve({"/": permits(range(8), "/2"), "/2": permits(range(8, 12))})
    with pytest.raises(ExampleError, match=f"'Birch cedar lump 101' of 'name' is not .*nearest.*'{title(1)}'"):
        segmenter.extract(server.url, "tree", pages="all", examples={"name": "Birch cedar lump 101"})
    assert "/2" not in server.targets


@pytest.mark.parametrize("examples", [["a=b"], {"": "b"}, {"a": " "}, {"a": []}, {"a": None}, {"page_url": "b"}])
def test_bad_examples_are_refused_before_any_request(examples):
    with pytest.raises(UsageError, match="example"):
        segmenter.extract(f"{ORIGIN}/permits", examples=examples)


@pytest.mark.parametrize(("typed", "message"), [("firm", "NAME=VALUE"), ("firm=", "is empty"), ("=x", "name")])
def test_the_command_says_what_is_wrong_in_one_line(typed, message, capsys):
    assert run("extract", f"{ORIGIN}/permits", "--example", typed) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_the_commands_and_a_batch_give_one_table(register, tmp_path):
    source = [register["source"], "--saved", register["saved"]]
    flags = ["--example", f"firm={firm(0)}", "--example", f"'fee={fee(1)}'", "--example", f"fee = {fee(2)}"]
    assert run("extract", *source, *flags, "-o", tmp_path / "run.csv") == 0
    assert run("learn", *source, *flags, "-o", tmp_path / "site.json") == 0
    assert run("extract", *source, "--template", tmp_path / "site.json", "-o", tmp_path / "applied.csv") == 0
    job = {**register, "saved": str(register["saved"]), "name": "job", "examples": {"firm": firm(0), "fee": [fee(1)]}}
    (tmp_path / "jobs.jsonl").write_text(json.dumps(job))
    assert run("batch", tmp_path / "jobs.jsonl", "-o", tmp_path / "out", "--workers", 1) == 0
    texts = {(tmp_path / name).read_text(encoding="utf-8-sig") for name in ("run.csv", "applied.csv", "out/job.csv")}
    assert len(texts) == 1
    assert texts.pop().startswith("firm,fee,")


def test_the_reports_flags_teach_the_columns_as_they_are(register, tmp_path):
    source = [register["source"], "--saved", register["saved"]]
    assert run("extract", *source, "--report", tmp_path / "report.html", "-o", tmp_path / "plain.json") == 0
    flags = lxml.html.parse(tmp_path / "report.html").xpath("//code[starts-with(., '--example')]/text()")
    assert len(flags) > 2
    assert run("extract", *source, *shlex.split(" ".join(flags)), "-o", tmp_path / "taught.json") == 0
    assert json.loads((tmp_path / "taught.json").read_bytes()) == json.loads((tmp_path / "plain.json").read_bytes())


def test_a_block_with_none_of_the_taught_values_is_left_out_with_a_warning_unless_it_is_like_a_record():
    bare = samples.card(9).replace('class="maker"', 'class="shop"').replace('<p class="price">$19.50</p>', "")
    markup = framed(f"<ul>{''.join(map(samples.card, range(9)))}{bare}<li>Advertise here</li></ul>")
    page, examples = sites.page(markup), {"maker": "Birch Works", "price": "$10.50"}
    result = segmenter.extract(page, within="li", examples=examples)
    assert column(result, "title") == list(map(title, range(10)))
    assert [warning.code for warning in result.warnings if "Advertise here" in warning] == ["example-left-out"]


def test_a_taught_json_number_stays_a_number():
    page = segmenter.Page(json.dumps([{"name": WORDS[n], "mass": n + 1.125} for n in range(5)]), f"{ORIGIN}/api")
    assert segmenter.extract(page, examples={"kg": "2.125"}).to_pandas(types=True)["kg"][0] == 1.125


def test_a_link_around_the_record_is_its_detail_link():
    cards = "".join(
        f'<a href="/p/{n}"><div class="card"><b>{title(n)}</b> <i>{fee(4 * n)}</i></div></a>' for n in range(6)
    )
    template = segmenter.learn(sites.page(framed(cards)), examples={"detail_url": "/p/2"})
    result = segmenter.extract(sites.page(framed(cards)), template=template)
    assert [record.detail_url for record in result] == [f"{ORIGIN}/p/{number}" for number in range(6)]


def test_a_value_that_the_page_shows_only_after_a_click_is_taught():
    cards = (samples.card(n, f'<div style="display:none"><p class="tel">0113 496 0{n}0{n}</p></div>') for n in range(6))
    result = taught(framed(f"<ul>{''.join(cards)}</ul>"), phone="0113 496 0202")
    assert column(result, "phone") == [f"0113 496 0{number}0{number}" for number in range(6)]


@pytest.mark.parametrize(
    ("marked", "plain", "values"),
    [
        ("<span>▼</span> 1.5%", "<span>▲</span> 2%", ["▼ 1.5%", "▲ 2%"]),
        ('<i class="fa fa-times"></i> Parking', '<i class="fa fa-check"></i> Parking', ["✗ Parking", "Parking"]),
        ("<b class=active>Open</b> <b>Shut</b>", "<b>Open</b> <b class=active>Shut</b>", ["Open", "Shut"]),
    ],
)
def test_a_taught_column_keeps_what_sets_other_records_apart(marked, plain, values):
    record = '<li><h3><a href="/item/{0}">Lamp {0}</a></h3><div>{1}</div></li>'
    html = "".join(record.format(n, plain if n % 2 else marked) for n in range(6))
    result = segmenter.extract(segmenter.Page(framed(f"<ul>{html}</ul>"), ORIGIN), examples={"state": values[1]})
    assert [record.fields["state"] for record in result] == values * 3


def test_a_value_in_a_folded_panel_can_be_taught():
    panel = '<div class="collapse" style="display: none"><p>Fee</p><p class="fee">{}</p></div>'
    record = '<li><h3><a href="/item/{0}">Lamp {0}</a></h3><p>Hall {0}</p>{1}</li>'
    fees = [str(7800 + 13 * n) for n in range(6)]
    html = "".join(record.format(n, panel.format(fee)) for n, fee in enumerate(fees))
    result = segmenter.extract(segmenter.Page(framed(f"<ul>{html}</ul>"), ORIGIN), examples={"fee": fees[2]})
    assert [record.fields["fee"] for record in result] == fees
