"""Many searches into one table, and capped searches split."""

import json
from collections import Counter
from itertools import islice
from urllib.parse import quote

import pytest
from faulty_server import Reply, redirect
from register import DEPARTMENTS, HITS, YEARS, cards, contracts, framed, table

from segmenter import Limits, Settings, extract, learn, stream
from segmenter.errors import LimitError, UsageError
from segmenter.pipeline.searches import look_ahead

NAMES = list(HITS)
NO_HIT = [name for name in NAMES if not HITS[name]]
EACH = {"each": {"supplier": NAMES}, "pages": "all"}
MANY = contracts({"Reed Works": 130})
SUBJECTS = "".join(
    f'<div class="box"><h3><a href="/topic/{n}">Topic {word}</a></h3><p>All about {word} and its {n} uses</p></div>'
    for n, word in enumerate("grit tar salt paint gravel timber".split())
)


def holds(result, rows):
    """Each record has the cells of its row, whatever their columns are called."""
    wanted = [{row[name] for name in ("ref", "title", "supplier", "amount")} for row in rows]
    listed = [
        {value for name, value in record.fields.items() if name not in result.search_columns} for record in result
    ]
    return [cells - {""} for cells in listed] == wanted


def statuses(result):
    return {str(search): search.status for search in result.searches if search.status != "done"}


@pytest.mark.parametrize("in_session", [False, True])
@pytest.mark.parametrize("shown", [table, cards])
def test_every_name_gives_its_rows_in_one_set_of_columns(register, shown, in_session):
    site = register(shown=shown, in_session=in_session)
    result = extract(site.url, details=True, **EACH)
    assert holds(result, site.rows)
    assert [record.fields["supplier"] for record in result] == [row["supplier"] for row in site.rows]
    assert [record.detail_fields["officer"] for record in result] == [f"Officer of {row['ref']}" for row in site.rows]
    assert result.columns[0] == "supplier"
    assert "listed_supplier" in result.columns
    assert all(all(record.fields.values()) for record in result)
    assert (result.warnings, result.failed) == ([], [])
    assert statuses(result) == {f"supplier={name}": "empty" for name in NO_HIT}
    assert result.notes == ["no hit (2 of 10 searches): supplier=Nobody & Co; supplier=Absent Ltd"]
    if not in_session:
        assert max(Counter(site.server.targets).values()) == 1


@pytest.mark.parametrize(
    "no_hit", ["", "<p>Niks.</p>", table([], str), "<p>No results. Try:</p>" + table(MANY[:3], str)]
)
def test_a_page_with_no_hit_gives_no_row_whatever_else_it_shows(register, no_hit):
    site = register(no_hit=no_hit, aside=f"<div>{SUBJECTS}</div>", says="")
    result = extract(site.url, **EACH)
    assert holds(result, site.rows)
    assert statuses(result) == {f"supplier={name}": "empty" for name in NO_HIT}


def test_a_page_that_is_full_only_of_what_other_searches_show_too_does_not_teach(register):
    def with_offers(rows, link):
        return cards([*MANY[100:102], *rows], link) if len(rows) == 1 else cards(rows, link)

    hits = {"Ash": 1, "Birch": 1, "Cedar": 9}
    result = extract(register(contracts(hits), shown=with_offers, says="").url, each={"supplier": list(hits)})
    assert "supplier=Cedar" in result.chosen.page.url


def test_a_hit_that_a_side_bar_shows_too_is_a_hit(register):
    row = contracts()[-1]
    latest = "".join(f"<em>{row[name]}</em> " for name in ("ref", "title", "supplier", "amount"))
    site = register(aside=f"<aside>{latest}</aside>", says="")
    assert holds(extract(site.url, **EACH), site.rows)


def test_searches_that_all_have_one_hit(register, monkeypatch):
    monkeypatch.setattr(look_ahead, "_FOR_A_FULL_ONE", 3)
    hits = {"Ash": 1, "Birch": 1, "Cedar": 1, "Dune": 1, "Elm": 6, "Fir": 2}
    site = register(contracts(hits))
    assert holds(extract(site.url, each={"supplier": list(hits)}), site.rows)


@pytest.mark.parametrize("method", ["tree", "csp"])
def test_other_methods(register, method):
    site = register()
    result = extract(site.url, method, **EACH)
    assert holds(result, site.rows)
    assert result.method == method


