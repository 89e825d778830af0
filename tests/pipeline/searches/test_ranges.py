"""Searches by the rows of a file, by days, and by halving a range."""

import operator
import random
from datetime import date, datetime, timedelta

import pytest
from register import contracts, framed, table

from segmenter import extract
from segmenter.errors import UsageError

START = date(2022, 1, 1)


def dated_site(serve, rows, *, field="type=date", pattern="%Y-%m-%d", above=operator.ge, below=operator.le, cap=12):
    def find(asked):
        first, last = (datetime.strptime(asked.fields[name], pattern).date() for name in ("from", "to"))
        hits = [row for row in rows if above(row["day"], first) and below(row["day"], last)]
        shown = table(hits[:cap], lambda row: f"/contract?ref={row['ref']}")
        return framed(f"<p>{len(hits)} results</p>{shown}" if hits else "<p>Niks.</p>")

    form = f'<form action="/find"><input name="from" {field}><input name="to" {field}><button>Search</button></form>'
    return serve({"/": framed(form), "/find": find})


def on_days(days):
    return [
        {**row, "day": START + timedelta(day)} for row, day in zip(contracts({"Reed": len(days)}), days, strict=True)
    ]


@pytest.mark.parametrize("above", [operator.ge, operator.gt])
@pytest.mark.parametrize("below", [operator.le, operator.lt])
def test_halving_gives_every_row_once_whichever_ends_the_bounds_include(serve, above, below):
    rows = on_days(random.Random(4).choices(range(1, 30), k=70))
    server = dated_site(serve, rows, above=above, below=below)
    result = extract(server.url, narrow={"from,to": "2022-01-01..2022-01-31"})
    assert (sorted(record.fields["ref"] for record in result), result.warnings) == ([row["ref"] for row in rows], [])
    assert "from" not in result.columns


def test_a_day_that_is_still_capped_gets_a_warning(serve):
    result = extract(dated_site(serve, on_days([2] * 15)).url, narrow={"from,to": "2022-01-01..2022-01-04"})
    assert {warning.code for warning in result.warnings} == {"capped"}
    assert "from=2022-01-03 to=2022-01-03" in result.warnings[0]


def test_a_range_of_numbers_in_the_url_is_halved(serve):
    rows = contracts({"Reed": 40})

    def find(asked):
        hits = [row for row in rows if int(asked.fields["min"]) <= int(row["ref"]) <= int(asked.fields["max"])]
        return framed(
            "<p>Only the first 9 results are shown.</p>" * (len(hits) > 9)
            + table(hits[:9], lambda row: "/c/" + row["ref"])
        )

    result = extract(serve({"/find": find}).url + "/find?min={a}&max={b}", narrow={"a,b": "0..1000"})
    assert (sorted(record.fields["ref"] for record in result), result.warnings) == ([row["ref"] for row in rows], [])


@pytest.mark.parametrize(
    ("field", "pattern", "given"),
    [
        ("type=date", "%Y-%m-%d", None),
        ("placeholder='TT.MM.JJJJ'", "%d.%m.%Y", None),
        ("placeholder='mm/dd/yyyy'", "%m/%d/%Y", None),
        ("value='31/12/2021'", "%d/%m/%Y", None),
        ("value='01/02/2021'", "%m/%d/%Y", "MM/DD/YYYY"),
        ("", "%d %b %Y", "%d %b %Y"),
    ],
)
def test_days_are_sent_as_the_field_spells_them(serve, field, pattern, given):
    server = dated_site(
        serve, on_days([0] * 4 + [2] * 3), field=field, pattern=pattern, below=lambda *_: True, above=operator.eq
    )
    last = date(2023, 1, 1).strftime(pattern)
    result = extract(server.url, each={"from": "2022-01-01..2022-01-03"}, form={"to": last}, date_format=given)
    assert [record.fields["from"] for record in result] == ["2022-01-01"] * 4 + ["2022-01-03"] * 3
    assert [search.status for search in result.searches] == ["done", "empty", "done"]


def test_a_date_that_may_start_with_its_day_or_its_month_is_refused(serve):
    server = dated_site(serve, [], field="value='01/02/2021'")
    with pytest.raises(UsageError, match="date_format"):
        extract(server.url, each={"from": "2022-01-01..2022-01-03"})
    assert server.targets == ["/"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"each": {"a": "2022-03-01..2022-01-01"}}, "backwards: write 2022-01-01..2022-03-01"),
        ({"each": {"a": "2022-01-01..2022-02-30"}}, "is no range"),
        ({"each": {"a": "2022-01-01.."}}, "is no range"),
        ({"each": {"a": "01/01/2022..31/03/2022"}}, "two ISO dates"),
        ({"narrow": {"a,b": "9..1"}}, "backwards"),
        ({"narrow": {"a,b": "2022-01-01"}}, "is no range"),
        ({"narrow": {"a,b,c": "1..9"}}, "two fields"),
        ({"each": {"a": "x"}, "date_format": "month"}, "a day, a month and a year"),
    ],
)
def test_bad_ranges_are_refused_before_any_request(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        extract("https://register.example.org/find?a={a}", **arguments)


@pytest.mark.parametrize("source", ["", "find?supplier={supplier}&year={Year}"])
@pytest.mark.parametrize(
    "text",
    [
        "supplier,note,year\nReed Works,x,2021\nCafé Noël,,2019\nReed Works,again,2021\n",
        "My list;;\r\n;;\r\nsupplier;note;year\r\nReed Works;x, y;2021\r\n\r\nCafé Noël;;2019\r\n",
    ],
)
def test_a_search_for_each_row_of_a_file(register, tmp_path, source, text):
    site = register()
    (tmp_path / "pairs.csv").write_bytes(text.encode("cp1252"))
    result = extract(site.url + source, each={"@": tmp_path / "pairs.csv"})
    pairs = [{"supplier": "Reed Works", "year": "2021"}, {"supplier": "Café Noël", "year": "2019"}]
    assert site.searches == pairs
    assert [record.fields["ref"] for record in result] == [row["ref"] for one in pairs for row in site.found(one)]
    assert [name.lower() for name in result.columns[:3]] == ["supplier", "year", "ref"]


def test_a_file_whose_headings_are_no_fields_is_refused_with_the_forms_fields(register, tmp_path):
    (tmp_path / "pairs.csv").write_text("firm,when\nReed Works,2021\n")
    with pytest.raises(UsageError, match=r"\[supplier, dept, year\]"):
        extract(register().url, each={"@": f"@{tmp_path / 'pairs.csv'}"})