def test_a_template_reads_every_search(register):
    site = register(contracts({**HITS, "00417": 0}))
    template = learn(site.url + "find")
    result = extract(site.url, template=template, **EACH)
    assert result.warnings == []
    assert holds(result, site.rows)


@pytest.mark.parametrize("place", ["{supplier}", "%7Bsupplier%7D"])
def test_a_value_is_escaped_in_the_url(register, place):
    site = register()
    assert holds(extract(f"{site.url}find?supplier={place}&view={{F9E6-5D32}}", **EACH), site.rows)
    assert site.searches == [{"supplier": name} for name in NAMES]


def test_a_value_in_the_path_of_a_json_source(serve):
    def answer(name):
        found = [{"ref": row["ref"], "title": row["title"]} for row in contracts() if row["supplier"] == name]
        return Reply(json.dumps({"total": len(found), "results": found}), headers={"Content-Type": "application/json"})

    server = serve({f"/by/{quote(name, safe='')}": answer(name) for name in NAMES})
    result = extract(server.url + "/by/{supplier}", **EACH)
    assert [record.fields for record in result] == [
        {name: row[name] for name in ("supplier", "ref", "title")} for row in contracts()
    ]
    assert statuses(result) == {f"supplier={name}": "empty" for name in NO_HIT}


def test_every_choice_and_a_range_multiply(register):
    site = register(MANY)
    result = extract(site.url, each={"dept": "*", "year": "2019..2024"}, form={"supplier": "Reed Works"}, pages="all")
    assert len(site.searches) == len(DEPARTMENTS) * len(YEARS)
    assert sorted((record.fields["ref"], record.fields["dept"], record.fields["year"]) for record in result) == [
        (row["ref"], DEPARTMENTS[row["dept"]], row["year"]) for row in MANY
    ]


@pytest.mark.parametrize(
    "reply",
    [Reply("broken", 500), framed("<p>Too many requests. Slow down.</p>"), "<h2>Ei käytettävissä</h2>", "<p>3 results"],
)
@pytest.mark.parametrize("name", ["Café Noël", "Lone Pine"])
def test_a_search_that_fails_stops_no_other_and_is_sent_again_by_the_next_run(register, tmp_path, name, reply):
    site = register()
    site.spoiled[name] = reply
    result = extract(site.url, save=tmp_path, **EACH)
    assert holds(result, [row for row in site.rows if row["supplier"] != name])
    assert (statuses(result)[f"supplier={name}"], len(result.failed)) == ("failed", 1)
    assert [warning.code for warning in result.warnings] == ["search-failed"]
    assert f"failed (1 of 10 searches): supplier={name}" in result.notes
    site.spoiled, site.searches = {}, []
    assert holds(extract(site.url, save=tmp_path, **EACH), site.rows)
    assert site.searches == [{"supplier": name}]


def test_a_site_that_refuses_search_after_search_is_left_alone(register):
    site = register()
    site.spoiled = dict.fromkeys(map(str, range(100)), framed("<p>Too many requests. Slow down.</p>"))
    result = extract(site.url, each={"supplier": "0..99"}, settings=Settings(retries=0))
    assert (len(result.failed), len(result.warnings)) == (100, 4)
    assert len({search["supplier"] for search in site.searches}) == 10


@pytest.mark.parametrize("in_session", [False, True])
def test_a_run_that_was_cut_short_sends_no_finished_search_again(register, tmp_path, in_session):
    site = register(in_session=in_session, no_hit="")
    arguments = {**EACH, "details": True, "save": tmp_path}
    with stream(site.url, **arguments) as run:
        assert list(islice(run, 10))[-1].fields["supplier"] == "Reed Works"
    site.searches.clear()
    result = extract(site.url, **arguments)
    assert holds(result, site.rows)
    assert [record.detail_fields["officer"][-5:] for record in result] == [row["ref"] for row in site.rows]
    assert not {search["supplier"] for search in site.searches} & set(NAMES[:5])
    site.server.stop()
    assert extract(site.url, details=True, saved=tmp_path, **EACH).records == result.records


def test_rows_stream_and_progress_counts_searches(register):
    site, calls = register(), []
    settings = Settings(progress=lambda *call: calls.append(call))
    with stream(site.url, each={"supplier": NAMES[5:]}, settings=settings) as run:
        assert next(run).fields["supplier"] == "Reed Works"
        assert len(site.searches) == 2
        list(run)
    assert calls == [("searches", done, 5) for done in range(1, 6)]


def test_an_interrupt_while_the_layout_is_sought_keeps_the_rows_in_hand(register):
    def interrupt(step, done, total):
        if len(site.searches) == 3 and not stopped:
            stopped.append(True)
            raise KeyboardInterrupt

    site, records, stopped = register(), [], []
    with pytest.raises(KeyboardInterrupt):
        records.extend(stream(site.url, settings=Settings(progress=interrupt), **EACH))
    assert ([record.fields["supplier"] for record in records], len(site.searches)) == (NAMES[1:3], 3)


def test_a_search_that_goes_straight_to_its_hit_gets_a_row_and_a_warning(register):
    site = register()
    site.spoiled["Lone Pine"] = redirect("/contract?ref=00435")
    result = extract(site.url, **EACH)
    assert (result[-1].fields["supplier"], result[-1].detail_url) == ("Lone Pine", site.url + "contract?ref=00435")
    assert [warning.code for warning in result.warnings] == ["single-hit"]


def test_a_site_that_ignores_the_values_gets_a_warning(register):
    result = extract(register(MANY[:8]).url + "find?name={name}", each={"name": "a,b,c"})
    assert [warning.code for warning in result.warnings] == ["search-ignored"]


@pytest.mark.parametrize("says", ["{total} results", "Only the first 20 matches are shown."])
@pytest.mark.parametrize("in_session", [False, True])
def test_only_capped_searches_are_split_and_each_record_comes_once(register, says, in_session):
    site = register(MANY, cap=20, says=says, in_session=in_session)
    result = extract(site.url, narrow={"dept": "*", "year": "*"}, pages="all", details=True)
    found = sorted((record.fields["ref"], record.detail_fields["officer"][-5:]) for record in result)
    assert found == [(row["ref"], row["ref"]) for row in MANY]
    assert (result.warnings, result.columns[0]) == ([], "ref")
    assert [search for search, status in statuses(result).items() if status == "split"] == [
        "the whole search", "dept=Roads", "dept=Parks",
    ]  # fmt: skip
    assert len(site.searches) == 1 + len(DEPARTMENTS) + 2 * len(YEARS)
    if not in_session:
        assert max(Counter(site.server.targets).values()) == 1


def test_a_record_is_known_again_when_its_link_carries_the_search_or_it_has_none(register):
    def with_search(rows, link):
        return table(rows, lambda row: f"{link(row)}&from_search={len(site.searches)}")

    def ranked(rows, link):
        return (
            "<ul>" + "".join(f"<li>{n}. <b>{r['title']}</b> <i>{r['ref']}</i>" for n, r in enumerate(rows, 1)) + "</ul>"
        )

    for shown in (with_search, ranked):
        site = register(MANY, cap=30, size=30, shown=shown)
        result = extract(site.url, narrow={"year": YEARS})
        assert sorted(row["ref"] for record in result for row in MANY if row["ref"] in record.text) == [
            row["ref"] for row in MANY
        ]


def test_a_record_that_recurs_at_other_dates_under_one_link_comes_for_each_date(register):
    rows = [{**row, "year": year} for year in YEARS for row in MANY[:5]]

    def dated(shown, link):
        return table([{**row, "amount": f"4 March {row['year']}"} for row in shown], link)

    result = extract(register(rows, cap=5, size=5, shown=dated).url, narrow={"year": YEARS}, pages="all", details=True)
    found = [(record.fields["amount"], record.detail_fields["officer"][-5:]) for record in result]
    assert (found, result.warnings) == ([(f"4 March {row['year']}", row["ref"]) for row in rows], [])


def test_a_search_that_stays_capped_or_is_not_covered_gets_a_warning(register):
    site = register(MANY, cap=20)
    result = extract(site.url, narrow={"dept": "*"}, pages="all")
    assert [warning.code for warning in result.warnings] == ["capped"] * 2
    assert result.notes == ["still capped (2 of 5 searches): dept=Roads; dept=Parks"]
    result = extract(site.url, form={"dept": "Roads"}, narrow={"year": "2019..2022"}, pages="all")
    assert len(result.warnings) == 1
    assert f"states 65 results, but the values of year gave {len(result)}" in result.warnings[0]


def test_with_no_total_the_records_that_no_narrower_search_finds_show_that_values_are_missing(register):
    site = register(MANY, cap=30, says="Only the first 30 matches are shown.")
    result = extract(site.url, narrow={"year": YEARS[1:]}, pages="all")
    missed = sum(row["year"] == YEARS[0] for row in MANY[:30])
    assert [f"no value of year found {missed} of its records" in warning for warning in result.warnings] == [True]


def test_a_search_that_the_site_refuses_as_too_wide_is_split(register):
    site = register(MANY, size=50)
    plain = site.page
    site.page = lambda search, *rest: plain(search, *rest) if "year" in search else framed("<p>Too many results.</p>")
    result = extract(site.url, each={"supplier": "Reed Works,Nobody"}, narrow={"year": "*"})
    assert (sorted(record.fields["ref"] for record in result), result.warnings) == ([row["ref"] for row in MANY], [])


@pytest.mark.parametrize(
    ("source", "arguments", "cause", "requests"),
    [
        ("", {"each": {"vendor": "a,b"}}, r"field 'vendor'.*\[supplier, dept, year\].*in the URL", 1),
        ("", {"each": {"dept": "Roads,Rivers"}}, "no choice 'Rivers'", 1),
        ("", {"narrow": {"supplier": "*"}}, "'supplier' has none", 1),
        ("", {"each": {"dept": "*", "supplier": "1..5000"}}, "20,000 searches", 1),
        ("", {"each": {"a": "1..200", "b": "1..200"}}, "40,000 searches", 0),
        ("", {"each": {"supplier": "a"}, "form": {"supplier": "b"}}, "both", 0),
        ("find?supplier={name}", {"each": {"supplier": "a"}}, "the URL has {name}", 0),
        ("find?supplier={name}", {"each": {"name": "*"}}, "list its values", 0),
        ("{name}/list", {"each": {"name": [".."]}}, "step of its path", 0),
    ],
)
def test_bad_names_and_values_are_refused_before_any_search(register, source, arguments, cause, requests):
    site = register()
    with pytest.raises((UsageError, LimitError), match=cause):
        extract(site.url + source, **arguments)
    assert site.server.targets == ["/"] * requests


def test_splitting_stops_at_the_limit(register):
    settings = Settings(limits=Limits(searches=6))
    result = extract(register(MANY, cap=20).url, narrow={"dept": "*", "year": "*"}, pages="all", settings=settings)
    assert len(result.searches) == 5
    assert "Limits(searches=N)" in result.warnings[0]


def test_columns_are_chosen_ordered_and_renamed(register):
    site = register()
    result = extract(site.url, details=True, columns="who=officer, link=detail_url,supplier,ref,page_url", **EACH)
    assert list(result[0].to_dict().items()) == [
        ("who", "Officer of 00400"),
        ("link", site.url + "contract?ref=00400"),
        ("supplier", "Café Noël"),
        ("ref", "00400"),
        ("page_url", result[0].page_url),
    ]
    assert list(result.to_pandas().columns) == list(result[-1].to_dict())
    assert result[0].detail_fields == {"who": "Officer of 00400"}


def test_an_unknown_column_is_refused_after_one_page_or_with_a_template_none(register):
    site = register(MANY)
    with pytest.raises(UsageError, match="no column 'cost': choose among ref, title, supplier, amount, detail_url"):
        extract(site.url + "find", pages="all", columns=["title", "cost"])
    assert site.server.targets == ["/find"]
    template = learn(site.url + "find")
    with pytest.raises(UsageError, match="no column 'cost'"):
        stream(site.url + "find", template=template, columns={"price": "cost"})


@pytest.mark.parametrize("columns", ["", "a,,b", "a,a", "a=", "detail_url=a", 3, [3]])
def test_a_bad_choice_of_columns(columns):
    with pytest.raises(UsageError, match="`columns`"):
        stream("page.html", columns=columns)


@pytest.mark.parametrize("folder", [".", "gone"])
def test_the_searches_sent_ahead_wait_on_disk_or_else_in_memory(register, tmp_path, monkeypatch, folder):
    monkeypatch.setattr("segmenter.spool._BLOCK_BYTES", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / folder))
    site = register()
    assert holds(extract(site.url, **EACH), site.rows)
